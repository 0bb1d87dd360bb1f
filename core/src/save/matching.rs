//! Decides which of a save's entities live on, and as what kind.

use std::collections::BTreeSet;

use super::followers::Followed;
use super::format::{SavedColumn, SavedItems, SavedTable};
use super::handles::{Matching, ObjectState};
use super::migration::Change;
use super::update::KIND_ADVICE;
use super::{SaveError, SaveLoader, Saved};
use crate::catalog::Level;
use crate::convert::{Basis, Converter};
use crate::model::{RecordView, RecordWriter};
use crate::schema::plain::Entity;
use crate::storage::Store;

/// The section that lists the levels' entities which play has given another kind.
pub(super) const MORPHED: &str = "morphed";

impl Saved {
    /// For each living entity, whether its values come from a spawn or a morph.
    pub(super) fn spawned(&self) -> Vec<bool> {
        let mut is_spawned = vec![true; self.living()];
        let mut set = |numbers: &[u32], value: bool| {
            for &number in numbers {
                is_spawned
                    .get_mut((number as usize).wrapping_sub(1))
                    .into_iter()
                    .for_each(|it| *it = value);
            }
        };
        self.blob.instances.iter().for_each(|instance| set(&instance.entities, false));
        for field in self.fields_of(MORPHED) {
            if let SavedItems::Entities(morphed) = &field.items {
                set(morphed, true);
            }
        }
        is_spawned
    }
}

