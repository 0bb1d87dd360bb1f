//! Candidate worlds: stages, cancelling, assets, budgets and hot reload.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use precast::prelude::*;
use precast::{LoadError, Notice, PackError, Revision, Stage};
use precast_tests::voyage::{self, Dock, HORN, Hail, Hull, Mark, SAIL, log, reach};
use precast_tests::{Content, workshop};

const PENDING: [Stage; 5] = [
    Stage::Reading,
    Stage::Validating,
    Stage::PreparingAssets,
    Stage::BuildingWorld,
    Stage::ReadyToActivate,
];
const COVE: [&str; 5] = ["cove-chart", "cove-sail", "gull", "horn", "pennant"];
const TICK: Duration = Duration::from_nanos(16_666_667);

/// Stops in every stage.
fn slow_engine(game: &Game) -> (Engine, Dock) {
    let (engine, mut dock) = voyage::engine(game, Limits::default().load_slice(64));
    dock.delay = 2;
    (engine, dock)
}

fn hull(engine: &Engine) -> u32 {
    engine.world().entities().get::<Hull>(engine.world().find("ship-0").unwrap()).unwrap().0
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
fn a_level_prepares_what_it_reaches_once_and_releases_it_after() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    assert_eq!(dock.keys(), COVE);
    let ticket = engine.load("reef").unwrap();
    reach(&mut engine, &mut dock, ticket, Stage::ReadyToActivate);
    assert_eq!((dock.keys().len(), dock.begun), (7, 7));
    engine.step(&[]).unwrap();
    assert_eq!(dock.keys().len(), 7);
    engine.maintain(&mut dock).unwrap();
    assert_eq!(dock.keys(), ["gull", "horn", "pennant", "reef-chart", "reef-sail"]);
    let prepared =
        |key| engine.world().prepared(engine.world().revision().find_asset(key).unwrap());
    assert_eq!(
        (dock.key_of(prepared("reef-sail").unwrap()), prepared("anchor")),
        (Some("reef-sail"), None)
    );
    engine.close(&mut dock).unwrap();
    assert_eq!(dock.keys(), [""; 0]);
}

#[test]
fn assets_are_reached_through_an_inherited_definition_and_not_through_its_zeros() {
    let game = arena::game();
    let mut dock = Dock::default();
    let content = Content::copy_of(precast_tests::ARENA, Some(game.clone()));
    let mut level: serde_json::Value =
        serde_json::from_str(&content.read("levels/first-room.json")).unwrap();
    level["entities"][0]["properties"] = serde_json::json!({ "breed": "sentry", "target": "hero" });
    content.write("levels/first-room.json", level.to_string());
    Engine::start(&game, content.pack(), None, Limits::default())
        .unwrap()
        .finish(&mut dock)
        .unwrap();
    assert_eq!(dock.keys(), ["guard", "player", "thud"]);
}

