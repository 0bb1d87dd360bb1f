//! Many buffers from one reservation.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Zeroable;

use super::budget::Budget;
use super::fallible::{try_collect, try_vec};
use super::lazy::LazyRegion;
use super::pages::ALIGN;
use super::region::Region;
use crate::fault::OutOfMemory;

/// The part of a reservation that a buffer is taken from.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Zone {
    /// Touched at load. Each buffer starts on a cache line.
    Resident,
    /// Touched at load, and packed closely, so that many small buffers share a cache line.
    Packed,
    /// Takes memory only where it is written.
    Lazy,
}

/// The memory behind a set of buffers.
pub(crate) struct Reservation {
    /// The resident and the packed zone.
    pub region: Region,
    pub lazy: LazyRegion,
    /// The bytes of the vectors that were made beside the buffers.
    pub vectors: usize,
}

impl Reservation {
    /// Makes a reservation just large enough for the buffers that `build` takes from it. `build`
    /// runs twice: the first time its buffers are empty, and only their sizes are added up.
    /// The caller must populate the region's pages.
    ///
    /// # Safety
    /// The buffers must not be used after the reservation is dropped, nor the region's own bytes at all.
    pub async unsafe fn carve<T>(
        budget: &mut Budget<'_>,
        mut build: impl FnMut(&mut Carver) -> Result<T, OutOfMemory>,
    ) -> Result<(Self, T), OutOfMemory> {
        let ([resident, packed, lazy], vectors) = {
            let mut measure = Carver { zones: None, taken: [0; 3], vectors: 0 };
            build(&mut measure)?;
            (measure.taken, measure.vectors)
        };
        budget.reserve(vectors.saturating_add(lazy))?;
        let region = Region::reserve_within(resident.saturating_add(packed), budget).await?;
        let reservation = Self { region, lazy: LazyRegion::new(lazy)?, vectors };
        let start = reservation.region.start;
        // SAFETY: the region holds both zones.
        let packed_start = unsafe { start.add(resident) };
        let zones = [(start, resident), (packed_start, packed), (reservation.lazy.start(), lazy)];
        let built = build(&mut Carver { zones: Some(zones), taken: [0; 3], vectors: 0 })?;
        Ok((reservation, built))
    }
}

/// Hands out the parts of a reservation.
pub(crate) struct Carver {
    zones: Option<[(NonNull<u8>, usize); 3]>,
    taken: [usize; 3],
    vectors: usize,
}

impl Carver {
    pub fn take<T: Zeroable>(&mut self, len: usize) -> Buffer<T> {
        self.take_from(Zone::Resident, len)
    }

    pub fn take_from<T: Zeroable>(&mut self, zone: Zone, len: usize) -> Buffer<T> {
        let align = if zone == Zone::Packed { size_of::<u64>() } else { ALIGN };
        assert!(align_of::<T>() <= align);
        let taken = &mut self.taken[zone as usize];
        let offset = *taken;
        let end = offset.saturating_add(len.saturating_mul(size_of::<T>()));
        *taken = end.checked_next_multiple_of(align).unwrap_or(usize::MAX);
        let Some((start, size)) = self.zones.map(|zones| zones[zone as usize]) else {
            return Buffer { start: NonNull::dangling(), len: 0 };
        };
        assert!(*taken <= size, "the two passes of `Reservation::carve` disagree");
        // SAFETY: in bounds, as just asserted.
        Buffer { start: unsafe { start.add(offset) }.cast(), len }
    }

    /// A buffer for bookkeeping about another that lies in `zone`. It is packed unless that one is lazy.
    pub fn take_beside<T: Zeroable>(&mut self, zone: Zone, len: usize) -> Buffer<T> {
        self.take_from(if zone == Zone::Lazy { zone } else { Zone::Packed }, len)
    }

    /// A vector whose bytes count as part of the reservation, with one item made from each source.
    pub fn collect<S, T>(
        &mut self,
        sources: impl ExactSizeIterator<Item = S>,
        mut make: impl FnMut(S, &mut Self) -> T,
    ) -> Result<Vec<T>, OutOfMemory> {
        self.count(sources.len().saturating_mul(size_of::<T>()));
        try_collect(sources.map(|source| make(source, self)))
    }

    /// As `collect`, for a vector that starts empty.
    pub fn vector<T>(&mut self, capacity: usize) -> Result<Vec<T>, OutOfMemory> {
        self.count(capacity.saturating_mul(size_of::<T>()));
        try_vec(capacity)
    }

    /// Counts bytes that are allocated apart.
    pub fn count(&mut self, bytes: usize) {
        self.vectors = self.vectors.saturating_add(bytes);
    }
}

/// A part of a reservation, owned like a `Box<[T]>`.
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

    pub fn bytes(&self) -> usize {
        self.len * size_of::<T>()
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
