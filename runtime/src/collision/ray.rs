//! Finds the first obstacle along a line.

use glam::{DVec2, Vec2};

use super::obstacles::Obstacle;
use super::shape::{Aabb, Shape};
use super::space::Space;

/// The most parts that a ray is cut into for one sort of obstacle.
const MOST_PIECES: f64 = 4096.0;

/// Where a ray met an obstacle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// What it met.
    pub obstacle: Obstacle,
    /// How far along the ray, from 0 to 1.
    pub fraction: f32,
    /// Where.
    pub point: Vec2,
    /// The direction that the obstacle faces there.
    pub normal: Vec2,
}

/// A line segment, in doubles, so that a very long ray still tells near obstacles apart.
#[derive(Clone, Copy)]
struct Ray {
    from: DVec2,
    by: DVec2,
}

impl Ray {
    fn at(self, fraction: f64) -> DVec2 {
        self.from + self.by * fraction
    }

    /// The fractions at which the ray's line enters and leaves an AABB, and the axis that it enters on.
    fn through(self, aabb: Aabb) -> Option<(f64, f64, usize)> {
        let mut enters = f64::NEG_INFINITY;
        let mut leaves = f64::INFINITY;
        let mut side = 0;
        for axis in 0..2 {
            let [low, high] =
                [aabb.min, aabb.max].map(|corner| f64::from(corner[axis]) - self.from[axis]);
            if low > high || (self.by[axis] == 0.0 && (low > 0.0 || high < 0.0)) {
                return None;
            }
            if self.by[axis] != 0.0 {
                let (low, high) = (low / self.by[axis], high / self.by[axis]);
                if low.min(high) > enters {
                    enters = low.min(high);
                    side = axis;
                }
                leaves = leaves.min(low.max(high));
            }
        }
        (enters <= leaves).then_some((enters, leaves, side))
    }

    /// The fraction at which the ray enters a shape from outside, and the normal there.
    fn enters(self, shape: Shape) -> Option<(f64, DVec2)> {
        let (fraction, normal) = if shape.radius == 0.0 {
            let (enters, _, axis) =
                self.through(shape.core).filter(|&(_, leaves, _)| leaves > 0.0)?;
            (enters, DVec2::AXES[axis] * -self.by[axis].signum() + 0.0)
        } else {
            let center = shape.core.min.as_dvec2();
            let radius = f64::from(shape.radius);
            let nearest = (center - self.from).dot(self.by) / self.by.length_squared();
            let inside = radius * radius - self.at(nearest).distance_squared(center);
            let fraction = nearest - (inside / self.by.length_squared()).sqrt();
            (fraction, (self.at(fraction) - center) / radius)
        };
        (0.0..=1.0).contains(&fraction).then_some((fraction, normal))
    }
}

impl Space<'_> {
    /// The first obstacle on the channels of `mask` along the line from `from` to `to`. Whatever `from`
    /// lies inside is passed over, so an entity can look out from its own body.
    #[track_caller]
    pub fn ray(self, from: Vec2, to: Vec2, mask: u32) -> Option<RayHit> {
        let ray = Ray { from: from.as_dvec2(), by: to.as_dvec2() - from.as_dvec2() };
        if !ray.by.is_finite() || ray.by == DVec2::ZERO {
            return None;
        }
        let mut best: Option<(f64, Obstacle, DVec2)> = None;
        self.each_set(|set| {
            let (extent, step) = set.extent();
            let Some((enters, leaves, _)) = ray.through(extent.grown(extent.tolerance())) else {
                return;
            };
            // The AABB around a long slanting line holds far more than the line meets, so it is walked in pieces.
            let start = enters.max(0.0);
            let end = leaves.min(1.0);
            let pieces = ((end - start) * ray.by.length() / f64::from(step))
                .ceil()
                .clamp(1.0, MOST_PIECES) as u32;
            let cut =
                |piece: u32| start + (end - start) * f64::from(piece) / f64::from(pieces.max(1));
            for piece in (0..pieces.max(1)).take_while(|_| start <= end) {
                if best.is_some_and(|best| best.0 < cut(piece)) {
                    break;
                }
                let [a, b] = [piece, piece + 1].map(|piece| ray.at(cut(piece)).as_vec2());
                let aabb = Aabb { min: a.min(b), max: a.max(b) };
                set.near(aabb.grown(aabb.tolerance()), mask, |obstacle, shape, surface| {
                    let met =
                        ray.enters(shape).filter(|(_, normal)| !surface.one_way || normal.y > 0.0);
                    if let Some((fraction, normal)) = met
                        && best.is_none_or(|best| (fraction, obstacle) < (best.0, best.1))
                    {
                        best = Some((fraction, obstacle, normal));
                    }
                });
            }
        });
        let (fraction, obstacle, normal) = best?;
        Some(RayHit {
            obstacle,
            fraction: fraction as f32,
            point: ray.at(fraction).as_vec2(),
            normal: normal.as_vec2(),
        })
    }
}
