//! Turns an LDtk project's definitions into the properties of a schema, for `precast init`.

use std::collections::BTreeMap;

use precast_core::schema::{Count, Property, Range, Type, Vector};

use super::fields::{RECTANGLE, item_type};
use crate::import::editors::element::Element;
use crate::import::editors::infer::InferredTypes;
use crate::import::editors::infer::types::{Owner, choice, integer, list, named, text};

const TILE_TYPE: &str = "editor.rectangle";

pub(super) fn declare(definitions: Element<'_>, inferred: &mut InferredTypes) {
    let choices = |found: Element<'_>| {
        found.children("values", &[]).iter().map(|value| value.text_at("id")).collect()
    };
    let mut enums = BTreeMap::new();
    for (key, prefix) in [("enums", "LocalEnum"), ("externalEnums", "ExternEnum")] {
        for found in definitions.children(key, &[]) {
            enums.insert(format!("{prefix}.{}", found.text_at("identifier")), choices(found));
        }
    }
    let entities = definitions.children("entities", &[]).into_iter();
    let entities = entities.map(|it| (Owner::class(&it.text_at("identifier")), it, "fieldDefs"));
    for (owner, parent, key) in entities.chain([(Owner::Level, definitions, "levelFields")]) {
        let fields = parent.children(key, &[]).into_iter();
        let properties = Vec::from_iter(
            fields.map(|field| property(field, owner == Owner::Level, &enums, inferred)),
        );
        inferred.declare(owner, parent.text_at("doc"), properties);
    }
}

fn property(
    field: Element<'_>,
    of_level: bool,
    enums: &BTreeMap<String, Vec<String>>,
    inferred: &mut InferredTypes,
) -> Property {
    let type_name = field.text_at("__type");
    let bound = |key| field.get(key).and_then(Element::number);
    let (min, max) = (bound("min"), bound("max"));
    let range = match min.zip(max) {
        Some((min, max)) if min > max => Range::default(),
        _ => Range { min: min.map(Into::into), max: max.map(Into::into), ..Range::default() },
    };
    let mut property = Property::from(match item_type(&type_name).unwrap_or(&type_name) {
        "Bool" => Type::Boolean,
        "Int" => Type::Integer { bits: 32, signed: true, range },
        "Float" => Type::Number { bits: 32, range },
        "Point" => Type::Vector { sort: Vector::Vec2, range: Range::default() },
        "EntityRef" if of_level || field.flag_or("allowOutOfLevelRef", true) => {
            Type::FarEntity { requires: Vec::new() }
        }
        "EntityRef" => Type::Entity { requires: Vec::new() },
        "Tile" => {
            let mut properties = vec![named("tileset", text())];
            properties.extend(RECTANGLE.map(|key| named(key, integer(32, true))));
            let help = "Part of a tileset's image, in pixels.";
            inferred.declare(Owner::Type(TILE_TYPE.into()), help.into(), properties);
            Type::Record { of: TILE_TYPE.into(), boxed: false }
        }
        other => enums.get(other).map_or_else(text, |choices| choice(choices)),
    });
    property.optional = field.flag_or("canBeNull", false);
    if item_type(&type_name).is_some() {
        let max = field.get("arrayMaxLength").and_then(Element::integer);
        property = list(property, Count { min: None, max }).into();
    }
    (property.name.id, property.name.help) = (field.text_at("identifier"), field.text_at("doc"));
    property
}
