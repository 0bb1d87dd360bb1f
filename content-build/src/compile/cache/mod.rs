//! Keeps the blobs of large levels and tables between builds.
//!
//! An entry lists all that went into it, by hash, and is used only if none of that has changed. `find` checks its files
//! before they are parsed. `verify` checks the names and the links after the first pass, and the build starts again without
//! the entries that fail. A build that has an error starts again with none, so that its messages are those of a clean one.
//!
//! | File | Job |
//! |---|---|
//! | `entry` | What is kept |
//! | `store` | The folder and its files |
//! | `find` | Looks entries up, and checks them |
//! | `keep` | Makes entries of what has been compiled |

mod entry;
mod find;
mod keep;
mod store;

use std::collections::{BTreeMap, BTreeSet};
use std::sync::{Arc, OnceLock};

use precast_core::model::Model;
use precast_core::pack::Sealed;

use super::definitions::DecodedTable;
use super::level::PackedLevel;
use super::project::Project;
use crate::decode::{CachedIndex, NameSet};
use crate::diagnostics::Trace;
use crate::source::Root;
use entry::{Costs, Needs, hash_of};
pub(crate) use find::{Finder, Lookup};
pub(crate) use keep::Decoded;
use store::Store;

/// The cache, for one attempt at a build. The default one is off.
#[derive(Default)]
pub(crate) struct Cache {
    is_wanted: bool,
    /// The entries that an earlier attempt has found not to hold. `None` stands for all.
    stale: Option<BTreeSet<u128>>,
    is_given_up: bool,
    /// With the hash of what every entry depends on.
    store: Option<(Store, u128)>,
    used: Vec<Used>,
    /// The work that this attempt does, and may keep.
    level_jobs: Vec<LevelJob>,
    table_jobs: BTreeMap<usize, Job>,
    pub levels: Vec<CachedLevel>,
    pub tables: BTreeMap<usize, CachedTable>,
    /// The table and row of each definition that the cached levels refer to.
    pub definitions: Vec<(u32, u32)>,
    /// The hash of all names, and that of each level's entities, once the first pass has found them.
    hashes: (u128, Vec<u128>),
}

/// A file of levels, or a table.
#[derive(Clone, Copy)]
struct Unit {
    /// The name of its entry's file.
    slot: u128,
    recipe: u128,
}

struct Used {
    slot: u128,
    needs: Needs,
    costs: Costs,
}

pub(crate) struct Job {
    unit: Unit,
    pub trace: Arc<Trace>,
    /// The size of the JSON that no other job reads.
    pub source_bytes: usize,
}

struct LevelJob {
    job: Job,
    records: Vec<String>,
}

pub(crate) struct CachedLevel {
    pub id: String,
    pub packed: PackedLevel,
    pub entities: Option<CachedIndex>,
    entities_hash: u128,
}

pub(crate) struct CachedTable {
    pub keys: NameSet,
    pub decoded: DecodedTable,
}

impl Cache {
    pub fn new(is_wanted: bool) -> Self {
        Self { is_wanted, stale: Some(BTreeSet::new()), ..Self::default() }
    }

    /// The cache for another attempt, if this one has not given what a clean build would.
    pub fn retry(self, has_errors: bool) -> Option<Self> {
        let stale = self.stale.filter(|_| !has_errors);
        let is_redone = self.is_given_up || (has_errors && !self.used.is_empty());
        is_redone.then(|| Self { is_wanted: true, stale, ..Self::default() })
    }

    /// Has the build start again with no entry.
    pub fn give_up(&mut self) {
        (self.is_given_up, self.stale) = (true, None);
    }

    pub fn is_used(&self) -> bool {
        !self.used.is_empty()
    }

    pub fn open(&mut self, root: &Root<'_>, project: &Project<'_>, model: &Model) {
        let Some(program) = self.is_wanted.then(program).flatten() else { return };
        let folder = root.path(store::FOLDER);
        let schema = (model.schema().to_compact(), model.fingerprint(), model.is_typed());
        let recipe =
            hash_of((program, &folder, &project.document.source.text, schema, root.gauge.limits));
        self.store = Store::open(folder).map(|store| (store, recipe));
    }

    /// The trace of a table that is compiled, and may be kept.
    pub fn table_trace(&self, table: usize) -> Option<&Arc<Trace>> {
        self.table_jobs.get(&table).map(|job| &job.trace)
    }

    /// The size of the JSON that the entries in use were compiled from, at least.
    pub fn source_bytes(&self) -> usize {
        self.used.iter().map(|used| used.costs.source_bytes as usize).sum()
    }

    /// What the entries in use expanded to, at most.
    pub fn expansion(&self) -> usize {
        let builds = BTreeSet::from_iter(self.used.iter().map(|used| used.costs.expansion));
        builds.iter().map(|&(_, bytes)| bytes as usize).fold(0, usize::saturating_add)
    }
}

/// Tells this very program from another build of it and from a copy elsewhere, so that a cache that comes from another
/// compiler or another machine is never used.
fn program() -> Option<u128> {
    static HASH: OnceLock<Option<u128>> = OnceLock::new();
    *HASH.get_or_init(|| {
        let path = std::env::current_exe().ok()?;
        let file = path.metadata().ok()?;
        #[cfg(unix)]
        let inode = {
            use std::os::unix::fs::MetadataExt;
            (file.ino(), file.ctime(), file.ctime_nsec())
        };
        #[cfg(not(unix))]
        let inode = file.created().ok();
        Some(hash_of((env!("CARGO_PKG_VERSION"), path, file.len(), file.modified().ok()?, inode)))
    })
}

/// A level's blobs, in the order in which its entry has them.
fn blobs_of(level: &PackedLevel) -> impl Iterator<Item = &Sealed> {
    let editor = level.editor.iter();
    let editor =
        editor.flat_map(|it| [&it.scene].into_iter().chain(it.tilesets.iter().map(|it| &**it)));
    [&level.blob, &level.names].into_iter().chain(editor)
}
