//! Finds files, reads them as text, and turns JSON text into a tree and back.
//!
//! serde_json checks the syntax. A small scanner then walks the checked text, which gives what
//! serde cannot: the position of every token, duplicate keys, numbers exactly as written, and a
//! way to visit records in any order, one at a time.

mod comments;
pub(crate) mod conventions;
mod document;
mod encoding;
mod number;
mod read_ahead;
mod reader;
mod root;
mod scan;
mod spelling;
mod syntax;
mod tree;
mod writer;
pub(crate) mod xml;

pub(crate) use document::{Document, TileData, UnusableFile};
pub(crate) use encoding::decode_text;
pub(crate) use number::{parse_f32, parse_integer};
pub(crate) use read_ahead::{read_ahead, touch};
pub(crate) use reader::{Found, Reader, is_slug};
pub use root::Rewrite;
pub(crate) use root::{Root, WILDCARDS, unreadable};
pub(crate) use scan::Extent;
pub(crate) use tree::{JsonType, Node, Tree};
pub(crate) use writer::{JsonWriter, canonical, json_text, one_line};
pub use writer::{json_value, schema_json};
