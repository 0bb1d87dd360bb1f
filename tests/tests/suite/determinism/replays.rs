//! Recording a game and playing it back.

use std::time::Duration;

use precast::prelude::*;
use precast::{Cut, InstanceId, Playback, PlaybackError, Replay, ReplayError, Revision, Rng};
use precast_tests::forge::reseal;
use precast_tests::storm::{self, WRECK, play};
use precast_tests::voyage::{self, Dock};
use precast_tests::{Content, rooms};
use proptest::prelude::*;
use serde_json::json;

use crate::support::{run, run_ok};

fn finish(engine: &mut Engine) -> Replay {
    Replay::from_bytes(&engine.finish_recording().unwrap().to_bytes().unwrap()).unwrap()
}

/// Plays a replay on the content of `like`, and returns the tick count and the hash at its end.
#[expect(clippy::result_large_err, reason = "it is returned once")]
fn play_back(game: &Game, like: &Engine, replay: &Replay) -> Result<(u64, u64), PlaybackError> {
    let revision = Revision::new(
        game,
        Pack::from_bytes(like.world().revision().archive().bytes().to_vec()).unwrap(),
    )?;
    let mut playback =
        Playback::new(game, &revision, replay, Limits::default().threads(1), &mut ())?;
    while playback.advance(&mut ())? {}
    Ok((playback.engine().ticks(), playback.engine().hash()))
}

fn recorded(ticks: u64, hash_every: u32) -> (Engine, Replay) {
    let mut engine = storm::engine(Limits::default());
    engine.start_recording(hash_every).unwrap();
    play(&mut engine, 4, ticks, true);
    let replay = finish(&mut engine);
    (engine, replay)
}

proptest! {
    #![proptest_config(crate::support::seeded(40))]

    #[test]
    fn a_host_with_uneven_frames_and_slow_loads_is_replayed_exactly(seed: u64, plays_on: bool, starts_at in prop::sample::select(&[0, 0, 25])) {
        let game = if plays_on { storm::game().play_while_loading() } else { storm::game() };
        let mut rng = Rng::new(seed);
        let mut dock = Dock::default();
        let limits = Limits::default().threads(1).load_slice(20_000).tick_rate(50);
        let mut engine = Engine::start(&game, voyage::pack(&game, 100), None, limits).unwrap().finish(&mut dock).unwrap();
        for frame in 0..200 {
            if frame == starts_at && engine.start_recording(1).is_err() {
                return Ok(());
            }
            dock.delay = rng.below(3) as usize;
            dock.broken = if rng.chance(0.1) { "cove-sail" } else { "" };
            let mut inputs = storm::inputs(seed, frame, true);
            match rng.below(40) {
                0 => engine.set_paused(rng.chance(0.5)),
                1 => _ = engine.single_step(&inputs),
                2 => _ = engine.restart(),
                3 => _ = engine.place(rng.pick(&voyage::LEVELS).unwrap(), InstanceId::numbered(2), Vec3::Y, &mut dock),
                4 => _ = engine.remove_instance(InstanceId::numbered(2)),
                5 if frame > starts_at => inputs[0] = inputs[0].button(WRECK, true),
                6..30 => _ = engine.maintain(&mut dock),
                _ => {}
            }
            let _ = engine.frame(Duration::from_millis(rng.below(50).into()), &inputs);
        }
        let replay = finish(&mut engine);
        prop_assert_eq!((replay.cut_short(), play_back(&game, &engine, &replay).unwrap()), (None, (engine.ticks(), engine.hash())));
    }

    #[test]
    fn a_recording_under_rollback_holds_only_the_ticks_that_were_kept(seed: u64) {
        let mut engine = storm::engine(Limits::default().checkpoints(1));
        engine.start_recording(1).unwrap();
        for round in 0..10 {
            let checkpoint = engine.capture().unwrap();
            play(&mut engine, round, round % 5, false);
            engine.roll_back(checkpoint).unwrap();
            play(&mut engine, seed, 3, false);
        }
        let replay = finish(&mut engine);
        prop_assert_eq!(play_back(&storm::game(), &engine, &replay).unwrap(), (30, engine.hash()));
    }
}

#[test]
fn a_restored_record_is_replayed() {
    let mut engine = rooms::engine(&rooms::game(), Limits::default());
    engine.start_recording(60).unwrap();
    for instance in [1, 2] {
        rooms::restore(&mut engine, &rooms::ring(3, 500).to_string(), &rooms::schema(), instance)
            .unwrap();
        engine.step(&[]).unwrap();
    }
    let replay = finish(&mut engine);
    assert_eq!(
        (replay.ticks(), play_back(&rooms::game(), &engine, &replay).unwrap()),
        (1..3, (3, engine.hash()))
    );
}

