//! A small game with nothing authored, for the tests of storage and the engine.
#![allow(missing_docs)]

use precast::prelude::*;

use crate::Content;

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Number(pub u32);

/// A component of 7 bytes, which commit moves by its general path and not by one for a common size.
#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Bytes(pub [u8; 7]);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Heat(pub f32);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
pub struct Shiny;

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Curse(pub u64);

#[derive(Clone, Copy, Kind)]
pub struct Stone(pub Number, pub Bytes);

#[derive(Clone, Copy, Kind)]
pub struct Ember(pub Heat, pub Shiny, pub Number);

pub fn stone(number: u32) -> Stone {
    Stone(Number(number), Bytes([number as u8; 7]))
}

pub fn ember(number: u32) -> Ember {
    Ember(Heat(number as f32), Shiny, Number(number))
}

/// A game with capacity for this many entities of each kind, and no systems.
pub fn game(capacity: usize) -> Game {
    Game::new("things").kind::<Stone>(capacity).kind::<Ember>(capacity).component::<Curse>()
}

/// An engine on an empty level.
pub fn engine(game: &Game, limits: Limits) -> Engine {
    Engine::new(game, Content::of(game, serde_json::json!([])).pack(), limits).unwrap()
}

/// Spawns stones numbered from 0, then embers numbered on from there.
pub fn fill(engine: &mut Engine, stones: u32, embers: u32) -> Vec<Entity> {
    let spawn = |world: &mut precast::Edit| {
        let mut handles: Vec<_> =
            world.commands.spawn_batch((0..stones).map(stone))?.iter().collect();
        handles.extend(world.commands.spawn_batch((stones..stones + embers).map(ember))?.iter());
        Ok(handles)
    };
    engine.edit(spawn).unwrap()
}

/// Every entity's number, in iteration order.
pub fn numbers(engine: &Engine) -> Vec<u32> {
    engine.world().entities().read::<&Number>().into_iter().map(|number| number.0).collect()
}
