//! Loops as most game code has them: a plain `for`, and iterator adapters. Nobody's are built for AVX2.

use std::hint::black_box;

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::query::QueryState;
use gecs::prelude::{Archetype, World};
use precast::prelude::*;
use precast_benches::bodies::{self, DT, Health, Position, Velocity};
use shipyard::{IntoIter, View, ViewMut};

use crate::queries::iterate::digest;
use crate::race::{Race, Row, step};
use crate::worlds;
use crate::worlds::gecs_bodies::*;

type Moving = (&'static mut Position, &'static Velocity);

fn integrate(t: &mut Tick) -> Result<(), Fault> {
    for (at, by) in t.entities.query::<Moving>() {
        at.0 += by.0 * t.dt;
    }
    Ok(())
}

fn rewind(engine: &mut Engine) {
    let rewind = |world: &mut precast::Edit| {
        for (at, by) in world.entities.query::<Moving>() {
            at.0 = -by.0;
        }
        Ok(())
    };
    engine.edit(rewind).unwrap();
}

/// `pos += vel * dt`. Each contender's reset is a second loop over the same query, as a game would have, because
/// the compiler inlines an iterator less readily once two loops share it.
pub fn for_loop(n: usize) -> Row {
    let mut race = Race::default();
    let dt = black_box(DT);
    let (engine, _) = bodies::engine(&bodies::game(n).system(integrate), n, 1);
    race.add_with_reset("precast", engine, rewind, step, |engine| {
        digest(engine.world().entities().read::<&Position>())
    });
    race.add_with_reset(
        "hecs",
        (worlds::hecs(n).0, hecs::PreparedQuery::<Moving>::new()),
        |(world, query)| {
            for (at, by) in query.query_mut(world) {
                at.0 = -by.0;
            }
        },
        move |(world, query)| {
            let dt = black_box(dt);
            for (at, by) in query.query_mut(world) {
                at.0 += by.0 * dt;
            }
        },
        |(world, _)| digest(world.query_mut::<&Position>()),
    );
    let (mut world, _) = worlds::bevy(n);
    let query: QueryState<Moving> = world.query();
    race.add_with_reset(
        "bevy",
        (world, query),
        |(world, query)| {
            for (mut at, by) in query.iter_mut(world) {
                at.0 = -by.0;
            }
        },
        move |(world, query)| {
            let dt = black_box(dt);
            for (mut at, by) in query.iter_mut(world) {
                at.bypass_change_detection().0 += by.0 * dt;
            }
        },
        |(world, query)| digest(query.iter(world).map(|(at, _)| at)),
    );
    // gecs has no iterator over a query. Its macro writes a loop over slices for each kind, which is the limit.
    race.add_with_reset(
        "limit",
        worlds::gecs(n).0,
        |world| {
            ecs_iter!(world, |at: &mut Position, by: &Velocity| { at.0 = -by.0 });
        },
        move |world| {
            let dt = black_box(dt);
            ecs_iter!(world, |at: &mut Position, by: &Velocity| { at.0 += by.0 * dt });
        },
        |world| digest(world.bodies.get_slice::<Position>()),
    );
    race.add_with_reset(
        "shipyard",
        worlds::shipyard(n).0,
        |world| {
            let (mut at, by) = world.borrow::<(ViewMut<Position>, View<Velocity>)>().unwrap();
            for (at, by) in (&mut at, &by).iter() {
                at.0 = -by.0;
            }
        },
        move |world| {
            let dt = black_box(dt);
            let (mut at, by) = world.borrow::<(ViewMut<Position>, View<Velocity>)>().unwrap();
            for (at, by) in (&mut at, &by).iter() {
                at.0 += by.0 * dt;
            }
        },
        |world| digest(world.borrow::<View<Position>>().unwrap().as_slice()),
    );
    #[cfg(entt)]
    {
        use crate::worlds::entt::Bodies;
        let advance = move |world: &mut Bodies| world.advance_by_row(dt);
        race.add_with_reset("entt", Bodies::new(n).0, Bodies::rewind, advance, Bodies::digest);
    }
    race.run("for-loop", n, n, (2_000_000 / n).max(8), 101)
}

/// The sum of the counts of all ticks.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Total(u64);

#[inline(always)]
fn is_wounded(health: &&Health) -> bool {
    health.0 < 2500
}

fn count_wounded(t: &mut Tick) -> Result<(), Fault> {
    let wounded = t.entities.read::<&Health>().into_iter().filter(is_wounded).count();
    t.resources.get_mut::<Total>().0 += wounded as u64;
    Ok(())
}

fn add_counter<W: 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    world: W,
    mut count: impl FnMut(&mut W) -> usize + 'static,
) {
    race.add(name, (world, 0), move |(world, total)| *total += count(world) as u64, |it| it.1);
}

/// `.filter().count()`.
pub fn adapters(n: usize) -> Row {
    let mut race = Race::default();
    let (engine, _) =
        bodies::engine(&bodies::game(n).resource(Total(0)).system(count_wounded), n, 1);
    race.add("precast", engine, step, |engine| engine.world().resources().get::<Total>().0);
    let mut query = hecs::PreparedQuery::<&Health>::new();
    add_counter(&mut race, "hecs", worlds::hecs(n).0, move |world| {
        query.query_mut(world).filter(is_wounded).count()
    });
    let (mut world, _) = worlds::bevy(n);
    let mut query = world.query::<&Health>();
    add_counter(&mut race, "bevy", world, move |world| {
        query.iter(world).filter(is_wounded).count()
    });
    add_counter(&mut race, "gecs", worlds::gecs(n).0, |world| {
        world.bodies.get_slice::<Health>().iter().filter(is_wounded).count()
    });
    add_counter(&mut race, "shipyard", worlds::shipyard(n).0, |world| {
        world.borrow::<View<Health>>().unwrap().iter().filter(is_wounded).count()
    });
    race.run("adapters", n, n, 200, 101)
}
