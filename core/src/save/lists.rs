//! The entities' lists in a save. A list that play has left as its level made it follows that level.

use std::collections::{BTreeMap, BTreeSet};

use glam::Vec3;

use super::format::{SavedItems, SavedList};
use super::handles::{Matching, ObjectState};
use super::migration::Change;
use super::{SaveError, SaveLoader, Saved, Saver};
use crate::catalog::Level;
use crate::convert::{ConvertError, Converter, predecessor};
use crate::model::{ComponentModel, Items, Model, Writer};
use crate::schema::plain::Entity;
use crate::storage::{Relocator, Store, room_for};

pub(super) const SECTION: &str = "lists";

/// The lists of one component that levels give, by entity.
pub(super) type LevelLists = BTreeMap<Entity, Vec<u8>>;

/// Adds a level's lists. A placed copy has these `entities`, in id order, and `is_own` picks the ordinals that count.
pub(super) fn add_level_lists(
    all: &mut [LevelLists],
    level: Level<'_>,
    entities: Option<&[Entity]>,
    is_own: impl Fn(usize) -> bool,
) {
    let model = level.catalog().model();
    let mut relocator = entities.map(|entities| Relocator::new(model, entities, Vec3::ZERO));
    for (lists, &component) in all.iter_mut().zip(model.list_components()) {
        for (ordinal, items) in
            level.lists(component).filter(|&(at, items)| is_own(at) && !items.is_empty())
        {
            let mut items = items.to_vec();
            relocator.iter_mut().for_each(|relocator| relocator.relocate(component, &mut items));
            lists
                .insert(entities.map_or(Entity::authored(ordinal as u32), |it| it[ordinal]), items);
        }
    }
}

impl Saver<'_> {
    /// Adds each list that has items, or that had some from its level.
    pub(super) fn add_lists(&mut self, authored: &[LevelLists]) {
        let store = self.store;
        let model = self.catalog.model();
        let mut fields = Vec::new();
        for (list, &component) in model.list_components().iter().enumerate() {
            let item = model.components()[component].value_record();
            let mut saved = Vec::new();
            for index in 0..self.living.len() {
                let entity = self.living[index];
                let (room, items) = store.list(list, entity);
                let at_first = authored.get(list).and_then(|lists| lists.get(&entity));
                if items.is_empty() && at_first.is_none() {
                    continue;
                }
                saved.push(SavedList {
                    entity: index as u32 + 1,
                    room: room as u32,
                    is_untouched: at_first.is_some_and(|it| it == items),
                    items: self.named_records(item, items.to_vec()),
                });
            }
            fields.extend(
                (!saved.is_empty()).then(|| (item.name.id.clone(), SavedItems::Lists(saved))),
            );
        }
        if !fields.is_empty() {
            self.add_section(SECTION, fields);
        }
    }
}

impl SavedList {
    /// Whether lists that are saved under an id have the size that the model gives its items.
    pub(super) fn all_fit(lists: &[Self], id: &str, model: &Model) -> bool {
        let item = model.component(id).and_then(|at| model.components()[at].list_item.as_ref());
        item.is_some_and(|item| lists.iter().all(|list| list.items.len() % item.size == 0))
    }

    /// The room that it had, as far as its length bears that out.
    fn room(&self, old: &ComponentModel) -> usize {
        let least = room_for(self.items.len() / old.value_record().size);
        if self.room as usize == 2 * least { 2 * least } else { least }
    }
}

impl Saved {
    /// Each list component of its own model, and the lists of it.
    pub(super) fn lists(&self) -> impl Iterator<Item = (usize, &[SavedList])> {
        self.fields_of(SECTION).filter_map(|field| match &field.items {
            SavedItems::Lists(lists) => Some((self.model.component(&field.name)?, &lists[..])),
            _ => None,
        })
    }

    /// The room that its lists need in the pool of one of today's components.
    pub fn list_room(&self, level: Level<'_>, component: usize) -> usize {
        let catalog = level.catalog();
        let mut room = 0usize;
        for (old, lists) in self.lists() {
            let old = &self.model.components()[old];
            if catalog.model().component_successor(&old.record.name.id) == Some(component) {
                room += lists.iter().map(|list| list.room(old)).sum::<usize>();
            }
        }
        let changed =
            self.blob.instances.iter().filter(|_| self.content_hash() != catalog.content_hash());
        let levels = changed
            .filter_map(|it| catalog.verified_level(self.find_level(it.level, catalog).ok()?).ok());
        levels.fold(room, |room, level| room.saturating_add(level.list_room(component)))
    }
}

