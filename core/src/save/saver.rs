//! Copies a world's values, with names in place of their references.

use std::collections::{BTreeMap, BTreeSet};

use super::format::{
    SaveBlob, SavedColumn, SavedEngine, SavedField, SavedFields, SavedInstance, SavedItems,
    SavedKey, SavedLevel, SavedPack, SavedTable, SavedValue, SavedWorld, numbered,
};
use super::lists::{LevelLists, add_level_lists};
use super::matching::MORPHED;
use super::{SaveError, Saved};
use crate::catalog::{Catalog, Level};
use crate::model::{
    Leaf, Model, RecordShape, RecordWriter, Reference, Shape, SpanType, Target, Writer,
};
use crate::schema::plain::{Entity, LevelId, Span};
use crate::schema::tokens;
use crate::storage::{Authored, AuthoredLevels, Instance, Store};
use crate::values::StateType;

/// Things numbered from 1, in the order first met.
pub(super) struct Numbering<T> {
    numbers: BTreeMap<T, u32>,
    things: Vec<T>,
}

impl<T: Ord + Copy> Numbering<T> {
    const NEW: Self = Self { numbers: BTreeMap::new(), things: Vec::new() };

    pub fn number(&mut self, thing: T) -> u32 {
        *self.numbers.entry(thing).or_insert_with(|| {
            self.things.push(thing);
            self.things.len() as u32
        })
    }

    pub fn contains(&self, thing: T) -> bool {
        self.numbers.contains_key(&thing)
    }

    pub fn in_order(&self) -> &[T] {
        &self.things
    }
}

/// A table that is being saved.
struct UsedTable {
    saved: SavedTable,
    /// The number of the entity in its first row.
    first: u32,
    /// The component of each column.
    components: Vec<usize>,
    /// How many of the columns are dense. The sparse ones follow, in order.
    dense: usize,
    capacity: u32,
}

impl UsedTable {
    /// Adds an empty column for a sparse component that no row has, in which to note the rows that have lost it.
    fn add_sparse(&mut self, model: &Model, component: usize) {
        let Err(at) = self.components[self.dense..].binary_search(&component) else { return };
        if model.components()[component].is_list() {
            return;
        }
        let id = model.components()[component].record.name.id.clone();
        let column = SavedColumn {
            component: id,
            rows: Some(Vec::new()),
            values: Vec::new(),
            untouched: Vec::new(),
            toggled: Vec::new(),
        };
        self.components.insert(self.dense + at, component);
        self.saved.columns.insert(self.dense + at, column);
    }
}

/// What the levels of a world's instances make of its entities.
struct Origins {
    levels: AuthoredLevels,
    lists: Vec<LevelLists>,
    /// For each living entity, whether a level gave it its values.
    has_level: Vec<bool>,
    /// The numbers of the levels' entities that play has given another kind.
    morphed: Vec<u32>,
}

/// The table of a living entity, by its number.
fn table_of(tables: &mut [UsedTable], number: u32) -> &mut UsedTable {
    &mut tables[tables.partition_point(|table| table.first <= number) - 1]
}

/// A save being made. It writes the store's entities itself. Each other part of a world writes its own state, and
/// asks the saver for the number of each entity or level that it refers to.
pub struct Saver<'a> {
    /// The parts of a world that the format has fields for.
    pub world: SavedWorld,
    sections: Vec<(&'static str, SavedFields)>,
    pub(super) store: &'a Store,
    pub(super) catalog: &'a Catalog,
    pub(super) living: Vec<Entity>,
    /// For each slot, the number of the entity that lives in it.
    numbers: Vec<u32>,
    dead: Numbering<Entity>,
    levels: Numbering<LevelId>,
    /// The levels whose entities the save refers to, and whose ids it must therefore list.
    levels_with_ids: BTreeSet<LevelId>,
    pub(super) keys: Numbering<(usize, usize)>,
    assets: Numbering<usize>,
    pub(super) spans: Numbering<Span>,
    /// The spans that have keys.
    pub(super) maps: BTreeMap<Span, SpanType>,
}

