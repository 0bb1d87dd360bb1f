//! JSON Schemas, so that an editor completes and checks content. They cover the shape of a file;
//! references, duplicates and the game's rules need the compiler.

mod build;
mod ecma_pattern;
mod level;
mod types;

use build::{DEFINITIONS, KEY, RECORD_KEY, described, numbers, object, tagged, text, top_level};
use precast_core::model::{Field, Model, TableModel};
use precast_core::schema::value::Value;
use serde_json::{Map, Value as Json, json};
use types::Generator;

use crate::diagnostics::Limit;
use crate::source::canonical;
use crate::source::conventions::{ABSTRACT, BASE, PATCH, REMOVE};

/// A file name and a draft-07 JSON Schema for each sort of file: `level`, each table, `precast`
/// (the project) and `assets`.
pub fn json_schemas(model: &Model) -> Vec<(String, String)> {
    let generator = Generator { model };
    let mut schemas = vec![
        ("level".to_owned(), generator.level()),
        ("precast".to_owned(), generator.project()),
        ("assets".to_owned(), assets()),
    ];
    for table in model.tables() {
        let (record, change) = generator.row(table);
        let marks = [PATCH, REMOVE, BASE, ABSTRACT].into_iter().chain(table.base_key.as_deref());
        let marks = Vec::from_iter(marks.map(|mark| json!({ "required": [mark] })));
        let either =
            |change, record| json!({ "if": { "anyOf": marks }, "then": change, "else": record });
        let whole_file = either(top_level(change.clone()), top_level(record.clone()));
        let schema = json!({ "if": { "type": "array" }, "then": { "items": either(change, record) }, "else": whole_file });
        schemas.push((format!("table.{}", file_stem(&table.record.name.id, model)), schema));
    }
    let finish = |(name, mut schema): (String, Json)| {
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        if !matches!(name.as_str(), "precast" | "assets") {
            schema["definitions"] = generator.definitions(&schema);
        }
        (format!("{name}.schema.json"), canonical(&to_value(schema)))
    };
    schemas.into_iter().map(finish).collect()
}

/// A table's id as part of a file's name. Windows allows no `:` there, and takes names that differ only in case for one.
fn file_stem(id: &str, model: &Model) -> String {
    let mut ids = model.tables().iter().map(|table| &table.record.name.id);
    let has_twin = ids.any(|other| other != id && other.eq_ignore_ascii_case(id));
    let escaped = |it: char| match it == ':' || (has_twin && it.is_ascii_uppercase()) {
        true => format!("%{:02X}", u32::from(it)),
        false => it.to_string(),
    };
    id.chars().map(escaped).collect()
}

/// The schemas are put together with `json!`, and written in the style of every other file.
fn to_value(json: Json) -> Value {
    match json {
        Json::Null => Value::Null,
        Json::Bool(boolean) => boolean.into(),
        Json::Number(number) => number.as_i128().map_or(number.as_f64().into(), Value::Integer),
        Json::String(text) => Value::Text(text),
        Json::Array(items) => Value::list(items.into_iter().map(to_value)),
        Json::Object(members) => {
            Value::object(members.into_iter().map(|(key, it)| (key, to_value(it))))
        }
    }
}

/// Adds the name of each entry of `definitions` that a schema refers to.
fn references(schema: &Json, names: &mut Vec<String>) {
    let name = schema.get("$ref").and_then(|it| it.as_str()?.strip_prefix(DEFINITIONS));
    names.extend(name.map(String::from));
    let members = schema.as_object().into_iter().flat_map(Map::values);
    members.chain(schema.as_array().into_iter().flatten()).for_each(|it| references(it, names));
}

fn assets() -> Json {
    let string = || json!({ "type": "string" });
    let properties = [
        ("file", string()),
        ("kind", string()),
        ("optional", json!({ "type": "boolean" })),
        ("placeholder", text(KEY)),
        ("pixels_per_unit", numbers(1, true)),
    ];
    let entry = json!({ "if": string(), "else": object(properties, &["file"]) });
    top_level(
        json!({ "type": "object", "patternProperties": { KEY: entry }, "additionalProperties": false }),
    )
}

