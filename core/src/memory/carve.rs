//! Many buffers from one reservation.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Zeroable;

use super::budget::Budget;
use super::pages::ALIGN;
use super::region::Region;
use crate::fault::OutOfMemory;

impl Region {
    /// Makes a region just large enough for the buffers that `build` takes from it. `build`
    /// runs twice: the first time its buffers are empty, and only their sizes are added up.
    /// The caller must populate the region's pages.
    ///
    /// # Safety
    /// The buffers must not be used after the region is dropped, nor the region's own bytes at all.
    pub(crate) async unsafe fn carve<T>(
        budget: &mut Budget<'_>,
        mut build: impl FnMut(&mut Carver) -> Result<T, OutOfMemory>,
    ) -> Result<(Self, T), OutOfMemory> {
        let len = {
            let mut measure = Carver { region: None, taken: 0 };
            build(&mut measure)?;
            measure.taken
        };
        let region = Self::reserve_within(len, budget).await?;
        let built = build(&mut Carver { region: Some((region.start, len)), taken: 0 })?;
        Ok((region, built))
    }
}

/// Hands out the parts of a region.
pub(crate) struct Carver {
    region: Option<(NonNull<u8>, usize)>,
    taken: usize,
}

impl Carver {
    pub fn take<T: Zeroable>(&mut self, len: usize) -> Buffer<T> {
        const { assert!(align_of::<T>() <= ALIGN) };
        let offset = self.taken;
        let end = offset.saturating_add(len.saturating_mul(size_of::<T>()));
        self.taken = end.checked_next_multiple_of(ALIGN).unwrap_or(usize::MAX);
        let Some((start, size)) = self.region else {
            return Buffer { start: NonNull::dangling(), len: 0 };
        };
        assert!(self.taken <= size, "the two passes of `Region::carve` disagree");
        // SAFETY: in bounds, as just asserted.
        Buffer { start: unsafe { start.add(offset) }.cast(), len }
    }
}

/// A part of a region, owned like a `Box<[T]>`.
pub(crate) struct Buffer<T> {
    start: NonNull<T>,
    len: usize,
}

// SAFETY: no two buffers overlap, so one behaves as a `Box<[T]>` does.
unsafe impl<T: Send> Send for Buffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for Buffer<T> {}

impl<T> Buffer<T> {
    /// Unlike the slice's, this reads no item, so it serves a buffer that holds padding.
    #[inline(always)]
    pub fn len(&self) -> usize {
        self.len
    }

    /// A pointer that stays valid for writes however the buffer is borrowed in between.
    #[inline(always)]
    pub fn start(&self) -> *mut T {
        self.start.as_ptr()
    }
}

impl<T> Deref for Buffer<T> {
    type Target = [T];
    #[inline(always)]
    fn deref(&self) -> &[T] {
        // SAFETY: aligned, initialised to a valid zero, and alive by the contract of `carve`.
        unsafe { std::slice::from_raw_parts(self.start(), self.len) }
    }
}

impl<T> DerefMut for Buffer<T> {
    #[inline(always)]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the buffer is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start(), self.len) }
    }
}
