//! Replaces a store's entities with a save's.
//!
//! An entity of a level starts from what that level has now, and takes from the save the fields that play had
//! changed. So a changed definition or level reaches a saved game, and nothing that was played is undone.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::LazyLock;

use glam::Vec3;
use uuid::Uuid;

use super::followers::Followed;
use super::format::{SavedColumn, SavedTable};
use super::handles::{Handles, Matching, ObjectState};
use super::migration::Change;
use super::{SaveError, SaveLoader};
use crate::catalog::Level;
use crate::convert::{Basis, ConvertError, Converter, predecessor};
use crate::fault::Fault;
use crate::memory::bits::has_bit;
use crate::model::{ComponentModel, RecordShape, RecordView, RecordWriter};
use crate::schema::OnDespawn;
use crate::schema::identity::InstanceId;
use crate::schema::plain::Entity;
use crate::storage::{Authored, AuthoredLevels, AuthoringError, Instance, Store};

/// A component that the game has now, and the saved column that holds its values, if any does.
struct Source<'a> {
    component: usize,
    saved: Option<(&'a SavedColumn, &'a RecordShape)>,
}

impl<'a> Source<'a> {
    /// The saved column, its record, and the index of a row's value, if the row has one.
    fn find(&self, row: usize) -> Option<(&'a SavedColumn, &'a RecordShape, usize)> {
        let (column, record) = self.saved?;
        Some((column, record, column.find(row)?))
    }
}

/// Where one entity lies in the save, and where it goes in the store.
#[derive(Clone, Copy)]
struct Transfer<'s> {
    /// Its position among the save's living entities.
    index: usize,
    saved_row: usize,
    table: usize,
    row: usize,
    /// If a level placed it, that level's own values, and its handle there.
    authored: Option<(&'s Authored, Entity)>,
    /// Whether it was spawned, and takes its untouched fields from its definitions.
    follows: bool,
}

