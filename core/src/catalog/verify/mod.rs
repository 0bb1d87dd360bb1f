//! Checks every index, range, enum and reference in a blob, so that no later read can fail.

mod columns;
mod targets;
mod values;
mod words;

use std::fmt::Display;
use std::ops::Range;

use rkyv::vec::ArchivedVec;
use targets::LinkTargets;
use values::Verifier;

use super::{Catalog, Grid, Level, Settings, StaticBox};
use crate::memory::budget::Budget;
use crate::model::Model;
use crate::pack::blobs::{ArchivedGroup, ArchivedIndex, DATA_ALIGN, NONE};
use crate::pack::{PackError, StoredPools};

/// How many times as much as copying its bytes it can cost to check a value.
pub(super) const WORST_COST: usize = 8;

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

pub(super) fn index(index: &ArchivedIndex, model: &Model, in_any_order: bool) -> Check {
    let tables = model.tables().iter().map(|table| table.record.name.id.as_str());
    let stored_tables = index.tables.iter().map(|entry| entry.id.as_str());
    require(stored_tables.eq(tables), "its tables are not the schema's")?;
    let levels = index.levels.iter().map(|entry| entry.id.as_str());
    require(in_any_order || ascending(levels), "its levels are out of order")?;
    let assets = index.assets.iter().map(|entry| entry.key.as_str());
    require(in_any_order || ascending(assets), "its assets are out of order")?;
    require(index_or_none(index.start.into(), index.levels.len()), "its start level is missing")?;
    for entry in index.assets.iter() {
        let exists = index_or_none(entry.placeholder.into(), index.assets.len());
        require(exists, "a placeholder is missing")?;
    }
    let target = |table: u32, row: u32| {
        index.tables.get(table as usize).is_some_and(|entry| row < entry.rows.to_native())
    };
    let mut renames = index.renames.iter();
    require(renames.all(|it| target(it.table.into(), it.row.into())), "a rename leads nowhere")
}

/// A blob's pools, if each holds whole items.
fn pools<'a>(
    model: &Model,
    stored: &'a [ArchivedVec<u8>],
) -> Result<StoredPools<'a>, &'static str> {
    let pools = StoredPools::new(model, stored);
    let fits = |(pool, bytes): (usize, &[u8])| {
        let size = model.pools()[pool].item.size;
        holds(bytes, bytes.len() / size, size)
    };
    require(pools.are_known(model) && pools.iter().all(fits), "its lists have the wrong size")?;
    Ok(pools)
}

pub(super) async fn table(
    catalog: &Catalog,
    table: usize,
    budget: &mut Budget<'_>,
) -> Result<(), PackError> {
    let record = &catalog.model.tables()[table].record;
    let damaged =
        |cause: &dyn Display| PackError::damaged(format_args!("table `{}`", record.name.id), cause);
    let archive = catalog.table_pack(table);
    let entry = &archive.index().tables[table];
    archive.sum(entry.blob.to_native(), budget).await.map_err(|cause| damaged(&cause))?;
    let blob = archive.table(table).map_err(|cause| damaged(&cause))?;
    let rows = entry.rows.to_native() as usize;
    require(holds(&blob.rows, rows, record.size), "its rows have the wrong size")
        .map_err(|cause| damaged(&cause))?;
    let pools = pools(&catalog.model, &blob.pools).map_err(|cause| damaged(&cause))?;
    let mut verifier = Verifier::new(catalog, table, pools, None)?;
    let cost = verifier.row_cost(record, rows);
    let checked = budget.try_rows(rows, cost, |rows| verifier.column(record, &blob.rows, rows));
    checked.await.map_err(|bad| damaged(&bad))?;
    verifier.all_claimed().map_err(|cause| damaged(&cause))
}

/// Runs once every table is sound, since a key may be text, or name a row of another.
pub(super) async fn keys(
    catalog: &Catalog,
    table: usize,
    budget: &mut Budget<'_>,
) -> Result<(), PackError> {
    let table = catalog.raw_table(table);
    let sorted = |rows: Range<usize>| {
        let keys = (rows.start.saturating_sub(1)..rows.end).map(|at| table.key(table.nth(at)));
        require(catalog.draft || ascending(keys), "its keys are out of order")
    };
    let checked = budget.try_rows(table.rows().len(), 128, sorted).await;
    checked.map_err(|cause| {
        PackError::damaged(format_args!("table `{}`", table.model.record.name.id), cause)
    })
}

pub(super) async fn level(level: Level<'_>, budget: &mut Budget<'_>) -> Result<(), PackError> {
    let Level { catalog, blob, .. } = level;
    let damaged =
        |cause: &dyn Display| PackError::damaged(format_args!("level `{}`", level.name()), cause);
    outline(level, budget).await.map_err(|cause| damaged(&cause))?;
    if level.has_names_only() {
        return level.verify_names(budget).await;
    }

    let targets = LinkTargets::of(level, budget).await?;
    let targets = targets.ok_or_else(|| damaged(&"an entity is placed twice"))?;
    let pools = pools(&catalog.model, &blob.pools).map_err(|cause| damaged(&cause))?;
    let mut verifier = Verifier::new(catalog, level.source(), pools, Some(targets))?;
    for group in level.groups() {
        for column in group.columns.iter() {
            let rows = group.ordinals.len();
            let component = &catalog.model.components()[column.component()];
            let inherits =
                if component.inherits.is_some() { component.record.size * WORST_COST } else { 0 };
            let cost = verifier.row_cost(&component.record, rows).max(inherits);
            let checked =
                budget.try_rows(rows, cost, |rows| verifier.component(column, rows)).await;
            checked.map_err(|bad| damaged(&bad))?;
        }
    }
    verifier.all_claimed().map_err(|cause| damaged(&cause))
}

