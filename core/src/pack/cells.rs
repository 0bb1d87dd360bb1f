//! The cells of a grid, as they are written and as they are read.
//!
//! Most grids hold every cell. A layer of an infinite map that is large and nearly empty holds runs: a count, the runs, and then their values.

use bytemuck::{Pod, Zeroable};

use super::blobs::Data;

/// A large grid holds runs only if those take less than this part of the space.
const SAVING: u64 = 4;

/// Some neighbouring cells of one row. Runs are in order of row, and then of column.
#[derive(Clone, Copy, Pod, Zeroable)]
#[repr(C)]
struct Run {
    y: u32,
    x: u32,
    /// Where its values end. They start where those of the run before do.
    end: u32,
}

/// A grid's cells, with rows counted from the bottom.
#[derive(Clone, Copy, Default)]
pub struct Cells<'a> {
    /// `None` if `values` has every cell.
    runs: Option<&'a [Run]>,
    values: &'a [u32],
    width: usize,
}

impl<'a> Cells<'a> {
    /// A grid with no more cells than this holds them all, since finding a cell is then one index.
    pub const ALWAYS_DENSE: u64 = 1 << 16;

    /// Every cell, a row at a time.
    pub fn dense(values: &'a [u32], width: usize) -> Self {
        Self { runs: None, values, width }
    }

    /// The cells in these bytes, which need not have been verified.
    #[inline]
    pub fn read(bytes: &'a [u8], [width, height]: [u32; 2]) -> Option<Self> {
        let words: &[u32] = bytemuck::try_cast_slice(bytes).ok()?;
        if words.len() as u64 == u64::from(width) * u64::from(height) {
            return Some(Self::dense(words, width as usize));
        }
        let (&count, rest) = words.split_first()?;
        let (runs, values) = rest.split_at_checked((count as usize).checked_mul(3)?)?;
        Some(Self { runs: Some(bytemuck::cast_slice(runs)), values, width: width as usize })
    }

    /// The bytes of a grid of this size. `filled` has the column, the row and the value of each cell that is not 0,
    /// in order of row and then of column.
    pub fn write(filled: &[[u32; 3]], [width, height]: [u32; 2], may_be_sparse: bool) -> Data {
        let area = u64::from(width) * u64::from(height);
        let runs = filled.chunk_by(|[x, y, _], next| [x + 1, *y] == next[..2]);
        let words = 1 + 3 * runs.clone().count() + filled.len();
        if !may_be_sparse || area <= Self::ALWAYS_DENSE.max(words as u64 * SAVING) {
            let mut cells = vec![[0; 4]; area as usize];
            let index = |x: u32, y: u32| y as usize * width as usize + x as usize;
            filled.iter().for_each(|&[x, y, value]| cells[index(x, y)] = value.to_le_bytes());
            return Data(cells.into_flattened());
        }
        let mut end = 0;
        let runs = Vec::from_iter(runs.map(|cells| {
            end += cells.len() as u32;
            Run { y: cells[0][1], x: cells[0][0], end }
        }));
        let values = Vec::from_iter(filled.iter().map(|cell| cell[2]));
        let parts = [&[runs.len() as u32], bytemuck::cast_slice(&runs), &values[..]];
        Data(parts.map(bytemuck::cast_slice::<u32, u8>).concat())
    }

    /// Every cell, unless it holds runs.
    pub fn all(self) -> Option<&'a [u32]> {
        self.runs.is_none().then_some(self.values)
    }

    /// Whether it holds runs.
    pub fn is_sparse(self) -> bool {
        self.runs.is_some()
    }

    /// Whether its runs are in order, and lie inside a grid of this height.
    pub fn is_valid(self, height: usize) -> bool {
        let mut start = 0;
        let mut free = (0, 0);
        let fits = |run: &Run| {
            let len = run.end.saturating_sub(std::mem::replace(&mut start, run.end));
            let end = u64::from(run.x) + u64::from(len);
            let is_after = std::mem::replace(&mut free, (run.y, end)) <= (run.y, run.x.into());
            is_after && len > 0 && end <= self.width as u64 && (run.y as usize) < height
        };
        let Some(runs) = self.runs else { return true };
        runs.iter().all(fits) && start as usize == self.values.len()
    }

    /// A cell that is known to be on the grid.
    #[inline]
    pub fn get(self, x: usize, y: usize) -> u32 {
        match self.runs {
            None => self.values[y * self.width + x],
            Some(runs) => self.in_runs(runs, x, y).unwrap_or(0),
        }
    }

    #[inline(never)]
    fn in_runs(self, runs: &[Run], x: usize, y: usize) -> Option<u32> {
        let after = runs.partition_point(|run| (run.y as usize, run.x as usize) <= (y, x));
        let (first, row, values) = self.run(after.checked_sub(1)?);
        values.get(x.checked_sub(first)?).copied().filter(|_| row == y)
    }

    /// The first column, the row and the values of a run. Each row of a dense grid is one.
    fn run(self, index: usize) -> (usize, usize, &'a [u32]) {
        let Some(runs) = self.runs else {
            return (0, index, &self.values[index * self.width..][..self.width]);
        };
        let start = index.checked_sub(1).map_or(0, |before| runs[before].end);
        let Run { y, x, end } = runs[index];
        (x as usize, y as usize, self.values.get(start as usize..end as usize).unwrap_or_default())
    }

    /// The first column, the row and the values of each run. Every cell outside them is 0.
    pub fn runs(self) -> impl Iterator<Item = (usize, usize, &'a [u32])> + Clone {
        (0..self.run_count()).map(move |index| self.run(index))
    }

    /// As `runs`, from the top row down.
    pub fn runs_from_top(self) -> impl Iterator<Item = (usize, usize, &'a [u32])> {
        let mut end = self.run_count();
        let rows = std::iter::from_fn(move || {
            let (_, y, _) = self.run(end.checked_sub(1)?);
            let start =
                self.runs.map_or(y, |runs| runs.partition_point(|run| (run.y as usize) < y));
            Some(start..std::mem::replace(&mut end, start))
        });
        rows.flatten().map(move |index| self.run(index))
    }

    fn run_count(self) -> usize {
        self.runs.map_or(self.values.len() / self.width.max(1), <[Run]>::len)
    }

    /// The column, the row and the value of each cell that is not 0.
    pub fn filled(self) -> impl Iterator<Item = (usize, usize, u32)> + Clone + use<'a> {
        let cells =
            self.runs().flat_map(|(x, y, run)| (x..).zip(run).map(move |(x, &it)| (x, y, it)));
        cells.filter(|&(_, _, cell)| cell != 0)
    }
}
