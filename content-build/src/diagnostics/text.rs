//! The text of files, and places in it.

use std::sync::{Arc, LazyLock};

use super::cells::Cells;
use super::span::Span;

/// A file's text.
pub(crate) struct Source {
    /// The file's path from the content root, with `/` between folders.
    pub name: String,
    pub text: String,
    /// Whether the file starts with a byte-order mark, which `text` leaves out.
    pub has_bom: bool,
    /// For JSON that an importer generated, where each part of it came from.
    pub origins: Option<Origins>,
    /// For JSON with comments or trailing commas, the text as it is written. `text` has spaces in their place.
    pub written: Option<String>,
    pub has_comments: bool,
    /// For a sheet, where each cell lies in the text.
    pub cells: Cells,
}

impl Source {
    pub fn plain(name: &str, text: String) -> Self {
        let (name, cells) = (name.to_owned(), Cells::default());
        Self {
            name,
            text,
            has_bom: false,
            origins: None,
            written: None,
            has_comments: false,
            cells,
        }
    }

    pub fn new(name: &str, text: String) -> Arc<Self> {
        Arc::new(Self::plain(name, text))
    }

    pub fn generated(name: &str, text: String, origins: Origins) -> Arc<Self> {
        Arc::new(Self { origins: Some(origins), ..Self::plain(name, text) })
    }

    pub fn as_written(&self) -> &str {
        self.written.as_ref().unwrap_or(&self.text)
    }

    /// Whether the file's bytes are exactly this text.
    pub fn is_saved_as(&self, text: &str) -> bool {
        !self.has_bom && self.as_written() == text
    }

    /// The byte that ends a line. A carriage return counts only in a file that has no line feed.
    pub fn line_end(&self) -> u8 {
        if self.as_written().contains('\n') { b'\n' } else { b'\r' }
    }

    pub fn place(self: &Arc<Self>, span: Span) -> Place {
        Place { source: self.clone(), span }
    }
}

/// A range of bytes in a particular file.
#[derive(Clone)]
pub(crate) struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

impl Place {
    /// A place that stands for a whole file, whose text is not at hand.
    pub fn of_file(name: &str) -> Self {
        Source::new(name, String::new()).place(Span::default())
    }

    /// The key by which diagnostics are sorted.
    pub fn order(&self) -> (&str, Option<&str>, u32, u32) {
        // A large sheet has a source for each piece.
        let Cells { sheet, rows, .. } = &self.source.cells;
        (
            &self.source.name,
            sheet.as_deref(),
            rows.first().map_or(0, |row| row.number),
            self.span.start,
        )
    }
}

/// Whether a file's extension is one of these, in any case.
pub(crate) fn has_extension(name: &str, extensions: &[&str]) -> bool {
    let extension = name.rsplit_once('.').unwrap_or_default().1;
    extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// Whether a file of this name is read as XML.
pub(crate) fn is_xml(name: &str) -> bool {
    has_extension(name, &["tmx", "tsx", "tx", "xml"])
}

/// A source map from generated JSON back to the files that it was imported from.
#[derive(Default)]
pub(crate) struct Origins {
    /// The position of each key and value in the generated text, and the span that it came from.
    parts: Vec<(u32, Span)>,
    /// The position from which parts come from each source.
    sources: Vec<(u32, Arc<Source>)>,
    /// The position of each level or object in the generated text, and the title that messages give
    /// it.
    owners: Vec<(u32, String)>,
    /// Makes the whole map instead, when it is first needed.
    later: Option<Box<LazyLock<Self, MakeOrigins>>>,
}

type MakeOrigins = Box<dyn FnOnce() -> Origins + Send>;

impl Origins {
    pub fn with_capacity(parts: usize) -> Self {
        Self { parts: Vec::with_capacity(parts + 1), ..Self::default() }
    }

    pub fn later(make: impl FnOnce() -> Self + Send + 'static) -> Self {
        Self { later: Some(Box::new(LazyLock::new(Box::new(make)))), ..Self::default() }
    }

    pub fn start_part(&mut self, at: usize, origin: &Place) {
        self.start_in(at, &origin.source, origin.span);
    }

    #[inline]
    pub fn start_in(&mut self, at: usize, source: &Arc<Source>, span: Span) {
        if self.sources.last().is_none_or(|(_, last)| !Arc::ptr_eq(last, source)) {
            self.sources.push((at as u32, source.clone()));
        }
        self.parts.push((at as u32, span));
    }

    /// Forgets the parts from a position on.
    pub fn truncate(&mut self, at: usize) {
        self.parts.truncate(self.parts.partition_point(|&(start, _)| (start as usize) < at));
    }

    pub fn start_owner(&mut self, at: usize, title: String) {
        self.owners.push((at as u32, title));
    }

    /// The place that a position came from, and the title of the level or object that holds it.
    pub fn of(&self, position: u32) -> Option<(Place, Option<&String>)> {
        if let Some(made) = &self.later {
            return made.of(position);
        }
        let span = *last_started(&self.parts, position)?;
        let place = last_started(&self.sources, position)?.place(span);
        Some((place, last_started(&self.owners, position)))
    }
}

fn last_started<T>(starts: &[(u32, T)], position: u32) -> Option<&T> {
    let after = starts.partition_point(|(start, _)| *start <= position);
    Some(&starts[after.checked_sub(1)?].1)
}

/// A name or an id, and where it is written.
#[derive(Clone)]
pub(crate) struct LocatedText {
    pub text: String,
    pub place: Place,
}
