//! Temporary memory for one system.

use precast_core::fault::{Full, Pool};
use precast_core::schema::plain::{Plain, zeroed_slice};

/// Preallocated memory that a system may use until it returns. Declare how much with
/// [`Game::scratch`](crate::Game::scratch).
pub struct Scratch<'a> {
    free: &'a mut [u8],
    capacity: usize,
    high_water: &'a mut usize,
}

impl<'a> Scratch<'a> {
    /// `bytes` starts aligned, so how much fits does not depend on its address.
    pub(crate) fn new(bytes: &'a mut [u8], high_water: &'a mut usize) -> Self {
        Self { capacity: bytes.len(), free: bytes, high_water }
    }

    /// Whether any has been taken, so that the next system needs a new one.
    #[inline]
    pub(crate) fn is_used(&self) -> bool {
        self.free.len() < self.capacity
    }

    /// `len` values, all zero bytes. Several slices can be in use at once.
    pub fn slice<T: Plain>(&mut self, len: usize) -> Result<&'a mut [T], Full> {
        let used = self.capacity - self.free.len();
        let gap = used.next_multiple_of(size_of::<T::Flag>()) - used;
        let size = len.checked_mul(size_of::<T>()).and_then(|size| size.checked_add(gap));
        let taken = size
            .and_then(|size| self.free.split_off_mut(..size))
            .ok_or(Full::new(Pool::Scratch, self.capacity))?;
        *self.high_water = (used + taken.len()).max(*self.high_water);
        Ok(zeroed_slice(&mut taken[gap..], len))
    }
}