#[test]
fn a_recording_ends_where_it_could_not_follow_and_is_good_up_to_there() {
    let edit: fn(&mut Engine, _) =
        |engine, _| engine.edit(|world| Ok(world.play.camera.center.x += 1.0)).unwrap();
    let reload: fn(&mut Engine, _) = |engine, _| _ = engine.reload(voyage::pack(&storm::game(), 1));
    let roll_back: fn(&mut Engine, _) = |engine, checkpoint| engine.roll_back(checkpoint).unwrap();
    for (disturb, why) in
        [(edit, Cut::Edited), (reload, Cut::Reloaded), (roll_back, Cut::RolledAway)]
    {
        let mut engine = storm::engine(Limits::default().checkpoints(1));
        let before = engine.capture().unwrap();
        engine.start_recording(2).unwrap();
        let hash = play(&mut engine, 1, 5, false)[4];
        disturb(&mut engine, before);
        play(&mut engine, 1, 9, false);
        let replay = finish(&mut engine);
        assert_eq!(
            (
                replay.cut_short(),
                play_back(&storm::game(), &storm::engine(Limits::default()), &replay).unwrap()
            ),
            (Some(why), (5, hash))
        );
    }

    let mut engine = rooms::engine(&rooms::game(), Limits::default());
    engine.start_recording(1).unwrap();
    (0..9000).for_each(|_| _ = engine.step(&[]).unwrap());
    let replay = finish(&mut engine);
    assert!(
        replay.cut_short() == Some(Cut::NoRoom)
            && play_back(&rooms::game(), &engine, &replay).unwrap().0 > 4000
    );
}

#[test]
fn other_content_is_refused_before_the_first_tick_and_other_code_at_the_next_hash() {
    let (engine, replay) = recorded(40, 10);
    let game = storm::game();
    let other = Revision::new(&game, voyage::pack(&game, 99)).unwrap();
    assert!(matches!(
        Playback::new(&game, &other, &replay, Limits::default(), &mut ()),
        Err(PlaybackError::OtherContent { .. })
    ));

    let patched = game.unpaused_system(|t| {
        Ok(t.resources.get_mut::<voyage::Bells>().0 += u32::from(t.number == 2))
    });
    let diverged = play_back(&patched, &engine, &replay).unwrap_err();
    assert!(
        matches!(diverged, PlaybackError::Diverged { agreed: Some(0), tick: 3..=10, .. }),
        "{diverged}"
    );
}

#[test]
fn a_damaged_replay_is_refused_and_a_forged_one_ends() {
    let (engine, replay) = recorded(12, 4);
    let bytes = replay.to_bytes().unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&bytes[..at], &flipped] {
            assert!(matches!(
                (Replay::from_bytes(damaged), at),
                (Err(ReplayError::NotAReplay), ..8) | (Err(ReplayError::Damaged(_)), 8..)
            ));
        }
        if let Some(forged) = Replay::from_bytes(&reseal(flipped))
            .ok()
            .filter(|forged| at % 5 == 0 && forged.ticks().count() < 100)
        {
            assert!(
                play_back(&storm::game(), &engine, &forged)
                    .map_or(true, |(ticks, _)| ticks == forged.ticks().end)
            );
        }
    }
}

#[test]
fn the_verbs_record_replay_save_load_and_dump() {
    let content = Content::workshop();
    let json = |line: &str| run_ok(&content, &format!("{line} --format json")).json();
    let hash = json("run content --ticks 20 --record a.replay")["hash"].clone();
    json("run content --ticks 8 --save a.save");
    for line in [
        "run content --ticks 20 --rollback 3",
        "replay a.replay content",
        "run content --load a.save --ticks 12",
    ] {
        assert_eq!(json!([json(line)["hash"], json(line)["ticks"]]), json!([hash, 20]), "{line}");
    }
    insta::assert_snapshot!("dumped_save", run_ok(&content, "tool dump a.save").stdout);

    content.edit("levels/yard.json", r#""weight": 7"#, r#""weight": 6"#);
    for (line, status, code) in [
        ("replay a.replay content", 1, json!("other-content")),
        ("replay a.save content", 1, json!("damaged-replay")),
        ("run content --load a.replay", 1, json!("damaged-save")),
        ("run content --load nothing.save", 2, json!(null)),
        ("replay nothing.replay content", 2, json!(null)),
    ] {
        let ran = run(&content, &format!("{line} --format json"));
        assert_eq!((ran.status, &ran.json()["diagnostics"][0]["code"]), (status, &code), "{line}");
    }
}

#[test]
fn a_playback_draws_as_the_recorded_game_did_and_can_be_played_on_from_its_end() {
    let (mut engine, replay) = recorded(20, 5);
    let game = storm::game();
    let revision = Revision::new(&game, voyage::pack(&game, 100)).unwrap();
    assert_eq!(replay.content_hash(), revision.content_hash());
    let mut playback =
        Playback::new(&game, &revision, &replay, Limits::default(), &mut ()).unwrap();
    while playback.advance(&mut ()).unwrap() {}
    let drawn = playback.draw::<voyage::Mark>().unwrap().to_vec();
    assert!(!drawn.is_empty() && drawn == *engine.draw::<voyage::Mark>().unwrap());

    // A playback leaves travel to its replay, so this also shows that the engine travels by itself again.
    let mut resumed = playback.into_engine();
    let level = resumed.world().level().id();
    for engine in [&mut resumed, &mut engine] {
        engine.set_paused(false);
        engine.advance(&mut (), &[]).unwrap();
        engine.advance(&mut (), &[Input::default().button(voyage::SAIL, true)]).unwrap();
    }
    assert_ne!(resumed.world().level().id(), level);
    assert_eq!(resumed.hash(), engine.hash());
}
