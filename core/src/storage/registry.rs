//! A store's committed entities: its tables and slots, which queries and lookups read.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::Arc;

use glam::Vec3;

use super::bindings::Bindings;
use super::clash::Clash;
use super::column::Column;
use super::index::ComponentIndex;
use super::link_index::LinkIndex;
use super::list_pool::ListPool;
use super::parents::Parents;
use super::reaction_log::ReactionLog;
use super::recipes::{Blanks, IsFresh, Refusal, Refused};
use super::relocate::Relocator;
use super::slots::{Packing, Slot};
use super::sparse::SparseSet;
use super::table::Table;
use crate::catalog::{Catalog, Level, StartingValues};
use crate::determinism::simd::Simd;
use crate::fault::Missing;
use crate::memory::{Buffer, Tracked};
use crate::model::Model;
use crate::schema::plain::{Def, Entity, Follows, bytes_of, zeroed};

/// The tables and slots as of the last commit. During a tick only the values in the columns change.
pub struct Registry {
    /// A number that no other store of this process has.
    pub(super) identity: u64,
    pub(super) model: Arc<Model>,
    pub(super) slots: Tracked<Slot>,
    /// Slots are first used in order, so that handles do not depend on capacities. This many
    /// were in use at the last commit.
    pub(super) used_slots: usize,
    /// For each slot, the epoch in which its entity was spawned, if there can be checkpoints.
    pub(super) spawn_epochs: Tracked<u32>,
    pub(super) packing: Packing,
    pub(super) tables: Vec<Table>,
    /// Without kinds, the tables that are not spare, in order of their components.
    pub(super) tables_by_set: Vec<usize>,
    /// A bit for each table that has rows.
    pub(super) occupied: Buffer<u64>,
    /// A bit for each of those that does not stand still in a pause.
    pub(super) awake: Buffer<u64>,
    /// How many words of those two are not yet zeros to the end.
    pub(super) occupied_words: usize,
    /// A set for each sparse component, in the model's order.
    pub(super) sparse: Vec<SparseSet>,
    /// A pool for each list, and an index for each indexed link, in the model's order.
    pub(super) lists: Vec<ListPool>,
    pub(super) links: Vec<LinkIndex>,
    /// A log for each component and kind that the game tracks.
    pub(super) reactions: Vec<ReactionLog>,
    /// The number of world rows, which `sparse.rs` explains.
    pub(super) world_rows: usize,
    pub(super) index: ComponentIndex,
    pub(super) starting_values: StartingValues,
    pub(super) simd: Simd,
    pub(super) paused: bool,
    pub(super) clash: Clash,
    pub(super) bindings: Bindings,
    pub(super) parents: Option<Parents>,
    /// Set by `Game::relinks`: the game resolves links in lists for each copy itself, so such levels may be placed.
    pub(super) relinks: bool,
}

impl Registry {
    /// A bit for each table that a query visits, up to the last that has rows.
    #[inline(always)]
    pub(super) fn visible_tables(&self, writes: bool) -> &[u64] {
        let tables = if writes && self.paused { self.awake.start() } else { self.occupied.start() };
        // SAFETY: both have that many words, which change only at commit.
        unsafe { std::slice::from_raw_parts(tables, self.occupied_words) }
    }

    /// The table that has a world row.
    #[inline]
    pub(super) fn table_at(&self, world_row: usize) -> usize {
        self.tables.partition_point(|table| table.first_row <= world_row) - 1
    }

    /// The column that holds a row's component, dense or sparse, and the value's place in it.
    pub(super) fn value_of(
        &self,
        table: usize,
        row: usize,
        component: usize,
    ) -> Option<(&Column, usize)> {
        let table = &self.tables[table];
        let Some(set) = self.index.set_of(component).map(|set| &self.sparse[set]) else {
            return Some((table.column(component)?, row));
        };
        Some((
            &set.values,
            Some(set).filter(|set| !set.is_empty())?.place_of(table.first_row + row)?,
        ))
    }

