//! The broad phase: areas in horizontal strips, each strip sorted from left to right.
//!
//! A strip is a few areas tall on average, so a sweep along one meets few that it does not overlap,
//! however the sizes are mixed. An area has an entry in each strip that it reaches.

use std::ops::Range;

use glam::Vec2;
use precast_core::budget::Budget;
use precast_core::fault::OutOfMemory;
use precast_core::memory::Tape;

use super::buckets;
use super::shape::Area;

/// A strip's height, in mean heights of an area.
const TALLNESS: f64 = 4.0;
/// The least areas that a strip has on average, which bounds the number of strips.
const AREAS_PER_STRIP: usize = 4;
/// Marks an entry whose area starts in a lower strip.
const CONTINUED: u32 = 1 << 31;
/// The sweep tests this many entries at once.
const LANES: usize = 8;
/// The most pairs that are reported at once.
pub(super) const BATCH: usize = 32;
/// Placing one area costs about as much as copying this many bytes.
const COST: usize = 64;

pub(super) struct Strips {
    /// Around every area.
    pub extent: Area,
    /// Strips to a unit of height.
    scale: f32,
    /// Where each strip's entries start, and where the last one's end.
    starts: Vec<u32>,
    min_x: Vec<f32>,
    max_x: Vec<f32>,
    min_y: Vec<f32>,
    max_y: Vec<f32>,
    /// The greatest `max_x` in the strip so far, which tells a query where to start.
    reach: Vec<f32>,
    items: Vec<u32>,
    /// The entries before each strip is sorted. Sorting after dealing keeps the work in the cache.
    dealt: Vec<(Area, u32)>,
    /// For one strip, each entry's `min_x` as an integer above its index.
    order: Vec<u64>,
    counts: Vec<u32>,
}

