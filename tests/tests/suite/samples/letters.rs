//! The letters game, which also tests maps that are drawn as text.

use letters::{Diary, Mood, Motion, Place, Reading, Sprite};
use precast::prelude::*;
use precast_tests::{Content, LETTERS, letters_input};
use serde_json::json;

use crate::support::run_ok;

fn content() -> Content {
    Content::copy_of(LETTERS, Some(letters::game()))
}

fn start(content: &Content) -> Engine {
    Engine::new(&letters::game(), content.pack(), Limits::default()).unwrap()
}

fn player(engine: &Engine) -> (Vec2, Option<Mood>) {
    let entities = engine.world().entities();
    let player = engine.world().find("player").unwrap();
    (
        entities.get::<Place>(player).unwrap().position,
        entities.get::<Motion>(player).unwrap().mood.get(),
    )
}

/// Plays the script until a tick, and returns each response that was shown.
fn play(engine: &mut Engine, ticks: u64) -> Vec<String> {
    let mut responses = Vec::new();
    while engine.ticks() < ticks {
        engine.advance(&mut (), &[letters_input(engine.ticks())]).unwrap();
        let letter = engine.world().resources().get::<Reading>().0.get();
        responses
            .extend(letter.map(|letter| engine.world().revision()[letter.response].to_owned()));
    }
    responses.dedup();
    responses
}

#[test]
fn a_playthrough_collects_every_letter() {
    let mut engine = start(&content());
    assert_eq!(
        play(&mut engine, 600),
        ["Out of my way.", "I could do that.", "I feel like a ghost.", "On my way."]
    );
    assert_eq!(
        *engine.instance_state().get::<Diary>(),
        Diary { letters: 4, setbacks: 0, finished: true }
    );
}

#[test]
fn each_obstacle_yields_only_to_its_mood() {
    for (mood, other, wall) in
        [("angry", "sad", 6.0), ("inspired", "sad", 11.0), ("sad", "angry", 17.0)]
    {
        let mut engine = start(content().edit("letters.json", mood, other));
        play(&mut engine, 290);
        assert_eq!(engine.world().level().name(), "1");
        assert!((player(&engine).0.x - (wall - 0.4)).abs() < 0.01, "{mood}: {:?}", player(&engine));
    }
}

#[test]
fn sadness_wears_off() {
    let mut engine = start(content().edit("letters.json", "angry", "sad"));
    let moods = [200, 300].map(|ticks| (play(&mut engine, ticks), player(&engine).1).1);
    assert_eq!(moods, [Some(Mood::Sad), None]);
}

#[test]
fn the_slime_is_animated_and_sends_back_a_player_who_keeps_off_the_platform() {
    let game = letters::game();
    let mut engine = Engine::at_level(&game, content().pack(), "2", Limits::default()).unwrap();
    let mut frames = std::collections::BTreeSet::new();
    for tick in 0..100 {
        engine.step(&[Input::default().axis(letters::WALK, f32::from(tick > 0))]).unwrap();
        frames.extend(engine.draw::<Sprite>().unwrap().iter().map(|sprite| sprite.frame));
    }
    assert!([2, 5, 8, 9, 10].iter().all(|frame| frames.contains(frame)), "{frames:?}");
    assert_eq!(
        *engine.instance_state().get::<Diary>(),
        Diary { letters: 0, setbacks: 1, finished: false }
    );
}

#[test]
fn a_level_holds_any_number_of_letters_or_none() {
    let letter = |n| json!({ "id": format!("1_{n}"), "pos": [4, 10], "content": "A", "mood": "angry", "response": "B" });
    let file =
        json!({ "data": [{ "level_id": 1, "letters": Vec::from_iter((0..3000).map(letter)) }] });
    let content = content();
    assert_eq!(start(content.write("letters.json", file.to_string())).world().living(), 3004);
    assert_eq!(start(content.write("letters.json", r#"{ "data": [] }"#)).world().living(), 4);
}

#[test]
fn a_map_means_the_same_however_it_is_saved_and_survives_migration() {
    let bytes = content().bytes();
    let content = content();
    let text = format!("\u{feff}\n{}\n", content.read("maps/2.txt")).replace('\n', " \r\n");
    for text in [text.replace('\n', ""), text] {
        assert_eq!(content.write("maps/2.txt", text).bytes(), bytes);
    }
    let hash = start(&content).hash();
    run_ok(&content, "tool migrate content --manifest ids.json");
    assert_eq!(start(&content).hash(), hash);
}

#[test]
fn each_fault_of_a_map_or_a_letter_has_its_line_and_column() {
    let said = [
        ("maps/2.txt", "#====", "#==="),
        ("maps/2.txt", "#====", "#====="),
        ("maps/2.txt", "#====", "#==é="),
        ("levels/2.json", "maps/2.txt", "maps/3.txt"),
        ("levels/2.json", "maps/2.txt", "../2.txt"),
        ("levels/2.json", r#""B": 3"#, r#""BB": 3"#),
        ("levels/2.json", r#""id": "map""#, r#""id": "tiles""#),
        ("letters.json", "[8, 4]", "[18, 4]"),
        ("letters.json", "[8, 4]", "[8, -1]"),
        ("letters.json", "inspired", "inspred"),
        ("letters.json", "postcard", "bill"),
        ("letters.json", r#""level_id": 2"#, r#""level_id": 3"#),
    ]
    .map(|(file, old, new)| {
        let report = content().edit(file, old, new).report().rooted_at("content");
        assert_eq!(report.diagnostics.len(), 1, "{}", report.render(false));
        report.render(false)
    });
    insta::assert_snapshot!("faults", said.concat());
    assert_eq!(content().write("maps/2.txt", "\n").faults(), ["out-of-range grids[0].map"]);
    assert_eq!(content().write("maps/2.txt", b"#\xff").faults(), ["encoding"]);
}
