//! Saves of one game and content: exact, and proof against damage.

use std::time::Duration;

use precast::prelude::*;
use precast::{InstanceId, LoadError, Save, SaveError, Stage};
use precast_tests::forge::reseal;
use precast_tests::storm::{self, WRECK, play};
use precast_tests::{Content, rooms, voyage};
use proptest::prelude::*;
use serde_json::json;

use crate::verbs::{command, run};

pub fn through_bytes(engine: &Engine) -> Save {
    Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap()
}

fn resume(like: &Engine, game: &Game, save: &Save) -> Result<Engine, LoadError> {
    let pack = Pack::from_bytes(like.world().revision().archive().bytes().to_vec()).unwrap();
    Engine::resume(game, pack, save, Limits::default().threads(1))?.finish(&mut ())
}

proptest! {
    #![proptest_config(crate::seeded(40))]

    #[test]
    fn a_run_from_a_save_is_the_uninterrupted_one(seed: u64, before in 0..90u64, in_background: bool) {
        let mut straight = storm::engine(Limits::default());
        play(&mut straight, seed, before, true);
        let save = through_bytes(&straight);
        let hash = straight.hash();
        let mut resumed = resume(&straight, &storm::game(), &save).unwrap();

        let limits = Limits::default().load_slice(4096).with_feed();
        let mut loaded = storm::engine(if in_background { limits.load_in_background() } else { limits });
        play(&mut loaded, !seed, 20, true);
        let ticket = loaded.load_save(&save);
        while loaded.stage(ticket) != Some(Stage::ReadyToActivate) {
            loaded.maintain(&mut ()).unwrap();
        }
        loaded.activate(&mut ()).unwrap();

        let expected = play(&mut straight, seed, 50, true);
        for engine in [&mut resumed, &mut loaded] {
            prop_assert_eq!((engine.hash(), engine.ticks(), engine.world().migrations()), (hash, before, &[][..]));
            prop_assert_eq!(&play(engine, seed, 50, true), &expected);
        }
    }
}

#[test]
fn every_sample_game_plays_on_from_a_save() {
    for (game, root, level) in [
        (letters::game(), precast_tests::LETTERS, "1"),
        (maze::game(), precast_tests::MAZE, "7"),
        (arena::game(), precast_tests::ARENA, "second-room"),
    ] {
        let start = || {
            Engine::at_level(
                &game,
                Content::copy_of(root, Some(game.clone())).pack(),
                level,
                Limits::default().threads(1),
            )
            .unwrap()
        };
        let mut straight = start();
        let mut saved = start();
        for tick in 0..320 {
            if tick % 40 == 5 {
                saved = resume(&saved, &game, &through_bytes(&saved)).unwrap();
            }
            for engine in [&mut straight, &mut saved] {
                engine.advance(&mut (), &[precast_tests::letters_input(tick)]).unwrap();
            }
            assert_eq!(straight.hash(), saved.hash(), "{root} at {tick}");
        }
    }
}

#[test]
fn a_restored_record_is_saved_with_its_world_and_loads_on_other_content() {
    let game = rooms::game();
    let mut engine = rooms::engine(&game, Limits::default());
    for (instance, first) in [(1, 500), (2, 600)] {
        rooms::restore(&mut engine, &rooms::ring(3, first).to_string(), &rooms::schema(), instance)
            .unwrap();
    }
    engine.remove_instance(InstanceId::numbered(1));
    let save = through_bytes(&engine);
    assert_eq!(rooms::state(&resume(&engine, &game, &save).unwrap()), rooms::state(&engine));

    let other =
        rooms::content(&game).write("levels/attic.json", rooms::ring(2, 700).to_string()).pack();
    let updated =
        Engine::resume(&game, other, &save, Limits::default()).unwrap().finish(&mut ()).unwrap();
    assert_eq!(
        updated.save().unwrap().contents().entities().collect::<Vec<_>>(),
        save.contents().entities().collect::<Vec<_>>()
    );
}

