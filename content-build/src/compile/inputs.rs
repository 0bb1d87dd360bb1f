//! Imports every file that a project lists.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use precast_core::catalog::Catalog;
use precast_core::layers::Refusal;
use precast_core::pack::Archive;

use super::parallel::in_parallel;
use super::project::Project;
use super::schema::LoadedSchema;
use super::{definitions, worlds};
use crate::diagnostics::{Faults, Place};
use crate::import::{Importer, NamedFile, TableSheet, is_spreadsheet, read_json};
use crate::source::{Document, Root, UnusableFile};

/// A callback that is given how many steps are done and how many there are.
pub(crate) type Progress = dyn Fn(usize, usize) + Send + Sync;

pub(crate) struct Inputs<'a> {
    pub root: &'a Root<'a>,
    pub project: &'a Project<'a>,
    pub schema: LoadedSchema,
    /// The catalog that a layer is compiled against.
    pub base: Option<&'a Catalog>,
    pub manifest: Option<Result<Document, UnusableFile>>,
    pub definitions: definitions::Documents,
    /// A table, and the file from outside the project that holds one more record's value.
    pub given: Option<(usize, Document)>,
    pub levels: Vec<Result<Document, UnusableFile>>,
    /// The records of the table `level`, which hold the custom fields of imported levels.
    pub level_records: Vec<Document>,
    pub steps: Steps<'a>,
}

/// Counts progress. A step is reading a file, or decoding a level or a table.
pub(crate) struct Steps<'a> {
    progress: &'a Progress,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Steps<'_> {
    pub fn take<R>(&self, result: R) -> R {
        let done = self.done.fetch_add(1, Ordering::Relaxed) + 1;
        (self.progress)(done, self.total.load(Ordering::Relaxed));
        result
    }
}

impl<'a> Inputs<'a> {
    /// Whether the game has rules that the model lacks, because it comes from `schema.json` or from a pack.
    pub fn lacks_rules(&self) -> bool {
        let model = &self.schema.model;
        let of_base = || self.base?.archive().whole_schema().ok()?;
        !model.is_typed() && (model.schema().rules || of_base().is_some_and(|schema| schema.rules))
    }

    /// Opens a pack that was compiled from these inputs, without running the game's rules.
    pub fn draft(&self, pack: Archive) -> Result<Catalog, Refusal> {
        match self.base {
            Some(base) => base.draft_with(pack),
            None => Ok(Catalog::draft(pack, self.schema.model.clone())?),
        }
    }

    /// The size of the schema, the definitions and the levels.
    pub fn source_bytes(&self) -> usize {
        let files = self.definitions.values().chain(&self.levels).flatten();
        let given = self.given.iter().map(|(_, document)| document);
        let all = files.chain(given).chain(&self.level_records).chain([&self.schema.document]);
        all.map(|document| document.source.text.len()).sum()
    }

    /// Imports the files. With no schema it returns `None`, but still checks the syntax of each
    /// file.
    pub fn read(
        root: &'a Root<'a>,
        project: &'a Project<'a>,
        schema: Option<LoadedSchema>,
        base: Option<&'a Catalog>,
        progress: &'a Progress,
        faults: &mut Faults,
    ) -> Option<Self> {
        // A file that serves several tables is read once, as deeply as any of them needs.
        let mut wants = BTreeMap::new();
        for (table, files) in &project.definitions {
            for ((name, selection), place) in &files.found {
                let (_, depth, sheets) = wants.entry(name).or_insert((place, 0, Vec::new()));
                *depth = (selection.at.len() + 1).max(*depth);
                let table = table.string().unwrap_or_default().into();
                sheets.push((TableSheet { table, sheet: selection.sheet.clone() }, place.clone()));
            }
        }
        let named =
            |name: &String, place: &Place| NamedFile { name: name.clone(), place: place.clone() };
        let table_files = Vec::from_iter(
            wants
                .into_iter()
                .map(|(name, (place, depth, sheets))| (named(name, place), depth, sheets)),
        );

        let model = schema.as_ref().map(|schema| &*schema.model);
        let packs = base.into_iter().flat_map(Catalog::archives);
        let beneath = packs.map(|pack| f64::from(pack.index().pixels_per_unit.to_native()));
        let pixels_per_unit =
            project.pixels_per_unit.or(beneath.filter(|&pixels| pixels > 0.0).last());
        let importer = Importer::new(root, model, pixels_per_unit, project.tiled_project.clone());
        let level_files = worlds::level_files(project, &importer, faults);
        let tables = model.map_or(0, |model| model.tables().len());
        let total = table_files.len() + 2 * level_files.len() + tables;
        let steps = Steps { progress, done: AtomicUsize::new(0), total: total.into() };

        let definitions =
            in_parallel(&table_files, root.gauge, faults, |_, (file, depth, sheets), faults| {
                let name = || file.name.clone();
                steps.take(if is_spreadsheet(&file.name) {
                    let names = sheets.iter().map(|(sheet, _)| (name(), Some(sheet.clone())));
                    names.zip(importer.sheets(file, sheets, faults)).collect()
                } else {
                    vec![((name(), None), importer.definitions(file, *depth, faults))]
                })
            });
        let mut level_faults = faults.fork();
        let imported =
            in_parallel(&level_files, root.gauge, &mut level_faults, |_, file, faults| {
                let mut levels = importer.levels(&file.file, &file.naming, faults);
                for drawn in
                    levels.iter_mut().filter_map(|it| it.document.as_mut().ok()?.tile_data.as_mut())
                {
                    drawn.place = file.place(drawn.scene.pixels_per_unit).or(drawn.place.take());
                }
                steps.take(levels)
            });
        importer.finish(level_faults, faults)?;
        let (levels, level_records): (Vec<_>, Vec<_>) =
            imported.into_iter().flatten().map(|level| (level.document, level.record)).unzip();
        let level_records = level_records.into_iter().flatten().collect();
        steps.total.store(total + levels.len() - level_files.len(), Ordering::Relaxed);
        let manifest = project.assets.as_ref().map(|file| {
            read_json(root, file.as_ref().ok_or(UnusableFile(None))?, usize::MAX, faults)
        });
        let definitions = definitions.into_iter().flatten().collect();
        Some(Self {
            root,
            project,
            schema: schema?,
            manifest,
            definitions,
            base,
            given: None,
            level_records,
            levels,
            steps,
        })
    }
}
