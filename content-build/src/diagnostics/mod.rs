//! Diagnostics as data, the source text that they point into, and the limits whose breach they
//! report.
//!
//! While compiling, a fault is only a byte range. Lines, columns and paths are worked out
//! afterwards, for the few that are shown.

mod cells;
mod code;
mod expansion;
mod faults;
mod limits;
mod locate;
mod render;
mod report;
mod span;
mod strings;
mod suggest;
mod text;
mod trace;

pub(crate) use cells::{Cell, CellSort, Cells, Row};
pub use code::Code;
pub(crate) use expansion::Expansion;
pub(crate) use faults::{Fault, Faults, locations};
pub(crate) use limits::{Gauge, Limits};
pub use limits::{Limit, LimitUse};
pub use render::{printable, steers_terminal};
pub use report::{Diagnostic, Location, Report, Severity};
pub(crate) use span::Span;
pub(crate) use strings::{repeated, string_end, unescape};
pub use suggest::nearest_help;
pub(crate) use suggest::{nearest, quoted, schema_help};
pub(crate) use text::{LocatedText, Origins, Place, Source, has_extension, is_xml};
pub(crate) use trace::{Trace, Traced};
