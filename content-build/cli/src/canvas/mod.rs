//! What a game draws on.

mod controls;
mod editor;
mod glow;
pub(crate) mod panels;
mod player;
mod textures;

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Arc, Mutex};

use macroquad::prelude::{self as quad, DrawTextureParams};
use precast::glam::Vec2;
use precast::{AssetId, Bounds, Camera, Engine, Grid, World};

pub(crate) use controls::Controls;
pub(crate) use glow::Glow;
use panels::color;
pub(crate) use player::Player;
pub(crate) use textures::Textures;

pub(crate) type Paint = Arc<Mutex<dyn FnMut(&mut Engine, &mut Canvas<'_>) + Send>>;

/// The window, in the world's units, with Y up. A colour is `0xRRGGBBAA`.
pub struct Canvas<'a> {
    /// In pixels.
    size: Vec2,
    bounds: Bounds,
    center: Vec2,
    pixels_per_unit: f32,
    floor: u32,
    /// The floor waits for the game to choose its camera. It is atomic so that a canvas is `Sync`.
    has_floor: AtomicBool,
    textures: &'a Textures,
    glow: &'a mut Glow,
    player: Player<'a>,
}

impl<'a> Canvas<'a> {
    /// A canvas over the window, less `margin` pixels at the right.
    pub(crate) fn new(
        world: &World,
        margin: f32,
        textures: &'a Textures,
        glow: &'a mut Glow,
        player: Player<'a>,
    ) -> Self {
        let size = Vec2::new(quad::screen_width() - margin, quad::screen_height()).max(Vec2::ONE);
        let bounds = world.level().bounds();
        let floor = world.level().editor().and_then(|editor| editor.background());
        let mut canvas = Self {
            size,
            bounds,
            center: Vec2::ZERO,
            pixels_per_unit: 1.0,
            floor: floor.unwrap_or(0x1b1f2aff),
            has_floor: AtomicBool::new(false),
            textures,
            glow,
            player,
        };
        canvas.look(world.play().camera);
        canvas
    }

    /// Draws the level's floor, unless that has been done. It must come before all else.
    pub(crate) fn lay_floor(&self) {
        if !self.has_floor.load(Relaxed) {
            self.has_floor.store(true, Relaxed);
            let Bounds { min, max } = self.bounds;
            let (corner, size) = self.frame(min.midpoint(max), (max - min) / 2.0);
            quad::draw_rectangle(corner.x, corner.y, size.x, size.y, color(self.floor));
        }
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
        self.lay_floor();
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

    /// Draws the edge of a rectangle, as a thin line.
    pub fn outline(&mut self, center: Vec2, half_extent: Vec2, rgba: u32) {
        let (corner, size) = self.frame(center, half_extent);
        quad::draw_rectangle_lines(corner.x, corner.y, size.x, size.y, 3.0, color(rgba));
    }

    /// Draws a thin line.
    pub fn line(&mut self, from: Vec2, to: Vec2, rgba: u32) {
        let [from, to] = [from, to].map(|end| self.pixel(end));
        quad::draw_line(from.x, from.y, to.x, to.y, 1.5, color(rgba));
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
        for (x, y, cell) in grid.filled_in(self.view()) {
            draw(self, cell, grid.cell_bounds(x, y).min + half, half);
        }
    }

    /// The part of the world that is in view.
    pub fn view(&self) -> Bounds {
        self.shifted_view(Vec2::ZERO)
    }

    /// Draws in pixels, from the window's lower left corner, as for buttons and scores. The [`view`](Self::view) and the
    /// [`pointer`](Self::pointer) are in pixels there too.
    pub fn in_pixels<R>(&mut self, draw: impl FnOnce(&mut Self) -> R) -> R {
        self.lay_floor();
        let camera = (self.center, self.pixels_per_unit);
        (self.center, self.pixels_per_unit) = (self.size / 2.0, 1.0);
        let result = draw(self);
        (self.center, self.pixels_per_unit) = camera;
        result
    }

    /// The part of the world that is in view, when all of it is drawn moved by `shift`.
    fn shifted_view(&self, shift: Vec2) -> Bounds {
        let reach = self.size / 2.0 / self.pixels_per_unit;
        Bounds { min: self.center - shift - reach, max: self.center - shift + reach }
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
        self.lay_floor();
        panels::list(lines, None, Vec2::new(self.size.x / 2.0, 24.0));
    }

    /// Dims the picture, and shows a menu.
    pub fn menu(&mut self, title: &str, entries: &[&str], selected: usize) {
        self.lay_floor();
        quad::draw_rectangle(0.0, 0.0, self.size.x, self.size.y, color(0x0d0f14a0));
        panels::centered(title, self.size / 2.0 - Vec2::Y * 100.0, 64, panels::INK);
        panels::list(entries, Some(selected), self.size / 2.0 - Vec2::Y * 40.0);
    }
}
