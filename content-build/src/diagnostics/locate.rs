//! Finds the line, column and path of byte positions, in one pass over each file. The text need
//! not be valid JSON.

use std::sync::Arc;

use precast_core::schema::finding::{Path, Step};
use precast_core::schema::value::MAX_DEPTH;

use super::report::Location;
use super::span::Span;
use super::strings::{string_end, unescape};
use super::text::{Place, Source, has_extension, is_xml};

/// How many bytes of a long line to show on each side.
const CONTEXT: usize = 48;
const LONGEST_LINE: usize = 130;
const LONGEST_PATH: usize = 24;

/// The location of each place, in the order given.
pub(super) fn all(places: &[&Place]) -> Vec<Location> {
    let mut order: Vec<_> = (0..places.len()).collect();
    order.sort_by_key(|&index| places[index].order());
    let mut locations = vec![Location::default(); places.len()];
    for in_one_file in order.chunk_by(|&a, &b| Arc::ptr_eq(&places[a].source, &places[b].source)) {
        let source = &places[in_one_file[0]].source;
        let mut lines = Lines { end: source.line_end(), ..Lines::default() };
        let mut nesting = Nesting::default();
        for &index in in_one_file {
            let span = places[index].span;
            locations[index] = in_sheet(source, span).unwrap_or_else(|| {
                let text = source.as_written();
                let ends = [span.start, span.end].map(|at| text.floor_char_boundary(at as usize));
                lines.advance(text, ends[0]);
                let (snippet, highlight) = snippet(text, lines.start, Span::new(ends[0], ends[1]));
                let is_json =
                    !is_xml(&source.name) && !has_extension(&source.name, &["csv", "tsv"]);
                let path = is_json.then(|| nesting.path_at(&source.text, span.start as usize));
                let [line, column] = [lines.line + 1, lines.column + 1];
                let (file, path) = (source.name.clone(), path.unwrap_or_default());
                Location { file, line, column, path, snippet, highlight }
            });
        }
    }
    locations
}

/// The location of a cell or a row, whose line is the sheet's row.
fn in_sheet(source: &Source, span: Span) -> Option<Location> {
    let (row, _) = source.cells.at(span)?;
    let start = row.start as usize;
    let next = source.cells.rows.partition_point(|it| it.start <= row.start);
    let end = source.cells.rows.get(next).map_or(source.text.len(), |next| next.start as usize - 1);
    let line = source.text[start..end].replace(['\r', '\n', '\t'], " ");
    let within = Span { start: span.start - row.start, end: span.end - row.start };
    let (snippet, highlight) = snippet(&line, 0, within);
    Some(Location {
        file: source.name.clone(),
        line: row.number as usize + 1,
        column: line[..within.start as usize].chars().count() + 1,
        path: source.cells.reference(span)?,
        snippet,
        highlight,
    })
}

/// A cursor that counts lines and columns as it moves forward through a text.
#[derive(Default)]
struct Lines {
    /// The byte that ends a line.
    end: u8,
    at: usize,
    line: usize,
    column: usize,
    start: usize,
}

impl Lines {
    fn advance(&mut self, text: &str, to: usize) {
        let passed = &text.as_bytes()[self.at..to];
        if let Some(last) = memchr::memrchr(self.end, passed) {
            self.line += memchr::memchr_iter(self.end, passed).count();
            (self.start, self.column) = (self.at + last + 1, 0);
        }
        self.column += text[self.at.max(self.start)..to].chars().count();
        self.at = to;
    }
}

/// The line that holds `span`, shortened if it is long, and the range of `span` within it.
fn snippet(text: &str, line_start: usize, span: Span) -> (String, std::ops::Range<usize>) {
    let at = span.start as usize;
    let ahead = &text[at..text.floor_char_boundary(at + LONGEST_LINE)];
    let line_end = at + ahead.find(['\r', '\n']).unwrap_or(ahead.len());
    let mut start = line_start;
    let mut end = line_end;
    if end - start >= LONGEST_LINE - 3 {
        (start, end) = (
            start.max(text.ceil_char_boundary(at.saturating_sub(CONTEXT))),
            end.min(text.floor_char_boundary(at + CONTEXT)),
        );
    }
    let [before, after] =
        [start > line_start, end < line_end].map(|cut| if cut { "..." } else { "" });
    let shifted = |position: usize| position.min(end) - start + before.len();
    (format!("{before}{}{after}", &text[start..end]), shifted(at)..shifted(span.end as usize))
}

/// A container that the cursor is inside.
enum Open {
    Array(usize),
    /// Holds the key of the current member, once the cursor has passed it.
    Object(Option<Span>),
}

/// A cursor that tracks the arrays and objects around it, to give a path such as `entities[1].id`.
#[derive(Default)]
struct Nesting {
    at: usize,
    open: Vec<Open>,
    /// How many open containers are left out of `open` because they are nested too deeply.
    beyond: usize,
}

impl Nesting {
    fn path_at(&mut self, text: &str, to: usize) -> String {
        let bytes = text.as_bytes();
        // A key at the position itself belongs to the path.
        while self.at < to || (self.at == to && bytes.get(to) == Some(&b'"')) {
            let start = self.at;
            self.at += 1;
            let innermost = self.open.last_mut().filter(|_| self.beyond == 0);
            match (bytes[start], innermost) {
                (b'"', innermost) => {
                    self.at = string_end(bytes, start).0;
                    if let Some(Open::Object(key @ None)) = innermost {
                        *key = Some(Span::new(start, self.at));
                    }
                }
                (b',', Some(Open::Array(index))) => *index += 1,
                (b',', Some(Open::Object(key))) => *key = None,
                (b'[' | b'{', _) if start < to => self.enter(bytes[start]),
                (b']' | b'}', _) if self.beyond > 0 => self.beyond -= 1,
                (b']' | b'}', _) => drop(self.open.pop()),
                _ => {}
            }
        }
        let steps = self.open.iter().take(LONGEST_PATH).filter_map(|open| match *open {
            Open::Array(index) => Some(Step::Index(index)),
            Open::Object(key) => {
                Some(Step::Key(unescape(key?.of(text))?.chars().take(80).collect()))
            }
        });
        let more = if self.open.len() > LONGEST_PATH { "..." } else { "" };
        format!("{}{more}", Path(steps.collect()))
    }

    fn enter(&mut self, bracket: u8) {
        if self.open.len() == MAX_DEPTH {
            self.beyond += 1;
        } else {
            self.open.push(if bracket == b'[' { Open::Array(0) } else { Open::Object(None) });
        }
    }
}
