//! Sorts integers in linear time, with no branch that depends on them, in memory that is already there.

use std::ops::Range;

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;

/// The most bits that one pass sorts by. With more, the places that it writes to outgrow the cache.
const WIDEST: u32 = 12;
/// Fewer keys than this do not repay the counting.
const FEW: usize = 48;
/// One pass over a key costs about as much as copying this many bytes.
const COST: usize = 32;

pub(super) struct Sorter {
    /// Fill some of these, then sort them.
    pub keys: Vec<u64>,
    spare: Vec<u64>,
    counts: Vec<u32>,
}

impl Sorter {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            keys: budget.filled(capacity, 0).await?,
            spare: budget.filled(capacity, 0).await?,
            counts: budget.filled(1 << Self::digit(capacity), 0).await?,
        })
    }

    /// How many bits a pass over this many keys sorts by.
    pub fn digit(count: usize) -> u32 {
        count.max(2).ilog2().min(WIDEST)
    }

    /// Puts the first `count` keys in order of `bits`, above which they have none.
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
            let counts = &mut self.counts[..1 << width];
            for shift in bits.step_by(width as usize) {
                let (keys, dealt) = (&self.keys, &mut self.spare);
                counts.fill(0);
                budget.rows(count, COST / 2, |rows| tally(&keys[rows], shift, counts)).await;
                counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
                budget.rows(count, COST, |rows| deal(&keys[rows], shift, counts, dealt)).await;
                std::mem::swap(&mut self.keys, &mut self.spare);
            }
        }
        &mut self.keys[..count]
    }
}

#[inline(never)]
fn tally(keys: &[u64], shift: u32, counts: &mut [u32]) {
    let Some(mask) = counts.len().checked_sub(1) else { return };
    keys.iter().for_each(|key| counts[(key >> shift) as usize & mask] += 1);
}

/// `places` has where the next key with each digit goes.
#[inline(never)]
fn deal(keys: &[u64], shift: u32, places: &mut [u32], dealt: &mut [u64]) {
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
        places.into_iter().zip(keys).for_each(|(at, key)| dealt[at] = key);
    }
    rest.iter().for_each(|&key| dealt[place(digit(key))] = key);
}
