//! Text on the screen: menus, the loading screen and diagnostics. Lengths are in pixels.

use macroquad::prelude as quad;
use precast::glam::Vec2;
use precast::{Progress, Stage};

pub(crate) const INK: u32 = 0xe8ecf4ff;
pub(crate) const FAINT: u32 = 0x8a93a6ff;
pub(crate) const ACCENT: u32 = 0xffd166ff;
const GROUND: u32 = 0x0d0f14ff;
const ALARM: u32 = 0xff6b6bff;

pub(crate) fn color(rgba: u32) -> quad::Color {
    let [red, green, blue, alpha] = rgba.to_be_bytes();
    quad::Color::from_rgba(red, green, blue, alpha)
}

fn screen() -> Vec2 {
    Vec2::new(quad::screen_width(), quad::screen_height())
}

pub(crate) fn clear() {
    quad::clear_background(color(GROUND));
}

/// Draws a line of text. The font is sharp at sizes that are multiples of 16, on whole pixels.
pub(crate) fn write(text: &str, x: f32, baseline: f32, size: u16, rgba: u32) {
    quad::draw_text(text, x.round(), baseline.round(), size.into(), color(rgba));
}

pub(crate) fn width_of(text: &str, size: u16) -> f32 {
    quad::measure_text(text, None, size, 1.0).width
}

pub(crate) fn centered(text: &str, center: Vec2, size: u16, rgba: u32) {
    let left = center.x - width_of(text, size) / 2.0;
    write(text, left, center.y + f32::from(size) / 4.0, size, rgba);
}

/// Draws lines in a box whose top edge is centred on `top`.
pub(crate) fn list(lines: &[&str], selected: Option<usize>, top: Vec2) {
    const LINE: f32 = 40.0;
    let width = lines.iter().map(|line| width_of(line, 32)).fold(160.0, f32::max) + 64.0;
    let height = LINE * lines.len() as f32 + 16.0;
    quad::draw_rectangle(top.x - width / 2.0, top.y, width, height, color(0x0d0f14d8));
    for (index, line) in lines.iter().enumerate() {
        let rgba = if selected == Some(index) {
            ACCENT
        } else if selected.is_some() || index > 0 {
            FAINT
        } else {
            INK
        };
        centered(line, top + Vec2::Y * (8.0 + LINE * (index as f32 + 0.5)), 32, rgba);
    }
}

/// Draws the loading screen. `None` means that the content is still being compiled.
pub(crate) fn loading(progress: Option<Progress>) {
    let doing = match progress.map(|progress| progress.stage) {
        None => "Compiling",
        Some(Stage::Reading | Stage::Validating) => "Verifying",
        Some(Stage::PreparingAssets) => "Preparing assets",
        Some(_) => "Building the world",
    };
    let middle = screen() / 2.0;
    let bar = Vec2::new(480.0, 8.0);
    quad::draw_rectangle(0.0, 0.0, screen().x, screen().y, color(0x0d0f14e8));
    centered(doing, middle - Vec2::Y * 32.0, 32, INK);
    quad::draw_rectangle(middle.x - bar.x / 2.0, middle.y, bar.x, bar.y, color(0x2a3040ff));
    let filled = bar.x * progress.map_or(0.0, Progress::fraction);
    quad::draw_rectangle(middle.x - bar.x / 2.0, middle.y, filled, bar.y, color(ACCENT));
}

/// Draws the first lines of a rendered report along the bottom of the screen.
pub(crate) fn error(text: &str) {
    const LINE: f32 = 16.0;
    let lines = Vec::from_iter(text.trim_end().lines().take((screen().y / 2.0 / LINE) as usize));
    let top = screen().y - LINE * lines.len() as f32 - 28.0;
    quad::draw_rectangle(0.0, top, screen().x, screen().y - top, color(0x1c1014f0));
    quad::draw_rectangle(0.0, top, screen().x, 3.0, color(ALARM));
    for (index, line) in lines.into_iter().enumerate() {
        let rgba = if line.starts_with("error") || line.contains('^') {
            ALARM
        } else if line.contains("= help") {
            ACCENT
        } else {
            INK
        };
        write(line, 20.0, top + 28.0 + LINE * index as f32, 16, rgba);
    }
}
