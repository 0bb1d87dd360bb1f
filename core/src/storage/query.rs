//! Loops over the entities that match a query.
#![allow(unsafe_code)]
#![expect(clippy::redundant_closure, reason = "the closures carry `#[inline(always)]`")]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::assert_dense;
use super::commands::Commands;
use super::deferred::{Deferred, stage};
use super::events::Events;
use super::fetch::{BLOCK, Fetch};
use super::mask::rows_in;
use super::registry::Registry;
use super::table::Table;
use crate::determinism::parallel::{Executor, share};
use crate::fault::Fault;

const DEFAULT_CHUNK_ROWS: usize = 8192;
/// A table this long does not stay in the cache, so a loop over it prefetches.
const STREAMING_ROWS: usize = 1 << 17;
/// How far ahead a loop over a long table prefetches.
const PREFETCH_ROWS: usize = 384;

/// The entities that match `Q`, ready to be looped over once.
///
/// [`for_each`](Self::for_each), the `slices` loops and the `par_` loops are the tuned path:
/// they are compiled for AVX2 as well as the baseline, and the compiler can vectorise them.
/// Make the closure `move`, and mark a long one `#[inline(always)]`, or it stays a call to
/// baseline code. A plain `for` is the convenient form, and runs a row at a time.
#[must_use = "a query does nothing until it is looped over"]
pub struct Query<'a, Q: Fetch> {
    registry: &'a Registry,
    executor: &'a dyn Executor,
    ids: Q::Ids,
    chunk_rows: usize,
    skips_paused_kinds: bool,
    borrows: PhantomData<fn(Q) -> Q>,
}

/// Rows of one table that nothing else is visiting. They start at a multiple of 64.
struct Run<'a, Q: Fetch> {
    cursor: Q::Cursor,
    rows: Range<usize>,
    /// Whether to prefetch, as for a table too long to stay in the cache.
    streaming: bool,
    borrows: PhantomData<&'a ()>,
}

impl<'a, Q: Fetch> Run<'a, Q> {
    /// Which of the 64 rows from `first` are in the run and match.
    #[inline(always)]
    fn mask(&self, first: usize) -> u64 {
        debug_assert!(self.rows.contains(&first) && first.is_multiple_of(64));
        let in_run = u64::MAX >> 64usize.saturating_sub(self.rows.end - first);
        // SAFETY: `first` is a committed row.
        in_run & unsafe { Q::mask(self.cursor, first / 64) }
    }

    #[inline(always)]
    fn for_each(self, mut visit: impl FnMut(Q::Item<'a>)) {
        // SAFETY: each row is committed, matches, and is visited once by the run that owns it.
        let item = |row| unsafe { Q::item(self.cursor, row) };
        if Q::SPARSE {
            for first in self.rows.clone().step_by(64) {
                for row in rows_in(first / 64, self.mask(first)) {
                    visit(item(row));
                }
            }
        } else {
            // One loop serves both cases, so that the closure is inlined once.
            let block = if self.streaming { BLOCK } else { self.rows.len() };
            let mut start = self.rows.start;
            while start < self.rows.end {
                if self.streaming {
                    Q::prefetch(self.cursor, start + PREFETCH_ROWS);
                }
                let end = self.rows.end.min(start + block);
                for row in start..end {
                    visit(item(row));
                }
                start = end;
            }
        }
    }

    #[inline(always)]
    fn slices(self) -> Q::Slices<'a> {
        assert!(!Q::SPARSE, "each public loop over slices checks this at compile time");
        // SAFETY: the rows are committed, all match, and belong to this run.
        unsafe { Q::slices(self.cursor, self.rows) }
    }
}

