//! Columns by number, for a host that has no Rust types for them. Following a pointer is the caller's `unsafe`,
//! and it may be written through only until the system that asked for it returns.

use std::ptr::NonNull;

use super::commands::Commands;
use super::entities::Entities;
use crate::schema::plain::Entity;

#[doc(hidden)]
impl Entities<'_> {
    /// Fails if a lookup has clashed with a query since the last call, or a parallel loop has filled a pool of lists.
    #[inline(always)]
    pub fn take_clash(&self) -> Result<(), crate::fault::Fault> {
        self.registry.clash.take()
    }

    /// How many entities each table has.
    pub fn table_lengths(&self) -> impl Iterator<Item = usize> {
        self.registry.tables.iter().map(|table| table.len)
    }

    /// Whether a table has a dense component.
    pub fn has_column(&self, table: usize, component: usize) -> bool {
        self.registry.tables.get(table).is_some_and(|table| table.column(component).is_some())
    }

    /// The first row of a dense component, which from now on counts as written whole.
    pub fn column(&self, table: usize, component: usize) -> Option<NonNull<u8>> {
        let column = self.registry.tables.get(table)?.column(component)?;
        column.bytes.marks.mark_all();
        NonNull::new(column.bytes.start())
    }

    /// Gives the living entity that has an `index`.
    #[inline]
    pub fn by_index(&self) -> impl Fn(usize) -> Entity + Copy + Sync {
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

    /// A component of such an entity, which from now on counts as written.
    pub fn component(&self, entity: Entity, component: usize) -> Option<NonNull<u8>> {
        let (table, row) = self.pending.locate(self.registry, entity)?;
        let (column, place) = self.registry.value_of(table, row, component)?;
        column.bytes.marks.mark(place);
        NonNull::new(column.bytes.start().wrapping_add(place * column.size))
    }
}
