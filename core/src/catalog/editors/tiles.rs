//! The tile layers that a level editor drew.

use glam::Vec2;

use super::layers::EditorLayer;
use super::tile_info::TileInfo;
use super::tilesets::{Picture, Tileset};
use crate::catalog::{Bounds, Grid, Level};
use crate::pack::blobs::{
    ArchivedTiling, FLIP_DIAGONAL, FLIP_X, FLIP_Y, LooseTile, TILE_NUMBER, TURN_120,
};

/// A grid whose cells are tiles.
#[derive(Clone, Copy)]
pub struct TileLayer<'a> {
    grid: Grid<'a>,
    tiling: &'a ArchivedTiling,
    level: Level<'a>,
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

impl<'a> Tile<'a> {
    /// What the editor says of it.
    pub fn info(self) -> TileInfo<'a> {
        self.tileset.tile(self.id)
    }
}

impl<'a> Grid<'a> {
    /// Its tiles, if it was a tile layer in a level editor.
    pub fn tile_layer(self) -> Option<TileLayer<'a>> {
        let (blob, level) = self.source?;
        blob.tiling.as_ref().map(|tiling| TileLayer { grid: self, tiling, level })
    }

    /// The layer that it was in a level editor.
    pub fn editor_layer(self) -> Option<EditorLayer<'a>> {
        self.source?.1.editor()?.layers().find(|layer| layer.grids().any(|id| id == self.id()))
    }

    /// What the editor says of a value that one of its cells may have: of that tile, or of that value of an IntGrid.
    #[inline]
    pub fn info(self, cell: u32) -> TileInfo<'a> {
        let info = match self.tile_layer() {
            Some(layer) => layer.level.tile_with(cell & TILE_NUMBER).map(|(set, id)| set.tile(id)),
            None => self.editor_layer().map(|layer| layer.value(cell)),
        };
        info.unwrap_or_else(|| TileInfo::among(&[], cell, 1.0))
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
        self.tiles_in(Bounds { min: Vec2::NEG_INFINITY, max: Vec2::INFINITY })
    }

    /// As `tiles`, for those whose cells touch a rectangle. A picture may reach beyond its cell, so leave a margin around a view.
    pub fn tiles_in(self, view: Bounds) -> impl Iterator<Item = Tile<'a>> {
        let grid = self.grid;
        let cells = grid
            .filled_in(view)
            .filter_map(move |(x, y, cell)| self.placed(cell, grid.cell_bounds(x, y), 1.0));
        cells.chain(self.loose().iter().filter_map(move |tile| {
            let min = Vec2::from(tile.corner);
            let max = min + grid.cell_size();
            let touches = min.cmple(view.max).all() && max.cmpge(view.min).all();
            self.placed(tile.cell, Bounds { min, max }, tile.opacity).filter(|_| touches)
        }))
    }

    /// Where a picture's corners lie when it is drawn as this tile, clockwise from the picture's top left. They follow the
    /// tile's flips, its tileset's offset, and the layer's layout.
    pub fn corners(self, tile: Tile<'_>, picture: Picture<'_>) -> [Vec2; 4] {
        let cell = self.grid.cell_size();
        let pixels = Vec2::from(picture.size.map(|pixels| pixels as f32));
        let editor = self.level.editor();
        let mut size = editor.map_or(cell, |editor| pixels / editor.pixels_per_unit());
        let is_hexagonal = self.layout().starts_with("hexagonal");
        let is_transposed = tile.flip_diagonal && !is_hexagonal;
        if is_transposed {
            size = Vec2::new(size.y, size.x);
        }
        let sixths = if is_hexagonal {
            u8::from(tile.flip_diagonal) + 2 * u8::from(tile.turn_120)
        } else {
            0
        };
        let turn = [(1.0, 0.0), (0.5, -0.866_025_4), (-0.5, -0.866_025_4), (-1.0, 0.0)]
            [usize::from(sixths)];
        let flip = Vec2::from(
            [tile.flip_x, tile.flip_y].map(|is_flipped| if is_flipped { -0.5 } else { 0.5 }),
        );
        [(-1.0, 1.0), (1.0, 1.0), (1.0, -1.0), (-1.0, -1.0)].map(|(x, y)| {
            let corner = if is_transposed { Vec2::new(-y, -x) } else { Vec2::new(x, y) };
            let on_screen =
                Vec2::from(turn).rotate(corner * flip * size) + size / 2.0 + tile.tileset.offset();
            let Some(diamond) =
                editor.map(|it| it.tile_size()).filter(|_| self.layout() == "isometric")
            else {
                return tile.bounds.min + self.stagger(tile.bounds) + on_screen;
            };
            // The picture stands on the lowest point of its cell, and the map's axes run down the screen's diagonals.
            let across = on_screen / diamond - Vec2::new(0.5, 0.0);
            let lowest = Vec2::new(tile.bounds.max.x, tile.bounds.min.y);
            lowest + Vec2::new(across.x - across.y, across.x + across.y) * cell
        })
    }

    /// How far a tile of a staggered or hexagonal layer is drawn from its cell.
    #[doc(hidden)]
    pub fn stagger(self, cell: Bounds) -> Vec2 {
        let grid = self.grid;
        let top_left = grid.cell_bounds(0, grid.height().saturating_sub(1)).min;
        let index = ((cell.min - top_left).abs() / grid.cell_size()).round();
        let is_shifted = |index: f32| (index % 2.0 == 1.0) == self.layout().ends_with("odd");
        match self.layout().split('-').nth(1) {
            Some("x") if is_shifted(index.x) => grid.cell_size() * Vec2::new(0.0, -0.5),
            Some("y") if is_shifted(index.y) => grid.cell_size() * Vec2::new(0.5, 0.0),
            _ => Vec2::ZERO,
        }
    }

    #[doc(hidden)]
    pub fn loose(self) -> &'a [LooseTile] {
        bytemuck::cast_slice(&self.tiling.loose)
    }

    fn placed(self, cell: u32, bounds: Bounds, opacity: f32) -> Option<Tile<'a>> {
        let (tileset, id) = self.level.tile_with(cell & TILE_NUMBER)?;
        let [flip_x, flip_y, flip_diagonal, turn_120] =
            [FLIP_X, FLIP_Y, FLIP_DIAGONAL, TURN_120].map(|flag| cell & flag != 0);
        Some(Tile { bounds, tileset, id, flip_x, flip_y, flip_diagonal, turn_120, opacity })
    }
}
