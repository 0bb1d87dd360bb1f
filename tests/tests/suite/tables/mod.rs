//! Tables as studios keep them.

mod comments;
mod init;
mod keys;
mod mixed;
mod sheets;
mod workbooks;

use precast_tests::Content;
use precast_tests::tables::{write_project, write_units_project};
use serde_json::{Value, json};

fn project(types: Value, table: Value, source: Value) -> Content {
    let content = Content::empty();
    write_project(&content, types, table, source);
    content
}

fn units(source: impl Into<Value>) -> Content {
    let content = Content::empty();
    write_units_project(&content, source.into());
    content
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
