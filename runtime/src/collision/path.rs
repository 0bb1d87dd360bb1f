//! The way that a ray or a moving shape takes, as an index is searched along it.

use std::cell::Cell;

use glam::{DVec2, Vec2};

use super::shape::Aabb;

/// The most parts that a path is cut into.
const MOST_PIECES: f64 = 4096.0;

/// A line, in doubles, so that a very long one still tells near obstacles apart. Places on it are fractions of `by`.
#[derive(Clone, Copy)]
pub(super) struct Line {
    pub from: DVec2,
    pub by: DVec2,
}

impl Line {
    /// `None` unless it has a finite length.
    pub fn new(from: Vec2, by: DVec2) -> Option<Self> {
        (from.is_finite() && by.is_finite() && by != DVec2::ZERO)
            .then_some(Self { from: from.as_dvec2(), by })
    }

    pub fn between(from: Vec2, to: Vec2) -> Option<Self> {
        Self::new(from, to.as_dvec2() - from.as_dvec2())
    }

    #[inline]
    pub fn at(self, fraction: f64) -> DVec2 {
        self.from + self.by * fraction
    }

    /// Where it enters and leaves a box, and the axis that it enters on.
    #[inline]
    pub fn through(self, min: DVec2, max: DVec2) -> Option<(f64, f64, usize)> {
        let mut enters = f64::NEG_INFINITY;
        let mut leaves = f64::INFINITY;
        let mut side = 0;
        for axis in 0..2 {
            let [low, high] = [min, max].map(|corner| corner[axis] - self.from[axis]);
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

    /// The normal of a box's side on this axis, where the line enters.
    pub fn facing(self, axis: usize) -> DVec2 {
        DVec2::AXES[axis] * -self.by[axis].signum() + 0.0
    }

    /// Where it enters a circle, and the normal there.
    pub fn into_circle(self, center: DVec2, radius: f64) -> Option<(f64, DVec2)> {
        let nearest = (center - self.from).dot(self.by) / self.by.length_squared();
        let inside = radius * radius - self.at(nearest).distance_squared(center);
        let fraction = nearest - (inside / self.by.length_squared()).sqrt();
        (inside >= 0.0).then(|| (fraction, (self.at(fraction) - center) / radius))
    }
}

/// A stretch of a line, and all that lies within `reach` of it along each axis. Whoever finds something on it may
/// shorten it, so that the rest of the search costs less.
pub(super) struct Path<'a> {
    pub line: Line,
    pub reach: DVec2,
    pub start: f64,
    pub end: &'a Cell<f64>,
}

impl Path<'_> {
    #[inline]
    pub fn end(&self) -> f64 {
        self.end.get()
    }

    /// The same path, as a copy of a level that lies at `offset` sees it.
    pub fn seen_from(&self, offset: Vec2) -> Self {
        let line = Line { from: self.line.from - offset.as_dvec2(), ..self.line };
        let rounding = Aabb { min: offset, max: offset }.tolerance();
        Self { line, reach: self.reach + f64::from(rounding), ..*self }
    }

    /// The stretch of it that may reach an AABB.
    #[inline]
    pub fn span_in(&self, aabb: Aabb) -> Option<[f64; 2]> {
        let reach = self.reach + f64::from(aabb.tolerance());
        let (enters, leaves, _) =
            self.line.through(aabb.min.as_dvec2() - reach, aabb.max.as_dvec2() + reach)?;
        let span = [enters.max(self.start), leaves.min(self.end())];
        (span[0] <= span[1]).then_some(span)
    }

    fn bounds_of(&self, span: [f64; 2]) -> Aabb {
        let [a, b] = span.map(|fraction| self.line.at(fraction));
        let reach = self.reach + 8.0 * f64::EPSILON * self.line.from.abs();
        let aabb = Aabb { min: (a.min(b) - reach).as_vec2(), max: (a.max(b) + reach).as_vec2() };
        let aabb = aabb.within(Aabb::FINITE);
        aabb.grown(aabb.tolerance())
    }

    pub fn bounds(&self) -> Aabb {
        self.bounds_of([self.start, self.end()])
    }

    /// The bounds of the stretch that may reach an AABB.
    #[inline]
    pub fn bounds_in(&self, aabb: Aabb) -> Option<Aabb> {
        self.span_in(aabb).map(|span| self.bounds_of(span))
    }

    /// Visits the bounds of each piece of it within `aabb`, from its start. The bounds of a long slanting path hold
    /// far more than it meets. A piece is about `step` long.
    pub fn each_piece(&self, aabb: Aabb, step: f32, mut visit: impl FnMut(Aabb)) {
        let Some([start, end]) = self.span_in(aabb) else { return };
        let step = f64::from(step).max(2.0 * self.reach.max_element());
        let pieces = ((end - start) * self.line.by.length() / step).ceil();
        let pieces = if pieces >= 1.0 { pieces.min(MOST_PIECES) } else { 1.0 };
        let cut = |piece: u32| start + (end - start) * f64::from(piece) / pieces;
        for piece in (0..pieces as u32).take_while(|&piece| cut(piece) <= self.end()) {
            visit(self.bounds_of([cut(piece), cut(piece + 1)]));
        }
    }
}
