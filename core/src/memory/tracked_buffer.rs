//! State outside the store whose checkpoints cost only what has been written.
#![allow(unsafe_code)]

use std::ops::{Deref, Range};

use bytemuck::Pod;

use super::budget::Budget;
use super::carve::{Carver, Reservation, Zone};
use super::history::Timeline;
use super::marks::Marks;
use super::region::Pages;
use super::snapshot::SnapshotCopier;
use super::tracked::{Tracked, Tracking};
use crate::fault::OutOfMemory;

/// Items that start as zeros, with their values at each of the latest checkpoints.
pub struct TrackedBuffer<T> {
    items: Tracked<T>,
    timeline: Timeline,
    /// Backs the two above.
    _memory: Reservation,
}

impl<T: Pod> TrackedBuffer<T> {
    /// Reserves `len` items, and their history.
    pub async fn new(
        len: usize,
        checkpoints: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let tracking = Tracking { zone: Zone::Resident, checkpoints };
        let build = |carver: &mut Carver| {
            Ok((Tracked::new(len, 1, tracking, carver), Timeline::new(checkpoints, carver)))
        };
        // SAFETY: the buffers are kept beside the reservation, which is only kept to be dropped.
        let (memory, (items, timeline)) = unsafe { Reservation::carve(budget, build) }.await?;
        memory.region.pages().for_each(Pages::populate);
        Ok(Self { items, timeline, _memory: memory })
    }

    /// All the items, to write.
    pub fn writer(&mut self) -> TrackedSlice<'_, T> {
        let items = &self.items;
        TrackedSlice {
            // SAFETY: the buffer is borrowed exclusively, and a slice marks whatever it writes.
            items: unsafe { items.spare_rows(0..items.len()) },
            first: 0,
            marks: items.has_history().then_some(&items.marks),
        }
    }

    /// The bytes that are reserved for checkpoints and have never been needed.
    pub fn untouched_bytes(&self) -> usize {
        self.items.untouched_bytes()
    }

    /// Captures or restores the items. A restore reports each run that it has overwritten.
    pub fn checkpoint(
        &mut self,
        copier: &mut SnapshotCopier<'_>,
        mut restored: impl FnMut(Range<usize>),
    ) {
        let Some(transfer) = self.timeline.checkpoint(copier) else { return };
        self.items.checkpoint_and_report(transfer, 0, |rows, _| restored(rows));
    }
}

impl<T> Deref for TrackedBuffer<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        &self.items
    }
}

/// Some items of a [`TrackedBuffer`], for one thread to write.
pub struct TrackedSlice<'a, T> {
    items: &'a mut [T],
    first: usize,
    marks: Option<&'a Marks>,
}

impl<T> TrackedSlice<'_, T> {
    /// Takes its first `len` items.
    #[inline]
    pub fn split_off(&mut self, len: usize) -> Self {
        let (items, rest) = std::mem::take(&mut self.items).split_at_mut(len);
        self.items = rest;
        self.first += len;
        Self { items, first: self.first - len, marks: self.marks }
    }

    /// The 64 items from `64 * index` on.
    #[inline(always)]
    pub fn block(&mut self, index: usize) -> TrackedBlock<'_, T> {
        let items = &mut self.items.as_chunks_mut().0[index];
        TrackedBlock { items, written: 0, first: self.first + 64 * index, marks: self.marks }
    }
}

/// 64 items of a [`TrackedBuffer`]. Those that are written get their marks when it is dropped.
pub struct TrackedBlock<'a, T> {
    items: &'a mut [T; 64],
    written: u64,
    first: usize,
    marks: Option<&'a Marks>,
}

impl<T> TrackedBlock<'_, T> {
    /// Replaces an item.
    #[inline(always)]
    pub fn set(&mut self, index: usize, item: T) {
        self.items[index] = item;
        self.written |= 1 << index;
    }

    /// A bit for each item that has been replaced.
    #[inline(always)]
    pub fn written(&self) -> u64 {
        self.written
    }
}

impl<T> Drop for TrackedBlock<'_, T> {
    #[inline(always)]
    fn drop(&mut self) {
        if let Some(marks) = self.marks {
            marks.mark_rows(self.first, self.written);
        }
    }
}

impl<T> Deref for TrackedBlock<'_, T> {
    type Target = [T; 64];
    #[inline(always)]
    fn deref(&self) -> &[T; 64] {
        self.items
    }
}
