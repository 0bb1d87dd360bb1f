//! Two crowds of boxes whose contacts are sought: a few among many that rest, and bullets among a few enemies.

#![allow(missing_docs)]

use precast::prelude::*;
use precast::{Collider, Collision, Rng};

use crate::boxes::Drifting;

/// Each box's number is its place among the walkers and then the targets.
#[derive(Clone)]
pub struct Crowds {
    /// These move, and meet the targets.
    pub walkers: Vec<Drifting>,
    pub targets: Vec<Drifting>,
    /// With bullets, the targets move too, and neither crowd meets itself. Otherwise everything meets everything.
    pub has_bullets: bool,
    /// Everything stays within this distance of the origin, along each axis.
    pub reach: f32,
}

fn walker(rng: &mut Rng, reach: f32, half_extent: f32) -> Drifting {
    Drifting {
        center: Vec2::new(rng.between(-reach, reach), rng.between(-reach, reach)),
        half_extent: Vec2::splat(half_extent),
        step: rng.in_disc() * 0.05,
    }
}

/// Squares of side 1. Those that rest cover a quarter of the ground, in no order, and none overlaps another.
pub fn among_still(count: usize, moving: usize) -> Crowds {
    let mut rng = Rng::new(5);
    let side = ((count - moving) as f32).sqrt().ceil() as usize;
    let reach = side as f32;
    let plot = |at: usize| Drifting {
        center: Vec2::new((at % side) as f32, (at / side) as f32) * 2.0 - reach
            + rng.in_disc() / 2.0,
        half_extent: Vec2::splat(0.5),
        step: Vec2::ZERO,
    };
    let mut targets = Vec::from_iter((0..count - moving).map(plot));
    (1..targets.len()).for_each(|at| targets.swap(at, rng.below(at as u32 + 1) as usize));
    let walkers = (0..moving).map(|_| walker(&mut rng, reach, 0.5)).collect();
    Crowds { walkers, targets, has_bullets: false, reach: reach + 8.0 }
}

/// Bursts of 200 bullets that fan out from one point, each of its own age, among 200 enemies.
pub fn bullets(count: usize) -> Crowds {
    let mut rng = Rng::new(6);
    let targets = Vec::from_iter((0..200).map(|_| walker(&mut rng, 200.0, 1.0)));
    let mut walkers = Vec::new();
    while walkers.len() + targets.len() < count {
        let muzzle = walker(&mut rng, 200.0, 0.1);
        let age = rng.below(30) as f32;
        let steps = (0..200).map(|_| rng.in_disc() * 0.3);
        walkers.extend(steps.map(|step| Drifting {
            center: muzzle.center + step * age,
            step,
            ..muzzle
        }));
    }
    Crowds { walkers, targets, has_bullets: true, reach: 240.0 }
}

/// The channels that a box is on, and those that it meets.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Sides([u32; 2]);

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Engined(u32);

#[derive(Clone, Copy, Kind)]
struct Mover(Drifting, Sides, Engined);

#[derive(Clone, Copy, Kind)]
struct Rock(Drifting, Sides);

/// An engine whose tick moves the boxes and finds their contacts. Each entity's index is its box's number. Nothing
/// tells collision which bodies rest.
pub fn engine(crowds: Crowds, limits: Limits) -> Engine {
    let Crowds { walkers, targets, has_bullets, .. } = crowds;
    let moving = if has_bullets { targets.len() } else { 0 };
    let collision = Collision::default().bodies::<(&Drifting, &Sides)>(|(it, sides)| {
        Collider::rect(it.center, it.half_extent).on(sides.0[0]).meets(sides.0[1])
    });
    let game = Game::new("crowds")
        .kind::<Mover>(walkers.len() + moving)
        .kind::<Rock>(targets.len() - moving)
        .populate(move |world| {
            let [walker, target] =
                if has_bullets { [Sides([1, 2]), Sides([2, 1])] } else { [Sides([1, 1]); 2] };
            let commands = &mut world.commands;
            commands.spawn_batch(walkers.iter().map(|&it| Mover(it, walker, Engined(0))))?;
            commands
                .spawn_batch(targets[..moving].iter().map(|&it| Mover(it, target, Engined(0))))?;
            commands.spawn_batch(targets[moving..].iter().map(|&it| Rock(it, target))).map(drop)
        })
        .system(|t| {
            let tick = t.number;
            let movers = t.entities.query::<(&mut Drifting, With<Engined>)>();
            movers.for_each(move |(it, ())| it.advance(tick));
            Ok(())
        })
        .collision(collision);
    crate::empty_engine(&game, limits)
}
