//! A plain `for` over the few entities of a large world that have a sparse component. hecs has no sparse storage,
//! and has moved them to a table of their own.

use bevy_ecs::change_detection::DetectChangesMut;
use precast::prelude::*;
use precast_benches::bodies::{self, Health, Stunned};
use shipyard::{Get, IntoIter, View, ViewMut};

use crate::race::{Race, Row, step, sum_in_order};
use crate::worlds::{self, choose};

fn recover(t: &mut Tick) -> Result<(), Fault> {
    for (health, stunned) in t.entities.query::<(&mut Health, &Stunned)>() {
        health.0 += stunned.0;
    }
    Ok(())
}

fn stuns<E: Copy>(handles: &[E], n: usize) -> impl Iterator<Item = (E, Stunned)> + use<E> {
    choose(handles, n).into_iter().zip((0..).map(Stunned))
}

/// Visits `n` of `all` entities.
pub fn run(n: usize, all: usize) -> Row {
    let mut race = Race::default();
    let game = bodies::game(all).component::<Stunned>().system(recover);
    let (mut engine, handles) =
        bodies::engine_within(&game, all, Limits::default().threads(1).additions(n));
    bodies::stun(&mut engine, &choose(&handles, n));
    race.add("precast", engine, step, move |engine| {
        let entities = engine.world().entities();
        sum_in_order(handles.iter().map(|&entity| entities.get::<Health>(entity).unwrap().0))
    });

    let (mut world, handles) = worlds::bevy(all);
    world.insert_batch(stuns(&handles, n));
    let mut query = world.query::<(&mut Health, &Stunned)>();
    let visit = move |world: &mut _| {
        for (mut health, stunned) in query.iter_mut(world) {
            health.bypass_change_detection().0 += stunned.0;
        }
    };
    race.add("bevy", world, visit, move |world| {
        sum_in_order(handles.iter().map(|&entity| world.get::<Health>(entity).unwrap().0))
    });

    let (mut world, handles) = worlds::hecs(all);
    stuns(&handles, n).for_each(|(entity, stunned)| world.insert_one(entity, stunned).unwrap());
    let mut query = hecs::PreparedQuery::<(&mut Health, &Stunned)>::new();
    let visit = move |world: &mut _| {
        for (health, stunned) in query.query_mut(world) {
            health.0 += stunned.0;
        }
    };
    race.add("hecs", world, visit, move |world| {
        sum_in_order(handles.iter().map(|&entity| world.get::<&Health>(entity).unwrap().0))
    });

    let (mut world, handles) = worlds::shipyard(all);
    stuns(&handles, n).for_each(|(entity, stunned)| world.add_component(entity, stunned));
    let visit = |world: &mut shipyard::World| {
        let (mut healths, stuns) = world.borrow::<(ViewMut<Health>, View<Stunned>)>().unwrap();
        for (health, stunned) in (&mut healths, &stuns).iter() {
            health.0 += stunned.0;
        }
    };
    race.add("shipyard", world, visit, move |world| {
        let healths = world.borrow::<View<Health>>().unwrap();
        sum_in_order(handles.iter().map(|&entity| healths.get(entity).unwrap().0))
    });
    race.run("sparse", n, n, 40, 51)
}
