//! Play from a loaded save is the same as play that was never interrupted.

use precast::prelude::*;
use precast::{InstanceId, LoadError, Save, Stage};
use precast_tests::storm::{self, play};
use precast_tests::{Content, rooms, voyage};
use proptest::prelude::*;
use serde_json::json;

use crate::support::through_bytes;

fn resume(like: &Engine, game: &Game, save: &Save) -> Result<Engine, LoadError> {
    let pack = Pack::from_bytes(like.world().revision().archive().bytes().to_vec()).unwrap();
    Engine::resume(game, pack, save, Limits::default().threads(1))?.finish(&mut ())
}

proptest! {
    #![proptest_config(crate::support::seeded(40))]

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

#[test]
fn a_save_made_while_travelling_goes_on_to_the_next_level() {
    let mut engine = storm::engine(Limits::default());
    engine.step(&[Input::default().button(voyage::SAIL, true)]).unwrap();
    let mut resumed = resume(&engine, &storm::game(), &through_bytes(&engine)).unwrap();
    assert_eq!(play(&mut resumed, 1, 3, false), play(&mut engine, 1, 3, false));
    assert_eq!(resumed.world().level().name(), voyage::LEVELS[1]);
}

#[test]
fn a_save_tells_its_level_and_tick_count_without_being_loaded() {
    let mut engine = storm::engine(Limits::default());
    for sails in [false, true] {
        engine.advance(&mut (), &[Input::default().button(voyage::SAIL, sails)]).unwrap();
    }
    let save = through_bytes(&engine);
    assert_eq!((save.level(), save.ticks()), ("harbour", 2));
}
