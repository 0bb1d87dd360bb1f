//! Sets the cells that a patch gives, in a grid that an update may have resized or given other tile numbers.

use std::collections::BTreeMap;

use glam::Vec2;

use crate::convert::{ConvertError, INVALID};
use crate::pack::Cells;
use crate::pack::blobs::{GridBlob, LevelBlob, LooseTile, TILE_NUMBER, TilesetBlob};
use crate::pack::changes::{ArchivedCellPatch, origin_in_cells};

pub(super) fn stamp(level: &mut LevelBlob, patch: &ArchivedCellPatch) -> Result<(), ConvertError> {
    let id = &patch.grid;
    let grid = level.grids.iter_mut().find(|grid| grid.id == id.as_str());
    let grid = grid.ok_or_else(|| format!("it no longer has the grid `{id}`"))?;
    let size = [grid.width, grid.height];
    // A grid that has been resized keeps its cells where they lie in the world. One that has only been moved takes them along.
    let origin = origin_in_cells(grid.origin.into(), grid.cell_size.into());
    let moved = |axis: usize, cell: u32| {
        let shift = i128::from(patch.origin[axis].to_native()) - i128::from(origin[axis]);
        let cell = i128::from(cell) + if patch.size == size { 0 } else { shift };
        u32::try_from(cell).ok().filter(|&cell| cell < size[axis])
    };
    let mut changes = BTreeMap::new();
    for [x, y, value] in patch.cells.iter().map(|cell| cell.map(u32::from)) {
        let Some((column, row)) = moved(0, x).zip(moved(1, y)) else {
            return Err(format!("its grid `{id}` no longer has the cell {x},{y}").into());
        };
        changes.insert([row, column], renumbered(value, patch, &level.tilesets)?);
    }
    remove_loose_tiles(grid, &changes);

    let words = Vec::from_iter(grid.cells.0.as_chunks().0.iter().map(|&it| u32::from_le_bytes(it)));
    let old =
        Cells::read(bytemuck::cast_slice(&words), size).filter(|it| it.is_valid(size[1] as usize));
    let was_sparse = old.is_some_and(Cells::is_sparse);
    let old = old.ok_or(INVALID)?.filled().map(|(x, y, value)| [x as u32, y as u32, value]);
    let mut cells = Vec::from_iter(old.filter(|&[x, y, _]| !changes.contains_key(&[y, x])));
    cells.extend(changes.into_iter().filter(|it| it.1 != 0).map(|([y, x], value)| [x, y, value]));
    cells.sort_by_key(|&[x, y, _]| [y, x]);
    grid.cells = Cells::write(&cells, size, was_sparse);
    Ok(())
}

/// The cell that is now the same tile of the tileset with the same name.
fn renumbered(
    cell: u32,
    patch: &ArchivedCellPatch,
    now: &[TilesetBlob],
) -> Result<u32, ConvertError> {
    let number = cell & TILE_NUMBER;
    let Some(at) = patch.tilesets.iter().rposition(|it| it.number <= number).filter(|_| number > 0)
    else {
        return Ok(cell);
    };
    let old = &patch.tilesets[at];
    let namesakes = patch.tilesets[..at].iter().filter(|it| it.key == old.key).count();
    let new = now.iter().filter(|it| it.name == old.key.as_str()).nth(namesakes);
    let new = new
        .and_then(|it| it.first.checked_add(number - old.number))
        .filter(|&it| it <= TILE_NUMBER);
    Ok(cell & !TILE_NUMBER
        | new.ok_or_else(|| format!("it no longer has the tileset `{}`", old.key))?)
}

/// Takes away the stacked and translucent tiles whose middles lie in the changed cells, which are by row and then column.
fn remove_loose_tiles(grid: &mut GridBlob, changes: &BTreeMap<[u32; 2], u32>) {
    let Some(tiling) = &mut grid.tiling else { return };
    let is_kept = |bytes: &&[u8]| {
        let tile: LooseTile = bytemuck::pod_read_unaligned(bytes);
        let middle =
            (Vec2::from(tile.corner) - Vec2::from(grid.origin)) / Vec2::from(grid.cell_size) + 0.5;
        middle.min_element() < 0.0 || !changes.contains_key(&[middle.y as u32, middle.x as u32])
    };
    tiling.loose.0 =
        Vec::from_iter(tiling.loose.0.chunks_exact(size_of::<LooseTile>()).filter(is_kept))
            .concat();
}
