//! Loops over the entities that match a query.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::sync::atomic::Ordering::Relaxed;

use super::access::assert_dense;
use super::commands::Commands;
use super::deferred::Deferred;
use super::events::Events;
use super::fetch::Fetch;
use super::iter::Iter;
use super::join::stage;
use super::registry::Registry;
use super::runs::{Run, Runs};
use crate::determinism::parallel::{Executor, Serial, share};
use crate::fault::Fault;

const DEFAULT_CHUNK_ROWS: usize = 8192;
/// A table of a few chunks would leave threads idle, so a loop over entities cuts it into about this many.
const FAIR_SHARES: usize = 16;
/// A loop changes to AVX2 at its first table of this many rows. For fewer, the call costs more than it gains.
const WIDE_ROWS: usize = 128;

/// The entities that match `Q`, ready to be looped over once.
///
/// [`for_each`](Self::for_each), the `slices` loops and the `par_` loops are the tuned path:
/// they are compiled for AVX2 as well as the baseline, and the compiler can vectorise them.
/// Make the closure `move`, and mark a long one `#[inline(always)]`, or it stays a call to
/// baseline code. A plain `for` and iterator adapters are compiled for the baseline alone.
#[must_use = "a query does nothing until it is looped over"]
pub struct Query<'a, Q: Fetch> {
    registry: &'a Registry,
    executor: &'a dyn Executor,
    chunk_rows: usize,
    /// Whether a table of more than one chunk may be cut finer. Loops over slices keep their chunks, since they see them.
    balances: bool,
    borrows: PhantomData<fn(Q) -> Q>,
}

impl<'a, Q: Fetch> Query<'a, Q> {
    /// # Safety
    /// The caller must hold `Q::ACCESS` to every committed row for `'a`.
    #[inline(always)]
    pub(super) unsafe fn new(registry: &'a Registry, executor: &'a dyn Executor) -> Self {
        Self {
            registry,
            executor,
            chunk_rows: DEFAULT_CHUNK_ROWS,
            balances: false,
            borrows: PhantomData,
        }
    }

