//! The broad phase: areas in horizontal strips, each strip nearly sorted from left to right.
//!
//! A strip is a few areas tall on average, so a sweep along one meets few that it does not overlap,
//! however the sizes are mixed. An area has an entry in each strip that it reaches.

use std::ops::Range;

use glam::{Vec2, Vec4, Vec4Swizzles};
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{Tape, prefetch};

use super::radix::Sorter;
use super::shape::Area;
use super::sweep::{Batch, CONTINUED, LANES, Strip};

/// A strip's height, in mean heights of an area.
const TALLNESS: f64 = 7.0;
/// The least areas that a strip has on average, which bounds the number of strips.
const AREAS_PER_STRIP: usize = 4;
/// A strip is sorted exactly if about this many entries in a row seem to start at one place.
const CROWDED: usize = 16;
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
    /// The least `min_x` from here to the end of the strip, which tells a query or a sweep where to stop.
    floor: Vec<f32>,
    items: Vec<u32>,
    /// The entries before each strip is sorted. Sorting after dealing keeps the work in the cache.
    dealt: Vec<(Area, u32)>,
    order: Sorter,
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
            starts: budget.room_for(capacity / AREAS_PER_STRIP + 4, 0).await?,
            min_x: budget.filled(entries, 0.0).await?,
            max_x: budget.filled(entries, 0.0).await?,
            min_y: budget.filled(entries, 0.0).await?,
            max_y: budget.filled(entries, 0.0).await?,
            reach: budget.filled(entries, 0.0).await?,
            floor: budget.filled(entries, 0.0).await?,
            items: budget.filled(entries, 0).await?,
            dealt: budget.filled(entries, (Area::EMPTY, 0)).await?,
            order: Sorter::new(capacity, budget).await?,
        })
    }

    /// Replaces the contents with `count` areas, which are finite and no more than its capacity.
    pub async fn fill(
        &mut self,
        count: usize,
        area: impl Fn(usize) -> Area,
        budget: &mut Budget<'_>,
    ) {
        let (mut least, mut most, mut heights) = (Vec4::INFINITY, Vec4::NEG_INFINITY, 0.0);
        let measure = |rows: Range<usize>| {
            (least, most, heights) =
                rows.map(&area).fold((least, most, heights), |(least, most, heights), area| {
                    let height = f64::from(area.max.y) - f64::from(area.min.y);
                    (least.min(area.sides()), most.max(area.sides()), heights + height)
                });
        };
        budget.rows(count, COST / 2, measure).await;

        let extent = Area { min: least.xy(), max: most.zw() };
        let span = f64::from(extent.max.y) - f64::from(extent.min.y);
        let wanted = span * count as f64 / (TALLNESS * heights);
        let mut strips = (wanted as usize).min(count / AREAS_PER_STRIP).clamp(1, WHOLE as usize);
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
            if strips > 1 { ((strips - 1) as f64 / span).min(f32::MAX.into()) as f32 } else { 0.0 };
        self.starts.clear();
        self.starts.resize(strips + 3, 0);
        // Each strip notes how many more entries it has than the one below.
        let (ruler, steps) = (self.ruler(strips), &mut self.starts[2..]);
        let tally = |rows: Range<usize>| {
            for (lowest, highest) in rows.map(area).map(|area| ruler.strips_of(area)) {
                steps[lowest] = steps[lowest].wrapping_add(1);
                steps[highest + 1] = steps[highest + 1].wrapping_sub(1);
            }
        };
        budget.rows(count, COST / 2, tally).await;
        self.starts.pop();
        let (mut entries, mut total) = (0u32, 0u64);
        for start in &mut self.starts {
            entries = entries.wrapping_add(*start);
            total += u64::from(entries);
            *start = total as u32;
        }
        total <= (self.items.len() - LANES) as u64
    }

    /// Moves each of `starts` on, so that it ends as the start of the next strip.
    fn deal(&mut self, areas: Range<usize>, area: &impl Fn(usize) -> Area) {
        const RUN: usize = 128;
        let ruler = self.ruler(self.starts.len() - 2);
        let (starts, dealt) = (&mut self.starts[1..], &mut *self.dealt);
        let mut enter = |strip: usize, area, item| {
            // There are too many strips for the hardware to follow.
            prefetch(dealt.as_ptr().wrapping_add(starts[strip] as usize + 6));
            dealt[starts[strip] as usize] = (area, item);
            starts[strip] += 1;
        };
        // Those that reach further wait for the end of a run, which spares a branch that is hard to predict.
        let mut tall = [(0, 0, 0); RUN];
        for first in areas.clone().step_by(RUN) {
            let mut waiting = 0;
            for index in first..areas.end.min(first + RUN) {
                let area = area(index);
                let (lowest, highest) = ruler.strips_of(area);
                enter(lowest, area, index as u32);
                tall[waiting % RUN] = (index, lowest + 1, highest);
                waiting += usize::from(lowest < highest);
            }
            for &(index, second, highest) in &tall[..waiting] {
                (second..highest + 1)
                    .for_each(|strip| enter(strip, area(index), index as u32 | CONTINUED));
            }
        }
    }

    /// Any order would give the same results, thanks to `reach` and `floor`, so a rough key serves.
    fn sort(&mut self, entries: Range<usize>) {
        let (dealt, left) = (&self.dealt[entries.clone()], self.extent.min.x);
        let bits = 2 * Sorter::digit(dealt.len()).min(8);
        let last = ((1 << bits) - 1) as f32;
        let scale = last / (self.extent.max.x - left);
        for ((key, (area, _)), at) in self.order.keys.iter_mut().zip(dealt).zip(0..) {
            *key = u64::from(whole((area.min.x - left) * scale, last)) << 32 | at;
        }
        let order = self.order.sort(dealt.len(), 32..32 + bits);
        if order.chunks_exact(CROWDED).any(|run| run[0] >> 32 == run[CROWDED - 1] >> 32) {
            for key in &mut *order {
                let at = *key as u32;
                *key = u64::from(ordered(dealt[at as usize].0.min.x)) << 32 | u64::from(at);
            }
            order.sort_unstable();
        }

        let [min_x, max_x, min_y, max_y, reaches, floors] = [
            &mut self.min_x,
            &mut self.max_x,
            &mut self.min_y,
            &mut self.max_y,
            &mut self.reach,
            &mut self.floor,
        ]
        .map(|values| &mut values[entries.start..][..order.len()]);
        let (items, mut reach, mut floor) =
            (&mut self.items[entries.start..][..order.len()], f32::NEG_INFINITY, f32::INFINITY);
        for (at, &key) in order.iter().enumerate() {
            let (Area { min, max }, item) = dealt[key as u32 as usize];
            reach = if reach > max.x { reach } else { max.x };
            (min_x[at], max_x[at], min_y[at], max_y[at]) = (min.x, max.x, min.y, max.y);
            (reaches[at], items[at]) = (reach, item);
        }
        for (kept, &left) in floors.iter_mut().zip(&*min_x).rev() {
            floor = if floor < left { floor } else { left };
            *kept = floor;
        }
    }

    #[inline]
    fn ruler(&self, strips: usize) -> Ruler {
        Ruler { bottom: self.extent.min.y, scale: self.scale, last: (strips - 1) as f32 }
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
            floor,
            items,
            dealt: _,
            order: _,
        } = self;
        tape.value(extent);
        tape.value(scale);
        tape.vec(starts);
        let entries = starts.last().map_or(0, |&end| end as usize);
        [min_x, max_x, min_y, max_y, reach, floor]
            .into_iter()
            .for_each(|values| tape.first(values, entries));
        tape.first(items, entries);
    }

    /// The height of a strip.
    pub fn grain(&self) -> f32 {
        (self.extent.max.y - self.extent.min.y) / self.starts.len().saturating_sub(1).max(1) as f32
    }

    /// Visits each pair of areas that overlap, or if `TOUCHING`, that touch, once. They come in batches, as
    /// the first of each pair and the second of each.
    #[inline]
    pub fn pairs<const TOUCHING: bool, E>(
        &self,
        mut visit: impl FnMut(&[u32], &[u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut batch = Batch::EMPTY;
        self.starts.array_windows().try_for_each(|&[start, end]| {
            let entries = start as usize..end as usize + LANES;
            let [min_x, max_x, min_y, max_y, floor] =
                [&self.min_x, &self.max_x, &self.min_y, &self.max_y, &self.floor]
                    .map(|values| &values[entries.clone()]);
            Strip { min_x, max_x, min_y, max_y, floor, items: &self.items[entries] }
                .sweep::<TOUCHING, E>(&mut batch, &mut visit)
        })
    }

    /// Visits each area that overlaps or touches `area`, once.
    #[inline]
    pub fn query(&self, area: Area, mut visit: impl FnMut(usize, Area)) {
        if self.starts.len() < 2 || !self.extent.gap(area).cmple(Vec2::ZERO).all() {
            return;
        }
        let (lowest, highest) = self.ruler(self.starts.len() - 1).strips_of(area);
        for strip in lowest..=highest {
            let entries = self.starts[strip] as usize..self.starts[strip + 1] as usize;
            let first = entries.start
                + self.reach[entries.clone()].partition_point(|&reach| reach < area.min.x);
            for entry in (first..entries.end).take_while(|&entry| self.floor[entry] <= area.max.x) {
                let item = self.items[entry];
                if self.min_x[entry] <= area.max.x
                    && self.max_x[entry] >= area.min.x
                    && self.min_y[entry] <= area.max.y
                    && self.max_y[entry] >= area.min.y
                    && (item & CONTINUED == 0 || strip == lowest)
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

/// Tells which strip a height is in.
#[derive(Clone, Copy)]
struct Ruler {
    bottom: f32,
    scale: f32,
    last: f32,
}

impl Ruler {
    /// The lowest and the highest that an area reaches. Any function that never falls as `y` rises would be
    /// right, so rounding does no harm.
    #[inline]
    fn strips_of(self, area: Area) -> (usize, usize) {
        let strip = |y: f32| whole((y - self.bottom) * self.scale, self.last) as usize;
        (strip(area.min.y), strip(area.max.y))
    }
}

/// From here on, the last bit of a float is worth 1.
const WHOLE: f32 = (1 << 23) as f32;

/// The nearest whole number from 0 to `last`, which is below `WHOLE`. NaN gives 0. A cast takes twice as long.
#[inline]
fn whole(number: f32, last: f32) -> u32 {
    let number = if number > 0.0 { number } else { 0.0 };
    ((if number < last { number } else { last }) + WHOLE).to_bits() - WHOLE.to_bits()
}

/// Orders floats as integers.
#[inline]
fn ordered(number: f32) -> u32 {
    let bits = number.to_bits();
    bits ^ ((bits.cast_signed() >> 31).cast_unsigned() | 1 << 31)
}
