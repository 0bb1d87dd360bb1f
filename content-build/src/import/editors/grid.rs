//! Builds a level's grid from a layer of an editor's level.

use glam::DVec2;
use precast_core::pack::Cells;
use precast_core::pack::blobs::{Data, GridBlob, LooseTile, Tiling};

use super::element::Element;
use super::scene::Units;
use crate::diagnostics::Code;

/// A grid that is being filled. Its lengths are in pixels.
pub(super) struct GridBuilder {
    top_left: DVec2,
    cell_size: DVec2,
    size: [usize; 2],
    units: Units,
    /// The cells, from the top row down. A layer of an infinite map has `drawn` in their place.
    pub cells: Vec<u32>,
    /// The column, the row from the top and the value of each cell of its chunks. The last of any place counts.
    pub drawn: Option<Vec<[u32; 3]>>,
    /// The tiles that do not fit in a cell, because they are stacked, offset or translucent.
    loose: Vec<LooseTile>,
    /// The cells that a loose tile covers, so that a later tile is not drawn beneath it.
    covered: foldhash::HashSet<usize>,
}

impl GridBuilder {
    /// `in_chunks` is how many cells the chunks have, for a layer of an infinite map.
    pub fn new(
        (top_left, cell_size): (DVec2, DVec2),
        size: [usize; 2],
        in_chunks: Option<usize>,
        units: Units,
        layer: Element<'_>,
    ) -> Option<Self> {
        let size = if size.contains(&0) { [0; 2] } else { size };
        let area = size[0].saturating_mul(size[1]);
        let count =
            in_chunks.map_or(area, |cells| cells.max(area.min(Cells::ALWAYS_DENSE as usize)));
        layer.context.trace(|traced| traced.cells = traced.cells.saturating_add(count));
        if !layer.context.build.take_cells(count, size, layer.place()) {
            layer.context.faults.borrow_mut().suppress();
            return None;
        } else if size.iter().any(|&cells| u32::try_from(cells).is_err()) {
            return layer.refuse(Code::OutOfRange, "this layer's chunks lie too far apart", "");
        }
        let cells = vec![0; if in_chunks.is_some() { 0 } else { area }];
        let drawn = in_chunks.map(|_| Vec::new());
        let covered = Default::default();
        let builder =
            Self { top_left, cell_size, size, units, cells, drawn, loose: Vec::new(), covered };
        let reach = units.size(top_left.abs() + builder.extent() + cell_size) * 2.0;
        if !reach.as_vec2().is_finite() || units.size(cell_size).as_vec2().min_element() <= 0.0 {
            let message = "this layer's size does not fit a 32-bit number";
            return layer.refuse(Code::OutOfRange, message, "change `pixels_per_unit`");
        }
        Some(builder)
    }

    fn extent(&self) -> DVec2 {
        DVec2::from(self.size.map(|cells| cells as f64)) * self.cell_size
    }

    /// Adds a tile on top of those so far. `corner` is the tile's top left corner, relative to the
    /// grid's.
    pub fn place(&mut self, corner: DVec2, cell: u32, opacity: f64) {
        let at = corner / self.cell_size;
        let [width, height] = self.size;
        let index = |at: DVec2| {
            let is_inside = at.min_element() >= 0.0 && at.x < width as f64 && at.y < height as f64;
            is_inside.then(|| at.y as usize * width + at.x as usize)
        };
        match index(at).filter(|_| at == at.floor() && opacity >= 1.0) {
            Some(index) if self.cells[index] == 0 && !self.covered.contains(&index) => {
                self.cells[index] = cell
            }
            _ => {
                let (low, high) = (at.floor(), at.ceil());
                let corners = [low, high, low.with_x(high.x), low.with_y(high.y)];
                self.covered.extend(corners.into_iter().filter_map(index));
                let corner = self.units.point(self.top_left + corner + self.cell_size * DVec2::Y);
                self.loose.push(LooseTile {
                    corner: corner.as_vec2().into(),
                    cell,
                    opacity: opacity.clamp(0.0, 1.0) as f32,
                });
            }
        }
    }

    /// Adds the grid to a level's `grids`, in id order, and returns its id. If its name is taken, a number is added to it.
    pub fn finish(
        mut self,
        name: &str,
        tiling: Option<Tiling>,
        grids: &mut Vec<GridBlob>,
    ) -> String {
        let place_of = |id: &str| grids.binary_search_by(|grid| grid.id.as_str().cmp(id)).err();
        let mut id = name.to_owned();
        let mut number = 1;
        let at = loop {
            match place_of(&id) {
                Some(at) => break at,
                None => number += 1,
            }
            id = format!("{name} ({number})");
        };
        let drawn = self.drawn_cells();
        let rows = self.cells.rchunks(self.size[0].max(1)).map(bytemuck::cast_slice::<u32, u8>);
        let grid = GridBlob {
            id: id.clone(),
            origin: self.units.point(self.top_left + self.extent() * DVec2::Y).as_vec2().into(),
            cell_size: self.units.size(self.cell_size).as_vec2().into(),
            width: self.size[0] as u32,
            height: self.size[1] as u32,
            cells: drawn.unwrap_or_else(|| Data(Vec::from_iter(rows).concat())),
            tiling: tiling.map(|tiling| Tiling {
                loose: Data(bytemuck::cast_slice(&self.loose).to_vec()),
                ..tiling
            }),
        };
        grids.insert(at, grid);
        id
    }

    fn drawn_cells(&mut self) -> Option<Data> {
        let size = self.size.map(|cells| cells as u32);
        let mut cells = self.drawn.take()?;
        cells.reverse();
        cells.iter_mut().for_each(|[_, y, _]| *y = size[1] - 1 - *y);
        cells.sort_by_key(|&[x, y, _]| [y, x]);
        cells.dedup_by_key(|&mut [x, y, _]| [x, y]);
        cells.retain(|&[_, _, cell]| cell != 0);
        Some(Cells::write(&cells, size, true))
    }
}
