//! `pos += vel * dt`, on one thread and on two.
#![allow(unsafe_code)]

use std::hint::black_box;

use bevy_ecs::query::QueryState;
use precast::{Engine, Fault, Tick};
use precast_benches::bodies::{self, DT, Position, Velocity, parts};
use rayon::prelude::*;

use crate::race::{Race, Row};

type Bevy = (bevy_ecs::world::World, QueryState<(&'static mut Position, &'static Velocity)>);

fn digest<'a>(positions: impl IntoIterator<Item = &'a Position>) -> u64 {
    positions
        .into_iter()
        .flat_map(|position| position.0.to_array())
        .map(|lane| u64::from(lane.to_bits()))
        .sum()
}

#[inline(always)]
fn advance(positions: &mut [Position], velocities: &[Velocity], dt: f32) {
    positions.iter_mut().zip(velocities).for_each(|(at, by)| at.0 += by.0 * dt);
}

fn add_precast(
    race: &mut Race<'_>,
    n: usize,
    threads: usize,
    system: fn(&mut Tick) -> Result<(), Fault>,
) {
    let (engine, _) = bodies::engine(&bodies::game(n).system(system), n, threads);
    race.add(
        "precast",
        engine,
        |engine| _ = engine.step(&[]).unwrap(),
        |engine: &mut Engine| digest(engine.world().entities().read::<&Position>()),
    );
}

fn add_hecs<'a>(
    race: &mut Race<'a>,
    name: &'static str,
    n: usize,
    step: impl FnMut(&mut hecs::World) + 'a,
) {
    let mut world = hecs::World::new();
    world.spawn_batch((0..n as u32).map(parts));
    race.add(name, world, step, |world| digest(world.query_mut::<&Position>()));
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
    let mut world = bevy_ecs::world::World::new();
    world.spawn_batch((0..n as u32).map(parts));
    let query = world.query();
    race.add("bevy", (world, query), step, |(world, query)| {
        digest(query.iter(world).map(|(position, _)| position))
    });
}

pub fn serial(n: usize) -> Row {
    let (mut race, dt) = (Race::default(), black_box(DT));
    add_precast(&mut race, n, 1, bodies::integrate);
    add_limit(&mut race, n, dt);
    let mut prepared = hecs::PreparedQuery::<(&mut Position, &Velocity)>::new();
    add_hecs(&mut race, "hecs", n, move |world| {
        prepared.query_mut(world).for_each(move |(at, by)| at.0 += by.0 * dt)
    });
    add_hecs(&mut race, "hecs-columns", n, move |world| {
        hecs_columns(world, move |at, by| advance(at, by, dt))
    });
    add_bevy(&mut race, n, move |(world, query)| {
        query
            .contiguous_iter_mut(world)
            .unwrap()
            .for_each(move |(mut at, by)| advance(at.bypass_change_detection(), by, dt));
    });
    race.run("iterate", n, n, (2_000_000 / n).max(8), 101)
}

/// Flat, aligned floats in an AVX2 loop.
fn add_limit(race: &mut Race<'_>, n: usize, dt: f32) {
    #[derive(Clone, Copy, Default)]
    #[repr(align(64))]
    struct Line([f32; 16]);

    #[cfg_attr(target_arch = "x86_64", target_feature(enable = "avx2"))]
    unsafe fn wide(positions: &mut [Line], velocities: &[Line], dt: f32) {
        for (at, by) in positions.iter_mut().zip(velocities) {
            *at = Line(std::array::from_fn(|lane| at.0[lane] + by.0[lane] * dt));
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
        wide(positions, velocities, dt)
    };
    race.add("limit", columns, step, |(positions, _)| {
        positions.iter().flat_map(|line| line.0).map(|lane| u64::from(lane.to_bits())).sum()
    });
}

pub fn parallel(n: usize) -> Row {
    const THREADS: usize = 2;
    const CHUNK: usize = 16_384;
    // Racing from inside rayon's pool spares it a hand-over.
    bevy_tasks::ComputeTaskPool::get_or_init(|| {
        bevy_tasks::TaskPoolBuilder::new().num_threads(THREADS).build()
    });
    rayon::ThreadPoolBuilder::new().num_threads(THREADS).build().unwrap().install(|| {
        let (mut race, dt) = (Race::default(), black_box(DT));
        add_precast(&mut race, n, THREADS, bodies::integrate_in_parallel);
        add_hecs(&mut race, "hecs-rayon", n, move |world| {
            hecs_columns(world, |at, by| {
                at.par_chunks_mut(CHUNK)
                    .zip(by.par_chunks(CHUNK))
                    .for_each(move |(at, by)| advance(at, by, dt))
            });
        });
        add_bevy(&mut race, n, move |(world, query)| {
            let (mut query, batches) =
                (query.query_mut(world), bevy_ecs::batching::BatchingStrategy::fixed(4 * CHUNK));
            let chunks = query.contiguous_par_iter_mut().unwrap().batching_strategy(batches);
            chunks.for_each(move |(mut at, by)| advance(at.bypass_change_detection(), by, dt));
        });
        race.run("parallel", n, n, 16, 101)
    })
}
