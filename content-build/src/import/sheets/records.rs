//! Turns the rows under a header into a document of records.

use std::mem::discriminant;
use std::sync::LazyLock;
use std::sync::atomic::{AtomicUsize, Ordering};

use precast_core::determinism::float_mode::StandardFloats;
use rayon::prelude::*;

use super::cell::{CellWriter, boolean};
use super::columns::{Column, Table, Use};
use super::header::{Case, Names, Step};
use super::sheet::Sheet;
use crate::diagnostics::{
    Cell, CellSort, Code, Fault, Faults, Gauge, Limit, Origins, Place, quoted,
};
use crate::import::generated::GeneratedText;
use crate::import::wanted::Wanted;
use crate::source::{Document, UnusableFile};

/// The records of a sheet, which may have been read in several `pieces`.
pub(super) fn records(
    pieces: &[Sheet],
    names: &mut Names<'_>,
    gauge: &Gauge,
    faults: &mut Faults,
) -> Result<Document, UnusableFile> {
    let first = &pieces[0];
    // The text of one piece does not have all the keys that might be there.
    let unusable = || UnusableFile((pieces.len() == 1).then(|| first.source.clone()));
    let table = Table::new(first, names, faults).ok_or_else(unusable)?;
    let is_point_decimal = LazyLock::new(|| table.is_point_decimal(pieces));
    let width = first.cells().rows[table.header].width;
    let is_even = pieces
        .iter()
        .flat_map(|it| &it.cells().rows)
        .skip(table.header + 1)
        .any(|row| row.width == width);
    table.report_unnamed(pieces, is_even, faults);
    let (most, written) = (gauge.limits.get(Limit::FileBytes), AtomicUsize::new(0));
    let convert = |(at, sheet): (usize, &Sheet)| {
        let _mode = StandardFloats::enter();
        let mut faults = faults.fork();
        let mut text = Vec::with_capacity(3 * sheet.source.text.len());
        let cell = CellWriter {
            model: names.model,
            out: &mut text,
            is_point_decimal: &|| *is_point_decimal,
            is_comma_usual: sheet.delimiter == Some(b';'),
        };
        let mut rows = Rows {
            table: &table,
            sheet,
            cell,
            origins: Origins::with_capacity(sheet.cells().all.len() + sheet.cells().rows.len()),
            filled: Vec::new(),
        };
        let room = most.saturating_sub(written.load(Ordering::Relaxed));
        rows.write_all(if at == 0 { table.header + 1 } else { 0 }, is_even, room, &mut faults);
        let origins = rows.origins;
        written.fetch_add(text.len(), Ordering::Relaxed);
        // The rows that were refused are left out, so a reference to one must not be reported too.
        let unread = (faults.mark() > 0).then(|| sheet.source.clone());
        let text = GeneratedText::of(text, origins, "as JSON, this sheet");
        let document = text.into_document(&sheet.source.name, 1, gauge, &mut faults);
        (
            document.map(|mut it| {
                it.unread = unread;
                it
            }),
            faults,
        )
    };
    let (documents, found): (Vec<_>, Vec<_>) = pieces.par_iter().enumerate().map(convert).unzip();
    // Which pieces were cut short depends on the threads, so nothing else is said of them.
    if !gauge.admits(Limit::FileBytes, written.into_inner().min(most + 1)) {
        let place = Place::of_file(&first.source.name);
        faults.error(|| {
            Fault::over(Limit::FileBytes, gauge, place, "as JSON, this sheet is too large")
        });
        return Err(UnusableFile(None));
    }
    found.into_iter().for_each(|found| faults.merge(found));
    let mut rest: Vec<_> =
        documents.into_iter().collect::<Result<_, _>>().map_err(|_| unusable())?;
    let mut document = rest.remove(0);
    document.rest = rest;
    Ok(document)
}

struct Rows<'a, 'm> {
    table: &'a Table<'a, 'm>,
    /// The piece in hand.
    sheet: &'a Sheet,
    cell: CellWriter<'a>,
    origins: Origins,
    /// The cells of the row in hand, each with the index of its column.
    filled: Vec<(u32, Cell)>,
}

impl Rows<'_, '_> {
    /// Writes the rows from the `first` as an array, until that has more bytes than there is `room` for. `is_even` says
    /// that some row is as wide as the header, so that a wider one is a mistake.
    fn write_all(&mut self, first: usize, is_even: bool, room: usize, faults: &mut Faults) {
        let Self { table, sheet, .. } = *self;
        let header = table.sheet.cells().rows[table.header].width;
        self.origins.start_in(0, &table.sheet.source, table.sheet.row_span(table.header));
        self.cell.out.push(b'[');
        for (at, row) in sheet.cells().rows.iter().enumerate().skip(first) {
            if is_even && row.width > header {
                let help =
                    "put a cell that holds the delimiter in quotes, with no space before them";
                faults.error(|| {
                    let message =
                        format!("this row has {} cells, and the header has {header}", row.width);
                    Fault::new(Code::Spreadsheet, sheet.source.place(sheet.row_span(at)), message)
                        .help(help)
                });
            } else if self.cell.out.len() <= room && !table.is_header(sheet, at) {
                self.write(at, faults);
            }
        }
        self.cell.out.push(b']');
    }

