//! Projects of one table, `unit`.

use serde_json::{Value, json};

use crate::Content;

/// Writes a project whose table is as `table` says, and comes from `source`.
pub fn write_project(content: &Content, types: Value, mut table: Value, source: Value) {
    table["id"] = "unit".into();
    let schema = json!({ "version": 1, "id": "army", "types": types, "definitions": [table] });
    let project = json!({ "version": 1, "id": "army", "schema": "schema.json", "definitions": { "unit": [source] } });
    content.write("schema.json", schema.to_string()).write("precast.json", project.to_string());
}

/// Writes a project whose table has the columns of the sheet `Units` in the [workbooks](crate::workbook).
pub fn write_units_project(content: &Content, source: Value) {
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
    write_project(content, stats, table, source);
}
