//! Quick searches in 2D, which test the cells of a square eight points at a time, in floats.
//!
//! Floats only pick the candidates. Where they cannot tell, or the cells are very crowded, the full search does.

use std::ops::Range;

use glam::Vec2;
use precast_core::memory::bits::ones;
use wide::{f32x4, f32x8};

use super::cells::{FlatCells, MODEST};
use super::eights::Eights;
use super::grid::{LANES, PointGrid};
use super::point::Entry;
use super::scan::{FAR, Nearest, ROUNDING, Scan, TINY};
use super::search::{Rank, Search};

/// With more rows of cells than this, the full search is quicker.
const MOST_ROWS: usize = 12;

/// What a quick look for the nearest has found.
pub(super) enum Glance {
    /// This entry is surely the nearest of any that are in range, though it may not be in range itself.
    Nearest(usize),
    Nothing,
    Unsure,
}

/// The cells that a square touches.
struct Square {
    columns: Range<usize>,
    rows: Range<usize>,
}

/// A search from one place.
#[derive(Clone, Copy)]
pub(super) struct FlatSearch<'a> {
    grid: &'a PointGrid,
    cells: &'a FlatCells,
    at: Vec2,
}

impl<'a> FlatSearch<'a> {
    /// `None` if floats will not do.
    #[inline(always)]
    pub fn new(grid: &'a PointGrid, at: Vec2) -> Option<Self> {
        let is_modest = (at.x.abs() <= MODEST) & (at.y.abs() <= MODEST);
        grid.flat_cells.as_ref().filter(|_| is_modest).map(|cells| Self { grid, cells, at })
    }

    /// The cells within `reach` along each axis. It reaches a little further, so that rounding cannot leave one out.
    #[inline(always)]
    fn square(self, reach: f32) -> Square {
        let (FlatCells { origin, scale, last }, Vec2 { x, y }) = (*self.cells, self.at);
        let middle = (f32x4::from_array([x, y, x, y]) - origin) * scale;
        let reach = f32x4::splat(reach) * scale * ROUNDING + middle.abs() * (ROUNDING - 1.0);
        let ends = middle + reach * f32x4::from_array([-1.0, -1.0, 1.0, 1.0]);
        let cells = ends.fast_max(f32x4::ZERO).fast_min(last).fast_trunc_int();
        let [left, bottom, right, top] = cells.to_array().map(|it| it as u32 as usize);
        Square { columns: left..right + 1, rows: bottom..top + 1 }
    }

    /// The entries in one row of a square. Any row past the last gives the last again, so a loop can take a number of rows
    /// that the processor predicts.
    #[inline(always)]
    fn run(self, Square { columns, rows }: &Square, row: usize) -> Range<usize> {
        let PointGrid { cells, starts, .. } = self.grid;
        let first = cells.row(row.min(rows.end - 1), 0);
        starts[first + columns.start] as usize..starts[first + columns.end] as usize
    }

    #[inline(always)]
    fn scan(self) -> Scan<'a> {
        Scan { axes: [&self.grid.axes[0], &self.grid.axes[1]], at: self.at }
    }

    /// Looks for the nearest entry but the one `skipped`: among the nearest cells, and then as far as what they held.
    #[inline(never)]
    pub fn glance(self, range: f32, skipped: Option<u32>) -> Glance {
        let near = self.grid.cells.size as f32;
        let mut reach = if range < 2.0 * near { range } else { near };
        let mut room = [0; _];
        loop {
            let mut eights = Eights::new(&mut room);
            let square = self.square(reach);
            let Range { start, end } = square.rows;
            // A first look has three rows, so those are added with no loop to mispredict.
            let mut add = |row| eights.add(self.run(&square, row));
            if end - start > MOST_ROWS
                || !(add(start) && add(start + 1) && add(start + 2) && (start + 3..end).all(add))
            {
                return Glance::Unsure;
            }
            let Nearest { limit, entry } = self.scan().nearest(eights.firsts(), skipped);
            if limit < reach * reach || reach == range {
                return match entry {
                    _ if limit >= FAR => Glance::Nothing,
                    Some(entry) => Glance::Nearest(entry as usize),
                    None => Glance::Unsure,
                };
            }
            let further = limit.sqrt() * ROUNDING;
            reach = if further < range { further } else { range };
        }
    }

    /// Visits each entry that ranks before `bound`, which is at this `radius`.
    #[inline(always)]
    pub fn each_in_disc(self, radius: f32, bound: Rank, mut visit: impl FnMut(&Entry, Rank)) {
        let square = self.square(radius);
        let limit = f32x8::splat(radius * radius * ROUNDING + TINY);
        let mut room = [0; _];
        for row in square.rows.clone().step_by(2) {
            let [lower, upper] = [self.run(&square, row), self.run(&square, row + 1)];
            let end = upper.end;
            let mut eights = Eights::new(&mut room);
            if !(eights.add(lower) && eights.add(upper)) {
                let rows = row..square.rows.end.min(row + 2);
                Search::run_in_rows(self.grid, self.at, bound, rows, |it, rank, _| visit(it, rank));
                continue;
            }
            for firsts in eights.firsts().chunks(64 / LANES) {
                // In a crowd, which entries are in reach cannot be predicted, so they are found with no branch.
                let mut reached = 0;
                for (eight, &first) in firsts.iter().enumerate() {
                    let lanes = self.scan().distances(first as usize).simd_le(limit).to_bitmask();
                    reached |= u64::from(lanes) << (eight * LANES);
                }
                for bit in ones(reached) {
                    let number = firsts[bit / LANES] as usize + bit % LANES;
                    // The last eight may run on into later rows, which have their own turn, or into the padding.
                    if number >= end {
                        break;
                    }
                    let (entry, rank) = self.entry(number);
                    if rank.distance <= bound.distance {
                        visit(&entry, rank);
                    }
                }
            }
        }
    }

    /// An entry and its rank, with its place from memory that a search has just read.
    #[inline(always)]
    pub fn entry(self, number: usize) -> (Entry, Rank) {
        let PointGrid { axes: [xs, ys], entries, .. } = self.grid;
        let entry = Entry { at: [xs[number], ys[number], 0.0], ..entries[number] };
        (entry, Rank::of::<Vec2>(&entry, [self.at.x, self.at.y, 0.0].map(f64::from)))
    }
}