#[test]
fn a_world_with_no_kinds_is_saved_and_rolled_back_with_its_new_sets_of_components() {
    let mut schema: serde_json::Value = serde_json::from_str(&rooms::schema()).unwrap();
    schema.as_object_mut().unwrap().remove("kinds");
    let content = Content::written(&schema.to_string(), json!([]));
    let mut attic = rooms::ring(3, 700);
    attic["entities"][1]["components"].as_object_mut().unwrap().remove("lever");
    let pack = content
        .write("levels/main.json", rooms::ring(2, 100).to_string())
        .write("levels/attic.json", attic.to_string())
        .pack();
    let game = Game::untyped(
        precast_core::model::Model::new(pack.archive().schema().unwrap()).unwrap().into(),
    );
    let limits = Limits::default().instances(2).kindless_headroom(4).checkpoints(1);
    let mut engine = Engine::new(&game.prefab("attic"), pack, limits).unwrap();

    let before = rooms::state(&engine);
    let checkpoint = engine.capture().unwrap();
    engine.place("attic", InstanceId::numbered(1), Vec3::X, &mut ()).unwrap();
    let after = rooms::state(&engine);
    let save = through_bytes(&engine);
    engine.roll_back(checkpoint).unwrap();
    assert_eq!(rooms::state(&engine), before);
    engine.load_save(&save);
    engine.activate(&mut ()).unwrap();
    assert_eq!(rooms::state(&engine), after);
}

fn stormy() -> Engine {
    let mut engine = storm::engine(Limits::default());
    play(&mut engine, 11, 30, false);
    engine
}

#[test]
fn every_truncation_and_every_flipped_bit_is_refused() {
    let bytes = stormy().save().unwrap().to_bytes().unwrap();
    for at in 0..bytes.len() {
        let mut flipped = bytes.clone();
        flipped[at] ^= 1 << (at % 8);
        for damaged in [&bytes[..at], &flipped] {
            let refusal = Save::from_bytes(damaged).unwrap_err();
            assert!(
                matches!((&refusal, at), (SaveError::NotASave, ..8) | (SaveError::Damaged(_), 8..)),
                "{at}: {refusal}"
            );
        }
    }
    let mut newer = bytes.clone();
    newer[8] = 3;
    assert!(matches!(Save::from_bytes(&reseal(newer)), Err(SaveError::UnsupportedVersion(3))));
}

#[test]
fn a_forged_save_is_refused_or_plays() {
    let mut engine = stormy();
    let mut rng = precast::Rng::new(5);
    let mut loaded = 0;
    let sound = engine.save().unwrap();
    let bytes = sound.to_bytes().unwrap();
    for _ in 0..1500 {
        // The schema is the first two thirds, and damage to it is mostly refused at once.
        let mut forged = bytes.clone();
        let from = if rng.chance(0.8) { bytes.len() * 2 / 3 } else { 40 };
        forged[rng.range(from as i32, bytes.len() as i32 - 1) as usize] =
            *rng.pick(&[0, 1, 2, 3, 9, 0x7f, 0x80, 0xff]).unwrap();
        let Ok(save) = Save::from_bytes(&reseal(forged)) else { continue };
        save.difference(&sound);
        let before = engine.hash();
        engine.load_save(&save);
        if engine.activate(&mut ()).is_ok() {
            loaded += 1;
            (0..3).for_each(|tick| _ = engine.step(&storm::inputs(1, tick, false)));
        } else {
            assert_eq!(engine.hash(), before);
        }
    }
    assert!(loaded > 100, "{loaded}");
}

#[test]
fn a_faulted_world_and_another_game_s_save_are_refused() {
    let mut engine = stormy();
    engine.load_save(&rooms::engine(&rooms::game(), Limits::default()).save().unwrap());
    assert_eq!(
        engine.activate(&mut ()).unwrap_err().to_string(),
        "the save is of another game, `rooms`"
    );
    engine.set_paused(false);
    engine.step(&[Input::default().button(WRECK, true)]).unwrap_err();
    assert!(matches!(engine.save(), Err(SaveError::Faulted)));
}

#[test]
fn a_save_made_while_travelling_goes_on_to_the_next_level() {
    let mut engine = storm::engine(Limits::default());
    engine.step(&[Input::default().button(voyage::SAIL, true)]).unwrap();
    let mut resumed = resume(&engine, &storm::game(), &through_bytes(&engine)).unwrap();
    assert_eq!(play(&mut resumed, 1, 3, false), play(&mut engine, 1, 3, false));
    assert_eq!(resumed.world().level().name(), voyage::LEVELS[1]);
}