impl<'a> SaveLoader<'a> {
    /// Matches the save's tables and objects with today's. `levels` has the level of each instance.
    pub(super) fn match_entities(
        &mut self,
        levels: &[Level<'a>],
        store: &mut Store,
    ) -> Result<Matching, SaveError> {
        let blob = &self.save.blob;
        let successors =
            Vec::from_iter(blob.tables.iter().map(|table| self.table_successor(table, store)));
        let mut tables = Vec::new();
        for (saved, &table) in blob.tables.iter().zip(&successors) {
            tables.extend(std::iter::repeat_n(table, saved.rows as usize));
        }
        self.section(MORPHED)?;
        let is_spawned = self.save.spawned();
        let mut matching = Matching { tables, successors, objects: Vec::new(), is_spawned };
        let mut is_authored = vec![false; matching.tables.len()];
        for (instance, &level) in levels.iter().enumerate() {
            let states = match level.has_names_only() {
                true => self.match_by_name_only(instance, level, matching.tables.len()),
                false => {
                    self.match_level(instance, level, &mut matching, &mut is_authored, store)?
                }
            };
            matching.objects.push(states);
        }
        let mut first = 0;
        for (saved, &successor) in blob.tables.iter().zip(&matching.successors) {
            let spawned = (0..saved.rows as usize).filter(|row| !is_authored[first + row]);
            for row in spawned {
                let Some(table) = successor else {
                    self.retire(saved)?;
                    continue;
                };
                if self.drops_definitions && self.needs_dropped_definition(saved, row, table, store)
                {
                    self.note(Change::DroppedEntity(&saved.kind));
                    matching.tables[first + row] = None;
                }
            }
            first += saved.rows as usize;
        }
        // One that was morphed may have gone with its new kind, or with a definition.
        for (state, _) in matching.objects.iter_mut().flatten() {
            if matches!(*state, ObjectState::Alive(index) if matching.tables[index].is_none()) {
                *state = ObjectState::Dead(0);
            }
        }
        Ok(matching)
    }

    fn table_successor(&mut self, saved: &'a SavedTable, store: &mut Store) -> Option<usize> {
        let model = self.catalog.model();
        if !model.kinds().is_empty() {
            let kind = model.kind_successor(&saved.kind)?;
            if model.kinds()[kind].id != saved.kind && saved.rows > 0 {
                self.note(Change::Renamed("kind", &saved.kind, &model.kinds()[kind].id));
            }
            return Some(kind);
        }
        let dense = saved.columns.iter().filter(|column| column.rows.is_none());
        let set = dense.filter_map(|column| model.component_successor(&column.component));
        let set = BTreeSet::from_iter(set.filter(|&component| model.is_stored_column(component)));
        store.claim(set.iter().copied()).ok()
    }

    /// What has become of each entity that a level has now, and its table.
    fn match_level(
        &mut self,
        instance: usize,
        level: Level<'a>,
        matching: &mut Matching,
        is_authored: &mut [bool],
        store: &mut Store,
    ) -> Result<Vec<(ObjectState, usize)>, SaveError> {
        let saved = &self.save.blob.instances[instance];
        let tables = store
            .tables_for(level)
            .map_err(|full| SaveError::incompatible(format_args!("`{}`", level.name()), full))?;
        let ids = &self.save.blob.levels[saved.level as usize - 1].ids;
        let names = level.names()?;
        let mut states = vec![ObjectState::New; tables.len()];
        for (object, &number) in saved.entities.iter().enumerate() {
            let ordinal =
                self.lookup.object(saved.level, object as u32).map(|found| found.1 as usize);
            let index = (number as usize).checked_sub(1).filter(|&index| index < is_authored.len());
            let Some(index) = index else {
                ordinal.into_iter().for_each(|ordinal| states[ordinal] = ObjectState::Dead(number));
                continue;
            };
            ordinal.into_iter().for_each(|ordinal| states[ordinal] = ObjectState::Alive(index));
            if matching.is_spawned[index] {
                continue;
            }
            let table = ordinal.map(|ordinal| tables[ordinal]);
            if table.is_none() {
                self.note(Change::RemovedEntity(level.name(), ids.get(object)));
            } else if table != matching.tables[index] && !self.catalog.model().kinds().is_empty() {
                self.note(Change::OtherKind(level.name(), ids.get(object)));
            }
            matching.tables[index] = table;
            is_authored[index] = true;
        }
        for (ordinal, _) in (0..).zip(&states).filter(|(_, state)| **state == ObjectState::New) {
            let id = names.of(Entity::authored(ordinal)).unwrap_or_default();
            self.note(Change::AddedEntity(level.name(), id));
        }
        Ok(states.into_iter().zip(tables).collect())
    }

    /// Matches a level that has names only. Its entities keep their ids, and take all their values from the save.
    fn match_by_name_only(
        &self,
        instance: usize,
        level: Level<'a>,
        living: usize,
    ) -> Vec<(ObjectState, usize)> {
        let saved = &self.save.blob.instances[instance];
        let mut states = vec![(ObjectState::Dead(0), 0); level.entity_count()];
        for (object, &number) in (0..).zip(&saved.entities) {
            let Some((_, ordinal)) = self.lookup.object(saved.level, object) else { continue };
            let index = (number as usize).checked_sub(1).filter(|&index| index < living);
            states[ordinal as usize].0 =
                index.map_or(ObjectState::Dead(number), ObjectState::Alive);
        }
        states
    }

    /// Lets a spawned entity go with its kind, if the game has said that it may.
    fn retire(&mut self, saved: &'a SavedTable) -> Result<(), SaveError> {
        let model = self.catalog.model();
        let kind = &saved.kind;
        if model.kinds().is_empty() {
            let cause = "the world has no room for it; raise `Limits::kindless_sets`";
            return Err(SaveError::incompatible("a set of components", cause));
        }
        if !model.schema().has_retired("kind", kind) {
            let cause = format_args!("the game no longer has that kind; {KIND_ADVICE}");
            return Err(SaveError::incompatible(format_args!("spawned `{kind}` entities"), cause));
        }
        self.note(Change::RetiredKind(kind));
        Ok(())
    }

    /// Whether a spawned entity cannot do without a definition that is gone. It is to be in `table`.
    fn needs_dropped_definition(
        &mut self,
        saved: &'a SavedTable,
        row: usize,
        table: usize,
        store: &Store,
    ) -> bool {
        let dense = store.components(table);
        let old = &*self.save.model;
        let model = self.catalog.model();
        self.is_quiet = true;
        let needs_one = |column: &'a SavedColumn| {
            let was = &old.components()[old.component(&column.component)?].record;
            let now =
                model.component_successor(&column.component).filter(|it| dense.contains(it))?;
            let at = column.find(row)?;
            let from = RecordView::new(old, was, &column.values[at * was.size..]);
            let new = &model.components()[now];
            self.allows_zeros = new.runtime;
            let mut bytes = vec![0; new.record.size];
            let untouched = column.untouched_fields(at, was.fields.len());
            let inherited = self.inherited(from, new);
            let followed = Followed { from, untouched, inherited: inherited.as_ref() };
            let followed = followed.take((new, store.starting_value(now)), false, &mut bytes);
            let to = RecordWriter::new(model, &new.record, &mut bytes);
            let converted = self.record(from, to, Basis::Nothing, &followed);
            converted.err().filter(|error| error.is_droppable)
        };
        let found = saved.columns.iter().find_map(needs_one).is_some();
        self.is_quiet = false;
        found
    }
}
