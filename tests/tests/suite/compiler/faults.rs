//! One run reports every error, however deep it lies, and reports each cause once.

use precast_build::Limit;
use precast_tests::{Content, level};
use serde_json::{Value, json};

use super::pointers;

const FLOOR: &str = "levels/floor.json";

fn path_of(pointer: &str) -> String {
    let steps = pointer.split('/').skip(1).map(|step| {
        if step.parse::<usize>().is_ok() { format!("[{step}]") } else { format!(".{step}") }
    });
    steps.collect::<String>().trim_start_matches('.').to_owned()
}

#[test]
fn each_value_of_the_wrong_type_and_each_stray_or_repeated_key_gives_one_error_there() {
    let content = Content::workshop();
    for file in [FLOOR, "items.json", "assets.json", "precast.json"] {
        let text = content.read(file);
        let mut all = Vec::new();
        let whole: Value = serde_json::from_str(&text).unwrap();
        pointers(&whole, "", &mut all);
        for pointer in all {
            let faults_with = |json: &str| {
                let mut changed = whole.clone();
                *changed.pointer_mut(&pointer).unwrap() = "@".into();
                content.write(file, changed.to_string().replace(r#""@""#, json)).faults()
            };
            let old = whole.pointer(&pointer).unwrap();
            let path = path_of(&pointer);
            let wrong = if old.is_boolean() { "1" } else { "true" };
            let mut faults = faults_with(wrong);
            // Overwriting an id, or all that holds one, rightly breaks the references to it.
            if pointer.ends_with("/id")
                || old.to_string().contains(r#""id":"#)
                || (file == "assets.json" && pointer.is_empty())
            {
                faults.retain(|fault| {
                    !fault.starts_with("unknown-reference") && !fault.starts_with("missing-asset")
                });
            }
            assert_eq!(faults, [format!("wrong-type {path}").trim_end()], "{file} {pointer}");

            let Some((key, value)) = old.as_object().and_then(|members| members.iter().next())
            else {
                continue;
            };
            let with = |key: &str| {
                faults_with(&format!(
                    "{},{key:?}:{value}}}",
                    old.to_string().strip_suffix('}').unwrap()
                ))
            };
            assert_eq!(
                with(key),
                [format!("duplicate-key {}", path_of(&format!("{pointer}/{key}")))],
                "{file} {pointer}"
            );
            let free_keys = pointer.ends_with("/title")
                || pointer.starts_with("/renames")
                || pointer == "/definitions"
                || (file == "assets.json" && pointer.is_empty());
            if !free_keys {
                assert_eq!(
                    with("stray"),
                    [format!("unknown-field {}", path_of(&format!("{pointer}/stray")))],
                    "{file} {pointer}"
                );
            }
        }
        content.write(file, text);
    }
}

#[test]
fn built_in_faults_and_the_games_rules_are_reported_together() {
    let content = Content::workshop();
    content
        .edit(FLOOR, r#""high": 4"#, r#""high": 0"#)
        .edit(FLOOR, "[4, 0, 0]", "[4, 1e39, 0]")
        .edit(FLOOR, r#""max": [9, 9]"#, r#""max": [9, -9]"#);
    content.edit("store.json", r#""nextShelf": 9"#, r#""nextShelf": 8"#).edit(
        "levels/yard.json",
        r#""seed": 6"#,
        r#""seed": -6"#,
    );
    let expected = [
        "out-of-range settings.bounds.max[1]",
        "out-of-range entities[0].properties.program[1].body[0].ticks.high",
        "out-of-range entities[1].transform.position[1]",
        "out-of-range seed",
        "unknown-reference shelves[0].nextShelf",
    ];
    assert_eq!(content.faults(), expected);
}

#[test]
fn one_cause_gives_one_error() {
    let cases = [
        // The rule would see a price of zero, and the levels lose the definition that they inherit from.
        ("items.json", "18446744073709551615", "18446744073709551616", "out-of-range [2].price"),
        ("items.json", r#""id": "walker""#, r#""di": "walker""#, "unknown-field [2].di"),
        ("items.json", r#"["cog", "spring"]"#, r#"["cog" "spring"]"#, "json-syntax [2].parts[0]"),
        (
            FLOOR,
            r#""high": 4"#,
            r#""high": 4.5"#,
            "wrong-type entities[0].properties.program[1].body[0].ticks.high",
        ),
        (
            FLOOR,
            r#""model": "walker""#,
            r#""modle": "walker""#,
            "unknown-field entities[0].properties.modle",
        ),
        (
            FLOOR,
            r#""model": "walker""#,
            r#""model": "waker""#,
            "unknown-reference entities[0].properties.model",
        ),
        (
            FLOOR,
            r#""do": "stop""#,
            r#""od": "stop""#,
            "unknown-field entities[0].properties.program[2].od",
        ),
        (FLOOR, r#""id": "zed""#, r#""ID": "zed""#, "unknown-field entities[2].ID"),
        (FLOOR, r#""entities""#, r#""entites""#, "unknown-field entites"),
        (FLOOR, r#""id": "bench""#, r#""id": "ada""#, "duplicate-id collision[0].id"),
        (
            FLOOR,
            "\"label\": {\n          \"text\": \"Fragile",
            "\"lable\": { \"text\": \"Fragile",
            "unknown-field entities[1].components.lable",
        ),
        (FLOOR, r#""id": "zed""#, r#""id": "Zed""#, "invalid-id entities[2].id"),
        (
            FLOOR,
            r#""label": {"#,
            r#""robot": {}, "label": {"#,
            "unknown-field entities[0].components.robot",
        ),
        ("assets.json", r#""optional""#, r#""optinal""#, "unknown-field shine.optinal"),
        ("store.json", r#""Kept as written.""#, r#"{ "a": 1, "a": 2 }"#, "duplicate-key note.a"),
        (FLOOR, "[7, 65535]", "[1, 2, 3, 4]", "out-of-range entities[0].components.papers.stamps"),
        (FLOOR, "héllo", r"h\ud800", "encoding entities[0].properties.program[0].words"),
        ("levels/yard.json", r#""robot""#, r#""robto""#, "unknown-kind entities[0].kind"),
        ("levels/yard.json", r#""id": "yard","#, "", "missing-field"),
        ("precast.json", r#""item": ["#, r#""itme": ["#, "unknown-reference definitions.itme"),
        ("precast.json", r#""levels""#, r#""level""#, "unknown-field level"),
        (
            "precast.json",
            r#""gear": "cog""#,
            r#""gear": "wheel", "wheel": "tyre""#,
            "unknown-reference renames.item.wheel",
        ),
        ("assets.json", r#""kind": "image""#, r#""kind": image"#, "json-syntax cog.kind"),
        ("items.json", r#""icon": "cog""#, r#""icon": "hum""#, "incompatible-reference [0].icon"),
    ];
    for (file, old, new, expected) in cases {
        assert_eq!(Content::workshop().edit(file, old, new).faults(), [expected], "{new}");
    }
}

#[test]
fn arena_needs_exactly_one_player() {
    let content = Content::arena();
    let player = |id| {
        json!({ "id": id, "kind": "player", "transform": { "position": [0, 0], "rotation": 0, "scale": [1, 1] },
        "properties": { "speed": 1, "health": 1, "sprite": "player" } })
    };
    let faults = |entities| {
        content.write("levels/extra.json", level("extra", entities).to_string()).faults()
    };
    assert_eq!(faults(json!([])), ["game-rule entities"]);
    assert_eq!(faults(json!([player("b"), player("a")])), ["game-rule entities[0].kind"]);
}

#[test]
fn a_flood_of_faults_is_counted_and_those_shown_still_get_suggestions() {
    let schema = json!({ "version": 1, "id": "s", "components": [{ "id": "aim", "properties": [{ "id": "at", "type": "entity" }] }] });
    let entities = (0..5000).map(|n| json!({ "id": format!("unit-{n:04}"), "kind": "aim", "properties": { "at": format!("nuit-{n:04}") } }));
    let content = Content::written(&schema.to_string(), entities.collect());
    let report = content.report();
    assert_eq!(
        (report.errors, report.diagnostics.len(), &*report.diagnostics[42].help),
        (5000, 100, "did you mean `unit-0042`?")
    );
    assert!(
        report
            .render(false)
            .ends_with("5000 errors, 4900 not shown; see more with `--limit diagnostics=N`\n")
    );
    assert_eq!(
        content.compiler().limit(Limit::Diagnostics, 3).compile().unwrap().report.diagnostics,
        report.diagnostics[..3]
    );
}
