//! The one way in for source files. Whatever its format, a file leaves here as a `Document`: the
//! tree of JSON that `decode` reads, with origins that lead each fault back to what the user wrote.
//!
//! | File | Job |
//! |---|---|
//! | `file` | Reads and parses one file. All JSON comes through it, from `precast.json` on |
//! | `format` | Lists the source formats, and detects a file's |
//! | `importer` | Hands each file of definitions or levels to the reader of its format |
//! | `generated` | Builds a document, and its origins, from what such a reader found |
//! | `editors` | Reads LDtk and Tiled |
//! | `sheets` | Reads CSV, TSV and workbooks |
//! | `wanted` | Reduces a field's type to what those two need to know |
//! | `text_map` | Reads a grid that is drawn in a text file |
//! | `init` | Writes a project and a schema that fit some editor files and data |
//! | `data` | Infers tables for it |

mod data;
mod editors;
mod file;
mod format;
mod generated;
mod importer;
mod init;
mod sheets;
mod text_map;
mod wanted;

pub(crate) use editors::tiled::WorldMap;
pub(crate) use editors::translate::ImportedLevel;
pub(crate) use file::{NamedFile, parse_json, parse_level, read_json};
pub(crate) use format::{is_spreadsheet, is_workbook};
pub(crate) use importer::{Importer, TableSheet};
pub(crate) use init::init;
pub(crate) use sheets::{Names, escaped, reads_as};
pub(crate) use text_map::read_text_map;
pub(crate) use wanted::Wanted;
