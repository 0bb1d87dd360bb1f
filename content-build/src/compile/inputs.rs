//! Imports every file that a project lists.

use std::sync::atomic::{AtomicUsize, Ordering};

use precast_core::catalog::Catalog;
use precast_core::layers::Refusal;
use precast_core::pack::Archive;

use super::cache::{Cache, Finder, Lookup};
use super::parallel::in_parallel;
use super::project::Project;
use super::schema::LoadedSchema;
use super::table_files::table_files;
use super::{definitions, worlds};
use crate::diagnostics::Faults;
use crate::import::{Importer, read_json};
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
        all.map(Document::bytes).sum()
    }

    /// Imports the files that the cache has no entries for. With no schema it returns `None`, but still checks the syntax
    /// of each file.
    pub fn read(
        (root, project): (&'a Root<'a>, &'a Project<'a>),
        schema: Option<LoadedSchema>,
        base: Option<&'a Catalog>,
        progress: &'a Progress,
        cache: &mut Cache,
        faults: &mut Faults,
    ) -> Option<Self> {
        let model = schema.as_ref().map(|schema| &*schema.model);
        model.inspect(|model| cache.open(root, project, model));
        let packs = base.into_iter().flat_map(Catalog::archives);
        let beneath = packs.map(|pack| f64::from(pack.index().pixels_per_unit.to_native()));
        let pixels_per_unit =
            project.pixels_per_unit.or(beneath.filter(|&pixels| pixels > 0.0).last());
        let shared = schema.as_ref().map(|schema| &schema.model);
        let importer = Importer::new(root, shared, pixels_per_unit, project.tiled_project.clone());
        let level_files = worlds::level_files(project, &importer, faults);
        let table_files = table_files(project, model, (root, &importer), cache);
        let tables = model.map_or(0, |model| model.tables().len());
        let total = table_files.len() + level_files.len() + tables;
        let steps = Steps {
            progress,
            done: AtomicUsize::new(0),
            total: (total + level_files.len()).into(),
        };

        let definitions = in_parallel(&table_files, root.gauge, faults, |_, file, faults| {
            steps.take(faults.traced(file.trace.as_ref(), |faults| file.import(&importer, faults)))
        });
        for (file, documents) in table_files.iter().zip(&definitions) {
            file.add_to_jobs(documents, model, cache);
        }

        let mut level_faults = faults.fork();
        let finder = Finder::new(cache, root, &importer);
        let imported =
            in_parallel(&level_files, root.gauge, &mut level_faults, |_, file, faults| {
                let lookup = finder.levels(file);
                let import = |faults: &mut Faults| file.import(&importer, faults);
                let levels = match &lookup {
                    Lookup::Hit(_) => Vec::new(),
                    Lookup::Miss(job) => faults.traced(job.as_ref().map(|job| &job.trace), import),
                };
                steps.take((lookup, levels))
            });
        let (mut levels, mut level_records) = (Vec::new(), Vec::new());
        for (file, (lookup, mut imported)) in level_files.iter().zip(imported) {
            let found = (lookup, &*file.file.name);
            level_records.extend(cache.add_levels(found, &mut imported, (root, &importer), faults));
            levels.extend(imported.into_iter().map(|level| level.document));
        }
        importer.finish(level_faults, faults)?;
        steps.total.store(total + levels.len(), Ordering::Relaxed);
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
