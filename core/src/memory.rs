//! Memory that is reserved fallibly and touched at once, so that a frame never meets a page fault.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::any::TypeId;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Zeroable;

use crate::fault::OutOfMemory;

/// Every region and buffer starts on a cache line.
pub const ALIGN: usize = 64;
const PAGE: usize = 4 << 10;
const HUGE_PAGE: usize = 2 << 20;

/// An empty vector with room for `capacity` items.
pub fn try_vec<T>(capacity: usize) -> Result<Vec<T>, OutOfMemory> {
    let mut items = Vec::new();
    let bytes = capacity.saturating_mul(size_of::<T>());
    items.try_reserve_exact(capacity).map_err(|_| OutOfMemory { bytes })?;
    Ok(items)
}

/// Collects without aborting when memory runs out.
pub fn try_collect<T>(items: impl ExactSizeIterator<Item = T>) -> Result<Vec<T>, OutOfMemory> {
    let mut collected = try_vec(items.len())?;
    collected.extend(items);
    Ok(collected)
}

/// One zeroed allocation, on huge pages where the system offers them.
pub struct Region {
    allocation: NonNull<u8>,
    layout: Layout,
    bytes: Buffer<u8>,
    resident: usize,
    lazy: bool,
}

// SAFETY: a region owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

impl Region {
    /// Reserves and touches `len` zero bytes.
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        let region = Self::reserve(len)?;
        region.pages().for_each(Pages::populate);
        Ok(region)
    }

    /// As `new`, but the caller must populate the pages.
    fn reserve(len: usize) -> Result<Self, OutOfMemory> {
        let failed = OutOfMemory { bytes: len };
        // A huge page is quicker to get than a third as much in small ones, but small worlds stay small.
        let wanted = cfg!(target_os = "linux") && len >= HUGE_PAGE / 2;
        let huge =
            if wanted { len.saturating_add(HUGE_PAGE * 2 / 3) / HUGE_PAGE * HUGE_PAGE } else { 0 };
        let (align, resident) = (if huge > 0 { HUGE_PAGE } else { ALIGN }, len.max(huge));
        // Aligning by hand keeps this a `calloc`, which skips zeroing pages fresh from the system.
        let layout = resident
            .checked_add(align)
            .and_then(|size| Layout::array::<u8>(size).ok())
            .ok_or(failed)?;
        // SAFETY: the layout is not empty.
        let allocation = NonNull::new(unsafe { alloc::alloc_zeroed(layout) }).ok_or(failed)?;
        // SAFETY: the allocation has `align` spare bytes.
        let start = unsafe { allocation.add(allocation.addr().get().wrapping_neg() % align) };
        #[cfg(target_os = "linux")]
        if huge > 0 {
            // SAFETY: the range is ours, and the advice changes no contents. If it is refused,
            // ordinary pages do as well, only slower.
            unsafe { libc::madvise(start.as_ptr().cast(), huge, libc::MADV_HUGEPAGE) };
        }
        let mut region =
            Self { allocation, layout, bytes: Buffer { start, len }, resident, lazy: false };
        // Where pages cannot be populated later, beside other work, they are written to now.
        region.lazy = huge > 0 && Pages { region: &region, offset: 0, len: 0 }.advise();
        for offset in (0..len).step_by(PAGE).chain(len.checked_sub(1)).take_while(|_| !region.lazy)
        {
            // SAFETY: in bounds. The write is volatile because it changes nothing else.
            unsafe { start.add(offset).write_volatile(0) };
        }
        Ok(region)
    }

    /// The parts that are still to be populated.
    pub(crate) fn pages(&self) -> impl Iterator<Item = Pages<'_>> {
        let len = if self.lazy { self.bytes.len } else { 0 };
        (0..len).step_by(HUGE_PAGE).map(move |offset| Pages {
            region: self,
            offset,
            len: HUGE_PAGE.min(len - offset),
        })
    }

    /// The memory that it takes up, after rounding to pages.
    pub fn resident(&self) -> usize {
        self.resident
    }

    pub(crate) fn start(&self) -> *mut u8 {
        self.bytes.start()
    }

    /// Makes a region just large enough for the buffers that `build` takes from it. `build`
    /// runs twice: the first time its buffers are empty, and only their sizes are added up.
    /// The caller must populate the region's pages.
    ///
    /// # Safety
    /// The buffers must not be used after the region is dropped, nor the region's own bytes at all.
    pub(crate) unsafe fn carve<T>(
        mut build: impl FnMut(&mut Carver) -> Result<T, OutOfMemory>,
    ) -> Result<(Self, T), OutOfMemory> {
        let mut measure = Carver { region: None, taken: 0 };
        build(&mut measure)?;
        let region = Self::reserve(measure.taken)?;
        let built =
            build(&mut Carver { region: Some((region.bytes.start, measure.taken)), taken: 0 })?;
        Ok((region, built))
    }
}

/// A part of a region that the system has yet to back with memory.
pub(crate) struct Pages<'a> {
    region: &'a Region,
    offset: usize,
    len: usize,
}

impl Pages<'_> {
    /// Other threads may be writing to the pages meanwhile.
    pub fn populate(self) {
        self.advise();
    }

    /// Returns whether the system took the advice.
    fn advise(&self) -> bool {
        let (_start, _len) = (self.region.start().wrapping_add(self.offset), self.len);
        #[cfg(target_os = "linux")]
        // SAFETY: the range is the region's, and the advice changes no contents.
        return unsafe { libc::madvise(_start.cast(), _len, libc::MADV_POPULATE_WRITE) } == 0;
        #[cfg(not(target_os = "linux"))]
        false
    }
}

impl Deref for Region {
    type Target = [u8];
    fn deref(&self) -> &[u8] {
        &self.bytes
    }
}

impl DerefMut for Region {
    fn deref_mut(&mut self) -> &mut [u8] {
        &mut self.bytes
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        // SAFETY: allocated in `new` with this layout.
        unsafe { alloc::dealloc(self.allocation.as_ptr(), self.layout) }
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

/// A vector of fixed capacity, whose item type is known only at run time. Its methods panic if
/// given another type than it was made for.
pub struct AnyVec {
    region: Region,
    ty: TypeId,
    len: usize,
    capacity: usize,
}

impl AnyVec {
    /// An empty vector of `T`s.
    pub fn new<T: Copy + Send + Sync + 'static>(capacity: usize) -> Result<Self, OutOfMemory> {
        const {
            assert!(
                align_of::<T>() <= ALIGN,
                "events and resources are aligned to 64 bytes at most"
            )
        };
        let region = Region::new(capacity.saturating_mul(size_of::<T>()))?;
        Ok(Self { region, ty: TypeId::of::<T>(), len: 0, capacity })
    }

    /// The memory that it takes up.
    pub fn resident(&self) -> usize {
        self.region.resident()
    }

    #[inline]
    pub(crate) fn len(&self) -> usize {
        self.len
    }

    pub(crate) fn truncate(&mut self, len: usize) {
        self.len = self.len.min(len);
    }

    #[inline]
    fn start<T: 'static>(&self) -> *mut T {
        assert!(self.ty == TypeId::of::<T>());
        self.region.start().cast()
    }

    /// Adds an item, or returns `false` if there is no room.
    #[inline]
    pub fn push<T: 'static>(&mut self, item: T) -> bool {
        let fits = self.len < self.capacity;
        if fits {
            // SAFETY: the region has room for `capacity` items of this type.
            unsafe { self.start::<T>().add(self.len).write(item) };
            self.len += 1;
        }
        fits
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
