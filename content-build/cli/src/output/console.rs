//! Prints results and failures, as text or JSON.

use std::io::{self, BufWriter, Write};
use std::process::ExitCode;

use clap::ValueEnum;
use precast_build::{Code, Report, printable, steers_terminal};
use serde::Serialize;
use serde_json::json;

use super::failure::Failure;
use super::mapped;

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub(crate) enum Format {
    Text,
    Json,
    Csv,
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
        self.format != Format::Json
    }

    pub fn is_csv(self) -> bool {
        self.format == Format::Csv
    }

    /// Writes to standard output. A closed pipe is no error.
    pub fn stream(self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> io::Result<()> {
        mapped::stop_if_changed();
        let mut out = Escaping(BufWriter::new(io::stdout().lock()));
        let written = write(&mut out);
        // `write` may have read a mapped pack, so check again before the buffer is flushed.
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

    /// Shows diagnostics on standard error, unless the format is JSON, in which case the verb's result holds them.
    pub fn diagnose(self, report: &Report) {
        if self.is_text() {
            self.render(report);
        }
    }

    /// Shows diagnostics on standard error, whatever the format.
    pub fn render(self, report: &Report) {
        mapped::stop_if_changed();
        let _ = write!(anstream::stderr(), "{}", report.render(true));
    }

    /// Prints a line on standard error.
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
                let mut codes = report.diagnostics.iter().map(|diagnostic| diagnostic.code);
                let unreadable = codes.any(|code| code == Code::UnreadableFile);
                ExitCode::from(if unreadable || printed.is_err() { 2 } else { 1 })
            }
            Err(Failure::Io(error)) => {
                self.note(&format!("error: {}", printable(&error.to_string())));
                let json = json!({ "ok": false, "diagnostics": [], "error": error.to_string() });
                let _ = self.print(&json, |_| Ok(()));
                ExitCode::from(2)
            }
        }
    }
}

/// Replaces each character that could steer a terminal with its JSON escape, which leaves JSON output the same
/// value.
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
