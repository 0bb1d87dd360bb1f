//! Tables as studios keep them.

mod comments;
mod init;
mod keys;
mod mixed;
mod sheets;
mod workbooks;

use precast_tests::Content;
use serde_json::{Value, json};

/// Content whose one table, `unit`, is as `table` says, and comes from `source`.
fn project(types: Value, mut table: Value, source: Value) -> Content {
    let content = Content::empty();
    table["id"] = "unit".into();
    let schema = json!({ "version": 1, "id": "army", "types": types, "definitions": [table] });
    let project = json!({ "version": 1, "id": "army", "schema": "schema.json", "definitions": { "unit": [source] } });
    content.write("schema.json", schema.to_string()).write("precast.json", project.to_string());
    content
}

fn units(source: impl Into<Value>) -> Content {
    let stats = json!([{ "id": "stats", "properties": [
        { "id": "hp", "type": "integer", "default": 1 },
        { "id": "speed", "type": "number", "default": 1 },
    ] }]);
    let table = json!({ "key": "id", "properties": [
        { "id": "id", "type": "string" },
        { "id": "stats", "type": "record", "of": "stats", "default": {} },
        { "id": "flies", "type": "boolean", "default": false },
        { "id": "drops", "type": "list", "items": { "type": "string" }, "default": [] },
        { "id": "fears", "type": "definition", "of": "unit", "optional": true },
        { "id": "motto", "type": "string", "default": "" },
    ] });
    project(stats, table, source.into())
}

fn in_file(name: &str, bytes: impl AsRef<[u8]>) -> Content {
    let content = units(name);
    content.write(name, bytes);
    content
}

fn clean() -> Value {
    json!([
        { "id": "Pike Guard", "stats": { "hp": 30, "speed": 1.5 }, "drops": ["pike", "boots"], "fears": "Épéiste", "motto": "Hold.\nThe line." },
        { "id": "Épéiste", "stats": { "hp": 1200 }, "flies": true, "motto": "2031-01-02" },
    ])
}

/// The pack that every form of the table must give.
fn clean_pack() -> Vec<u8> {
    in_file("u.json", clean().to_string()).bytes()
}

fn dumped(catalog: &precast::Catalog) -> Value {
    let mut json = Vec::new();
    precast_build::dump(catalog, &mut json).unwrap();
    serde_json::from_slice::<Value>(&json).unwrap()["definitions"]["unit"].take()
}

/// Each diagnostic as `line code message`.
fn said(content: &Content) -> Vec<String> {
    let line = |it: &precast_build::Diagnostic| {
        format!("{} {} {}", it.location.line, it.code.name(), it.message)
    };
    content.report().diagnostics.iter().map(line).collect()
}
