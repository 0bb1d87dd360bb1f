//! Turns the rows under a header into a document of records.

use std::mem::discriminant;

use precast_core::model::Model;

use super::cell::{CellWriter, boolean};
use super::columns::{Column, Table, Use};
use super::doubtful;
use super::header::{Case, Names, Step};
use super::sheet::Sheet;
use crate::diagnostics::{Cell, CellSort, Code, Fault, Faults, Gauge, Limit, Origins, quoted};
use crate::import::generated::GeneratedText;
use crate::import::wanted::Wanted;
use crate::source::{Document, UnusableFile};

/// The records of a sheet.
pub(super) fn records(
    sheet: &Sheet,
    names: &mut Names<'_>,
    gauge: &Gauge,
    faults: &mut Faults,
) -> Result<Document, UnusableFile> {
    let unusable = || UnusableFile(Some(sheet.source.clone()));
    let table = Table::new(sheet, names, faults).ok_or_else(unusable)?;
    let habits = SheetConventions::of(&table);
    table.report_unnamed(habits.is_even, faults);
    doubtful::report_merged(&table, faults);
    doubtful::report_record_above(&table, faults);
    doubtful::report_totals(&table, faults);
    let mark = faults.mark();
    let (json, origins) =
        write_rows(&table, (sheet, table.header + 1), habits, (names.model, gauge), faults);
    // The rows that were refused are left out, so a reference to one must not be reported too.
    let unread = (faults.mark() > mark).then(|| sheet.source.clone());
    let text = GeneratedText::of(json, origins, "as JSON, this sheet");
    let mut document = text
        .into_document(&sheet.source.name, 1, gauge, faults)
        .map_err(|UnusableFile(text)| text.map_or(UnusableFile(None), |_| unusable()))?;
    document.unread = unread;
    Ok(document)
}

/// What a sheet's rows together say about how each is read.
#[derive(Clone, Copy)]
pub(super) struct SheetConventions {
    /// Some row is as wide as the header, so a wider one is a mistake.
    is_even: bool,
    /// `1.200` is a fraction. It is not known to be where numbers have a decimal comma, as semicolons suggest.
    is_point_decimal: bool,
}

impl SheetConventions {
    pub fn of(table: &Table<'_, '_>) -> Self {
        let has = |mark| table.has_fraction_after(mark, table.sheet);
        Self {
            is_even: table.has_full_row(table.sheet, table.header + 1),
            is_point_decimal: !has(',') && (table.sheet.delimiter != Some(b';') || has('.')),
        }
    }

    /// Whether another piece of the sheet leaves them as they are, or at least makes nothing a mistake.
    pub fn hold_in(self, piece: &Sheet, table: &Table<'_, '_>) -> bool {
        (self.is_even || !table.has_full_row(piece, 0))
            && !(self.is_point_decimal && table.has_fraction_after(',', piece))
    }
}

/// The rows of a sheet from the `first`, as a JSON array. It stops once that is past the limit for a file.
pub(super) fn write_rows(
    table: &Table<'_, '_>,
    (sheet, first): (&Sheet, usize),
    habits: SheetConventions,
    (model, gauge): (&Model, &Gauge),
    faults: &mut Faults,
) -> (Vec<u8>, Origins) {
    let mut json = Vec::with_capacity(3 * sheet.source.text.len());
    let cell = CellWriter {
        model,
        out: &mut json,
        is_point_decimal: habits.is_point_decimal,
        is_comma_usual: sheet.delimiter == Some(b';'),
    };
    let origins = Origins::with_capacity(sheet.cells().all.len() + sheet.cells().rows.len());
    let mut rows = Rows { table, sheet, cell, origins, filled: Vec::new() };
    rows.write_all(first, habits.is_even, gauge.limits.get(Limit::FileBytes), faults);
    let origins = rows.origins;
    json.shrink_to_fit();
    (json, origins)
}

struct Rows<'a, 'm> {
    table: &'a Table<'a, 'm>,
    sheet: &'a Sheet,
    cell: CellWriter<'a>,
    origins: Origins,
    /// The cells of the row in hand, each with the index of its column.
    filled: Vec<(u32, Cell)>,
}

impl Rows<'_, '_> {
    /// Writes the rows from the `first` as an array, until that has more bytes than there is `room` for.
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
            } else if self.cell.out.len() <= room && !table.is_passed_over(sheet, at) {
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
        let mut last = None;
        for at in 0..self.filled.len() {
            let (index, cell) = self.filled[at];
            let column = &columns[index as usize];
            let key = if last == index.checked_sub(1) {
                let (json, key) = &column.after_previous;
                self.cell.out.extend_from_slice(json);
                self.cell.out.len() - json.len() + key
            } else {
                column.open(last.map(|last| &columns[last as usize]), self.cell.out)
            };
            self.origins.start_in(key, &sheet.source, cell.span);
            if let Err(fault) = self.value(column, &cell) {
                faults.error(|| *fault);
            }
            last = Some(index);
        }
        last.inspect(|&last| columns[last as usize].close(0, self.cell.out));
        self.cell.out.push(b'}');
        if faults.mark() != mark {
            self.cell.out.truncate(start);
            self.origins.truncate(start);
        }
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
                    r#"mend the formula; for text that only looks like this, write `{"$replace": "..."}`"#,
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
