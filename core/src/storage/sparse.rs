//! A sparse component: which entities have it, and their values.
//!
//! The rows of all tables are numbered end to end, as *world rows*, with each table starting at a multiple of 64. A
//! set has a bit for each, so adding and removing move nothing, and a query keeps its order and tests 64 rows at a time.
//!
//! Values lie in a pool of blocks. A block is one piece long and serves that many neighbouring rows, which a directory
//! leads to it. The pool could give every row a place, so adding never fails, but it is lazy memory and fills from the
//! front. A block stays with its rows while it is empty, and commit gives it to others once the pool is twice as
//! large as was ever needed. No result depends on where a value lies.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::column::{Column, by_size};
use crate::memory::bits::{bit, numbers_in, numbers_within, ones};
use crate::memory::marks::piece_shift;
use crate::memory::{Buffer, Carver, PAGE, SnapshotCopier, Tracked, Tracking, Transfer, Zone};
use crate::model::Model;

/// A pool may always have this many blocks, so that a small one is not forever searching for an empty one.
const SPARE_BLOCKS: usize = 16;

pub(super) struct SparseSet {
    /// A bit for each world row. It is clear for the rows that are not committed.
    pub present: Tracked<u64>,
    /// A bit for each word of `present` that is not zero.
    pub summary: Buffer<u64>,
    /// For each piece of world rows, its block, or 0.
    pub directory: Tracked<u32>,
    /// For each block, its piece of world rows.
    owners: Tracked<u32>,
    /// The pool. Its first block is never used.
    pub values: Column,
    /// The last block that has been given out. Placing a level raises it while queries run.
    last_block: AtomicUsize,
    /// How many entities have the component, and the most that ever had.
    len: usize,
    most: usize,
    /// The highest that `last_block` has been before a restore.
    most_blocks: usize,
    /// How often a block has been given to a piece, which bounds the pages of the bits and the directory that are in use.
    assignments: AtomicUsize,
    /// Where the search for an empty block goes on.
    hand: usize,
}

/// The place in the pool of a row's value, given its block.
#[inline(always)]
pub(super) fn place_in_pool(block: u32, row: usize, shift: u32) -> usize {
    (block as usize) << shift | row & ((1 << shift) - 1)
}

impl SparseSet {
    pub fn new(
        model: &Model,
        component: usize,
        rows: usize,
        checkpoints: usize,
        carver: &mut Carver,
    ) -> Self {
        let tracking = Tracking { zone: Zone::Lazy, checkpoints };
        let shift = piece_shift(model.components()[component].record.size);
        let pieces = rows >> shift;
        let blocks = pieces.saturating_add(1);
        Self {
            present: Tracked::new(rows / 64, 1, tracking, carver),
            summary: carver.take_from(Zone::Lazy, rows.div_ceil(64 * 64)),
            directory: Tracked::new(pieces, 1, tracking, carver),
            owners: Tracked::new(blocks, 1, tracking, carver),
            values: Column::new(
                model,
                component,
                blocks.saturating_mul(1 << shift),
                tracking,
                carver,
            ),
            last_block: AtomicUsize::new(0),
            len: 0,
            most: 0,
            most_blocks: 0,
            assignments: AtomicUsize::new(0),
            hand: 0,
        }
    }

    #[inline(always)]
    pub fn is_empty(&self) -> bool {
        self.len == 0
    }

    /// Whether it has ever held a value. If not, all its memory is untouched.
    pub fn is_used(&self) -> bool {
        self.assignments.load(Relaxed) > 0
    }

    fn shift(&self) -> u32 {
        self.values.bytes.marks.shift()
    }

    /// The rows of the pool that have been given out.
    pub fn pool_rows(&self) -> usize {
        (self.last_block.load(Relaxed) + 1) << self.shift()
    }

    #[inline]
    pub fn has(&self, row: usize) -> bool {
        let (word, bit) = bit(row);
        self.present[word] & bit != 0
    }

    /// Where in the pool a row's value lies, if it has one.
    #[inline]
    pub fn place_of(&self, row: usize) -> Option<usize> {
        let shift = self.shift();
        self.has(row).then(|| place_in_pool(self.directory[row >> shift], row, shift))
    }

    pub fn get(&self, row: usize) -> Option<&[u8]> {
        self.place_of(row).map(|place| self.values.bytes.row(place))
    }

    /// The index of each word of `present` in a range that is not zero.
    pub fn words_in(&self, words: Range<usize>) -> impl Iterator<Item = usize> {
        numbers_within(if self.is_empty() { 0..0 } else { words }, |at| self.summary[at])
    }

