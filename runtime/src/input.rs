//! Carries each player's input from frames to ticks.

use precast_core::fault::OutOfMemory;
use precast_core::memory::try_collect;

use crate::FrameError;

const AXES: usize = 8;

/// The state of one player's controls, as the host sees it: 8 axes and 64 buttons. The game
/// decides what each number means.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Input {
    axes: [f32; AXES],
    buttons: u64,
}

impl Input {
    /// The number of axes.
    pub const AXES: usize = AXES;
    /// The number of buttons.
    pub const BUTTONS: usize = u64::BITS as usize;

    /// Sets an axis. A value that is not finite counts as 0.
    ///
    /// # Panics
    /// If there is no such axis.
    pub fn axis(mut self, axis: usize, value: f32) -> Self {
        self.axes[axis] = if value.is_finite() { value } else { 0.0 };
        self
    }

    /// Sets whether a button is down.
    ///
    /// # Panics
    /// If there is no such button.
    pub fn button(mut self, button: usize, down: bool) -> Self {
        self.buttons =
            if down { self.buttons | mask(button) } else { self.buttons & !mask(button) };
        self
    }
}

fn mask(button: usize) -> u64 {
    assert!(button < Input::BUTTONS, "there are {} buttons", Input::BUTTONS);
    1 << button
}

/// One player's controls, as a tick sees them. A press or release waits for a tick, however many
/// frames that takes, and only that tick sees it.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Controls {
    now: Input,
    pressed: u64,
    released: u64,
}

impl Controls {
    /// An axis's latest value.
    pub fn axis(&self, axis: usize) -> f32 {
        self.now.axes[axis]
    }

    /// Whether a button is down.
    pub fn held(&self, button: usize) -> bool {
        self.now.buttons & mask(button) != 0
    }

    /// Whether a button has gone down since the last tick.
    pub fn pressed(&self, button: usize) -> bool {
        self.pressed & mask(button) != 0
    }

    /// Whether a button has come up since the last tick.
    pub fn released(&self, button: usize) -> bool {
        self.released & mask(button) != 0
    }
}

/// Every player's controls.
pub struct Inputs {
    players: Vec<Controls>,
    /// How many the host has ever given input for. The rest are idle, and need no work.
    active: usize,
}

impl Inputs {
    pub(crate) fn new(players: usize) -> Result<Self, OutOfMemory> {
        try_collect(std::iter::repeat_n(Controls::default(), players))
            .map(|players| Self { players, active: 0 })
    }

    /// A player's controls. One for whom the host gave nothing is idle.
    pub fn player(&self, player: usize) -> Controls {
        self.players.get(player).copied().unwrap_or_default()
    }

    pub(crate) fn latch(&mut self, inputs: &[Input]) -> Result<(), FrameError> {
        if inputs.len() > self.players.len() {
            return Err(FrameError::TooManyPlayers {
                given: inputs.len(),
                capacity: self.players.len(),
            });
        }
        self.active = self.active.max(inputs.len());
        for (player, controls) in self.players[..self.active].iter_mut().enumerate() {
            let now = inputs.get(player).copied().unwrap_or_default();
            controls.pressed |= now.buttons & !controls.now.buttons;
            controls.released |= controls.now.buttons & !now.buttons;
            controls.now = now;
        }
        Ok(())
    }

    pub(crate) fn consume_edges(&mut self) {
        self.players[..self.active]
            .iter_mut()
            .for_each(|controls| (controls.pressed, controls.released) = (0, 0));
    }
}
