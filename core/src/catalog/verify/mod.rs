//! Checks every index, range, enum and reference in a blob, so that no later read can fail.

mod targets;
mod values;
mod words;

use std::fmt::Display;

use targets::Targets;
use values::Verifier;

use super::{Catalog, Level, Settings, StaticBox};
use crate::model::Model;
use crate::pack::PackError;
use crate::pack::blobs::{ArchivedGroup, ArchivedIndex, DATA_ALIGN, NONE};

type Check = Result<(), &'static str>;

fn require(holds: bool, otherwise: &'static str) -> Check {
    if holds { Ok(()) } else { Err(otherwise) }
}

fn ascending<T: PartialOrd>(items: impl Iterator<Item = T>) -> bool {
    items.is_sorted_by(|a, b| a < b)
}

/// Whether `bytes` can be read in place as `rows` values of `size`.
fn holds(bytes: &[u8], rows: usize, size: usize) -> bool {
    bytes.as_ptr().addr().is_multiple_of(DATA_ALIGN) && Some(bytes.len()) == rows.checked_mul(size)
}

fn index_or_none(index: u32, len: usize) -> bool {
    index == NONE || (index as usize) < len
}

pub(super) fn index(index: &ArchivedIndex, model: &Model, draft: bool) -> Check {
    let tables = model.tables().iter().map(|table| table.record.name.id.as_str());
    require(
        index.tables.iter().map(|entry| entry.id.as_str()).eq(tables),
        "its tables are not the schema's",
    )?;
    require(
        draft || ascending(index.levels.iter().map(|entry| entry.id.as_str())),
        "its levels are out of order",
    )?;
    require(
        draft || ascending(index.assets.iter().map(|entry| entry.key.as_str())),
        "its assets are out of order",
    )?;
    require(
        index_or_none(index.start.to_native(), index.levels.len()),
        "its start level is missing",
    )?;
    let placeholders = index
        .assets
        .iter()
        .all(|entry| index_or_none(entry.placeholder.to_native(), index.assets.len()));
    require(placeholders, "a placeholder is missing")?;
    let target = |table: u32, row: u32| {
        index.tables.get(table as usize).is_some_and(|entry| row < entry.rows.to_native())
    };
    require(
        index.renames.iter().all(|r| target(r.table.into(), r.row.into())),
        "a rename leads nowhere",
    )
}

pub(super) fn table(catalog: &Catalog, table: usize) -> Result<(), PackError> {
    let record = &catalog.model.tables()[table].record;
    let damaged =
        |cause: &dyn Display| PackError::damaged(format_args!("table `{}`", record.name.id), cause);
    let blob = catalog.archive.table(table).map_err(|cause| damaged(&cause))?;
    let rows = catalog.archive.index().tables[table].rows.to_native() as usize;
    require(holds(&blob.rows, rows, record.size), "its rows have the wrong size")
        .map_err(|cause| damaged(&cause))?;
    let mut verifier = Verifier::new(catalog, table, &blob.pools, None)?;
    verifier.pools_fit().map_err(|cause| damaged(&cause))?;
    verifier.column(record, &blob.rows).map_err(|flaw| damaged(&flaw))?;
    verifier.all_claimed().map_err(|cause| damaged(&cause))
}

/// Runs once the table is sound, since keys may be text.
pub(super) fn keys(catalog: &Catalog, table: usize) -> Result<(), PackError> {
    let table = catalog.raw_table(table);
    let sorted = catalog.draft || ascending((0..table.len()).map(|row| table.key(row)));
    let part = format_args!("table `{}`", table.model.record.name.id);
    require(sorted, "its keys are out of order").map_err(|cause| PackError::damaged(part, cause))
}

pub(super) fn level(level: Level<'_>) -> Result<(), PackError> {
    let Level { catalog, blob, .. } = level;
    let damaged =
        |cause: &dyn Display| PackError::damaged(format_args!("level `{}`", level.name()), cause);
    outline(level).map_err(|cause| damaged(&cause))?;

    let targets = Targets::of(level)?.ok_or_else(|| damaged(&"an entity is placed twice"))?;
    let mut verifier = Verifier::new(catalog, level.source(), &blob.pools, Some(targets))?;
    verifier.pools_fit().map_err(|cause| damaged(&cause))?;
    for column in
        blob.groups.iter().chain(blob.sparse.iter()).flat_map(|group| group.columns.iter())
    {
        verifier.component(column).map_err(|flaw| damaged(&flaw))?;
    }
    verifier.all_claimed().map_err(|cause| damaged(&cause))
}

