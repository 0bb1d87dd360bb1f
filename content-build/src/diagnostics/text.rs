//! The text of files, and places in it.

use std::sync::Arc;

/// A range of bytes in a source.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Span {
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(start: usize, end: usize) -> Self {
        Self { start: start as u32, end: end as u32 }
    }

    /// The span's first byte, such as the opening brace of an object.
    pub fn first_byte(self) -> Self {
        Self { end: self.start + 1, ..self }
    }

    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// A file's text.
pub(crate) struct Source {
    /// The file's path from the content root, with `/` between folders.
    pub name: String,
    pub text: String,
    /// Whether the file starts with a byte-order mark, which `text` leaves out.
    pub has_bom: bool,
    /// For JSON that an importer generated, where each part of it came from.
    pub origins: Option<Origins>,
}

impl Source {
    pub fn new(name: &str, text: String) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), text, has_bom: false, origins: None })
    }

    pub fn generated(name: &str, text: String, origins: Origins) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), text, has_bom: false, origins: Some(origins) })
    }

    /// Whether the file's bytes are exactly this text.
    pub fn is_saved_as(&self, text: &str) -> bool {
        !self.has_bom && self.text == text
    }

    /// The byte that ends a line. A carriage return counts only in a file that has no line feed.
    pub fn line_end(&self) -> u8 {
        if self.text.contains('\n') { b'\n' } else { b'\r' }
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
    pub fn order(&self) -> (&str, u32) {
        (&self.source.name, self.span.start)
    }
}

/// Whether a file of this name is read as XML.
pub(crate) fn is_xml(name: &str) -> bool {
    let extension = name.rsplit('.').next().unwrap_or_default();
    ["tmx", "tsx", "tx", "xml"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// A source map from generated JSON back to the files that it was imported from.
#[derive(Default)]
pub(crate) struct Origins {
    /// The position of each key and value in the generated text, and the place that it came from.
    parts: Vec<(u32, Place)>,
    /// The position of each level or object in the generated text, and the title that messages give
    /// it.
    owners: Vec<(u32, String)>,
}

impl Origins {
    pub fn start_part(&mut self, at: usize, origin: &Place) {
        self.parts.push((at as u32, origin.clone()));
    }

    pub fn start_owner(&mut self, at: usize, title: String) {
        self.owners.push((at as u32, title));
    }

    /// The place that a position came from, and the title of the level or object that holds it.
    pub fn of(&self, position: u32) -> Option<(&Place, &str)> {
        Some((last_started(&self.parts, position)?, last_started(&self.owners, position)?))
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
