//! The values of one component in one table, as bytes.
#![allow(unsafe_code)]

use std::ops::Range;

use super::mask::bit;
use crate::memory::Buffer;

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

/// One row's values going to another row.
#[derive(Clone, Copy, Default)]
pub(super) struct Move {
    pub from: u32,
    pub to: u32,
}

/// Evaluates `$work` with `$size` a constant if it is a common one, so that each copy is a few instructions.
macro_rules! by_size {
    ($size:ident => $work:expr) => { by_size!($size => $work; 0 1 2 4 8 12 16 20 24 28 32 48 64) };
    ($size:ident => $work:expr; $($common:literal)*) => {
        match $size {
            $($common => { let $size: usize = $common; $work })*
            _ => $work,
        }
    };
}

impl Column {
    pub fn row(&self, row: usize) -> &[u8] {
        &self.bytes[row * self.size..][..self.size]
    }

    pub fn row_mut(&mut self, row: usize) -> &mut [u8] {
        &mut self.bytes[row * self.size..][..self.size]
    }

    /// Rows to write through a shared borrow, as a spawn does while queries run.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing else borrows them. They must be left holding valid values.
    #[expect(clippy::mut_from_ref, reason = "the buffer is written through its pointer")]
    pub unsafe fn spare_rows(&self, rows: Range<usize>) -> &mut [u8] {
        // SAFETY: the caller's promise.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.bytes.start().add(rows.start * self.size),
                rows.len() * self.size,
            )
        }
    }

    pub fn move_rows(&mut self, moves: &[Move]) {
        let bytes = &mut *self.bytes;
        let size = self.size;
        by_size!(size => for next in moves {
            let from = next.from as usize * size;
            bytes.copy_within(from..from + size, next.to as usize * size);
        });
    }
}

impl SparseColumn {
    #[inline]
    pub fn has(&self, row: usize) -> bool {
        let (word, bit) = bit(row);
        self.present[word] & bit != 0
    }

    /// Marks a row as having the component, and returns its bytes to be written.
    pub fn insert(&mut self, row: usize) -> &mut [u8] {
        let (word, bit) = bit(row);
        self.present[word] |= bit;
        self.column.row_mut(row)
    }

    /// Gives each of `rows` the next of `values`, and returns how many they were.
    pub fn add(&mut self, rows: impl Iterator<Item = u64>, values: &[u8]) -> usize {
        let bytes = &mut *self.column.bytes;
        let present = &mut *self.present;
        let size = self.column.size;
        let mut added = 0;
        // A closure would take the size by reference, and it would no longer be a constant.
        by_size!(size => for row in rows {
            let row = row as usize;
            let (word, bit) = bit(row);
            bytes[row * size..][..size].copy_from_slice(&values[added * size..][..size]);
            present[word] |= bit;
            added += 1;
        });
        added
    }
}
