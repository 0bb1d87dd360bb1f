//! Finds what lies along a line.

use std::cell::Cell;

use glam::{DVec2, Vec2};
use precast_core::schema::plain::Entity;

use super::geometry::Obstacle;
use super::path::{Line, Path};
use super::shape::{Shape, Surface};
use super::space::Space;

/// How many of a ray's hits are found at a time.
const HITS_AT_ONCE: usize = 32;

/// Where a ray or a moving shape met an obstacle.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct RayHit {
    /// What it met.
    pub obstacle: Obstacle,
    /// How far along the way, from 0 to 1.
    pub fraction: f32,
    /// Where the ray was then, or the middle of the shape.
    pub point: Vec2,
    /// The direction that the obstacle faces there.
    pub normal: Vec2,
}

/// A hit, before it is rounded.
#[derive(Clone, Copy)]
pub(super) struct Hit {
    fraction: f64,
    obstacle: Obstacle,
    normal: DVec2,
}

impl Hit {
    /// A hit that is within the line's length, unless a one-way surface lets it through.
    pub fn new(
        obstacle: Obstacle,
        surface: Surface,
        (fraction, normal): (f64, DVec2),
    ) -> Option<Self> {
        ((0.0..=1.0).contains(&fraction) && (!surface.one_way || normal.y > 0.0)).then_some(Self {
            fraction,
            obstacle,
            normal,
        })
    }

    /// The normal settles a tie between two bodies of one entity.
    fn order(&self) -> (f64, Obstacle, [f64; 2]) {
        (self.fraction, self.obstacle, self.normal.to_array())
    }

    fn on(self, line: Line) -> RayHit {
        RayHit {
            obstacle: self.obstacle,
            fraction: self.fraction as f32,
            point: line.at(self.fraction).as_vec2(),
            normal: self.normal.as_vec2(),
        }
    }
}

/// Where a ray enters a shape from outside.
fn ray_hit(line: Line, obstacle: Obstacle, shape: Shape, surface: Surface) -> Option<Hit> {
    let [min, max] = [shape.core.min, shape.core.max].map(|corner| corner.as_dvec2());
    let entry = if shape.radius == 0.0 {
        let (enters, _, axis) = line.through(min, max).filter(|&(_, leaves, _)| leaves > 0.0)?;
        (enters, line.facing(axis))
    } else {
        line.into_circle(min, shape.radius.into())?
    };
    Hit::new(obstacle, surface, entry)
}

impl<'a> Space<'a> {
    /// The first obstacle on the channels of `mask` along the line from `from` to `to`. Whatever `from`
    /// lies inside is passed over, so an entity can look out from its own body.
    #[track_caller]
    pub fn ray(self, from: Vec2, to: Vec2, mask: u32) -> Option<RayHit> {
        let line = Line::between(from, to)?;
        self.first_hit(line, DVec2::ZERO, mask, |obstacle, shape, surface| {
            ray_hit(line, obstacle, shape, surface)
        })
    }

    /// The first that `hit` gives for the obstacles within `reach` of a line.
    #[track_caller]
    pub(super) fn first_hit(
        self,
        line: Line,
        reach: DVec2,
        mask: u32,
        hit: impl Fn(Obstacle, Shape, Surface) -> Option<Hit>,
    ) -> Option<RayHit> {
        let end = &Cell::new(1.0);
        let mut best: Option<Hit> = None;
        self.along(
            &Path { line, reach, start: 0.0, end },
            mask,
            &mut |obstacle, shape, surface| {
                if let Some(hit) = hit(obstacle, shape, surface)
                    && best.is_none_or(|best| hit.order() < best.order())
                {
                    best = Some(hit);
                    end.set(hit.fraction);
                }
            },
        );
        best.map(|hit| hit.on(line))
    }

    /// Every obstacle that [`ray`](Self::ray) would meet if it went on through, nearest first. They are found a few
    /// at a time, so taking only the first ones costs little.
    #[track_caller]
    pub fn ray_hits(self, from: Vec2, to: Vec2, mask: u32) -> impl Iterator<Item = RayHit> + 'a {
        let line = Line::between(from, to);
        let mut batch = HitBatch::default();
        line.into_iter().for_each(|line| batch.refill(self, line, mask));
        let mut taken = 0;
        std::iter::from_fn(move || {
            if taken == HITS_AT_ONCE {
                batch.refill(self, line?, mask);
                taken = 0;
            }
            let hit = batch.hits[..batch.len].get(taken)?;
            taken += 1;
            Some(hit.on(line?))
        })
    }

    /// Whether no tile on the channels of `mask` lies between two points. The answer is the same both ways.
    ///
    /// A tile that either point is in hides nothing, so a wall can be seen. One that the line only touches does, so
    /// nothing is seen between two that meet at a corner. Bodies, static boxes and one-way tiles hide nothing.
    #[track_caller]
    pub fn line_of_sight(self, from: Vec2, to: Vec2, mask: u32) -> bool {
        let [from, to] = if from.to_array() < to.to_array() { [from, to] } else { [to, from] };
        let Some(line) = Line::between(from, to) else { return from == to && from.is_finite() };
        let end = &Cell::new(1.0);
        let path = &Path { line, reach: DVec2::ZERO, start: 0.0, end };
        self.each_geometry_along(path, |geometry| {
            geometry.tiles_along(path, mask, &mut |_, shape @ Shape { core, .. }, surface| {
                let span = line.through(core.min.as_dvec2(), core.max.as_dvec2());
                if span.is_some_and(|(enters, leaves, _)| enters <= 1.0 && leaves >= 0.0)
                    && !(surface.one_way || shape.contains(from) || shape.contains(to))
                {
                    end.set(-1.0);
                }
            });
        });
        end.get() > 0.0
    }
}

/// The next few hits of a ray, in order.
struct HitBatch {
    hits: [Hit; HITS_AT_ONCE],
    len: usize,
}

impl Default for HitBatch {
    fn default() -> Self {
        let hit =
            Hit { fraction: 0.0, obstacle: Obstacle::Body(Entity::NONE), normal: DVec2::ZERO };
        Self { hits: [hit; _], len: 0 }
    }
}

impl HitBatch {
    /// Replaces its hits with those that come after them.
    #[track_caller]
    fn refill(&mut self, space: Space<'_>, line: Line, mask: u32) {
        let last = self.hits[..std::mem::take(&mut self.len)].last().copied();
        let end = &Cell::new(1.0);
        let start = last.map_or(0.0, |last| last.fraction);
        let path = &Path { line, reach: DVec2::ZERO, start, end };
        space.along(path, mask, &mut |obstacle, shape, surface| {
            let is_later = |hit: &Hit| last.is_none_or(|last| last.order() < hit.order());
            let Some(hit) = ray_hit(line, obstacle, shape, surface).filter(is_later) else {
                return;
            };
            let kept = &self.hits[..self.len];
            let at = kept.partition_point(|known| known.order() < hit.order());
            if at < HITS_AT_ONCE && kept.get(at).is_none_or(|known| known.order() != hit.order()) {
                self.len = (self.len + 1).min(HITS_AT_ONCE);
                self.hits.copy_within(at..self.len - 1, at + 1);
                self.hits[at] = hit;
                if self.len == HITS_AT_ONCE {
                    end.set(self.hits[HITS_AT_ONCE - 1].fraction);
                }
            }
        });
    }
}
