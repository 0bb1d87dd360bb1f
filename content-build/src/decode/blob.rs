//! Builds the pools of one table or level, and counts its size against the limits.

use precast_core::model::SpanType;
use precast_core::pack::blobs::Data;
use precast_core::pack::{MAX_BLOB, Pools, TooLarge};
use precast_core::schema::plain::Span;

use super::scope::Scope;
use crate::diagnostics::{Code, Fault, Faults, Limit, Place};
use crate::source::Found;

const EXPANDS: &str = "expands the content by too many bytes";

/// The pools of one table or level as they are filled, and what is counted about it.
pub(crate) struct BlobBuilder<'a> {
    pub(super) scope: &'a Scope<'a>,
    /// The blob's position among the tables and levels.
    ordinal: usize,
    pools: Pools<'a>,
    /// The size of the rows and the pools so far.
    bytes: usize,
    pub(super) references: usize,
    pub links: u32,
    /// The position in the source and the target's ordinal of each link, if `Scope::keeps_link_spans`.
    pub link_spans: Vec<(u32, u32)>,
    /// The table and row of each definition referred to, kept only if the game has rules.
    pub definitions_used: Option<Vec<(usize, usize)>>,
    /// The bytes that have not yet been added to the build's count of expansion.
    uncounted: usize,
    /// Why decoding has stopped, if it has. Defaults can make a little JSON stand for a great deal.
    pub(super) halted: Option<&'static str>,
    /// The field whose default was being filled in when decoding stopped.
    pub(super) halted_in: Option<String>,
    /// A stack of the values found for the fields of each open record. It is here to be reused.
    pub(super) found: Vec<Found>,
}

pub(super) struct Trial<'a> {
    pools: Pools<'a>,
    counts: (usize, usize, u32, usize),
    definitions_used: Option<Vec<(usize, usize)>>,
}

impl<'a> BlobBuilder<'a> {
    pub fn new(scope: &'a Scope<'a>, ordinal: usize) -> Self {
        Self {
            scope,
            ordinal,
            pools: Pools::new(scope.model, ordinal),
            bytes: 0,
            references: 0,
            links: 0,
            link_spans: Vec::new(),
            definitions_used: scope.model.has_rules().then(Vec::new),
            uncounted: 0,
            halted: scope.expansion.is_over().then_some(EXPANDS),
            halted_in: None,
            found: Vec::new(),
        }
    }

    /// Zeroed bytes for `count` values of `size`, or `None` if that passes a limit.
    pub fn reserve(&mut self, count: usize, size: usize) -> Option<Vec<u8>> {
        self.grow(count.saturating_mul(size)).map(|bytes| vec![0; bytes])
    }

    /// Counts bytes that the blob will hold, against its greatest size and the limit on expansion.
    pub(super) fn grow(&mut self, bytes: usize) -> Option<usize> {
        self.bytes = self.bytes.saturating_add(bytes);
        if self.bytes > MAX_BLOB {
            self.halted = Some("compiles to more than 2 GiB");
        }
        self.spend(bytes).map(|()| bytes)
    }

    /// Appends items to their pool. Their bytes must have been counted by `reserve` or `grow`.
    #[inline]
    pub(super) fn push(&mut self, ty: SpanType, items: &[u8]) -> Option<Span> {
        let span = self.pools.push(ty, items);
        self.halt_if_none(span)
    }

    /// As `push`, for the values of a map and its keys, which are counted here.
    pub(super) fn push_map(&mut self, ty: SpanType, values: &[u8], keys: &[&str]) -> Option<Span> {
        self.grow(keys.iter().map(|key| size_of::<Span>() + key.len()).sum())?;
        let span = self.pools.push_with_keys(ty, values, keys);
        self.halt_if_none(span)
    }

    fn halt_if_none(&mut self, span: Option<Span>) -> Option<Span> {
        if span.is_none() {
            self.halted.get_or_insert("does not fit in memory");
        }
        span
    }

    /// Puts empty pools in place of the blob's, which `restore_pools` brings back.
    pub(super) fn set_pools_aside(&mut self) -> Pools<'a> {
        std::mem::replace(&mut self.pools, Pools::new(self.scope.model, self.ordinal))
    }

    pub(super) fn restore_pools(&mut self, pools: Pools<'a>) {
        self.pools = pools;
    }

    /// Sets aside all that decoding adds to, until `end_trial` brings it back.
    pub(super) fn start_trial(&mut self) -> Trial<'a> {
        let counts = (self.bytes, self.references, self.links, self.link_spans.len());
        Trial {
            pools: self.set_pools_aside(),
            counts,
            definitions_used: self.definitions_used.take(),
        }
    }

    pub(super) fn end_trial(&mut self, Trial { pools, counts, definitions_used }: Trial<'a>) {
        (self.pools, self.definitions_used) = (pools, definitions_used);
        (self.bytes, self.references, self.links, _) = counts;
        self.link_spans.truncate(counts.3);
    }

    /// Counts bytes against the limit on expansion. `None` if decoding has stopped.
    #[inline]
    pub fn spend(&mut self, bytes: usize) -> Option<()> {
        // Threads share the count, so it is raised in batches.
        const BATCH: usize = 64 << 10;
        self.uncounted = self.uncounted.saturating_add(bytes);
        if self.uncounted >= BATCH
            && !self.scope.expansion.spend(std::mem::take(&mut self.uncounted))
        {
            self.halted.get_or_insert(EXPANDS);
        }
        self.halted.is_none().then_some(())
    }

    /// Counts the bytes that `other`, which is being thrown away, has not yet counted.
    pub fn absorb(&mut self, other: &BlobBuilder<'_>) -> Option<()> {
        self.spend(other.uncounted)
    }

    /// Reports what is wrong with the blob as a whole. Returns its pools, unless decoding stopped.
    pub fn finish(mut self, what: &str, place: &Place, faults: &mut Faults) -> Option<Vec<Data>> {
        let scope = self.scope;
        if !faults.gauge(scope.gauge).admits(Limit::References, self.references) {
            faults.error(|| {
                let message = format!("{what} has {} references", self.references);
                Fault::over(Limit::References, scope.gauge, place.clone(), message)
            });
        }
        if u32::try_from((self.ordinal as u64 + 1) << scope.model.pool_bits()).is_err() {
            self.halted = Some("is one too many for a schema with this many lists");
        }
        let pools = self.pools.finish();
        let headers = size_of_val(&*pools);
        scope.expansion.spend(self.uncounted.saturating_add(headers));
        let with =
            self.halted_in.map(|id| format!("with the default of `{id}`, ")).unwrap_or_default();
        if !scope.expansion.check(scope.gauge, format_args!("{with}{what}"), place, faults) {
            return None;
        }
        if let Some(why) = self.halted {
            faults.error(|| Fault::new(Code::Limit, place.clone(), format!("{what} {why}")));
            return None;
        }
        Some(pools)
    }
}

/// Reports a blob that is too large to write.
pub(crate) fn seal<T>(
    sealed: Result<T, TooLarge>,
    what: &str,
    place: &Place,
    faults: &mut Faults,
) -> Option<T> {
    let fault = |why| Fault::new(Code::Limit, place.clone(), format!("{what} is too large: {why}"));
    sealed.map_err(|why| faults.error(|| fault(why))).ok()
}
