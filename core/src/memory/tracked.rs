//! Buffers that know which of their rows have been written.
#![allow(unsafe_code)]

use std::ops::{Deref, Range};

use bytemuck::Pod;

use super::carve::{Buffer, Carver, Zone};
use super::history::{History, Transfer};
use super::marks::Marks;
use super::pages::PAGE;

/// Where a tracked buffer lies, and how many checkpoints it keeps.
#[derive(Clone, Copy)]
pub(crate) struct Tracking {
    pub zone: Zone,
    pub checkpoints: usize,
}

/// Rows of `width` items, with their marks and their history. It dereferences only for reading: each safe way to
/// write marks what it lends, and whoever writes through [`start`](Self::start) must do the same.
pub(crate) struct Tracked<T> {
    items: Buffer<T>,
    width: usize,
    pub marks: Marks,
    history: History,
}

impl<T: Pod> Tracked<T> {
    pub fn new(rows: usize, width: usize, tracking: Tracking, carver: &mut Carver) -> Self {
        let Tracking { zone, checkpoints } = tracking;
        let row_bytes = width * size_of::<T>();
        let marks = Marks::new(rows, row_bytes, zone, carver);
        let bytes = rows.saturating_mul(row_bytes);
        Self {
            items: carver.take_from(zone, rows.saturating_mul(width)),
            width,
            history: History::new(checkpoints, bytes, marks.piece_count(), zone, carver),
            marks,
        }
    }

    /// The number of items. Unlike the slice's, this borrows none of them.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.items.len()
    }

    /// A pointer that stays valid for writes however the buffer is borrowed in between.
    #[inline(always)]
    pub fn start(&self) -> *mut T {
        self.items.start()
    }

    pub fn has_history(&self) -> bool {
        self.history.checkpoints() > 0
    }

    #[inline]
    pub fn rows(&self, rows: Range<usize>) -> &[T] {
        &self.items[rows.start * self.width..rows.end * self.width]
    }

    #[inline]
    pub fn row(&self, row: usize) -> &[T] {
        self.rows(row..row + 1)
    }

    /// Every item, for code that writes only rows which are in use when a reader next runs.
    pub fn all_mut(&mut self) -> &mut [T] {
        self.marks.mark_all();
        &mut self.items
    }

    pub fn rows_mut(&mut self, rows: Range<usize>) -> &mut [T] {
        self.marks.mark_range(rows.clone());
        &mut self.items[rows.start * self.width..rows.end * self.width]
    }

    #[inline]
    pub fn row_mut(&mut self, row: usize) -> &mut [T] {
        self.marks.mark(row);
        &mut self.items[row * self.width..][..self.width]
    }

    /// The one item of a row.
    #[inline]
    pub fn at_mut(&mut self, row: usize) -> &mut T {
        debug_assert_eq!(self.width, 1);
        self.marks.mark(row);
        &mut self.items[row]
    }

    /// Rows to write through a shared borrow, as a spawn does while queries run. They are not marked, since putting
    /// rows in use does that.
    ///
    /// # Safety
    /// The rows are within capacity, and nothing else borrows them. They must be left holding valid values.
    #[expect(clippy::mut_from_ref, reason = "the buffer is written through its pointer")]
    pub unsafe fn spare_rows(&self, rows: Range<usize>) -> &mut [T] {
        // SAFETY: the caller's promise.
        unsafe {
            std::slice::from_raw_parts_mut(
                self.start().add(rows.start * self.width),
                rows.len() * self.width,
            )
        }
    }

    /// Does its part of a capture or a restore, while its first `in_use` rows are in use.
    pub fn checkpoint(&mut self, transfer: Transfer, in_use: usize) {
        self.checkpoint_and_report(transfer, in_use, |_, _| {});
    }

    /// As `checkpoint`, and reports each run of rows that a restore has overwritten, with their bytes.
    pub fn checkpoint_and_report(
        &mut self,
        transfer: Transfer,
        in_use: usize,
        mut restored: impl FnMut(Range<usize>, &[u8]),
    ) {
        let Self { items, width, marks, history } = self;
        let live = bytemuck::cast_slice_mut(items);
        let row_bytes = *width * size_of::<T>();
        match transfer {
            Transfer::Capture { depth } => history.capture(depth, live, row_bytes, marks, in_use),
            Transfer::Restore { from, to } => {
                history.restore((from, to), live, row_bytes, marks, in_use, &mut restored);
            }
        }
    }

    pub fn history_bytes(&self) -> usize {
        self.items.bytes() * usize::from(self.has_history()) + self.history.log_bytes()
    }

    /// The bytes that its history's logs have never needed.
    pub fn untouched_bytes(&self) -> usize {
        self.history.untouched_bytes()
    }

    /// The memory that it and its history can take up in a lazy zone, once `pages` pages of it have been written.
    pub fn lazy_bytes(&self, pages: usize) -> usize {
        let written = self.items.bytes().min(pages.saturating_mul(PAGE));
        written * (1 + usize::from(self.has_history())) + self.history.log_bytes()
    }
}

impl<T> Deref for Tracked<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}
