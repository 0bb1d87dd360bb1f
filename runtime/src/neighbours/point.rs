//! The points that an index can hold.

use glam::{Vec2, Vec3};
use precast_core::schema::plain::Entity;
use wide::f32x4;

/// [`Vec2`] or [`Vec3`].
pub trait Point: Coordinates {}

impl Point for Vec2 {}
impl Point for Vec3 {}

/// Only this crate can name it.
pub trait Coordinates: Copy + Default + std::ops::Sub<Output = Self> + 'static {
    const AXES: usize;
    fn coordinates(self) -> [f32; 3];
    fn at(coordinates: [f32; 3]) -> Self;
}

impl Coordinates for Vec2 {
    const AXES: usize = 2;

    #[inline(always)]
    fn coordinates(self) -> [f32; 3] {
        [self.x, self.y, 0.0]
    }

    #[inline(always)]
    fn at([x, y, _]: [f32; 3]) -> Self {
        Self::new(x, y)
    }
}

impl Coordinates for Vec3 {
    const AXES: usize = 3;

    #[inline(always)]
    fn coordinates(self) -> [f32; 3] {
        self.to_array()
    }

    #[inline(always)]
    fn at(coordinates: [f32; 3]) -> Self {
        Self::from_array(coordinates)
    }
}

/// An entity's point, in an index.
#[derive(Clone, Copy, Default)]
pub(super) struct Entry {
    pub at: [f32; 3],
    /// Its cell while the index is built. In the middle of a node of a k-d tree, it is then the node's axis.
    pub mark: u32,
    pub entity: Entity,
}

/// The box that holds some points.
#[derive(Clone, Copy)]
pub(super) struct Extent {
    pub min: Vec3,
    pub max: Vec3,
}

impl Extent {
    pub const EMPTY: Self = Self { min: Vec3::INFINITY, max: Vec3::NEG_INFINITY };

    pub fn of(entries: &[Entry]) -> Self {
        let (mut min, mut max) = (f32x4::splat(f32::INFINITY), f32x4::splat(f32::NEG_INFINITY));
        for &Entry { at: [x, y, z], .. } in entries {
            // Adding zero turns -0 into 0. Processors differ in which of those two is less.
            let at = f32x4::from_array([x, y, z, 0.0]) + f32x4::ZERO;
            (min, max) = (min.fast_min(at), max.fast_max(at));
        }
        let [min, max] = [min, max].map(|corner| Vec3::from_slice(&corner.to_array()));
        Self { min, max }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }
}
