//! The commands that rewrite source files: `fmt` and `migrate`.

pub(super) mod format;
pub(crate) mod level_form;
mod manifest;
pub(super) mod migrate;
mod world_record;
