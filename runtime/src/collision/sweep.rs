//! Finds the pairs of areas that overlap in a strip, eight at a time. Whether two overlap is never a
//! branch, since no processor could predict it.

use glam::Vec4;

/// Marks an entry whose area starts in a lower strip.
pub(super) const CONTINUED: u32 = 1 << 31;
/// The sweep tests this many entries at once, so each array has this many to spare.
pub(super) const LANES: usize = 8;
/// About how many pairs are reported at once.
const BATCH: usize = 256;

/// For each mask of lanes, those that are set, and how many they are.
static SET_LANES: ([[u32; LANES]; 256], [u8; 256]) = {
    let (mut lanes, mut counts, mut at) = ([[0; LANES]; 256], [0; 256], 0);
    while at < 256 * LANES {
        let (mask, lane) = (at / LANES, at % LANES);
        if mask >> lane & 1 == 1 {
            lanes[mask][counts[mask] as usize] = lane as u32;
            counts[mask] += 1;
        }
        at += 1;
    }
    (lanes, counts)
};

/// The entries of one strip, and `LANES` more that mean nothing.
pub(super) struct Strip<'a> {
    pub min_x: &'a [f32],
    pub max_x: &'a [f32],
    pub min_y: &'a [f32],
    pub max_y: &'a [f32],
    pub floor: &'a [f32],
    pub items: &'a [u32],
}

/// Pairs that wait to be reported: the first by its item, the second by its entry.
pub(super) struct Batch {
    firsts: [u32; BATCH + LANES],
    seconds: [u32; BATCH + LANES],
}

impl Batch {
    pub const EMPTY: Self = Self { firsts: [0; _], seconds: [0; _] };

    #[inline]
    fn report<E>(
        &mut self,
        len: usize,
        items: &[u32],
        visit: &mut impl FnMut(&[u32], &[u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        let mut kept = 0;
        for at in 0..len {
            let (first, second) = (self.firsts[at], items[self.seconds[at] as usize]);
            (self.firsts[kept], self.seconds[kept]) = (first & !CONTINUED, second & !CONTINUED);
            // Two that both start lower have met already.
            kept += usize::from(first & second & CONTINUED == 0);
        }
        visit(&self.firsts[..kept], &self.seconds[..kept])
    }
}

impl Strip<'_> {
    /// Visits the items of each pair that overlaps, or if `TOUCHING`, that touches.
    #[inline]
    pub fn sweep<const TOUCHING: bool, E>(
        self,
        batch: &mut Batch,
        visit: &mut impl FnMut(&[u32], &[u32]) -> Result<(), E>,
    ) -> Result<(), E> {
        let (items, mut batched) = (self.items, 0);
        let [min_x, max_x, min_y, max_y, floor] =
            [self.min_x, self.max_x, self.min_y, self.max_y, self.floor]
                .map(|it| &it[..items.len()]);
        let below =
            |low: Vec4, high: Vec4| if TOUCHING { low.cmple(high) } else { low.cmplt(high) };
        let len = items.len().saturating_sub(LANES);
        for first in 0..len {
            let [left, right, bottom, top] =
                [min_x, max_x, min_y, max_y].map(|it| Vec4::splat(it[first]));
            let mut block = first + 1;
            loop {
                let lanes = |values: &[f32], half: usize| {
                    Vec4::from_slice(&values[block..block + LANES][half..])
                };
                let meet = |half| {
                    let along = below(lanes(min_x, half), right) & below(left, lanes(max_x, half));
                    (along & below(lanes(min_y, half), top) & below(bottom, lanes(max_y, half)))
                        .bitmask()
                };
                let in_strip = (1 << (len - block).min(LANES)) - 1;
                let found = usize::from(((meet(0) | meet(4) << 4) & in_strip) as u8);
                if batched > BATCH {
                    batch.report(std::mem::take(&mut batched), items, visit)?;
                }
                batch.firsts[batched..][..LANES].fill(items[first]);
                batch.seconds[batched..][..LANES]
                    .copy_from_slice(&SET_LANES.0[found].map(|lane| lane + block as u32));
                batched += usize::from(SET_LANES.1[found]);
                block += LANES;
                if block >= len || floor[block] > right.x {
                    break;
                }
            }
        }
        batch.report(batched, items, visit)
    }
}
