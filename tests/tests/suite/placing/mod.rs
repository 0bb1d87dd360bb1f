//! Adding a level's entities to a world that is already running.

mod levels;
mod restore;
