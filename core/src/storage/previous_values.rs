//! Keeps a table's interpolated components as they were before the last tick.

use super::column::Column;
use crate::memory::bits::bit;
use crate::memory::marks::Reader;
use crate::memory::{Buffer, Carver};

pub(super) struct PreviousValues {
    /// For each interpolated component, the position of its column in the table, and its bytes.
    pub columns: Vec<(usize, Buffer<u8>)>,
    /// A bit for each row that has previous values. One that is new or has been snapped has none.
    pub present: Buffer<u64>,
    /// Whether every committed row has its bit.
    pub is_complete: bool,
}

impl PreviousValues {
    pub fn new(columns: Vec<(usize, Buffer<u8>)>, rows: usize, carver: &mut Carver) -> Self {
        Self { columns, present: carver.take(rows.div_ceil(64)), is_complete: false }
    }

    /// Makes the previous values of the first `len` rows equal the current ones, by copying those that were written.
    pub fn record(&mut self, current: &[Column], len: usize) {
        for (position, previous) in &mut self.columns {
            let Column { size, bytes, .. } = &current[*position];
            bytes.marks.drain_rows(Reader::Interpolation, len, |rows| {
                previous[rows.start * size..rows.end * size].copy_from_slice(bytes.rows(rows));
            });
        }
        if !std::mem::replace(&mut self.is_complete, true) {
            let (words, last) = bit(len);
            self.present[..words].fill(u64::MAX);
            self.present.get_mut(words).into_iter().for_each(|word| *word = last - 1);
        }
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        let (word, bit) = bit(row);
        self.present[word] & bit != 0
    }

    /// Has those of 64 rows that have a bit in `rows` forget their previous values.
    #[inline]
    pub fn forget(&mut self, word: usize, rows: u64) {
        self.present[word] &= !rows;
        self.is_complete = false;
    }

    /// Has the first `len` rows forget their previous values.
    pub fn forget_all(&mut self, len: usize) {
        self.present[..len.div_ceil(64)].fill(0);
        self.is_complete = false;
    }

    /// Moves a row's bit to a row that has none.
    #[inline]
    pub fn move_bit(&mut self, from: usize, to: usize) {
        let had = self.has(from);
        self.present[to / 64] |= u64::from(had) << (to % 64);
        self.present[from / 64] &= !bit(from).1;
    }
}
