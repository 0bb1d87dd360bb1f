//! Saves and replays as a host holds them, in memory, as bytes and as files, and the recorder that makes a replay.

mod recorder;
pub(crate) mod recording;
mod replay;
mod save;

pub(crate) use recorder::{Recorder, RecordingPositions};
pub use replay::Replay;
pub use save::Save;
