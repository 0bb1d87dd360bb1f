//! An index of the copies of levels that are placed, so that a query visits only those near it.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::{Budget, finish};
use precast_core::storage::{Instance, PlacementLog};

use super::shape::Aabb;
use super::sort::SortKeys;
use super::tree::{ANY, Entry, Tree};

pub(super) struct PlacedLevels {
    /// Its items are positions in the log.
    pub tree: Tree,
    /// Which positions are in the tree.
    is_indexed: Vec<bool>,
    /// How much of which log it has followed.
    era: u64,
    removals: usize,
    keys: SortKeys,
}

impl PlacedLevels {
    pub async fn new(log: PlacementLog<'_>, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let capacity = log.capacity();
        Ok(Self {
            tree: Tree::new(capacity, capacity, budget).await?,
            is_indexed: budget.empty_vec(capacity, false).await?,
            era: log.era(),
            removals: 0,
            keys: SortKeys::new(capacity, budget).await?,
        })
    }

    #[inline]
    pub fn is_behind(&self, log: PlacementLog<'_>) -> bool {
        (self.era, self.is_indexed.len(), self.removals)
            != (log.era(), log.positions(), log.removed().len())
    }

    /// Catches up with the log. `bounds` gives those of an instance's geometry, if it has any.
    pub fn follow(&mut self, log: PlacementLog<'_>, bounds: impl Fn(Instance) -> Option<Aabb>) {
        let entry = |position: usize| {
            Some(Entry { aabb: bounds(log.get(position)?)?, tags: ANY, item: position as u32 })
        };
        let is_near = self.era == log.era() && log.positions() <= 2 * self.is_indexed.len();
        if !is_near || self.adjust(log, entry).is_none() {
            self.is_indexed.clear();
            self.is_indexed.extend((0..log.positions()).map(|position| entry(position).is_some()));
            let positions = (0..).zip(&self.is_indexed).filter(|(_, is_indexed)| **is_indexed);
            let count = positions.zip(&mut self.keys.keys).map(|((at, _), key)| *key = at).count();
            let entry = |position| entry(position).expect("it has geometry");
            finish(self.tree.build(count, entry, &mut self.keys, &mut Budget::unlimited()));
        }
        self.era = log.era();
        self.removals = log.removed().len();
    }

    /// Removes and inserts what is new in the log, unless the tree runs out of room.
    fn adjust(
        &mut self,
        log: PlacementLog<'_>,
        entry: impl Fn(usize) -> Option<Entry>,
    ) -> Option<()> {
        for position in log.removed()[self.removals..].iter().map(|&position| position as usize) {
            if self.is_indexed.get_mut(position).is_some_and(std::mem::take) {
                self.tree.remove(position);
            }
        }
        for entry in (self.is_indexed.len()..log.positions()).map(entry) {
            self.is_indexed.push(entry.is_some());
            if let Some(entry) = entry {
                self.tree.has_room(1).then(|| self.tree.insert(entry))?;
            }
        }
        Some(())
    }
}
