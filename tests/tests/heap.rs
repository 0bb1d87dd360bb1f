//! No frame allocates, reallocates or frees, on any thread.

use std::hint::black_box;
use std::sync::Mutex;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use precast::prelude::*;
use precast::{FrameError, InstanceId, Pool, SmallText};
use precast_tests::allocator::{Counting, heap_calls, run_alone};
use precast_tests::things::{self, Curse, Heat, Number, ember, stone};
use precast_tests::voyage::{self, Hail, Mark, SAIL};
use precast_tests::{Content, bustle, colony, commander, rooms, storm, town, workshop};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

#[derive(Clone, Copy)]
struct Died(#[expect(dead_code)] Entity);
#[derive(Clone, Copy)]
struct Spark;

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Tally {
    refusals: u32,
    note: SmallText<11>,
}

const DICE: Stream = Stream::new("dice");

fn churn(t: &mut Tick) -> Result<(), Fault> {
    let phase = t.random.stream(DICE).below(10);
    let things = t.entities.query::<(Entity, &mut Number)>().chunk_rows(256);
    things.par_for_each_with(&mut t.commands, &mut t.events, move |(entity, number), out| {
        number.0 += 1;
        out.emit(Spark);
        if number.0 % 10 == phase {
            out.despawn(entity);
            out.spawn(stone(number.0));
            out.emit(Died(entity));
        }
    })
}

/// Fills each pool until it refuses, and carries on.
fn overflow(t: &mut Tick) -> Result<(), Fault> {
    let embers = t.entities.query::<(Entity, &Heat)>().into_iter().map(|(entity, _)| entity);
    t.commands.despawn_batch(embers);
    let victim = t.commands.spawn(ember(0))?;
    while t.commands.spawn(ember(1)).is_ok() {}
    while t.commands.add(victim, Curse(1)).is_ok() {}
    while t.events.emit(Died(victim)).is_ok() {}
    while t.scratch.slice::<u64>(100).is_ok() {}
    let joined = t.entities.query::<&Number>().par_for_each_with(
        &mut t.commands,
        &mut t.events,
        |_, out| out.spawn(ember(2)),
    );
    t.commands.despawn_batch(
        t.entities.read::<(Entity, With<Curse>)>().into_iter().map(|(entity, ())| entity),
    );
    let tally = t.resources.get_mut::<Tally>();
    *tally = Tally {
        refusals: tally.refusals + u32::from(joined.is_err()),
        note: SmallText::new("overflowed")?,
    };
    Ok(())
}

fn frames_make_no_heap_call(threads: usize) {
    let game = things::game(8000)
        .event::<Died>(2000)
        .cosmetic_event::<Spark>(10)
        .resource(Tally::default())
        .stream(DICE)
        .scratch(4096)
        .system(churn)
        .system(|t| {
            if t.number % 2 == 0 {
                overflow(t)
            } else {
                t.commands.despawn_batch(
                    t.entities.read::<(Entity, &Heat)>().into_iter().map(|(entity, _)| entity),
                );
                Ok(())
            }
        })
        .system(|t| if t.number == 40 { Err(Fault::Game("enough")) } else { Ok(()) });
    let mut engine = things::engine(
        &game,
        Limits::default()
            .threads(threads)
            .headroom::<things::Stone>(20_000)
            .headroom::<things::Ember>(50)
            .with_feed(),
    );
    things::fill(&mut engine, 5000, 0);

    let mut last = Ok(());
    let mut changes = 0;
    let calls = heap_calls(|| {
        for frame in 0..40 {
            let input = [Input::default().button(0, frame % 2 == 0)];
            last = engine.frame(Duration::from_millis(frame * 7 % 60), &input).map(drop);
            engine.edit(|world| world.commands.spawn(stone(0))).unwrap();
            engine.changes(|_| changes += 1);
            black_box((
                engine.world().hash(),
                engine.world().events::<Died>(),
                engine.world().usage().count(),
            ));
        }
    });
    assert_eq!(calls, [0; 3], "on {threads} threads");
    assert!(matches!(last, Err(FrameError::Faulted { tick: 40, .. })), "{last:?}");
    assert!(changes > 15_000 && engine.world().resources().get::<Tally>().refusals >= 20);
    let mut filled = engine
        .world()
        .usage()
        .filter(|usage| usage.high_water == usage.capacity)
        .map(|usage| usage.pool);
    assert!(
        [Pool::Kind("ember"), Pool::Additions("curse"), Pool::Events("Died")]
            .iter()
            .all(|&pool| filled.any(|found| found == pool))
    );
}

fn games_make_no_heap_call() {
    let swarm = Content::copy_of(precast_tests::SWARM, Some(swarm::game()));
    swarm.write("levels/million.json", swarm.read("levels/million.json").replace("250000", "5000"));
    swarm.edit("levels/boxes.json", "100000", "20000");
    let arena = Content::arena();
    for (game, content, level) in [
        (swarm::game(), &swarm, "million"),
        (swarm::game(), &swarm, "boxes"),
        (arena::game(), &arena, "second-room"),
        (workshop::game(), &Content::workshop(), "floor"),
    ] {
        let mut engine =
            Engine::at_level(&game, content.pack(), level, Limits::default().threads(2)).unwrap();
        assert_eq!(heap_calls(|| (0..10).for_each(|_| _ = engine.step(&[]).unwrap())), [0; 3]);
    }
}

/// Covers travel, superseding a load, swapping worlds, drawing, lookups by id and releasing an old revision.
fn travel_makes_no_heap_call(game: Game) {
    let (mut engine, mut dock) =
        voyage::engine(&game, Limits::default().threads(2).with_timings().with_feed());
    engine.subscribe(|notice| _ = black_box(notice));
    let mut swaps = 0;
    let mut held = None;
    for frame in 0..200 {
        if frame % 7 == 0 {
            engine.reload(voyage::pack(&game, frame));
        }
        if frame % 11 != 0 {
            engine.maintain(&mut dock).unwrap();
        }
        let calls = heap_calls(|| {
            engine.bindings().set("Space", f32::from(frame % 13 == 0));
            let input = [Input::default().button(SAIL, frame % 5 == 0)];
            swaps += u32::from(engine.frame(Duration::from_millis(40), &input).unwrap().swapped);
            if frame % 17 == 0 {
                let ticket = engine.restart();
                engine.cancel(ticket);
            }
            let list = engine.draw::<Mark>().unwrap();
            let world = engine.world();
            if frame % 3 == 0 {
                held = Some((list, world.job()));
            }
            black_box((
                world.find("ship-1").map(|ship| world.id_of(ship)).unwrap(),
                world.space().ray(Vec2::ZERO, Vec2::NEG_Y * 20.0, 1),
            ));
            black_box((
                engine.hash(),
                engine.events::<Hail>().count(),
                engine.cues().count(),
                engine.probes().count(),
                engine.loading(),
            ));
        });
        assert_eq!(calls, [0; 3], "in frame {frame}");
    }
    assert!(swaps > 40 && held.is_some(), "{swaps}");
}

fn the_guard_sees_each_kind_of_call() {
    let calls_of = |game: Game| {
        let mut engine = things::engine(&game, Limits::default().threads(2));
        things::fill(&mut engine, 128, 0);
        heap_calls(|| engine.step(&[]).unwrap())
    };
    let with = |change: fn(&mut Vec<u8>)| {
        let kept = Mutex::new(vec![0]);
        things::game(128).system(move |_| {
            change(&mut kept.lock().unwrap());
            Ok(())
        })
    };
    assert_eq!(calls_of(with(|_| drop(black_box(Box::new(1))))), [1, 0, 1]);
    assert_eq!(calls_of(with(|kept| kept.reserve(1000))), [0, 1, 0]);
    assert_eq!(calls_of(with(|kept| *kept = Vec::new())), [0, 0, 1]);

    // The caller holds on to its chunk until a worker has taken the other, and allocated there.
    let caller = std::thread::current().id();
    let on_a_worker = things::game(128).system(move |t| {
        let done = AtomicBool::new(false);
        t.entities.query::<&Number>().chunk_rows(64).par_slices(|_| {
            if std::thread::current().id() != caller && !done.swap(true, SeqCst) {
                drop(black_box(Box::new(1)));
            }
            while !done.load(SeqCst) {
                std::thread::yield_now();
            }
        });
        Ok(())
    });
    assert_eq!(calls_of(on_a_worker), [1, 0, 1]);
}

fn maze_makes_no_heap_call() {
    let game = maze::game();
    let content = Content::copy_of(precast_tests::MAZE, Some(maze::game()));
    let mut engine = Engine::at_level(&game, content.pack(), "7", Limits::default()).unwrap();
    assert_eq!(heap_calls(|| (0..40).for_each(|_| _ = engine.step(&[]).unwrap())), [0; 3]);
    assert_eq!(maze::outcome(&engine), "won");
}

/// A battle and then a player's game, with a rollback in every few frames.
fn siege_makes_no_heap_call() {
    let content = Content::siege();
    for (level, frames) in [("skirmish", 600), ("outpost", 3500)] {
        let limits = Limits::default().threads(2).checkpoints(2);
        let mut engine = Engine::at_level(&siege::game(), content.pack(), level, limits).unwrap();
        let play = || {
            for frame in 0..frames {
                commander::play(&mut engine, commander::KEEN);
                let before = engine.capture().unwrap();
                engine.step(&[]).unwrap();
                if frame % 7 == 0 {
                    black_box(engine.hash());
                    engine.roll_back(before).unwrap();
                    engine.step(&[]).unwrap();
                }
            }
        };
        assert_eq!(heap_calls(play), [0; 3], "{level}");
    }
}

fn letters_makes_no_heap_call() {
    let pack = Content::copy_of(precast_tests::LETTERS, Some(letters::game())).pack();
    let mut engine = Engine::new(&letters::game(), pack, Limits::default()).unwrap();
    while engine.ticks() < 600 {
        engine.maintain(&mut ()).unwrap();
        let input = precast_tests::letters_input(engine.ticks());
        let frame = || {
            (
                engine.step(&[input]).unwrap(),
                engine.draw::<letters::Sprite>().map(|list| list.len()),
            )
        };
        assert_eq!(heap_calls(frame), [0; 3]);
    }
    assert!(engine.instance_state().get::<letters::Diary>().finished);
}

fn placing_and_looking_up_make_no_heap_call() {
    let game = rooms::game().prefab("vault").system(|t| {
        let [new, last, old] = [3, 2, 1].map(|age| InstanceId::numbered(t.number + age));
        t.commands.place(t.catalog.find_level("vault").unwrap(), new, Vec3::X)?;
        assert_eq!(t.commands.remove_instance(old), t.number > 1);
        let lever = t.objects.find_id(last, "lever-1").entity();
        let object = lever.and_then(|lever| t.objects.origin(lever)?.object);
        assert_eq!(object.and_then(|object| t.objects.find(last, object).entity()), lever);
        assert_eq!(lever.is_some(), t.number > 0);
        Ok(())
    });
    let mut engine = rooms::engine(&game, Limits::default());
    assert_eq!(heap_calls(|| (0..500).for_each(|_| _ = engine.step(&[]).unwrap())), [0; 3]);
    assert_eq!(engine.world().living(), 8);
}

/// Covers rollback during a recording, and the frame that publishes a loaded save.
fn rollback_makes_no_heap_call() {
    let mut engine = storm::engine(Limits::default().checkpoints(4).with_feed());
    engine.start_recording(5).unwrap();
    let rounds = || {
        for round in 0..60 {
            let checkpoint = engine.capture().unwrap();
            for seed in [round, 7] {
                engine.roll_back(checkpoint).unwrap();
                (0..3).for_each(|_| {
                    _ = engine.step(&storm::inputs(seed, engine.ticks(), false)).unwrap()
                });
                engine.changes(|change| _ = black_box(change));
            }
            engine.confirm(checkpoint).unwrap();
        }
    };
    assert_eq!(heap_calls(rounds), [0; 3]);

    let save = engine.save().unwrap();
    let hash = engine.hash();
    let ticket = engine.load_save(&save);
    while engine.stage(ticket) != Some(precast::Stage::ReadyToActivate) {
        engine.maintain(&mut ()).unwrap();
    }
    assert_eq!(heap_calls(|| assert!(engine.step(&[]).unwrap().swapped)), [0; 3]);
    assert_eq!((engine.hash(), engine.finish_recording().unwrap().ticks()), (hash, 0..180));
}

/// Bodies sleep and wake, rooms come and go, and every query runs, on indexes that are built inside the frame.
fn space_makes_no_heap_call(threads: usize) {
    let mut engine = bustle::engine(5000, Limits::default().threads(threads).checkpoints(2));
    let rounds = || {
        for round in 0..12 {
            let checkpoint = engine.capture().unwrap();
            engine.step(&[bustle::mood(round + 1)]).unwrap();
            engine.roll_back(checkpoint).unwrap();
            black_box(engine.world().near::<bustle::Everyone>().nearest(Vec2::ZERO, 9.0, |_| true));
            (0..4).for_each(|_| _ = engine.step(&[bustle::mood(round)]).unwrap());
        }
    };
    assert_eq!(heap_calls(rounds), [0; 3]);
}

/// Orders are written, received, recorded and rolled back, and dig a map.
fn orders_and_maps_make_no_heap_call() {
    let mut engine = colony::engine(Limits::default().threads(1).checkpoints(2));
    let mut packet = engine.packet().unwrap();
    engine.start_recording(1).unwrap();
    let rounds = || {
        for round in 0..100 {
            let checkpoint = engine.capture().unwrap();
            engine.send(2, colony::Pause(false), &[]).unwrap();
            colony::random_tick(&mut engine, &mut packet, 1000 + round);
            engine.roll_back(checkpoint).unwrap();
            colony::random_tick(&mut engine, &mut packet, round);
            engine.edit(|world| Ok(black_box(world.buffers.get::<colony::Visit>().len()))).unwrap();
        }
    };
    assert_eq!(heap_calls(rounds), [0; 3]);
    assert_eq!(engine.finish_recording().unwrap().cut_short(), None);
}

/// Lists grow and move, links are indexed, entities morph, and reactions are logged.
fn the_town_makes_no_heap_call(threads: usize) {
    let mut engine = town::engine(Limits::default().threads(threads).checkpoints(2));
    let rounds = || {
        for _ in 0..200 {
            let checkpoint = engine.capture().unwrap();
            engine.step(&[]).unwrap();
            engine.roll_back(checkpoint).unwrap();
            engine.step(&[]).unwrap();
            black_box(engine.hash());
        }
    };
    assert_eq!(heap_calls(rounds), [0; 3]);
}

/// Serving allocates only for the odd keyframe, while nothing is asked.
fn the_inspector_makes_no_heap_call() {
    let mut engine = storm::engine(Limits::default().checkpoints(1));
    let mut inspector = precast::inspector::Inspector::start(&mut engine, 0).unwrap();
    let mut round = |seed| {
        let checkpoint = engine.capture().unwrap();
        let frames = heap_calls(|| {
            engine.frame(Duration::from_millis(70), &storm::inputs(seed, 0, false)).unwrap();
            engine.roll_back(checkpoint).unwrap();
            engine.step(&storm::inputs(seed, 1, false)).unwrap();
        });
        engine.maintain(&mut ()).unwrap();
        (frames, heap_calls(|| inspector.serve(&mut engine)))
    };
    // The threads allocate as they start.
    while heap_calls(|| std::thread::sleep(Duration::from_millis(500))) != [0; 3] {}
    let rounds = Vec::from_iter((0..100).map(&mut round));
    assert!(rounds.iter().all(|(frames, _)| *frames == [0; 3]), "{rounds:?}");
    assert!(rounds.iter().filter(|(_, serving)| *serving != [0; 3]).count() < 10, "{rounds:?}");
}

fn main() {
    run_alone(
        "heap",
        &[
            ("frames", || [1, 2, 4].into_iter().for_each(frames_make_no_heap_call)),
            ("games", games_make_no_heap_call),
            ("travel", || {
                [voyage::game(), voyage::game().play_while_loading()]
                    .into_iter()
                    .for_each(travel_makes_no_heap_call)
            }),
            ("rollback", rollback_makes_no_heap_call),
            ("space", || [1, 3].into_iter().for_each(space_makes_no_heap_call)),
            ("orders", orders_and_maps_make_no_heap_call),
            ("town", || [1, 3].into_iter().for_each(the_town_makes_no_heap_call)),
            ("maze", maze_makes_no_heap_call),
            ("letters", letters_makes_no_heap_call),
            ("siege", siege_makes_no_heap_call),
            ("placing", placing_and_looking_up_make_no_heap_call),
            ("the_guard_sees_each_kind_of_call", the_guard_sees_each_kind_of_call),
            // Last, since its threads free their memory in their own time.
            ("inspector", the_inspector_makes_no_heap_call),
        ],
    );
}