    /// Writes a row as a record. One that has a fault, or has only notes, is left out.
    fn write(&mut self, row: usize, faults: &mut Faults) {
        let (sheet, columns) = (self.sheet, &self.table.columns);
        self.gather(row, faults);
        if self.filled.is_empty() {
            return;
        }
        let (start, mark) = (self.cell.out.len(), faults.mark());
        self.cell.out.extend((start > 1).then_some(b','));
        self.origins.start_in(self.cell.out.len(), &sheet.source, sheet.row_span(row));
        self.cell.out.push(b'{');
        let mut open: &[Step] = &[];
        for at in 0..self.filled.len() {
            let (column, cell) = self.filled[at];
            let column = &columns[column as usize];
            let shared = open.iter().zip(&column.path).take(open.len().saturating_sub(1));
            let shared = shared.take_while(|(a, b)| a == b).count();
            self.close(open, shared);
            self.cell.out.extend((at > 0).then_some(b','));
            self.origins.start_in(self.cell.out.len(), &sheet.source, cell.span);
            for depth in shared..column.path.len() {
                let opener = if matches!(column.path[depth], Step::Lane(_)) { b'[' } else { b'{' };
                self.cell.out.extend((depth > shared).then_some(opener));
                self.cell.out.extend_from_slice(column.keys[depth].as_bytes());
            }
            if let Err(fault) = self.value(column, &cell) {
                faults.error(|| *fault);
            }
            open = &column.path;
        }
        self.close(open, 0);
        self.cell.out.push(b'}');
        if faults.mark() != mark {
            self.cell.out.truncate(start);
            self.origins.truncate(start);
        }
    }

    /// Closes the objects and vectors along a path, but for the first `kept` and the record.
    #[inline]
    fn close(&mut self, path: &[Step], kept: usize) {
        let closer = |step: &Step| if matches!(step, Step::Lane(_)) { b']' } else { b'}' };
        self.cell.out.extend(path.iter().skip(kept + 1).rev().map(closer));
    }

    fn gather(&mut self, row: usize, faults: &mut Faults) {
        let (sheet, columns) = (self.sheet, &self.table.columns);
        self.filled.clear();
        for cell in sheet.cells().row(row) {
            match self.table.use_of(cell) {
                // A flag that is off is one that is left out.
                Use::Value(at)
                    if columns[at as usize].is_flag
                        && boolean(sheet.text(cell).trim()) == Some(false) => {}
                Use::Value(at) => self.filled.push((at, *cell)),
                Use::Note => {}
                Use::Unnamed => faults.suppress(),
            }
        }
        self.filled.sort_unstable_by_key(|&(column, _)| column);
    }

    #[inline]
    fn value(&mut self, column: &Column<'_>, cell: &Cell) -> Result<(), Box<Fault>> {
        let sheet = self.sheet;
        let wanted = match &column.cases[..] {
            [only] => only.wanted,
            cases => self.wanted(cases, cell)?,
        };
        let text = sheet.text(cell);
        let refuse = |message: String, help| {
            Fault::new(Code::Spreadsheet, sheet.place(cell), message).help(help).into()
        };
        match cell.sort {
            CellSort::Text => {
                self.cell.text(if self.table.is_padded { text.trim() } else { text }, wanted)
            }
            CellSort::Number => self.cell.stored_number(text, wanted),
            CellSort::Error => {
                return Err(refuse(
                    format!("its formula has failed with {}", quoted(text.trim())),
                    "",
                ));
            }
            CellSort::Uncomputed => {
                let help = "open the workbook in a spreadsheet, and save it";
                return Err(refuse("the file has no result for its formula".into(), help));
            }
        }
        .map_err(|unread| unread.at(sheet.place(cell)).into())
    }

    /// The type of a cell whose column several variants have.
    fn wanted<'m>(&self, cases: &[Case<'m>], cell: &Cell) -> Result<Wanted<'m>, Box<Fault>> {
        let holds = |case: &&Case<'_>| case.when.iter().all(|(tag, it)| self.tag(tag) == Some(it));
        if let Some(case) = cases.iter().find(holds) {
            return Ok(case.wanted);
        }
        let first = &cases[0];
        let differ = cases.iter().any(|it| discriminant(&it.wanted) != discriminant(&first.wanted));
        match first.when.iter().find(|(tag, _)| self.tag(tag).is_none()).and_then(|it| it.0.last())
        {
            Some(Step::Key(_, tag)) if differ => {
                let message = format!("its type depends on `{tag}`, which this row leaves empty");
                Err(Fault::new(Code::MissingField, self.sheet.place(cell), message).into())
            }
            _ => Ok(first.wanted),
        }
    }

    /// The variant that the row gives a union's tag.
    fn tag(&self, path: &[Step]) -> Option<&str> {
        let column = self.table.by_path.get(path)?;
        let at = self.filled.binary_search_by_key(column, |it| it.0).ok()?;
        Some(self.sheet.text(&self.filled[at].1).trim())
    }
}
