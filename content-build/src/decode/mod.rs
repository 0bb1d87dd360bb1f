//! Turns one value of JSON into bytes, as the model directs.
//!
//! The output starts as zeros, and a faulty value stays zero. Fields are visited in the schema's
//! order, so the pools do not depend on the order of keys.

mod blob;
mod containers;
mod decoder;
mod describe;
mod links;
mod mixed;
mod names;
mod operations;
mod outcome;
mod patches;
mod records;
mod references;
mod scalars;
mod scope;
mod text;

pub(crate) use blob::{BlobBuilder, seal};
pub(crate) use decoder::Decoder;
pub(crate) use names::{NameSet, Noun, UnreadNames, duplicate, text_order};
pub(crate) use operations::{DROP, ON_LISTS, ON_NUMBERS};
pub(crate) use outcome::outcome;
pub(crate) use patches::{Head, Part};
pub(crate) use records::{OuterKey, needed_fields};
pub(crate) use scalars::{choice, floats, integer, uuid_v4};
pub(crate) use scope::{Archetype, CachedIndex, Defaults, EntityIndex, Scope, keys_by_row};
