//! Finds the pairs of AABBs that overlap in a strip. Whether two overlap is a bit in a mask and never a
//! branch, since no processor could predict it.

use wide::f32x4;

/// Marks an entry whose AABB starts in a lower strip.
pub(super) const CONTINUED: u32 = 1 << 31;
/// How many entries are tested together, so that their results fill a byte.
const BLOCK: usize = 8;
/// Each entry is tested against this many after it, and against more only if they may be in reach.
const NEAR: usize = 7;
/// The sweep reads past a strip's end, so each array has this many entries to spare.
pub(super) const SPARE: usize = 2 * BLOCK;
/// How many blocks are tested before any result is read, so that a mispredicted branch never waits for a test.
const RUN: usize = 32;
/// About how many pairs are reported at once. One block adds fewer.
pub(super) const BATCH: usize = 256;

/// The entries of one strip, followed by `SPARE` entries of padding.
pub(super) struct Strip<'a> {
    pub min_x: &'a [f32],
    pub max_x: &'a [f32],
    pub min_y: &'a [f32],
    pub max_y: &'a [f32],
    pub suffix_min_x: &'a [f32],
    pub items: &'a [u32],
}

/// Visits the items of each pair that overlaps, or if `TOUCHING`, that touches, in batches.
pub(super) struct Sweep<const TOUCHING: bool, Visit> {
    visit: Visit,
    batch: [[u32; 2]; 2 * BATCH],
    batched: usize,
    masks: [u64; RUN],
}

impl<const TOUCHING: bool, E, Visit> Sweep<TOUCHING, Visit>
where
    Visit: FnMut(&[[u32; 2]]) -> Result<(), E>,
{
    pub fn new(visit: Visit) -> Self {
        Self { visit, batch: [[0; 2]; _], batched: 0, masks: [0; _] }
    }

    /// Visits the pairs in the batch, and empties it.
    #[inline(never)]
    pub fn report(&mut self) -> Result<(), E> {
        (self.visit)(&self.batch[..std::mem::take(&mut self.batched)])
    }

    /// Sweeps one strip. Its last pairs may stay in the batch until the next strip, or until `report`. `foresee` is
    /// given each item during the tests, which hide the cache misses that it starts.
    #[inline(never)]
    pub fn along(&mut self, strip: &Strip<'_>, foresee: impl Fn(usize)) -> Result<(), E> {
        let len = strip.items.len() - SPARE;
        for run in (0..len).step_by(RUN * BLOCK) {
            let blocks = (len - run).div_ceil(BLOCK).min(RUN);
            for (block, mask) in self.masks[..blocks].iter_mut().enumerate() {
                let start = run + block * BLOCK;
                let items = &strip.items[start..][..BLOCK];
                items.iter().for_each(|item| foresee((item & !CONTINUED) as usize));
                *mask = Self::near(strip, start) & WITHIN[(len - start).min(SPARE)];
            }
            for block in 0..blocks {
                let start = run + block * BLOCK;
                let mask = self.masks[block];
                let items = &strip.items[start..][..SPARE];
                let pair = |bit| [items[bit % BLOCK], items[bit % BLOCK + bit / BLOCK + 1]];
                self.add(mask & (u64::MAX >> BLOCK), pair)?;
                let mut far = mask >> (NEAR * BLOCK);
                while far != 0 {
                    self.far(strip, start + far.trailing_zeros() as usize)?;
                    far &= far - 1;
                }
            }
        }
        Ok(())
    }

    /// Byte `n` tells which entries of a block meet the one `n + 1` after them. The last byte tells which
    /// may meet more.
    #[inline(always)]
    fn near(strip: &Strip<'_>, start: usize) -> u64 {
        let window = strip.window(start);
        let mut mask = 0;
        for half in [0, 4] {
            let firsts = window.four(half);
            for ahead in 0..NEAR {
                let meet = Self::meet(firsts, window.four(half + ahead + 1));
                mask |= u64::from(meet) << (ahead * BLOCK + half);
            }
            let beyond = load(window.suffix_min_x, half + NEAR + 1).simd_le(firsts.max_x);
            mask |= u64::from(beyond.to_bitmask()) << (NEAR * BLOCK + half);
        }
        mask
    }

    /// Tests one entry against those in its reach that `near` left out.
    #[inline(never)]
    fn far(&mut self, strip: &Strip<'_>, first: usize) -> Result<(), E> {
        let len = strip.items.len() - SPARE;
        let item = strip.items[first];
        let right = strip.max_x[first];
        let firsts = Four {
            min_x: f32x4::splat(strip.min_x[first]),
            max_x: f32x4::splat(right),
            min_y: f32x4::splat(strip.min_y[first]),
            max_y: f32x4::splat(strip.max_y[first]),
        };
        let mut start = first + NEAR + 1;
        while start < len && strip.suffix_min_x[start] <= right {
            let window = strip.window(start);
            let mut mask = 0;
            for at in [0, 4, 8, 12] {
                mask |= u64::from(Self::meet(firsts, window.four(at))) << at;
            }
            mask &= (1 << (len - start).min(SPARE)) - 1;
            self.add(mask, |bit| [item, window.items[bit % SPARE]])?;
            start += SPARE;
        }
        Ok(())
    }

    /// Tests four pairs of AABBs, and gives a bit for each.
    #[inline(always)]
    fn meet(a: Four, b: Four) -> u32 {
        let below =
            |low: f32x4, high: f32x4| if TOUCHING { low.simd_le(high) } else { low.simd_lt(high) };
        let across = below(b.min_x, a.max_x) & below(a.min_x, b.max_x);
        (across & below(b.min_y, a.max_y) & below(a.min_y, b.max_y)).to_bitmask()
    }

    /// Adds a pair to the batch for each bit that is set.
    #[inline(always)]
    fn add(&mut self, mut mask: u64, pair: impl Fn(usize) -> [u32; 2]) -> Result<(), E> {
        let mut batched = self.batched;
        while mask != 0 {
            let [a, b] = pair(mask.trailing_zeros() as usize);
            self.batch[batched % (2 * BATCH)] = [a & !CONTINUED, b & !CONTINUED];
            // Two AABBs that both start in a lower strip have been paired there already.
            batched += usize::from(a & b & CONTINUED == 0);
            mask &= mask - 1;
        }
        self.batched = batched;
        if batched < BATCH { Ok(()) } else { self.report() }
    }
}

