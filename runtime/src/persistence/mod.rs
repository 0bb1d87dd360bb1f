//! Saves and replays as a host holds them: in memory, as bytes, and as files.

mod replay;
mod save;

pub use replay::Replay;
pub use save::Save;
