//! Looks entries up, and checks that all that went into them is as it was.

use std::collections::BTreeMap;
use std::hash::Hash;
use std::sync::{Arc, Mutex};

use precast_core::pack::Sealed;
use precast_core::pack::blobs::NamesBlob;
use twox_hash::XxHash3_128;
use uuid::Uuid;

use super::entry::{Contents, Entry, LevelEntry, archived, hash_of};
use super::{Cache, CachedLevel, CachedTable, Job, LevelJob, Unit, Used};
use crate::compile::definitions::DecodedTable;
use crate::compile::level::{EditorParts, PackedLevel};
use crate::compile::listing::Files;
use crate::compile::worlds::LevelFile;
use crate::decode::{CachedIndex, EntityIndex, NameSet, Scope, UnreadNames};
use crate::diagnostics::{Faults, Gauge, Limit, Place, Source};
use crate::import::{ImportedLevel, Importer};
use crate::source::{Document, Root};

/// Looks up the entries of one build, from any thread.
pub(crate) struct Finder<'a> {
    cache: &'a Cache,
    root: &'a Root<'a>,
    importer: &'a Importer<'a>,
    /// The hash of each file that has been checked, since many entries may need one.
    hashes: Mutex<BTreeMap<String, Option<u128>>>,
}

pub(crate) enum Lookup {
    Hit(Box<Hit>),
    /// The work is to be done. It is traced if the cache is on.
    Miss(Option<Job>),
}

pub(crate) struct Hit {
    slot: u128,
    entry: Entry,
    blobs: Vec<Sealed>,
}

impl<'a> Finder<'a> {
    pub fn new(cache: &'a Cache, root: &'a Root<'a>, importer: &'a Importer<'a>) -> Self {
        Self { cache, root, importer, hashes: Mutex::default() }
    }

    pub fn levels(&self, file: &LevelFile) -> Lookup {
        self.find(("levels", &file.file.name), file.listing())
    }

    pub fn table(&self, id: &str, files: &Files) -> Lookup {
        self.find(("table", id), Vec::from_iter(files.found.keys()))
    }

    fn find(&self, name: (&str, &str), listing: impl Hash) -> Lookup {
        let Some((store, recipe)) = &self.cache.store else { return Lookup::Miss(None) };
        let unit = Unit { slot: hash_of(name), recipe: hash_of((recipe, name, listing)) };
        let hit = || {
            self.cache.stale.as_ref().filter(|stale| !stale.contains(&unit.slot))?;
            let mut opened = store.read(unit.slot)?;
            let needs = &opened.entry.needs;
            let holds = needs.recipe == unit.recipe
                && needs.files.iter().all(|(name, hash)| self.is_unchanged(name, *hash))
                && needs.projects.iter().all(|found| found == self.importer.tiled_projects());
            let blobs = holds.then(|| opened.blobs())??;
            Some(Box::new(Hit { slot: unit.slot, entry: opened.entry, blobs }))
        };
        hit().map_or_else(
            || Lookup::Miss(Some(Job { unit, trace: Arc::default(), source_bytes: 0 })),
            Lookup::Hit,
        )
    }

    fn is_unchanged(&self, name: &str, hash: Option<u128>) -> bool {
        if hash.is_none() {
            return self.root.has_file(name);
        }
        let known = self.hashes.lock().ok().and_then(|hashes| hashes.get(name).copied());
        hash == known.unwrap_or_else(|| {
            let now = self.root.peek(name).map(|bytes| XxHash3_128::oneshot(&bytes));
            self.hashes.lock().iter_mut().for_each(|hashes| _ = hashes.insert(name.into(), now));
            now
        })
    }
}

impl Cache {
    /// Takes in what was found for a file of levels, and what was `imported` if nothing was. It returns the records for
    /// the table `level`, and gives the imported levels their trace.
    pub fn add_levels(
        &mut self,
        (lookup, name): (Lookup, &str),
        imported: &mut [ImportedLevel],
        (root, importer): (&Root<'_>, &Importer<'_>),
        faults: &mut Faults,
    ) -> Vec<Document> {
        let hit = match lookup {
            Lookup::Hit(hit) => hit,
            Lookup::Miss(job) => {
                let records = Vec::from_iter(imported.iter_mut().filter_map(|it| it.record.take()));
                let Some(mut job) = job else { return records };
                for document in imported.iter_mut().flat_map(|it| &mut it.document) {
                    job.source_bytes += document.source.text.len();
                    document.trace = Some(job.trace.clone());
                }
                let texts = records.iter().map(|record| record.source.text.clone()).collect();
                self.level_jobs.push(LevelJob { job, records: texts });
                return records;
            }
        };
        importer.take_cells(hit.entry.costs.cells as usize, Place::of_file(name));
        let (Contents::Levels { levels, records, definitions }, mut blobs) = self.take(*hit, root)
        else {
            return Vec::new();
        };
        self.levels.extend(levels.into_iter().filter_map(|entry| cached_level(entry, &mut blobs)));
        self.definitions.extend(definitions);
        // The entry has the marks that reading these made.
        let gauge = Gauge::new(root.gauge.limits);
        let record = |text| {
            Document::well_formed(Arc::new(Source::plain(name, text)), 1, &gauge, faults).ok()
        };
        records.into_iter().filter_map(record).collect()
    }