    /// The world row and the bytes of each value that lies in some whole blocks of the pool.
    pub fn values_in(&self, places: Range<usize>) -> impl Iterator<Item = (usize, &[u8])> {
        let shift = self.shift();
        ((places.start >> shift).max(1)..places.end >> shift).flat_map(move |block| {
            let first = (self.owners[block] as usize) << shift;
            let values = ones(self.members_of(block));
            values.map(move |at| (first + at, self.values.bytes.row((block << shift) + at)))
        })
    }

    /// The world rows that each of some whole blocks of the pool serves.
    pub fn rows_served_by(&self, places: Range<usize>) -> impl Iterator<Item = Range<usize>> {
        let shift = self.shift();
        let pieces = self.owners[places.start >> shift..places.end >> shift].iter();
        pieces.map(move |&piece| (piece as usize) << shift..(piece as usize + 1) << shift)
    }

    /// A bit for each of a block's rows that has a value.
    fn members_of(&self, block: usize) -> u64 {
        let shift = self.shift();
        let first = (self.owners[block] as usize) << shift;
        self.present[first / 64] >> (first % 64) & u64::MAX >> (64 - (1 << shift))
    }

    /// Gives a row the component, and returns its bytes to be written.
    pub fn insert(&mut self, row: usize) -> &mut [u8] {
        self.most = self.most.max(self.len + 1);
        let (place, is_new) = self.occupy(row, self.shift(), true);
        self.len += usize::from(is_new);
        self.summarise(row / 64);
        self.values.bytes.row_mut(place)
    }

    /// Gives each of `rows` the next of `values`.
    pub fn add(&mut self, rows: &[u32], values: &[u8]) {
        self.most = self.most.max(self.len + rows.len());
        let size = self.values.size;
        let values = &values[..rows.len() * size];
        let needs_marks = self.needs_marks();
        let pool = self.values.bytes.start();
        let mut len = self.len;
        // A closure would take the size by reference, and it would no longer be a constant.
        by_size!(size => for (at, &row) in rows.iter().enumerate() {
            let (place, is_new) = self.occupy(row as usize, piece_shift(size), needs_marks);
            len += usize::from(is_new);
            // SAFETY: the place is within the pool and marked, and `values` has been cut to this many.
            unsafe { pool.add(place * size).copy_from_nonoverlapping(values.as_ptr().add(at * size), size) };
        });
        self.len = len;
        if rows.len() >= self.present.len() {
            (0..self.present.len()).for_each(|word| self.summarise(word));
        } else {
            rows.iter().for_each(|&row| self.summarise(row as usize / 64));
        }
    }

    /// Sets a word's bit in the summary, if the word has gained its first row.
    #[inline(always)]
    fn summarise(&mut self, word: usize) {
        self.summary[word / 64] |= u64::from(self.present[word] != 0) << (word % 64);
    }

    /// Whether a change must be marked, which is not so while no reader has looked and there are no checkpoints.
    fn needs_marks(&self) -> bool {
        self.present.has_history() || !self.values.bytes.marks.are_all_marked()
    }

    /// Sets a row's bit but not the summary's, and returns the place of its value, and whether the bit was clear.
    #[inline(always)]
    fn occupy(&mut self, row: usize, shift: u32, needs_marks: bool) -> (usize, bool) {
        let block = match self.directory[row >> shift] {
            0 => self.give_block(row >> shift),
            block => block,
        };
        let (word, row_bit) = bit(row);
        // SAFETY: a row that is in the directory has a bit. The word is marked below.
        let present = unsafe { &mut *self.present.start().add(word) };
        let is_new = *present & row_bit == 0;
        *present |= row_bit;
        let place = place_in_pool(block, row, shift);
        if needs_marks {
            self.present.marks.mark(word);
            self.values.bytes.marks.mark(place);
        }
        (place, is_new)
    }

    #[inline(never)]
    fn give_block(&mut self, piece: usize) -> u32 {
        let last = *self.last_block.get_mut();
        if last < 2 * self.most + SPARE_BLOCKS {
            // SAFETY: the set is borrowed exclusively, and the piece has no block.
            return unsafe { self.give_new_block(piece) };
        }
        // At least half of the blocks are empty, so this takes two steps on average.
        let block = loop {
            self.hand = self.hand % last + 1;
            if self.members_of(self.hand) == 0 {
                break self.hand;
            }
        };
        *self.assignments.get_mut() = self.assignments.get_mut().saturating_add(1);
        let before = std::mem::replace(self.owners.at_mut(block), piece as u32);
        *self.directory.at_mut(before as usize) = 0;
        *self.directory.at_mut(piece) = block as u32;
        block as u32
    }

    /// # Safety
    /// The piece has no block, and nothing else is giving one out.
    unsafe fn give_new_block(&self, piece: usize) -> u32 {
        let block = self.last_block.load(Relaxed) + 1;
        self.last_block.store(block, Relaxed);
        self.assignments.store(self.assignments.load(Relaxed).saturating_add(1), Relaxed);
        self.owners.marks.mark(block);
        self.directory.marks.mark(piece);
        // SAFETY: marking has checked both bounds. A query reads no entry of a piece that has no block.
        unsafe {
            self.owners.start().add(block).write(piece as u32);
            self.directory.start().add(piece).write(block as u32);
        }
        block as u32
    }

