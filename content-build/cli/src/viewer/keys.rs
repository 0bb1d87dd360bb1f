//! The keyboard.

use macroquad::input::{KeyCode, get_keys_pressed, get_keys_released, is_key_down, is_key_pressed};
use precast::InputBindings;

/// Reports keys by the names of the web's `KeyboardEvent.code`, so that a game's bindings serve in a browser too.
pub(super) fn report(bindings: &mut InputBindings) {
    let (pressed, released) = (get_keys_pressed(), get_keys_released());
    for &key in pressed.union(&released) {
        // A key may have gone both down and up in one frame.
        if pressed.contains(&key) && released.contains(&key) {
            bindings.set(&code(key), (!is_key_down(key)).into());
        }
        bindings.set(&code(key), is_key_down(key).into());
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

/// Moves a menu's selection by the arrow keys, and returns it if Enter was pressed.
pub(super) fn choose(selected: &mut usize, entries: usize) -> Option<usize> {
    let step = usize::from(is_key_pressed(KeyCode::Down))
        + (entries - 1) * usize::from(is_key_pressed(KeyCode::Up));
    *selected = (*selected + step) % entries;
    is_key_pressed(KeyCode::Enter).then_some(*selected)
}
