//! Keeps the hash of a buffer up to date by hashing only the blocks that have been written.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::memory::marks::{GROUP, Marks, Reader};
use crate::memory::{Buffer, Carver, Zone};

/// The pieces in a block, which is then 1 to 2 KiB unless a row is wide. Replays hold hashes that depend on this
/// number and on the size of a piece.
const BLOCK: usize = 16;

/// A digest for each block of a buffer, and their sum. A block that is not in use counts as zero, so the sum does not
/// depend on the capacity. Only the holder of the store's hash lock touches them.
pub(super) struct Digests {
    blocks: Buffer<AtomicU64>,
    sum: AtomicU64,
}

impl Digests {
    pub fn new(marks: &Marks, zone: Zone, carver: &mut Carver) -> Self {
        let blocks = carver.take_beside(zone, marks.piece_count().div_ceil(BLOCK));
        Self { blocks, sum: AtomicU64::new(0) }
    }

    /// The sum of `digest` over the blocks of the first `in_use` rows.
    #[inline]
    pub fn sum(&self, marks: &Marks, in_use: usize, digest: impl Fn(Range<usize>) -> u64) -> u64 {
        let mut sum = self.sum.load(Relaxed);
        marks.drain(Reader::Hash, in_use, |group, pieces| {
            let is_written = |first: &usize| pieces >> first & ((1 << BLOCK) - 1) != 0;
            for first in (0..GROUP).step_by(BLOCK).filter(is_written) {
                let first = group * GROUP + first;
                let rows = marks.rows_of(first..first + BLOCK);
                let rows = rows.start..rows.end.min(in_use);
                let new = if rows.is_empty() { 0 } else { digest(rows) };
                let kept = &self.blocks[first / BLOCK];
                sum = sum.wrapping_sub(kept.load(Relaxed)).wrapping_add(new);
                kept.store(new, Relaxed);
            }
        });
        self.sum.store(sum, Relaxed);
        sum
    }
}

/// Ties a digest to its place, so that a sum changes when two values trade places.
#[inline]
pub(super) fn at_place(place: usize, digest: u64) -> u64 {
    // The finaliser of SplitMix64.
    let mixed = digest.wrapping_add((place as u64 + 1).wrapping_mul(0x9e37_79b9_7f4a_7c15));
    let mixed = (mixed ^ mixed >> 30).wrapping_mul(0xbf58_476d_1ce4_e5b9);
    let mixed = (mixed ^ mixed >> 27).wrapping_mul(0x94d0_49bb_1331_11eb);
    mixed ^ mixed >> 31
}
