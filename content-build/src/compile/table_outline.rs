//! The result of the first pass over a table: where each record is written.

use std::collections::BTreeMap;

use foldhash::HashMap;
use precast_core::schema::value::Value;

use super::keys::RecordSource;
use super::relatives::Relative;
use crate::decode::Scope;
use crate::diagnostics::Place;

pub(crate) struct TableOutline<'a> {
    /// In key order. A layer has those that it adds, and then its patches.
    pub rows: Vec<RecordSource<'a>>,
    /// In key order. The abstract ones are not among `rows`.
    pub relatives: Vec<Relative<'a>>,
    pub layer: Option<LayerOutline>,
    /// Where the project names the table. Faults of the whole table are reported there.
    pub place: Place,
}

/// What a layer's table has besides.
#[derive(Default)]
pub(crate) struct LayerOutline {
    /// The row of each record that it adds, by its key.
    pub added: HashMap<String, usize>,
    /// The row of each patch, by its record's key.
    pub patched: BTreeMap<String, usize>,
    /// The abstract records of the packs beneath it.
    pub abstracts: BTreeMap<String, Value>,
}

impl<'a> TableOutline<'a> {
    /// Where one of the pack's own records or patches is written.
    pub fn origin(&self, key: &str) -> Option<RecordSource<'a>> {
        let own = self.layer.as_ref().and_then(|it| it.patched.get(key).or(it.added.get(key)));
        let relative = || self.relatives.iter().find(|it| it.key == key).map(|it| it.origin);
        own.map(|&row| self.rows[row]).or_else(relative)
    }

    /// Whether the packs beneath a layer have a record with this key.
    pub fn has_beneath(&self, scope: &Scope<'_>, table: usize, key: &str) -> bool {
        self.layer.iter().any(|layer| layer.abstracts.contains_key(key))
            || scope.base.is_some_and(|base| base.raw_table(table).find_printed(key).is_some())
    }

    /// The fields of such a record.
    pub fn beneath(&self, scope: &Scope<'_>, table: usize, key: &str) -> Option<Value> {
        let base = scope.base?;
        let concrete = || Some(base.export(table, base.raw_table(table).find_printed(key)?));
        self.layer.as_ref()?.abstracts.get(key).cloned().or_else(concrete)
    }
}
