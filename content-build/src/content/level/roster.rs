//! The first pass over a level's entities: the id of each, and what it is made of.

use foldhash::HashMap;
use precast_core::model::Model;
use precast_core::pack::blobs::Names;

use super::entities::{KEYS, REQUIRED_KEYS};
use crate::decode::{Blob, Decoder, Doubts, Makeup, NameSet, Noun, Roster, Scope, text_order};
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::source::{Extent, Node, Reader, Sort, Span, Tree};

/// The roster, and where each entity is written, in id order. An entity of no known kind is
/// reported and left out.
pub(super) fn read(
    list: Option<Node<'_>>,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> (Roster, Vec<Span>) {
    let (mut tree, source, model) = (Tree::default(), reader.source, scope.model);
    let kinds: HashMap<_, _> = kind_names(model).collect();
    let mut makeups = Makeups::new(model);
    let (mut ids, mut entities, mut doubts) = (Names::default(), Vec::new(), Doubts::default());
    for span in list.into_iter().flat_map(Node::items).map(Node::span) {
        let [id, kind] = tree.peek(&source.text, span, ["id", "kind"]).map(|node| node?.string());
        let Some(&kind) = kind.and_then(|kind| kinds.get(&*kind)) else {
            doubts.add_words(id.as_deref().unwrap_or(span.of(&source.text)));
            refuse(tree.read(&source.text, span, Extent::ALL), scope, reader);
            continue;
        };
        if id.is_none() {
            doubts.add_words(span.of(&source.text));
        }
        ids.push(&id.unwrap_or_default());
        let further = if makeups.vary {
            tree.read(&source.text, span, Extent::levels(2)).get("components")
        } else {
            None
        };
        entities.push((span, makeups.of(kind, further)));
    }
    let order = text_order(&ids);
    let ids = NameSet::new(
        &ids,
        &order,
        doubts,
        Noun::Id,
        |index| source.place(id_span(&source.text, entities[index].0)),
        reader.faults,
    );
    let (spans, makeup_of) = order.iter().map(|&index| entities[index as usize]).unzip();
    (Roster { ids, makeup_of, makeups: makeups.all }, spans)
}

pub(super) fn id_span(text: &str, entity: Span) -> Span {
    Tree::default().peek(text, entity, ["id"])[0].map_or(entity, Node::span)
}

/// What an entity's `kind` may say. When the schema has no kinds, it names a component.
pub(crate) fn kind_names(model: &Model) -> impl Iterator<Item = (&str, usize)> {
    let components = model
        .components()
        .iter()
        .enumerate()
        .filter(|(_, component)| model.kinds().is_empty() && !component.runtime);
    let kinds = model.kinds().iter().enumerate().map(|(index, kind)| (kind.id.as_str(), index));
    kinds.chain(components.map(|(index, component)| (component.record.name.id.as_str(), index)))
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
        let (mut blob, mut anyone) = (Blob::new(scope, 0), Roster::default());
        anyone.ids.doubts.add_words(node.raw());
        let reader = Reader::new(reader.source, reader.faults);
        Decoder::new(reader, scope, Some(&anyone), &mut blob).component(
            component,
            node,
            &mut vec![0; component.record.size],
        );
    }
}

/// The distinct makeups of a level's entities.
struct Makeups<'a> {
    model: &'a Model,
    all: Vec<Makeup>,
    known: HashMap<Makeup, u32>,
    /// For each kind, the makeup with no further components.
    plain: Vec<Option<u32>>,
    /// Whether an entity's `components` can add to those of its kind.
    vary: bool,
}

impl<'a> Makeups<'a> {
    fn new(model: &'a Model) -> Self {
        let vary = model.kinds().is_empty()
            || model.components().iter().any(|component| component.sparse && !component.runtime);
        let plain = vec![None; model.kinds().len().max(model.components().len())];
        Self { model, all: Vec::new(), known: HashMap::default(), plain, vary }
    }

    #[inline]
    fn of(&mut self, kind: usize, further: Option<Node<'_>>) -> u32 {
        if let (None, Some(plain)) = (further, self.plain[kind]) {
            return plain;
        }
        let model = self.model;
        let named = further
            .into_iter()
            .flat_map(Node::members)
            .map(|(key, _)| model.component(&key.string()?));
        let doubtful = further.is_some_and(|further| further.sort() != Sort::Object)
            || named.clone().any(|component| component.is_none());
        let mut components: Vec<_> =
            named.flatten().filter(|&component| may_be_added(model, component)).collect();
        match model.kinds().get(kind) {
            Some(kind) => components.extend(&kind.components),
            None => {
                let required = model
                    .components()
                    .iter()
                    .enumerate()
                    .filter(|(_, component)| component.required && !component.runtime);
                components.extend(
                    required.map(|(index, _)| index).chain(model.transform()).chain([kind]),
                );
            }
        }
        components.sort_unstable();
        components.dedup();
        let index =
            *self.known.entry(Makeup { kind, components, doubtful }).or_insert_with_key(|makeup| {
                self.all.push(makeup.clone());
                self.all.len() as u32 - 1
            });
        if further.is_none() {
            self.plain[kind] = Some(index);
        }
        index
    }
}

/// Whether any entity may list this component, whatever its kind.
pub(super) fn may_be_added(model: &Model, component: usize) -> bool {
    let component = &model.components()[component];
    !component.runtime && (component.sparse || model.kinds().is_empty())
}
