//! Keeps units apart, and moves them.

use precast::Near;
use precast::prelude::*;

use crate::map::{Ground, Map};
use crate::parts::{Owner, Place, Raider, Velocity};

/// Units that are nearer than this push each other away.
const ELBOW_ROOM: f32 = 0.8;

/// The velocity of a unit that would go some `way`, among the `others` of its side.
#[inline(always)]
pub fn steer(own: Entity, at: Vec2, way: Vec2, speed: f32, others: Near) -> Velocity {
    let mut push = Vec2::ZERO;
    others.each_within(at, ELBOW_ROOM, |other| {
        let squared = other.offset.length_squared();
        if squared > 1e-6 {
            push -= other.offset * (ELBOW_ROOM / squared.sqrt() - 1.0);
        } else if other.entity != own {
            push += if other.entity < own { Vec2::new(0.3, 0.1) } else { Vec2::new(-0.3, -0.1) };
        }
    });
    // A unit that is pushed back waits, or a crowd would squeeze those at its front.
    let patience = (1.0 + 6.0 * push.dot(way)).clamp(0.0, 1.0);
    Velocity((way * speed * patience + 3.0 * push).clamp_length_max(speed))
}

pub fn walk(t: &mut Tick) -> Result<(), Fault> {
    let (map, ground, dt) = (Map::of(t.level), t.buffers.get::<Ground>(), t.dt);
    t.entities.query::<(&mut Place, &Velocity, With<Owner>)>().par_for_each(
        move |(place, velocity, ())| {
            place.position =
                slide(map, place.position, velocity.0 * dt, |cell| !ground[cell].is_solid);
        },
    );
    t.entities.query::<(&mut Place, &Velocity, OfKind<Raider>)>().par_for_each(
        move |(place, velocity, ())| {
            place.position =
                slide(map, place.position, velocity.0 * dt, |cell| ground[cell].is_open());
        },
    );
    Ok(())
}

/// Moves along X and then Y, but not into a cell that is not free.
#[inline(always)]
fn slide(map: Map, from: Vec2, motion: Vec2, is_free: impl Fn(usize) -> bool) -> Vec2 {
    let (to, own) = (map.clamp(from + motion), map.cell(from));
    if map.cell(to) == own {
        return to;
    }
    let step =
        |from: Vec2, to: Vec2| if map.cell(to) == own || is_free(map.cell(to)) { to } else { from };
    let across = step(from, from.with_x(to.x));
    step(across, across.with_y(to.y))
}
