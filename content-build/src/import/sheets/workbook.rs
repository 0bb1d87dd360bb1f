//! Reads the sheets of `.xlsx` and `.ods` files.

use std::io::Cursor;
use std::panic::{AssertUnwindSafe, catch_unwind};

use calamine::{Data, ExcelDateTime, Ods, Reader, SheetType, Xlsx};

use super::sheet::{Merged, Sheet, SheetBuilder};
use super::unpacked::{Measured, Refusal, measure};
use crate::diagnostics::{CellSort, Code, Fault, Gauge, Place};

enum Book {
    Excel(Box<Xlsx<Cursor<Vec<u8>>>>),
    OpenDocument(Box<Ods<Cursor<Vec<u8>>>>),
}

pub(super) struct Workbook<'a> {
    file: &'a str,
    gauge: &'a Gauge,
    book: Book,
    measured: Measured,
}

/// Runs a step of the reader, which is not known to be free of panics on a damaged file.
fn guarded<R>(file: &str, step: impl FnOnce() -> Result<R, Refusal>) -> Result<R, Box<Fault>> {
    let why = match catch_unwind(AssertUnwindSafe(step)) {
        Ok(Ok(done)) => return Ok(done),
        Ok(Err(Refusal::TooLarge(fault))) => return Err(fault),
        Ok(Err(Refusal::Damaged(why))) => why,
        Err(_) => "it is damaged".into(),
    };
    let message = format!("this cannot be read as a workbook: {why}");
    let help =
        "save it again from the spreadsheet, in the format of its extension and with no password";
    Err(Fault::new(Code::Spreadsheet, Place::of_file(file), message).help(help).into())
}

impl<'a> Workbook<'a> {
    pub fn open(
        file: &'a str,
        bytes: Vec<u8>,
        is_ods: bool,
        gauge: &'a Gauge,
    ) -> Result<Self, Box<Fault>> {
        guarded(file, || {
            let measured = measure(file, &bytes, is_ods, gauge)?;
            let book = match is_ods {
                true => Book::OpenDocument(Ods::new(Cursor::new(bytes))?.into()),
                false => Book::Excel(Xlsx::new(Cursor::new(bytes))?.into()),
            };
            Ok(Self { file, gauge, book, measured })
        })
    }

    /// The sheets that can hold cells, which a chart does not.
    pub fn names(&self) -> Vec<String> {
        let all = match &self.book {
            Book::Excel(book) => book.sheets_metadata(),
            Book::OpenDocument(book) => book.sheets_metadata(),
        };
        all.iter().filter(|it| it.typ == SheetType::WorkSheet).map(|it| it.name.clone()).collect()
    }

    pub fn sheet(&mut self, name: &str) -> Result<Sheet, Box<Fault>> {
        let mut sheet =
            SheetBuilder::new(self.file, self.gauge, None, self.measured.most_bytes).named(name);
        let position = self.names().iter().position(|it| it == name);
        let ods = position.and_then(|it| self.measured.ods_sheets.get(it));
        guarded(self.file, || match &mut self.book {
            Book::Excel(book) => {
                let mut cells = book.worksheet_cells_reader(name)?;
                while let Some(cell) = cells.next_cell_with_formula_metadata()? {
                    push(&mut sheet, cell.pos, &cell.value.into(), cell.formula.is_some())?;
                }
                Ok(())
            }
            Book::OpenDocument(book) => {
                let range = book.worksheet_range(name)?;
                let (top, left) = range.start().unwrap_or_default();
                let values = range
                    .used_cells()
                    .map(|(row, column, value)| ((top + row as u32, left + column as u32), value));
                let mut uncomputed = ods.iter().flat_map(|it| &it.uncomputed).peekable();
                for (at, value) in values {
                    while let Some(earlier) = uncomputed.next_if(|it| **it < at) {
                        push(&mut sheet, *earlier, &Data::Empty, true)?;
                    }
                    push(&mut sheet, at, value, false)?;
                }
                uncomputed.try_for_each(|at| push(&mut sheet, *at, &Data::Empty, true))
            }
        })?;
        let merged = guarded(self.file, || match &mut self.book {
            Book::Excel(book) if self.measured.may_merge => {
                let areas = book.merge_cells_by_sheet_name(name)?.into_iter();
                Ok(areas
                    .map(|it| Merged { row: it.start.0, column: it.start.1, last_row: it.end.0 })
                    .collect())
            }
            _ => Ok(ods.map(|it| it.merged.clone()).unwrap_or_default()),
        })?;
        Ok(Sheet { merged, ..sheet.finish() })
    }
}