impl<'a> SaveLoader<'a> {
    /// Gives the entities their lists. Each instance has one of `levels`, and those `objects`.
    pub(super) fn load_lists(
        &mut self,
        matching: &Matching,
        (levels, objects): (&[Level<'_>], &[Vec<Entity>]),
        store: &mut Store,
    ) -> Result<(), SaveError> {
        self.section(SECTION)?;
        let model = self.catalog.model();
        let mut authored = vec![LevelLists::new(); model.list_components().len()];
        let mut with_level = BTreeSet::new();
        for (instance, &level) in levels.iter().enumerate().filter(|(_, it)| !it.has_names_only()) {
            let is_own = |ordinal: usize| match matching.objects[instance][ordinal].0 {
                ObjectState::New => true,
                ObjectState::Alive(index) => !matching.is_spawned[index],
                ObjectState::Dead(_) => false,
            };
            let entities = &objects[instance];
            add_level_lists(&mut authored, level, (instance > 0).then_some(entities), is_own);
            if self.save.lists().next().is_some() {
                with_level
                    .extend((0..entities.len()).filter(|&at| is_own(at)).map(|at| entities[at]));
            }
        }
        let mut filled = BTreeSet::new();
        let full = |full| SaveError::incompatible("its lists", full);
        for (component, lists) in self.save.lists() {
            let old = &self.save.model.components()[component];
            let id = &*old.record.name.id;
            let successor = model.component_successor(id);
            let position = successor.and_then(|it| model.list_components().binary_search(&it).ok());
            for saved in lists {
                let entity = self.entity(saved.entity);
                let follows = saved.is_untouched && with_level.contains(&entity);
                if store.locate(entity).is_none() || follows && self.has_other_content() {
                    continue;
                }
                let refusal = |error: ConvertError, save: &Saved| {
                    error.of(id, &save.describe_entity(saved.entity as usize - 1))
                };
                // Two lists may have become one.
                let position = position.filter(|&it| filled.insert((it, entity)));
                let Some((new, position)) = successor.zip(position) else {
                    if let Some(doubt) =
                        self.update().doubt_about_component("", component).filter(|_| !follows)
                    {
                        return Err(refusal(doubt.into(), self.save));
                    }
                    self.note(Change::RemovedComponent(id));
                    continue;
                };
                let new = &model.components()[new];
                let items =
                    self.list_items(old, new, &saved.items).map_err(|it| refusal(it, self.save))?;
                authored[position].remove(&entity);
                store.set_list(position, entity, saved.room(old), &items).map_err(full)?;
            }
        }
        for (position, lists) in authored.iter().enumerate() {
            lists
                .iter()
                .try_for_each(|(&entity, items)| store.set_list(position, entity, 0, items))
                .map_err(full)?;
        }
        Ok(())
    }

    /// Converts a list's items. Those that go with a definition that is gone are left out.
    fn list_items(
        &mut self,
        old: &'a ComponentModel,
        new: &'a ComponentModel,
        saved: &[u8],
    ) -> Result<Vec<u8>, ConvertError> {
        let [from, to] = [old, new].map(|it| &it.value_record().fields[0]);
        let id = &new.record.name.id;
        if *id != old.record.name.id {
            self.note(Change::Renamed("component", &old.record.name.id, id));
        }
        if predecessor(&old.record, &new.record.fields[0], 0).is_none() {
            self.may_drop(&old.record.fields[0])
                .map_err(|it| it.under(format_args!(".{}", from.name.id)))?;
            self.note(Change::RemovedField(id, &from.name.id));
            return Ok(Vec::new());
        }
        self.allows_zeros = false;
        let mut items = Vec::new();
        for (index, item) in Items::new(&self.save.model, &from.shape, saved).enumerate() {
            let start = items.len();
            items.resize(start + to.shape.size, 0);
            let writer = Writer::new(self.catalog.model(), &to.shape, &mut items[start..]);
            let converted = self.convert_or_drop(item, writer);
            if !converted.map_err(|it| it.under(format_args!(".{}[{index}]", to.name.id)))? {
                items.truncate(start);
            }
        }
        Ok(items)
    }
}
