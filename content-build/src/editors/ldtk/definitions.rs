//! An LDtk project's definitions, as a schema has them.

use std::collections::BTreeMap;

use precast_core::schema::{Count, Property, Range, Type, Vector};

use super::fields::{RECTANGLE, item_type};
use crate::editors::element::Element;
use crate::editors::vocabulary::{Owner, Vocabulary, choice, integer, list, named, text};

const TILE_TYPE: &str = "editor.rectangle";

pub(super) fn declare(definitions: Element<'_>, vocabulary: &mut Vocabulary) {
    let choices = |found: Element<'_>| {
        found.children("values", &[]).iter().map(|value| value.text_at("id")).collect()
    };
    let enums = [("enums", "LocalEnum"), ("externalEnums", "ExternEnum")].into_iter().flat_map(
        |(key, prefix)| {
            definitions.children(key, &[]).into_iter().map(move |found| {
                (format!("{prefix}.{}", found.text_at("identifier")), choices(found))
            })
        },
    );
    let enums = BTreeMap::from_iter(enums);
    let entities = definitions
        .children("entities", &[])
        .into_iter()
        .map(|entity| (Owner::class(&entity.text_at("identifier")), entity, "fieldDefs"));
    for (owner, holder, key) in entities.chain([(Owner::Level, definitions, "levelFields")]) {
        let fields = holder.children(key, &[]).into_iter();
        let properties = Vec::from_iter(
            fields.map(|field| property(field, owner == Owner::Level, &enums, vocabulary)),
        );
        vocabulary.declare(owner, holder.text_at("doc"), properties);
    }
}

fn property(
    field: Element<'_>,
    of_level: bool,
    enums: &BTreeMap<String, Vec<String>>,
    vocabulary: &mut Vocabulary,
) -> Property {
    let sort = field.text_at("__type");
    let bound = |key| field.get(key).and_then(Element::number);
    let (min, max) = (bound("min"), bound("max"));
    let range = match min.zip(max) {
        Some((min, max)) if min > max => Range::default(),
        _ => Range { min: min.map(Into::into), max: max.map(Into::into), ..Range::default() },
    };
    let mut property = Property::from(match item_type(&sort).unwrap_or(&sort) {
        "Bool" => Type::Boolean,
        "Int" => Type::Integer { bits: 32, signed: true, range },
        "Float" => Type::Number { bits: 32, range },
        "Point" => Type::Vector { sort: Vector::Vec2, range: Range::default() },
        "EntityRef" if of_level || field.flag_or("allowOutOfLevelRef", true) => {
            Type::FarEntity { requires: Vec::new() }
        }
        "EntityRef" => Type::Entity { requires: Vec::new() },
        "Tile" => {
            let properties = [named("tileset", text())]
                .into_iter()
                .chain(RECTANGLE.map(|key| named(key, integer(32, true))));
            vocabulary.declare(
                Owner::Type(TILE_TYPE.into()),
                "Part of a tileset's image, in pixels.".into(),
                properties.collect(),
            );
            Type::Record { of: TILE_TYPE.into(), boxed: false }
        }
        other => enums.get(other).map_or_else(text, |choices| choice(choices)),
    });
    property.optional = field.flag_or("canBeNull", false);
    if item_type(&sort).is_some() {
        property = list(
            property,
            Count { min: None, max: field.get("arrayMaxLength").and_then(Element::integer) },
        )
        .into();
    }
    (property.name.id, property.name.help) = (field.text_at("identifier"), field.text_at("doc"));
    property
}
