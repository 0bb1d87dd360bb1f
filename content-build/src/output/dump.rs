//! The values of a pack or a save, as JSON.

use std::io::{self, Write};

use precast_core::catalog::{AssetInfo, Catalog, EntityValues, Grid, Level};
use precast_core::pack::blobs::{ArchivedTilesetBlob, LooseTile};
use precast_core::save::Saved;
use precast_core::schema::value::Value;

use crate::json::JsonWriter;

/// Writes every definition, level and asset, with references as keys and defaults and inherited
/// fields filled in. Verify the catalog first, or damage ends the output midway.
pub fn dump(catalog: &Catalog, mut out: impl Write) -> io::Result<()> {
    let mut json = JsonWriter::new(&mut out);
    let model = catalog.model();
    json.open(b'{')?;
    json.members(&[("id", catalog.id().into())])?;
    json.key("definitions")?.open(b'{')?;
    for index in 0..model.tables().len() {
        let table = catalog.raw_table(index);
        json.key(&table.model.record.name.id)?.open(b'{')?;
        for (row, key) in table.rows().filter_map(|row| Some((row, table.key(row)?))) {
            json.key(&key.to_string())?.value(&catalog.export(index, row))?;
        }
        json.close()?;
    }
    json.close()?;

    json.key("levels")?.open(b'{')?;
    for (id, name) in catalog.levels() {
        let level = catalog.verified_level(id).map_err(io::Error::other)?;
        json.key(name)?.open(b'{')?;
        if let Some(document) = level.names().map_err(io::Error::other)?.document() {
            json.members(&[("document", Value::Text(document.to_string()))])?;
        }
        json.members(&level_header(level)?)?;
        write_grids(level, &mut json)?;
        if level.tilesets().len() > 0 {
            json.members(&[("tilesets", Value::list(level.blob().tilesets.iter().map(tileset)))])?;
        }
        json.key("entities")?.open(b'[')?;
        for EntityValues { id, object, kind, tags, components } in
            level.export(true).map_err(io::Error::other)?
        {
            let components = components
                .into_iter()
                .map(|(component, fields)| (&model.components()[component].record.name.id, fields));
            let members = [
                ("id", id.into()),
                ("kind", kind.into()),
                ("tags", Value::list(tags)),
                ("components", Value::object(components)),
            ];
            let uuid = object.map(|object| ("uuid", Value::Text(object.to_string())));
            json.value(&Value::object(uuid.into_iter().chain(members)))?;
        }
        json.close()?;
        json.close()?;
    }
    json.close()?;

    let assets =
        catalog.assets().map(|asset| (asset.key(), Value::object(asset_members(asset, catalog))));
    json.members(&[("assets", Value::object(assets))])?;
    json.close()?;
    writeln!(out)
}

/// Writes all that a save holds, by name.
#[doc(hidden)]
pub fn dump_save(save: &Saved, mut out: impl Write) -> io::Result<()> {
    let mut json = JsonWriter::new(&mut out);
    json.open(b'{')?;
    json.members(&save.outline())?;
    json.key("entities")?.open(b'[')?;
    save.entities().try_for_each(|entity| json.value(&entity))?;
    json.close()?;
    json.close()?;
    writeln!(out)
}

pub(super) fn asset_members(asset: AssetInfo<'_>, catalog: &Catalog) -> [(&'static str, Value); 5] {
    [
        ("kind", asset.kind().into()),
        ("optional", asset.is_optional().into()),
        ("placeholder", asset.placeholder().map(|other| catalog.asset(other).key()).into()),
        ("pixels_per_unit", asset.pixels_per_unit().into()),
        ("bytes", asset.bytes().ok().flatten().map(|bytes| bytes.len() as u64).into()),
    ]
}

pub(super) fn tileset(set: &ArchivedTilesetBlob) -> Value {
    let pictures = set.pictures.iter().map(|picture| {
        let rectangle = Value::list(picture.rectangle.map(u32::from));
        (
            picture.id.to_string(),
            Value::object([("image", picture.image.as_str().into()), ("rectangle", rectangle)]),
        )
    });
    Value::object([
        ("name", set.name.as_str().into()),
        ("first", set.first.to_native().into()),
        ("image", set.image.as_str().into()),
        ("tile_size", Value::list(set.tile_size.map(u32::from))),
        ("columns", set.columns.to_native().into()),
        ("margin", set.margin.to_native().into()),
        ("spacing", set.spacing.to_native().into()),
        ("offset", Value::list(set.offset.map(f32::from))),
        ("pictures", Value::object(pictures)),
    ])
}

/// A level's members from `seed` to `collision`, as the level form has them.
pub(super) fn level_header(level: Level<'_>) -> io::Result<Vec<(&'static str, Value)>> {
    let bounds = level.bounds();
    let camera = level.camera();
    let names = level.names().map_err(io::Error::other)?;
    let mut members = vec![("seed", level.seed().into())];
    members.extend(level.mode().map(|mode| ("mode", mode.into())));
    if level.preload().len() > 0 {
        members.push((
            "preload",
            Value::list(level.preload().map(|asset| level.catalog().asset(asset).key())),
        ));
    }
    let bounds = Value::object([("min", bounds.min.into()), ("max", bounds.max.into())]);
    let camera = Value::object([
        ("center", camera.center.into()),
        ("vertical_extent", camera.vertical_extent.into()),
    ]);
    members.push(("settings", Value::object([("bounds", bounds), ("camera", camera)])));
    let boxes = level.boxes().iter().enumerate().map(|(index, fixed)| {
        Value::object([
            ("id", names.of_box(index).into()),
            ("shape", "box".into()),
            ("center", fixed.center.into()),
            ("half_extent", fixed.half_extent.into()),
        ])
    });
    members.push(("collision", Value::list(boxes)));
    Ok(members)
}

pub(super) fn write_grids(level: Level<'_>, json: &mut JsonWriter<impl Write>) -> io::Result<()> {
    if level.grids().len() > 0 {
        json.key("grids")?.open(b'[')?;
        level.grids().try_for_each(|grid| write_grid(grid, json))?;
        json.close()?;
    }
    Ok(())
}

pub(super) fn write_grid(grid: Grid<'_>, json: &mut JsonWriter<impl Write>) -> io::Result<()> {
    json.open(b'{')?;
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
        json.members(&[("tiles", Value::object(members))])?;
    }
    json.key("rows")?.open(b'[')?;
    grid.cells()
        .rchunks(grid.width().max(1))
        .try_for_each(|row| json.value(&Value::list(row.iter().copied())))?;
    json.close()?;
    json.close()
}
