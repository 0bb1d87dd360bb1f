//! A file of any spreadsheet format, from which tables are taken.

use std::sync::Arc;

use precast_core::model::Model;

use super::header::{self, Names};
use super::records::records;
use super::sheet::Sheet;
use super::untyped;
use super::workbook::Workbook;
use super::{delimited, pieces};
use crate::diagnostics::{
    Code, Fault, Faults, Gauge, Origins, Place, Source, nearest_help, quoted,
};
use crate::import::file::NamedFile;
use crate::import::generated::GeneratedText;
use crate::source::{Document, Root, UnusableFile, decode_text};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::import) enum SheetFormat {
    /// Text, and the delimiter that its extension suggests.
    Delimited(u8),
    Excel,
    OpenDocument,
}

enum Contents<'a> {
    Text(Arc<Source>, u8),
    Workbook(Workbook<'a>),
}

pub(in crate::import) struct Spreadsheet<'a> {
    contents: Contents<'a>,
    gauge: &'a Gauge,
}

fn reported<T>(result: Result<T, Box<Fault>>, faults: &mut Faults) -> Result<T, UnusableFile> {
    result.map_err(|fault| faults.error(|| *fault)).map_err(|()| UnusableFile(None))
}

impl<'a> Spreadsheet<'a> {
    pub fn open(
        (root, gauge): (&Root<'_>, &'a Gauge),
        file: &'a NamedFile,
        format: SheetFormat,
        faults: &mut Faults,
    ) -> Result<Self, UnusableFile> {
        let NamedFile { name, place } = file;
        let bytes = root.bytes(name, place, faults).ok_or(UnusableFile(None))?;
        let contents = match format {
            SheetFormat::Delimited(usual) => {
                // What could not be decoded may be a key, so no reference to this table is judged.
                let text = decode_text(name, bytes, faults).map_err(|_| UnusableFile(None))?;
                Contents::Text(text, usual)
            }
            SheetFormat::Excel | SheetFormat::OpenDocument => {
                let is_ods = format == SheetFormat::OpenDocument;
                Contents::Workbook(reported(Workbook::open(name, bytes, is_ods, gauge), faults)?)
            }
        };
        Ok(Self { contents, gauge })
    }

    /// Each sheet that is not empty, as JSON whose values have the types that its cells seem to.
    pub fn untyped(&mut self, faults: &mut Faults) -> Vec<(Option<String>, Document)> {
        let sheets = match &mut self.contents {
            Contents::Text(source, usual) => {
                let score = &mut |sheet: &Sheet| untyped::find_header(sheet).1;
                vec![delimited::read(
                    source,
                    delimited::delimiter(source, *usual, score, self.gauge),
                    self.gauge,
                )]
            }
            Contents::Workbook(book) => book.names().iter().map(|name| book.sheet(name)).collect(),
        };
        let convert = |sheet| {
            let sheet: Sheet =
                reported(sheet, faults).ok().filter(|it: &Sheet| !it.cells().rows.is_empty())?;
            untyped::warn_of_titles_and_notes(&sheet, faults);
            let mut origins = Origins::default();
            origins.start_in(0, &sheet.source, sheet.row_span(0));
            let json = untyped::as_json(&sheet, faults);
            let text = GeneratedText::of(json.into(), origins, "as JSON, this sheet");
            let document = text.into_document(&sheet.source.name, 1, self.gauge, faults).ok()?;
            Some((sheet.cells().sheet.clone(), document))
        };
        sheets.into_iter().filter_map(convert).collect()
    }

    /// A table's records, from the sheet of that `name` or else the only one. The project lists it at `place`.
    pub fn table(
        &mut self,
        (model, table): (&Arc<Model>, usize),
        name: Option<&str>,
        place: &Place,
        faults: &mut Faults,
    ) -> Result<Document, UnusableFile> {
        let mut names = Names::new(model, table);
        let sheet = match &mut self.contents {
            Contents::Text(source, usual) => {
                let score = &mut |sheet: &Sheet| header::find(sheet, &mut names).1;
                let delimiter = delimited::delimiter(source, *usual, score, self.gauge);
                match pieces::records((source, delimiter), (model, table), self.gauge, faults) {
                    Some(document) => return Ok(document),
                    None => delimited::read(source, delimiter, self.gauge),
                }
            }
            Contents::Workbook(book) => choose(book, name, place),
        };
        records(&reported(sheet, faults)?, &mut names, self.gauge, faults)
    }
}

fn choose(
    book: &mut Workbook<'_>,
    wanted: Option<&str>,
    place: &Place,
) -> Result<Sheet, Box<Fault>> {
    let names = book.names();
    let refuse = |message: String, help| {
        Fault::new(Code::Spreadsheet, place.clone(), message).help(help).into()
    };
    if let Some(wanted) = wanted {
        // No workbook has two names that differ only in case.
        return match names.iter().find(|name| name.to_lowercase() == wanted.to_lowercase()) {
            Some(name) => book.sheet(name),
            None => {
                let help = nearest_help(wanted, names.iter().map(String::as_str));
                Err(refuse(format!("the workbook has no sheet {}", quoted(wanted)), help))
            }
        };
    }
    let mut filled = None;
    for name in &names {
        let sheet = book.sheet(name)?;
        if !sheet.cells().rows.is_empty() && filled.replace(sheet).is_some() {
            let message =
                format!("the workbook has several sheets: {}", quoted(&names.join("`, `")));
            return Err(refuse(
                message,
                r#"name one, as in `{ "files": "...", "sheet": "Units" }`"#.into(),
            ));
        }
    }
    filled.ok_or_else(|| refuse("the workbook is empty".into(), "give it a header row".into()))
}
