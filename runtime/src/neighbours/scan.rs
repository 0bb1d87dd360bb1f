//! The inner loop of a quick search for the nearest, which tests eight points at a time.
//!
//! `wide` picks its instructions when it is compiled, so the loop is written again for AVX2. Both give the same bits.
#![allow(unsafe_code)]

use glam::Vec2;
use wide::{f32x8, u32x8};

use super::grid::LANES;

/// Further than any modest point is from a modest place, and nearer than the padding.
pub(super) const FAR: f32 = 1e30;
/// A squared distance in floats is within this share, and this amount, of the true one.
pub(super) const ROUNDING: f32 = 1.0 + 1e-6;
pub(super) const TINY: f32 = 1e-30;

/// The nearest of the entries that were tested.
#[derive(Debug, PartialEq)]
pub(super) struct Nearest {
    /// Its squared distance, rounded up. It is at least [`FAR`] if there was no entry.
    pub limit: f32,
    /// Its number, unless another is within that limit too.
    pub entry: Option<u32>,
}

impl Nearest {
    /// Takes each lane's nearest entry, and a bit for each lane whose nearest, and whose next, is within the limit.
    #[inline(always)]
    fn new(limit: f32, entries: [u32; LANES], [close, also]: [u32; 2]) -> Self {
        let is_alone = close.is_power_of_two() & (also == 0);
        Self { limit, entry: is_alone.then_some(entries[close.trailing_zeros() as usize % LANES]) }
    }
}

/// The place to search from, among points whose X and Y are in `axes`.
#[derive(Clone, Copy)]
pub(super) struct Scan<'a> {
    pub axes: [&'a [f32]; 2],
    pub at: Vec2,
}

impl Scan<'_> {
    #[inline(always)]
    fn eight(self, axis: usize, first: usize) -> [f32; LANES] {
        self.axes[axis][first..first + LANES].try_into().unwrap()
    }

    /// The squared distances to eight entries.
    #[inline(always)]
    pub fn distances(self, first: usize) -> f32x8 {
        let gap = |axis| f32x8::from_array(self.eight(axis, first)) - f32x8::splat(self.at[axis]);
        let (across, up) = (gap(0), gap(1));
        across * across + up * up
    }

    /// Tests eight entries from each of `firsts`, but for the one `skipped`.
    #[inline(always)]
    pub fn nearest(self, firsts: &[u32], skipped: Option<u32>) -> Nearest {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has it.
            return unsafe { self.nearest_with_avx2(firsts, skipped) };
        }
        self.nearest_anywhere(firsts, skipped)
    }

    #[inline(always)]
    fn nearest_anywhere(self, firsts: &[u32], skipped: Option<u32>) -> Nearest {
        let far = f32x8::splat(FAR);
        let (mut entries, mut least, mut next) = (u32x8::splat(0), far, far);
        for &first in firsts {
            let numbers = u32x8::splat(first) + u32x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]);
            let mut distances = self.distances(first as usize);
            if let Some(skipped) = skipped {
                let is_skipped = f32x8::from_bits(numbers.simd_eq(u32x8::splat(skipped)));
                distances = is_skipped.select(far, distances);
            }
            entries = distances.simd_lt(least).to_bits().select(numbers, entries);
            next = next.fast_min(least.fast_max(distances));
            least = least.fast_min(distances);
        }
        let lower = |a: f32, b: f32| if a < b { a } else { b };
        let [a, b, c, d, e, f, g, h] = least.to_array();
        let best = lower(lower(lower(a, e), lower(c, g)), lower(lower(b, f), lower(d, h)));
        let limit = best * ROUNDING + TINY;
        let within = [least, next].map(|it| it.simd_le(f32x8::splat(limit)).to_bitmask());
        Nearest::new(limit, entries.to_array(), within)
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn nearest_with_avx2(self, firsts: &[u32], skipped: Option<u32>) -> Nearest {
        use std::arch::x86_64::*;

        use bytemuck::cast;

        let far = _mm256_set1_ps(FAR);
        let (mut entries, mut least, mut next) = (_mm256_setzero_ps(), far, far);
        for &first in firsts {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let numbers = _mm256_add_epi32(_mm256_set1_epi32(first as i32), lanes);
            let first = first as usize;
            let across = _mm256_sub_ps(cast(self.eight(0, first)), _mm256_set1_ps(self.at.x));
            let up = _mm256_sub_ps(cast(self.eight(1, first)), _mm256_set1_ps(self.at.y));
            let mut distances = _mm256_add_ps(_mm256_mul_ps(across, across), _mm256_mul_ps(up, up));
            if let Some(skipped) = skipped {
                let is_skipped = _mm256_cmpeq_epi32(numbers, _mm256_set1_epi32(skipped as i32));
                distances = _mm256_blendv_ps(distances, far, cast(is_skipped));
            }
            let is_nearer = _mm256_cmp_ps::<_CMP_LT_OQ>(distances, least);
            entries = _mm256_blendv_ps(entries, cast(numbers), is_nearer);
            next = _mm256_min_ps(next, _mm256_max_ps(least, distances));
            least = _mm256_min_ps(least, distances);
        }
        let best = _mm256_min_ps(least, _mm256_permute2f128_ps::<1>(least, least));
        let best = _mm256_min_ps(best, _mm256_permute_ps::<0b01_00_11_10>(best));
        let best = _mm256_min_ps(best, _mm256_permute_ps::<0b10_11_00_01>(best));
        let limit =
            _mm256_add_ps(_mm256_mul_ps(best, _mm256_set1_ps(ROUNDING)), _mm256_set1_ps(TINY));
        let within = |it| _mm256_movemask_ps(_mm256_cmp_ps::<_CMP_LE_OQ>(it, limit)) as u32;
        Nearest::new(_mm256_cvtss_f32(limit), cast(entries), [within(least), within(next)])
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Rng;

    #[test]
    fn this_processor_finds_what_any_other_does() {
        let mut rng = Rng::new(1);
        for round in 0..200 {
            let [xs, ys] = [(); 2].map(|()| Vec::from_iter((0..64).map(|_| rng.below(9) as f32)));
            let scan = Scan { axes: [&xs, &ys], at: Vec2::new(rng.f32(), 4.0) };
            let firsts = &[rng.below(7), 14, 22, 30 + rng.below(27)][..round % 5];
            let skipped = rng.chance(0.5).then(|| rng.below(30));
            assert_eq!(scan.nearest(firsts, skipped), scan.nearest_anywhere(firsts, skipped));
        }
    }
}
