//! Siege's fighting on two threads: two armies meet round a ring, among trees and rocks that rest.
//!
//! Every contender runs the functions of `rules`, whose result does not depend on the order of the units.

mod grid;
mod ours;
mod peer;
mod rules;
mod with_bevy;
mod with_hecs;

use peer::Peer;
use with_bevy::Bevy;
use with_hecs::Hecs;

use crate::race::{Race, Row};

/// By then the armies have met, and as many die in a tick as ever will.
const WARM_TICKS: usize = 600;

/// Each frame first rolls back by `rollback` ticks and runs them again. With 0, nothing is captured.
pub fn run(case: &'static str, rollback: usize) -> Row {
    let mut race = Race::default();
    let mut ours = ours::Battle::new(rollback);
    let (mut hecs, mut bevy) = (Peer::<Hecs>::new(rollback), Peer::<Bevy>::new(rollback));
    for _ in 0..WARM_TICKS {
        ours.tick();
        hecs.tick();
        bevy.tick();
    }
    race.add("precast", ours, ours::Battle::frame, ours::Battle::digest);
    race.add("hecs", hecs, Peer::frame, Peer::digest);
    race.add("bevy", bevy, Peer::frame, Peer::digest);
    let frames = if rollback == 0 { 32 } else { 4 };
    race.run(case, 2 * rules::ARMY + rules::SCENERY, 1, frames, 41).in_milliseconds()
}
