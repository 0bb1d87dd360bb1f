//! The pack: a fixed header, then independently checksummed blobs and metadata, then a table of sections and the index.
//! `docs/pack-format.md` specifies it.

pub mod blobs;
mod cells;
pub mod changes;
pub mod editors;
mod error;
mod header;
mod metadata;
mod pools;
mod reader;
mod sections;
mod writer;

pub use cells::Cells;
pub use error::PackError;
pub use pools::Pools;
pub(crate) use pools::StoredPools;
pub use reader::{Archive, Backing};
pub use sections::IfUnknown;
pub(crate) use writer::BoundedBytes;
pub use writer::{MAX_BLOB, PackWriter, Sealed, TooLarge};

/// The version of the pack format that this build writes. It reads every earlier one too.
pub const FORMAT_VERSION: u32 = 2;
