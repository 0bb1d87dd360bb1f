//! An index of moving bodies: horizontal strips, each nearly sorted from left to right.
//!
//! A strip is a few bodies tall on average, so a sweep along one meets few that it does not overlap, however the sizes
//! are mixed. A body has an entry in each strip that it reaches. One thread builds each *band* of neighbouring strips.

use std::array::from_fn;

use bytemuck::{cast_slice, cast_slice_mut};
use glam::Vec2;
use precast_core::determinism::parallel::Threads;
use precast_core::memory::bits::numbers_in;
use wide::f32x4;

use super::body::Aabbs;
use super::quantizer::{Quantizer, Spread};
use super::shape::Aabb;
use super::sort::{self, PARTS, SortKeys, take};
use super::sweep::{CONTINUED, SPARE, Strip};

/// A strip is sorted exactly if about this many entries in a row seem to start at one place.
const CROWDED: usize = 16;
/// The fewest bodies that a strip has on average, which bounds the number of strips.
const LEAST_PER_STRIP: usize = 4;
/// A strip's height, in mean heights of a body.
const STRIP_HEIGHT: f64 = 5.5;
/// With more strips, a column and the strip above the last would not fit in the upper half of a key.
const MOST_STRIPS: usize = (1 << 15) - 1;
/// The arrays that an entry has a word in: the four sides, the two running extremes, and the body's number.
const COLUMNS: usize = 7;

/// The bodies to index, in parts that threads can share.
pub(super) trait Members: Sync {
    fn count(&self) -> usize;
    fn aabbs(&self) -> Aabbs<'_>;
    fn spread(&self) -> Spread;
    /// How many are in each part. There are at most `PARTS`.
    fn part_lens(&self) -> impl Iterator<Item = usize> + Clone;
    /// The blocks of a part, each with the bits of its members.
    fn blocks_of(&self, part: usize) -> impl Iterator<Item = (usize, u64)>;
}

/// How many entries this many bodies may have. On average they need 1.2 each.
fn most_entries(bodies: usize) -> usize {
    bodies + bodies * 3 / 8
}

/// How many sort keys the strips of this many bodies need. Each part has one more, which is written and not kept.
pub(super) fn keys_for(bodies: usize) -> usize {
    most_entries(bodies) + PARTS
}

/// The length of each of the `COLUMNS`. It never grows faster than the bodies do, so several indexes can share a pool.
fn column_len(bodies: usize) -> usize {
    most_entries(bodies) + bodies / 64 + SPARE
}

/// How many words the strips of this many bodies take.
pub(super) fn words_for(bodies: usize) -> usize {
    COLUMNS * column_len(bodies) + 2 * (bodies / LEAST_PER_STRIP + 1)
}

/// How to read the words of an index. They hold the `COLUMNS`, and then where each strip starts and ends.
#[derive(Clone, Copy)]
pub(super) struct Layout {
    quantizer: Quantizer,
    column_len: usize,
    strips: usize,
    /// From its top, a key holds a strip, this many bits of a column, and in its lower half the body's number and
    /// `CONTINUED`.
    column_bits: u32,
    /// The logarithm of the strips in a band.
    band_shift: u32,
    /// How long a piece of a path should be.
    step: f32,
    bounds: Aabb,
}

