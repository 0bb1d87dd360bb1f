//! Tells the host which entities have come and gone, so that it can keep data of its own in step.

use super::store::{Store, bit, rows_in};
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

/// A difference instead of a log, so it cannot overflow however rarely it is read.
pub(super) struct Feed {
    /// For each slot, the generation that the host knows, or 0.
    told: Buffer<u32>,
    /// With checkpoints, the birth of that entity.
    told_births: Buffer<u32>,
    touched: Buffer<u64>,
}

impl Feed {
    pub fn new(slots: usize, births: usize, carver: &mut Carver) -> Self {
        Self {
            told: carver.take(slots),
            told_births: carver.take(births),
            touched: carver.take(slots.div_ceil(64)),
        }
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.told) + size_of_val(&*self.told_births) + size_of_val(&*self.touched)
    }

    pub fn touch_first(&mut self, slots: usize) {
        let (words, last) = bit(slots);
        self.touched[..words].fill(u64::MAX);
        self.touched.get_mut(words).into_iter().for_each(|word| *word |= last - 1);
    }

    pub fn touch(&mut self, slot: usize) {
        let (word, bit) = bit(slot);
        self.touched[word] |= bit;
    }
}

impl Store {
    /// Reports each change since the last call, in index order. Returns `false` if there is no feed.
    pub fn drain_feed(&mut self, mut report: impl FnMut(Change)) -> bool {
        let Some(Feed { told, told_births, touched }) = &mut self.feed else { return false };
        for index in
            touched.iter_mut().enumerate().flat_map(|(at, word)| rows_in(at, std::mem::take(word)))
        {
            let entity = |generation| Entity { slot: index as u32, generation };
            let holder = entity(self.registry.slots[index].generation);
            let now = self.registry.locate(holder).map_or(0, |_| holder.generation);
            let before = std::mem::replace(&mut told[index], now);
            let birth = self.registry.birth(index);
            let is_reborn = told_births
                .get_mut(index)
                .is_some_and(|told| std::mem::replace(told, birth) != birth);
            let has_changed = before != now || is_reborn;
            if has_changed && before != 0 {
                report(Change::Despawned(entity(before)));
            }
            if has_changed && now != 0 {
                report(Change::Spawned(entity(now)));
            }
        }
        true
    }
}
