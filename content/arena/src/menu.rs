//! The pause menu: an entity that ticks while nothing else does.

use precast::Edit;
use precast::prelude::*;

use crate::controls::{CONFIRM, MOVE_Y, PAUSE};
use crate::data::{Choice, Menu, Selected, Transform};

/// Spawns the menu, unless the level has placed one.
pub fn spawn(world: &mut Edit) -> Result<(), Fault> {
    if world.entities.read::<&Selected>().count() == 0 {
        let transform =
            Transform { position: world.play.camera.center, rotation: 0.0, scale: Vec2::ONE };
        world.commands.spawn(Menu(transform, Selected(Choice::Resume)))?;
    }
    Ok(())
}

/// Opens and closes the menu, moves its selection, and acts on that.
pub fn run(t: &mut Tick) -> Result<(), Fault> {
    let menu = t.entities.query::<&mut Selected>().into_iter().next();
    let Some((Selected(choice), player)) = menu.zip(t.controllers.player(0)) else { return Ok(()) };
    let controls = player.controls;
    let paused = t.play.is_paused();
    if controls.pressed(PAUSE) {
        t.play.set_paused(!paused);
        *choice = Choice::Resume;
    } else if paused {
        if controls.axis(MOVE_Y).abs() > 0.5 {
            *choice = if controls.axis(MOVE_Y) > 0.0 { Choice::Resume } else { Choice::Restart };
        }
        match (controls.pressed(CONFIRM), *choice) {
            (true, Choice::Resume) => t.play.set_paused(false),
            (true, Choice::Restart) => t.play.restart(),
            (false, _) => {}
        }
    }
    Ok(())
}
