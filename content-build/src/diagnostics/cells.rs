//! Where the cells of a sheet lie in its text, and what a spreadsheet calls them.

use super::span::Span;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) enum CellSort {
    Text,
    /// A number that a workbook holds as one, so that its spelling is not in doubt.
    Number,
    Error,
    /// A formula that has no stored result.
    Uncomputed,
}

#[derive(Clone, Copy)]
pub(crate) struct Cell {
    pub span: Span,
    /// Counted from 0.
    pub column: u32,
    pub sort: CellSort,
}

pub(crate) struct Row {
    /// Counted from 0.
    pub number: u32,
    /// Where its line starts in the text.
    pub start: u32,
    /// The index of its first cell.
    pub first: u32,
    /// In a file of text, how many cells it has, empty ones included.
    pub width: u32,
}

/// The rows and cells that are not empty. A source that is no sheet has none.
#[derive(Default)]
pub(crate) struct Cells {
    /// The sheet's name, in a workbook.
    pub sheet: Option<String>,
    pub rows: Vec<Row>,
    pub all: Vec<Cell>,
}

impl Cells {
    /// The cells of the row with this index.
    #[inline]
    pub fn row(&self, index: usize) -> &[Cell] {
        let end = self.rows.get(index + 1).map_or(self.all.len(), |next| next.first as usize);
        &self.all[self.rows[index].first as usize..end]
    }

    /// The row that holds a span, and its column unless it is more than one cell.
    pub fn at(&self, span: Span) -> Option<(&Row, Option<u32>)> {
        let index = self.rows.partition_point(|row| row.start <= span.start).checked_sub(1)?;
        let cell = self.row(index).iter().find(|cell| cell.span == span);
        Some((&self.rows[index], cell.map(|cell| cell.column)))
    }

    /// As a formula would name it, such as `Units!B3`, or `3:3` for a row.
    pub fn reference(&self, span: Span) -> Option<String> {
        let (row, column) = self.at(span)?;
        let sheet = self.sheet.as_ref().map(|name| format!("{name}!")).unwrap_or_default();
        let row = u64::from(row.number) + 1;
        Some(
            column
                .map_or(format!("{sheet}{row}:{row}"), |it| format!("{sheet}{}{row}", letters(it))),
        )
    }

    /// As a message names it.
    pub fn describe(&self, span: Span) -> Option<String> {
        let (row, column) = self.at(span)?;
        let sheet =
            self.sheet.as_ref().map(|name| format!(" of sheet `{name}`")).unwrap_or_default();
        let row = u64::from(row.number) + 1;
        Some(
            column.map_or(format!("row {row}{sheet}"), |it| {
                format!("cell {}{row}{sheet}", letters(it))
            }),
        )
    }
}

fn letters(column: u32) -> String {
    let last = char::from(b'A' + (column % 26) as u8);
    format!("{}{last}", (column / 26).checked_sub(1).map(letters).unwrap_or_default())
}
