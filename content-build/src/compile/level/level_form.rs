//! The first pass over the entities of the level form, which finds the id and the archetype of
//! each.

use foldhash::HashMap;
use precast_core::model::Model;

use super::format::{KEYS, REQUIRED_KEYS};
use super::outline::UnsortedEntities;
use crate::decode::{Archetype, BlobBuilder, Decoder, EntityIndex, Scope};
use crate::diagnostics::{Code, Fault, Span, quoted, schema_help};
use crate::source::conventions::{
    addable_components, find_kind, kind_names, may_be_added, needed_components,
};
use crate::source::{Extent, JsonType, Node, Reader, Tree};

/// An entity of no known kind is reported and left out.
pub(super) fn read(
    entities: impl Iterator<Item = Span>,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> UnsortedEntities {
    let mut tree = Tree::default();
    let source = reader.source;
    let model = scope.model;
    let mut unsorted = UnsortedEntities::default();
    // Whether an entity's `components` can add to those of its kind.
    let vary = addable_components(model).next().is_some();
    // Each kind that has been named, and the archetype of an entity that lists no extra components.
    let mut kinds = HashMap::<String, (usize, Option<u32>)>::default();
    for span in entities {
        let [id, kind] = tree.peek(&source.text, span, ["id", "kind"]).map(|node| node?.string());
        let name = kind.unwrap_or_default();
        let known = match kinds.get_mut(&*name) {
            Some(known) => Some(known),
            None => {
                find_kind(model, &name).map(|kind| kinds.entry(name.into()).or_insert((kind, None)))
            }
        };
        let Some(&mut (kind, ref mut plain)) = known else {
            unsorted.unread.add_words(id.as_deref().unwrap_or(span.of(&source.text)));
            refuse(tree.read(&source.text, span, Extent::ALL), scope, reader);
            continue;
        };
        if id.is_none() {
            unsorted.unread.add_words(span.of(&source.text));
        }
        unsorted.ids.push(&id.unwrap_or_default());
        let extra = vary.then(|| tree.read(&source.text, span, Extent::depth(2)).get("components"));
        let number = match extra.flatten() {
            Some(extra) => unsorted.archetype(archetype(model, kind, Some(extra))),
            None => *plain.get_or_insert_with(|| unsorted.archetype(archetype(model, kind, None))),
        };
        unsorted.entities.push((span, number));
    }
    unsorted
}

/// Reports why an entity has no known kind, and checks what does not depend on its kind.
fn refuse(entity: Node<'_>, scope: &Scope<'_>, reader: &mut Reader<'_>) {
    let [id, kind, transform, ..] = reader.fields(entity, KEYS, REQUIRED_KEYS);
    id.and_then(|id| reader.slug(id));
    if let Some((node, name)) =
        kind.and_then(|node| Some((node, reader.string(node, "a kind, as a string")?)))
    {
        reader.report(node.span(), |place| {
            let help = schema_help(&name, kind_names(scope.model).map(|(id, _)| id));
            Fault::new(Code::UnknownKind, place, format!("unknown kind {}", quoted(&name)))
                .help(help)
        });
    }
    if let Some((node, component)) = transform.zip(scope.model.transform()) {
        let component = &scope.model.components()[component];
        let mut blob = BlobBuilder::new(scope, 0);
        let mut anyone = EntityIndex::default();
        anyone.ids.unread.add_words(node.raw());
        let reader = Reader::new(reader.source, reader.faults);
        Decoder::new(reader, Some(&anyone), &mut blob).check_component(component, node);
    }
}

fn archetype(model: &Model, kind: usize, extra: Option<Node<'_>>) -> Archetype {
    let named =
        extra.into_iter().flat_map(Node::members).map(|(key, _)| model.component(&key.string()?));
    let is_incomplete = extra.is_some_and(|extra| extra.json_type() != JsonType::Object)
        || named.clone().any(|component| component.is_none());
    let mut components: Vec<_> =
        named.flatten().filter(|&component| may_be_added(model, component)).collect();
    match model.kinds().get(kind) {
        Some(kind) => components.extend(&kind.components),
        None => {
            components.extend(needed_components(model).chain(model.transform()).chain([kind]));
        }
    }
    Archetype { kind, components, is_incomplete }
}
