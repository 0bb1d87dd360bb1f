//! Replaces a store's entities with a save's.
//!
//! An entity of a level starts from what that level has now, and takes from the save the fields that play had
//! changed. So a changed definition or level reaches a saved game, and nothing that was played is undone.

use glam::Vec3;
use uuid::Uuid;

use super::format::{SavedColumn, SavedTable, numbered};
use super::handles::{Census, Handles, Life};
use super::migration::Change;
use super::{Reviver, SaveError};
use crate::catalog::Level;
use crate::catalog::convert::{Basis, Convert, namesake};
use crate::identity::InstanceId;
use crate::model::RecordShape;
use crate::plain::Entity;
use crate::storage::{Instance, Store, Unauthored};

/// Stands for a component that the save lacks.
static NO_FIELDS: std::sync::LazyLock<RecordShape> = std::sync::LazyLock::new(RecordShape::default);

/// One of today's components, and where a saved table has it.
struct Part<'a> {
    component: usize,
    saved: Option<(&'a SavedColumn, &'a RecordShape)>,
}

/// One entity's way from the save into the store.
#[derive(Clone, Copy)]
struct Passage<'s> {
    index: usize,
    saved_row: usize,
    table: usize,
    row: usize,
    /// Its level's store, and its handle there.
    authored: Option<(&'s Store, Entity)>,
}

impl<'a> Reviver<'a> {
    pub(super) fn replace_entities(&mut self, store: &mut Store) -> Result<(), SaveError> {
        let blob = &self.save.blob;
        let levels = blob
            .instances
            .iter()
            .map(|saved| Ok(self.catalog.verified_level(self.level(saved.level)?)?));
        let levels: Vec<_> = levels.collect::<Result<_, SaveError>>()?;
        if levels[0].id() != store.objects(self.catalog).root().level {
            return Err(SaveError::incompatible("its level", "the world was built from another"));
        }
        store.empty();
        let census = self.census(&levels, store)?;
        let Handles { rolls, entities, objects } = census.handles(blob, store);
        if let Some(table) = (0..rolls.len()).find(|&table| {
            rolls[table].living.len() + rolls[table].free.len() > store.capacity(table)
        }) {
            let what = format!(
                "{} `{}` entities",
                rolls[table].living.len(),
                self.catalog.model().kind_id(table)
            );
            return Err(SaveError::incompatible(
                what,
                format_args!(
                    "their pool holds {}; raise it with `Limits::headroom`",
                    store.capacity(table)
                ),
            ));
        }
        store.enrol(&rolls);
        self.entities = entities;
        let new =
            census.objects[0].iter().zip(&objects[0]).filter(|((life, _), _)| *life == Life::New);
        self.newcomers = new.map(|(_, &entity)| entity).collect();

        let mut authored = Vec::new();
        for (index, (saved, &level)) in blob.instances.iter().zip(&levels).enumerate() {
            let instance = Instance {
                id: InstanceId::new(Uuid::from_bytes(saved.id)),
                level: level.id(),
                offset: Vec3::from(saved.offset),
            };
            let copy = (index > 0).then_some((&*objects[index], instance.offset));
            if let Some((entities, _)) = copy {
                store.bind(instance, entities).map_err(|fault| {
                    SaveError::incompatible(format_args!("a copy of `{}`", level.name()), fault)
                })?;
            }
            authored.push(store.as_authored(level, copy).map_err(|why| unauthored(why, level))?);
        }
        self.write_values(&census, &authored, store)?;
        write_newcomers(&census, &objects, &authored, store);
        Ok(())
    }

