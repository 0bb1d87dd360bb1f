//! Sorts integers in linear time, with no branch that depends on them, in memory that is already there.

use std::ops::Range;

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::prefetch;

/// The most bits that one pass sorts by. With more, the places that it writes to outgrow the cache.
const WIDEST: u32 = 12;
/// Fewer keys than this do not repay the counting.
const FEW: usize = 48;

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
            counts: budget.filled(2 << Self::digit(capacity), 0).await?,
        })
    }

    /// How many bits a pass over this many keys sorts by.
    pub fn digit(count: usize) -> u32 {
        count.max(2).ilog2().min(WIDEST)
    }

    /// Sorts the first `count` keys. They have no bit above `bits`, and are in order of those below.
    pub fn sort(&mut self, count: usize, bits: Range<u32>) -> &mut [u64] {
        if count < FEW {
            self.keys[..count].sort_unstable();
        } else if !bits.is_empty() {
            let length = bits.end - bits.start;
            let width = length.div_ceil(length.div_ceil(Self::digit(count)));
            let (counts, next_counts) = self.counts.split_at_mut(1 << Self::digit(self.keys.len()));
            let (mut counts, mut next_counts) =
                (&mut counts[..1 << width], &mut next_counts[..1 << width]);
            let mask = counts.len() - 1;
            counts.fill(0);
            self.keys[..count]
                .iter()
                .for_each(|key| counts[(key >> bits.start) as usize & mask] += 1);
            for shift in bits.clone().step_by(width as usize) {
                let (keys, dealt) = (&self.keys[..count], &mut self.spare[..count]);
                if shift + width < bits.end {
                    next_counts.fill(0);
                    deal(keys, shift, counts, dealt, |key| {
                        next_counts[(key >> (shift + width)) as usize & mask] += 1
                    });
                } else {
                    deal(keys, shift, counts, dealt, |_| {});
                }
                std::mem::swap(&mut self.keys, &mut self.spare);
                std::mem::swap(&mut counts, &mut next_counts);
            }
        }
        &mut self.keys[..count]
    }
}

/// `counts` has how many keys have each digit.
#[inline(always)]
fn deal(
    keys: &[u64],
    shift: u32,
    counts: &mut [u32],
    dealt: &mut [u64],
    mut also: impl FnMut(u64),
) {
    let Some(mask) = counts.len().checked_sub(1) else { return };
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for &key in keys {
        let next = &mut counts[(key >> shift) as usize & mask];
        let at = std::mem::replace(next, *next + 1) as usize;
        prefetch(dealt.as_ptr().wrapping_add(at + 8));
        dealt[at] = key;
        also(key);
    }
}
