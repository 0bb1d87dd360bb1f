//! Columns by number, for a host that has no Rust types for them. Following a pointer is the caller's `unsafe`.

use std::ptr::NonNull;

use super::commands::Commands;
use super::entities::Entities;
use crate::schema::plain::Entity;

#[doc(hidden)]
impl Entities<'_> {
    /// How many entities each table has.
    pub fn table_lengths(&self) -> impl Iterator<Item = usize> {
        self.registry.tables.iter().map(|table| table.len)
    }

    /// The first row of a dense component.
    pub fn column(&self, table: usize, component: usize) -> Option<NonNull<u8>> {
        let column = self.registry.tables.get(table)?.column(component)?;
        NonNull::new(column.bytes.start())
    }

    /// Gives the living entity that has an `index`.
    #[inline]
    pub fn by_index(&self) -> impl Fn(usize) -> Entity {
        let slots = self.registry.committed_slots();
        move |index| Entity { slot: index as u32, generation: slots[index].generation }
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
        let column = self.registry.tables[table].column_of_row(row, component)?;
        NonNull::new(column.bytes.start().wrapping_add(row * column.size))
    }
}
