//! What systems and collision see of the grids.

use std::ops::Range;

use precast_core::catalog::{Grid, GridShape, Level};
use precast_core::fault::Missing;
use precast_core::storage::{CellReader, CellWriter};

/// One live grid.
pub(super) struct Layout {
    pub id: &'static str,
    /// `None` if the level has no such grid, and the game generates none.
    pub shape: Option<GridShape>,
    pub is_generated: bool,
    /// Its part of the array of cells.
    pub cells: Range<usize>,
}

/// The level's grids and then the generated ones, each with its layout if it is live. A live one has stale cells.
#[inline]
pub(super) fn each_grid<'a>(
    layouts: &'a [Layout],
    level: Level<'a>,
) -> impl Iterator<Item = (Grid<'a>, Option<&'a Layout>)> {
    let authored = level.grids().map(|grid| (grid, layouts.iter().find(|it| it.id == grid.id())));
    let generated = layouts.iter().filter(|layout| layout.is_generated);
    authored.chain(generated.filter_map(|it| Some((Grid::generated(it.id, it.shape?), Some(it)))))
}

/// Every grid as it is now, given the array of cells.
#[inline]
pub(super) fn current<'a>(
    layouts: &'a [Layout],
    level: Level<'a>,
    cells: &'a [u32],
) -> impl Iterator<Item = Grid<'a>> {
    each_grid(layouts, level)
        .map(move |(grid, live)| live.map_or(grid, |it| grid.with_cells(&cells[it.cells.clone()])))
}

/// The grids of the world's own level, as they are now.
pub struct Grids<'a> {
    pub(super) layouts: &'a [Layout],
    pub(super) level: Level<'a>,
    /// `None` if no grid is live.
    pub(super) cells: Option<CellWriter<'a>>,
}

impl Grids<'_> {
    /// The grid with this id, if the world has one.
    #[inline]
    pub fn get(&self, id: &str) -> Option<Grid<'_>> {
        let cells = self.cells.as_ref().map_or(&[][..], CellWriter::cells);
        current(self.layouts, self.level, cells).find(|grid| grid.id() == id)
    }

    #[doc(hidden)]
    pub fn is_live(&self, id: &str) -> bool {
        self.layouts.iter().any(|layout| layout.id == id)
    }

    /// Sets the cell of a [live grid](crate::Game::live_grid) at a column and a row, and returns what it was.
    /// Collision follows at once.
    #[inline]
    #[track_caller]
    pub fn set(&mut self, id: &str, x: usize, y: usize, value: u32) -> Result<u32, Missing> {
        let Some(layout) = self.layouts.iter().find(|layout| layout.id == id) else {
            panic!("the grid `{id}` is not live; add `.live_grid({id:?})` to its `Game`");
        };
        let shape = layout.shape.filter(|shape| x < shape.width && y < shape.height);
        let (shape, cells) = shape.zip(self.cells.as_mut()).ok_or(Missing::Cell(layout.id))?;
        Ok(cells.replace(layout.cells.start + y * shape.width + x, value))
    }
}

/// Reads the live grids while a system may write them.
#[derive(Clone, Copy, Default)]
pub(crate) struct LiveView<'a> {
    pub(super) layouts: &'a [Layout],
    pub cells: CellReader<'a>,
}

impl<'a> LiveView<'a> {
    /// Each grid, and if it is live, where its cells start in `cells`.
    #[inline]
    pub fn grids(self, level: Level<'a>) -> impl Iterator<Item = (Grid<'a>, Option<usize>)> {
        each_grid(self.layouts, level).map(|(grid, live)| (grid, live.map(|it| it.cells.start)))
    }
}
