//! Live state by name, so that it outlasts changes to content and to the schema.
//!
//! A [`Saver`] copies a world's values and puts names in place of their references. A save carries the schema
//! that it was written with. A [`SaveLoader`] looks the names up in another catalog, and converts each value from
//! that schema to the game's, field by field.

mod arrays;
mod check;
mod demand;
mod difference;
mod dump;
mod entities;
mod envelope;
mod export;
mod followers;
pub mod format;
mod handles;
mod lists;
mod loader;
mod matching;
mod migration;
mod names;
mod reactions;
mod references;
pub mod replay;

mod saver;
mod sections;
mod spans;
mod steps;
mod update;
mod values;
mod version1;

use std::io;
use std::path::PathBuf;
use std::sync::Arc;

pub use demand::Demand;
pub use difference::Difference;
use format::{ArchivedSaveBlob, SaveBlob, SavedFields};
pub use loader::SaveLoader;
pub use migration::Migration;
use rkyv::rancor::Failure;
pub use saver::Saver;
pub use update::{PlayedGrids, Update};

use crate::catalog::Catalog;
use crate::fault::OutOfMemory;
use crate::model::Model;
use crate::pack::PackError;
use crate::save::envelope::{Envelope, Refusal, check_sections};
use crate::schema::Schema;
use crate::schema::tokens::{self, Token};

const ENVELOPE: Envelope = Envelope { magic: *b"PCSAVE\r\x1a", version: 2 };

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
    #[error("the save has format version {0}, and this build reads up to version {v}", v = ENVELOPE.version)]
    UnsupportedVersion(u32),
    /// It is from a newer build, and cannot be loaded without the section of this name.
    #[error("the save needs a newer build, which knows its section {0:?}")]
    UnknownSection(String),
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
    const BROKEN: Self = Self::Damaged("its structure is broken");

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
            Refusal::Section(name) => Self::UnknownSection(name),
            Refusal::Damaged(cause) => Self::Damaged(cause),
            Refusal::OutOfMemory(error) => error.into(),
        }
    }
}

/// A save in memory, which has been made or checked.
pub struct Saved {
    blob: SaveBlob,
    /// The model of the schema that the save was written with.
    model: Arc<Model>,
    /// For each of the blob's sections, its fields, unless it holds something else.
    sections: Vec<Option<SavedFields>>,
}

impl Saved {
    /// Whether a file's first bytes are those of a save.
    pub fn is_one(start: &[u8]) -> bool {
        start.starts_with(&ENVELOPE.magic)
    }

    /// Checks and reads a save's bytes.
    pub fn open(file: &[u8]) -> Result<Self, SaveError> {
        let (version, body) = ENVELOPE.open(file)?;
        let (mut blob, schema) = if version == 1 { version1::read(&body)? } else { read(&body)? };
        check_sections(&blob.sections)?;
        let model = Model::new(schema).map_err(|_| INVALID_SCHEMA)?;
        if version == 1 {
            version1::add_copies(&mut blob, &model)?;
        }
        check::check(&blob, &model).map_err(SaveError::Damaged)?;
        let sections = blob.sections.iter().map(|section| SavedFields::of_section(section, &model));
        Ok(Self { sections: sections.collect::<Result<_, _>>()?, blob, model: Arc::new(model) })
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

    /// The slot and generation that the entity with this number had, as in `3v1`.
    fn handle_name(&self, number: u32) -> Option<String> {
        let [slot, generation] = format::numbered(&self.blob.handles, number)?;
        Some(format!("{slot}v{generation}"))
    }

    /// How many entities are alive in it.
    pub fn living(&self) -> usize {
        self.blob.tables.iter().map(|table| table.rows as usize).sum()
    }

    /// About how much memory it holds.
    pub fn size(&self) -> usize {
        let SaveBlob { tables, handles, sections, levels, .. } = &self.blob;
        let columns = tables.iter().flat_map(|table| &table.columns);
        let columns = columns.map(|column| column.values.len() + size_of_val(&*column.untouched));
        // A section is held both as bytes and as fields.
        let sections = sections.iter().map(|section| 2 * section.bytes.len());
        let ids = levels.iter().map(|level| level.ids.ends.len() * size_of::<[u64; 4]>());
        columns.chain(sections).chain(ids).sum::<usize>() + size_of_val(&**handles)
    }

    /// The hash of the content that it was made with.
    pub fn content_hash(&self) -> u128 {
        u128::from_le_bytes(self.blob.content_hash)
    }

    /// The layers that it was made with, and the catalog lacks.
    fn missing_layers(&self, catalog: &Catalog) -> impl Iterator<Item = &str> {
        let layers = self.blob.layers.iter().map(String::as_str);
        layers.filter(|layer| catalog.layers().all(|mounted| mounted != *layer))
    }

    /// Adds the layers that are missing to a refusal, as its likeliest cause.
    pub fn blame_layers(&self, catalog: &Catalog, error: SaveError) -> SaveError {
        let missing = Vec::from_iter(self.missing_layers(catalog));
        let SaveError::Incompatible { what, cause } = &error else { return error };
        let (noun, verb) = match missing.len() {
            0 => return error,
            1 => ("layer", "is"),
            _ => ("layers", "are"),
        };
        let ids = missing.join("`, `");
        let cause =
            format!("{cause}; the save was made with the {noun} `{ids}`, which {verb} not mounted");
        SaveError::incompatible(what, cause)
    }
}

fn read(body: &[u8]) -> Result<(SaveBlob, Schema), SaveError> {
    let archived =
        rkyv::access::<ArchivedSaveBlob, Failure>(body).map_err(|_| SaveError::BROKEN)?;
    let schema = schema_of(&archived.schema)?;
    let blob = rkyv::deserialize::<_, Failure>(archived).map_err(|_| SaveError::BROKEN)?;
    Ok((blob, schema))
}

const INVALID_SCHEMA: SaveError = SaveError::Damaged("its schema is not valid");

fn schema_of(tokens: &[rkyv::Archived<Token>]) -> Result<Schema, SaveError> {
    let (_, value) = tokens::rebuild(&mut tokens.iter(), 0).ok_or(INVALID_SCHEMA)?;
    Schema::from_value(&value).map_err(|_| INVALID_SCHEMA)
}
