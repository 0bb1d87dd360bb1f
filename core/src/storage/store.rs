//! The store: what is committed and what waits, in one reservation.

use glam::Vec2;

use super::commands::Commands;
use super::entities::{Entities, EntitiesRef};
use super::feed::{Change, Feed};
use super::objects::Objects;
use super::pending::Pending;
use super::registry::Registry;
use super::table::Table;
use crate::catalog::Catalog;
use crate::determinism::parallel::Executor;
use crate::fault::{Pool, Usage};
use crate::memory::Region;
use crate::model::lanes::read_lane;
use crate::schema::plain::{Entity, LevelId};

/// All the entities of a world.
pub struct Store {
    pub(super) registry: Registry,
    pub(super) pending: Pending,
    pub(super) feed: Option<Feed>,
    /// The present epoch: how many checkpoints have been restored.
    pub(super) epoch: u32,
    /// A number that no other store of this process has.
    pub(super) identity: u64,
    pub(super) handle_version: HandleVersion,
    /// Backs every buffer above.
    pub(super) region: Region,
}

/// Numbers each state of a store's handles, so that a checkpoint that has that state already need not copy it. No
/// number is given twice, even after a restore.
#[derive(Default)]
pub(super) struct HandleVersion {
    pub current: u64,
    latest: u64,
}

impl HandleVersion {
    /// Call this whenever a slot, its epoch or the slot of a row may have changed.
    #[inline]
    pub fn advance(&mut self) {
        self.latest += 1;
        self.current = self.latest;
    }
}

/// The bytes that a world has reserved.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Memory {
    /// Component columns, at full capacity.
    pub components: usize,
    /// Events, scratch memory, staging, sparse additions, the feed, timers, controllers, collision
    /// and the binding table.
    pub queues: usize,
    /// The rest: slots, row masks, and rounding to pages.
    pub overhead: usize,
}

impl Memory {
    /// The sum of the three.
    pub fn total(self) -> usize {
        self.components + self.queues + self.overhead
    }
}

impl Store {
    /// The two halves that a system works with: the committed entities, and the commands that change them later.
    #[inline]
    pub fn split<'a>(
        &'a mut self,
        catalog: &'a Catalog,
        executor: &'a dyn Executor,
    ) -> (Entities<'a>, Commands<'a>) {
        let registry = &self.registry;
        (
            Entities::new(registry, executor),
            Commands { registry, pending: &mut self.pending, catalog },
        )
    }

    /// Read-only access.
    pub fn entities<'a>(&'a self, executor: &'a dyn Executor) -> EntitiesRef<'a> {
        EntitiesRef(Entities::new(&self.registry, executor))
    }

    /// Its binding table.
    pub fn objects<'a>(&'a self, catalog: &'a Catalog) -> Objects<'a> {
        Objects { registry: &self.registry, catalog }
    }

    /// Replaces the levels that may be placed, and returns the old ones. They are ascending, and verified.
    pub fn set_prepared(&mut self, levels: Vec<LevelId>) -> Vec<LevelId> {
        std::mem::replace(&mut self.registry.bindings.prepared, levels)
    }

    /// The number of living entities.
    pub fn living(&self) -> usize {
        self.registry.tables.iter().map(|table| table.len).sum()
    }

    /// The most entities that can live at once, which bounds `Entity::index`.
    pub fn slots(&self) -> usize {
        self.registry.slots.len()
    }

    /// How many entities of a kind can live at once.
    pub fn capacity(&self, kind: usize) -> usize {
        self.registry.tables[kind].capacity
    }

    /// While this is set, queries that write pass over the kinds that stand still in a pause.
    #[inline]
    pub fn set_paused(&mut self, paused: bool) {
        self.registry.paused = paused;
    }

    /// Keeps every interpolated component as it is now, for drawing to interpolate from.
    #[inline]
    pub fn record_previous(&mut self) {
        self.registry.tables.iter_mut().for_each(Table::record_previous);
    }

    /// Reports each spawn and despawn since the last call, in index order. Returns `false` if there is no feed.
    pub fn drain_feed(&mut self, report: impl FnMut(Change)) -> bool {
        self.feed.as_mut().map(|feed| feed.drain(&self.registry, report)).is_some()
    }

    /// The epoch in which a living entity was spawned. Ticks that were rolled back may have given the same handle
    /// to another entity, but never in the same epoch.
    pub fn spawn_epoch(&self, entity: Entity) -> Option<u32> {
        self.registry.locate(entity).ok().map(|_| self.registry.spawn_epoch(entity.index()))
    }

    /// Each entity that has a dense transform, with its table and its X and Y.
    #[doc(hidden)]
    pub fn positions(&self) -> impl Iterator<Item = (Entity, usize, Vec2)> {
        let registry = &self.registry;
        let [x, y, _] = self.registry.model.position();
        let tables = registry.tables.iter().enumerate();
        let tables = tables
            .filter_map(|(index, table)| Some((index, table.column(registry.model.transform()?)?)));
        let rows = tables.flat_map(move |(table, column)| {
            (0..).map_while(move |row| {
                Some((registry.entity_in(table, row)?, table, column.row(row)))
            })
        });
        rows.map(move |(entity, table, bytes)| {
            let [x, y] =
                [&x, &y].map(|lane| lane.clone().map_or(0.0, |lane| read_lane(&bytes[lane])));
            (entity, table, Vec2::new(x, y))
        })
    }

    /// Makes a table's first `len` rows, and no others, those that queries and lookups see.
    pub(super) fn set_len(&mut self, index: usize, len: usize) {
        let Registry { tables, column_ptrs, .. } = &mut self.registry;
        let count = tables.len();
        let pending = &mut self.pending.tables[index];
        let table = &mut tables[index];
        table.len = len;
        pending.end = len;
        pending.high_water = pending.high_water.max(len);
        for column in &table.columns {
            let ptr = &mut column_ptrs[column.component * count + index];
            (ptr.data, ptr.len) = match &pending.spare {
                Some(spare) if !spare.has[column.component] => (std::ptr::null_mut(), 0),
                _ => (column.bytes.start(), len),
            };
        }
        for sparse in &table.sparse {
            column_ptrs[sparse.column.component * count + index].len = len;
        }
    }

    /// How full each pool has been.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        let Self { registry, pending, .. } = self;
        let tables = registry.tables.iter().zip(&pending.tables).enumerate().map(
            |(index, (table, pending))| {
                Usage::new(
                    Pool::Kind(registry.model.kind_id(index)),
                    pending.high_water,
                    table.capacity,
                )
            },
        );
        let additions = pending.additions.iter().map(|queue| {
            let id = &registry.model.components()[queue.component].record.name.id;
            Usage::new(Pool::Additions(id), queue.high_water, queue.locations.len())
        });
        tables.chain(additions).chain([pending.staging.usage()]).chain(registry.bindings.usage)
    }

    /// The memory that it has reserved.
    pub fn memory(&self) -> Memory {
        let columns = self.registry.tables.iter().flat_map(|table| {
            let masked = table.sparse.iter().chain(&table.previous);
            table.columns.iter().chain(masked.map(|sparse| &sparse.column))
        });
        let components: usize = columns.map(|column| column.bytes.len()).sum();
        let additions: usize = self
            .pending
            .additions
            .iter()
            .map(|queue| size_of_val(&*queue.locations) + queue.values.len())
            .sum();
        let queues = additions
            + self.pending.staging.bytes.len()
            + self.feed.as_ref().map_or(0, Feed::bytes);
        Memory { components, queues, overhead: self.region.resident() - components - queues }
    }
}
