//! The mode `crowd`: boxes that glide, and bounce off one another.

use precast::prelude::*;
use precast::{Collider, Collision, Contact, Edit, Mode};

use crate::data::{Block, Particle, Position, Scatter, Size, Velocity};
use crate::flock::BIRTHS;

pub fn mode() -> Mode {
    let boxes = Collision::default()
        .bodies::<(&Position, &Size)>(|(at, size)| Collider::rect(at.0, size.0));
    Mode::new("crowd")
        .headroom::<Particle>(0)
        .headroom::<Block>(100_000)
        .populate(scatter)
        .system(glide)
        .collision(boxes)
        .system(rebound)
}

fn scatter(world: &mut Edit) -> Result<(), Fault> {
    let rng = world.random.stream(BIRTHS);
    for (center, pile) in world.entities.read::<(&Position, &Scatter)>() {
        world.commands.spawn_batch((0..pile.count).map(|_| {
            let offset =
                Vec2::new(rng.between(-1.0, 1.0), rng.between(-1.0, 1.0)) * pile.half_extent;
            Block(
                Position(center.0 + offset),
                Velocity(rng.in_disc() * pile.speed),
                Size(Vec2::splat(pile.size)),
            )
        }))?;
    }
    Ok(())
}

fn glide(t: &mut Tick) -> Result<(), Fault> {
    let dt = t.dt;
    let bounds = t.level.bounds();
    t.entities.query::<(&mut Position, &mut Velocity, With<Size>)>().par_for_each(
        move |(at, velocity, ())| {
            let moved = at.0 + velocity.0 * dt;
            at.0 = moved.clamp(bounds.min, bounds.max);
            velocity.0 = Vec2::select(at.0.cmpeq(moved), velocity.0, -velocity.0);
        },
    );
    Ok(())
}

/// Boxes that have just met, and are closing, trade their speeds along the axis that they met on.
fn rebound(t: &mut Tick) -> Result<(), Fault> {
    for &Contact(first, second) in t.space.began() {
        let mut state = |entity| {
            t.entities
                .fetch::<(&Position, &Velocity, &Size)>(entity)
                .map(|(at, velocity, size)| (at.0, velocity.0, size.0))
        };
        let (a, a_velocity, a_size) = state(first)?;
        let (b, b_velocity, b_size) = state(second)?;
        let axis = (a_size + b_size - (b - a).abs()).min_position();
        if (b_velocity[axis] - a_velocity[axis]) * (b[axis] - a[axis]) < 0.0 {
            t.entities.get_mut::<Velocity>(first)?.0[axis] = b_velocity[axis];
            t.entities.get_mut::<Velocity>(second)?.0[axis] = a_velocity[axis];
        }
    }
    Ok(())
}
