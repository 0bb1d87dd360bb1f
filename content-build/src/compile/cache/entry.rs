//! What the cache keeps of one file of levels or one table, besides the blobs.

use std::hash::{Hash, Hasher};

use precast_core::pack::blobs::Names;
use precast_core::pack::changes::Family;
use precast_core::pack::editors::WorldPlace;
use rkyv::api::high::{HighDeserializer, HighValidator};
use rkyv::bytecheck::CheckBytes;
use rkyv::rancor::Failure;
use rkyv::util::AlignedVec;
use rkyv::{Archive, Deserialize, Serialize};
use twox_hash::XxHash3_128;

use crate::decode::Archetype;

#[derive(Archive, Serialize, Deserialize)]
pub(super) struct Entry {
    pub needs: Needs,
    pub costs: Costs,
    pub contents: Contents,
}

/// The entry is right for any build of which all this is true.
#[derive(Archive, Serialize, Deserialize)]
pub(super) struct Needs {
    /// The hash of the program, the project, the schema, the limits, and how the project lists the file or the table.
    pub recipe: u128,
    pub files: Vec<(String, Option<u128>)>,
    pub projects: Option<Vec<String>>,
    /// The hash of the names of all levels, assets and definitions, whose numbers the blobs hold.
    pub names: u128,
    /// Each level that a far link leads into, and the hash of its entities' ids and archetypes.
    pub linked_levels: Vec<(u32, u128)>,
}

/// What the work counted against the limits.
#[derive(Archive, Serialize, Deserialize)]
pub(super) struct Costs {
    pub marks: Vec<u64>,
    pub cells: u64,
    pub source_bytes: u64,
    /// Which build did the work, and what all the work of that build expanded to.
    pub expansion: (u128, u64),
}

#[derive(Archive, Serialize, Deserialize)]
pub(super) enum Contents {
    /// The blobs are those of each level in turn.
    Levels {
        levels: Vec<LevelEntry>,
        /// The JSON of their records in the table `level`.
        records: Vec<String>,
        /// The table and row of each definition that they refer to.
        definitions: Vec<(u32, u32)>,
    },
    Table(TableEntry),
}

/// Its blobs are the level's, that of its ids and, if it is from an editor, its scene's and its tilesets'.
#[derive(Archive, Serialize, Deserialize)]
pub(super) struct LevelEntry {
    pub id: String,
    pub document: [u8; 16],
    pub archetypes: Vec<Archetype>,
    /// For each entity, its index in `archetypes`, as bytes.
    pub archetype_of: Vec<u8>,
    pub entities_hash: u128,
    /// For a level from an editor, how many tilesets it has, and where it lies.
    pub editor: Option<(u32, Option<WorldPlace>)>,
}

#[derive(Archive, Serialize, Deserialize)]
pub(super) struct TableEntry {
    pub keys: Names,
    pub rows: u32,
    pub family: Option<Family>,
}

/// The value that some bytes hold, wherever they lie.
pub(super) fn archived<T>(bytes: &[u8]) -> Option<T>
where
    T: Archive,
    T::Archived:
        for<'a> CheckBytes<HighValidator<'a, Failure>> + Deserialize<T, HighDeserializer<Failure>>,
{
    let mut aligned = AlignedVec::<16>::new();
    aligned.extend_from_slice(bytes);
    rkyv::from_bytes::<T, Failure>(&aligned).ok()
}

/// A hash that is the same in every run of one program.
pub(super) fn hash_of(value: impl Hash) -> u128 {
    struct Wide(XxHash3_128);
    impl Hasher for Wide {
        fn write(&mut self, bytes: &[u8]) {
            self.0.write(bytes);
        }

        fn finish(&self) -> u64 {
            self.0.finish_128() as u64
        }
    }
    let mut hasher = Wide(XxHash3_128::new());
    value.hash(&mut hasher);
    hasher.0.finish_128()
}