fn push(
    sheet: &mut SheetBuilder<'_>,
    at: (u32, u32),
    value: &Data,
    is_formula: bool,
) -> Result<(), Refusal> {
    if !sheet.is_next(at.0, at.1) {
        return Err(Refusal::Damaged("its cells are out of order".into()));
    }
    match value {
        Data::Empty if is_formula => sheet.push(at, CellSort::Uncomputed, "="),
        Data::Empty => {}
        Data::Int(number) => sheet.push(at, CellSort::Number, &number.to_string()),
        Data::Float(number) if number.is_finite() => {
            sheet.push(at, CellSort::Number, &number.to_string())
        }
        Data::Float(_) => sheet.push(at, CellSort::Error, "#NUM!"),
        Data::Bool(is_true) => {
            sheet.push(at, CellSort::Text, if *is_true { "TRUE" } else { "FALSE" })
        }
        Data::String(text) | Data::DateTimeIso(text) | Data::DurationIso(text) => {
            sheet.push(at, CellSort::Text, text)
        }
        Data::DateTime(time) => sheet.push(at, CellSort::Text, &iso_8601(time)),
        Data::Error(error) => sheet.push(at, CellSort::Error, &format!("{error} ")),
    }
    sheet.check_size().map_err(Refusal::TooLarge)
}

/// A date or a time as an `.ods` file spells it.
fn iso_8601(time: &ExcelDateTime) -> String {
    let fraction = |milliseconds: u64| match milliseconds {
        0 => String::new(),
        _ => format!(".{milliseconds:03}").trim_end_matches('0').into(),
    };
    if time.is_duration() || time.as_f64() < 1.0 {
        let sign = if time.as_f64() < 0.0 { "-" } else { "" };
        let milliseconds = (time.as_f64().abs() * 86_400_000.0).round() as u64;
        let seconds = milliseconds / 1000;
        let [hour, minute, second] = [seconds / 3600, seconds / 60 % 60, seconds % 60];
        return format!(
            "{sign}PT{hour:02}H{minute:02}M{second:02}{}S",
            fraction(milliseconds % 1000)
        );
    }
    match time.to_ymd_hms_milli() {
        (year, month, day, 0, 0, 0, 0) => format!("{year:04}-{month:02}-{day:02}"),
        (year, month, day, hour, minute, second, milliseconds) => {
            let fraction = fraction(milliseconds.into());
            format!("{year:04}-{month:02}-{day:02}T{hour:02}:{minute:02}:{second:02}{fraction}")
        }
    }
}

#[cfg(test)]
mod tests {
    use calamine::ExcelDateTimeType;

    use super::*;

    #[test]
    fn a_time_keeps_its_sign_and_its_milliseconds() {
        for (days, spelt) in [
            (0.4 / 86_400.0, "PT00H00M00.4S"),
            (-90.0 / 86_400.0, "-PT00H01M30S"),
            (47_850.0, "2031-01-02"),
            (47_850.0 + 0.25 / 86_400.0, "2031-01-02T00:00:00.25"),
        ] {
            assert_eq!(
                iso_8601(&ExcelDateTime::new(days, ExcelDateTimeType::DateTime, false)),
                spelt
            );
        }
    }
}
