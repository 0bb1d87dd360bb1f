//! Finds an entry of one of a schema's lists by its id.

use std::collections::BTreeMap;

use super::{Name, Schema};

/// The position of each id in a list, and of each id that an entry had before.
#[derive(Clone, Debug, Default)]
pub(crate) struct IdIndex {
    current: BTreeMap<Box<str>, usize>,
    earlier: BTreeMap<Box<str>, usize>,
}

impl IdIndex {
    /// Of two entries with one id, the first is found.
    pub fn new<'a>(names: impl IntoIterator<Item = &'a Name>) -> Self {
        let mut index = Self::default();
        for (position, name) in names.into_iter().enumerate() {
            index.current.entry(name.id.as_str().into()).or_insert(position);
            for old in &name.was {
                index.earlier.entry(old.as_str().into()).or_insert(position);
            }
        }
        index
    }

    /// The entry that has this id.
    pub fn find(&self, id: &str) -> Option<usize> {
        self.current.get(id).copied()
    }

    /// The entry that has this id, or had it.
    pub fn successor(&self, id: &str) -> Option<usize> {
        self.find(id).or_else(|| self.earlier.get(id).copied())
    }
}

/// An index of each list that other parts of a schema refer to.
#[derive(Debug)]
pub(crate) struct SchemaIndex {
    pub components: IdIndex,
    pub kinds: IdIndex,
    pub tables: IdIndex,
    pub types: IdIndex,
}

impl SchemaIndex {
    pub fn new(schema: &Schema) -> Self {
        Self {
            components: IdIndex::new(schema.components.iter().map(|it| &it.record.name)),
            kinds: IdIndex::new(schema.kinds.iter().map(|kind| &kind.name)),
            tables: IdIndex::new(schema.definitions.iter().map(|table| &table.record.name)),
            types: IdIndex::new(schema.types.iter().map(|named| &named.record.name)),
        }
    }
}
