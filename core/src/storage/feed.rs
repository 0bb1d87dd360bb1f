//! Tells the host which entities have come and gone, so that it can keep data of its own in step.

use super::registry::Registry;
use crate::memory::bits::{bit, numbers_in};
use crate::memory::{Buffer, Carver};
use crate::schema::plain::Entity;

/// A difference between the world and what the host was last told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Change {
    /// It is alive now.
    Spawned(Entity),
    /// It is gone. This comes before the `Spawned` of any entity with the same index.
    Despawned(Entity),
}

/// Keeps what the host was last told instead of a log of changes, so it cannot overflow however rarely it is read.
pub(super) struct Feed {
    /// For each slot, the generation that the host knows, or 0.
    reported: Buffer<u32>,
    /// With checkpoints, the epoch in which that entity was spawned.
    reported_epochs: Buffer<u32>,
    /// A bit for each slot that may have changed since then.
    touched: Buffer<u64>,
}

impl Feed {
    pub fn new(slots: usize, spawn_epochs: usize, carver: &mut Carver) -> Self {
        Self {
            reported: carver.take(slots),
            reported_epochs: carver.take(spawn_epochs),
            touched: carver.take(slots.div_ceil(64)),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.reported)
            + size_of_val(&*self.reported_epochs)
            + size_of_val(&*self.touched)
    }

    /// Marks this many slots, from the first, as possibly changed.
    pub fn touch_first(&mut self, slots: usize) {
        let (words, last) = bit(slots);
        self.touched[..words].fill(u64::MAX);
        self.touched.get_mut(words).into_iter().for_each(|word| *word |= last - 1);
    }

    pub fn touch(&mut self, slot: usize) {
        let (word, bit) = bit(slot);
        self.touched[word] |= bit;
    }

    /// Reports each change since the last call, in index order.
    pub fn drain(&mut self, registry: &Registry, mut report: impl FnMut(Change)) {
        let Self { reported, reported_epochs, touched } = self;
        for index in touched
            .iter_mut()
            .enumerate()
            .flat_map(|(at, word)| numbers_in(at, std::mem::take(word)))
        {
            let entity = |generation| Entity { slot: index as u32, generation };
            let holder = entity(registry.slots[index].generation);
            let now = registry.locate(holder).map_or(0, |_| holder.generation);
            let before = std::mem::replace(&mut reported[index], now);
            let epoch = registry.spawn_epoch(index);
            let is_respawned = reported_epochs
                .get_mut(index)
                .is_some_and(|reported| std::mem::replace(reported, epoch) != epoch);
            let has_changed = before != now || is_respawned;
            if has_changed && before != 0 {
                report(Change::Despawned(entity(before)));
            }
            if has_changed && now != 0 {
                report(Change::Spawned(entity(now)));
            }
        }
    }
}
