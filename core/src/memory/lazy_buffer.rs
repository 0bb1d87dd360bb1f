//! A pool that is rarely full, and holds only the memory that it has needed.
#![allow(unsafe_code)]

use std::ops::{Deref, DerefMut};
use std::ptr::NonNull;

use bytemuck::Zeroable;

use super::budget::Budget;
use super::lazy::LazyRegion;
use super::pages::{ALIGN, PAGE};
use super::region::Region;
use crate::fault::OutOfMemory;

/// Items that start as zeros. The first of them are touched at load, and the rest take memory when they are written.
pub struct LazyBuffer<T> {
    start: NonNull<T>,
    len: usize,
    touched: usize,
    /// A buffer that is touched whole needs no mapping of its own.
    _memory: (Option<Region>, Option<LazyRegion>),
}

// SAFETY: it owns its items, as a `Box<[T]>` does.
unsafe impl<T: Send> Send for LazyBuffer<T> {}
// SAFETY: as above.
unsafe impl<T: Sync> Sync for LazyBuffer<T> {}

impl<T: Copy + Zeroable> LazyBuffer<T> {
    /// Reserves `len` items, and touches the first `expected`. The budget is charged for all of them.
    pub async fn new(
        len: usize,
        expected: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        const { assert!(align_of::<T>() <= ALIGN) };
        let bytes = len.saturating_mul(size_of::<T>());
        if expected >= len {
            let region = Region::within(bytes, budget).await?;
            let start = region.start.cast();
            return Ok(Self { start, len, touched: len, _memory: (Some(region), None) });
        }
        budget.reserve(bytes)?;
        let region = LazyRegion::new(bytes)?;
        let touch = |pages: std::ops::Range<usize>| {
            // SAFETY: in bounds. The write is volatile because it changes nothing else.
            pages.for_each(|page| unsafe { region.start().add(page * PAGE).write_volatile(0) });
        };
        budget.rows((expected * size_of::<T>()).div_ceil(PAGE), 2 * PAGE, touch).await;
        let start = region.start().cast();
        Ok(Self { start, len, touched: expected, _memory: (None, Some(region)) })
    }

    /// The first `len` items, which from now on count as held.
    #[inline]
    pub fn first_mut(&mut self, len: usize) -> &mut [T] {
        self.hold(len);
        &mut self[..len]
    }

    /// Counts the first `len` items as held.
    #[inline]
    pub(super) fn hold(&mut self, len: usize) {
        self.touched = self.touched.max(len);
    }

    pub(super) fn start(&self) -> *mut T {
        self.start.as_ptr()
    }

    /// How many of the bytes that the budget was charged are not held.
    pub fn untouched_bytes(&self) -> usize {
        (self.len - self.touched) * size_of::<T>()
    }
}

impl<T> Deref for LazyBuffer<T> {
    type Target = [T];
    #[inline]
    fn deref(&self) -> &[T] {
        // SAFETY: the memory is aligned, is its own, and started as zeros, which are a valid `T`.
        unsafe { std::slice::from_raw_parts(self.start.as_ptr(), self.len) }
    }
}

impl<T> DerefMut for LazyBuffer<T> {
    #[inline]
    fn deref_mut(&mut self) -> &mut [T] {
        // SAFETY: as for `deref`, and the buffer is borrowed exclusively.
        unsafe { std::slice::from_raw_parts_mut(self.start.as_ptr(), self.len) }
    }
}
