//! JSON Schemas, so that an editor completes and checks content. They cover the shape of a file;
//! references, duplicates and the game's rules need the compiler.

use precast_core::model::{Field, Floats, Form, Integer, Model, RecordShape, Shape, TextLimits};
use precast_core::schema::value::Value;
use precast_core::schema::{Count, Name};
use serde_json::{Map, Value as Json, json};

use super::ecma_pattern::ecma_pattern;
use crate::content::level::{self, Key, further_components};
use crate::conventions::{COLLISION, SETTINGS, kind_names, level_component, named_as_kind};
use crate::decode::{REPLACE, needed_fields};
use crate::json::canonical;
use crate::limits::Limit;

const SLUG: &str = "^[a-z0-9-]{1,64}$";
const KEY: &str = "^[A-Za-z0-9_.:-]{1,64}$";
/// Starts the name of a type as a patch gives it. No id has a `$`.
const PART: &str = "$patch.";
const KEY_OR_NONE: &str = "^[A-Za-z0-9_.:-]{0,64}$";

/// A file name and a draft-07 JSON Schema for each sort of file: `level`, each table, `precast`
/// (the project) and `assets`.
pub fn json_schemas(model: &Model) -> Vec<(String, String)> {
    let export = Export { model };
    let mut schemas = vec![
        ("level".to_owned(), export.level()),
        ("precast".to_owned(), export.project()),
        ("assets".to_owned(), assets()),
    ];
    for table in model.tables() {
        let mut record = export.record(&table.record);
        let key = &table.record.fields[table.key];
        if !matches!(key.shape.form, Form::Integer(_)) {
            record["properties"][&key.name.id]["allOf"] = json!([{ "pattern": KEY }]);
        }
        // A layer's patch or removal gives the key, and needs no other field.
        let mut change = record.clone();
        change["required"] = json!([key.name.id]);
        for field in table.record.fields.iter().filter(|field| field.name.id != key.name.id) {
            change["properties"][&field.name.id] =
                described(export.change(&field.shape), &field.name);
        }
        ["$patch", "$remove"]
            .iter()
            .for_each(|flag| change["properties"][flag] = json!({ "const": true }));
        let either = |change, record| json!({ "if": { "anyOf": [{ "required": ["$patch"] }, { "required": ["$remove"] }] }, "then": change, "else": record });
        let whole_file = either(top_level(change.clone()), top_level(record.clone()));
        let schema = json!({ "if": { "type": "array" }, "then": { "items": either(change, record) }, "else": whole_file });
        // `:` is allowed in an id, and not in a file name on Windows.
        schemas.push((format!("table.{}", table.record.name.id.replace(':', "%3A")), schema));
    }
    let finish = |(name, mut schema): (String, Json)| {
        schema["$schema"] = "http://json-schema.org/draft-07/schema#".into();
        if !matches!(name.as_str(), "precast" | "assets") {
            schema["definitions"] = export.named_types(name.starts_with("table."));
        }
        (format!("{name}.schema.json"), format!("{schema:#}\n"))
    };
    schemas.into_iter().map(finish).collect()
}

fn object<'a>(properties: impl IntoIterator<Item = (&'a str, Json)>, required: &[&str]) -> Json {
    let properties: Map<_, _> =
        properties.into_iter().map(|(key, schema)| (key.to_owned(), schema)).collect();
    json!({ "type": "object", "properties": properties, "required": required, "additionalProperties": false })
}

/// An object that needs all its properties.
fn complete<const N: usize>(properties: [(&str, Json); N]) -> Json {
    let required = properties.each_ref().map(|(key, _)| *key);
    object(properties, &required)
}

fn top_level(mut schema: Json) -> Json {
    schema["properties"]["$schema"] = json!({});
    schema
}

fn text(pattern: &str) -> Json {
    json!({ "type": "string", "pattern": pattern })
}

fn set_of(items: Json) -> Json {
    json!({ "type": "array", "items": items, "uniqueItems": true })
}

fn to_json(value: &Value) -> Json {
    serde_json::from_str(&canonical(value)).unwrap_or_default()
}

fn described(mut schema: Json, name: &Name) -> Json {
    for (key, words) in [("title", &name.label), ("description", &name.help)]
        .into_iter()
        .filter(|(_, words)| !words.is_empty())
    {
        schema[key] = words.as_str().into();
    }
    schema
}

