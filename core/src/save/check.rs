//! Checks a save's counts, sizes and orders when it is opened. Its values are checked later, as they are converted.

use super::format::{SaveBlob, SavedColumn, SavedLevel, SavedWorld, numbered};
use crate::catalog::MAX_RESTORED_PACKS;
use crate::model::Model;

/// No game runs this long, and nothing that is added to such a count overflows.
const MOST_TICKS: u64 = 1 << 62;

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn check(blob: &SaveBlob, model: &Model) -> Result<(), &'static str> {
    check_entities(blob, model)?;
    check_other_state(blob, model)
}

fn check_entities(blob: &SaveBlob, model: &Model) -> Result<(), &'static str> {
    require(blob.levels.iter().all(has_sound_names), "a level's ids are broken")?;
    let root = blob.instances.first().and_then(|root| numbered(&blob.levels, root.level));
    require(root.is_some_and(|root| root.restored.is_none()), "it has no level")?;
    let living: u64 = blob.tables.iter().map(|table| u64::from(table.rows)).sum();
    require(living <= blob.handles.len() as u64, "its entity count is wrong")?;

    require(blob.capacities.len() == blob.tables.len(), "a table has no capacity")?;
    let packs = &blob.restored_packs;
    let is_in_order = packs.is_sorted_by(|a, b| a.number < b.number)
        && packs.last().is_none_or(|last| (last.number as usize) < MAX_RESTORED_PACKS);
    require(is_in_order, "its restored records are out of order")?;

    let mut is_named = vec![false; living as usize + 1];
    for instance in &blob.instances {
        let level = numbered(&blob.levels, instance.level);
        let is_whole = level.is_some_and(|level| level.ids.ends.len() == instance.entities.len());
        let is_finite = instance.offset.iter().all(|lane| lane.is_finite());
        require(is_whole && is_finite, "a placed level is broken")?;
        for &number in instance.entities.iter().filter(|&&it| (1..=living).contains(&it.into())) {
            let was_named = std::mem::replace(&mut is_named[number as usize], true);
            require(!was_named, "an entity has two names")?;
        }
    }
    let mut tables = blob.tables.iter();
    let columns_fit =
        tables.all(|table| table.columns.iter().all(|it| fits(it, table.rows, model)));
    require(columns_fit, "a column has the wrong size")
}

fn check_other_state(blob: &SaveBlob, model: &Model) -> Result<(), &'static str> {
    let SavedWorld { ticks, resources, controllers, timers, .. } = &blob.world;
    let player_states = controllers.all.iter().flat_map(|controller| &controller.states);
    let mut values = (resources.iter().chain(&blob.engine.values))
        .chain(player_states)
        .chain(timers.all.iter().map(|timer| &timer.value));
    require(values.all(|value| value.fits(model)), "a value has the wrong size")?;

    let counts = [blob.engine.ticks, *ticks, timers.now, timers.last_id, controllers.last_id];
    let mut counts = counts.into_iter().chain(timers.all.iter().map(|timer| timer.due));
    require(counts.all(|count| count < MOST_TICKS), "a count is out of range")?;
    require(timers.all.iter().all(|timer| timer.due > timers.now), "a timer is overdue")?;

    let ids = controllers.all.iter().map(|controller| controller.id);
    let bounded = [0].into_iter().chain(ids).chain([controllers.last_id + 1]);
    require(bounded.is_sorted_by(|a, b| a < b), "its controllers are out of order")
}

fn has_sound_names(SavedLevel { ids, objects, .. }: &SavedLevel) -> bool {
    ids.ends.is_sorted()
        && ids.ends.iter().all(|&end| ids.text.is_char_boundary(end as usize))
        && (objects.is_empty() || objects.len() == ids.ends.len())
}

fn fits(column: &SavedColumn, rows: u32, model: &Model) -> bool {
    let values = column.rows.as_ref().map_or(rows as usize, Vec::len);
    let size = model.component(&column.component).map(|at| model.components()[at].record.size);
    size.and_then(|size| size.checked_mul(values)) == Some(column.values.len())
        && (column.rows.iter().chain([&column.toggled]))
            .all(|list| list.iter().chain([&rows]).is_sorted_by(|a, b| a < b))
}
