//! Takes a table's despawned rows out, on several threads if they are many.
//!
//! Each gap, lowest first, takes the lowest surviving row past the table's new length. So counting the gaps before a
//! share of the table tells which survivors are that share's, and the result does not depend on the threads.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use super::column::by_size;
use super::row_set::RowSet;
use super::slots::{Packing, Slot};
use super::table::Table;
use crate::determinism::parallel::{Executor, share};
use crate::memory::Tracked;
use crate::memory::bits::{numbers_within, ones};

/// Rows are moved in batches, a column at a time, so that each copy has a fixed size.
const BATCH: usize = 256;
const SHARES: usize = 16;
/// Fewer despawns than this take less time than handing them to another thread.
const WORTH_SHARING: usize = 1024;

/// One row's values going to another row.
#[derive(Clone, Copy, Default)]
pub(super) struct Move {
    pub from: u32,
    pub to: u32,
}

/// Which rows of a table go, and where the others must move.
pub(super) struct Gaps<'a> {
    despawning: &'a RowSet,
    /// The table's length afterwards, and the end of its rows before.
    pub len: usize,
    end: usize,
    words_in_share: usize,
    /// For each share of the table, how many despawned rows come before it.
    before_share: [usize; SHARES],
}

impl<'a> Gaps<'a> {
    pub fn new(despawning: &'a RowSet, end: usize) -> Self {
        let words = end.div_ceil(64);
        let words_in_share = words.div_ceil(SHARES).next_multiple_of(64);
        let mut before_share = [usize::MAX; SHARES];
        let mut dead = 0;
        for (before, first) in
            before_share.iter_mut().zip((0..words).step_by(words_in_share.max(1)))
        {
            *before = dead;
            let share = despawning.words_in(first..words.min(first + words_in_share));
            dead += share.map(|(_, word)| word.count_ones() as usize).sum::<usize>();
        }
        Self { despawning, len: end - dead, end, words_in_share, before_share }
    }

    pub fn dead(&self) -> usize {
        self.end - self.len
    }

    /// The index and the bits of each word that may have a despawned row.
    pub fn dead_words(&self) -> impl Iterator<Item = (usize, u64)> {
        self.despawning.words_in(0..self.end.div_ceil(64))
    }

    /// Visits every move, in order.
    #[inline]
    pub fn each_move(&self, visit: impl FnMut(Move)) {
        self.each_move_of(0..SHARES, visit);
    }

    #[inline(always)]
    fn each_move_of(&self, shares: Range<usize>, mut visit: impl FnMut(Move)) {
        let word = |share: usize| (share * self.words_in_share).min(self.len.div_ceil(64));
        let words = word(shares.start)..word(shares.end);
        if words.is_empty() {
            return;
        }
        let first = self.nth_survivor(self.before_share[shares.start]);
        let mut survivors = numbers_within(first..self.end, |at| !self.despawning.word(at));
        for (index, word) in self.despawning.words_in(words) {
            for to in ones(word).map(|position| index * 64 + position) {
                // The survivors run out exactly when the gaps reach the new length.
                let Some(from) = survivors.next() else { return };
                visit(Move { from: from as u32, to: to as u32 });
            }
        }
    }

    /// The row from which on the survivors past the new length are left, once `skipped` of them have been taken.
    fn nth_survivor(&self, mut skipped: usize) -> usize {
        let mut row = self.len;
        while row < self.end {
            let surviving = !self.despawning.word(row / 64) >> (row % 64);
            if let Some(position) = ones(surviving).nth(skipped) {
                return row + position;
            }
            skipped -= surviving.count_ones() as usize;
            row = (row | 63) + 1;
        }
        self.end
    }
}

/// One table's rows and the store's slots, while despawned rows are taken out.
pub(super) struct Compaction<'a> {
    pub table: &'a mut Table,
    pub number: usize,
    pub slots: &'a mut Tracked<Slot>,
    pub used_slots: usize,
    pub packing: Packing,
}

