//! Cuts the plane into cells, by where most of some AABBs lie.

use bytemuck::cast;
use glam::Vec2;
use wide::{f32x4, i32x4};

use super::shape::Aabb;

/// From this value up, a float's last bit is worth 1, so adding it rounds a small number into the low bits.
const WHOLE: f32 = (1 << 23) as f32;
/// The most samples that judge where things lie.
pub(crate) const SAMPLES: usize = 256;

/// Of how many things one is a sample.
pub(crate) fn sample_step(count: usize) -> usize {
    count.div_ceil(SAMPLES).max((count / 16).clamp(1, 16))
}

/// The range that most values are likely to lie in, given some of them. A few that are far away do not stretch it.
pub(crate) fn usual_range(samples: &mut [f32]) -> [f32; 2] {
    let Some(last) = samples.len().checked_sub(1) else { return [0.0; 2] };
    let strays = (samples.len() + 24) / 32;
    let [low, high] = [strays, last - strays]
        .map(|rank| f64::from(*samples.select_nth_unstable_by(rank, f32::total_cmp).1));
    let span = high - low;
    let near = samples.iter().map(|&it| f64::from(it).clamp(low - span, high + span));
    let [low, high] = near.fold([low, high], |[low, high], it| [low.min(it), high.max(it)]);
    let margin = 2.0 * span / samples.len() as f64;
    [low - margin, high + margin].map(|end| (end as f32).clamp(f32::MIN, f32::MAX))
}

/// Where most of some AABBs lie, and how large they are.
pub(super) struct Spread {
    pub extent: Aabb,
    pub mean_width: f64,
    pub mean_height: f64,
}

impl Spread {
    /// Judges by up to `SAMPLES` of them.
    pub fn new(samples: impl Iterator<Item = Aabb>) -> Self {
        let [mut xs, mut ys, mut widths, mut heights] = [[0.0; SAMPLES]; 4];
        let mut len = 0;
        for Aabb { min, max } in samples.take(SAMPLES) {
            [xs[len], ys[len]] = min.to_array();
            [widths[len], heights[len]] = (max - min).to_array();
            len += 1;
        }
        let [[left, right], [bottom, top]] =
            [&mut xs, &mut ys].map(|it| usual_range(&mut it[..len]));
        let extent = Aabb { min: Vec2::new(left, bottom), max: Vec2::new(right, top) };
        let [mean_width, mean_height] =
            [&mut widths, &mut heights].map(|it| usual_mean(&mut it[..len]));
        Self { extent, mean_width, mean_height }
    }
}

/// Leaves out the largest, since one backdrop would count as many.
fn usual_mean(sizes: &mut [f32]) -> f64 {
    let len = sizes.len();
    let largest = sizes.iter_mut().max_by(|a, b| a.total_cmp(b));
    largest.into_iter().filter(|_| len > 1).for_each(|size| *size = 0.0);
    sizes.iter().copied().map(f64::from).sum::<f64>() / len.saturating_sub(1).max(1) as f64
}

/// Gives each place a column and a row. What lies outside gets the nearest.
#[derive(Clone, Copy)]
pub(super) struct Quantizer {
    origin: f32x4,
    scale: f32x4,
    last: f32x4,
}

impl Quantizer {
    pub fn new(extent: Aabb, columns: usize, rows: usize) -> Self {
        let last = Vec2::new((columns - 1) as f32, (rows - 1) as f32);
        // Both are halved, since the whole extent may be too wide for a float.
        let scale = 0.5 * last / (0.5 * extent.max - 0.5 * extent.min);
        let twice = |Vec2 { x, y }| f32x4::from_array([x, y, x, y]);
        Self { origin: twice(extent.min), scale: twice(scale), last: twice(last) }
    }

    /// The column of an AABB's left side, the row of its bottom, the column of its right side and the row of its top.
    /// Any function that never falls as a side rises would do, so rounding does no harm.
    #[inline]
    pub fn cells(self, aabb: Aabb) -> [u32; 4] {
        self.rounded(aabb).to_array().map(|cell| cell.to_bits() - WHOLE.to_bits())
    }

    /// The same for four AABBs, with a lane for each.
    #[inline(always)]
    pub fn four_cells(self, aabbs: [Aabb; 4]) -> [i32x4; 4] {
        let sides = f32x4::transpose(aabbs.map(|aabb| self.rounded(aabb)));
        sides.map(|cells| cast::<_, i32x4>(cells) - cast::<_, i32x4>(f32x4::splat(WHOLE)))
    }

    /// The cells plus `WHOLE`. A cast to an integer would take twice as long.
    #[inline(always)]
    fn rounded(self, aabb: Aabb) -> f32x4 {
        let cells = (aabb.sides() - self.origin) * self.scale;
        // Unlike `fast_max`, this turns NaN into 0 on every processor.
        (cells.simd_gt(f32x4::ZERO) & cells).fast_min(self.last) + WHOLE
    }
}
