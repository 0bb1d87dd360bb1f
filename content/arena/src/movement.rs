//! Walking, walls and exits.

use precast::prelude::*;
use precast::{Collider, Collision, Surface};

use crate::controls::{MOVE_X, MOVE_Y};
use crate::data::{Doorway, Fighter, Hero, Transform};

/// Half the width and height of a body whose scale is 1.
pub const HALF_EXTENT: f32 = 0.4;

// Collision channels. Static boxes are on channel 1 by default.
const WALLS: u32 = 1;
const PLAYERS: u32 = 2;

fn body(transform: &Transform) -> Collider {
    Collider::rect(transform.position, transform.scale * HALF_EXTENT)
}

/// Only the player and the exits are bodies. Enemies slide along walls too, but nothing needs to find them.
pub fn collision() -> Collision {
    Collision::default()
        .tiles("walls", |_| Surface::SOLID)
        .bodies::<(&Transform, With<Hero>)>(|(transform, ())| body(transform).on(PLAYERS).meets(0))
        .bodies::<(&Transform, &Doorway)>(|(transform, exit)| {
            Collider::rect(transform.position, exit.half_extent * transform.scale)
                .on(0)
                .meets(PLAYERS)
        })
}

/// Moves each pawn as its controller says, be that a player or an AI.
pub fn walk(t: &mut Tick) -> Result<(), Fault> {
    let bounds = t.level.bounds();
    for (pawn, controls) in t.controllers.driven() {
        let (transform, fighter) = t.entities.fetch::<(&mut Transform, &Fighter)>(pawn)?;
        let heading =
            Vec2::new(controls.axis(MOVE_X), controls.axis(MOVE_Y)).clamp(Vec2::NEG_ONE, Vec2::ONE);
        let half_extent = transform.scale * HALF_EXTENT;
        let goal = (transform.position + heading * fighter.speed * t.dt)
            .max(bounds.min + half_extent)
            .min(bounds.max - half_extent);
        transform.position =
            t.space.slide(body(transform).meets(WALLS), goal - transform.position, pawn).center;
        if heading != Vec2::ZERO {
            transform.rotation = heading.to_angle();
        }
    }
    Ok(())
}

/// A living player that has just entered an exit travels.
pub fn leave(t: &mut Tick) -> Result<(), Fault> {
    for (player, exit) in t.space.began().iter().flat_map(|contact| contact.both_ways()) {
        let alive = t.entities.get::<Fighter>(player).is_ok_and(|fighter| fighter.health > 0);
        if alive && let Ok(exit) = t.entities.get::<Doorway>(exit) {
            t.play.travel(exit.next_level);
        }
    }
    Ok(())
}
