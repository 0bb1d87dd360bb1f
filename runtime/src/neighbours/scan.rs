//! The inner loop of a quick search for the nearest, which tests eight points at a time.
//!
//! `wide` picks its instructions when it is compiled, so the loop is written again for AVX2. Both give the same bits.
#![allow(unsafe_code)]

use std::ops::Range;

use glam::Vec2;
use wide::{f32x8, u32x8};

use super::grid::LANES;

/// Further than any modest point is from a modest place, and nearer than the padding.
pub(super) const FAR: f32 = 1e30;

/// For each lane, its nearest entry, and the squared distances to that and to its next.
#[derive(Debug, PartialEq)]
pub(super) struct Nearest {
    pub entries: u32x8,
    pub least: f32x8,
    pub next: f32x8,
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

    /// Tests the entries in some runs, which are in order, but for the one `skipped`.
    #[inline(always)]
    pub fn nearest(
        self,
        runs: impl Iterator<Item = Range<usize>>,
        skipped: Option<u32>,
    ) -> Nearest {
        #[cfg(target_arch = "x86_64")]
        if is_x86_feature_detected!("avx2") {
            // SAFETY: the processor has it.
            return unsafe { self.nearest_with_avx2(runs, skipped) };
        }
        self.nearest_anywhere(runs, skipped)
    }

    #[inline(always)]
    fn nearest_anywhere(
        self,
        runs: impl Iterator<Item = Range<usize>>,
        skipped: Option<u32>,
    ) -> Nearest {
        let far = f32x8::splat(FAR);
        let mut found = Nearest { entries: u32x8::splat(0), least: far, next: far };
        each_eight(runs, |first| {
            let numbers = u32x8::splat(first as u32) + u32x8::from_array([0, 1, 2, 3, 4, 5, 6, 7]);
            let mut distances = self.distances(first);
            if let Some(skipped) = skipped {
                let is_skipped = f32x8::from_bits(numbers.simd_eq(u32x8::splat(skipped)));
                distances = is_skipped.select(far, distances);
            }
            found.entries = distances.simd_lt(found.least).to_bits().select(numbers, found.entries);
            found.next = found.next.fast_min(found.least.fast_max(distances));
            found.least = found.least.fast_min(distances);
        });
        found
    }

    #[cfg(target_arch = "x86_64")]
    #[target_feature(enable = "avx2")]
    fn nearest_with_avx2(
        self,
        runs: impl Iterator<Item = Range<usize>>,
        skipped: Option<u32>,
    ) -> Nearest {
        use std::arch::x86_64::*;

        use bytemuck::cast;

        let far = _mm256_set1_ps(FAR);
        let (mut entries, mut least, mut next) = (_mm256_setzero_ps(), far, far);
        each_eight(runs, |first| {
            let lanes = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
            let numbers = _mm256_add_epi32(_mm256_set1_epi32(first as i32), lanes);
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
        });
        Nearest { entries: cast(entries), least: cast(least), next: cast(next) }
    }
}

/// Visits the first of each eight entries that cover the runs. Those past the end of a run do no harm, so long as none
/// is seen twice.
#[inline(always)]
fn each_eight(runs: impl Iterator<Item = Range<usize>>, mut visit: impl FnMut(usize)) {
    let mut first = 0;
    for run in runs {
        first = first.max(run.start);
        while first < run.end {
            visit(first);
            first += LANES;
        }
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
            let runs = [round % 7..11, 13..13, 14..20 + round % 30].into_iter();
            let skipped = rng.chance(0.5).then(|| rng.below(30));
            assert_eq!(scan.nearest(runs.clone(), skipped), scan.nearest_anywhere(runs, skipped));
        }
    }
}
