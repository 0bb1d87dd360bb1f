//! An enemy that paces.

use precast::prelude::*;

use crate::animation::{Clip, Playback};
use crate::place::Place;

#[derive(Clone, Copy, Component)]
#[precast(name = "slime")]
#[repr(C)]
pub struct Patrol {
    clip: Def<Clip>,
    #[precast(above = 0.0, range = ..=30.0, unit = "tiles/s")]
    speed: f32,
    /// The X at which it turns right.
    left: f32,
    /// The X at which it turns left.
    right: f32,
}

#[derive(Clone, Copy, Kind)]
pub struct Slime(Place, Patrol, Playback);

pub fn patrol(t: &mut Tick) -> Result<(), Fault> {
    for (Place { position }, beat, playback) in
        t.entities.query::<(&mut Place, &Patrol, &mut Playback)>()
    {
        playback.flipped = position.x >= beat.right || (playback.flipped && position.x > beat.left);
        position.x += if playback.flipped { -beat.speed } else { beat.speed } * t.dt;
        playback.show(beat.clip);
    }
    Ok(())
}
