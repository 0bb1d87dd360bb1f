//! Each peer's world of bodies, and their handles.

use precast_benches::bodies::{Health, Position, Team, Velocity, parts};

use crate::load::fill;

type Parts = (Position, Velocity, Health, Team);

pub fn hecs(n: usize) -> (hecs::World, Vec<hecs::Entity>) {
    let mut world = hecs::World::new();
    let handles = world.spawn_batch((0..n as u32).map(parts)).collect();
    (world, handles)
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
