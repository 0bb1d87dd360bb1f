//! A store's contents as bytes, for a save to read and to replace.

use super::placements::{Instance, Placement};
use super::reaction_log::ReactionLog;
use super::recipes::IsFresh;
use super::registry::Registry;
use super::slots::Slot;
use super::store::Store;
use crate::catalog::{Catalog, Level, StartingValue};
use crate::fault::{Fault, Full};
use crate::model::Model;
use crate::schema::identity::InstanceId;
use crate::schema::plain::Entity;

/// The handles of one table's entities, and of its free slots.
#[derive(Clone, Default)]
pub(crate) struct TableHandles {
    /// In the order of rows.
    pub living: Vec<Entity>,
    /// The handles that its next spawns get, before any new slot is used.
    pub free: Vec<Entity>,
}

impl Store {
    pub(crate) fn has_model(&self, model: &Model) -> bool {
        std::ptr::eq(&*self.registry.model, model)
    }

    pub(crate) fn handles(&self, table: usize) -> TableHandles {
        let slots = &self.registry.tables[table].slots;
        let len = self.registry.tables[table].len;
        let entity = |&slot: &u32| self.registry.handle(slot);
        let (living, free) = slots[..self.pending.tables[table].used_slots].split_at(len);
        TableHandles {
            living: living.iter().map(entity).collect(),
            free: free.iter().map(entity).collect(),
        }
    }

    /// A table's dense components.
    pub(crate) fn components(&self, table: usize) -> Vec<usize> {
        self.pending.components(&self.registry, table).collect()
    }

    /// The sparse components that any of a table's entities has, in order.
    pub(crate) fn sparse_components(&self, table: usize) -> impl Iterator<Item = usize> {
        let table = &self.registry.tables[table];
        let words = table.world_words(0..table.len);
        let used = self
            .registry
            .sparse
            .iter()
            .filter(move |set| set.words_in(words.clone()).next().is_some());
        used.map(|set| set.values.component)
    }

    /// Each placed copy of a level, and its entities in id order.
    pub(crate) fn placements(&self) -> impl Iterator<Item = (Instance, &[Entity])> {
        let bindings = &self.registry.bindings;
        bindings.placed.iter().map(|copy| (copy.instance, bindings.entities_of(copy)))
    }

    /// A living entity's component.
    pub(crate) fn bytes(&self, entity: Entity, component: usize) -> Option<&[u8]> {
        self.registry.bytes(entity, component)
    }

    /// A living entity's table and row.
    pub(crate) fn locate(&self, entity: Entity) -> Option<(usize, usize)> {
        self.registry.locate(entity).ok()
    }

    /// The room and the items of a living entity's list, which is the model's at this position.
    pub(crate) fn list(&self, list: usize, entity: Entity) -> (usize, &[u8]) {
        let (header, items) = self.registry.lists[list].get(entity.index());
        (header.room(), items)
    }

    /// Replaces that list. The bytes must be values of its items.
    #[allow(unsafe_code)]
    pub(crate) fn set_list(
        &mut self,
        list: usize,
        entity: Entity,
        room: usize,
        items: &[u8],
    ) -> Result<(), Full> {
        let pool = &mut self.registry.lists[list];
        pool.free(entity.index());
        pool.close_gaps();
        // SAFETY: the store is borrowed exclusively, and every item is written.
        unsafe { pool.resize(entity.index(), items.len() / pool.size, room) }?
            .copy_from_slice(items);
        Ok(())
    }

    /// Every living entity, in the order of iteration.
    pub(crate) fn all_entities(&self) -> Vec<Entity> {
        let slots = self.registry.tables.iter().flat_map(|table| table.slots.rows(0..table.len));
        slots.map(|&slot| self.registry.handle(slot)).collect()
    }

    pub(crate) fn logs(&self) -> &[ReactionLog] {
        &self.registry.reactions
    }

    pub(crate) fn log_mut(&mut self, index: usize) -> &mut ReactionLog {
        &mut self.registry.reactions[index]
    }

    pub(crate) fn starting_value(&self, component: usize) -> &StartingValue {
        self.registry.starting_values.get(component)
    }

    /// The first component that `follows`, and its field, to which a spawn can give no value. It also says why.
    pub fn unusable_default(&self) -> Option<(usize, usize, &'static str)> {
        const BLANK: &str =
            "the definition has no such field; give it a `default`, or make it a `Maybe`";
        let model = &self.registry.model;
        let components = model.components().iter().enumerate();
        components.filter(|(_, it)| it.follows && model.is_typed()).find_map(|(component, _)| {
            let StartingValue { flaw, blanks, .. } = self.starting_value(component);
            let (field, cause) = flaw.or(blanks.first().map(|it| (it.field, BLANK)))?;
            Some((component, field, cause))
        })
    }

    /// Runs a kind's recipe on values of its components, which lie end to end.
    ///
    /// # Safety
    /// Each is a value of its component.
    #[allow(unsafe_code)]
    pub(crate) unsafe fn run_recipe_on(
        &self,
        kind: usize,
        values: &mut [u8],
        catalog: &Catalog,
    ) -> Result<(), Fault> {
        // SAFETY: the caller's promise, and a table is given only its own kind's recipe.
        self.registry.tables[kind]
            .recipe
            .map_or(Ok(()), |it| unsafe { (it.run_on_bytes)(values, catalog) })
    }

    /// Sets a row's dense component, or gives it a sparse one. The bytes must be a value of it.
    pub(crate) fn write(&mut self, table: usize, row: usize, component: usize, bytes: &[u8]) {
        let Registry { tables, sparse, index, .. } = &mut self.registry;
        let table = &mut tables[table];
        if let Some(set) = index.set_of(component) {
            return sparse[set].insert(table.first_row + row).copy_from_slice(bytes);
        }
        let column = table.columns.iter_mut().find(|column| column.component == component);
        column.into_iter().for_each(|column| column.bytes.row_mut(row).copy_from_slice(bytes));
    }

