//! Passes keys and mouse buttons to the game's bindings, which keep a tap until a tick has seen it.

use std::hash::Hash;

use bevy_ecs::prelude::*;
use bevy_input::ButtonInput;
use bevy_input::keyboard::KeyCode;
use bevy_input::mouse::MouseButton;

use crate::engine::Precast;

pub(crate) trait Control: Copy + Eq + Hash + Send + Sync + 'static {
    /// What a game's bindings call it.
    fn name(self) -> String;
}

impl Control for KeyCode {
    /// Bevy names its keys as the web's `KeyboardEvent.code` does, but for two.
    fn name(self) -> String {
        match self {
            Self::SuperLeft => "MetaLeft".into(),
            Self::SuperRight => "MetaRight".into(),
            key => format!("{key:?}"),
        }
    }
}

impl Control for MouseButton {
    fn name(self) -> String {
        format!("Mouse{self:?}")
    }
}

/// `down` has the controls that the bindings know to be down. Comparing with it, and not only reading Bevy's edges,
/// keeps a key from sticking when the app resets it or this system is skipped.
pub(crate) fn forward<C: Control>(
    controls: If<Res<ButtonInput<C>>>,
    mut precast: If<ResMut<Precast>>,
    mut down: Local<Vec<C>>,
) {
    let bindings = precast.bindings();
    let released =
        |control: &mut C| !controls.pressed(*control) || controls.just_released(*control);
    for control in down.extract_if(.., released) {
        bindings.set(&control.name(), 0.0);
    }
    for &control in controls.get_pressed() {
        if !down.contains(&control) {
            bindings.set(&control.name(), 1.0);
            down.push(control);
        }
    }
    for tapped in controls.get_just_pressed().filter(|&&control| !controls.pressed(control)) {
        let name = tapped.name();
        bindings.set(&name, 1.0);
        bindings.set(&name, 0.0);
    }
}
