//! Cuts the plane into strips and columns, and gives each area a key for each strip that it reaches.

use std::ops::Range;

use glam::Vec2;
use wide::f32x4;

use super::radix::Sorter;
use super::shape::Area;
use super::sweep::CONTINUED;

/// The least areas that a strip has on average, which bounds the number of strips.
pub(super) const LEAST_PER_STRIP: usize = 4;
/// A strip's height, in mean heights of an area.
const TALLNESS: f64 = 5.5;
/// With more, a column and the strip above the last would not fit in half a key.
const MOST_STRIPS: usize = (1 << 20) - 1;
/// From here on, the last bit of a float is worth 1.
const WHOLE: f32 = (1 << 23) as f32;

/// Where some areas lie, and how tall they are.
#[derive(Clone, Copy)]
pub(super) struct Spread {
    least: f32x4,
    most: f32x4,
    heights: f32,
}

impl Spread {
    pub const NONE: Self = Self { least: f32x4::INFINITY, most: f32x4::NEG_INFINITY, heights: 0.0 };

    #[inline]
    pub fn with(self, area: Area) -> Self {
        Self {
            least: self.least.fast_min(area.sides()),
            most: self.most.fast_max(area.sides()),
            heights: self.heights + (area.max.y - area.min.y),
        }
    }

    pub fn extent(self) -> Area {
        let [left, bottom, ..] = self.least.to_array();
        let [.., right, top] = self.most.to_array();
        Area { min: Vec2::new(left, bottom), max: Vec2::new(right, top) }
    }

    /// How many strips suit these `count` areas.
    pub fn strips(self, count: usize) -> usize {
        let Area { min, max } = self.extent();
        let span = f64::from(max.y) - f64::from(min.y);
        let wanted = span * count as f64 / (TALLNESS * f64::from(self.heights));
        (wanted as usize).min(count / LEAST_PER_STRIP).clamp(1, MOST_STRIPS)
    }
}

/// From its top, a key holds a strip, a column, and in its lower half the area's index and `CONTINUED`.
#[derive(Clone, Copy)]
pub(super) struct Ruler {
    origin: f32x4,
    scale: f32x4,
    last: f32x4,
    strip_bits: u32,
    column_bits: u32,
}

impl Ruler {
    /// It has as many columns as two passes over `count` keys can sort, unless the strips leave too few.
    pub fn new(extent: Area, strips: usize, count: usize) -> Self {
        let strip_bits = strips.next_power_of_two().ilog2();
        let digit = Sorter::digit(count);
        let column_bits = (2 * digit).saturating_sub(strip_bits).clamp(digit, 16);
        let last = Vec2::new(((1 << column_bits) - 1) as f32, (strips - 1) as f32);
        // Halves, since the whole extent may be too wide for a float.
        let scale = 0.5 * last / (0.5 * extent.max - 0.5 * extent.min);
        let twice = |Vec2 { x, y }| f32x4::from_array([x, y, x, y]);
        Self {
            origin: twice(extent.min),
            scale: twice(scale),
            last: twice(last),
            strip_bits,
            column_bits,
        }
    }

    /// The bits of a key that tell its strip and column.
    pub fn cell_bits(self) -> Range<u32> {
        32..32 + self.column_bits + self.strip_bits
    }

    #[inline]
    pub fn strip_of(self, key: u64) -> usize {
        (key >> (32 + self.column_bits)) as usize
    }

    /// The column or the strip of each of an area's sides. Any function that never falls as a side rises
    /// would be right, so rounding does no harm.
    #[inline]
    pub fn cells(self, area: Area) -> [u32; 4] {
        let cells = (area.sides() - self.origin) * self.scale;
        // Unlike `fast_max`, this turns NaN into 0 on every processor.
        let cells = (cells.simd_gt(f32x4::ZERO) & cells).fast_min(self.last);
        // A cast takes twice as long.
        (cells + WHOLE).to_array().map(|cell| cell.to_bits() - WHOLE.to_bits())
    }

    /// Adds the keys of `areas` after the first `len`, and returns the new length, if they fit with one to spare.
    #[inline(never)]
    pub fn add_keys(
        self,
        areas: Range<usize>,
        area: impl Fn(usize) -> Area,
        keys: &mut [u64],
        mut len: usize,
    ) -> Option<usize> {
        let one_strip = 1u64 << (32 + self.column_bits);
        for index in areas {
            let [column, lowest, _, highest] = self.cells(area(index));
            let key = (u64::from(lowest) * one_strip) | u64::from(column) << 32 | index as u64;
            let above = |strips: u64| (key | u64::from(CONTINUED)) + strips * one_strip;
            // The second is written even if it is not kept, which spares a branch that is hard to predict.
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
        let point = |at: Vec2| Area { min: at, max: at };
        let spread = Spread::NONE.with(point(Vec2::ZERO)).with(point(Vec2::ONE));
        let count = 1 << 24;
        let strips = spread.strips(count);
        let mut keys = [0; 2];
        let ruler = Ruler::new(spread.extent(), strips, count);
        assert_eq!(ruler.add_keys(0..1, |_| point(Vec2::ONE), &mut keys, 0), Some(1));
        assert_eq!((strips, ruler.strip_of(keys[0])), (MOST_STRIPS, MOST_STRIPS - 1));
    }
}
