//! `inspect` and `dump`.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::{self, Read, Write};
use std::path::Path;

use precast::{Catalog, PackError, Revision, Save};
use precast_build::printable;
use precast_core::pack::FORMAT_VERSION;
use precast_core::save::Saved;
use serde::Serialize;

use crate::console::{Failure, grouped, size, table};
use crate::context::{Context, refusal};

#[derive(Serialize)]
struct Contents<'a> {
    id: &'a str,
    format_version: u32,
    bytes: usize,
    schema: &'a str,
    fingerprint: String,
    content_hash: String,
    start: Option<&'a str>,
    levels: Vec<LevelSummary<'a>>,
    definitions: BTreeMap<&'a str, u32>,
    assets: Vec<AssetSummary<'a>>,
}

#[derive(Serialize)]
struct LevelSummary<'a> {
    id: &'a str,
    entities: usize,
    links: u32,
    boxes: usize,
    /// The level form has none.
    tiles: usize,
    /// Those that are not 0.
    grid_cells: usize,
    bytes: u64,
}

#[derive(Serialize)]
struct AssetSummary<'a> {
    key: &'a str,
    kind: &'a str,
    bytes: Option<usize>,
}

fn verified(path: &Path, context: &Context) -> Result<Revision, Failure> {
    let (_, revision) = context.open(path)?;
    revision.verify_all().map_err(|error| refusal(path, error))?;
    Ok(revision)
}

pub(super) fn dump(path: &Path, context: &Context) -> Result<(), Failure> {
    let mut start = [0; 8];
    if path.is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok()
        && Saved::is_one(&start)
    {
        let save = Save::read(path).map_err(|error| refusal(path, error))?;
        return Ok(context.console.stream(|out| precast_build::dump_save(save.contents(), out))?);
    }
    let revision = verified(path, context)?;
    Ok(context.console.stream(|out| precast_build::dump(&revision, out))?)
}

pub(super) fn inspect(path: &Path, context: &Context) -> Result<(), Failure> {
    let revision = verified(path, context)?;
    let contents = contents(&revision).map_err(|error| refusal(path, error))?;
    Ok(context.console.print(&contents, |out| show(&contents, &revision, out))?)
}

fn contents(catalog: &Catalog) -> Result<Contents<'_>, PackError> {
    let (archive, index) = (catalog.archive(), catalog.archive().index());
    let levels = catalog.levels().zip(index.levels.iter()).map(|((level, id), entry)| {
        let (level, bytes) = (
            catalog.verified_level(level)?,
            archive.size_of(entry.blob.into()) + archive.size_of(entry.names.into()),
        );
        Ok(LevelSummary {
            id,
            entities: level.entity_count(),
            links: level.blob().links.into(),
            boxes: level.boxes().len(),
            tiles: 0,
            grid_cells: level
                .grids()
                .flat_map(|grid| grid.cells())
                .filter(|&&cell| cell != 0)
                .count(),
            bytes,
        })
    });
    let assets = catalog.assets().map(|asset| {
        Ok(AssetSummary {
            key: asset.key(),
            kind: asset.kind(),
            bytes: asset.bytes()?.map(<[u8]>::len),
        })
    });
    Ok(Contents {
        id: catalog.id(),
        format_version: FORMAT_VERSION,
        bytes: archive.bytes().len(),
        schema: &catalog.model().schema().id,
        fingerprint: format!("{:016x}", archive.fingerprint()),
        content_hash: format!("{:032x}", archive.content_hash()),
        start: catalog.start().map(|start| index.levels[start.index()].id.as_str()),
        levels: levels.collect::<Result<_, PackError>>()?,
        definitions: index
            .tables
            .iter()
            .map(|table| (table.id.as_str(), table.rows.into()))
            .collect(),
        assets: assets.collect::<Result<_, PackError>>()?,
    })
}

fn show(contents: &Contents<'_>, catalog: &Catalog, out: &mut dyn Write) -> io::Result<()> {
    writeln!(
        out,
        "{}: format {}, {}, verified",
        printable(contents.id),
        contents.format_version,
        size(contents.bytes)
    )?;
    writeln!(
        out,
        "schema  {} ({})\ncontent {}",
        contents.schema, contents.fingerprint, contents.content_hash
    )?;
    let levels = contents.levels.iter().map(|level| {
        let id = format!(
            "{}{}",
            level.id,
            if contents.start == Some(level.id) { " (start)" } else { "" }
        );
        [
            id,
            grouped(level.entities),
            grouped(level.links),
            grouped(level.boxes),
            grouped(level.grid_cells),
            size(level.bytes),
        ]
    });
    table(["level", "entities", "links", "boxes", "cells", "size"], levels, out)?;
    let archive = catalog.archive();
    let tables = archive.index().tables.iter().map(|table| {
        [
            table.id.to_string(),
            grouped(table.rows.to_native()),
            size(archive.size_of(table.blob.into())),
        ]
    });
    table(["table", "records", "size"], tables, out)?;
    let assets = contents.assets.iter().map(|asset| {
        [asset.key.into(), asset.kind.into(), asset.bytes.map_or("no file".into(), size)]
    });
    table(["asset", "kind", "size"], assets, out)
}
