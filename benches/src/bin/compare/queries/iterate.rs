//! `pos += vel * dt`, on one thread and on two.
#![allow(unsafe_code)]

use std::hint::black_box;
use std::sync::atomic::{Ordering, compiler_fence};

use bevy_ecs::query::QueryState;
use flecs_ecs::prelude::{ParSystemAPI, QueryAPI};
use gecs::prelude::Archetype;
use precast::{Engine, Fault, Tick};
use precast_benches::bodies::{self, DT, Position, Velocity, parts};
use rayon::prelude::*;
use shipyard::{IntoIter, View, ViewMut};

use crate::fairness::{THREADS, wide};
use crate::race::{Race, Row, step};
use crate::worlds;

type Bevy = (bevy_ecs::world::World, QueryState<(&'static mut Position, &'static Velocity)>);

pub fn digest<'a>(positions: impl IntoIterator<Item = &'a Position>) -> u64 {
    positions
        .into_iter()
        .flat_map(|position| position.0.to_array())
        .map(|lane| u64::from(lane.to_bits()))
        .sum()
}

#[inline(always)]
fn advance(positions: &mut [Position], velocities: &[Velocity], dt: f32) {
    wide(
        #[inline(always)]
        move || {
            for (at, by) in positions.iter_mut().zip(velocities) {
                at.0 += by.0 * dt;
            }
        },
    );
}

fn add_precast(
    race: &mut Race<'_>,
    n: usize,
    threads: usize,
    system: fn(&mut Tick) -> Result<(), Fault>,
) {
    let (engine, _) = bodies::engine(&bodies::game(n).system(system), n, threads);
    race.add("precast", engine, step, |engine: &mut Engine| {
        digest(engine.world().entities().read::<&Position>())
    });
}

fn add_hecs<'a>(
    race: &mut Race<'a>,
    name: &'static str,
    n: usize,
    step: impl FnMut(&mut hecs::World) + 'a,
) {
    race.add(name, worlds::hecs(n).0, step, |world| digest(world.query_mut::<&Position>()));
}

fn hecs_columns(world: &mut hecs::World, mut visit: impl FnMut(&mut [Position], &[Velocity])) {
    for archetype in world.archetypes() {
        if let Some((mut positions, velocities)) =
            archetype.get::<&mut Position>().zip(archetype.get::<&Velocity>())
        {
            visit(&mut positions, &velocities);
        }
    }
}

fn add_bevy<'a>(race: &mut Race<'a>, n: usize, step: impl FnMut(&mut Bevy) + 'a) {
    let (mut world, _) = worlds::bevy(n);
    let query = world.query();
    race.add("bevy", (world, query), step, |(world, query)| {
        digest(query.iter(world).map(|(position, _)| position))
    });
}

fn flecs_advance(mut tables: flecs_ecs::core::TableIter<'_>, dt: f32) {
    while tables.next() {
        advance(
            tables.field_mut::<Position>(0).as_mut_slice(),
            tables.field::<Velocity>(1).as_slice(),
            dt,
        );
    }
}

fn flecs_digest(world: &flecs_ecs::core::World) -> u64 {
    let mut sum = 0;
    world.new_query::<&Position>().each(|position| sum += digest([position]));
    sum
}

fn add_shipyard<'a>(
    race: &mut Race<'a>,
    n: usize,
    mut step: impl FnMut(ViewMut<'_, Position>, View<'_, Velocity>) + 'a,
) {
    let step = move |world: &mut shipyard::World| {
        step(
            world.borrow::<ViewMut<Position>>().unwrap(),
            world.borrow::<View<Velocity>>().unwrap(),
        )
    };
    race.add("shipyard", worlds::shipyard(n).0, step, |world| {
        digest(world.borrow::<View<Position>>().unwrap().as_slice())
    });
}

