//! Notes which rows of a buffer have been written, once, for everything that wants to know.
//!
//! Rows are cut into pieces of up to 128 bytes, and 64 pieces make a group. A piece, a group and the whole buffer each
//! have a byte with a bit for each [`Reader`]. A write sets every bit, which is a plain store on any thread, and each
//! reader clears its own.
//!
//! A mark is never state. It may say "written" of a row that is unchanged, and no result depends on it.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicU8, AtomicU64};

use bytemuck::Zeroable;

use super::bits::{bytes_to_bits, ones, runs_of_ones};
use super::carve::{Buffer, Carver, Zone};

const PIECE_BYTES: usize = 128;
/// The pieces in a group, which is the bits in a word.
pub(crate) const GROUP: usize = 64;
const ALL_READERS: u8 = u8::MAX;
/// The lowest bit of each byte of a word.
const LOW_BITS: u64 = u64::from_le_bytes([1; 8]);

/// What keeps something that is derived from rows, and redoes only the part that has been written.
///
/// A host's watch borrows the bit of `Links` or `Interpolation` in the buffers that those never read.
#[derive(Clone, Copy)]
pub(crate) enum Reader {
    Checkpoints,
    Hash,
    Interpolation,
    Hierarchy,
    Collision,
    Neighbours,
    Links,
    Reactions,
}

/// The logarithm of the rows in a piece. A piece has at most 64, so that a word of a row mask covers whole pieces.
pub(crate) const fn piece_shift(row_bytes: usize) -> u32 {
    match PIECE_BYTES.checked_div(row_bytes) {
        Some(0) => 0,
        Some(rows @ ..64) => rows.ilog2(),
        _ => 6,
    }
}

/// The marks of one buffer. They are written as bytes and read as words, which never happens at once: a reader
/// runs only while nothing can write the buffer.
pub(crate) struct Marks {
    /// The byte of the whole buffer, then that of each group.
    groups: Buffer<AtomicU64>,
    pieces: Buffer<AtomicU64>,
    rows: usize,
    shift: u32,
}

/// Where a buffer's marks lie, for code that reaches the buffer by pointer.
#[derive(Clone, Copy, Default, Zeroable)]
pub(crate) struct Marker {
    groups: *const AtomicU8,
    pieces: *const AtomicU8,
}

impl Marker {
    /// Marks every row that is in use.
    ///
    /// # Safety
    /// The marks are alive.
    #[inline(always)]
    pub unsafe fn mark_all(self) {
        // SAFETY: the caller's promise.
        unsafe { (*self.groups).store(ALL_READERS, Relaxed) };
    }

    /// As [`Marks::are_all_marked`], for every reader but one.
    ///
    /// # Safety
    /// The marks are alive.
    #[inline(always)]
    pub unsafe fn are_all_marked_except(self, reader: Reader) -> bool {
        // SAFETY: the caller's promise.
        unsafe { (*self.groups).load(Relaxed) | 1 << reader as u8 == ALL_READERS }
    }

    /// # Safety
    /// The marks are alive, and their buffer has this piece.
    #[inline(always)]
    pub unsafe fn mark_piece(self, piece: usize) {
        // SAFETY: the caller's promise.
        unsafe {
            (*self.pieces.add(piece)).store(ALL_READERS, Relaxed);
            (*self.groups.add(1 + piece / GROUP)).store(ALL_READERS, Relaxed);
        }
    }
}

impl Marks {
    pub fn new(rows: usize, row_bytes: usize, zone: Zone, carver: &mut Carver) -> Self {
        let shift = piece_shift(row_bytes);
        let pieces = rows.div_ceil(1 << shift);
        Self {
            groups: carver.take_from(Zone::Packed, (1 + pieces.div_ceil(GROUP)).div_ceil(8)),
            pieces: carver.take_beside(zone, pieces.div_ceil(8)),
            rows,
            shift,
        }
    }

    #[inline(always)]
    pub fn marker(&self) -> Marker {
        Marker { groups: self.groups.start().cast(), pieces: self.pieces.start().cast() }
    }

    #[inline(always)]
    pub fn shift(&self) -> u32 {
        self.shift
    }

    pub fn piece_count(&self) -> usize {
        self.rows.div_ceil(1 << self.shift)
    }

    /// The rows of some pieces.
    #[inline]
    pub fn rows_of(&self, pieces: Range<usize>) -> Range<usize> {
        let row = |piece: usize| (piece << self.shift).min(self.rows);
        row(pieces.start)..row(pieces.end)
    }