/// The bits of a block's mask that are about the strip's own entries, by how many of those are left.
static WITHIN: [u64; SPARE + 1] = {
    let mut masks = [0; _];
    let mut at = 0;
    while at < (SPARE + 1) * 64 {
        let left = at / 64;
        let bit = at % 64;
        masks[left] |= ((bit % BLOCK + bit / BLOCK + 1 < left) as u64) << bit;
        at += 1;
    }
    masks
};

/// The sides of four entries.
#[derive(Clone, Copy)]
struct Four {
    min_x: f32x4,
    max_x: f32x4,
    min_y: f32x4,
    max_y: f32x4,
}

impl Strip<'_> {
    /// The `SPARE` entries from `start`. Their number is a constant, so reading them needs no more bounds checks.
    #[inline(always)]
    fn window(&self, start: usize) -> Self {
        Self {
            min_x: &self.min_x[start..start + SPARE],
            max_x: &self.max_x[start..start + SPARE],
            min_y: &self.min_y[start..start + SPARE],
            max_y: &self.max_y[start..start + SPARE],
            suffix_min_x: &self.suffix_min_x[start..start + SPARE],
            items: &self.items[start..start + SPARE],
        }
    }

    #[inline(always)]
    fn four(&self, start: usize) -> Four {
        Four {
            min_x: load(self.min_x, start),
            max_x: load(self.max_x, start),
            min_y: load(self.min_y, start),
            max_y: load(self.max_y, start),
        }
    }
}

#[inline(always)]
fn load(values: &[f32], start: usize) -> f32x4 {
    let four = &values[start..start + 4];
    f32x4::from_array([four[0], four[1], four[2], four[3]])
}
