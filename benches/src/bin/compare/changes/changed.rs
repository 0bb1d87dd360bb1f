//! Every step reads the bodies whose health the last one changed, and then changes that of some others, by handle.
//! bevy has its `Changed` filter. flecs tells only which tables have changed, so it has an observer that keeps a list.

use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, OnceLock};

use bevy_ecs::query::Changed;
use bevy_ecs::system::{Query, SystemState};
use flecs_ecs::prelude::*;
use precast_benches::bodies::{self, Health};

use crate::race::{Race, Row, step};
use crate::worlds::{self, choose};

/// The `n` handles that a step changes.
fn of_step<E>(shuffled: &[E], n: usize, step: u64) -> &[E] {
    &shuffled[step as usize * n % shuffled.len()..][..n]
}

fn add_precast(race: &mut Race<'_>, n: usize, all: usize) {
    let handles = Arc::new(OnceLock::<Vec<precast::Entity>>::new());
    let digest = Arc::new(AtomicU64::new(0));
    let (known, sum) = (handles.clone(), digest.clone());
    let game = bodies::game(all).track::<Health>().system(move |t| {
        let changed = t.reactions.changed::<Health>();
        sum.fetch_add(changed.map(|it| u64::from(it.after.0)).sum(), Relaxed);
        for &body in of_step(known.get().unwrap(), n, t.number) {
            t.entities.get_mut::<Health>(body)?.0 += 1;
        }
        Ok(())
    });
    let (engine, spawned) = bodies::engine(&game, all, 1);
    handles.get_or_init(|| choose(&spawned, all));
    race.add("precast", engine, step, move |_| digest.load(Relaxed));
}

fn add_bevy(race: &mut Race<'_>, n: usize, all: usize) {
    let (mut world, handles) = worlds::bevy(all);
    let handles = choose(&handles, all);
    let mut changed = SystemState::<Query<&Health, Changed<Health>>>::new(&mut world);
    let mut healths = SystemState::<Query<&mut Health>>::new(&mut world);
    changed.get(&world).unwrap();
    let run = move |(world, number, sum): &mut (bevy_ecs::world::World, u64, u64)| {
        *sum += changed.get(world).unwrap().iter().map(|it| u64::from(it.0)).sum::<u64>();
        let mut healths = healths.get_mut(world).unwrap();
        of_step(&handles, n, *number).iter().for_each(|&it| healths.get_mut(it).unwrap().0 += 1);
        *number += 1;
    };
    race.add("bevy", (world, 0, 0), run, |state| state.2);
}

fn add_flecs(race: &mut Race<'_>, n: usize, all: usize) {
    let (worlds::Flecs { world, .. }, handles) = worlds::flecs(all);
    let handles = choose(&handles, all);
    let changed = Rc::new(RefCell::new(Vec::with_capacity(n)));
    let list = changed.clone();
    world.observer::<flecs::OnSet, &Health>().each(move |health| list.borrow_mut().push(health.0));
    let run = move |(world, number, sum): &mut (World, u64, u64)| {
        *sum += changed.borrow_mut().drain(..).map(u64::from).sum::<u64>();
        for &body in of_step(&handles, n, *number) {
            let body = world.entity_from_id(body);
            body.set(Health(body.get::<&Health>(|it| it.0 + 1)));
        }
        *number += 1;
    };
    race.add("flecs", (world, 0, 0), run, |state| state.2);
}

/// Changes `n` of `all` bodies in each step.
pub fn run(n: usize, all: usize) -> Row {
    let mut race = Race::default();
    add_precast(&mut race, n, all);
    add_bevy(&mut race, n, all);
    add_flecs(&mut race, n, all);
    race.run("changed", n, 1, 10, 21).in_microseconds()
}
