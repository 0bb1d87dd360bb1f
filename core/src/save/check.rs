//! Checks that a save's parts agree. Its values are checked as they are converted.

use super::format::{SaveBlob, SavedColumn, SavedLevel, SavedValue, numbered};
use crate::catalog::MOST_ANNEXES;
use crate::model::Model;

/// No game runs this long, and nothing that is added to such a count overflows.
const MOST_TICKS: u64 = 1 << 62;

fn require(holds: bool, otherwise: &'static str) -> Result<(), &'static str> {
    if holds { Ok(()) } else { Err(otherwise) }
}

pub(super) fn check(blob: &SaveBlob, model: &Model) -> Result<(), &'static str> {
    require(blob.levels.iter().all(has_sound_names), "a level's ids are broken")?;
    let root = blob.instances.first().and_then(|root| numbered(&blob.levels, root.level));
    require(root.is_some_and(|root| root.annex.is_none()), "it has no level")?;
    let living: u64 = blob.tables.iter().map(|table| u64::from(table.rows)).sum();
    require(living <= blob.handles.len() as u64, "its entity count is wrong")?;

    require(blob.capacities.len() == blob.tables.len(), "a table has no capacity")?;
    require(
        blob.annexes.is_sorted_by(|a, b| a.number < b.number)
            && blob.annexes.last().is_none_or(|last| (last.number as usize) < MOST_ANNEXES),
        "its restored records are out of order",
    )?;

    let mut is_named = vec![false; living as usize + 1];
    for instance in &blob.instances {
        let level = numbered(&blob.levels, instance.level);
        let is_whole = level.is_some_and(|level| level.ids.ends.len() == instance.entities.len());
        require(
            is_whole && instance.offset.iter().all(|lane| lane.is_finite()),
            "a placed level is broken",
        )?;
        for &number in
            instance.entities.iter().filter(|&&number| (1..=living).contains(&number.into()))
        {
            require(
                !std::mem::replace(&mut is_named[number as usize], true),
                "an entity has two names",
            )?;
        }
    }
    for table in &blob.tables {
        require(
            table.columns.iter().all(|column| fits(column, table.rows, model)),
            "a column has the wrong size",
        )?;
    }

    let world = &blob.world;
    let has_its_size = |value: &SavedValue| {
        model.named(&value.id).is_some_and(|shape| shape.size == value.bytes.len())
    };
    let states = world.controllers.all.iter().flat_map(|controller| &controller.states);
    let timers = world.timers.all.iter().map(|timer| &timer.value);
    require(
        world
            .resources
            .iter()
            .chain(&blob.engine.values)
            .chain(states)
            .chain(timers)
            .all(has_its_size),
        "a value has the wrong size",
    )?;

    let counts = [
        blob.engine.ticks,
        world.ticks,
        world.timers.now,
        world.timers.last_id,
        world.controllers.last_id,
    ];
    require(
        counts
            .into_iter()
            .chain(world.timers.all.iter().map(|timer| timer.due))
            .all(|count| count < MOST_TICKS),
        "a count is out of range",
    )?;
    require(
        world.timers.all.iter().all(|timer| timer.due > world.timers.now),
        "a timer is overdue",
    )?;
    let ids = world.controllers.all.iter().map(|controller| controller.id);
    require(
        [0].into_iter()
            .chain(ids)
            .chain([world.controllers.last_id + 1])
            .is_sorted_by(|a, b| a < b),
        "its controllers are out of order",
    )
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
