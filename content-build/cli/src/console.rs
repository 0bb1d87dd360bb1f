//! Prints results and failures, as text or JSON.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use precast_build::{Report, printable, steers_terminal};
use serde::Serialize;

use crate::arguments::Format;
use crate::mapped;

/// Why a verb did not finish.
pub(crate) enum Failure {
    /// Status 1, with these faults.
    Refused(Report),
    /// Status 1; the verb has printed why.
    Reported,
    /// Status 2: wrong usage, or an I/O failure.
    Io(io::Error),
}

impl From<io::Error> for Failure {
    fn from(error: io::Error) -> Self {
        Self::Io(error)
    }
}

#[derive(Clone, Copy)]
pub(crate) struct Console {
    format: Format,
}

impl Console {
    pub fn new(format: Format) -> Self {
        Self { format }
    }

    pub fn is_text(self) -> bool {
        self.format == Format::Text
    }

    /// Writes to standard output. A reader that has gone away is no error.
    pub fn stream(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        mapped::stop_if_changed();
        let mut out = Escaping(BufWriter::new(io::stdout().lock()));
        let written = write(&mut out);
        // What is written may be read from a pack as it goes.
        mapped::stop_if_changed();
        match written.and_then(|()| out.flush()) {
            Err(error) if error.kind() == io::ErrorKind::BrokenPipe => Ok(()),
            result => result,
        }
    }

    /// Prints a verb's result: `json`, or what `text` writes.
    pub fn print(
        self,
        json: &impl Serialize,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> io::Result<()> {
        self.stream(|out| {
            if self.is_text() {
                return text(out);
            }
            serde_json::to_writer(&mut *out, json)?;
            writeln!(out)
        })
    }

    /// Shows diagnostics on standard error, in colour where that is wanted. JSON output carries its own.
    pub fn diagnose(self, report: &Report) {
        if self.is_text() {
            self.render(report);
        }
    }

    /// As `diagnose`, for a report that will not be part of the JSON.
    pub fn render(self, report: &Report) {
        mapped::stop_if_changed();
        let _ = write!(anstream::stderr(), "{}", report.render(true));
    }

    /// Says something on standard error, beside the result.
    pub fn note(self, message: &str) {
        let _ = writeln!(io::stderr(), "{message}");
    }

    /// Prints a failure, and gives the exit status.
    pub fn finish(self, outcome: Result<(), Failure>) -> ExitCode {
        match outcome {
            Ok(()) => ExitCode::SUCCESS,
            Err(Failure::Reported) => ExitCode::from(1),
            Err(Failure::Refused(report)) => {
                self.diagnose(&report);
                let printed = self.print(&report, |_| Ok(()));
                let unreadable = report
                    .diagnostics
                    .iter()
                    .any(|diagnostic| diagnostic.code == precast_build::Code::UnreadableFile);
                ExitCode::from(if unreadable || printed.is_err() { 2 } else { 1 })
            }
            Err(Failure::Io(error)) => {
                self.note(&format!("error: {}", printable(&error.to_string())));
                let _ = self.print(&serde_json::json!({ "ok": false, "diagnostics": [], "error": error.to_string() }), |_| Ok(()));
                ExitCode::from(2)
            }
        }
    }
}

/// Writes what would steer a terminal as JSON escapes it, which in JSON changes no value.
struct Escaping<W>(W);

impl<W: Write> Write for Escaping<W> {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let is_kept = |character| matches!(character, '\n' | '\t') || !steers_terminal(character);
        for chunk in bytes.utf8_chunks() {
            let mut rest = chunk.valid();
            while let Some((at, character)) = rest.char_indices().find(|&(_, it)| !is_kept(it)) {
                write!(self.0, "{}\\u{:04x}", &rest[..at], u32::from(character))?;
                rest = &rest[at + character.len_utf8()..];
            }
            self.0.write_all(rest.as_bytes())?;
            self.0.write_all(chunk.invalid())?;
        }
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// A count with its thousands set apart.
pub(crate) fn grouped(count: impl TryInto<u64>) -> String {
    indicatif::HumanCount(count.try_into().unwrap_or(u64::MAX)).to_string()
}

/// A size in KiB, MiB or GiB.
pub(crate) fn size(bytes: impl TryInto<u64>) -> String {
    indicatif::BinaryBytes(bytes.try_into().unwrap_or(u64::MAX)).to_string()
}

/// Prints rows under a heading, with the first column to the left and the rest to the right.
pub(crate) fn table<const N: usize>(
    heading: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
    out: &mut dyn Write,
) -> io::Result<()> {
    let rows: Vec<_> = std::iter::once(heading.map(String::from))
        .chain(rows.map(|row| row.map(|cell| printable(&cell))))
        .collect();
    if rows.len() == 1 {
        return Ok(());
    }
    let widths: [_; N] = std::array::from_fn(|column| {
        rows.iter().map(|row| row[column].chars().count()).max().unwrap_or(0).min(100)
    });
    for row in &rows {
        write!(out, "\n{:<1$}", row[0], widths[0])?;
        row.iter()
            .zip(widths)
            .skip(1)
            .try_for_each(|(cell, width)| write!(out, "  {cell:>width$}"))?;
    }
    writeln!(out)
}
