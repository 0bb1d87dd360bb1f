//! The world from above: a point for each entity that there is room to show, and the cells of a grid.

use std::ops::Range;

use glam::{Vec2, Vec3Swizzles};
use precast_core::catalog::Bounds;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;

use super::json::{count, object};
use super::scan::Scan;
use crate::world::World;

/// The most points, or cells, along one side of the map.
const SIDE: usize = 160;

/// Which two axes the map shows.
#[derive(Clone, Copy)]
pub(super) struct Plane {
    /// X and Z, as for a game in which Y is up.
    pub shows_z: bool,
}

impl Plane {
    /// Each of some rows that has a finite position, and that position.
    fn points(
        self,
        world: &World,
        table: usize,
        rows: Range<usize>,
    ) -> impl Iterator<Item = (usize, Vec2)> {
        let position = world.state.store.position_by_row(table);
        let rows = rows.map_while(move |row| Some((row, position.as_ref()?(row))));
        let points = rows.map(move |(row, at)| (row, if self.shows_z { at.xz() } else { at.xy() }));
        points.filter(|(_, at)| at.is_finite())
    }
}

/// Finds the bounds of all the positions.
pub(super) struct Extent {
    pub plane: Plane,
    pub bounds: Option<Bounds>,
}

impl Scan for Extent {
    fn visit(&mut self, world: &World, table: usize, rows: Range<usize>) {
        for (_, at) in self.plane.points(world, table, rows) {
            let Bounds { min, max } = self.bounds.unwrap_or(Bounds { min: at, max: at });
            self.bounds = Some(Bounds { min: min.min(at), max: max.max(at) });
        }
    }
}

#[derive(Clone, Copy)]
struct Point {
    at: Vec2,
    entity: Entity,
    table: usize,
}

/// Gathers the positions that are in view. Where there are too many, one in each square stands for the others, and a rare
/// kind goes before a common one.
pub(super) struct Points {
    plane: Plane,
    view: Bounds,
    total: usize,
    /// The first points, up to as many as there are squares.
    first: Vec<Point>,
    /// For each square its point, and apart from that, to stay in the cache, the length of that point's table.
    squares: Vec<Option<Point>>,
    crowds: Vec<u32>,
}

impl Scan for Points {
    fn visit(&mut self, world: &World, table: usize, rows: Range<usize>) {
        let Bounds { min, max } = self.view;
        let scale = (SIDE - 1) as f32 / (max - min).max_element().max(f32::MIN_POSITIVE);
        let entities = world.entities();
        let crowd = entities.table_lengths().nth(table).unwrap_or(0) as u32;
        let points = self.plane.points(world, table, rows);
        for (row, at) in points.filter(|(_, at)| at.cmpge(min).all() && at.cmple(max).all()) {
            let point = || entities.in_row(table, row).map(|entity| Point { at, entity, table });
            let [x, y] = ((at - min) * scale).to_array().map(|it| (it as usize).min(SIDE - 1));
            let square = y * SIDE + x;
            if crowd < self.crowds[square] {
                self.crowds[square] = crowd;
                self.squares[square] = point();
            }
            if self.total < SIDE * SIDE {
                self.first.extend(point());
            }
            self.total += 1;
        }
    }
}

impl Points {
    pub fn new(plane: Plane, view: Bounds) -> Self {
        let squares = vec![None; SIDE * SIDE];
        Self {
            plane,
            view,
            total: 0,
            first: Vec::new(),
            crowds: vec![u32::MAX; squares.len()],
            squares,
        }
    }

    /// The bounds, and for each point its X, Y, table, slot and generation.
    pub fn finish(self) -> Value {
        let Self { view: Bounds { min, max }, total, first, squares, .. } = self;
        let shown =
            if total == first.len() { first } else { squares.into_iter().flatten().collect() };
        let points = shown.into_iter().map(|Point { at, entity, table }| {
            let [slot, generation] = entity.parts().map(Value::from);
            Value::list([at.x.into(), at.y.into(), count(table), slot, generation])
        });
        object! {
            bounds: Value::list([min.x, min.y, max.x, max.y]),
            total: count(total),
            points: Value::list(points),
        }
    }
}

/// The cells of a grid that are in view, a row at a time. Of a large one it takes every `stride`th.
pub(super) fn cells(world: &World, id: &str, view: Option<Bounds>) -> Option<Value> {
    let grid = world.grid(id)?;
    let size = Vec2::new(grid.width() as f32, grid.height() as f32);
    let cell = |at: Vec2| ((at - grid.origin()) / grid.cell_size()).max(Vec2::ZERO).min(size);
    let (first, end) = view.map_or((Vec2::ZERO, size), |it| (cell(it.min), cell(it.max).ceil()));
    let stride = ((end - first).max_element() as usize).div_ceil(2 * SIDE).max(1);
    let [columns, rows] =
        [0, 1].map(|axis| (first[axis] as usize..end[axis] as usize).step_by(stride));
    let cells = rows.flat_map(|y| columns.clone().map(move |x| grid.cell(x, y)));
    Some(object! {
        origin: grid.origin(),
        cell_size: grid.cell_size(),
        size: size,
        first: first.floor(),
        columns: count(columns.len()),
        stride: count(stride),
        cells: Value::list(cells),
    })
}
