//! Two armies that mingle, in which each unit looks for its nearest enemy.

#![allow(missing_docs)]

use precast::prelude::*;
use precast::{Fetch, OfKind, Rng};

use crate::boxes::Drifting;

/// About 25 enemies are within this range of a unit.
pub const RANGE: f32 = 8.0;

/// The index of the nearest enemy's entity, or `u32::MAX`.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Aim(pub u32);

#[derive(Clone, Copy, Kind)]
struct Red(Drifting, Aim);

#[derive(Clone, Copy, Kind)]
struct Blue(Drifting, Aim);

type Army<K> = (&'static Drifting, OfKind<K>);

/// Half the side of the field.
pub fn reach(count: usize) -> f32 {
    (count as f32 / 2.0 / 25.0 * std::f32::consts::PI).sqrt() * RANGE / 2.0
}

/// The first half is one army, and the second the other.
pub fn units(count: usize) -> Vec<Drifting> {
    let mut rng = Rng::new(7);
    let reach = reach(count);
    let place = |_| Drifting {
        center: Vec2::new(rng.between(-reach, reach), rng.between(-reach, reach)),
        half_extent: Vec2::ZERO,
        step: rng.in_disc() * 0.05,
    };
    (0..count).map(place).collect()
}

fn aim<Own: Kind, Enemies: Fetch + 'static>(t: &mut Tick) -> Result<(), Fault> {
    let enemies = t.near::<Enemies>();
    let units = t.entities.query::<(&mut Aim, &Drifting, OfKind<Own>)>();
    units.for_each(move |(aim, it, ())| {
        let nearest = enemies.nearest(it.center, RANGE, |_| true);
        aim.0 = nearest.map_or(u32::MAX, |it| it.entity.index() as u32);
    });
    Ok(())
}

/// An engine whose tick aims each unit and then moves it. Each entity's index is that of its unit.
pub fn engine(units: Vec<Drifting>, limits: Limits) -> Engine {
    let half = units.len() / 2;
    let game = Game::new("armies")
        .kind::<Red>(half)
        .kind::<Blue>(units.len() - half)
        .neighbours::<Army<Red>, _>(|(it, ())| it.center)
        .neighbours::<Army<Blue>, _>(|(it, ())| it.center)
        .populate(move |world| {
            world.commands.spawn_batch(units[..half].iter().map(|&it| Red(it, Aim(0))))?;
            world.commands.spawn_batch(units[half..].iter().map(|&it| Blue(it, Aim(0)))).map(drop)
        })
        .system(aim::<Red, Army<Blue>>)
        .system(aim::<Blue, Army<Red>>)
        .system(|t| {
            let tick = t.number;
            t.entities.query::<&mut Drifting>().for_each(move |it| it.advance(tick));
            Ok(())
        });
    crate::empty_engine(&game, limits)
}
