//! Reads a spreadsheet as a table's records. Cells have no types of their own, so the schema says how each is read.
//!
//! | File | Job |
//! |---|---|
//! | `spreadsheet` | Opens a file of any format, and chooses the sheet |
//! | `sheet` | Gathers the cells of any format as text, which faults point into |
//! | `delimited` | Reads CSV and TSV |
//! | `workbook` | Reads `.xlsx` and `.ods`, once `unpacked` has found them within the limits |
//! | `header` | Finds the header row, and the property that each column fills |
//! | `columns` | Checks that row, and holds what it says |
//! | `cell`, `number` | Turn one cell into JSON |
//! | `doubtful` | Refuses rows that only seem to be records, or titles |
//! | `records` | Turns the rows into a document |
//! | `pieces` | Does so for a large CSV file, in parallel |
//! | `untyped` | Does so with no schema, for `init` |

mod cell;
mod columns;
mod delimited;
mod doubtful;
mod header;
mod number;
mod pieces;
mod records;
mod sheet;
mod spreadsheet;
mod unpacked;
mod untyped;
mod workbook;

pub(crate) use cell::{escaped, reads_as};
pub(crate) use header::Names;
pub(super) use spreadsheet::{SheetFormat, Spreadsheet};
