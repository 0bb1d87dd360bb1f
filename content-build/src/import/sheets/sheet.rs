//! The cells of one sheet, whatever its format.

use std::sync::Arc;

use crate::diagnostics::{
    Cell, CellSort, Cells, Fault, Gauge, Limit, Place, Row, Source, Span, quoted,
};

/// The header is among this many of the first rows that are not empty.
pub(super) const LOWEST_ROW: usize = 32;
/// A longer run of empty cells is drawn as this many, so that a cell far to the right costs no more than any other.
const LONGEST_GAP: u32 = 16;

pub(in crate::import) struct Sheet {
    /// The text of the cells that are not empty, with a line for each row.
    pub source: Arc<Source>,
    /// What lay between the cells, if the file is text.
    pub delimiter: Option<u8>,
    pub merged: Vec<Merged>,
}

/// A cell of a workbook that is merged with some below it. Rows and columns count from 0.
#[derive(Clone, Copy)]
pub(in crate::import) struct Merged {
    pub row: u32,
    pub column: u32,
    pub last_row: u32,
}

impl Sheet {
    pub fn cells(&self) -> &Cells {
        &self.source.cells
    }

    #[inline]
    pub fn text(&self, cell: &Cell) -> &str {
        cell.span.of(&self.source.text)
    }

    /// The column and the text of each cell of a row.
    pub fn texts(&self, row: usize) -> impl Iterator<Item = (u32, &str)> {
        self.cells().row(row).iter().map(|cell| (cell.column, self.text(cell)))
    }

    pub fn place(&self, cell: &Cell) -> Place {
        self.source.place(cell.span)
    }

    /// The place of a whole row, by its index among those that are not empty.
    pub fn row_span(&self, row: usize) -> Span {
        let end = self.cells().row(row).last().map_or(0, |cell| cell.span.end);
        Span { start: self.cells().rows[row].start, end }
    }
}

pub(super) struct SheetBuilder<'a> {
    file: &'a str,
    gauge: &'a Gauge,
    delimiter: Option<u8>,
    most_bytes: usize,
    text: String,
    cells: Cells,
}

impl<'a> SheetBuilder<'a> {
    /// The cells' text may come to `most_bytes`.
    pub fn new(file: &'a str, gauge: &'a Gauge, delimiter: Option<u8>, most_bytes: usize) -> Self {
        Self { file, gauge, delimiter, most_bytes, text: String::new(), cells: Cells::default() }
    }

    pub fn named(mut self, sheet: &str) -> Self {
        self.cells.sheet = Some(sheet.into());
        self
    }

    pub fn rows(&self) -> usize {
        self.cells.rows.len()
    }

    /// Makes room for about this much if it can, which spares a large sheet the copying.
    pub fn reserve(&mut self, bytes: usize, cells: usize) {
        _ = self.text.try_reserve(bytes + 1);
        _ = self.cells.all.try_reserve(cells.min(self.gauge.limits.get(Limit::Cells)) + 1);
    }

    /// The same cells, this many rows lower.
    pub fn moved_down(mut self, rows: u32) -> Self {
        self.cells.rows.iter_mut().for_each(|row| row.number += rows);
        self
    }

    /// Whether a cell comes after all so far, as it must. Rows and columns count from 0.
    pub fn is_next(&self, row: u32, column: u32) -> bool {
        let last = self.cells.rows.last().zip(self.cells.all.last());
        last.is_none_or(|(last_row, last)| (last_row.number, last.column) < (row, column))
    }

    /// Adds a cell, unless it is blank.
    #[inline]
    pub fn push(&mut self, (row, column): (u32, u32), sort: CellSort, text: &str) {
        let is_filled = text.as_bytes().first().is_some_and(u8::is_ascii_graphic);
        if !is_filled && text.trim_start().is_empty() && sort != CellSort::Uncomputed {
            return;
        }
        let Cells { rows, all, .. } = &mut self.cells;
        let mut from = all.last().map_or(0, |last| last.column);
        if rows.last().is_none_or(|last| last.number != row) {
            self.text.push('\n');
            let [start, first] = [self.text.len(), all.len()].map(|it| it as u32);
            rows.push(Row { number: row, start, first, width: 0 });
            from = 0;
        }
        let separator = char::from(self.delimiter.unwrap_or(b','));
        (0..LONGEST_GAP.min(column - from)).for_each(|_| self.text.push(separator));
        let start = self.text.len();
        self.text.push_str(text);
        all.push(Cell { span: Span::new(start, self.text.len()), column, sort });
    }

    /// Notes how many fields a row of text had, empty ones included.
    pub fn set_width(&mut self, row: u32, width: usize) {
        let last = self.cells.rows.last_mut().filter(|last| last.number == row);
        last.into_iter().for_each(|last| last.width = width as u32);
    }

    #[inline]
    pub fn check_size(&self) -> Result<(), Box<Fault>> {
        let limits = &self.gauge.limits;
        let limit = if self.cells.all.len() > limits.get(Limit::Cells) {
            Limit::Cells
        } else if self.text.len() > limits.get(Limit::FileBytes) {
            Limit::FileBytes
        } else if self.text.len() > self.most_bytes {
            Limit::Expansion
        } else {
            return Ok(());
        };
        let sheet = self.cells.sheet.as_deref().map_or("this sheet".into(), quoted);
        let what = format!(
            "{sheet} has {} cells and {} bytes of text",
            self.cells.all.len(),
            self.text.len()
        );
        Err(Fault::over(limit, self.gauge, Place::of_file(self.file), what).into())
    }

    pub fn finish(self) -> Sheet {
        self.gauge.admits(Limit::Cells, self.cells.all.len());
        let source = Source { cells: self.cells, ..Source::plain(self.file, self.text) };
        Sheet { source: Arc::new(source), delimiter: self.delimiter, merged: Vec::new() }
    }
}
