//! All that the compiler writes, besides diagnostics.

mod c_header;
mod diff;
mod dump;
mod ecma_pattern;
mod format;
mod json_schema;
mod record;
mod replace;
mod svg;

pub use c_header::c_header;
pub use diff::{Diff, FieldChange, Names, diff, diff_for};
pub use dump::{dump, dump_save};
pub(crate) use format::format;
pub use json_schema::json_schemas;
pub(crate) use record::{Object, Record};
pub use replace::replace_file;
pub use svg::svg;
