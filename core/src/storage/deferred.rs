//! Keeps a parallel loop's spawns and events until it joins, then applies them in chunk order.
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
use super::mask::bit;
use super::pending::Pending;
use super::registry::Registry;
use crate::catalog::kind::Kind;
use crate::fault::Fault;
use crate::schema::plain::Entity;

const BLOCK: usize = 512;
/// The offset of the next record, or 0 after the last.
const LINK: usize = 8;
/// What a record takes besides its value: the same on every platform, so that overflow is too.
const HEADER: usize = 16;

/// Replays the value at this address.
type Apply = unsafe fn(*const u8, &mut Commands<'_>, &mut Events<'_>) -> Result<(), Fault>;

#[repr(C, packed)]
struct Record<T> {
    next: usize,
    apply: Apply,
    value: T,
}

/// A parallel loop in progress.
#[derive(Clone, Copy)]
pub(super) struct Stage<'a> {
    registry: &'a Registry,
    pending: &'a Pending,
    events: &'a EventQueues,
    /// Each chunk's bytes for cosmetic events.
    share: usize,
}

impl<'a> Stage<'a> {
    /// # Safety
    /// `chunk` is below the count given to [`stage`], and gets no other writer.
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

/// Runs a loop of `chunks` chunks, then applies all that it staged, or none of it.
pub(super) fn stage(
    commands: &mut Commands<'_>,
    events: &mut Events<'_>,
    chunks: usize,
    run: impl FnOnce(Stage<'_>),
) -> Result<(), Fault> {
    commands.pending.touches_tables = true;
    let staging = &mut commands.pending.staging;
    *staging.claimed.get_mut() = chunks * LINK;
    staging.fits()?;
    // SAFETY: `fits` has checked the length. A slice would span the padding of earlier records.
    unsafe { staging.bytes.start().write_bytes(0, chunks * LINK) };
    let share = (staging.bytes.len() - staging.capacity) / chunks.max(1);
    run(Stage {
        registry: commands.registry,
        pending: commands.pending,
        events: events.queues(),
        share,
    });
    commands.pending.staging.fits()?;
    join(commands, events, chunks)
}

fn join(commands: &mut Commands<'_>, events: &mut Events<'_>, chunks: usize) -> Result<(), Fault> {
    commands.pending.tables.iter_mut().for_each(|table| table.mark = table.end);
    events.mark();
    let start = commands.pending.staging.bytes.start();
    // SAFETY: every link was zeroed or written by `Deferred::push`, and leads to a whole record,
    // whose `apply` was made for its value. No record is written again before the next loop.
    let applied = (0..chunks).try_for_each(|chunk| unsafe {
        let mut at = start.add(chunk * LINK).cast::<usize>().read_unaligned();
        while at != 0 {
            let Record { next, apply, value: () } = start.add(at).cast::<Record<()>>().read();
            apply(start.add(at + size_of::<Record<()>>()), commands, events)?;
            at = next;
        }
        Ok(())
    });
    if applied.is_err() {
        // No handle to these spawns was given out, so their slots can simply be used again.
        commands.pending.tables.iter_mut().for_each(|table| {
            table.high_water = table.high_water.max(table.end);
            table.end = table.mark;
        });
        events.back_to_mark();
    }
    applied
}

/// What a parallel loop despawns, spawns and emits through. Failures are reported when it joins.
pub struct Deferred<'a> {
    stage: Stage<'a>,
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
        let found = self.stage.registry.tables.iter().enumerate().find_map(|(index, table)| {
            let offset = address.wrapping_sub(table.slots.start().addr());
            Some((index, offset / size_of::<u32>())).filter(|&(_, row)| row < table.len)
        });
        found.into_iter().for_each(|(table, row)| self.despawn_row(table, row));
    }

    #[inline]
    fn despawn_row(&mut self, table: usize, row: usize) {
        let table = &self.stage.pending.tables[table];
        let (word, bit) = bit(row);
        table.despawning[word].fetch_or(bit, Relaxed);
        // Reading first keeps threads from trading the cache line.
        if !table.any_despawning.load(Relaxed) {
            table.any_despawning.store(true, Relaxed);
        }
    }

    /// Spawns an entity. There is no handle, since it depends on what earlier chunks spawn.
    #[inline]
    pub fn spawn<K: Kind>(&mut self, components: K) {
        self.push(components, false, |at, commands, _| {
            // SAFETY: `push` stores this function beside a `K`.
            commands.spawn(unsafe { at.cast::<K>().read_unaligned() }).map(drop)
        });
    }

    /// Emits an event. A cosmetic one is dropped and counted once its chunk has used its share of staging.
    #[inline]
    pub fn emit<E: Event>(&mut self, event: E) {
        let dropped = self.stage.events.cosmetic_drops::<E>();
        if let Some(dropped) = dropped.filter(|_| self.cosmetic.len() < HEADER + size_of::<E>()) {
            dropped.fetch_add(1, Relaxed);
            return;
        }
        self.push(event, dropped.is_some(), |at, _, events| {
            // SAFETY: `push` stores this function beside an `E`.
            Ok(events.emit(unsafe { at.cast::<E>().read_unaligned() })?)
        });
    }

    #[inline]
    fn push<T: Copy>(&mut self, value: T, cosmetic: bool, apply: Apply) {
        const { assert!(size_of::<Record<()>>() <= HEADER) };
        let size = HEADER + size_of::<T>();
        if !cosmetic && self.block.len() < size && !self.claim(size.max(BLOCK)) {
            return;
        }
        let space = if cosmetic { &mut self.cosmetic } else { &mut self.block };
        let start = self.stage.pending.staging.bytes.start();
        let at = space.start;
        // SAFETY: the space, which has been checked, and the last link are within the buffer, and this writer's alone.
        unsafe {
            start.add(at).cast::<Record<T>>().write(Record { next: 0, apply, value });
            start.add(self.last_link).cast::<usize>().write_unaligned(at);
        }
        self.last_link = at;
        space.start = at + size;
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