impl Layout {
    /// Indexes some bodies in `words`. `built` is given each band, on the thread that has it in its cache.
    #[inline(never)]
    pub fn build(
        words: &mut [u32],
        members: &impl Members,
        SortKeys { keys, spare }: &mut SortKeys,
        threads: Threads<'_>,
        built: &(dyn Fn(&Band<'_>) + Sync),
    ) -> Self {
        let count = members.count();
        // So few have one strip, in any order.
        let Spread { extent, mean_height, mean_width } = if count < CROWDED {
            Spread { extent: Aabb::FINITE, mean_height: f64::INFINITY, mean_width: 0.0 }
        } else {
            members.spread()
        };
        let height = f64::from(extent.max.y) - f64::from(extent.min.y);
        let wanted = (height / (STRIP_HEIGHT * mean_height)) as usize;
        let mut layout = Self::new(extent, wanted.min(count / LEAST_PER_STRIP), count);
        let rooms = members.part_lens().map(|len| most_entries(len) + 1);
        let mut lens = [None; PARTS];
        // Halve the strips until the entries fit. With one strip every body has one entry, so this ends.
        loop {
            let mut keys = &mut keys[..];
            let parts = rooms.clone().map(|room| take(&mut keys, room)).zip(&mut lens).enumerate();
            threads.each(parts, |(part, (keys, len))| {
                *len = layout.write_keys(members.aabbs(), members.blocks_of(part), keys);
            });
            if lens.iter().zip(rooms.clone()).all(|(len, _)| len.is_some()) {
                break;
            }
            layout = Self::new(extent, layout.strips.div_ceil(2), count);
        }
        layout.bounds = lens.iter().flatten().fold(Aabb::EMPTY, |all, part| all.union(part.1));
        // Bodies that lie in a row or a pile have strips of no height.
        let between = (layout.bounds.max - layout.bounds.min).max_element() / count as f32;
        layout.step = layout.step.max(mean_height.max(mean_width) as f32).max(4.0 * between);
        let parts = rooms.zip(lens).scan(0, |start, (room, len)| {
            Some(&keys[std::mem::replace(start, *start + room)..][..len?.0])
        });
        let bands = layout.strips.div_ceil(1 << layout.band_shift);
        let shift = layout.sorted_bits().end;
        let lens = sort::deal(threads, parts, spare, bands, move |key| (key >> shift) as usize);

        let mut words = words;
        let mut columns: [_; COLUMNS] = from_fn(|_| take(&mut words, layout.column_len));
        let ranges = cast_slice_mut(&mut words[..2 * layout.strips]);
        let [mut keys, mut spare] = [&mut spare[..], &mut keys[..]];
        let mut end = 0;
        let bands = ranges.chunks_mut(1 << layout.band_shift).zip(lens).map(|(ranges, len)| {
            let columns = columns.each_mut().map(|column| take(column, len + SPARE));
            let start = end;
            end += len + SPARE;
            (Band { columns, ranges, start }, take(&mut keys, len), take(&mut spare, len))
        });
        threads.each(bands, |(mut band, keys, spare)| {
            let keys =
                sort::sort_roughly(keys, spare, layout.sorted_bits(), 32 + layout.column_bits);
            band.fill(&layout, keys, members.aabbs());
            built(&band);
        });
        layout
    }

    /// Divides `extent` into about this many strips, and into as many columns as two passes over a band can sort.
    fn new(extent: Aabb, strips: usize, count: usize) -> Self {
        let strips = strips.clamp(1, MOST_STRIPS);
        let strip_bits = strips.next_power_of_two().ilog2();
        let band_shift = strip_bits.saturating_sub(sort::bucket_bits(count));
        let digit = sort::digit(count >> (strip_bits - band_shift));
        let column_bits = (2 * digit).saturating_sub(band_shift).clamp(digit, 16);
        Self {
            quantizer: Quantizer::new(extent, 1 << column_bits, strips),
            column_len: column_len(count),
            strips,
            column_bits,
            band_shift,
            step: (extent.max.y - extent.min.y) / strips as f32,
            bounds: Aabb::EMPTY,
        }
    }

    /// The bits of a key that tell its place in its band.
    fn sorted_bits(&self) -> std::ops::Range<u32> {
        32..32 + self.column_bits + self.band_shift
    }

    /// Writes the keys of some bodies. If they fit with one to spare, it returns how many there are, and their bounds.
    #[inline(never)]
    fn write_keys(
        self,
        aabbs: Aabbs<'_>,
        blocks: impl Iterator<Item = (usize, u64)>,
        keys: &mut [u64],
    ) -> Option<(usize, Aabb)> {
        let one_strip = 1u64 << (32 + self.column_bits);
        let mut len = 0;
        let mut least = f32x4::INFINITY;
        let mut most = f32x4::NEG_INFINITY;
        for (block, members) in blocks {
            for number in numbers_in(block, members) {
                let aabb = aabbs.get(number);
                (least, most) = (least.fast_min(aabb.sides()), most.fast_max(aabb.sides()));
                let [column, lowest, _, highest] = self.quantizer.cells(aabb);
                let key = (u64::from(lowest) * one_strip) | u64::from(column) << 32 | number as u64;
                let above = |strips: u64| (key | u64::from(CONTINUED)) + strips * one_strip;
                // The second key is written even if it is not kept, which spares a branch that is hard to predict.
                *keys.get_mut(len..len + 2)?.first_chunk_mut()? = [key, above(1)];
                let end = len + 1 + (highest - lowest) as usize;
                if end > len + 2 {
                    let more = keys.get_mut(len + 2..end)?.iter_mut();
                    more.zip(2..).for_each(|(key, strips)| *key = above(strips));
                }
                len = end;
            }
        }
        let bounds = Aabb { min: Aabb::of_sides(least).min, max: Aabb::of_sides(most).max };
        (len < keys.len()).then_some((len, bounds))
    }
}

/// The entries of some neighbouring strips, followed by `SPARE` entries of padding.
pub(super) struct Band<'a> {
    columns: [&'a mut [u32]; COLUMNS],
    /// Where each strip starts and ends among all the index's entries, and where the band starts.
    ranges: &'a mut [[u32; 2]],
    start: usize,
}

impl Band<'_> {
    /// Each strip that has a pair of entries.
    pub fn strips(&self) -> impl Iterator<Item = Strip<'_>> {
        self.ranges.iter().filter(|[start, end]| end - start > 1).map(|&[start, end]| {
            let entries = start as usize - self.start..end as usize - self.start + SPARE;
            let [min_x, max_x, min_y, max_y, _, suffix_min_x, _] =
                self.columns.each_ref().map(|column| cast_slice(&column[entries.clone()]));
            let items = &self.columns[COLUMNS - 1][entries];
            Strip { min_x, max_x, min_y, max_y, suffix_min_x, items }
        })
    }

