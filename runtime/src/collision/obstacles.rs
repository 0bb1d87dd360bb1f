//! The three sorts of obstacle, and how to find those near an AABB.

use std::ops::Range;

use glam::Vec2;
use precast_core::catalog::{Grid, StaticBox};
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::Entity;

use super::bodies::Body;
use super::quantizer::Distribution;
use super::radix::Sorter;
use super::scene::Scene;
use super::shape::{Aabb, Shape, Surface};
use super::strips::Strips;

/// Something that a query met. Its order is that of results, and settles ties: bodies, boxes, then tiles.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Obstacle {
    /// An entity's body. The entity may have been despawned since the last pass.
    Body(Entity),
    /// The static box at this index of an instance's [`Level::boxes`](crate::Level::boxes).
    Box {
        /// The copy of the level.
        instance: InstanceId,
        /// Among the boxes.
        index: usize,
    },
    /// A cell of the grid at this index of an instance's [`Level::grids`](crate::Level::grids).
    Tile {
        /// The copy of the level.
        instance: InstanceId,
        /// Among the grids.
        grid: usize,
        /// The row.
        y: u32,
        /// The column.
        x: u32,
    },
}

/// A level's static boxes, sorted into strips for queries.
pub(crate) struct StaticBoxes(Strips);

impl StaticBoxes {
    pub async fn new(boxes: &[StaticBox], budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let aabb = |index: usize| {
            let Aabb { min, max } = Aabb::around(boxes[index].center, boxes[index].half_extent);
            Aabb { min: min.max(Vec2::MIN), max: max.min(Vec2::MAX) }
        };
        let mut strips = Strips::new(boxes.len(), budget).await?;
        let kept = budget.reserved();
        let mut sorter = Sorter::new(Strips::entries(boxes.len()), budget).await?;
        let mut distribution = Distribution::NONE;
        let measure = |rows: Range<usize>| {
            distribution = rows.map(aabb).fold(distribution, Distribution::with)
        };
        budget.rows(boxes.len(), size_of::<StaticBox>(), measure).await;
        strips.fill(boxes.len(), distribution, aabb, &mut sorter, budget).await;
        budget.release(budget.reserved() - kept);
        Ok(Self(strips))
    }
}

/// The obstacles of an `ObstacleSet`.
#[derive(Clone, Copy)]
pub(super) enum Members<'a> {
    Bodies(&'a Scene),
    Boxes(&'a StaticBoxes, Surface),
    /// A grid's index in its level, the grid, and the surface of each value of a cell.
    Tiles(usize, Grid<'a>, fn(u32) -> Surface),
}

/// One sort of obstacle in one copy of a level, which lies at `offset`.
#[derive(Clone, Copy)]
pub(super) struct ObstacleSet<'a> {
    pub members: Members<'a>,
    pub instance: InstanceId,
    pub offset: Vec2,
}

impl ObstacleSet<'_> {
    /// Visits at least every obstacle on one of the channels of `mask` that overlaps or touches `aabb`.
    #[inline]
    pub fn near(self, aabb: Aabb, mask: u32, mut visit: impl FnMut(Obstacle, Shape, Surface)) {
        let Self { members, instance, offset } = self;
        let local = aabb.moved(-offset);
        let aabb = if offset == Vec2::ZERO {
            aabb
        } else {
            local.grown(local.tolerance().max(aabb.tolerance()))
        };
        let mut visit = |obstacle, core: Aabb, radius, surface: Surface| {
            if surface.channels & mask != 0 {
                visit(obstacle, Shape { core: core.moved(offset), radius }, surface);
            }
        };
        match members {
            Members::Bodies(scene) => scene.body_strips.query(aabb, |index, _| {
                let Body { entity, shape, surface, .. } = scene.bodies.get(index);
                visit(Obstacle::Body(entity), shape.core, shape.radius, surface);
            }),
            Members::Boxes(static_boxes, surface) => {
                static_boxes.0.query(aabb, |index, core| {
                    visit(Obstacle::Box { instance, index }, core, 0.0, surface)
                });
            }
            Members::Tiles(index, grid, surface) => {
                let [columns, rows] = cells_near(grid, aabb);
                for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                    if let cell @ 1.. = grid.cell(x, y) {
                        let tile =
                            Obstacle::Tile { instance, grid: index, y: y as u32, x: x as u32 };
                        let bounds = grid.cell_bounds(x, y);
                        visit(tile, Aabb { min: bounds.min, max: bounds.max }, 0.0, surface(cell));
                    }
                }
            }
        }
    }

    /// The AABB of the whole set, and a length over which a query meets few obstacles.
    pub fn extent(self) -> (Aabb, f32) {
        let (aabb, step) = match self.members {
            Members::Bodies(Scene { body_strips: strips, .. })
            | Members::Boxes(StaticBoxes(strips), _) => (strips.extent, strips.step()),
            Members::Tiles(_, grid, _) => (grid_aabb(grid), 4.0 * grid.cell_size().max_element()),
        };
        (aabb.moved(self.offset), step)
    }
}

fn grid_aabb(grid: Grid<'_>) -> Aabb {
    Aabb { min: grid.origin(), max: grid.cell_bounds(grid.width(), grid.height()).min }
}

fn cells_near(grid: Grid<'_>, aabb: Aabb) -> [Range<usize>; 2] {
    let aabb = aabb.grown(grid_aabb(grid).tolerance());
    let [low, high] =
        [aabb.min, aabb.max].map(|corner| (corner - grid.origin()) / grid.cell_size());
    [(0, grid.width()), (1, grid.height())]
        .map(|(axis, cells)| low[axis] as usize..((high[axis] + 1.0) as usize).min(cells))
}

#[cfg(test)]
mod tests {
    use precast_core::memory::budget::finish;

    use super::*;

    #[test]
    fn static_boxes_are_charged_only_for_the_memory_that_they_keep() {
        let mut for_boxes = Budget::unlimited();
        let mut for_strips = Budget::unlimited();
        finish(StaticBoxes::new(&[], &mut for_boxes)).unwrap();
        finish(Strips::new(0, &mut for_strips)).unwrap();
        assert_eq!(for_boxes.reserved(), for_strips.reserved());
    }
}
