//! Draws the layers of a level from an editor.

use std::time::Duration;

use macroquad::prelude::{self as quad, Mesh, Vertex};
use precast::glam::Vec2;
use precast::{Bounds, LayerImage, Picture, World};

use super::Canvas;
use super::panels::color;

impl Canvas<'_> {
    /// Draws the image layers and the tile layers that the level's editor shows, with their tints, parallax and animations.
    /// `time` says how far the animations have run. A tile whose image cannot be had is a grey square.
    pub fn editor_layers(&mut self, world: &World, time: Duration) {
        /// How many cells beyond the view a tile's picture may reach from.
        const OVERHANG: f32 = 8.0;
        let Some(editor) = world.level().editor() else { return };
        for layer in editor.layers().filter(|layer| layer.is_visible()) {
            let shift = (self.center - editor.parallax_origin()) * (1.0 - layer.parallax());
            let tint = |opacity: f32| {
                let tint = color(layer.tint());
                tint.with_alpha(tint.a * layer.opacity() * opacity)
            };
            layer.image().into_iter().for_each(|image| self.image(image, shift, tint(1.0)));
            let grids = world.grids().filter(|grid| layer.grids().any(|id| id == grid.id()));
            for (grid, tiles) in grids.filter_map(|grid| Some((grid, grid.tile_layer()?))) {
                let Bounds { min, max } = self.shifted_view(shift);
                let margin = OVERHANG * grid.cell_size();
                for tile in tiles.tiles_in(Bounds { min: min - margin, max: max + margin }) {
                    let picture = tile.tileset.picture(tile.info().frame_at(time));
                    let draw = |picture| {
                        self.picture(
                            picture,
                            tiles.corners(tile, picture).map(|it| it + shift),
                            tint(tile.opacity),
                        )
                    };
                    if picture.and_then(draw).is_none() {
                        let center = tile.bounds.min.midpoint(tile.bounds.max)
                            + tiles.stagger(tile.bounds)
                            + shift;
                        self.rect(
                            center,
                            grid.cell_size() / 2.0,
                            0x4a526880 + 0x0a0a0a00 * (tile.id % 5),
                        );
                    }
                }
            }
        }
    }

    fn image(&self, image: LayerImage<'_>, shift: Vec2, tint: quad::Color) {
        const MOST_REPEATS: f32 = 64.0;
        let [_, top_right, _, bottom_left] = image.corners;
        let size = top_right - bottom_left;
        let view = self.shifted_view(shift);
        let [columns, rows] = [0, 1].map(|axis| {
            let [first, end] =
                [view.min, view.max].map(|edge| (edge - bottom_left)[axis] / size[axis]);
            let covering = first.floor() as i32..end.min(first + MOST_REPEATS).ceil() as i32;
            if image.repeats[axis] && size[axis] > 0.0 { covering } else { 0..1 }
        });
        for step in rows.flat_map(|y| columns.clone().map(move |x| Vec2::new(x as f32, y as f32))) {
            self.picture(
                image.picture,
                image.corners.map(|corner| corner + shift + step * size),
                tint,
            );
        }
    }

    /// Draws a picture with its corners at these points, unless its image cannot be had.
    fn picture(&self, picture: Picture<'_>, corners: [Vec2; 4], tint: quad::Color) -> Option<()> {
        let texture = self.textures.pictures.get(picture.image)?.clone()?;
        let whole = Vec2::new(texture.width(), texture.height());
        // Sampling just inside its edges keeps its neighbours in the image from showing.
        let corner = Vec2::from(picture.corner.map(|it| it as f32)) + 0.01;
        let size = Vec2::from(picture.size.map(|it| it as f32)) - 0.02;
        let vertex = |(at, along): (Vec2, Vec2)| {
            let (at, uv) = (self.pixel(at), (corner + along * size) / whole);
            Vertex::new(at.x, at.y, 0.0, uv.x, uv.y, tint)
        };
        let vertices = corners
            .into_iter()
            .zip([Vec2::ZERO, Vec2::X, Vec2::ONE, Vec2::Y])
            .map(vertex)
            .collect();
        quad::draw_mesh(&Mesh {
            vertices,
            indices: vec![0, 1, 2, 0, 2, 3],
            texture: Some(texture),
        });
        Some(())
    }
}
