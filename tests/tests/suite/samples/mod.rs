//! The sample games.

mod arena;
mod content;
mod letters;
mod maze;
mod siege;
mod swarm;