impl<'a> SaveLoader<'a> {
    /// Replaces all the entities of a store that was built from the save's level. After an error the store is
    /// sound, but of no use.
    pub fn load_entities(&mut self, store: &mut Store) -> Result<(), SaveError> {
        // Values are laid out by the catalog's model, and the store takes them for its own.
        if !store.has_model(self.catalog.model()) {
            let cause = "the store is of another game's model";
            return Err(SaveError::incompatible("its entities", cause));
        }
        let blob = &self.save.blob;
        let mut levels = Vec::new();
        for saved in &blob.instances {
            levels.push(self.catalog.verified_level(self.level(saved.level)?)?);
        }
        if levels[0].id() != store.objects(self.catalog).root().level {
            return Err(SaveError::incompatible("its level", "the world was built from another"));
        }
        store.clear();
        let matching = self.match_entities(&levels, store)?;
        let Handles { by_table, entities, objects } = matching.handles(blob, store);
        for (table, handles) in by_table.iter().enumerate() {
            let living = handles.living.len();
            let capacity = store.capacity(table);
            if living + handles.free.len() > capacity {
                let what = format!("{living} `{}` entities", self.catalog.model().kind_id(table));
                let cause = format!("their pool is fixed at {capacity}; raise it in the `Limits`");
                return Err(SaveError::incompatible(what, cause));
            }
        }
        store.set_handles(&by_table);
        self.entities = entities;
        let root = matching.objects[0].iter().zip(&objects[0]);
        let new = root.filter(|((state, _), _)| *state == ObjectState::New);
        self.new_entities = new.map(|(_, &entity)| entity).collect();

        let mut authored_levels = AuthoredLevels::new(store);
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
            authored.push(
                authored_levels.instance(level, copy).map_err(|why| authoring_error(why, level))?,
            );
        }
        self.write_values(&matching, &levels, &authored, store)?;
        write_new_entities(&matching, &levels, &objects, &authored, store);
        self.load_lists(&matching, (&levels, &objects), store)?;
        store.follow_rows();
        self.load_reactions(store)
    }

    fn write_values(
        &mut self,
        matching: &Matching,
        levels: &[Level<'_>],
        authored: &[Option<Authored>],
        store: &mut Store,
    ) -> Result<(), SaveError> {
        let mut origins = vec![None; matching.tables.len()];
        for (states, level) in matching.objects.iter().zip(authored) {
            for (ordinal, (state, _)) in (0..).zip(states) {
                if let ObjectState::Alive(index) = *state
                    && !matching.is_spawned[index]
                {
                    origins[index] = level.as_ref().map(|level| (level, Entity::authored(ordinal)));
                }
            }
        }
        let mut authored_sparse = vec![BTreeSet::new(); store.table_count()];
        for (states, level) in matching.objects.iter().zip(levels) {
            for group in level.blob().sparse.iter() {
                for ordinal in group.ordinals.iter() {
                    let (_, table) = states[ordinal.to_native() as usize];
                    authored_sparse[table].insert(group.columns[0].component());
                }
            }
        }
        let components = self.catalog.model().components();
        let mut first = 0;
        let mut rows = vec![0; store.table_count()];
        let mut value = Vec::new();
        for saved in &self.save.blob.tables {
            // A level may have given some of its entities another kind.
            let mut by_table = BTreeMap::new();
            for saved_row in 0..saved.rows as usize {
                let index = first + saved_row;
                let Some(table) = matching.tables[index] else { continue };
                let (sources, dropped) = by_table.entry(table).or_insert_with(|| {
                    self.sources(saved, store.components(table), &authored_sparse[table])
                });
                let authored = origins[index];
                let follows = matching.is_spawned[index]
                    && self.has_other_content()
                    && follows_anything(components, sources, saved_row);
                let transfer =
                    Transfer { index, saved_row, table, row: rows[table], authored, follows };
                rows[table] += 1;
                dropped
                    .iter()
                    .try_for_each(|column| self.drop_column(transfer, &saved.kind, column))?;
                self.write_entity(transfer, sources, &mut value, store)?;
            }
            first += saved.rows as usize;
        }
        Ok(())
    }

    /// The components that a saved table's entities are to have, and the saved columns that none of those takes.
    /// `authored_sparse` are the sparse components that the save's levels give to any entity of the new table.
    fn sources(
        &mut self,
        saved: &'a SavedTable,
        dense: Vec<usize>,
        authored_sparse: &BTreeSet<usize>,
    ) -> (Vec<Source<'a>>, Vec<&'a SavedColumn>) {
        let old = &*self.save.model;
        let model = self.catalog.model();
        let kept = saved.columns.iter().filter_map(|it| model.component_successor(&it.component));
        let mut sparse = authored_sparse.clone();
        sparse.extend(kept.filter(|&component| model.components()[component].sparse));
        sparse.retain(|&component| !model.components()[component].is_list());
        let sources =
            dense.into_iter().chain(sparse).map(|component| Source { component, saved: None });
        let mut sources = Vec::from_iter(sources);
        let positions = BTreeMap::from_iter(sources.iter().map(|source| source.component).zip(0..));
        let mut dropped = Vec::new();
        for column in &saved.columns {
            let saved =
                old.component(&column.component).map(|at| (column, &old.components()[at].record));
            let component = model.component_successor(&column.component);
            let source =
                component.and_then(|it| positions.get(&it)).map(|&at: &usize| &mut sources[at]);
            let Some(source) = source.filter(|source| source.saved.is_none()) else {
                dropped.push(column);
                continue;
            };
            source.saved = saved;
            let id = &model.components()[source.component].record.name.id;
            if *id != column.component {
                self.note(Change::Renamed("component", &column.component, id));
            }
        }
        (sources, dropped)
    }

    /// Lets an entity lose a component, unless play has changed it and it may only have been renamed.
    fn drop_column(
        &mut self,
        transfer: Transfer<'_>,
        kind: &str,
        column: &'a SavedColumn,
    ) -> Result<(), SaveError> {
        let old = &*self.save.model;
        let row = transfer.saved_row;
        let Some(component) = old.component(&column.component) else { return Ok(()) };
        let at = column.find(row);
        let fields = old.components()[component].record.fields.len();
        let is_played = column.is_toggled(row)
            || at.is_some_and(|at| transfer.authored.is_none() || !column.is_untouched(at, fields));
        let doubt = self.update().doubt_about_component(kind, component);
        if let Some(doubt) = doubt.filter(|_| is_played) {
            let entity = self.save.describe_entity(transfer.index);
            return Err(ConvertError::from(doubt).of(&column.component, &entity));
        }
        if at.is_some() {
            self.note(Change::RemovedComponent(&column.component));
        }
        Ok(())
    }

    /// If a spawned entity has gained runtime state or follows a definition, its recipe runs, and what was saved is then
    /// written again over whatever else the recipe set.
    fn write_entity(
        &mut self,
        transfer: Transfer<'_>,
        sources: &[Source<'a>],
        value: &mut Vec<u8>,
        store: &mut Store,
    ) -> Result<(), SaveError> {
        self.has_left_zeros = false;
        // Only the recipe tells which of a follower's fields change, so its first pass is the one that notes nothing.
        self.is_quiet = transfer.follows;
        sources
            .iter()
            .try_for_each(|source| self.write_component(transfer, source, false, value, store))?;
        if transfer.follows || self.has_left_zeros && transfer.authored.is_none() {
            let components = self.catalog.model().components();
            let is_new = |component: usize, field: usize| {
                let source = sources.iter().find(|source| source.component == component);
                let new = &components[component].record.fields[field];
                source.and_then(|source| predecessor(source.saved?.1, new, field)).is_none()
            };
            let Transfer { index, table, row, .. } = transfer;
            let completed = store.complete_loaded(table, row, &is_new, self.catalog);
            completed.map_err(|fault| recipe_error(self.save.describe_entity(index), fault))?;
            self.is_quiet = !transfer.follows;
            sources.iter().try_for_each(|source| {
                self.write_component(transfer, source, true, value, store)
            })?;
            self.is_quiet = false;
        }
        Ok(())
    }

    /// Whether an entity is to have a sparse component. Its level decides, unless play has changed it.
    fn has_sparse(&mut self, transfer: Transfer<'_>, source: &Source<'a>) -> bool {
        let row = transfer.saved_row;
        let saved = source.find(row);
        let is_played = source.saved.is_some_and(|(column, _)| column.is_toggled(row))
            || saved.is_some_and(|(column, old, at)| !column.is_untouched(at, old.fields.len()));
        let level = transfer.authored.filter(|_| self.has_other_content() && !is_played);
        let Some((level, entity)) = level else { return saved.is_some() };
        let has = level.bytes(entity, source.component).is_some();
        if saved.is_some() && !has {
            let id = &self.catalog.model().components()[source.component].record.name.id;
            self.note(Change::RemovedComponent(id));
        }
        has
    }

    /// `is_completed` says that the entity's recipe has run on what was written before.
    fn write_component(
        &mut self,
        transfer: Transfer<'_>,
        source: &Source<'a>,
        is_completed: bool,
        value: &mut Vec<u8>,
        store: &mut Store,
    ) -> Result<(), SaveError> {
        let new = &self.catalog.model().components()[source.component];
        let saved = source.find(transfer.saved_row);
        if new.sparse && !self.has_sparse(transfer, source) {
            return Ok(());
        }
        let basis = match transfer.authored {
            Some((level, entity)) => level.bytes(entity, source.component),
            None if is_completed => store.bytes(self.entities[transfer.index], source.component),
            None => None,
        };
        value.clear();
        value.extend_from_slice(basis.unwrap_or_default());
        value.resize(new.record.size, 0);
        let (old, mut untouched) = match saved {
            Some((column, old, at)) => {
                let has_level = basis.is_some() && transfer.authored.is_some();
                let follows = transfer.follows || has_level && self.has_other_content();
                let untouched =
                    if follows { column.untouched_fields(at, old.fields.len()) } else { &[] };
                (RecordView::new(&self.save.model, old, &column.values[at * old.size..]), untouched)
            }
            None => {
                self.note(Change::AddedComponent(&new.record.name.id));
                (self.no_fields(), &[][..])
            }
        };
        let mut basis = basis.map_or(Basis::Nothing, |_| Basis::Level);
        let followed;
        if transfer.authored.is_none() {
            let inherited = self.inherited(old, new);
            if let Some(it) = inherited.as_ref().filter(|_| transfer.follows && new.follows)
                && basis == Basis::Nothing
            {
                basis = it.start(&new.record, value);
            }
            let new = (new, store.starting_value(source.component));
            let fields = Followed { from: old, untouched, inherited: inherited.as_ref() };
            followed = fields.take(new, is_completed, value);
            untouched = &followed;
        }
        self.allows_zeros = new.runtime;
        let to = RecordWriter::new(self.catalog.model(), &new.record, value);
        match self.record(old, to, basis, untouched) {
            Ok(()) => {
                self.keep_link_broken(
                    old,
                    untouched,
                    new.indexed.map(|it| (&new.record, it)),
                    value,
                );
                store.write(transfer.table, transfer.row, source.component, value);
            }
            Err(error) if error.is_droppable && new.sparse => {}
            Err(error) => {
                let entity = self.save.describe_entity(transfer.index);
                return Err(error.of(&new.record.name.id, &entity));
            }
        }
        Ok(())
    }

    /// A link whose target the load has dropped reads as none. If it has an `on_despawn`, this makes it stale instead, so
    /// that the first commit applies that.
    fn keep_link_broken(
        &self,
        from: RecordView<'_, '_>,
        untouched: &[u64],
        indexed: Option<(&RecordShape, (usize, OnDespawn))>,
        value: &mut [u8],
    ) {
        let Some((new, (index, _))) = indexed.filter(|(_, (_, rule))| *rule != OnDespawn::Keep)
        else {
            return;
        };
        let field = &new.fields[index];
        let saved = predecessor(from.record, field, index).filter(|&at| !has_bit(untouched, at));
        let link = saved.and_then(|at| from.field(&from.record.fields[at]).required()?.reference());
        if link.is_some_and(|link| link.number() != 0 && self.entity(link.number()) == Entity::NONE)
        {
            let stale = Entity::from_parts([u32::MAX; 2]);
            RecordWriter::new(self.catalog.model(), new, value)
                .field(field)
                .some()
                .set_entity(stale);
        }
    }

    /// Stands for a component that the save lacks.
    pub(super) fn no_fields(&self) -> RecordView<'a, 'static> {
        static NO_FIELDS: LazyLock<RecordShape> = LazyLock::new(RecordShape::default);
        RecordView::new(&self.save.model, &NO_FIELDS, &[])
    }
}

/// Whether a spawned entity has a component that `follows`, and a field that is untouched or that such a component has
/// gained. Otherwise its recipe is not run, since it may refuse what play has made of the entity.
fn follows_anything(components: &[ComponentModel], sources: &[Source<'_>], row: usize) -> bool {
    let saved = || sources.iter().filter_map(|it| Some((&components[it.component], it.find(row)?)));
    let is_open = |(new, (column, old, at)): (&ComponentModel, (&SavedColumn, &RecordShape, _))| {
        let is_new = |(index, field)| predecessor(old, field, index).is_none();
        column.untouched_fields(at, old.fields.len()).iter().any(|&word| word != 0)
            || new.follows && new.record.fields.iter().enumerate().any(is_new)
    };
    saved().any(|(new, _)| new.follows) && saved().any(is_open)
}

/// Copies the objects that the save does not know from their levels.
fn write_new_entities(
    matching: &Matching,
    levels: &[Level<'_>],
    objects: &[Vec<Entity>],
    authored: &[Option<Authored>],
    store: &mut Store,
) {
    for (instance, states) in matching.objects.iter().enumerate() {
        let Some(authored) = &authored[instance] else { continue };
        for (group, components) in levels[instance].memberships() {
            let ordinals = group.ordinals.iter().map(|ordinal| ordinal.to_native());
            let new =
                Vec::from_iter(ordinals.filter(|&at| states[at as usize].0 == ObjectState::New));
            for component in components {
                for &ordinal in &new {
                    let Some(bytes) = authored.bytes(Entity::authored(ordinal), component) else {
                        continue;
                    };
                    store.set_bytes(objects[instance][ordinal as usize], component, bytes);
                }
            }
        }
    }
}

fn authoring_error(why: AuthoringError, level: Level<'_>) -> SaveError {
    match why {
        AuthoringError::Store(crate::storage::CapacityError::OutOfMemory(error)) => error.into(),
        AuthoringError::Store(error) => {
            SaveError::incompatible(format_args!("`{}`", level.name()), error)
        }
        AuthoringError::Recipe(entity, fault) => {
            let id = level.names().ok().and_then(|names| names.of(entity)).unwrap_or_default();
            recipe_error(format!("`{}/{id}`", level.name()), fault)
        }
    }
}

fn recipe_error(entity: String, fault: Fault) -> SaveError {
    SaveError::incompatible(entity, format_args!("its recipe refused it: {fault}"))
}
