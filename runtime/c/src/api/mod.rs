//! The exported functions, in a file for each topic. The header has them in this order, with their doc comments.

mod game;
mod rules;

mod content;
mod engine;
mod entities;
mod lists;
mod resources;
mod tick;

mod events;
mod math;
mod orders;
mod random;

mod collision;
mod grids;
mod neighbours;
mod placing;

mod checkpoints;
mod files;
mod inspector;
mod replays;
mod saves;
