//! The broad phase: AABBs in horizontal strips, each strip nearly sorted from left to right.
//!
//! A strip is a few AABBs tall on average, so a sweep along one meets few that it does not overlap,
//! however the sizes are mixed. An AABB has an entry in each strip that it reaches.

use std::array::from_fn;

use glam::Vec2;
use precast_core::fault::OutOfMemory;
use precast_core::memory::SnapshotCopier;
use precast_core::memory::budget::Budget;
use wide::f32x4;

use super::quantizer::{Distribution, LEAST_PER_STRIP, Quantizer};
use super::radix::Sorter;
use super::shape::Aabb;
use super::sweep::{CONTINUED, SPARE, Strip, Sweep};

/// A strip is sorted exactly if about this many entries in a row seem to start at one place.
const CROWDED: usize = 16;
/// Placing one AABB costs about as much as copying this many bytes.
const COST: usize = 64;

pub(super) struct Strips {
    /// The AABB of all the entries.
    pub extent: Aabb,
    quantizer: Quantizer,
    /// Where each strip's entries start, and where the last one's end.
    starts: Vec<u32>,
    min_x: Vec<f32>,
    max_x: Vec<f32>,
    min_y: Vec<f32>,
    max_y: Vec<f32>,
    /// The greatest `max_x` in the strip up to this entry, which tells a query where to start.
    prefix_max_x: Vec<f32>,
    /// The least `min_x` from here to the end of the strip, which tells a query or a sweep where to stop.
    suffix_min_x: Vec<f32>,
    /// Each entry's index among the AABBs, and its `CONTINUED` bit.
    items: Vec<u32>,
}

