//! Moves a shape as far as it can go.

use glam::Vec2;
use precast_core::plain::Entity;

use super::{Collider, Obstacle, Space};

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
            [0, 1].map(|axis| self.travel(&mut collider, axis, motion[axis], own));
        Slide { center: collider.center, blocked_x, blocked_y }
    }

    #[inline]
    #[track_caller]
    fn travel(
        self,
        collider: &mut Collider,
        axis: usize,
        distance: f32,
        own: Entity,
    ) -> Option<Obstacle> {
        let (start, layers, mut moved) = (collider.center[axis], self.layers(), *collider);
        moved.center[axis] += distance;
        let (shape, end) = collider.shape().zip(moved.shape()).filter(|_| distance != 0.0)?;
        let (swept, sign) = (shape.area().union(end.area()), distance.signum());
        // Mirrored by `sign`, so that the motion is always upwards.
        let (mut stop, mut blocker) = (sign * moved.center[axis], None);
        for layer in layers {
            layer.near(
                swept.grown(swept.tolerance()),
                collider.mask,
                |obstacle, other, surface| {
                    // What a shape was stopped at must not catch it through rounding, as at the seams of a floor.
                    let skin = shape.area().tolerance().max(other.area().tolerance());
                    let (beside, radii) =
                        (shape.core.gap(other.core)[1 - axis], shape.radius + other.radius);
                    let face =
                        sign * if sign > 0.0 { other.core.min[axis] } else { other.core.max[axis] };
                    let touching = face - collider.half_extent[axis];
                    let passes = obstacle == Obstacle::Body(own)
                        || (surface.one_way && (axis == 0 || sign > 0.0));
                    if passes || beside >= radii - skin || touching < sign * start - skin {
                        return;
                    }
                    let beside = beside.max(0.0);
                    let at = touching - (radii * radii - beside * beside).max(0.0).sqrt();
                    if surface.one_way && at < sign * start - skin {
                        return;
                    }
                    let at = at.max(sign * start);
                    if at < stop || (at == stop && blocker.is_none_or(|known| obstacle < known)) {
                        (stop, blocker) = (at, Some(obstacle));
                    }
                },
            );
        }
        // Adding zero turns -0 into 0.
        collider.center[axis] = sign * stop + 0.0;
        blocker
    }
}
