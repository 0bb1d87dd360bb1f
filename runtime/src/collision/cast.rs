//! Finds the first obstacle in the way of a moving shape.

use glam::{DVec2, Vec2};
use precast_core::schema::plain::Entity;

use super::geometry::Obstacle;
use super::path::Line;
use super::ray::{Hit, RayHit};
use super::shape::{Aabb, Collider};
use super::space::Space;

impl Space<'_> {
    /// The first obstacle that a collider meets on its channels as it moves in a straight line. The body of `own` is
    /// passed over, and so is anything that it starts inside or only grazes.
    #[track_caller]
    pub fn cast(self, collider: Collider, motion: Vec2, own: Entity) -> Option<RayHit> {
        let aabb = collider.shape()?.aabb();
        let line = Line::new(collider.center, motion.as_dvec2())?;
        let radius = f64::from(collider.radius);
        // A skin allows for rounding, so that a shape which a cast has stopped neither passes through on the next nor
        // catches on seams. A shape thinner than the skin would slip through those.
        let own_skin = f64::from(aabb.tolerance()) / 2.0;
        let half_extent =
            collider.half_extent.as_dvec2().max(DVec2::splat(1.5 * own_skin - radius));
        let thickest_skin = (half_extent.min_element() + radius) / 1.5;
        let reach = half_extent + radius + 2.0 * own_skin;
        self.first_hit(line, reach, collider.mask, |obstacle, other, surface| {
            let skin = own_skin.max(f64::from(other.aabb().tolerance()) / 2.0).min(thickest_skin);
            let Aabb { min, max } = other.core;
            let outline = Outline {
                min: min.as_dvec2() - half_extent,
                max: max.as_dvec2() + half_extent,
                radius: radius + f64::from(other.radius),
            };
            let deep = outline.shrunk(skin).entered_by(line);
            let (_, deep_normal) =
                deep.filter(|it| it.0 >= 0.0 && obstacle != Obstacle::Body(own))?;
            let entry = outline.entered_by(line).filter(|&(fraction, _)| fraction >= 0.0);
            Hit::new(obstacle, surface, entry.unwrap_or((0.0, deep_normal)))
        })
    }
}

/// A box with round corners: where the middle of one shape can be while it overlaps another.
#[derive(Clone, Copy)]
struct Outline {
    min: DVec2,
    max: DVec2,
    radius: f64,
}

impl Outline {
    fn shrunk(self, by: f64) -> Self {
        let rest = (by - self.radius).max(0.0);
        Self { min: self.min + rest, max: self.max - rest, radius: (self.radius - by).max(0.0) }
    }

    /// Where a line enters it, which may be before the line's start, and the normal there.
    fn entered_by(self, line: Line) -> Option<(f64, DVec2)> {
        let Self { min, max, radius } = self;
        let (enters, _, axis) = line.through(min - radius, max + radius)?;
        let point = line.at(enters);
        let along = 1 - axis;
        if radius == 0.0 || (min[along]..=max[along]).contains(&point[along]) {
            return Some((enters, line.facing(axis)));
        }
        // A line that comes in at a corner, and misses the circle there, misses it all.
        line.into_circle(DVec2::select(point.cmplt(min), min, max), radius)
    }
}
