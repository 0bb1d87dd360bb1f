//! `view`, `blame`, `budget` and `run --view`, each run as a real process.

use std::io::{BufRead, BufReader, Lines};
use std::process::{ChildStdout, Stdio};

use precast_tests::page::Page;
use precast_tests::{ARENA, Content, garage};
use serde_json::{Value, json};

use super::{each, hash_in};
use crate::support::{Ran, Running, command, run, run_ok};

/// Starts a command line that serves, and reads the address that it prints.
fn serve(content: &Content, line: &str) -> (Page, Lines<BufReader<ChildStdout>>, Running) {
    let mut command = command(content, &format!("{line} --format json"));
    let mut child = Running(command.stdout(Stdio::piped()).stderr(Stdio::null()).spawn().unwrap());
    let mut lines = BufReader::new(child.0.stdout.take().unwrap()).lines();
    let first: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
    (Page::at(first["url"].as_str().unwrap_or_else(|| panic!("{first}"))), lines, child)
}

#[test]
fn view_opens_a_pack_a_save_and_a_replay() {
    let content = Content::workshop();
    run_ok(&content, "build content -o game.pack");
    let ran =
        run_ok(&content, "run content --ticks 9 --save a.save --record a.replay --format json")
            .json();
    let (page, _, _running) = serve(&content, "tool view game.pack");
    let progress = page.ask(json!({ "ask": "status" }))["progress"].take();
    assert_eq!(
        json!([progress["source"], progress["last"], progress["is_paused"]]),
        json!(["live", 0, true])
    );
    page.ask(json!({ "ask": "load", "level": "yard" }));
    while page.ask(json!({ "ask": "scene" }))["level"] != "yard" {}

    for line in ["view a.save game.pack", "view a.replay content"] {
        let (page, _, _running) = serve(&content, line);
        assert_eq!(page.indexed()["last"], 9);
        assert_eq!(
            format!("{:016x}", hash_in(&page.ask(json!({ "ask": "scene", "tick": 9 })))),
            ran["hash"]
        );
    }
    assert!(run(&content, "tool view a.save").stderr.contains("name the content root or the pack"));
    assert!(run(&content, "desync a.replay a.replay").stderr.contains("--states"));
    let refused = run(&content, "view content/items.json");
    assert!(
        refused.status == 1 && refused.stderr.contains("not a Precast pack"),
        "{}",
        refused.stderr
    );
}

#[test]
fn a_definition_shows_the_file_and_the_mod_that_gave_each_value_and_what_refers_to_it() {
    let content = Content::workshop();
    let layer = Content::layer("heavy", &content.revision(), json!([garage::patch("cog", 9)]));
    let (page, _, _running) =
        serve(&content, &format!("view content --layer {}", layer.root().display()));
    let keys =
        page.ask(json!({ "ask": "definitions", "table": "item", "text": "co", "offset": 0 }));
    assert_eq!(
        keys["rows"],
        json!([{ "$definition": "cog", "table": "item", "is_abstract": false }])
    );
    let cog = page.ask(json!({ "ask": "definition", "table": "item", "key": "cog", "offset": 0 }));
    let weight =
        cog["fields"].as_array().unwrap().iter().find(|it| it["field"] == "weight").unwrap();
    assert_eq!(
        json!([weight["value"], each(&weight["authors"], "pack")]),
        json!([9, ["workshop", "heavy"]])
    );
    assert_eq!(weight["authors"][0]["file"], "items.json");
    assert!(weight["authors"][1]["line"].is_u64());
    assert!(cog["rows"].as_array().unwrap().iter().any(|it| it["field"] == "parts"), "{cog}");
}

#[test]
fn run_with_the_inspector_ends_as_it_does_without() {
    let content = Content::workshop();
    let plain = run_ok(&content, "run content --ticks 240 --format json").json();
    let (page, mut lines, _running) = serve(&content, "run content --ticks 240 --view");
    page.ask(json!({ "ask": "pause", "is_paused": true }));
    page.ask(json!({ "ask": "step" }));
    page.ask(json!({ "ask": "entities", "filter": {}, "offset": 0 }));
    _ = page.try_ask(json!({ "ask": "pause", "is_paused": false }));
    let outcome: Value = serde_json::from_str(&lines.next().unwrap().unwrap()).unwrap();
    assert_eq!((&outcome["ticks"], &outcome["hash"]), (&json!(240), &plain["hash"]));
    assert!(
        run(&content, "run content --view --record a.replay").stderr.contains("give `--ticks`")
    );
}