    /// A living entity's component.
    pub(super) fn bytes(&self, entity: Entity, component: usize) -> Option<&[u8]> {
        let (number, row) = self.locate(entity).ok()?;
        let (column, place) = self.value_of(number, row, component)?;
        let is_shown = self.index.set_of(component).is_some()
            || self.index.is_shown(component, &self.tables[number], number);
        is_shown.then(|| column.bytes.row(place))
    }

    /// A row's component, to write, if it has it.
    pub(super) fn value_mut(
        &mut self,
        table: usize,
        row: usize,
        component: usize,
    ) -> Option<&mut [u8]> {
        let table = &mut self.tables[table];
        let Some(set) = self.index.set_of(component).map(|set| &mut self.sparse[set]) else {
            return Some(
                table.columns.iter_mut().find(|it| it.component == component)?.bytes.row_mut(row),
            );
        };
        let place = set.place_of(table.first_row + row)?;
        Some(set.values.bytes.row_mut(place))
    }

    /// Each list's component and pool.
    pub(super) fn list_pools(&self) -> impl Iterator<Item = (usize, &ListPool)> {
        self.model.list_components().iter().copied().zip(&self.lists)
    }

    /// Gives a level's entities their lists, for which each pool has the room. A placed copy has these `entities`, in id
    /// order. Returns how many links it has resolved.
    ///
    /// # Safety
    /// Nothing borrows those entities' lists.
    pub(super) unsafe fn fill_lists(&self, level: Level<'_>, entities: Option<&[Entity]>) -> usize {
        let mut relocator = Relocator::new(&self.model, entities.unwrap_or_default(), Vec3::ZERO);
        for (component, pool) in self.list_pools() {
            for (ordinal, items) in level.lists(component) {
                let slot = entities.map_or(ordinal, |entities| entities[ordinal].index());
                // SAFETY: the caller's promise, and every item is written.
                let Ok(list) = (unsafe { pool.resize(slot, items.len() / pool.size, 0) }) else {
                    continue;
                };
                list.copy_from_slice(items);
                if entities.is_some() {
                    relocator.relocate(component, list);
                }
            }
        }
        relocator.resolved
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

    /// The entity that lives in a slot, or else the last that did.
    pub(super) fn last_entity_in(&self, slot: u32) -> Entity {
        let handle = self.handle(slot);
        let (_, row) = self.packing.unpack(self.slots[slot as usize].location);
        let has_moved_on = self.locate(handle).is_err() && row != self.packing.retired_row();
        Entity { slot, generation: handle.generation - u32::from(has_moved_on) }
    }

    /// The handles of some rows as bytes, in a buffer that is large enough.
    pub(super) fn handles_of<'b>(
        &self,
        table: &Table,
        rows: Range<usize>,
        buffer: &'b mut [[u32; 2]],
    ) -> &'b [u8] {
        let buffer = &mut buffer[..rows.len()];
        for (handle, &slot) in buffer.iter_mut().zip(table.slots.rows(rows)) {
            *handle = [slot, self.slots[slot as usize].generation];
        }
        bytemuck::cast_slice(buffer)
    }

    /// The epoch in which a slot's entity was spawned. It is always 0 without checkpoints.
    pub(super) fn spawn_epoch(&self, slot: usize) -> u32 {
        self.spawn_epochs.get(slot).copied().unwrap_or(0)
    }

    /// A component with its starting value, and the fields that a definition gives it.
    pub(super) fn inherit<T: Follows>(
        &self,
        definition: Def<T::Definition>,
        catalog: &Catalog,
    ) -> T {
        let number = self.model.component_of::<T>();
        let component = &self.model.components()[number];
        let mut value = zeroed::<T>();
        // SAFETY: `T` has no padding, and only values of its fields are written.
        let bytes =
            unsafe { std::slice::from_raw_parts_mut((&raw mut value).cast(), size_of::<T>()) };
        self.starting_values.get(number).fill(bytes);
        if let Some(inherits) = &component.inherits {
            let given = (definition.index(), bytes_of(&catalog[definition]));
            inherits.apply(&self.model, &component.record, given, bytes);
        }
        value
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
                value.fill(unsafe { column.bytes.spare_rows(rows.clone()) });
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
