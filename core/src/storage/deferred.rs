//! Keeps a parallel loop's spawns and events until it joins. `join.rs` then applies them.
//!
//! The buffer starts with one link for each chunk. Chunks claim blocks from the rest and chain
//! their records through them. How many blocks a chunk takes depends only on what it writes, so
//! whether the buffer overflows does not depend on the threads.
//!
//! Cosmetic events must not cause an overflow, so they go in a second half of the buffer, of which
//! each chunk has an equal share.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::atomic::Ordering::Relaxed;

use super::commands::Commands;
use super::events::{Event, EventQueues, Events};
use super::fetch::EntitySlice;
use super::pending::Pending;
use super::registry::Registry;
use super::rows::write_rows;
use super::staging::Staging;
use crate::catalog::Catalog;
use crate::catalog::kind::Kind;
use crate::fault::Fault;
use crate::schema::plain::{Def, Entity, Follows};

/// The least bytes of staging that a chunk claims at a time.
pub const BLOCK: usize = 512;
/// The offset of the next record, or 0 after the last.
pub(super) const LINK: usize = 8;
/// What a record takes besides its value: the same on every platform, so that overflow is too.
const HEADER: usize = 16;

/// Where a record goes: the number of a table, or of a queue of events.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Destination {
    Table(usize),
    Queue(usize),
}

/// What can be done with a staged value of one type, given its address.
pub(super) struct Handler {
    /// Spawns or emits it, as a system would.
    pub apply: unsafe fn(*const u8, &mut Commands<'_>, &mut Events<'_>) -> Result<(), Fault>,
    pub destination: fn(Stage<'_>) -> Destination,
    /// Writes it to a spare place of its destination, which nothing else may be writing. `None` if a recipe fails.
    pub write: unsafe fn(*const u8, Stage<'_>, Destination, usize) -> Option<()>,
}

impl Handler {
    const fn of_spawn<K: Kind>() -> Self {
        Self {
            apply: |at, commands, _| {
                // SAFETY: the caller passes the address of a `K`.
                commands.spawn(unsafe { at.cast::<K>().read_unaligned() }).map(drop)
            },
            destination: |stage| Destination::Table(stage.registry.model.kind_of::<K>()),
            write: |at, stage, destination, row| {
                let Destination::Table(table) = destination else { return None };
                let columns = &stage.registry.tables[table].columns;
                // SAFETY: the caller passes the address of a `K`, and a row of its table that is spare.
                let written = unsafe {
                    write_rows(
                        columns,
                        row..row + 1,
                        [at.cast::<K>().read_unaligned()].into_iter(),
                        stage.catalog,
                    )
                };
                written.ok().map(drop)
            },
        }
    }

    const fn of_morph<K: Kind>() -> Self {
        Self {
            apply: |at, commands, _| {
                // SAFETY: the caller passes the address of an entity and a `K`.
                let (entity, components) = unsafe { at.cast::<(Entity, K)>().read_unaligned() };
                commands.morph(entity, components)
            },
            // Morphs are queued in order, so one thread must replay them.
            write: |_, _, _, _| None,
            ..Self::of_spawn::<K>()
        }
    }

    const fn of_event<E: Event>() -> Self {
        Self {
            // SAFETY: the caller passes the address of an `E`.
            apply: |at, _, events| Ok(events.emit(unsafe { at.cast::<E>().read_unaligned() })?),
            destination: |stage| Destination::Queue(stage.events.position::<E>()),
            write: |at, stage, destination, place| {
                let Destination::Queue(queue) = destination else { return None };
                // SAFETY: the caller passes the address of an `E`, and a place of its queue that is spare.
                unsafe { stage.events.write_spare(queue, place, at.cast::<E>().read_unaligned()) };
                Some(())
            },
        }
    }
}

/// Its value follows it.
#[repr(C, packed)]
struct Record {
    next: usize,
    handler: &'static Handler,
}

impl Staging {
    /// The handler and the address of each value that some chunks have staged, in order.
    ///
    /// # Safety
    /// The chunks are those of a loop that has joined, and no other loop starts while this is used.
    #[inline]
    pub unsafe fn records(
        &self,
        chunks: Range<usize>,
    ) -> impl Iterator<Item = (&'static Handler, *const u8)> + use<> {
        let start = self.bytes.start().cast_const();
        chunks.flat_map(move |chunk| {
            // SAFETY: every link was zeroed, or written by `Deferred::push` to lead to a whole record.
            let mut at = unsafe { start.add(chunk * LINK).cast::<usize>().read_unaligned() };
            // SAFETY: as above.
            std::iter::from_fn(move || unsafe {
                let record = (at != 0).then(|| start.add(at).cast::<Record>())?;
                let Record { next, handler } = record.read();
                at = next;
                Some((handler, record.add(1).cast()))
            })
        })
    }
}

/// A parallel loop in progress.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    registry: &'a Registry,
    pub pending: &'a Pending,
    pub events: &'a EventQueues,
    catalog: &'a Catalog,
    /// Each chunk's bytes for cosmetic events.
    share: usize,
}

impl<'a> Stage<'a> {
    pub fn new(commands: &'a Commands<'_>, events: &'a Events<'_>, chunks: usize) -> Self {
        let staging = &commands.pending.staging;
        let share = (staging.bytes.len() - staging.capacity) / chunks.max(1);
        Self {
            registry: commands.registry,
            pending: commands.pending,
            events: events.queues(),
            catalog: commands.catalog,
            share,
        }
    }

