//! Saves that are loaded after the game's types or content have changed, and `diff`'s forecast of that.

mod content;
mod diff;
mod random_edits;
mod removed_items;
mod renames;
mod saved_text;

use precast::prelude::*;
use precast::{LoadError, Revision, Save};

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Post {
    height: u32,
}

#[derive(Clone, Copy, Kind)]
struct Pole(Post);

fn game() -> Game {
    Game::new("g").kind::<Pole>(0)
}

fn load_on(game: &Game, revision: Revision, save: &Save) -> Result<Engine, LoadError> {
    Engine::resume(game, revision, save, Limits::default())?.finish(&mut ())
}

fn notes(engine: &Engine) -> Vec<String> {
    engine.world().migrations().iter().map(ToString::to_string).collect()
}
mod version1_record;
