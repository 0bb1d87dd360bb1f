//! Sorts points into a grid whose cells hold about one each, and makes a k-d tree of each cell that is crowded.
//!
//! The grid is quick where points are spread evenly, and the trees keep a search short where they are not. The result
//! depends only on the points and their order.

use glam::Vec3;
use precast_core::determinism::parallel::Threads;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;

use super::cells::{Cells, FlatCells};
use super::point::{Entry, Extent, Gathered};
use crate::collision::sort::{self, PARTS, take};
use crate::collision::{SAMPLES, sample_step, usual_range};

/// Up to this many points fit in one core's cache, so one thread sorts them in one step.
pub(super) const SMALL: usize = 16 << 10;
/// A cell with more points than this is a k-d tree.
pub(super) const CROWDED: usize = 48;
/// The most points in a leaf of a k-d tree.
pub(super) const LEAF: usize = 12;
/// In place of an axis, it marks a node whose points are all the same, and in order of their entities.
pub(super) const PILE: u32 = 3;

/// How many points a search in 2D tests at once.
pub(super) const LANES: usize = 8;
/// The coordinates after the last point's.
const PADDING: f32 = 1e16;

pub(super) struct PointGrid {
    pub cells: Cells,
    pub extent: Extent,
    /// Where each cell's entries start, and where the last one's end.
    pub starts: Vec<u32>,
    pub entries: Vec<Entry>,
    /// In 2D, each entry's X and Y again, and then padding. In 3D they are empty.
    pub axes: [Vec<f32>; 2],
    /// `None` unless there are points, and floats will do to search them.
    pub flat_cells: Option<FlatCells>,
    pub len: usize,
}

impl PointGrid {
    pub async fn new(
        capacity: usize,
        axes: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        if capacity >= u32::MAX as usize - LANES {
            return Err(OutOfMemory::of::<Entry>(capacity));
        }
        let flat = if axes == 2 { capacity + LANES } else { 0 };
        Ok(Self {
            cells: Cells::ONE,
            extent: Extent::EMPTY,
            starts: budget.filled(capacity + 2, 0).await?,
            entries: budget.filled(capacity, Entry::default()).await?,
            axes: [budget.filled(flat, 0.0).await?, budget.filled(flat, 0.0).await?],
            flat_cells: None,
            len: 0,
        })
    }

    /// Replaces the points with those of `rows` rows. `gather` is given a first row and room for an entry for each of
    /// some rows.
    pub fn fill(
        &mut self,
        rows: usize,
        gather: impl Fn(usize, &mut [Entry]) -> Gathered + Sync,
        spare: &mut [Entry],
        threads: Threads<'_>,
    ) {
        (self.len, self.flat_cells) = (0, None);
        let is_whole = rows <= SMALL;
        let part_rows = if is_whole { rows } else { rows.div_ceil(sort::parts_for(rows)) }.max(1);
        let unsorted = if is_whole { &mut spare[..rows] } else { &mut self.entries[..rows] };
        let mut gathered = [Gathered::NOTHING; PARTS];
        let parts = unsorted.chunks_mut(part_rows).zip(&mut gathered).enumerate();
        threads.each(parts, |(part, (entries, gathered))| {
            *gathered = gather(part * part_rows, entries);
        });
        let Gathered { len, extent } = gathered.into_iter().fold(Gathered::NOTHING, Gathered::and);
        if len == 0 {
            return;
        }
        let lens = gathered.map(|part| part.len);
        let samples = (0..len).step_by(sample_step(len)).map(|mut rank| {
            let part = lens
                .iter()
                .take_while(|&&len| rank.checked_sub(len).map(|rest| rank = rest).is_some());
            unsorted[part.count() * part_rows + rank].at
        });
        let cells = Cells::new(usual_extent(samples, extent), len);
        let parts = unsorted.chunks_mut(part_rows).zip(lens);
        threads.each(parts, |(entries, len)| cells.mark(&mut entries[..len]));

        let count = cells.counts.iter().product::<usize>();
        let bucket_bits = if is_whole { 0 } else { sort::bucket_bits(len) };
        let shift = count.next_power_of_two().ilog2().saturating_sub(bucket_bits);
        let lens = if is_whole {
            std::array::from_fn(|_| len)
        } else {
            let parts =
                self.entries[..rows].chunks(part_rows).zip(lens).map(|(it, len)| &it[..len]);
            let bucket_of = move |entry: &Entry| (entry.mark >> shift) as usize;
            sort::deal(threads, parts, spare, count.div_ceil(1 << shift), bucket_of)
        };
        let mut sorted = &mut self.entries[..];
        let mut axes = self.axes.each_mut().map(|axis| &mut axis[..]);
        let mut end = 0;
        let buckets = self.starts[1..=count].chunks_mut(1 << shift).zip(lens).map(|(ends, len)| {
            end += len;
            let axes = axes.each_mut().map(|axis| axis.split_off_mut(..len).unwrap_or_default());
            (&spare[end - len..end], take(&mut sorted, len), axes, ends, end - len)
        });
        threads.each(buckets, |(entries, sorted, [xs, ys], ends, start)| {
            sort_into_cells(entries, (1 << shift) - 1, sorted, ends, start as u32);
            for ((x, y), entry) in xs.iter_mut().zip(ys).zip(&*sorted) {
                [*x, *y, _] = entry.at;
            }
        });
        axes.into_iter().for_each(|rest| rest.iter_mut().take(LANES).for_each(|it| *it = PADDING));
        self.flat_cells = FlatCells::new(&cells, extent);
        (self.cells, self.extent, self.len) = (cells, extent, len);
    }

