//! Records what compiling one file of levels, or one table, depends on, so that the result can be cached.

use std::collections::BTreeSet;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use foldhash::HashSet;

use super::limits::{Limit, Marks};

/// It travels with a job's `Faults`, which reach everything that the job does.
#[derive(Default)]
pub(crate) struct Trace {
    traced: Mutex<Traced>,
    pub marks: Arc<Marks>,
}

#[derive(Default)]
pub(crate) struct Traced {
    /// Each file that was read, with the hash of its bytes, or that was only found to exist.
    pub files: BTreeSet<(String, Option<u128>)>,
    pub bytes_read: usize,
    /// The files that were found in a search for Tiled projects, if there was one.
    pub projects: Option<Vec<String>>,
    /// The cells of an editor's grids, which count for the whole build.
    pub cells: usize,
    /// The table and row of each definition that was referred to.
    pub definitions: HashSet<(u32, u32)>,
    /// The levels that far links lead into.
    pub linked_levels: BTreeSet<u32>,
    /// The cache keeps no messages, so work that has any is always done again.
    pub has_faults: bool,
}

impl Trace {
    pub fn lock(&self) -> MutexGuard<'_, Traced> {
        self.traced.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Adds the reading of a file that other jobs may share.
    pub fn include(&self, shared: &Self) {
        Limit::ALL.iter().for_each(|&limit| self.marks.raise(limit, shared.marks.get(limit)));
        let shared = shared.lock();
        let mut own = self.lock();
        own.files.extend(shared.files.iter().cloned());
        own.bytes_read += shared.bytes_read;
        own.has_faults |= shared.has_faults;
    }
}
