//! A coarse picture of where a few bodies are, which tells most of a crowd at a glance that it is nowhere near them.

use precast_core::memory::bits::words_of;
use wide::i32x4;

use super::body::Aabbs;
use super::quantizer::Quantizer;
use super::shape::Aabb;

const SIDE: usize = 256;
const WORDS: usize = SIDE / 64;

/// A bit for each cell of a grid that an AABB reaches, and for each just left of those or below them.
pub(super) struct Sieve {
    quantizer: Quantizer,
    rows: [[u64; WORDS]; SIDE],
}

impl Sieve {
    /// With more AABBs than this, few cells would be clear.
    pub const MOST_AABBS: usize = SIDE * SIDE / 16;

    pub fn new(extent: Aabb, aabbs: impl Iterator<Item = Aabb>) -> Self {
        // The margin keeps the outermost cells clear, and they stand for all that is beyond.
        let margin = (extent.max - extent.min).max_element() / 64.0;
        let quantizer = Quantizer::new(extent.grown(margin).within(Aabb::FINITE), SIDE, SIDE);
        let mut rows = [[0; WORDS]; SIDE];
        for aabb in aabbs {
            let [left, bottom, right, top] = quantizer.cells(aabb).map(|cell| cell as usize);
            for (word, bits) in words_of(left.saturating_sub(1)..right + 1) {
                rows[bottom.saturating_sub(1)..=top].iter_mut().for_each(|row| row[word] |= bits);
            }
        }
        Self { quantizer, rows }
    }

    /// Those of some bodies of a block that may touch one of the AABBs.
    #[inline(never)]
    pub fn sift(&self, aabbs: Aabbs<'_>, block: usize, members: u64) -> u64 {
        let aabbs = aabbs.block(block);
        let words = self.rows.as_flattened();
        let mut passed = 0;
        for first in (0..64).step_by(4).filter(|first| members >> first & 0xf != 0) {
            let [left, bottom, right, top] = self.quantizer.four_cells(aabbs.four(first));
            let is_large = ((right - left) | (top - bottom)).simd_gt(i32x4::ONE).to_bitmask();
            let cells =
                (bottom << SIDE.ilog2() | left).to_array().map(|it| it as usize % (SIDE * SIDE));
            let is_near = cells.map(|cell| words[cell / 64] >> (cell % 64) & 1);
            let four = is_near.into_iter().rev().fold(0, |four, bit| 2 * four + bit);
            passed |= (four | u64::from(is_large)) << first;
        }
        passed & members
    }
}
