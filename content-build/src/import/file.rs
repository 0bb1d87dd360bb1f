//! Reads one file, and parses it as JSON or holds it for the XML parser.

use std::sync::Arc;

use crate::diagnostics::{Faults, Gauge, Place, Source, is_xml};
use crate::source::{Document, Root, UnusableFile, decode_text};

/// A file's name in the content root, and the place that names it.
#[derive(Clone)]
pub(crate) struct NamedFile {
    pub name: String,
    pub place: Place,
}

pub(super) enum File {
    Json(Document),
    /// The text, which is parsed later since an XML tree borrows it.
    Xml(Arc<Source>),
}

/// As `parse_level`, for any other JSON, which may have comments and trailing commas.
pub(crate) fn parse_json(
    name: &str,
    bytes: Vec<u8>,
    depth: usize,
    gauge: &Gauge,
    faults: &mut Faults,
) -> Result<Document, UnusableFile> {
    Document::with_comments(decode_text(name, bytes, faults)?, depth, gauge, faults)
}

/// Parses the bytes of a file as strict JSON, since other programs read levels too. Containers nested more than `depth`
/// deep are left folded.
pub(crate) fn parse_level(
    name: &str,
    bytes: Vec<u8>,
    depth: usize,
    gauge: &Gauge,
    faults: &mut Faults,
) -> Result<Document, UnusableFile> {
    Document::checked(decode_text(name, bytes, faults)?, depth, gauge, faults)
}

/// Reads and parses a JSON file of the content root.
pub(crate) fn read_json(
    root: &Root<'_>,
    file: &NamedFile,
    depth: usize,
    faults: &mut Faults,
) -> Result<Document, UnusableFile> {
    let bytes = root.bytes(&file.name, &file.place, faults).ok_or(UnusableFile(None))?;
    parse_json(&file.name, bytes, depth, root.gauge, faults)
}

impl NamedFile {
    /// A file that no other file names, such as one given on the command line.
    pub(super) fn alone(name: &str) -> Self {
        Self { name: name.into(), place: Place::of_file(name) }
    }
}

impl File {
    /// Reads a file as XML if its name says so, and otherwise as strict JSON.
    pub fn read(
        root: &Root<'_>,
        file: &NamedFile,
        depth: usize,
        faults: &mut Faults,
    ) -> Result<Self, UnusableFile> {
        match is_xml(&file.name) {
            true => {
                root.text(&file.name, &file.place, faults).map(Self::Xml).ok_or(UnusableFile(None))
            }
            false => {
                let bytes =
                    root.bytes(&file.name, &file.place, faults).ok_or(UnusableFile(None))?;
                parse_level(&file.name, bytes, depth, root.gauge, faults).map(Self::Json)
            }
        }
    }
}
