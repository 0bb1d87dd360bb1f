//! Remembers the values that a system has been given to write, since assigning a struct copies its padding too.

use std::ffi::c_void;
use std::ptr::NonNull;

use precast_core::model::Padding;

/// How many are remembered. An older one is cleared when a new one takes its place.
const MOST: usize = 64;

type Loan<'a> = (NonNull<[u8]>, &'a Padding);

/// It clears their padding when it is dropped.
#[derive(Default)]
pub struct Lent<'a> {
    /// Made when first needed, since most types have no padding.
    loans: Option<[Option<Loan<'a>>; MOST]>,
    next: usize,
}

impl<'a> Lent<'a> {
    /// # Safety
    /// The values stay where they are for as long as this lasts, and Rust borrows none of them while it is used.
    #[inline]
    pub unsafe fn lend(&mut self, values: NonNull<[u8]>, padding: &'a Padding) -> *mut c_void {
        if !padding.is_empty() {
            let loans = self.loans.get_or_insert([None; MOST]);
            loans[self.next].replace((values, padding)).into_iter().for_each(clear);
            self.next = (self.next + 1) % MOST;
        }
        values.as_ptr().cast()
    }
}

impl Drop for Lent<'_> {
    #[inline]
    fn drop(&mut self) {
        self.loans.iter().flatten().flatten().copied().for_each(clear);
    }
}

fn clear((mut values, padding): Loan<'_>) {
    // SAFETY: the promise made to `lend`.
    padding.clear(unsafe { values.as_mut() });
}
