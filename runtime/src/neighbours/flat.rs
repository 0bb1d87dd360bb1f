//! Quick searches in 2D, which test the cells of a square eight points at a time, in floats.
//!
//! Floats only pick the candidates. Where they cannot tell, or the cells are very crowded, the full search does.

use std::ops::Range;

use glam::Vec2;
use precast_core::determinism::simd::prefetch;
use precast_core::memory::bits::ones;
use wide::f32x8;

use super::grid::{LANES, MOST_F32_COORDINATE, PointGrid};
use super::point::Entry;
use super::scan::{FAR, Nearest, Scan};
use super::search::{Rank, Search};

/// A squared distance in floats is within this share, and this amount, of the true one.
const ROUNDING: f32 = 1.0 + 1e-6;
const TINY: f32 = 1e-30;
/// Beyond these, the full search is quicker.
const MOST_ROWS: usize = 12;
const MOST_IN_ROW: usize = 320;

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

impl PointGrid {
    /// Whether the searches here can be used.
    #[inline(always)]
    pub(super) fn fits_f32_search(&self, at: Vec2) -> bool {
        self.is_modest & (at.x.abs() <= MOST_F32_COORDINATE) & (at.y.abs() <= MOST_F32_COORDINATE)
    }

    #[inline(always)]
    fn square(&self, at: Vec2, reach: f32) -> Square {
        let reach = f64::from(reach) * f64::from(ROUNDING);
        let span = |axis: usize| {
            let cell =
                |end| self.cells.cell(axis, self.cells.position(axis, f64::from(at[axis]) + end));
            cell(-reach)..cell(reach) + 1
        };
        Square { columns: span(0), rows: span(1) }
    }

    /// The entries in some columns of a row.
    #[inline(always)]
    fn run(&self, row: usize, columns: &Range<usize>) -> Range<usize> {
        let first = self.cells.row(row, 0);
        self.starts[first + columns.start] as usize..self.starts[first + columns.end] as usize
    }

    /// Asks for the memory of some rows all at once, and returns the most entries that any has.
    #[inline(always)]
    fn fetch(&self, rows: Range<usize>, columns: &Range<usize>) -> usize {
        rows.map(|row| self.run(row, columns)).fold(0, |most, run| {
            for axis in &self.axes {
                prefetch(axis.as_ptr().wrapping_add(run.start));
                prefetch(axis.as_ptr().wrapping_add(run.end));
            }
            most.max(run.len())
        })
    }

    #[inline(always)]
    fn scan(&self, at: Vec2) -> Scan<'_> {
        Scan { axes: [&self.axes[0], &self.axes[1]], at }
    }

    /// Looks for the nearest entry but the one `skipped`: among the nearest cells, and then as far as what they held.
    #[inline(never)]
    pub(super) fn glance(&self, at: Vec2, range: f32, skipped: Option<u32>) -> Glance {
        let near = self.cells.size as f32;
        let mut reach = if range < 2.0 * near { range } else { near };
        loop {
            let Square { columns, rows } = self.square(at, reach);
            if rows.len() > MOST_ROWS || self.fetch(rows.clone(), &columns) > MOST_IN_ROW {
                return Glance::Unsure;
            }
            let runs = rows.map(|row| self.run(row, &columns));
            let Nearest { entries, least, next } = self.scan(at).nearest(runs, skipped);
            let lower = |a: f32, b: f32| if a < b { a } else { b };
            let [a, b, c, d, e, f, g, h] = least.to_array();
            let best = lower(lower(lower(a, e), lower(c, g)), lower(lower(b, f), lower(d, h)));
            let limit = best * ROUNDING + TINY;
            if limit < reach * reach || reach == range {
                let [close, also] =
                    [least, next].map(|it| it.simd_le(f32x8::splat(limit)).to_bitmask());
                return match (best < FAR, close.is_power_of_two() && also == 0) {
                    (false, _) => Glance::Nothing,
                    (true, false) => Glance::Unsure,
                    (true, true) => {
                        Glance::Nearest(entries.to_array()[close.ilog2() as usize] as usize)
                    }
                };
            }
            reach = lower(limit.sqrt() * ROUNDING, range);
        }
    }

    /// Visits each entry that ranks before `bound`, which is at this `radius`.
    #[inline(always)]
    pub(super) fn each_in_disc(
        &self,
        at: Vec2,
        radius: f32,
        bound: Rank,
        mut visit: impl FnMut(&Entry, Rank),
    ) {
        let Square { columns, rows } = self.square(at, radius);
        let limit = f32x8::splat(radius * radius * ROUNDING + TINY);
        for row in rows {
            let run = self.run(row, &columns);
            if run.len() > MOST_IN_ROW {
                Search::run_in_row(self, at, bound, row, |entry, rank, _| visit(entry, rank));
                continue;
            }
            let mut start = run.start;
            while start < run.end {
                // In a crowd, which entries are in reach cannot be predicted, so they are found with no branch.
                let (len, mut reached, mut done) = ((run.end - start).min(64), 0, 0);
                while done < len {
                    reached |= u64::from(
                        self.scan(at).distances(start + done).simd_le(limit).to_bitmask(),
                    ) << done;
                    done += LANES;
                }
                for number in ones(reached & u64::MAX >> (64 - len)) {
                    let entry = self.flat_entry(start + number);
                    let rank = Rank::of::<Vec2>(&entry, [at.x, at.y, 0.0].map(f64::from));
                    if rank.distance <= bound.distance {
                        visit(&entry, rank);
                    }
                }
                start += len;
            }
        }
    }

    /// An entry, with its place from memory that a search has just read.
    #[inline(always)]
    pub(super) fn flat_entry(&self, number: usize) -> Entry {
        Entry { at: [self.axes[0][number], self.axes[1][number], 0.0], ..self.entries[number] }
    }
}
