//! What each player has seen.

use precast::prelude::*;
use precast::{BufferMut, Edit};

use crate::map::Map;
use crate::parts::{Building, Owner, PLAYERS, Place};

/// How far a unit or a building sees, in cells.
const SIGHT: i16 = 11;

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
    for (own, place, owner) in t.entities.read::<(Entity, &Place, &Owner)>() {
        if own.index() as u64 % 16 == t.number % 16 {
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
    let from = map.center(own);
    for up in -SIGHT..=SIGHT {
        let half_width = f32::from((SIGHT * SIGHT + SIGHT - up * up).isqrt());
        let [first, last] =
            [-half_width, half_width].map(|x| map.cell(from + Vec2::new(x, up.into())));
        if fog[first..=last].iter().fold(seen, |all, cell| all & cell.0) == 0 {
            fog[first..=last].iter_mut().for_each(|cell| cell.0 |= seen);
        }
    }
}
