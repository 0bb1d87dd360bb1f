//! Walks a grid of points outward from a place, or through a box.
//!
//! Distances are squared, and in doubles, in which no distance between floats overflows or rounds to zero.

use std::marker::PhantomData;
use std::ops::Range;

use precast_core::memory::bits::ones;
use precast_core::schema::plain::Entity;

use super::grid::{CROWDED, LEAF, PILE, PointGrid};
use super::point::{Entry, Point};

/// Up to this many entries are tested without first narrowing the search.
const FEW: usize = 64;
/// More than the share by which rounding can move a position.
const SLACK: f64 = 1e-9;

/// A place in the order of results, which is by distance and then by entity.
#[derive(Clone, Copy)]
pub(super) struct Rank {
    pub distance: f64,
    pub entity: Entity,
}

impl Rank {
    /// After every entity that is within `range`. `None` if that is negative or not a number.
    #[inline]
    pub fn at_range(range: f32) -> Option<Self> {
        let entity = Entity::from_parts([u32::MAX; 2]);
        (range >= 0.0).then_some(Self { distance: f64::from(range) * f64::from(range), entity })
    }

    #[inline(always)]
    pub fn of<P: Point>(entry: &Entry, from: [f64; 3]) -> Self {
        let square = |axis: usize| {
            let gap = f64::from(entry.at[axis]) - from[axis];
            gap * gap
        };
        let flat = square(0) + square(1);
        Self { distance: if P::AXES == 2 { flat } else { flat + square(2) }, entity: entry.entity }
    }

    #[inline(always)]
    pub fn is_before(self, other: Self) -> bool {
        self.distance <= other.distance
            && (self.distance < other.distance || self.entity.index() < other.entity.index())
    }
}

/// Visits the entries that rank before `bound`, roughly from the nearest. A visit may bring the bound nearer.
pub(super) struct Search<'a, P, Visit> {
    grid: &'a PointGrid,
    at: [f64; 3],
    /// The same place, in cells.
    position: [f64; 3],
    slack: f64,
    bound: Rank,
    visit: Visit,
    point: PhantomData<P>,
}

impl<'a, P: Point, Visit: FnMut(&Entry, Rank, &mut Rank)> Search<'a, P, Visit> {
    #[inline(always)]
    fn new(grid: &'a PointGrid, at: P, bound: Rank, visit: Visit) -> Self {
        let at = at.coordinates().map(f64::from);
        let position: [_; 3] = std::array::from_fn(|axis| grid.cells.position(axis, at[axis]));
        let slack = SLACK * position[..P::AXES].iter().fold(1.0, |sum, it| sum + it.abs());
        Self { grid, at, position, slack, bound, visit, point: PhantomData }
    }

    #[inline(never)]
    pub fn run(grid: &'a PointGrid, at: P, bound: Rank, visit: Visit) {
        if grid.len == 0 || !at.coordinates().iter().all(|coordinate| coordinate.is_finite()) {
            return;
        }
        let mut search = Self::new(grid, at, bound, visit);
        if P::AXES == 2 {
            return search.plane(0, 0.0);
        }
        search.outward(2, 0.0, Self::plane);
    }

    /// Searches only some rows of a flat grid, from a place that is finite.
    #[cold]
    pub fn run_in_rows(grid: &'a PointGrid, at: P, bound: Rank, rows: Range<usize>, visit: Visit) {
        let mut search = Self::new(grid, at, bound, visit);
        rows.for_each(|row| search.row(grid.cells.row(row, 0), 0..grid.cells.counts[0], 0.0));
    }

    /// The square of the bound's distance in cells, or a little more.
    #[inline(always)]
    fn reach(&self) -> f64 {
        let scale = self.grid.cells.scale;
        self.bound.distance * (scale * scale * (1.0 + SLACK))
    }

