//! A base game of items with nested records, and layers that patch it.

use precast::{Pack, Revision, Rng};
use precast_tests::{Content, dump, level};
use serde_json::{Value, json};

/// A schema whose items hold records and maps in every way: inline, boxed, optional, in a map and in a union.
pub fn schema() -> Value {
    let number = |id| json!({ "id": id, "type": "integer", "default": 1 });
    let stats = json!({ "type": "record", "of": "stats" });
    json!({
        "version": 1, "id": "test",
        "components": [{ "id": "pickup", "properties": [
            { "id": "item", "type": "definition", "of": "item" }, number("count"),
            { "id": "grade", "type": "enum", "choices": ["poor", "fine"], "default": "poor" }
        ] }],
        "kinds": [{ "id": "pickup", "components": ["pickup"] }],
        "types": [
            { "id": "stats", "properties": [
                number("damage"), number("range"),
                { "id": "note", "type": "string", "default": "" },
                { "id": "tags", "type": "list", "items": { "type": "string" }, "default": [] },
                { "id": "ammo", "type": "definition", "of": "item", "optional": true },
                { "id": "next", "type": "record", "of": "stats", "boxed": true, "optional": true }
            ] },
            { "id": "effect", "tag": "type", "variants": [
                { "id": "burn", "properties": [number("heat"), number("ticks")] },
                { "id": "freeze", "properties": [{ "id": "slow", "type": "integer" }, number("ticks")] }
            ] }
        ],
        "definitions": [{ "id": "item", "key": "id", "properties": [
            { "id": "id", "type": "string" }, number("price"),
            { "id": "stats", "type": "record", "of": "stats", "default": {} },
            { "id": "modes", "type": "map", "items": stats, "max_items": 4, "default": {} },
            { "id": "title", "type": "map", "items": { "type": "string" }, "default": {} },
            { "id": "effect", "type": "record", "of": "effect", "optional": true }
        ] }]
    })
}

pub fn items() -> Value {
    json!([
        { "id": "arrow" },
        { "id": "axe",
          "stats": { "damage": 50, "range": 7, "note": "old", "tags": ["a", "b"], "next": { "damage": 2, "range": 3 } },
          "modes": { "chop": { "damage": 4, "range": 5 }, "throw": { "damage": 6, "note": "far" } },
          "title": { "de": "Axt", "en": "Axe" },
          "effect": { "type": "burn", "heat": 8, "ticks": 9 } }
    ])
}

pub fn content(schema: &Value, table: &str, items: &Value) -> Content {
    let content = Content::written(&schema.to_string(), json!([]));
    content.edit(
        "precast.json",
        "{",
        &format!(r#"{{ "definitions": {{ "{table}": ["items.json"] }},"#),
    );
    content.write("items.json", items.to_string());
    content
}

pub fn base() -> Revision {
    content(&schema(), "item", &items()).revision()
}

pub fn patch(id: &str, base: &Revision, mut change: Value) -> Content {
    change["id"] = "axe".into();
    change["$patch"] = true.into();
    Content::layer(id, base, json!([change]))
}

/// Layers named `a`, `b` and so on, which know nothing of each other.
pub fn mount(base: &Revision, changes: &[Value]) -> Result<Revision, String> {
    let layers =
        ('a'..).zip(changes).map(|(id, it)| patch(&id.to_string(), base, it.clone()).pack());
    base.mount(layers).map_err(|why| why.to_string())
}

pub fn axe(revision: &Revision) -> Value {
    revision.verify_all().unwrap();
    dump(revision)["definitions"]["item"]["axe"].take()
}

/// A layer that adds a record and a level, and patches at two depths.
pub fn armoury(base: &Revision) -> Content {
    let records = json!([
        { "id": "axe", "$patch": true, "price": 5, "stats": { "damage": 60, "ammo": "bow" },
          "modes": { "parry": { "damage": 2, "next": { "tags": ["x"] } } }, "effect": { "heat": 3 } },
        { "id": "bow", "price": 6, "stats": { "damage": 7 }, "effect": { "type": "burn", "heat": 4 } }
    ]);
    let layer = Content::layer("armoury", base, records);
    let entity = json!({ "id": "p", "kind": "pickup", "properties": { "item": "bow", "count": 8, "grade": "fine" } });
    layer.edit("precast.json", "{", r#"{ "levels": ["rack.json"],"#);
    layer.write("rack.json", level("rack", json!([entity])).to_string());
    layer
}

/// Changes bytes of a layer past its checksums. Each forgery must be refused, or be safe to read.
pub fn forgeries(base: &Revision, layer: &Content) {
    let bytes = layer.bytes();
    let original = layer.pack();
    let index = original.archive().index();
    let end = index.blobs[index.schema.to_native() as usize].offset.to_native() as u32;
    let mut rng = Rng::new(3);
    let mut outcomes = [0; 2];
    for _ in 0..3000 {
        let mut changed = bytes.clone();
        let at = 64 + rng.below(end - 64) as usize;
        changed[at] = [0, 1, 2, 0xff, changed[at] ^ 4][rng.below(5) as usize];
        let pack = Pack::from_bytes(precast_tests::forge::reseal_pack(changed)).ok();
        let mounted = pack.and_then(|pack| base.mount([pack]).ok());
        let accepted = mounted.filter(|revision| revision.verify_all().is_ok());
        outcomes[usize::from(accepted.is_some())] += 1;
        if let Some(revision) = accepted {
            precast_build::dump(&revision, std::io::sink()).unwrap();
            revision.conflicts();
            revision.abstract_records(0);
        }
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}
