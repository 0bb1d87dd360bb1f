//! The tile layers that a level editor drew, and their tilesets.

use glam::Vec2;

use super::{Bounds, Grid, Level};
use crate::pack::blobs::{
    ArchivedLevelBlob, ArchivedTilesetBlob, ArchivedTiling, FLIP_DIAGONAL, FLIP_X, FLIP_Y,
    LooseTile, TILE_NUMBER, TURN_120,
};

/// A grid whose cells are tiles.
#[derive(Clone, Copy)]
pub struct TileLayer<'a> {
    grid: Grid<'a>,
    tiling: &'a ArchivedTiling,
    level: &'a ArchivedLevelBlob,
}

/// One placed tile. Draw it flipped diagonally first, then in X, then in Y.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Tile<'a> {
    /// Its cell. A picture of another size keeps the lower left corner.
    pub bounds: Bounds,
    /// Where its picture is.
    pub tileset: Tileset<'a>,
    /// Its id in that tileset.
    pub id: u32,
    /// Whether left and right are swapped.
    pub flip_x: bool,
    /// Whether top and bottom are swapped.
    pub flip_y: bool,
    /// Whether the top right and bottom left corners are swapped. On a hexagonal map, a turn of 60° clockwise.
    pub flip_diagonal: bool,
    /// On a hexagonal map, a turn of 120° clockwise.
    pub turn_120: bool,
    /// From 0 to 1, besides its layer's.
    pub opacity: f32,
}

/// The pictures of some tiles.
#[derive(Clone, Copy)]
pub struct Tileset<'a>(&'a ArchivedTilesetBlob);

/// A rectangle of an image, in pixels from its top left corner.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Picture<'a> {
    /// The image's path from the content root. The pack holds the image only if it is also an asset.
    pub image: &'a str,
    /// Its top left corner.
    pub corner: [u32; 2],
    /// Its width and height.
    pub size: [u32; 2],
}

impl<'a> Grid<'a> {
    /// Its tiles, if it was a tile layer in a level editor.
    pub fn tile_layer(self) -> Option<TileLayer<'a>> {
        let (blob, level) = self.source?;
        blob.tiling.as_ref().map(|tiling| TileLayer { grid: self, tiling, level })
    }
}

impl<'a> TileLayer<'a> {
    /// Layers are drawn from the lowest depth to the highest.
    pub fn depth(self) -> u32 {
        self.tiling.depth.to_native()
    }

    /// Whether the editor showed it.
    pub fn is_visible(self) -> bool {
        self.tiling.visible
    }

    /// From 0 to 1.
    pub fn opacity(self) -> f32 {
        self.tiling.opacity.to_native()
    }

    /// `orthogonal`, `isometric`, or a name such as `hexagonal-y-odd`, which says which rows or columns are shifted.
    pub fn layout(self) -> &'a str {
        &self.tiling.layout
    }

    /// The lowest tile in a cell, if that is opaque and lies squarely in it.
    pub fn tile(self, x: usize, y: usize) -> Option<Tile<'a>> {
        self.placed(self.grid.cell(x, y), self.grid.cell_bounds(x, y), 1.0)
    }

    /// Every tile in drawing order: those of the cells from the top row down, then those that lie on them.
    pub fn tiles(self) -> impl Iterator<Item = Tile<'a>> {
        let grid = self.grid;
        let loose = self.loose();
        let row = move |y| (0..grid.width()).filter_map(move |x| self.tile(x, y));
        (0..grid.height()).rev().flat_map(row).chain(loose.iter().filter_map(move |tile| {
            let min = Vec2::from(tile.corner);
            self.placed(tile.cell, Bounds { min, max: min + grid.cell_size() }, tile.opacity)
        }))
    }

    #[doc(hidden)]
    pub fn loose(self) -> &'a [LooseTile] {
        bytemuck::cast_slice(&self.tiling.loose)
    }

    fn placed(self, cell: u32, bounds: Bounds, opacity: f32) -> Option<Tile<'a>> {
        let number = Some(cell & TILE_NUMBER).filter(|&number| number != 0)?;
        let tileset = self.level.tilesets.iter().rfind(|tileset| tileset.first <= number)?;
        let [flip_x, flip_y, flip_diagonal, turn_120] =
            [FLIP_X, FLIP_Y, FLIP_DIAGONAL, TURN_120].map(|flag| cell & flag != 0);
        let id = number - tileset.first.to_native();
        let tileset = Tileset(tileset);
        Some(Tile { bounds, tileset, id, flip_x, flip_y, flip_diagonal, turn_120, opacity })
    }
}

impl<'a> Tileset<'a> {
    /// Its name in the editor.
    pub fn name(self) -> &'a str {
        &self.0.name
    }

    /// How far each of its tiles is drawn from its cell, in world units.
    pub fn offset(self) -> Vec2 {
        self.0.offset.map(f32::from).into()
    }

    /// The picture of the tile with this id.
    pub fn picture(self, id: u32) -> Option<Picture<'a>> {
        let set = self.0;
        if let Ok(at) = set.pictures.binary_search_by_key(&id, |picture| picture.id.to_native()) {
            let image = &set.pictures[at].image;
            let [x, y, width, height] = set.pictures[at].rectangle.map(u32::from);
            return Some(Picture { image, corner: [x, y], size: [width, height] });
        }
        let size = set.tile_size.map(u32::from);
        let columns = set.columns.to_native();
        let start = |cell: u32, size: u32| {
            cell.checked_mul(size.checked_add(set.spacing.into())?)?.checked_add(set.margin.into())
        };
        let corner = [start(id.checked_rem(columns)?, size[0])?, start(id / columns, size[1])?];
        (!set.image.is_empty()).then_some(Picture { image: &set.image, corner, size })
    }
}

impl<'a> Level<'a> {
    /// The tilesets of a level that was drawn in an editor.
    pub fn tilesets(self) -> impl ExactSizeIterator<Item = Tileset<'a>> + use<'a> {
        self.blob.tilesets.iter().map(Tileset)
    }
}