#[test]
fn an_optional_asset_takes_its_placeholder_and_a_required_one_fails_the_load() {
    let game = voyage::game();
    let mut dock = Dock::default();
    dock.broken = "gull";
    let mut startup =
        Engine::start(&game, voyage::pack(&game, 9), None, Limits::default()).unwrap();
    let (sender, skipped) = std::sync::mpsc::channel();
    startup.subscribe(move |notice| {
        if let Notice::AssetSkipped { key, cause, .. } = notice {
            sender.send(format!("{key}: {cause}")).unwrap();
        }
    });
    let mut engine = startup.finish(&mut dock).unwrap();
    assert_eq!(Vec::from_iter(skipped.try_iter()), ["gull: no such luck"]);
    let gull = engine.world().revision().find_asset("gull").unwrap();
    assert_eq!(dock.key_of(engine.world().prepared(gull).unwrap()), Some("blob"));
    assert!(!dock.keys().contains(&"gull".into()));

    dock.broken = "reef-sail";
    engine.load("reef").unwrap();
    let error = engine.activate(&mut dock).unwrap_err();
    assert_eq!(error.to_string(), "could not prepare the asset `reef-sail`: no such luck");
    (dock.broken, dock.is_full) = ("", true);
    engine.load("reef").unwrap();
    assert_eq!(
        engine.activate(&mut dock).unwrap_err().to_string(),
        "the host has no room for the world: the atlas is full"
    );

    dock.is_full = false;
    engine.restart();
    engine.activate(&mut dock).unwrap();
    assert_eq!(dock.key_of(engine.world().prepared(gull).unwrap()), Some("gull"));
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

#[test]
fn the_memory_budget_covers_both_worlds_and_their_assets() {
    let game = voyage::game();
    let one = voyage::engine(&game, Limits::default()).0.memory();
    let travel = |budget, asset_bytes| {
        let (mut engine, mut dock) = voyage::engine(&game, Limits::default().memory(budget));
        dock.bytes = asset_bytes;
        let before = engine.hash();
        let _ = engine.load("reef").unwrap();
        let result = engine.maintain(&mut dock);
        assert!(engine.hash() == before && engine.memory() <= budget);
        result
    };
    travel(2 * one, 0).unwrap();
    travel(2 * one + 2000, 1000).unwrap();
    for (budget, asset_bytes) in [(2 * one - 1, 0), (2 * one + 1999, 1000), (2 * one, one)] {
        let error = travel(budget, asset_bytes).unwrap_err();
        assert!(
            matches!(error, LoadError::OverBudget { needed, .. } if needed > budget),
            "{error}"
        );
        assert!(error.to_string().ends_with("raise it with `Limits::memory`"));
    }
}

#[test]
fn a_world_that_breaks_an_invariant_is_never_published() {
    fn afloat(world: &precast::World) -> Result<(), Fault> {
        let ship = world.find("ship-1")?;
        if world.level().name() == "reef" {
            Err(Fault::About(ship, "it is aground"))
        } else {
            Ok(())
        }
    }
    let (mut engine, mut dock) =
        voyage::engine(&voyage::game().invariant(afloat), Limits::default());
    engine.load("reef").unwrap();
    let error = engine.maintain(&mut dock).unwrap_err().to_string();
    assert!(error.ends_with("afloat`: entity 2v1: it is aground (2v1 is `ship-1`)"), "{error}");
    assert_eq!(
        (engine.step(&[]).unwrap().ticks, log(&engine), engine.cues().count()),
        (1, (1, 0), 0)
    );
}

#[test]
fn publication_fires_its_effects_once_and_resets_the_clock_and_held_controls() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    let [up, down] = [false, true].map(|down| [Input::default().button(SAIL, down)]);
    assert_eq!(engine.frame(TICK * 19 / 10, &down).unwrap().ticks, 1);
    engine.maintain(&mut dock).unwrap();
    assert_eq!(log(&engine), (1, 0));
    let frame = engine.frame(10 * TICK, &down).unwrap();
    assert_eq!((frame.swapped, frame.ticks, frame.alpha, log(&engine)), (true, 0, 0.0, (2, 1)));
    assert!(engine.events::<Hail>().eq(&[Hail::Leaving, Hail::Arrived]));
    assert_eq!(engine.world().events::<Hail>(), [Hail::Arrived]);
    assert!(
        engine.cues().map(|(cue, id)| (cue, dock.key_of(id.unwrap()))).eq([(HORN, Some("horn"))])
    );

    assert_eq!(engine.frame(TICK / 2, &down).unwrap().ticks, 0);
    assert_eq!((engine.events::<Hail>().count(), engine.cues().count()), (0, 0));
    for (input, travels) in [(down, false), (down, false), (up, false), (down, true)] {
        engine.step(&input).unwrap();
        assert_eq!(engine.loading().is_some(), travels);
    }
}

#[test]
fn a_held_axis_does_nothing_after_a_swap_until_it_has_come_back() {
    let game =
        voyage::game().event::<f32>(1).system(|t| Ok(t.events.emit(t.input.player(0).axis(0))?));
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    for (values, seen) in [
        ([0.9, 0.3, 0.1, 0.9], [0.0, 0.0, 0.1, 0.9]),
        ([1.0, -1.0, 1.0, 1.0], [0.0, -1.0, 1.0, 1.0]),
    ] {
        engine.step(&[Input::default().axis(0, 1.0)]).unwrap();
        engine.restart();
        engine.activate(&mut dock).unwrap();
        let step = |value| {
            engine
                .step(&[Input::default().axis(0, value)])
                .map(|_| engine.world().events::<f32>()[0])
        };
        assert_eq!(values.map(step), seen.map(Ok));
    }
}

#[test]
fn a_restart_is_the_level_as_it_first_was_and_instances_share_no_state() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    let play = |engine: &mut Engine| {
        (0..20).map(|_| engine.step(&[]).map(|_| engine.world().hash()).unwrap()).last()
    };
    let first = play(&mut engine);
    let hulls =
        Vec::from_iter(engine.world().entities().read::<&Hull>().into_iter().map(|hull| hull.0));
    assert!(
        hulls.iter().any(|&hull| hull != hulls[0]) && hulls.iter().all(|&hull| hull < 100),
        "{hulls:?}"
    );
    assert_eq!(
        engine.world().revision().table::<voyage::Class>().iter().next().unwrap().1.hull,
        100
    );
    engine.restart();
    engine.advance(&mut dock, &[]).unwrap();
    assert_eq!(play(&mut engine), first);
}