pub fn serial(n: usize) -> Row {
    let mut race = Race::default();
    let dt = black_box(DT);
    add_precast(&mut race, n, 1, bodies::integrate);
    #[cfg(cpp)]
    {
        use crate::worlds::from_cpp::World;
        race.add("precast-cpp", World::of_bodies(n), World::step, World::sum_positions);
    }
    add_limit(&mut race, n, dt);
    add_hecs(&mut race, "hecs", n, move |world| {
        hecs_columns(world, move |at, by| advance(at, by, dt))
    });
    add_bevy(&mut race, n, move |(world, query)| {
        query
            .contiguous_iter_mut(world)
            .unwrap()
            .for_each(move |(mut at, by)| advance(at.bypass_change_detection(), by, dt));
    });
    let world = worlds::flecs(n).0.world;
    let tables = |(query, _): &mut (flecs_ecs::core::Query<(&mut Position, &Velocity)>, _)| {
        query.run(|tables| flecs_advance(tables, dt));
    };
    race.add("flecs", (world.new_query(), world), tables, |(_, world)| flecs_digest(world));
    // This loop is not inlined, so `wide` would do nothing for it. A `for`, which is, takes longer.
    add_shipyard(&mut race, n, move |mut at, by| {
        (&mut at, &by).iter().for_each(move |(at, by)| at.0 += by.0 * dt)
    });
    race.add(
        "gecs",
        worlds::gecs(n).0,
        move |world| {
            let columns = world.bodies.get_all_slices_mut();
            advance(columns.position, columns.velocity, dt);
        },
        |world| digest(world.bodies.get_slice::<Position>()),
    );
    #[cfg(entt)]
    {
        use crate::worlds::entt::Bodies;
        race.add("entt", Bodies::new(n).0, move |world| world.advance(dt), Bodies::digest);
    }
    race.run("iterate", n, n, (2_000_000 / n).max(8), 101)
}

/// Adds the same work with no library at all: an AVX2 loop over flat, aligned floats.
fn add_limit(race: &mut Race<'_>, n: usize, dt: f32) {
    #[derive(Clone, Copy, Default)]
    #[repr(align(64))]
    struct Line([f32; 16]);

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    unsafe fn advance_lines(positions: &mut [Line], velocities: &[Line], dt: f32) {
        for (at, by) in positions.iter_mut().zip(velocities) {
            *at = Line(std::array::from_fn(|lane| at.0[lane] + by.0[lane] * dt));
            // The fence emits no instruction. Without it, a build for AVX-512 gathers each lane from several cache lines.
            compiler_fence(Ordering::SeqCst);
        }
    }
    #[cfg(target_arch = "x86_64")]
    if !is_x86_feature_detected!("avx2") {
        return;
    }
    let lines = |lanes: fn(u32) -> [f32; 2]| {
        (0..n / 8)
            .map(|line| {
                Line(std::array::from_fn(|lane| lanes((line * 8 + lane / 2) as u32)[lane % 2]))
            })
            .collect::<Vec<_>>()
    };
    let columns = (lines(|n| parts(n).0.0.to_array()), lines(|n| parts(n).1.0.to_array()));
    // SAFETY: the processor has AVX2.
    let step = move |(positions, velocities): &mut (Vec<Line>, Vec<Line>)| unsafe {
        advance_lines(positions, velocities, dt)
    };
    race.add("limit", columns, step, |(positions, _)| {
        positions.iter().flat_map(|line| line.0).map(|lane| u64::from(lane.to_bits())).sum()
    });
}

pub fn parallel(n: usize) -> Row {
    const CHUNK: usize = 16_384;
    let mut race = Race::default();
    let dt = black_box(DT);
    add_precast(&mut race, n, THREADS, bodies::integrate_in_parallel);
    add_hecs(&mut race, "hecs-rayon", n, move |world| {
        hecs_columns(world, |at, by| {
            at.par_chunks_mut(CHUNK)
                .zip(by.par_chunks(CHUNK))
                .for_each(move |(at, by)| advance(at, by, dt))
        });
    });
    add_bevy(&mut race, n, move |(world, query)| {
        let mut query = query.query_mut(world);
        let batches = bevy_ecs::batching::BatchingStrategy::fixed(4 * CHUNK);
        let chunks = query.contiguous_par_iter_mut().unwrap().batching_strategy(batches);
        chunks.for_each(move |(mut at, by)| advance(at.bypass_change_detection(), by, dt));
    });
    let world = worlds::flecs(n).0.world;
    world.system::<(&mut Position, &Velocity)>().par_run(move |tables| flecs_advance(tables, dt));
    world.set_threads(THREADS as i32);
    race.add("flecs", world, |world| _ = world.progress(), |world| flecs_digest(world));
    add_shipyard(&mut race, n, move |mut at, by| {
        (&mut at, &by).par_iter().for_each(move |(at, by)| at.0 += by.0 * dt)
    });
    race.run("parallel", n, n, 16, 101)
}
