//! Tile grids, which stay in the catalog and are not entities.

use glam::Vec2;

use super::{Bounds, Level};
use crate::pack::blobs::{ArchivedGridBlob, ArchivedLevelBlob, LooseTile};

/// A rectangle of numbered cells. Cell (0, 0) is the lower left one, and 0 means empty.
#[derive(Clone, Copy)]
pub struct Grid<'a> {
    pub(super) blob: &'a ArchivedGridBlob,
    pub(super) level: &'a ArchivedLevelBlob,
}

impl<'a> Grid<'a> {
    /// Its id as authored.
    pub fn id(self) -> &'a str {
        &self.blob.id
    }

    /// Where its lower left corner is.
    pub fn origin(self) -> Vec2 {
        self.blob.origin.map(f32::from).into()
    }

    /// The width and height of a cell.
    pub fn cell_size(self) -> Vec2 {
        self.blob.cell_size.map(f32::from).into()
    }

    /// The number of columns.
    pub fn width(self) -> usize {
        self.blob.width.to_native() as usize
    }

    /// The number of rows.
    pub fn height(self) -> usize {
        self.blob.height.to_native() as usize
    }

    /// Every cell, a row at a time from the bottom.
    pub fn cells(self) -> &'a [u32] {
        bytemuck::cast_slice(&self.blob.cells)
    }

    /// A cell, or 0 outside the grid.
    #[inline]
    pub fn cell(self, x: usize, y: usize) -> u32 {
        if x < self.width() && y < self.height() { self.cells()[y * self.width() + x] } else { 0 }
    }

    /// The rectangle that a cell covers. Neighbours share their edges exactly.
    #[inline]
    pub fn cell_bounds(self, x: usize, y: usize) -> Bounds {
        let corner =
            |x: usize, y: usize| self.origin() + Vec2::new(x as f32, y as f32) * self.cell_size();
        Bounds { min: corner(x, y), max: corner(x + 1, y + 1) }
    }

    pub(super) fn is_valid(self) -> bool {
        let far =
            self.origin() + Vec2::new(self.width() as f32, self.height() as f32) * self.cell_size();
        let cells = bytemuck::try_cast_slice::<u8, u32>(&self.blob.cells);
        let mut loose = self.blob.tiling.iter().map(|tiling| &tiling.loose);
        cells.is_ok_and(|cells| Some(cells.len()) == self.width().checked_mul(self.height()))
            && (self.width() == 0) == (self.height() == 0)
            && self.cell_size().cmpgt(Vec2::ZERO).all()
            && self.cell_size().is_finite()
            && far.is_finite()
            && loose.all(|tiles| bytemuck::try_cast_slice::<u8, LooseTile>(tiles).is_ok())
    }
}

impl<'a> Level<'a> {
    /// Its tile grids, in id order.
    pub fn grids(self) -> impl ExactSizeIterator<Item = Grid<'a>> + Clone + use<'a> {
        self.blob.grids.iter().map(move |grid| Grid { blob: grid, level: self.blob })
    }

    /// The grid with this id.
    pub fn grid(self, id: &str) -> Option<Grid<'a>> {
        self.grids().find(|grid| grid.id() == id)
    }
}
