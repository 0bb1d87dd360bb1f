//! The pack: a fixed header, then independently checksummed blobs, then their index.
//! `docs/pack-format.md` specifies it.

pub mod blobs;
mod error;
mod header;
mod reader;
mod writer;

pub use error::PackError;
pub use reader::{Archive, Backing};
pub(crate) use writer::BoundedBytes;
pub use writer::{MAX_BLOB, Sealed, TooLarge, Writer};

/// The version of the pack format that this build reads and writes.
pub const FORMAT_VERSION: u32 = 1;
