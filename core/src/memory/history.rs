//! The values that a buffer had at each checkpoint, kept a piece at a time.
//!
//! There is one whole copy, the base, and a log for each checkpoint of the pieces that were written before it. A piece's
//! value at a checkpoint is in the latest log up to there that has it, or else in the base. A log that expires is folded
//! into the base, but for the pieces that the next log has too. So a column that every tick writes is copied once a
//! tick, and memory goes only to what is written.

use std::ops::Range;

use bytemuck::Zeroable;

use super::bits::{numbers_in, runs_of_ones};
use super::carve::{Buffer, Carver, Zone};
use super::marks::{GROUP, Marks, Reader};
use super::pages::ALIGN;
use super::snapshot::SnapshotCopier;
use crate::determinism::simd::prefetch;

/// Numbers the checkpoints of a set of buffers. A checkpoint's depth is one more than that of the last one captured or
/// restored, and its log is at its depth modulo N.
pub(crate) struct Timeline {
    /// The depth of the checkpoint that was last captured or restored.
    depth: u64,
    /// The depth of the checkpoint that was last captured. Any deeper one was rolled back over.
    newest: u64,
    captures: u64,
    /// For each log, which capture wrote it.
    serials: Buffer<u64>,
}

/// What each buffer of a timeline must do for one capture or restore.
#[derive(Clone, Copy)]
pub(crate) enum Transfer {
    Capture { depth: u64 },
    Restore { from: u64, to: u64 },
}

/// Stands for a checkpoint in a snapshot. It is private, so that nothing else can pass for one.
#[derive(Clone, Copy)]
struct Moment {
    depth: u64,
    serial: u64,
}

impl Timeline {
    pub fn new(checkpoints: usize, carver: &mut Carver) -> Self {
        let serials = carver.take_from(Zone::Packed, checkpoints);
        Self { depth: 0, newest: 0, captures: 0, serials }
    }

    /// Captures or restores a place on the timeline. It gives `None` if the copier only measures.
    ///
    /// # Panics
    /// If there is no room for checkpoints, or the one to restore is no longer kept.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) -> Option<Transfer> {
        let mut moment = Moment { depth: self.depth + 1, serial: self.captures + 1 };
        copier.value(&mut moment);
        if copier.is_measuring() {
            return None;
        }
        let Moment { depth, serial } = moment;
        let log = log_at(depth, self.serials.len());
        if copier.is_restoring() {
            let is_kept = depth <= self.newest && self.serials[log] == serial;
            assert!(is_kept, "the checkpoint is no longer kept");
            return Some(Transfer::Restore {
                from: std::mem::replace(&mut self.depth, depth),
                to: depth,
            });
        }
        self.depth = depth;
        self.newest = depth;
        self.captures = serial;
        self.serials[log] = serial;
        Some(Transfer::Capture { depth })
    }
}

fn log_at(depth: u64, checkpoints: usize) -> usize {
    (depth % checkpoints as u64) as usize
}

/// The pieces of one group that a log has.
#[derive(Clone, Copy, Zeroable)]
struct Entry {
    group: usize,
    pieces: u64,
    /// How many pieces the log has before these.
    before: usize,
}

impl Entry {
    /// Each run of some of its `pieces`, and where that starts in the log.
    #[inline]
    fn runs(self, pieces: u64) -> impl Iterator<Item = (Range<usize>, usize)> {
        runs_of_ones(pieces).map(move |run| {
            let earlier = (self.pieces & ((1 << run.start) - 1)).count_ones() as usize;
            (self.group * GROUP + run.start..self.group * GROUP + run.end, self.before + earlier)
        })
    }
}

#[derive(Clone, Copy, Zeroable)]
struct Log {
    /// The checkpoint that it is of.
    depth: u64,
    entries: usize,
    /// The most bytes that it has ever held.
    high_water: usize,
}

