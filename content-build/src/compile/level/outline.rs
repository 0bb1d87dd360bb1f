//! The result of the first pass over a level of any format: its objects, their ids and their
//! archetypes.

use foldhash::HashMap;
use precast_core::pack::blobs::Names;
use precast_core::schema::Role;
use uuid::Uuid;

use super::format::LevelFormat;
use crate::decode::{Archetype, EntityIndex, NameSet, Noun, Scope, UnreadNames, text_order};
use crate::diagnostics::{Fault, Limit, Span};
use crate::source::{Document, JsonType, Node, Reader, Tree};

/// The top-level keys of the level form. The first six are required.
pub(super) const KEYS: [&str; 9] =
    ["version", "id", "seed", "settings", "collision", "entities", "mode", "preload", "grids"];

/// Where the parts of a level are written, so that the second pass can go straight to them.
pub(crate) struct LevelOutline<'a> {
    pub document: &'a Document,
    pub format: LevelFormat,
    /// Where each entity is written, in id order.
    pub entities: Vec<Span>,
    /// The level form's value for each of `KEYS`.
    pub(super) fields: [Option<Node<'a>>; KEYS.len()],
    /// The objects of a World record that are not entities.
    pub(super) role_objects: Vec<RoleObject>,
    pub uuid: Option<Uuid>,
    pub(super) uuid_span: Span,
    /// Whether the first pass found no fault.
    pub(super) is_clean: bool,
}

impl<'a> LevelOutline<'a> {
    /// An outline in which nothing has been found yet.
    pub(super) fn new(document: &'a Document, format: LevelFormat) -> Self {
        Self {
            document,
            format,
            entities: Vec::new(),
            fields: [None; KEYS.len()],
            role_objects: Vec::new(),
            uuid: None,
            uuid_span: Span::default(),
            is_clean: false,
        }
    }

    /// The ids of the level's static boxes and settings.
    fn non_entity_ids(&self) -> Names {
        let [_, _, _, _, collision, ..] = self.fields;
        let boxes = collision.into_iter().flat_map(Node::items);
        let mut ids = Names::default();
        let mut tree = Tree::default();
        for span in boxes.map(Node::span).chain(self.role_objects.iter().map(|object| object.span))
        {
            let [id] = tree.peek(&self.document.source.text, span, [self.format.id_key()]);
            id.and_then(|id| id.string()).inspect(|id| ids.push(id));
        }
        ids
    }
}

/// An object that carries the level's settings, or is static geometry.
#[derive(Clone, Copy)]
pub(super) struct RoleObject {
    pub span: Span,
    pub role: Role,
}

/// Checks that `node` is an array whose length is within `limit`. `noun` names its items.
pub(super) fn within_limit<'n>(
    node: Node<'n>,
    limit: Limit,
    noun: &str,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> Option<Node<'n>> {
    let count = reader.expect(node, JsonType::Array, "an array")?.items().len();
    if reader.faults.gauge(scope.gauge).admits(limit, count) {
        return Some(node);
    }
    reader.refuse(node.key().span(), |place| {
        Fault::over(limit, scope.gauge, place, format_args!("this level has {count} {noun}"))
    })
}

/// A level's entities, in the order written.
#[derive(Default)]
pub(super) struct UnsortedEntities {
    pub ids: Names,
    /// Where each entity is written, and the index of its archetype.
    pub entities: Vec<(Span, u32)>,
    /// Each entity's UUID, if the level has them. A faulty UUID is nil.
    pub uuids: Option<Vec<Uuid>>,
    pub unread: UnreadNames,
    pub archetypes: Vec<Archetype>,
    known: HashMap<Archetype, u32>,
}

impl UnsortedEntities {
    /// The index of an archetype, which is added if it is new. Its components may be in any order.
    pub fn archetype(&mut self, mut archetype: Archetype) -> u32 {
        archetype.components.sort_unstable();
        archetype.components.dedup();
        *self.known.entry(archetype).or_insert_with_key(|archetype| {
            self.archetypes.push(archetype.clone());
            self.archetypes.len() as u32 - 1
        })
    }

    /// Sorts the entities by id, reports duplicate ids, and puts the entities' spans in `outline`.
    pub fn into_index(
        self,
        outline: &mut LevelOutline<'_>,
        reader: &mut Reader<'_>,
    ) -> EntityIndex {
        let order = text_order(&self.ids);
        let source = reader.source;
        let format = outline.format;
        let place =
            |index: usize| source.place(format.id_span(&source.text, self.entities[index].0));
        let noun = if format == LevelFormat::Level { Noun::Id } else { Noun::Label };
        let mut ids = NameSet::new(&self.ids, &order, self.unread, noun, place, reader.faults);
        let why = "settings and collision boxes are not entities, so nothing can link to them";
        ids.excluded.push((outline.non_entity_ids(), why));
        let archetype_of;
        (outline.entities, archetype_of) =
            order.iter().map(|&index| self.entities[index as usize]).unzip();
        let uuids = self
            .uuids
            .map(|uuids| Vec::from_iter(order.iter().map(|&index| uuids[index as usize])));
        EntityIndex::new(ids, self.archetypes, archetype_of, uuids)
    }
}
