//! Finds the tables that a query matches, and walks the matching rows of one.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::cursor::BLOCK;
use super::fetch::{Fetch, can_match};
use super::registry::Registry;
use crate::determinism::simd::Simd;
use crate::memory::bits::{BitWalk, bit, numbers_in, numbers_within, take_lowest};

/// A table this long does not stay in the cache, so a loop over it prefetches.
const STREAMING_ROWS: usize = 1 << 17;
/// How far ahead a loop over a long table prefetches.
const PREFETCH_ROWS: usize = 384;

/// All the rows of each table that has any which may match, in order.
pub(super) struct Runs<'a, Q: Fetch> {
    registry: &'a Registry,
    ids: Q::Ids,
    /// A bit for each table that has rows and does not stand still.
    visible: &'a [u64],
    /// The next word to read: of tables, or for a rare query, of world rows.
    unread: usize,
    /// The tables that are left of the last word read.
    tables: u64,
}

impl<'a, Q: Fetch> Runs<'a, Q> {
    /// # Safety
    /// The caller must hold `Q::ACCESS` to every committed row for `'a`, and visit no row twice.
    #[inline(always)]
    pub unsafe fn new(registry: &'a Registry) -> Self {
        let visible = registry.visible_tables(const { Q::ACCESS.writes() });
        Self { registry, ids: Q::ids(registry), visible, unread: 0, tables: 0 }
    }

    /// Whether a table can ever have a row that matches.
    pub fn can_match(&self, table: usize) -> bool {
        // SAFETY: the table exists.
        self.registry.tables[table].is_spare || unsafe { can_match::<Q>(self.ids, table) }
    }

    /// A run with no rows.
    #[inline(always)]
    pub fn nothing(&self) -> OpenRun<'a, Q> {
        let cursor = Q::Cursor::default();
        let run = Run {
            ids: self.ids,
            cursor,
            rows: 0..0,
            first_word: 0,
            streaming: false,
            borrows: PhantomData,
        };
        OpenRun { run, words: BitWalk::default(), first: 0, mask: 0 }
    }

    #[inline(always)]
    fn next_table(&mut self) -> Option<usize> {
        while self.tables == 0 {
            // SAFETY: the word covers a table, as `visible` has it.
            self.tables =
                self.visible.get(self.unread)? & unsafe { Q::tables(self.ids, self.unread) };
            self.unread += 1;
        }
        Some((self.unread - 1) * 64 + take_lowest(&mut self.tables))
    }

    /// Goes by the sparse components' summaries, so that a table in which nothing has them costs nothing.
    #[inline(always)]
    fn next_table_of_rare(&mut self) -> Option<usize> {
        let Self { registry, ids, visible, .. } = *self;
        loop {
            // SAFETY: only words that cover a world row are read.
            let summary = |index| unsafe { Q::summary(ids, index) };
            let word = numbers_within(self.unread..registry.world_rows / 64, summary).next()?;
            let number = registry.table_at(word * 64);
            let table = &registry.tables[number];
            self.unread = table.world_words(0..table.len).end;
            let (index, bit) = bit(number);
            let is_visible = visible.get(index).is_some_and(|tables| tables & bit != 0);
            // SAFETY: the table exists.
            if is_visible && unsafe { can_match::<Q>(ids, number) } {
                return Some(number);
            }
        }
    }
}

impl<'a, Q: Fetch> Iterator for Runs<'a, Q> {
    type Item = Run<'a, Q>;

    #[inline(always)]
    fn next(&mut self) -> Option<Run<'a, Q>> {
        let number = if Q::RARE { self.next_table_of_rare() } else { self.next_table() }?;
        Some(self.run_of(number))
    }
}

impl<'a, Q: Fetch> Runs<'a, Q> {
    /// The runs of a parallel loop. Its chunks share out the staging buffer, so they take in every table that could
    /// match, and do not depend on who has a sparse component.
    #[inline(always)]
    pub fn for_chunks(mut self) -> impl Iterator<Item = Run<'a, Q>> {
        std::iter::from_fn(move || self.next_table().map(|number| self.run_of(number)))
    }

    #[inline(always)]
    fn run_of(&self, number: usize) -> Run<'a, Q> {
        // SAFETY: a visible table exists, and this one is among `Q`'s.
        let (table, cursor) = unsafe {
            (self.registry.tables.get_unchecked(number), Q::cursor(self.ids, self.registry, number))
        };
        let len = Q::len(cursor).unwrap_or(table.len);
        Run {
            ids: self.ids,
            cursor,
            rows: 0..len,
            first_word: table.first_row / 64,
            streaming: false,
            borrows: PhantomData,
        }
    }
}

/// Rows of one table that nothing else is visiting. There is at least one, and they start at a multiple of 64.
pub(super) struct Run<'a, Q: Fetch> {
    ids: Q::Ids,
    cursor: Q::Cursor,
    pub rows: Range<usize>,
    /// The word of world rows at which the table starts.
    first_word: usize,
    /// Whether to prefetch, as for a table too long to stay in the cache.
    streaming: bool,
    borrows: PhantomData<&'a ()>,
}

impl<'a, Q: Fetch> Run<'a, Q> {
    /// Has a whole table's run prefetch, if that helps.
    #[inline(always)]
    pub fn with_prefetching(self, simd: &Simd) -> Self {
        Self { streaming: self.rows.len() >= STREAMING_ROWS && simd.prefetches, ..self }
    }

