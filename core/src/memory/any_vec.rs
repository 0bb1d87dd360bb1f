//! Vectors whose item type is known only at run time.
#![allow(unsafe_code)]

use std::any::TypeId;

use super::budget::Budget;
use super::pages::ALIGN;
use super::region::Region;
use super::snapshot::{Run, SnapshotCopier};
use crate::fault::OutOfMemory;

/// A Rust type, or a type of a written schema, which is only ever read as bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct ItemType {
    rust: TypeId,
    /// Among the named types of a written schema.
    number: Option<usize>,
    size: usize,
}

/// Stands for every type that Rust does not know.
struct Untyped;

impl ItemType {
    /// The type `T`.
    #[inline]
    pub fn of<T: Copy + Send + Sync + 'static>() -> Self {
        const {
            assert!(
                align_of::<T>() <= ALIGN,
                "events, resources and draw items are aligned to 64 bytes at most"
            )
        };
        Self { rust: TypeId::of::<T>(), number: None, size: size_of::<T>() }
    }

    pub(crate) fn untyped(number: usize, size: usize) -> Self {
        Self { rust: TypeId::of::<Untyped>(), number: Some(number), size }
    }

    /// Whether it is `T`.
    #[inline]
    pub fn is<T: 'static>(&self) -> bool {
        self.rust == TypeId::of::<T>()
    }

    /// Its number in a written schema, unless it is a Rust type.
    #[inline]
    pub fn number(&self) -> Option<usize> {
        self.number
    }

    /// The bytes of one value.
    #[inline]
    pub fn size(&self) -> usize {
        self.size
    }
}

/// A vector of fixed capacity, whose item type is known only at run time. Its methods panic if
/// given another type than it was made for.
pub struct AnyVec {
    region: Region,
    ty: ItemType,
    len: usize,
    capacity: usize,
}

impl AnyVec {
    /// An empty vector of as many items as fit in `region`.
    pub fn new(ty: ItemType, region: Region) -> Self {
        let capacity = region.len().checked_div(ty.size).unwrap_or(usize::MAX);
        Self { region, ty, len: 0, capacity }
    }

    /// An empty vector with room for this many items.
    pub async fn reserve(
        ty: ItemType,
        capacity: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        Ok(Self::new(ty, Region::within(capacity.saturating_mul(ty.size), budget).await?))
    }

    /// Whether its items are `T`s.
    #[inline]
    pub fn is<T: 'static>(&self) -> bool {
        self.ty.is::<T>()
    }

    /// The number of items.
    #[inline]
    pub fn count(&self) -> usize {
        self.len
    }

    /// Passes its items to the copier.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { ty: ItemType { rust: ty, size, .. }, len, capacity, .. } = *self;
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

    /// Trades the places of two items.
    #[inline]
    pub fn swap(&mut self, a: usize, b: usize) {
        assert!(a.max(b) < self.len);
        if a != b {
            let [a, b] = [a, b].map(|at| self.place(self.ty, at));
            // SAFETY: both are items, and they are not the same one.
            unsafe { std::ptr::swap_nonoverlapping(a, b, self.ty.size) };
        }
    }

    /// Where an item lies, or would. Nothing is checked but the type.
    #[inline]
    pub(crate) fn place(&self, ty: ItemType, index: usize) -> *mut u8 {
        assert!(self.ty == ty);
        self.region.start.as_ptr().wrapping_add(index * ty.size)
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
    /// Each new item is within capacity, and has been written.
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
