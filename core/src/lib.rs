//! What Precast's compiler and runtime agree on. Games use the `precast` crate instead.
//!
//! Each module uses only those before it:
//!
//! 1. [`determinism`]: maths and parallel loops that give the same bits everywhere.
//! 2. [`memory`]: fallible reservations.
//! 3. [`schema`]: a description of a game's data, and the plain Rust types that describe themselves in it.
//! 4. [`model`]: the schema with every name resolved and every byte placed.
//! 5. [`pack`]: the file format of content.
//! 6. `convert`: values from an older schema to the game's.
//! 7. [`catalog`]: a pack, verified against a model and read in place.
//! 8. [`layers`]: packs that change a base pack, merged into one catalog.
//! 9. [`values`]: values that come from outside, and paths to the fields inside one.
//! 10. [`storage`]: the columns that a level is copied into, in a table for each kind.
//! 11. [`save`]: saves and replays, the formats in which live state is kept.
//! 12. [`orders`]: typed commands from players, and the packets that carry them.
//!
//! This crate does no I/O, parses no JSON and starts no threads.

#[cfg(target_endian = "big")]
compile_error!("Precast reads packs in place, and they are little-endian");

pub mod catalog;
mod convert;
pub mod determinism;
pub mod fault;
pub mod layers;
pub mod memory;
pub mod model;
pub mod orders;
pub mod pack;
pub mod save;
pub mod schema;
pub mod storage;
pub mod values;

/// What the code that the derives write refers to.
#[doc(hidden)]
pub mod __private {
    pub use crate::catalog::Catalog;
    pub use crate::catalog::kind::{FieldVisitor, Kind};
    pub use crate::fault::Fault;
    pub use crate::schema::plain::layout::{
        Align, Aligned, Extent, RustField, assert_layout, is_pad,
    };
    pub use crate::schema::plain::*;
    pub use crate::schema::value::Value;
    pub use crate::schema::*;
}

// The derives name `precast`, which in this crate's own tests is this crate.
#[cfg(test)]
extern crate self as precast;
