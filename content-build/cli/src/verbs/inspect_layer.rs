//! `inspect` of a layer that is given without its base: it counts the changes, and can verify only the checksums.

use std::collections::BTreeMap;
use std::io::{self, Write};
use std::path::Path;

use precast::{Pack, PackError};
use precast_build::printable;
use serde::Serialize;

use crate::context::Context;
use crate::output::{Failure, grouped, refused_load, size, table};

#[derive(Serialize)]
struct Contents<'a> {
    id: &'a str,
    extends: &'a str,
    bytes: usize,
    levels: Vec<LevelSummary<'a>>,
    patched_levels: Vec<PatchSummary<'a>>,
    /// How many records the layer adds to each table.
    definitions: BTreeMap<&'a str, usize>,
    patched: BTreeMap<&'a str, usize>,
    removed: BTreeMap<&'a str, usize>,
    assets: Vec<&'a str>,
}

#[derive(Serialize)]
struct LevelSummary<'a> {
    id: &'a str,
    entities: u32,
    links: u32,
}

/// How many entities and cells a patch of a level touches.
#[derive(Serialize)]
struct PatchSummary<'a> {
    id: &'a str,
    added: usize,
    changed: usize,
    removed: usize,
    cells: usize,
}

pub(super) fn inspect(layer: &Pack, path: &Path, context: &Context) -> Result<(), Failure> {
    let contents = contents(layer).map_err(|error| refused_load(path, error))?;
    Ok(context.console.print(&contents, |out| show(&contents, out))?)
}

fn contents(layer: &Pack) -> Result<Contents<'_>, PackError> {
    let archive = layer.archive();
    let index = archive.index();
    let damaged = |cause: &str| PackError::damaged("this layer", cause);
    archive.sum_all()?;
    let edits = archive.layer()?.into_iter().flat_map(|layer| layer.tables.iter());
    let tables = index.tables.iter().map(|table| table.id.as_str()).zip(edits);
    let levels = index.levels.iter().enumerate().map(|(at, entry)| {
        let level = archive.level(at).map_err(damaged)?;
        let id = &entry.id;
        Ok(LevelSummary { id, entities: level.entities.into(), links: level.links.into() })
    });
    let patches = archive.level_patches()?.iter().map(|patch| PatchSummary {
        id: &patch.level,
        added: patch.added_ids.ends.len(),
        changed: patch.changed.len(),
        removed: patch.removed.len(),
        cells: patch.cells.iter().map(|grid| grid.cells.len()).sum(),
    });
    Ok(Contents {
        patched_levels: patches.collect(),
        id: layer.id(),
        extends: layer.extends().unwrap_or_default(),
        bytes: archive.bytes().len(),
        levels: levels.collect::<Result<_, PackError>>()?,
        definitions: tables.clone().map(|(id, edits)| (id, edits.added.len())).collect(),
        patched: tables.clone().map(|(id, edits)| (id, edits.patches.len())).collect(),
        removed: tables.map(|(id, edits)| (id, edits.removed.len())).collect(),
        assets: index.assets.iter().map(|asset| asset.key.as_str()).collect(),
    })
}

fn show(contents: &Contents<'_>, out: &mut dyn Write) -> io::Result<()> {
    let title =
        format!("{}: a layer for {}, {}", contents.id, contents.extends, size(contents.bytes));
    writeln!(out, "{}", printable(&title))?;
    writeln!(out, "its checksums hold; to verify its values, give its base first")?;
    let levels = contents
        .levels
        .iter()
        .map(|level| [level.id.into(), grouped(level.entities), grouped(level.links)]);
    table(["level", "entities", "links"], levels, out)?;
    let patches = contents.patched_levels.iter().map(|it| {
        [
            it.id.into(),
            grouped(it.added),
            grouped(it.changed),
            grouped(it.removed),
            grouped(it.cells),
        ]
    });
    table(["patched level", "added", "changed", "removed", "cells"], patches, out)?;
    let tables = contents.definitions.iter().map(|(&id, &added)| {
        [id.into(), grouped(added), grouped(contents.patched[id]), grouped(contents.removed[id])]
    });
    table(["table", "added", "patched", "removed"], tables, out)?;
    table(["asset"], contents.assets.iter().map(|&key| [key.into()]), out)
}
