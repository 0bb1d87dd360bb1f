//! What is written from a pack or a model: dumps, diffs, pictures, C headers and JSON Schemas.

mod c_header;
mod cpp_header;
mod csv;
mod diff;
mod dump;
mod editors;
mod embed;
mod images;
mod json_schema;
mod replace;
mod rust_types;
mod svg;

pub use c_header::c_header;
pub use cpp_header::cpp_header;
pub use csv::dump_csv;
pub use diff::{Diff, FieldChange, Names, diff, diff_for};
pub use dump::{dump, dump_save};
pub use embed::embed;
pub use images::Images;
pub use json_schema::json_schemas;
pub use replace::replace_file;
pub use rust_types::rust_types;
pub use svg::{svg, svg_with};
