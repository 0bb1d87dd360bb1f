//! Tile grids, which stay in the catalog and are not entities.

use glam::Vec2;

use super::{Bounds, Level};
use crate::pack::Cells;
use crate::pack::blobs::{ArchivedGridBlob, LooseTile};

/// A rectangle of numbered cells. Cell (0, 0) is the lower left one, and 0 means empty.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    id: &'a str,
    shape: GridShape,
    cells: Cells<'a>,
    /// `None` for a grid that the game has generated.
    pub(super) source: Option<(&'a ArchivedGridBlob, Level<'a>)>,
}

/// Where a grid lies, and how many cells it has.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct GridShape {
    /// Its lower left corner.
    pub origin: Vec2,
    /// The width and height of a cell.
    pub cell_size: Vec2,
    /// The number of columns.
    pub width: usize,
    /// The number of rows.
    pub height: usize,
}

impl GridShape {
    /// How many columns and rows a later shape has gained at its left and below, if its cells still lie where these did.
    #[doc(hidden)]
    pub fn shift_to(self, now: Self) -> Option<[i64; 2]> {
        let cells = (self.origin.as_dvec2() - now.origin.as_dvec2()) / now.cell_size.as_dvec2();
        let lines_up = self.cell_size == now.cell_size && cells.abs_diff_eq(cells.round(), 0.01);
        lines_up.then(|| cells.round().to_array().map(|cells| cells as i64))
    }

    /// Whether each cell is where it is in the other, and has the same index.
    #[doc(hidden)]
    pub fn has_cells_of(self, other: Self) -> bool {
        self.shift_to(other) == Some([0, 0])
            && [self.width, self.height] == [other.width, other.height]
    }

    /// How many cells it has, unless no grid can have this shape.
    #[doc(hidden)]
    pub fn cell_count(self) -> Option<usize> {
        self.width.checked_mul(self.height).filter(|_| self.is_valid())
    }

    fn is_valid(self) -> bool {
        let Self { origin, cell_size, width, height } = self;
        let far = origin + Vec2::new(width as f32, height as f32) * cell_size;
        (width == 0) == (height == 0)
            && u32::try_from(width.max(height)).is_ok()
            && cell_size.cmpgt(Vec2::ZERO).all()
            && cell_size.is_finite()
            && far.is_finite()
    }
}

impl<'a> Grid<'a> {
    /// A grid that no level has. It has no cells until `with_cells`.
    #[doc(hidden)]
    pub fn generated(id: &'a str, shape: GridShape) -> Self {
        Self { id, shape, cells: Cells::default(), source: None }
    }

    /// The same grid with other cells, of which there must be as many.
    #[doc(hidden)]
    pub fn with_cells(self, cells: &'a [u32]) -> Self {
        Self { cells: Cells::dense(cells, self.width()), ..self }
    }