    /// The bytes of a row that is being placed, while queries run. [`insert`](Self::insert) must follow at commit,
    /// before any other change, or the block may go to other rows.
    ///
    /// # Safety
    /// The row is within its table's capacity and not in use, and nothing else is placing one. The bytes must be left
    /// holding a valid value.
    #[expect(clippy::mut_from_ref, reason = "the pool is written through its pointer")]
    pub unsafe fn spare_value(&self, row: usize) -> &mut [u8] {
        let shift = self.shift();
        // SAFETY: the caller's promise.
        unsafe {
            let block = match self.directory.start().add(row >> shift).read() {
                0 => self.give_new_block(row >> shift),
                block => block,
            };
            let place = place_in_pool(block, row, shift);
            self.values.bytes.spare_rows(place..place + 1)
        }
    }

    /// Takes the component from those of 64 rows that have a bit in `rows`.
    #[inline]
    pub fn remove_word(&mut self, word: usize, rows: u64) {
        let gone = self.present[word] & rows;
        if gone == 0 {
            return;
        }
        self.len -= gone.count_ones() as usize;
        let present = self.present.at_mut(word);
        *present &= !gone;
        let (index, word_bit) = bit(word);
        self.summary[index] &= if *present == 0 { !word_bit } else { u64::MAX };
        let marks = &self.values.bytes.marks;
        if !marks.are_all_marked() {
            let shift = marks.shift();
            for row in numbers_in(word, gone) {
                marks.mark(place_in_pool(self.directory[row >> shift], row, shift));
            }
        }
    }

    /// Moves a row's value, if it has one, to a row that has none.
    #[inline]
    pub fn move_row(&mut self, from: usize, to: usize) {
        let Some(old) = self.place_of(from) else { return };
        let size = self.values.size;
        let value = self.values.bytes.start().wrapping_add(old * size);
        let new = self.insert(to).as_mut_ptr();
        // SAFETY: both are places in the pool, and differ, since the old one was still occupied.
        unsafe { new.copy_from_nonoverlapping(value, size) };
        let (word, bit) = bit(from);
        self.remove_word(word, bit);
    }

    pub fn clear(&mut self) {
        for index in 0..if self.is_empty() { 0 } else { self.summary.len() } {
            numbers_in(index, self.summary[index])
                .for_each(|word| self.remove_word(word, u64::MAX));
        }
    }

    /// Passes its counts to the copier, and with a `transfer`, captures or restores the rest.
    pub fn checkpoint(&mut self, transfer: Option<Transfer>, copier: &mut SnapshotCopier<'_>) {
        let is_used = self.is_used();
        let pool_rows = self.pool_rows();
        let Self {
            present,
            summary,
            directory,
            owners,
            values,
            last_block,
            len,
            most_blocks,
            most: _,
            assignments: _,
            hand: _,
        } = self;
        let last_block = last_block.get_mut();
        *most_blocks = (*most_blocks).max(*last_block);
        let mut counts = [*last_block, *len];
        copier.value(&mut counts);
        [*last_block, *len] = counts;
        let Some(transfer) = transfer.filter(|_| is_used) else { return };
        present.checkpoint_and_report(transfer, 0, |words, bytes| {
            for (word, bytes) in words.zip(bytes.as_chunks::<8>().0) {
                let (index, bit) = bit(word);
                summary[index] =
                    if *bytes == [0; 8] { summary[index] & !bit } else { summary[index] | bit };
            }
        });
        directory.checkpoint(transfer, 0);
        owners.checkpoint(transfer, 0);
        values.bytes.checkpoint(transfer, pool_rows);
    }

    /// About how much memory it holds by now: that of its values, and that of all the rest, checkpoints included.
    pub fn held_bytes(&self) -> (usize, usize) {
        if !self.is_used() {
            return (0, 0);
        }
        let blocks = self.most_blocks.max(self.last_block.load(Relaxed)) + 1;
        let pool_pages = ((blocks << self.shift()) * self.values.size).div_ceil(PAGE);
        let values = (pool_pages * PAGE).min(self.values.bytes.len());
        // Each assignment may have brought in a page of the bits and one of the directory.
        let assignments = self.assignments.load(Relaxed);
        let all = self.values.bytes.lazy_bytes(pool_pages)
            + self.owners.lazy_bytes((blocks * size_of::<u32>()).div_ceil(PAGE))
            + self.present.lazy_bytes(assignments)
            + self.directory.lazy_bytes(assignments)
            + self.summary.bytes();
        (values, all - values)
    }
}
