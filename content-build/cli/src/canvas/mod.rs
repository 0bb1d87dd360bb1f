//! What a game draws on.

mod glow;
pub(crate) mod panels;
mod textures;

use std::time::Duration;

use macroquad::prelude::{self as quad, DrawTextureParams, Mesh, Vertex};
use precast::glam::Vec2;
use precast::{AssetId, Bounds, Camera, Engine, Grid, LayerImage, Picture, World};

pub(crate) use glow::Glow;
use panels::color;
pub(crate) use textures::Textures;

pub(crate) type Paint = fn(&mut Engine, &mut Canvas<'_>);

/// The window, in the world's units, with Y up. A colour is `0xRRGGBBAA`.
pub struct Canvas<'a> {
    /// In pixels.
    size: Vec2,
    bounds: Bounds,
    center: Vec2,
    pixels_per_unit: f32,
    textures: &'a Textures,
    glow: &'a mut Glow,
}

impl<'a> Canvas<'a> {
    /// A canvas over the window, less `margin` pixels at the right, with the level's floor drawn on it.
    pub(crate) fn new(
        world: &World,
        margin: f32,
        textures: &'a Textures,
        glow: &'a mut Glow,
    ) -> Self {
        let size = Vec2::new(quad::screen_width() - margin, quad::screen_height()).max(Vec2::ONE);
        let bounds = world.level().bounds();
        let mut canvas =
            Self { size, bounds, center: Vec2::ZERO, pixels_per_unit: 1.0, textures, glow };
        canvas.look(world.play().camera);
        let floor =
            world.level().editor().and_then(|editor| editor.background()).unwrap_or(0x1b1f2aff);
        canvas.rect(bounds.min.midpoint(bounds.max), (bounds.max - bounds.min) / 2.0, floor);
        canvas
    }

    /// Sets the camera, such as a draw list's. A camera that sees the level's whole height is zoomed out to see its
    /// whole width too.
    pub fn look(&mut self, camera: Camera) {
        let level = self.bounds.max - self.bounds.min;
        let width = if camera.vertical_extent >= level.y { level.x } else { 0.0 };
        self.center = camera.center;
        self.pixels_per_unit =
            0.96 * (self.size / Vec2::new(width, camera.vertical_extent)).min_element();
    }

    #[inline]
    fn pixel(&self, at: Vec2) -> Vec2 {
        self.size / 2.0 + (at - self.center) * Vec2::new(1.0, -1.0) * self.pixels_per_unit
    }

    /// The top left corner and the size, in pixels.
    fn frame(&self, center: Vec2, half_extent: Vec2) -> (Vec2, Vec2) {
        let half = half_extent * self.pixels_per_unit;
        (self.pixel(center) - half, 2.0 * half)
    }

    /// Fills a rectangle.
    pub fn rect(&mut self, center: Vec2, half_extent: Vec2, rgba: u32) {
        let (corner, size) = self.frame(center, half_extent);
        quad::draw_rectangle(corner.x, corner.y, size.x, size.y, color(rgba));
    }

    /// Fills a rectangle, with a light top edge and a dark bottom one.
    pub fn block(&mut self, center: Vec2, half_extent: Vec2, rgba: u32) {
        let edge = half_extent.with_y(half_extent.y.min(0.06));
        self.rect(center, half_extent, rgba);
        self.rect(center + Vec2::Y * (half_extent - edge), edge, 0xffffff30);
        self.rect(center - Vec2::Y * (half_extent - edge), edge, 0x00000050);
    }

    /// Fills a circle.
    pub fn circle(&mut self, center: Vec2, radius: f32, rgba: u32) {
        let center = self.pixel(center);
        quad::draw_poly(center.x, center.y, 40, radius * self.pixels_per_unit, 0.0, color(rgba));
    }

    /// Draws an image that has been [prepared](precast::World::prepared), or a box if it has not.
    pub fn sprite(
        &mut self,
        image: Option<AssetId>,
        center: Vec2,
        half_extent: Vec2,
        flip_x: bool,
    ) {
        let Some(texture) = image.and_then(|image| self.textures.assets.get(&image)) else {
            return self.rect(center, half_extent, 0xff00ffff);
        };
        let (corner, size) = self.frame(center, half_extent);
        let dest_size = Some(size.to_array().into());
        let params = DrawTextureParams { dest_size, flip_x, ..Default::default() };
        quad::draw_texture_ex(texture, corner.x, corner.y, quad::WHITE, params);
    }

    /// Calls `draw` with the value, the middle and half the size of each cell that is in view and not 0.
    pub fn cells(&mut self, grid: Grid<'_>, mut draw: impl FnMut(&mut Self, u32, Vec2, Vec2)) {
        let half = grid.cell_size() / 2.0;
        for (x, y, cell) in grid.filled_in(self.view(Vec2::ZERO)) {
            draw(self, cell, grid.cell_bounds(x, y).min + half, half);
        }
    }

    /// The part of the world that is in view, when all of it is drawn moved by `shift`.
    fn view(&self, shift: Vec2) -> Bounds {
        let reach = self.size / 2.0 / self.pixels_per_unit;
        Bounds { min: self.center - shift - reach, max: self.center - shift + reach }
    }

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
                let Bounds { min, max } = self.view(shift);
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
        let view = self.view(shift);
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

    /// Draws very many points, whose light adds up. A colour's alpha is ignored.
    pub fn points(&mut self, points: impl Iterator<Item = (Vec2, u32)>) {
        let origin = self.pixel(Vec2::ZERO);
        let scale = Vec2::new(1.0, -1.0) * self.pixels_per_unit;
        self.glow.draw(self.size, points.map(|(at, rgba)| (origin + at * scale, rgba)));
    }

    /// Writes a line of text, centred on a point.
    pub fn label(&mut self, center: Vec2, text: &str, rgba: u32) {
        panels::centered(text, self.pixel(center), 16, rgba);
    }

    /// Writes lines of text across the top of the picture.
    pub fn caption(&mut self, lines: &[&str]) {
        panels::list(lines, None, Vec2::new(self.size.x / 2.0, 24.0));
    }

    /// Dims the picture, and shows a menu.
    pub fn menu(&mut self, title: &str, entries: &[&str], selected: usize) {
        quad::draw_rectangle(0.0, 0.0, self.size.x, self.size.y, color(0x0d0f14a0));
        panels::centered(title, self.size / 2.0 - Vec2::Y * 100.0, 64, panels::INK);
        panels::list(entries, Some(selected), self.size / 2.0 - Vec2::Y * 40.0);
    }
}
