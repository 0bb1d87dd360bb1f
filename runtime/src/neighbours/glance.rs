//! A quick look at the nine cells round a place in 2D, which settles most searches for the nearest.
//!
//! It keeps the three nearest points with no branch, in floats. Where those cannot tell, the full search must.

use super::grid::PointGrid;
use super::point::Entry;

/// The low bits of a distance are given up to say which point it is of: its row, and its place among `PER_ROW`.
const PER_ROW: u32 = 32;
const TAG: u32 = 4 * PER_ROW - 1;
/// One distance is surely less than another if it is less than this share of it, which allows for the tag and for
/// rounding.
const SURELY: f32 = 1.0 - 1.0 / 8192.0;
/// A distance that is less than this may have lost bits, and one that is more may have overflowed.
const TINY: f32 = 1e-30;
const HUGE: f32 = 1e30;

/// The nearest entry of all and then the next, each only if that is sure. The second serves an entity that finds itself.
#[inline(always)]
pub(super) fn two_nearest(grid: &PointGrid, [x, y, _]: [f32; 3]) -> [Option<&Entry>; 2] {
    let PointGrid { cells, starts, entries, .. } = grid;
    let position = [(0, x), (1, y)].map(|(axis, at)| cells.position(axis, at.into()));
    let [column, row] = [0, 1].map(|axis| cells.cell(axis, position[axis]));
    let columns = column.saturating_sub(1)..(column + 2).min(cells.counts[0]);
    let mut firsts = [0; 4];
    let mut least = [HUGE; 3];
    for (index, row) in (row.saturating_sub(1)..(row + 2).min(cells.counts[1])).enumerate() {
        let row = cells.row(row, 0);
        let [first, end] = [columns.start, columns.end].map(|column| starts[row + column]);
        if end - first > PER_ROW {
            return [None; 2];
        }
        firsts[index % 4] = first;
        for (tag, entry) in (index as u32 * PER_ROW..).zip(&entries[first as usize..end as usize]) {
            let [across, up] = [entry.at[0] - x, entry.at[1] - y];
            let mut distance = f32::from_bits((across * across + up * up).to_bits() & !TAG | tag);
            for least in &mut least {
                // Written so that each is one instruction, and a NaN is never kept.
                let lower = if distance < *least { distance } else { *least };
                distance = if *least > distance { *least } else { distance };
                *least = lower;
            }
        }
    }
    // No point outside the nine cells is nearer than this.
    let from_middle = |position: f64, cell: usize| (position - (cell as f64 + 0.5)).abs();
    let [across, up] = [from_middle(position[0], column), from_middle(position[1], row)];
    let clear = (1.5 - if across > up { across } else { up }) * cells.size;
    let outside = (clear * clear.abs()) as f32;
    let sure = |rank: usize| {
        let next = if least[rank + 1] < outside { least[rank + 1] } else { outside };
        let tag = least[rank].to_bits() & TAG;
        let entry = || &entries[(firsts[(tag / PER_ROW) as usize] + tag % PER_ROW) as usize];
        (least[rank] < next * SURELY && next > TINY && next <= HUGE).then(entry)
    };
    [sure(0), sure(1)]
}
