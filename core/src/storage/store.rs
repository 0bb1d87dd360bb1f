//! The store: what is committed and what waits, in one reservation.

use std::sync::Mutex;

use glam::Vec2;

use super::commands::Commands;
use super::entities::{Entities, EntitiesRef};
use super::feed::{Change, Feed};
use super::hash::StateHasher;
use super::link_upkeep::LinkUpkeep;
use super::links::Links;
use super::nans::NanScreen;
use super::objects::Objects;
use super::pending::Pending;
use super::reactions::EntityReactions;
use super::registry::Registry;
use super::table::Table;
use super::tracking::Tracker;
use crate::catalog::Catalog;
use crate::determinism::parallel::Executor;
use crate::memory::bits::bit;
use crate::memory::{Reservation, Timeline};
use crate::model::lanes::read_lane;
use crate::schema::plain::{Entity, LevelId};

/// All the entities of a world.
pub struct Store {
    pub(super) registry: Registry,
    pub(super) pending: Pending,
    pub(super) feed: Option<Feed>,
    pub(super) link_upkeep: LinkUpkeep,
    pub(super) trackers: Vec<Tracker>,
    /// Whether it has lists, indexed links or reactions, which commit must see to even if nothing waits.
    pub(super) needs_upkeep: bool,
    /// The tables that keep previous values.
    pub(super) interpolated_tables: Vec<usize>,
    /// The present epoch: how many checkpoints have been restored.
    pub(super) epoch: u32,
    pub(super) timeline: Timeline,
    /// Where a checkpoint gathers the tables' counts, to copy them at once.
    pub(super) table_counts: Vec<TableCounts>,
    /// One for each component.
    pub(super) nan_screens: Vec<NanScreen>,
    /// Hashing only borrows the store, and holds this while it updates the digests. Inside are a version of the binding
    /// table and its digest.
    pub(super) hash_lock: Mutex<Option<(u64, u64)>>,
    /// Backs every buffer above.
    pub(super) memory: Reservation,
}

#[derive(Clone, Copy, Default)]
pub(super) struct TableCounts {
    pub len: usize,
    pub capacity: usize,
    pub used_slots: usize,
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

    /// Its indexed links.
    pub fn links(&self) -> Links<'_> {
        Links { registry: &self.registry }
    }

    /// Whether despawning an entity can clear or despawn others, by their links.
    #[inline]
    pub fn has_link_rules(&self) -> bool {
        self.link_upkeep.has_rules
    }

    /// Its reactions.
    pub fn reactions(&self) -> EntityReactions<'_> {
        EntityReactions { registry: &self.registry, is_shown: true }
    }

    /// Empties the lists of reactions, once a tick has seen them.
    #[inline]
    pub fn forget_reactions(&mut self) {
        self.registry.reactions.iter_mut().for_each(|log| log.clear());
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

    pub(crate) fn table_count(&self) -> usize {
        self.registry.tables.len()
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
        for &number in &self.interpolated_tables {
            let Table { previous, columns, len, .. } = &mut self.registry.tables[number];
            previous.iter_mut().for_each(|previous| previous.record(columns, *len));
        }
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
                Some((registry.entity_in(table, row)?, table, column.bytes.row(row)))
            })
        });
        rows.map(move |(entity, table, bytes)| {
            let [x, y] =
                [&x, &y].map(|lane| lane.clone().map_or(0.0, |lane| read_lane(&bytes[lane])));
            (entity, table, Vec2::new(x, y))
        })
    }

    /// Makes a table's first `len` rows, and no others, those that are in use, and marks those for which that changes.
    pub(super) fn set_len(&mut self, number: usize, len: usize) {
        let table = &mut self.registry.tables[number];
        if len != table.len {
            table.mark_rows(len.min(table.len)..len.max(table.len));
        }
        self.show_rows(number, len);
    }

    /// As `set_len`, without marking.
    #[allow(unsafe_code)]
    pub(super) fn show_rows(&mut self, number: usize, len: usize) {
        let Registry { tables, occupied, awake, occupied_words, index, .. } = &mut self.registry;
        let pending = &mut self.pending.tables[number];
        let table = &mut tables[number];
        table.len = len;
        pending.end = len;
        pending.high_water = pending.high_water.max(len);
        let (word, bit) = bit(number);
        for (tables, is_in) in [(&mut *occupied, len > 0), (awake, len > 0 && !table.obeys_pause)] {
            tables[word] = if is_in { tables[word] | bit } else { tables[word] & !bit };
        }
        let candidates = &occupied[..(*occupied_words).max(word + 1)];
        *occupied_words =
            candidates.iter().rposition(|&tables| tables != 0).map_or(0, |last| last + 1);
        let has =
            |component: usize| pending.spare.as_ref().is_none_or(|spare| spare.has[component]);
        // SAFETY: the index was made for these tables.
        unsafe { index.show(number, table, has) };
    }

    /// Writes each table's length, and has `write_rows` write the rest of it.
    pub(super) fn each_hashed_table(
        &self,
        hasher: &mut StateHasher<'_>,
        write_rows: impl Fn(&Table, &mut StateHasher<'_>),
    ) {
        for (number, (table, pending)) in
            self.registry.tables.iter().zip(&self.pending.tables).enumerate()
        {
            if table.is_spare {
                // Unused spare tables are left out, since their number is a capacity.
                if pending.used_slots == 0 {
                    continue;
                }
                let components = self.pending.components(&self.registry, number);
                components.for_each(|component| hasher.number(component as u64));
            }
            hasher.number(table.len as u64);
            write_rows(table, hasher);
        }
    }
}
