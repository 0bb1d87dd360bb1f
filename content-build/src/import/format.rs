//! The source formats, and how a file's format is detected.

use super::editors::tiled::is_object_types;
use super::file::File;
use crate::source::conventions::split_name;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum FileFormat {
    /// Precast's own JSON, which needs no translation.
    Json,
    LdtkProject,
    TiledMap,
    /// Holds the classes and enums of Tiled's maps.
    TiledProject,
    /// A tileset, a template or an LDtk level, which is read through the file that names it.
    EditorPart,
}

impl FileFormat {
    pub fn of_name(name: &str) -> Self {
        match &*name.rsplit('.').next().unwrap_or_default().to_ascii_lowercase() {
            _ if is_object_types(split_name(name).1) => Self::TiledProject,
            "ldtk" => Self::LdtkProject,
            "tmx" | "tmj" | "xml" => Self::TiledMap,
            "tiled-project" => Self::TiledProject,
            "ldtkl" | "tsx" | "tsj" | "tx" | "tj" => Self::EditorPart,
            _ => Self::Json,
        }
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
            _ if by_name != Self::Json => by_name,
            _ if has("jsonVersion") => Self::LdtkProject,
            Some("tileset" | "template") => Self::EditorPart,
            _ if has("tilewidth") && has("layers") => Self::TiledMap,
            _ => Self::Json,
        }
    }
}
