//! A load's stages and progress, and cancelling it.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use precast::prelude::*;
use precast::{Notice, Stage};
use precast_tests::voyage::{self, Dock, Hail, log, reach};

use super::hull;
use crate::support::TICK;

const PENDING: [Stage; 5] = [
    Stage::Reading,
    Stage::Validating,
    Stage::PreparingAssets,
    Stage::BuildingWorld,
    Stage::ReadyToActivate,
];

/// An engine whose loads are slow enough to be seen in every stage.
fn slow_engine(game: &Game) -> (Engine, Dock) {
    let (engine, mut dock) = voyage::engine(game, Limits::default().load_slice(64));
    dock.delay = 2;
    (engine, dock)
}

#[test]
fn a_load_goes_through_each_stage_with_rising_progress_while_the_old_world_is_held() {
    let game = voyage::game();
    let folder = tempfile::tempdir().unwrap();
    let (mut engine, mut dock) = slow_engine(&game);
    let path = folder.path().join("a.pack");
    std::fs::write(&path, voyage::bytes(&game, 3, 50)).unwrap();
    let told = Arc::new(Mutex::new(Vec::new()));
    let theirs = told.clone();
    engine.subscribe(move |notice| {
        if let Notice::Stage { stage, .. } = notice {
            theirs.lock().unwrap().push(stage);
        }
    });
    let before = engine.hash();
    let ticket = engine.reload(path);
    let mut seen = Vec::new();
    while let Some(progress) = engine.loading() {
        assert_eq!((progress.ticket, engine.hash()), (ticket, before));
        seen.push((progress.stage, progress.fraction()));
        let frame = engine.frame(TICK, &[]).unwrap();
        assert!(
            frame.held
                && frame.ticks == 0
                && frame.swapped == (progress.stage == Stage::ReadyToActivate)
        );
        engine.maintain(&mut dock).unwrap();
    }
    assert!(seen.is_sorted() && seen[0].1 == 0.0 && seen.last().unwrap().1 == 1.0, "{seen:?}");
    assert!(seen.windows(2).filter(|pair| pair[0].1 < pair[1].1).count() > 20);
    seen.dedup_by_key(|seen| seen.0);
    assert!(seen.iter().map(|seen| seen.0).eq(PENDING));
    assert_eq!(*told.lock().unwrap(), [&PENDING[..], &[Stage::Active]].concat());
    assert_eq!((engine.stage(ticket), hull(&engine)), (Some(Stage::Active), 50));
}

#[test]
fn every_pending_stage_can_be_cancelled_or_superseded() {
    let game = voyage::game();
    for (stage, superseded) in PENDING.into_iter().flat_map(|stage| [(stage, false), (stage, true)])
    {
        let (mut engine, mut dock) = slow_engine(&game);
        let before = engine.hash();
        let memory = engine.memory();
        let old = engine.load("harbour").unwrap();
        reach(&mut engine, &mut dock, old, stage);
        let new = superseded.then(|| engine.load("reef").unwrap());
        assert_eq!(engine.cancel(old), !superseded);
        assert_eq!(
            (engine.stage(old), engine.loading().map(|now| now.ticket)),
            (Some(Stage::Cancelled), new)
        );
        assert!(!engine.frame(Duration::ZERO, &[]).unwrap().swapped);
        assert_eq!((engine.hash(), log(&engine)), (before, (1, 0)));
        assert_eq!(engine.activate(&mut dock).unwrap().swapped, superseded);
        engine.maintain(&mut dock).unwrap();
        assert_eq!(engine.world().level().name(), if superseded { "reef" } else { "cove" });
        assert!(
            engine.memory() == memory && !dock.keys().iter().any(|key| key.starts_with("harbour"))
        );
    }
}

#[test]
fn the_first_world_can_load_without_waiting() {
    let game = voyage::game();
    let mut dock = Dock::default();
    dock.delay = 5;
    let start =
        || Engine::start(&game, voyage::pack(&game, 9), Some("reef"), Limits::default()).unwrap();
    let mut abandoned = start();
    assert_eq!(abandoned.maintain(&mut dock).unwrap().stage, Stage::PreparingAssets);
    abandoned.cancel(&mut dock);
    assert_eq!((dock.begun, dock.keys().len()), (5, 0));

    let mut startup = start();
    let waits = (0..)
        .take_while(|_| startup.maintain(&mut dock).unwrap().stage != Stage::ReadyToActivate)
        .count();
    let mut engine = startup.finish(&mut dock).unwrap();
    assert_eq!((waits, log(&engine)), (5, (0, 0)));
    engine.step(&[]).unwrap();
    assert!(
        engine.events::<Hail>().eq(&[Hail::Arrived]) && engine.world().level().name() == "reef"
    );
}

#[test]
fn damage_is_found_in_whichever_slice_it_lies() {
    let game = voyage::game();
    let bytes = voyage::bytes(&game, 40, 100);
    let (mut engine, mut dock) = slow_engine(&game);
    let whole = |bytes: Vec<u8>| {
        Engine::at_level(&game, Pack::from_bytes(bytes)?, "cove", Limits::default().threads(1))
    };
    let mut refused = 0;
    for at in (0..bytes.len()).step_by(61) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 4;
        let Ok(pack) = Pack::from_bytes(damaged.clone()) else { continue };
        engine.reload(pack);
        let mut sliced = Ok(());
        while sliced.is_ok() && engine.loading().unwrap().stage != Stage::ReadyToActivate {
            sliced = engine.maintain(&mut dock);
        }
        refused += usize::from(sliced.is_err());
        assert_eq!(
            sliced.map_err(|error| error.to_string()),
            whole(damaged).map(drop).map_err(|error| error.to_string())
        );
    }
    assert!(refused > 20, "{refused}");
}
