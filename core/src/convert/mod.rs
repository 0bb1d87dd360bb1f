//! Converts values from an older schema to the game's, by the names of their fields, variants and choices. Saves and
//! layers both outlive the schema that they were written with.
//!
//! What is written is always a value of the new shape, whatever bytes are given. The schema's ranges are not
//! applied, since they are about content and not about live values.

mod converter;
mod defaults;
mod error;
mod initial;
mod likeness;
pub(crate) mod scalars;

pub(crate) use converter::{Converter, FieldOutcome, predecessor};
pub(crate) use defaults::{Basis, Encoder, SpanItems, can_start_blank, encode_items};
pub(crate) use error::{ConvertError, INVALID, TYPE_CHANGED};
pub(crate) use likeness::{Likeness, keeps_target};