#[test]
fn killing_a_save_midway_leaves_the_last_one_whole() {
    let content = Content::copy_of(precast_tests::ARENA, None);
    let exit = |n| json!({ "id": format!("e{n}"), "kind": "exit", "transform": { "position": [0, 0], "rotation": 0, "scale": [1, 1] }, "properties": { "half_extent": [1, 1], "next_level": "big" } });
    content.write(
        "levels/big.json",
        precast_tests::level("big", (0..20_000).map(exit).collect()).to_string(),
    );
    assert_eq!(run(&content, "tool build content -o a.pack").status, 0);
    let line = |ticks| format!("tool run a.pack --level big --ticks {ticks} --save saves/a.save");
    let path = content.outside("saves/a.save");
    assert_eq!(run(&content, &line(0)).status, 0);

    // Each write removes the temporary file that the last one left, so they are told apart by name.
    let temporary = || {
        let entries = content.outside("saves").read_dir().unwrap();
        entries.map(|entry| entry.unwrap().path()).find(|file| *file != path)
    };
    let mut interrupted = 0;
    for ticks in 1..=40 {
        let last = Save::read(&path).unwrap().ticks();
        let before = temporary();
        let is_midway = || temporary().is_some_and(|file| Some(file) != before);
        let mut child =
            command(&content, &line(ticks)).stdout(std::process::Stdio::null()).spawn().unwrap();
        while !is_midway() && child.try_wait().unwrap().is_none() {
            std::thread::sleep(Duration::from_micros(20));
        }
        child.kill().and_then(|()| child.wait()).unwrap();
        assert_eq!(Save::read(&path).unwrap().ticks(), if is_midway() { last } else { ticks });
        interrupted += usize::from(is_midway());
        if interrupted == 3 {
            break;
        }
    }
    assert!(interrupted > 0);
}

#[test]
fn a_failed_write_names_the_file_and_touches_nothing() {
    let folder = tempfile::tempdir().unwrap();
    let save = stormy().save().unwrap();
    let path = folder.path().join("slot/1.save");
    save.write(&path).unwrap();
    for blocked in [folder.path().join("slot"), path.join("under-a-file")] {
        assert!(
            save.write(&blocked).unwrap_err().to_string().starts_with(blocked.to_str().unwrap())
        );
    }
    assert_eq!(
        (Save::read(&path).unwrap().hash(), folder.path().join("slot").read_dir().unwrap().count()),
        (save.hash(), 1)
    );
}

#[cfg(unix)]
#[test]
fn a_private_save_stays_private_when_it_is_replaced() {
    use std::os::unix::fs::PermissionsExt;
    let file = tempfile::NamedTempFile::new().unwrap();
    let save = stormy().save().unwrap();
    std::fs::set_permissions(&file, PermissionsExt::from_mode(0o600)).unwrap();
    save.write(file.path()).unwrap();
    assert_eq!(file.path().metadata().unwrap().permissions().mode() & 0o777, 0o600);
}

#[test]
fn a_section_from_a_later_release_is_passed_over_or_refused_by_name() {
    use precast_core::save::format::{SaveBlob, Section};
    use rkyv::rancor::Failure;

    let mut engine = stormy();
    let bytes = engine.save().unwrap().to_bytes().unwrap();
    let with_section = |is_required| {
        let mut body = rkyv::util::AlignedVec::<16>::new();
        body.extend_from_slice(&bytes[40..]);
        let mut blob = rkyv::from_bytes::<SaveBlob, Failure>(&body).unwrap();
        blob.sections.push(Section { name: "weather".into(), is_required, bytes: vec![1] });
        let mut file = [&bytes[..40], &rkyv::to_bytes::<Failure>(&blob).unwrap()].concat();
        let length = file.len() as u64;
        file[16..24].copy_from_slice(&length.to_le_bytes());
        Save::from_bytes(&reseal(file))
    };
    assert!(
        matches!(with_section(true), Err(SaveError::UnknownSection(name)) if name == "weather")
    );
    engine.load_save(&with_section(false).unwrap());
    engine.activate(&mut ()).unwrap();
    assert_eq!(
        engine.world().migrations()[0].change,
        "the section `weather` is gone, and is dropped"
    );
}

#[test]
fn the_plain_command_does_not_save_a_game_without_the_game_s_own_state() {
    let content = Content::workshop();
    let status = |line| run(&content, line).status;
    assert_eq!(
        [status("build content -o a.pack"), status("run a.pack --ticks 2 --save s")],
        [0, 0]
    );
    let before = std::fs::read(content.outside("s")).unwrap();
    let refused = run(&content, "tool run a.pack --ticks 1 --load s --save s");
    assert!(
        refused.status == 1 && refused.stderr.contains("the component `charge`"),
        "{}",
        refused.stderr
    );
    assert_eq!(std::fs::read(content.outside("s")).unwrap(), before);
    assert_eq!(status("tool run a.pack --ticks 1 --load s"), 0);
    assert_eq!(
        [
            status("tool run a.pack --ticks 1 --save own"),
            status("tool run a.pack --ticks 1 --load own --save own")
        ],
        [0, 0]
    );
}
