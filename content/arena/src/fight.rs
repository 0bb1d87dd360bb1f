//! Hunting, blows and death.

use precast::prelude::*;
use precast::{Cue, Entities};

use crate::controls::{ATTACK, MOVE_X, MOVE_Y};
use crate::data::{Fighter, Hero, Hunter, Score, Transform};

/// A blow has landed.
pub const THUD: Cue = Cue("thud");

const PLAYER_REACH: f32 = 2.0;
const ENEMY_REACH: f32 = 0.9;
/// The ticks that pass between two blows.
const WAIT: u32 = 30;

/// The offset from an enemy to its target, unless the target is gone.
fn to_target(entities: &Entities, enemy: Entity) -> Option<Vec2> {
    let position =
        |entity| entities.get::<Transform>(entity).ok().map(|transform| transform.position);
    Some(position(entities.get::<Hunter>(enemy).ok()?.target.entity())? - position(enemy)?)
}

/// Decides for each enemy: stand, strike, or walk straight at its target.
pub fn hunt(t: &mut Tick) -> Result<(), Fault> {
    t.controllers.steer(|enemy| {
        let ready = t.entities.get::<Fighter>(enemy).is_ok_and(|fighter| fighter.wait == 0);
        match to_target(&t.entities, enemy).filter(|_| ready) {
            None => Input::default(),
            Some(way) if way.length() < ENEMY_REACH => Input::default().button(ATTACK, true),
            Some(way) => Input::default()
                .axis(MOVE_X, way.x / way.length())
                .axis(MOVE_Y, way.y / way.length()),
        }
    });
    Ok(())
}

/// Returns whether a fighter strikes in this tick. A blow starts its wait, and any other tick counts that down.
fn swings(fighter: &mut Fighter, wants_to: bool) -> bool {
    let swings = wants_to && fighter.wait == 0 && fighter.health > 0;
    fighter.wait = if swings { WAIT } else { fighter.wait.saturating_sub(1) };
    swings
}

/// The player's blow takes 1 health from every enemy in reach.
pub fn attack(t: &mut Tick) -> Result<(), Fault> {
    let Some(controller) = t.controllers.player(0) else { return Ok(()) };
    let Some(player) = controller.pawn else { return Ok(()) };
    let controls = controller.controls;
    let (&Transform { position, .. }, fighter) =
        t.entities.fetch::<(&Transform, &mut Fighter)>(player)?;
    if !swings(fighter, controls.held(ATTACK) || controls.pressed(ATTACK)) {
        return Ok(());
    }
    for (transform, enemy, ()) in t.entities.query::<(&Transform, &mut Fighter, With<Hunter>)>() {
        if transform.position.distance(position) < PLAYER_REACH {
            enemy.health = enemy.health.saturating_sub(1);
            t.events.emit(THUD)?;
        }
    }
    Ok(())
}

/// Each attacking enemy takes 1 health from its target. This runs after `attack`, so that an enemy killed in this
/// tick does not strike.
pub fn strike(t: &mut Tick) -> Result<(), Fault> {
    let (enemies, mut others) = t.entities.split::<(Entity, &Hunter, &mut Fighter)>();
    for (enemy, hunter, fighter) in enemies {
        if swings(fighter, t.controllers.of(enemy).is_some_and(|ai| ai.controls.held(ATTACK))) {
            let target = others.get_mut::<Fighter>(hunter.target.entity())?;
            target.health = target.health.saturating_sub(1);
            t.events.emit(THUD)?;
        }
    }
    Ok(())
}

/// Despawns the dead, and scores a point for each enemy among them.
pub fn reap(t: &mut Tick) -> Result<(), Fault> {
    for (entity, fighter, player) in t.entities.read::<(Entity, &Fighter, Option<With<Hero>>)>() {
        if fighter.health == 0 {
            t.commands.despawn(entity);
            let score = t.instance_state.get_mut::<Score>();
            score.0 = score.0.saturating_add(player.is_none().into());
        }
    }
    Ok(())
}
