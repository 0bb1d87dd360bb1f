//! The components and the rules that every contender shares.

use precast::Rng;
use precast::glam::{IVec2, Vec2};

/// The units of each side. One that dies is replaced in the same tick.
pub const ARMY: usize = 10_000;
pub const SCENERY: usize = 200_000;
/// The armies meet on a circle of this radius, with side 0 inside it.
const RING: f32 = 200.0;
/// No unit is further than this from the middle, along either axis.
pub const REACH: f32 = RING + 30.0;
/// The ticks between a unit's thoughts.
const THOUGHT: u32 = 8;
/// Units that are nearer than this push each other away.
pub const ELBOW_ROOM: f32 = 0.8;
/// How far beyond its range a unit notices a foe.
const SIGHT: f32 = 3.0;
const DT: f32 = 1.0 / 60.0;

macro_rules! components {
    ($($item:item)*) => {$(
        #[derive(Clone, Copy, precast::Component, bevy_ecs::component::Component)]
        #[precast(runtime)]
        #[repr(C)]
        $item
    )*};
}

components! {
    pub struct Place(pub Vec2);
    pub struct Velocity(pub Vec2);
    pub struct Health(pub i32);
    /// An index of `BREEDS`.
    pub struct Unit(u32);
    pub struct Mind { thinks_at: u32, ready_at: u32 }
}

struct Breed {
    health: i32,
    speed: f32,
    damage: i32,
    range: f32,
    reload: u32,
}

/// Siege's archer, pikeman, grunt and firebrand.
const BREEDS: [Breed; 4] = [
    Breed { health: 40, speed: 3.0, damage: 7, range: 7.0, reload: 60 },
    Breed { health: 140, speed: 3.0, damage: 12, range: 1.8, reload: 60 },
    Breed { health: 30, speed: 2.0, damage: 4, range: 1.2, reload: 60 },
    Breed { health: 30, speed: 2.0, damage: 3, range: 5.0, reload: 150 },
];

pub type Recruit = (Place, Unit, Health, Velocity, Mind);

pub fn scenery() -> impl ExactSizeIterator<Item = (Place, Health)> {
    let mut rng = Rng::new(1);
    (0..SCENERY).map(move |_| (Place(Vec2::new(rng.f32(), rng.f32()) * 1024.0 - 512.0), Health(99)))
}

/// The units that join a side in a tick.
pub fn recruits(side: usize, now: u32, count: usize) -> impl ExactSizeIterator<Item = Recruit> {
    let mut rng = Rng::new(side as u64).fork(now.into());
    (0..count).map(move |_| {
        let depth = [-1.0, 1.0][side] * rng.between(2.0, 14.0);
        let breed = 2 * side + usize::from(rng.chance(0.3));
        let mind = Mind { thinks_at: now + 1 + rng.below(THOUGHT - 1), ready_at: 0 };
        let (place, health) =
            (Place(rng.direction() * (RING + depth)), Health(BREEDS[breed].health));
        (place, Unit(breed as u32), health, Velocity(Vec2::ZERO), mind)
    })
}

/// What a unit can find out, by each contender's own means.
pub trait Surroundings {
    type Handle: Copy;

    /// The nearest foe within a range, and the offset to it.
    fn nearest_foe(&self, at: Vec2, range: f32) -> Option<(Self::Handle, Vec2)>;

    /// Visits the offset to each friend within [`ELBOW_ROOM`], and perhaps to some that are further.
    fn each_friend(&self, at: Vec2, visit: impl FnMut(Vec2));
}

impl Mind {
    #[inline(always)]
    pub fn is_due(self, now: u32) -> bool {
        self.thinks_at <= now
    }

    /// Has a unit whose target has died think in the next tick, unless it has done so in this one.
    #[inline(always)]
    pub fn wake(&mut self, now: u32) {
        if self.thinks_at != now + THOUGHT {
            self.thinks_at = 0;
        }
    }

    /// Steers a unit. It returns whom the unit attacks and the damage, if it does.
    #[inline(always)]
    pub fn think<S: Surroundings>(
        &mut self,
        now: u32,
        (&Place(at), unit, velocity): (&Place, &Unit, &mut Velocity),
        around: &S,
    ) -> Option<(S::Handle, i32)> {
        self.thinks_at = now + THOUGHT;
        let breed = &BREEDS[unit.0 as usize];
        let foe = around.nearest_foe(at, breed.range + SIGHT);
        let in_range =
            foe.filter(|(_, offset)| offset.length_squared() <= breed.range * breed.range);
        let way = match foe {
            _ if in_range.is_some() => Vec2::ZERO,
            Some((_, offset)) => offset.normalize_or_zero(),
            None => (at.normalize_or_zero() * RING - at).clamp_length_max(1.0),
        };
        // Whole numbers add up the same in any order.
        let mut push = IVec2::ZERO;
        around.each_friend(
            at,
            #[inline(always)]
            |offset| {
                let squared = offset.length_squared();
                if squared > 1e-6 && squared < ELBOW_ROOM * ELBOW_ROOM {
                    push -= (offset * (4096.0 * ELBOW_ROOM / squared.sqrt() - 4096.0)).as_ivec2();
                }
            },
        );
        let push = push.as_vec2() / 4096.0;
        let patience = (1.0 + 6.0 * push.dot(way)).clamp(0.0, 1.0);
        velocity.0 = (way * breed.speed * patience + 3.0 * push).clamp_length_max(breed.speed);

        let (foe, _) = in_range.filter(|_| self.ready_at <= now)?;
        self.ready_at = now + breed.reload;
        Some((foe, breed.damage))
    }
}

#[inline(always)]
pub fn walk(place: &mut Place, velocity: &Velocity) {
    place.0 = (place.0 + velocity.0 * DT).clamp(Vec2::splat(-REACH), Vec2::splat(REACH));
}

/// Takes some health, and returns whether this is the hit that kills.
#[inline(always)]
pub fn wound(health: &mut Health, damage: i32) -> bool {
    health.0 -= damage;
    health.0 <= 0 && health.0 + damage > 0
}

/// One entity's share of a digest, which is the sum of them all.
pub fn digest((place, health): (&Place, &Health)) -> u64 {
    let parts = [place.0.x.to_bits(), place.0.y.to_bits(), health.0 as u32];
    parts.into_iter().fold(Rng::new(0), |rng, part| rng.fork(part.into())).u64() >> 24
}
