//! Compiles a whole project to a pack.
//!
//! `compiler` reads the `project`, the `schema` and the other `inputs`. `assemble` then makes two
//! passes. The first learns every name and sorts each set of names. The second decodes records in
//! that order, straight into their final place, so references in any direction resolve at once and
//! the order of files and records leaves no trace. Last, `pack` joins the blobs, and the
//! game's `rules` check the result. The `cache` stands in for both passes over what has not changed.

mod assemble;
mod assembled;
mod assets;
mod cache;
mod compiler;
mod defaults;
mod definitions;
mod editors;
mod family;
mod inputs;
mod keys;
mod layer;
pub(crate) mod level;
mod listing;
mod pack;
mod parallel;
mod project;
mod relatives;
mod renames;
mod restore;
pub(crate) mod rewrite;
mod rules;
mod schema;
mod script;
mod table_files;
mod table_outline;
mod worlds;

pub use compiler::{Compiled, Compiler};
pub use restore::restore;
pub use script::{InputChange, ScriptedOrder, read_script};