    /// Visits the layers of cells across an axis, from the nearest, while they are in reach. `beside` is the square of
    /// the distance along the axes that have been fixed, and each visit is given that with this axis added.
    #[inline(always)]
    fn outward(&mut self, axis: usize, beside: f64, mut visit: impl FnMut(&mut Self, usize, f64)) {
        let cells = &self.grid.cells;
        let position = self.position[axis];
        let home = cells.cell(axis, position);
        let count = cells.counts[axis];
        // The layers that are left are those below `low` and from `high` up, and these are the distances to them.
        let [mut low, mut high] = [home, home + 1];
        let mut below = position - home as f64 - self.slack;
        let mut above = high as f64 - position - self.slack;
        let (mut layer, mut distance) = (home, beside);
        loop {
            visit(self, layer, distance);
            let down = if low > 0 { below } else { f64::INFINITY };
            let up = if high < count { above } else { f64::INFINITY };
            let is_down = down < up;
            let gap = if is_down { down } else { up };
            distance = beside + if gap > 0.0 { gap * gap } else { 0.0 };
            if distance > self.reach() || gap == f64::INFINITY {
                return;
            }
            layer = if is_down { low - 1 } else { high };
            low -= usize::from(is_down);
            high += usize::from(!is_down);
            below += f64::from(u8::from(is_down));
            above += f64::from(u8::from(!is_down));
        }
    }

    #[inline(always)]
    fn plane(&mut self, z: usize, beside: f64) {
        self.outward(
            1,
            beside,
            #[inline(always)]
            |search, y, beside| {
                let cells = &search.grid.cells;
                search.row(cells.row(y, z), 0..cells.counts[0], beside);
            },
        );
    }

    /// Searches some columns of the row that starts at a cell.
    #[inline(always)]
    fn row(&mut self, row: usize, columns: Range<usize>, beside: f64) {
        let PointGrid { cells, starts, entries, .. } = self.grid;
        let half_width = (self.reach() - beside).sqrt() + self.slack;
        let first = columns.start.max(cells.cell(0, self.position[0] - half_width));
        let end = columns.end.min(cells.cell(0, self.position[0] + half_width) + 1);
        if first >= end {
            return;
        }
        let entries = &entries[starts[row + first] as usize..starts[row + end] as usize];
        if entries.len() <= FEW {
            self.test(entries);
        } else {
            self.narrow(row, first..end, beside, entries);
        }
    }

    /// Searches many entries of a row, the nearer part first.
    #[inline(never)]
    fn narrow(&mut self, row: usize, columns: Range<usize>, beside: f64, entries: &'a [Entry]) {
        if columns.len() == 1 {
            return if entries.len() > CROWDED {
                self.tree(entries, self.gaps())
            } else {
                self.test(entries)
            };
        }
        let home = self.grid.cells.cell(0, self.position[0]).clamp(columns.start, columns.end - 1);
        let around = columns.len() / 4;
        let near =
            home.saturating_sub(around).max(columns.start)..(home + around + 1).min(columns.end);
        for part in [near.clone(), columns.start..near.start, near.end..columns.end] {
            self.row(row, part, beside);
        }
    }

    /// The square of the distance to all the points along each axis.
    fn gaps(&self) -> [f64; 3] {
        let extent = self.grid.extent;
        std::array::from_fn(|axis| {
            let [min, max] = [extent.min[axis], extent.max[axis]].map(f64::from);
            let gap = (min - self.at[axis]).max(self.at[axis] - max).max(0.0);
            gap * gap
        })
    }

    /// Searches a k-d tree. Along each axis, none of it is nearer than `gaps`.
    fn tree(&mut self, entries: &'a [Entry], mut gaps: [f64; 3]) {
        if gaps[0] + gaps[1] + gaps[2] > self.bound.distance {
            return;
        }
        if entries.len() <= LEAF {
            return self.test(entries);
        }
        let middle = entries.len() / 2;
        let median = &entries[middle];
        if median.mark == PILE {
            // Once one ranks too late, so do the rest.
            entries.iter().all(|entry| self.test_one(entry));
            return;
        }
        let axis = median.mark as usize;
        let gap = f64::from(median.at[axis]) - self.at[axis];
        let [before, after] = [&entries[..middle], &entries[middle + 1..]];
        let [near, far] = if gap >= 0.0 { [before, after] } else { [after, before] };
        self.tree(near, gaps);
        self.test_one(median);
        gaps[axis] = gap * gap;
        self.tree(far, gaps);
    }

