//! Collision queries: contacts, overlaps and points. Rays and slides have files of their own.

use std::ops::Deref;

use glam::Vec2;
use precast_core::schema::plain::Entity;
use precast_core::storage::{Instance, Objects};

use super::contacts::Contact;
use super::geometry::{Geometry, Obstacle, StaticGeometry};
use super::in_order::in_order;
use super::path::Path;
use super::scene::Scene;
use super::shape::{Aabb, Collider, Shape, Surface};
use super::tree::ANY;
use crate::grids::LiveView;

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
    live: LiveView<'a>,
    objects: Objects<'a>,
}

impl<'a> Space<'a> {
    #[inline]
    pub(crate) fn new(
        scene: Option<&'a Scene>,
        geometry: &'a dyn StaticGeometry,
        live: LiveView<'a>,
        objects: Objects<'a>,
    ) -> Self {
        Self { scene, geometry, live, objects }
    }

    #[inline]
    #[track_caller]
    fn scene(self) -> &'a Scene {
        self.scene.expect("the game has no collision; add `.collision(...)` to its `Game`")
    }

    #[inline]
    #[track_caller]
    fn geometry_of(self, instance: Instance) -> Geometry<'a> {
        Geometry {
            surfaces: &self.scene().surfaces,
            levels: self.geometry,
            live: LiveView::default(),
            instance,
        }
    }

    #[inline]
    #[track_caller]
    fn root(self) -> Geometry<'a> {
        Geometry { live: self.live, ..self.geometry_of(self.objects.root()) }
    }

    /// The geometry of the copy of a level at a position of the placement log.
    #[inline]
    fn placed(self, position: usize) -> Option<Geometry<'a>> {
        self.objects.placement_log().get(position).map(|instance| self.geometry_of(instance))
    }

    /// Visits at least every obstacle on one of the channels of `mask` that overlaps or touches `aabb`, once, in no
    /// order that a result may depend on.
    #[inline]
    #[track_caller]
    pub(super) fn near(
        self,
        aabb: Aabb,
        mask: u32,
        visit: &mut impl FnMut(Obstacle, Shape, Surface),
    ) {
        let scene = self.scene();
        scene.bodies_near(aabb, mask, |number| scene.visit_body(number, mask, visit));
        let mut search = |geometry: Geometry<'_>| geometry.near(aabb, mask, visit);
        search(self.root());
        scene.placed.tree.near(aabb, ANY, &mut |entry| {
            self.placed(entry.item as usize).into_iter().for_each(&mut search);
        });
    }

    /// As `near`, for a path. An obstacle may come more than once.
    #[track_caller]
    pub(super) fn along(
        self,
        path: &Path<'_>,
        mask: u32,
        visit: &mut impl FnMut(Obstacle, Shape, Surface),
    ) {
        // Walls come first, since they are cheap to find and tend to shorten the path.
        self.each_geometry_along(path, |geometry| {
            geometry.tiles_along(path, mask, visit);
            geometry.boxes_along(path, mask, visit);
        });
        let scene = self.scene();
        scene.bodies_along(path, mask, |number| scene.visit_body(number, mask, visit));
    }

    #[track_caller]
    pub(super) fn each_geometry_along(self, path: &Path<'_>, mut visit: impl FnMut(Geometry<'a>)) {
        visit(self.root());
        self.scene().placed.tree.along(path, ANY, &mut |entry| {
            self.placed(entry.item as usize).into_iter().for_each(&mut visit);
        });
    }

    /// Whether the game has collision.
    #[doc(hidden)]
    pub fn exists(self) -> bool {
        self.scene.is_some()
    }

    /// Every pair of bodies that overlap, in order. Shapes that only touch do not.
    #[track_caller]
    pub fn contacts(self) -> &'a [Contact] {
        self.scene().contacts.current()
    }

    /// The pairs that began to overlap in this tick's pass, in order. Before the pass there are none.
    #[track_caller]
    pub fn began(self) -> &'a [Contact] {
        self.scene().contacts.began()
    }

    /// The pairs that ceased to overlap in this tick's pass, by moving apart or by a despawn.
    #[track_caller]
    pub fn ended(self) -> &'a [Contact] {
        self.scene().contacts.ended()
    }

    /// The first `N` obstacles that a box or a circle overlaps, on the channels that it meets. They are not the nearest.
    #[track_caller]
    pub fn overlapping<const N: usize>(self, collider: Collider) -> Hits<N> {
        let shape = collider.shape();
        self.collect(shape.map(Shape::aabb), collider.mask, |other| {
            shape.is_some_and(|shape| shape.overlaps(other))
        })
    }

    /// Visits all that a box or a circle overlaps, on the channels that it meets, however much that is.
    ///
    /// The order is the same in every run: bodies first, and then each copy of a level in the order placed.
    #[track_caller]
    pub fn each_overlapping(self, collider: Collider, mut visit: impl FnMut(Obstacle)) {
        let scene = self.scene();
        let Some(shape) = collider.shape() else { return };
        let (aabb, mask) = (shape.aabb(), collider.mask);
        let meet = &mut |obstacle, other, _| {
            if shape.overlaps(other) {
                visit(obstacle);
            }
        };
        in_order(&|found| scene.bodies_near(aabb, mask, found), &mut |number| {
            scene.visit_body(number, mask, meet);
        });
        self.root().near(aabb, mask, meet);
        let search = |found: &mut dyn FnMut(usize)| {
            scene.placed.tree.near(aabb, ANY, &mut |entry| found(entry.item as usize));
        };
        in_order(&search, &mut |position| {
            self.placed(position).into_iter().for_each(|geometry| geometry.near(aabb, mask, meet));
        });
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
        self.scene();
        if let Some(aabb) = aabb {
            self.near(aabb, mask, &mut |obstacle, shape, _| {
                if meets(shape) {
                    hits.add(obstacle);
                }
            });
        }
        hits
    }
}
