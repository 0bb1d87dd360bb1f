//! The data of a store, and the invariants that the rest of this module relies on.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, AtomicU64};

use bytemuck::Zeroable;

use super::bindings::{Bindings, Staged};
use super::checkpoint::Edition;
use super::entities::Cell;
use super::feed::Feed;
use super::sets::Spare;
use super::staging::Staging;
use super::{Parents, Recipe};
use crate::catalog::StartingValues;
use crate::determinism::simd::Simd;
use crate::fault::{Pool, Usage};
use crate::memory::{Buffer, Region};
use crate::model::Model;

/// A slot stays with one table for life. While free it waits in that table's `slots`, past the
/// committed rows, so there is no free list, and a spawn only reads it.
#[derive(Clone, Copy, Zeroable)]
#[repr(C, align(8))]
pub struct Slot {
    /// That of its entity, or while it is free, of the next one.
    pub generation: u32,
    /// Its table and row. An entity is alive when its row is committed.
    pub location: u32,
}

/// How a table and a row share the 32 bits of a location.
#[derive(Clone, Copy)]
pub(super) struct Packing {
    table_bits: u32,
    table_mask: u32,
    /// Multiplying by this shifts the row to the upper half, in fewer steps than a variable shift takes.
    row_factor: u64,
}

impl Packing {
    pub fn new(tables: usize) -> Self {
        let table_bits = tables.next_power_of_two().trailing_zeros().min(31);
        Self { table_bits, table_mask: (1 << table_bits) - 1, row_factor: 1 << (32 - table_bits) }
    }

    /// A row that no table reaches, where exhausted slots are put.
    pub fn retired_row(self) -> usize {
        (u32::MAX >> self.table_bits) as usize
    }

    #[inline(always)]
    pub fn pack(self, table: usize, row: usize) -> u32 {
        (row as u32) << self.table_bits | table as u32
    }

    /// The row, or if the location is in another table, a number past any row.
    #[inline(always)]
    pub fn row_in(self, table: u32, location: u32) -> u64 {
        (u64::from(location ^ table) * self.row_factor).rotate_left(32)
    }

    #[inline(always)]
    pub fn unpack(self, location: u32) -> (usize, usize) {
        (
            (location & self.table_mask) as usize,
            ((u64::from(location) * self.row_factor) >> 32) as usize,
        )
    }
}

/// One component of one table. Every row, spare or not, holds a valid value.
pub(super) struct Column {
    pub component: usize,
    pub size: usize,
    pub bytes: Buffer<u8>,
}

/// A column that only some rows have. Adding and removing flip a bit and move nothing.
pub(super) struct SparseColumn {
    pub column: Column,
    /// Clear past the committed rows.
    pub present: Buffer<u64>,
}

pub(super) struct Table {
    /// The number of committed rows.
    pub len: usize,
    pub capacity: usize,
    /// The slot of each row, then the table's free slots.
    pub slots: Buffer<u32>,
    /// In the order of the kind's fields.
    pub columns: Vec<Column>,
    /// One for each sparse component of the game.
    pub sparse: Vec<SparseColumn>,
    /// Interpolated components as they were before the last tick. A row that is new has none.
    pub previous: Vec<SparseColumn>,
    /// Whether queries that write pass over it while the world is paused.
    pub sleeps: bool,
    pub recipe: Option<Recipe>,
    /// Whether it is for a set of components that a placed level may bring.
    pub is_spare: bool,
}

/// What stays fixed during a tick, apart from the values in the columns.
pub struct Registry {
    pub(super) model: Arc<Model>,
    pub(super) slots: Buffer<Slot>,
    /// Slots are first used in order, so that handles do not depend on capacities. This many
    /// were in use at the last commit.
    pub(super) minted: usize,
    /// For each slot, the `future` in which its entity was spawned, if there can be checkpoints.
    pub(super) births: Buffer<u32>,
    pub(super) packing: Packing,
    pub(super) tables: Vec<Table>,
    /// By component, then table.
    pub(super) cells: Vec<Cell>,
    /// For each component, its table if it has exactly one.
    pub(super) only_table: Vec<Option<u32>>,
    /// For each component, its place among the sparse ones.
    pub(super) sparse_index: Vec<usize>,
    pub(super) starting_values: StartingValues,
    pub(super) simd: Simd,
    pub(super) paused: bool,
    pub(super) bindings: Bindings,
    pub(super) parents: Option<Parents>,
    /// Whether the game knows that links in the catalog are those of the level, and not of a copy.
    pub(super) relinks: bool,
}

impl Registry {
    #[inline(always)]
    pub(super) fn cells_of(&self, component: usize) -> &[Cell] {
        &self.cells[component * self.tables.len()..][..self.tables.len()]
    }
}

/// The changes that wait for commit.
pub(super) struct Pending {
    pub tables: Vec<PendingTable>,
    pub minted: usize,
    /// One for each sparse component.
    pub additions: Vec<Additions>,
    pub staging: Staging,
    pub staged: Staged,
    /// The locations of the latest despawns. Marking them in batches keeps each from waiting for
    /// the cache miss of the one before.
    pub doomed: [u32; 64],
    pub doomed_len: usize,
    /// Whether any table may have changes that wait. If none has, commit does not visit them.
    pub touches_tables: bool,
}

impl Pending {
    pub fn mark_doomed(&mut self, packing: Packing) {
        mark_dying(&mut self.tables, packing, &self.doomed[..std::mem::take(&mut self.doomed_len)]);
    }
}

