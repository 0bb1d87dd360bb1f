//! Reads Tiled's custom properties, as a file writes them. `classes` adds their types and defaults.

use crate::diagnostics::LocatedText;
use crate::import::editors::element::{Element, untyped};
use crate::import::editors::scene::{Datum, Field, Payload, Target, TiledType};
use crate::source::JsonType;

const TYPES: [&str; 9] =
    ["string", "int", "float", "bool", "color", "file", "object", "class", "list"];

pub(super) fn read(parent: Element<'_>) -> Vec<Field> {
    let Some(list) = parent.child("properties") else { return Vec::new() };
    // Before Tiled 1.2, JSON had them as the members of an object.
    if list.is(JsonType::Object) { members(list) } else { list.items().filter_map(field).collect() }
}

pub(super) fn field(property: Element<'_>) -> Option<Field> {
    Some(Field::new(property.object()?.need("name")?.located_text()?, datum(property)?))
}

/// The members of a class's value in JSON, which do not say their types.
pub(super) fn members(value: Element<'_>) -> Vec<Field> {
    let field =
        |(name, value): (Element<'_>, _)| Some(Field::new(name.located_text()?, bare(value)?));
    value.members().filter_map(field).collect()
}

fn bare(value: Element<'_>) -> Option<Datum> {
    // Unlike a class's members, a list's items give their types, since they need not all be of one
    // type.
    let item = |item: Element<'_>| match item.get("type").and(item.member("value")) {
        Some(_) => datum(item),
        None => bare(item),
    };
    let payload = match value.node()?.json_type() {
        JsonType::Object => Payload::Record(members(value)),
        JsonType::Array => Payload::List(value.items().filter_map(item).collect()),
        _ => return untyped(value),
    };
    Some(Datum::new(value.place(), payload))
}

fn datum(property: Element<'_>) -> Option<Datum> {
    let type_name = property.text_at("type");
    let is_xml = property.tag().is_some();
    // Object types have a `default`, and in XML text of several lines is between the tags.
    let written = (property.get("value").or_else(|| property.get("default")))
        .or(is_xml.then(|| property.content()));
    let is_blank = |value: &Element<'_>| {
        (is_xml || value.is(JsonType::String))
            && value.text().is_some_and(|text| text.trim().is_empty())
    };
    // Tiled shows a property with no value as the zero of its type.
    let given = written.filter(|value| !is_blank(value));
    let text = || written.map_or(Some(String::new()), |value| Some(value.text()?.into()));
    let payload = match (&*type_name, written) {
        ("", Some(value)) if !is_xml => bare(value)?.payload,
        ("" | "string", _) => Payload::Text(text()?),
        ("file", _) => Payload::Path(text()?),
        ("color", _) => Payload::Color(text()?),
        ("int", _) => Payload::Integer(given.map_or(Some(0), Element::integer)?),
        ("float", _) => Payload::Number(given.map_or(Some(0.0), Element::number)?),
        ("bool", _) => Payload::Boolean(given.map_or(Some(false), Element::flag)?),
        ("object", _) => link(given.map_or(Some(0), Element::integer)?),
        ("class", _) if is_xml => Payload::Record(read(property)),
        ("class", _) => Payload::Record(match given {
            Some(value) => members(value.object()?),
            None => Vec::new(),
        }),
        ("list", _) => {
            let items = if is_xml { Some(property) } else { given };
            let items = items.into_iter().flat_map(Element::items);
            Payload::List(items.filter_map(|item| datum(item.object()?)).collect())
        }
        _ => return property.get("type")?.unknown("property type", &type_name, &TYPES),
    };
    Some(Datum {
        place: written.unwrap_or(property).place(),
        type_name: property.text_at("propertytype") + &property.text_at("propertyType"),
        tiled_type: TiledType::None,
        payload,
    })
}

/// A link to the object with this id, where 0 is none.
pub(super) fn link(id: u32) -> Payload {
    Payload::Link((id != 0).then(|| Target { level: None, object: id.to_string() }))
}

/// Adds each of `over` to `fields`, replacing any of the same name. As in Tiled, a class's value is
/// replaced whole.
pub(super) fn overlay(fields: &mut Vec<Field>, over: Vec<Field>) {
    let inherited = fields.len();
    for field in over {
        match fields[..inherited].iter_mut().find(|known| known.name.text == field.name.text) {
            Some(known) => *known = field,
            None => fields.push(field),
        }
    }
}

/// Roughly how much memory a copy of these fields takes.
pub(super) fn bytes(fields: &[Field]) -> usize {
    fn of(datum: &Datum) -> usize {
        let held = match &datum.payload {
            Payload::Text(text) | Payload::Color(text) | Payload::Path(text) => text.len(),
            Payload::Record(fields) => bytes(fields),
            Payload::List(items) => items.iter().map(of).sum(),
            _ => 0,
        };
        // A constant stands in for `size_of`, so that every platform refuses the same files.
        200 + datum.type_name.len() + held
    }
    fields.iter().map(|field| field.name.text.len() + of(&field.value)).sum()
}

/// The class of an object or a tile. Tiled 1.9 wrote `class` where every other version writes `type`.
pub(super) fn class(owner: Element<'_>) -> Option<LocatedText> {
    let mut names = ["type", "class"].into_iter().filter_map(|key| owner.get(key)?.located_text());
    names.find(|class| !class.text.is_empty())
}
