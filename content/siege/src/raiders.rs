//! Raiders fight whoever is near, and otherwise follow the flow field, breaking what it leads through.

use precast::prelude::*;

use crate::combat::{self, Fighter, SIGHT};
use crate::flow::{self, Distance};
use crate::map::{Ground, Map, Occupant};
use crate::movement::steer;
use crate::parts::*;

type Thinker<'a> =
    (Entity, &'a Place, &'a Unit, &'a mut Mind, &'a mut Target, &'a mut Velocity, OfKind<Raider>);

pub fn think(t: &mut Tick) -> Result<(), Fault> {
    let (map, catalog, now) = (Map::of(t.level), t.catalog, t.number as u32);
    let (defenders, raiders) = (t.near::<Defenders>(), t.near::<Raiders>());
    let (field, ground, occupants) = t.buffers.fetch::<(&Distance, &Ground, &Occupant)>();
    let arms = combat::Arms { now, dt: t.dt, space: t.space, is_hostile: true };
    t.entities.query::<Thinker>().par_for_each_with(
        &mut t.commands,
        &mut t.events,
        #[inline(always)]
        move |(own, place, unit, mind, target, velocity, ()), later| {
            if !mind.thinks(own, now) {
                return;
            }
            let (at, breed) = (place.position, &catalog[unit.breed]);
            let weapon = &breed.weapon;
            let foe = defenders.nearest(at, weapon.range + SIGHT, |_| true);
            let to_foe = foe.map(|foe| foe.offset.normalize_or_zero());
            let way = if foe
                .is_some_and(|foe| arms.engage(Fighter { weapon, mind, target }, at, foe, later))
            {
                Vec2::ZERO
            } else if let Some(way) = to_foe.filter(|&way| ground[map.cell(at + way)].is_open()) {
                way
            } else {
                let (way, next) = flow::downhill(field, map, map.cell(at));
                if !ground[next].is_open() {
                    arms.strike(Fighter { weapon, mind, target }, occupants[next].0, later);
                }
                way
            };
            *velocity = steer(own, at, way, breed.speed, raiders);
        },
    )
}
