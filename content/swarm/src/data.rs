//! The game's types, from which its schema follows.

use precast::Rng;
use precast::prelude::*;

/// What all particles of one breed share.
#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Breed {
    /// The key by which levels name it.
    pub id: Text,
    /// The speed that it tries to keep.
    #[precast(above = 0.0, range = ..=1000.0, unit = "m/s")]
    pub speed: f32,
    /// How sharply it turns toward its attractor.
    #[precast(range = 0.0..=60.0, default = 1.0, unit = "1/s")]
    pub agility: f32,
    /// How long it lives. Each tick replaces one in this many.
    #[precast(range = 50..=100_000, default = 100, unit = "ticks")]
    pub lifetime: u32,
    /// How far from its attractor a replacement is born.
    #[precast(range = 0.0..=10_000.0, unit = "m")]
    pub spread: f32,
}

/// Where an entity is.
#[derive(Clone, Copy, Component)]
#[precast(transform, name = "transform")]
#[repr(C)]
pub struct Position(#[precast(name = "position", range = -1e6..=1e6)] pub Vec2);

/// How fast a particle or a box moves.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Velocity(pub Vec2);

/// The ticks that a particle has left.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Life(pub u32);

/// A particle's breed and attractor.
#[derive(Clone, Copy, PartialEq, Component)]
#[precast(name = "particle")]
#[repr(C)]
pub struct Seeker {
    /// The particle's breed.
    pub breed: Def<Breed>,
    /// The attractor that it steers toward.
    pub target: Link<Orbit>,
}

/// An attractor's path: a circle through the place where it starts.
#[derive(Clone, Copy, Component)]
#[precast(name = "attractor")]
#[repr(C)]
pub struct Orbit {
    /// The middle of the circle.
    #[precast(range = -1e6..=1e6, default = [0, 0])]
    pub center: Vec2,
    /// How fast it goes round, anticlockwise.
    #[precast(range = -20.0..=20.0, unit = "rad/s")]
    pub rate: f32,
}

/// The particles that an emitter scatters before the first tick.
#[derive(Clone, Copy, Component)]
#[precast(name = "emitter")]
#[repr(C)]
pub struct Burst {
    /// The particles' breed.
    pub breed: Def<Breed>,
    /// The attractor that they steer toward.
    pub target: Link<Orbit>,
    /// How many there are.
    #[precast(range = 0..=1_000_000)]
    pub count: u32,
    /// How far from the emitter they start.
    #[precast(range = 0.0..=10_000.0, unit = "m")]
    pub radius: f32,
}

/// Half a box's width and height.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Size(pub Vec2);

/// The boxes that a pile scatters before the first tick.
#[derive(Clone, Copy, Component)]
#[precast(name = "pile")]
#[repr(C)]
pub struct Scatter {
    /// How many there are.
    #[precast(range = 0..=100_000)]
    pub count: u32,
    /// Half the width and height of the area that they start in.
    #[precast(range = 0.0..=10_000.0, unit = "m")]
    pub half_extent: Vec2,
    /// Half the width of each box.
    #[precast(above = 0.0, range = ..=100.0, unit = "m")]
    pub size: f32,
    /// The greatest speed that a box starts with.
    #[precast(range = 0.0..=1000.0, unit = "m/s")]
    pub speed: f32,
}

/// One of the swarm.
#[derive(Clone, Copy, Kind)]
#[precast(recipe = stagger)]
#[allow(missing_docs)]
pub struct Particle {
    pub position: Position,
    pub velocity: Velocity,
    pub seeker: Seeker,
    pub life: Life,
}

/// A moving point that particles steer toward.
#[derive(Clone, Copy, Kind)]
pub struct Attractor(pub Position, pub Orbit);

/// A source of particles.
#[derive(Clone, Copy, Kind)]
pub struct Emitter(pub Position, pub Burst);

/// Bounces off the bounds and off others of its kind.
#[derive(Clone, Copy, Kind)]
#[precast(name = "box")]
pub struct Block(pub Position, pub Velocity, pub Size);

/// A source of boxes.
#[derive(Clone, Copy, Kind)]
pub struct Pile(pub Position, pub Scatter);

/// Gives a particle that has no life yet a random part of its lifetime, so that the first particles do not all die
/// at once.
#[inline]
fn stagger(particle: &mut Particle, catalog: &Catalog) -> Result<(), Fault> {
    if particle.life.0 == 0 {
        particle.life.0 =
            1 + Rng::new(key(particle.position.0)).below(catalog[particle.seeker.breed].lifetime);
    }
    Ok(())
}

/// A random key made from a particle's position, so that no result depends on which handle the particle has.
#[inline(always)]
pub fn key(position: Vec2) -> u64 {
    u64::from(position.x.to_bits()) << 32 | u64::from(position.y.to_bits())
}
