//! Columns and lists by number, for a host that has no Rust types for them. Following a pointer is the caller's `unsafe`,
//! and it may be written through only until the system that asked for it returns.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{NonNull, null};

use super::commands::Commands;
use super::deferred::Deferred;
use super::entities::{Entities, EntitiesRef};
use super::events::Events;
use super::join::stage;
use super::list_pool::{ListPool, room_for};
use super::registry::Registry;
use super::watch::Reads;
use crate::determinism::parallel::{Serial, share};
use crate::fault::{Fault, Full, Missing, OutOfMemory};
use crate::memory::bits::numbers_in;
use crate::memory::try_collect;
use crate::model::Model;
use crate::schema::plain::Entity;

/// The most components that such a host can ask for at once.
pub const MOST_COLUMNS: usize = 16;

/// Reads some components of one table, by row.
pub struct UntypedRows<'a> {
    registry: &'a Registry,
    table: usize,
    /// Where each column starts and the size of its values, unless the table lacks one.
    columns: Option<[(*const u8, usize); MOST_COLUMNS]>,
}

impl UntypedRows<'_> {
    /// A row's entity and where its values lie, if the row is in use.
    #[inline]
    pub fn get(&self, row: usize) -> Option<(Entity, [*const u8; MOST_COLUMNS])> {
        let values = self.columns?.map(|(start, size)| start.wrapping_add(row * size));
        Some((self.registry.entity_in(self.table, row)?, values))
    }
}

/// Each list of components is of dense ones.
#[doc(hidden)]
impl<'a> Entities<'a> {
    /// Fails if a lookup has clashed with a query since the last call, or a parallel loop has filled a pool of lists.
    #[inline(always)]
    pub fn take_clash(&self) -> Result<(), Fault> {
        self.registry.clash.take()
    }

    /// How many entities each table has.
    pub fn table_lengths(&self) -> impl Iterator<Item = usize> {
        self.registry.tables.iter().map(|table| table.len)
    }

    /// Each table that has rows and all of these components, with its length.
    #[inline]
    pub fn tables_with(&self, components: &[usize]) -> impl Iterator<Item = (usize, usize)> {
        let registry = self.registry;
        assert!(components.iter().all(|&it| registry.index.set_of(it).is_none()));
        let words = registry.visible_tables(false).iter().enumerate();
        let tables = words.flat_map(move |(index, &visible)| {
            // SAFETY: each component is dense, and the word covers a table, as `visible` has it.
            let word =
                |&component: &usize| unsafe { registry.index.numbered(component).word(index) };
            numbers_in(index, components.iter().map(word).fold(visible, |all, it| all & it))
        });
        tables.map(move |table| (table, registry.tables[table].len))
    }

    /// The first row of a component. If it `is_written`, the whole column counts as written from now on.
    #[inline]
    pub fn column(&self, table: usize, component: usize, is_written: bool) -> Option<NonNull<u8>> {
        let column = self.registry.tables.get(table)?.column(component)?;
        if is_written {
            column.bytes.marks.mark_all();
        }
        NonNull::new(column.bytes.start())
    }

