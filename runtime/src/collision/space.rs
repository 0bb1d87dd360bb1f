//! Collision queries: contacts, overlaps and points. Rays and slides have files of their own.

use std::ops::Deref;

use glam::Vec2;
use precast_core::catalog::Level;
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::{Entity, LevelId};
use precast_core::storage::Objects;

use super::contacts::Contact;
use super::obstacles::{Members, Obstacle, ObstacleSet, StaticBoxes};
use super::scene::Scene;
use super::shape::{Aabb, Collider, Shape};

/// Gives the static boxes and the grids of each level that a world has prepared.
pub(crate) trait StaticGeometry: Sync {
    fn static_boxes(&self, level: LevelId) -> Option<&StaticBoxes>;
    fn level(&self, level: LevelId) -> Option<Level<'_>>;
}

/// The first `N` obstacles that a query met, in order. It dereferences to a slice.
#[derive(Clone, Copy, Debug)]
pub struct Hits<const N: usize> {
    first: [Obstacle; N],
    total: usize,
}

impl<const N: usize> Hits<N> {
    /// How many were met, which may be more than `N`.
    pub fn total(&self) -> usize {
        self.total
    }

    fn add(&mut self, obstacle: Obstacle) {
        let at = self.partition_point(|known| *known <= obstacle);
        let kept = (self.len() + 1).min(N);
        if at < N {
            self.first.copy_within(at..kept - 1, at + 1);
            self.first[at] = obstacle;
        }
        self.total += 1;
    }
}

impl<const N: usize> Deref for Hits<N> {
    type Target = [Obstacle];
    fn deref(&self) -> &[Obstacle] {
        &self.first[..self.total.min(N)]
    }
}

/// The static geometry of a world's level and of those placed in it, and the world's bodies as of the last
/// collision pass. No query allocates, and any number can run at once.
///
/// Each query panics unless the game or its mode declares [`collision`](crate::Game::collision).
#[derive(Clone, Copy)]
pub struct Space<'a> {
    scene: Option<&'a Scene>,
    geometry: &'a dyn StaticGeometry,
    objects: Objects<'a>,
}

impl<'a> Space<'a> {
    #[inline]
    pub(crate) fn new(
        scene: Option<&'a Scene>,
        geometry: &'a dyn StaticGeometry,
        objects: Objects<'a>,
    ) -> Self {
        Self { scene, geometry, objects }
    }

    #[inline]
    #[track_caller]
    fn scene(self) -> &'a Scene {
        self.scene.expect("the game has no collision; add `.collision(...)` to its `Game`")
    }

    /// Visits the bodies, and the static boxes and collidable grids of each copy of a level.
    #[inline]
    #[track_caller]
    pub(super) fn each_set(self, mut visit: impl FnMut(ObstacleSet<'_>)) {
        let scene = self.scene();
        for instance in self.objects.instances() {
            let offset = instance.offset.truncate();
            let mut visit = |members| visit(ObstacleSet { members, instance: instance.id, offset });
            if instance.id == InstanceId::ROOT {
                visit(Members::Bodies(scene));
            }
            if let Some(boxes) = self.geometry.static_boxes(instance.level) {
                visit(Members::Boxes(boxes, scene.box_surface));
            }
            let level = (!scene.tiles.is_empty()).then(|| self.geometry.level(instance.level));
            let grids = level.flatten().into_iter().flat_map(|level| level.grids().enumerate());
            for (index, grid) in grids {
                if let Some(tiles) = scene.tiles.iter().rfind(|tiles| tiles.grid == grid.id()) {
                    visit(Members::Tiles(index, grid, tiles.surface));
                }
            }
        }
    }

    /// Every pair of bodies that overlap, in order. Shapes that only touch do not.
    #[track_caller]
    pub fn contacts(self) -> &'a [Contact] {
        &self.scene().contacts.current
    }

    /// The pairs that began to overlap in this tick's pass, in order. Before the pass there are none.
    #[track_caller]
    pub fn began(self) -> &'a [Contact] {
        &self.scene().contacts.began
    }

    /// The pairs that ceased to overlap in this tick's pass, by moving apart or by a despawn.
    #[track_caller]
    pub fn ended(self) -> &'a [Contact] {
        &self.scene().contacts.ended
    }

    /// What a box or a circle overlaps, on the channels that it meets.
    #[track_caller]
    pub fn overlapping<const N: usize>(self, collider: Collider) -> Hits<N> {
        let shape = collider.shape();
        self.collect(shape.map(Shape::aabb), collider.mask, |other| {
            shape.is_some_and(|shape| shape.overlaps(other))
        })
    }

    /// What a point lies in, or on the edge of, on the channels of `mask`.
    #[track_caller]
    pub fn at_point<const N: usize>(self, point: Vec2, mask: u32) -> Hits<N> {
        let aabb = point.is_finite().then_some(Aabb { min: point, max: point });
        self.collect(aabb, mask, |other| other.contains(point))
    }

    #[track_caller]
    fn collect<const N: usize>(
        self,
        aabb: Option<Aabb>,
        mask: u32,
        meets: impl Fn(Shape) -> bool,
    ) -> Hits<N> {
        let mut hits = Hits { first: [Obstacle::Body(Entity::NONE); N], total: 0 };
        self.each_set(|set| {
            let Some(aabb) = aabb else { return };
            set.near(aabb, mask, |obstacle, shape, _| {
                if meets(shape) {
                    hits.add(obstacle);
                }
            });
        });
        hits
    }
}
