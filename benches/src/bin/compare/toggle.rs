//! Gives a random tenth of the entities a component, and takes it away again. Each peer that has sparse storage uses it.

use flecs_ecs::prelude::{ComponentId, EntityViewGet, flecs};
use precast_benches::bodies::{self, Stunned};
use shipyard::{AddComponent, Delete, ViewMut};

use crate::race::{Race, Row};
use crate::worlds;

/// Adds a contender. Its digest covers what each entity holds after one more addition, and after the removal.
fn add<W: 'static, E: Copy + 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    (world, handles): (W, Vec<E>),
    [stun, wake]: [fn(&mut W, &[E]); 2],
    stunned: fn(&W, E) -> Option<u32>,
) {
    let chosen = Vec::from_iter(
        bodies::shuffled(handles.len(), 1)[..handles.len() / 10]
            .iter()
            .map(|&at| handles[at as usize]),
    );
    let both = move |(world, chosen): &mut (W, Vec<E>)| {
        stun(world, chosen);
        wake(world, chosen);
    };
    race.add(name, (world, chosen), both, move |(world, chosen)| {
        [stun, wake].into_iter().fold(0, |digest, change| {
            change(world, chosen);
            handles.iter().fold(digest, |digest: u64, &entity| {
                digest
                    .wrapping_mul(31)
                    .wrapping_add(stunned(world, entity).map_or(0, |n| u64::from(n) + 1))
            })
        })
    });
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    let engine = bodies::engine(&bodies::game(n).component::<Stunned>(), n, 1);
    add(&mut race, "precast", engine, [bodies::stun, bodies::wake], |engine, entity| {
        engine.world().entities().get::<Stunned>(entity).ok().map(|it| it.0)
    });
    add(
        &mut race,
        "hecs",
        worlds::hecs(n),
        [
            |world, chosen| {
                (0..)
                    .zip(chosen)
                    .for_each(|(n, &entity)| world.insert_one(entity, Stunned(n)).unwrap())
            },
            |world, chosen| {
                chosen.iter().for_each(|&entity| _ = world.remove_one::<Stunned>(entity))
            },
        ],
        |world, entity| world.get::<&Stunned>(entity).ok().map(|it| it.0),
    );
    add(
        &mut race,
        "bevy",
        worlds::bevy(n),
        [
            |world, chosen| world.insert_batch(chosen.iter().copied().zip((0..).map(Stunned))),
            |world, chosen| {
                chosen.iter().for_each(|&entity| _ = world.entity_mut(entity).remove::<Stunned>());
                world.clear_trackers();
            },
        ],
        |world, entity| world.get::<Stunned>(entity).map(|it| it.0),
    );
    let sparse = worlds::flecs(n);
    sparse.0.world.component::<Stunned>().add_trait::<flecs::DontFragment>();
    add(
        &mut race,
        "flecs",
        sparse,
        [
            |flecs, chosen| {
                (0..)
                    .zip(chosen)
                    .for_each(|(n, &entity)| _ = flecs.world.entity_from_id(entity).set(Stunned(n)))
            },
            |flecs, chosen| {
                let stunned = Stunned::entity_id(&flecs.world);
                chosen
                    .iter()
                    .for_each(|&entity| _ = flecs.world.entity_from_id(entity).remove(stunned));
            },
        ],
        |flecs, entity| flecs.world.entity_from_id(entity).try_get::<&Stunned>(|it| it.0),
    );
    add(
        &mut race,
        "shipyard",
        worlds::shipyard(n),
        [
            |world, chosen| {
                let mut view = world.borrow::<ViewMut<Stunned>>().unwrap();
                (0..)
                    .zip(chosen)
                    .for_each(|(n, &entity)| view.add_component_unchecked(entity, Stunned(n)));
            },
            |world, chosen| {
                let mut view = world.borrow::<ViewMut<Stunned>>().unwrap();
                chosen.iter().for_each(|&entity| _ = view.delete(entity));
            },
        ],
        |world, entity| world.get::<&Stunned>(entity).ok().map(|it| it.0),
    );
    race.run("toggle", n, n / 10, 20, 51)
}
