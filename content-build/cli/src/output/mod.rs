//! What a verb prints, as text or as JSON, and the guard that keeps it from printing what it read from a changed pack.

mod console;
mod failure;
pub(crate) mod mapped;
mod text;
mod written;

pub(crate) use console::{Console, Format};
pub(crate) use failure::{Failure, refused_load, refused_replay};
pub(crate) use text::{grouped, shortened, size, table};
pub(crate) use written::{OutputFile, Written};
