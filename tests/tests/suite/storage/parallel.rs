//! Parallel loops give what one thread would.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;

use precast::prelude::*;
use precast::{Executor, FrameError, Pool};
use precast_tests::things::{self, Number, Stone, ember, numbers, stone};

#[derive(Clone, Copy, Debug, PartialEq)]
struct Split(u32);
#[derive(Clone, Copy)]
struct Spark;

/// Steps an entity's number as a random generator, and returns a choice from 0 to 15.
fn next_action(number: &mut Number) -> u32 {
    number.0 = number.0.wrapping_mul(747_796_405).wrapping_add(1);
    number.0 >> 28
}

fn in_parallel(t: &mut Tick) -> Result<(), Fault> {
    let things = t.entities.query::<(Entity, &mut Number)>().chunk_rows(64);
    things.par_for_each_with(&mut t.commands, &mut t.events, |(entity, number), out| {
        match next_action(number) {
            0 | 1 => _ = out.despawn(entity),
            2 => {
                out.spawn(stone(number.0 + 1));
                out.emit(Split(number.0));
                out.spawn(ember(number.0 + 2));
            }
            _ => {}
        }
    })
}

fn in_turn(t: &mut Tick) -> Result<(), Fault> {
    for (entity, number) in t.entities.query::<(Entity, &mut Number)>() {
        match next_action(number) {
            0 | 1 => _ = t.commands.despawn(entity),
            2 => {
                t.commands.spawn(stone(number.0 + 1))?;
                t.events.emit(Split(number.0))?;
                t.commands.spawn(ember(number.0 + 2))?;
            }
            _ => {}
        }
    }
    Ok(())
}

/// A host's own threads, which call the job more often than there is work for.
struct Scoped;

impl Executor for Scoped {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        std::thread::scope(|scope| (0..3).for_each(|_| drop(scope.spawn(|| (job(), job())))));
    }
}

#[test]
fn spawns_despawns_and_events_match_a_plain_loop_on_any_threads() {
    let play = |system: fn(&mut Tick) -> Result<(), Fault>, limits: Limits| {
        let mut engine =
            things::engine(&things::game(6000).event::<Split>(1000).system(system), limits);
        things::fill(&mut engine, 3000, 1500);
        let tick = |_| {
            engine.step(&[]).unwrap();
            (engine.world().hash(), engine.world().events::<Split>().to_vec())
        };
        (0..20).map(tick).collect::<Vec<_>>()
    };
    let expected = play(in_turn, Limits::default());
    assert!(expected.iter().all(|(_, splits)| splits.len() > 100));
    let threads = [1, 2, 3, 8].map(|threads| Limits::default().threads(threads));
    for limits in threads
        .into_iter()
        .chain([Limits::default().executor(Arc::new(Scoped)), Limits::default().without_simd()])
    {
        assert_eq!(play(in_parallel, limits), expected);
    }
}

#[test]
fn despawning_by_row_is_despawning_by_handle_and_spares_another_world() {
    let play = |by_row: bool| {
        let game = things::game(3000).system(move |t| {
            let things = t.entities.query::<(Entity, &Number)>().chunk_rows(64);
            things.par_slices_with(&mut t.commands, &mut t.events, |(handles, numbers), out| {
                for row in (0..numbers.len()).filter(|&row| numbers[row].0 % 3 == 0) {
                    if by_row {
                        out.despawn_at(handles, row)
                    } else {
                        _ = out.despawn(handles.at(row))
                    }
                }
            })
        });
        let mut engine = things::engine(&game, Limits::default().threads(2));
        things::fill(&mut engine, 1500, 600);
        engine.step(&[]).unwrap();
        engine
    };
    let other = play(true);
    assert_eq!((other.world().living(), other.world().hash()), (1400, play(false).world().hash()));

    let game = things::game(10).system(move |t| {
        t.entities.query::<&Number>().par_slices_with(&mut t.commands, &mut t.events, |_, out| {
            other.world().entities().read::<Entity>().slices(|handles| out.despawn_at(handles, 0));
        })
    });
    let mut engine = things::engine(&game, Limits::default());
    things::fill(&mut engine, 5, 5);
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().living(), 10);
}

#[test]
fn a_table_too_long_for_the_cache_is_still_visited_once() {
    let game = things::game(140_001).system(|t| {
        t.entities.query::<&mut Number>().for_each(|number| number.0 += 1);
        t.entities.query::<&mut Number>().chunk_rows(1000).par_for_each(|number| number.0 += 1);
        Ok(())
    });
    for limits in [Limits::default(), Limits::default().without_simd()] {
        let mut engine = things::engine(&game, limits.threads(2));
        things::fill(&mut engine, 140_001, 0);
        engine.step(&[]).unwrap();
        assert!(numbers(&engine).into_iter().eq(2..140_003));
    }
}

