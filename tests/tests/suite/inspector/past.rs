//! The past that the inspector shows is what happened, and looking at it changes nothing.

use std::time::Duration;

use precast::inspector::Inspector;
use precast::prelude::*;
use precast::{Playback, Rng};
use precast_tests::page::Page;
use precast_tests::voyage::{self, Hull};
use precast_tests::{colony, storm, town};
use serde_json::json;

use super::{Served, each, hash_in};

/// Keyframes go by the time that ticks take, so this has a short run take several.
fn slow_storm(limits: Limits) -> (Game, Engine) {
    let game = storm::game().unpaused_system(|_| Ok(std::thread::sleep(Duration::from_millis(2))));
    let engine = Engine::new(&game, voyage::pack(&game, 100), limits.threads(1)).unwrap();
    (game, engine)
}

fn random_ticks(last: usize) -> impl Iterator<Item = usize> {
    let mut rng = Rng::new(3);
    [last, 1, 2].into_iter().chain((0..8).map(move |_| 1 + rng.below(last as u32) as usize))
}

#[test]
fn any_tick_of_a_live_game_or_its_replay_is_as_it_was_through_travel_and_pauses() {
    let (game, mut engine) = slow_storm(Limits::default());
    engine.start_recording(7).unwrap();
    let mut served = Served::new(engine);
    let hashes =
        Vec::from_iter((0..400).flat_map(|_| served.frame(|it| storm::play(it, 5, 1, true))));
    for tick in random_ticks(400) {
        assert_eq!(served.hash_at(tick as u64), hashes[tick - 1], "live, at {tick}");
    }

    let mut alone = storm::engine(Limits::default());
    alone.start_recording(7).unwrap();
    assert_eq!(storm::play(&mut alone, 5, 400, true), hashes);
    let replay = served.engine.finish_recording().unwrap();
    assert!(replay.to_bytes().unwrap() == alone.finish_recording().unwrap().to_bytes().unwrap());

    let revision = served.engine.world().revision();
    let playback = Playback::new(&game, revision, &replay, Limits::default(), &mut ()).unwrap();
    let inspector = Inspector::of_replay(playback, 0).unwrap();
    let page = Page::at(inspector.url());
    let progress = page.indexed();
    assert_eq!(
        json!([progress["first"], progress["last"], progress["error"]]),
        json!([0, 400, null])
    );
    for tick in random_ticks(400) {
        assert_eq!(
            hash_in(&page.ask(json!({ "ask": "scene", "tick": tick }))),
            hashes[tick - 1],
            "at {tick}"
        );
    }
    assert_eq!(
        page.try_ask(json!({ "ask": "scene", "tick": 401 })).unwrap_err(),
        "tick 401 is not kept"
    );
}

#[test]
fn ticks_that_were_rolled_back_are_not_in_the_past() {
    let mut served = Served::new(slow_storm(Limits::default().checkpoints(2)).1);
    let mut hashes = Vec::new();
    for _ in 0..100 {
        let before = served.engine.capture().unwrap();
        served.frame(|engine| storm::play(engine, 1, 2, false));
        if hashes.len() % 50 == 0 {
            served.hash_at(served.engine.ticks());
        }
        served.engine.roll_back(before).unwrap();
        hashes.extend(served.frame(|engine| storm::play(engine, 2, 2, false)));
    }
    for tick in random_ticks(200) {
        assert_eq!(served.hash_at(tick as u64), hashes[tick - 1], "at {tick}");
    }
}

#[test]
fn an_inspector_that_starts_late_follows_orders_grids_and_buffers() {
    let mut engine = colony::engine(Limits::default());
    let mut packet = engine.packet().unwrap();
    (0..10).for_each(|seed| colony::random_tick(&mut engine, &mut packet, seed));
    let mut served = Served::new(engine);
    let mut tick =
        |seed| served.frame(|it| (colony::random_tick(it, &mut packet, seed), it.hash()).1);
    let hashes = Vec::from_iter((10..40).map(&mut tick));
    assert_eq!([served.hash_at(40), served.hash_at(25)], [hashes[29], hashes[14]]);
    assert_eq!(served.ask(json!({ "ask": "status" }))["progress"]["first"], 10);
}

