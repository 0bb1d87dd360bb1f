//! What Precast's compiler and runtime agree on. Games use the `precast` crate instead.
//!
//! The modules, in the order that data flows through them:
//!
//! 1. [`schema`]: a description of a game's data, as data.
//! 2. [`plain`]: the types that game data is made of, which describe themselves in those terms.
//! 3. [`model`]: the schema with every name resolved and every byte placed.
//! 4. [`pack`]: the file format, which [`author`] writes from Rust values.
//! 5. [`catalog`]: a pack and its layers, verified against a model, and read in place.
//! 6. [`storage`]: the columns that a level is copied into, in a table for each [`kind`].
//! 7. [`save`] and [`replay`]: the formats in which live state is kept.
//!
//! This crate does no I/O, parses no JSON and starts no threads.

#[cfg(target_endian = "big")]
compile_error!("Precast reads packs in place, and they are little-endian");

pub mod author;
pub mod catalog;
mod envelope;
pub mod fault;
pub mod finding;
pub mod float_mode;
pub mod identity;
pub mod kind;
pub mod math;
pub mod memory;
pub mod model;
pub mod pack;
pub mod parallel;
pub mod plain;
pub mod random;
pub mod replay;
pub mod restore;
pub mod save;
pub mod schema;
mod simd;
pub mod storage;
mod type_map;
pub mod value;

/// What the code that the derives write refers to.
#[doc(hidden)]
pub mod __private {
    pub use crate::catalog::Catalog;
    pub use crate::fault::Fault;
    pub use crate::kind::{FieldVisitor, Kind};
    pub use crate::plain::layout::{Align, Aligned, Extent, Placed, assert_layout, is_pad};
    pub use crate::plain::*;
    pub use crate::schema::*;
    pub use crate::value::Value;
}

// The derives name `precast`, which in this crate's own tests is this crate.
#[cfg(test)]
extern crate self as precast;
