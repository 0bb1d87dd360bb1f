//! The sample games.

mod arena;
mod content;
mod letters;
mod maze;
mod swarm;
