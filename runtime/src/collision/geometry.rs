//! What a level has that collides, static boxes and tiles, and how to find those near an AABB or a path.

use std::ops::Range;

use glam::Vec2;
use precast_core::catalog::{Grid, Level, StaticBox, TileInfo};
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::schema::identity::InstanceId;
use precast_core::schema::plain::{Entity, LevelId};
use precast_core::storage::{CellReader, Instance};

use super::path::Path;
use super::shape::{Aabb, Shape, Surface};
use super::sort::SortKeys;
use super::tree::{ANY, Entry, Tree};
use crate::grids::LiveView;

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
    /// A cell of the grid at this index of an instance's [`Level::grids`](crate::Level::grids), or for the world's own
    /// level, of [`World::grids`](crate::World::grids).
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

/// Gives the static boxes and the grids of each level that a world has prepared.
pub(crate) trait StaticGeometry: Sync {
    fn static_boxes(&self, level: LevelId) -> Option<&StaticBoxes>;
    fn level(&self, level: LevelId) -> Option<Level<'_>>;
}

/// The index of a level's static boxes, which its copies share.
pub(crate) struct StaticBoxes(Tree);

impl StaticBoxes {
    pub async fn new(boxes: &[StaticBox], budget: &mut Budget<'_>) -> Result<Self, OutOfMemory> {
        let entry = |index: usize| {
            let aabb = Aabb::around(boxes[index].center, boxes[index].half_extent);
            Entry { aabb: aabb.within(Aabb::FINITE), tags: ANY, item: index as u32 }
        };
        let mut tree = Tree::new(boxes.len(), 0, budget).await?;
        let kept = budget.reserved();
        let mut keys = SortKeys::new(boxes.len(), budget).await?;
        keys.keys.iter_mut().zip(0..).for_each(|(key, index)| *key = index);
        tree.build(boxes.len(), entry, &mut keys, budget).await;
        budget.release(budget.reserved() - kept);
        Ok(Self(tree))
    }
}

/// A grid whose cells are obstacles.
#[derive(Clone, Copy)]
pub(super) struct Tiles {
    pub grid: &'static str,
    pub surface: TileSurface,
}

/// How a game gives the surface of a cell.
#[derive(Clone, Copy)]
pub(super) enum TileSurface {
    ByValue(fn(u32) -> Surface),
    ByInfo(fn(TileInfo<'_>) -> Surface),
    Listed(&'static [Surface]),
}

/// The surfaces that a game gives to what levels have.
#[derive(Clone)]
pub(super) struct Surfaces {
    pub boxes: Surface,
    pub tiles: Vec<Tiles>,
}

/// The static boxes and the tiles of one copy of a level.
#[derive(Clone, Copy)]
pub(super) struct Geometry<'a> {
    pub surfaces: &'a Surfaces,
    pub levels: &'a dyn StaticGeometry,
    /// Empty for all but the world's own level.
    pub live: LiveView<'a>,
    pub instance: Instance,
}

impl<'a> Geometry<'a> {
    fn offset(self) -> Vec2 {
        self.instance.offset.truncate()
    }

    fn boxes(self, mask: u32) -> Option<&'a Tree> {
        let is_met = self.surfaces.boxes.channels & mask != 0;
        is_met.then(|| self.levels.static_boxes(self.instance.level)).flatten().map(|it| &it.0)
    }

    #[inline]
    fn grids(self) -> impl Iterator<Item = TileGrid<'a>> {
        let tiles = &self.surfaces.tiles;
        let level = (!tiles.is_empty()).then(|| self.levels.level(self.instance.level));
        let grids =
            level.flatten().into_iter().flat_map(move |level| self.live.grids(level).enumerate());
        grids.filter_map(move |(index, (grid, start))| {
            let surface = tiles.iter().rfind(|tiles| tiles.grid == grid.id())?.surface;
            let live = start.map(|start| (self.live.cells, start));
            Some(TileGrid { grid, live, index, surface, instance: self.instance })
        })
    }

    /// An AABB that holds all of it, if there is anything.
    pub fn bounds(self) -> Option<Aabb> {
        let boxes = self.boxes(u32::MAX).map(|tree| tree.root_entry().aabb);
        let local = self.grids().map(|it| grid_aabb(it.grid)).chain(boxes).reduce(Aabb::union)?;
        Some(local.moved(self.offset()).within(Aabb::FINITE))
    }

    #[inline]
    fn visit_box(self, entry: Entry, visit: &mut impl FnMut(Obstacle, Shape, Surface)) {
        let obstacle = Obstacle::Box { instance: self.instance.id, index: entry.item as usize };
        let shape = Shape { core: entry.aabb.moved(self.offset()), radius: 0.0 };
        visit(obstacle, shape, self.surfaces.boxes);
    }

