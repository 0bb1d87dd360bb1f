//! The buffer in which a parallel loop's spawns and events wait. `deferred.rs` lays it out.

use std::sync::atomic::AtomicUsize;

use crate::fault::{Full, Pool, Usage};
use crate::memory::{Buffer, Carver};

pub(super) struct Staging {
    /// `capacity` bytes, and as many again if any event is cosmetic.
    pub bytes: Buffer<u8>,
    pub capacity: usize,
    /// How many bytes the running loop has asked for, which may be more than there are.
    pub claimed: AtomicUsize,
    high_water: usize,
}

impl Staging {
    pub fn new(capacity: usize, cosmetic: bool, carver: &mut Carver) -> Self {
        let bytes: Buffer<u8> = carver.take(capacity.saturating_mul(1 + usize::from(cosmetic)));
        Self { capacity, bytes, claimed: AtomicUsize::new(0), high_water: 0 }
    }

    pub fn usage(&self) -> Usage<'static> {
        Usage::new(Pool::Staging, self.high_water, self.capacity)
    }

    /// Whether all that has been claimed fits.
    pub fn fits(&mut self) -> Result<(), Full> {
        let claimed = *self.claimed.get_mut();
        self.high_water = self.high_water.max(claimed.min(self.capacity));
        if claimed <= self.capacity {
            Ok(())
        } else {
            Err(Full { pool: Pool::Staging, capacity: self.capacity })
        }
    }
}
