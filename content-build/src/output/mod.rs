//! All that the compiler writes, besides diagnostics.

mod c_header;
mod diff;
mod dump;
mod format;
mod json;
mod json_schema;
mod record;
mod replace;
mod svg;

pub use c_header::c_header;
pub use diff::{Diff, FieldChange, Names, diff};
pub use dump::{dump, dump_save};
pub use format::Rewrite;
pub(crate) use format::format;
pub(crate) use json::{JsonWriter, canonical, text};
pub use json_schema::json_schemas;
pub(crate) use record::{Object, Record};
pub use replace::replace_file;
pub use svg::svg;

#[doc(hidden)]
pub fn json_value(value: &precast_core::value::Value) -> serde_json::Value {
    serde_json::from_str(&canonical(value)).unwrap_or_default()
}

/// The contents of `schema.json` for a model.
pub fn schema_json(model: &precast_core::model::Model) -> String {
    canonical(&model.schema().to_value())
}
