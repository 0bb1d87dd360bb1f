//! Vectors whose item type is known only at run time.
#![allow(unsafe_code)]

use std::any::TypeId;

use super::pages::ALIGN;
use super::region::Region;
use super::snapshot::{Run, SnapshotCopier};

/// A vector of fixed capacity, whose item type is known only at run time. Its methods panic if
/// given another type than it was made for.
pub struct AnyVec {
    region: Region,
    ty: TypeId,
    size: usize,
    len: usize,
    capacity: usize,
}

impl AnyVec {
    /// An empty vector of as many `T`s as fit in `region`.
    pub fn new<T: Copy + Send + Sync + 'static>(region: Region) -> Self {
        const {
            assert!(
                align_of::<T>() <= ALIGN,
                "events, resources and draw items are aligned to 64 bytes at most"
            )
        };
        let capacity = region.len().checked_div(size_of::<T>()).unwrap_or(usize::MAX);
        Self { region, ty: TypeId::of::<T>(), size: size_of::<T>(), len: 0, capacity }
    }

    /// Whether its items are `T`s.
    #[inline]
    pub fn is<T: 'static>(&self) -> bool {
        self.ty == TypeId::of::<T>()
    }

    /// The number of items.
    #[inline]
    pub fn count(&self) -> usize {
        self.len
    }

    /// Passes its items to the copier.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { ty, size, len, capacity, .. } = *self;
        // SAFETY: `new` checked that the region holds `capacity` items of this type.
        self.len =
            unsafe { copier.run(self.region.start.as_ptr(), Run { ty, size, len, capacity }) };
    }

    /// Keeps the first `len` items.
    pub fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    fn start<T: 'static>(&self) -> *mut T {
        assert!(self.is::<T>());
        self.region.start.as_ptr().cast()
    }

    /// Adds an item, or returns `false` if it is full.
    #[inline]
    pub fn push<T: 'static>(&mut self, item: T) -> bool {
        let fits = self.len < self.capacity;
        if fits {
            // SAFETY: the region holds `capacity` items of this type.
            unsafe { self.start::<T>().add(self.len).write(item) };
            self.len += 1;
        }
        fits
    }

    /// As [`push`](Self::push), for an item that may be too large for the stack.
    pub fn push_from<T: Copy + 'static>(&mut self, item: &T) -> bool {
        let fits = self.len < self.capacity;
        if fits {
            // SAFETY: as above. The vector is borrowed exclusively, so `item` lies elsewhere.
            unsafe { self.start::<T>().add(self.len).copy_from_nonoverlapping(item, 1) };
            self.len += 1;
        }
        fits
    }

    /// The most items that it can hold.
    pub(crate) fn capacity(&self) -> usize {
        self.capacity
    }

    /// Writes an item past the last, through a shared borrow.
    ///
    /// # Safety
    /// The place is within capacity and past the items, and nothing else is writing it.
    #[inline]
    pub(crate) unsafe fn write_spare<T: 'static>(&self, place: usize, item: T) {
        // SAFETY: the caller's promise.
        unsafe { self.start::<T>().add(place).write(item) };
    }

    /// # Safety
    /// Each new item has been written with `write_spare`.
    pub(crate) unsafe fn extend_to(&mut self, len: usize) {
        self.len = len;
    }

    /// The items.
    #[inline]
    pub fn items<T: 'static>(&self) -> &[T] {
        // SAFETY: `push` wrote that many items of this type.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }

    /// The items, to change.
    #[inline]
    pub fn items_mut<T: 'static>(&mut self) -> &mut [T] {
        // SAFETY: as above, and the vector is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len) }
    }
}
