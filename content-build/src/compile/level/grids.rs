//! A level's tile grids.

use std::collections::BTreeMap;

use precast_core::catalog::Level;
use precast_core::model::Integer;
use precast_core::pack::blobs::{Data, GridBlob, Names};
use precast_core::pack::changes::{CellPatch, Import, origin_in_cells};

use super::geometry::numbers;
use crate::decode::{NameSet, Noun, Scope, UnreadNames, integer, text_order};
use crate::diagnostics::{Code, Fault, nearest_help, quoted};
use crate::import::read_text_map;
use crate::source::{Extent, JsonType, Node, Reader, Tree};

/// Reads a level's `grids`, and sorts them by id.
pub(super) fn read(
    list: Option<Node<'_>>,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> Vec<GridBlob> {
    let mut tree = Tree::default();
    let source = reader.source;
    let mut grids = Vec::new();
    let mut ids = Names::default();
    let mut id_spans = Vec::new();
    for item in list.map(|list| reader.items(list)).into_iter().flatten() {
        let node = tree.read(&source.text, item.span(), Extent::depth(2));
        let ([id, origin, cell_size], filled) = if node.get("map").or(node.get("legend")).is_some()
        {
            let [head @ .., map, legend] =
                reader.fields(node, ["id", "origin", "cell_size", "map", "legend"], 5);
            let drawn = map.zip(legend);
            (head, drawn.and_then(|(map, legend)| mapped_cells(map, legend, scope, reader)))
        } else {
            let [head @ .., rows] = reader.fields(node, ["id", "origin", "cell_size", "rows"], 4);
            (head, rows.and_then(|rows| cells(rows, reader)))
        };
        id_spans.push(id.unwrap_or(node).span());
        let mut grid = GridBlob {
            id: id.and_then(|id| reader.slug(id)).unwrap_or_default().into(),
            origin: numbers(origin, false, reader).unwrap_or_default(),
            cell_size: numbers(cell_size, true, reader).unwrap_or([1.0; 2]),
            ..GridBlob::default()
        };
        // Rows are written from the top down, and stored from the bottom up. A faulty grid is left empty.
        if let Some((cells, width)) = filled {
            (grid.width, grid.height) = (width as u32, (cells.len() / width) as u32);
            grid.cells =
                Data(cells.rchunks(width).flat_map(bytemuck::cast_slice).copied().collect());
        }
        ids.push(&grid.id);
        grids.push(grid);
    }
    let place = |index: usize| source.place(id_spans[index]);
    NameSet::new(&ids, &text_order(&ids), UnreadNames::default(), Noun::Id, place, reader.faults);
    grids.sort_by(|a, b| a.id.cmp(&b.id));
    grids
}

/// Reads the `grids` of a patch. Each has `rows` to stamp on one of the level's grids, with their lower left cell `at` a
/// column and a row. A cell that is `null` is left as it is.
pub(super) fn read_stamps(
    list: Option<Node<'_>>,
    level: Level<'_>,
    reader: &mut Reader<'_>,
) -> Vec<CellPatch> {
    let mut tree = Tree::default();
    let source = reader.source;
    let items = Vec::from_iter(list.map(|list| reader.items(list)).into_iter().flatten());
    let stamp = |item: Node<'_>| {
        let node = tree.read(&source.text, item.span(), Extent::ALL);
        let [id, at, rows] = reader.fields(node, ["id", "at", "rows"], 3);
        let name = reader.string(id?, "a grid's id, as a string")?;
        let Some(grid) = level.grid(&name) else {
            let help = nearest_help(&name, level.grids().map(|grid| grid.id()));
            let message = format!("the level has no grid {}", quoted(&name));
            return reader.fail(id?.span(), Code::UnknownReference, &message, &help);
        };
        let Ok(corner) = <[_; 2]>::try_from(Vec::from_iter(at?.items())) else {
            return reader.wrong_type(at?, "a column and a row, as `[0, 0]`");
        };
        let [left, bottom] = corner.map(|number| integer(reader, &ANY_CELL, 4, number));
        let mut cells = Vec::new();
        let rows = Vec::from_iter(reader.items(rows?));
        for (y, &row) in (bottom? as u64..).zip(rows.iter().rev()) {
            for (x, cell) in (left? as u64..)
                .zip(reader.items(row))
                .filter(|it| it.1.json_type() != JsonType::Null)
            {
                let (width, height) = (grid.width(), grid.height());
                if x >= width as u64 || y >= height as u64 {
                    let message =
                        format!("this is cell {x},{y}, and the grid is {width} by {height}");
                    return reader.fail(
                        cell.span(),
                        Code::OutOfRange,
                        &message,
                        "`at` counts from 0, at the lower left",
                    );
                }
                cells.extend(
                    integer(reader, &ANY_CELL, 4, cell)
                        .map(|value| [x as u32, y as u32, value as u32]),
                );
            }
        }
        let tilesets = level.tilesets().filter(|_| grid.tile_layer().is_some());
        let tilesets =
            tilesets.map(|it| Import { number: it.blob().first.into(), key: it.name().into() });
        Some(CellPatch {
            grid: name.into(),
            size: [grid.width() as u32, grid.height() as u32],
            origin: origin_in_cells(grid.cell_bounds(0, 0).min, grid.cell_size()),
            tilesets: tilesets.collect(),
            cells,
        })
    };
    items.into_iter().filter_map(stamp).collect()
}