    /// Matches the save's tables and objects with today's.
    fn census(&mut self, levels: &[Level<'a>], store: &mut Store) -> Result<Census, SaveError> {
        let blob = &self.save.blob;
        let successors: Vec<_> = blob
            .tables
            .iter()
            .map(|table| self.successor(table, store))
            .collect::<Result<_, _>>()?;
        let rows = blob
            .tables
            .iter()
            .zip(&successors)
            .flat_map(|(saved, &table)| std::iter::repeat_n(table, saved.rows as usize));
        let mut census = Census { tables: rows.collect(), successors, objects: Vec::new() };
        let mut is_named = vec![false; census.tables.len()];
        for (saved, &level) in blob.instances.iter().zip(levels) {
            let tables = store.tables_for(level).map_err(|full| {
                SaveError::incompatible(format_args!("`{}`", level.name()), full)
            })?;
            let (mut lives, mut is_known) =
                (vec![Life::New; tables.len()], vec![false; tables.len()]);
            let (ids, names) = (&blob.levels[saved.level as usize - 1].ids, level.names()?);
            for (object, &number) in saved.entities.iter().enumerate() {
                let found = numbered(&self.lookup.levels, saved.level).and_then(Option::as_ref);
                let ordinal =
                    found.and_then(|found| found.ordinals[object]).map(|ordinal| ordinal as usize);
                let index =
                    (number as usize).checked_sub(1).filter(|&index| index < is_named.len());
                ordinal.into_iter().for_each(|ordinal| is_known[ordinal] = true);
                index.into_iter().for_each(|index| is_named[index] = true);
                match (ordinal, index) {
                    (Some(ordinal), Some(index))
                        if census.tables[index] == Some(tables[ordinal]) =>
                    {
                        lives[ordinal] = Life::Alive(index)
                    }
                    (Some(ordinal), None) => lives[ordinal] = Life::Dead(number),
                    (_, Some(index)) => {
                        census.tables[index] = None;
                        let change = if ordinal.is_some() {
                            Change::OtherKind
                        } else {
                            Change::RemovedEntity
                        };
                        self.note(change(level.name(), ids.get(object)));
                    }
                    (None, None) => {}
                }
            }
            for ordinal in
                (0..).zip(is_known).filter_map(|(ordinal, is_known)| (!is_known).then_some(ordinal))
            {
                self.note(Change::AddedEntity(
                    level.name(),
                    names.of(Entity::authored(ordinal)).unwrap_or_default(),
                ));
            }
            census.objects.push(lives.into_iter().zip(tables).collect());
        }
        let mut is_named = is_named.into_iter();
        for (saved, successor) in blob.tables.iter().zip(&census.successors) {
            let spawned =
                is_named.by_ref().take(saved.rows as usize).filter(|is_named| !is_named).count();
            if spawned > 0 && successor.is_none() {
                return Err(SaveError::incompatible(
                    format_args!("{spawned} spawned `{}` entities", saved.kind),
                    "the game no longer has that kind",
                ));
            }
        }
        Ok(census)
    }

    fn successor(&self, saved: &SavedTable, store: &mut Store) -> Result<Option<usize>, SaveError> {
        let model = self.catalog.model();
        if !model.kinds().is_empty() {
            return Ok(model.kinds().iter().position(|kind| kind.id == saved.kind));
        }
        let set = saved
            .columns
            .iter()
            .filter(|column| column.rows.is_none())
            .filter_map(|column| model.component(&column.component));
        let set = std::collections::BTreeSet::from_iter(
            set.filter(|&component| model.is_stored_column(component)),
        );
        store
            .claim(set.iter().copied())
            .map(Some)
            .map_err(|full| SaveError::incompatible("a set of components", full))
    }

    fn write_values(
        &mut self,
        census: &Census,
        authored: &[Store],
        store: &mut Store,
    ) -> Result<(), SaveError> {
        let mut origins = vec![None; census.tables.len()];
        for (lives, level) in census.objects.iter().zip(authored) {
            for (ordinal, (life, _)) in (0..).zip(lives) {
                if let Life::Alive(index) = *life {
                    origins[index] = Some((level, Entity::authored(ordinal)));
                }
            }
        }
        let (mut first, mut rows, mut value) = (0, vec![0; store.table_count()], Vec::new());
        for (saved, successor) in self.save.blob.tables.iter().zip(&census.successors) {
            let own = first..first + saved.rows as usize;
            first = own.end;
            let Some(table) = *successor else { continue };
            let (parts, dropped) = self.parts(saved, store.components(table));
            for (saved_row, index) in
                own.enumerate().filter(|&(_, index)| census.tables[index].is_some())
            {
                let passage =
                    Passage { index, saved_row, table, row: rows[table], authored: origins[index] };
                rows[table] += 1;
                for column in dropped.iter().filter(|column| column.find(saved_row).is_some()) {
                    self.note(Change::RemovedComponent(&column.component));
                }
                self.write_entity(passage, &parts, &mut value, store)?;
            }
        }
        Ok(())
    }

    /// What a table's entities are to have, and the columns that have no place.
    fn parts(
        &self,
        saved: &'a SavedTable,
        dense: Vec<usize>,
    ) -> (Vec<Part<'a>>, Vec<&'a SavedColumn>) {
        let (old, model) = (&*self.save.model, self.catalog.model());
        let sparse = (0..model.components().len()).filter(|&at| model.components()[at].sparse);
        let parts =
            dense.into_iter().chain(sparse).map(|component| Part { component, saved: None });
        let (mut parts, mut dropped) = (Vec::from_iter(parts), Vec::new());
        for column in &saved.columns {
            let saved =
                old.component(&column.component).map(|at| (column, &old.components()[at].record));
            let component = model.component(&column.component);
            match parts.iter_mut().find(|part| Some(part.component) == component) {
                Some(part) => part.saved = saved,
                None => dropped.push(column),
            }
        }
        (parts, dropped)
    }

    /// If a spawned entity has gained runtime state, its recipe fills that in, and what was saved is then
    /// written again over whatever else the recipe set.
    fn write_entity(
        &mut self,
        passage: Passage<'_>,
        parts: &[Part<'a>],
        value: &mut Vec<u8>,
        store: &mut Store,
    ) -> Result<(), SaveError> {
        self.has_left_zeros = false;
        parts.iter().try_for_each(|part| self.write_part(passage, part, value, store))?;
        if self.has_left_zeros && passage.authored.is_none() {
            let components = self.catalog.model().components();
            let is_new = |component: usize, field: usize| {
                let part = parts.iter().find(|part| part.component == component);
                let new = &components[component].record.fields[field];
                part.and_then(|part| namesake(part.saved?.1, new, field)).is_none()
            };
            let completed = store.complete(passage.table, passage.row, &is_new, self.catalog);
            completed.map_err(|fault| {
                SaveError::incompatible(
                    self.save.describe_entity(passage.index),
                    format_args!("its recipe refused it: {fault}"),
                )
            })?;
            self.is_quiet = true;
            parts.iter().try_for_each(|part| self.write_part(passage, part, value, store))?;
            self.is_quiet = false;
        }
        Ok(())
    }

    /// Whether an entity is to have a sparse component. Its level decides, unless play has had a hand in it.
    fn has_sparse(&mut self, passage: Passage<'_>, part: &Part<'a>) -> bool {
        let row = passage.saved_row;
        let saved = part.saved.and_then(|(column, old)| Some((column, old, column.find(row)?)));
        let is_played = part.saved.is_some_and(|(column, _)| column.is_toggled(row))
            || saved.is_some_and(|(column, old, at)| !column.is_untouched(at, old.fields.len()));
        let level = passage.authored.filter(|_| self.has_other_content() && !is_played);
        let Some((level, entity)) = level else { return saved.is_some() };
        let has = level.bytes(entity, part.component).is_some();
        if saved.is_some() && !has {
            let id = &self.catalog.model().components()[part.component].record.name.id;
            self.note(Change::RemovedComponent(id));
        }
        has
    }

    fn write_part(
        &mut self,
        passage: Passage<'_>,
        part: &Part<'a>,
        value: &mut Vec<u8>,
        store: &mut Store,
    ) -> Result<(), SaveError> {
        let new = &self.catalog.model().components()[part.component];
        let saved = part
            .saved
            .and_then(|(column, old)| Some((column, old, column.find(passage.saved_row)?)));
        if new.sparse && !self.has_sparse(passage, part) {
            return Ok(());
        }
        let basis = match passage.authored {
            Some((level, entity)) => level.bytes(entity, part.component),
            None => self
                .is_quiet
                .then(|| store.bytes(self.entities[passage.index], part.component))
                .flatten(),
        };
        value.clear();
        value.extend_from_slice(basis.unwrap_or_default());
        value.resize(new.record.size, 0);
        let (old, untouched) = match saved {
            Some((column, old, at)) => {
                let follows =
                    basis.is_some() && passage.authored.is_some() && self.has_other_content();
                (
                    (old, &column.values[at * old.size..][..old.size]),
                    column.untouched.get(at).filter(|_| follows),
                )
            }
            None => {
                self.note(Change::AddedComponent(&new.record.name.id));
                ((&*NO_FIELDS, &[][..]), None)
            }
        };
        self.takes_zeros = new.runtime;
        let converted = self.record(
            old,
            (&new.record, value),
            basis.map_or(Basis::Nothing, |_| Basis::Level),
            untouched.copied().unwrap_or(0),
        );
        converted.map_err(|flaw| {
            flaw.of(&new.record.name.id, &self.save.describe_entity(passage.index))
        })?;
        store.write(passage.table, passage.row, part.component, value);
        Ok(())
    }
}

/// Copies the objects that the save does not know from their levels.
fn write_newcomers(
    census: &Census,
    objects: &[Vec<Entity>],
    authored: &[Store],
    store: &mut Store,
) {
    for ((lives, entities), level) in census.objects.iter().zip(objects).zip(authored) {
        for (ordinal, (_, &entity)) in
            (0..).zip(lives.iter().zip(entities)).filter(|(_, (life, _))| life.0 == Life::New)
        {
            store.copy_entity(entity, level, Entity::authored(ordinal));
        }
    }
}

fn unauthored(why: Unauthored, level: Level<'_>) -> SaveError {
    match why {
        Unauthored::Store(crate::storage::CapacityError::OutOfMemory(error)) => error.into(),
        Unauthored::Store(error) => {
            SaveError::incompatible(format_args!("`{}`", level.name()), error)
        }
        Unauthored::Recipe(entity, fault) => {
            let id = level.names().ok().and_then(|names| names.of(entity)).unwrap_or_default();
            SaveError::incompatible(
                format_args!("`{}/{id}`", level.name()),
                format_args!("its recipe refused it: {fault}"),
            )
        }
    }
}
