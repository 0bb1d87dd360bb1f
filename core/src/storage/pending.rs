//! The spawns, despawns and other changes of one tick, which wait for commit.
#![allow(unsafe_code)]

use std::slice::from_raw_parts;
use std::sync::atomic::{AtomicBool, AtomicU64};

use super::bindings::PendingPlacements;
use super::mask::bit;
use super::registry::Registry;
use super::slots::{Packing, Slot};
use super::staging::Staging;
use crate::memory::Buffer;
use crate::schema::plain::Entity;

/// The changes that wait for commit.
pub(super) struct Pending {
    pub tables: Vec<PendingTable>,
    /// The registry's `used_slots`, and those that this tick's spawns have taken.
    pub used_slots: usize,
    /// A queue for each sparse component.
    pub additions: Vec<Additions>,
    pub staging: Staging,
    pub placements: PendingPlacements,
    /// The locations of the latest despawns. Marking them in batches keeps each from waiting for
    /// the cache miss of the one before.
    pub despawn_queue: [u32; 64],
    pub despawn_count: usize,
    /// Whether any table may have changes that wait. If none has, commit does not visit them.
    pub touches_tables: bool,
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

    /// Marks the rows of the queued despawns.
    pub fn flush_despawns(&mut self, packing: Packing) {
        mark_despawning(
            &mut self.tables,
            packing,
            &self.despawn_queue[..std::mem::take(&mut self.despawn_count)],
        );
    }
}

/// Marks each location that is a row in use.
pub(super) fn mark_despawning(
    tables: &mut [PendingTable],
    packing: Packing,
    mut locations: &[u32],
) {
    while let Some(&first) = locations.first() {
        let (index, _) = packing.unpack(first);
        let PendingTable { end, despawning, any_despawning, .. } = &mut tables[index];
        let end = *end as u64;
        let despawning = &mut **despawning;
        let rows = locations
            .iter()
            .map(|&location| packing.row_in(index as u32, location))
            .take_while(|&row| row < end);
        let mut marked = 0;
        for (word, bit) in rows.map(|row| bit(row as usize)) {
            *despawning[word].get_mut() |= bit;
            marked += 1;
        }
        *any_despawning.get_mut() = true;
        locations = &locations[marked.max(1)..];
    }
}

/// One table's changes that wait for commit.
pub(super) struct PendingTable {
    /// The row after this tick's last spawn. It lies between the table's `len` and `used_slots`.
    pub end: usize,
    /// How many of the table's `slots` are filled in. At most its capacity.
    pub used_slots: usize,
    /// The `end` to go back to if a parallel loop's spawns do not all fit.
    pub mark: usize,
    pub high_water: usize,
    /// A bit for each row to despawn. Setting bits commutes, so threads need no merge.
    pub despawning: Buffer<AtomicU64>,
    pub any_despawning: AtomicBool,
    /// For each sparse component, a bit for each row that loses it.
    pub removing: Vec<Buffer<u64>>,
    /// A bit for each row that forgets its previous values, if the table keeps any.
    pub snapping: Buffer<u64>,
    /// For each sparse component, a bit for each row that is placed with it, if any level can be placed.
    pub placing: Vec<Buffer<u64>>,
    /// Whether any bit of `removing`, `snapping` or `placing` is set.
    pub any_masks: bool,
    pub spare: Option<SpareTable>,
}

/// Values of a sparse component that wait, since a query may hold the ones that they replace.
pub(super) struct Additions {
    pub component: usize,
    pub len: usize,
    pub high_water: usize,
    pub locations: Buffer<u32>,
    pub values: Buffer<u8>,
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

    /// An entity's location and row, if it is in this table. A batch's neighbours mostly share one.
    #[inline(always)]
    pub fn locate_in(self, table: usize, end: usize, entity: Entity) -> Option<(u32, usize)> {
        let location = self.location(entity)?;
        let row = self.packing.row_in(table as u32, location);
        (row < end as u64).then_some((location, row as usize))
    }
}
