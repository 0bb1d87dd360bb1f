//! Reads CSV and TSV.

use std::sync::Arc;

use super::sheet::{Sheet, SheetBuilder};
use crate::diagnostics::{CellSort, Code, Fault, Gauge, Source, Span};

/// What a spreadsheet writes in place of a formula that has failed.
const ERRORS: [&str; 9] =
    ["#DIV/0!", "#N/A", "#NAME?", "#NULL!", "#NUM!", "#REF!", "#VALUE!", "#ERROR!", "#SPILL!"];
/// How much of a file is tried with each delimiter.
const SAMPLE_BYTES: usize = 1 << 20;

pub(super) fn is_error(text: &str) -> bool {
    text.starts_with('#') && ERRORS.contains(&text)
}

/// Reads a file with the delimiter that gives its first `sample_rows` rows the best `score`, or else the `usual` one.
pub(super) fn read(
    source: &Arc<Source>,
    usual: u8,
    (sample_rows, score): (usize, &mut dyn FnMut(&Sheet) -> usize),
    gauge: &Gauge,
) -> Result<Sheet, Box<Fault>> {
    let start = &source.text[..source.text.floor_char_boundary(SAMPLE_BYTES)];
    let rate = |&delimiter: &u8| {
        let sample = Reading { source, gauge, delimiter, quotes: Quotes::Unchecked };
        (sample.rows(start, sample_rows).map_or(0, |sheet| score(&sheet)), delimiter == usual)
    };
    let delimiter = [b'\t', b';', b','].into_iter().max_by_key(rate).unwrap_or(usual);
    let read = |quotes| Reading { source, gauge, delimiter, quotes }.rows(&source.text, usize::MAX);
    match read(Quotes::Checked) {
        // Google Sheets writes a cell between tabs as it is, even if it starts with a quote.
        Err(_) if delimiter == b'\t' => read(Quotes::Plain),
        read => read,
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Quotes {
    Checked,
    Unchecked,
    /// A quote is a character like any other.
    Plain,
}

struct Reading<'a> {
    source: &'a Arc<Source>,
    gauge: &'a Gauge,
    delimiter: u8,
    quotes: Quotes,
}

impl Reading<'_> {
    fn rows(&self, text: &str, most: usize) -> Result<Sheet, Box<Fault>> {
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter)
            .quoting(self.quotes != Quotes::Plain)
            .from_reader(text.as_bytes());
        let mut sheet =
            SheetBuilder::new(&self.source.name, self.gauge, Some(self.delimiter), usize::MAX);
        let mut record = csv::StringRecord::new();
        let bytes = text.as_bytes();
        let line_end = self.source.line_end();
        let is_break = |byte: &&u8| matches!(byte, b'\r' | b'\n');
        let (mut row, mut end) = (0, 0);
        // The text is UTF-8 and rows may have any length, so reading cannot fail.
        while sheet.rows() < most && reader.read_record(&mut record).unwrap_or(false) {
            // The reader passes over empty lines, and a spreadsheet counts them.
            let breaks = bytes[end..].iter().take_while(is_break);
            let start = end + breaks.clone().count();
            row +=
                breaks.filter(|&&byte| byte == line_end).count().max(usize::from(end > 0)) as u32;
            let raw = &bytes[start..start.max(reader.position().byte() as usize)];
            end = start + raw.len() - raw.iter().rev().take_while(is_break).count();
            if self.quotes == Quotes::Checked && raw.contains(&b'"') {
                self.check_quotes(start, end)?;
            }
            for (column, field) in (0..).zip(&record) {
                let sort = if is_error(field) { CellSort::Error } else { CellSort::Text };
                sheet.push((row, column), sort, field);
            }
            sheet.set_width(row, record.len());
            sheet.check_size()?;
        }
        Ok(sheet.finish())
    }

    /// The reader takes any text, and would join the rows after a stray quote into one cell.
    fn check_quotes(&self, mut at: usize, end: usize) -> Result<(), Box<Fault>> {
        let bytes = &self.source.text.as_bytes()[..end];
        let next = |byte, from: usize| Some(from + memchr::memchr(byte, bytes.get(from..)?)?);
        loop {
            if bytes.get(at) == Some(&b'"') {
                let opening = at;
                while bytes.get(at) == Some(&b'"') {
                    let closing = next(b'"', at + 1);
                    at = 1 + closing
                        .ok_or_else(|| self.stray(opening, "this quote is never closed"))?;
                }
                let rest = &bytes[at..next(self.delimiter, at).unwrap_or(end)];
                if !rest.trim_ascii().is_empty() {
                    return Err(self.stray(opening, "this quote is closed in the middle of a cell"));
                }
            }
            let Some(delimiter) = next(self.delimiter, at) else { return Ok(()) };
            at = delimiter + 1;
        }
    }

    fn stray(&self, at: usize, message: &str) -> Box<Fault> {
        let fault =
            Fault::new(Code::Spreadsheet, self.source.place(Span::new(at, at + 1)), message);
        fault.help("put the whole cell in quotes, and double each quote inside it").into()
    }
}
