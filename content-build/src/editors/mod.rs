//! Levels from LDtk and Tiled. `docs/editors.md` has the conventions.
//!
//! `ldtk` and `tiled` read an editor's files into a `sketch` of each level. `translate` writes that as a World
//! record, which goes through the same validator as any other, and whose faults lead back to the editor's file.
//! `init` makes a schema that fits the sketches.

mod canvas;
mod element;
mod entity;
mod import;
mod init;
mod ldtk;
mod made;
mod reading;
mod sketch;
mod static_box;
mod tiled;
mod translate;
mod values;
mod vocabulary;
mod widen;

use element::Element;
pub(crate) use import::Import;
pub(crate) use init::init;
use sketch::Sketch;
use vocabulary::Vocabulary;

use crate::conventions::{Naming, split_name};
use crate::diagnostics::Code;
use crate::source::{Document, File, Unusable};

/// A level, and its record in `LEVEL_TABLE`.
type Level = (Result<Document, Unusable>, Option<Document>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Ldtk,
    Tiled,
    /// Holds the classes and enums of Tiled's maps.
    TiledProject,
    /// A tileset, a template or an LDtk level, which is read through the file that names it.
    Part,
}

impl Format {
    /// `None` for Precast's own files.
    fn of(file: &File) -> Option<Self> {
        let (File::Json(Document { source, .. }) | File::Xml(source)) = file;
        let by_name = match &*source.name.rsplit('.').next()?.to_ascii_lowercase() {
            _ if tiled::is_object_types(split_name(&source.name).1) => Some(Self::TiledProject),
            "ldtk" => Some(Self::Ldtk),
            "tmx" | "tmj" | "xml" => Some(Self::Tiled),
            "tiled-project" => Some(Self::TiledProject),
            "ldtkl" | "tsx" | "tsj" | "tx" | "tj" => Some(Self::Part),
            _ => None,
        };
        let File::Json(document) = file else { return by_name };
        let has = |key| document.root().get(key).is_some();
        by_name.or(match document.root().get("type").and_then(|sort| sort.string()).as_deref() {
            _ if has("jsonVersion") => Some(Self::Ldtk),
            Some("tileset" | "template") => Some(Self::Part),
            _ if has("tilewidth") && has("layers") => Some(Self::Tiled),
            _ => None,
        })
    }

    /// The levels of a file. Its definitions go to `vocabulary`, if there is one.
    fn read(
        self,
        top: Element<'_>,
        naming: &Naming,
        vocabulary: Option<&mut Vocabulary>,
    ) -> Option<Vec<Sketch>> {
        match self {
            Self::Ldtk => ldtk::read(top, &naming.prefix, vocabulary),
            Self::Tiled => Some(vec![tiled::read(top, naming, vocabulary)?]),
            _ => top.refuse(
                Code::EditorFile,
                "this is only part of a project or a map",
                "name the `.ldtk` project or the map that uses it",
            ),
        }
    }
}