    /// Marks every row that is in use. A row that falls out of use before a reader runs needs a mark of its own.
    #[inline]
    pub fn mark_all(&self) {
        // SAFETY: the marks are borrowed.
        unsafe { self.marker().mark_all() };
    }

    /// Whether every reader takes all the rows in use as written already, so that marking one of them is needless.
    /// That stays so for as long as no reader runs.
    #[inline]
    pub fn are_all_marked(&self) -> bool {
        // SAFETY: the first byte is always there.
        unsafe { (*self.marker().groups).load(Relaxed) == ALL_READERS }
    }

    /// Prepares for writes to about `count` scattered rows of the `in_use`, and returns whether each needs its mark.
    /// Where they would hit most pieces, it marks all at once.
    pub fn expect(&self, count: usize, in_use: usize) -> bool {
        if count >= in_use >> self.shift {
            self.mark_all();
        }
        !self.are_all_marked()
    }

    #[inline(always)]
    pub fn mark(&self, row: usize) {
        assert!(row < self.rows);
        // SAFETY: the marks are borrowed, and the row has a piece.
        unsafe { self.marker().mark_piece(row >> self.shift) };
    }

    /// As `mark`, for rows that threads write again and again. Reading first keeps them from trading cache lines.
    ///
    /// # Safety
    /// The buffer has this piece.
    #[inline(always)]
    pub unsafe fn mark_piece_once(&self, piece: usize) {
        let marker = self.marker();
        // SAFETY: the caller's promise. A piece has no reader's bit that its group lacks.
        unsafe {
            if (*marker.pieces.add(piece)).load(Relaxed) != ALL_READERS {
                marker.mark_piece(piece);
            }
        }
    }

    /// As `mark_range`, while other threads may be marking too.
    #[inline]
    pub fn mark_shared(&self, rows: Range<usize>) {
        assert!(rows.end <= self.rows);
        if !rows.is_empty() {
            let pieces = rows.start >> self.shift..((rows.end - 1) >> self.shift) + 1;
            // SAFETY: each row has a piece.
            pieces.for_each(|piece| unsafe { self.mark_piece_once(piece) });
        }
    }

    /// Clears a reader's marks, and visits each run of rows that had them.
    #[inline]
    pub fn drain_rows(&self, reader: Reader, in_use: usize, mut visit: impl FnMut(Range<usize>)) {
        self.drain(reader, in_use, |group, pieces| {
            for run in runs_of_ones(pieces) {
                visit(self.rows_of(group * GROUP + run.start..group * GROUP + run.end));
            }
        });
    }

    /// Marks those of the 64 rows from `first` on that have a bit in `rows`.
    pub fn mark_rows(&self, first: usize, rows: u64) {
        for run in runs_of_ones(rows) {
            let pieces = (first + run.start) >> self.shift..=(first + run.end - 1) >> self.shift;
            pieces.for_each(|piece| self.mark(piece << self.shift));
        }
    }

    pub fn mark_range(&mut self, rows: Range<usize>) {
        if rows.is_empty() {
            return;
        }
        assert!(rows.end <= self.rows);
        let first = rows.start >> self.shift;
        let last = (rows.end - 1) >> self.shift;
        let Marker { groups, pieces } = self.marker();
        // SAFETY: these pieces and their groups exist, and the marks are borrowed exclusively.
        unsafe {
            pieces.cast_mut().add(first).write_bytes(ALL_READERS, last - first + 1);
            let count = last / GROUP - first / GROUP + 1;
            groups.cast_mut().add(1 + first / GROUP).write_bytes(ALL_READERS, count);
        }
    }

    /// Marks the pieces of a group that have a bit in `pieces`, for one reader.
    pub fn mark_for(&self, reader: Reader, group: usize, pieces: u64) {
        self.set(1 << reader as u8, group, pieces);
    }

    /// As `mark_for`, for every reader but one.
    pub fn mark_except(&self, reader: Reader, group: usize, pieces: u64) {
        self.set(!(1 << reader as u8), group, pieces);
    }

    fn set(&self, readers: u8, group: usize, pieces: u64) {
        let add = |word: &AtomicU64, bits| word.store(word.load(Relaxed) | bits, Relaxed);
        for (word, bits) in self.pieces[group * 8..].iter().zip(pieces.to_le_bytes()) {
            add(word, bits_to_bytes(bits) * u64::from(readers));
        }
        add(&self.groups[(1 + group) / 8], u64::from(readers) << ((1 + group) % 8 * 8));
    }

    /// Clears a reader's marks, and returns whether it had any.
    pub fn take_any(&self, reader: Reader) -> bool {
        let mut any = false;
        self.drain(reader, self.rows.min(1), |_, _| any = true);
        any
    }

