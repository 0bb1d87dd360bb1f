//! Turns each file of definitions or levels into documents, through the reader of its format.

use std::sync::Arc;

use precast_core::model::Model;

use super::editors::context::BuildContext;
use super::editors::infer::InferredTypes;
use super::editors::scene::Scene;
use super::editors::tiled::{Projects, SharedTilesets, WorldMap};
use super::editors::translate::{ImportedLevel, translate};
use super::editors::{files, ldtk, tiled};
use super::file::{File, NamedFile, read_json};
use super::format::FileFormat;
use super::sheets::Spreadsheet;
use crate::diagnostics::{Code, Faults, Place};
use crate::source::conventions::{LEVEL_DEPTH, LevelNaming};
use crate::source::{Document, Root, UnusableFile, WILDCARDS};

/// A table, by its id, and the sheet that the project names for it.
#[derive(Clone, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct TableSheet {
    pub table: String,
    pub sheet: Option<String>,
}

/// Imports the files of one build. Its methods may run on several threads at once.
pub(crate) struct Importer<'a> {
    /// `None` if the schema has errors. Files are then only checked, and not translated.
    model: Option<&'a Arc<Model>>,
    pub(super) build: BuildContext<'a>,
    pub(super) tiled_projects: Projects,
    tilesets: SharedTilesets,
}

impl<'a> Importer<'a> {
    /// `pixels_per_unit` and `tiled_project` are the project's settings, if it has them.
    pub fn new(
        root: &'a Root<'a>,
        model: Option<&'a Arc<Model>>,
        pixels_per_unit: Option<f64>,
        tiled_project: Option<NamedFile>,
    ) -> Self {
        let build = BuildContext::new(root, pixels_per_unit);
        Self {
            model,
            build,
            tiled_projects: Projects::new(tiled_project),
            tilesets: SharedTilesets::default(),
        }
    }

    /// Imports a file that is listed under `definitions`, and is no spreadsheet. Its records are at most `depth` deep.
    pub fn definitions(
        &self,
        listed: &NamedFile,
        depth: usize,
        faults: &mut Faults,
    ) -> Result<Document, UnusableFile> {
        match FileFormat::of_name(&listed.name) {
            // An editor's file is read here as plain JSON, so that `at` can point into it.
            FileFormat::Json
            | FileFormat::LdtkProject
            | FileFormat::TiledMap
            | FileFormat::TiledProject
            | FileFormat::TiledWorld
            | FileFormat::EditorPart => read_json(self.build.root, listed, depth, faults),
            format @ (FileFormat::Sheet(_) | FileFormat::Foreign(..)) => {
                Err(format.refuse(&listed.name, "JSON", faults))
            }
        }
    }

    /// Imports each of the tables that a spreadsheet holds.
    pub fn sheets(
        &self,
        listed: &NamedFile,
        tables: &[(TableSheet, Place)],
        faults: &mut Faults,
    ) -> Vec<Result<Document, UnusableFile>> {
        let gauge = faults.gauge(self.build.root.gauge);
        let mut file = match FileFormat::of_name(&listed.name) {
            FileFormat::Sheet(format) => {
                Spreadsheet::open((self.build.root, &gauge), listed, format, faults).ok()
            }
            _ => None,
        };
        let read = |(TableSheet { table, sheet }, place): &(TableSheet, Place)| {
            // A table that the schema lacks is reported with the rest of the project.
            let table = self.model.and_then(|model| Some((model, model.table(table)?)));
            let (file, table) = file.as_mut().zip(table).ok_or(UnusableFile(None))?;
            file.table(table, sheet.as_deref(), place, faults)
        };
        tables.iter().map(read).collect()
    }

    /// The maps of a file that is listed under `levels`, if it is a Tiled world.
    pub fn world(&self, listed: &NamedFile, faults: &mut Faults) -> Option<Vec<WorldMap>> {
        (FileFormat::of_name(&listed.name) == FileFormat::TiledWorld).then_some(())?;
        let file = File::read(self.build.root, listed, 1, &mut faults.fork()).ok()?;
        (FileFormat::of(&file) == FileFormat::TiledWorld).then_some(())?;
        Some(files::read(&self.build, file, faults, tiled::read_world).unwrap_or_default())
    }

