//! Checks and reads the file of a replay, and writes one.

mod format;
mod version1;

use std::io;
use std::path::PathBuf;

pub use format::{Cut, Entry, ReplayBlob, ReplayEvent};
use rkyv::rancor::Failure;

use crate::fault::OutOfMemory;
use crate::save::envelope::{Envelope, Refusal, check_sections};

const ENVELOPE: Envelope = Envelope { magic: *b"PCPLAY\r\x1a", version: 2 };

/// The most ticks between two hashes. It bounds how long a file of a given size can run.
pub const MOST_BETWEEN_HASHES: u32 = 1 << 16;

/// Why a replay could not be stored or opened.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum ReplayError {
    /// Its file could not be read or written.
    #[error("{}: {cause}", path.display())]
    Io {
        /// The file.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The bytes are of some other sort.
    #[error("this is not a Precast replay")]
    NotAReplay,
    /// It is from a newer build.
    #[error("the replay has format version {0}, and this build reads up to version {v}", v = ENVELOPE.version)]
    UnsupportedVersion(u32),
    /// It is from a newer build, and cannot be played without the section of this name.
    #[error("the replay needs a newer build, which knows its section {0:?}")]
    UnknownSection(String),
    /// It is cut short or changed.
    #[error("the replay is damaged: {0}")]
    Damaged(&'static str),
    /// The format cannot hold the recording.
    #[error("the replay would take more than 2 GiB")]
    TooLarge,
    /// The system refused memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl From<Refusal> for ReplayError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Foreign => Self::NotAReplay,
            Refusal::Version(version) => Self::UnsupportedVersion(version),
            Refusal::Section(name) => Self::UnknownSection(name),
            Refusal::Damaged(cause) => Self::Damaged(cause),
            Refusal::OutOfMemory(error) => error.into(),
        }
    }
}

impl ReplayBlob {
    /// Whether a file's first bytes are those of a replay.
    pub fn is_one(start: &[u8]) -> bool {
        start.starts_with(&ENVELOPE.magic)
    }

    /// Checks a file, and reads all of it.
    pub fn open(file: &[u8]) -> Result<Self, ReplayError> {
        let blob = match ENVELOPE.open(file)? {
            (1, body) => version1::read(&body),
            (_, body) => rkyv::from_bytes::<Self, Failure>(&body),
        };
        let blob = blob.map_err(|_| ReplayError::Damaged("its structure is broken"))?;
        check_sections(&blob.sections)?;
        let is_in_order = !blob.entries.is_empty()
            && blob.entries.is_sorted_by(|a, b| {
                b.tick.checked_sub(a.tick).is_some_and(|gap| gap <= MOST_BETWEEN_HASHES.into())
            });
        is_in_order.then_some(blob).ok_or(ReplayError::Damaged("its ticks are out of order"))
    }

    /// The bytes of its file.
    pub fn to_bytes(&self) -> Result<Vec<u8>, ReplayError> {
        ENVELOPE.seal(self).ok_or(ReplayError::TooLarge)
    }
}