    /// Clears a reader's marks. It visits each group that had any, in order, with a bit for each marked piece.
    #[inline]
    pub fn drain(&self, reader: Reader, in_use: usize, mut visit: impl FnMut(usize, u64)) {
        // The pieces that the mark of the whole buffer stands for, and the first of their groups that is yet to be visited.
        let mut whole = 0;
        let mut next = 0;
        let of_whole = |whole: usize, group: usize| match whole.saturating_sub(group * GROUP) {
            count @ ..GROUP => (1 << count) - 1,
            _ => u64::MAX,
        };
        let is_marked =
            |(_, word): &(usize, &AtomicU64)| word.load(Relaxed) >> reader as u8 & LOW_BITS != 0;
        for (index, word) in self.groups.iter().enumerate().filter(is_marked) {
            for byte in ones(take_bits(word, reader)).map(|bit| index * 8 + bit / 8) {
                let Some(group) = byte.checked_sub(1) else {
                    whole = in_use.div_ceil(1 << self.shift);
                    continue;
                };
                (next..group.min(whole.div_ceil(GROUP)))
                    .for_each(|at| visit(at, of_whole(whole, at)));
                next = group + 1;
                let words = self.pieces[group * 8..].iter().take(8).enumerate();
                let marked = words.fold(0, |marked, (at, word)| {
                    marked | bytes_to_bits(take_bits(word, reader)) << (8 * at)
                });
                visit(group, marked | of_whole(whole, group));
            }
        }
        (next..whole.div_ceil(GROUP)).for_each(|at| visit(at, of_whole(whole, at)));
    }
}

/// Clears a reader's bit in each byte of a word, and returns those bits as the lowest of each byte.
#[inline(always)]
fn take_bits(word: &AtomicU64, reader: Reader) -> u64 {
    let bytes = word.load(Relaxed);
    let taken = bytes >> reader as u8 & LOW_BITS;
    word.store(bytes ^ taken << reader as u8, Relaxed);
    taken
}

/// The reverse of `bytes_to_bits`.
#[inline(always)]
fn bits_to_bytes(bits: u8) -> u64 {
    let own_bits = (u64::from(bits) * LOW_BITS) & 0x8040_2010_0804_0201;
    (own_bits + 0x7f * LOW_BITS) >> 7 & LOW_BITS
}

#[cfg(test)]
mod tests {
    use std::collections::BTreeSet;

    use super::*;
    use crate::memory::budget::{Budget, finish};
    use crate::memory::carve::Reservation;

    #[test]
    fn each_reader_is_told_exactly_the_pieces_written_since_it_last_ran() {
        const ROWS: usize = 9000;
        let build = |carver: &mut Carver| Ok(Marks::new(ROWS, 16, Zone::Resident, carver));
        let budget = &mut Budget::unlimited();
        // SAFETY: the marks are dropped first.
        let carved = finish(unsafe { Reservation::carve(budget, build) });
        let (_memory, mut marks) = carved.unwrap();
        let mut random = fastrand::Rng::with_seed(1);
        let readers = [Reader::Checkpoints, Reader::Hierarchy];
        let mut expected = [BTreeSet::new(), BTreeSet::new()];
        let in_use = 5000;
        for _ in 0..2000 {
            let start = random.usize(..ROWS);
            let rows = match random.u8(..20) {
                0 => {
                    marks.mark_all();
                    0..in_use
                }
                1..4 => {
                    let rows = start..ROWS.min(start + random.usize(..1500));
                    marks.mark_range(rows.clone());
                    rows
                }
                4..8 => {
                    let reader = random.usize(..2);
                    let mut told = Vec::new();
                    marks.drain(readers[reader], in_use, |group, pieces| {
                        told.extend(ones(pieces).map(|piece| group * GROUP + piece));
                    });
                    assert_eq!(told, Vec::from_iter(std::mem::take(&mut expected[reader])));
                    continue;
                }
                _ => {
                    marks.mark(start);
                    start..start + 1
                }
            };
            expected.iter_mut().for_each(|pieces| pieces.extend(rows.clone().map(|row| row / 8)));
        }
    }

    #[test]
    fn bits_and_bytes_convert_both_ways() {
        for bits in 0..=u8::MAX {
            let bytes = u64::from_le_bytes(std::array::from_fn(|bit| bits >> bit & 1));
            assert_eq!((bits_to_bytes(bits), bytes_to_bits(bytes)), (bytes, bits.into()));
        }
    }
}