    /// The rows or the places of a destination that this tick can still fill.
    pub fn spare(self, destination: Destination) -> Range<usize> {
        match destination {
            Destination::Table(table) => {
                self.pending.tables[table].end..self.registry.tables[table].capacity
            }
            Destination::Queue(queue) => self.events.spare(queue),
        }
    }

    /// # Safety
    /// `chunk` is below the count given to `new`, and gets no other writer.
    #[inline(always)]
    pub unsafe fn writer(self, chunk: usize) -> Deferred<'a> {
        let start = self.pending.staging.capacity + chunk * self.share;
        Deferred {
            stage: self,
            last_link: chunk * LINK,
            block: 0..0,
            cosmetic: start..start + self.share,
            overflowed: false,
        }
    }
}

/// What a parallel loop despawns, spawns, morphs and emits through. Failures are reported when it joins.
pub struct Deferred<'a> {
    pub(super) stage: Stage<'a>,
    last_link: usize,
    /// What is left of this chunk's current block.
    block: Range<usize>,
    /// What is left of its share for cosmetic events.
    cosmetic: Range<usize>,
    overflowed: bool,
}

impl Deferred<'_> {
    /// Despawns an entity, as [`Commands::despawn`] does.
    #[inline]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let Stage { registry, pending, .. } = self.stage;
        pending.locate(registry, entity).map(|(table, row)| self.despawn_row(table, row)).is_some()
    }

    /// As `despawn(handles.at(row))`, but it reads no handle, which in a large world saves two cache misses.
    /// The entities of another world are passed over.
    ///
    /// # Panics
    /// If the run is shorter.
    #[inline]
    pub fn despawn_at(&mut self, handles: EntitySlice<'_>, row: usize) {
        let address = std::ptr::from_ref(&handles.rows[row]).addr();
        let Some(table) = self.stage.registry.tables.get(handles.table) else { return };
        let row = address.wrapping_sub(table.slots.start().addr()) / size_of::<u32>();
        if row < table.len {
            self.despawn_row(handles.table, row);
        }
    }

    #[inline]
    fn despawn_row(&mut self, table: usize, row: usize) {
        self.stage.pending.tables[table].despawning.insert_shared(row);
        self.stage.pending.touched_tables.insert_shared(table);
    }

    /// Spawns an entity. There is no handle, since it depends on what earlier chunks spawn.
    #[inline]
    pub fn spawn<K: Kind>(&mut self, components: K) {
        self.push(components, false, const { &Handler::of_spawn::<K>() });
    }

    /// Gives an entity another kind, as [`Commands::morph`] does.
    #[inline]
    pub fn morph<K: Kind>(&mut self, entity: Entity, components: K) {
        self.push((entity, components), false, const { &Handler::of_morph::<K>() });
    }

    /// As [`Commands::inherit`].
    pub fn inherit<T: Follows>(&self, definition: Def<T::Definition>) -> T {
        self.stage.registry.inherit(definition, self.stage.catalog)
    }

    /// Emits an event. A cosmetic one is dropped and counted once its chunk has used its share of staging.
    #[inline]
    pub fn emit<E: Event>(&mut self, event: E) {
        if let Some(cosmetic) = self.admit(self.stage.events.position::<E>(), size_of::<E>()) {
            self.push(event, cosmetic, const { &Handler::of_event::<E>() });
        }
    }

    /// Whether a queue's next event is cosmetic, or `None` if it is dropped.
    #[inline]
    pub(super) fn admit(&self, queue: usize, size: usize) -> Option<bool> {
        let dropped = self.stage.events.cosmetic_drops(queue);
        if let Some(dropped) = dropped.filter(|_| self.cosmetic.len() < HEADER + size) {
            dropped.fetch_add(1, Relaxed);
            return None;
        }
        Some(dropped.is_some())
    }

    #[inline]
    fn push<T: Copy>(&mut self, value: T, cosmetic: bool, handler: &'static Handler) {
        if let Some(place) = self.reserve(size_of::<T>(), cosmetic, handler) {
            // SAFETY: the place has room for it.
            unsafe { place.cast::<T>().write_unaligned(value) };
        }
    }

    /// Adds a record, and gives the place for the `size` bytes that its handler will read. `None` if staging is full.
    #[inline]
    pub(super) fn reserve(
        &mut self,
        size: usize,
        cosmetic: bool,
        handler: &'static Handler,
    ) -> Option<*mut u8> {
        const { assert!(size_of::<Record>() <= HEADER) };
        let size = HEADER + size;
        if !cosmetic && self.block.len() < size && !self.claim(size.max(BLOCK)) {
            return None;
        }
        let space = if cosmetic { &mut self.cosmetic } else { &mut self.block };
        let start = self.stage.pending.staging.bytes.start();
        let at = space.start;
        // SAFETY: the space, which has been checked, and the last link are within the buffer, and this writer's alone.
        unsafe {
            start.add(at).cast::<Record>().write(Record { next: 0, handler });
            start.add(self.last_link).cast::<usize>().write_unaligned(at);
        }
        self.last_link = at;
        space.start = at + size;
        Some(start.wrapping_add(at + size_of::<Record>()))
    }

    #[cold]
    fn claim(&mut self, size: usize) -> bool {
        if !self.overflowed {
            let staging = &self.stage.pending.staging;
            let (Ok(start) | Err(start)) =
                staging
                    .claimed
                    .fetch_update(Relaxed, Relaxed, |claimed| Some(claimed.saturating_add(size)));
            self.overflowed = start.saturating_add(size) > staging.capacity;
            self.block = if self.overflowed { 0..0 } else { start..start + size };
        }
        !self.overflowed
    }
}
