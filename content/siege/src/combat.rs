//! Blows, arrows, wounds and deaths.

use precast::prelude::*;
use precast::{Deferred, Neighbour, Pad, Space};

use crate::balance::Weapon;
use crate::land;
use crate::map::{Map, Occupant};
use crate::parts::*;

/// How far beyond its weapon's range a unit notices a foe.
pub const SIGHT: f32 = 3.0;
/// In cells a second.
const ARROW_SPEED: f32 = 20.0;
/// An arrow hits the nearest foe within this distance of where it comes down.
const ARROW_SPREAD: f32 = 1.2;

/// Harm to anything that has health. Parallel loops emit these, and `wound` applies them.
#[derive(Clone, Copy)]
pub struct Hit {
    pub target: Entity,
    pub damage: i32,
    pub ignites: bool,
}

pub fn declare(game: Game) -> Game {
    game.event::<Hit>(1 << 17)
}

/// What one side needs to attack in this tick.
#[derive(Clone, Copy)]
pub struct Arms<'a> {
    pub now: u32,
    pub dt: f32,
    pub space: Space<'a>,
    pub is_hostile: bool,
}

impl Arms<'_> {
    /// Attacks a foe if the weapon is ready. Returns whether the foe is in range.
    #[inline]
    pub fn engage(
        &self,
        mut fighter: Fighter,
        at: Vec2,
        foe: Neighbour<Vec2>,
        later: &mut Deferred,
    ) -> bool {
        let Weapon { damage, ignites, range, shoots, .. } = *fighter.weapon;
        if foe.offset.length_squared() > range * range {
            return false;
        }
        if !shoots {
            self.strike(fighter, foe.entity, later);
        } else if self.attacks(&mut fighter, foe.entity) {
            let aim = at + foe.offset;
            let to = self.space.ray(at, aim, u32::MAX).map_or(aim, |cliff| cliff.point);
            let flight =
                Flight { to, damage, ignites, is_hostile: self.is_hostile, _pad: Pad::ZERO };
            later.spawn(Arrow(Place { position: at }, flight));
        }
        true
    }

    /// Hits something close by, if the weapon is ready.
    #[inline]
    pub fn strike(&self, mut fighter: Fighter, target: Entity, later: &mut Deferred) {
        if self.attacks(&mut fighter, target) {
            let Weapon { damage, ignites, .. } = *fighter.weapon;
            later.emit(Hit { target, damage, ignites });
        }
    }

    #[inline]
    fn attacks(&self, fighter: &mut Fighter, target: Entity) -> bool {
        let is_ready = fighter.mind.acts(self.now, ticks(fighter.weapon.reload, self.dt));
        if is_ready {
            fighter.target.0 = target;
        }
        is_ready
    }
}

/// The parts of a unit or a tower that an attack uses.
pub struct Fighter<'a> {
    pub weapon: &'a Weapon,
    pub mind: &'a mut Mind,
    pub target: &'a mut Target,
}

pub fn fly(t: &mut Tick) -> Result<(), Fault> {
    let (map, occupants, step) =
        (Map::of(t.level), t.buffers.get::<Occupant>(), ARROW_SPEED * t.dt);
    let (defenders, raiders) = (t.near::<Defenders>(), t.near::<Raiders>());
    t.entities.query::<(Entity, &mut Place, &Flight)>().par_for_each_with(
        &mut t.commands,
        &mut t.events,
        move |(arrow, place, &Flight { to, damage, ignites, is_hostile, .. }), later| {
            place.position = place.position.move_towards(to, step);
            if place.position != to {
                return;
            }
            later.despawn(arrow);
            let foes = if is_hostile { defenders } else { raiders };
            match foes.nearest(to, ARROW_SPREAD, |_| true) {
                Some(foe) => later.emit(Hit { target: foe.entity, damage, ignites }),
                None if ignites => {
                    later.emit(Hit { target: occupants[map.cell(to)].0, damage: 0, ignites })
                }
                None => {}
            }
        },
    )
}

pub fn wound(t: &mut Tick) -> Result<(), Fault> {
    for hit in t.events.read::<Hit>() {
        let Ok(health) = t.entities.get_mut::<Health>(hit.target) else { continue };
        health.0 -= hit.damage;
        if health.0 > 0 || t.commands.is_despawning(hit.target) {
            continue;
        }
        t.commands.despawn(hit.target);
        land::clear(t, hit.target)?;
        for attacker in t.links.to::<Target>(hit.target) {
            t.entities.get_mut::<Mind>(attacker)?.thinks_at = 0;
        }
    }
    Ok(())
}