impl Compaction<'_> {
    /// Closes the gaps and frees the dead rows' slots. This tick's spawns are the last rows, so they are the ones that
    /// fill the gaps. `table_slots` counts the table's slots, in use or free.
    pub fn run(&mut self, gaps: &Gaps<'_>, table_slots: &mut usize, executor: &dyn Executor) {
        let dead = gaps.dead();
        self.slots.marks.expect(2 * dead, self.used_slots);
        self.table.slots.marks.expect(dead, gaps.len);
        self.table.columns.iter().for_each(|column| _ = column.bytes.marks.expect(dead, gaps.len));
        let any_retired = AtomicBool::new(false);
        let rows_in_share = dead.div_ceil(SHARES);
        let first_row = |share: usize| gaps.end.min(gaps.len + share * rows_in_share);
        let in_shares = |work: &(dyn Fn(Range<usize>) + Sync)| match dead {
            ..WORTH_SHARING => work(0..SHARES),
            _ => share(executor, SHARES, &|claims| claims.for_each(|at| work(at..at + 1))),
        };
        // SAFETY: the table and the slots are borrowed exclusively, and no two shares have a row or a slot in common.
        in_shares(&|shares| unsafe { self.close_gaps(gaps, shares) });
        in_shares(&|shares| {
            // SAFETY: as above.
            if unsafe { self.free(first_row(shares.start)..first_row(shares.end)) } {
                any_retired.store(true, Relaxed);
            }
        });
        if any_retired.into_inner() {
            self.drop_retired(gaps.len..gaps.end, table_slots);
        }
    }

    /// # Safety
    /// Nothing else touches the rows of these shares' moves, nor their slots.
    unsafe fn close_gaps(&self, gaps: &Gaps<'_>, shares: Range<usize>) {
        let mut batch = [Move::default(); BATCH];
        let mut batched = 0;
        gaps.each_move_of(shares, |next| {
            batch[batched] = next;
            batched += 1;
            if batched == BATCH {
                // SAFETY: the caller's promise.
                unsafe { self.move_rows(&batch[..std::mem::take(&mut batched)]) };
            }
        });
        // SAFETY: as above.
        unsafe { self.move_rows(&batch[..batched]) };
    }

    /// Marks only the rows that are moved to, since the others go out of use.
    ///
    /// # Safety
    /// The rows are within the table's, and nothing else touches them or their slots.
    unsafe fn move_rows(&self, moves: &[Move]) {
        let Table { slots: rows, columns, previous, .. } = &*self.table;
        let slots = self.slots.start();
        let numbers = rows.start();
        for &Move { from, to } in moves {
            // SAFETY: the caller's promise, and a row holds the number of a slot.
            unsafe {
                let survivor = numbers.add(from as usize).read();
                (*slots.add(survivor as usize)).location =
                    self.packing.pack(self.number, to as usize);
                numbers.add(from as usize).write(numbers.add(to as usize).replace(survivor));
            }
        }
        if !self.slots.marks.are_all_marked() {
            // SAFETY: as above.
            let slot_of = |next: &Move| unsafe { numbers.add(next.to as usize).read() };
            moves.iter().for_each(|next| self.slots.marks.mark(slot_of(next) as usize));
        }
        let marks = columns.iter().map(|column| &column.bytes.marks).chain([&rows.marks]);
        for marks in marks.filter(|marks| !marks.are_all_marked()) {
            moves.iter().for_each(|next| marks.mark(next.to as usize));
        }
        let current = columns.iter().map(|column| (column.bytes.start(), column.size));
        let previous = previous.iter().flat_map(|previous| &previous.columns);
        for (bytes, size) in
            current.chain(previous.map(|(at, bytes)| (bytes.start(), columns[*at].size)))
        {
            by_size!(size => for &Move { from, to } in moves {
                // SAFETY: the caller's promise, and a gap is never a survivor.
                unsafe { bytes.add(to as usize * size).copy_from_nonoverlapping(bytes.add(from as usize * size), size) };
            });
        }
    }

    /// Frees the slots of some rows, all dead by now. Returns whether any has used every generation, and so retires.
    ///
    /// # Safety
    /// As for `move_rows`.
    unsafe fn free(&self, rows: Range<usize>) -> bool {
        let numbers = self.table.slots.rows(rows.clone());
        let slots = self.slots.start();
        let mut any_retired = false;
        for (row, &number) in rows.zip(numbers) {
            // SAFETY: the caller's promise, and a row holds the number of a slot.
            let slot = unsafe { &mut *slots.add(number as usize) };
            let next = slot.generation.checked_add(1);
            let row = if next.is_some() { row } else { self.packing.retired_row() };
            any_retired |= next.is_none();
            *slot = Slot {
                generation: next.unwrap_or(u32::MAX),
                location: self.packing.pack(self.number, row),
            };
        }
        if !self.slots.marks.are_all_marked() {
            numbers.iter().for_each(|&number| self.slots.marks.mark(number as usize));
        }
        any_retired
    }

    /// Takes each retired slot out of the table, and a row of capacity with it.
    #[cold]
    fn drop_retired(&mut self, rows: Range<usize>, table_slots: &mut usize) {
        let retired = self.packing.pack(self.number, self.packing.retired_row());
        for row in rows.rev() {
            if self.slots[self.table.slots[row] as usize].location != retired {
                continue;
            }
            *table_slots -= 1;
            self.table.capacity -= 1;
            self.table.slots.marks.mark(*table_slots);
            if row < *table_slots {
                let last = self.table.slots[*table_slots];
                *self.table.slots.at_mut(row) = last;
                self.slots.at_mut(last as usize).location = self.packing.pack(self.number, row);
            }
        }
    }
}
