//! What `play` shows.

use precast::Phase;
use precast::prelude::*;
use precast_cli::Canvas;

use crate::draw::{Figure, Look};

const WALL: u32 = 0x59627aff;

/// Draws the floor and the walls of the level, then the draw list.
pub fn paint(engine: &mut Engine, canvas: &mut Canvas) {
    let Ok(figures) = engine.draw::<Figure>() else { return };
    let level = engine.world().level();
    let bounds = engine.world().level().bounds();
    let [columns, rows] = (bounds.max - bounds.min).to_array().map(|side| (side as u32).min(100));
    for (x, y) in (0..rows).flat_map(|y| (y % 2..columns).step_by(2).map(move |x| (x, y))) {
        canvas.rect(bounds.min + Vec2::new(x as f32, y as f32) + 0.5, Vec2::splat(0.5), 0xffffff06);
    }
    if let Some(walls) = level.grid("walls") {
        canvas.cells(walls, |canvas, _, center, half| canvas.block(center, half, WALL));
    }
    for &Figure { look, center, half_extent, rotation } in figures.iter() {
        match look {
            Look::Wall => canvas.block(center, half_extent, WALL),
            Look::Exit => (1..5)
                .for_each(|ring| canvas.rect(center, half_extent * ring as f32 / 4.0, 0xffd16650)),
            Look::Sprite(image) => {
                canvas.circle(
                    center - Vec2::Y * half_extent * 0.3,
                    half_extent.x * 1.1,
                    0x00000038,
                );
                canvas.sprite(
                    figures.prepared(image),
                    center,
                    half_extent * 1.25,
                    rotation.abs() > 2.0,
                );
            }
            Look::Menu(choice) => canvas.menu("Paused", &["Resume", "Restart"], choice as usize),
        }
    }
    if engine.world().play().phase() == Phase::Ended {
        canvas.caption(&["You have fallen", "Esc, then Restart"]);
    }
}