    /// Some of its rows, for one thread.
    #[inline(always)]
    pub fn part(&self, rows: Range<usize>) -> Self {
        Self { rows, ..*self }
    }

    /// Starts to visit it. A query that may write most rows marks its columns here, and a rare one marks each row.
    #[inline(always)]
    pub fn open(self) -> OpenRun<'a, Q> {
        if !Q::RARE {
            // SAFETY: the store is borrowed for `'a`.
            unsafe { Q::mark_columns(self.cursor) };
        }
        OpenRun {
            words: if Q::SPARSE { self.words() } else { BitWalk::default() },
            first: 0,
            mask: 0,
            run: self,
        }
    }

    /// Its words, by their numbers among the world's.
    #[inline(always)]
    fn words(&self) -> BitWalk {
        let words =
            self.first_word + self.rows.start / 64..self.first_word + self.rows.end.div_ceil(64);
        // SAFETY: the walk reads only words that cover the run's rows, which are committed.
        BitWalk::new(words, |index| unsafe { Q::summary(self.ids, index) })
    }

    /// The next word that may have a match, by its number in the table, and which of its rows do.
    #[inline(always)]
    fn next_word(&self, words: &mut BitWalk) -> Option<(usize, u64)> {
        // SAFETY: the walk reads only words that cover the run's rows, which are committed.
        unsafe {
            let word = words.next(|index| Q::summary(self.ids, index))? - self.first_word;
            // A sparse component has no bit past the committed rows.
            let past_end =
                if Q::RARE { 0 } else { (64 * (word + 1)).saturating_sub(self.rows.end) };
            Some((word, u64::MAX >> past_end & Q::mask(self.cursor, word)))
        }
    }

    /// How many of its rows match.
    pub fn count(&self) -> usize {
        if !Q::SPARSE {
            return self.rows.len();
        }
        let mut words = self.words();
        let masks = std::iter::from_fn(|| self.next_word(&mut words));
        masks.map(|(_, mask)| mask.count_ones() as usize).sum()
    }

    #[inline(always)]
    pub fn slices(self) -> Q::Slices<'a> {
        assert!(!Q::SPARSE, "each public loop over slices checks this at compile time");
        // SAFETY: the rows are committed, all match, and belong to this run.
        unsafe { Q::slices(self.cursor, self.rows) }
    }
}

/// A run that is being visited. In a dense query, `run.rows` are the rows that are left.
pub(super) struct OpenRun<'a, Q: Fetch> {
    run: Run<'a, Q>,
    /// In a sparse query, the words that are left, and the rows that are left among the 64 from `first`.
    words: BitWalk,
    first: usize,
    mask: u64,
}

impl<'a, Q: Fetch> OpenRun<'a, Q> {
    /// The row must be one of the run's that matches, and be asked for once.
    #[inline(always)]
    unsafe fn item(&self, row: usize) -> Q::Item<'a> {
        let cursor = self.run.cursor;
        // SAFETY: the caller's promise, and `open` has marked the columns unless the query is rare.
        unsafe {
            if Q::RARE { Q::item::<false>(cursor, row) } else { Q::item::<true>(cursor, row) }
        }
    }

    /// How many rows are sure to be left.
    #[inline(always)]
    pub fn least_left(&self) -> usize {
        if Q::SPARSE { self.mask.count_ones() as usize } else { self.run.rows.len() }
    }

    /// Whether any row is left.
    #[inline(always)]
    pub fn has_next(&mut self) -> bool {
        if !Q::SPARSE {
            return self.run.rows.start != self.run.rows.end;
        }
        while self.mask == 0 {
            let Some((word, mask)) = self.run.next_word(&mut self.words) else { return false };
            self.first = word * 64;
            self.mask = mask;
        }
        true
    }

    /// # Safety
    /// A row is left: `has_next` has just said so, or the run is dense and has just been opened.
    #[inline(always)]
    pub unsafe fn take_next(&mut self) -> Q::Item<'a> {
        let row = if Q::SPARSE {
            self.first + take_lowest(&mut self.mask)
        } else {
            self.run.rows.start += 1;
            self.run.rows.start - 1
        };
        // SAFETY: the row matches, and has just been taken from those that are left.
        unsafe { self.item(row) }
    }

    /// Visits the rows that are left. `visit` is called in one place, so that it is inlined once.
    #[inline(always)]
    pub fn fold<B>(mut self, mut state: B, mut visit: impl FnMut(B, Q::Item<'a>) -> B) -> B {
        if Q::SPARSE {
            let mut word = (self.first / 64, self.mask);
            loop {
                for row in numbers_in(word.0, word.1) {
                    // SAFETY: the row matches, and each word is visited once.
                    state = visit(state, unsafe { self.item(row) });
                }
                let Some(next) = self.run.next_word(&mut self.words) else { return state };
                word = next;
            }
        }
        let Run { cursor, streaming, rows: Range { mut start, end }, .. } = self.run;
        while start < end {
            let mut block_end = end;
            if streaming {
                Q::prefetch(cursor, start + PREFETCH_ROWS);
                block_end = end.min(start + BLOCK);
            }
            for row in start..block_end {
                // SAFETY: every row of a dense run matches, and the blocks do not overlap.
                state = visit(state, unsafe { self.item(row) });
            }
            start = block_end;
        }
        state
    }
}