#[test]
fn a_changed_pack_is_reloaded_and_a_broken_one_is_reported_once() {
    let game = voyage::game();
    let folder = tempfile::tempdir().unwrap();
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    let path = folder.path().join("a.pack");
    let save = |bytes: &[u8]| precast_build::replace_file(&path, bytes).unwrap();
    let frame = |engine: &mut Engine, dock: &mut Dock| {
        engine.maintain(dock).map(|()| engine.step(&[]).unwrap().swapped)
    };
    save(&voyage::bytes(&game, 3, 100));
    engine.watch(&path);
    assert!(!frame(&mut engine, &mut dock).unwrap());

    save(&voyage::bytes(&game, 3, 70));
    assert!(frame(&mut engine, &mut dock).unwrap());
    assert_eq!((hull(&engine), dock.begun), (70, 7));

    save(b"half a file");
    assert!(matches!(frame(&mut engine, &mut dock), Err(LoadError::Pack(PackError::NotAPack))));
    save(&Content::workshop().bytes());
    assert!(matches!(
        frame(&mut engine, &mut dock),
        Err(LoadError::Pack(PackError::OtherSchema(_)))
    ));
    std::fs::remove_file(&path).unwrap();
    assert!(!frame(&mut engine, &mut dock).unwrap() && engine.world().ticks() == 1);

    // Travel takes the place of the reload, which is tried again after it.
    save(&voyage::bytes(&game, 3, 30));
    engine.maintain(&mut dock).unwrap();
    engine.load("reef").unwrap();
    assert_eq!([(); 3].map(|()| frame(&mut engine, &mut dock).unwrap()), [true, true, false]);
    assert!(engine.world().level().name() == "reef" && hull(&engine) <= 30);
}

#[test]
fn other_content_is_refused_with_its_cause() {
    let game = voyage::game();
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    let mut refusal = |request: &dyn Fn(&mut Engine) -> precast::Ticket| {
        request(&mut engine);
        engine.activate(&mut dock).unwrap_err().to_string()
    };
    assert!(
        refusal(&|engine| engine.reload(std::path::Path::new("no/such.pack")))
            .starts_with("cannot read no/such.pack")
    );
    assert_eq!(
        refusal(&|engine| engine.load_from(voyage::pack(&game, 1), "atlantis")),
        "the pack has no level `atlantis`"
    );
    let foreign = Revision::new(&voyage::game(), voyage::pack(&game, 1)).unwrap();
    assert_eq!(
        refusal(&|engine| engine.reload(&foreign)),
        "the revision was made for another `Game`"
    );
    let holds =
        Engine::new(&game.clone().hold("kraken"), voyage::pack(&game, 1), Limits::default());
    assert_eq!(holds.err().unwrap().to_string(), "the pack has no asset `kraken`");
}

#[test]
fn draw_lists_and_jobs_keep_their_revision_and_assets_until_maintain_after_they_let_go() {
    struct Tracked(Vec<u8>, #[expect(dead_code)] Arc<()>);
    impl AsRef<[u8]> for Tracked {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let game = voyage::game();
    let open = Arc::new(());
    let mut dock = Dock::default();
    let pack = Pack::from_bytes(Tracked(voyage::bytes(&game, 3, 100), open.clone())).unwrap();
    let mut engine =
        Engine::start(&game, pack, None, Limits::default()).unwrap().finish(&mut dock).unwrap();
    let list = engine.draw::<Mark>().unwrap();
    let job = engine.world().job();
    let in_time = engine.world().job();
    assert_eq!(engine.world().accept(in_time.finish(3)), Some(3));
    engine.load_from(voyage::pack(&game, 1), "reef");
    engine.activate(&mut dock).unwrap();
    let mut kept = |engine: &mut Engine| {
        engine.maintain(&mut dock).unwrap();
        (Arc::strong_count(&open) == 2, dock.keys().contains(&"cove-sail".into()))
    };
    assert_eq!(kept(&mut engine), (true, true));

    let old_hull =
        |revision: &Revision| revision.table::<voyage::Class>().iter().next().unwrap().1.hull;
    let late = std::thread::spawn(move || (old_hull(job.revision()), job.finish("a path")))
        .join()
        .unwrap();
    assert_eq!((late.0, engine.world().accept(late.1)), (100, None));
    assert_eq!((kept(&mut engine), list.len(), old_hull(list.revision())), ((true, true), 4, 100));
    drop(list);
    engine.step(&[]).unwrap();
    assert_eq!(Arc::strong_count(&open), 2);
    assert_eq!(kept(&mut engine), (false, false));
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