#[test]
fn a_loop_that_overflows_lands_none_of_its_spawns_or_events() {
    let limits = [
        (Limits::default().capacity::<Stone>(1500), Pool::Kind("stone")),
        (Limits::default().events::<Split>(999), Pool::Events("Split")),
        (Limits::default().staging(4096), Pool::Staging),
    ];
    for (limits, pool) in limits {
        let game = things::game(2000).event::<Split>(2000).system(move |t| {
            t.events.emit(Split(0))?;
            let all = t.entities.query::<&Number>().chunk_rows(64);
            let joined = all.par_for_each_with(&mut t.commands, &mut t.events, |number, out| {
                out.spawn(stone(number.0));
                out.emit(Split(number.0));
            });
            assert!(matches!(joined, Err(Fault::Full(full)) if full.pool == pool), "{joined:?}");
            t.commands.spawn(stone(1000)).map(drop)
        });
        let mut engine = things::engine(&game, limits.threads(3));
        things::fill(&mut engine, 1000, 0);
        engine.step(&[]).unwrap();
        assert_eq!(
            (numbers(&engine), engine.world().events::<Split>()),
            ((0..=1000).collect(), &[Split(0)][..])
        );
    }
}

#[test]
fn a_flood_of_cosmetic_events_is_dropped_and_counted() {
    let game = things::game(50_000).cosmetic_event::<Spark>(8).system(|t| {
        t.entities
            .query::<&Number>()
            .par_for_each_with(&mut t.commands, &mut t.events, |_, out| out.emit(Spark))
    });
    let mut engine = things::engine(&game, Limits::default().staging(1024).threads(2));
    things::fill(&mut engine, 50_000, 0);
    engine.step(&[]).unwrap();
    let dropped: u64 = engine.world().usage().map(|usage| usage.dropped).sum();
    assert_eq!((engine.world().events::<Spark>().len(), dropped), (8, 49_992));
}

#[test]
fn a_panic_in_a_loop_faults_the_world_and_leaves_nothing_half_made() {
    let game = things::game(2000).event::<Split>(1).system(|t| {
        t.events.emit(Split(0))?;
        t.commands.spawn(stone(0))?;
        t.entities
            .query::<&Number>()
            .chunk_rows(64)
            .par_for_each(|number| assert_ne!(number.0, 900));
        Ok(())
    });
    let mut engine = things::engine(&game, Limits::default().threads(3));
    things::fill(&mut engine, 1000, 0);
    assert!(catch_unwind(AssertUnwindSafe(|| engine.step(&[]))).is_err());
    engine.edit(|_| Ok(())).unwrap();
    assert_eq!((engine.world().living(), engine.world().events::<Split>().len()), (1000, 0));
    assert!(matches!(
        engine.step(&[]),
        Err(FrameError::Faulted { cause, .. }) if cause.fault() == Fault::Game("it panicked")
    ));
    engine.restart();
    engine.activate(&mut ()).unwrap();
    assert_eq!(engine.step(&[]).err(), None);
}

#[test]
fn a_panic_on_a_worker_reaches_the_host_and_the_pool_works_on() {
    use std::sync::atomic::AtomicBool;
    use std::sync::atomic::Ordering::SeqCst;
    static HAS_PANICKED: AtomicBool = AtomicBool::new(false);
    let game = Game::new("pool").kind::<Stone>(1000).system(|t| {
        let host = std::thread::current().id();
        t.entities.query::<&mut Number>().chunk_rows(64).par_for_each(|number| {
            assert!(
                std::thread::current().id() == host || HAS_PANICKED.swap(true, SeqCst),
                "on a worker"
            );
            // The host leaves a worker time to take a chunk.
            while !HAS_PANICKED.load(SeqCst) {
                std::thread::yield_now();
            }
            number.0 += 1;
        });
        Ok(())
    });
    let game =
        game.populate(|world| world.commands.spawn_batch((0..1000).map(|_| stone(0))).map(drop));
    let pack = precast_tests::Content::of(&game, serde_json::json!([])).pack();
    let mut engine = Engine::new(&game, pack, Limits::default().threads(2)).unwrap();
    assert!(catch_unwind(AssertUnwindSafe(|| engine.step(&[]))).is_err());
    assert!(engine.world().fault().is_some());
    engine.restart();
    engine.activate(&mut ()).unwrap();
    engine.step(&[]).unwrap();
    assert!(engine.world().entities().read::<&Number>().into_iter().all(|number| number.0 == 1));
}
