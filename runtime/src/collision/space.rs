//! Asks a world's collision what is where.

use std::ops::{Deref, Range};

use glam::Vec2;
use precast_core::catalog::{Grid, Level};
use precast_core::plain::Entity;

use super::scene::{Scene, area_of};
use super::shape::{Area, Shape};
use super::strips::Strips;
use super::{Collider, Contact, Surface, Tiles};

/// Something that a query met. Its order is that of results, and settles ties: bodies, boxes, then tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Obstacle {
    /// An entity's body. The entity may have been despawned since the last pass.
    Body(Entity),
    /// The static box at this index of [`Level::boxes`].
    Box(usize),
    /// A cell of a grid.
    #[allow(missing_docs)]
    Tile {
        /// Its place among [`Level::grids`].
        grid: usize,
        y: u32,
        x: u32,
    },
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
        let (at, kept) =
            (self.partition_point(|known| *known <= obstacle), (self.len() + 1).min(N));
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

/// One sort of obstacle.
#[derive(Clone, Copy)]
pub(super) enum Layer<'a> {
    Bodies(&'a Scene),
    Boxes(&'a Scene, Level<'a>),
    Tiles(usize, Grid<'a>, fn(u32) -> Surface),
}

impl Layer<'_> {
    /// Visits at least every obstacle on one of the channels of `mask` that overlaps or touches `area`.
    #[inline]
    pub fn near(self, area: Area, mask: u32, mut visit: impl FnMut(Obstacle, Shape, Surface)) {
        let mut visit = |obstacle, shape, surface: Surface| {
            if surface.channels & mask != 0 {
                visit(obstacle, shape, surface);
            }
        };
        match self {
            Self::Bodies(scene) => scene.body_strips.query(area, |index| {
                let body = &scene.bodies[index];
                visit(Obstacle::Body(body.entity), body.shape, body.surface);
            }),
            Self::Boxes(scene, level) => scene.box_strips.query(area, |index| {
                visit(
                    Obstacle::Box(index),
                    Shape { core: area_of(level.boxes()[index]), radius: 0.0 },
                    scene.box_surface,
                );
            }),
            Self::Tiles(index, grid, surface) => {
                let [columns, rows] = cells_near(grid, area);
                for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                    if let cell @ 1.. = grid.cell(x, y) {
                        let (bounds, tile) = (
                            grid.cell_bounds(x, y),
                            Obstacle::Tile { grid: index, y: y as u32, x: x as u32 },
                        );
                        visit(
                            tile,
                            Shape { core: Area { min: bounds.min, max: bounds.max }, radius: 0.0 },
                            surface(cell),
                        );
                    }
                }
            }
        }
    }

    /// The area that it covers, and a length over which a query meets few obstacles.
    pub fn extent(self) -> (Area, f32) {
        let of = |strips: &Strips| (strips.extent, strips.grain());
        match self {
            Self::Bodies(scene) => of(&scene.body_strips),
            Self::Boxes(scene, _) => of(&scene.box_strips),
            Self::Tiles(_, grid, _) => (grid_area(grid), 4.0 * grid.cell_size().max_element()),
        }
    }
}

fn grid_area(grid: Grid<'_>) -> Area {
    Area { min: grid.origin(), max: grid.cell_bounds(grid.width(), grid.height()).min }
}

fn cells_near(grid: Grid<'_>, area: Area) -> [Range<usize>; 2] {
    let area = area.grown(grid_area(grid).tolerance());
    let [low, high] =
        [area.min, area.max].map(|corner| (corner - grid.origin()) / grid.cell_size());
    [(0, grid.width()), (1, grid.height())]
        .map(|(axis, cells)| low[axis] as usize..((high[axis] + 1.0) as usize).min(cells))
}

/// A world's static geometry, and its bodies as of the last collision pass. No query allocates, and
/// any number can run at once.
///
/// Each query panics unless the game or its mode declares [`collision`](crate::Game::collision).
#[derive(Clone, Copy)]
pub struct Space<'a> {
    scene: Option<&'a Scene>,
    level: Level<'a>,
}

impl<'a> Space<'a> {
    #[inline]
    pub(crate) fn new(scene: Option<&'a Scene>, level: Level<'a>) -> Self {
        Self { scene, level }
    }

    #[inline]
    #[track_caller]
    fn scene(self) -> &'a Scene {
        self.scene.expect("the game has no collision; add `.collision(...)` to its `Game`")
    }

    #[inline]
    #[track_caller]
    pub(super) fn layers(self) -> impl Iterator<Item = Layer<'a>> {
        let (scene, level) = (self.scene(), self.level);
        let tiles = scene.grids.iter().filter_map(move |&(at, Tiles { surface, .. })| {
            Some(Layer::Tiles(at, level.grids().nth(at)?, surface))
        });
        [Layer::Bodies(scene), Layer::Boxes(scene, level)].into_iter().chain(tiles)
    }

    /// Every pair of bodies that overlap, in order. Shapes that only touch do not.
    #[track_caller]
    pub fn contacts(self) -> &'a [Contact] {
        &self.scene().contacts
    }

    /// The pairs that began to overlap in this tick's pass, in order. Before the pass there are none.
    #[track_caller]
    pub fn began(self) -> &'a [Contact] {
        &self.scene().began
    }

    /// The pairs that ceased to overlap in this tick's pass, by moving apart or by a despawn.
    #[track_caller]
    pub fn ended(self) -> &'a [Contact] {
        &self.scene().ended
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
        let mut hits = Hits { first: [Obstacle::Box(0); N], total: 0 };
        for (layer, area) in self.layers().filter_map(|layer| Some((layer, area?))) {
            layer.near(area, mask, |obstacle, shape, _| {
                if meets(shape) {
                    hits.add(obstacle);
                }
            });
        }
        hits
    }
}
