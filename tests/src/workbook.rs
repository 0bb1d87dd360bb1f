//! Two workbooks that LibreOffice saved, and ways to change them. Each is a ZIP archive of XML parts.

use std::io::{Cursor, Read, Write};

use zip::write::SimpleFileOptions;
use zip::{ZipArchive, ZipWriter};

/// A name for the file, and its bytes.
pub const XLSX: (&str, &[u8]) = ("u.xlsx", include_bytes!("../fixtures/sheets/units.xlsx"));
/// The same sheets as an OpenDocument file.
pub const ODS: (&str, &[u8]) = ("u.ods", include_bytes!("../fixtures/sheets/units.ods"));

/// The bytes of one part.
pub fn part(workbook: &[u8], name: &str) -> Vec<u8> {
    let mut archive = ZipArchive::new(Cursor::new(workbook)).unwrap();
    let mut bytes = Vec::new();
    archive.by_name(name).unwrap().read_to_end(&mut bytes).unwrap();
    bytes
}

/// The workbook with each of its parts put through `edit`.
pub fn edited(workbook: &[u8], mut edit: impl FnMut(&str, Vec<u8>) -> Vec<u8>) -> Vec<u8> {
    let old = ZipArchive::new(Cursor::new(workbook)).unwrap();
    let mut new = ZipWriter::new(Cursor::new(Vec::new()));
    for name in old.file_names().map(Result::unwrap) {
        new.start_file(&name, SimpleFileOptions::default()).unwrap();
        new.write_all(&edit(&name, part(workbook, &name))).unwrap();
    }
    new.finish().unwrap().into_inner()
}