impl Strips {
    /// The capacity for entries that this many AABBs get. `fill` needs a sorter with as many keys.
    pub fn entries(capacity: usize) -> usize {
        capacity.saturating_mul(2).saturating_add(SPARE)
    }

    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        if capacity >= CONTINUED as usize / 2 {
            return Err(OutOfMemory::of::<Aabb>(capacity));
        }
        let entries = Self::entries(capacity);
        Ok(Self {
            extent: Aabb::EMPTY,
            quantizer: Quantizer::new(Aabb::EMPTY, 1, 0),
            starts: budget.empty_vec(capacity / LEAST_PER_STRIP + 2, 0).await?,
            min_x: budget.filled(entries, 0.0).await?,
            max_x: budget.filled(entries, 0.0).await?,
            min_y: budget.filled(entries, 0.0).await?,
            max_y: budget.filled(entries, 0.0).await?,
            prefix_max_x: budget.filled(entries, 0.0).await?,
            suffix_min_x: budget.filled(entries, 0.0).await?,
            items: budget.filled(entries, 0).await?,
        })
    }

    /// Replaces the contents with `count` AABBs, which are finite and no more than its capacity.
    pub async fn fill(
        &mut self,
        count: usize,
        distribution: Distribution,
        aabb: impl Fn(usize) -> Aabb + Copy,
        sorter: &mut Sorter,
        budget: &mut Budget<'_>,
    ) {
        self.extent = distribution.extent();
        let mut strips = distribution.strips(count);
        let capacity = self.items.len() - SPARE;
        // Halve the strips until the entries fit. With one strip every AABB has one entry, so this ends.
        let entries = loop {
            self.quantizer = Quantizer::new(self.extent, strips, count);
            let keys = &mut sorter.keys[..=capacity];
            let mut entries = 0;
            let add = |aabbs| {
                entries = self.quantizer.add_keys(aabbs, aabb, keys, entries).ok_or(())?;
                Ok(())
            };
            match budget.try_rows(count, COST / 2, add).await {
                Ok(()) => break entries,
                Err(()) => strips = strips.div_ceil(2),
            }
        };
        let keys = sorter.sort_by_bits(entries, self.quantizer.cell_bits(), budget).await;
        self.starts.clear();
        self.starts.push(0);
        let mut start = 0;
        for strip in 0..strips {
            let end = start + leading(&keys[start..], |key| self.quantizer.strip_of(key) == strip);
            budget.spend(2 * COST * (end - start)).await;
            self.lay_out(start, &mut keys[start..end], aabb);
            self.starts.push(end as u32);
            start = end;
        }
    }

    /// Writes one strip's entries, from index `start` on. Thanks to `prefix_max_x` and `suffix_min_x`, any order of
    /// entries gives the same results, so a rough sort is enough.
    #[inline(never)]
    fn lay_out(&mut self, start: usize, keys: &mut [u64], aabb: impl Fn(usize) -> Aabb) {
        let aabb = |key: u64| aabb((key as u32 & !CONTINUED) as usize);
        if keys.chunks_exact(CROWDED).any(|run| run[0] >> 32 == run[CROWDED - 1] >> 32) {
            for key in &mut *keys {
                *key = u64::from(ordered(aabb(*key).min.x)) << 32 | u64::from(*key as u32);
            }
            keys.sort_unstable();
        }

        // Four at a time take fewer stores, so more cache misses are in flight. The last four may pass the
        // strip's end, where the next strip overwrites them.
        let padded = start..start + keys.len().next_multiple_of(4);
        let [min_x, max_x, min_y, max_y] =
            [&mut self.min_x, &mut self.max_x, &mut self.min_y, &mut self.max_y]
                .map(|values| values[padded.clone()].as_chunks_mut().0);
        let (fours, rest) = keys.as_chunks::<4>();
        let last = rest.first().map(|&first| from_fn(|at| rest.get(at).copied().unwrap_or(first)));
        for (at, keys) in fours.iter().chain(&last).enumerate() {
            let sides = keys.map(|key| aabb(key).sides());
            [min_x[at], min_y[at], max_x[at], max_y[at]] =
                f32x4::transpose(sides).map(f32x4::to_array);
        }
        self.items[start..].iter_mut().zip(&*keys).for_each(|(item, &key)| *item = key as u32);

        let entries = start..start + keys.len();
        let rights =
            self.prefix_max_x[entries.clone()].iter_mut().zip(&self.max_x[entries.clone()]);
        let lefts = self.suffix_min_x[entries.clone()].iter_mut().zip(&self.min_x[entries]).rev();
        let mut prefix_max_x = f32::NEG_INFINITY;
        let mut suffix_min_x = f32::INFINITY;
        for ((kept_max, &right), (kept_min, &left)) in rights.zip(lefts) {
            prefix_max_x = if prefix_max_x > right { prefix_max_x } else { right };
            suffix_min_x = if suffix_min_x < left { suffix_min_x } else { left };
            *kept_max = prefix_max_x;
            *kept_min = suffix_min_x;
        }
    }

    /// Copies all that a query reads.
    pub fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self {
            extent,
            quantizer,
            starts,
            min_x,
            max_x,
            min_y,
            max_y,
            prefix_max_x,
            suffix_min_x,
            items,
        } = self;
        copier.value(extent);
        copier.value(quantizer);
        copier.vec(starts);
        let entries = starts.last().map_or(0, |&end| end as usize);
        [min_x, max_x, min_y, max_y, prefix_max_x, suffix_min_x]
            .into_iter()
            .for_each(|values| copier.first(values, entries));
        copier.first(items, entries);
    }

    /// The height of a strip.
    pub fn step(&self) -> f32 {
        (self.extent.max.y - self.extent.min.y) / self.starts.len().saturating_sub(1).max(1) as f32
    }

    /// Visits each pair of AABBs that overlap, or if `TOUCHING`, that touch, once. They come in batches.
    #[inline]
    pub fn pairs<const TOUCHING: bool, E>(
        &self,
        visit: impl FnMut(&[[u32; 2]]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut sweep = Sweep::<TOUCHING, _>::new(visit);
        for &[start, end] in self.starts.array_windows().filter(|[start, end]| end - start > 1) {
            let entries = start as usize..end as usize + SPARE;
            let [min_x, max_x, min_y, max_y, suffix_min_x] =
                [&self.min_x, &self.max_x, &self.min_y, &self.max_y, &self.suffix_min_x]
                    .map(|values| &values[entries.clone()]);
            let items = &self.items[entries];
            sweep.along(&Strip { min_x, max_x, min_y, max_y, suffix_min_x, items })?;
        }
        sweep.report()
    }

    /// Visits each AABB that overlaps or touches `aabb`, once.
    #[inline]
    pub fn query(&self, aabb: Aabb, mut visit: impl FnMut(usize, Aabb)) {
        if self.starts.len() < 2 || !self.extent.gap(aabb).cmple(Vec2::ZERO).all() {
            return;
        }
        let [_, lowest, _, highest] = self.quantizer.cells(aabb).map(|cell| cell as usize);
        for strip in lowest..=highest {
            let entries = self.starts[strip] as usize..self.starts[strip + 1] as usize;
            let first = entries.start
                + self.prefix_max_x[entries.clone()]
                    .partition_point(|&prefix_max_x| prefix_max_x < aabb.min.x);
            for entry in
                (first..entries.end).take_while(|&entry| self.suffix_min_x[entry] <= aabb.max.x)
            {
                let item = self.items[entry];
                if self.min_x[entry] <= aabb.max.x
                    && self.max_x[entry] >= aabb.min.x
                    && self.min_y[entry] <= aabb.max.y
                    && self.max_y[entry] >= aabb.min.y
                    && (item & CONTINUED == 0 || strip == lowest)
                {
                    let min = Vec2::new(self.min_x[entry], self.min_y[entry]);
                    let max = Vec2::new(self.max_x[entry], self.max_y[entry]);
                    visit((item & !CONTINUED) as usize, Aabb { min, max });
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
