//! Loads a save's values into a world, whose content and schema may have changed since.

use std::cell::OnceCell;
use std::collections::BTreeMap;

use super::format::{SavedFields, SavedValue, SavedWorld, numbered};
use super::migration::{Change, Migration};
use super::names::Lookup;
use super::spans::Spans;
use super::{SaveError, Saved, Update};
use crate::catalog::{Catalog, Level};
use crate::convert::{Basis, Converter};
use crate::model::{Model, Shape, View, Writer};
use crate::schema::IfGone;
use crate::schema::plain::{Entity, LevelId};
use crate::values::{AnyValue, StateType};

/// A save being loaded. Each part of a world asks it what the numbers of entities and levels now stand for, and has
/// it convert values.
pub struct SaveLoader<'a> {
    pub(super) save: &'a Saved,
    pub(super) catalog: &'a Catalog,
    pub(super) lookup: Lookup,
    pub(super) spans: Spans<'a>,
    update: OnceCell<Update>,
    /// What each of the save's entities has become.
    pub(super) entities: Vec<Entity>,
    /// The entities that the world's own level has gained since the save, in order.
    pub(super) new_entities: Vec<Entity>,
    sections_read: Vec<&'static str>,
    changes: BTreeMap<Change<'a>, usize>,
    /// Whether the save names a definition that is gone, of a table whose `if_gone` is to drop.
    pub(super) drops_definitions: bool,
    /// Set while values are converted that are converted at another time too, so that no change is counted twice.
    pub(super) is_quiet: bool,
    /// Set while a runtime component is converted, in which whatever is new may start as zeros.
    pub(super) allows_zeros: bool,
    /// Whether a new runtime field has been left as zeros, for a recipe to fill.
    pub(super) has_left_zeros: bool,
}

impl<'a> SaveLoader<'a> {
    /// Looks up the save's names in a catalog from [`Saved::catalog_on`]. Load the entities before any other part.
    pub fn new(save: &'a Saved, catalog: &'a Catalog) -> Result<Self, SaveError> {
        save.check_game(catalog)?;
        let lookup = Lookup::new(save, catalog)?;
        let mut loader = Self {
            save,
            catalog,
            spans: Spans::new(save, catalog, &lookup)?,
            lookup,
            update: OnceCell::new(),
            entities: Vec::new(),
            new_entities: Vec::new(),
            // The hashes of steps are no state, so leaving them out loses nothing.
            sections_read: vec![super::steps::SECTION],
            changes: BTreeMap::new(),
            drops_definitions: false,
            is_quiet: false,
            allows_zeros: false,
            has_left_zeros: false,
        };
        let mut gone =
            save.blob.keys.iter().zip(&loader.lookup.keys).filter(|(_, found)| found.is_none());
        loader.drops_definitions =
            gone.any(|(key, _)| matches!(loader.if_gone(key), Some((_, IfGone::Drop))));
        save.missing_layers(catalog).for_each(|layer| loader.note(Change::MissingLayer(layer)));
        for (saved, found) in save.blob.levels.iter().zip(&loader.lookup.levels) {
            let name = found.as_ref().map(|found| catalog.level_name(found.id));
            if let Some(name) = name.filter(|name| *name != saved.id) {
                loader.changes.insert(Change::RenamedLevel(&saved.id, name), 1);
            }
        }
        Ok(loader)
    }

    /// What the change of schema leaves in doubt. Only a load that drops something needs to know.
    pub(super) fn update(&self) -> &Update {
        self.update.get_or_init(|| Update::between(&self.save.model, self.catalog.model()))
    }

