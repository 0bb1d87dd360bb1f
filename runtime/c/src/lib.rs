//! Precast's runtime for C and C++. `docs/c.md` explains it, and `include/precast.h` is generated from this crate.
//!
//! A handle is a number that is looked up and never reused, so a stale one is an error. Every call goes through
//! `status::guard`, which turns an error or a panic into a status and a message. A pointer argument is an `Option`
//! of a reference wherever it can be, so null is an error too.

// Exporting a name is unsafe. What a caller must uphold is the same for every function, and is in the docs.
#![allow(unsafe_code, clippy::missing_safety_doc)]

mod arguments;
mod content;
mod engine;
mod game;
mod handles;
mod status;
mod systems;
mod tick;
mod types;
