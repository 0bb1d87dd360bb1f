//! The JSON Schema of a level, in each of its formats.

use precast_core::model::Integer;
use serde_json::{Map, Value as Json, json};

use super::build::{
    KEY, SLUG, complete, defined, integer, numbers, object, set_of, tagged, text, top_level,
};
use super::types::Generator;
use crate::compile::level::EntityKey;
use crate::decode::needed_fields;
use crate::source::conventions::{
    COLLISION, PATCH, REMOVE, SETTINGS, addable_components, kind_names, may_be_added, named_as_kind,
};

/// Names under `definitions`. No id has a `$`, so they cannot clash with a type's.
const COMPONENT: &str = "$component.";
const ADDABLE: &str = "$addable";
const ADDABLE_IDS: &str = "$addable-ids";

impl Generator<'_> {
    pub fn level(&self) -> Json {
        if let Some(own) = self.model.level_component() {
            return top_level(self.record(&self.model.components()[own].record));
        }
        let point = || numbers(2, false);
        let modes = &self.model.schema().modes;
        let bounds = complete([("min", point()), ("max", point())]);
        let camera = complete([("center", point()), ("vertical_extent", numbers(1, true))]);
        let solid = complete([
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
            ("collision", json!({ "type": "array", "items": solid })),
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
        let whole = json!({ "if": { "required": ["schema"] }, "then": self.world_record(&level["properties"]), "else": top_level(level) });
        json!({ "if": { "required": [PATCH] }, "then": top_level(self.level_patch(cell)), "else": whole })
    }

    /// Only the compiler, which has the base, knows the kind of an entity that is changed, and so its `properties`.
    fn level_patch(&self, cell: Json) -> Json {
        let flag = || json!({ "const": true });
        let authored = self.model.components().iter().filter(|it| !it.runtime);
        let part = |record| json!({ "anyOf": [self.part_of_record(record), { "type": "null" }] });
        let components = object(authored.map(|it| (&*it.record.name.id, part(&it.record))), &[]);
        let fields = || json!({ "type": "object" });
        let change = [
            ("id", text(KEY)),
            (PATCH, flag()),
            (REMOVE, flag()),
            ("kind", text(KEY)),
            ("transform", fields()),
            ("properties", fields()),
            ("components", components),
            ("tags", set_of(text(KEY))),
        ];
        let is_change = json!({ "anyOf": [{ "required": [PATCH] }, { "required": [REMOVE] }] });
        let entity =
            json!({ "if": is_change, "then": object(change, &["id"]), "else": self.entity() });
        let list = |items: Json| json!({ "type": "array", "items": items });
        let at = json!({ "type": "array", "items": cell, "minItems": 2, "maxItems": 2 });
        let rows = list(list(json!({ "anyOf": [cell, { "type": "null" }] })));
        let stamp = complete([("id", json!({ "type": "string" })), ("at", at), ("rows", rows)]);
        let properties = [
            ("version", json!({ "const": 1 })),
            ("id", text(KEY)),
            (PATCH, flag()),
            ("entities", list(entity)),
            ("grids", list(stamp)),
        ];
        object(properties, &["version", "id"])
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
        let solid = &parts["collision"]["items"]["properties"];
        let settings =
            ["seed", "mode", "preload", "grids"].map(|key| (key, parts[key].clone())).into_iter();
        let settings = settings
            .chain(["bounds", "camera"].map(|key| (key, view[key].clone())))
            .chain([("id", text(KEY))]);
        let solid = ["shape", "center", "half_extent"].map(|key| (key, solid[key].clone()));
        let built_in = [(SETTINGS, object(settings, &[])), (COLLISION, complete(solid))];
        let authored = model.components().iter().enumerate().filter(|(_, it)| !it.runtime);
        let authored = authored.map(|(at, it)| (&*it.record.name.id, self.reference(at)));
        let components = object(authored.chain(built_in), &[]);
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
            let document = document.iter().map(|&key| (key, uuid()));
            top_level(object(members.into_iter().chain(document), &required))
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
        let mut own = match model.kinds().get(kind) {
            Some(kind) => kind.components.clone(),
            None => {
                let required = model.required_components().iter().copied();
                let required = required.filter(|&component| may_be_added(model, component));
                required.chain(model.transform()).chain(named).collect()
            }
        };
        own.sort_unstable();
        let transform = model.transform().filter(|component| own.contains(component));
        own.retain(|&component| {
            !model.components()[component].runtime
                && EntityKey::of(model, named, component) == EntityKey::Components
        });
        let named = named.filter(|&named| Some(named) != model.transform());
        let is_needed =
            |&component: &usize| needed_fields(&model.components()[component]).next().is_some();
        let id = |component: usize| model.components()[component].record.name.id.as_str();
        let needed: Vec<_> = own.iter().copied().filter(is_needed).map(id).collect();
        let mut components = object(own.iter().map(|&at| (id(at), self.reference(at))), &needed);
        if self.addable().next().is_some() {
            // Listing these with each kind would make the file grow with kinds times components.
            let own_ids = own.iter().map(|&component| json!({ "const": id(component) }));
            components["propertyNames"] =
                json!({ "anyOf": Vec::from_iter(own_ids.chain([defined(ADDABLE_IDS)])) });
            components["allOf"] = json!([defined(ADDABLE)]);
            components["additionalProperties"] = true.into();
            named.into_iter().for_each(|named| components["properties"][id(named)] = false.into());
        }

        let mut properties = vec![
            ("id", text(SLUG)),
            ("tags", set_of(text(KEY))),
            ("properties", named.map_or(object([], &[]), |named| self.reference(named))),
            ("components", components),
        ];
        properties.extend(transform.map(|transform| ("transform", self.reference(transform))));
        let required = [
            Some("id"),
            transform.map(|_| "transform"),
            named.filter(is_needed).map(|_| "properties"),
            needed.first().map(|_| "components"),
        ];
        object(properties, &required.into_iter().flatten().collect::<Vec<_>>())
    }

    /// The components that an entity of any kind may list under `components`.
    fn addable(&self) -> impl Iterator<Item = usize> {
        addable_components(self.model).filter(|&at| Some(at) != self.model.transform())
    }

    /// The entry of `definitions` for a component, or for those that any kind may add.
    pub fn shared_by_kinds(&self, name: &str) -> Option<Json> {
        let id = |component: usize| self.model.components()[component].record.name.id.clone();
        Some(match name {
            ADDABLE => {
                json!({ "properties": Map::from_iter(self.addable().map(|at| (id(at), self.reference(at)))) })
            }
            ADDABLE_IDS => json!({ "enum": Vec::from_iter(self.addable().map(id)) }),
            _ => self.component(self.model.component(name.strip_prefix(COMPONENT)?)?),
        })
    }

    fn reference(&self, component: usize) -> Json {
        defined(&format!("{COMPONENT}{}", self.model.components()[component].record.name.id))
    }

    /// Inherited fields are required only where no definition is named.
    fn component(&self, component: usize) -> Json {
        let component = &self.model.components()[component];
        let mut schema = self.record(&component.record);
        let Some(inherits) = &component.inherits else { return schema };
        let fields = component.record.fields.iter().enumerate();
        let own: Vec<_> = fields
            .filter(|(index, field)| !inherits.covers(*index) && !field.may_be_left_out())
            .map(|(_, field)| &field.name.id)
            .collect();
        let all = std::mem::replace(&mut schema["required"], json!(own));
        let source = &component.record.fields[inherits.source];
        let required = if source.default.is_some() { json!([]) } else { json!([source.name.id]) };
        schema["if"] = json!({ "required": required, "properties": { &source.name.id: { "not": { "type": "null" } } } });
        schema["else"] = json!({ "required": all });
        schema
    }
}