    /// Cuts the tables that have these components into chunks of `rows`, and visits each once, on any thread. It then
    /// applies what they have staged.
    pub fn each_chunk(
        &self,
        (components, rows): (&[usize], usize),
        (commands, events): (&mut Commands<'_>, &mut Events<'_>),
        visit: impl Fn(usize, Range<usize>, Deferred<'_>) + Sync,
    ) -> Result<(), Fault> {
        let tables = || self.tables_with(components);
        let count = tables().map(|(_, len)| len.div_ceil(rows)).sum();
        let is_small = tables().map(|(_, len)| len).sum::<usize>() < rows / 32;
        let executor = if is_small { &Serial } else { self.executor };
        stage(commands, events, self.executor, count, |staged| {
            share(executor, count, &|claims| {
                let (mut rest, mut table, mut chunks) = (tables(), (0, 0), 0..0);
                for chunk in claims {
                    if chunk < chunks.start {
                        (rest, chunks) = (tables(), 0..0);
                    }
                    while !chunks.contains(&chunk) {
                        let Some(next) = rest.next() else { return };
                        (table, chunks) = (next, chunks.end..chunks.end + next.1.div_ceil(rows));
                    }
                    let start = (chunk - chunks.start) * rows;
                    // SAFETY: each chunk is claimed once, and there are as many as `stage` was told.
                    let deferred = unsafe { staged.writer(chunk) };
                    visit(table.0, start..table.1.min(start + rows), deferred);
                }
            });
        })
    }

    /// As `reads`, for these components.
    pub fn untyped_reads(&self, components: &[usize]) -> Result<Reads, OutOfMemory> {
        let all = &self.registry.tables;
        let mut tables = try_collect(0..all.len())?;
        tables.retain(|&at| components.iter().all(|&it| all[at].column(it).is_some()));
        Ok(Reads { tables, components: try_collect(components.iter().copied())? })
    }

    /// As `table_rows`, for these components.
    #[inline]
    pub fn untyped_rows(&self, number: usize, components: &[usize]) -> UntypedRows<'a> {
        let registry = self.registry;
        let table = &registry.tables[number];
        let mut columns = [(null(), 0); MOST_COLUMNS];
        let found = columns.iter_mut().zip(components).all(|(kept, &component)| {
            let column = table.column(component);
            let column = column.filter(|_| registry.index.is_shown(component, table, number));
            column.map(|it| *kept = (it.bytes.start().cast_const(), it.size)).is_some()
        });
        UntypedRows { registry, table: number, columns: found.then_some(columns) }
    }

    /// Gives the living entity that has an `index`.
    #[inline]
    pub fn by_index(&self) -> impl Fn(usize) -> Entity + Copy + Sync {
        let slots = self.registry.committed_slots();
        move |index| Entity { slot: index as u32, generation: slots[index].generation }
    }

    /// The entity in a row.
    #[inline]
    pub fn in_row(&self, table: usize, row: usize) -> Option<Entity> {
        self.registry.entity_in(table, row)
    }

    /// The table of a living entity.
    #[inline]
    pub fn table_of(&self, entity: Entity) -> Option<usize> {
        self.registry.locate(entity).ok().map(|(table, _)| table)
    }

    /// A living entity's component, to read.
    #[inline]
    pub fn value(&self, entity: Entity, component: usize) -> Option<NonNull<u8>> {
        value(self.registry, self.registry.locate(entity).ok()?, component, false)
    }

    /// Writes what a spawn gives a component of some kind, or says which field's default cannot be used, and why.
    pub fn write_defaults(
        &self,
        component: usize,
        to: &mut [u8],
    ) -> Result<(), (usize, &'static str)> {
        let value = self.registry.starting_values.get(component);
        value.fill(to);
        value.flaw.map_or(Ok(()), Err)
    }

    /// Every value of a component that is no list, in runs.
    pub fn values_of(&self, component: usize) -> impl Iterator<Item = &[u8]> {
        let registry = self.registry;
        let columns = registry.tables.iter().enumerate().filter_map(move |(number, table)| {
            let column = table
                .column(component)
                .filter(|_| registry.index.is_shown(component, table, number));
            Some(column?.bytes.rows(0..table.len))
        });
        let set = registry.index.set_of(component).map(|set| &registry.sparse[set]);
        let sparse = set.filter(|set| !set.is_empty()).into_iter().flat_map(move |set| {
            let rows = registry.tables.iter().flat_map(|it| it.first_row..it.first_row + it.len);
            rows.filter_map(|row| Some(set.values.bytes.row(set.place_of(row)?)))
        });
        columns.chain(sparse)
    }

    /// Where the items of an entity's list lie, and how many there are. `None` if the component is no list.
    #[inline]
    pub fn list(&self, entity: Entity, component: usize) -> Option<(*const u8, usize)> {
        let (header, items) = list_pool(self.registry, component)?.get(entity.index());
        Some((items.as_ptr(), header.len as usize))
    }
}

