//! Moves a shape as far as it can go.

use glam::Vec2;
use precast_core::determinism::math;
use precast_core::schema::plain::Entity;

use super::geometry::Obstacle;
use super::shape::{Aabb, Collider, Shape, Surface, scale_for, squares};
use super::space::Space;

/// Where a move ended.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Slide {
    /// The shape's new middle.
    pub center: Vec2,
    /// What stopped it along X.
    pub blocked_x: Option<Obstacle>,
    /// What stopped it along Y.
    pub blocked_y: Option<Obstacle>,
}

impl Space<'_> {
    /// Moves a collider along X and then along Y, each time as far as the first obstacle that it meets,
    /// however fast it goes. The body of `own` is passed over, and so is anything that it starts inside.
    #[track_caller]
    pub fn slide(self, mut collider: Collider, motion: Vec2, own: Entity) -> Slide {
        let [blocked_x, blocked_y] =
            [0, 1].map(|axis| self.slide_along(&mut collider, axis, motion[axis], own));
        Slide { center: collider.center, blocked_x, blocked_y }
    }

    /// Moves a collider along one axis, and returns the obstacle that stopped it.
    #[inline]
    #[track_caller]
    fn slide_along(
        self,
        collider: &mut Collider,
        axis: usize,
        distance: f32,
        own: Entity,
    ) -> Option<Obstacle> {
        let start = collider.center[axis];
        let mut moved = *collider;
        moved.center[axis] += distance;
        let (shape, end) = collider.shape().zip(moved.shape()).filter(|_| distance != 0.0)?;
        let swept = shape.aabb().union(end.aabb());
        let sign = distance.signum();
        // Positions are multiplied by `sign`, so that the motion always raises them.
        let mut stop = sign * moved.center[axis];
        let mut blocker = None;
        let mut meet = |obstacle, other, surface: Surface| {
            if obstacle == Obstacle::Body(own) || (surface.one_way && (axis == 0 || sign > 0.0)) {
                return;
            }
            let Some(at) = collider.stop_before(other, axis, sign) else { return };
            let at = math::max(at, sign * start);
            if at < stop || (at == stop && blocker.is_none_or(|known| obstacle < known)) {
                stop = at;
                blocker = Some(obstacle);
            }
        };
        self.near(swept.grown(swept.tolerance()), collider.mask, &mut meet);
        // Adding zero turns -0 into 0.
        collider.center[axis] = sign * stop + 0.0;
        blocker
    }
}

impl Collider {
    /// Where the collider's middle, times `sign`, would be when it met `other`, or `None` if that is not in its
    /// way.
    #[inline]
    fn stop_before(self, other: Shape, axis: usize, sign: f32) -> Option<f32> {
        // The skin allows for rounding, so that a shape which rests on a floor does not catch on its seams.
        let aabb = Aabb::around(self.center, self.half_extent).grown(self.radius);
        let skin = aabb.tolerance().max(other.aabb().tolerance());
        // A shape thinner than the skin would slip through those seams.
        let half_extent = self.half_extent.max(Vec2::splat(1.5 * skin - self.radius));
        let gap = Aabb::around(self.center, half_extent).gap(other.core);
        let radii = self.radius + other.radius;
        let beside = gap[1 - axis].max(0.0);
        let depth = (radii - skin).max(0.0);
        let face = sign * if sign > 0.0 { other.core.min[axis] } else { other.core.max[axis] };
        let touching = face - half_extent[axis];
        let (distance, inside) = squares(gap, depth);
        let passes = gap[1 - axis] >= radii - skin
            || touching < sign * self.center[axis] - skin
            || distance < inside;
        (!passes).then(|| {
            let scale = scale_for(radii);
            let radii = radii * scale;
            let beside = beside * scale;
            touching - (radii * radii - beside * beside).max(0.0).sqrt() / scale
        })
    }
}
