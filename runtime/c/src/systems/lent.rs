//! Remembers the values that a system has been given to write, since assigning a struct copies its padding too.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use precast_core::model::Padding;

/// A system that asks for more has whole columns cleared, which by then costs little for each value.
pub(super) const MOST_LOANS: usize = 1024;

pub type Loan<'a> = (NonNull<[u8]>, &'a Padding);

#[derive(Default)]
pub struct Lent<'a> {
    loans: &'a mut [MaybeUninit<Loan<'a>>],
    count: usize,
    /// A bit for each component or named type that had a loan with no room, by its number's low bits.
    overflowed: u64,
}

impl<'a> Lent<'a> {
    #[inline]
    pub fn new(loans: &'a mut [MaybeUninit<Loan<'a>>]) -> Self {
        Self { loans, count: 0, overflowed: 0 }
    }

    /// Notes some values of the component or the named type with this number.
    ///
    /// # Safety
    /// The values stay where they are until `clear`, and Rust then borrows none of them.
    #[inline]
    pub unsafe fn lend(
        &mut self,
        number: usize,
        values: NonNull<[u8]>,
        padding: &'a Padding,
    ) -> *mut c_void {
        if !padding.is_empty() {
            match self.loans.get_mut(self.count) {
                Some(place) => {
                    place.write((values, padding));
                    self.count += 1;
                }
                None => self.overflowed |= 1 << (number % 64),
            }
        }
        values.as_ptr().cast()
    }

    /// Clears the padding of what it remembers. If that is not all, it gives a test of the numbers that may have more.
    #[inline]
    pub fn clear(&mut self) -> Option<impl Fn(usize) -> bool + use<>> {
        for loan in &self.loans[..std::mem::take(&mut self.count)] {
            // SAFETY: that many have been written, and the rest is the promise made to `lend`.
            unsafe {
                let (mut values, padding) = loan.assume_init();
                padding.clear(values.as_mut());
            }
        }
        let overflowed = self.overflowed;
        (overflowed != 0).then_some(move |number| overflowed >> (number % 64) & 1 == 1)
    }
}
