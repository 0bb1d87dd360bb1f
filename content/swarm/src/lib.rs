//! A million particles that steer toward moving attractors, bounce off the bounds, age, and are
//! replaced. In the `crowd` mode, a hundred thousand boxes that bounce off one another.

mod crowd;
mod data;
mod flock;
pub mod generate;
#[cfg(feature = "play")]
pub mod paint;

pub use data::*;
pub use flock::BIRTHS;
use precast::Game;

/// Emitters fill most of this headroom, and the rest is for the replacements that one tick spawns.
const PARTICLE_HEADROOM: usize = 1_050_000;

/// The game.
pub fn game() -> Game {
    Game::new("swarm")
        .kind::<Particle>(PARTICLE_HEADROOM)
        .kind::<Attractor>(0)
        .kind::<Emitter>(0)
        .kind::<Block>(0)
        .kind::<Pile>(0)
        .mode("flock")
        .mode(crowd::mode())
        .stream(BIRTHS)
        .populate_in_parts(flock::emit)
        .system(flock::orbit)
        .system(flock::fly)
}
