//! Large arrays outside the tables, whose checkpoints and hash cost only what has been written.
#![allow(unsafe_code)]

use std::ops::{Deref, Index, IndexMut, Range};
use std::slice::{SliceIndex, from_raw_parts, from_raw_parts_mut};
use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use super::digests::{Digests, at_place};
use super::hash::digest_of_values;
use super::nans::NanScreen;
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::marks::Marks;
use crate::memory::{
    Carver, ItemType, Reservation, SnapshotCopier, Timeline, Tracked, Tracking, Zone,
};
use crate::model::{Model, RecordShape};
use crate::schema::plain::Plain;
use crate::values::{AnySlice, AnyValue};

/// An array of fixed length, with its marks, its history and its digests. Its methods panic if given another type than
/// it was made for.
pub struct Paged {
    /// It is plain.
    ty: ItemType,
    bytes: Tracked<u8>,
    len: usize,
    digests: Digests,
    screen: NanScreen,
    timeline: Timeline,
    /// Hashing only borrows the array, and holds this while it updates the digests.
    hash_lock: Mutex<()>,
    /// Backs every buffer above.
    _memory: Reservation,
}

impl Paged {
    /// Reserves `len` copies of a value, which takes some bytes, and their history. `record` tells the hash where an
    /// item has floats.
    pub async fn new(
        (initial, len): (AnyValue<&[u8]>, usize),
        (model, record): (&Model, &RecordShape),
        checkpoints: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        let (ty, size) = (initial.ty(), initial.ty().size());
        if len > isize::MAX as usize / size {
            return Err(OutOfMemory::of::<u8>(len.saturating_mul(size)));
        }
        let tracking = Tracking { zone: Zone::Resident, checkpoints };
        let build = |carver: &mut Carver| {
            let bytes = Tracked::new(len, size, tracking, carver);
            let digests = Digests::new(&bytes.marks, tracking.zone, carver);
            Ok((bytes, digests, NanScreen::new(record, carver), Timeline::new(checkpoints, carver)))
        };
        // SAFETY: the buffers are kept beside the reservation, which is only kept to be dropped.
        let (memory, parts) = unsafe { Reservation::carve(budget, build) }.await?;
        memory.region.pages().for_each(|pages| pages.populate());
        let (bytes, digests, mut screen, timeline) = parts;
        screen.fill(model, record);
        let hash_lock = Mutex::new(());
        let mut paged =
            Self { ty, bytes, len, digests, screen, timeline, hash_lock, _memory: memory };
        budget.rows(len, size, |items| paged.fill(items, initial)).await;
        Ok(paged)
    }

    /// Whether its items are `T`s.
    #[inline]
    pub fn is<T: 'static>(&self) -> bool {
        self.ty.is::<T>()
    }

    #[inline]
    fn start<T: 'static>(&self) -> *mut T {
        assert!(self.is::<T>());
        self.bytes.start().cast()
    }

    /// The items.
    #[inline]
    pub fn items<T: Plain>(&self) -> &[T] {
        // SAFETY: the bytes start on a cache line, and hold `len` values, since zeros are one and only values are written.
        unsafe { from_raw_parts(self.start(), self.len) }
    }

    /// The items, to write.
    #[inline]
    pub fn writer<T: Plain>(&mut self) -> BufferMut<'_, T> {
        // SAFETY: as for `items`. They are borrowed exclusively, and the writer marks whatever it lends.
        let items = unsafe { from_raw_parts_mut(self.start(), self.len) };
        BufferMut { items, marks: &mut self.bytes.marks }
    }

    /// The items, whatever their type.
    #[inline]
    pub fn values(&self) -> AnySlice<'_> {
        // SAFETY: as for `items`.
        unsafe { AnySlice::new(self.ty, self.bytes.start(), self.len) }
    }

    /// Sets some items to one value.
    pub fn fill(&mut self, items: Range<usize>, value: AnyValue<&[u8]>) {
        assert!(value.ty() == self.ty);
        // SAFETY: only copies of the value are written.
        let bytes = unsafe { self.bytes_mut(items) };
        let mut filled = value.bytes().len().min(bytes.len());
        bytes[..filled].copy_from_slice(&value.bytes()[..filled]);
        while filled < bytes.len() {
            let more = filled.min(bytes.len() - filled);
            bytes.copy_within(..more, filled);
            filled += more;
        }
    }

    /// Some items that are of no Rust type, to change.
    pub fn untyped_mut(&mut self, items: Range<usize>) -> &mut [u8] {
        assert!(self.ty.number().is_some());
        // SAFETY: any bytes will do for such a type.
        unsafe { self.bytes_mut(items) }
    }

    /// # Safety
    /// The bytes are left as values.
    unsafe fn bytes_mut(&mut self, items: Range<usize>) -> &mut [u8] {
        assert!(items.start <= items.end && items.end <= self.len);
        self.bytes.marks.mark_range(items.clone());
        let size = self.ty.size();
        // SAFETY: the items exist, and are borrowed exclusively.
        unsafe {
            from_raw_parts_mut(self.bytes.start().add(items.start * size), items.len() * size)
        }
    }

    /// The bytes that are reserved for checkpoints and have never been needed.
    pub fn untouched_bytes(&self) -> usize {
        self.bytes.untouched_bytes()
    }

    /// Captures or restores the items.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        if let Some(transfer) = self.timeline.checkpoint(copier) {
            self.bytes.checkpoint(transfer, self.len);
        }
    }

    /// A digest of the items, given what it was made with.
    pub fn digest(&self, model: &Model, record: &RecordShape) -> u64 {
        let _lock = self.hash_lock.lock().unwrap_or_else(PoisonError::into_inner);
        self.digests.sum(&self.bytes.marks, self.len, |items| {
            let digest =
                digest_of_values(model, record, &self.screen, self.bytes.rows(items.clone()));
            at_place(items.start, digest)
        })
    }
}

