//! The sorts of obstacle, and how to find those near an area.

use std::ops::Range;

use glam::Vec2;
use precast_core::catalog::{Grid, StaticBox};
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::Entity;

use super::Surface;
use super::radix::Sorter;
use super::ruler::Spread;
use super::scene::Scene;
use super::shape::{Area, Shape};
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

/// A level's static boxes, ready for queries.
pub(crate) struct Walls(Strips);

impl Walls {
    pub async fn new(boxes: &[StaticBox], budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let area = |index: usize| {
            let Area { min, max } = Area::around(boxes[index].center, boxes[index].half_extent);
            Area { min: min.max(Vec2::MIN), max: max.min(Vec2::MAX) }
        };
        let mut strips = Strips::new(boxes.len(), budget).await?;
        let kept = budget.reserved();
        let mut sorter = Sorter::new(Strips::entries(boxes.len()), budget).await?;
        let mut spread = Spread::NONE;
        let measure = |rows: Range<usize>| spread = rows.map(area).fold(spread, Spread::with);
        budget.rows(boxes.len(), size_of::<StaticBox>(), measure).await;
        strips.fill(boxes.len(), spread, area, &mut sorter, budget).await;
        budget.release(budget.reserved() - kept);
        Ok(Self(strips))
    }
}

#[derive(Clone, Copy)]
pub(super) enum Sort<'a> {
    Bodies(&'a Scene),
    Boxes(&'a Walls, Surface),
    Tiles(usize, Grid<'a>, fn(u32) -> Surface),
}

/// The obstacles of one sort in one instance.
#[derive(Clone, Copy)]
pub(super) struct Layer<'a> {
    pub sort: Sort<'a>,
    pub instance: InstanceId,
    pub offset: Vec2,
}

impl Layer<'_> {
    /// Visits at least every obstacle on one of the channels of `mask` that overlaps or touches `area`.
    #[inline]
    pub fn near(self, area: Area, mask: u32, mut visit: impl FnMut(Obstacle, Shape, Surface)) {
        let Self { sort, instance, offset } = self;
        let local = area.moved(-offset);
        let area = if offset == Vec2::ZERO {
            area
        } else {
            local.grown(local.tolerance().max(area.tolerance()))
        };
        let mut visit = |obstacle, core: Area, radius, surface: Surface| {
            if surface.channels & mask != 0 {
                visit(obstacle, Shape { core: core.moved(offset), radius }, surface);
            }
        };
        match sort {
            Sort::Bodies(scene) => scene.body_strips.query(area, |index, _| {
                let body = scene.bodies.get(index);
                visit(
                    Obstacle::Body(body.entity),
                    body.shape.core,
                    body.shape.radius,
                    body.surface,
                );
            }),
            Sort::Boxes(walls, surface) => {
                walls.0.query(area, |index, core| {
                    visit(Obstacle::Box { instance, index }, core, 0.0, surface)
                });
            }
            Sort::Tiles(index, grid, surface) => {
                let [columns, rows] = cells_near(grid, area);
                for (x, y) in rows.flat_map(|y| columns.clone().map(move |x| (x, y))) {
                    if let cell @ 1.. = grid.cell(x, y) {
                        let tile =
                            Obstacle::Tile { instance, grid: index, y: y as u32, x: x as u32 };
                        let bounds = grid.cell_bounds(x, y);
                        visit(tile, Area { min: bounds.min, max: bounds.max }, 0.0, surface(cell));
                    }
                }
            }
        }
    }

    /// The area that it covers, and a length over which a query meets few obstacles.
    pub fn extent(self) -> (Area, f32) {
        let (area, grain) = match self.sort {
            Sort::Bodies(Scene { body_strips: strips, .. }) | Sort::Boxes(Walls(strips), _) => {
                (strips.extent, strips.grain())
            }
            Sort::Tiles(_, grid, _) => (grid_area(grid), 4.0 * grid.cell_size().max_element()),
        };
        (area.moved(self.offset), grain)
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

#[cfg(test)]
mod tests {
    use precast_core::memory::budget::finish;

    use super::*;

    #[test]
    fn walls_are_charged_only_for_the_memory_that_they_keep() {
        let mut for_walls = Budget::unlimited();
        let mut for_strips = Budget::unlimited();
        finish(Walls::new(&[], &mut for_walls)).unwrap();
        finish(Strips::new(0, &mut for_strips)).unwrap();
        assert_eq!(for_walls.reserved(), for_strips.reserved());
    }
}
