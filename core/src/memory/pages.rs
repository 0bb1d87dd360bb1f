//! The sizes of cache lines and pages, and asking the system for huge pages.

use std::mem::MaybeUninit;

/// Every region and buffer starts on a cache line.
pub const ALIGN: usize = 64;

pub(crate) const PAGE: usize = 4 << 10;
pub(super) const HUGE_PAGE: usize = 2 << 20;

/// Asks for each huge page that lies wholly in `memory`. If the system refuses, ordinary pages do as well, only slower.
#[allow(unsafe_code)]
pub(super) fn prefer_huge_pages<T>(memory: &mut [MaybeUninit<T>]) {
    let start = memory.as_mut_ptr().cast::<u8>();
    let skipped = start.addr().wrapping_neg() % HUGE_PAGE;
    let len = size_of_val(memory).saturating_sub(skipped) / HUGE_PAGE * HUGE_PAGE;
    if len > 0 {
        #[cfg(target_os = "linux")]
        // SAFETY: the range is within the borrow, and the advice changes no contents.
        unsafe {
            libc::madvise(start.add(skipped).cast(), len, libc::MADV_HUGEPAGE)
        };
    }
}