/// A buffer's items, to write. It reads as a slice.
///
/// Indexing it to write, by a number or by a range, counts those items as written. `[..]` counts them all.
pub struct BufferMut<'a, T> {
    items: &'a mut [T],
    marks: &'a mut Marks,
}

impl<T> Deref for BufferMut<'_, T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        self.items
    }
}

impl<T, I: SliceIndex<[T]>> Index<I> for BufferMut<'_, T> {
    type Output = I::Output;
    #[inline(always)]
    #[track_caller]
    fn index(&self, index: I) -> &I::Output {
        &self.items[index]
    }
}

impl<T, I: SliceIndex<[T]>> IndexMut<I> for BufferMut<'_, T> {
    #[inline(always)]
    #[track_caller]
    fn index_mut(&mut self, index: I) -> &mut I::Output {
        let first = self.items.as_ptr().addr();
        let part = &mut self.items[index];
        let start = (std::ptr::from_ref(part).addr() - first) / size_of::<T>();
        match size_of_val(part) / size_of::<T>() {
            1 => self.marks.mark(start),
            len => self.marks.mark_range(start..start + len),
        }
        part
    }
}

/// For an array of `u32`s.
impl Paged {
    /// Reads the cells.
    #[inline]
    pub fn cell_reader(&self) -> CellReader<'_> {
        // SAFETY: as for `items`, and an `AtomicU32` is laid out as a `u32`. A reader only loads.
        CellReader(unsafe { from_raw_parts(self.start::<u32>().cast(), self.len) })
    }

    /// Writes the cells, beside a reader that sees each write at once.
    #[inline]
    pub fn split(&mut self) -> (CellWriter<'_>, CellReader<'_>) {
        let reader = self.cell_reader();
        (CellWriter { cells: reader.0, marks: &self.bytes.marks }, reader)
    }
}

/// Reads cells that may be written between two reads.
#[derive(Clone, Copy, Default)]
pub struct CellReader<'a>(&'a [AtomicU32]);

impl CellReader<'_> {
    /// One cell.
    #[inline(always)]
    pub fn get(self, index: usize) -> u32 {
        self.0[index].load(Relaxed)
    }
}

/// The only writer of some cells.
pub struct CellWriter<'a> {
    cells: &'a [AtomicU32],
    marks: &'a Marks,
}

impl CellWriter<'_> {
    /// All the cells.
    #[inline]
    pub fn cells(&self) -> &[u32] {
        // SAFETY: the two types are laid out alike, and nothing stores while the writer is borrowed.
        unsafe { from_raw_parts(self.cells.as_ptr().cast(), self.cells.len()) }
    }

    /// Sets a cell, and returns what it was.
    #[inline]
    pub fn replace(&mut self, index: usize, value: u32) -> u32 {
        let old = self.cells[index].load(Relaxed);
        if old != value {
            self.cells[index].store(value, Relaxed);
            self.marks.mark(index);
        }
        old
    }
}
