//! Precast's content compiler: checked JSON in, a pack out.
//!
//! ```no_run
//! let compiled = precast_build::Compiler::new("content").compile()?;
//! eprint!("{}", compiled.report.render(false));
//! if let Some(pack) = &compiled.pack {
//!     precast_build::replace_file("game.pack".as_ref(), pack)?;
//! }
//! # Ok::<(), std::io::Error>(())
//! ```
//!
//! Each module uses only those before it:
//!
//! | Module | Job |
//! |---|---|
//! | `diagnostics` | Faults, the places in files that they point to, and the limits |
//! | `source` | Files to text, and JSON text to a tree and back |
//! | `import` | A file of any source format to that tree |
//! | `decode` | One value of the tree to bytes, as the model directs |
//! | `compile` | A whole project to a pack, and the commands that rewrite its sources |
//! | `output` | What is written from a pack or a model: dumps, diffs, pictures, headers and schemas |
#![forbid(unsafe_code)]

mod compile;
mod decode;
mod diagnostics;
mod import;
mod output;
mod source;

pub use compile::{Compiled, Compiler, InputChange, ScriptedOrder, read_script, restore};
pub use diagnostics::{
    Code, Diagnostic, Limit, LimitUse, Location, Report, Severity, nearest_help, printable,
    steers_terminal,
};
pub use output::{
    Diff, FieldChange, Images, Names, c_header, cpp_header, diff, diff_for, dump, dump_csv,
    dump_save, embed, json_schemas, replace_file, rust_types, svg, svg_with,
};
pub use source::{Rewrite, json_value, schema_json};