impl<'a> Saver<'a> {
    /// Starts a save of a store in which no change waits for commit.
    pub fn new(store: &'a Store, catalog: &'a Catalog) -> Self {
        let living =
            Vec::from_iter((0..store.table_count()).flat_map(|table| store.handles(table).living));
        let mut numbers = vec![0; store.slots()];
        (1..).zip(&living).for_each(|(number, entity)| numbers[entity.index()] = number);
        Self {
            world: SavedWorld::default(),
            sections: Vec::new(),
            store,
            catalog,
            living,
            numbers,
            dead: Numbering::NEW,
            levels: Numbering::NEW,
            levels_with_ids: BTreeSet::new(),
            keys: Numbering::NEW,
            assets: Numbering::NEW,
            spans: Numbering::NEW,
            maps: BTreeMap::new(),
        }
    }

    /// An entity's number, alive or not.
    pub fn entity(&mut self, entity: Entity) -> u32 {
        match self.living_number(entity) {
            Some(number) => number,
            None if entity == Entity::NONE => 0,
            None => self.living.len() as u32 + self.dead.number(entity),
        }
    }

    fn living_number(&self, entity: Entity) -> Option<u32> {
        let number = *self.numbers.get(entity.index())?;
        (numbered(&self.living, number) == Some(&entity)).then_some(number)
    }

    /// A level's number.
    pub fn level(&mut self, level: LevelId) -> u32 {
        self.catalog.level_at(level.index()).map_or(0, |level| self.levels.number(level))
    }

    /// A level's number, for a reference to one of its entities.
    pub(super) fn level_with_ids(&mut self, level: LevelId) -> u32 {
        self.levels_with_ids.insert(level);
        self.level(level)
    }

    /// A copy of some values that lie end to end, with numbers in place of their references.
    pub fn value(&mut self, ty: &StateType, bytes: &[u8]) -> SavedValue {
        self.named(ty.id, ty.shape(self.catalog.model()), bytes.to_vec())
    }

    pub(crate) fn named(&mut self, id: &str, shape: &Shape, mut bytes: Vec<u8>) -> SavedValue {
        if shape.can_hold(Leaf::REFERENCE) {
            for mut value in Writer::each(self.catalog.model(), shape, &mut bytes) {
                value.rewrite(Leaf::REFERENCE, |from, to| self.name(from, to));
            }
        }
        SavedValue { id: id.into(), bytes }
    }

    /// The same for values of a component, or the items of a list.
    pub(super) fn named_records(&mut self, record: &RecordShape, mut bytes: Vec<u8>) -> Vec<u8> {
        if record.can_hold(Leaf::REFERENCE) {
            for value in bytes.chunks_exact_mut(record.size) {
                RecordWriter::new(self.catalog.model(), record, value)
                    .rewrite(Leaf::REFERENCE, |from, to| self.name(from, to));
            }
        }
        bytes
    }

    /// Replaces a reference by its number. A reference that a runtime component has left zero may name nothing.
    pub(super) fn name(&mut self, from: Reference, mut to: Writer<'_, '_>) {
        let catalog = self.catalog;
        let index = from.index();
        let number = match from.target {
            Target::Entity => self.entity(from.entity()),
            Target::FarEntity => {
                let level = self.level_with_ids(LevelId(from.number()));
                return to.set_far_link(level, from.ordinal());
            }
            Target::Level => self.level(LevelId(from.number())),
            Target::Asset if index < catalog.assets().len() => self.assets.number(index),
            Target::Definition { table } if index < catalog.raw_table(table).len() => {
                self.keys.number((table, index))
            }
            Target::Span(ty) if from.span().len > 0 => {
                self.maps.extend(ty.keys().map(|_| (from.span(), ty)));
                self.spans.number(from.span())
            }
            Target::Asset | Target::Definition { .. } | Target::Span(_) => 0,
        };
        to.set_number(number);
    }

