//! A report: the diagnostics of one run, as data.

use std::ops::Range;
use std::path::PathBuf;

use serde::Serialize;

use super::code::Code;
use super::limits::LimitUse;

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
    /// The file's path from the content root, with `/` between folders.
    pub file: String,
    /// The line, or in a sheet the row, counted from 1.
    pub line: usize,
    /// The column, counted from 1 in characters.
    pub column: usize,
    /// The path to the value, such as `entities[1].properties.target`, or in a sheet, `Units!B3`.
    pub path: String,
    /// The line, or of a long line the part around the column.
    pub snippet: String,
    /// The faulty bytes of `snippet`.
    #[serde(skip)]
    pub(super) highlight: Range<usize>,
}

/// One fault.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Diagnostic {
    /// Whether it stops the build.
    pub severity: Severity,
    /// The stable code for this sort of fault.
    pub code: Code,
    /// What is wrong.
    pub message: String,
    /// The first character of the faulty key or value.
    #[serde(flatten)]
    pub location: Location,
    /// How to fix it, or `""`.
    pub help: String,
    /// Another place that is part of the cause, such as the first of two duplicates.
    pub related: Option<Location>,
    #[serde(skip)]
    pub(super) related_label: &'static str,
}

/// All that one run of the compiler found.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Whether there are no errors.
    pub ok: bool,
    /// The diagnostics in order of file and position, up to the limit.
    pub diagnostics: Vec<Diagnostic>,
    /// How many errors there are, shown or not.
    pub errors: usize,
    /// How many warnings there are, shown or not.
    pub warnings: usize,
    /// Each limit, with its high-water mark.
    pub limits: Vec<LimitUse>,
    #[serde(skip)]
    pub(super) root: PathBuf,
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
