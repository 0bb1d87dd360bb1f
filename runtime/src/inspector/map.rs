//! The world from above: a point for each entity that there is room to show, and the cells of a grid.

use std::collections::HashMap;

use glam::{Vec2, Vec3Swizzles};
use precast_core::catalog::Bounds;
use precast_core::schema::plain::Entity;
use precast_core::schema::value::Value;

use super::json::{count, object};
use super::scan::Scan;
use crate::world::World;

/// The most points, or cells, along one side of the map.
const SIDE: usize = 160;

/// Gathers the positions that are in view.
pub(super) struct Points {
    /// `None` for all that there is.
    view: Option<Bounds>,
    /// Whether the map shows X and Z, as for a game in which Y is up.
    shows_z: bool,
    /// The entities of each table. A vector for each batch spares a live game the copies of a growing one.
    batches: Vec<(usize, Vec<(Entity, Vec2)>)>,
}

impl Scan for Points {
    fn visit(&mut self, world: &World, table: usize, entities: impl Iterator<Item = Entity>) {
        let position = world.state.store.position_reader();
        let points = entities.filter_map(|entity| {
            let at = position(entity).map(|at| if self.shows_z { at.xz() } else { at.xy() })?;
            let is_in = |view: Bounds| at.cmpge(view.min).all() && at.cmple(view.max).all();
            (at.is_finite() && self.view.is_none_or(is_in)).then_some((entity, at))
        });
        let points = points.collect();
        self.batches.push((table, points));
    }
}

impl Points {
    pub fn new(view: Option<Bounds>, shows_z: bool) -> Self {
        Self { view, shows_z, batches: Vec::new() }
    }

    /// The bounds, and for each point its X, Y, table, slot and generation. Where points crowd, one stands for its
    /// neighbours, and a rare kind goes before a common one.
    pub fn finish(mut self) -> Value {
        let all = self.batches.iter().flat_map(|(_, points)| points).map(|&(_, at)| (at, at));
        let around = all.reduce(|(min, max), (at, _)| (min.min(at), max.max(at)));
        let (min, max) = self.view.map(|it| (it.min, it.max)).or(around).unwrap_or_default();
        let mut counts = HashMap::<usize, usize>::new();
        self.batches.iter().for_each(|(table, it)| *counts.entry(*table).or_default() += it.len());
        self.batches.sort_by_key(|(table, _)| counts[table]);
        let total: usize = counts.values().sum();

        let scale = (SIDE - 1) as f32 / (max - min).max_element().max(f32::MIN_POSITIVE);
        let mut is_taken = vec![false; SIDE * SIDE];
        let mut shown = Vec::new();
        for (table, points) in &self.batches {
            for &(entity, at) in points {
                let [x, y] = ((at - min) * scale).to_array().map(|it| (it as usize).min(SIDE - 1));
                if !std::mem::replace(&mut is_taken[y * SIDE + x], true) || total <= SIDE * SIDE {
                    let [slot, generation] = entity.parts().map(Value::from);
                    shown.push(Value::list([
                        at.x.into(),
                        at.y.into(),
                        count(*table),
                        slot,
                        generation,
                    ]));
                }
            }
        }
        object! { bounds: Value::list([min.x, min.y, max.x, max.y]), total: count(total), points: Value::List(shown) }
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
