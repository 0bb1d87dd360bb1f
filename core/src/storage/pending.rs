//! The spawns, despawns and other changes of one tick, which wait for commit.
#![allow(unsafe_code)]

use std::slice::from_raw_parts;

use super::bindings::PendingPlacements;
use super::registry::Registry;
use super::row_set::RowSet;
use super::slots::{Packing, Slot};
use super::staging::Staging;
use crate::memory::Buffer;
use crate::schema::plain::Entity;

/// The changes that wait for commit.
pub(super) struct Pending {
    pub tables: Vec<PendingTable>,
    /// The registry's `used_slots`, and those that this tick's spawns have taken.
    pub used_slots: usize,
    /// The changes of each sparse component.
    pub sparse: Vec<PendingSparse>,
    pub staging: Staging,
    pub placements: PendingPlacements,
    /// The locations of the latest despawns. Marking them in batches keeps each from waiting for
    /// the cache miss of the one before.
    pub despawn_queue: [u32; 64],
    pub despawn_count: usize,
    /// The tables and the sparse components that may have changes. Commit visits no others.
    pub touched_tables: RowSet,
    pub touched_sparse: RowSet,
    pub morphs: Buffer<Morph>,
    pub morph_count: usize,
    pub morph_high_water: usize,
}

/// A change of kind, which `morphs.rs` explains.
#[derive(Clone, Copy, bytemuck::Zeroable)]
pub(super) struct Morph {
    pub slot: u32,
    /// Where the stand-in lies.
    pub location: u32,
    /// The epoch in which the entity was spawned.
    pub epoch: u32,
}

impl Morph {
    /// In place of the epoch of an entity that was spawned in the same tick.
    pub const JUST_SPAWNED: u32 = u32::MAX;
}

impl Pending {
    #[inline(always)]
    pub fn locator<'a>(&self, registry: &'a Registry) -> Locator<'a> {
        // SAFETY: `used_slots` is within the buffer, and in a tick a slot is written only before it is counted there.
        let slots = unsafe { from_raw_parts(registry.slots.start(), self.used_slots) };
        Locator { slots, packing: registry.packing }
    }

    /// The table and row of an entity that is alive, or spawned in this tick.
    #[inline(always)]
    pub fn locate(&self, registry: &Registry, entity: Entity) -> Option<(usize, usize)> {
        self.locator(registry).locate(&self.tables, entity)
    }

    /// Whether commit would find nothing to do.
    #[inline]
    pub fn is_idle(&self) -> bool {
        self.despawn_count == 0
            && self.touched_tables.is_clear()
            && self.touched_sparse.is_clear()
            && self.placements.is_empty()
    }

    /// Marks the rows of the queued despawns.
    pub fn flush_despawns(&mut self, packing: Packing) {
        let queue = self.despawn_queue;
        let count = std::mem::take(&mut self.despawn_count);
        self.mark_despawning(packing, &queue[..count]);
    }

    /// Marks each location that is a row in use.
    pub fn mark_despawning(&mut self, packing: Packing, mut locations: &[u32]) {
        while let Some(&first) = locations.first() {
            let (index, _) = packing.unpack(first);
            let PendingTable { end, despawning, .. } = &mut self.tables[index];
            let end = *end as u64;
            let mut insert = despawning.inserter(locations.len());
            let rows = locations.iter().map(|&location| packing.row_in(index as u32, location));
            let marked = rows.take_while(|&row| row < end).map(|row| insert(row as usize)).count();
            self.touched_tables.insert(index);
            locations = &locations[marked.max(1)..];
        }
    }
}

/// One table's changes that wait for commit.
pub(super) struct PendingTable {
    /// The row after this tick's last spawn. It lies between the table's `len` and `used_slots`.
    pub end: usize,
    /// How many of the table's `slots` are filled in. At most its capacity.
    pub used_slots: usize,
    /// What `used_slots` was at the last commit.
    pub committed_slots: usize,
    /// The `end` to go back to if a parallel loop's spawns do not all fit.
    pub mark: usize,
    pub high_water: usize,
    pub despawning: RowSet,
    /// The rows that forget their previous values, if the table keeps any.
    pub snapping: RowSet,
    pub spare: Option<SpareTable>,
}

/// One sparse component's changes that wait for commit, by world row.
pub(super) struct PendingSparse {
    /// How many additions wait, since a query may hold the values that they replace.
    pub len: usize,
    pub high_water: usize,
    pub rows: Buffer<u32>,
    pub values: Buffer<u8>,
    pub removing: RowSet,
    /// Whether `removing` has ever been written, and whether it has in this tick.
    pub has_removed: bool,
    pub is_removing: bool,
    /// The rows that are placed with it, whose values are in the pool already.
    pub placing: RowSet,
    pub is_placing: bool,
}

/// What a spare table is being used for. `sets.rs` explains spare tables.
pub(super) struct SpareTable {
    pub is_claimed: bool,
    /// For each component, whether it is in the set.
    pub has: Vec<bool>,
}

/// Finds entities that are alive, or spawned in this tick.
#[derive(Clone, Copy)]
pub(super) struct Locator<'a> {
    slots: &'a [Slot],
    packing: Packing,
}

impl Locator<'_> {
    #[inline(always)]
    pub fn location(self, entity: Entity) -> Option<u32> {
        let slot = self.slots.get(entity.index())?;
        (slot.generation == entity.generation).then_some(slot.location)
    }

    /// An entity's table and row.
    #[inline(always)]
    pub fn locate(self, tables: &[PendingTable], entity: Entity) -> Option<(usize, usize)> {
        let (table, row) = self.packing.unpack(self.location(entity)?);
        (row < tables[table].end).then_some((table, row))
    }

    /// An entity's row, if it is in this table. A batch's neighbours mostly share one.
    #[inline(always)]
    pub fn locate_in(self, table: usize, end: usize, entity: Entity) -> Option<usize> {
        let slot = *self.slots.get(entity.index())?;
        let row = self.packing.row_of(table as u32, entity.generation, slot);
        (row < end as u64).then_some(row as usize)
    }
}
