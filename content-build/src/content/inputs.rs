//! Reads every JSON file that a project lists.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicUsize, Ordering};

use super::project::Project;
use super::schema::LoadedSchema;
use super::{definitions, in_parallel, level};
use crate::diagnostics::Faults;
use crate::source::{Document, Root, Unusable};

/// Told how many steps are done, and how many there are.
pub(crate) type Progress = dyn Fn(usize, usize) + Send + Sync;

pub(crate) struct Inputs<'a> {
    pub root: &'a Root<'a>,
    pub project: &'a Project<'a>,
    pub schema: LoadedSchema,
    pub manifest: Option<Result<Document, Unusable>>,
    pub definitions: definitions::Documents,
    /// A table, and the file from outside the project that holds one more record's value.
    pub given: Option<(usize, Document)>,
    pub levels: Vec<Result<Document, Unusable>>,
    pub steps: Steps<'a>,
}

/// A step is reading a file, or decoding a level or a table.
pub(crate) struct Steps<'a> {
    progress: &'a Progress,
    done: AtomicUsize,
    total: usize,
}

impl Steps<'_> {
    pub fn take<R>(&self, result: R) -> R {
        (self.progress)(self.done.fetch_add(1, Ordering::Relaxed) + 1, self.total);
        result
    }
}

impl<'a> Inputs<'a> {
    /// The syntax of each file is checked even when there is no schema to go further with.
    pub fn read(
        root: &'a Root<'a>,
        project: &'a Project<'a>,
        schema: Option<LoadedSchema>,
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
        let level_files = project
            .levels
            .found
            .iter()
            .map(|((name, _), place)| (name, (level::OUTLINE_LEVELS, place)));
        let files: Vec<_> =
            wanted.iter().map(|(&name, &how)| (name, how)).chain(level_files).collect();

        let tables = schema.as_ref().map_or(0, |schema| schema.model.tables().len());
        let steps = Steps {
            progress,
            done: AtomicUsize::new(0),
            total: files.len() + project.levels.found.len() + tables,
        };
        let mut documents =
            in_parallel(&files, root.gauge, faults, |_, &(name, (levels, place)), faults| {
                steps.take(root.document(name, place, levels, faults))
            });
        let levels = documents.split_off(wanted.len());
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
            given: None,
            levels,
            steps,
        })
    }
}
