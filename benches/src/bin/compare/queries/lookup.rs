//! Reads one component of every entity, by handle, in random order.

use flecs_ecs::prelude::EntityViewGet;
use gecs::prelude::Archetype;
use precast_benches::bodies::{self, Health};
use shipyard::Get;

use crate::race::{Race, Row};
use crate::worlds;

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    add(&mut race, "precast", bodies::engine(&bodies::game(n), n, 1), |engine, handles| {
        bodies::look_up(engine, handles)
    });

    let mut prepared = hecs::PreparedQuery::<&Health>::new();
    add(&mut race, "hecs", worlds::hecs(n), move |world, handles| {
        let view = prepared.view_mut(world);
        handles.iter().map(|&entity| view.get(entity).map_or(0, |health| u64::from(health.0))).sum()
    });

    let (mut world, handles) = worlds::bevy(n);
    let mut state = world.query::<&Health>();
    add(&mut race, "bevy", (world, handles), move |world, handles| {
        let query = state.query(world);
        handles
            .iter()
            .map(|&entity| query.get(entity).map_or(0, |health| u64::from(health.0)))
            .sum()
    });
    add(&mut race, "flecs", worlds::flecs(n), |flecs, handles| {
        handles
            .iter()
            .map(|&entity| {
                flecs.world.entity_from_id(entity).get::<&Health>(|health| u64::from(health.0))
            })
            .sum()
    });
    add(&mut race, "shipyard", worlds::shipyard(n), |world, handles| {
        let view = world.borrow::<shipyard::View<Health>>().unwrap();
        handles.iter().map(|&entity| view.get(entity).map_or(0, |health| u64::from(health.0))).sum()
    });
    add(&mut race, "gecs", worlds::gecs(n), |world, handles| {
        let health = |&entity| world.bodies.view(entity).map_or(0, |body| u64::from(body.health.0));
        handles.iter().map(health).sum()
    });
    #[cfg(entt)]
    add(&mut race, "entt", worlds::entt::Bodies::new(n), worlds::entt::Bodies::sum_healths);
    race.run("lookup", n, n, (500_000 / n).max(2), 31)
}

fn add<W: 'static, E: Copy + 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    (world, handles): (W, Vec<E>),
    mut sum: impl FnMut(&mut W, &[E]) -> u64 + 'static,
) {
    let scattered = worlds::choose(&handles, handles.len());
    race.add(
        name,
        (world, 0),
        move |(world, total)| *total += sum(world, &scattered),
        |(_, total)| *total,
    );
}