fn counted(mut schema: Json, count: Count, noun: &str) -> Json {
    for (prefix, bound) in [("min", count.min), ("max", count.max)] {
        if let Some(bound) = bound {
            schema[format!("{prefix}{noun}")] = bound.into();
        }
    }
    schema
}

fn integer(integer: &Integer, size: usize) -> Json {
    let [min, max] = [integer.min, integer.max].map(|bound| to_json(&bound.into()));
    if size < 8 {
        return json!({ "type": "integer", "minimum": min, "maximum": max });
    }
    json!({ "type": ["integer", "string"], "minimum": min, "maximum": max, "pattern": if integer.min < 0 { "^-?[0-9]+$" } else { "^[0-9]+$" } })
}

fn floats(floats: &Floats) -> Json {
    let range = &floats.range;
    let most = if floats.width == 4 { 3.402_823_5e38 } else { f64::MAX };
    let mut number = json!({ "type": "number", "minimum": -most, "maximum": most });
    for (key, bound) in [
        ("minimum", &range.min),
        ("maximum", &range.max),
        ("exclusiveMinimum", &range.above),
        ("exclusiveMaximum", &range.below),
    ] {
        if let Some(bound) =
            bound.as_ref().filter(|bound| bound.as_f64().is_some_and(|bound| bound.abs() <= most))
        {
            number[key] = to_json(bound);
        }
    }
    if floats.lanes == 1 {
        number
    } else {
        json!({ "type": "array", "items": number, "minItems": floats.lanes, "maxItems": floats.lanes })
    }
}

fn numbers(lanes: usize, positive: bool) -> Json {
    floats(&level::measures(lanes, positive))
}

fn string(limits: &TextLimits, capacity: Option<usize>) -> Json {
    let max = limits.length.max.into_iter().chain(capacity.map(|bytes| bytes as u32)).min();
    let pattern = limits.pattern.as_deref().and_then(ecma_pattern);
    counted(
        pattern.as_deref().map_or(json!({ "type": "string" }), text),
        Count { max, ..limits.length },
        "Length",
    )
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

struct Export<'a> {
    model: &'a Model,
}

