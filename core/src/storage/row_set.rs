//! Sets of rows that cost what they hold to walk, however many rows there could be.

use std::ops::Range;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;

use crate::memory::bits::{bit, numbers_in, numbers_within};
use crate::memory::{Buffer, Carver, Zone};

/// A bit for each row, and a summary with a bit for each word of those that may not be zero. It needs no capacity,
/// repeats are harmless, and threads need no merge.
pub(super) struct RowSet {
    words: Buffer<AtomicU64>,
    summary: Buffer<AtomicU64>,
}

impl RowSet {
    pub fn new(rows: usize, zone: Zone, carver: &mut Carver) -> Self {
        let words = rows.div_ceil(64);
        Self {
            words: carver.take_from(zone, words),
            summary: carver.take_beside(zone, words.div_ceil(64)),
        }
    }

    pub fn bytes(&self) -> usize {
        self.words.bytes() + self.summary.bytes()
    }

    #[inline(always)]
    pub fn insert(&mut self, row: usize) {
        self.inserter(1)(row);
    }

    /// As `insert`, for a loop over about this many rows.
    #[inline(always)]
    pub fn inserter(&mut self, expected: usize) -> impl FnMut(usize) {
        let words = &mut *self.words;
        let summary = &mut *self.summary;
        // With a row for each word, a summary would spare little of a walk, and keeping it would slow each insertion.
        let is_crowded = expected > 1 && expected >= words.len();
        if is_crowded {
            for (index, summary) in summary.iter_mut().enumerate() {
                *summary.get_mut() = u64::MAX >> (64 * (index + 1)).saturating_sub(words.len());
            }
        }
        move |row| {
            let (word, row_bit) = bit(row);
            *words[word].get_mut() |= row_bit;
            if !is_crowded {
                let (index, word_bit) = bit(word);
                *summary[index].get_mut() |= word_bit;
            }
        }
    }

    /// As `insert`, while other threads may be inserting too.
    #[inline]
    pub fn insert_shared(&self, row: usize) {
        // Reading first keeps threads from trading the cache line.
        let set = |word: &AtomicU64, bit| {
            if word.load(Relaxed) & bit == 0 {
                word.fetch_or(bit, Relaxed);
            }
        };
        let (word, row_bit) = bit(row);
        set(&self.words[word], row_bit);
        let (index, word_bit) = bit(word);
        set(&self.summary[index], word_bit);
    }

    #[inline(always)]
    pub fn remove(&mut self, row: usize) {
        let (word, bit) = bit(row);
        *self.words[word].get_mut() &= !bit;
    }

    #[inline(always)]
    pub fn word(&self, index: usize) -> u64 {
        self.words[index].load(Relaxed)
    }

    #[inline]
    pub fn contains(&self, row: usize) -> bool {
        let (word, bit) = bit(row);
        self.word(word) & bit != 0
    }

    /// Whether nothing has been inserted since it was last drained.
    #[inline]
    pub fn is_clear(&self) -> bool {
        self.summary.iter().all(|word| word.load(Relaxed) == 0)
    }

    /// The index and the bits of each word in a range that may hold a row.
    #[inline]
    pub fn words_in(&self, words: Range<usize>) -> impl Iterator<Item = (usize, u64)> {
        numbers_within(words, |at| self.summary[at].load(Relaxed))
            .map(|index| (index, self.word(index)))
    }

    /// Its rows in a range of words, in order.
    #[inline]
    pub fn rows_in(&self, words: Range<usize>) -> impl Iterator<Item = usize> {
        self.words_in(words).flat_map(|(index, word)| numbers_in(index, word))
    }

    /// Empties it, and visits the index and the bits of each word that may have held a row.
    #[inline]
    pub fn drain_words(&mut self, mut visit: impl FnMut(usize, u64)) {
        for (at, summary) in self.summary.iter_mut().map(AtomicU64::get_mut).enumerate() {
            // A word that is zero is not written, since it may lie in a page that takes no memory.
            if *summary != 0 {
                for index in numbers_in(at, std::mem::take(summary)) {
                    visit(index, std::mem::take(self.words[index].get_mut()));
                }
            }
        }
    }

    /// Removes its lowest row, and returns it.
    pub fn pop(&mut self) -> Option<usize> {
        loop {
            let (index, word) = self.words_in(0..self.words.len()).next()?;
            if let Some(row) = numbers_in(index, word).next() {
                self.remove(row);
                return Some(row);
            }
            let (at, bit) = bit(index);
            *self.summary[at].get_mut() &= !bit;
        }
    }

    pub fn clear(&mut self) {
        self.drain_words(|_, _| {});
    }
}
