//! Builds the pools of one table or level, and counts its size against the limits.

use std::sync::Arc;

use precast_core::pack::blobs::Data;
use precast_core::pack::{MAX_BLOB, TooLarge};

use super::scope::Scope;
use crate::diagnostics::{Code, Expansion, Fault, Faults, Limit, Place};
use crate::source::Found;

const EXPANDS: &str = "expands the content by too many bytes";

/// What one table or level has built up, besides its rows.
pub(crate) struct BlobBuilder {
    /// Its place among the tables and levels.
    pub(super) ordinal: usize,
    pub(super) pools: Vec<Vec<u8>>,
    bytes: usize,
    pub(super) references: usize,
    pub links: u32,
    /// Where each link starts and its target, if the scope asks for them.
    pub link_spans: Vec<(u32, u32)>,
    /// The table and row of each definition referred to, kept only if the game has rules.
    pub definitions_used: Option<Vec<(usize, usize)>>,
    expansion: Arc<Expansion>,
    /// What `expansion` has yet to be told of.
    uncounted: usize,
    /// Why decoding has stopped. Defaults can make a little JSON stand for a great deal.
    pub(super) halted: Option<&'static str>,
    /// The field whose default was being filled in then.
    pub(super) halted_in: Option<String>,
    /// A stack of what each open record has for its fields.
    pub(super) found: Vec<Found>,
}

impl BlobBuilder {
    pub fn new(scope: &Scope<'_>, ordinal: usize) -> Self {
        let pools = vec![Vec::new(); scope.model.pools().len()];
        let definitions_used = scope.model.has_rules().then(Vec::new);
        Self {
            ordinal,
            pools,
            bytes: 0,
            references: 0,
            links: 0,
            link_spans: Vec::new(),
            definitions_used,
            expansion: scope.expansion.clone(),
            uncounted: 0,
            halted: scope.expansion.is_over().then_some(EXPANDS),
            halted_in: None,
            found: Vec::new(),
        }
    }

    /// Zeroed room for `count` values of `size`, if the blob can take them.
    pub fn reserve(&mut self, count: usize, size: usize) -> Option<Vec<u8>> {
        self.grow(count.saturating_mul(size)).map(|bytes| vec![0; bytes])
    }

    pub(super) fn grow(&mut self, bytes: usize) -> Option<usize> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BLOB {
            self.halted = Some("compiles to more than 2 GiB");
        }
        self.spend(bytes).map(|()| bytes)
    }

    /// Counts bytes against the limit on expansion. `None` if decoding has stopped.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        // Threads share the count, so it is raised in batches.
        const BATCH: usize = 64 << 10;
        self.uncounted = self.uncounted.saturating_add(bytes);
        if self.uncounted >= BATCH && !self.expansion.spend(std::mem::take(&mut self.uncounted)) {
            self.halted.get_or_insert(EXPANDS);
        }
        self.halted.is_none().then_some(())
    }

    /// Takes over what a blob that is thrown away has yet to count.
    pub fn absorb(&mut self, other: &Self) -> Option<()> {
        self.spend(other.uncounted)
    }

    /// Reports what is wrong with the blob as a whole. Returns its pools, unless decoding stopped.
    pub fn finish(
        mut self,
        scope: &Scope<'_>,
        what: &str,
        place: &Place,
        faults: &mut Faults,
    ) -> Option<Vec<Data>> {
        if !scope.gauge.admits(Limit::References, self.references) {
            faults.error(|| {
                Fault::over(
                    Limit::References,
                    scope.gauge,
                    place.clone(),
                    format_args!("{what} has {} references", self.references),
                )
            });
        }
        if u32::try_from((self.ordinal as u64 + 1) << scope.model.pool_bits()).is_err() {
            self.halted = Some("is one too many for a schema with this many lists");
        }
        self.expansion.spend(self.uncounted.saturating_add(size_of_val(&*self.pools)));
        let with =
            self.halted_in.map(|id| format!("with the default of `{id}`, ")).unwrap_or_default();
        if !self.expansion.check(scope.gauge, format_args!("{with}{what}"), place, faults) {
            return None;
        }
        if let Some(why) = self.halted {
            faults.error(|| Fault::new(Code::Limit, place.clone(), format!("{what} {why}")));
            return None;
        }
        Some(self.pools.into_iter().take(scope.model.stored_pools()).map(Data).collect())
    }
}

/// Reports a blob that is too large to write.
pub(crate) fn seal<T>(
    sealed: Result<T, TooLarge>,
    what: &str,
    place: &Place,
    faults: &mut Faults,
) -> Option<T> {
    sealed
        .inspect_err(|why| {
            faults.error(|| {
                Fault::new(Code::Limit, place.clone(), format!("{what} is too large: {why}"))
            })
        })
        .ok()
}