/// Runs a line of arena's, whose last system stretches the hero from its fourth call on.
fn fickle(content: &Content, line: &str) -> Ran {
    Ran::of(command(content, &format!("fickle {line}")).env("FROM_CALL", "3"))
}

#[test]
fn blame_lists_each_change_up_to_a_tick_and_names_what_it_does_not_know() {
    let content = Content::copy_of(ARENA, None);
    assert_eq!(fickle(&content, "run content --ticks 9 --record a.replay").status, 0);
    let blame = |words: &str| fickle(&content, &format!("blame a.replay {words} --source content"));
    let system = "workshop::fickle_game::{{closure}}";
    let stretch =
        |tick: u32| json!({ "tick": tick, "system": system, "from": tick - 3, "to": tick - 2 });
    for hero in ["first-room/hero", "hero"] {
        let said = blame(&format!("{hero} transform.scale[1] --tick 5 --format json")).json();
        assert_eq!(said["changes"], json!([stretch(4), stretch(5)]));
    }
    assert_eq!(
        blame("hero transform.scale --tick 4").stdout,
        format!("tick 4  {system}  [1,1] -> [1,2]\n")
    );
    assert_eq!(blame("hero transform.scale --tick 3").stdout, "`transform.scale` never changes\n");
    assert_eq!(blame("world phase --format json").json()["changes"][0]["to"], "playing");
    for (words, help) in [
        ("second-room/hro transform", "`second-room/hero`"),
        ("hero transform.scal", "`transform.scale`"),
        ("hero trensform", "`transform`"),
        ("99v1 transform", "no entity `99v1`"),
        ("world phaze", "`phase`"),
    ] {
        let refused = blame(words);
        assert!(
            refused.status == 1 && refused.stderr.contains(help),
            "{words}: {}",
            refused.stderr
        );
    }
}

#[test]
fn budget_gives_peaks_and_lines_and_its_check_fails_near_a_capacity() {
    let content = Content::workshop();
    let hoard = |headroom: &str, line: &str| {
        Ran::of(command(&content, &format!("hoard {line} --format json")).env("HEADROOM", headroom))
    };
    let things = Content::of(&precast_tests::things::game(0), json!([]));
    let source = things.root().display().to_string();
    for ticks in [5, 17] {
        assert_eq!(
            hoard("20", &format!("run {source} --ticks {ticks} --record {ticks}.replay")).status,
            0
        );
    }
    let budget =
        |headroom, words: &str| hoard(headroom, &format!("budget {words} --source {source}"));
    let both = budget("20", "5.replay 17.replay");
    assert_eq!(both.status, 0);
    assert_eq!(
        both.json()["pools"][0],
        json!({
            "name": "`stone` entities", "peak": 17, "capacity": 20, "suggested": 22, "bytes": 20 * size_of::<precast_tests::things::Stone>(), "tick": 17,
            "replay": "17.replay", "line": ".headroom::<Stone>(22)", "tight": true,
        })
    );
    let checks = [
        ("20", "17.replay"),
        ("20", "5.replay"),
        ("20", "17.replay --margin 10"),
        ("22", "17.replay"),
    ];
    assert_eq!(
        checks.map(|(headroom, words)| budget(headroom, &format!("{words} --check")).status),
        [1, 0, 0, 0]
    );

    assert_eq!(hoard("20", &format!("run {source} --record full.replay")).status, 1);
    let full = budget("20", "full.replay --check --margin 0");
    assert_eq!((full.status, &full.json()["pools"][0]["peak"]), (1, &json!(20)));
    assert!(full.stderr.contains("full.replay ends in a fault"), "{}", full.stderr);
    assert_eq!(hoard("0", &format!("run {source} --record none.replay")).status, 1);
    let none = budget("0", "none.replay --check");
    assert_eq!((none.status, none.stdout.contains(".headroom::<Stone>(1)")), (1, true));

    // A spawned entity has no id, so `desync` numbers it.
    let third = hoard("20", &format!("blame 5.replay #3 number.value --source {source}")).json();
    assert_eq!(each(&third["changes"], "tick"), json!([3]));
}

#[test]
fn a_pool_that_is_as_large_as_its_level_needs_is_no_risk() {
    let content = Content::copy_of(ARENA, None);
    fickle(&content, "run content --ticks 3 --record a.replay");
    let said = fickle(&content, "budget a.replay --source content --format json").json();
    let names = |list: &str| each(&said[list], "name").to_string();
    assert!(
        names("fixed").contains("AI controllers") && !names("pools").contains("AI controllers"),
        "{said}"
    );
    let lines = each(&said["pools"], "line").to_string();
    assert!(!lines.contains("staging"), "{lines}");
}