    /// Visits at least every obstacle on one of the channels of `mask` that overlaps or touches `aabb`. The order
    /// depends on the level alone.
    #[inline]
    pub fn near(self, aabb: Aabb, mask: u32, visit: &mut impl FnMut(Obstacle, Shape, Surface)) {
        let local = aabb.moved(-self.offset());
        let aabb = if self.offset() == Vec2::ZERO {
            aabb
        } else {
            local.grown(local.tolerance().max(aabb.tolerance()))
        };
        if let Some(boxes) = self.boxes(mask) {
            boxes.near(aabb, ANY, &mut |entry| self.visit_box(entry, visit));
        }
        for tiles in self.grids() {
            let [columns, rows] = cells_near(tiles.grid, aabb);
            for y in rows {
                columns.clone().for_each(|x| _ = tiles.visit(x, y, mask, visit));
            }
        }
    }

    /// As `near`, for the static boxes on a path.
    pub fn boxes_along(
        self,
        path: &Path<'_>,
        mask: u32,
        visit: &mut impl FnMut(Obstacle, Shape, Surface),
    ) {
        if let Some(boxes) = self.boxes(mask) {
            boxes.along(&path.seen_from(self.offset()), ANY, &mut |it| self.visit_box(it, visit));
        }
    }

    /// As `near`, for the tiles on a path. It goes a row at a time, from the path's start.
    pub fn tiles_along(
        self,
        path: &Path<'_>,
        mask: u32,
        visit: &mut impl FnMut(Obstacle, Shape, Surface),
    ) {
        let path = path.seen_from(self.offset());
        for tiles @ TileGrid { grid, .. } in self.grids() {
            let whole = grid_aabb(grid);
            let cells_in = |aabb: Aabb, axis: usize| {
                path.bounds_in(aabb).map_or(0..0, |bounds| cells_near(grid, bounds)[axis].clone())
            };
            walk(
                path.line.by.y,
                || cells_in(whole, 1),
                |y| {
                    let min = grid.cell_bounds(0, y).min;
                    let row = Aabb { min, max: grid.cell_bounds(grid.width() - 1, y).max };
                    walk(path.line.by.x, || cells_in(row, 0), |x| tiles.visit(x, y, mask, visit))
                },
            );
        }
    }
}

/// Visits a range in the direction of `sign`, and asks for the range again whenever a visit has met something. Returns
/// whether any did.
#[inline]
fn walk(sign: f64, range: impl Fn() -> Range<usize>, mut visit: impl FnMut(usize) -> bool) -> bool {
    let mut left = range();
    let mut has_met = false;
    while let Some(at) = if sign < 0.0 { left.next_back() } else { left.next() } {
        if visit(at) {
            let now = range();
            left = left.start.max(now.start)..left.end.min(now.end);
            has_met = true;
        }
    }
    has_met
}

/// One of an instance's grids, with its index in the level and the surface of each value of a cell.
#[derive(Clone, Copy)]
struct TileGrid<'a> {
    grid: Grid<'a>,
    /// If it is live, the cells to read in place of its own, and where those start.
    live: Option<(CellReader<'a>, usize)>,
    index: usize,
    surface: TileSurface,
    instance: Instance,
}

impl TileGrid<'_> {
    /// Visits a cell if it is on the channels of `mask`, and returns whether it is.
    #[inline]
    fn visit(
        self,
        x: usize,
        y: usize,
        mask: u32,
        visit: &mut impl FnMut(Obstacle, Shape, Surface),
    ) -> bool {
        let Self { grid, live, index, surface, instance } = self;
        let cell = match live {
            Some((cells, start)) => cells.get(start + y * grid.width() + x),
            None => grid.cell(x, y),
        };
        let surface = match (cell, surface) {
            (0, _) => Surface::NONE,
            (_, TileSurface::ByValue(surface)) => surface(cell),
            (_, TileSurface::ByInfo(surface)) => surface_by_info(grid, cell, surface),
            (_, TileSurface::Listed(all)) => {
                all.get(cell as usize).or(all.last()).copied().unwrap_or(Surface::SOLID)
            }
        };
        if surface.channels & mask == 0 {
            return false;
        }
        let tile = Obstacle::Tile { instance: instance.id, grid: index, y: y as u32, x: x as u32 };
        let bounds = grid.cell_bounds(x, y);
        let core = Aabb { min: bounds.min, max: bounds.max }.moved(instance.offset.truncate());
        visit(tile, Shape { core, radius: 0.0 }, surface);
        true
    }
}

/// It stays out of line, so that the loop over cells is as small for games that do not use it.
#[inline(never)]
fn surface_by_info(grid: Grid<'_>, cell: u32, surface: fn(TileInfo<'_>) -> Surface) -> Surface {
    surface(grid.info(cell))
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
        let mut for_tree = Budget::unlimited();
        let boxes = [bytemuck::Zeroable::zeroed(); 100];
        finish(StaticBoxes::new(&boxes, &mut for_boxes)).unwrap();
        finish(Tree::new(100, 0, &mut for_tree)).unwrap();
        assert_eq!(for_boxes.reserved(), for_tree.reserved());
    }
}
