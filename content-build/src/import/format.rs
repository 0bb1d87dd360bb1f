//! The source formats, and how a file's format is detected.

use super::editors::tiled::is_object_types;
use super::file::File;
use super::sheets::SheetFormat;
use crate::diagnostics::{Code, Fault, Faults, Place};
use crate::source::UnusableFile;
use crate::source::conventions::split_name;

const JSON: &str = "convert it to JSON, which may have comments and trailing commas";
const SHEET: &str = "save it as `.xlsx`, `.ods` or `.csv`";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileFormat {
    /// Precast's own JSON, which needs no translation.
    Json,
    LdtkProject,
    TiledMap,
    /// Holds the classes and enums of Tiled's maps.
    TiledProject,
    /// Lays some Tiled maps out beside each other.
    TiledWorld,
    /// A tileset, a template or an LDtk level, which is read through the file that names it.
    EditorPart,
    Sheet(SheetFormat),
    /// One that is not read: its name, and what to save it as.
    Foreign(&'static str, &'static str),
}

pub(crate) fn is_spreadsheet(name: &str) -> bool {
    matches!(FileFormat::of_name(name), FileFormat::Sheet(_))
}

pub(crate) fn is_workbook(name: &str) -> bool {
    matches!(
        FileFormat::of_name(name),
        FileFormat::Sheet(SheetFormat::Excel | SheetFormat::OpenDocument)
    )
}

impl FileFormat {
    pub fn of_name(name: &str) -> Self {
        match &*name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase() {
            _ if is_object_types(split_name(name).1) => Self::TiledProject,
            "ldtk" => Self::LdtkProject,
            "tmx" | "tmj" | "xml" => Self::TiledMap,
            "tiled-project" => Self::TiledProject,
            "world" => Self::TiledWorld,
            "ldtkl" | "tsx" | "tsj" | "tx" | "tj" => Self::EditorPart,
            "csv" => Self::Sheet(SheetFormat::Delimited(b',')),
            "tsv" => Self::Sheet(SheetFormat::Delimited(b'\t')),
            "xlsx" | "xlsm" => Self::Sheet(SheetFormat::Excel),
            "ods" => Self::Sheet(SheetFormat::OpenDocument),
            "yaml" | "yml" => Self::Foreign("YAML", JSON),
            "toml" => Self::Foreign("TOML", JSON),
            "hjson" => Self::Foreign("Hjson", JSON),
            "json5" => Self::Foreign("JSON5", JSON),
            "xls" | "xlsb" => Self::Foreign("Excel's binary format", SHEET),
            "fods" => Self::Foreign("flat OpenDocument", SHEET),
            "numbers" => Self::Foreign("the format of Numbers", SHEET),
            _ => Self::Json,
        }
    }

    /// Reports a file whose format is not read, or is not one for `role`.
    pub fn refuse(self, name: &str, role: &str, faults: &mut Faults) -> UnusableFile {
        let (message, help) = match self {
            Self::Foreign(format, help) => {
                (format!("this file is in {format}, which Precast does not read"), help)
            }
            _ => {
                (format!("this file cannot hold {role}"), "list a spreadsheet under `definitions`")
            }
        };
        faults.error(|| {
            Fault::new(Code::UnsupportedFormat, Place::of_file(name), message).help(help)
        });
        UnusableFile(None)
    }

    /// As `of_name`, but both editors can also save as `.json`, and such a file is known by its keys.
    pub fn of(file: &File) -> Self {
        let document = match file {
            File::Json(document) => document,
            File::Xml(source) => return Self::of_name(&source.name),
        };
        let by_name = Self::of_name(&document.source.name);
        let has = |key| document.root().get(key).is_some();
        match document.root().get("type").and_then(|name| name.string()).as_deref() {
            // A level of Precast's own may have any extension.
            _ if by_name == Self::TiledWorld && !has("maps") && !has("patterns") => Self::Json,
            _ if by_name != Self::Json => by_name,
            _ if has("jsonVersion") => Self::LdtkProject,
            Some("tileset" | "template") => Self::EditorPart,
            _ if has("tilewidth") && has("layers") => Self::TiledMap,
            _ => Self::Json,
        }
    }
}
