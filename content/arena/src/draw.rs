//! What a host draws.

use precast::Draw;
use precast::prelude::*;

use crate::data::{Choice, Doorway, Hero, Hunter, Selected, Transform};
use crate::movement::HALF_EXTENT;

/// What a figure shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub enum Look {
    Wall,
    Exit,
    Sprite(Asset),
    /// The pause menu, and its selected entry.
    Menu(Choice),
}

/// One item of the draw list, which goes from back to front.
#[derive(Clone, Copy, Debug, PartialEq)]
#[allow(missing_docs)]
pub struct Figure {
    pub look: Look,
    pub center: Vec2,
    pub half_extent: Vec2,
    pub rotation: f32,
}

pub(crate) fn extract(draw: &mut Draw<Figure>) {
    for wall in draw.world.level().boxes() {
        draw.push(Figure {
            look: Look::Wall,
            center: wall.center,
            half_extent: wall.half_extent,
            rotation: 0.0,
        });
    }
    let figure = |look, at: Transform, half_extent: Vec2| Figure {
        look,
        center: at.position,
        half_extent: half_extent * at.scale,
        rotation: at.rotation,
    };
    let body = Vec2::splat(HALF_EXTENT);
    draw.each::<Transform, &Doorway>(|at, exit| figure(Look::Exit, at, exit.half_extent));
    draw.each::<Transform, &Hunter>(|at, enemy| figure(Look::Sprite(enemy.sprite), at, body));
    draw.each::<Transform, &Hero>(|at, player| figure(Look::Sprite(player.sprite), at, body));
    if draw.world.play().is_paused() {
        draw.each::<Transform, &Selected>(|at, selected| {
            figure(Look::Menu(selected.0), at, Vec2::new(3.0, 2.0))
        });
    }
}
