//! The bridge from the host's keys, sticks and buttons to the game's actions.

use std::sync::Arc;

use crate::world::{Action, Input, replace_or_push};

/// Why a control could not be bound.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum BindError {
    /// The game names no such action.
    #[error("the game has no action `{0}`")]
    UnknownAction(String),
    /// The engine has fewer players than this.
    #[error("there is no player {0}; raise `Limits::players`")]
    UnknownPlayer(usize),
}

/// The most presses and releases of one control that can wait for frames. More than two taps between frames count
/// as two.
const MOST_CHANGES: u8 = 4;

#[derive(Clone)]
struct Binding {
    control: Arc<str>,
    player: usize,
    action: Action,
    scale: f32,
    /// The control's last value while it was down, times `scale`.
    value: f32,
    /// Whether the control is down, as the present frame sees it.
    is_down: bool,
    /// How many presses and releases no frame has seen yet. Each frame takes one, so that no tap is lost.
    changes: u8,
}

impl Binding {
    fn set(&mut self, value: f32) {
        let value = Some(value * self.scale).filter(|value| value.is_finite()).unwrap_or(0.0);
        let is_down = if let Action::Button(_) = self.action { value >= 0.5 } else { value != 0.0 };
        if is_down != (self.is_down ^ (self.changes % 2 == 1)) {
            self.changes =
                if self.changes < MOST_CHANGES { self.changes + 1 } else { self.changes - 1 };
        }
        self.value = if is_down { value } else { self.value };
    }
}

/// Which of the host's controls drive which actions. A control is any name that the host reports;
/// the samples use those of the web's `KeyboardEvent.code`. Each frame adds what is bound here to the
/// input that it is given.
#[derive(Clone, Default)]
pub struct InputBindings {
    actions: Vec<(&'static str, Action)>,
    bound: Vec<Binding>,
    /// How many players the engine has, once there is an engine.
    players: Option<usize>,
}

impl InputBindings {
    #[track_caller]
    pub(crate) fn declare(&mut self, name: &'static str, action: Action) {
        let exists = match action {
            Action::Axis(axis) => axis < Input::AXES,
            Action::Button(button) => button < Input::BUTTONS,
        };
        assert!(exists, "there are {} axes and {} buttons", Input::AXES, Input::BUTTONS);
        replace_or_push(&mut self.actions, (name, action), |known| known.0 == name);
    }

    pub(crate) fn limit_to(&mut self, players: usize) {
        self.players = Some(players);
        self.bound.retain(|binding| binding.player < players);
    }

    pub(crate) fn actions(&self) -> &[(&'static str, Action)] {
        &self.actions
    }

    /// Binds a control to a player's action. Its value times `scale` is added to an axis, which then stays
    /// within -1 to 1, or holds a button down from a half upwards. A control can drive several actions.
    pub fn bind(
        &mut self,
        control: &str,
        player: usize,
        action: &str,
        scale: f32,
    ) -> Result<(), BindError> {
        let named = self.actions.iter().find(|known| known.0 == action);
        let action = named.ok_or_else(|| BindError::UnknownAction(action.into()))?.1;
        if self.players.is_some_and(|players| player >= players) {
            return Err(BindError::UnknownPlayer(player));
        }
        let binding = Binding {
            control: control.into(),
            player,
            action,
            scale,
            value: 0.0,
            is_down: false,
            changes: 0,
        };
        let same = |known: &Binding| {
            (&*known.control, known.player, known.action) == (control, player, action)
        };
        replace_or_push(&mut self.bound, binding, same);
        Ok(())
    }

    /// Removes every binding of a control.
    pub fn unbind(&mut self, control: &str) {
        self.bound.retain(|binding| &*binding.control != control);
    }

    /// Reports a control's value: 1 for a key that is down, and 0 for one that is up. It allocates nothing.
    pub fn set(&mut self, control: &str, value: f32) {
        for binding in self.bound.iter_mut().filter(|binding| &*binding.control == control) {
            binding.set(value);
        }
    }

    /// Lets go of every control, as when the window loses focus.
    pub fn release_all(&mut self) {
        for binding in &mut self.bound {
            binding.is_down = false;
            binding.changes = 0;
        }
    }

    /// Takes one waiting change of each control. Returns how many players have input: one more than the last with a
    /// control down.
    #[inline]
    pub(crate) fn begin_frame(&mut self) -> usize {
        for binding in self.bound.iter_mut().filter(|binding| binding.changes > 0) {
            binding.is_down = !binding.is_down;
            binding.changes -= 1;
        }
        let down = self.bound.iter().filter(|binding| binding.is_down);
        down.map(|binding| binding.player + 1).max().unwrap_or(0)
    }

    /// Adds a player's controls that are down to `input`.
    pub(crate) fn apply(&self, player: usize, mut input: Input) -> Input {
        // Summed first, so that opposite keys cancel whatever their order.
        let mut axes = [0.0; Input::AXES];
        let of_player = self.bound.iter().filter(|binding| binding.player == player);
        for binding in of_player.filter(|binding| binding.is_down) {
            match binding.action {
                Action::Axis(axis) => axes[axis] += binding.value,
                Action::Button(button) => input = input.button(button, true),
            }
        }
        let moved = axes.into_iter().enumerate().filter(|&(_, sum)| sum != 0.0);
        moved.fold(input, |input, (axis, sum)| input.push(axis, sum))
    }
}
