//! Why opening, loading or running failed.

use std::io;
use std::path::PathBuf;

use precast_core::fault::{Fault, OutOfMemory};
use precast_core::finding::Finding;
use precast_core::pack::PackError;
use precast_core::storage::StoreError;

/// Why a pack file could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum OpenError {
    /// The file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    /// The file is not a whole pack.
    #[error(transparent)]
    Pack(#[from] PackError),
}

/// A game's types do not make a valid schema, as when two of them have one id.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("the game's types do not make a valid schema: {}", .0.iter().map(|finding| finding.message.as_str()).collect::<Vec<_>>().join("; "))]
pub struct SchemaError(pub(crate) Vec<Finding>);

/// Why no world was built. A world that was already running is untouched.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum LoadError {
    #[error(transparent)]
    Schema(#[from] SchemaError),
    #[error(transparent)]
    Pack(#[from] PackError),
    #[error(transparent)]
    Capacity(StoreError),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    #[error("the pack has no level `{0}`")]
    UnknownLevel(String),
    #[error("the pack names no start level; set `start` in precast.json, or choose a level")]
    NoStartLevel,
    #[error("the revision was made for another `Game`")]
    OtherGame,
    /// A kind's recipe refused the entity with this authored id.
    #[error("the recipe of `{kind}` refused entity `{entity}`: {cause}")]
    Recipe { kind: &'static str, entity: String, cause: Fault },
    /// The game's `populate` step failed.
    #[error("could not populate the level: {0}")]
    Populate(Fault),
    #[error("could not start a worker thread: {0}")]
    Threads(io::Error),
}

impl From<StoreError> for LoadError {
    fn from(error: StoreError) -> Self {
        if let StoreError::OutOfMemory(error) = error {
            error.into()
        } else {
            Self::Capacity(error)
        }
    }
}

/// Why a frame or a step stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FrameError {
    /// A system returned a fault. That tick's events, spawns and despawns were dropped; what it
    /// wrote to components stands. The world can be read, and ticks no more until it is replaced.
    #[error("system `{system}` failed in tick {tick}: {cause}")]
    Faulted { system: &'static str, tick: u64, cause: Fault },
    /// No tick ran, and the world is unharmed.
    #[error(
        "there is input for {given} players, and room for {capacity}; raise it with `Limits::players`"
    )]
    TooManyPlayers { given: usize, capacity: usize },
}