/// The versions of one buffer. They start as zeros, as the buffer does.
pub(super) struct History {
    checkpoints: usize,
    base: Buffer<u8>,
    /// With one checkpoint there are none, since the base serves.
    logs: Buffer<Log>,
    /// Each log has room for every group here, and for every piece in `values`.
    entries: Buffer<Entry>,
    groups: usize,
    values: Buffer<u8>,
    stride: usize,
}

/// How a buffer's pieces lie in its bytes.
#[derive(Clone, Copy)]
struct Pieces<'a> {
    marks: &'a Marks,
    row_bytes: usize,
}

impl Pieces<'_> {
    #[inline]
    fn start(self, piece: usize) -> usize {
        (piece << self.marks.shift()) * self.row_bytes
    }

    #[inline]
    fn bytes(self, pieces: Range<usize>) -> Range<usize> {
        let rows = self.marks.rows_of(pieces);
        rows.start * self.row_bytes..rows.end * self.row_bytes
    }
}

impl History {
    pub fn new(
        checkpoints: usize,
        bytes: usize,
        pieces: usize,
        zone: Zone,
        carver: &mut Carver,
    ) -> Self {
        let stride = bytes.checked_next_multiple_of(ALIGN).unwrap_or(usize::MAX);
        let (logs, groups) =
            (if checkpoints > 1 { checkpoints } else { 0 }, pieces.div_ceil(GROUP));
        Self {
            checkpoints,
            base: carver.take_from(zone, if checkpoints > 0 { bytes } else { 0 }),
            logs: carver.take_from(Zone::Packed, logs),
            entries: carver.take_beside(zone, groups.saturating_mul(logs)),
            groups,
            values: carver.take_from(Zone::Lazy, stride.saturating_mul(logs)),
            stride,
        }
    }

    pub fn checkpoints(&self) -> usize {
        self.checkpoints
    }

    /// The memory that its logs have taken so far.
    pub fn log_bytes(&self) -> usize {
        self.logs.iter().map(|log| log.high_water).sum()
    }

    pub fn untouched_bytes(&self) -> usize {
        self.values.len().saturating_sub(self.log_bytes())
    }

    /// Keeps each piece that has been written.
    pub fn capture(
        &mut self,
        depth: u64,
        live: &[u8],
        row_bytes: usize,
        marks: &Marks,
        in_use: usize,
    ) {
        let layout = Pieces { marks, row_bytes };
        if depth == 1 || self.logs.is_empty() {
            return marks.drain_rows(Reader::Checkpoints, in_use, |rows| {
                let bytes = rows.start * row_bytes..rows.end * row_bytes;
                self.base[bytes.clone()].copy_from_slice(&live[bytes]);
            });
        }
        let index = log_at(depth, self.checkpoints);
        // Any other log here is of a future that has been abandoned.
        if self.logs[index].entries > 0 && self.logs[index].depth < depth {
            self.fold(index, layout);
        }
        let (entries, values) =
            (&mut self.entries[index * self.groups..], &mut self.values[index * self.stride..]);
        let (mut len, mut count) = (0, 0);
        marks.drain(Reader::Checkpoints, in_use, |group, pieces| {
            entries[len] = Entry { group, pieces, before: count };
            len += 1;
            count += pieces.count_ones() as usize;
        });
        let runs = entries[..len].iter().flat_map(|entry| entry.runs(entry.pieces));
        each_joined(runs, |pieces, at| {
            let bytes = layout.bytes(pieces);
            values[layout.start(at)..][..bytes.len()].copy_from_slice(&live[bytes]);
        });
        let high_water = self.logs[index].high_water.max(layout.start(count));
        self.logs[index] = Log { depth, entries: len, high_water };
    }