    pub fn add_table(&mut self, table: usize, lookup: Lookup, root: &Root<'_>) {
        match lookup {
            Lookup::Miss(job) => self.table_jobs.extend(job.map(|job| (table, job))),
            Lookup::Hit(hit) => {
                let (Contents::Table(entry), mut blobs) = self.take(*hit, root) else { return };
                let keys = NameSet::listed(entry.keys.iter(), UnreadNames::default());
                let (rows, blob, family) = (entry.rows as usize, blobs.next(), entry.family);
                let decoded = DecodedTable { rows, blob, family, ..DecodedTable::default() };
                self.tables.insert(table, CachedTable { keys, decoded });
            }
        }
    }

    /// Counts an entry's files as inputs, and its work against the limits.
    fn take(&mut self, hit: Hit, root: &Root<'_>) -> (Contents, std::vec::IntoIter<Sealed>) {
        let Entry { needs, costs, contents } = hit.entry;
        needs
            .files
            .iter()
            .filter(|(_, hash)| hash.is_some())
            .for_each(|(name, _)| root.note_read(name));
        Limit::ALL
            .iter()
            .zip(&costs.marks)
            .for_each(|(&limit, &mark)| _ = root.gauge.admits(limit, mark as usize));
        self.used.push(Used { slot: hit.slot, needs, costs });
        (contents, hit.blobs.into_iter())
    }

    /// Checks the entries in use against the result of the first pass. If any fails, the build must start again.
    pub fn verify(&mut self, scope: &Scope<'_>) -> bool {
        if self.store.is_none() {
            return true;
        }
        let sets = scope.tables.iter().chain([&scope.levels, &scope.assets]);
        let names = hash_of((
            Vec::from_iter(sets.map(|it| (&it.names.text, &it.names.ends))),
            &scope.asset_kinds,
        ));
        let mut entities = Vec::from_iter(scope.entity_indexes.iter().map(entities_hash));
        for level in &self.levels {
            scope.levels.find(&level.id).inspect(|&at| entities[at as usize] = level.entities_hash);
        }
        let is_linked = |&(level, hash): &(u32, u128)| entities.get(level as usize) == Some(&hash);
        for Used { slot, needs, .. } in &self.used {
            if needs.names != names || !needs.linked_levels.iter().all(is_linked) {
                self.is_given_up = true;
                self.stale.iter_mut().for_each(|stale| _ = stale.insert(*slot));
            }
        }
        self.hashes = (names, entities);
        !self.is_given_up
    }
}

/// The hash of all that a far link can learn of a level.
fn entities_hash(index: &EntityIndex) -> u128 {
    let names = &index.ids.names;
    hash_of((&names.text, &names.ends, &index.archetypes, &index.archetype_of, &index.uuids))
}

fn cached_level(
    entry: LevelEntry,
    blobs: &mut impl Iterator<Item = Sealed>,
) -> Option<CachedLevel> {
    let LevelEntry { id, document, archetypes, archetype_of, entities_hash, editor } = entry;
    let (blob, names) = (blobs.next()?, Arc::new(blobs.next()?));
    let editor = editor.and_then(|(tilesets, place)| {
        let scene = blobs.next()?;
        Some(EditorParts {
            scene,
            tilesets: blobs.take(tilesets as usize).map(Arc::new).collect(),
            place,
        })
    });
    let ids = names.clone();
    let index = move || {
        let NamesBlob { entities, objects, .. } = archived(ids.bytes()).unwrap_or_default();
        let uuids =
            (document != [0; 16]).then(|| objects.into_iter().map(Uuid::from_bytes).collect());
        let ids = NameSet::listed(entities.iter(), UnreadNames::default());
        let archetype_of =
            archetype_of.as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
        EntityIndex::new(ids, archetypes, archetype_of, uuids)
    };
    let packed = PackedLevel { document, blob, names, editor };
    Some(CachedLevel {
        id,
        packed,
        entities: Some(CachedIndex::new(Box::new(index))),
        entities_hash,
    })
}
