//! The players' input, from the script that `--input` names.

use std::iter::Peekable;
use std::path::Path;

use precast::{Action, Game, Input, Limits};
use precast_build::{InputChange, read_script};

use crate::context::Context;
use crate::output::Failure;

/// How many players a script can give input for.
const PLAYERS: usize = 8;

/// The limits of an engine that draws nothing, and has every player that a script can name.
pub(crate) fn headless_limits(context: &Context) -> Limits {
    context.engine_limits().players(PLAYERS).draw_lists(0)
}

pub(crate) struct Script {
    actions: Vec<Action>,
    changes: Peekable<std::vec::IntoIter<InputChange>>,
    inputs: Vec<Input>,
}

impl Script {
    /// Reads and checks a script. With no file, no player gives any input.
    pub fn read(path: Option<&Path>, game: &Game, context: &Context) -> Result<Self, Failure> {
        let is_button = |action| matches!(action, Action::Button(_));
        let named = game.actions().iter().map(|&(name, action)| (name, is_button(action)));
        let mut changes = Vec::new();
        if let Some(path) = path {
            let (report, read) = read_script(path, &Vec::from_iter(named), PLAYERS)?;
            context.accept(report)?;
            changes = read;
        }
        let players = changes.iter().map(|change| change.player + 1).max().unwrap_or(0);
        Ok(Self {
            actions: game.actions().iter().map(|named| named.1).collect(),
            inputs: vec![Input::default(); players],
            changes: changes.into_iter().peekable(),
        })
    }

    /// Each player's input in a tick. `tick` must not fall from one call to the next.
    pub fn at(&mut self, tick: u64) -> &[Input] {
        while let Some(InputChange { player, action, value, .. }) =
            self.changes.next_if(|change| change.tick <= tick)
        {
            let input = &mut self.inputs[player];
            *input = match self.actions[action] {
                Action::Axis(axis) => input.axis(axis, value),
                Action::Button(button) => input.button(button, value != 0.0),
                _ => *input,
            };
        }
        &self.inputs
    }
}