    /// Forgets every entity and copy, as if no slot had ever been used.
    pub(crate) fn clear(&mut self) {
        self.discard();
        self.forget_reactions();
        for pool in &mut self.registry.lists {
            (0..self.registry.used_slots).for_each(|slot| pool.free(slot));
            pool.commit();
            pool.high_water = 0;
        }
        self.registry.bindings.clear();
        self.registry.used_slots = 0;
        self.pending.used_slots = 0;
        self.registry.sparse.iter_mut().for_each(|set| set.clear());
        for index in 0..self.registry.tables.len() {
            let table = &mut self.registry.tables[index];
            table.previous.iter_mut().for_each(|previous| previous.forget_all(table.len));
            // A spare table's hidden columns are hashed, and must be zero.
            if table.is_spare {
                table
                    .columns
                    .iter_mut()
                    .for_each(|column| column.bytes.rows_mut(0..table.capacity).fill(0));
            }
            self.pending.tables[index].used_slots = 0;
            self.pending.tables[index].committed_slots = 0;
            self.pending.tables[index].high_water = 0;
            self.set_len(index, 0);
        }
        self.pending.release_unused();
    }

    /// With no kinds, the table of an ascending set of components.
    pub(crate) fn claim(
        &mut self,
        set: impl Iterator<Item = usize> + Clone,
    ) -> Result<usize, Full> {
        self.pending.claim_for_set(&self.registry, set)
    }

    /// The table of each of a level's entities, in id order.
    pub(crate) fn tables_for(&mut self, level: Level<'_>) -> Result<Vec<usize>, Full> {
        let mut tables = vec![0; level.entity_count()];
        for (index, group) in level.blob().groups_by_kind() {
            let table = self.pending.claim_for_group(&self.registry, index, group)?;
            group.ordinals.iter().for_each(|ordinal| tables[ordinal.to_native() as usize] = table);
        }
        Ok(tables)
    }

    /// Whether these handles fit their tables, and use each slot from 0 up once.
    pub(crate) fn can_hold(&self, by_table: &[TableHandles]) -> bool {
        let len = |handles: &TableHandles| handles.living.len() + handles.free.len();
        let mut is_used = vec![false; by_table.iter().map(len).sum()];
        let is_first_use = |entity: &Entity| {
            let used = is_used.get_mut(entity.index());
            entity.generation != 0 && used.is_some_and(|used| !std::mem::replace(used, true))
        };
        let tables = &self.registry.tables;
        let mut entities = by_table.iter().flat_map(|it| it.living.iter().chain(&it.free));
        by_table.len() == tables.len()
            && by_table.iter().zip(tables).all(|(handles, table)| len(handles) <= table.capacity)
            && entities.all(is_first_use)
    }

    /// Gives a cleared store these entities, whose values are yet to be written.
    pub(crate) fn set_handles(&mut self, by_table: &[TableHandles]) {
        assert!(self.pending.used_slots == 0 && self.can_hold(by_table));
        for (index, TableHandles { living, free }) in by_table.iter().enumerate() {
            let Registry { tables, slots, packing, .. } = &mut self.registry;
            for (row, entity) in living.iter().chain(free).enumerate() {
                *tables[index].slots.at_mut(row) = entity.slot;
                *slots.at_mut(entity.index()) =
                    Slot { generation: entity.generation, location: packing.pack(index, row) };
            }
            self.pending.tables[index].used_slots = living.len() + free.len();
            self.pending.tables[index].committed_slots = living.len() + free.len();
            self.pending.used_slots += living.len() + free.len();
            self.set_len(index, living.len());
        }
        self.registry.used_slots = self.pending.used_slots;
        self.feed.iter_mut().for_each(|feed| feed.touch_first(self.registry.used_slots));
    }

    /// Enters a copy of a level in the binding table. Each of its entities has a row already, or is dead.
    pub(crate) fn bind(&mut self, instance: Instance, entities: &[Entity]) -> Result<(), Fault> {
        let registry = &mut self.registry;
        let placements = &mut self.pending.placements;
        let Registry { bindings, .. } = &*registry;
        bindings.check_room(1, entities.len())?;
        if instance.id == InstanceId::ROOT || bindings.placed.find(instance.id).is_some() {
            return Err(Fault::InstanceInUse(instance.id));
        }
        placements.placed.push(Placement { instance, start: 0, len: entities.len() });
        placements.entities.extend_from_slice(entities);
        let is_alive =
            Vec::from_iter(entities.iter().map(|&entity| registry.locate(entity).is_ok()));
        registry.bindings.publish_some(placements, |ordinal| is_alive[ordinal]);
        Ok(())
    }

    /// Runs the recipe of an entity from a save. Each field for which `is_new` holds has been left as zeros, or has its default.
    #[allow(unsafe_code)]
    pub(crate) fn complete_loaded(
        &mut self,
        kind: usize,
        row: usize,
        is_new: IsFresh<'_>,
        catalog: &Catalog,
    ) -> Result<(), Fault> {
        assert!(row < self.registry.tables[kind].len);
        self.registry.tables[kind].mark_rows(row..row + 1);
        // SAFETY: the row is committed, the store is borrowed exclusively, and a field with a blank has no default.
        let completed = unsafe { self.registry.run_recipe(kind, row..row + 1, is_new, catalog) };
        completed.map_err(|(_, refusal)| refusal.fault(&self.registry.model, kind))
    }
}
