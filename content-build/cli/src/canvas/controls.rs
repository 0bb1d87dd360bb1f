//! The keyboard and the mouse.

use std::collections::BTreeSet;

use macroquad::input::{self, KeyCode, MouseButton};
use precast::InputBindings;
use precast::glam::Vec2;

const BUTTONS: [MouseButton; 3] = [MouseButton::Left, MouseButton::Middle, MouseButton::Right];

/// The controls in one frame. Keys have the names of the web's `KeyboardEvent.code`, so that a game's bindings serve in
/// a browser too.
#[derive(Default)]
pub(crate) struct Controls {
    pub down: BTreeSet<String>,
    pub pressed: BTreeSet<String>,
    released: BTreeSet<String>,
    /// In pixels from the top left.
    pub pointer: Vec2,
    pub wheel: f32,
    pub elapsed: f32,
}

impl Controls {
    pub fn read(elapsed: f32) -> Self {
        let names = |keys: Vec<KeyCode>, has: fn(MouseButton) -> bool| {
            let buttons =
                BUTTONS.into_iter().filter(|&it| has(it)).map(|it| format!("Mouse{it:?}"));
            keys.into_iter().map(code).chain(buttons).collect()
        };
        Self {
            down: names(Vec::from_iter(input::get_keys_down()), input::is_mouse_button_down),
            pressed: names(
                Vec::from_iter(input::get_keys_pressed()),
                input::is_mouse_button_pressed,
            ),
            released: names(
                Vec::from_iter(input::get_keys_released()),
                input::is_mouse_button_released,
            ),
            pointer: input::mouse_position().into(),
            // A notch is 1 on one system and 120 on another.
            wheel: input::mouse_wheel().1.clamp(-1.0, 1.0),
            elapsed,
        }
    }

    pub fn report(&self, bindings: &mut InputBindings) {
        for control in self.pressed.union(&self.released) {
            let is_down = self.down.contains(control);
            // It may have gone both down and up in one frame.
            if self.pressed.contains(control) && self.released.contains(control) {
                bindings.set(control, (!is_down).into());
            }
            bindings.set(control, is_down.into());
        }
    }
}

/// The name that `KeyboardEvent.code` has for a key.
fn code(key: KeyCode) -> String {
    let name = format!("{key:?}");
    let sided = ["Left", "Right"]
        .into_iter()
        .find_map(|side| Some(format!("{}{side}", name.strip_prefix(side)?)));
    match (&*name, name.strip_prefix("Key")) {
        ("Left" | "Right" | "Up" | "Down", _) => format!("Arrow{name}"),
        (_, Some(digit)) => format!("Digit{digit}"),
        _ if name.len() == 1 => format!("Key{name}"),
        _ => sided.unwrap_or(name),
    }
}
