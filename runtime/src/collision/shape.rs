//! Shapes, and which of them meet.

use bytemuck::{Pod, Zeroable};
use glam::Vec2;
use wide::f32x4;

/// Which channels an obstacle is on, and from which side it blocks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[must_use]
pub struct Surface {
    pub(super) channels: u32,
    pub(super) one_way: bool,
}

impl Surface {
    /// On channel 1, which is where every obstacle is unless it says otherwise.
    pub const SOLID: Self = Self::on(1);
    /// On no channel, so that nothing meets it.
    pub const NONE: Self = Self::on(0);

    /// On these channels, a bit for each.
    pub const fn on(channels: u32) -> Self {
        Self { channels, one_way: false }
    }

    /// Stops only slides and rays that come down on it from above: a platform.
    pub const fn one_way(self) -> Self {
        Self { one_way: true, ..self }
    }
}

/// A box or a circle, with the channels that it is on and those that it meets. By default it is
/// [`Surface::SOLID`], and meets every channel. One that is not finite meets nothing.
#[derive(Clone, Copy, Debug, PartialEq)]
#[must_use]
pub struct Collider {
    pub(super) center: Vec2,
    pub(super) half_extent: Vec2,
    pub(super) radius: f32,
    pub(super) surface: Surface,
    pub(super) mask: u32,
    pub(super) is_query_only: bool,
}

impl Collider {
    /// A box whose sides follow the axes.
    #[inline]
    pub fn rect(center: Vec2, half_extent: Vec2) -> Self {
        Self {
            center,
            half_extent: half_extent.abs(),
            radius: 0.0,
            surface: Surface::SOLID,
            mask: u32::MAX,
            is_query_only: false,
        }
    }

    /// A circle.
    #[inline]
    pub fn circle(center: Vec2, radius: f32) -> Self {
        Self { radius: radius.abs(), ..Self::rect(center, Vec2::ZERO) }
    }

    /// Puts it on these channels.
    #[inline]
    pub fn on(self, channels: u32) -> Self {
        Self { surface: Surface { channels, ..self.surface }, ..self }
    }

    /// Has it meet only what is on one of these channels. Two bodies overlap if either meets the other.
    #[inline]
    pub fn meets(self, mask: u32) -> Self {
        Self { mask, ..self }
    }

    /// Lets queries find it, on its channels, but puts it in no contact. It then costs a pass next to nothing, however
    /// many bodies lie on it.
    #[inline]
    pub fn query_only(self) -> Self {
        Self { is_query_only: true, ..self }
    }

    /// As [`Surface::one_way`].
    #[inline]
    pub fn one_way(self) -> Self {
        Self { surface: self.surface.one_way(), ..self }
    }

    #[inline]
    pub(super) fn shape(self) -> Option<Shape> {
        let shape =
            Shape { core: Aabb::around(self.center, self.half_extent), radius: self.radius };
        shape.aabb().sides().is_finite().all().then_some(shape)
    }
}

/// An axis-aligned bounding box, which includes its edges.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Aabb {
    pub min: Vec2,
    pub max: Vec2,
}

impl Aabb {
    pub const EMPTY: Self = Self { min: Vec2::INFINITY, max: Vec2::NEG_INFINITY };
    pub const FINITE: Self = Self { min: Vec2::MIN, max: Vec2::MAX };

    #[inline]
    pub fn around(center: Vec2, half_extent: Vec2) -> Self {
        Self { min: center - half_extent, max: center + half_extent }
    }

    /// Left, bottom, right and top.
    #[inline]
    pub fn sides(self) -> f32x4 {
        f32x4::from_array([self.min.x, self.min.y, self.max.x, self.max.y])
    }

    #[inline]
    pub fn of_sides(sides: f32x4) -> Self {
        bytemuck::cast(sides)
    }

    /// Whether the two have the same bits.
    #[inline]
    pub fn is(self, other: Self) -> bool {
        bytemuck::cast::<_, wide::i32x4>(self.sides()) == bytemuck::cast(other.sides())
    }

    /// Whether the two overlap or touch.
    #[inline]
    pub fn touches(self, other: Self) -> bool {
        (self.min.cmple(other.max) & other.min.cmple(self.max)).all()
    }

    /// Moves each side into `bounds`.
    #[inline]
    pub fn within(self, bounds: Self) -> Self {
        let clamp = |corner: Vec2| corner.max(bounds.min).min(bounds.max);
        Self { min: clamp(self.min), max: clamp(self.max) }
    }

    #[inline]
    pub fn union(self, other: Self) -> Self {
        Self { min: self.min.min(other.min), max: self.max.max(other.max) }
    }

    #[inline]
    pub fn moved(self, by: Vec2) -> Self {
        Self { min: self.min + by, max: self.max + by }
    }

    #[inline]
    pub fn grown(self, by: f32) -> Self {
        Self { min: self.min - by, max: self.max + by }
    }

    /// The distance between the two along each axis, which is negative where they overlap.
    #[inline]
    pub fn gap(self, other: Self) -> Vec2 {
        (self.min - other.max).max(other.min - self.max)
    }

    /// A length greater than the rounding error in any of the box's coordinates.
    #[inline]
    pub fn tolerance(self) -> f32 {
        8.0 * f32::EPSILON * self.min.abs().max(self.max.abs()).max_element()
    }
}

/// All the points within `radius` of a rectangle. A box has no radius, and a circle's core is a point,
/// so one formula serves every pair.
#[derive(Clone, Copy, Debug, Pod, Zeroable)]
#[repr(C)]
pub(super) struct Shape {
    pub core: Aabb,
    pub radius: f32,
}

impl Shape {
    #[inline]
    pub fn aabb(self) -> Aabb {
        Aabb::of_sides(self.core.sides() + f32x4::from_array([-1.0, -1.0, 1.0, 1.0]) * self.radius)
    }

    /// Whether two shapes overlap. Shapes that only touch do not.
    #[inline]
    pub fn overlaps(self, other: Self) -> bool {
        let gap = self.core.gap(other.core);
        let reach = self.radius + other.radius;
        let (distance, reach) = squares(gap, reach);
        gap.cmplt(Vec2::ZERO).all() | (distance < reach)
    }

    /// Whether a point is in the shape. A point on the edge counts, so that none falls between two tiles.
    #[inline]
    pub fn contains(self, point: Vec2) -> bool {
        let gap = self.core.gap(Aabb { min: point, max: point });
        let (distance, reach) = squares(gap, self.radius);
        distance <= reach
    }
}

/// A power of two that brings a length to where its square neither overflows nor rounds to zero.
#[inline]
pub(super) fn scale_for(length: f32) -> f32 {
    const UP: f32 = (1u128 << 90) as f32;
    const DOWN: f32 = 1.0 / (1u128 << 66) as f32;
    let unless_large = if length < 1e-18 { UP } else { 1.0 };
    if length > 1e18 { DOWN } else { unless_large }
}

/// The squares of the distance across a gap and of `reach`, in a unit that suits `reach`.
#[inline]
pub(super) fn squares(gap: Vec2, reach: f32) -> (f32, f32) {
    let scale = scale_for(reach);
    ((gap.max(Vec2::ZERO) * scale).length_squared(), (reach * scale) * (reach * scale))
}
