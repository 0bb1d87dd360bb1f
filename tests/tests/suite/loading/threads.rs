//! Loading in slices and in the background.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};

use precast::Stage;
use precast::prelude::*;
use precast_tests::voyage::{self, log, reach};
use precast_tests::{Content, workshop};

#[test]
fn a_world_is_the_same_however_its_load_is_sliced_or_threaded() {
    let workshop = (workshop::game(), Content::workshop().bytes());
    let voyage = (voyage::game(), voyage::bytes(&voyage::game(), 700, 100));
    for (game, bytes) in [workshop, voyage] {
        let hash = |limits| {
            let mut startup =
                Engine::start(&game, Pack::from_bytes(bytes.clone()).unwrap(), None, limits)
                    .unwrap();
            while startup.maintain(&mut ()).unwrap().stage != Stage::ReadyToActivate {}
            let mut engine = startup.finish(&mut ()).unwrap();
            (0..3).for_each(|_| _ = engine.step(&[]).unwrap());
            engine.hash()
        };
        let sliced =
            [1, 100, 5000, usize::MAX].map(|slice| hash(Limits::default().load_slice(slice)));
        assert_eq!(sliced, [hash(Limits::default().load_slice(999).load_in_background()); 4]);
    }
}

#[test]
fn the_old_world_plays_on_while_the_background_builds_and_a_late_result_is_dropped() {
    let gate = Arc::new((Mutex::new(()), std::sync::Barrier::new(2)));
    let theirs = gate.clone();
    let game = voyage::game().play_while_loading().populate(move |world| {
        if world.level.name() == "harbour" {
            theirs.1.wait();
            drop(theirs.0.lock());
        }
        Ok(())
    });
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default().load_in_background());
    let closed = gate.0.lock().unwrap();
    let slow = engine.load("harbour").unwrap();
    reach(&mut engine, &mut dock, slow, Stage::BuildingWorld);
    gate.1.wait();
    for _ in 0..10 {
        engine.maintain(&mut dock).unwrap();
        assert_eq!(engine.step(&[]).unwrap().ticks, 1);
    }
    let newer = engine.load("reef").unwrap();
    engine.maintain(&mut dock).unwrap();
    drop(closed);
    reach(&mut engine, &mut dock, newer, Stage::ReadyToActivate);
    assert!(engine.step(&[]).unwrap().swapped);
    engine.maintain(&mut dock).unwrap();
    assert_eq!(
        (engine.world().level().name(), log(&engine), dock.keys().len()),
        ("reef", (2, 1), 5)
    );
}

#[test]
fn a_panic_in_a_candidate_reaches_the_host_and_ends_the_load() {
    let game = voyage::game().populate(|world| {
        if world.level.name() == "reef" { std::panic::resume_unwind(Box::new(())) } else { Ok(()) }
    });
    for limits in [Limits::default(), Limits::default().load_in_background()] {
        let (mut engine, mut dock) = voyage::engine(&game, limits);
        let ticket = engine.load("reef").unwrap();
        assert!(
            catch_unwind(AssertUnwindSafe(|| reach(&mut engine, &mut dock, ticket, Stage::Active)))
                .is_err()
        );
        assert_eq!((engine.loading(), engine.step(&[]).unwrap().ticks), (None, 1));
        engine.load("harbour").unwrap();
        assert!(engine.activate(&mut dock).unwrap().swapped);
    }
}

#[test]
fn an_engine_can_be_sent_and_shared() {
    let (engine, _) = voyage::engine(&voyage::game(), Limits::default());
    let hash = std::thread::scope(|scope| scope.spawn(|| engine.hash()).join().unwrap());
    assert_eq!(std::thread::spawn(move || engine.hash()).join().unwrap(), hash);
}
