//! Each entity has a queue of stops. Every step it adds one and sums them, and it drops those that it has reached once
//! it has its fill, which is from 1 to 24. The peer has a `Vec` in a component.

use precast::prelude::*;
use precast_benches::bodies::{Health, parts};

use crate::race::{Race, Row, step, sum_in_order};

#[derive(Clone, Copy, Component)]
#[precast(runtime, list)]
#[repr(C)]
struct Stops(List<u32>);

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Fill(u32);

#[derive(Clone, Copy, Kind)]
struct Walker(Health, Fill);

fn walker(n: u32) -> Walker {
    Walker(parts(n).2, Fill(1 + n.wrapping_mul(0x9e37_79b9) % 24))
}

#[inline(always)]
fn total(stops: &[u32]) -> u32 {
    stops.iter().fold(1, |sum, &stop| sum.wrapping_add(stop))
}

fn walk(t: &mut Tick) -> Result<(), Fault> {
    for (health, fill, mut stops) in t.entities.query::<(&mut Health, &Fill, ItemsMut<Stops>)>() {
        if stops.len() == fill.0 as usize {
            stops.truncate(fill.0 as usize / 2);
        }
        stops.push(health.0)?;
        health.0 = total(&stops);
    }
    Ok(())
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    let game = Game::new("lists").kind::<Walker>(n).list::<Stops>(32 * n).system(walk);
    let mut engine = precast_benches::empty_engine(&game, Limits::default().threads(1));
    engine.edit(|world| world.commands.spawn_batch((0..n as u32).map(walker)).map(drop)).unwrap();
    race.add("precast", engine, step, |engine| {
        sum_in_order(engine.world().entities().read::<&Health>().into_iter().map(|it| it.0))
    });

    let mut world = hecs::World::new();
    let walkers = (0..n as u32).map(walker).map(|it| (it.0, it.1, Vec::<u32>::new()));
    let handles = Vec::from_iter(world.spawn_batch(walkers));
    let mut query = hecs::PreparedQuery::<(&mut Health, &Fill, &mut Vec<u32>)>::new();
    let walk = move |world: &mut _| {
        for (health, fill, stops) in query.query_mut(world) {
            if stops.len() == fill.0 as usize {
                stops.truncate(fill.0 as usize / 2);
            }
            stops.push(health.0);
            health.0 = total(stops);
        }
    };
    race.add("hecs", world, walk, move |world| {
        sum_in_order(handles.iter().map(|&entity| world.get::<&Health>(entity).unwrap().0))
    });
    race.run("lists", n, n, 10, 31)
}
