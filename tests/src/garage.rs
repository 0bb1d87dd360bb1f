//! Layers for the workshop.
#![allow(missing_docs)]

use precast::Revision;
use serde_json::{Value, json};

use crate::{Content, level};

pub fn item(id: &str, parts: &[&str]) -> Value {
    json!({ "id": id, "title": { "en": id }, "price": 9, "weight": 1, "parts": parts })
}

pub fn patch(id: &str, weight: u32) -> Value {
    json!({ "id": id, "$patch": true, "weight": weight })
}

pub fn remove(id: &str) -> Value {
    json!({ "id": id, "$remove": true })
}

/// The workshop, with an extra item `bolt` that nothing refers to, so that a layer may remove it.
pub fn workshop_with_bolt() -> Content {
    let content = Content::workshop();
    content.edit("items.json", "[", &format!("[{},", item("bolt", &[])));
    content
}

/// A layer that patches `walker`, and adds an asset, and an item and a level that refer to the base.
pub fn garage(base: &Revision) -> Content {
    let mut axle = item("axle", &["spring", "cog"]);
    axle["icon"] = json!("axle");
    let layer = Content::layer("garage", base, json!([axle, patch("walker", 7)]));
    let robot = |id, model| json!({ "id": id, "kind": "robot", "transform": { "position": [0, 0, 0] }, "properties": { "model": model, "program": [{ "do": "say", "words": id }] }, "components": { "papers": { "home": "yard" } } });
    layer.edit("precast.json", "{", r#"{ "levels": ["bay.json"], "assets": "assets.json","#);
    layer.write("assets.json", r#"{ "axle": "axle.bin" }"#).write("axle.bin", "steel");
    layer.write(
        "bay.json",
        level("bay", json!([robot("a", "axle"), robot("w", "walker")])).to_string(),
    );
    layer
}

/// A layer whose records have bases, and which patches a level.
pub fn heirs(base: &Revision) -> Content {
    let items = json!([
        { "id": "rig", "$abstract": true, "$base": "walker", "parts": { "$drop": ["cog"], "$append": ["bolt"] } },
        { "id": "crane", "$base": "rig", "weight": { "$times": 2, "$add": 1 } },
    ]);
    let entities = json!([{ "id": "box-1", "$patch": true, "tags": ["moved"], "components": { "label": { "text": "Heavy" } } }]);
    let patch = json!({ "version": 1, "id": "floor", "$patch": true, "entities": entities });
    let content = Content::layer("heirs", base, items);
    content
        .edit("precast.json", "{", r#"{ "levels": ["floor.json"],"#)
        .write("floor.json", patch.to_string());
    content
}
