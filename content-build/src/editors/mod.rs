//! Levels from LDtk and Tiled. `docs/editors.md` has the conventions.
//!
//! `ldtk` and `tiled` read an editor's files into a `sketch` of each level. `translate` writes that as a World
//! record, which goes through the same validator as any other, and whose faults lead back to the editor's file.
//! `init` makes a schema that fits the sketches.

mod canvas;
mod element;
mod entity;
mod init;
mod ldtk;
mod made;
mod reading;
mod sketch;
mod tiled;
mod translate;
mod values;
mod vocabulary;

use element::Element;
pub(crate) use init::init;
use precast_core::model::Model;
use reading::Reading;
use sketch::Sketch;
use vocabulary::Vocabulary;

use crate::conventions::level_component;
use crate::diagnostics::{Code, Faults};
use crate::source::{Document, File, Root, Unusable};
use crate::text::Place;

/// A level, and its record in `LEVEL_TABLE`.
type Level = (Result<Document, Unusable>, Option<Document>);

#[derive(Clone, Copy, PartialEq, Eq)]
enum Format {
    Ldtk,
    Tiled,
    /// Holds a Tiled project's classes and enums.
    TiledProject,
    /// A tileset, a template or an LDtk level, which is read through the file that names it.
    Part,
}

impl Format {
    /// `None` for Precast's own files.
    fn of(file: &File) -> Option<Self> {
        let (File::Json(Document { source, .. }) | File::Xml(source)) = file;
        let by_name = match &*source.name.rsplit('.').next()?.to_ascii_lowercase() {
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
    fn read(self, top: Element<'_>, vocabulary: Option<&mut Vocabulary>) -> Option<Vec<Sketch>> {
        match (self, vocabulary) {
            (Self::Ldtk, vocabulary) => ldtk::read(top, vocabulary),
            (Self::Tiled, vocabulary) => {
                let sketch = tiled::read(top)?;
                vocabulary.into_iter().for_each(|vocabulary| vocabulary.observe(&sketch));
                Some(vec![sketch])
            }
            (Self::TiledProject, Some(vocabulary)) => {
                tiled::declare(top, vocabulary);
                Some(Vec::new())
            }
            _ => top.refuse(
                Code::EditorFile,
                "this is only part of a project or a map",
                "name the `.ldtk` project or the map that uses it",
            ),
        }
    }
}

/// The levels in a file that `listed_at` names: itself, unless it is an editor's.
pub(crate) fn levels_in(
    file: Result<File, Unusable>,
    listed_at: &Place,
    root: &Root<'_>,
    pixels_per_unit: Option<f64>,
    model: Option<&Model>,
    faults: &mut Faults,
) -> Vec<Level> {
    let is_own_shape = model.is_some_and(|model| level_component(model).is_some());
    let (format, file) = match file.map(|file| (Format::of(&file), file)) {
        Err(unusable) => return vec![(Err(unusable), None)],
        Ok((format, File::Json(document))) if format.is_none() || is_own_shape => {
            return vec![(Ok(document), None)];
        }
        Ok((format, file)) => (format.unwrap_or(Format::Tiled), file),
    };
    let is_by_pattern = listed_at.span.of(&listed_at.source.text).contains(['*', '?', '[', '{']);
    if is_by_pattern && matches!(format, Format::Part | Format::TiledProject) {
        return Vec::new();
    }
    let sketches =
        Reading::new(root, pixels_per_unit, faults).read(file, faults, |top| match is_own_shape {
            true => top.refuse(
                Code::EditorFile,
                "this game's levels have a shape of their own, which Tiled does not write",
                "",
            ),
            false => format.read(top, None),
        });
    match sketches.zip(model) {
        Some((sketches, model)) => sketches
            .into_iter()
            .map(|sketch| translate::level(sketch, model, root.gauge, faults))
            .collect(),
        None => vec![(Err(Unusable(None)), None)],
    }
}
