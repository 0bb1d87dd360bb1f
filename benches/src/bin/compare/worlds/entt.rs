//! EnTT's worlds. The loops are in `entt.cpp`, so each timed step is one call.
#![allow(unsafe_code)]

use std::ffi::c_void;

use precast_benches::bodies::{Health, Position, Stunned, Team, Velocity, parts};

use crate::fairness::has_avx2;
use crate::worlds::dungeon::{Creature, Screen};

pub type Entity = u32;

#[repr(C)]
struct Body(Position, Velocity, Health, Team);

/// Points to an `entt::registry`. Only `entt_new` makes one, and only its [`Registry`] frees it.
#[derive(Clone, Copy)]
#[repr(transparent)]
struct Raw(*mut c_void);

// SAFETY: the signatures are those of `entt.cpp`. A `Raw` is valid while its `Registry` lives, and none outlives it.
unsafe extern "C" {
    safe fn entt_new() -> Raw;
    fn entt_free(world: Raw);
    safe fn entt_spawn_body(world: Raw, body: &Body) -> Entity;
    safe fn entt_advance(world: Raw, dt: f32, avx2: bool);
    safe fn entt_advance_by_row(world: Raw, dt: f32);
    safe fn entt_rewind(world: Raw);
    safe fn entt_sum_positions(world: Raw) -> u64;
    fn entt_sum_healths(world: Raw, entities: *const Entity, count: usize) -> u64;
    fn entt_stun(world: Raw, entities: *const Entity, count: usize);
    fn entt_wake(world: Raw, entities: *const Entity, count: usize);
    safe fn entt_stunned(world: Raw, entity: Entity) -> *const Stunned;
    safe fn entt_spawn_creature(world: Raw, creature: &Creature, kind: usize);
    safe fn entt_tick_dungeon(world: Raw, screen: &mut Screen, avx2: bool);
}

struct Registry(Raw);

impl Drop for Registry {
    fn drop(&mut self) {
        // SAFETY: the pointer came from `entt_new`, and is not used again.
        unsafe { entt_free(self.0) }
    }
}

/// A world of bodies.
pub struct Bodies(Registry);

impl Bodies {
    pub fn new(n: usize) -> (Self, Vec<Entity>) {
        let world = Registry(entt_new());
        let spawn = |(at, by, health, team)| entt_spawn_body(world.0, &Body(at, by, health, team));
        let handles = (0..n as u32).map(parts).map(spawn).collect();
        (Self(world), handles)
    }

    fn raw(&self) -> Raw {
        self.0.0
    }

    /// `pos += vel * dt`, over the pages of a group.
    pub fn advance(&mut self, dt: f32) {
        entt_advance(self.raw(), dt, has_avx2());
    }

    /// The same in a range `for`.
    pub fn advance_by_row(&mut self, dt: f32) {
        entt_advance_by_row(self.raw(), dt);
    }

    /// `pos = -vel`.
    pub fn rewind(&mut self) {
        entt_rewind(self.raw());
    }

    /// The sum of the bits of every coordinate.
    pub fn digest(&mut self) -> u64 {
        entt_sum_positions(self.raw())
    }

    pub fn sum_healths(&mut self, entities: &[Entity]) -> u64 {
        // SAFETY: the pointer and the length are a slice's.
        unsafe { entt_sum_healths(self.raw(), entities.as_ptr(), entities.len()) }
    }

    pub fn stun(&mut self, entities: &[Entity]) {
        // SAFETY: the pointer and the length are a slice's.
        unsafe { entt_stun(self.raw(), entities.as_ptr(), entities.len()) }
    }

    pub fn wake(&mut self, entities: &[Entity]) {
        // SAFETY: the pointer and the length are a slice's.
        unsafe { entt_wake(self.raw(), entities.as_ptr(), entities.len()) }
    }

    pub fn stunned(&self, entity: Entity) -> Option<u32> {
        // SAFETY: the pointer is null, or to a component of this world.
        unsafe { entt_stunned(self.raw(), entity).as_ref() }.map(|stunned| stunned.0)
    }
}

/// The world of `seven-systems`.
pub struct Dungeon(Registry);

impl Dungeon {
    pub fn new(population: &[Vec<Creature>; 4]) -> Self {
        let world = Registry(entt_new());
        for (kind, creatures) in population.iter().enumerate() {
            creatures.iter().for_each(|creature| entt_spawn_creature(world.0, creature, kind));
        }
        Self(world)
    }

    pub fn tick(&mut self, screen: &mut Screen) {
        entt_tick_dungeon(self.0.0, screen, has_avx2());
    }
}
