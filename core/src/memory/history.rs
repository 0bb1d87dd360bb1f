//! The values that a buffer had at each checkpoint, kept a piece at a time.
//!
//! With N checkpoints, each piece has a ring of N versions of its own. A capture adds a version only to the pieces that
//! have been written, and logs which they were. A restore undoes or redoes the logs between the present and its
//! checkpoint, which moves each piece's head to the right version, and copies only those pieces back. So either way a
//! written byte is copied once, and any other not at all.

use std::ops::Range;

use bytemuck::Zeroable;

use super::bits::{numbers_in, ones, runs_of_ones};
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

/// The pieces of one group to which a capture added a version.
#[derive(Clone, Copy, Zeroable)]
struct Entry {
    group: usize,
    pieces: u64,
}

/// The versions of one buffer. They start as zeros, as the buffer does.
pub(super) struct History {
    /// N copies of the buffer, `stride` bytes apart.
    versions: Buffer<u8>,
    stride: usize,
    /// For each piece, the copy that has its value as of the last capture or restore.
    heads: Buffer<u32>,
    /// N logs, each with space for every group, and the length of each.
    logs: Buffer<Entry>,
    log_lens: Buffer<usize>,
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
        Self {
            versions: carver.take_from(zone, stride.saturating_mul(checkpoints)),
            stride,
            heads: carver.take_beside(zone, if checkpoints > 0 { pieces } else { 0 }),
            logs: carver.take_beside(zone, pieces.div_ceil(GROUP).saturating_mul(checkpoints)),
            log_lens: carver.take_from(Zone::Packed, checkpoints),
        }
    }

    pub fn checkpoints(&self) -> usize {
        self.log_lens.len()
    }

    /// Adds a version of each piece that has been written.
    pub fn capture(
        &mut self,
        depth: u64,
        live: &[u8],
        row_bytes: usize,
        marks: &Marks,
        in_use: usize,
    ) {
        let (index, start) = self.log(depth);
        let checkpoints = self.checkpoints() as u32;
        let Self { versions, stride, heads, logs, log_lens } = self;
        let mut len = 0;
        marks.drain(Reader::Checkpoints, in_use, |group, pieces| {
            logs[start + len] = Entry { group, pieces };
            len += 1;
            turn(&mut heads[group * GROUP..], pieces, 1, checkpoints);
        });
        log_lens[index] = len;
        let first_copy = versions.start();
        let mut copies = Copies::new(|head, pieces| {
            let bytes = bytes_of(marks.rows_of(pieces), row_bytes);
            versions[head * *stride..][bytes.clone()].copy_from_slice(&live[bytes]);
        });
        let log = &logs[start..][..len];
        for (at, entry) in log.iter().enumerate() {
            // Scattered pieces go to memory that is in no cache, and that the processor cannot foresee.
            if let Some(next) = log.get(at + 1).filter(|next| next.pieces != u64::MAX) {
                for piece in numbers_in(next.group, next.pieces) {
                    let offset =
                        heads[piece] as usize * *stride + (piece << marks.shift()) * row_bytes;
                    [0, ALIGN]
                        .into_iter()
                        .for_each(|line| prefetch(first_copy.wrapping_add(offset + line)));
                }
            }
            copies.add(heads, entry.group, entry.pieces);
        }
        copies.flush();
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
        let checkpoints = self.checkpoints() as u32;
        let step = if to < from { checkpoints - 1 } else { 1 };
        for depth in from.min(to) + 1..=from.max(to) {
            let (index, start) = self.log(depth);
            for &Entry { group, pieces } in &self.logs[start..][..self.log_lens[index]] {
                turn(&mut self.heads[group * GROUP..], pieces, step, checkpoints);
                marks.mark_for(Reader::Checkpoints, group, pieces);
            }
        }
        let mut copies = Copies::new(|head, pieces| {
            let rows = marks.rows_of(pieces);
            let bytes = bytes_of(rows.clone(), row_bytes);
            live[bytes.clone()]
                .copy_from_slice(&self.versions[head * self.stride..][bytes.clone()]);
            restored(rows, &live[bytes]);
        });
        marks.drain(Reader::Checkpoints, in_use, |group, pieces| {
            marks.mark_except(Reader::Checkpoints, group, pieces);
            copies.add(&self.heads, group, pieces);
        });
        copies.flush();
    }

    /// The index of a checkpoint's log, and where its entries start.
    fn log(&self, depth: u64) -> (usize, usize) {
        let index = log_at(depth, self.checkpoints());
        (index, index * self.heads.len().div_ceil(GROUP))
    }
}

fn bytes_of(rows: Range<usize>, row_bytes: usize) -> Range<usize> {
    rows.start * row_bytes..rows.end * row_bytes
}

/// Moves the heads of some of a group's pieces `step` places round their rings.
#[inline]
fn turn(heads: &mut [u32], pieces: u64, step: u32, checkpoints: u32) {
    let turn = |head: &mut u32| {
        *head =
            if *head >= checkpoints - step { *head - (checkpoints - step) } else { *head + step };
    };
    if pieces == u64::MAX {
        heads[..GROUP].iter_mut().for_each(turn);
    } else {
        ones(pieces).for_each(|piece| turn(&mut heads[piece]));
    }
}

/// Joins neighbouring pieces that have the same head, so that a column written whole is one copy.
struct Copies<F> {
    copy: F,
    head: u32,
    pieces: Range<usize>,
}

impl<F: FnMut(usize, Range<usize>)> Copies<F> {
    fn new(copy: F) -> Self {
        Self { copy, head: 0, pieces: 0..0 }
    }

    #[inline]
    fn add(&mut self, heads: &[u32], group: usize, pieces: u64) {
        for run in runs_of_ones(pieces) {
            let run = group * GROUP + run.start..group * GROUP + run.end;
            let first = heads[run.start];
            if heads[run.clone()].iter().fold(true, |same, &head| same & (head == first)) {
                self.extend(first, run);
            } else {
                run.for_each(|piece| self.extend(heads[piece], piece..piece + 1));
            }
        }
    }

    #[inline]
    fn extend(&mut self, head: u32, pieces: Range<usize>) {
        if (head, pieces.start) != (self.head, self.pieces.end) {
            self.flush();
            self.head = head;
            self.pieces.start = pieces.start;
        }
        self.pieces.end = pieces.end;
    }

    #[inline]
    fn flush(&mut self) {
        if !self.pieces.is_empty() {
            (self.copy)(self.head as usize, self.pieces.clone());
        }
    }
}
