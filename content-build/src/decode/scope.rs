//! All that a value can refer to.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex};

use foldhash::HashMap;
use precast_core::catalog::{Catalog, RawTable};
use precast_core::model::{Field, Model};
use regex_lite::Regex;
use uuid::Uuid;

use super::NameSet;
use crate::expansion::Expansion;
use crate::json::canonical;
use crate::limits::Gauge;
use crate::source::{Extent, Node, Tree};
use crate::text::Span;

/// What is known before any record is decoded, which is why forward references need no patching.
pub(crate) struct Scope<'a> {
    pub model: &'a Model,
    pub gauge: &'a Gauge,
    pub expansion: Arc<Expansion>,
    /// A record that is being restored has none.
    pub root: Option<&'a crate::source::Root<'a>>,
    pub levels: NameSet,
    pub assets: NameSet,
    /// For each asset, its kind or `""`.
    pub asset_kinds: Vec<String>,
    pub tables: Vec<NameSet>,
    pub patterns: HashMap<String, Regex>,
    pub defaults: Defaults,
    /// What a layer or a restored record is compiled against. Its names come first in each set.
    pub base: Option<&'a Catalog>,
    /// The level and ordinal of each of its entities that a far link names.
    pub far_targets: Mutex<BTreeSet<(u32, u32)>>,
    /// Those of the levels being compiled, in id order.
    pub rosters: Vec<Roster>,
    /// Whether a World record 2 may lack UUIDs, and link by label, since `migrate` is about to mend that.
    pub migrating: bool,
    /// Whether records are to be rewritten, and so where their links are must be noted.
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

/// The entities of one level, in id order.
#[derive(Default)]
pub(crate) struct Roster {
    pub ids: NameSet,
    /// For each entity, its index in `makeups`.
    pub makeup_of: Vec<u32>,
    pub makeups: Vec<Makeup>,
    /// For a World record 2.
    pub uuids: Option<Vec<Uuid>>,
    pub by_uuid: HashMap<Uuid, u32>,
}

/// What an entity is made of.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(crate) struct Makeup {
    /// Its kind, or when the schema has none, the component that its `kind` names.
    pub kind: usize,
    /// In index order, runtime and sparse ones included.
    pub components: Vec<usize>,
    /// Whether a fault in its `components` may have hidden one.
    pub doubtful: bool,
}

/// Each default as JSON, so that it is decoded as if it had been written out.
pub(crate) struct Defaults {
    fields: HashMap<usize, (String, Tree)>,
    empty: Tree,
}

const EMPTY: &str = "{}";

/// Fields are told apart by address, which is only ever looked up.
fn identity(field: &Field) -> usize {
    std::ptr::from_ref(field).addr()
}

impl Defaults {
    pub fn new(model: &Model) -> Self {
        let roots = model
            .components()
            .iter()
            .map(|c| &c.record)
            .chain(model.tables().iter().map(|t| &t.record));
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

    /// What a component that is left out stands for.
    pub fn empty(&self) -> Node<'_> {
        self.empty.root(EMPTY)
    }

    pub fn of(&self, field: &Field) -> Option<Node<'_>> {
        field.default.as_ref()?;
        self.fields.get(&identity(field)).map(|(text, tree)| tree.root(text))
    }
}