    /// The parts of the saved world that the format has fields for.
    pub fn world(&self) -> &'a SavedWorld {
        &self.save.blob.world
    }

    /// The section that [`Saver::add_section`](super::Saver::add_section) wrote, if the save has it. Any section
    /// that is never asked for is reported as dropped.
    pub fn section(&mut self, name: &'static str) -> Result<Option<&'a SavedFields>, SaveError> {
        self.sections_read.push(name);
        let found = self.save.blob.sections.iter().position(|section| section.name == name);
        let broken = SaveError::Damaged("one of its sections is broken");
        found.map(|at| self.save.sections[at].as_ref().ok_or(broken)).transpose()
    }

    /// The game's model.
    pub fn model(&self) -> &'a Model {
        self.catalog.model()
    }

    /// Whether the game has said that the thing of this sort and id is gone for good.
    pub fn has_retired(&self, sort: &str, id: &str) -> bool {
        self.model().schema().has_retired(sort, id)
    }

    /// The world's own level, as it is now.
    pub fn root_level(&self) -> Result<Level<'a>, SaveError> {
        Ok(self.catalog.verified_level(self.level(self.save.blob.instances[0].level)?)?)
    }

    /// Whether the content is not what the save was made with.
    pub fn has_other_content(&self) -> bool {
        self.save.content_hash() != self.catalog.content_hash()
    }

    /// The entity with this number. An entity that has died gets a stale handle, or `Entity::NONE`.
    pub fn entity(&self, number: u32) -> Entity {
        numbered(&self.entities, number).copied().unwrap_or(Entity::NONE)
    }

    /// Whether the world's own level has gained this entity since the save.
    pub fn is_new_entity(&self, entity: Entity) -> bool {
        self.new_entities.binary_search(&entity).is_ok()
    }

    /// The level with this number.
    pub fn level(&self, number: u32) -> Result<LevelId, SaveError> {
        match numbered(&self.lookup.levels, number) {
            Some(Some(found)) => Ok(found.id),
            _ => self.save.find_level(number, self.catalog),
        }
    }

    /// A saved value as one of today's type, unless it goes with a definition that is gone. A new field that has no
    /// default is as in `initial`.
    pub fn value(
        &mut self,
        ty: &StateType,
        saved: &SavedValue,
        initial: Option<AnyValue<&[u8]>>,
    ) -> Result<Option<AnyValue<Vec<u8>>>, SaveError> {
        self.converted(ty, (&saved.id, &saved.bytes), initial)
    }

    #[allow(unsafe_code)]
    pub(super) fn converted(
        &mut self,
        ty: &StateType,
        saved: (&str, &[u8]),
        initial: Option<AnyValue<&[u8]>>,
    ) -> Result<Option<AnyValue<Vec<u8>>>, SaveError> {
        assert!(initial.is_none_or(|it| it.ty() == ty.item()));
        let mut bytes = initial.map_or_else(|| vec![0; ty.item().size()], |it| it.bytes().to_vec());
        let shape = ty.shape(self.catalog.model());
        let is_kept = self.convert_onto(shape, saved, &mut bytes, initial.is_some())?;
        // SAFETY: the bytes started as a value, and conversion writes only valid ones.
        Ok(is_kept.then(|| unsafe { ty.valid_value(bytes) }))
    }

    /// Converts a saved value of the type with an id, onto an initial value or onto zeros. Returns `false` if it goes
    /// with a definition that is gone.
    pub(crate) fn convert_onto(
        &mut self,
        new: &'a Shape,
        (id, saved): (&str, &[u8]),
        bytes: &mut [u8],
        is_initial: bool,
    ) -> Result<bool, SaveError> {
        let model = self.catalog.model();
        let old = self.save.model.named(id).filter(|old| old.size == saved.len());
        let old = old.ok_or(SaveError::Damaged("a value has the wrong size"))?;
        let new_id = model.record_of(new).map_or(id, |record| &record.name.id);
        let basis = if is_initial { Basis::Initial } else { Basis::Nothing };
        self.allows_zeros = false;
        let from = View::new(&self.save.model, old, saved);
        match self.convert(from, Writer::new(model, new, bytes), basis) {
            Ok(()) => Ok(true),
            Err(error) if error.is_droppable => {
                model.record_of(new).inspect(|it| self.note(Change::DroppedValue(&it.name.id)));
                Ok(false)
            }
            Err(error) => Err(error.of(new_id, "")),
        }
    }

    /// Notes that the game now has something of this sort and name that the save lacks.
    pub fn note_added(&mut self, sort: &'static str, name: &'a str) {
        self.note(Change::Added(sort, name));
    }

    /// Notes that the save has something that the game now lacks.
    pub fn note_removed(&mut self, sort: &'static str, name: &'a str) {
        self.note(Change::Removed(sort, name));
    }

    pub(super) fn note(&mut self, change: Change<'a>) {
        if !self.is_quiet {
            *self.changes.entry(change).or_default() += 1;
        }
    }

    /// Notes how many entities were despawned because the load had dropped another.
    pub fn note_orphans(&mut self, count: usize) {
        (0..count).for_each(|_| self.note(Change::Orphans));
    }

    /// Lists all that the load has changed. `tick_rate` is the game's present one.
    pub fn finish(mut self, tick_rate: u32) -> Vec<Migration> {
        for section in &self.save.blob.sections {
            if !self.sections_read.contains(&&*section.name) {
                self.note_removed("section", &section.name);
            }
        }
        if tick_rate != self.save.blob.engine.tick_rate {
            self.note(Change::TickRate(self.save.blob.engine.tick_rate, tick_rate));
        }
        let key = |number: u32| {
            let saved = &self.save.blob.keys[number as usize - 1];
            let found = self.lookup.keys[number as usize - 1];
            let found = found.or_else(|| self.replacement(saved));
            let now = found.and_then(|found| self.catalog.raw_table(found.table).key(found.row));
            let now = now.map(|key| key.to_string()).unwrap_or_default();
            [saved.table.clone(), saved.key.clone(), now]
        };
        let span = |number| self.save.span_name(number).unwrap_or_default();
        let mut migrations = Vec::new();
        for (change, &count) in &self.changes {
            migrations.push(Migration { change: change.describe(key, span), count });
        }
        migrations
    }
}

impl Saved {
    /// Refuses a catalog whose schema has another id.
    pub fn check_game(&self, catalog: &Catalog) -> Result<(), SaveError> {
        let id = &self.model.schema().id;
        if *id == catalog.model().schema().id {
            Ok(())
        } else {
            Err(SaveError::OtherGame(id.clone()))
        }
    }
}