    #[inline(always)]
    fn test(&mut self, entries: &[Entry]) {
        if entries.len() <= 4 {
            return entries.iter().for_each(|entry| _ = self.test_one(entry));
        }
        // In a crowd, which entries are in reach cannot be predicted, so they are found with no branch.
        let (mut reached, mut nearest) = (0, u64::MAX);
        for (at, entry) in entries.iter().enumerate() {
            let distance = Rank::of::<P>(entry, self.at).distance;
            reached |= u64::from(distance <= self.bound.distance) << at;
            nearest = nearest.min(distance.to_bits() & !(FEW as u64 - 1) | at as u64);
        }
        // Whatever is about the nearest goes first, so that the rest mostly miss a bound that it has brought in.
        let first = reached & 1 << (nearest % FEW as u64);
        for part in [first, reached & !first] {
            for at in ones(part) {
                self.test_one(&entries[at]);
            }
        }
    }

    /// Visits an entry if it ranks before the bound, and returns whether it does.
    #[inline(always)]
    fn test_one(&mut self, entry: &Entry) -> bool {
        let rank = Rank::of::<P>(entry, self.at);
        let is_before = rank.is_before(self.bound);
        if is_before {
            (self.visit)(entry, rank, &mut self.bound);
        }
        is_before
    }
}

/// Visits each entry in a box, edges included.
pub(super) fn each_in_box(
    grid: &PointGrid,
    corners: [[f32; 3]; 2],
    visit: &mut impl FnMut(&Entry),
) {
    let [min, max] = corners;
    if grid.len == 0 || !(0..3).all(|axis| min[axis] <= max[axis]) {
        return;
    }
    let [low, high] = corners.map(|corner| grid.cells.cells_of(corner));
    for (y, z) in (low[2]..=high[2]).flat_map(|z| (low[1]..=high[1]).map(move |y| (y, z))) {
        let row = grid.cells.row(y, z);
        for &[start, end] in grid.starts[row + low[0]..row + high[0] + 2].array_windows() {
            let entries = &grid.entries[start as usize..end as usize];
            if entries.len() > CROWDED {
                tree_in_box(entries, corners, visit);
            } else {
                those_in_box(entries, corners, visit);
            }
        }
    }
}

fn tree_in_box(entries: &[Entry], corners: [[f32; 3]; 2], visit: &mut impl FnMut(&Entry)) {
    if entries.len() <= LEAF {
        return those_in_box(entries, corners, visit);
    }
    let middle = entries.len() / 2;
    let median = &entries[middle];
    if median.mark == PILE {
        return entries.iter().take_while(|_| is_in_box(median, corners)).for_each(visit);
    }
    let axis = median.mark as usize;
    if corners[0][axis] <= median.at[axis] {
        tree_in_box(&entries[..middle], corners, visit);
    }
    those_in_box(&entries[middle..=middle], corners, visit);
    if corners[1][axis] >= median.at[axis] {
        tree_in_box(&entries[middle + 1..], corners, visit);
    }
}

#[inline]
fn those_in_box(entries: &[Entry], corners: [[f32; 3]; 2], visit: &mut impl FnMut(&Entry)) {
    entries.iter().filter(|entry| is_in_box(entry, corners)).for_each(visit);
}

#[inline]
fn is_in_box(entry: &Entry, [min, max]: [[f32; 3]; 2]) -> bool {
    (0..3).all(|axis| (min[axis]..=max[axis]).contains(&entry.at[axis]))
}