impl Strips {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        if capacity >= CONTINUED as usize / 2 {
            return Err(OutOfMemory::of::<Area>(capacity));
        }
        let entries = 2 * capacity + LANES;
        Ok(Self {
            extent: Area::EMPTY,
            scale: 0.0,
            starts: budget.room_for(capacity / AREAS_PER_STRIP + 3, 0).await?,
            min_x: budget.filled(entries, 0.0).await?,
            max_x: budget.filled(entries, 0.0).await?,
            min_y: budget.filled(entries, 0.0).await?,
            max_y: budget.filled(entries, 0.0).await?,
            reach: budget.filled(entries, 0.0).await?,
            items: budget.filled(entries, 0).await?,
            dealt: budget.filled(entries, (Area::EMPTY, 0)).await?,
            order: budget.filled(capacity, 0).await?,
            counts: budget.filled(capacity, 0).await?,
        })
    }

    /// Replaces the contents with `count` areas, which are finite and no more than its capacity.
    pub async fn fill(
        &mut self,
        count: usize,
        area: impl Fn(usize) -> Area,
        budget: &mut Budget<'_>,
    ) {
        let (mut extent, mut heights) = (Area::EMPTY, 0.0);
        let measure = |rows: Range<usize>| {
            for area in rows.map(&area) {
                (extent, heights) =
                    (extent.union(area), heights + f64::from(area.max.y) - f64::from(area.min.y));
            }
        };
        budget.rows(count, COST / 2, measure).await;

        let span = f64::from(extent.max.y) - f64::from(extent.min.y);
        let wanted = span * count as f64 / (TALLNESS * heights);
        let mut strips = (wanted as usize).min(count / AREAS_PER_STRIP).max(1);
        self.extent = extent;
        // With one strip every area has one entry, so this ends.
        while !self.count_entries(strips, span, count, &area, budget).await {
            strips = strips.div_ceil(2);
        }
        budget.rows(count, COST, |rows| self.deal(rows, &area)).await;
        self.starts.pop();
        for strip in 0..strips {
            let entries = self.starts[strip] as usize..self.starts[strip + 1] as usize;
            budget.spend(2 * COST * entries.len()).await;
            self.sort(entries);
        }
    }

    /// Leaves the start of strip `n` in `starts[n + 1]`. Returns whether the entries fit.
    async fn count_entries(
        &mut self,
        strips: usize,
        span: f64,
        count: usize,
        area: &impl Fn(usize) -> Area,
        budget: &mut Budget<'_>,
    ) -> bool {
        self.scale =
            if strips > 1 { (strips as f64 / span).min(f32::MAX.into()) as f32 } else { 0.0 };
        self.starts.clear();
        self.starts.resize(strips + 2, 0);
        let mut total = 0;
        let tally = |rows: Range<usize>| {
            for area in rows.map(area) {
                let reached = self.strips_of(area, strips);
                total += reached.len();
                self.starts[reached.start + 2..reached.end + 2]
                    .iter_mut()
                    .for_each(|count| *count += 1);
            }
        };
        budget.rows(count, COST / 2, tally).await;
        self.starts.iter_mut().fold(0u32, |sum, count| {
            *count = sum.wrapping_add(*count);
            *count
        });
        total + LANES <= self.items.len()
    }

    /// Moves each of `starts` on, so that it ends as the start of the next strip.
    fn deal(&mut self, areas: Range<usize>, area: &impl Fn(usize) -> Area) {
        for (index, area) in areas.map(|index| (index as u32, area(index))) {
            let reached = self.strips_of(area, self.starts.len() - 2);
            for strip in reached.clone() {
                let next = &mut self.starts[strip + 1];
                self.dealt[*next as usize] =
                    (area, if strip > reached.start { index | CONTINUED } else { index });
                *next += 1;
            }
        }
    }

    fn sort(&mut self, entries: Range<usize>) {
        let (dealt, left) = (&self.dealt[entries.clone()], self.extent.min.x);
        let (order, scale) =
            (&mut self.order[..dealt.len()], dealt.len() as f32 / (self.extent.max.x - left));
        let keys = dealt
            .iter()
            .enumerate()
            .map(|(at, (area, _))| u64::from(ordered(area.min.x)) << 32 | at as u64);
        let bucket =
            |key: &u64| ((dealt[*key as u32 as usize].0.min.x - left) * scale) as u32 as usize;
        buckets::sort(keys, bucket, &mut self.counts[..dealt.len()], order);
        let mut reach = f32::NEG_INFINITY;
        for (entry, &key) in entries.zip(&*order) {
            let (area, item) = dealt[key as u32 as usize];
            reach = if area.max.x > reach { area.max.x } else { reach };
            (self.min_x[entry], self.max_x[entry], self.reach[entry]) =
                (area.min.x, area.max.x, reach);
            (self.min_y[entry], self.max_y[entry], self.items[entry]) =
                (area.min.y, area.max.y, item);
        }
    }

    /// Any function that never falls as `y` rises would be right, so rounding does no harm.
    #[inline]
    fn strips_of(&self, area: Area, strips: usize) -> Range<usize> {
        let strip =
            |y: f32| (((y - self.extent.min.y) * self.scale) as u32 as usize).min(strips - 1);
        strip(area.min.y)..strip(area.max.y) + 1
    }

    fn entries(&self) -> impl Iterator<Item = Range<usize>> {
        self.starts.array_windows().map(|&[start, end]| start as usize..end as usize)
    }

    /// Goes through all that a query reads.
    pub fn keep(&mut self, tape: &mut Tape<'_>) {
        let Self {
            extent,
            scale,
            starts,
            min_x,
            max_x,
            min_y,
            max_y,
            reach,
            items,
            dealt: _,
            order: _,
            counts: _,
        } = self;
        tape.value(extent);
        tape.value(scale);
        tape.vec(starts);
        let entries = starts.last().map_or(0, |&end| end as usize);
        [min_x, max_x, min_y, max_y, reach]
            .into_iter()
            .for_each(|values| tape.first(values, entries));
        tape.first(items, entries);
    }

    /// The height of a strip.
    pub fn grain(&self) -> f32 {
        (self.extent.max.y - self.extent.min.y) / self.starts.len().saturating_sub(1).max(1) as f32
    }

    /// Visits each pair of areas that overlap or touch, once, in batches.
    #[inline]
    pub fn pairs<E>(&self, mut visit: impl FnMut(&[[u32; 2]]) -> Result<(), E>) -> Result<(), E> {
        let (mut batch, mut batched) = ([[0; 2]; BATCH], 0);
        for strip in self.entries() {
            for first in strip.clone() {
                let (right, bottom, top, own) =
                    (self.max_x[first], self.min_y[first], self.max_y[first], self.items[first]);
                for block in (first + 1..strip.end).step_by(LANES) {
                    let lanes = |values: &[f32]| {
                        *values[block..].first_chunk::<LANES>().unwrap_or(&[0.0; LANES])
                    };
                    let (min_x, min_y, max_y) =
                        (lanes(&self.min_x), lanes(&self.min_y), lanes(&self.max_y));
                    let meets = |lane: usize| {
                        (min_x[lane] <= right) & (min_y[lane] <= top) & (max_y[lane] >= bottom)
                    };
                    let mut found =
                        (0..LANES).fold(0u32, |found, lane| found | u32::from(meets(lane)) << lane);
                    found &= (1 << (strip.end - block).min(LANES)) - 1;
                    while found != 0 {
                        let other = self.items[block + found.trailing_zeros() as usize];
                        found &= found - 1;
                        // Two that both start lower have met already.
                        batch[batched] = [own & !CONTINUED, other & !CONTINUED];
                        batched += usize::from(own & other & CONTINUED == 0);
                        if batched == BATCH {
                            visit(&batch[..std::mem::take(&mut batched)])?;
                        }
                    }
                    if min_x[LANES - 1] > right {
                        break;
                    }
                }
            }
        }
        visit(&batch[..batched])
    }

    /// Visits each area that overlaps or touches `area`, once.
    #[inline]
    pub fn query(&self, area: Area, mut visit: impl FnMut(usize, Area)) {
        if self.starts.len() < 2 || !self.extent.gap(area).cmple(Vec2::ZERO).all() {
            return;
        }
        let reached = self.strips_of(area, self.starts.len() - 1);
        for strip in reached.clone() {
            let entries = self.starts[strip] as usize..self.starts[strip + 1] as usize;
            let first = entries.start
                + self.reach[entries.clone()].partition_point(|&reach| reach < area.min.x);
            for entry in (first..entries.end).take_while(|&entry| self.min_x[entry] <= area.max.x) {
                let item = self.items[entry];
                if self.max_x[entry] >= area.min.x
                    && self.min_y[entry] <= area.max.y
                    && self.max_y[entry] >= area.min.y
                    && (item & CONTINUED == 0 || strip == reached.start)
                {
                    let (min, max) = (
                        Vec2::new(self.min_x[entry], self.min_y[entry]),
                        Vec2::new(self.max_x[entry], self.max_y[entry]),
                    );
                    visit((item & !CONTINUED) as usize, Area { min, max });
                }
            }
        }
    }
}

/// Orders floats as integers.
#[inline]
fn ordered(number: f32) -> u32 {
    let bits = number.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}