/// Marks each location that is a row in use.
pub(super) fn mark_dying(tables: &mut [PendingTable], packing: Packing, mut locations: &[u32]) {
    while let Some(&first) = locations.first() {
        let (index, _) = packing.unpack(first);
        let PendingTable { end, dying, any_dying, .. } = &mut tables[index];
        let end = *end as u64;
        let dying = &mut **dying;
        let rows = locations
            .iter()
            .map(|&location| packing.row_in(index as u32, location))
            .take_while(|&row| row < end);
        let mut marked = 0;
        for (word, bit) in rows.map(|row| bit(row as usize)) {
            *dying[word].get_mut() |= bit;
            marked += 1;
        }
        *any_dying.get_mut() = true;
        locations = &locations[marked.max(1)..];
    }
}

pub(super) struct PendingTable {
    /// Past the rows that this tick has spawned. From the table's `len` to `minted`.
    pub end: usize,
    /// How many of the table's `slots` are filled in. At most its capacity.
    pub minted: usize,
    /// The `end` to go back to if a parallel loop's spawns do not all fit.
    pub mark: usize,
    pub high_water: usize,
    /// A bit for each row to despawn. Setting bits commutes, so threads need no merge.
    pub dying: Buffer<AtomicU64>,
    pub any_dying: AtomicBool,
    /// For each sparse component, a bit for each row that loses it.
    pub removing: Vec<Buffer<u64>>,
    /// A bit for each row that forgets its previous values, if the table keeps any.
    pub snapping: Buffer<u64>,
    /// For each sparse component, a bit for each row that is placed with it, if any level can be placed.
    pub placing: Vec<Buffer<u64>>,
    /// Whether any bit of `removing`, `snapping` or `placing` is set.
    pub any_masks: bool,
    pub spare: Option<Spare>,
}

/// Values of a sparse component that wait, since a query may hold the ones that they replace.
pub(super) struct Additions {
    pub component: usize,
    pub len: usize,
    pub high_water: usize,
    pub locations: Buffer<u32>,
    pub values: Buffer<u8>,
}

/// All the entities of a world.
pub struct Store {
    pub(super) registry: Registry,
    pub(super) pending: Pending,
    pub(super) feed: Option<Feed>,
    /// How many checkpoints have been restored.
    pub(super) future: u32,
    /// No other store of this process has it.
    pub(super) identity: u64,
    pub(super) edition: Edition,
    /// Backs every buffer above.
    pub(super) region: Region,
}

/// The bytes that a world has reserved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Component columns, at full capacity.
    pub components: usize,
    /// Events, scratch memory, staging, sparse additions, the feed, timers, controllers, collision
    /// and the binding table.
    pub queues: usize,
    /// The rest: slots, row masks, and rounding to pages.
    pub overhead: usize,
}

impl Memory {
    /// All of it.
    pub fn total(self) -> usize {
        self.components + self.queues + self.overhead
    }
}

impl Store {
    /// The number of living entities.
    pub fn living(&self) -> usize {
        self.registry.tables.iter().map(|table| table.len).sum()
    }

    /// The most entities that can live at once, which bounds `Entity::index`.
    pub fn slots(&self) -> usize {
        self.registry.slots.len()
    }

    /// How many entities of a kind can live at once.
    pub fn capacity(&self, kind: usize) -> usize {
        self.registry.tables[kind].capacity
    }

    /// While this is set, queries that write pass over the kinds that sleep.
    #[inline]
    pub fn set_paused(&mut self, paused: bool) {
        self.registry.paused = paused;
    }

    /// How full each pool has been.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        let Self { registry, pending, .. } = self;
        let tables = registry.tables.iter().zip(&pending.tables).enumerate().map(
            |(index, (table, pending))| {
                Usage::new(
                    Pool::Kind(registry.model.kind_id(index)),
                    pending.high_water,
                    table.capacity,
                )
            },
        );
        let additions = pending.additions.iter().map(|queue| {
            let id = &registry.model.components()[queue.component].record.name.id;
            Usage::new(Pool::Additions(id), queue.high_water, queue.locations.len())
        });
        tables.chain(additions).chain([pending.staging.usage()]).chain(registry.bindings.usage)
    }

    /// What it has reserved.
    pub fn memory(&self) -> Memory {
        let columns = self.registry.tables.iter().flat_map(|t| {
            t.columns.iter().chain(t.sparse.iter().chain(&t.previous).map(|s| &s.column))
        });
        let components: usize = columns.map(|column| column.bytes.len()).sum();
        let additions: usize = self
            .pending
            .additions
            .iter()
            .map(|queue| size_of_val(&*queue.locations) + queue.values.len())
            .sum();
        let queues =
            additions + self.pending.staging.bytes() + self.feed.as_ref().map_or(0, Feed::bytes);
        Memory { components, queues, overhead: self.region.resident() - components - queues }
    }
}

/// The word and the bit that stand for a row in a mask.
#[inline(always)]
pub(super) fn bit(row: usize) -> (usize, u64) {
    (row / 64, 1 << (row % 64))
}

/// The rows whose bits are set in the word at `index` of a mask.
#[inline(always)]
pub(super) fn rows_in(index: usize, mut word: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let row = (word != 0).then(|| index * 64 + word.trailing_zeros() as usize)?;
        word &= word - 1;
        Some(row)
    })
}
