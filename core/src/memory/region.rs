//! One large allocation.
#![allow(unsafe_code)]

use std::alloc::{self, Layout};
use std::mem::MaybeUninit;
use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::budget::Budget;
use super::pages::{ALIGN, HUGE_PAGE, PAGE, prefer_huge_pages};
use crate::fault::OutOfMemory;

/// A region no longer than one that was freed is likely to be given the same memory, up to the size that allocators
/// return to the system. It is then quicker to zero it here, since `calloc` would also zero the padding to a huge
/// page. A wrong guess costs only time.
///
/// Replacing and filling a region of 1.5 MB took 0.36 ms with the guess, 1.15 ms with `calloc` and 0.65 ms with a fresh
/// `mmap`. At 5 MB it took 2.0, 2.4 and 2.0 ms, and from 16 MB the three were within a tenth or so (glibc 2.36,
/// AMD EPYC). Always zeroing here would make the first region of 27 MB take 14 ms instead of 10.5.
static LARGEST_FREED: AtomicUsize = AtomicUsize::new(0);
const LARGEST_REUSED: usize = 28 << 20;

/// One zeroed allocation, on huge pages where the system offers them.
pub struct Region {
    allocation: NonNull<u8>,
    layout: Layout,
    pub(super) start: NonNull<u8>,
    len: usize,
    resident: usize,
    /// Whether its pages were left for the caller to populate.
    lazy: bool,
}

// SAFETY: a region owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for Region {}
// SAFETY: as above.
unsafe impl Sync for Region {}

/// How many bytes of a region are on huge pages. A huge page is quicker to get than a third of its size in small
/// pages, so the length is rounded that way. A region under 1 MiB gets none, so that small worlds stay small.
fn huge_part(len: usize) -> usize {
    let wanted = cfg!(target_os = "linux") && len >= HUGE_PAGE / 2;
    if wanted { len.saturating_add(HUGE_PAGE * 2 / 3) / HUGE_PAGE * HUGE_PAGE } else { 0 }
}

impl Region {
    /// Reserves and touches `len` zero bytes.
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        Self::reserve(len).inspect(|region| region.pages().for_each(Pages::populate))
    }

    /// An aligned copy of `bytes`.
    pub(crate) fn copy_of(bytes: &[u8]) -> Result<Self, OutOfMemory> {
        let mut region = Self::new(bytes.len())?;
        region.copy_from_slice(bytes);
        Ok(region)
    }

    /// As `new`, a slice at a time.
    pub async fn within(len: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let region = Self::reserve_within(len, budget).await?;
        region.pages().for_each(Pages::populate);
        Ok(region)
    }

    /// As `within`, but the caller must populate the pages.
    pub(super) async fn reserve_within(
        len: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        budget.reserve(len.max(huge_part(len)))?;
        if budget.affords(len) {
            budget.spend(len).await;
            return Self::reserve(len);
        }
        // The allocator would zero memory that it reuses all at once.
        let region = Self::allocate(len, alloc::alloc)?;
        let zero = |bytes: std::ops::Range<usize>| {
            let region = &region;
            // SAFETY: in bounds, and nothing reads the region until all of it is written.
            unsafe { region.start.add(bytes.start).write_bytes(0, bytes.len()) };
        };
        budget.rows(len, 1, zero).await;
        Ok(region)
    }

    /// As `new`, but the caller must populate the pages.
    fn reserve(len: usize) -> Result<Self, OutOfMemory> {
        if len <= LARGEST_FREED.load(Relaxed).min(LARGEST_REUSED) {
            // The allocator would zero the padding too.
            let region = Self::allocate(len, alloc::alloc)?;
            // SAFETY: in bounds.
            unsafe { region.start.write_bytes(0, len) };
            return Ok(region);
        }
        let mut region = Self::allocate(len, alloc::alloc_zeroed)?;
        // Where pages cannot be populated later, beside other work, they are written to now.
        region.lazy = huge_part(len) > 0 && Pages { region: &region, offset: 0, len: 0 }.advise();
        for offset in (0..len).step_by(PAGE).chain(len.checked_sub(1)).take_while(|_| !region.lazy)
        {
            // SAFETY: in bounds. The write is volatile because it changes nothing else.
            unsafe { region.start.add(offset).write_volatile(0) };
        }
        Ok(region)
    }

    fn allocate(len: usize, allocate: unsafe fn(Layout) -> *mut u8) -> Result<Self, OutOfMemory> {
        let failed = OutOfMemory { bytes: len };
        let huge = huge_part(len);
        let align = if huge > 0 { HUGE_PAGE } else { ALIGN };
        let resident = len.max(huge);
        // Aligning by hand allows a `calloc`, which skips zeroing pages fresh from the system.
        let size = resident.checked_add(align).ok_or(failed)?;
        let layout = Layout::array::<u8>(size).map_err(|_| failed)?;
        // SAFETY: the layout is not empty.
        let allocation = NonNull::new(unsafe { allocate(layout) }).ok_or(failed)?;
        // SAFETY: the allocation has `align` spare bytes.
        let start = unsafe { allocation.add(allocation.addr().get().wrapping_neg() % align) };
        // SAFETY: the range is ours, and need not be initialised.
        prefer_huge_pages(unsafe {
            std::slice::from_raw_parts_mut(start.as_ptr().cast::<MaybeUninit<u8>>(), huge)
        });
        Ok(Self { allocation, layout, start, len, resident, lazy: false })
    }

    /// How many bytes were left for the caller to populate.
    pub(crate) fn unpopulated(&self) -> usize {
        if self.lazy { self.len } else { 0 }
    }

    /// The bytes that are left to populate, a huge page at a time.
    pub(crate) fn pages(&self) -> impl Iterator<Item = Pages<'_>> {
        let len = self.unpopulated();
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
        let _start = self.region.start.as_ptr().wrapping_add(self.offset);
        let _len = self.len;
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
        // SAFETY: the bytes are ours, and were zeroed before the region was handed out.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl DerefMut for Region {
    fn deref_mut(&mut self) -> &mut [u8] {
        // SAFETY: as for `deref`, and the region is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}

impl Drop for Region {
    fn drop(&mut self) {
        LARGEST_FREED.fetch_max(self.len, Relaxed);
        // SAFETY: allocated in `allocate` with this layout.
        unsafe { alloc::dealloc(self.allocation.as_ptr(), self.layout) }
    }
}