    /// Imports a file that is listed under `levels`. It may hold any number of them.
    pub fn levels(
        &self,
        listed: &NamedFile,
        naming: &LevelNaming,
        faults: &mut Faults,
    ) -> Vec<ImportedLevel> {
        let root = self.build.root;
        if let format @ (FileFormat::Sheet(_) | FileFormat::Foreign(..)) =
            FileFormat::of_name(&listed.name)
        {
            return vec![Err(format.refuse(&listed.name, "a level", faults)).into()];
        }
        let file = match File::read(root, listed, LEVEL_DEPTH, faults) {
            Ok(file) => file,
            Err(unusable) => return vec![Err(unusable).into()],
        };
        let format = FileFormat::of(&file);
        let is_by_pattern = listed.place.span.of(&listed.place.source.text).contains(WILDCARDS);
        match file {
            File::Json(mut document) if format == FileFormat::Json || self.has_custom_levels() => {
                document.file_id = Some(naming.id_of_file(&listed.name));
                vec![Ok(document).into()]
            }
            // A pattern may match the files that lie beside a map, and they hold no level.
            _ if is_by_pattern
                && matches!(format, FileFormat::EditorPart | FileFormat::TiledProject) =>
            {
                Vec::new()
            }
            file => match self.scenes(format, file, naming, None, faults).zip(self.model) {
                Some((scenes, model)) => {
                    let level = |scene| translate(scene, model, root.gauge, faults);
                    scenes.into_iter().map(level).collect()
                }
                None => vec![Err(UnusableFile(None)).into()],
            },
        }
    }

    /// The files that a map's project is chosen from, unless `precast.json` names one.
    pub fn tiled_projects(&self) -> &[String] {
        self.tiled_projects.found(&self.build)
    }

    /// Counts the cells of a file that is not read, since its levels are cached.
    pub fn take_cells(&self, count: usize, place: Place) {
        self.build.take_cells(count, [count, 1], place);
    }

    fn has_custom_levels(&self) -> bool {
        self.model.is_some_and(|model| model.level_component().is_some())
    }

    /// Reads the levels of an editor's file. Its definitions go to `inferred`, if that is given.
    pub(super) fn scenes(
        &self,
        format: FileFormat,
        file: File,
        naming: &LevelNaming,
        inferred: Option<&mut InferredTypes>,
        faults: &mut Faults,
    ) -> Option<Vec<Scene>> {
        files::read(&self.build, file, faults, |top| match format {
            _ if self.has_custom_levels() => top.refuse(
                Code::EditorFile,
                "this game's levels have a shape of their own, which Tiled does not write",
                "",
            ),
            FileFormat::LdtkProject => ldtk::read(top, &naming.prefix, inferred),
            FileFormat::TiledMap => Some(vec![tiled::read(
                top,
                naming,
                (&self.tiled_projects, &self.tilesets),
                inferred,
            )?]),
            FileFormat::Json
            | FileFormat::TiledProject
            | FileFormat::TiledWorld
            | FileFormat::EditorPart
            | FileFormat::Sheet(_)
            | FileFormat::Foreign(..) => top.refuse(
                Code::EditorFile,
                "this is only part of a project or a map",
                "name the `.ldtk` project or the map that uses it",
            ),
        })
    }

    /// Adds to `faults` those that were `found` in the levels' files, and those that the files share.
    ///
    /// If the grids have too many cells, it reports only that and returns `None`, since which files
    /// were cut short then depends on the threads.
    pub fn finish(self, found: Faults, faults: &mut Faults) -> Option<()> {
        self.build.check_cells(faults)?;
        self.tiled_projects.report(faults);
        self.tilesets.report(faults);
        faults.merge(found);
        Some(())
    }
}
