//! The bridge from the host's keys, sticks and buttons to the game's actions.

use std::sync::Arc;

use crate::game::replace_or_push;
use crate::{Action, Input};

/// A binding named an action that the game does not have.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the game has no action `{0}`")]
pub struct UnknownAction(String);

#[derive(Clone)]
struct Binding {
    control: Arc<str>,
    player: usize,
    action: Action,
    scale: f32,
    value: f32,
    /// Its greatest value since the last frame, so that a tap between two frames is seen.
    peak: f32,
}

/// Which of the host's controls work which actions. A control is any name that the host reports;
/// the samples use those of the web's `KeyboardEvent.code`. Each frame adds what is bound here to the
/// input that it is given.
#[derive(Clone, Default)]
pub struct Bindings {
    actions: Vec<(&'static str, Action)>,
    bound: Vec<Binding>,
}

impl Bindings {
    #[track_caller]
    pub(crate) fn declare(&mut self, name: &'static str, action: Action) {
        let exists = match action {
            Action::Axis(axis) => axis < Input::AXES,
            Action::Button(button) => button < Input::BUTTONS,
        };
        assert!(exists, "there are {} axes and {} buttons", Input::AXES, Input::BUTTONS);
        replace_or_push(&mut self.actions, (name, action), |known| known.0 == name);
    }

    pub(crate) fn actions(&self) -> &[(&'static str, Action)] {
        &self.actions
    }

    /// Has a control work a player's action. Its value times `scale` is added to an axis, which then stays
    /// within -1 to 1, or holds a button down from a half upwards. A control can work several actions.
    pub fn bind(
        &mut self,
        control: &str,
        player: usize,
        action: &str,
        scale: f32,
    ) -> Result<(), UnknownAction> {
        let named = self.actions.iter().find(|known| known.0 == action);
        let action = named.ok_or_else(|| UnknownAction(action.into()))?.1;
        let binding =
            Binding { control: control.into(), player, action, scale, value: 0.0, peak: 0.0 };
        let same = |known: &Binding| {
            (&*known.control, known.player, known.action) == (control, player, action)
        };
        replace_or_push(&mut self.bound, binding, same);
        Ok(())
    }

    /// Has a control work nothing.
    pub fn unbind(&mut self, control: &str) {
        self.bound.retain(|binding| &*binding.control != control);
    }

    /// Reports a control's value: 1 for a key that is down, and 0 for one that is up. It allocates nothing.
    pub fn set(&mut self, control: &str, value: f32) {
        for binding in self.bound.iter_mut().filter(|binding| &*binding.control == control) {
            binding.value =
                Some(value * binding.scale).filter(|value| value.is_finite()).unwrap_or(0.0);
            binding.peak = binding.peak.max(binding.value);
        }
    }

    /// Lets go of every control, as when the window loses focus.
    pub fn release_all(&mut self) {
        self.bound.iter_mut().for_each(|binding| binding.value = 0.0);
    }

    /// One more than the last player for whom anything is held or was tapped.
    #[inline]
    pub(super) fn players(&self) -> usize {
        let active =
            self.bound.iter().filter(|binding| binding.value != 0.0 || binding.peak != 0.0);
        active.map(|binding| binding.player.saturating_add(1)).max().unwrap_or(0)
    }

    pub(super) fn apply(&self, player: usize, input: Input) -> Input {
        let own = || self.bound.iter().filter(move |binding| binding.player == player);
        own().fold(input, |input, binding| match binding.action {
            Action::Button(_) => input.add(binding.action, binding.value.max(binding.peak)),
            // The sum is added once, so that opposite keys cancel whatever their order.
            Action::Axis(_) => {
                let same = || own().filter(|other| other.action == binding.action);
                let is_first = same().next().is_some_and(|first| std::ptr::eq(first, binding));
                input.add(
                    binding.action,
                    if is_first { same().map(|other| other.value).sum() } else { 0.0 },
                )
            }
        })
    }

    #[inline]
    pub(super) fn forget_taps(&mut self) {
        self.bound.iter_mut().for_each(|binding| binding.peak = 0.0);
    }
}
