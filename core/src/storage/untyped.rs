//! Columns by number, for a host that has no Rust types for them. Following a pointer is the caller's `unsafe`.

use std::ptr::NonNull;

use glam::Vec2;

use super::store::bit;
use super::{Commands, Entities, Store};
use crate::schema::plain::Entity;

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
        let table = &self.registry.tables[table];
        let (word, bit) = bit(row);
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

#[doc(hidden)]
impl Store {
    /// Each entity that has a dense transform, with its table and its X and Y.
    pub fn positions(&self) -> impl Iterator<Item = (Entity, usize, Vec2)> {
        let registry = &self.registry;
        let [x, y, _] = self.registry.model.position();
        let tables = registry.tables.iter().enumerate().filter_map(|(index, table)| {
            Some((
                index,
                table
                    .columns
                    .iter()
                    .find(|column| Some(column.component) == registry.model.transform())?,
            ))
        });
        let rows = tables.flat_map(move |(table, column)| {
            (0..).map_while(move |row| {
                Some((registry.entity_in(table, row)?, table, &column.bytes[row * column.size..]))
            })
        });
        rows.map(move |(entity, table, bytes)| {
            let lane = |range: &Option<std::ops::Range<usize>>| match range
                .clone()
                .map_or(&[][..], |range| &bytes[range])
            {
                bytes @ [_, _, _, _] => bytemuck::pod_read_unaligned(bytes),
                [] => 0.0,
                wide => bytemuck::pod_read_unaligned::<f64>(wide) as f32,
            };
            (entity, table, Vec2::new(lane(&x), lane(&y)))
        })
    }
}