/// Everything but the values of the components.
fn outline(level: Level<'_>) -> Check {
    let Level { catalog, blob, .. } = level;
    let model = &catalog.model;
    require(
        index_or_none(blob.mode.to_native(), model.schema().modes.len()),
        "its mode is missing",
    )?;
    require(holds(&blob.settings, 1, size_of::<Settings>()), "its settings have the wrong size")?;
    let boxes = blob.boxes.len() / size_of::<StaticBox>();
    require(holds(&blob.boxes, boxes, size_of::<StaticBox>()), "its boxes have the wrong size")?;
    require(
        catalog.draft || geometry_is_valid(level),
        "its bounds, camera or boxes are out of range",
    )?;
    let assets = catalog.archive.index().assets.len();
    require(
        level.preload().all(|asset| asset.index() < assets),
        "it preloads an asset that is missing",
    )?;

    let placed: usize = blob.groups.iter().map(|group| group.ordinals.len()).sum();
    require(placed == level.entity_count(), "its entity count is wrong")?;
    let groups = blob.groups.iter().chain(blob.sparse.iter());
    for ordinals in
        groups.clone().map(|group| &group.ordinals).chain(blob.tags.iter().map(|tag| &tag.ordinals))
    {
        let sorted = ordinals
            .iter()
            .zip(ordinals.get(1..).unwrap_or_default())
            .fold(true, |sorted, (a, b)| sorted & (a < b));
        require(
            sorted && ordinals.last().is_none_or(|&last| last < blob.entities),
            "its entities are out of order",
        )?;
    }
    require(
        model.kinds().is_empty() || blob.groups.len() == model.kinds().len(),
        "its kinds are not the schema's",
    )?;
    for (index, group) in blob.groups.iter().enumerate() {
        require(has_its_columns(model, index, group), "a kind has the wrong columns")?;
    }
    let sparse_column = |group: &ArchivedGroup| match group.columns.as_slice() {
        [only] => Some(only.component())
            .filter(|&at| model.components().get(at).is_some_and(|c| c.sparse && !c.runtime)),
        _ => None,
    };
    let sparse = blob.sparse.iter().map(sparse_column);
    require(
        sparse.clone().all(|found| found.is_some()) && ascending(sparse),
        "a sparse component is wrong",
    )?;
    for (group, column) in
        groups.flat_map(|group| group.columns.iter().map(move |column| (group, column)))
    {
        let (component, rows) = (&model.components()[column.component()], group.ordinals.len());
        require(holds(&column.rows, rows, component.record.size), "a column has the wrong size")?;
        let masks = if component.inherits.is_some() { rows } else { 0 };
        require(column.inherited.len() == masks, "a column's inherited fields are wrong")?;
    }
    Ok(())
}

fn has_its_columns(model: &Model, index: usize, group: &ArchivedGroup) -> bool {
    let columns = group.columns.iter().map(|column| column.component());
    let exactly = |kind: &[usize]| {
        let stored = kind.iter().filter(|&&component| model.is_stored_column(component));
        stored.count() == group.columns.len()
            && columns.clone().all(|component| kind.contains(&component))
    };
    let mut required = (0..model.components().len())
        .filter(|&at| model.components()[at].required && model.is_stored_column(at));
    let has_required = || required.all(|component| group.column(component).is_some());
    ascending(columns.clone())
        && columns.clone().all(|component| model.is_stored_column(component))
        && model.kinds().get(index).map_or_else(has_required, |kind| exactly(&kind.components))
}

fn geometry_is_valid(level: Level<'_>) -> bool {
    let Settings { bounds, camera } = level.settings();
    let finite =
        |bytes| bytemuck::cast_slice::<u8, f32>(bytes).iter().all(|number| number.is_finite());
    finite(&level.blob.settings)
        && finite(&level.blob.boxes)
        && bounds.min.cmplt(bounds.max).all()
        && camera.vertical_extent > 0.0
        && level.boxes().iter().all(|fixed| fixed.half_extent.min_element() > 0.0)
}
