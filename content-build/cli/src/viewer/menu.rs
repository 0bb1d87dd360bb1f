//! The menu that Esc opens.

use macroquad::input::{KeyCode, is_key_pressed};

use crate::canvas::Canvas;

#[derive(Clone, Copy, Debug)]
pub(super) enum Entry {
    Resume,
    Restart,
    Save,
    Load,
    Quit,
}

pub(super) struct Menu {
    entries: &'static [Entry],
    selected: usize,
}

impl Menu {
    /// One peer cannot replace the world, and only a game's own binary knows all that its saves hold.
    pub fn new(is_networked: bool, can_save: bool) -> Self {
        use Entry::*;
        let entries: &[_] = match (is_networked, can_save) {
            (true, true) => &[Resume, Save, Quit],
            (true, false) => &[Resume, Quit],
            (false, true) => &[Resume, Restart, Save, Load, Quit],
            (false, false) => &[Resume, Restart, Quit],
        };
        Self { entries, selected: 0 }
    }

    /// Moves the selection by the arrow keys, and returns it if Enter was pressed.
    pub fn choose(&mut self) -> Option<Entry> {
        let count = self.entries.len();
        let step = usize::from(is_key_pressed(KeyCode::Down))
            + (count - 1) * usize::from(is_key_pressed(KeyCode::Up));
        self.selected = (self.selected + step) % count;
        is_key_pressed(KeyCode::Enter).then_some(self.entries[self.selected])
    }

    pub fn draw(&self, title: &str, canvas: &mut Canvas<'_>) {
        let names = Vec::from_iter(self.entries.iter().map(|entry| format!("{entry:?}")));
        canvas.menu(title, &Vec::from_iter(names.iter().map(String::as_str)), self.selected);
    }
}