impl Export<'_> {
    fn project(&self) -> Json {
        let path = || json!({ "type": "string" });
        let tables = || self.model.tables().iter().map(|table| table.record.name.id.as_str());
        let files = json!({ "type": "array", "items": { "if": path(), "else": object([("files", path()), ("at", text("^(/.*)?$"))], &["files"]) } });
        let prefixed = object([("files", path()), ("prefix", text(KEY))], &["files"]);
        let levels = json!({ "type": "array", "items": { "if": path(), "else": prefixed } });
        let renames = json!({ "type": "object", "additionalProperties": text(KEY) });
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
                object(
                    Limit::ALL.iter().map(|limit| {
                        (
                            limit.name(),
                            json!({ "type": "integer", "minimum": 1, "maximum": limit.most() }),
                        )
                    }),
                    &[],
                ),
            ),
        ];
        let mut project = top_level(object(properties, &["version", "id"]));
        project["oneOf"] = json!([{ "required": ["schema"] }, { "required": ["extends"] }]);
        project
    }

    fn level(&self) -> Json {
        if let Some(own) = level_component(self.model) {
            return top_level(self.record(&self.model.components()[own].record));
        }
        let point = || numbers(2, false);
        let modes = &self.model.schema().modes;
        let bounds = complete([("min", point()), ("max", point())]);
        let camera = complete([("center", point()), ("vertical_extent", numbers(1, true))]);
        let fixed = complete([
            ("id", text(SLUG)),
            ("shape", json!({ "const": "box" })),
            ("center", point()),
            ("half_extent", numbers(2, true)),
        ]);
        let mut level = complete([
            ("version", json!({ "const": 1 })),
            ("id", text(SLUG)),
            ("seed", integer(&Integer { signed: false, min: 0, max: u64::MAX.into() }, 8)),
            ("settings", complete([("bounds", bounds), ("camera", camera)])),
            ("collision", json!({ "type": "array", "items": fixed })),
            ("entities", json!({ "type": "array", "items": self.entity() })),
        ]);
        level["properties"]["mode"] =
            if modes.is_empty() { false.into() } else { json!({ "enum": modes }) };
        let cell = integer(&Integer { signed: false, min: 0, max: u32::MAX.into() }, 4);
        let rows = json!({ "type": "array", "items": { "type": "array", "items": cell } });
        let [id, origin, size] =
            [("id", text(SLUG)), ("origin", point()), ("cell_size", numbers(2, true))];
        let legend = json!({ "type": "object", "propertyNames": { "minLength": 1, "maxLength": 1 }, "additionalProperties": cell });
        let drawn = complete([
            id.clone(),
            origin.clone(),
            size.clone(),
            ("map", json!({ "type": "string" })),
            ("legend", legend),
        ]);
        let grid = json!({ "if": { "required": ["map"] }, "then": drawn, "else": complete([id, origin, size, ("rows", rows)]) });
        level["properties"]["grids"] = json!({ "type": "array", "items": grid });
        level["properties"]["preload"] = set_of(text(KEY));
        json!({ "if": { "required": ["schema"] }, "then": self.world_record(&level["properties"]), "else": top_level(level) })
    }

    /// `parts` are the properties of the level form, which the built-in components share.
    fn world_record(&self, parts: &Json) -> Json {
        let model = self.model;
        let uuid = || {
            text(
                "^[0-9A-Fa-f]{8}-[0-9A-Fa-f]{4}-4[0-9A-Fa-f]{3}-[89ABab][0-9A-Fa-f]{3}-[0-9A-Fa-f]{12}$",
            )
        };
        let view = &parts["settings"]["properties"];
        let fixed = &parts["collision"]["items"]["properties"];
        let settings =
            ["seed", "mode", "preload", "grids"].map(|key| (key, parts[key].clone())).into_iter();
        let settings = settings
            .chain(["bounds", "camera"].map(|key| (key, view[key].clone())))
            .chain([("id", text(KEY))]);
        let built_in = [
            (SETTINGS, object(settings, &[])),
            (
                COLLISION,
                complete(["shape", "center", "half_extent"].map(|key| (key, fixed[key].clone()))),
            ),
        ];
        let authored =
            model.components().iter().enumerate().filter(|(_, component)| !component.runtime);
        let components = object(
            authored
                .map(|(at, component)| (&*component.record.name.id, self.component(at)))
                .chain(built_in),
            &[],
        );
        let kind = if model.kinds().is_empty() {
            false.into()
        } else {
            json!({ "enum": Vec::from_iter(model.kinds().iter().map(|kind| &kind.id)) })
        };
        let record = |version: u32, ids: &[&'static str], document: &[&'static str]| {
            let own = ids.iter().map(|&id| (id, if id == "uuid" { uuid() } else { text(KEY) }));
            let shared = [
                ("name", json!({ "type": "string" })),
                ("kind", kind.clone()),
                ("tags", set_of(text(KEY))),
                ("components", components.clone()),
            ];
            let entities = json!({ "type": "array", "items": object(own.chain(shared), &[ids, &["components"]].concat()) });
            let members = [
                ("version", json!({ "const": version })),
                ("schema", json!({ "const": model.schema().id })),
                ("entities", entities),
            ];
            let required = [&["version", "schema", "entities"], document].concat();
            top_level(object(
                members.into_iter().chain(document.iter().map(|&key| (key, uuid()))),
                &required,
            ))
        };
        json!({ "if": { "properties": { "version": { "const": 2 } } }, "then": record(2, &["uuid", "label"], &["document"]), "else": record(1, &["id"], &[]) })
    }

    fn entity(&self) -> Json {
        let kinds = kind_names(self.model).map(|(id, kind)| (id, self.kind(kind)));
        tagged("kind", kinds.collect())
    }

    fn kind(&self, kind: usize) -> Json {
        let model = self.model;
        let named = named_as_kind(self.model, kind);
        let has = |component: usize| match model.kinds().get(kind) {
            Some(kind) => kind.components.contains(&component),
            None => {
                model.components()[component].required
                    || Key::of(model, named, component) != Key::Components
            }
        };
        let is_needed = |&component: &usize| {
            has(component) && needed_fields(&model.components()[component]).next().is_some()
        };
        let id = |component: usize| model.components()[component].record.name.id.as_str();
        let further = further_components(model, level::Form::Level, kind);
        let needed: Vec<_> = further.iter().copied().filter(is_needed).map(id).collect();
        let transform = model.transform().filter(|&component| has(component));
        let named = named.filter(|&named| Some(named) != model.transform());

        let mut properties = vec![
            ("id", text(SLUG)),
            ("tags", set_of(text(KEY))),
            ("properties", named.map_or(object([], &[]), |named| self.component(named))),
            (
                "components",
                object(
                    further.iter().map(|&component| (id(component), self.component(component))),
                    &needed,
                ),
            ),
        ];
        properties.extend(transform.map(|transform| ("transform", self.component(transform))));
        let required = [
            Some("id"),
            transform.map(|_| "transform"),
            named.filter(is_needed).map(|_| "properties"),
            needed.first().map(|_| "components"),
        ];
        object(properties, &required.into_iter().flatten().collect::<Vec<_>>())
    }

    /// Inherited fields are required only where no definition is named.
    fn component(&self, component: usize) -> Json {
        let component = &self.model.components()[component];
        let mut schema = self.record(&component.record);
        let Some(inherits) = &component.inherits else { return schema };
        let fields = component.record.fields.iter().zip(&inherits.offsets);
        let own: Vec<_> = fields
            .filter(|(field, offset)| offset.is_none() && !field.may_be_left_out())
            .map(|(field, _)| &field.name.id)
            .collect();
        let all = std::mem::replace(&mut schema["required"], json!(own));
        let source = &component.record.fields[inherits.source];
        let required = if source.default.is_some() { json!([]) } else { json!([source.name.id]) };
        schema["if"] = json!({ "required": required, "properties": { &source.name.id: { "not": { "type": "null" } } } });
        schema["else"] = json!({ "required": all });
        schema
    }

    fn record(&self, record: &RecordShape) -> Json {
        let property = |field: &Field| {
            let mut schema = described(self.shape(&field.shape), &field.name);
            if let Some(default) = &field.default {
                schema["default"] = to_json(default);
            }
            schema
        };
        let required: Vec<_> = record
            .fields
            .iter()
            .filter(|field| !field.may_be_left_out())
            .map(|field| field.name.id.as_str())
            .collect();
        described(
            object(
                record.fields.iter().map(|field| (field.name.id.as_str(), property(field))),
                &required,
            ),
            &record.name,
        )
    }

    /// What a patch may give for a value. Whether a new record is complete needs the base, and so the compiler.
    fn change(&self, shape: &Shape) -> Json {
        let whole = complete([(REPLACE, self.shape(shape))]);
        json!({ "if": { "type": "object", "required": [REPLACE] }, "then": whole, "else": self.part(shape) })
    }

    fn part(&self, shape: &Shape) -> Json {
        let model = self.model;
        let named = |name: &Name| json!({ "$ref": format!("#/definitions/{PART}{}", name.id) });
        match &shape.form {
            Form::Record(record) => named(&model.records()[*record].name),
            Form::Union(union) => named(&model.unions()[*union].name),
            Form::Boxed { pool } => self.part(&model.pools()[*pool].item),
            Form::Map { pool, .. } => {
                json!({ "type": "object", "additionalProperties": self.change(&model.pools()[*pool].item) })
            }
            Form::Optional(inner) => {
                json!({ "if": { "type": "object" }, "then": self.part(inner), "else": self.shape(shape) })
            }
            _ => self.shape(shape),
        }
    }

    /// Any members of a named type.
    fn part_of_named(&self, shape: &Shape) -> Json {
        let members = |record: usize| {
            let fields = self.model.records()[record].fields.iter();
            object(
                fields.map(|it| (&*it.name.id, described(self.change(&it.shape), &it.name))),
                &[],
            )
        };
        match shape.form {
            Form::Record(record) => members(record),
            Form::Union(union) => {
                let union = &self.model.unions()[union];
                let variant = |&at: &usize| (&*self.model.records()[at].name.id, members(at));
                let mut schema = tagged(&union.tag, union.variants.iter().map(variant).collect());
                schema["required"] = json!([]);
                schema
            }
            _ => false.into(),
        }
    }

    /// With `parts`, also each type as a patch may give it.
    fn named_types(&self, parts: bool) -> Json {
        let model = self.model;
        let mut types = Map::new();
        for id in model.schema().stored().types.into_iter().map(|named| named.record.name.id) {
            let schema = match model.named(&id).map(|shape| &shape.form) {
                Some(Form::Record(record)) => self.record(&model.records()[*record]),
                Some(Form::Union(union)) => {
                    let union = &model.unions()[*union];
                    let variants = union.variants.iter().map(|&variant| &model.records()[variant]);
                    described(
                        tagged(
                            &union.tag,
                            variants
                                .map(|variant| (variant.name.id.as_str(), self.record(variant)))
                                .collect(),
                        ),
                        &union.name,
                    )
                }
                _ => continue,
            };
            if let Some(shape) = model.named(&id).filter(|_| parts) {
                types.insert(format!("{PART}{id}"), self.part_of_named(shape));
            }
            types.insert(id, schema);
        }
        types.into()
    }

    fn shape(&self, shape: &Shape) -> Json {
        let model = self.model;
        // Draft 7 ignores whatever stands beside a `$ref`.
        let named =
            |name: &Name| json!({ "allOf": [{ "$ref": format!("#/definitions/{}", name.id) }] });
        let list = |item: &Shape, count, unique: bool| {
            counted(
                json!({ "type": "array", "items": self.shape(item), "uniqueItems": unique }),
                count,
                "Items",
            )
        };
        match &shape.form {
            Form::Boolean => json!({ "type": "boolean" }),
            Form::Integer(range) => integer(range, shape.size),
            Form::Floats(lanes) => floats(lanes),
            Form::Uuid => text("^[0-9A-Fa-f]{8}(-[0-9A-Fa-f]{4}){3}-[0-9A-Fa-f]{12}$"),
            Form::Text(limits) => string(limits, None),
            Form::SmallText(limits) => string(limits, Some(shape.size - 1)),
            Form::Enum(choices) => json!({ "enum": choices.ids }),
            Form::Entity { .. } | Form::Asset { .. } | Form::Level => text(KEY),
            Form::FarEntity { .. } => text("^[A-Za-z0-9_.:-]{1,64}/[A-Za-z0-9_.:-]{1,64}$"),
            Form::Definition { table } => {
                let table = &model.tables()[*table];
                self.shape(&table.record.fields[table.key].shape)
            }
            Form::Record(record) => named(&model.records()[*record].name),
            Form::Union(union) => named(&model.unions()[*union].name),
            Form::Boxed { pool } => self.shape(&model.pools()[*pool].item),
            Form::List { pool, count, unique } => list(&model.pools()[*pool].item, *count, *unique),
            Form::SmallList { item, capacity, count, unique } => list(
                item,
                Count { max: count.max.into_iter().chain([*capacity as u32]).min(), ..*count },
                *unique,
            ),
            Form::Array { item, length } => {
                list(item, Count { min: Some(*length as u32), max: Some(*length as u32) }, false)
            }
            Form::Map { pool, count } => counted(
                json!({ "type": "object", "additionalProperties": self.shape(&model.pools()[*pool].item) }),
                *count,
                "Properties",
            ),
            Form::Optional(inner) => {
                let given = match inner.form {
                    Form::Entity { .. } | Form::Asset { .. } => text(KEY_OR_NONE),
                    Form::FarEntity { .. } => {
                        json!({ "anyOf": [self.shape(inner), { "const": "" }] })
                    }
                    _ => self.shape(inner),
                };
                json!({ "anyOf": [given, { "type": "null" }] })
            }
        }
    }
}

/// An object whose `tag` chooses its schema. `if` gives editors better messages than `oneOf`.
fn tagged(tag: &str, variants: Vec<(&str, Json)>) -> Json {
    if variants.is_empty() {
        return false.into();
    }
    let names: Vec<_> = variants.iter().map(|(name, _)| *name).collect();
    let cases = variants.into_iter().map(|(name, mut schema)| {
        schema["properties"][tag] = json!({});
        json!({ "if": { "properties": { tag: { "const": name } }, "required": [tag] }, "then": schema })
    });
    json!({ "type": "object", "properties": { tag: { "enum": names } }, "required": [tag], "allOf": cases.collect::<Vec<_>>() })
}
