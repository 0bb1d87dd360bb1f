//! Why opening, loading or running failed.

use std::path::PathBuf;
use std::{fmt, io};

use precast_core::fault::{Fault, OutOfMemory};
use precast_core::pack::PackError;
use precast_core::save::SaveError;
use precast_core::schema::finding::Finding;
use precast_core::schema::plain::SmallText;
use precast_core::storage::CapacityError;

/// Why a pack file could not be opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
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
pub enum LoadError {
    /// The game's types are at fault.
    #[error(transparent)]
    Schema(#[from] SchemaError),
    /// The pack's file could not be read.
    #[error("cannot read {}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The pack is damaged, or is not for this game.
    #[error(transparent)]
    Pack(PackError),
    /// A kind's capacity does not suit the level.
    #[error(transparent)]
    Capacity(CapacityError),
    /// The system refused memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
    /// The new world and all that is in memory already would take at least `needed` bytes.
    #[error(
        "the next world needs at least {needed} bytes with what is loaded already, and the budget is {budget}; raise it with `Limits::memory`"
    )]
    #[non_exhaustive]
    OverBudget {
        /// The least that would be needed, in bytes.
        needed: usize,
        /// What `Limits::memory` allows.
        budget: usize,
    },
    /// The host could not prepare an asset that is not optional.
    #[error("could not prepare the asset `{key}`: {cause}")]
    #[non_exhaustive]
    Asset {
        /// The asset's key.
        key: String,
        /// What the host said.
        cause: String,
    },
    /// The game holds an asset, or has a cue for it, that is not in the pack.
    #[error("the pack has no asset `{0}`")]
    UnknownAsset(String),
    /// [`Assets::admit`](crate::Assets::admit) refused the world.
    #[error("the host has no room for the world: {0}")]
    NotAdmitted(String),
    /// No level has this id.
    #[error("the pack has no level `{0}`")]
    UnknownLevel(String),
    /// No mounted layer has this id.
    #[error("no layer `{0}` is mounted")]
    UnknownLayer(String),
    /// No level was named, by the call or by the pack.
    #[error("the pack names no start level; set `start` in precast.json, or choose a level")]
    NoStartLevel,
    /// A revision serves only the `Game` that it was made for, and its clones.
    #[error("the revision was made for another `Game`; build the game once, and clone it")]
    OtherGame,
    /// A kind's recipe refused the entity with this authored id.
    #[error("the recipe of `{kind}` refused entity `{entity}`: {cause}")]
    #[non_exhaustive]
    Recipe {
        /// The kind's id.
        kind: &'static str,
        /// The entity's id.
        entity: String,
        /// What the recipe returned.
        cause: Fault,
    },
    /// A field of a runtime component has no value to start with, such as a `Def` that no default or recipe sets.
    #[error("`{field}` of entity `{entity}` has no value: {cause}")]
    #[non_exhaustive]
    Unset {
        /// The entity's id.
        entity: String,
        /// The ids of the component and its field, with a dot between.
        field: String,
        /// Why it has none.
        cause: &'static str,
    },
    /// A component that `follows` a definition has a field to which a spawn can give no value.
    #[error("`{field}` cannot be spawned from a definition: {cause}")]
    #[non_exhaustive]
    NoDefault {
        /// The ids of the component and its field, with a dot between.
        field: String,
        /// Why it can have none.
        cause: &'static str,
    },
    /// [`Engine::empty`](crate::Engine::empty) cannot serve this game.
    #[error(
        "the game's schema or rules do not allow an empty level; make a pack with `Game::pack_builder`"
    )]
    NeedsContent,
    /// The game's `populate` step failed.
    #[error("could not populate the level: {0}")]
    Populate(NamedFault),
    /// One of the game's invariants does not hold in the new world.
    #[error("the world breaks the invariant `{name}`: {cause}")]
    #[non_exhaustive]
    Invariant {
        /// The invariant's path.
        name: &'static str,
        /// What it returned.
        cause: NamedFault,
    },
    /// A level that was to be prepared for placing has a fault that would show only once placed.
    #[error("the level `{level}` cannot be placed: {cause}")]
    #[non_exhaustive]
    Unplaceable {
        /// The level's id.
        level: String,
        /// The fault.
        cause: NamedFault,
    },
    /// A [`Startup`](crate::Startup) was used again after its load had ended.
    #[error("the first load has failed already")]
    Abandoned,
    /// A save could not be carried over.
    #[error(transparent)]
    Save(SaveError),
    /// The system refused a thread.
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

impl From<CapacityError> for LoadError {
    fn from(error: CapacityError) -> Self {
        match error {
            CapacityError::OutOfMemory(error) => error.into(),
            error => Self::Capacity(error),
        }
    }
}

/// Why a frame or a step stopped.
#[derive(Clone, Copy, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum FrameError {
    /// A system returned a fault. That tick's events, spawns and despawns were dropped; what it
    /// wrote to components stands. The world can be read, and ticks no more until it is replaced.
    #[error("system `{system}` failed in tick {tick}: {cause}")]
    #[non_exhaustive]
    Faulted {
        /// The system's path.
        system: &'static str,
        /// The world's count of ticks.
        tick: u64,
        /// What it returned.
        cause: NamedFault,
    },
    /// No tick ran, and the world is unharmed.
    #[error(
        "there is input for {given} players, and room for {capacity}; raise it with `Limits::players`"
    )]
    TooManyPlayers {
        /// How many inputs there were.
        given: usize,
        /// What `Limits::players` allows.
        capacity: usize,
    },
}

/// Why a call that both loads and plays stopped.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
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
#[non_exhaustive]
pub enum PlaceError {
    /// The level could not be prepared.
    #[error(transparent)]
    Load(#[from] LoadError),
    /// The world refused the copy, as when a pool is full.
    #[error(transparent)]
    Refused(#[from] NamedFault),
}

/// How much of an id a `NamedFault` keeps. More would take an error past 128 bytes, and clippy would then object
/// to a game returning it.
const ID_BYTES: usize = 47;

/// A fault, and the authored id of the entity that it concerns, if it has one.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct NamedFault {
    fault: Fault,
    id: SmallText<ID_BYTES>,
}

impl NamedFault {
    pub(crate) fn with_id(fault: Fault, id: Option<&str>) -> Self {
        Self { fault, id: SmallText::shortened(id.unwrap_or_default()) }
    }

    /// What went wrong.
    pub fn fault(&self) -> Fault {
        self.fault
    }

    /// The authored id. One of more than 47 bytes is cut short, and ends in `…`.
    pub fn id(&self) -> Option<&str> {
        Some(&*self.id).filter(|id| !id.is_empty())
    }
}

impl fmt::Display for NamedFault {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self.fault.entity().zip(self.id()) {
            Some((entity, id)) => {
                write!(f, "{} ({entity:?} is `{}`)", self.fault, id.escape_debug())
            }
            None => self.fault.fmt(f),
        }
    }
}

impl std::error::Error for NamedFault {}
