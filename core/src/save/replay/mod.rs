//! What a replay holds. `docs/save-format.md` specifies it.
#![allow(missing_docs, reason = "rkyv derives fields that have none")]

mod version1;

use std::io;
use std::path::PathBuf;

use rkyv::rancor::Failure;
use rkyv::{Archive, Deserialize, Serialize};

use crate::fault::OutOfMemory;
use crate::save::envelope::{Envelope, Refusal, Section, check_sections};
use crate::save::format::{SavedControls, stored};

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

stored! {
    pub struct ReplayBlob {
        pub content: String,
        pub content_hash: [u8; 16],
        /// The ids of the layers that were mounted, from the lowest.
        pub layers: Vec<String>,
        pub tick_rate: u32,
        pub level: String,
        /// The state that it starts from, unless that is a fresh world of the level.
        pub save: Option<Vec<u8>>,
        /// In order. The first and the last mark where it starts and ends.
        pub entries: Vec<Entry>,
        /// What is too large for an entry, which names it by index.
        pub attachments: Vec<Vec<u8>>,
        pub sections: Vec<Section>,
    }

    #[derive(Clone, Copy, PartialEq)]
    pub struct Entry {
        /// How many ticks the engine had run.
        pub tick: u64,
        pub what: ReplayEvent,
    }

    /// One thing that a replay records. Levels are given by index, since playback uses the same content.
    #[derive(Clone, Copy, PartialEq)]
    pub enum ReplayEvent {
        /// A player's controls from now on. Presses and releases last only one tick.
        Controls { player: u32, controls: SavedControls },
        /// The engine's hash.
        Hash(u64),
        /// The first world began play.
        BeganPlay,
        /// The host paused or resumed the world.
        Paused(bool),
        /// The next tick ran although the world was paused.
        SingleStep,
        /// A tick failed.
        Faulted,
        Activated { level: u32 },
        /// The attachment lists the levels that were ready from now on, each as a `u32`.
        Prepared { levels: u32 },
        PreparingFailed,
        /// The host placed a level. The attachment is the pack of a restored record, which takes the number `level`.
        Placed { level: u32, restored: Option<u32>, instance: [u8; 16], offset: [f32; 3] },
        Removed { instance: [u8; 16] },
        CutShort(Cut),
    }

    /// Why a recording ended before it was finished.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    #[non_exhaustive]
    pub enum Cut {
        /// The host changed the world or the instance itself.
        Edited,
        /// Other content, or a save, was loaded.
        Reloaded,
        /// A checkpoint was restored that the recording does not lead to.
        RolledAway,
        /// `maintain` was not called for thousands of changes of input, or could not get memory.
        NoRoom,
        /// A system panicked.
        Panicked,
    }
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
