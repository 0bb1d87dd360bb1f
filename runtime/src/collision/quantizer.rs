//! Cuts the plane into strips and columns, and gives an AABB a sort key for each strip that it reaches.

use std::ops::Range;

use glam::Vec2;
use wide::f32x4;

use super::radix::Sorter;
use super::shape::Aabb;
use super::sweep::CONTINUED;

/// The fewest AABBs that a strip has on average, which bounds the number of strips.
pub(super) const LEAST_PER_STRIP: usize = 4;
/// A strip's height, in mean heights of an AABB.
const STRIP_HEIGHT: f64 = 5.5;
/// With more strips, a column and the strip above the last would not fit in the upper half of a key.
const MOST_STRIPS: usize = (1 << 20) - 1;
/// From this value up, a float's last bit is worth 1, so adding it rounds a small number into the low bits.
const WHOLE: f32 = (1 << 23) as f32;

/// Where some AABBs lie, and how tall they are.
#[derive(Clone, Copy)]
pub(super) struct Distribution {
    least: f32x4,
    most: f32x4,
    heights: f32,
}

impl Distribution {
    pub const NONE: Self = Self { least: f32x4::INFINITY, most: f32x4::NEG_INFINITY, heights: 0.0 };

    #[inline]
    pub fn with(self, aabb: Aabb) -> Self {
        Self {
            least: self.least.fast_min(aabb.sides()),
            most: self.most.fast_max(aabb.sides()),
            heights: self.heights + (aabb.max.y - aabb.min.y),
        }
    }

    pub fn extent(self) -> Aabb {
        let [left, bottom, ..] = self.least.to_array();
        let [.., right, top] = self.most.to_array();
        Aabb { min: Vec2::new(left, bottom), max: Vec2::new(right, top) }
    }

    /// How many strips suit these `count` AABBs.
    pub fn strips(self, count: usize) -> usize {
        let Aabb { min, max } = self.extent();
        let span = f64::from(max.y) - f64::from(min.y);
        let wanted = span * count as f64 / (STRIP_HEIGHT * f64::from(self.heights));
        (wanted as usize).min(count / LEAST_PER_STRIP).clamp(1, MOST_STRIPS)
    }
}

/// Makes sort keys. From its top, a key holds a strip, a column, and in its lower half the AABB's index and
/// `CONTINUED`.
#[derive(Clone, Copy)]
pub(super) struct Quantizer {
    origin: f32x4,
    scale: f32x4,
    last: f32x4,
    strip_bits: u32,
    column_bits: u32,
}

impl Quantizer {
    /// Divides `extent` into `strips` strips, and into as many columns as two radix passes over `count` keys can
    /// sort.
    pub fn new(extent: Aabb, strips: usize, count: usize) -> Self {
        let strip_bits = strips.next_power_of_two().ilog2();
        let digit = Sorter::digit(count);
        let column_bits = (2 * digit).saturating_sub(strip_bits).clamp(digit, 16);
        let last = Vec2::new(((1 << column_bits) - 1) as f32, (strips - 1) as f32);
        // Both are halved, since the whole extent may be too wide for a float.
        let scale = 0.5 * last / (0.5 * extent.max - 0.5 * extent.min);
        let twice = |Vec2 { x, y }| f32x4::from_array([x, y, x, y]);
        let origin = twice(extent.min);
        Self { origin, scale: twice(scale), last: twice(last), strip_bits, column_bits }
    }

    /// The bits of a key that tell its strip and column.
    pub fn cell_bits(self) -> Range<u32> {
        32..32 + self.column_bits + self.strip_bits
    }

    #[inline]
    pub fn strip_of(self, key: u64) -> usize {
        (key >> (32 + self.column_bits)) as usize
    }

    /// The column of an AABB's left side, the strip of its bottom, the column of its right side and the strip of
    /// its top. Any function that never falls as a side rises would do, so rounding does no harm.
    #[inline]
    pub fn cells(self, aabb: Aabb) -> [u32; 4] {
        let cells = (aabb.sides() - self.origin) * self.scale;
        // Unlike `fast_max`, this turns NaN into 0 on every processor.
        let cells = (cells.simd_gt(f32x4::ZERO) & cells).fast_min(self.last);
        // A cast to an integer would take twice as long.
        (cells + WHOLE).to_array().map(|cell| cell.to_bits() - WHOLE.to_bits())
    }

    /// Adds the keys of `aabbs` after the first `len`, and returns the new length, if they fit with one to spare.
    #[inline(never)]
    pub fn add_keys(
        self,
        aabbs: Range<usize>,
        aabb: impl Fn(usize) -> Aabb,
        keys: &mut [u64],
        mut len: usize,
    ) -> Option<usize> {
        let one_strip = 1u64 << (32 + self.column_bits);
        for index in aabbs {
            let [column, lowest, _, highest] = self.cells(aabb(index));
            let key = (u64::from(lowest) * one_strip) | u64::from(column) << 32 | index as u64;
            let above = |strips: u64| (key | u64::from(CONTINUED)) + strips * one_strip;
            // The second key is written even if it is not kept, which spares a branch that is hard to predict.
            *keys.get_mut(len..)?.first_chunk_mut()? = [key, above(1)];
            let end = len + 1 + highest.saturating_sub(lowest) as usize;
            if end > len + 2 {
                keys.get_mut(len + 2..end)?
                    .iter_mut()
                    .zip(2..)
                    .for_each(|(key, n)| *key = above(n));
            }
            len = end;
        }
        (len < keys.len()).then_some(len)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_of_the_most_strips_has_a_key() {
        let point = |at: Vec2| Aabb { min: at, max: at };
        let distribution = Distribution::NONE.with(point(Vec2::ZERO)).with(point(Vec2::ONE));
        let count = 1 << 24;
        let strips = distribution.strips(count);
        let mut keys = [0; 2];
        let quantizer = Quantizer::new(distribution.extent(), strips, count);
        assert_eq!(quantizer.add_keys(0..1, |_| point(Vec2::ONE), &mut keys, 0), Some(1));
        assert_eq!((strips, quantizer.strip_of(keys[0])), (MOST_STRIPS, MOST_STRIPS - 1));
    }
}
