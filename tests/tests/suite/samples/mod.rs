//! The sample games.

mod arena;
mod content;
mod letters;
mod maze;
mod swarm;

const SWARM: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/swarm");
