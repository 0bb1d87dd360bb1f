//! Copies of levels, in the order placed, and by id.

use glam::Vec3;

use super::hash::digest_of;
use crate::fault::OutOfMemory;
use crate::memory::SnapshotCopier;
use crate::memory::budget::Budget;
use crate::schema::identity::InstanceId;
use crate::schema::plain::LevelId;

/// Ends a chain of the hash table.
const END: u32 = u32::MAX;

/// One copy of a level in a world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The id that it was placed with.
    pub id: InstanceId,
    /// The level that it is a copy of.
    pub level: LevelId,
    /// How far it was moved.
    pub offset: Vec3,
}

/// A placed copy of a level, and which of the bound entities are its own.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub instance: Instance,
    /// Where its entities start in the list of all bound entities. They are in id order.
    pub start: usize,
    pub len: usize,
}

#[derive(Clone, Copy)]
struct Entry {
    placement: Placement,
    /// The next entry of its bucket.
    next: u32,
    is_removed: bool,
}

/// A list in which a removal leaves a hole, so that adding, finding and removing each take constant time.
#[derive(Default)]
pub(super) struct Placements {
    entries: Vec<Entry>,
    /// The first entry of each bucket of a hash table. Nothing is ever read in its order.
    buckets: Vec<u32>,
    /// The position of each hole, in the order made.
    holes: Vec<u32>,
    /// Rises whenever positions change their meaning.
    era: u64,
}

/// What has been placed and removed, for an index that follows it. Within an era, it only grows.
#[derive(Clone, Copy)]
pub struct PlacementLog<'a>(pub(super) &'a Placements);

impl<'a> PlacementLog<'a> {
    /// Changes whenever positions change their meaning.
    pub fn era(self) -> u64 {
        self.0.era
    }

    /// How many positions have been used. They are in the order placed.
    pub fn positions(self) -> usize {
        self.0.entries.len()
    }

    /// The most positions that there can be.
    pub fn capacity(self) -> usize {
        self.0.entries.capacity()
    }

    /// The positions whose instances have been removed, in that order.
    pub fn removed(self) -> &'a [u32] {
        &self.0.holes
    }

    /// The instance at a position, unless it has been removed.
    #[inline]
    pub fn get(self, position: usize) -> Option<Instance> {
        self.0.get(position).map(|placement| placement.instance)
    }
}

impl Placements {
    /// Has room for this many entries, holes included.
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        if capacity >= END as usize {
            return Err(OutOfMemory::of::<Entry>(capacity));
        }
        let instance = Instance { id: InstanceId::ROOT, level: LevelId(0), offset: Vec3::ZERO };
        let placement = Placement { instance, start: 0, len: 0 };
        let blank = Entry { placement, next: END, is_removed: false };
        Ok(Self {
            entries: budget.empty_vec(capacity, blank).await?,
            buckets: budget.filled(capacity, END).await?,
            holes: budget.empty_vec(capacity, 0).await?,
            era: 0,
        })
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.entries.len() - self.holes.len()
    }

    #[inline]
    pub fn is_empty(&self) -> bool {
        self.len() == 0
    }

    pub fn holes(&self) -> usize {
        self.holes.len()
    }

    /// How many more can be added before the holes are closed.
    pub fn room(&self) -> usize {
        self.entries.capacity() - self.entries.len()
    }

    #[inline]
    pub fn iter(&self) -> impl Iterator<Item = &Placement> {
        self.entries.iter().filter(|entry| !entry.is_removed).map(|entry| &entry.placement)
    }

    #[inline]
    fn get(&self, position: usize) -> Option<&Placement> {
        self.entries.get(position).filter(|entry| !entry.is_removed).map(|entry| &entry.placement)
    }

    /// The placement whose entities include this one of all the bound entities.
    pub fn holding(&self, at: usize) -> Option<&Placement> {
        self.get(self.entries.partition_point(|it| it.placement.start + it.placement.len <= at))
    }

    fn bucket(&self, id: InstanceId) -> usize {
        digest_of(id.uuid().as_bytes()) as usize % self.buckets.len().max(1)
    }

    /// The positions in the bucket of an id.
    fn chain(&self, id: InstanceId) -> impl Iterator<Item = usize> {
        let linked = |position: u32| (position != END).then_some(position as usize);
        let first = self.buckets.get(self.bucket(id)).copied().and_then(linked);
        std::iter::successors(first, move |&position| linked(self.entries[position].next))
    }

    fn position_of(&self, id: InstanceId) -> Option<usize> {
        self.chain(id).find(|&position| self.entries[position].placement.instance.id == id)
    }

    pub fn find(&self, id: InstanceId) -> Option<&Placement> {
        self.get(self.position_of(id)?)
    }

    /// Adds a placement, whose id is new. There must be room.
    pub fn push(&mut self, placement: Placement) {
        let bucket = self.bucket(placement.instance.id);
        let next = std::mem::replace(&mut self.buckets[bucket], self.entries.len() as u32);
        self.entries.push(Entry { placement, next, is_removed: false });
    }

    pub fn remove(&mut self, id: InstanceId) -> Option<Placement> {
        let position = self.position_of(id)?;
        let Entry { placement, next, .. } = self.entries[position];
        let bucket = self.bucket(id);
        let before = self.chain(id).find(|&at| self.entries[at].next == position as u32);
        *before.map_or(&mut self.buckets[bucket], |at| &mut self.entries[at].next) = next;
        self.entries[position].is_removed = true;
        self.holes.push(position as u32);
        Some(placement)
    }

    /// Closes the holes. It drops each placement that `keep` refuses, and `keep` may change where the others start.
    pub fn retain(&mut self, mut keep: impl FnMut(&mut Placement) -> bool) {
        for position in 0..self.entries.len() {
            let bucket = self.bucket(self.entries[position].placement.instance.id);
            self.buckets[bucket] = END;
        }
        self.entries.retain_mut(|entry| !entry.is_removed && keep(&mut entry.placement));
        for position in 0..self.entries.len() {
            let bucket = self.bucket(self.entries[position].placement.instance.id);
            self.entries[position].next =
                std::mem::replace(&mut self.buckets[bucket], position as u32);
        }
        self.holes.clear();
        self.era += 1;
    }

    #[inline]
    pub fn clear(&mut self) {
        self.retain(|_| false);
    }

    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { entries, buckets, holes, era } = self;
        copier.vec(entries);
        copier.vec(buckets);
        copier.vec(holes);
        *era += u64::from(copier.is_restoring());
    }
}