    /// Every cell, if they are stored that way, as those of a live grid are.
    #[doc(hidden)]
    pub fn dense_cells(self) -> Option<&'a [u32]> {
        self.cells.all()
    }

    /// Where it lies, and how many cells it has.
    pub fn shape(self) -> GridShape {
        self.shape
    }

    /// Its id as authored.
    pub fn id(self) -> &'a str {
        self.id
    }

    /// Where its lower left corner is.
    pub fn origin(self) -> Vec2 {
        self.shape.origin
    }

    /// The width and height of a cell.
    pub fn cell_size(self) -> Vec2 {
        self.shape.cell_size
    }

    /// The number of columns.
    pub fn width(self) -> usize {
        self.shape.width
    }

    /// The number of rows.
    pub fn height(self) -> usize {
        self.shape.height
    }

    /// Every cell, a row at a time from the bottom.
    ///
    /// A large, nearly empty layer of an infinite map stores only what is drawn. For such a grid, the first call allocates the
    /// whole rectangle, and gives no cells if that cannot be had. [`cell`](Self::cell) and [`filled`](Self::filled) never allocate.
    #[inline]
    pub fn cells(self) -> &'a [u32] {
        let expanded = || {
            let (blob, level) = self.source?;
            let size = [self.width(), self.height()];
            Some(level.catalog.expanded.get(std::ptr::from_ref(blob).addr(), self.cells, size))
        };
        self.cells.all().or_else(expanded).unwrap_or_default()
    }

    /// The column, the row and the value of each cell that is not 0, a row at a time from the bottom.
    pub fn filled(self) -> impl Iterator<Item = (usize, usize, u32)> + Clone + use<'a> {
        self.cells.filled()
    }

    /// As `filled`, for the cells that touch a rectangle, from the top row down.
    #[doc(hidden)]
    pub fn filled_in(self, view: Bounds) -> impl Iterator<Item = (usize, usize, u32)> + use<'a> {
        let [low, high] =
            [view.min, view.max].map(|corner| (corner - self.origin()) / self.cell_size());
        let [columns, rows] = [0, 1].map(|axis| low[axis] as usize..(high[axis] + 1.0) as usize);
        let runs = self.cells.runs_from_top().filter(move |(_, y, _)| rows.contains(y));
        let cells = runs.flat_map(move |(first, y, run)| {
            let shown = columns.start.max(first)..columns.end.min(first + run.len());
            shown.map(move |x| (x, y, run[x - first]))
        });
        cells.filter(|&(_, _, cell)| cell != 0)
    }

    /// Its cells as they are stored.
    #[doc(hidden)]
    pub fn stored(self) -> Cells<'a> {
        self.cells
    }

    /// The column and the row of the cell that a point lies in, if it is on the grid.
    #[inline]
    pub fn cell_at(self, point: Vec2) -> Option<(usize, usize)> {
        let at = (point - self.origin()) / self.cell_size();
        let (x, y) = (at.x as usize, at.y as usize);
        (at.cmpge(Vec2::ZERO).all() && x < self.width() && y < self.height()).then_some((x, y))
    }

    /// A cell, or 0 outside the grid.
    #[inline]
    pub fn cell(self, x: usize, y: usize) -> u32 {
        if x < self.width() && y < self.height() { self.cells.get(x, y) } else { 0 }
    }

    /// The rectangle that a cell covers. Neighbours share their edges exactly.
    #[inline]
    pub fn cell_bounds(self, x: usize, y: usize) -> Bounds {
        let corner =
            |x: usize, y: usize| self.origin() + Vec2::new(x as f32, y as f32) * self.cell_size();
        Bounds { min: corner(x, y), max: corner(x + 1, y + 1) }
    }

    pub(super) fn is_valid(self) -> bool {
        self.source.is_some_and(|(blob, _)| {
            let mut loose = blob.tiling.iter().map(|tiling| &tiling.loose);
            let cells = Cells::read(&blob.cells, [blob.width.into(), blob.height.into()]);
            self.shape.is_valid()
                && cells.is_some_and(|cells| cells.is_valid(self.height()))
                && loose.all(|tiles| bytemuck::try_cast_slice::<u8, LooseTile>(tiles).is_ok())
        })
    }
}

impl<'a> Level<'a> {
    /// Its tile grids as authored, in id order.
    #[inline]
    pub fn grids(self) -> impl ExactSizeIterator<Item = Grid<'a>> + Clone + use<'a> {
        self.blob.grids.iter().map(move |grid| {
            let shape = GridShape {
                origin: grid.origin.map(f32::from).into(),
                cell_size: grid.cell_size.map(f32::from).into(),
                width: grid.width.to_native() as usize,
                height: grid.height.to_native() as usize,
            };
            let cells = Cells::read(&grid.cells, [grid.width.into(), grid.height.into()])
                .unwrap_or_default();
            Grid { id: &grid.id, shape, cells, source: Some((grid, self)) }
        })
    }

    /// The grid with this id.
    pub fn grid(self, id: &str) -> Option<Grid<'a>> {
        self.grids().find(|grid| grid.id() == id)
    }
}
