//! Reads CSV and TSV.

use std::ops::Range;
use std::sync::Arc;

use super::sheet::{LOWEST_ROW, Sheet, SheetBuilder};
use crate::diagnostics::{CellSort, Code, Fault, Gauge, Source, Span};

/// `#N/A` in several languages. Unlike the other results of a formula that has failed, it does not end in a mark.
const NOT_AVAILABLE: [&str; 8] = ["N/A", "NV", "N/D", "N/B", "I/T", "Н/Д", "YOK", "HIÁNYZIK"];
/// How much of a file is tried with each delimiter.
const SAMPLE_BYTES: usize = 1 << 20;

/// Whether it is what a spreadsheet writes for a formula that has failed, as `#REF!`, `#BEZUG!` or `Err:502`.
#[inline]
pub(super) fn is_error(text: &str) -> bool {
    let is_capitals = |word: &str| {
        word.chars().any(char::is_uppercase)
            && word.chars().all(|it| it.is_uppercase() || "/0_¡¿".contains(it))
    };
    match text.as_bytes() {
        [b'#', .., b'!' | b'?'] => is_capitals(&text[1..text.len() - 1]),
        [b'#', ..] => NOT_AVAILABLE.contains(&&text[1..]),
        [b'E', b'r', b'r', b':', b'5', b'0'..=b'9', b'0'..=b'9'] => true,
        _ => false,
    }
}

/// The delimiter that gives a file's first rows the best `score`, or else the `usual` one.
pub(super) fn delimiter(
    source: &Arc<Source>,
    usual: u8,
    score: &mut dyn FnMut(&Sheet) -> usize,
    gauge: &Gauge,
) -> u8 {
    let start = 0..source.text.floor_char_boundary(SAMPLE_BYTES);
    let rate = |&delimiter: &u8| {
        let sample = Reading { source, gauge, delimiter, quotes: Quotes::Unchecked };
        (
            sample.rows(start.clone(), LOWEST_ROW).map_or(0, |(sheet, _)| score(&sheet.finish())),
            delimiter == usual,
        )
    };
    [b'\t', b';', b','].into_iter().max_by_key(rate).unwrap_or(usual)
}

pub(super) fn read(
    source: &Arc<Source>,
    delimiter: u8,
    gauge: &Gauge,
) -> Result<Sheet, Box<Fault>> {
    let read = |quotes| {
        let reading = Reading { source, gauge, delimiter, quotes };
        reading.rows(0..source.text.len(), usize::MAX).map(|(sheet, _)| sheet.finish())
    };
    match read(Quotes::Checked) {
        // Google Sheets writes a cell between tabs as it is, even if it starts with a quote.
        Err(_) if delimiter == b'\t' => read(Quotes::Plain),
        read => read,
    }
}

/// Cuts a file between rows, into parts of about this many `bytes`. Each but the first starts with the line breaks before
/// its first row, from which it counts its rows.
pub(super) fn parts(source: &Source, bytes: usize) -> Vec<Range<usize>> {
    let (text, line_end) = (source.text.as_bytes(), source.line_end());
    let cut = |&start: &usize| {
        let (mut counted, mut quotes) = (start, 0);
        let from = start + bytes;
        let mut ends = memchr::memchr_iter(line_end, text.get(from..)?).map(|end| from + end);
        // After an odd number of quotes, a line probably ends inside a cell.
        let end = ends.find(|&end| {
            let since = std::mem::replace(&mut counted, end);
            quotes += memchr::memchr_iter(b'"', &text[since..end]).count();
            quotes % 2 == 0
        })?;
        Some(end - text[..end].iter().rev().take_while(is_break).count()).filter(|&cut| cut > start)
    };
    let cuts = Vec::from_iter(std::iter::successors(Some(0), cut).chain([text.len()]));
    cuts.windows(2).map(|pair| pair[0]..pair[1]).collect()
}

/// Reads one of the `parts`, and says how many rows it spans. A cut through a cell leaves a quote open, and gives `None`.
pub(super) fn read_part<'a>(
    source: &'a Arc<Source>,
    delimiter: u8,
    part: Range<usize>,
    gauge: &'a Gauge,
) -> Option<(SheetBuilder<'a>, u32)> {
    Reading { source, gauge, delimiter, quotes: Quotes::Checked }.rows(part, usize::MAX).ok()
}

fn is_break(byte: &&u8) -> bool {
    matches!(byte, b'\r' | b'\n')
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

impl<'a> Reading<'a> {
    /// The rows in a part of the file, up to the `most`, and the number of the last that was read.
    fn rows(&self, part: Range<usize>, most: usize) -> Result<(SheetBuilder<'a>, u32), Box<Fault>> {
        let text = &self.source.text[part.clone()];
        let mut reader = csv::ReaderBuilder::new()
            .has_headers(false)
            .flexible(true)
            .delimiter(self.delimiter)
            .quoting(self.quotes != Quotes::Plain)
            .from_reader(text.as_bytes());
        let mut sheet =
            SheetBuilder::new(&self.source.name, self.gauge, Some(self.delimiter), usize::MAX);
        if most == usize::MAX {
            sheet.reserve(
                text.len(),
                [self.delimiter, b'\n']
                    .map(|byte| memchr::memchr_iter(byte, text.as_bytes()).count())
                    .iter()
                    .sum(),
            );
        }
        let mut record = csv::StringRecord::new();
        let bytes = text.as_bytes();
        let line_end = self.source.line_end();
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
                self.check_quotes(part.start + start, part.start + end)?;
            }
            for (column, field) in (0..).zip(&record) {
                let sort = if is_error(field) { CellSort::Error } else { CellSort::Text };
                sheet.push((row, column), sort, field);
            }
            sheet.set_width(row, record.len());
            sheet.check_size()?;
        }
        Ok((sheet, row))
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