    #[inline(always)]
    fn runs(&self) -> Runs<'a, Q> {
        // SAFETY: the promise made to `new`. Each loop takes the query by value, and visits a row once.
        unsafe { Runs::new(self.registry) }
    }

    /// The most entities that can ever match.
    pub fn capacity(&self) -> usize {
        let runs = self.runs();
        let tables = self.registry.tables.iter().enumerate();
        tables.filter(|&(at, _)| runs.can_match(at)).map(|(_, table)| table.capacity).sum()
    }

    /// How many entities match.
    pub fn count(&self) -> usize {
        self.runs().map(|run| run.count()).sum()
    }

    #[inline(always)]
    fn each_run<F>(self, mut closure: F, visit: impl Fn(&mut F, Run<'a, Q>)) {
        let mut runs = self.runs();
        let simd = &self.registry.simd;
        while let Some(mut run) = runs.next() {
            let Some(wide) = simd.wide().filter(|_| run.rows.len() >= WIDE_ROWS) else {
                visit(&mut closure, run);
                continue;
            };
            return wide.run(
                &mut closure,
                #[inline(always)]
                move |closure| {
                    loop {
                        visit(closure, run.with_prefetching(simd));
                        let Some(next) = runs.next() else { return };
                        run = next;
                    }
                },
            );
        }
    }

    /// Visits each entity, in order.
    #[inline]
    pub fn for_each(self, visit: impl FnMut(Q::Item<'a>)) {
        self.each_run(
            visit,
            #[inline(always)]
            |visit, run| {
                run.open().fold(
                    (),
                    #[inline(always)]
                    |(), item| visit(item),
                )
            },
        );
    }

    /// Visits each kind's columns as slices of equal length, in order.
    #[inline]
    pub fn slices(self, visit: impl FnMut(Q::Slices<'a>)) {
        const { assert_dense(Q::SPARSE || Q::LISTS) };
        self.each_run(
            visit,
            #[inline(always)]
            |visit, run| visit(run.slices()),
        );
    }

    /// Sets the most rows that a thread takes at a time in a parallel loop, rounded up to a multiple of
    /// 64. The default, 8192, suits light work; a table no longer than one chunk stays on one thread.
    pub fn chunk_rows(self, rows: usize) -> Self {
        Self { chunk_rows: rows.clamp(1, 1 << 30).next_multiple_of(64), ..self }
    }

    #[inline(always)]
    fn balanced(self) -> Self {
        Self { balances: true, ..self }
    }

    /// The rows of each chunk of a table of this length.
    #[inline(always)]
    fn rows_of_chunk(&self, len: usize) -> usize {
        let share = len.div_ceil(FAIR_SHARES).next_multiple_of(64);
        if self.balances && len > self.chunk_rows {
            share.min(self.chunk_rows)
        } else {
            self.chunk_rows
        }
    }

    #[inline(always)]
    fn chunks_of(&self, run: &Run<'a, Q>) -> usize {
        run.rows.len().div_ceil(self.rows_of_chunk(run.rows.len()))
    }

    fn chunks(&self) -> usize {
        self.runs().for_chunks().map(|run| self.chunks_of(&run)).sum()
    }

    /// Visits every chunk once, on any thread. Chunks do not depend on the number of threads.
    #[inline(always)]
    fn each_chunk<F: Sync>(&self, closure: &F, visit: impl Fn(&F, usize, Run<'a, Q>) + Sync) {
        let lists = if Q::LISTS { &self.registry.lists[..] } else { &[] };
        lists.iter().for_each(|pool| pool.has_refused.store(false, Relaxed));
        // A few small tables are several chunks, and still not worth waking a thread for.
        let rows = self.runs().for_chunks().map(|run| run.rows.len()).sum::<usize>();
        let executor = if rows < self.chunk_rows / 32 { &Serial } else { self.executor };
        share(executor, self.chunks(), &|claims| {
            let mut runs = self.runs().for_chunks();
            let mut current = None;
            let mut chunks = 0..0;
            for chunk in claims {
                if chunk < chunks.start {
                    runs = self.runs().for_chunks();
                    chunks = 0..0;
                }
                while !chunks.contains(&chunk) {
                    let Some(run) = runs.next() else { return };
                    chunks = chunks.end..chunks.end + self.chunks_of(&run);
                    current = Some(run.with_prefetching(&self.registry.simd));
                }
                let Some(table) = &current else { return };
                let rows = self.rows_of_chunk(table.rows.len());
                let start = (chunk - chunks.start) * rows;
                let run = table.part(start..table.rows.end.min(start + rows));
                self.registry.simd.run(
                    closure,
                    #[inline(always)]
                    |closure| visit(closure, chunk, run),
                );
            }
        });
        if let Some(pool) = lists.iter().find(|pool| pool.has_refused.load(Relaxed)) {
            self.registry.clash.note_full(pool.full());
        }
    }

    /// Visits each entity, on all the engine's threads.
    #[inline]
    pub fn par_for_each(self, visit: impl Fn(Q::Item<'a>) + Sync) {
        self.balanced().each_chunk(
            &visit,
            #[inline(always)]
            |visit, _, run| {
                run.open().fold(
                    (),
                    #[inline(always)]
                    |(), item| visit(item),
                )
            },
        );
    }

    /// Visits each chunk as slices, on all the engine's threads.
    #[inline]
    pub fn par_slices(self, visit: impl Fn(Q::Slices<'a>) + Sync) {
        const { assert_dense(Q::SPARSE || Q::LISTS) };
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
        self.balanced().each_chunk_with(
            commands,
            events,
            &visit,
            #[inline(always)]
            |visit, run, out| {
                run.open().fold(
                    (),
                    #[inline(always)]
                    |(), item| visit(item, out),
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
        const { assert_dense(Q::SPARSE || Q::LISTS) };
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
        stage(commands, events, self.executor, self.chunks(), |staged| {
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

    #[inline(always)]
    fn into_iter(self) -> Iter<'a, Q> {
        Iter::new(self.runs())
    }
}
