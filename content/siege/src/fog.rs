//! What each player has seen.

use precast::prelude::*;
use precast::{BufferMut, Edit};

use crate::PLAYERS;
use crate::map::Map;
use crate::parts::{Building, Mind, Owner, Place};

/// How far a unit or a building sees, in cells.
const SIGHT: u8 = 11;

/// For each player, a bit that says they have seen the cell, and one that says they have looked round from it.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Fog(u8);

impl Fog {
    /// Whether a player has seen this cell.
    pub fn is_seen_by(self, player: usize) -> bool {
        self.0 & 1 << player != 0
    }
}

pub(crate) fn declare(game: Game) -> Game {
    game.buffer(Fog(0), Map::cells).populate(look_from_buildings)
}

fn look_from_buildings(world: &mut Edit) -> Result<(), Fault> {
    let (map, mut fog) = (Map::of(world.level), world.buffers.get_mut::<Fog>());
    for (place, ()) in world.entities.read::<(&Place, With<Building>)>() {
        (0..PLAYERS as u8).for_each(|player| look(&mut fog, map, place.position, player));
    }
    Ok(())
}

pub(crate) fn scout(t: &mut Tick) -> Result<(), Fault> {
    let (map, mut fog) = (Map::of(t.level), t.buffers.get_mut::<Fog>());
    for (place, owner, mind) in t.entities.read::<(&Place, &Owner, &Mind)>() {
        if mind.thinks_at <= t.number as u32 {
            look(&mut fog, map, place.position, owner.player);
        }
    }
    Ok(())
}

/// Reveals what can be seen from a place. Only cells that change are written, so old ground costs a checkpoint nothing.
#[inline]
fn look(fog: &mut BufferMut<Fog>, map: Map, from: Vec2, player: u8) {
    let (own, seen, looked) = (map.cell(from), 1 << player, 1 << PLAYERS << player);
    if fog[own].0 & looked != 0 {
        return;
    }
    fog[own].0 |= looked;
    let (from, sight) = (map.center(own), f32::from(SIGHT));
    for cell in map.square(from, 2 * SIGHT + 1) {
        if fog[cell].0 & seen == 0 && map.center(cell).distance_squared(from) < sight * sight {
            fog[cell].0 |= seen;
        }
    }
}
