//! The way out of a level.

use precast::LevelId;
use precast::prelude::*;

use crate::place::Place;

#[derive(Clone, Copy, Component)]
#[precast(name = "door")]
#[repr(C)]
pub struct Threshold {
    /// The next level. With none, the door ends the game.
    pub leads_to: Maybe<LevelId>,
}

#[derive(Clone, Copy, Kind)]
pub struct Door(Place, Threshold);
