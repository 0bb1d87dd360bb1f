//! Exact copies of plain state, in memory that is reserved once.
//!
//! A type lists its state once, in a function that is given a [`SnapshotCopier`]. The same function then measures,
//! captures and restores, so the three cannot disagree.
#![allow(unsafe_code)]

use std::any::TypeId;
use std::marker::PhantomData;

use super::budget::Budget;
use super::lazy_buffer::LazyBuffer;
use super::pages::ALIGN;
use crate::fault::OutOfMemory;

/// A snapshot has room for every queue to be full, which is rare. So only this much of it is touched at load.
const EXPECTED_BYTES: usize = 256 << 10;

/// Comes before each run of values. Checking it is what makes a restore safe.
#[derive(Clone, Copy)]
struct Label {
    ty: TypeId,
    len: usize,
}

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    Measure,
    Capture,
    Restore,
}

/// Where the stamped state lies in a snapshot, and its stamp.
#[derive(Clone, Copy)]
struct Stamped {
    stamp: [u64; 2],
    start: usize,
    end: usize,
}

/// Memory for one copy of some state.
pub struct Snapshot {
    /// Never read as bytes, since the values in it may have padding.
    bytes: LazyBuffer<u8>,
    capacity: usize,
    used: usize,
    stamped: Option<Stamped>,
}

/// Is passed each piece of some state in order, and measures, captures or restores it.
pub struct SnapshotCopier<'a> {
    direction: Direction,
    start: *mut u8,
    end: usize,
    at: usize,
    /// What the snapshot held before this copy began.
    held: Option<Stamped>,
    captured: Option<Stamped>,
    /// Invariant, so that two copiers cannot be swapped.
    snapshot: PhantomData<fn(&'a ()) -> &'a ()>,
}

impl Snapshot {
    /// The most bytes that `visit` can capture.
    pub fn measure(visit: impl FnOnce(&mut SnapshotCopier<'_>)) -> usize {
        let mut copier = SnapshotCopier {
            direction: Direction::Measure,
            start: std::ptr::null_mut(),
            end: 0,
            at: 0,
            held: None,
            captured: None,
            snapshot: PhantomData,
        };
        visit(&mut copier);
        copier.at
    }

    /// An empty snapshot, of a size that `measure` gave.
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            bytes: LazyBuffer::new(capacity, EXPECTED_BYTES, budget).await?,
            capacity,
            used: 0,
            stamped: None,
        })
    }

    /// Copies state in.
    pub fn capture(&mut self, visit: impl FnOnce(&mut SnapshotCopier<'_>)) {
        let mut copier = self.copier(Direction::Capture, self.capacity);
        self.used = 0;
        self.stamped = None;
        visit(&mut copier);
        self.used = copier.at;
        self.stamped = copier.captured;
        self.bytes.hold(self.used);
    }

    /// How much of its capacity it has never needed, and does not hold.
    pub fn untouched_bytes(&self) -> usize {
        self.bytes.untouched_bytes()
    }

    /// Copies the state back.
    ///
    /// # Panics
    /// If `visit` passes other types than were captured.
    pub fn restore(&self, visit: impl FnOnce(&mut SnapshotCopier<'_>)) {
        visit(&mut self.copier(Direction::Restore, self.used));
    }

    fn copier(&self, direction: Direction, end: usize) -> SnapshotCopier<'static> {
        SnapshotCopier {
            direction,
            start: self.bytes.start(),
            end,
            at: 0,
            held: self.stamped,
            captured: None,
            snapshot: PhantomData,
        }
    }
}

impl SnapshotCopier<'_> {
    /// Whether values are being overwritten.
    pub fn is_restoring(&self) -> bool {
        self.direction == Direction::Restore
    }

    /// Whether nothing is being copied, and only the room is being counted.
    pub fn is_measuring(&self) -> bool {
        self.direction == Direction::Measure
    }

    /// Copies one value.
    pub fn value<T: Copy + Send + Sync + 'static>(&mut self, value: &mut T) {
        self.first(std::slice::from_mut(value), 1);
    }

    /// Copies the first `len` items. A restore brings back as many as were captured.
    pub fn first<T: Copy + Send + Sync + 'static>(&mut self, items: &mut [T], len: usize) {
        let run = Run {
            ty: TypeId::of::<T>(),
            size: size_of::<T>(),
            len: len.min(items.len()),
            capacity: items.len(),
        };
        // SAFETY: the slice has that many items of this type.
        unsafe { self.run(items.as_mut_ptr().cast(), run) };
    }

    /// Copies a vector that never grows past its capacity.
    pub fn vec<T: Copy + Send + Sync + 'static>(&mut self, items: &mut Vec<T>) {
        let run = Run {
            ty: TypeId::of::<T>(),
            size: size_of::<T>(),
            len: items.len(),
            capacity: items.capacity(),
        };
        // SAFETY: the vector has that capacity, and `run` returns how many items hold values.
        unsafe {
            let len = self.run(items.as_mut_ptr().cast(), run);
            items.set_len(len);
        }
    }

    /// Copies state that gets a new `stamp` with each change, unless the snapshot has that stamp already, in which
    /// case neither a capture nor a restore has anything to do. A snapshot has at most one such part.
    pub(crate) fn stamped(&mut self, stamp: [u64; 2], visit: impl FnOnce(&mut Self)) {
        let start = self.at;
        // Nothing from `start` on has been written yet, so the runs there are whole.
        match self.held.take().filter(|held| (held.stamp, held.start) == (stamp, start)) {
            Some(held) => self.at = held.end,
            None => visit(self),
        }
        let has_overflowed = self.end == 0;
        self.captured = (!has_overflowed).then_some(Stamped { stamp, start, end: self.at });
    }

    /// Returns the number of items that there are afterwards.
    ///
    /// # Safety
    /// `items` is as `run` describes it, of a type that is `Copy`, `Send` and `Sync`.
    pub(super) unsafe fn run(
        &mut self,
        items: *mut u8,
        Run { ty, size, len, capacity }: Run,
    ) -> usize {
        if self.direction == Direction::Measure {
            self.at = self
                .at
                .saturating_add(size_of::<Label>() + ALIGN)
                .saturating_add(capacity.saturating_mul(size));
            return len;
        }
        let first = (self.at + size_of::<Label>()).next_multiple_of(ALIGN);
        if first + if self.is_restoring() { 0 } else { len * size } > self.end {
            // Half a capture is never restored, even if the panic is caught.
            self.at = 0;
            self.end = 0;
            self.held = None;
            self.captured = None;
            panic!("there is more state than the snapshot holds");
        }
        // SAFETY: the label and the items are within the snapshot, as checked. When restoring, every earlier
        // label has matched or been skipped with its run, so a label was written here, and after it that many
        // values of its type.
        unsafe {
            let label = self.start.add(self.at).cast::<Label>();
            let kept = self.start.add(first);
            let len = if self.is_restoring() {
                let label = label.read_unaligned();
                assert!(
                    label.ty == ty && label.len <= capacity,
                    "this is not the state that was captured"
                );
                items.copy_from_nonoverlapping(kept, label.len * size);
                label.len
            } else {
                label.write_unaligned(Label { ty, len });
                kept.copy_from_nonoverlapping(items, len * size);
                len
            };
            self.at = first + len * size;
            len
        }
    }
}

/// `len` values of a type, in a buffer that holds `capacity`.
pub(super) struct Run {
    pub ty: TypeId,
    pub size: usize,
    pub len: usize,
    pub capacity: usize,
}
