//! Custom properties, and the classes and enums that a project defines for them.

use crate::diagnostics::{Code, nearest_help, quoted};
use crate::editors::element::Element;
use crate::editors::sketch::{Content, Datum, Field, Target, Word};
use crate::editors::values::untyped;
use crate::editors::vocabulary::{Owner, Vocabulary};

const TYPES: [&str; 9] =
    ["string", "int", "float", "bool", "color", "file", "object", "class", "list"];

pub(super) fn read(holder: Element<'_>) -> Vec<Field> {
    let Some(list) = holder.child("properties") else { return Vec::new() };
    // Before Tiled 1.2, JSON had them as the members of an object.
    if list.node().is_some_and(|node| node.raw().starts_with('{')) {
        let Some(Datum { content: Content::Record(fields), .. }) = untyped(list) else {
            return Vec::new();
        };
        return fields;
    }
    list.items().filter_map(field).collect()
}

fn field(property: Element<'_>) -> Option<Field> {
    let name = property.object()?.need("name")?;
    Some(Field {
        name: Word { text: name.text()?.into(), place: name.place() },
        value: datum(property)?,
    })
}

fn datum(property: Element<'_>) -> Option<Datum> {
    let (sort, is_xml) = (property.text_at("type"), property.tag().is_some());
    // In XML, text of several lines is between the tags.
    let value = if is_xml {
        property.get("value").unwrap_or(property.content())
    } else {
        property.need("value")?
    };
    let content = match &*sort {
        "" if !is_xml => untyped(value)?.content,
        "" | "string" | "file" => Content::Text(value.text()?.into()),
        "int" => Content::Integer(value.integer()?),
        "float" => Content::Number(value.number()?),
        "bool" => Content::Boolean(value.flag()?),
        "color" => Content::Color(value.text()?.into()),
        "object" => Content::Link(
            Some(value.integer::<u32>()?)
                .filter(|&id| id != 0)
                .map(|id| Target { level: None, object: id.to_string() }),
        ),
        "class" if is_xml => Content::Record(read(property)),
        "class" => untyped(value.object()?)?.content,
        "list" => Content::List(
            if is_xml { property } else { value }
                .items()
                .filter_map(|item| datum(item.object()?))
                .collect(),
        ),
        _ => {
            return property.get("type")?.refuse(
                Code::EditorFile,
                format!("unknown property type {}", quoted(&sort)),
                nearest_help(&sort, TYPES),
            );
        }
    };
    let type_name = property.text_at("propertytype") + &property.text_at("propertyType");
    Some(Datum { place: value.place(), type_name, content })
}

/// Puts each of `over` in the place of its namesake. Two values of a class are merged member by member.
pub(super) fn overlay(fields: &mut Vec<Field>, over: Vec<Field>) {
    let inherited = fields.len();
    for field in over {
        match (
            fields[..inherited].iter_mut().find(|known| known.name.text == field.name.text),
            field,
        ) {
            (
                Some(Field { value: Datum { content: Content::Record(known), .. }, .. }),
                Field { value: Datum { content: Content::Record(members), .. }, .. },
            ) => overlay(known, members),
            (Some(known), field) => *known = field,
            (None, field) => fields.push(field),
        }
    }
}

/// Reads the classes and enums of a `.tiled-project`.
pub(in crate::editors) fn declare(project: Element<'_>, vocabulary: &mut Vocabulary) {
    let (enums, classes): (Vec<_>, Vec<_>) = project
        .children("propertyTypes", &[])
        .into_iter()
        .partition(|found| found.text_at("type") == "enum");
    for found in enums {
        let choices =
            found.get("values").into_iter().flat_map(Element::items).filter_map(Element::text);
        vocabulary.declare_enum(
            found.text_at("name"),
            choices.map(Into::into).collect(),
            found.flag_or("valuesAsFlags", false),
        );
    }
    for class in classes {
        let (name, members) = (
            class.text_at("name"),
            Vec::from_iter(class.children("members", &[]).into_iter().filter_map(field)),
        );
        let uses = Vec::from_iter(
            class.get("useAs").into_iter().flat_map(Element::items).filter_map(Element::text),
        );
        let is_for =
            |wanted: &[&str]| uses.is_empty() || uses.iter().any(|used| wanted.contains(&&**used));
        if is_for(&["map"]) {
            vocabulary.map_classes.insert(name.clone(), members.clone());
        }
        let owners = [
            is_for(&["object", "tile"]).then(|| Owner::class(&name)),
            is_for(&["property"]).then(|| Owner::of_type(&name)),
        ];
        owners
            .into_iter()
            .flatten()
            .for_each(|owner| vocabulary.declare_with_defaults(owner, &members));
    }
}
