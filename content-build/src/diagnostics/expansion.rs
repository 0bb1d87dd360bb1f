//! Limits how much memory a small source can expand to, through defaults, large records, regular
//! expressions and files that are used twice.
//!
//! One count covers the whole build, since many levels that each keep within a limit can still fill
//! memory.

use std::collections::BTreeSet;
use std::fmt::Display;
use std::path::PathBuf;
use std::sync::{Mutex, MutexGuard, PoisonError};

use super::faults::{Fault, Faults};
use super::limits::{Gauge, Limit};
use super::text::Place;

/// How many bytes of output each byte of source may become without counting against the limit.
const BYTES_PER_SOURCE_BYTE: usize = 32;

pub(crate) struct Expansion {
    limit: usize,
    tally: Mutex<Tally>,
}

/// All that has been counted so far.
#[derive(Clone, Default)]
pub(crate) struct Tally {
    allowed: usize,
    spent: usize,
    files: BTreeSet<PathBuf>,
    /// The bytes that were made from the first use of a file.
    free: usize,
    is_reported: bool,
}

impl Tally {
    fn excess(&self) -> usize {
        self.spent.saturating_sub(self.allowed)
    }
}

impl Expansion {
    pub fn new(gauge: &Gauge, source_bytes: usize) -> Self {
        let expansion = Self { limit: gauge.limits.get(Limit::Expansion), tally: Mutex::default() };
        expansion.add_source(source_bytes);
        expansion
    }

    /// What one source of this size may expand to on its own.
    pub fn allowance(gauge: &Gauge, bytes: usize) -> usize {
        gauge
            .limits
            .get(Limit::Expansion)
            .saturating_add(bytes.saturating_mul(BYTES_PER_SOURCE_BYTE))
    }

    fn tally(&self) -> MutexGuard<'_, Tally> {
        self.tally.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Raises the allowance for more source. It must not run while other threads call `spend`, or
    /// the result would depend on their timing.
    pub fn add_source(&self, bytes: usize) {
        let mut tally = self.tally();
        tally.allowed = tally.allowed.saturating_add(bytes.saturating_mul(BYTES_PER_SOURCE_BYTE));
    }

    /// Counts bytes that are about to be made, and says whether they may be.
    pub fn spend(&self, bytes: usize) -> bool {
        let mut tally = self.tally();
        tally.spent = tally.spent.saturating_add(bytes);
        tally.excess() <= self.limit
    }

    /// As `spend`, for bytes that are made from a file. The first use of each file is free.
    pub fn spend_on_file(&self, file: PathBuf, bytes: usize) -> bool {
        let is_first = self.tally().files.insert(file);
        self.tally().free += if is_first { bytes } else { 0 };
        self.spend(if is_first { 0 } else { bytes })
    }

    /// All the bytes that have been made.
    pub fn total(&self) -> usize {
        let tally = self.tally();
        tally.spent.saturating_add(tally.free)
    }

    /// Whether this many more bytes would leave the limit untouched.
    pub fn allows(&self, bytes: usize) -> bool {
        let tally = self.tally();
        tally.spent.saturating_add(bytes) <= tally.allowed
    }

    pub fn is_over(&self) -> bool {
        !self.spend(0)
    }

    /// Says whether the build is within the limit. Only the first caller to find that it is not
    /// reports a fault, which names `what`.
    pub fn check(
        &self,
        gauge: &Gauge,
        what: impl Display,
        place: &Place,
        faults: &mut Faults,
    ) -> bool {
        let mut tally = self.tally();
        // The high-water mark is capped, since how far past the limit the threads got differs from
        // run to run.
        if gauge.admits(Limit::Expansion, tally.excess().min(self.limit + 1)) {
            return true;
        }
        if std::mem::replace(&mut tally.is_reported, true) {
            faults.suppress();
        } else {
            let what = format!("{what} expands the content by too many bytes");
            faults.error(|| Fault::over(Limit::Expansion, gauge, place.clone(), what));
        }
        false
    }

    pub fn checkpoint(&self) -> Tally {
        self.tally().clone()
    }

    pub fn roll_back(&self, tally: Tally) {
        *self.tally() = tally;
    }
}
