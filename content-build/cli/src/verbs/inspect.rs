//! `inspect`: lists what a pack holds, or draws one of its levels.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::{Path, PathBuf};

use clap::Args;
use precast::{Catalog, PackError};
use precast_build::{printable, replace_file};
use precast_core::pack::Archive;
use serde::Serialize;

use super::inspect_layer;
use super::verb::Verb;
use crate::context::{Context, roots_among};
use crate::output::{Failure, grouped, mapped, refused_load, size, table};
use crate::playing::choose_level;

/// Verify every byte of a pack, then list its contents and sizes
#[derive(Args)]
pub(super) struct Inspect {
    /// The pack, then any layers
    #[arg(required = true, value_name = "PACK")]
    packs: Vec<PathBuf>,
    /// Draw a level instead, with its grids, entities and links
    #[arg(long)]
    svg: bool,
    /// The level to draw [default: the start level, or the only one]
    #[arg(long, value_name = "ID", requires = "svg")]
    level: Option<String>,
    /// The file to draw to [default: standard output]
    #[arg(short, long, value_name = "FILE", requires = "svg")]
    output: Option<PathBuf>,
}

impl Verb for Inspect {
    const NAME: &str = "inspect";
    const EXAMPLES: &[&str] = &["game.pack", "game.pack --svg --level cave -o cave.svg"];

    fn run(self, context: &Context) -> Result<(), Failure> {
        if self.svg {
            draw(&self.packs, self.level.as_deref(), self.output.as_deref(), context)
        } else {
            list(&self.packs, context)
        }
    }
}

#[derive(Serialize)]
struct Contents<'a> {
    id: &'a str,
    format_version: u32,
    bytes: usize,
    schema: &'a str,
    fingerprint: String,
    content_hash: String,
    layers: Vec<&'a str>,
    conflicts: Vec<String>,
    start: Option<&'a str>,
    levels: Vec<LevelSummary<'a>>,
    definitions: BTreeMap<&'a str, usize>,
    assets: Vec<AssetSummary<'a>>,
}

#[derive(Serialize)]
struct LevelSummary<'a> {
    id: &'a str,
    entities: usize,
    links: u32,
    boxes: usize,
    tiles: usize,
    /// How many cells are not 0, in the grids that are not tile layers.
    grid_cells: usize,
    bytes: usize,
}

#[derive(Serialize)]
struct AssetSummary<'a> {
    key: &'a str,
    kind: &'a str,
    bytes: Option<usize>,
}

fn draw(
    sources: &[PathBuf],
    level: Option<&str>,
    output: Option<&Path>,
    context: &Context,
) -> Result<(), Failure> {
    let revision = context.mount_verified(sources)?;
    let id = choose_level(level, &revision, &sources[0])?;
    let level = revision.find_level(id).and_then(|level| revision.level(level).ok());
    let mut picture = Vec::new();
    let images = precast_build::Images(roots_among(sources, &revision).collect());
    level
        .into_iter()
        .try_for_each(|level| precast_build::svg_with(level, &images, &mut picture))?;
    let Some(output) = output else {
        let json = serde_json::json!({ "level": id, "svg": String::from_utf8_lossy(&picture) });
        return Ok(context.console.print(&json, |out| out.write_all(&picture))?);
    };
    context.check_output(output)?;
    mapped::stop_if_changed();
    replace_file(output, &picture)?;
    let json = serde_json::json!({ "level": id, "written": [output.to_string_lossy()] });
    Ok(context.console.print(&json, |out| writeln!(out, "wrote {}", output.display()))?)
}

fn list(sources: &[PathBuf], context: &Context) -> Result<(), Failure> {
    if let ([path], None) = (sources, &context.base)
        && let Some(layer) = context.map(path).ok().filter(|pack| pack.extends().is_some())
    {
        return inspect_layer::inspect(&layer, path, context);
    }
    let revision = context.mount_verified(sources)?;
    let contents = contents(&revision).map_err(|error| refused_load(&sources[0], error))?;
    Ok(context.console.print(&contents, |out| show(&contents, &revision, out))?)
}

fn contents(catalog: &Catalog) -> Result<Contents<'_>, PackError> {
    let levels = catalog.levels().map(|(level, id)| {
        let bytes = catalog.level_bytes(level);
        let level = catalog.verified_level(level)?;
        let plain = level.grids().filter(|grid| grid.tile_layer().is_none());
        Ok(LevelSummary {
            id,
            entities: level.entity_count(),
            links: level.blob().links.into(),
            boxes: level.boxes().len(),
            tiles: level.grids().filter_map(|grid| Some(grid.tile_layer()?.tiles().count())).sum(),
            grid_cells: plain.flat_map(|grid| grid.filled()).count(),
            bytes,
        })
    });
    let assets = catalog.assets().map(|asset| {
        let bytes = asset.bytes()?.map(<[u8]>::len);
        Ok(AssetSummary { key: asset.key(), kind: asset.kind(), bytes })
    });
    Ok(Contents {
        id: catalog.id(),
        format_version: catalog.archives().map(Archive::version).max().unwrap_or_default(),
        bytes: catalog.archives().map(|pack| pack.bytes().len()).sum(),
        schema: &catalog.model().schema().id,
        fingerprint: format!("{:016x}", catalog.model().fingerprint()),
        content_hash: format!("{:032x}", catalog.content_hash()),
        layers: catalog.layers().collect(),
        conflicts: catalog.conflicts().iter().map(ToString::to_string).collect(),
        start: catalog.start().map(|start| catalog.level_name(start)),
        levels: levels.collect::<Result<_, PackError>>()?,
        definitions: tables(catalog).map(|(id, records, _)| (id, records)).collect(),
        assets: assets.collect::<Result<_, PackError>>()?,
    })
}

/// The id of each table of definitions, its number of records, and its size in bytes.
fn tables(catalog: &Catalog) -> impl Iterator<Item = (&str, usize, u64)> {
    catalog.model().tables().iter().enumerate().map(|(index, table)| {
        let pack = catalog.table_pack(index);
        let bytes = pack.size_of(pack.index().tables[index].blob.into());
        (&*table.record.name.id, catalog.raw_table(index).rows().len(), bytes)
    })
}

fn show(contents: &Contents<'_>, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    let Contents { id, format_version, bytes, schema, fingerprint, content_hash, .. } = contents;
    writeln!(out, "{}: format {format_version}, {}, verified", printable(id), size(*bytes))?;
    writeln!(out, "schema  {schema} ({fingerprint})\ncontent {content_hash}")?;
    if !contents.layers.is_empty() {
        writeln!(out, "layers  {}", printable(&contents.layers.join(", ")))?;
    }
    let levels = contents.levels.iter().map(|level| {
        let mark = if contents.start == Some(level.id) { " (start)" } else { "" };
        [
            format!("{}{mark}", level.id),
            grouped(level.entities),
            grouped(level.links),
            grouped(level.boxes),
            grouped(level.tiles),
            grouped(level.grid_cells),
            size(level.bytes),
        ]
    });
    table(["level", "entities", "links", "boxes", "tiles", "cells", "size"], levels, out)?;
    let tables =
        tables(catalog).map(|(id, records, bytes)| [id.into(), grouped(records), size(bytes)]);
    table(["table", "records", "size"], tables, out)?;
    let assets = contents.assets.iter().map(|asset| {
        [asset.key.into(), asset.kind.into(), asset.bytes.map_or("no file".into(), size)]
    });
    table(["asset", "kind", "size"], assets, out)
}
