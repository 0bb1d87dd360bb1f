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
//! Data flows through the modules in this order: `source` turns files into JSON that is known
//! to be well formed; `editors` rewrites LDtk and Tiled levels as such JSON; `content` learns every name, then has `decode` turn each record into bytes;
//! `diagnostics` gathers what they refuse; `output` writes results.
#![forbid(unsafe_code)]

mod compiler;
mod content;
mod conventions;
mod decode;
mod diagnostics;
mod editors;
mod embed;
mod expansion;
mod json;
mod limits;
mod migrate;
mod output;
mod restore;
mod script;
mod source;
mod text;

pub use compiler::{Compiled, Compiler};
pub use diagnostics::{
    Code, Diagnostic, Location, Report, Severity, nearest_help, printable, steers_terminal,
};
pub use embed::embed;
pub use json::{json_value, schema_json};
pub use limits::{Limit, LimitUse};
pub use output::{
    Diff, FieldChange, Names, c_header, diff, diff_for, dump, dump_save, json_schemas,
    replace_file, svg,
};
pub use restore::restore;
pub use script::{InputChange, read_script};
pub use text::Rewrite;
