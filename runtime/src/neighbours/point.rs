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
        let mut growing = Growing::EMPTY;
        entries.iter().for_each(|entry| growing.add(lanes(entry.at)));
        growing.extent()
    }
}

#[inline(always)]
fn lanes([x, y, z]: [f32; 3]) -> f32x4 {
    // Adding zero turns -0 into 0. Processors differ in which of those two is less.
    f32x4::from_array([x, y, z, 0.0]) + f32x4::ZERO
}

/// An extent, in the form that is quickest to add to.
struct Growing([f32x4; 2]);

impl Growing {
    const EMPTY: Self = Self([f32x4::INFINITY, f32x4::NEG_INFINITY]);

    #[inline(always)]
    fn add(&mut self, at: f32x4) {
        self.0 = [self.0[0].fast_min(at), self.0[1].fast_max(at)];
    }

    #[inline(always)]
    fn extent(self) -> Extent {
        let [min, max] = self.0.map(|corner| Vec3::from_slice(&corner.to_array()));
        Extent { min, max }
    }
}

/// How many entries have been written, and where their points lie.
#[derive(Clone, Copy)]
pub(super) struct Gathered {
    pub len: usize,
    pub extent: Extent,
}

impl Gathered {
    pub const NOTHING: Self = Self { len: 0, extent: Extent::EMPTY };

    /// Writes the points that are finite.
    #[inline(always)]
    pub fn write(entries: &mut [Entry], points: impl Iterator<Item = (Entity, [f32; 3])>) -> Self {
        let (mut len, mut growing) = (0, Growing::EMPTY);
        for (entity, at) in points {
            if lanes(at).is_finite().all() {
                entries[len] = Entry { at, mark: 0, entity };
                len += 1;
                growing.add(lanes(at));
            }
        }
        Self { len, extent: growing.extent() }
    }

    #[inline]
    pub fn and(self, Self { len, extent: Extent { min, max } }: Self) -> Self {
        let extent = Extent { min: self.extent.min.min(min), max: self.extent.max.max(max) };
        Self { len: self.len + len, extent }
    }
}
