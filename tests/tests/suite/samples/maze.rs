//! The maze game, which also tests level files whose whole shape the game defines.

use maze::{Cell, Outcome, Puzzle, Run, Terrain};
use precast::prelude::*;
use precast_tests::rooms::uuid;
use precast_tests::{Content, MAZE};
use serde_json::{Value, json};

const FILE: &str = "levels/extra.json";

fn content() -> Content {
    Content::copy_of(MAZE, Some(maze::game()))
}

fn repeat(count: u8, body: Value) -> Value {
    json!({ "action": "for", "count": count, "children": [body] })
}

/// The mouse is one move from the cheese, with a wall to its left, a hole to its right and ground behind.
fn level(solution: Value, blocks: u64, cycles: u64) -> Value {
    json!({
        "id": uuid(1), "slug": "20", "title": { "sr": "Ћ".repeat(80), "de": "Zwanzig" },
        "width": 3, "height": 2, "map": [["ground", "ground", "ground"], ["wall", "hole", "ice"]],
        "player": { "x": 1, "y": 0 }, "target": { "x": 2, "y": 0 },
        "allowedActions": ["move-forward", "turn-left", "turn-right", "for", "while", "if"],
        "looks": { "ground": { "terrain": "amber" }, "ice": { "terrain": "boss" }, "lava": { "terrain": "stone" } },
        "optimalSolution": solution, "optimalActionCount": blocks, "optimalIterations": cycles,
    })
}

fn one_move() -> Value {
    level(json!([{ "action": "move-forward" }]), 2, 1)
}

/// The ticks and cycles that the engine takes to win a level.
fn play(pack: Pack, slug: &str) -> (u64, u64) {
    let mut engine = Engine::at_level(&maze::game(), pack, slug, Limits::default()).unwrap();
    let mouse = engine.world().find("level").unwrap();
    loop {
        engine.step(&[]).unwrap();
        let entities = engine.world().entities();
        let run = entities.get::<Run>(mouse).unwrap();
        if let Some(outcome) = run.outcome() {
            assert_eq!(outcome, Outcome::Won);
            return (engine.ticks(), run.cycles());
        }
    }
}

#[test]
fn every_shipped_level_plays_to_the_cycles_that_were_proved_and_they_are_ordered_by_number() {
    let content = content();
    let revision = precast::Revision::new(&maze::game(), content.pack()).unwrap();
    let slugs = Vec::from_iter(maze::in_order(&revision).into_iter().map(|(_, slug)| slug));
    assert_eq!(slugs, ["1", "2", "3", "4", "5", "6", "7", "8", "10"]);
    for slug in slugs {
        let level: Value =
            serde_json::from_str(&content.read(&format!("levels/{slug}.json"))).unwrap();
        assert_eq!(json!(play(content.pack(), slug).1), level["optimalIterations"], "{slug}");
    }
    assert_eq!(play(content.pack(), "2").0, 6, "one move or turn a tick");
}

#[test]
fn titles_and_looks_fall_back_in_order() {
    let pack = content().write(FILE, one_move().to_string()).pack();
    let revision = precast::Revision::new(&maze::game(), pack).unwrap();
    let puzzle = |slug| {
        let level = revision.verified_level(revision.find_level(slug).unwrap()).unwrap();
        level.each::<Puzzle>().next().unwrap().1
    };
    let titles = [("1", "fr"), ("1", "de"), ("20", "fr")];
    assert_eq!(
        titles.map(|(slug, locale)| puzzle(slug).title(locale, &revision)),
        ["Premiers pas", "First Steps", "Zwanzig"]
    );
    let cells = [Cell::Ground, Cell::Wall, Cell::Ice, Cell::Lava, Cell::Hole];
    assert_eq!(
        cells.map(|cell| puzzle("20").looks.terrain(cell)),
        [Terrain::Amber, Terrain::Default, Terrain::Ice, Terrain::Stone, Terrain::Amber]
    );
}

#[test]
fn billions_of_cycles_are_counted_without_being_run() {
    let nest = |counts: &[u8], action: Value| {
        let wrap = |(body, cycles): (Value, u64), &count: &u8| {
            (repeat(count, body), 2 + u64::from(count) * (2 + cycles))
        };
        counts.iter().fold((action, 1), wrap)
    };
    let counts = [99, 99, 99, 99, 8];
    let forward = json!({ "action": "move-forward" });
    for (action, is_shown) in [
        (json!({ "action": "turn-left" }), true),
        (json!({ "action": "if", "condition": "path-ahead" }), false),
    ] {
        let (idle, cycles) = nest(&counts, action);
        let content = content();
        assert!(cycles > 1 << 31);
        content.write(FILE, level(json!([idle, forward]), 8, cycles + 1).to_string());
        assert_eq!(content.faults(), [""; 0]);
        assert!(is_shown || play(content.pack(), "20") == (1, cycles + 1));
    }
    let (after_the_win, cycles) = nest(&counts, forward);
    let pack = content().write(FILE, level(json!([after_the_win]), 7, cycles).to_string()).pack();
    assert_eq!(play(pack, "20"), (1, cycles));
}

