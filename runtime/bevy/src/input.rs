//! Carries axes and buttons from Bevy's frames to its fixed steps.

use bevy_ecs::prelude::Resource;
use precast::Input;

/// The most presses and releases of one button that can wait, as in the engine's bindings. Without a limit, a
/// stall would be followed by a long run of stale taps.
const MOST_CHANGES: u8 = 4;

/// Each player's axes and buttons, by the game's numbers. A value stands until it is set again, and the game's key
/// bindings add to it.
#[derive(Resource, Default)]
pub struct PrecastInput {
    players: Vec<Player>,
}

#[derive(Clone)]
struct Player {
    /// The axes as they were last set, and the buttons as the last step saw them.
    input: Input,
    /// For each button, how many presses and releases no step has seen yet.
    changes: [u8; Input::BUTTONS],
}

impl PrecastInput {
    /// Sets an axis. A tick sees its latest value.
    ///
    /// # Panics
    /// If `axis` is not below [`Input::AXES`].
    pub fn set_axis(&mut self, player: usize, axis: usize, value: f32) {
        let player = self.player(player);
        player.input = player.input.axis(axis, value);
    }

    /// Sets whether a button is down. Each tick takes one change of a button, so a tap between two ticks is seen.
    /// Up to two taps can wait.
    ///
    /// # Panics
    /// If `button` is not below [`Input::BUTTONS`].
    pub fn set_button(&mut self, player: usize, button: usize, is_down: bool) {
        let Player { input, changes } = self.player(player);
        let changes = &mut changes[button];
        let will_be_down = has_down(*input, button) ^ (*changes % 2 == 1);
        if is_down != will_be_down {
            *changes = if *changes < MOST_CHANGES { *changes + 1 } else { *changes - 1 };
        }
    }

    fn player(&mut self, player: usize) -> &mut Player {
        let idle = Player { input: Input::default(), changes: [0; Input::BUTTONS] };
        self.players.resize(self.players.len().max(player + 1), idle);
        &mut self.players[player]
    }

    /// Each player's input for the next step.
    pub(crate) fn take_step(&mut self) -> impl Iterator<Item = Input> {
        self.players.iter_mut().map(|Player { input, changes }| {
            for (button, changes) in changes.iter_mut().enumerate().filter(|(_, it)| **it > 0) {
                *input = input.button(button, !has_down(*input, button));
                *changes -= 1;
            }
            *input
        })
    }
}

fn has_down(input: Input, button: usize) -> bool {
    input.buttons() >> button & 1 != 0
}
