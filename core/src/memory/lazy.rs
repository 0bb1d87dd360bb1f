//! Address space that takes memory only where it is written.
#![allow(unsafe_code)]

use std::ptr::NonNull;

use super::pages::ALIGN;
use crate::fault::OutOfMemory;

/// Zero bytes whose pages the system provides as each is first written.
pub(crate) struct LazyRegion {
    start: NonNull<u8>,
    len: usize,
}

// SAFETY: it owns its bytes, as a `Box<[u8]>` does.
unsafe impl Send for LazyRegion {}
// SAFETY: as above.
unsafe impl Sync for LazyRegion {}

impl LazyRegion {
    pub fn new(len: usize) -> Result<Self, OutOfMemory> {
        let start =
            if len == 0 { std::ptr::without_provenance_mut(ALIGN) } else { system::map(len) };
        Ok(Self { start: NonNull::new(start).ok_or(OutOfMemory { bytes: len })?, len })
    }

    pub fn start(&self) -> NonNull<u8> {
        self.start
    }

    pub fn len(&self) -> usize {
        self.len
    }
}

impl Drop for LazyRegion {
    fn drop(&mut self) {
        if self.len > 0 {
            // SAFETY: `map` gave this range, and nothing uses it any more.
            unsafe { system::unmap(self.start.as_ptr(), self.len) };
        }
    }
}

/// glibc's `calloc` writes to every page of a block that it reuses, so Linux is asked directly.
#[cfg(target_os = "linux")]
mod system {
    use std::ptr::null_mut;

    pub fn map(len: usize) -> *mut u8 {
        let access = libc::PROT_READ | libc::PROT_WRITE;
        let flags = libc::MAP_PRIVATE | libc::MAP_ANONYMOUS | libc::MAP_NORESERVE;
        // SAFETY: a new anonymous mapping overlaps nothing, and the advice changes no contents.
        unsafe {
            let start = libc::mmap(null_mut(), len, access, flags, -1, 0);
            if start == libc::MAP_FAILED {
                return null_mut();
            }
            // One written byte would otherwise take 2 MiB, where huge pages are always on.
            libc::madvise(start, len, libc::MADV_NOHUGEPAGE);
            start.cast()
        }
    }

    pub unsafe fn unmap(start: *mut u8, len: usize) {
        // SAFETY: the caller's promise.
        unsafe { libc::munmap(start.cast(), len) };
    }
}

#[cfg(not(target_os = "linux"))]
mod system {
    use std::alloc::{Layout, alloc_zeroed, dealloc};

    use crate::memory::pages::ALIGN;

    /// Aligned by hand, since with a large alignment the standard allocator writes the zeros itself. The byte
    /// before the start says how far the allocation lies behind it.
    pub fn map(len: usize) -> *mut u8 {
        let Ok(layout) = Layout::array::<u8>(len.saturating_add(ALIGN)) else {
            return std::ptr::null_mut();
        };
        // SAFETY: the layout is not empty, and has `ALIGN` spare bytes.
        unsafe {
            let allocation = alloc_zeroed(layout);
            if allocation.is_null() {
                return allocation;
            }
            let skipped = ALIGN - allocation.addr() % ALIGN;
            allocation.add(skipped - 1).write(skipped as u8);
            allocation.add(skipped)
        }
    }

    pub unsafe fn unmap(start: *mut u8, len: usize) {
        // SAFETY: the caller's promise, and `map` made this layout.
        unsafe {
            let layout = Layout::from_size_align_unchecked(len + ALIGN, 1);
            dealloc(start.sub(start.sub(1).read().into()), layout);
        }
    }
}
