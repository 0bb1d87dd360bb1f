//! A store's committed entities: its tables and slots, which queries and lookups read.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use super::bindings::Bindings;
use super::column::Column;
use super::parents::Parents;
use super::recipes::{Blanks, IsFresh, Refusal, Refused};
use super::slots::{Packing, Slot};
use super::table::{ColumnPtr, Table};
use crate::catalog::{Catalog, StartingValues};
use crate::determinism::simd::Simd;
use crate::fault::Missing;
use crate::memory::Buffer;
use crate::model::Model;
use crate::schema::plain::Entity;

/// The tables and slots as of the last commit. During a tick only the values in the columns change.
pub struct Registry {
    pub(super) model: Arc<Model>,
    pub(super) slots: Buffer<Slot>,
    /// Slots are first used in order, so that handles do not depend on capacities. This many
    /// were in use at the last commit.
    pub(super) used_slots: usize,
    /// For each slot, the epoch in which its entity was spawned, if there can be checkpoints.
    pub(super) spawn_epochs: Buffer<u32>,
    pub(super) packing: Packing,
    pub(super) tables: Vec<Table>,
    /// Without kinds, the tables that are not spare, in order of their components.
    pub(super) tables_by_set: Vec<usize>,
    /// An entry for each component in each table, by component and then by table.
    pub(super) column_ptrs: Vec<ColumnPtr>,
    /// For each component, its table if it has exactly one.
    pub(super) only_table: Vec<Option<u32>>,
    /// For each component, its index among the sparse components.
    pub(super) sparse_index: Vec<usize>,
    pub(super) starting_values: StartingValues,
    pub(super) simd: Simd,
    pub(super) paused: bool,
    pub(super) bindings: Bindings,
    pub(super) parents: Option<Parents>,
    /// Set by `Game::relinks`: the game resolves links in lists for each copy itself, so such levels may be placed.
    pub(super) relinks: bool,
}

impl Registry {
    #[inline(always)]
    pub(super) fn columns_of(&self, component: usize) -> &[ColumnPtr] {
        &self.column_ptrs[component * self.tables.len()..][..self.tables.len()]
    }

    /// The slots in use at the last commit. Commands may be writing those after them, so this is never the whole buffer.
    #[inline(always)]
    pub(super) fn committed_slots(&self) -> &[Slot] {
        // SAFETY: `used_slots` is within the buffer, and these slots change only at commit.
        unsafe { std::slice::from_raw_parts(self.slots.start(), self.used_slots) }
    }

    pub(super) fn entity_in(&self, table: usize, row: usize) -> Option<Entity> {
        let table = self.tables.get(table).filter(|table| row < table.len)?;
        // SAFETY: the row is committed, so its slot number changes only at commit.
        let slot = unsafe { table.slots.start().add(row).read() };
        Some(Entity { slot, generation: self.committed_slots()[slot as usize].generation })
    }

    /// The table and row of a living entity.
    #[inline]
    pub(super) fn locate(&self, entity: Entity) -> Result<(usize, usize), Missing> {
        let slot = self
            .committed_slots()
            .get(entity.index())
            .filter(|slot| slot.generation == entity.generation);
        let place = slot.map(|slot| self.packing.unpack(slot.location));
        place.filter(|&(table, row)| row < self.tables[table].len).ok_or(Missing::Stale(entity))
    }

    /// The handle that a slot has now: its entity's, or while it is free, the next entity's.
    pub(super) fn handle(&self, slot: u32) -> Entity {
        Entity { slot, generation: self.slots[slot as usize].generation }
    }

    /// The epoch in which a slot's entity was spawned. It is always 0 without checkpoints.
    pub(super) fn spawn_epoch(&self, slot: usize) -> u32 {
        self.spawn_epochs.get(slot).copied().unwrap_or(0)
    }

    /// Gives the runtime components of some rows, which are zeros, their defaults, and then completes the rows.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing borrows them.
    pub(super) unsafe fn complete(
        &self,
        table: usize,
        rows: Range<usize>,
        catalog: &Catalog,
    ) -> Result<(), Refused> {
        let is_runtime = |column: &&Column| self.model.components()[column.component].runtime;
        for column in self.tables[table].columns.iter().filter(is_runtime) {
            let value = self.starting_values.get(column.component);
            if let Some((field, cause)) = value.flaw.filter(|_| !rows.is_empty()) {
                let component = column.component;
                return Err((rows.start, Refusal::Unset { component, field, cause }));
            }
            if !value.bytes.is_empty() {
                // SAFETY: the caller's promise, and a starting value is a value of its component.
                value.fill(unsafe { column.spare_rows(rows.clone()) });
            }
        }
        // SAFETY: the caller's promise.
        unsafe { self.run_recipe(table, rows, &|_, _| true, catalog) }
    }

    /// Runs a table's recipe on each of `rows`, and stops at one that is refused.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing borrows them. Each field that `is_fresh` has its starting value.
    pub(super) unsafe fn run_recipe(
        &self,
        table: usize,
        mut rows: Range<usize>,
        is_fresh: IsFresh<'_>,
        catalog: &Catalog,
    ) -> Result<(), Refused> {
        let recipe = self.tables[table].recipe;
        let columns = &self.tables[table].columns;
        let blanks =
            Blanks { columns, values: &self.starting_values, model: &self.model, is_fresh };
        // If the content has nothing that a blank could name, the recipe is not run, since reading it would panic.
        let unset = blanks.iter().find(|(_, blank)| blank.has_no_target || recipe.is_none());
        if let Some(blank) = unset.filter(|_| !rows.is_empty()) {
            return Err((rows.start, blanks.refusal(blank)));
        }
        let Some(recipe) = recipe else { return Ok(()) };
        if blanks.iter().next().is_none() {
            // SAFETY: a table is given only its own kind's recipe; the rest is the caller's promise.
            return unsafe { (recipe.run)(self.simd, columns, rows, catalog) };
        }
        rows.try_for_each(|row| {
            // SAFETY: as above.
            unsafe { (recipe.run_checked)(blanks, row, catalog) }.map_err(|refusal| (row, refusal))
        })
    }
}
