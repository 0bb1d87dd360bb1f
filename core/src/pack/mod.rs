//! The pack: a fixed header, then independently checksummed blobs, then their index.
//! `docs/pack-format.md` specifies it.

pub mod blobs;
mod error;
mod header;
mod reader;
mod writer;

pub use error::PackError;
pub use header::FORMAT_VERSION;
pub use reader::{Archive, Backing};
pub(crate) use writer::BoundedBytes;
pub use writer::{MAX_BLOB, Sealed, TooLarge, Writer};
