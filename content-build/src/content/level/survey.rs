//! What the first pass learns of a level of any form: its objects, their names, and what each is made of.

use foldhash::HashMap;
use precast_core::pack::blobs::Names;
use precast_core::schema::Role;
use uuid::Uuid;

use super::Form;
use crate::decode::{Doubts, Makeup, NameSet, Noun, Roster, Scope, text_order};
use crate::diagnostics::Fault;
use crate::limits::Limit;
use crate::source::{Document, Node, Reader, Sort, Tree};
use crate::text::Span;

/// The first six are required.
pub(super) const KEYS: [&str; 9] =
    ["version", "id", "seed", "settings", "collision", "entities", "mode", "preload", "grids"];

/// A level, as far as other files need to know it.
pub(crate) struct Survey<'a> {
    pub document: &'a Document,
    pub form: Form,
    /// Where each entity is written, in id order.
    pub entities: Vec<Span>,
    /// The level form's value for each of `KEYS`.
    pub(super) fields: [Option<Node<'a>>; KEYS.len()],
    /// A record's objects that are not entities.
    pub(super) fixtures: Vec<Fixture>,
    pub uuid: Option<Uuid>,
    pub(super) uuid_span: Span,
    pub(super) clean: bool,
}

impl Survey<'_> {
    /// The ids of its objects that are not entities.
    fn fixture_ids(&self) -> Names {
        let [_, _, _, _, collision, ..] = self.fields;
        let boxes =
            collision.filter(|list| list.sort() == Sort::Array).into_iter().flat_map(Node::items);
        let mut ids = Names::default();
        let mut tree = Tree::default();
        for span in boxes.map(Node::span).chain(self.fixtures.iter().map(|fixture| fixture.span)) {
            let [id] = tree.peek(&self.document.source.text, span, [self.form.id_key()]);
            id.and_then(|id| id.string()).inspect(|id| ids.push(id));
        }
        ids
    }
}

/// An object that carries the level's settings, or is static geometry.
#[derive(Clone, Copy)]
pub(super) struct Fixture {
    pub span: Span,
    pub role: Role,
}

/// An array that is no longer than its limit.
pub(super) fn within<'n>(
    node: Node<'n>,
    limit: Limit,
    noun: &str,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> Option<Node<'n>> {
    let count = reader.expect(node, Sort::Array, "an array")?.items().len();
    if scope.gauge.admits(limit, count) {
        return Some(node);
    }
    reader.refuse(node.key().span(), |place| {
        Fault::over(limit, scope.gauge, place, format_args!("this level has {count} {noun}"))
    })
}

/// A level's entities, in the order written.
#[derive(Default)]
pub(super) struct Written {
    pub ids: Names,
    /// Where each is, and its makeup.
    pub entities: Vec<(Span, u32)>,
    /// For a World record 2. One that is faulty is nil.
    pub uuids: Option<Vec<Uuid>>,
    pub doubts: Doubts,
    pub makeups: Vec<Makeup>,
    known: HashMap<Makeup, u32>,
}

impl Written {
    /// The number of a makeup, whose components may be in any order.
    pub fn makeup(&mut self, mut makeup: Makeup) -> u32 {
        makeup.components.sort_unstable();
        makeup.components.dedup();
        *self.known.entry(makeup).or_insert_with_key(|makeup| {
            self.makeups.push(makeup.clone());
            self.makeups.len() as u32 - 1
        })
    }

    pub fn sort(self, survey: &mut Survey<'_>, reader: &mut Reader<'_>) -> Roster {
        let order = text_order(&self.ids);
        let source = reader.source;
        let form = survey.form;
        let place = |index: usize| source.place(form.id_span(&source.text, self.entities[index].0));
        let noun = if form == Form::Level { Noun::Id } else { Noun::Label };
        let mut ids = NameSet::new(&self.ids, &order, self.doubts, noun, place, reader.faults);
        ids.barred = (
            survey.fixture_ids(),
            "settings and collision boxes are not entities, so nothing can link to them",
        );
        let makeup_of;
        (survey.entities, makeup_of) =
            order.iter().map(|&index| self.entities[index as usize]).unzip();
        let uuids = self
            .uuids
            .map(|uuids| Vec::from_iter(order.iter().map(|&index| uuids[index as usize])));
        let by_uuid =
            uuids.iter().flatten().copied().zip(0..).filter(|(uuid, _)| !uuid.is_nil()).collect();
        Roster { ids, makeup_of, makeups: self.makeups, uuids, by_uuid }
    }
}