    /// Moves what is still needed of the oldest log to the base.
    fn fold(&mut self, index: usize, layout: Pieces<'_>) {
        let Self { base, logs, entries, groups, values, stride, .. } = self;
        let entries = |index: usize| &entries[index * *groups..][..logs[index].entries];
        let next = (index + 1) % logs.len();
        let mut later = if logs[next].depth == logs[index].depth + 1 { entries(next) } else { &[] };
        let (oldest, values) = (entries(index), &values[index * *stride..]);
        for (at, entry) in oldest.iter().enumerate() {
            // Scattered pieces go to memory that is in no cache, and that the processor cannot foresee.
            if let Some(ahead) = oldest.get(at + 2).filter(|ahead| ahead.pieces != u64::MAX) {
                for start in numbers_in(ahead.group, ahead.pieces).map(|piece| layout.start(piece))
                {
                    [0, ALIGN]
                        .into_iter()
                        .for_each(|line| prefetch(base.start().wrapping_add(start + line)));
                }
            }
            later = &later[later.iter().take_while(|it| it.group < entry.group).count()..];
            let replaced =
                later.first().filter(|it| it.group == entry.group).map_or(0, |it| it.pieces);
            for (pieces, at) in entry.runs(entry.pieces & !replaced) {
                let bytes = layout.bytes(pieces);
                base[bytes.clone()].copy_from_slice(&values[layout.start(at)..][..bytes.len()]);
            }
        }
    }

    /// Puts back each piece that differs from the checkpoint at depth `to`, and reports its rows and its bytes.
    pub fn restore(
        &mut self,
        (from, to): (u64, u64),
        live: &mut [u8],
        row_bytes: usize,
        marks: &Marks,
        in_use: usize,
        mut restored: impl FnMut(Range<usize>, &[u8]),
    ) {
        let layout = Pieces { marks, row_bytes };
        for (entries, _) in (from.min(to) + 1..=from.max(to)).filter_map(|depth| self.log(depth)) {
            entries.iter().for_each(|it| marks.mark_for(Reader::Checkpoints, it.group, it.pieces));
        }
        let mut put = |pieces: Range<usize>, values: &[u8]| {
            let bytes = layout.bytes(pieces.clone());
            live[bytes.clone()].copy_from_slice(&values[..bytes.len()]);
            restored(marks.rows_of(pieces), &live[bytes]);
        };
        marks.drain(Reader::Checkpoints, in_use, |group, mut left| {
            marks.mark_except(Reader::Checkpoints, group, left);
            let mut logs = (1..=to).rev().take(self.logs.len()).filter_map(|depth| self.log(depth));
            while left != 0
                && let Some((entries, values)) = logs.next()
            {
                let Ok(at) = entries.binary_search_by_key(&group, |entry| entry.group) else {
                    continue;
                };
                let entry = entries[at];
                entry
                    .runs(left & entry.pieces)
                    .for_each(|(run, at)| put(run, &values[layout.start(at)..]));
                left &= !entry.pieces;
            }
            for run in runs_of_ones(left) {
                let first = group * GROUP + run.start;
                put(first..first + run.len(), &self.base[layout.start(first)..]);
            }
        });
    }

    /// The entries and the values of a checkpoint's log, unless that has been folded.
    #[inline]
    fn log(&self, depth: u64) -> Option<(&[Entry], &[u8])> {
        let index = log_at(depth, self.checkpoints);
        let log = self.logs.get(index).filter(|log| log.depth == depth)?;
        Some((
            &self.entries[index * self.groups..][..log.entries],
            &self.values[index * self.stride..],
        ))
    }
}

/// Joins neighbouring runs of a log, so that a column written whole is one copy.
#[inline]
fn each_joined(
    runs: impl Iterator<Item = (Range<usize>, usize)>,
    mut copy: impl FnMut(Range<usize>, usize),
) {
    let last = runs.reduce(|(open, at), next| {
        if open.end == next.0.start {
            return (open.start..next.0.end, at);
        }
        copy(open, at);
        next
    });
    last.into_iter().for_each(|(pieces, at)| copy(pieces, at));
}
