//! What `play` shows. The game ships no pictures, so it is drawn in shapes.

use precast::prelude::*;
use precast_cli::Canvas;

use crate::animation::Sprite;
use crate::door::Threshold;
use crate::hero::Motion;
use crate::mail::{Diary, Enclosed, Mood, Reading};
use crate::map::{Brittle, GRID, cell};
use crate::place::Place;

fn tint(mood: Option<Mood>) -> u32 {
    match mood {
        None => 0xe8ecf4ff,
        Some(Mood::Angry) => 0xef476fff,
        Some(Mood::Inspired) => 0xffd166ff,
        Some(Mood::Sad) => 0x4cc9f0ff,
    }
}

/// Draws the map, what is on it, and the last letter.
pub fn paint(engine: &mut Engine, canvas: &mut Canvas) {
    let Ok(sprites) = engine.draw::<Sprite>() else { return };
    let world = engine.world();
    let entities = engine.world().entities();
    if let Some(map) = world.level().grid(GRID) {
        canvas.cells(map, |canvas, value, center, half| match value {
            cell::PLATFORM => canvas.block(center + Vec2::Y * 0.35, half.with_y(0.15), 0x8d6e4aff),
            cell::BLOCK => {}
            cell::VEIL => canvas.rect(center, half.with_x(0.3), 0x4cc9f050),
            _ => canvas.block(center, half, 0x4a5268ff),
        });
    }
    for (place, ()) in entities.read::<(&Place, With<Brittle>)>() {
        canvas.block(place.position, Vec2::splat(0.48), 0xa8553aff);
    }
    for (place, ()) in entities.read::<(&Place, With<Threshold>)>() {
        canvas.block(place.position + Vec2::Y * 0.2, Vec2::new(0.45, 0.7), 0x8d6e4aff);
        canvas.circle(place.position + Vec2::new(0.25, 0.1), 0.06, 0xffd166ff);
    }
    for (place, Enclosed(letter)) in entities.read::<(&Place, &Enclosed)>() {
        canvas.block(place.position, Vec2::new(0.36, 0.25), 0xf4ecd8ff);
        canvas.circle(place.position, 0.11, tint(letter.get().map(|letter| letter.mood)));
    }
    // The player's kind is declared first, so the first sprite is the player's.
    let colors = entities.read::<&Motion>().into_iter().map(|motion| tint(motion.mood.get()));
    for (sprite, rgba) in sprites.iter().zip(colors.chain(std::iter::repeat(0x06d6a0ff))) {
        let squash = 0.04 * f32::from(sprite.frame % 2);
        let facing = if sprite.flipped { -1.0 } else { 1.0 };
        canvas.block(
            sprite.position - Vec2::Y * squash,
            Vec2::new(0.36 + squash, 0.4 - squash),
            rgba,
        );
        for eye in [0.0, 0.22] {
            canvas.rect(
                sprite.position + Vec2::new(eye * facing, 0.1),
                Vec2::new(0.04, 0.09),
                0x0d0f14ff,
            );
        }
    }
    match world.resources().get::<Reading>().0.get() {
        _ if engine.instance_state().get::<Diary>().finished => canvas.caption(&["The end"]),
        Some(letter) => {
            canvas.caption(&[&world.revision()[letter.content], &world.revision()[letter.response]])
        }
        None => {}
    }
}
