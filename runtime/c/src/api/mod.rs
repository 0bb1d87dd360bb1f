//! The exported functions, in a file for each type of handle. Their doc comments are those of the header.

mod content;
mod engine;
mod game;
mod tick;