    /// Adds an optional section, for a part of a world that the format has no field for.
    pub fn add_section(
        &mut self,
        name: &'static str,
        fields: impl IntoIterator<Item = (impl Into<String>, SavedItems)>,
    ) {
        let fields =
            fields.into_iter().map(|(name, items)| SavedField { name: name.into(), items });
        self.sections.push((name, SavedFields { fields: fields.collect() }));
    }

    /// Adds the entities, and the name that each number stands for.
    pub fn finish(mut self, engine: SavedEngine) -> Result<Saved, SaveError> {
        let catalog = self.catalog;
        let model = self.catalog.model();
        let mut tables = Vec::new();
        let mut first = 1;
        for table in 0..self.store.table_count() {
            let Some(used) = self.table(table, first) else { continue };
            first += used.saved.rows;
            tables.push(used);
        }
        let mut authored = Origins {
            levels: AuthoredLevels::new(self.store),
            lists: vec![LevelLists::new(); model.list_components().len()],
            has_level: vec![false; self.living.len()],
            morphed: Vec::new(),
        };
        let root = self.store.objects(catalog).root();
        let mut instances = vec![self.instance(root, None, &mut authored, &mut tables)?];
        for (instance, entities) in self.store.placements() {
            instances.push(self.instance(instance, Some(entities), &mut authored, &mut tables)?);
        }
        for table in &mut tables {
            if table.components.iter().any(|&it| model.components()[it].follows) {
                let rows = (table.first as usize - 1..).take(table.saved.rows as usize);
                for index in rows.filter(|&index| !authored.has_level[index]) {
                    self.mark_follower(
                        self.living[index],
                        &table.components,
                        &mut table.saved.columns,
                    );
                }
            }
        }
        if !authored.morphed.is_empty() {
            self.add_section(MORPHED, [("entities", SavedItems::Entities(authored.morphed))]);
        }
        self.add_lists(&authored.lists);
        self.add_reactions();
        let (capacities, mut tables): (_, Vec<_>) =
            tables.into_iter().map(|table| (table.capacity, table.saved)).unzip();
        for table in &mut tables {
            table.columns.retain(|column| !column.is_blank());
            table.columns.iter_mut().for_each(|column| column.toggled.sort_unstable());
        }

        let spans = self.save_spans()?;
        let restored_packs =
            catalog.restored_packs().filter(|&(level, _)| self.levels.contains(level));
        let restored_packs = restored_packs.map(|(level, pack)| SavedPack {
            number: (level.index() - catalog.levels().len()) as u32,
            pack: pack.bytes().to_vec(),
        });
        let levels = self.levels.in_order().iter().map(|&level| self.saved_level(level));
        let levels: Vec<_> = levels.collect::<Result<_, _>>()?;

        let key = |&(table, row): &(usize, usize)| {
            let table = catalog.raw_table(table);
            SavedKey {
                table: table.model.record.name.id.clone(),
                key: table.key(row).map(|key| key.to_string()).unwrap_or_default(),
            }
        };
        let asset_key = |&asset: &usize| catalog.archive().index().assets[asset].key.to_string();
        let sections = self.sections.iter().map(|(name, fields)| fields.to_section(name));
        let blob = SaveBlob {
            schema: tokens::flatten(&model.schema().without_labels().to_value()),
            content: catalog.id().into(),
            content_hash: catalog.content_hash().to_le_bytes(),
            layers: catalog.layers().map(String::from).collect(),
            levels,
            keys: self.keys.in_order().iter().map(key).collect(),
            assets: self.assets.in_order().iter().map(asset_key).collect(),
            spans,
            restored_packs: restored_packs.collect(),
            instances,
            tables,
            capacities,
            handles: self.living.iter().chain(self.dead.in_order()).map(|it| it.parts()).collect(),
            world: self.world,
            engine,
            has_version1_hash: false,
            sections: sections.collect::<Result<_, _>>()?,
        };
        let sections = self.sections.into_iter().map(|(_, fields)| Some(fields)).collect();
        Ok(Saved { blob, model: model.clone(), sections })
    }

