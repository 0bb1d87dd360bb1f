//! Plays back `--input`.

use std::iter::Peekable;
use std::path::Path;

use precast::{Action, Game, Input};
use precast_build::{InputChange, read_script};

use crate::console::Failure;
use crate::context::Context;

pub(super) const PLAYERS: usize = 8;

pub(super) struct Script {
    actions: Vec<Action>,
    changes: Peekable<std::vec::IntoIter<InputChange>>,
    inputs: Vec<Input>,
}

impl Script {
    /// With no file, no player gives any input.
    pub fn read(path: Option<&Path>, game: &Game, context: &Context) -> Result<Self, Failure> {
        let named = game
            .actions()
            .iter()
            .map(|&(name, action)| (name, matches!(action, Action::Button(_))));
        let mut changes = Vec::new();
        if let Some(path) = path {
            let (report, read) = read_script(path, &Vec::from_iter(named), PLAYERS)?;
            context.accept(report)?;
            changes = read;
        }
        Ok(Self {
            actions: game.actions().iter().map(|named| named.1).collect(),
            inputs: vec![
                Input::default();
                changes.iter().map(|change| change.player + 1).max().unwrap_or(0)
            ],
            changes: changes.into_iter().peekable(),
        })
    }

    /// Each player's input in a tick. Ticks are asked for in order.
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