    fn fill(&mut self, layout: &Layout, keys: &mut [u64], aabbs: Aabbs<'_>) {
        let strip_of =
            |key: u64| (key >> (32 + layout.column_bits)) as usize % (1 << layout.band_shift);
        let mut start = 0;
        for strip in 0..self.ranges.len() {
            let end = start + leading(&keys[start..], |key| strip_of(key) == strip);
            self.lay_out(start, &mut keys[start..end], aabbs);
            self.ranges[strip] = [start, end].map(|at| (self.start + at) as u32);
            start = end;
        }
    }

    /// Writes one strip's entries, from index `start` on. `prefix_max_x` is the greatest `max_x` up to an entry, which
    /// tells a query where to start, and `suffix_min_x` the least `min_x` from there on, which tells it where to stop.
    /// Thanks to those, any order of entries gives the same results, so a rough sort is enough.
    #[inline(never)]
    fn lay_out(&mut self, start: usize, keys: &mut [u64], aabbs: Aabbs<'_>) {
        let aabb = |key: u64| aabbs.get((key as u32 & !CONTINUED) as usize);
        if keys.chunks_exact(CROWDED).any(|run| run[0] >> 32 == run[CROWDED - 1] >> 32) {
            for key in &mut *keys {
                *key = u64::from(ordered(aabb(*key).min.x)) << 32 | u64::from(*key as u32);
            }
            keys.sort_unstable();
        }

        // Four at a time take fewer stores, so more cache misses are in flight. The last four may pass the
        // strip's end, where the next strip overwrites them.
        let len = keys.len();
        let [floats @ .., items] =
            self.columns.each_mut().map(|column| &mut column[start..][..len.next_multiple_of(4)]);
        let [min_x, max_x, min_y, max_y, prefix_max_x, suffix_min_x] =
            floats.map(cast_slice_mut::<u32, f32>);
        let [lefts, rights, bottoms, tops] =
            [&mut *min_x, &mut *max_x, min_y, max_y].map(|values| values.as_chunks_mut().0);
        let (fours, rest) = keys.as_chunks::<4>();
        let last = rest.first().map(|&first| from_fn(|at| rest.get(at).copied().unwrap_or(first)));
        for (at, keys) in fours.iter().chain(&last).enumerate() {
            let sides = keys.map(|key| aabb(key).sides());
            [lefts[at], bottoms[at], rights[at], tops[at]] =
                f32x4::transpose(sides).map(f32x4::to_array);
        }
        items.iter_mut().zip(&*keys).for_each(|(item, &key)| *item = key as u32);

        let rights = prefix_max_x.iter_mut().zip(&max_x[..len]);
        let lefts = suffix_min_x[..len].iter_mut().zip(&min_x[..len]).rev();
        let mut greatest = f32::NEG_INFINITY;
        let mut least = f32::INFINITY;
        for ((kept_max, &right), (kept_min, &left)) in rights.zip(lefts) {
            greatest = if greatest > right { greatest } else { right };
            least = if least < left { least } else { left };
            *kept_max = greatest;
            *kept_min = least;
        }
    }
}