#[test]
fn watching_each_step_changes_no_result() {
    let [mut plain, mut hashed] = [(); 2].map(|()| town::engine(Limits::default()));
    hashed.hash_each_step();
    let mut served = Served::new(town::engine(Limits::default()));
    for _ in 0..60 {
        [&mut plain, &mut hashed].into_iter().for_each(|engine| _ = engine.step(&[]).unwrap());
        served.step(1);
        assert_eq!([hashed.hash(), served.engine.hash()], [plain.hash(); 2]);
    }
    let save = hashed.save().unwrap();
    assert_eq!(save.difference(&plain.save().unwrap()), None);
    plain.load_save(&save);
    plain.activate(&mut ()).unwrap();
    assert_eq!(plain.world().migrations(), []);
}

#[test]
fn the_past_goes_on_through_a_hosts_edit_and_ends_where_a_save_is_loaded() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.step(3);
    let (early, save) = (served.engine.hash(), served.engine.save().unwrap());
    served.step(2);
    served.frame(|engine| {
        engine
            .edit(|world| Ok(world.entities.get_mut::<Hull>(world.find("ship-1")?)?.0 = 5000))
            .unwrap()
    });
    served.step(4);
    assert_eq!([served.hash_at(3), served.hash_at(9)], [early, served.engine.hash()]);

    served.engine.load_save(&save);
    served.frame(|engine| engine.activate(&mut ()).unwrap());
    assert!(served.try_ask(json!({ "ask": "scene", "tick": 9 })).is_err());
    assert_eq!(served.hash_at(3), early);
}

#[test]
fn a_paused_game_runs_only_the_steps_asked_for_and_goes_on_without_its_inspector() {
    let mut served = Served::new(storm::engine(Limits::default()));
    let frame = |engine: &mut Engine| engine.frame(Duration::from_millis(40), &[]).unwrap().ticks;
    assert_eq!(served.frame(frame), 2);
    served.ask(json!({ "ask": "pause", "is_paused": true }));
    assert_eq!((served.frame(frame), served.inspector.is_paused()), (0, true));
    served.ask(json!({ "ask": "step" }));
    assert!(!served.inspector.is_paused());
    assert_eq!([served.frame(frame), served.frame(frame)], [1, 0]);
    drop(served.inspector);
    assert_eq!(frame(&mut served.engine), 2);
}

#[test]
fn a_faulted_world_shows_its_fault_and_the_half_run_tick() {
    let game = voyage::game()
        .system(|t| if t.number == 4 { Err(Fault::Game("it <sinks>")) } else { Ok(()) });
    let mut engine = Engine::new(&game, voyage::pack(&game, 100), Limits::default()).unwrap();
    engine.start_recording(60).unwrap();
    let mut served = Served::new(engine);
    served.step(4);
    served.frame(|engine| engine.step(&[]).unwrap_err());
    let replay = served.engine.finish_recording().unwrap();
    let playback =
        Playback::new(&game, served.engine.world().revision(), &replay, Limits::default(), &mut ());
    let inspector = Inspector::of_replay(playback.unwrap(), 0).unwrap();
    let page = Page::at(inspector.url());
    assert_eq!(page.indexed()["last"], 5);

    let field = served.field("ship-0", json!(["spot", "value", 0]));
    for (tick, x, has_fault) in [(json!(null), 5, true), (json!(5), 5, true), (json!(4), 4, false)]
    {
        let (scene, value) = (
            json!({ "ask": "scene", "tick": tick }),
            json!({ "ask": "value", "tick": tick, "field": field }),
        );
        let live = (served.ask(scene.clone()), served.ask(value.clone()));
        assert_eq!(
            (live.0["fault"].to_string().contains("it <sinks>"), &live.1),
            (has_fault, &json!(x))
        );
        assert!(tick.is_null() || live == (page.ask(scene), page.ask(value)));
    }
    let changes = served.ask(json!({ "ask": "changes", "field": field, "from": 3, "to": 5 }));
    assert_eq!(each(&changes["changes"], "tick"), json!([4, 5]));
    assert!(served.set("ship-0", json!(["hull", "value"]), "1").unwrap_err().contains("faulted"));
}

#[test]
fn a_rollback_to_before_the_inspector_began_leaves_no_false_past() {
    let mut engine = storm::engine(Limits::default().checkpoints(1));
    storm::play(&mut engine, 1, 3, false);
    let before = engine.capture().unwrap();
    storm::play(&mut engine, 1, 2, false);
    let mut served = Served::new(engine);
    served.frame(|engine| storm::play(engine, 1, 2, false));
    served.engine.roll_back(before).unwrap();
    let hashes = served.frame(|engine| storm::play(engine, 2, 6, false));
    assert_eq!(
        served.try_ask(json!({ "ask": "scene", "tick": 6 })).unwrap_err(),
        "tick 6 is not kept"
    );
    assert_eq!(served.hash_at(9), hashes[5]);
}
