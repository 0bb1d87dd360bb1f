//! The world of the storage benchmarks: one kind, of four components.
#![allow(missing_docs)]

use precast::Rng;
use precast::prelude::*;

/// The engine's own tick length.
pub const DT: f32 = 1.0 / 60.0;

macro_rules! components {
    ($($name:ident($ty:ty))*) => {$(
        #[derive(Clone, Copy, Component)]
        #[cfg_attr(feature = "peers", derive(bevy_ecs::component::Component, flecs_ecs::macros::Component, shipyard::Component))]
        #[precast(runtime)]
        #[repr(C)]
        pub struct $name(pub $ty);
    )*};
}

components!(Position(Vec2) Velocity(Vec2) Health(u32) Team(u32));

#[derive(Clone, Copy, Component)]
#[cfg_attr(
    feature = "peers",
    derive(bevy_ecs::component::Component, flecs_ecs::macros::Component, shipyard::Component),
    component(storage = "SparseSet")
)]
#[precast(runtime, sparse)]
#[repr(C)]
pub struct Stunned(pub u32);

#[derive(Clone, Copy, Kind)]
pub struct Body(pub Position, pub Velocity, pub Health, pub Team);

/// The components of the `n`th body.
#[inline(always)]
pub fn parts(n: u32) -> (Position, Velocity, Health, Team) {
    let x = (n % 1024) as f32;
    (Position(Vec2::new(x, -x)), Velocity(Vec2::new(1.0, x)), Health(n), Team(n % 4))
}

#[inline(always)]
pub fn body(n: u32) -> Body {
    let (position, velocity, health, team) = parts(n);
    Body(position, velocity, health, team)
}

/// A game with the capacity to replace a tenth of `count` bodies in a tick.
pub fn game(count: usize) -> Game {
    Game::new("bodies").kind::<Body>(count + count / 10)
}

/// An engine with `count` bodies, and their handles.
pub fn engine(game: &Game, count: usize, threads: usize) -> (Engine, Vec<Entity>) {
    engine_within(game, count, Limits::default().threads(threads))
}

pub fn engine_within(game: &Game, count: usize, limits: Limits) -> (Engine, Vec<Entity>) {
    let mut engine = crate::empty_engine(game, limits);
    let handles = engine
        .edit(|world| (0..count as u32).map(|n| world.commands.spawn(body(n))).collect())
        .unwrap();
    (engine, handles)
}

pub fn integrate(t: &mut Tick) -> Result<(), Fault> {
    let dt = t.dt;
    t.entities.query::<(&mut Position, &Velocity)>().for_each(move |(at, by)| at.0 += by.0 * dt);
    Ok(())
}

pub fn integrate_in_parallel(t: &mut Tick) -> Result<(), Fault> {
    let dt = t.dt;
    t.entities
        .query::<(&mut Position, &Velocity)>()
        .par_for_each(move |(at, by)| at.0 += by.0 * dt);
    Ok(())
}

/// Despawns the entities at `victims` in `handles`, puts a new one in the place of each, and commits.
pub fn churn(engine: &mut Engine, handles: &mut [Entity], victims: &[u32], serial: u32) {
    let replace = |world: &mut precast::Edit| {
        world.commands.despawn_batch(victims.iter().map(|&victim| handles[victim as usize]));
        let spawned =
            world.commands.spawn_batch((serial..serial + victims.len() as u32).map(body))?;
        spawned.iter().zip(victims).for_each(|(entity, &victim)| handles[victim as usize] = entity);
        Ok(())
    };
    engine.edit(replace).unwrap();
}

/// Captures the world, changes one entity and rolls back. The change would expose a rollback that did nothing.
pub fn capture_and_restore(engine: &mut Engine, victim: Entity) {
    let checkpoint = engine.capture().unwrap();
    engine
        .edit(|world| Ok(world.entities.get_mut::<Health>(victim).map(|health| health.0 += 1)?))
        .unwrap();
    engine.roll_back(checkpoint).unwrap();
}

/// Adds up the health of each entity.
pub fn look_up(engine: &Engine, handles: &[Entity]) -> u64 {
    let entities = engine.world().entities();
    let health = entities.lookup::<Health>();
    handles.iter().map(|&entity| health.get(entity).map_or(0, |health| u64::from(health.0))).sum()
}

/// The numbers below `count`, in an order that `seed` fixes.
pub fn shuffled(count: usize, seed: u64) -> Vec<u32> {
    let mut rng = Rng::new(seed);
    let mut order = Vec::from_iter(0..count as u32);
    (1..count).rev().for_each(|last| order.swap(last, rng.below(last as u32 + 1) as usize));
    order
}

pub fn spawn(engine: &mut Engine, count: u32) {
    engine.edit(|world| world.commands.spawn_batch((0..count).map(body)).map(drop)).unwrap();
}

pub fn despawn_all(engine: &mut Engine) {
    let despawn = |world: &mut precast::Edit| {
        world.commands.despawn_batch(world.entities.read::<Entity>());
        Ok(())
    };
    engine.edit(despawn).unwrap();
}

pub fn stun(engine: &mut Engine, chosen: &[Entity]) {
    engine
        .edit(|world| world.commands.add_batch(chosen.iter().copied().zip((0..).map(Stunned))))
        .unwrap();
}

pub fn wake(engine: &mut Engine, chosen: &[Entity]) {
    let wake = |world: &mut precast::Edit| {
        world.commands.remove_batch::<Stunned>(chosen.iter().copied());
        Ok(())
    };
    engine.edit(wake).unwrap();
}