/// An index that has been built.
#[derive(Clone, Copy)]
pub(super) struct Strips<'a> {
    layout: &'a Layout,
    columns: [&'a [f32]; COLUMNS - 1],
    items: &'a [u32],
    ranges: &'a [[u32; 2]],
}

impl<'a> Strips<'a> {
    #[inline]
    pub fn new(layout: &'a Layout, words: &'a [u32]) -> Self {
        let column = |index: usize| &words[index * layout.column_len..][..layout.column_len];
        Self {
            layout,
            columns: from_fn(|index| cast_slice(column(index))),
            items: column(COLUMNS - 1),
            ranges: cast_slice(&words[COLUMNS * layout.column_len..][..2 * layout.strips]),
        }
    }

    /// The AABB of all its bodies.
    pub fn bounds(&self) -> Aabb {
        self.layout.bounds
    }

    pub fn step(&self) -> f32 {
        self.layout.step
    }

    /// Visits the number of each body whose AABB overlaps or touches `aabb`, once.
    #[inline]
    pub fn near(&self, aabb: Aabb, mut visit: impl FnMut(usize)) {
        if !aabb.touches(self.layout.bounds) {
            return;
        }
        let [min_x, max_x, min_y, max_y, prefix_max_x, suffix_min_x] = self.columns;
        let Aabb { min: Vec2 { x: left, y: bottom }, max: Vec2 { x: right, y: top } } = aabb;
        let [_, lowest, _, highest] = self.layout.quantizer.cells(aabb).map(|cell| cell as usize);
        for strip in lowest..highest + 1 {
            let [start, end] = self.ranges[strip].map(|at| at as usize);
            let first = start + prefix_max_x[start..end].partition_point(|&most| most < left);
            for entry in (first..end).take_while(|&entry| suffix_min_x[entry] <= right) {
                let item = self.items[entry];
                if (min_x[entry] <= right)
                    & (max_x[entry] >= left)
                    & (min_y[entry] <= top)
                    & (max_y[entry] >= bottom)
                    & ((item & CONTINUED == 0) | (strip == lowest))
                {
                    visit((item & !CONTINUED) as usize);
                }
            }
        }
    }
}

/// As `partition_point`, but it gallops, so its time depends on the answer and not on the length.
fn leading(keys: &[u64], holds: impl Fn(u64) -> bool) -> usize {
    let mut bound = 8;
    while keys.get(bound).is_some_and(|&key| holds(key)) {
        bound *= 2;
    }
    keys[..bound.min(keys.len())].partition_point(|&key| holds(key))
}

/// Maps floats to integers that sort in the same order.
#[inline]
fn ordered(number: f32) -> u32 {
    let bits = number.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_band_has_its_padding_and_every_key_its_bits() {
        let extent = Aabb { min: Vec2::ZERO, max: Vec2::ONE };
        for count in (0..30).flat_map(|power| [(1 << power) + 1, 3 << power >> 1]) {
            let layout = Layout::new(extent, count / LEAST_PER_STRIP, count);
            let bands = layout.strips.div_ceil(1 << layout.band_shift);
            assert!(most_entries(count) + bands * SPARE <= column_len(count), "{count}");
            assert!(bands <= sort::BUCKETS && layout.strips.ilog2() + 1 + layout.column_bits < 32);
        }
    }
}
