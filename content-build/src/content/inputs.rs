//! Reads every file that a project lists.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use precast_core::catalog::Catalog;
use precast_core::pack::{Archive, PackError};

use super::project::Project;
use super::schema::LoadedSchema;
use super::{definitions, in_parallel};
use crate::conventions::OUTLINE_LEVELS;
use crate::diagnostics::Faults;
use crate::editors::Import;
use crate::source::{Document, Root, Unusable};

/// Told how many steps are done, and how many there are.
pub(crate) type Progress = dyn Fn(usize, usize) + Send + Sync;

pub(crate) struct Inputs<'a> {
    pub root: &'a Root<'a>,
    pub project: &'a Project<'a>,
    pub schema: LoadedSchema,
    /// What a layer is compiled against.
    pub base: Option<&'a Catalog>,
    pub manifest: Option<Result<Document, Unusable>>,
    pub definitions: definitions::Documents,
    /// A table, and the file from outside the project that holds one more record's value.
    pub given: Option<(usize, Document)>,
    pub levels: Vec<Result<Document, Unusable>>,
    /// The records of the table `level` that an editor's levels hold.
    pub level_records: Vec<Document>,
    pub steps: Steps<'a>,
}

/// A step is reading a file, or decoding a level or a table.
pub(crate) struct Steps<'a> {
    progress: &'a Progress,
    done: AtomicUsize,
    total: AtomicUsize,
}

impl Steps<'_> {
    pub fn take<R>(&self, result: R) -> R {
        (self.progress)(
            self.done.fetch_add(1, Ordering::Relaxed) + 1,
            self.total.load(Ordering::Relaxed),
        );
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

    /// The catalog of a pack that was compiled from these, on which no rule has run.
    pub fn draft(&self, pack: Archive) -> Result<Catalog, PackError> {
        match self.base {
            Some(base) => base.draft_with(pack),
            None => Catalog::draft(pack, self.schema.model.clone()),
        }
    }

    /// The size of the schema, the definitions and the levels.
    pub fn source_bytes(&self) -> usize {
        let files = self.definitions.values().chain(&self.levels).flatten();
        let given = self.given.iter().map(|(_, document)| document);
        let all = files.chain(given).chain(&self.level_records).chain([&self.schema.document]);
        all.map(|document| document.source.text.len()).sum()
    }

    /// The syntax of each file is checked even when there is no schema to go further with.
    pub fn read(
        root: &'a Root<'a>,
        project: &'a Project<'a>,
        schema: Option<LoadedSchema>,
        base: Option<&'a Catalog>,
        progress: &'a Progress,
        faults: &mut Faults,
    ) -> Option<Self> {
        let mut wanted = BTreeMap::new();
        for ((name, pointer), place) in
            project.definitions.iter().flat_map(|(_, files)| &files.found)
        {
            let (levels, _) = wanted.entry(name).or_insert((0, place));
            *levels = (pointer.len() + 1).max(*levels);
        }
        let files = Vec::from_iter(wanted.iter().map(|(&name, &how)| (name, how)));
        let level_files = Vec::from_iter(&project.levels.found);

        let model = schema.as_ref().map(|schema| &*schema.model);
        let beneath = base
            .into_iter()
            .flat_map(Catalog::archives)
            .map(|pack| f64::from(pack.index().pixels_per_unit.to_native()));
        let pixels_per_unit =
            project.pixels_per_unit.or(beneath.filter(|&pixels| pixels > 0.0).last());
        let total =
            files.len() + 2 * level_files.len() + model.map_or(0, |model| model.tables().len());
        let steps = Steps { progress, done: AtomicUsize::new(0), total: total.into() };
        let documents =
            in_parallel(&files, root.gauge, faults, |_, &(name, (levels, place)), faults| {
                steps.take(root.document(name, place, levels, faults))
            });
        let named =
            project.tiled_project.as_ref().map(|file| (file.name.clone(), file.place.clone()));
        let import = Import::new(root, pixels_per_unit, named);
        let mut level_faults = faults.sibling();
        let read = in_parallel(&level_files, root.gauge, &mut level_faults, |_, listed, faults| {
            let ((name, _), place) = listed;
            let file = root.file(name, place, OUTLINE_LEVELS, faults);
            steps.take(import.levels_in(file, place, &project.naming(name), model, faults))
        });
        import.finish(level_faults, faults)?;
        let (levels, level_records): (Vec<_>, Vec<_>) = read.into_iter().flatten().unzip();
        let level_records = level_records.into_iter().flatten().collect();
        steps.total.store(total + levels.len() - level_files.len(), Ordering::Relaxed);
        let manifest = project.assets.as_ref().map(|file| {
            let file = file.as_ref().ok_or(Unusable(None))?;
            root.document(&file.name, &file.place, usize::MAX, faults)
        });
        let definitions = wanted.into_keys().cloned().zip(documents).collect();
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
