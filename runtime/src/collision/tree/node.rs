//! One node of a tree, laid out so that its entries are tested four at a time.

use glam::Vec2;
use wide::f32x4;

use crate::collision::shape::Aabb;

pub(super) const WIDTH: usize = 16;

/// An item, or in an inner node, a child.
#[derive(Clone, Copy)]
pub(in crate::collision) struct Entry {
    pub aabb: Aabb,
    pub tags: u32,
    pub item: u32,
}

impl Entry {
    pub(super) const NONE: Self = Self { aabb: Aabb::EMPTY, tags: 0, item: 0 };

    #[inline]
    pub fn is(self, other: Self) -> bool {
        self.aabb.is(other.aabb) && (self.tags, self.item) == (other.tags, other.item)
    }

    /// The same item, grown to hold another.
    #[inline]
    pub(super) fn with(self, other: Self) -> Self {
        Self { aabb: self.aabb.union(other.aabb), tags: self.tags | other.tags, ..self }
    }
}

/// Where an entry lies.
#[derive(Clone, Copy)]
pub(super) struct Place(u32);

impl Place {
    pub const NODES: usize = u32::MAX as usize / WIDTH;

    pub fn new(node: usize, slot: usize) -> Self {
        Self((node * WIDTH + slot) as u32)
    }

    pub fn node(self) -> usize {
        self.0 as usize / WIDTH
    }

    pub fn slot(self) -> usize {
        self.0 as usize % WIDTH
    }
}

/// Its entries come first, and the other slots hold `Entry::NONE`.
#[derive(Clone, Copy, bytemuck::Zeroable)]
#[repr(C, align(64))]
pub(super) struct Node {
    /// Left, bottom, right and top.
    sides: [[f32; WIDTH]; 4],
    pub tags: [u32; WIDTH],
    pub items: [u32; WIDTH],
}

impl Node {
    pub const EMPTY: Self = {
        let [low, high] = [[f32::INFINITY; WIDTH], [f32::NEG_INFINITY; WIDTH]];
        Self { sides: [low, low, high, high], tags: [0; WIDTH], items: [0; WIDTH] }
    };

    #[inline]
    pub fn get(&self, slot: usize) -> Entry {
        let [left, bottom, right, top] = self.sides.each_ref().map(|side| side[slot]);
        let aabb = Aabb { min: Vec2::new(left, bottom), max: Vec2::new(right, top) };
        Entry { aabb, tags: self.tags[slot], item: self.items[slot] }
    }

    #[inline]
    pub fn set(&mut self, slot: usize, Entry { aabb, tags, item }: Entry) {
        self.sides.iter_mut().zip(aabb.sides().to_array()).for_each(|(side, at)| side[slot] = at);
        self.tags[slot] = tags;
        self.items[slot] = item;
    }

    /// The four sides of four entries.
    #[inline(always)]
    fn four(&self, index: usize) -> [f32x4; 4] {
        self.sides.each_ref().map(|side| f32x4::from_array(side.as_chunks().0[index]))
    }

    /// The bounds and the tags of all its entries together.
    pub fn union(&self) -> Entry {
        let join = |a: [f32x4; 4], b: [f32x4; 4]| {
            [a[0].fast_min(b[0]), a[1].fast_min(b[1]), a[2].fast_max(b[2]), a[3].fast_max(b[3])]
        };
        let sides = join(join(self.four(0), self.four(1)), join(self.four(2), self.four(3)));
        let aabbs = f32x4::transpose(sides).map(Aabb::of_sides);
        let aabb = aabbs[0].union(aabbs[1]).union(aabbs[2].union(aabbs[3]));
        Entry { aabb, tags: self.tags.iter().fold(0, |all, tags| all | tags), item: 0 }
    }

    /// A bit for each entry that overlaps or touches `aabb`. An infinite `aabb` also touches the empty slots.
    #[inline(always)]
    pub fn touching(&self, aabb: Aabb) -> u32 {
        let [left, bottom, right, top] = aabb.sides().to_array().map(f32x4::splat);
        (0..WIDTH / 4).fold(0, |bits, index| {
            let [lefts, bottoms, rights, tops] = self.four(index);
            let across = lefts.simd_le(right) & left.simd_le(rights);
            bits | (across & bottoms.simd_le(top) & bottom.simd_le(tops)).to_bitmask()
                << (4 * index)
        })
    }

    /// As `touching`, for the entries that have one of a probe's tags. The compiler vectorises it for any width.
    #[inline(always)]
    pub fn meeting(&self, &Entry { aabb: Aabb { min, max }, tags, .. }: &Entry) -> u32 {
        let [lefts, bottoms, rights, tops] = &self.sides;
        let mut bits = 0;
        for slot in 0..WIDTH {
            let across = (lefts[slot] <= max.x) & (min.x <= rights[slot]);
            let up = (bottoms[slot] <= max.y) & (min.y <= tops[slot]);
            bits |= u32::from(across & up & (self.tags[slot] & tags != 0)) << slot;
        }
        bits
    }

    /// For each entry, how badly `aabb` suits it: how much its perimeter would grow, and to settle ties, that perimeter.
    pub fn costs(&self, aabb: Aabb) -> [f32; WIDTH] {
        let [left, bottom, right, top] = aabb.sides().to_array().map(f32x4::splat);
        bytemuck::cast(std::array::from_fn::<_, 4, _>(|index| {
            let [lefts, bottoms, rights, tops] = self.four(index);
            let before = (rights - lefts) + (tops - bottoms);
            let after = (rights.fast_max(right) - lefts.fast_min(left))
                + (tops.fast_max(top) - bottoms.fast_min(bottom));
            after - before * (1.0 - 1.0 / 1024.0)
        }))
    }
}
