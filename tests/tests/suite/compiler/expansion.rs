//! Small files cannot expand, through defaults or reuse, past the limit on expansion.

use precast_build::{Code, Diagnostic, Limit};
use precast_tests::{Content, level};
use serde_json::{Value, json};

const LIMIT: usize = 1 << 20;

fn one_kind(property: Value) -> Value {
    json!({
        "version": 1, "id": "test",
        "components": [{ "id": "c", "properties": [property] }],
        "kinds": [{ "id": "c", "components": ["c"] }]
    })
}

fn entities(count: usize) -> Value {
    (0..count).map(|index| json!({ "id": format!("e{index}"), "kind": "c" })).collect()
}

fn long_default() -> String {
    one_kind(json!({ "id": "lore", "type": "string", "default": "x".repeat(10_000) })).to_string()
}

fn diagnostics(content: &Content, limit: usize) -> Vec<Diagnostic> {
    content.compiler().limit(Limit::Expansion, limit).compile().unwrap().report.diagnostics
}

/// Checks that the limit on expansion is the content's only error, and returns the error's file and message.
#[track_caller]
fn refusal(content: &Content) -> String {
    let found = diagnostics(content, LIMIT);
    assert_eq!(found.len(), 1, "{found:?}");
    assert_eq!(found[0].code, Code::Limit);
    assert!(found[0].help.contains("--limit expansion="));
    format!("{}: {}", found[0].location.file, found[0].message)
}

#[test]
fn defaults_inside_defaults_are_refused_in_the_schema() {
    let mut schema = one_kind(json!({ "id": "a", "type": "record", "of": "t16", "default": {} }));
    let mut types =
        vec![json!({ "id": "t0", "properties": [{ "id": "v", "type": "integer", "default": 1 }] })];
    for depth in 1..=16 {
        let of = format!("t{}", depth - 1);
        let field =
            |id| json!({ "id": id, "type": "record", "boxed": true, "of": of, "default": {} });
        types.push(
            json!({ "id": format!("t{depth}"), "properties": (["a", "b", "c", "d"].map(field)) }),
        );
    }
    schema["types"] = types.into();
    let message = refusal(&Content::written(&schema.to_string(), entities(1)));
    assert!(message.contains("schema.json") && message.contains("this default"), "{message}");
}

#[test]
fn a_default_counts_each_time_that_it_is_used_and_the_limit_can_be_raised() {
    let content = Content::written(&long_default(), entities(500));
    let message = refusal(&content);
    assert!(message.contains("main.json") && message.contains("`lore`"), "{message}");
    let used = content.report().limits.into_iter().find(|used| used.name == "expansion").unwrap();
    assert!(diagnostics(&content, used.high_water).is_empty());
    assert_eq!(diagnostics(&content, used.high_water - 1).len(), 1);
}

#[test]
fn all_levels_count_together_and_the_same_one_is_named_on_every_run() {
    let content = Content::written(&long_default(), entities(10));
    assert!(diagnostics(&content, LIMIT).is_empty());
    for id in (10..40).map(|index| format!("l{index}")) {
        content.write(format!("levels/{id}.json"), level(&id, entities(10)).to_string());
    }
    let first = refusal(&content);
    (0..8).for_each(|_| assert_eq!(refusal(&content), first));
}

#[test]
fn large_values_that_are_left_out_count() {
    let large = json!({ "id": "a", "type": "array", "length": 4000, "items": { "type": "uuid" }, "optional": true });
    refusal(&Content::written(&one_kind(large.clone()).to_string(), entities(100)));

    let mut items = large;
    items.as_object_mut().unwrap().remove("id");
    let list = one_kind(json!({ "id": "a", "type": "list", "items": items }));
    let entity = json!({ "id": "e", "kind": "c", "properties": { "a": vec![Value::Null; 100] } });
    refusal(&Content::written(&list.to_string(), json!([entity])));
}

#[test]
fn what_is_written_out_never_counts() {
    let mut written = entities(300);
    for entity in written.as_array_mut().unwrap() {
        entity["properties"] = json!({ "lore": "y".repeat(10_000) });
    }
    assert!(diagnostics(&Content::written(&long_default(), written), 1).is_empty());
}

#[test]
fn a_file_that_is_used_many_times_counts() {
    let content = Content::written(&long_default(), json!([]));
    let manifest =
        serde_json::Map::from_iter((0..100).map(|key| (format!("k{key}"), json!("a.bin"))));
    content.edit("precast.json", "{", r#"{ "assets": "assets.json","#);
    content.write("a.bin", vec![0; 50_000]).write("assets.json", json!(manifest).to_string());
    assert!(refusal(&content).contains("assets.json"));

    let content = Content::written(&long_default(), json!([]));
    let grid = |id| json!({ "id": format!("g{id}"), "origin": [0, 0], "cell_size": [1, 1], "map": "map.txt", "legend": { ".": 0 } });
    let mut main = level("main", json!([]));
    main["grids"] = (0..100).map(grid).collect();
    content.write("map.txt", ".".repeat(20_000)).write("levels/main.json", main.to_string());
    assert!(refusal(&content).contains("this map"));
}

#[test]
fn patterns_and_required_components_cannot_multiply_a_schema() {
    let schema = one_kind(json!({ "id": "a", "type": "string", "pattern": "(a{100}){300}" }));
    assert!(refusal(&Content::written(&schema.to_string(), json!([]))).contains("this pattern"));

    let component = |id| json!({ "id": format!("c{id}"), "required": true, "properties": [] });
    let kind = |id| json!({ "id": format!("k{id}"), "components": [] });
    let components = Value::from_iter((0..4000).map(component));
    let schema = json!({ "version": 1, "id": "test", "components": components, "kinds": Value::from_iter((0..4000).map(kind)) });
    assert_eq!(Content::written(&schema.to_string(), json!([])).faults(), ["invalid-schema kinds"]);
}

#[test]
fn unions_of_unions_cannot_make_a_type_too_long_to_walk() {
    let mut schema =
        one_kind(json!({ "id": "a", "type": "record", "of": "t29", "optional": true }));
    let mut types = vec![json!({ "id": "t0", "properties": [{ "id": "v", "type": "integer" }] })];
    for depth in 1..30 {
        let inner = json!({ "id": "v", "type": "record", "of": format!("t{}", depth - 1) });
        let variants = ["a", "b", "c", "d"].map(|id| json!({ "id": id, "properties": [inner] }));
        types.push(json!({ "id": format!("t{depth}"), "tag": "is", "variants": variants }));
    }
    schema["types"] = types.into();
    let message = Content::written(&schema.to_string(), entities(1)).report().render(false);
    assert!(message.contains("with every variant counted"), "{message}");
}
