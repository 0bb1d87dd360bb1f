//! The files that a project lists under `definitions`. One that serves several tables is read once.

use std::collections::BTreeMap;
use std::sync::Arc;

use precast_core::model::Model;
use rayon::prelude::*;

use super::cache::{Cache, Finder};
use super::definitions::Documents;
use super::project::Project;
use crate::diagnostics::{Faults, Place, Trace};
use crate::import::{Importer, NamedFile, TableSheet, is_spreadsheet};
use crate::source::conventions::LEVEL_TABLE;
use crate::source::{Document, Root};

pub(super) struct TableFile {
    file: NamedFile,
    /// How deep the records of any of its tables lie.
    depth: usize,
    /// Its tables that are not cached, and where each lists it.
    tables: Vec<(TableSheet, Place)>,
    /// How many times the project lists it.
    uses: usize,
    pub trace: Option<Arc<Trace>>,
}

/// Looks each table up in the cache, and returns the files of those that are not there.
pub(super) fn table_files(
    project: &Project<'_>,
    model: Option<&Model>,
    (root, importer): (&Root<'_>, &Importer<'_>),
    cache: &mut Cache,
) -> Vec<TableFile> {
    let listed =
        project.definitions.iter().map(|(id, files)| (id.string().unwrap_or_default(), files));
    let listed =
        Vec::from_iter(listed.map(|(id, files)| (model.and_then(|it| it.table(&id)), id, files)));
    let finder = Finder::new(cache, root, importer);
    // The table `level` has records from the levels' files too.
    let whole = listed.par_iter().filter(|(_, id, _)| id != LEVEL_TABLE);
    let found: Vec<_> =
        whole.filter_map(|(table, id, files)| Some(((*table)?, finder.table(id, files)))).collect();
    found.into_iter().for_each(|(table, lookup)| cache.add_table(table, lookup, root));

    let mut all = BTreeMap::new();
    for (table, id, files) in listed {
        for ((name, selection), place) in &files.found {
            let file = all.entry(name).or_insert_with(|| {
                let file = NamedFile { name: name.clone(), place: place.clone() };
                TableFile { file, depth: 0, tables: Vec::new(), uses: 0, trace: None }
            });
            file.depth = file.depth.max(selection.at.len() + 1);
            file.uses += 1;
            if table.and_then(|table| cache.table_trace(table)).is_some() {
                file.trace.get_or_insert_default();
            }
            if table.is_none_or(|table| !cache.tables.contains_key(&table)) {
                file.tables.push((
                    TableSheet { table: id.to_string(), sheet: selection.sheet.clone() },
                    place.clone(),
                ));
            }
        }
    }
    all.into_values().filter(|file| !file.tables.is_empty()).collect()
}

impl TableFile {
    pub fn import(&self, importer: &Importer<'_>, faults: &mut Faults) -> Documents {
        let name = || self.file.name.clone();
        if is_spreadsheet(&self.file.name) {
            let names = self.tables.iter().map(|(sheet, _)| (name(), Some(sheet.clone())));
            names.zip(importer.sheets(&self.file, &self.tables, faults)).collect()
        } else {
            [((name(), None), importer.definitions(&self.file, self.depth, faults))].into()
        }
    }

    /// Tells the cache that its tables depend on it, once it has been imported as `documents`.
    pub fn add_to_jobs(&self, documents: &Documents, model: Option<&Model>, cache: &mut Cache) {
        let Some((trace, model)) = self.trace.as_ref().zip(model) else { return };
        for (sheet, _) in &self.tables {
            // JSON that tables share counts for none, so that it is never counted twice.
            let own = documents
                .iter()
                .find(|((_, it), _)| it.as_ref().map_or(self.uses == 1, |it| it == sheet));
            let bytes = own.and_then(|(_, it)| it.as_ref().ok()).map_or(0, Document::bytes);
            model.table(&sheet.table).inspect(|&table| cache.add_table_file(table, trace, bytes));
        }
    }
}