    /// Instead of a save, the restored records that one would leave out: nothing is a copy of them, or points into
    /// them.
    pub fn unused_restored_packs(mut self) -> Vec<LevelId> {
        let store = self.store;
        let model = self.catalog.model();
        for (component, its) in model.components().iter().enumerate() {
            if !its.record.can_hold(Leaf::SPAN | Leaf::LEVEL | Leaf::FAR_ENTITY) {
                continue;
            }
            for number in 0..self.living.len() {
                let Some(bytes) = store.bytes(self.living[number], component) else { continue };
                self.named_records(&its.record, bytes.to_vec());
            }
        }
        self.add_lists(&[]);
        self.add_reactions();
        // A span of another revision leads to no restored pack, so it does not matter here.
        _ = self.copy_spans();
        let mut used = BTreeSet::from_iter(self.levels.in_order().iter().copied());
        used.extend(self.spans.in_order().iter().filter_map(|&span| self.catalog.level_of(span)));
        used.extend(store.placements().map(|(instance, _)| instance.level));
        let restored = self.catalog.restored_packs().map(|(level, _)| level);
        restored.filter(|level| !used.contains(level)).collect()
    }

    /// `None` if the table has never had an entity. `first` is the number of its first row.
    fn table(&mut self, table: usize, first: u32) -> Option<UsedTable> {
        let store = self.store;
        let model = self.catalog.model();
        let handles = store.handles(table);
        if handles.living.is_empty() && handles.free.is_empty() {
            return None;
        }
        let mut components = store.components(table);
        let dense = components.len();
        components.extend(store.sparse_components(table));
        let column = |component: usize| {
            let record = &model.components()[component].record;
            let mut values = Vec::new();
            let mut rows = model.components()[component].sparse.then(Vec::new);
            for (row, &entity) in (0..).zip(&handles.living) {
                let Some(bytes) = store.bytes(entity, component) else { continue };
                rows.iter_mut().for_each(|rows| rows.push(row));
                values.extend_from_slice(bytes);
            }
            let values = self.named_records(record, values);
            let untouched = Vec::new();
            let toggled = Vec::new();
            SavedColumn { component: record.name.id.clone(), rows, values, untouched, toggled }
        };
        let columns = components.iter().copied().map(column);
        let saved = SavedTable {
            kind: model.kinds().get(table).map(|kind| kind.id.clone()).unwrap_or_default(),
            rows: handles.living.len() as u32,
            columns: columns.collect(),
            free: handles.free.iter().map(|entity| entity.parts()).collect(),
        };
        Some(UsedTable { saved, first, components, dense, capacity: store.capacity(table) as u32 })
    }

    /// `copy` has the instance's entities in id order, or is `None` for the world's own level.
    fn instance(
        &mut self,
        instance: Instance,
        copy: Option<&[Entity]>,
        origins: &mut Origins,
        tables: &mut [UsedTable],
    ) -> Result<SavedInstance, SaveError> {
        let level = self.catalog.verified_level(instance.level)?;
        let entities = match copy {
            Some(entities) => Vec::from_iter(entities.iter().map(|&entity| self.entity(entity))),
            None => (0..level.entity_count() as u32)
                .map(|at| self.living_number(Entity::authored(at)).unwrap_or(0))
                .collect(),
        };
        let own = self.unmorphed(level, &entities, origins);
        add_level_lists(&mut origins.lists, level, copy, |ordinal| own[ordinal] != 0);
        for group in level.blob().sparse.iter() {
            let numbers = group.ordinals.iter().filter_map(|at| own.get(at.to_native() as usize));
            for &number in numbers.filter(|&&it| it != 0) {
                table_of(tables, number)
                    .add_sparse(self.catalog.model(), group.columns[0].component());
            }
        }
        let authored =
            origins.levels.instance(level, copy.map(|entities| (entities, instance.offset)));
        self.mark_changes_from_level(authored.ok().flatten().as_ref(), &own, tables);
        let id = instance.id.uuid().into_bytes();
        let offset = instance.offset.to_array();
        Ok(SavedInstance { id, level: self.level_with_ids(instance.level), offset, entities })
    }

