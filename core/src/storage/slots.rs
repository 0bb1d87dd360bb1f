//! Slots, which lead from an entity's handle to its table and row.

use bytemuck::{Pod, Zeroable};

/// A slot stays with one table, unless a morph trades it for another. While free it waits in its table's `slots`, past the
/// committed rows, so there is no free list, and a spawn only reads it.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C, align(8))]
pub struct Slot {
    /// The generation of the slot's entity, or while the slot is free, of its next entity.
    pub generation: u32,
    /// The table and row, as [`Packing`] packs them. An entity is alive when its row is committed.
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

    /// As `row_in`, for a slot that must also have this generation. One comparison then checks all three.
    #[inline(always)]
    pub fn row_of(self, table: u32, generation: u32, slot: Slot) -> u64 {
        let word =
            |generation: u32, location: u32| u64::from(generation) | u64::from(location) << 32;
        (word(slot.generation, slot.location) ^ word(generation, table))
            .rotate_right(32 + self.table_bits)
    }

    #[inline(always)]
    pub fn unpack(self, location: u32) -> (usize, usize) {
        (
            (location & self.table_mask) as usize,
            ((u64::from(location) * self.row_factor) >> 32) as usize,
        )
    }
}
