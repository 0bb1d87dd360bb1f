//! Custom properties, as a file writes them.

use crate::diagnostics::{Code, nearest_help, quoted};
use crate::editors::element::Element;
use crate::editors::sketch::{Content, Datum, Definition, Field, Target, Word};
use crate::editors::values::untyped;
use crate::source::Sort;

const TYPES: [&str; 9] =
    ["string", "int", "float", "bool", "color", "file", "object", "class", "list"];

pub(super) fn read(holder: Element<'_>) -> Vec<Field> {
    let Some(list) = holder.child("properties") else { return Vec::new() };
    // Before Tiled 1.2, JSON had them as the members of an object.
    if is(list, Sort::Object) { members(list) } else { list.items().filter_map(field).collect() }
}

fn is(value: Element<'_>, sort: Sort) -> bool {
    value.node().is_some_and(|node| node.sort() == sort)
}

pub(super) fn field(property: Element<'_>) -> Option<Field> {
    Some(Field::new(word(property.object()?.need("name")?)?, datum(property)?))
}

fn word(name: Element<'_>) -> Option<Word> {
    Some(Word { text: name.text()?.into(), place: name.place() })
}

/// The members of a class's value in JSON, which do not say their types.
pub(super) fn members(value: Element<'_>) -> Vec<Field> {
    let field = |(name, value)| Some(Field::new(word(name)?, bare(value)?));
    value.members().filter_map(field).collect()
}

fn bare(value: Element<'_>) -> Option<Datum> {
    // A list's items do say theirs, since they need not be of one type.
    let item = |item: Element<'_>| match item.get("type").and(item.member("value")) {
        Some(_) => datum(item),
        None => bare(item),
    };
    let content = match value.node()?.sort() {
        Sort::Object => Content::Record(members(value)),
        Sort::Array => Content::List(value.items().filter_map(item).collect()),
        _ => return untyped(value),
    };
    Some(Datum::new(value.place(), content))
}

fn datum(property: Element<'_>) -> Option<Datum> {
    let sort = property.text_at("type");
    let is_xml = property.tag().is_some();
    // Object types have a `default`, and in XML text of several lines is between the tags.
    let written = (property.get("value").or_else(|| property.get("default")))
        .or(is_xml.then(|| property.content()));
    let is_blank = |value: &Element<'_>| {
        (is_xml || is(*value, Sort::String))
            && value.text().is_some_and(|text| text.trim().is_empty())
    };
    // Tiled shows a property with no value as the zero of its type.
    let given = written.filter(|value| !is_blank(value));
    let text = || written.map_or(Some(String::new()), |value| Some(value.text()?.into()));
    let content = match (&*sort, written) {
        ("", Some(value)) if !is_xml => bare(value)?.content,
        ("" | "string", _) => Content::Text(text()?),
        ("file", _) => Content::Path(text()?),
        ("color", _) => Content::Color(text()?),
        ("int", _) => Content::Integer(given.map_or(Some(0), Element::integer)?),
        ("float", _) => Content::Number(given.map_or(Some(0.0), Element::number)?),
        ("bool", _) => Content::Boolean(given.map_or(Some(false), Element::flag)?),
        ("object", _) => link(given.map_or(Some(0), Element::integer)?),
        ("class", _) if is_xml => Content::Record(read(property)),
        ("class", _) => Content::Record(match given {
            Some(value) => members(value.object()?),
            None => Vec::new(),
        }),
        ("list", _) => {
            let items = if is_xml { Some(property) } else { given };
            let items = items.into_iter().flat_map(Element::items);
            Content::List(items.filter_map(|item| datum(item.object()?)).collect())
        }
        _ => {
            return property.get("type")?.refuse(
                Code::EditorFile,
                format!("unknown property type {}", quoted(&sort)),
                nearest_help(&sort, TYPES),
            );
        }
    };
    Some(Datum {
        place: written.unwrap_or(property).place(),
        type_name: property.text_at("propertytype") + &property.text_at("propertyType"),
        definition: Definition::None,
        content,
    })
}

/// A link to the object with this id, where 0 is none.
pub(super) fn link(id: u32) -> Content {
    Content::Link((id != 0).then(|| Target { level: None, object: id.to_string() }))
}

/// Puts each of `over` in the place of its namesake. As in Tiled, a class's value is replaced whole.
pub(super) fn overlay(fields: &mut Vec<Field>, over: Vec<Field>) {
    let inherited = fields.len();
    for field in over {
        match fields[..inherited].iter_mut().find(|known| known.name.text == field.name.text) {
            Some(known) => *known = field,
            None => fields.push(field),
        }
    }
}

/// Roughly the memory that a copy of these takes.
pub(super) fn bytes(fields: &[Field]) -> usize {
    fn of(datum: &Datum) -> usize {
        let held = match &datum.content {
            Content::Text(text) | Content::Color(text) | Content::Path(text) => text.len(),
            Content::Record(fields) => bytes(fields),
            Content::List(items) => items.iter().map(of).sum(),
            _ => 0,
        };
        // Not `size_of`, so that every platform refuses the same files.
        200 + datum.type_name.len() + held
    }
    fields.iter().map(|field| field.name.text.len() + of(&field.value)).sum()
}