/// Reads `rows`. Returns the cells from the top row down, and the width of a row.
fn cells(rows: Node<'_>, reader: &mut Reader<'_>) -> Option<(Vec<u32>, usize)> {
    let mut tree = Tree::default();
    let source = reader.source;
    let mark = reader.faults.mark();
    let mut cells = Vec::new();
    let mut first = None;
    for row in reader.items(rows) {
        let row = tree.read(&source.text, row.span(), Extent::depth(1));
        let Some(row) = reader.expect(row, JsonType::Array, "an array of cells") else { continue };
        let len = row.items().len();
        let (width, first) = *first.get_or_insert((row.items().len(), row.span()));
        if len != width {
            reader.report(row.span(), |place| {
                let message = format!("this row has {len} cells, and the first has {width}");
                Fault::new(Code::OutOfRange, place, message)
                    .help("make every row as long as the first; 0 is an empty cell")
                    .related(source.place(first), "the first row is here")
            });
        }
        cells.extend(
            row.items().map(|cell| integer(reader, &ANY_CELL, 4, cell).unwrap_or(0) as u32),
        );
    }
    let (width, _) = first.filter(|&(width, _)| width > 0 && reader.faults.mark() == mark)?;
    Some((cells, width))
}

const ANY_CELL: Integer = Integer { signed: false, min: 0, max: u32::MAX as i128 };

/// As `cells`, for a grid that is drawn in the text file that `map` names.
fn mapped_cells(
    map: Node<'_>,
    legend: Node<'_>,
    scope: &Scope<'_>,
    reader: &mut Reader<'_>,
) -> Option<(Vec<u32>, usize)> {
    let path = reader.string(map, "a path, as a string");
    let legend = read_legend(legend, reader);
    let path = path?;
    let place = reader.source.place(map.span());
    let Some(root) = scope.root else {
        let message = "a restored record has no files beside it";
        return reader.fail(map.span(), Code::MissingFile, message, "write the cells as `rows`");
    };
    let name = root.name(&path, &place, reader.faults)?;
    let Scope { expansion, gauge, .. } = scope;
    let what = "one more use of this map";
    expansion.check(gauge, what, &place, reader.faults).then_some(())?;
    let source = root.text(&name, &place, reader.faults)?;
    expansion.spend_on_file(root.identity(&name), source.text.len() * size_of::<u32>());
    expansion.check(gauge, what, &place, reader.faults).then_some(())?;
    read_text_map(&source, &legend?, &place, reader.faults)
}

fn read_legend(node: Node<'_>, reader: &mut Reader<'_>) -> Option<BTreeMap<char, u32>> {
    let mark = reader.faults.mark();
    let mut legend = BTreeMap::new();
    for (key, value) in reader.entries(node) {
        let cell = integer(reader, &ANY_CELL, 4, value).unwrap_or(0) as u32;
        match key.parse() {
            Ok(character) => _ = legend.insert(character, cell),
            Err(_) => reader.report(value.key().span(), |place| {
                Fault::new(Code::OutOfRange, place, "a key of a legend is one character")
                    .help("give each character an entry of its own")
            }),
        }
    }
    (reader.faults.mark() == mark).then_some(legend)
}
