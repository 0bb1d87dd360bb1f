//! Live state by name, so that it outlasts changes to content and to the schema.
//!
//! A [`Saver`] copies a world's values and puts names in place of their references. A save carries the schema
//! that it was written with. A [`Reviver`] looks the names up in another catalog, and converts each value from
//! that schema to the game's, field by field.

mod check;
mod difference;
mod entities;
mod export;
pub mod format;
mod handles;
mod migration;
mod names;
mod references;
mod revive;
mod saver;
mod spans;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub use difference::Difference;
use format::{ArchivedSaveBlob, SaveBlob};
pub use migration::Migration;
pub use revive::Reviver;
use rkyv::rancor::Failure;
pub use saver::Saver;

use crate::envelope::{Envelope, Refusal};
use crate::fault::OutOfMemory;
use crate::model::Model;
use crate::pack::PackError;
use crate::schema::{Schema, tokens};

const ENVELOPE: Envelope = Envelope { magic: *b"PCSAVE\r\x1a", version: 1 };

/// Why a save could not be made, stored, opened or loaded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum SaveError {
    /// Its file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The bytes are of some other sort.
    #[error("this is not a Precast save")]
    NotASave,
    /// It is from a newer build.
    #[error("the save has format version {0}, and this build reads version {v}", v = ENVELOPE.version)]
    UnsupportedVersion(u32),
    /// It is cut short or changed.
    #[error("the save is damaged: {0}")]
    Damaged(&'static str),
    /// Its schema has this id, which is not the game's.
    #[error("the save is of another game, `{0}`")]
    OtherGame(String),
    /// A part of it has no place in today's game or content.
    #[error("cannot carry over {what}: {cause}")]
    #[non_exhaustive]
    Incompatible {
        /// The part.
        what: String,
        /// Why it has no place.
        cause: String,
    },
    /// A world that has faulted is halfway through a tick.
    #[error("the world has faulted, and cannot be saved")]
    Faulted,
    /// The format cannot hold the world.
    #[error("the save would take more than 2 GiB")]
    TooLarge,
    /// A part of the pack that it needs is damaged.
    #[error(transparent)]
    Pack(#[from] PackError),
    /// The system refused memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl SaveError {
    #[doc(hidden)]
    pub fn incompatible(what: impl ToString, cause: impl ToString) -> Self {
        Self::Incompatible { what: what.to_string(), cause: cause.to_string() }
    }
}

impl From<Refusal> for SaveError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Foreign => Self::NotASave,
            Refusal::Version(version) => Self::UnsupportedVersion(version),
            Refusal::Damaged(cause) => Self::Damaged(cause),
            Refusal::OutOfMemory(error) => error.into(),
        }
    }
}

/// A save whose parts agree with one another.
pub struct Saved {
    blob: SaveBlob,
    /// Of its own schema.
    model: Arc<Model>,
}

impl Saved {
    /// Whether a file starts as a save does.
    pub fn is_one(start: &[u8]) -> bool {
        start.starts_with(&ENVELOPE.magic)
    }

    /// Checks and reads a save's bytes.
    pub fn open(file: &[u8]) -> Result<Self, SaveError> {
        const BROKEN: SaveError = SaveError::Damaged("its structure is broken");
        let body = ENVELOPE.open(file)?;
        let archived = rkyv::access::<ArchivedSaveBlob, Failure>(&body).map_err(|_| BROKEN)?;
        let schema = tokens::rebuild(&mut archived.schema.iter(), 0)
            .and_then(|(_, value)| Schema::from_value(&value).ok());
        let model = schema
            .and_then(|schema| Model::new(schema).ok())
            .ok_or(SaveError::Damaged("its schema is not valid"))?;
        let blob = rkyv::deserialize::<_, Failure>(archived).map_err(|_| BROKEN)?;
        check::check(&blob, &model).map_err(SaveError::Damaged)?;
        Ok(Self { blob, model: Arc::new(model) })
    }

    /// Its file's bytes.
    pub fn to_bytes(&self) -> Result<Vec<u8>, SaveError> {
        ENVELOPE.seal(&self.blob).ok_or(SaveError::TooLarge)
    }

    /// What it holds.
    pub fn blob(&self) -> &SaveBlob {
        &self.blob
    }

    /// The id of its world's level.
    pub fn level(&self) -> &str {
        self.level_id(self.blob.instances[0].level)
    }

    fn level_id(&self, number: u32) -> &str {
        format::numbered(&self.blob.levels, number).map_or("", |level| &level.id)
    }

    /// How many entities are alive in it.
    pub fn living(&self) -> usize {
        self.blob.tables.iter().map(|table| table.rows as usize).sum()
    }

    /// The hash of the content that it was made with.
    pub fn content_hash(&self) -> u128 {
        u128::from_le_bytes(self.blob.content_hash)
    }
}