#[test]
fn each_rule_and_each_way_to_lose_is_refused_at_its_field() {
    let content = content();
    let first: Value = serde_json::from_str(&content.read("levels/1.json")).unwrap();
    let [go, left, right] =
        ["move-forward", "turn-left", "turn-right"].map(|it| json!({ "action": it }));
    let with = |key: &str, value| {
        let mut level = one_move();
        level[key] = value;
        level
    };
    let solved = |block| with("optimalSolution", json!([block]));
    let starter = json!({ "action": "switch", "movable": true });
    let levels = [
        with("id", json!("20")),
        with("id", json!(uuid(1).replace("-4", "-1"))),
        with("slug", json!("2a")),
        with("slug", json!("1".repeat(17))),
        with("slug", json!("3")),
        with("title", json!({})),
        with("title", json!({ "en": "" })),
        with("title", json!({ "en": "Ћ".repeat(81) })),
        with("width", json!(4)),
        with("height", json!(3)),
        with("map", json!([["ground", "ground", "ground"], ["wall"]])),
        with("map", json!([["ground", "ground", "ground"], ["wall", "wall", "water"]])),
        with("player", json!({ "x": 3, "y": 0 })),
        with("player", json!({ "x": 0, "y": 1 })),
        with("player", json!({ "x": 1, "y": 0, "direction": "north" })),
        with("target", json!({ "x": 1, "y": 1 })),
        with("allowedActions", json!([])),
        with("allowedActions", json!(["move-forward", "start"])),
        with("allowedActions", json!(["move-forward", "move-forward"])),
        with("allowedActions", json!(["for"])),
        with("defaultActions", json!([{ "action": "for" }])),
        with(
            "defaultActions",
            json!([{ "action": "if", "movable": true, "elseChildren": [starter] }]),
        ),
        with("looks", json!({ "wall": { "terrain": "bg-red" } })),
        with("blockKinds", json!([])),
        with("optimalActionCount", json!(100)),
        with("optimalActionCount", json!(3)),
        with("optimalIterations", json!(3_000_000_001u64)),
        with("optimalIterations", json!(2)),
        solved(json!({ "action": "start" })),
        solved(json!({ "action": "for", "children": [go] })),
        solved(json!({ "action": "for", "count": 2, "children": [] })),
        solved(json!({ "action": "while", "children": [] })),
        solved(json!({ "action": "while", "children": [go], "condition": "path-left" })),
        solved(json!({ "action": "if" })),
        solved(json!({ "action": "switch", "branches": [] })),
        solved(json!({ "action": "move-forward", "count": 1 })),
        solved(json!({ "action": "move-forward", "children": [] })),
        solved(left.clone()),
        level(json!([left, go]), 3, 2),
        level(json!([right, go]), 3, 2),
        level(json!([{ "action": "while", "children": [left] }]), 3, 2),
        level(json!([(0..40).fold(go.clone(), |body, _| repeat(99, body))]), 42, 2),
        level(json!([(0..40).fold(left.clone(), |body, _| repeat(3, body))]), 42, 2),
    ];
    let explain = |level: &Value| {
        let [found] = &content.write(FILE, level.to_string()).report().diagnostics[..] else {
            panic!("{level}: {:?}", content.faults())
        };
        format!("{} {}: {}\n", found.code.name(), found.location.path, found.message)
    };
    insta::assert_snapshot!("rules", levels.iter().map(explain).collect::<String>());
    assert!(explain(&with("id", first["id"].clone())).starts_with("duplicate-id id"));
}

#[test]
fn a_level_document_that_cannot_be_one_is_a_fault_of_the_schema() {
    let schema = |component: Value| {
        let mut component = component;
        component["id"] = json!("room");
        component["properties"] =
            json!([{ "id": "name", "type": "string" }, { "id": "size", "type": "integer" }]);
        Content::written(
            &json!({ "version": 1, "id": "own", "components": [component] }).to_string(),
            json!([]),
        )
    };
    for (component, key) in [
        (json!({ "level_id": "size" }), "level_id"),
        (json!({ "level_id": "name", "sparse": true }), "level_id"),
        (json!({ "level_id": "name", "level_uuid": "size" }), "level_uuid"),
    ] {
        assert_eq!(schema(component).faults(), [format!("invalid-schema components[0].{key}")]);
    }
    let content = schema(json!({ "level_id": "name" }));
    content.write("levels/main.json", r#"{ "$schema": "", "name": "main", "size": 1 }"#);
    assert_eq!(
        content.write(FILE, r#"{ "name": "a b", "size": 1 }"#).faults(),
        ["invalid-id name"]
    );
}
