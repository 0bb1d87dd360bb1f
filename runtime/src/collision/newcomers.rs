//! The indices that may have passed to another entity since the last pass.
//!
//! For all others, a pair of indices that is found again is the same contact. That spares a cache miss for each.

use precast_core::fault::OutOfMemory;
use precast_core::memory::bits::bit;
use precast_core::memory::budget::Budget;

pub(super) struct Newcomers {
    bits: Vec<u64>,
    is_empty: bool,
}

impl Newcomers {
    /// For indices below `slots`.
    pub async fn new(slots: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self { bits: budget.filled(slots.div_ceil(64), 0).await?, is_empty: true })
    }

    #[inline]
    pub fn add(&mut self, index: usize) {
        let (word, bit) = bit(index);
        self.bits[word] |= bit;
        self.is_empty = false;
    }

    pub fn add_all(&mut self) {
        self.bits.fill(u64::MAX);
        self.is_empty = false;
    }

    pub fn clear(&mut self) {
        if !std::mem::replace(&mut self.is_empty, true) {
            self.bits.fill(0);
        }
    }

    /// Tells whether an index is among them.
    #[inline]
    pub fn tester(&self) -> impl Fn(usize) -> bool + Copy + Sync {
        let bits = if self.is_empty { &[] } else { &self.bits[..] };
        move |index| bits.get(index / 64).is_some_and(|word| word >> (index % 64) & 1 != 0)
    }
}