    /// Brings what a search reads first into this core's cache.
    pub fn read_through(&self) {
        const WORDS_IN_LINE: usize = 16;
        let axes = self.axes.iter().map(|axis| bytemuck::cast_slice(axis));
        for words in [&self.starts[..]].into_iter().chain(axes) {
            let lines = words.iter().take(self.len).step_by(WORDS_IN_LINE);
            std::hint::black_box(lines.fold(0, |all, word| all ^ word));
        }
    }
}

/// The box that most points are likely to lie in, given some of them and the box that they all do.
fn usual_extent(samples: impl Iterator<Item = [f32; 3]>, all: Extent) -> Extent {
    let mut axes = [[0.0; SAMPLES]; 3];
    let mut len = 0;
    for point in samples {
        axes.iter_mut().zip(point).for_each(|(axis, coordinate)| axis[len] = coordinate);
        len += 1;
    }
    let ranges = axes.each_mut().map(|axis| usual_range(&mut axis[..len]));
    let [min, max] = [0, 1].map(|end| Vec3::from_array(ranges.map(|range| range[end])));
    Extent { min: min.max(all.min), max: max.min(all.max) }
}

/// Sorts the entries of some neighbouring cells, and writes where each cell ends. The first entry is number `start`.
#[inline(never)]
fn sort_into_cells(
    entries: &[Entry],
    mask: u32,
    sorted: &mut [Entry],
    ends: &mut [u32],
    start: u32,
) {
    ends.fill(0);
    // This only warms the cache. Other cores hold these lines, and writing them in order is quicker than at random.
    sorted.copy_from_slice(entries);
    entries.iter().for_each(|entry| ends[(entry.mark & mask) as usize] += 1);
    let is_crowded = ends.iter().fold(0, |most, &count| most.max(count)) as usize > CROWDED;
    ends.iter_mut().fold(start, |next, count| next + std::mem::replace(count, next));
    for entry in entries {
        let next = &mut ends[(entry.mark & mask) as usize];
        sorted[(*next - start) as usize] = *entry;
        *next += 1;
    }
    if is_crowded {
        let cells = sorted.chunk_by_mut(|a, b| a.mark == b.mark);
        cells.filter(|cell| cell.len() > CROWDED).for_each(make_tree);
    }
}

/// Puts the median along the widest axis in the middle, and makes trees of the entries before and after it. Every
/// order is total, so the result does not depend on how the standard library sorts.
fn make_tree(entries: &mut [Entry]) {
    if entries.len() <= LEAF {
        return entries.sort_unstable_by_key(|entry| entry.entity.index());
    }
    let middle = entries.len() / 2;
    let Extent { min, max } = Extent::of(entries);
    if min == max {
        entries.sort_unstable_by_key(|entry| entry.entity.index());
        entries[middle].mark = PILE;
        return;
    }
    let axis = (max - min).max_position();
    let (before, median, after) = entries.select_nth_unstable_by(middle, |a, b| {
        a.at[axis].total_cmp(&b.at[axis]).then(a.entity.index().cmp(&b.entity.index()))
    });
    median.mark = axis as u32;
    make_tree(before);
    make_tree(after);
}
