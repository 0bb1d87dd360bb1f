//! A server: a thousand small worlds in one process, which share one mapped pack and tick across threads.

use std::time::Instant;

use arena::controls::{ATTACK, MOVE_X, MOVE_Y};
use precast::Revision;
use precast::prelude::*;
use precast_benches::measure::memory;

const WORLDS: usize = 1000;
const TICKS: u64 = 600;

/// Random input, which differs for each world.
fn input(world: usize, tick: u64) -> Input {
    let mut rng = precast::Rng::new(world as u64).fork(tick / 30);
    Input::default()
        .axis(MOVE_X, rng.between(-1.0, 1.0))
        .axis(MOVE_Y, rng.between(-1.0, 1.0))
        .button(ATTACK, true)
}

/// Ticks every world, and returns the time taken in seconds.
fn play(engines: &mut [Engine], threads: usize) -> f64 {
    let started = Instant::now();
    let share = engines.len().div_ceil(threads);
    std::thread::scope(|scope| {
        for (index, engines) in engines.chunks_mut(share).enumerate() {
            scope.spawn(move || {
                for tick in 0..TICKS {
                    for (world, engine) in (index * share..).zip(&mut *engines) {
                        engine.advance(&mut (), &[input(world, tick)]).unwrap();
                    }
                }
            });
        }
    });
    started.elapsed().as_secs_f64()
}

pub fn run() {
    let game = arena::game();
    let file = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(
        &file,
        precast_benches::compile(
            concat!(env!("CARGO_MANIFEST_DIR"), "/../content/arena").as_ref(),
            &game,
        ),
    )
    .unwrap();
    let revision = Revision::new(&game, precast_benches::map(file.path())).unwrap();
    // A server draws nothing, and shares out whole worlds and not the loops within one.
    let limits = Limits::default().threads(1).draw_lists(0).players(1).staging(0);
    let start =
        || {
            Vec::from_iter((0..WORLDS).map(|_| {
                Engine::at_level(&game, &revision, "second-room", limits.clone()).unwrap()
            }))
        };

    let before = memory("VmRSS");
    let started = Instant::now();
    let mut shared = start();
    let starting = started.elapsed();
    let threads = std::thread::available_parallelism().map_or(1, usize::from);
    let together = play(&mut shared, threads);
    let resident =
        memory("VmRSS").zip(before).map_or(f64::NAN, |(now, before)| (now - before) as f64);
    let mut alone = start();
    let serial = play(&mut alone, 1);
    assert!(shared.iter().map(Engine::hash).eq(alone.iter().map(Engine::hash)));

    let each = |total: f64| total / WORLDS as f64;
    let ticks = (WORLDS as u64 * TICKS) as f64;
    let reserved: usize = shared.iter().map(Engine::memory).sum();
    println!(
        "| worlds | resident, each | of which pools | start, each | a world's tick, 1 thread | {threads} threads |\n|--:|--:|--:|--:|--:|--:|"
    );
    println!(
        "| {WORLDS} | {:.1} KiB | {:.1} KiB | {:.0} µs | {:.2} µs | {:.2} µs |",
        each(resident) / 1024.0,
        each(reserved as f64) / 1024.0,
        each(starting.as_secs_f64() * 1e6),
        serial * 1e6 / ticks,
        together * 1e6 / ticks
    );
}
