//! Runs a parallel loop that stages, and then applies its spawns and events in chunk order, all or none.
//!
//! Many records are applied on every thread. Each share of the chunks counts its records for each table and queue.
//! Those counts give it the rows that one thread would have reached, and it then writes them. Anything out of the
//! ordinary, such as a full pool, is left to one thread, which replays the records in order to find the first error.
#![allow(unsafe_code)]

use std::ops::Range;

use super::commands::Commands;
use super::deferred::{Destination, Handler, LINK, Stage};
use super::events::Events;
use crate::determinism::parallel::{Executor, each_mut};
use crate::fault::Fault;

const SHARES: usize = 16;
/// A loop that spawns and emits more types than this is replayed by one thread.
const MOST_DESTINATIONS: usize = 8;
/// Fewer staged bytes than this take less time than handing them to another thread.
const WORTH_SHARING: usize = 32 << 10;

/// Runs a loop of `chunks` chunks, then applies all that it staged, or none of it.
pub(super) fn stage(
    commands: &mut Commands<'_>,
    events: &mut Events<'_>,
    executor: &dyn Executor,
    chunks: usize,
    run: impl FnOnce(Stage<'_>),
) -> Result<(), Fault> {
    let staging = &mut commands.pending.staging;
    *staging.claimed.get_mut() = chunks * LINK;
    staging.fits()?;
    // SAFETY: `fits` has checked the length. A slice would span the padding of earlier records.
    unsafe { staging.bytes.start().write_bytes(0, chunks * LINK) };
    run(Stage::new(commands, events, chunks));
    join(commands, events, executor, chunks)
}

fn join(
    commands: &mut Commands<'_>,
    events: &mut Events<'_>,
    executor: &dyn Executor,
    chunks: usize,
) -> Result<(), Fault> {
    let staging = &mut commands.pending.staging;
    staging.fits()?;
    let staged = *staging.claimed.get_mut() - chunks * LINK;
    if chunks > 1
        && staged >= WORTH_SHARING
        && apply_in_shares(commands, events, executor, chunks).is_some()
    {
        return Ok(());
    }
    replay(commands, events, chunks)
}

fn replay(
    commands: &mut Commands<'_>,
    events: &mut Events<'_>,
    chunks: usize,
) -> Result<(), Fault> {
    // SAFETY: the loop has joined, and no record is written again before the next.
    let mut records = unsafe { commands.pending.staging.records(0..chunks) }.peekable();
    if records.peek().is_none() {
        return Ok(());
    }
    commands.pending.tables.iter_mut().for_each(|table| table.mark = table.end);
    events.mark();
    let morphs = commands.pending.morph_count;
    // SAFETY: each handler was made for its value.
    let applied = records
        .try_for_each(|(handler, value)| unsafe { (handler.apply)(value, commands, events) });
    if applied.is_err() {
        // No handle to these spawns was given out, so their slots can simply be used again.
        commands.pending.tables.iter_mut().for_each(|table| {
            table.high_water = table.high_water.max(table.end);
            table.end = table.mark;
        });
        commands.pending.morph_count = morphs;
        events.back_to_mark();
    }
    applied
}

/// A number for each of a few destinations: first how many records go there, and then where the next one does.
#[derive(Clone, Copy)]
struct Tally {
    entries: [(Destination, usize); MOST_DESTINATIONS],
    len: usize,
}

impl Tally {
    const EMPTY: Self = Self { entries: [(Destination::Table(0), 0); _], len: 0 };

    /// The position of a destination's entry, which starts at `first` if it is new. `None` if there is no space.
    fn position(&mut self, destination: Destination, first: usize) -> Option<usize> {
        self.entries[..self.len].iter().position(|entry| entry.0 == destination).or_else(|| {
            *self.entries.get_mut(self.len)? = (destination, first);
            self.len += 1;
            Some(self.len - 1)
        })
    }

    /// Calls `visit` with each record of some chunks and with its entry, whose number then goes up by one.
    ///
    /// # Safety
    /// As for `Staging::records`.
    #[inline]
    unsafe fn count(
        &mut self,
        stage: Stage<'_>,
        chunks: Range<usize>,
        visit: impl Fn(&Handler, *const u8, (Destination, usize)) -> Option<()>,
    ) -> Option<()> {
        let mut last: Option<(&Handler, usize)> = None;
        // SAFETY: the caller's promise.
        for (handler, value) in unsafe { stage.pending.staging.records(chunks) } {
            let position = match last {
                Some((known, position)) if std::ptr::eq(known, handler) => position,
                _ => self.position((handler.destination)(stage), 0)?,
            };
            last = Some((handler, position));
            visit(handler, value, self.entries[position])?;
            self.entries[position].1 += 1;
        }
        Some(())
    }
}

/// Gives `None`, with nothing changed, if one thread must replay the records.
fn apply_in_shares(
    commands: &mut Commands<'_>,
    events: &mut Events<'_>,
    executor: &dyn Executor,
    chunks: usize,
) -> Option<()> {
    let stage = Stage::new(commands, events, chunks);
    let first_chunk = |share: usize| chunks.min(share * chunks.div_ceil(SHARES));
    let chunks_of = |share: usize| first_chunk(share)..first_chunk(share + 1);
    let mut shares = [Some(Tally::EMPTY); SHARES];
    each_mut(executor, &mut shares, &|share, tally| {
        tally.take_if(|it| {
            // SAFETY: the loop has joined.
            unsafe { it.count(stage, chunks_of(share), |_, _, _| Some(())) }.is_none()
        });
    });

    let mut ends = Tally::EMPTY;
    for tally in &mut shares {
        let Tally { entries, len } = tally.as_mut()?;
        for (destination, number) in &mut entries[..*len] {
            let position = ends.position(*destination, stage.spare(*destination).start)?;
            let end = &mut ends.entries[position].1;
            *end += std::mem::replace(number, *end);
        }
    }
    let ends = &ends.entries[..ends.len];
    // New slots are numbered in the order of the spawns, which the counts do not tell between two tables.
    let needs_new_slots = |&&(destination, end): &&(Destination, usize)| match destination {
        Destination::Table(table) => end > stage.pending.tables[table].used_slots,
        Destination::Queue(_) => false,
    };
    let fits = ends.iter().all(|&(destination, end)| end <= stage.spare(destination).end);
    if !fits || ends.iter().filter(needs_new_slots).count() > 1 {
        return None;
    }

    each_mut(executor, &mut shares, &|share, tally| {
        // SAFETY: the loop has joined. Each place is spare, as just checked, and is given to one record.
        tally.take_if(|it| unsafe {
            let write =
                |handler: &Handler, value, (to, place)| (handler.write)(value, stage, to, place);
            it.count(stage, chunks_of(share), write).is_none()
        });
    });
    shares.iter().all(Option::is_some).then_some(())?;
    for &(destination, end) in ends {
        match destination {
            Destination::Table(table) => _ = commands.give_handles(table, end),
            // SAFETY: every place up to there has been written.
            Destination::Queue(queue) => unsafe { events.extend_to(queue, end) },
        }
    }
    Some(())
}
