//! The worlds that cases share. Here is each peer's world of bodies, with their handles.

pub mod dungeon;
#[cfg(entt)]
pub mod entt;
#[cfg(cpp)]
pub mod from_cpp;
pub mod many_kinds;

use precast_benches::bodies::{Health, Position, Team, Velocity, parts, shuffled};

type Parts = (Position, Velocity, Health, Team);

/// `count` of the handles, in a random order that is the same for every contender.
pub fn choose<E: Copy>(handles: &[E], count: usize) -> Vec<E> {
    shuffled(handles.len(), 1)[..count].iter().map(|&index| handles[index as usize]).collect()
}

pub fn hecs(n: usize) -> (hecs::World, Vec<hecs::Entity>) {
    let mut world = hecs::World::new();
    let handles = world.spawn_batch((0..n as u32).map(parts)).collect();
    (world, handles)
}

/// Writes one column of a batch for hecs.
#[inline(always)]
pub fn fill<T: hecs::Component>(batch: &hecs::ColumnBatchBuilder, values: impl Iterator<Item = T>) {
    let mut column = batch.writer().unwrap();
    for value in values {
        assert!(column.push(value).is_ok());
    }
}

pub fn hecs_columns(bodies: impl ExactSizeIterator<Item = Parts> + Clone) -> hecs::ColumnBatch {
    let mut types = hecs::ColumnBatchType::new();
    types.add_bundle::<Parts>();
    let batch = types.into_batch(bodies.len() as u32);
    fill(&batch, bodies.clone().map(|body| body.0));
    fill(&batch, bodies.clone().map(|body| body.1));
    fill(&batch, bodies.clone().map(|body| body.2));
    fill(&batch, bodies.map(|body| body.3));
    batch.build().unwrap()
}

pub fn bevy(n: usize) -> (bevy_ecs::world::World, Vec<bevy_ecs::entity::Entity>) {
    let mut world = bevy_ecs::world::World::new();
    let handles = world.spawn_batch((0..n as u32).map(parts)).collect();
    (world, handles)
}

/// gecs generates its world and its macros in the module that declares them.
pub mod gecs_bodies {
    use gecs::prelude::*;
    use precast_benches::bodies::{Health, Position, Team, Velocity};

    ecs_world! {
        ecs_name!(GecsWorld);
        ecs_archetype!(Bodies, dyn, Position, Velocity, Health, Team);
    }
}

pub fn gecs(n: usize) -> (gecs_bodies::GecsWorld, Vec<gecs::entity::Entity<gecs_bodies::Bodies>>) {
    let mut world = gecs_bodies::GecsWorld::with_capacity(n);
    let handles = (0..n as u32).map(|n| world.bodies.create(parts(n))).collect();
    (world, handles)
}

pub fn shipyard(n: usize) -> (shipyard::World, Vec<shipyard::EntityId>) {
    let mut world = shipyard::World::new();
    let handles = world.bulk_add_entity((0..n as u32).map(parts)).collect();
    (world, handles)
}

/// A flecs world, and the reused columns that its bulk spawn copies from.
#[derive(Default)]
pub struct Flecs {
    pub world: flecs_ecs::core::World,
    columns: (Vec<Position>, Vec<Velocity>, Vec<Health>, Vec<Team>),
}

impl Flecs {
    pub fn spawn(
        &mut self,
        bodies: impl ExactSizeIterator<Item = Parts>,
    ) -> Vec<flecs_ecs::core::Entity> {
        let count = bodies.len() as u32;
        let columns = &mut self.columns;
        columns.0.clear();
        columns.1.clear();
        columns.2.clear();
        columns.3.clear();
        columns.extend(bodies);
        self.world
            .entity_bulk(count)
            .set(&columns.0)
            .set(&columns.1)
            .set(&columns.2)
            .set(&columns.3)
            .build()
    }
}

pub fn flecs(n: usize) -> (Flecs, Vec<flecs_ecs::core::Entity>) {
    let mut flecs = Flecs::default();
    let handles = flecs.spawn((0..n as u32).map(parts));
    (flecs, handles)
}
