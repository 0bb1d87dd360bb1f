//! What content does not use costs nothing in a pack or a save, and large schemas read as small ones do.

use precast_tests::{Content, dump};
use serde_json::{Value, json};

/// A schema of `count` kinds. Each has a component of its own, which can link to an entity of kind `k5`.
fn kinds(count: usize) -> String {
    let number = json!({ "id": "v", "type": "integer", "default": 0 });
    let link = json!({ "id": "to", "type": "entity", "requires": ["k5"], "optional": true });
    let component = |n| json!({ "id": format!("k{n}"), "properties": [number, link] });
    let kind = |n| json!({ "id": format!("k{n}"), "components": [format!("k{n}")] });
    let components = Vec::from_iter((0..count).map(component));
    let kinds = Vec::from_iter((0..count).map(kind));
    json!({ "version": 1, "id": "test", "components": components, "kinds": kinds }).to_string()
}

fn three_entities() -> Value {
    json!([
        { "id": "a", "kind": "k7", "properties": { "v": 1, "to": "b" } },
        { "id": "b", "kind": "k5", "properties": { "v": 2 } },
        { "id": "c", "kind": "k7", "properties": { "v": 3 } },
    ])
}

#[test]
fn a_level_does_not_grow_with_kinds_that_it_does_not_use() {
    let [few, some, many] =
        [8, 30, 300].map(|count| Content::written(&kinds(count), three_entities()).revision());
    let bytes = [&few, &some, &many].map(|it| it.level_bytes(it.start().unwrap()));
    assert!(bytes[1] == bytes[2] && bytes[2] <= bytes[0], "{bytes:?}");
    assert_eq!(dump(&many)["levels"], dump(&few)["levels"]);
    assert!(dump(&many)["levels"].to_string().contains("k7"));
}
