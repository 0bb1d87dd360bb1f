//! Memory for several indexes, each of which is built when it is first needed.
#![allow(unsafe_code)]

use std::ops::Range;
use std::sync::OnceLock;
use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::Relaxed;

use super::budget::Budget;
use super::fallible::try_collect;
use super::region::Region;
use crate::fault::OutOfMemory;

/// A row of `OnceLock`s, each of which holds an `H` and some words from one shared reservation. One can be filled while
/// other threads read the rest.
pub struct OncePool<H> {
    region: Region,
    capacity: usize,
    used: AtomicUsize,
    entries: Vec<OnceLock<(H, Range<usize>)>>,
}

impl<H> OncePool<H> {
    /// Reserves this many entries, and this many words for all of them together.
    pub async fn new(
        entries: usize,
        words: usize,
        budget: &mut Budget<'_>,
    ) -> Result<Self, OutOfMemory> {
        Ok(Self {
            region: Region::within(words.saturating_mul(size_of::<u32>()), budget).await?,
            capacity: words,
            used: AtomicUsize::new(0),
            entries: try_collect((0..entries).map(|_| OnceLock::new()))?,
        })
    }

    /// An entry. If it is empty, `fill` is given `len` words, which hold whatever they last did.
    ///
    /// # Panics
    /// If the pool has too few words left.
    #[inline]
    pub fn get_or_fill(
        &self,
        entry: usize,
        len: impl FnOnce() -> usize,
        fill: impl FnOnce(&mut [u32]) -> H,
    ) -> (&H, &[u32]) {
        let first = self.region.start.cast::<u32>().as_ptr();
        let (header, words) = self.entries[entry].get_or_init(|| {
            let len = len();
            let take = |used: usize| used.checked_add(len).filter(|&end| end <= self.capacity);
            let start = self.used.fetch_update(Relaxed, Relaxed, take).expect("the pool has room");
            // SAFETY: the words are in the region, and nothing else is given them until `clear`.
            let words = unsafe { std::slice::from_raw_parts_mut(first.add(start), len) };
            (fill(words), start..start + len)
        });
        // SAFETY: `fill` has returned, and nothing writes these words again until `clear`.
        (header, unsafe { std::slice::from_raw_parts(first.add(words.start), words.len()) })
    }

    /// Empties every entry.
    pub fn clear(&mut self) {
        self.entries.iter_mut().for_each(|entry| drop(entry.take()));
        *self.used.get_mut() = 0;
    }
}
