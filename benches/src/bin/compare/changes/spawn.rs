//! Spawns entities of four components into a world that has held as many before.

use flecs_ecs::prelude::{ComponentId, QueryAPI};
use gecs::prelude::Archetype;
use precast_benches::bodies::{self, Health, parts};

use crate::race::{Race, Row};
use crate::worlds;

fn digest<'a>(healths: impl IntoIterator<Item = &'a Health>) -> u64 {
    healths.into_iter().map(|health| 1 + u64::from(health.0)).sum()
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    let all = || (0..n as u32).map(parts);
    let (engine, _) = bodies::engine(&bodies::game(n), n, 1);
    race.add_with_reset(
        "precast",
        engine,
        bodies::despawn_all,
        |engine| bodies::spawn(engine, n as u32),
        |engine| digest(engine.world().entities().read::<&Health>()),
    );

    let healths = |world: &mut hecs::World| digest(world.query_mut::<&Health>());
    race.add_with_reset(
        "hecs",
        worlds::hecs(n).0,
        hecs::World::clear,
        |world| drop(world.spawn_batch(all())),
        healths,
    );
    race.add_with_reset(
        "hecs-columns",
        worlds::hecs(n).0,
        hecs::World::clear,
        |world| drop(world.spawn_column_batch(worlds::hecs_columns(all()))),
        healths,
    );

    let despawn = |world: &mut bevy_ecs::world::World| {
        let bodies = Vec::from_iter(
            world
                .query_filtered::<bevy_ecs::entity::Entity, bevy_ecs::query::With<Health>>()
                .iter(world),
        );
        bodies.into_iter().rev().for_each(|body| _ = world.despawn(body));
        world.clear_trackers();
    };
    race.add_with_reset(
        "bevy",
        worlds::bevy(n).0,
        despawn,
        |world| drop(world.spawn_batch(all())),
        |world| digest(world.query::<&Health>().iter(world)),
    );

    race.add_with_reset(
        "flecs",
        worlds::flecs(n).0,
        |flecs| flecs.world.delete_entities_with(Health::entity_id(&flecs.world)),
        |flecs| drop(flecs.spawn(all())),
        |flecs| {
            let mut sum = 0;
            flecs.world.new_query::<&Health>().each(|health| sum += digest([health]));
            sum
        },
    );
    race.add_with_reset(
        "shipyard",
        worlds::shipyard(n).0,
        shipyard::World::clear,
        |world| _ = world.bulk_add_entity(all()),
        |world| digest(world.borrow::<shipyard::View<Health>>().unwrap().as_slice()),
    );
    race.add_with_reset(
        "gecs",
        worlds::gecs(n).0,
        |world| {
            while let Some(&last) = world.bodies.get_slice_entities().last() {
                world.bodies.destroy(last);
            }
        },
        |world| all().for_each(|body| _ = world.bodies.create(body)),
        |world| digest(world.bodies.get_slice::<Health>()),
    );
    race.run("spawn", n, n, 1, 11)
}
