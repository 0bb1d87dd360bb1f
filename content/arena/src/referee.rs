//! The game mode: who controls what, and when the match is over.

use precast::prelude::*;
use precast::{Edit, Mode, Phase, World};

use crate::data::{Fighter, Hero, Hunter};

pub fn mode() -> Mode {
    Mode::new("hunt").populate(assign).begin_play(begin).system(judge)
}

/// Gives the hero to the first player and each enemy to an AI, and adds the probes that a host shows.
fn assign(world: &mut Edit) -> Result<(), Fault> {
    for (pawn, player, ()) in world.entities.read::<(Entity, Option<&Hero>, With<Fighter>)>() {
        let controller = if player.is_some() {
            world.controllers.join(0)?
        } else {
            world.controllers.add_ai()?
        };
        world.controllers.possess(controller, pawn)?;
    }
    world.play.probe("enemies", |world| world.entities().read::<&Hunter>().count() as f64)?;
    Ok(world.play.probe("health", health)?)
}

fn health(world: &World) -> f64 {
    world
        .entities()
        .read::<(&Fighter, With<Hero>)>()
        .into_iter()
        .map(|(player, ())| f64::from(player.health))
        .next()
        .unwrap_or(0.0)
}

fn begin(t: &mut Tick) -> Result<(), Fault> {
    t.play.set_phase(Phase::Playing)
}

/// The match ends when the player dies. The world goes on, and nothing restarts by itself.
fn judge(t: &mut Tick) -> Result<(), Fault> {
    let stands = t
        .entities
        .read::<(&Fighter, With<Hero>)>()
        .into_iter()
        .any(|(player, ())| player.health > 0);
    if stands { Ok(()) } else { t.play.set_phase(Phase::Ended) }
}
