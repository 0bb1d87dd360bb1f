//! Each hot path on its own, for day-to-day work.
#![allow(missing_docs)]

use std::hint::black_box;

use criterion::{BenchmarkId, Criterion, Throughput, criterion_group, criterion_main};
use precast::prelude::*;
use precast_benches::bodies::{self, Position, Stunned, Velocity};
use precast_benches::{SWARM, boxes, compile, fragments, units};

fn storage(criterion: &mut Criterion) {
    let mut group = criterion.benchmark_group("storage");
    for count in [10_000, 1_000_000] {
        let game = bodies::game(count);
        let id = |name| BenchmarkId::new(name, count);
        group.throughput(Throughput::Elements(count as u64));
        let plain_for = |t: &mut Tick| {
            for (at, by) in t.entities.query::<(&mut Position, &Velocity)>() {
                at.0 += by.0 * bodies::DT;
            }
            Ok(())
        };
        let loops = [
            ("for_each", bodies::integrate as fn(&mut Tick) -> _),
            ("for", plain_for),
            ("par_for_each", bodies::integrate_in_parallel),
        ];
        for (name, system) in loops {
            let (mut engine, _) = bodies::engine(&game.clone().system(system), count, 2);
            group.bench_function(id(name), |bencher| bencher.iter(|| engine.step(&[]).unwrap()));
        }

        let (mut engine, mut handles) = bodies::engine(&game, count, 1);
        let order = bodies::shuffled(count, 1);
        let scattered: Vec<_> = order.iter().map(|&index| handles[index as usize]).collect();
        group.bench_function(id("lookup"), |bencher| {
            bencher.iter(|| bodies::look_up(&engine, black_box(&scattered)))
        });
        group.bench_function(id("hash"), |bencher| bencher.iter(|| engine.world().hash()));

        let (mut kept, bodies) =
            bodies::engine_within(&game, count, Limits::default().checkpoints(1));
        group.bench_function(id("checkpoint"), |bencher| {
            bencher.iter(|| bodies::capture_and_restore(&mut kept, bodies[0]))
        });
        let save = kept.save().unwrap();
        group.bench_function(id("save"), |bencher| {
            bencher.iter(|| kept.save().unwrap().to_bytes().unwrap())
        });
        group.bench_function(id("load-save"), |bencher| {
            bencher.iter(|| (kept.load_save(&save), kept.activate(&mut ()).unwrap()))
        });

        let mut victims = order.chunks(count / 10).cycle();
        group.throughput(Throughput::Elements(count as u64 / 10));
        group.bench_function(id("churn"), |bencher| {
            bencher.iter(|| bodies::churn(&mut engine, &mut handles, victims.next().unwrap(), 0))
        });
    }

    let (mut engine, handles) =
        bodies::engine(&bodies::game(10_000).component::<Stunned>(), 10_000, 1);
    let chosen = Vec::from_iter(handles.into_iter().step_by(10));
    group.throughput(Throughput::Elements(1000)).bench_function("toggle/10000", |bencher| {
        bencher.iter(|| [bodies::stun, bodies::wake].map(|change| change(&mut engine, &chosen)));
    });
    group.throughput(Throughput::Elements(10_000)).bench_function(
        "despawn-and-spawn/10000",
        |bencher| {
            bencher.iter(|| {
                bodies::despawn_all(&mut engine);
                bodies::spawn(&mut engine, 10_000);
            });
        },
    );
    let mut engine = fragments::engine(10_000);
    group.bench_function("fragmented/10000", |bencher| bencher.iter(|| engine.step(&[]).unwrap()));
}

fn collision(criterion: &mut Criterion) {
    for (name, all) in
        [("collision/even", boxes::even(100_000)), ("collision/mixed", boxes::mixed(100_000))]
    {
        let mut engine = boxes::engine(all, Limits::default().threads(1));
        criterion.bench_function(name, |bencher| bencher.iter(|| engine.step(&[]).unwrap()));
    }
}

fn content(criterion: &mut Criterion) {
    const COUNT: usize = 100_000;
    let root = tempfile::tempdir().unwrap();
    let game = units::game();
    let pack = root.path().join("main.pack");
    units::write_content(root.path(), COUNT);
    std::fs::write(&pack, compile(root.path(), &game)).unwrap();

    let mut group = criterion.benchmark_group("content");
    group.throughput(Throughput::Elements(COUNT as u64)).sample_size(20);
    group.bench_function("compile", |bencher| bencher.iter(|| compile(root.path(), &game)));
    group.bench_function("load", |bencher| bencher.iter(|| units::load(&pack, 2)));
    let mut engine = units::load(&pack, 2);
    group.bench_function("restart", |bencher| bencher.iter(|| units::restart(&mut engine)));
}

fn swarm(criterion: &mut Criterion) {
    let game = swarm::game();
    let pack = compile(SWARM.as_ref(), &game);
    let mut engine =
        Engine::new(&game, Pack::from_bytes(pack).unwrap(), Limits::default()).unwrap();
    criterion.bench_function("swarm/tick", |bencher| bencher.iter(|| engine.step(&[]).unwrap()));
    engine.load("boxes").unwrap();
    engine.activate(&mut ()).unwrap();
    criterion.bench_function("swarm/boxes", |bencher| bencher.iter(|| engine.step(&[]).unwrap()));
}

criterion_group!(benches, storage, collision, content, swarm);
criterion_main!(benches);
