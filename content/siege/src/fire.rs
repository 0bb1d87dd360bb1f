//! Fire burns trees and units for a time. It spreads from trees, and slows units.

use precast::prelude::*;

use crate::combat::Hit;
use crate::map::{Map, Occupant};
use crate::parts::*;

/// The ticks between one burn and the next.
pub const PULSE: u64 = 30;
const SECONDS: f32 = 4.0;
const DAMAGE_TO_UNITS: i32 = 1;
const DAMAGE_TO_TREES: i32 = 15;
/// The chance that a burn lights each tree beside it.
const SPREAD: f32 = 0.06;

/// The timer of a fire.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct BurnOut(Entity);

pub fn declare(game: Game) -> Game {
    game.component::<Burning>().timer::<BurnOut>(4096)
}

pub fn slow(t: &mut Tick) -> Result<(), Fault> {
    for (unit, velocity, ()) in t.entities.query::<(&Unit, &mut Velocity, With<Burning>)>() {
        velocity.0 = velocity.0.clamp_length_max(t.catalog[unit.breed].speed / 2.0);
    }
    Ok(())
}

pub fn burn(t: &mut Tick) -> Result<(), Fault> {
    let (map, occupants) = (Map::of(t.level), t.buffers.get::<Occupant>());
    let sides = [t.near::<Defenders>(), t.near::<Raiders>()];
    let rng = t.random.stream(LUCK);
    for (own, place, deposit, ()) in
        t.entities.read::<(Entity, &Place, Option<&Deposit>, With<Burning>)>()
    {
        let damage = if deposit.is_some() { DAMAGE_TO_TREES } else { DAMAGE_TO_UNITS };
        t.events.emit(Hit { target: own, damage, ignites: false })?;
        if deposit.is_none() {
            continue;
        }
        let trees = map
            .square(place.position, 3)
            .filter(|_| rng.chance(SPREAD))
            .map(|cell| occupants[cell].0);
        let units = sides.iter().filter_map(|side| side.nearest(place.position, 1.2, |_| true));
        for target in trees.chain(units.map(|unit| unit.entity)) {
            t.events.emit(Hit { target, damage: 0, ignites: true })?;
        }
    }
    Ok(())
}

pub fn catch(t: &mut Tick) -> Result<(), Fault> {
    t.commands.remove_batch::<Burning>(t.events.read::<BurnOut>().iter().map(|timer| timer.0));
    for &Hit { target, .. } in t.events.read::<Hit>().iter().filter(|hit| hit.ignites) {
        let Ok((unit, deposit, ())) =
            t.entities.fetch::<(Option<&Unit>, Option<&Deposit>, Without<Burning>)>(target)
        else {
            continue;
        };
        let is_flammable = unit.is_some() || deposit.is_some_and(|deposit| deposit.is_wood);
        // When there are too many fires already, this one does not catch.
        if is_flammable && t.timers.after(ticks(SECONDS, t.dt), BurnOut(target)).is_ok() {
            _ = t.commands.add(target, Burning);
        }
    }
    Ok(())
}
