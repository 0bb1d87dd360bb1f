//! A radix sort of integer keys, with no allocation, and no branch that depends on a key.

use std::ops::Range;

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{ALIGN, prefetch};

/// The most bits that one pass sorts by. With more, the places that it writes to outgrow the cache.
const WIDEST: u32 = 12;
/// With fewer keys than this, a comparison sort is quicker.
const FEW: usize = 48;
const KEYS_PER_LINE: usize = ALIGN / size_of::<u64>();
/// One pass over a key costs about as much as copying this many bytes.
const COST: usize = 32;

pub(super) struct Sorter {
    /// The caller fills the first of these with keys, then sorts them.
    pub keys: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<u32>,
}

impl Sorter {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            keys: budget.filled(capacity, 0).await?,
            spare: budget.filled(capacity, 0).await?,
            counts: budget.filled(2 << Self::digit(capacity), 0).await?,
        })
    }

    /// How many bits a pass over this many keys sorts by.
    pub fn digit(count: usize) -> u32 {
        count.max(2).ilog2().min(WIDEST)
    }

    /// Sorts the first `count` keys by the range `bits`. No key may have a bit set above that range.
    pub async fn sort_by_bits(
        &mut self,
        count: usize,
        bits: Range<u32>,
        budget: &mut Budget<'_>,
    ) -> &mut [u64] {
        if count < FEW {
            self.keys[..count].sort_unstable();
        } else if !bits.is_empty() {
            let length = bits.end - bits.start;
            let width = length.div_ceil(length.div_ceil(Self::digit(count)));
            let counts = &mut self.counts[..2 << width];
            for low in bits.clone().step_by(2 * width as usize) {
                counts.fill(0);
                budget.rows(count, COST, |rows| histogram(&self.keys[rows], low, counts)).await;
                let shifts = (low..bits.end).step_by(width as usize);
                for (shift, places) in shifts.zip(counts.chunks_exact_mut(1 << width)) {
                    let keys = &self.keys;
                    let sorted = &mut self.spare;
                    places
                        .iter_mut()
                        .fold(0, |start, count| start + std::mem::replace(count, start));
                    budget
                        .rows(count, COST, |rows| scatter(&keys[rows], shift, places, sorted))
                        .await;
                    std::mem::swap(&mut self.keys, &mut self.spare);
                }
            }
        }
        &mut self.keys[..count]
    }
}

/// Counts the values of two digits at once, the lower digit in the first half of `counts`.
#[inline(never)]
fn histogram(keys: &[u64], shift: u32, counts: &mut [u32]) {
    let digits = counts.len() / 2;
    let Some(mask) = digits.checked_sub(1) else { return };
    let (lower, upper) = counts.split_at_mut(digits);
    let upper = &mut upper[..digits];
    for key in keys.iter().map(|key| key >> shift) {
        lower[key as usize & mask] += 1;
        upper[(key >> digits.ilog2()) as usize & mask] += 1;
    }
}

/// Moves each key to its place in `sorted`. For each value of the digit, `places` has where the next such key goes.
#[inline(never)]
fn scatter(keys: &[u64], shift: u32, places: &mut [u32], sorted: &mut [u64]) {
    let Some(mask) = places.len().checked_sub(1) else { return };
    let mut place = |digit: usize| {
        let next = &mut places[digit];
        std::mem::replace(next, *next + 1) as usize
    };
    let digit = |key: u64| (key >> shift) as usize & mask;
    // Four places are found before a key is stored. One at a time can take three times as long on AMD's processors.
    let (fours, rest) = keys.as_chunks::<4>();
    for &keys in fours {
        let places = keys.map(digit).map(&mut place);
        for (at, key) in places.into_iter().zip(keys) {
            // There are too many output streams for the hardware prefetcher to follow.
            prefetch(sorted.as_ptr().wrapping_add(at + KEYS_PER_LINE));
            sorted[at] = key;
        }
    }
    rest.iter().for_each(|&key| sorted[place(digit(key))] = key);
}