impl Generator<'_> {
    /// A table's record, and one that is given in part: a patch, a removal or a relative.
    fn row(&self, table: &TableModel) -> (Json, Json) {
        let (model, record) = (self.model, &table.record);
        let keys = Vec::from_iter(table.keys.iter().map(|key| &*record.fields[key.index].name.id));
        let shared =
            record.fields.iter().enumerate().filter(|&(at, _)| Some(at) != record.flattened);
        let with = |more: &[&Field]| {
            let fields = Vec::from_iter(shared.clone().map(|it| it.1).chain(more.iter().copied()));
            let mut whole = self.fields(record, fields.iter().copied());
            for (id, _) in keys.iter().zip(&table.keys).filter(|(_, key)| !key.is_integer) {
                whole["properties"][id]["allOf"] = json!([{ "pattern": RECORD_KEY }]);
            }
            // A patch or a removal gives the key, and needs no other field.
            let mut change = whole.clone();
            change["required"] = json!(keys);
            for field in fields.iter().filter(|field| !keys.contains(&&*field.name.id)) {
                change["properties"][&field.name.id] =
                    described(self.change(&field.shape), &field.name);
            }
            [PATCH, REMOVE]
                .iter()
                .for_each(|flag| change["properties"][flag] = json!({ "const": true }));
            change["properties"][ABSTRACT] = json!({ "type": "boolean" });
            for key in [BASE].into_iter().chain(table.base_key.as_deref()) {
                change["properties"][key] = json!({ "type": ["string", "integer", "null"] });
            }
            (whole, change)
        };
        let Some(union) = model.shapes_of(record) else { return with(&[]) };
        let variants = union.variants.iter().map(|&variant| {
            let variant = &model.records()[variant];
            let (whole, change) = with(&Vec::from_iter(&variant.fields));
            ((&*variant.name.id, top_level(whole)), (&*variant.name.id, top_level(change)))
        });
        let (whole, change) = variants.unzip();
        let mut change = tagged(&union.tag, change);
        change["required"] = json!(keys);
        (tagged(&union.tag, whole), change)
    }

    /// The entries of `definitions` that a file's schema leads to.
    fn definitions(&self, schema: &Json) -> Json {
        let mut definitions = Map::new();
        let mut open = Vec::new();
        references(schema, &mut open);
        while let Some(name) = open.pop() {
            if !definitions.contains_key(&name)
                && let Some(entry) = self.named_type(&name).or_else(|| self.shared_by_kinds(&name))
            {
                references(&entry, &mut open);
                definitions.insert(name, entry);
            }
        }
        definitions.into()
    }

    fn project(&self) -> Json {
        let path = || json!({ "type": "string" });
        let tables = || self.model.tables().iter().map(|table| table.record.name.id.as_str());
        let key = json!({ "enum": ["member", "file"] });
        let entry = [("files", path()), ("at", text("^(/.*)?$")), ("key", key), ("sheet", path())];
        let files = json!({ "type": "array", "items": { "if": path(), "else": object(entry, &["files"]) } });
        let prefixed = object([("files", path()), ("prefix", text(KEY))], &["files"]);
        let levels = json!({ "type": "array", "items": { "if": path(), "else": prefixed } });
        let up_to = |most| json!({ "type": "integer", "minimum": 1, "maximum": most });
        let renames = json!({ "type": "object", "additionalProperties": text(RECORD_KEY) });
        let properties = [
            ("version", json!({ "const": 1 })),
            ("id", text(KEY)),
            ("schema", path()),
            ("extends", text(KEY)),
            ("start", text(KEY)),
            ("pixels_per_unit", numbers(1, true)),
            ("levels", levels),
            ("level_root", path()),
            ("tiled_project", path()),
            ("assets", path()),
            ("definitions", object(tables().map(|id| (id, files.clone())), &[])),
            ("renames", object(tables().map(|id| (id, renames.clone())), &[])),
            (
                "limits",
                object(Limit::ALL.iter().map(|limit| (limit.name(), up_to(limit.most()))), &[]),
            ),
        ];
        let mut project = top_level(object(properties, &["version", "id"]));
        project["oneOf"] = json!([{ "required": ["schema"] }, { "required": ["extends"] }]);
        project
    }
}
