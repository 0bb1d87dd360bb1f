//! The values of a pack or a save, as JSON.

use std::io::{self, Write};

use precast_core::catalog::{AssetInfo, Catalog, Level};
use precast_core::save::Saved;
use precast_core::schema::value::Value;

use super::editors;
use crate::compile::rewrite::level_form::{level_header, write_grids};
use crate::source::JsonWriter;

/// Writes every definition, level and asset, with references as keys and defaults and inherited
/// fields filled in. Verify the catalog first, or damage ends the output midway.
pub fn dump(catalog: &Catalog, mut out: impl Write) -> io::Result<()> {
    JsonWriter::new(&mut out).object(|json| {
        json.member("id", catalog.id())?;
        json.key("definitions")?.object(|json| {
            (0..catalog.model().tables().len())
                .try_for_each(|table| write_table(catalog, table, json))
        })?;
        json.key("levels")?.object(|json| {
            catalog.levels().try_for_each(|(id, name)| {
                let level = catalog.verified_level(id).map_err(io::Error::other)?;
                json.key(name)?.object(|json| write_level(level, json))
            })
        })?;
        json.key("assets")?.object(|json| {
            catalog.assets().try_for_each(|asset| {
                json.member(asset.key(), Value::object(asset_members(asset, catalog)))
            })
        })
    })?;
    writeln!(out)
}

fn write_table(
    catalog: &Catalog,
    index: usize,
    json: &mut JsonWriter<impl Write>,
) -> io::Result<()> {
    let table = catalog.raw_table(index);
    let mut rows = table.rows().filter_map(|row| Some((row, table.key(row)?)));
    json.key(&table.model.record.name.id)?.object(|json| {
        rows.try_for_each(|(row, key)| json.member(&key.to_string(), catalog.export(index, row)))
    })
}

fn write_level(level: Level<'_>, json: &mut JsonWriter<impl Write>) -> io::Result<()> {
    if let Some(document) = level.names().map_err(io::Error::other)?.document() {
        json.member("document", document.to_string())?;
    }
    json.members(&level_header(level)?)?;
    write_grids(level, json)?;
    json.members(&editors::level_members(level))?;
    let components = level.catalog().model().components();
    let entities = level.export(true).map_err(io::Error::other)?;
    json.key("entities")?.array(entities, |json, entity| {
        json.object(|json| {
            if let Some(uuid) = entity.object {
                json.member("uuid", uuid.to_string())?;
            }
            json.member("id", entity.id)?;
            json.member("kind", entity.kind)?;
            json.member("tags", Value::list(entity.tags))?;
            json.members(editors::object(level, entity.id).as_slice())?;
            json.key("components")?.object(|json| {
                let mut own = entity.components.into_iter();
                own.try_for_each(|(at, fields)| json.member(&components[at].record.name.id, fields))
            })
        })
    })
}

/// Writes all that a save holds, by name.
#[doc(hidden)]
pub fn dump_save(save: &Saved, mut out: impl Write) -> io::Result<()> {
    JsonWriter::new(&mut out).object(|json| {
        json.members(&save.outline())?;
        json.key("entities")?.array(save.entities(), |json, entity| json.value(&entity))
    })?;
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
