//! A coarse picture of where a few bodies are, which tells most of a crowd at a glance that it is nowhere near them.

use precast_core::memory::bits::{ones, words_of};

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
        let passing = ones(members).filter(|at| self.passes(aabbs.get(block * 64 + at)));
        passing.fold(0, |passed, at| passed | 1 << at)
    }

    #[inline(always)]
    fn passes(&self, aabb: Aabb) -> bool {
        let [left, bottom, right, top] = self.quantizer.cells(aabb);
        let word = self.rows[bottom as usize % SIDE][left as usize / 64 % WORDS];
        word >> (left % 64) & 1 != 0 || (right - left) | (top - bottom) > 1
    }
}
