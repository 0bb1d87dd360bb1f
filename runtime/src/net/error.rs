//! Why netplay stops.

use precast_core::fault::OutOfMemory;
use precast_core::save::SaveError;

use crate::engine::CheckpointError;
use crate::error::{FrameError, LoadError};

/// Why a networked game could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// The engine could not roll back as far as the session may ask.
    #[error("netplay needs `Limits::checkpoints({0})` or more")]
    TooFewCheckpoints(usize),
    /// Input would wait for more ticks than a message has room for.
    #[error("input can wait for {0} ticks at most")]
    TooMuchDelay(usize),
    /// The session has no local player or several, or too many players.
    #[error("netplay needs one local player, one other at most, and `Limits::players` for both")]
    InvalidPlayers,
    /// The peers' worlds differ.
    #[error(
        "the peers differ after {frame} frames; look for the cause with `run --rollback` and `desync`"
    )]
    #[non_exhaustive]
    Desync {
        /// Counted from the start of the session.
        frame: i32,
    },
    /// The host has other content or other mods.
    #[error("the host has other content or other mods")]
    OtherContent,
    /// The host did not send its game.
    #[error("the host sent no game; it may have a guest already")]
    Refused,
    /// A system faulted, in a tick that no rollback can undo.
    #[error(transparent)]
    Frame(#[from] FrameError),
    /// The next level, or the host's game, could not be loaded.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The game could not be saved for a guest, or what the host sent is no save.
    #[error(transparent)]
    Save(#[from] SaveError),
    /// The world was replaced from outside the session.
    #[error(transparent)]
    Checkpoint(#[from] CheckpointError),
    /// There is no memory for the session.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// ggrs refused.
    #[error(transparent)]
    Ggrs(#[from] ggrs::GgrsError),
    /// A socket failed.
    #[error(transparent)]
    Io(#[from] std::io::Error),
}
