//! Whole copies of the sparse grids whose every cell a game has asked for.

use std::sync::OnceLock;

use crate::memory::LazyBuffer;
use crate::memory::budget::{Budget, finish};
use crate::pack::Cells;

/// A list that only grows, so that a copy can be lent for as long as its catalog lives.
#[derive(Default)]
pub(super) struct Expanded(OnceLock<Box<Entry>>);

struct Entry {
    /// The address of the grid's blob, which is only ever compared.
    grid: usize,
    /// Only the pages that hold a filled cell take memory. It is `None` if the rest could not be reserved.
    cells: Option<LazyBuffer<u32>>,
    next: Expanded,
}

impl Expanded {
    pub fn get(&self, grid: usize, cells: Cells<'_>, [width, height]: [usize; 2]) -> &[u32] {
        let expand = || {
            let mut all =
                finish(LazyBuffer::new(width.checked_mul(height)?, 0, &mut Budget::unlimited()))
                    .ok()?;
            cells.filled().for_each(|(x, y, cell)| all[y * width + x] = cell);
            Some(all)
        };
        let mut list = self;
        loop {
            let entry = list
                .0
                .get_or_init(|| Box::new(Entry { grid, cells: expand(), next: Self::default() }));
            if entry.grid == grid {
                return entry.cells.as_deref().unwrap_or_default();
            }
            list = &entry.next;
        }
    }
}
