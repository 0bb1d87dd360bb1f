//! The entries that a quick search tests, listed eight at a time.
//!
//! How many entries a row of cells has cannot be predicted. One loop over this list is mispredicted once, where a loop
//! for each row would be every time.

use std::ops::Range;

use wide::u32x8;

use super::grid::LANES;

/// With more eights than this, the full search is quicker.
const MOST: usize = 48;
/// This many are written whether or not a run has them, which spares most runs a branch.
const BATCH: usize = 16;

/// Where a list is written. It is apart, so that the list's length can stay in a register.
type Room = [u32; MOST + BATCH];

pub(super) struct Eights<'a> {
    room: &'a mut Room,
    len: usize,
    /// The first entry after those that are listed.
    end: usize,
}

impl<'a> Eights<'a> {
    #[inline(always)]
    pub fn new(room: &'a mut Room) -> Self {
        Self { room, len: 0, end: 0 }
    }

    /// The first entry of each eight, in order.
    #[inline(always)]
    pub fn firsts(self) -> &'a [u32] {
        &self.room[..self.len]
    }

    /// Lists those of a run that come after all that are listed, and up to seven more. Returns whether they fit.
    #[inline(always)]
    pub fn add(&mut self, run: Range<usize>) -> bool {
        let first = self.end.max(run.start);
        let count = (run.end + LANES - 1).saturating_sub(first) / LANES;
        if self.len + count > MOST {
            return false;
        }
        self.write(self.len, first);
        let mut done = BATCH;
        while done < count {
            self.write(self.len + done, first + done * LANES);
            done += BATCH;
        }
        (self.len, self.end) = (self.len + count, first + count * LANES);
        true
    }

    #[inline(always)]
    fn write(&mut self, place: usize, first: usize) {
        let low = u32x8::splat(first as u32) + u32x8::from_array([0, 8, 16, 24, 32, 40, 48, 56]);
        let batch: [u32; BATCH] = bytemuck::cast([low, low + u32x8::splat(64)]);
        self.room[place..][..BATCH].copy_from_slice(&batch);
    }
}
