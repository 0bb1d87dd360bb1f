//! Refuses the rows that a person would read one way, and the compiler another.

use super::cell::boolean;
use super::columns::{Table, Use};
use super::header::folded;
use super::number::Number;
use super::sheet::Sheet;
use crate::diagnostics::{Cell, Code, Fault, Faults};
use crate::import::wanted::Wanted;

/// What people and spreadsheets call a row of sums, without case and punctuation.
#[rustfmt::skip]
const TOTALS: [&str; 14] = [
    "total", "totals", "grandtotal", "sum", "summe", "gesamt", "ergebnis", "somme", "suma", "totale", "totaal", "итого",
    "合計", "合计",
];

/// A merged cell seems to serve each of its rows, but only the first has its value. The others would take a default.
pub(super) fn report_merged(table: &Table<'_, '_>, faults: &mut Faults) {
    let (sheet, cells) = (table.sheet, table.sheet.cells());
    let is_value = |cell: &Cell| matches!(table.use_of(cell), Use::Value(_));
    for merged in &sheet.merged {
        let Ok(row) = cells.rows.binary_search_by_key(&merged.row, |row| row.number) else {
            continue;
        };
        let covers_next =
            cells.rows.get(row + 1).is_some_and(|next| next.number <= merged.last_row);
        let cell = cells.row(row).iter().find(|cell| cell.column == merged.column);
        if let Some(cell) = cell.filter(|cell| row > table.header && covers_next && is_value(cell))
        {
            let message =
                "this cell is merged with those below it, and only the first row has its value";
            let help = "split the cells, and write the value in each row that has it";
            faults.error(|| Fault::new(Code::Spreadsheet, sheet.place(cell), message).help(help));
        }
    }
}

/// Sorting a whole sheet moves its header down among the records, and those above it would be left out as titles.
pub(super) fn report_record_above(table: &Table<'_, '_>, faults: &mut Faults) {
    let (sheet, rows) = (table.sheet, &table.sheet.cells().rows);
    // A sort leaves no empty row between records.
    let mut adjoining =
        (0..table.header).rev().take_while(|&row| rows[row].number + 1 == rows[row + 1].number);
    if let Some(row) = adjoining.find(|&row| could_be_record(table, row)) {
        faults.error(|| {
            let place = |row| sheet.source.place(sheet.row_span(row));
            Fault::new(Code::Spreadsheet, place(row), "this looks like a record, but is above the header")
                .related(place(table.header), "this is the header")
                .help("move the header back to the top; if this row is a title, put an empty row under it")
        });
    }
}

fn could_be_record(table: &Table<'_, '_>, row: usize) -> bool {
    let mut filled = 0;
    let mut has_typed_value = false;
    for cell in table.sheet.cells().row(row) {
        let column = match table.use_of(cell) {
            Use::Value(at) => &table.columns[at as usize],
            Use::Note => continue,
            Use::Unnamed => return false,
        };
        let text = table.sheet.text(cell).trim();
        let fits = match column.cases[0].wanted {
            Wanted::Integer | Wanted::Floats(1) => Some(Number::parse(text).is_some()),
            Wanted::Boolean => Some(boolean(text).is_some()),
            _ => None,
        };
        if fits == Some(false) && !text.starts_with('{') {
            return false;
        }
        has_typed_value |= fits.is_some();
        filled += 1;
    }
    has_typed_value && filled > 1 || 2 * filled > table.columns.len()
}

/// Whether the last row of a sheet, or of a piece of it, has numbers under a label such as `Total`, or under none.
pub(super) fn may_end_in_totals(table: &Table<'_, '_>, sheet: &Sheet) -> bool {
    let last = sheet.cells().rows.len().checked_sub(1);
    let mut cells = last.iter().flat_map(|&row| values(table, sheet, row));
    let first_column = table.columns.iter().map(|it| it.header.column).min();
    let is_label = |cell: &Cell| TOTALS.contains(&&*folded(sheet.text(cell)));
    let is_number = |cell: &Cell| number(sheet, cell).is_some();
    cells.next().is_some_and(|it| is_label(it) || is_number(it) && Some(it.column) != first_column)
        && cells.all(is_number)
}

/// A row of sums would be one more record.
pub(super) fn report_totals(table: &Table<'_, '_>, faults: &mut Faults) {
    let sheet = table.sheet;
    let last = sheet.cells().rows.len() - 1;
    if last < table.header + 3 || !may_end_in_totals(table, sheet) {
        return;
    }
    let mut sums = vec![(0.0, 0); table.columns.len()];
    let sum_of = |cell: &Cell| match table.use_of(cell) {
        Use::Value(at) => Some(at as usize),
        Use::Note | Use::Unnamed => None,
    };
    for cell in (table.header + 1..last).flat_map(|row| sheet.cells().row(row)) {
        if let (Some(at), Some(number)) = (sum_of(cell), number(sheet, cell)) {
            sums[at].0 += number;
            sums[at].1 += usize::from(number != 0.0);
        }
    }
    // A CSV file has the digits that were shown, so a sum may be a little off.
    let is_sum = |cell: &Cell| {
        let (total, (sum, terms)) = (number(sheet, cell)?, sums[sum_of(cell)?]);
        Some(terms > 1 && (total - sum).abs() <= 1e-3 * total.abs())
    };
    let judged = Vec::from_iter(values(table, sheet, last).map(is_sum));
    let is_labelled = judged[0].is_none();
    if judged.contains(&Some(true)) && (is_labelled || !judged.contains(&Some(false))) {
        faults.error(|| {
            let place = sheet.source.place(sheet.row_span(last));
            Fault::new(Code::Spreadsheet, place, "this row holds the totals of those above it")
                .help("move totals to a column whose header starts with `#`; if this is a record, move it up")
        });
    }
}

fn values<'a>(
    table: &Table<'_, '_>,
    sheet: &'a Sheet,
    row: usize,
) -> impl Iterator<Item = &'a Cell> {
    sheet.cells().row(row).iter().filter(|cell| matches!(table.use_of(cell), Use::Value(_)))
}

fn number(sheet: &Sheet, cell: &Cell) -> Option<f64> {
    let mut json = Vec::new();
    Number::parse(sheet.text(cell).trim())?.write_json(&mut json);
    serde_json::from_slice(&json).ok()
}
