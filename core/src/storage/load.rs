//! Builds a store from a verified level: one reservation, then a copy of each column.

use std::ops::Range;

use super::reserve::{Capacities, CapacityError};
use super::store::{Column, Registry, Slot, Store, bit};
use crate::catalog::Level;
use crate::determinism::parallel::{self, Executor};
use crate::memory::budget::Budget;
use crate::pack::blobs::ArchivedGroup;
use crate::schema::plain::Entity;

/// Work on a row through the model costs about as much as copying this many bytes.
const INTERPRETED_ROW: usize = 64;

impl Store {
    /// The level's entities, each with the slot of its place in authored-id order, which is what
    /// the pack's links already hold.
    pub async fn load(
        level: Level<'_>,
        capacities: &Capacities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, CapacityError> {
        let mut store = Self::reserve(level, capacities, budget).await?;
        let executor = budget.executor;
        let mut populated = false;
        for (index, group) in level.blob().groups.iter().enumerate() {
            let len = group.ordinals.len();
            let columns = &store.registry.tables[index].columns;
            let row_bytes = columns.iter().fold(size_of::<Slot>(), |bytes, next| bytes + next.size);
            let copy = |rows: Range<usize>| {
                let populate = !std::mem::replace(&mut populated, true);
                store.copy_in(index, group, rows, populate, executor);
            };
            budget.rows(len, row_bytes, copy).await;
            store.inherit(level, index, group, budget).await;
            store.pending.tables[index].minted = len;
            store.show(index, len);
        }
        if !populated {
            let pages = store.region.pages();
            parallel::each(executor, store.region.resident(), pages, |pages| pages.populate());
        }
        for group in level.blob().sparse.iter() {
            let place = |rows| store.place_sparse(level, group, rows);
            budget.rows(group.ordinals.len(), INTERPRETED_ROW, place).await;
        }
        let count = level.entity_count();
        (store.registry.minted, store.pending.minted) = (count, count);
        if let Some(feed) = &mut store.feed {
            budget.rows(count, 4, |slots| slots.for_each(|slot| feed.touch(slot))).await;
        }
        Ok(store)
    }

    /// Numbers some rows of a table and copies them, and populates all the memory if asked. As one
    /// list of tasks, no thread waits for another in between.
    fn copy_in(
        &mut self,
        index: usize,
        group: &ArchivedGroup,
        rows: Range<usize>,
        populate: bool,
        executor: &dyn Executor,
    ) {
        enum Task<P, N, C> {
            Populate(P),
            Number(N),
            Copy(C),
        }
        const PIECE: usize = 256 << 10;
        let Registry { tables, slots, packing, .. } = &mut self.registry;
        let table = &mut tables[index];
        let slots = &mut **slots;
        let packing = *packing;
        let numbers = &mut table.slots[rows.clone()];
        let number_rows = || {
            let ordinals = numbers.iter_mut().zip(&group.ordinals[rows.clone()]);
            for (row, (slot, ordinal)) in rows.clone().zip(ordinals) {
                *slot = ordinal.to_native();
                slots[*slot as usize] = Slot {
                    generation: Entity::FIRST_GENERATION,
                    location: packing.pack(index, row),
                };
            }
        };
        let copied = rows.len() * table.columns.iter().map(|column| column.size).sum::<usize>();
        let pieces = table.columns.iter_mut().flat_map(|column| {
            let bytes = rows.start * column.size..rows.end * column.size;
            let stored = group.column(column.component).map(|stored| &stored.rows[bytes.clone()]);
            stored.unwrap_or_default().chunks(PIECE).zip(column.bytes[bytes].chunks_mut(PIECE))
        });
        let pages = self.region.pages().take_while(|_| populate).map(Task::Populate);
        let bytes = if populate { copied.max(self.region.unpopulated()) } else { copied };
        // Numbering comes before the copies because it cannot be shared.
        let tasks = pages.chain([Task::Number(number_rows)]).chain(pieces.map(Task::Copy));
        parallel::each(executor, bytes, tasks, |task| match task {
            Task::Populate(pages) => pages.populate(),
            Task::Copy((stored, column)) => column.copy_from_slice(stored),
            Task::Number(mut number_rows) => number_rows(),
        });
    }

    /// Fills in a table's inherited fields.
    async fn inherit(
        &mut self,
        level: Level<'_>,
        index: usize,
        group: &ArchivedGroup,
        budget: &mut Budget<'_>,
    ) {
        for column in &mut self.registry.tables[index].columns {
            let Some(stored) = group.column(column.component) else { continue };
            let fill = |rows: Range<usize>| {
                for row in rows {
                    level.inherit(column.component, stored.inherited(row), column.row_mut(row));
                }
            };
            budget.rows(stored.inherited.len(), INTERPRETED_ROW, fill).await;
        }
    }

    fn place_sparse(&mut self, level: Level<'_>, group: &ArchivedGroup, rows: Range<usize>) {
        let Registry { tables, slots, packing, sparse_index, .. } = &mut self.registry;
        let stored = &group.columns[0];
        for stored_row in rows {
            let slot = group.ordinals[stored_row].to_native() as usize;
            let (table, row) = packing.unpack(slots[slot].location);
            let sparse = &mut tables[table].sparse[sparse_index[stored.component()]];
            level.read_row(stored, stored_row, sparse.column.row_mut(row));
            let (word, bit) = bit(row);
            sparse.present[word] |= bit;
        }
    }
}

impl Column {
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [u8] {
        &mut self.bytes[row * self.size..][..self.size]
    }
}
