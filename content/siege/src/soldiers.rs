//! Soldiers and towers fire at the nearest raider in range.

use precast::prelude::*;

use crate::combat::{self, Fighter, SIGHT};
use crate::map::{Ground, Map};
use crate::movement::steer;
use crate::orders::{Tasks, Verb};
use crate::parts::*;
use crate::route::{self, Blocked};

/// A unit has arrived when it is this near.
pub const ARRIVED: f32 = 0.7;

type Body<'a> = (Entity, &'a Place, &'a Unit, &'a mut Velocity, OfKind<Soldier>);
type Brain<'a> = (&'a mut Mind, &'a mut Target, ItemsMut<Tasks>, ItemsMut<Route>);

pub fn think(t: &mut Tick) -> Result<(), Fault> {
    let (map, catalog, now) = (Map::of(t.level), t.catalog, t.number as u32);
    let (defenders, raiders) = (t.near::<Defenders>(), t.near::<Raiders>());
    let ground = t.buffers.get::<Ground>();
    let arms = combat::Arms { now, dt: t.dt, space: t.space, is_hostile: false };
    t.entities.query::<(Body, Brain)>().par_for_each_with(
        &mut t.commands,
        &mut t.events,
        #[inline(always)]
        move |((own, place, unit, velocity, ()), (mind, target, mut tasks, mut route)), later| {
            if !mind.thinks(own, now) {
                return;
            }
            let (at, breed) = (place.position, &catalog[unit.breed]);
            if tasks.first().is_some_and(|task| task.at.distance(at) < ARRIVED) {
                tasks.remove(0);
                route.clear();
            }
            let task = tasks.first().copied();
            // Archers hold their ground, and the rest charge.
            let sight = breed.weapon.range + if breed.weapon.shoots { 0.0 } else { SIGHT };
            let is_fleeing = task.is_some_and(|task| task.verb == Verb::Move);
            let foe = raiders.nearest(at, sight, |_| true).filter(|_| !is_fleeing);
            let fighter = Fighter { weapon: &breed.weapon, mind, target };
            let way = match (foe, task) {
                (Some(foe), _) if arms.engage(fighter, at, foe, later) => Vec2::ZERO,
                (Some(foe), _) if !breed.weapon.shoots => foe.offset.normalize_or_zero(),
                (_, Some(task)) => route::follow(&mut route, at, task.at, map, ground)
                    .unwrap_or_else(|| {
                        later.emit(Blocked { unit: own, goal: task.at });
                        Vec2::ZERO
                    }),
                (_, None) => Vec2::ZERO,
            };
            *velocity = steer(own, at, way, breed.speed, defenders);
        },
    )
}

pub fn man_towers(t: &mut Tick) -> Result<(), Fault> {
    let (catalog, now, raiders) = (t.catalog, t.number as u32, t.near::<Raiders>());
    let arms = combat::Arms { now, dt: t.dt, space: t.space, is_hostile: false };
    t.entities.query::<(Entity, &Place, &Building, &mut Mind, &mut Target)>().par_for_each_with(
        &mut t.commands,
        &mut t.events,
        move |(own, place, building, mind, target), later| {
            if mind.thinks(own, now)
                && let Some(weapon) = catalog[building.design].weapon.get()
                && let Some(foe) = raiders.nearest(place.position, weapon.range, |_| true)
            {
                arms.engage(Fighter { weapon: &weapon, mind, target }, place.position, foe, later);
            }
        },
    )
}
