//! Builds a store from a verified level: one reservation, then a copy of each column.

use std::ops::Range;
use std::sync::Mutex;

use super::capacities::{Capacities, CapacityError};
use super::column::Column;
use super::reaction_log::{Outcome, Subject};
use super::recipes::Refusal;
use super::registry::Registry;
use super::reserve::reserve;
use super::slots::Slot;
use super::store::Store;
use crate::catalog::{Catalog, Level};
use crate::determinism::parallel::{self, Executor};
use crate::memory::budget::Budget;
use crate::pack::blobs::ArchivedGroup;
use crate::schema::plain::Entity;

/// Work on a row through the model costs about as much as copying this many bytes.
const INTERPRETED_ROW: usize = 64;

impl Store {
    /// A store of the level's entities. Each gets the slot of its place in authored-id order, since that is what
    /// the pack's links already hold.
    pub async fn from_level(
        level: Level<'_>,
        capacities: &Capacities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, CapacityError> {
        let mut store = reserve(level, capacities, budget).await?;
        let executor = budget.executor;
        let mut populated = false;
        for (index, group) in level.blob().groups_by_kind() {
            let len = group.ordinals.len();
            let columns = &store.registry.tables[index].columns;
            let row_bytes = columns.iter().fold(size_of::<Slot>(), |bytes, next| bytes + next.size);
            let copy = |rows: Range<usize>| {
                let populate = !std::mem::replace(&mut populated, true);
                store.copy_in(index, group, rows, populate, executor);
            };
            budget.rows(len, row_bytes, copy).await;
            store.inherit(level, index, group, budget).await;
            store.pending.tables[index].used_slots = len;
            store.pending.tables[index].committed_slots = len;
            store.set_len(index, len);
        }
        if !populated {
            let pages = store.memory.region.pages();
            parallel::each(executor, store.memory.region.resident(), pages, |pages| {
                pages.populate()
            });
        }
        for group in level.blob().sparse.iter() {
            let place = |rows| store.place_sparse(level, group, rows);
            budget.rows(group.ordinals.len(), INTERPRETED_ROW, place).await;
        }
        let lists = store.registry.list_pools();
        budget
            .spend(lists.map(|(component, pool)| level.list_room(component) * pool.size).sum())
            .await;
        #[allow(unsafe_code)]
        // SAFETY: nothing else has the store.
        unsafe {
            store.registry.fill_lists(level, None)
        };
        let count = level.entity_count();
        store.registry.used_slots = count;
        store.pending.used_slots = count;
        if let Some(feed) = &mut store.feed {
            budget.rows(count, 4, |slots| slots.for_each(|slot| feed.touch(slot))).await;
        }
        Ok(store)
    }

    /// Indexes the links of the level's entities once they are complete, and logs them as new.
    pub async fn finish_loading(&mut self, budget: &mut Budget<'_>) {
        if !self.needs_upkeep {
            return;
        }
        budget.spend(INTERPRETED_ROW * self.living()).await;
        let Registry { reactions, tables, .. } = &mut self.registry;
        for log in reactions {
            let Subject::Kind(kind) = log.subject else { continue };
            for &slot in tables[kind].slots.rows(0..tables[kind].len) {
                log.push(Entity::authored(slot), Outcome::Added);
            }
            log.finish();
        }
        self.commit(budget.executor);
    }

    /// Whether [`complete`](Self::complete) has anything to do for a kind.
    pub fn needs_completing(&self, kind: usize) -> bool {
        let Registry { tables, model, starting_values, .. } = &self.registry;
        let needs_it = |column: &Column| {
            let value = starting_values.get(column.component);
            model.components()[column.component].runtime
                && (!value.bytes.is_empty() || !value.blanks.is_empty() || value.flaw.is_some())
        };
        tables[kind].recipe.is_some() || tables[kind].columns.iter().any(needs_it)
    }

    /// Completes some rows that have just been loaded, in order. A long run is shared between threads, which
    /// a recipe, having no effects, cannot tell. On failure, gives the first entity that was refused.
    #[allow(unsafe_code)]
    pub fn complete(
        &mut self,
        kind: usize,
        rows: Range<usize>,
        catalog: &Catalog,
        executor: &dyn Executor,
    ) -> Result<(), (Entity, Refusal)> {
        const CHUNK: usize = 8192;
        self.registry.tables[kind].mark_rows(rows.clone());
        let table = &self.registry.tables[kind];
        let first_refused = Mutex::new(None);
        assert!(rows.end <= table.len);
        let chunks = rows.clone().step_by(CHUNK).map(|start| start..rows.end.min(start + CHUNK));
        let bytes = rows.len() * table.columns.iter().map(|column| column.size).sum::<usize>();
        parallel::each(executor, bytes, chunks, |rows| {
            // SAFETY: the rows are committed and this task's alone, and the store is borrowed exclusively.
            let started = unsafe { self.registry.complete(kind, rows, catalog) };
            if let (Err(refused), Ok(mut first)) = (started, first_refused.lock()) {
                *first = first.iter().copied().chain([refused]).min_by_key(|&(row, _)| row);
            }
        });
        let Ok(Some((row, refusal))) = first_refused.into_inner() else { return Ok(()) };
        Err((self.registry.handle(table.slots[row]), refusal))
    }

    /// Gives slots to some rows of a table, copies their columns, and populates all the memory if asked. These are
    /// one list of tasks, so that no thread waits for another in between.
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
        let slots = slots.all_mut();
        let packing = *packing;
        let numbers = table.slots.rows_mut(rows.clone());
        let number_rows = || {
            let ordinals = numbers.iter_mut().zip(&group.ordinals[rows.clone()]);
            for (row, (slot, ordinal)) in rows.clone().zip(ordinals) {
                *slot = ordinal.to_native();
                let location = packing.pack(index, row);
                slots[*slot as usize] = Slot { generation: Entity::FIRST_GENERATION, location };
            }
        };
        let copied = rows.len() * table.columns.iter().map(|column| column.size).sum::<usize>();
        let pieces = table.columns.iter_mut().flat_map(|column| {
            let bytes = rows.start * column.size..rows.end * column.size;
            let stored = group.column(column.component).map(|stored| &stored.rows[bytes]);
            stored
                .unwrap_or_default()
                .chunks(PIECE)
                .zip(column.bytes.rows_mut(rows.clone()).chunks_mut(PIECE))
        });
        let pages = self.memory.region.pages().take_while(|_| populate).map(Task::Populate);
        let bytes = if populate { copied.max(self.memory.region.unpopulated()) } else { copied };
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
                    level.inherit(
                        column.component,
                        stored.inherited(row),
                        column.bytes.row_mut(row),
                    );
                }
            };
            budget.rows(stored.inherited.len(), INTERPRETED_ROW, fill).await;
        }
    }

    fn place_sparse(&mut self, level: Level<'_>, group: &ArchivedGroup, rows: Range<usize>) {
        let Registry { tables, slots, packing, sparse, index, .. } = &mut self.registry;
        let stored = &group.columns[0];
        let Some(set) = index.set_of(stored.component()) else { return };
        for stored_row in rows {
            let slot = group.ordinals[stored_row].to_native() as usize;
            let (table, row) = packing.unpack(slots[slot].location);
            level.read_row(stored, stored_row, sparse[set].insert(tables[table].first_row + row));
        }
    }
}
