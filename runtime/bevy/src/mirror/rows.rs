//! Finds the rows that need a look in this frame, and which chosen entities have come to them or left.

use std::ops::Range;

use bevy_ecs::prelude::*;
use precast::{Entities, OutOfMemory};
use precast_core::storage::{Watch, Watcher};

use super::entities::PrecastEntities;
use super::source::{Choices, Row};
use crate::engine::{Precast, WorldId};

/// A message that a world has been mirrored for the first time: at the start, or after a travel, a reload or the
/// load of a save. The last world's Bevy entities are gone.
#[derive(Message, Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct PrecastWorldOpened;

#[derive(Resource, Default)]
pub(super) struct Visits {
    /// The chosen rows whose values may have changed, with their Bevy entities.
    pub now: Vec<(Row, Entity)>,
    /// The rows to visit in the next frame even if nothing writes them.
    pub again: Vec<Row>,
}

/// What is known of one world's rows.
pub(super) struct Known {
    world: WorldId,
    watch: Watch,
    /// By table and row, the slot of the chosen entity that was last seen there.
    slots: Vec<Vec<Option<u32>>>,
    /// By slot, the row in which its entity was last seen.
    rows: Vec<Option<Row>>,
    /// The tables and runs of rows to look at. They may overlap.
    due: Vec<(usize, Range<usize>)>,
}

impl Known {
    /// Knows nothing, and so has every row due.
    fn new(
        world: WorldId,
        choices: &Choices,
        entities: &Entities<'_>,
    ) -> Result<Self, OutOfMemory> {
        let reads = choices.0.iter().map(|choice| (choice.reads)(entities));
        let reads = reads.collect::<Result<Vec<_>, _>>()?;
        let watch = Watch::new(Watcher::Host, &reads, entities)?;
        let tables = || watch.tables().iter().map(|table| table.number);
        let due = tables().map(|table| (table, 0..entities.table_len(table))).collect();
        let slots = vec![Vec::new(); tables().max().map_or(0, |last| last + 1)];
        Ok(Self { world, watch, slots, rows: Vec::new(), due })
    }

    /// Visits once each row that has been written or is among `again`, if it is in use or was when last seen.
    fn each_due(
        &mut self,
        entities: &Entities<'_>,
        again: impl Iterator<Item = Row>,
        mut visit: impl FnMut(&mut Self, Row),
    ) {
        let mut due = std::mem::take(&mut self.due);
        self.watch.drain(entities, |at, rows| due.push((self.watch.tables()[at].number, rows)));
        due.extend(again.map(|Row { table, index }| (table, index..index + 1)));
        due.sort_by_key(|(table, rows)| (*table, rows.start));
        for runs in due.chunk_by(|a, b| a.0 == b.0) {
            let table = runs[0].0;
            let len = self.slots[table].len().max(entities.table_len(table));
            self.slots[table].resize(len, None);
            let mut done = 0;
            for (_, rows) in runs {
                for index in rows.start.max(done)..rows.end.min(len) {
                    visit(self, Row { table, index });
                }
                done = done.max(rows.end);
            }
        }
        due.clear();
        self.due = due;
    }

    /// Notes which chosen entity a row holds, and returns the slot of any other that it held.
    fn place(&mut self, row: Row, entity: Option<precast::Entity>) -> Option<u32> {
        let slot = entity.map(|entity| entity.index());
        if let Some(slot) = slot {
            self.rows.resize(self.rows.len().max(slot + 1), None);
            self.rows[slot] = Some(row);
        }
        let slot = slot.map(|slot| slot as u32);
        let old = std::mem::replace(&mut self.slots[row.table][row.index], slot);
        old.filter(|_| old != slot)
    }

    fn has_row(&self, slot: u32) -> bool {
        self.rows[slot as usize].is_some_and(|row| self.slots[row.table][row.index] == Some(slot))
    }
}

pub(super) fn follow(
    // Taking marks writes to the engine, though through a shared borrow, so nothing else may read it meanwhile.
    precast: ResMut<Precast>,
    choices: Res<Choices>,
    mut known: Local<Option<Known>>,
    mut mirrors: ResMut<PrecastEntities>,
    mut visits: ResMut<Visits>,
    mut opened: MessageWriter<PrecastWorldOpened>,
    mut commands: Commands,
) -> Result {
    let world = precast.world();
    let entities = world.entities();
    let Visits { now, again } = &mut *visits;
    now.clear();
    let known = match &mut *known {
        Some(known) if known.world == precast.world_id() => known,
        known => {
            mirrors.despawn_all(&mut commands);
            again.clear();
            opened.write(PrecastWorldOpened);
            known.insert(Known::new(precast.world_id(), &choices, &entities)?)
        }
    };
    let mut displaced = Vec::new();
    known.each_due(&entities, again.drain(..), |known, row| {
        let entity = choices.0.iter().find_map(|choice| (choice.entity)(&entities, row));
        displaced.extend(known.place(row, entity));
        now.extend(entity.map(|entity| (row, mirrors.ensure(world, entity, &mut commands))));
    });
    // Only now is it known whether an entity has gone, or has moved to another row, as in a morph.
    for slot in displaced.into_iter().filter(|&slot| !known.has_row(slot)) {
        mirrors.despawn(slot as usize, &mut commands);
    }
    Ok(())
}
