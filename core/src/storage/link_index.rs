//! For each slot, the entities whose link leads to it.
//!
//! It follows from the links' values alone, dead targets included. So it is never saved or hashed, and its order owes
//! nothing to history.
#![allow(unsafe_code)]

use std::ops::Range;

use super::list_pool::{ListPool, room_for};
use crate::fault::OutOfMemory;
use crate::memory::{Buffer, Carver, Zone};
use crate::schema::OnDespawn;
use crate::schema::plain::Entity;

/// A list this long has its changes sorted and merged, so that a crowd which picks one target does not take quadratic time.
const LONG: usize = 64;
const LEAST_BATCH: usize = 2048;

/// A target's generation, above the slot of the entity that links to it. Each list is in ascending order.
type Entry = u64;

pub(super) fn source_of(entry: Entry) -> usize {
    entry as u32 as usize
}

/// Changes to long lists that wait: each the list's number and an entry.
struct Batch {
    changes: Buffer<[u64; 2]>,
    len: usize,
}

pub(super) struct LinkIndex {
    pub component: usize,
    pub on_despawn: OnDespawn,
    /// A list for each slot, and a last one for the links that lead past them all.
    pool: ListPool,
    slots: usize,
    removals: Batch,
    additions: Batch,
}

impl LinkIndex {
    /// An index for up to `links` links, among `slots` entities.
    pub fn new(
        (component, on_despawn): (usize, OnDespawn),
        links: usize,
        slots: usize,
        carver: &mut Carver,
    ) -> Result<Self, OutOfMemory> {
        // Each batch may move all of a list, so their number must not grow with the links.
        let waiting = LEAST_BATCH.min(links.max(1)).max(links / 16);
        let mut batch = || Batch { changes: carver.take_from(Zone::Lazy, waiting), len: 0 };
        let [removals, additions] = [batch(), batch()];
        // No list has room for more than four times its length.
        let capacity = links.saturating_add(waiting).saturating_mul(4);
        let pool = ListPool::new("any", [slots + 1, capacity, size_of::<Entry>()], 0, carver)?;
        Ok(Self { component, on_despawn, pool, slots, removals, additions })
    }

    /// The number of the list that has the links to a target.
    #[inline]
    pub fn list_of(&self, target: Entity) -> usize {
        target.index().min(self.slots)
    }

    #[inline]
    pub fn entries(&self, list: usize) -> &[Entry] {
        bytemuck::cast_slice(self.pool.get(list).1)
    }

    /// Which of a list's entries lead to this generation.
    #[inline]
    pub fn of_generation(entries: &[Entry], generation: u32) -> Range<usize> {
        let of = |entry: &Entry| (entry >> 32) as u32;
        if [entries.first(), entries.last()].into_iter().flatten().all(|it| of(it) == generation) {
            return 0..entries.len();
        }
        entries.partition_point(|it| of(it) < generation)
            ..entries.partition_point(|it| of(it) <= generation)
    }

    /// Adds a link, or removes one that was added before the last `finish`.
    #[inline]
    pub fn change<const ADDS: bool>(&mut self, source: u32, target: Entity) {
        let list = self.list_of(target);
        let change = [list as u64, u64::from(target.generation) << 32 | u64::from(source)];
        if self.entries(list).len() < LONG {
            let apply = if ADDS { merge } else { remove };
            return apply(&mut self.pool, &[change]);
        }
        let batch = if ADDS { &mut self.additions } else { &mut self.removals };
        batch.changes[batch.len] = change;
        batch.len += 1;
        if batch.len == batch.changes.len() {
            self.finish();
        }
    }

    /// Applies the changes that wait.
    pub fn finish(&mut self) {
        let Self { pool, removals, additions, .. } = self;
        for (batch, apply) in [(removals, remove as fn(&mut _, &_)), (additions, merge)] {
            let changes = &mut batch.changes[..std::mem::take(&mut batch.len)];
            changes.sort_unstable();
            changes.chunk_by(|a, b| a[0] == b[0]).for_each(|changes| apply(pool, changes));
        }
        pool.commit();
    }

    pub fn held_bytes(&self) -> usize {
        let (items, rest) = self.pool.held_bytes();
        items + rest
    }
}

fn resize(pool: &mut ListPool, list: usize, len: usize) -> &mut [Entry] {
    if room_for(len) > pool.get(list).0.room() {
        pool.close_gaps();
    }
    // SAFETY: the pool is borrowed exclusively, and any bytes are an entry.
    let bytes = unsafe { pool.resize(list, len, 0) };
    bytemuck::cast_slice_mut(bytes.expect("the pool has room for every link"))
}

/// Adds sorted changes to the one list that they are all for.
#[inline]
fn merge(pool: &mut ListPool, changes: &[[u64; 2]]) {
    let list = changes[0][0] as usize;
    let mut end = pool.get(list).0.len as usize;
    let entries = resize(pool, list, end + changes.len());
    for (earlier, &[_, entry]) in changes.iter().enumerate().rev() {
        let at = entries[..end].partition_point(|&it| it < entry);
        entries.copy_within(at..end, at + earlier + 1);
        entries[at + earlier] = entry;
        end = at;
    }
}

/// Takes sorted changes out of the one list that has them all.
#[inline]
fn remove(pool: &mut ListPool, changes: &[[u64; 2]]) {
    let list = changes[0][0] as usize;
    let end = pool.get(list).0.len as usize;
    let len = end - changes.len();
    let entries = resize(pool, list, end);
    let mut start = 0;
    for (earlier, &[_, entry]) in changes.iter().enumerate() {
        let at = start + entries[start..].partition_point(|&it| it < entry);
        debug_assert_eq!(entries[at], entry);
        if earlier > 0 {
            entries.copy_within(start..at, start - earlier);
        }
        start = at + 1;
    }
    entries.copy_within(start..end, start - changes.len());
    resize(pool, list, len);
    pool.shrink(list);
}
