//! A level's tile grids.

use precast_core::pack::blobs::{Data, GridBlob, Names};

use super::geometry::numbers;
use super::text_map::{self, ANY_CELL};
use crate::decode::{Doubts, NameSet, Noun, Scope, integer, text_order};
use crate::diagnostics::{Code, Fault};
use crate::source::{Extent, Node, Reader, Sort, Tree};

/// In id order.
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
        let node = tree.read(&source.text, item.span(), Extent::levels(2));
        let ([id, origin, cell_size], drawn) = if node.get("map").or(node.get("legend")).is_some() {
            let [head @ .., map, legend] =
                reader.fields(node, ["id", "origin", "cell_size", "map", "legend"], 5);
            (
                head,
                map.zip(legend)
                    .and_then(|(map, legend)| text_map::read(map, legend, scope, reader)),
            )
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
        if let Some((cells, width)) = drawn {
            (grid.width, grid.height) = (width as u32, (cells.len() / width) as u32);
            grid.cells =
                Data(cells.rchunks(width).flat_map(bytemuck::cast_slice).copied().collect());
        }
        ids.push(&grid.id);
        grids.push(grid);
    }
    let place = |index: usize| source.place(id_spans[index]);
    NameSet::new(&ids, &text_order(&ids), Doubts::default(), Noun::Id, place, reader.faults);
    grids.sort_by(|a, b| a.id.cmp(&b.id));
    grids
}

/// The cells from the top row down, and how many a row has.
fn cells(rows: Node<'_>, reader: &mut Reader<'_>) -> Option<(Vec<u32>, usize)> {
    let mut tree = Tree::default();
    let source = reader.source;
    let mark = reader.faults.mark();
    let mut cells = Vec::new();
    let mut first = None;
    for row in reader.items(rows) {
        let row = tree.read(&source.text, row.span(), Extent::levels(1));
        let Some(row) = reader.expect(row, Sort::Array, "an array of cells") else { continue };
        let len = row.items().len();
        let (width, first) = *first.get_or_insert((row.items().len(), row.span()));
        if len != width {
            reader.report(row.span(), |place| {
                Fault::new(
                    Code::OutOfRange,
                    place,
                    format!("this row has {len} cells, and the first has {width}"),
                )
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
