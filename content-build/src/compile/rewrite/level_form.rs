//! Writes the parts of a compiled level as the level form has them, for `fmt`, `dump` and `diff`.

use std::io::{self, Write};

use precast_core::catalog::{Grid, Level};
use precast_core::pack::blobs::LooseTile;
use precast_core::schema::value::Value;

use crate::source::JsonWriter;

/// A level's members from `seed` to `collision`, as the level form has them.
pub(crate) fn level_header(level: Level<'_>) -> io::Result<Vec<(&'static str, Value)>> {
    let bounds = level.bounds();
    let camera = level.camera();
    let names = level.names().map_err(io::Error::other)?;
    let mut members = vec![("seed", level.seed().into())];
    members.extend(level.mode().map(|mode| ("mode", mode.into())));
    if level.preload().len() > 0 {
        let keys = level.preload().map(|asset| level.catalog().asset(asset).key());
        members.push(("preload", Value::list(keys)));
    }
    let bounds = Value::object([("min", bounds.min.into()), ("max", bounds.max.into())]);
    let camera = Value::object([
        ("center", camera.center.into()),
        ("vertical_extent", camera.vertical_extent.into()),
    ]);
    members.push(("settings", Value::object([("bounds", bounds), ("camera", camera)])));
    let boxes = level.boxes().iter().enumerate().map(|(index, solid)| {
        Value::object([
            ("id", names.of_box(index).into()),
            ("shape", "box".into()),
            ("center", solid.center.into()),
            ("half_extent", solid.half_extent.into()),
        ])
    });
    members.push(("collision", Value::list(boxes)));
    Ok(members)
}

pub(crate) fn write_grids(level: Level<'_>, json: &mut JsonWriter<impl Write>) -> io::Result<()> {
    if level.grids().len() > 0 {
        json.key("grids")?.array(level.grids(), write_grid)?;
    }
    Ok(())
}

pub(crate) fn write_grid(json: &mut JsonWriter<impl Write>, grid: Grid<'_>) -> io::Result<()> {
    json.object(|json| {
        json.members(&[
            ("id", grid.id().into()),
            ("origin", grid.origin().into()),
            ("cell_size", grid.cell_size().into()),
        ])?;
        if let Some(layer) = grid.tile_layer() {
            let loose = |tile: &LooseTile| {
                Value::object([
                    ("corner", Value::list(tile.corner)),
                    ("cell", tile.cell.into()),
                    ("opacity", tile.opacity.into()),
                ])
            };
            let members = [
                ("depth", layer.depth().into()),
                ("visible", layer.is_visible().into()),
                ("opacity", layer.opacity().into()),
                ("layout", layer.layout().into()),
                ("loose", Value::list(layer.loose().iter().map(loose))),
            ];
            json.member("tiles", Value::object(members))?;
        }
        if grid.stored().is_sparse() {
            json.member("size", Value::list([grid.width() as u64, grid.height() as u64]))?;
            return json.key("runs")?.array(grid.stored().runs(), |json, (x, y, cells)| {
                let at = Value::list([x as u64, y as u64]);
                json.value(&Value::object([
                    ("at", at),
                    ("cells", Value::list(cells.iter().copied())),
                ]))
            });
        }
        let rows = grid.cells().rchunks(grid.width().max(1));
        json.key("rows")?.array(rows, |json, row| json.value(&Value::list(row.iter().copied())))
    })
}
