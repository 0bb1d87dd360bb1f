//! Sorts items that are spread fairly evenly in linear time, into memory that is already there.

/// A bucket with more items than this is sorted by itself, which bounds the worst case.
const CROWDED: usize = 24;

/// Writes `items` to `sorted`, which is as long. `bucket` gives a place among `counts` that never falls
/// as the items rise.
#[inline]
pub(super) fn sort<T: Copy + Ord>(
    items: impl Iterator<Item = T> + Clone,
    bucket: impl Fn(&T) -> usize,
    counts: &mut [u32],
    sorted: &mut [T],
) {
    let Some(last) = counts.len().checked_sub(1) else { return };
    counts.fill(0);
    items.clone().for_each(|item| counts[bucket(&item).min(last)] += 1);
    counts.iter_mut().fold(0, |start, count| start + std::mem::replace(count, start));
    for item in items {
        let next = &mut counts[bucket(&item).min(last)];
        sorted[*next as usize] = item;
        *next += 1;
    }
    let mut start = 0;
    for end in counts.iter().map(|&end| end as usize) {
        if end - start > CROWDED {
            sorted[start..end].sort_unstable();
        }
        start = end;
    }
    for next in 1..sorted.len() {
        let (item, mut at) = (sorted[next], next);
        while at > 0 && item < sorted[at - 1] {
            sorted[at] = sorted[at - 1];
            at -= 1;
        }
        sorted[at] = item;
    }
}