    /// For each of a level's entities, its number, or 0 if it has died or play has given it another kind.
    fn unmorphed(&self, level: Level<'_>, numbers: &[u32], origins: &mut Origins) -> Vec<u32> {
        let living = 1..=self.living.len() as u32;
        let mut own =
            Vec::from_iter(numbers.iter().map(|it| if living.contains(it) { *it } else { 0 }));
        let kinds =
            level.blob().groups_by_kind().filter(|_| !self.catalog.model().kinds().is_empty());
        for (kind, group) in kinds {
            for ordinal in group.ordinals.iter() {
                let number = &mut own[ordinal.to_native() as usize];
                let place = numbered(&self.living, *number).and_then(|&it| self.store.locate(it));
                if place.is_some_and(|(table, _)| table != kind) {
                    origins.morphed.push(std::mem::take(number));
                }
            }
        }
        own.iter().filter(|&&it| it != 0).for_each(|&it| origins.has_level[it as usize - 1] = true);
        own
    }

    /// Marks what play has changed in a level's entities. `authored` is `None` if a recipe now refuses them.
    /// Then everything counts as changed, which loses nothing.
    fn mark_changes_from_level(
        &self,
        authored: Option<&Authored>,
        numbers: &[u32],
        tables: &mut [UsedTable],
    ) {
        let model = self.catalog.model();
        for (ordinal, &number) in (0..).zip(numbers) {
            let Some(&entity) = numbered(&self.living, number) else { continue };
            let table = table_of(tables, number);
            if authored.is_none() {
                model.sparse_components().iter().for_each(|&it| table.add_sparse(model, it));
            }
            let UsedTable { first, components, saved, .. } = table;
            let row = number - *first;
            for (column, &component) in saved.columns.iter_mut().zip(&*components) {
                let fields = &model.components()[component].record.fields;
                let now = self.store.bytes(entity, component);
                let then = authored.map(|it| it.bytes(Entity::authored(ordinal), component));
                if column.rows.is_some() && then.map(|it| it.is_some()) != Some(now.is_some()) {
                    column.toggled.push(row);
                }
                let both = now.zip(then.flatten());
                let Some(((now, then), at)) = both.zip(column.find(row as usize)) else { continue };
                let is_same =
                    |index: usize| now[fields[index].range()] == then[fields[index].range()];
                column.set_untouched(at, fields.len(), is_same);
            }
        }
    }

    fn saved_level(&self, id: LevelId) -> Result<SavedLevel, SaveError> {
        let catalog = self.catalog;
        let restored =
            id.index().checked_sub(catalog.levels().len()).map(|restored| restored as u32);
        let document = catalog.names_of(id).and_then(|names| names.document());
        let document = document.map_or([0; 16], |it| it.uuid().into_bytes());
        let name = catalog.level_name(id).into();
        let mut saved = SavedLevel { id: name, document, restored, ..SavedLevel::default() };
        if self.levels_with_ids.contains(&id) {
            let level = catalog.verified_level(id)?;
            let names = level.names()?;
            for entity in (0..level.entity_count() as u32).map(Entity::authored) {
                saved.ids.push(names.of(entity).unwrap_or_default());
                saved.objects.extend(names.object_of(entity).map(|it| it.uuid().into_bytes()));
            }
        }
        Ok(saved)
    }
}
