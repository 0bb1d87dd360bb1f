//! What a player can do, and the keys that do it at first.

use precast::{Action, Game};

/// The axis to the right.
pub const MOVE_X: usize = 0;
/// The axis upwards. It also chooses in the menu.
pub const MOVE_Y: usize = 1;
/// The button that attacks for as long as it is held.
pub const ATTACK: usize = 0;
/// The button that opens and closes the menu.
pub const PAUSE: usize = 1;
/// The button that takes the menu's selected entry.
pub const CONFIRM: usize = 2;

pub(crate) fn declare(game: Game) -> Game {
    let game = game
        .action("move-x", Action::Axis(MOVE_X))
        .action("move-y", Action::Axis(MOVE_Y))
        .action("attack", Action::Button(ATTACK))
        .action("pause", Action::Button(PAUSE))
        .action("confirm", Action::Button(CONFIRM));
    let keys = [
        ("ArrowLeft", "move-x", -1.0),
        ("ArrowRight", "move-x", 1.0),
        ("ArrowDown", "move-y", -1.0),
        ("ArrowUp", "move-y", 1.0),
        ("KeyA", "move-x", -1.0),
        ("KeyD", "move-x", 1.0),
        ("KeyS", "move-y", -1.0),
        ("KeyW", "move-y", 1.0),
        ("Space", "attack", 1.0),
        ("Escape", "pause", 1.0),
        ("Enter", "confirm", 1.0),
    ];
    keys.into_iter().fold(game, |game, (key, action, scale)| game.bind(key, action, scale))
}
