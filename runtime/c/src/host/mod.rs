//! What the handles of a game, content and an engine stand for.

pub mod declared;
pub mod running;
