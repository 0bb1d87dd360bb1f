//! The first pass over the entities of the level form: the id of each, and what it is made of.

use foldhash::HashMap;
use precast_core::model::Model;

use super::form::{KEYS, REQUIRED_KEYS};
use super::record::is_needed;
use super::survey::Written;
use crate::conventions::{kind_names, may_be_added};
use crate::decode::{Blob, Decoder, Makeup, Roster, Scope};
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::source::{Extent, Node, Reader, Sort, Tree};

/// An entity of no known kind is reported and left out.
pub(super) fn read(list: Option<Node<'_>>, scope: &Scope<'_>, reader: &mut Reader<'_>) -> Written {
    let mut tree = Tree::default();
    let source = reader.source;
    let model = scope.model;
    let (kinds, mut written): (HashMap<_, _>, _) =
        (kind_names(model).collect(), Written::default());
    // Whether an entity's `components` can add to those of its kind.
    let vary = (0..model.components().len()).any(|component| may_be_added(model, component));
    // For each kind, the makeup with no further components.
    let mut plain = vec![None; model.kinds().len().max(model.components().len())];
    for span in list.into_iter().flat_map(Node::items).map(Node::span) {
        let [id, kind] = tree.peek(&source.text, span, ["id", "kind"]).map(|node| node?.string());
        let Some(&kind) = kind.and_then(|kind| kinds.get(&*kind)) else {
            written.doubts.add_words(id.as_deref().unwrap_or(span.of(&source.text)));
            refuse(tree.read(&source.text, span, Extent::ALL), scope, reader);
            continue;
        };
        if id.is_none() {
            written.doubts.add_words(span.of(&source.text));
        }
        written.ids.push(&id.unwrap_or_default());
        let further =
            vary.then(|| tree.read(&source.text, span, Extent::levels(2)).get("components"));
        let number = match further.flatten() {
            Some(further) => written.makeup(makeup(model, kind, Some(further))),
            None => *plain[kind].get_or_insert_with(|| written.makeup(makeup(model, kind, None))),
        };
        written.entities.push((span, number));
    }
    written
}

/// Reports why an entity has no known kind, and checks what does not depend on its kind.
fn refuse(entity: Node<'_>, scope: &Scope<'_>, reader: &mut Reader<'_>) {
    let [id, kind, transform, ..] = reader.fields(entity, KEYS, REQUIRED_KEYS);
    id.and_then(|id| reader.slug(id));
    if let Some((node, name)) =
        kind.and_then(|node| Some((node, reader.string(node, "a kind, as a string")?)))
    {
        reader.report(node.span(), |place| {
            let help = nearest_help(&name, kind_names(scope.model).map(|(id, _)| id));
            Fault::new(Code::UnknownKind, place, format!("unknown kind {}", quoted(&name)))
                .help(help)
        });
    }
    if let Some((node, component)) = transform.zip(scope.model.transform()) {
        let component = &scope.model.components()[component];
        let mut blob = Blob::new(scope, 0);
        let mut anyone = Roster::default();
        anyone.ids.doubts.add_words(node.raw());
        let reader = Reader::new(reader.source, reader.faults);
        Decoder::new(reader, scope, Some(&anyone), &mut blob).component(
            component,
            node,
            &mut vec![0; component.record.size],
        );
    }
}

fn makeup(model: &Model, kind: usize, further: Option<Node<'_>>) -> Makeup {
    let named =
        further.into_iter().flat_map(Node::members).map(|(key, _)| model.component(&key.string()?));
    let doubtful = further.is_some_and(|further| further.sort() != Sort::Object)
        || named.clone().any(|component| component.is_none());
    let mut components: Vec<_> =
        named.flatten().filter(|&component| may_be_added(model, component)).collect();
    match model.kinds().get(kind) {
        Some(kind) => components.extend(&kind.components),
        None => {
            let required =
                (0..model.components().len()).filter(|&component| is_needed(model, component));
            components.extend(required.chain(model.transform()).chain([kind]));
        }
    }
    Makeup { kind, components, doubtful }
}
