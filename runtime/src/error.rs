//! Why opening, loading or running failed.

use std::io;
use std::path::PathBuf;

use precast_core::fault::{Fault, OutOfMemory};
use precast_core::finding::Finding;
use precast_core::pack::PackError;
use precast_core::save::SaveError;
use precast_core::storage::StoreError;

use crate::NamedFault;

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
    /// The pack's file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Io { path: PathBuf, cause: io::Error },
    #[error(transparent)]
    Pack(PackError),
    #[error(transparent)]
    Capacity(StoreError),
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The new world and all that is in memory already would take at least `needed` bytes.
    #[error(
        "the next world needs at least {needed} bytes with what is loaded already, and the budget is {budget}; raise it with `Limits::memory`"
    )]
    OverBudget { needed: usize, budget: usize },
    /// The host could not prepare an asset that is not optional.
    #[error("could not prepare the asset `{key}`: {cause}")]
    Asset { key: String, cause: String },
    /// The game holds an asset, or has a cue for it, that is not in the pack.
    #[error("the pack has no asset `{0}`")]
    UnknownAsset(String),
    /// [`Assets::admit`](crate::Assets::admit) refused the world.
    #[error("the host has no room for the world: {0}")]
    NotAdmitted(String),
    #[error("the pack has no level `{0}`")]
    UnknownLevel(String),
    #[error("no layer `{0}` is mounted")]
    UnknownLayer(String),
    #[error("the pack names no start level; set `start` in precast.json, or choose a level")]
    NoStartLevel,
    #[error("the revision was made for another `Game`")]
    OtherGame,
    /// A kind's recipe refused the entity with this authored id.
    #[error("the recipe of `{kind}` refused entity `{entity}`: {cause}")]
    Recipe { kind: &'static str, entity: String, cause: Fault },
    /// The game's `populate` step failed.
    #[error("could not populate the level: {0}")]
    Populate(NamedFault),
    /// One of the game's invariants does not hold in the new world.
    #[error("the world breaks the invariant `{name}`: {cause}")]
    Invariant { name: &'static str, cause: NamedFault },
    /// A level that was to be prepared for placing has a fault that would show only once placed.
    #[error("the level `{level}` cannot be placed: {cause}")]
    Unplaceable { level: String, cause: NamedFault },
    /// A [`Startup`](crate::Startup) was used again after its load had ended.
    #[error("the first load has failed already")]
    Abandoned,
    /// A save could not be carried over.
    #[error(transparent)]
    Save(SaveError),
    #[error("could not start a worker thread: {0}")]
    Threads(io::Error),
}

impl From<OpenError> for LoadError {
    fn from(error: OpenError) -> Self {
        match error {
            OpenError::Io { path, cause } => Self::Io { path, cause },
            OpenError::Pack(error) => error.into(),
        }
    }
}

impl From<PackError> for LoadError {
    fn from(error: PackError) -> Self {
        if let PackError::OutOfMemory(error) = error { error.into() } else { Self::Pack(error) }
    }
}

impl From<SaveError> for LoadError {
    fn from(error: SaveError) -> Self {
        match error {
            SaveError::Pack(error) => error.into(),
            SaveError::OutOfMemory(error) => error.into(),
            error => Self::Save(error),
        }
    }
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
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum FrameError {
    /// A system returned a fault. That tick's events, spawns and despawns were dropped; what it
    /// wrote to components stands. The world can be read, and ticks no more until it is replaced.
    #[error("system `{system}` failed in tick {tick}: {cause}")]
    Faulted { system: &'static str, tick: u64, cause: NamedFault },
    /// No tick ran, and the world is unharmed.
    #[error(
        "there is input for {given} players, and room for {capacity}; raise it with `Limits::players`"
    )]
    TooManyPlayers { given: usize, capacity: usize },
}

/// Why a call that both loads and plays stopped.
#[derive(Debug, thiserror::Error)]
pub enum AdvanceError {
    /// The next world could not be loaded, and the old one is still there.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// A system faulted.
    #[error(transparent)]
    Frame(#[from] FrameError),
}

/// Why the host could not place a level. The world is as it was.
#[derive(Debug, thiserror::Error)]
pub enum PlaceError {
    /// The level could not be prepared.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The world would not take it.
    #[error(transparent)]
    Refused(#[from] NamedFault),
}
