//! The text of files, and places in it.

mod origins;
mod strings;

use std::path::PathBuf;
use std::sync::Arc;

pub(crate) use origins::Origins;
pub(crate) use strings::{repeated, string_end, unescape};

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

    #[inline]
    pub fn of(self, text: &str) -> &str {
        &text[self.start as usize..self.end as usize]
    }
}

/// A file's text.
pub(crate) struct Source {
    /// From the content root, with `/` between folders.
    pub name: String,
    pub text: String,
    /// Whether the file is UTF-16 or has a byte-order mark.
    pub marked: bool,
    /// For text that was made from an editor's files, where each part came from.
    pub origins: Option<Origins>,
}

impl Source {
    pub fn new(name: &str, text: String) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), text, marked: false, origins: None })
    }

    pub fn made(name: &str, text: String, origins: Origins) -> Arc<Self> {
        Arc::new(Self { name: name.to_owned(), text, marked: false, origins: Some(origins) })
    }

    /// Whether the file's bytes are exactly this text.
    pub fn is_saved_as(&self, text: &str) -> bool {
        !self.marked && self.text == text
    }

    /// What its lines end in. A carriage return counts only in a file that has no line feed.
    pub fn line_end(&self) -> u8 {
        if self.text.contains('\n') { b'\n' } else { b'\r' }
    }

    pub fn place(self: &Arc<Self>, span: Span) -> Place {
        Place { source: self.clone(), span }
    }
}

#[derive(Clone)]
pub(crate) struct Place {
    pub source: Arc<Source>,
    pub span: Span,
}

/// Whether a file of this name is read as XML.
pub(crate) fn is_xml(name: &str) -> bool {
    let extension = name.rsplit('.').next().unwrap_or_default();
    ["tmx", "tsx", "tx", "xml"].iter().any(|known| known.eq_ignore_ascii_case(extension))
}

/// New contents for a file.
#[derive(Debug)]
#[non_exhaustive]
pub struct Rewrite {
    /// The file, from the content root.
    pub name: String,
    /// Where it is.
    pub path: PathBuf,
    /// What it should hold.
    pub text: String,
}
