//! A radix sort in two steps, with no allocation. The first deals items into a few buckets, on every thread. Each
//! bucket then fits in a cache, and one thread finishes it.

use std::ops::Range;
use std::slice::IterMut;

use precast_core::determinism::parallel::Threads;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;

/// The most parts that the items may come in, and the most buckets.
pub(crate) const PARTS: usize = 16;
pub(crate) const BUCKETS: usize = 64;
/// A part or a bucket is worth having from about this many items.
const LEAST_ITEMS: usize = 2048;
/// The most bits that one pass sorts by.
const WIDEST: u32 = 10;
/// With fewer keys than this, a comparison sort is quicker.
const FEW: usize = 48;
/// The most keys that a rough sort leaves in no order.
const MOST_TIED: u32 = 12;

/// How many parts this many items should come in.
pub(crate) fn parts_for(items: usize) -> usize {
    (items / LEAST_ITEMS).clamp(1, PARTS)
}

/// The logarithm of how many buckets suit this many items.
pub(crate) fn bucket_bits(items: usize) -> u32 {
    (items / LEAST_ITEMS).clamp(1, BUCKETS).next_power_of_two().ilog2()
}

/// How many bits a pass over this many keys sorts by.
pub(super) fn digit(keys: usize) -> u32 {
    keys.max(2).ilog2().min(WIDEST)
}

/// Room to sort keys in.
pub(super) struct SortKeys {
    pub keys: Vec<u64>,
    pub spare: Vec<u64>,
}

impl SortKeys {
    pub async fn new(capacity: usize, budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        Ok(Self {
            keys: budget.filled(capacity, 0).await?,
            spare: budget.filled(capacity, 0).await?,
        })
    }
}

/// Copies the items of each part to `dealt`, bucket by bucket, and otherwise in order. Returns each bucket's length.
/// `bucket_of` gives numbers below `buckets`.
#[inline(never)]
pub(crate) fn deal<'a, T: Copy + Send + Sync + 'a>(
    threads: Threads<'_>,
    parts: impl Iterator<Item = &'a [T]> + Clone,
    mut dealt: &mut [T],
    buckets: usize,
    bucket_of: impl Fn(&T) -> usize + Copy + Sync,
) -> [usize; BUCKETS] {
    let mut lens = [0; BUCKETS];
    if buckets == 1 {
        for part in parts {
            dealt[lens[0]..][..part.len()].copy_from_slice(part);
            lens[0] += part.len();
        }
        return lens;
    }
    let mut counts = [[0; BUCKETS]; PARTS];
    threads.each(parts.clone().zip(&mut counts), |(part, counts)| *counts = count(part, bucket_of));
    let mut places: [[IterMut<'_, T>; BUCKETS]; PARTS] =
        std::array::from_fn(|_| std::array::from_fn(|_| IterMut::default()));
    for (bucket, len) in lens[..buckets].iter_mut().enumerate() {
        for (counts, places) in counts.iter().zip(&mut places) {
            let count = counts[bucket] as usize;
            places[bucket] = take(&mut dealt, count).iter_mut();
            *len += count;
        }
    }
    threads.each(parts.zip(&mut places), |(part, places)| place(part, places, bucket_of));
    lens
}

fn place<T: Copy>(
    items: &[T],
    places: &mut [IterMut<'_, T>; BUCKETS],
    bucket_of: impl Fn(&T) -> usize,
) {
    for item in items {
        places[bucket_of(item) % BUCKETS].next().into_iter().for_each(|place| *place = *item);
    }
}

fn count<T>(items: &[T], bucket_of: impl Fn(&T) -> usize) -> [u32; BUCKETS] {
    // With one set of counts, neighbours that share a bucket would wait for each other.
    let mut counts = [[0; BUCKETS]; 4];
    let (fours, rest) = items.as_chunks::<4>();
    for four in fours {
        four.iter()
            .zip(&mut counts)
            .for_each(|(item, counts)| counts[bucket_of(item) % BUCKETS] += 1);
    }
    rest.iter().for_each(|item| counts[0][bucket_of(item) % BUCKETS] += 1);
    std::array::from_fn(|bucket| counts.iter().map(|counts| counts[bucket]).sum())
}

/// Sorts keys by a range of their bits. The bits above it must be the same in all, and `spare` must be as long.
#[inline(never)]
pub(super) fn sort_by_bits(keys: &mut [u64], spare: &mut [u64], bits: Range<u32>) {
    if keys.len() < FEW {
        return keys.sort_unstable();
    }
    let length = bits.end - bits.start;
    let width = length.div_ceil(length.div_ceil(2 * digit(keys.len())).max(1) * 2).max(1);
    let mut counts = [0; 2 << WIDEST];
    let counts = &mut counts[..2 << width];
    for low in bits.step_by(2 * width as usize) {
        let high = (low + width).min(63);
        counts.fill(0);
        let (lower, upper) = counts.split_at_mut(1 << width);
        let mask = lower.len() - 1;
        let upper = &mut upper[..=mask];
        for key in &*keys {
            lower[(key >> low) as usize & mask] += 1;
            upper[(key >> high) as usize & mask] += 1;
        }
        scatter(keys, low, lower, spare);
        scatter(spare, high, upper, keys);
    }
}

/// As `sort_by_bits`, but it stops after one pass over the upper bits if that leaves few keys tied. Those from `exact`
/// up are always sorted. It returns whichever slice has the keys.
#[inline(never)]
pub(super) fn sort_roughly<'a>(
    keys: &'a mut [u64],
    spare: &'a mut [u64],
    bits: Range<u32>,
    exact: u32,
) -> &'a mut [u64] {
    let width = (digit(keys.len()) + 1).min(bits.end - bits.start);
    let shift = bits.end - width;
    if keys.len() >= FEW && shift <= exact {
        let mut counts = [0; 2 << WIDEST];
        let counts = &mut counts[..1 << width];
        let mask = counts.len() - 1;
        keys.iter().for_each(|key| counts[(key >> shift) as usize & mask] += 1);
        if counts.iter().all(|&count| count <= MOST_TIED) {
            scatter(keys, shift, counts, spare);
            return spare;
        }
    }
    sort_by_bits(keys, spare, bits);
    keys
}

/// Moves each key to its place in `sorted`, given the count of each value of the digit.
#[inline(never)]
fn scatter(keys: &[u64], shift: u32, counts: &mut [u32], sorted: &mut [u64]) {
    let Some(mask) = counts.len().checked_sub(1) else { return };
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    let mut place = |digit: usize| {
        let next = &mut counts[digit];
        std::mem::replace(next, *next + 1) as usize
    };
    let digit = |key: u64| (key >> shift) as usize & mask;
    // Four places are found before a key is stored. One at a time can take three times as long on AMD's processors.
    let (fours, rest) = keys.as_chunks::<4>();
    for &keys in fours {
        let places = keys.map(digit).map(&mut place);
        places.into_iter().zip(keys).for_each(|(at, key)| sorted[at] = key);
    }
    rest.iter().for_each(|&key| sorted[place(digit(key))] = key);
}

/// Takes the first `len` items of a slice.
#[inline]
pub(crate) fn take<'a, T>(items: &mut &'a mut [T], len: usize) -> &'a mut [T] {
    items.split_off_mut(..len).expect("there is room")
}
