//! Tells the host which entities have come and gone, so that it can keep data of its own in step.

use super::store::{Store, bit, rows_in};
use crate::memory::{Buffer, Carver};
use crate::plain::Entity;

/// A difference between the world and what the host was last told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Change {
    /// It is alive now.
    Spawned(Entity),
    /// It is gone. This comes before the `Spawned` of any entity with the same index.
    Despawned(Entity),
}

/// A difference instead of a log, so it cannot overflow however rarely it is read.
pub(super) struct Feed {
    /// For each slot, the generation that the host knows, or 0.
    told: Buffer<u32>,
    touched: Buffer<u64>,
}

impl Feed {
    pub fn new(slots: usize, carver: &mut Carver) -> Self {
        Self { told: carver.take(slots), touched: carver.take(slots.div_ceil(64)) }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.told) + size_of_val(&*self.touched)
    }

    pub fn touch(&mut self, slot: usize) {
        let (word, bit) = bit(slot);
        self.touched[word] |= bit;
    }
}

impl Store {
    /// Reports each change since the last call, in index order. Returns `false` if there is no feed.
    pub fn drain_feed(&mut self, mut report: impl FnMut(Change)) -> bool {
        let Some(Feed { told, touched }) = &mut self.feed else { return false };
        for index in
            touched.iter_mut().enumerate().flat_map(|(at, word)| rows_in(at, std::mem::take(word)))
        {
            let slot = self.registry.slots[index];
            let (table, row) = self.registry.packing.unpack(slot.location);
            let now = if row < self.registry.tables[table].len { slot.generation } else { 0 };
            let before = std::mem::replace(&mut told[index], now);
            let entity = |generation| Entity { slot: index as u32, generation };
            if before != now && before != 0 {
                report(Change::Despawned(entity(before)));
            }
            if before != now && now != 0 {
                report(Change::Spawned(entity(now)));
            }
        }
        true
    }
}
