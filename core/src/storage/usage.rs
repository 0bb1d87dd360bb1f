//! How full a store's pools have been, and how much memory it holds.

use super::feed::Feed;
use super::pending::PendingSparse;
use super::store::Store;
use crate::fault::{Pool, Usage};
use crate::memory::PAGE;

/// The bytes that a world holds.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Component columns at full capacity, and the most that sparse components and lists have needed.
    pub components: usize,
    /// Events, scratch memory, staging, sparse additions, the feed, timers, controllers, collision,
    /// the binding table and checkpoints.
    pub queues: usize,
    /// The rest: slots, row masks, write marks, indexes, and rounding to pages.
    pub overhead: usize,
}

impl Memory {
    /// The sum of the three.
    pub fn total(self) -> usize {
        self.components + self.queues + self.overhead
    }
}

impl Store {
    /// How full each pool has been.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        let Self { registry, pending, .. } = self;
        let tables = registry.tables.iter().zip(&pending.tables).enumerate();
        let tables = tables.map(|(number, (table, pending))| {
            Usage::new(
                Pool::Kind(registry.model.kind_id(number)),
                pending.high_water,
                table.capacity,
            )
        });
        let additions = registry.sparse.iter().zip(&pending.sparse).map(|(set, queue)| {
            let id = &registry.model.components()[set.values.component].record.name.id;
            Usage::new(Pool::Additions(id), queue.high_water, queue.rows.len())
        });
        let lists = registry.list_pools().map(|(component, pool)| {
            let id = &registry.model.components()[component].record.name.id;
            Usage::new(Pool::List(id), pool.high_water, pool.capacity)
        });
        let morphs = Usage::new(Pool::Morphs, pending.morph_high_water, pending.morphs.len());
        let morphs = Some(morphs).filter(|usage| usage.high_water > 0);
        tables
            .chain(additions)
            .chain(lists)
            .chain(morphs)
            .chain([pending.staging.usage()])
            .chain(registry.bindings.usage)
    }

    /// The memory that it would hold if every entity had every sparse component.
    pub fn most_memory(&self) -> usize {
        self.resident_memory() + self.memory.lazy.len()
    }

    fn resident_memory(&self) -> usize {
        self.memory.region.resident() + self.memory.vectors
    }

    /// The memory that it holds.
    pub fn memory(&self) -> Memory {
        let Self { registry, pending, .. } = self;
        let mut components = 0;
        let mut queues = pending.staging.bytes.len()
            + self.feed.as_ref().map_or(0, Feed::bytes)
            + registry.slots.history_bytes()
            + registry.spawn_epochs.history_bytes();
        for table in &registry.tables {
            let previous = table.previous.iter().flat_map(|previous| &previous.columns);
            components += previous.map(|(_, bytes)| bytes.len()).sum::<usize>();
            queues += table.slots.history_bytes();
            for column in &table.columns {
                components += column.bytes.len();
                queues += column.bytes.history_bytes();
            }
        }
        let mut overhead = self.resident_memory() - components - queues;
        queues += size_of_val(&pending.morphs[..pending.morph_high_water]);
        for (set, queue) in registry.sparse.iter().zip(&pending.sparse) {
            let (values, rest) = set.held_bytes();
            components += values;
            overhead += rest;
            queues += queue.held_bytes(set.values.size);
        }
        for (items, rest) in registry.lists.iter().map(|pool| pool.held_bytes()) {
            components += items;
            overhead += rest;
        }
        overhead += registry.links.iter().map(|index| index.held_bytes()).sum::<usize>();
        queues += registry.reactions.iter().map(|log| log.held_bytes()).sum::<usize>();
        Memory { components, queues, overhead }
    }
}

impl PendingSparse {
    fn held_bytes(&self, size: usize) -> usize {
        let written =
            |item: usize, bytes: usize| (self.high_water * item).next_multiple_of(PAGE).min(bytes);
        let removing = if self.has_removed { self.removing.bytes() } else { 0 };
        written(size_of::<u32>(), self.rows.bytes()) + written(size, self.values.bytes()) + removing
    }
}
