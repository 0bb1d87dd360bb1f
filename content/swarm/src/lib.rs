//! A million particles that steer toward moving attractors, bounce off the bounds, age, and are
//! replaced.

mod data;
pub mod generate;
mod systems;

pub use data::*;
use precast::Game;

/// Emitters fill most of this; the rest takes one tick's replacements.
const PARTICLE_HEADROOM: usize = 1_050_000;

/// The game.
pub fn game() -> Game {
    Game::new("swarm")
        .kind::<Particle>(PARTICLE_HEADROOM)
        .kind::<Attractor>(0)
        .kind::<Emitter>(0)
        .stream(systems::BIRTHS)
        .populate(systems::emit)
        .system(systems::orbit)
        .system(systems::fly)
}
