//! Makes entries of the levels and tables that a build has compiled.

use std::collections::BTreeSet;
use std::sync::Arc;

use foldhash::HashMap;
use rayon::prelude::*;

use super::entry::{Contents, Costs, Entry, LevelEntry, Needs, TableEntry};
use super::{Cache, Job, LevelJob, blobs_of};
use crate::compile::definitions::DecodedTable;
use crate::compile::level::PackedLevel;
use crate::decode::Scope;
use crate::diagnostics::{Limit, Trace};
use crate::source::Document;

/// Below this many bytes of files, an entry saves too little to be worth a file.
const WORTH_KEEPING: usize = 16 << 10;

/// The result of the second pass.
pub(crate) struct Decoded<'a> {
    pub scope: &'a Scope<'a>,
    pub tables: &'a [DecodedTable],
    /// For each level, its document unless it came from the cache.
    pub documents: &'a [Option<&'a Document>],
    pub levels: &'a [Option<PackedLevel>],
    /// What the work of this build expanded to.
    pub expansion: usize,
}

impl Cache {
    /// Adds the reading of one of a table's files to its job.
    pub fn add_table_file(&mut self, table: usize, file: &Trace, source_bytes: usize) {
        if let Some(job) = self.table_jobs.get_mut(&table) {
            job.trace.include(file);
            job.source_bytes += source_bytes;
        }
    }

    /// Writes the entries. The cache only saves time, so a failure to write is not reported.
    pub fn keep(&self, decoded: &Decoded<'_>) {
        let Some((store, _)) = &self.store else { return };
        let Decoded { scope, tables, documents, levels, .. } = decoded;
        let expansion = (uuid::Uuid::new_v4().as_u128(), decoded.expansion as u64);
        // An address only finds a job's levels here, so it affects no result.
        let mut by_job = HashMap::<usize, Vec<usize>>::default();
        for (at, trace) in
            documents.iter().enumerate().filter_map(|(at, it)| Some((at, (*it)?.trace.as_ref()?)))
        {
            by_job.entry(Arc::as_ptr(trace).addr()).or_default().push(at);
        }
        let of_levels = self.level_jobs.par_iter().filter_map(|LevelJob { job, records }| {
            let (needs, costs) = self.conditions(job, expansion)?;
            let own = by_job.get(&Arc::as_ptr(&job.trace).addr())?;
            let packed: Vec<_> =
                own.iter().map(|&at| levels[at].as_ref()).collect::<Option<_>>()?;
            let contents = Contents::Levels {
                levels: own
                    .iter()
                    .zip(&packed)
                    .map(|(&at, it)| self.level_entry(at, it, scope))
                    .collect(),
                records: records.clone(),
                definitions: job.trace.lock().definitions.iter().copied().collect(),
            };
            let blobs = Vec::from_iter(packed.into_iter().flat_map(blobs_of));
            store
                .write(job.unit.slot, Entry { needs, costs, contents }, &blobs)
                .ok()
                .map(|()| job.unit.slot)
        });
        let of_tables = self.table_jobs.par_iter().filter_map(|(&at, job)| {
            let (needs, costs) = self.conditions(job, expansion)?;
            let DecodedTable { rows, blob, family, .. } = &tables[at];
            let keys = scope.tables[at].names.clone();
            let contents =
                Contents::Table(TableEntry { keys, rows: *rows as u32, family: family.clone() });
            store
                .write(job.unit.slot, Entry { needs, costs, contents }, &[blob.as_ref()?])
                .ok()
                .map(|()| job.unit.slot)
        });
        let mut slots: BTreeSet<_> = of_levels.chain(of_tables).collect();
        slots.extend(self.used.iter().map(|used| used.slot));
        store.keep_only(&slots);
    }

    /// What a job has needed and cost, if it is to be kept.
    fn conditions(&self, job: &Job, expansion: (u128, u64)) -> Option<(Needs, Costs)> {
        let traced = job.trace.lock();
        (!traced.has_faults && traced.bytes_read >= WORTH_KEEPING).then_some(())?;
        let (names, entities) = &self.hashes;
        let linked = traced.linked_levels.iter().map(|&level| (level, entities[level as usize]));
        let needs = Needs {
            recipe: job.unit.recipe,
            files: traced.files.iter().cloned().collect(),
            projects: traced.projects.clone(),
            names: *names,
            linked_levels: linked.collect(),
        };
        let marks = Limit::ALL.iter().map(|&limit| job.trace.marks.get(limit) as u64).collect();
        let (cells, source_bytes) = (traced.cells as u64, job.source_bytes as u64);
        Some((needs, Costs { marks, cells, source_bytes, expansion }))
    }

    fn level_entry(&self, at: usize, packed: &PackedLevel, scope: &Scope<'_>) -> LevelEntry {
        let index = &scope.entity_indexes[at];
        LevelEntry {
            id: scope.levels.names.get(at).into(),
            document: packed.document,
            archetypes: index.archetypes.clone(),
            archetype_of: bytemuck::cast_slice(&index.archetype_of).into(),
            entities_hash: self.hashes.1[at],
            editor: packed.editor.as_ref().map(|it| (it.tilesets.len() as u32, it.place.clone())),
        }
    }
}
