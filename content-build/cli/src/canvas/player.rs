//! The player at the window: their mouse and keys, and their orders.

use std::net::SocketAddr;

use precast::glam::Vec2;
use precast::net::Session;
use precast::{Engine, Entity, OrderError, Record};

use super::Canvas;
use super::controls::Controls;

pub(crate) struct Player<'a> {
    pub controls: &'a Controls,
    /// In a networked game, what their orders go through.
    pub session: Option<&'a mut Session<SocketAddr>>,
}

/// Input for what is not the world's, such as a selection or a camera. A key is named as by the web's
/// `KeyboardEvent.code`, and the mouse has `MouseLeft`, `MouseMiddle` and `MouseRight`. All are up while the menu is open.
impl Canvas<'_> {
    /// Whether a key or a button is down.
    pub fn held(&self, control: &str) -> bool {
        self.player.controls.down.contains(control)
    }

    /// Whether it has gone down since the last frame.
    pub fn pressed(&self, control: &str) -> bool {
        self.player.controls.pressed.contains(control)
    }

    /// Where the mouse is.
    pub fn pointer(&self) -> Vec2 {
        let offset = self.player.controls.pointer - self.size / 2.0;
        self.center + offset * Vec2::new(1.0, -1.0) / self.pixels_per_unit
    }

    /// Which way the wheel has turned since the last frame: 1 for away from the player, -1 or 0.
    pub fn wheel(&self) -> f32 {
        self.player.controls.wheel
    }

    /// The seconds since the last frame.
    pub fn elapsed(&self) -> f32 {
        self.player.controls.elapsed
    }

    /// The player at this window. It is 0, but for the guest of a networked game.
    pub fn player(&self) -> usize {
        self.player.session.as_ref().map_or(0, |session| session.player())
    }

    /// Gives an order as that player, to every peer if there are any.
    #[track_caller]
    pub fn send<T: Record>(
        &mut self,
        engine: &mut Engine,
        order: T,
        entities: &[Entity],
    ) -> Result<(), OrderError> {
        match &mut self.player.session {
            Some(session) => session.send(order, entities),
            None => engine.send(0, order, entities),
        }
    }
}
