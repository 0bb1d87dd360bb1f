//! Columns by number, for a host that has no Rust types for them. Following a pointer is the caller's `unsafe`.

use std::ptr::NonNull;

use super::store::bit;
use super::{Commands, Entities};
use crate::plain::Entity;

#[doc(hidden)]
impl Entities<'_> {
    /// How many entities each table has.
    pub fn table_lengths(&self) -> impl Iterator<Item = usize> {
        self.registry.tables.iter().map(|table| table.len)
    }

    /// The first row of a dense component.
    pub fn column(&self, table: usize, component: usize) -> Option<NonNull<u8>> {
        let column = self
            .registry
            .tables
            .get(table)?
            .columns
            .iter()
            .find(|column| column.component == component)?;
        NonNull::new(column.bytes.start())
    }

    /// The entity in a row.
    pub fn in_row(&self, table: usize, row: usize) -> Option<Entity> {
        self.registry.entity_in(table, row)
    }
}

#[doc(hidden)]
impl Commands<'_> {
    /// Whether an entity is alive, or was spawned in this tick.
    pub fn knows(&self, entity: Entity) -> bool {
        self.pending.locate(self.registry, entity).is_some()
    }

    /// A component of such an entity.
    pub fn component(&self, entity: Entity, component: usize) -> Option<NonNull<u8>> {
        let (table, row) = self.pending.locate(self.registry, entity)?;
        let (table, (word, bit)) = (&self.registry.tables[table], bit(row));
        let sparse = table
            .sparse
            .iter()
            .filter(|sparse| sparse.present[word] & bit != 0)
            .map(|sparse| &sparse.column);
        let column =
            table.columns.iter().chain(sparse).find(|column| column.component == component)?;
        NonNull::new(column.bytes.start().wrapping_add(row * column.size))
    }
}