#[doc(hidden)]
impl<'a> Commands<'a> {
    pub fn model(&self) -> &'a Model {
        &self.registry.model
    }

    /// The entities of a written schema. No typed query can borrow from them, so there can be several of these.
    #[inline]
    pub fn untyped_entities(&self) -> EntitiesRef<'a> {
        assert!(!self.registry.model.is_typed());
        EntitiesRef(Entities::new(self.registry, &Serial))
    }

    /// The table of an entity that is alive, or was spawned in this tick.
    #[inline]
    pub fn table_of(&self, entity: Entity) -> Option<usize> {
        self.pending.locate(self.registry, entity).map(|(table, _)| table)
    }

    /// A component of such an entity. If it `is_written`, it counts as written from now on.
    #[inline]
    pub fn value(&self, entity: Entity, component: usize, is_written: bool) -> Option<NonNull<u8>> {
        value(self.registry, self.pending.locate(self.registry, entity)?, component, is_written)
    }

    /// Where each run of a component's values lies, those of this tick's spawns included. Nothing is marked.
    pub fn runs_of(&self, component: usize) -> impl Iterator<Item = *mut [u8]> {
        let registry = self.registry;
        let set = registry.index.set_of(component).map(|set| &registry.sparse[set]);
        let pool = set.filter(|set| !set.is_empty()).map(|set| (&set.values, set.pool_rows()));
        let tables = registry.tables.iter().zip(&self.pending.tables);
        let columns =
            tables.filter_map(move |(table, it)| Some((table.column(component)?, it.end)));
        columns.chain(pool).map(|(column, rows)| {
            std::ptr::slice_from_raw_parts_mut(column.bytes.start(), rows * column.size)
        })
    }

    /// Replaces some items of such an entity's list with `count` others, and lends the bytes of those to be filled.
    ///
    /// # Safety
    /// Nothing else borrows the list, and the bytes are left as items of it.
    ///
    /// # Panics
    /// If the component is no list, or the list lacks those items.
    #[inline]
    pub unsafe fn splice(
        &mut self,
        (entity, component): (Entity, usize),
        old: Range<usize>,
        count: usize,
    ) -> Result<&mut [u8], Fault> {
        self.table_of(entity).ok_or(Missing::Stale(entity))?;
        let pool = list_pool(self.registry, component).expect("the component is a list");
        let slot = entity.index();
        let (mut header, _) = pool.get(slot);
        let tail = old.end..header.len as usize;
        assert!(old.start <= old.end && old.end <= tail.end);
        let len = (old.start + tail.len()).checked_add(count).filter(|&len| len <= pool.capacity);
        let len = len.ok_or::<Full>(pool.full())?;
        // SAFETY: the caller's promise, and `get` has checked the slot. The block has room for the new length.
        unsafe {
            if len > header.room() {
                header = pool.grow(slot, header, room_for(len))?;
            }
            header.len = len as u32;
            pool.header(slot).write(header);
            let place = |index: usize| pool.first::<u8>(header, pool.size).add(index * pool.size);
            let has_moved = count != old.len();
            if has_moved {
                place(old.start + count).copy_from(place(tail.start), tail.len() * pool.size);
            }
            pool.mark(slot, header, old.start..if has_moved { len } else { old.end });
            if count < old.len() {
                pool.note_shorter(slot, header);
            }
            Ok(std::slice::from_raw_parts_mut(place(old.start), count * pool.size))
        }
    }
}

#[inline]
fn value(
    registry: &Registry,
    (number, row): (usize, usize),
    component: usize,
    is_written: bool,
) -> Option<NonNull<u8>> {
    let table = &registry.tables[number];
    let (column, place) = registry.value_of(number, row, component)?;
    let is_committed = row < table.len && registry.index.set_of(component).is_none();
    if is_committed && !registry.index.is_shown(component, table, number) {
        return None;
    } else if is_written {
        column.bytes.marks.mark(place);
    }
    NonNull::new(column.bytes.start().wrapping_add(place * column.size))
}

fn list_pool(registry: &Registry, component: usize) -> Option<&ListPool> {
    Some(&registry.lists[registry.model.list_components().binary_search(&component).ok()?])
}