/// Everything but the values of the components.
async fn outline(level: Level<'_>, budget: &mut Budget<'_>) -> Check {
    let Level { catalog, blob, .. } = level;
    let model = &catalog.model;
    require(index_or_none(blob.mode.into(), model.schema().modes.len()), "its mode is missing")?;
    let listed = blob.listed_kinds();
    let head = size_of::<Settings>() + size_of_val(listed);
    require(holds(&blob.head, 1, head), "its settings have the wrong size")?;
    let boxes = blob.boxes.len() / size_of::<StaticBox>();
    require(holds(&blob.boxes, boxes, size_of::<StaticBox>()), "its boxes have the wrong size")?;
    require(level.grids().all(Grid::is_valid), "a grid has the wrong size")?;
    if !catalog.draft {
        require(ascending(level.grids().map(Grid::id)), "its grids are out of order")?;
        geometry(level, budget).await?;
    }
    let assets = catalog.archive.index().assets.len();
    let preloads_exist = level.preload().all(|asset| asset.index() < assets);
    require(preloads_exist, "it preloads an asset that is missing")?;

    let placed: usize = blob.groups.iter().map(|group| group.ordinals.len()).sum();
    require(placed == level.entity_count() || level.has_names_only(), "its entity count is wrong")?;
    let tagged = blob.tags.iter().map(|tag| &tag.ordinals);
    for ordinals in level.groups().map(|group| &group.ordinals).chain(tagged) {
        let in_order = |rows: Range<usize>| {
            let run = &ordinals[rows.start.saturating_sub(1)..rows.end];
            let sorted = run.iter().zip(&run[1..]).fold(true, |sorted, (a, b)| sorted & (a < b));
            let is_in_range = ordinals[rows.end - 1] < blob.entities;
            require(sorted && is_in_range, "its entities are out of order")
        };
        budget.try_rows(ordinals.len(), 4, in_order).await?;
    }
    let kinds = model.kinds().len();
    let are_known = match listed.last() {
        Some(&last) => listed.len() == blob.groups.len() && (last as usize) < kinds,
        None => kinds == 0 || [0, kinds].contains(&blob.groups.len()),
    };
    require(are_known && ascending(listed.iter()), "its kinds are not the schema's")?;
    for (kind, group) in blob.groups_by_kind() {
        require(has_its_columns(model, kind, group), "a kind has the wrong columns")?;
    }
    let sparse_column = |group: &ArchivedGroup| match group.columns.as_slice() {
        [only] => Some(only.component())
            .filter(|&at| model.components().get(at).is_some_and(|c| c.sparse && !c.runtime)),
        _ => None,
    };
    let sparse = blob.sparse.iter().map(sparse_column);
    let are_sparse = sparse.clone().all(|found| found.is_some());
    require(are_sparse && ascending(sparse), "a sparse component is wrong")?;
    for (group, column) in
        level.groups().flat_map(|group| group.columns.iter().map(move |column| (group, column)))
    {
        let component = &model.components()[column.component()];
        let rows = group.ordinals.len();
        require(holds(&column.rows, rows, component.record.size), "a column has the wrong size")?;
        let masks = if component.inherits.is_some() { rows } else { 0 };
        require(column.inherited.len() == masks, "a column's inherited fields are wrong")?;
    }
    Ok(())
}

fn has_its_columns(model: &Model, index: usize, group: &ArchivedGroup) -> bool {
    let columns = group.columns.iter().map(|column| column.component());
    let exactly = |kind: &[usize]| {
        let mut stored = kind.iter().filter(|&&component| model.is_stored_column(component));
        stored.clone().count() == group.columns.len()
            && stored.all(|&component| group.column(component).is_some())
    };
    let mut required =
        model.required_components().iter().copied().filter(|&at| model.is_stored_column(at));
    let has_required = || required.all(|component| group.column(component).is_some());
    ascending(columns.clone())
        && columns.clone().all(|component| model.is_stored_column(component))
        && model.kinds().get(index).map_or_else(has_required, |kind| exactly(&kind.components))
}

async fn geometry(level: Level<'_>, budget: &mut Budget<'_>) -> Check {
    let Settings { bounds, camera } = level.settings();
    let finite =
        bytemuck::cast_slice::<u8, f32>(level.blob.settings()).iter().all(|n| n.is_finite());
    let has_area = bounds.min.cmplt(bounds.max).all() && camera.vertical_extent > 0.0;
    require(finite && has_area, "its bounds or camera are out of range")?;
    let valid = |&StaticBox { center, half_extent }: &StaticBox| {
        center.is_finite() && half_extent.is_finite() && half_extent.min_element() > 0.0
    };
    let in_range = |rows: Range<usize>| {
        require(level.boxes()[rows].iter().all(valid), "a box is out of range")
    };
    budget.try_rows(level.boxes().len(), size_of::<StaticBox>(), in_range).await
}
