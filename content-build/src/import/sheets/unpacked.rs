//! Measures a workbook before it is read, since a small one can unpack to any size.

use std::io::{BufReader, Cursor, Read};

use quick_xml::events::{BytesStart, Event};
use zip::ZipArchive;

use super::sheet::Merged;
use crate::diagnostics::{Expansion, Fault, Gauge, Limit, Place};

/// What the reader of `.ods` holds for each cell of the rectangle around a sheet's values.
const ODS_CELL_BYTES: u64 = 64;

pub(super) enum Refusal {
    Damaged(String),
    TooLarge(Box<Fault>),
}

impl<E: std::error::Error> From<E> for Refusal {
    fn from(error: E) -> Self {
        Self::Damaged(error.to_string())
    }
}

/// What a first pass over a workbook has found.
pub(super) struct Measured {
    /// What the text of one sheet's cells may come to.
    pub most_bytes: usize,
    /// Whether an `.xlsx` file may have merged cells, which take a pass of their own to find.
    pub may_merge: bool,
    pub ods_sheets: Vec<OdsSheet>,
}

/// What the reader of `.ods` files does not tell of a sheet.
#[derive(Default)]
pub(super) struct OdsSheet {
    pub merged: Vec<Merged>,
    /// The row and column of each formula that has no result, in order.
    pub uncomputed: Vec<(u32, u32)>,
}

pub(super) fn measure(
    name: &str,
    bytes: &[u8],
    is_ods: bool,
    gauge: &Gauge,
) -> Result<Measured, Refusal> {
    let over = |limit, what| {
        Refusal::TooLarge(Fault::over(limit, gauge, Place::of_file(name), what).into())
    };
    let mut archive = ZipArchive::new(Cursor::new(bytes))?;
    let mut total = 0usize;
    for index in 0..archive.len() {
        let size = archive.by_index_raw(index)?.size();
        total = total.saturating_add(size.try_into().unwrap_or(usize::MAX));
    }
    let what = || format!("this workbook unpacks to {total} bytes");
    if !gauge.admits(Limit::FileBytes, total) {
        return Err(over(Limit::FileBytes, what()));
    } else if total > Expansion::allowance(gauge, bytes.len()) {
        return Err(over(Limit::Expansion, what()));
    }
    let mut may_merge = false;
    for index in 0..archive.len() {
        let part = archive.by_index(index)?;
        let (size, mut unpacked) = (part.size(), Vec::new());
        if part.take(size + 1).read_to_end(&mut unpacked)? as u64 > size {
            return Err(Refusal::Damaged("a part of it is larger than it says".into()));
        }
        may_merge |= memchr::memmem::find(&unpacked, b"mergeCell").is_some();
    }
    let most = Expansion::allowance(gauge, total);
    let mut ods_sheets = Vec::new();
    if is_ods && ods_bytes(archive.by_name("content.xml")?, &mut ods_sheets)? > most as u64 {
        let what = "the empty and repeated cells among this workbook's values take too much memory";
        return Err(over(Limit::Expansion, what.into()));
    }
    Ok(Measured { most_bytes: most, may_merge, ods_sheets })
}

/// The memory that the sheets of an `.ods` file take once their repeats are written out. It fills `sheets` on the way.
fn ods_bytes(content: impl Read, sheets: &mut Vec<OdsSheet>) -> Result<u64, Refusal> {
    let number = |tag: &BytesStart<'_>, name| {
        let value = tag.try_get_attribute(name).ok().flatten();
        value.and_then(|it| it.value.parse().ok()).unwrap_or(1u64)
    };
    let mut reader = quick_xml::Reader::from_reader(BufReader::new(content));
    reader.config_mut().expand_empty_elements = true;
    reader.config_mut().check_end_names = false;
    let mut buffer = Vec::new();
    let mut total = 0u64;
    // The rectangle around the sheet's values, where the present cell ends, and how many it stands for.
    let [mut width, mut height, mut column, mut row, mut across, mut down] = [0u64; 6];
    let [mut start, mut spaces] = [0u64; 2];
    let mut has_value = false;
    let mut sheet = OdsSheet::default();
    let narrow = |index| u32::try_from(index).unwrap_or(u32::MAX);
    // The present cell, if it is a formula of which no result has been seen.
    let mut uncomputed = None;
    loop {
        buffer.clear();
        let before = reader.buffer_position();
        match reader.read_event_into(&mut buffer)? {
            Event::Start(tag) => match tag.name().0 {
                "table:table-row" => {
                    down = number(&tag, "table:number-rows-repeated");
                    (row, column) = (row.saturating_add(down), 0);
                }
                "table:table-cell" | "table:covered-table-cell" => {
                    across = number(&tag, "table:number-columns-repeated");
                    let rows = number(&tag, "table:number-rows-spanned");
                    let at = (narrow(row.saturating_sub(down)), narrow(column));
                    if rows > 1 {
                        let last_row = at.0.saturating_add(narrow(rows - 1));
                        sheet.merged.push(Merged { row: at.0, column: at.1, last_row });
                    }
                    (column, start, spaces) = (column.saturating_add(across), before, 0);
                    let keys = || tag.attributes().flatten().map(|it| it.key.0);
                    let has_result = keys().any(|key| key.starts_with("office:"));
                    let is_formula = keys().any(|key| key == "table:formula");
                    has_value = has_result || is_formula;
                    uncomputed = (is_formula && !has_result).then_some(at);
                }
                // LibreOffice writes a result of "" as an empty paragraph, with no type.
                "text:p" => uncomputed = None,
                "text:s" => spaces = spaces.saturating_add(number(&tag, "text:c")),
                _ => {}
            },
            Event::End(tag) => match tag.name().0 {
                "table:table-cell" | "table:covered-table-cell" if has_value => {
                    sheet.uncomputed.extend(uncomputed.take());
                    (width, height) = (width.max(column), row);
                    let text = spaces.saturating_add(before - start);
                    total = total.saturating_add(text.saturating_mul(across).saturating_mul(down));
                }
                "table:table" => {
                    let cells = width.saturating_mul(height);
                    total = total.saturating_add(cells.saturating_mul(ODS_CELL_BYTES));
                    [width, height, row] = [0; 3];
                    sheets.push(std::mem::take(&mut sheet));
                }
                _ => {}
            },
            Event::Eof if height > 0 => {
                return Err(Refusal::Damaged("a sheet is cut short".into()));
            }
            Event::Eof => return Ok(total),
            _ => {}
        }
    }
}
