//! Builds a whole tree at once, by packing its items in their order along a Hilbert curve.

use glam::Vec2;
use precast_core::determinism::parallel::Threads;
use precast_core::memory::budget::Budget;

use super::Tree;
use super::node::Entry;
use crate::collision::quantizer::{Quantizer, Spread, sample_step};
use crate::collision::shape::Aabb;
use crate::collision::sort::{self, SortKeys};

/// How many entries each node gets, which leaves room for a few more.
const PACKED: usize = 14;
/// Each step costs about as much for an item as copying this many bytes.
const COST: usize = 64;

impl Tree {
    /// Replaces its items with those whose numbers are the first `count` keys.
    pub async fn build(
        &mut self,
        count: usize,
        entry: impl Fn(usize) -> Entry,
        SortKeys { keys, spare }: &mut SortKeys,
        budget: &mut Budget<'_>,
    ) {
        self.clear();
        if count == 0 {
            return;
        }
        let [keys, sorted] = [&mut keys[..count], &mut spare[..count]];
        let entry = |key: u64| entry(key as u32 as usize);
        let samples = keys.iter().step_by(sample_step(count));
        let extent = Spread::new(samples.map(|&key| entry(key).aabb)).extent;
        let side = Vec2::splat((extent.max - extent.min).max_element());
        let square = Aabb { max: extent.min + side, ..extent }.within(Aabb::FINITE);
        let quantizer = Quantizer::new(square, 1 << 16, 1 << 16);
        let add_place = |key: &mut u64| {
            let [left, bottom, right, top] = quantizer.cells(entry(*key).aabb);
            *key |=
                u64::from(along_hilbert_curve(left.midpoint(right), bottom.midpoint(top))) << 32;
        };
        budget.rows(count, COST, |rows| keys[rows].iter_mut().for_each(add_place)).await;

        budget.spend(count * COST / 2).await;
        let bits = sort::bucket_bits(count);
        let bucket_of = move |key: &u64| (key >> 32 >> (32 - bits)) as usize;
        let lens = sort::deal(Threads::NONE, [&*keys].into_iter(), sorted, 1 << bits, bucket_of);
        let mut start = 0;
        for len in lens.into_iter().filter(|&len| len > 0) {
            budget.spend(len * COST).await;
            sort::sort_by_bits(&mut sorted[start..][..len], &mut keys[..len], 32..64 - bits);
            start += len;
        }

        let leaves = count.div_ceil(PACKED);
        let pack_leaves = |leaves: std::ops::Range<usize>| {
            for keys in sorted[leaves.start * PACKED..].chunks(PACKED).take(leaves.len()) {
                // Reading them all first lets their cache misses overlap.
                let mut entries = [Entry::NONE; PACKED];
                entries.iter_mut().zip(keys).for_each(|(place, &key)| *place = entry(key));
                let leaf = self.new_node();
                entries[..keys.len()].iter().for_each(|&entry| self.push(leaf, 1, entry));
            }
        };
        budget.rows(leaves, PACKED * COST, pack_leaves).await;
        let mut below = 0..leaves;
        self.height = 1;
        while below.len() > 1 {
            self.height += 1;
            for first in below.clone().step_by(PACKED) {
                let node = self.new_node();
                for child in first..below.end.min(first + PACKED) {
                    self.push(node, self.height, self.entry_of(child));
                }
            }
            below = below.end..self.used;
        }
        self.root = below.start;
        self.len = count;
    }
}

/// How far along the curve a cell of a grid of 65,536 squared lies.
fn along_hilbert_curve(x: u32, y: u32) -> u32 {
    let mut turn = 0;
    [12, 8, 4, 0].into_iter().fold(0, |distance, shift| {
        let step = STEPS[(turn << 8 | (x >> shift & 15) << 4 | y >> shift & 15) as usize];
        turn = u32::from(step >> 8);
        distance << 8 | u32::from(step & 0xff)
    })
}

/// For each turn of the curve and each cell of 16 by 16: the curve's turn within that cell, and below that, how far
/// along it lies. A turn has a bit for whether the axes are swapped, and one for whether both are reversed.
static STEPS: [u16; 4 << 8] = {
    let mut steps = [0; _];
    let mut index = 0;
    while index < steps.len() {
        let (mut is_swapped, mut is_reversed) = (index >> 8 & 1, index >> 9);
        let mut distance = 0;
        let mut shift = 4;
        while shift > 0 {
            shift -= 1;
            let (x, y) = (index >> (4 + shift) & 1 ^ is_reversed, index >> shift & 1 ^ is_reversed);
            let (x, y) = if is_swapped == 1 { (y, x) } else { (x, y) };
            distance = distance << 2 | x << 1 | x ^ y;
            is_swapped ^= 1 - y;
            is_reversed ^= x & (1 - y);
        }
        steps[index] = (is_reversed << 9 | is_swapped << 8 | distance) as u16;
        index += 1;
    }
    steps
};

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_curve_goes_from_each_cell_to_one_beside_it() {
        for corner in [0, 0x1240, 0xffc0] {
            let mut cells =
                Vec::from_iter((0..64 * 64).map(|at| [at % 64 + corner, at / 64 + 0x80]));
            cells.sort_by_key(|&[x, y]| along_hilbert_curve(x, y));
            let is_step = |[a, b]: &[[u32; 2]; 2]| a[0].abs_diff(b[0]) + a[1].abs_diff(b[1]) == 1;
            assert!(cells.array_windows().all(is_step));
        }
    }
}
