//! Diagnostics as data. While compiling, a fault is only a byte range; lines, columns and paths
//! are worked out afterwards, for the few that are shown.

mod code;
mod faults;
mod locate;
mod render;
mod suggest;

use std::ops::Range;
use std::path::PathBuf;

pub use code::Code;
pub(crate) use faults::{Fault, Faults};
pub use render::{printable, steers_terminal};
use serde::Serialize;
pub use suggest::nearest_help;
pub(crate) use suggest::{nearest, quoted};

use crate::limits::LimitUse;

/// Whether a diagnostic stops the build.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Severity {
    /// No pack is made.
    Error,
    /// A pack is still made.
    Warning,
}

/// A place in a file.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Location {
    /// From the content root, with `/` between folders.
    pub file: String,
    /// From 1.
    pub line: usize,
    /// From 1, in characters.
    pub column: usize,
    /// Reads like `entities[1].properties.target`.
    pub path: String,
    /// The line, or of a long line the part around the column.
    pub snippet: String,
    /// The faulty bytes of `snippet`.
    #[serde(skip)]
    highlight: Range<usize>,
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the build.
    pub severity: Severity,
    /// Its sort.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// The first character of the faulty key or value.
    #[serde(flatten)]
    pub location: Location,
    /// How to mend it, or `""`.
    pub help: String,
    /// Another place that is part of the cause, such as the first of two duplicates.
    pub related: Option<Location>,
    #[serde(skip)]
    related_label: &'static str,
}

/// All that one run of the compiler found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether there are no errors.
    pub ok: bool,
    /// In order of file and position, and no more than the limit.
    pub diagnostics: Vec<Diagnostic>,
    /// How many errors there are, shown or not.
    pub errors: usize,
    /// How many warnings there are, shown or not.
    pub warnings: usize,
    /// Each limit, with its high-water mark.
    pub limits: Vec<LimitUse>,
    #[serde(skip)]
    root: PathBuf,
}

impl Report {
    /// One error about a whole file, such as a pack.
    #[doc(hidden)]
    pub fn of_file(file: &str, code: Code, message: String, help: String) -> Self {
        let location = Location { file: file.into(), line: 1, column: 1, ..Location::default() };
        let diagnostic = Diagnostic {
            severity: Severity::Error,
            code,
            message,
            location,
            help,
            related: None,
            related_label: "",
        };
        Self { diagnostics: vec![diagnostic], errors: 1, ..Self::default() }
    }

    /// Adds a warning about a whole file.
    #[doc(hidden)]
    pub fn warn(&mut self, file: &str, code: Code, message: String, help: String) {
        let diagnostics = Self::of_file(file, code, message, help).diagnostics.into_iter();
        self.diagnostics.extend(
            diagnostics.map(|diagnostic| Diagnostic { severity: Severity::Warning, ..diagnostic }),
        );
        self.warnings += 1;
    }

    /// Renders paths as if the content root were at `root`.
    #[must_use]
    #[doc(hidden)]
    pub fn rooted_at(self, root: impl Into<PathBuf>) -> Self {
        Self { root: root.into(), ..self }
    }
}
