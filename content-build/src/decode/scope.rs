//! The scope: every name that a value can refer to, and what else all decoders share.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, LazyLock, Mutex};

use foldhash::HashMap;
use precast_core::catalog::{Catalog, RawTable};
use precast_core::model::{Field, Model};
use regex_lite::Regex;
use uuid::Uuid;

use super::names::NameSet;
use crate::diagnostics::{Expansion, Gauge, Span};
use crate::source::{Extent, Node, Root, Tree, canonical};

/// The result of the first pass. It is complete before any record is decoded, so forward references
/// need no patching.
pub(crate) struct Scope<'a> {
    pub model: &'a Model,
    pub gauge: &'a Gauge,
    pub expansion: Arc<Expansion>,
    /// The content root, or `None` when a World record is being restored from memory.
    pub root: Option<&'a Root<'a>>,
    pub levels: NameSet,
    pub assets: NameSet,
    /// For each asset, its kind or `""`.
    pub asset_kinds: Vec<String>,
    /// For each table, the keys of its records.
    pub tables: Vec<NameSet>,
    /// Each regular expression in the schema, compiled.
    pub patterns: HashMap<String, Regex>,
    pub defaults: Defaults,
    /// The catalog that a layer or a restored record is compiled against. Its names come first in
    /// each set.
    pub base: Option<&'a Catalog>,
    /// The level and ordinal of each entity of the base that a far link names.
    pub far_targets: Mutex<BTreeSet<(u32, u32)>>,
    /// The table, the row and the key of each record of the base that a `$drop` names.
    pub dropped: Mutex<BTreeSet<(usize, u32, String)>>,
    /// The entities of each level that is being compiled, in order of level id.
    pub entity_indexes: Vec<EntityIndex>,
    /// Those of the levels that come from the cache, whose entries in `entity_indexes` are empty.
    pub cached_indexes: BTreeMap<usize, CachedIndex>,
    /// For each level that a layer patches, by its number, its entities and then those that the patch adds.
    pub patched_levels: BTreeMap<usize, EntityIndex>,
    /// Whether a World record 2 may lack UUIDs and link by label, because `migrate` is about to fix
    /// that.
    pub migrating: bool,
    /// Whether to record the position of each link, which `fmt` and `migrate` need to rewrite a
    /// level.
    pub keeps_link_spans: bool,
}

impl Scope<'_> {
    /// The number of the first level that is being compiled.
    pub fn first_level(&self) -> usize {
        self.base.map_or(0, |base| base.levels().len())
    }
}

/// The key of each row of a table, or `""` where a layer has removed it.
pub(crate) fn keys_by_row(table: RawTable<'_>) -> Vec<String> {
    let mut keys = vec![String::new(); table.len()];
    table.rows().for_each(|row| keys[row].extend(table.key(row).map(|key| key.to_string())));
    keys
}

/// The entities of one level, for resolving links. An entity's ordinal is its position in id order.
#[derive(Default)]
pub(crate) struct EntityIndex {
    pub ids: NameSet,
    /// For each entity, its index in `archetypes`.
    pub archetype_of: Vec<u32>,
    pub archetypes: Vec<Archetype>,
    /// Each entity's UUID, if the level has them.
    pub uuids: Option<Vec<Uuid>>,
    pub by_uuid: HashMap<Uuid, u32>,
}

impl EntityIndex {
    pub fn new(
        ids: NameSet,
        archetypes: Vec<Archetype>,
        archetype_of: Vec<u32>,
        uuids: Option<Vec<Uuid>>,
    ) -> Self {
        let by_uuid =
            uuids.iter().flatten().copied().zip(0..).filter(|(uuid, _)| !uuid.is_nil()).collect();
        Self { ids, archetype_of, archetypes, uuids, by_uuid }
    }
}

/// It is made only if a far link leads into its level.
pub(crate) type CachedIndex = LazyLock<EntityIndex, Box<dyn FnOnce() -> EntityIndex + Send>>;

/// A kind and a set of components, which many entities of a level share.
#[derive(Clone, PartialEq, Eq, Hash, rkyv::Archive, rkyv::Serialize, rkyv::Deserialize)]
pub(crate) struct Archetype {
    /// The index of the kind or, when the schema has no kinds, of the component that the entity's
    /// `kind` names.
    pub kind: usize,
    /// The components in index order, including runtime and sparse ones.
    pub components: Vec<usize>,
    /// Whether a fault in the entity's `components` may have hidden a component.
    pub is_incomplete: bool,
}

/// Each default as JSON, so that it is decoded as if it had been written out.
pub(crate) struct Defaults {
    fields: HashMap<usize, (String, Tree)>,
    empty: Tree,
}

const EMPTY: &str = "{}";

/// A key for a field in `Defaults`. The address is only ever looked up, so it affects no result.
fn identity(field: &Field) -> usize {
    std::ptr::from_ref(field).addr()
}

impl Defaults {
    pub fn new(model: &Model) -> Self {
        let components = model.components().iter().map(|component| &component.record);
        let roots = components.chain(model.tables().iter().map(|table| &table.record));
        let fields = roots.chain(model.records()).flat_map(|record| &record.fields);
        let prepared = fields.filter_map(|field| {
            let text = canonical(field.default.as_ref()?);
            let mut tree = Tree::default();
            tree.read(&text, Span::default(), Extent::ALL);
            Some((identity(field), (text, tree)))
        });
        let mut empty = Tree::default();
        empty.read(EMPTY, Span::default(), Extent::ALL);
        Self { fields: prepared.collect(), empty }
    }

    /// An empty object, which is decoded in place of a component that is left out.
    pub fn empty(&self) -> Node<'_> {
        self.empty.root(EMPTY)
    }

    pub fn of(&self, field: &Field) -> Option<Node<'_>> {
        field.default.as_ref()?;
        self.fields.get(&identity(field)).map(|(text, tree)| tree.root(text))
    }
}
