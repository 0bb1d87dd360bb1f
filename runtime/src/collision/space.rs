//! Asks a world's collision what is where.

use std::ops::Deref;

use glam::Vec2;
use precast_core::catalog::Level;
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::{Entity, LevelId};
use precast_core::storage::Objects;

use super::layer::{Layer, Sort};
use super::scene::Scene;
use super::shape::{Area, Shape};
use super::{Collider, Contact, Obstacle, Walls};

/// What does not move, of each level that a world has prepared.
pub(crate) trait Scenery: Sync {
    fn walls(&self, level: LevelId) -> Option<&Walls>;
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

/// The static geometry of a world's level and of those placed in it, and its bodies as of the last collision pass. No query allocates, and
/// any number can run at once.
///
/// Each query panics unless the game or its mode declares [`collision`](crate::Game::collision).
#[derive(Clone, Copy)]
pub struct Space<'a> {
    scene: Option<&'a Scene>,
    scenery: &'a dyn Scenery,
    objects: Objects<'a>,
}

impl<'a> Space<'a> {
    #[inline]
    pub(crate) fn new(
        scene: Option<&'a Scene>,
        scenery: &'a dyn Scenery,
        objects: Objects<'a>,
    ) -> Self {
        Self { scene, scenery, objects }
    }

    #[inline]
    #[track_caller]
    fn scene(self) -> &'a Scene {
        self.scene.expect("the game has no collision; add `.collision(...)` to its `Game`")
    }

    #[inline]
    #[track_caller]
    pub(super) fn each_layer(self, mut visit: impl FnMut(Layer<'_>)) {
        let scene = self.scene();
        for instance in self.objects.instances() {
            let mut visit = |sort| {
                visit(Layer { sort, instance: instance.id, offset: instance.offset.truncate() })
            };
            if instance.id == InstanceId::ROOT {
                visit(Sort::Bodies(scene));
            }
            self.scenery
                .walls(instance.level)
                .into_iter()
                .for_each(|walls| visit(Sort::Boxes(walls, scene.box_surface)));
            let level = (!scene.tiles.is_empty()).then(|| self.scenery.level(instance.level));
            for (index, grid) in
                level.flatten().into_iter().flat_map(|level| level.grids().enumerate())
            {
                let tiles = scene.tiles.iter().rfind(|tiles| tiles.grid == grid.id());
                tiles.into_iter().for_each(|tiles| visit(Sort::Tiles(index, grid, tiles.surface)));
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
        self.collect(shape.map(Shape::area), collider.mask, |other| {
            shape.is_some_and(|shape| shape.overlaps(other))
        })
    }

    /// What a point lies in, or on the edge of, on the channels of `mask`.
    #[track_caller]
    pub fn at_point<const N: usize>(self, point: Vec2, mask: u32) -> Hits<N> {
        self.collect(point.is_finite().then_some(Area { min: point, max: point }), mask, |other| {
            other.contains(point)
        })
    }

    #[track_caller]
    fn collect<const N: usize>(
        self,
        area: Option<Area>,
        mask: u32,
        meets: impl Fn(Shape) -> bool,
    ) -> Hits<N> {
        let mut hits = Hits { first: [Obstacle::Body(Entity::NONE); N], total: 0 };
        self.each_layer(|layer| {
            let Some(area) = area else { return };
            layer.near(area, mask, |obstacle, shape, _| {
                if meets(shape) {
                    hits.add(obstacle);
                }
            });
        });
        hits
    }
}