impl<'a, Q: Fetch> Query<'a, Q> {
    /// # Safety
    /// The caller must hold `Q::ACCESS` to every committed row for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(registry: &'a Registry, executor: &'a dyn Executor) -> Self {
        Self {
            registry,
            executor,
            ids: Q::ids(&registry.model),
            chunk_rows: DEFAULT_CHUNK_ROWS,
            skips_paused_kinds: const { Q::ACCESS.writes() } && registry.paused,
            borrows: PhantomData,
        }
    }

    /// All the rows of a table, if it has any that may match. The caller visits each row once.
    #[inline(always)]
    fn run(&self, table: usize) -> Option<Run<'a, Q>> {
        let Table { len, obeys_pause, .. } = self.registry.tables[table];
        let rows = (len > 0 && !(self.skips_paused_kinds && obeys_pause)).then_some(0..len)?;
        Some(Run {
            cursor: Q::cursor(self.ids, self.registry, table)?,
            streaming: rows.len() >= STREAMING_ROWS && self.registry.simd.prefetches,
            rows,
            borrows: PhantomData,
        })
    }

    #[inline(always)]
    fn runs(&self) -> impl Iterator<Item = Run<'a, Q>> {
        (0..self.registry.tables.len()).filter_map(|table| self.run(table))
    }

    /// The most entities that can ever match.
    pub fn capacity(&self) -> usize {
        let tables = self.registry.tables.iter().enumerate();
        let matching = tables.filter(|&(at, table)| {
            table.is_spare || Q::cursor(self.ids, self.registry, at).is_some()
        });
        matching.map(|(_, table)| table.capacity).sum()
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        let matching = |run: Run<'a, Q>| {
            run.rows.clone().step_by(64).map(|first| run.mask(first).count_ones() as usize).sum()
        };
        self.runs().map(|run| if Q::SPARSE { matching(run) } else { run.rows.len() }).sum()
    }

    #[inline(always)]
    fn each_run<F>(self, mut closure: F, visit: impl Fn(&mut F, Run<'a, Q>)) {
        self.registry.simd.run(
            &mut closure,
            #[inline(always)]
            |closure| {
                for table in 0..self.registry.tables.len() {
                    if let Some(run) = self.run(table) {
                        visit(closure, run);
                    }
                }
            },
        );
    }

    /// Visits each entity, in order.
    #[inline]
    pub fn for_each(self, visit: impl FnMut(Q::Item<'a>)) {
        self.each_run(
            visit,
            #[inline(always)]
            |visit, run| {
                run.for_each(
                    #[inline(always)]
                    |item| visit(item),
                )
            },
        );
    }

    /// Visits each kind's columns as slices of equal length, in order.
    #[inline]
    pub fn slices(self, visit: impl FnMut(Q::Slices<'a>)) {
        const { assert_dense(Q::SPARSE) };
        self.each_run(
            visit,
            #[inline(always)]
            |visit, run| visit(run.slices()),
        );
    }

    /// Sets how many rows a thread takes at a time in a parallel loop, rounded up to a multiple of
    /// 64. The default, 8192, suits light work; a table no longer than one chunk stays on one thread.
    pub fn chunk_rows(self, rows: usize) -> Self {
        Self { chunk_rows: rows.clamp(1, 1 << 30).next_multiple_of(64), ..self }
    }

    fn chunks(&self) -> usize {
        self.runs().map(|run| run.rows.len().div_ceil(self.chunk_rows)).sum()
    }

    /// Visits every chunk once, on any thread. Chunks do not depend on the number of threads.
    #[inline(always)]
    fn each_chunk<F: Sync>(&self, closure: &F, visit: impl Fn(&F, usize, Run<'a, Q>) + Sync) {
        share(self.executor, self.chunks(), &|claims| {
            let mut runs = self.runs();
            let mut current = None;
            let mut chunks = 0..0;
            for chunk in claims {
                if chunk < chunks.start {
                    runs = self.runs();
                    chunks = 0..0;
                }
                while !chunks.contains(&chunk) {
                    let Some(run) = runs.next() else { return };
                    chunks = chunks.end..chunks.end + run.rows.len().div_ceil(self.chunk_rows);
                    current = Some(run);
                }
                let Some(table) = &current else { return };
                let start = (chunk - chunks.start) * self.chunk_rows;
                let run =
                    Run { rows: start..table.rows.end.min(start + self.chunk_rows), ..*table };
                self.registry.simd.run(
                    closure,
                    #[inline(always)]
                    |closure| visit(closure, chunk, run),
                );
            }
        });
    }

    /// Visits each entity, on all the engine's threads.
    #[inline]
    pub fn par_for_each(self, visit: impl Fn(Q::Item<'a>) + Sync) {
        self.each_chunk(
            &visit,
            #[inline(always)]
            |visit, _, run| {
                run.for_each(
                    #[inline(always)]
                    |item| visit(item),
                )
            },
        );
    }

    /// Visits each chunk as slices, on all the engine's threads.
    #[inline]
    pub fn par_slices(self, visit: impl Fn(Q::Slices<'a>) + Sync) {
        const { assert_dense(Q::SPARSE) };
        self.each_chunk(
            &visit,
            #[inline(always)]
            |visit, _, run| visit(run.slices()),
        );
    }

    /// As [`par_for_each`](Self::par_for_each), for a loop that despawns, spawns or emits events.
    ///
    /// Spawns and events land in the order that one thread would have made them. If they do not
    /// all fit, or a recipe fails, none of them lands; despawns and writes stand.
    #[inline]
    pub fn par_for_each_with(
        self,
        commands: &mut Commands<'_>,
        events: &mut Events<'_>,
        visit: impl Fn(Q::Item<'a>, &mut Deferred<'_>) + Sync,
    ) -> Result<(), Fault> {
        self.each_chunk_with(
            commands,
            events,
            &visit,
            #[inline(always)]
            |visit, run, out| {
                run.for_each(
                    #[inline(always)]
                    |item| visit(item, out),
                )
            },
        )
    }

    /// As [`par_for_each_with`](Self::par_for_each_with), a chunk at a time.
    #[inline]
    pub fn par_slices_with(
        self,
        commands: &mut Commands<'_>,
        events: &mut Events<'_>,
        visit: impl Fn(Q::Slices<'a>, &mut Deferred<'_>) + Sync,
    ) -> Result<(), Fault> {
        const { assert_dense(Q::SPARSE) };
        self.each_chunk_with(
            commands,
            events,
            &visit,
            #[inline(always)]
            |visit, run, out| visit(run.slices(), out),
        )
    }

    #[inline(always)]
    fn each_chunk_with<F: Sync>(
        self,
        commands: &mut Commands<'_>,
        events: &mut Events<'_>,
        closure: &F,
        visit: impl Fn(&F, Run<'a, Q>, &mut Deferred<'_>) + Sync,
    ) -> Result<(), Fault> {
        stage(commands, events, self.chunks(), |staged| {
            self.each_chunk(
                closure,
                #[inline(always)]
                |closure, chunk, run| {
                    // SAFETY: each chunk is visited once, and there are as many as `stage` was told.
                    visit(closure, run, &mut unsafe { staged.writer(chunk) });
                },
            );
        })
    }
}

impl<'a, Q: Fetch> IntoIterator for Query<'a, Q> {
    type Item = Q::Item<'a>;
    type IntoIter = Iter<'a, Q>;

    fn into_iter(self) -> Iter<'a, Q> {
        Iter { tables: 0..self.registry.tables.len(), query: self, run: None, first: 0, mask: 0 }
    }
}

/// A query, a row at a time.
pub struct Iter<'a, Q: Fetch> {
    query: Query<'a, Q>,
    tables: Range<usize>,
    run: Option<Run<'a, Q>>,
    /// The rows left to visit among the 64 from `first`.
    first: usize,
    mask: u64,
}

impl<'a, Q: Fetch> Iterator for Iter<'a, Q> {
    type Item = Q::Item<'a>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        while self.mask == 0 {
            self.first += 64;
            if self.run.as_ref().is_none_or(|run| self.first >= run.rows.end) {
                self.run = self.tables.find_map(|table| self.query.run(table));
                self.first = 0;
            }
            self.mask = self.run.as_ref()?.mask(self.first);
        }
        let row = self.first + self.mask.trailing_zeros() as usize;
        self.mask &= self.mask - 1;
        // SAFETY: the row is committed and matches, and its bit is now clear.
        Some(unsafe { Q::item(self.run.as_ref()?.cursor, row) })
    }
}
