//! Reads one component of every entity, by handle, in random order.

use precast_benches::bodies::{self, Health};

use crate::churn::{bevy_world, hecs_world};
use crate::race::{Race, Row};

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    add(&mut race, "precast", bodies::engine(&bodies::game(n), n, 1), |engine, handles| {
        bodies::look_up(engine, handles)
    });

    let mut prepared = hecs::PreparedQuery::<&Health>::new();
    add(&mut race, "hecs", hecs_world(n), move |world, handles| {
        let view = prepared.view_mut(world);
        handles.iter().map(|&entity| view.get(entity).map_or(0, |health| u64::from(health.0))).sum()
    });

    let (mut world, handles) = bevy_world(n);
    let mut state = world.query::<&Health>();
    add(&mut race, "bevy", (world, handles), move |world, handles| {
        let query = state.query(world);
        handles
            .iter()
            .map(|&entity| query.get(entity).map_or(0, |health| u64::from(health.0)))
            .sum()
    });
    race.run("lookup", n, n, (500_000 / n).max(2), 31)
}

fn add<W: 'static, E: Copy + 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    (world, handles): (W, Vec<E>),
    mut sum: impl FnMut(&mut W, &[E]) -> u64 + 'static,
) {
    let scattered: Vec<_> =
        bodies::shuffled(handles.len(), 1).iter().map(|&index| handles[index as usize]).collect();
    race.add(
        name,
        (world, 0),
        move |(world, total)| *total += sum(world, &scattered),
        |(_, total)| *total,
    );
}
