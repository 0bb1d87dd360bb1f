//! The components and rules of `seven-systems`. They are modelled on the mixed case of abeimler/ecs_benchmark.
//! `rules.hpp` has the same in C++.

use precast::Rng;
use precast::prelude::*;
use precast_benches::bodies::{DT, Position, Velocity};

const WIDTH: usize = 320;
const HEIGHT: usize = 240;

const SPAWNING: u32 = 0;
const ALIVE: u32 = 1;
const DEAD: u32 = 2;

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, Component, bevy_ecs::component::Component)]
        #[precast(runtime)]
        #[repr(C)]
        $item
    )*};
}

components! {
    pub struct Mind { age: f64, ticks: u32, is_alert: u32, random: u32, mood: u32 }
    pub struct Vitals { health: i32, most: i32, status: u32 }
    pub struct Combat { attack: i32, defence: i32 }
    pub struct Role(u32);
    pub struct Sprite(u8);
}

#[derive(Clone, Copy, Kind)]
pub struct Walker(
    pub Position,
    pub Velocity,
    pub Mind,
    pub Vitals,
    pub Combat,
    pub Role,
    pub Sprite,
);

#[derive(Clone, Copy, Kind)]
pub struct Ghost(pub Velocity, pub Mind, pub Vitals, pub Combat, pub Role, pub Sprite);

#[derive(Clone, Copy, Kind)]
pub struct Sentry(pub Position, pub Mind, pub Vitals, pub Combat, pub Role, pub Sprite);

#[derive(Clone, Copy, Kind)]
pub struct Drone(pub Position, pub Velocity, pub Vitals, pub Combat, pub Role, pub Sprite);

/// Glyphs add up in a cell, so that the picture does not depend on the order of drawing.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Screen(pub [u8; WIDTH * HEIGHT]);

impl Screen {
    pub const BLANK: Self = Self([0; WIDTH * HEIGHT]);
}

/// Every component. Three of the four kinds each lack one of the first three.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Creature {
    pub mind: Mind,
    pub at: Position,
    pub by: Velocity,
    pub vitals: Vitals,
    pub combat: Combat,
    pub role: Role,
    pub sprite: Sprite,
}

/// The creatures of each kind: seven tenths whole, and a tenth each without a position, a velocity and a mind.
pub fn creatures(n: usize) -> [Vec<Creature>; 4] {
    let mut rng = Rng::new(7);
    let mut creature = || {
        let most = rng.range(4, 16);
        let at = Vec2::new(rng.between(-50.0, 370.0), rng.between(-50.0, 290.0));
        let random = 1 + rng.below(u32::MAX);
        Creature {
            mind: Mind { age: 0.0, ticks: 0, is_alert: 0, random, mood: 0 },
            at: Position(at),
            by: Velocity(Vec2::ONE),
            vitals: Vitals { health: most, most, status: SPAWNING },
            combat: Combat { attack: rng.range(0, 10), defence: rng.range(2, 8) },
            role: Role(rng.below(3)),
            sprite: Sprite(b' '),
        }
    };
    [7, 1, 1, 1].map(|tenths| (0..n / 10 * tenths).map(|_| creature()).collect())
}

#[inline(always)]
fn roll(mind: &mut Mind) -> u32 {
    mind.random ^= mind.random << 13;
    mind.random ^= mind.random >> 17;
    mind.random ^= mind.random << 5;
    mind.random
}

#[inline(always)]
pub fn walk(at: &mut Position, by: &Velocity) {
    at.0 += by.0 * DT;
}

#[inline(always)]
pub fn think(mind: &mut Mind) {
    mind.ticks = (mind.ticks + 1) % 1_000_000;
    mind.age += f64::from(DT);
    mind.is_alert ^= 1;
    mind.mood = roll(mind);
}

#[inline(always)]
pub fn wander(at: &Position, by: &mut Velocity, mind: &mut Mind) {
    if mind.ticks.is_multiple_of(10) {
        let short = (roll(mind) % 11) as f32 - 5.0;
        let long = (roll(mind) % 21) as f32 - 10.0;
        by.0 = if at.0.x > at.0.y { Vec2::new(short, long) } else { Vec2::new(long, short) };
    }
}

#[inline(always)]
pub fn live(vitals: &mut Vitals) {
    if vitals.status == DEAD {
        vitals.health = vitals.most;
        vitals.status = SPAWNING;
    } else if vitals.health <= 0 {
        vitals.health = 0;
        vitals.status = DEAD;
    } else {
        vitals.status = ALIVE;
    }
}

#[inline(always)]
pub fn hurt(vitals: &mut Vitals, combat: &Combat) {
    let damage = combat.attack - combat.defence;
    if vitals.health > 0 && damage > 0 {
        vitals.health = (vitals.health - damage).max(0);
    }
}

#[inline(always)]
pub fn dress(sprite: &mut Sprite, role: &Role, vitals: &Vitals) {
    sprite.0 = match (vitals.status, role.0) {
        (SPAWNING, _) => b'.',
        (DEAD, _) => b'+',
        (_, 0) => b'H',
        (_, 1) => b'M',
        _ => b'v',
    };
}

pub fn draw(screen: &mut Screen) -> impl FnMut(&Position, &Sprite) {
    #[inline(always)]
    move |&Position(Vec2 { x, y }), sprite| {
        if x >= 0.0 && x < WIDTH as f32 && y >= 0.0 && y < HEIGHT as f32 {
            let cell = &mut screen.0[y as i32 as usize * WIDTH + x as i32 as usize];
            *cell = cell.wrapping_add(sprite.0);
        }
    }
}
