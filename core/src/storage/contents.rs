//! A store's contents as bytes, for a save to read and to replace.

use glam::Vec3;

use super::bindings::Placement;
use super::place::{Settler, set_of};
use super::store::{Registry, Slot, Store, bit, rows_in};
use super::{Capacities, CapacityError, Instance};
use crate::catalog::Level;
use crate::determinism::parallel::Serial;
use crate::fault::{Fault, Full, Pool};
use crate::memory::budget::{Budget, finish};
use crate::model::Model;
use crate::schema::plain::Entity;

/// The entities of one table.
#[derive(Clone, Default)]
pub(crate) struct Roll {
    /// In the order of rows.
    pub living: Vec<Entity>,
    /// The handles that its next spawns get, before any new slot is used.
    pub free: Vec<Entity>,
}

/// Why a level's own values could not be worked out.
pub(crate) enum Unauthored {
    Store(CapacityError),
    /// The entity, as the level numbers it, that a recipe refused.
    Recipe(Entity, Fault),
}

impl Store {
    pub(crate) fn has_model(&self, model: &Model) -> bool {
        std::ptr::eq(&*self.registry.model, model)
    }

    pub(crate) fn table_count(&self) -> usize {
        self.registry.tables.len()
    }

    pub(crate) fn roll(&self, table: usize) -> Roll {
        let slots = &self.registry.tables[table].slots;
        let len = self.registry.tables[table].len;
        let entity = |&slot: &u32| Entity {
            slot,
            generation: self.registry.slots[slot as usize].generation,
        };
        let (living, free) = slots[..self.pending.tables[table].minted].split_at(len);
        Roll {
            living: living.iter().map(entity).collect(),
            free: free.iter().map(entity).collect(),
        }
    }

    /// A table's dense components.
    pub(crate) fn components(&self, table: usize) -> Vec<usize> {
        self.pending.set_of(&self.registry, table).collect()
    }

    /// Each placed copy of a level, and its entities in id order.
    pub(crate) fn placements(&self) -> impl Iterator<Item = (Instance, &[Entity])> {
        let bindings = &self.registry.bindings;
        bindings
            .placed
            .iter()
            .map(|placement| (placement.instance, bindings.entities_of(placement)))
    }

    /// A living entity's component.
    pub(crate) fn bytes(&self, entity: Entity, component: usize) -> Option<&[u8]> {
        let (table, row) = self.registry.locate(entity).ok()?;
        let table = &self.registry.tables[table];
        let mut sparse =
            table.sparse.iter().filter(|sparse| sparse.present[bit(row).0] & bit(row).1 != 0);
        let column = table.columns.iter().find(|column| column.component == component);
        let column = column
            .or_else(|| sparse.find(|it| it.column.component == component).map(|it| &it.column))?;
        Some(&column.bytes[row * column.size..][..column.size])
    }

    /// Sets a row's dense component, or gives it a sparse one. The bytes must be a value of it.
    pub(crate) fn write(&mut self, table: usize, row: usize, component: usize, bytes: &[u8]) {
        let table = &mut self.registry.tables[table];
        if let Some(column) = table.columns.iter_mut().find(|column| column.component == component)
        {
            return column.row_mut(row).copy_from_slice(bytes);
        }
        for sparse in table.sparse.iter_mut().filter(|sparse| sparse.column.component == component)
        {
            sparse.column.row_mut(row).copy_from_slice(bytes);
            sparse.present[bit(row).0] |= bit(row).1;
        }
    }

    /// Gives a living entity every component of one in another store of the same model.
    pub(crate) fn copy_entity(&mut self, entity: Entity, from: &Self, original: Entity) {
        let Ok((table, row)) = self.registry.locate(entity) else { return };
        for component in 0..self.registry.model.components().len() {
            from.bytes(original, component)
                .into_iter()
                .for_each(|bytes| self.write(table, row, component, bytes));
        }
    }

    /// Forgets every entity and copy, as if no slot had ever been used.
    pub(crate) fn empty(&mut self) {
        self.discard();
        self.registry.bindings.clear();
        (self.registry.minted, self.pending.minted) = (0, 0);
        for index in 0..self.registry.tables.len() {
            let table = &mut self.registry.tables[index];
            table
                .sparse
                .iter_mut()
                .chain(&mut table.previous)
                .for_each(|sparse| sparse.present.fill(0));
            // A spare table's hidden columns are hashed, and must be zero.
            table
                .columns
                .iter_mut()
                .take_while(|_| self.pending.tables[index].spare.is_some())
                .for_each(|column| column.bytes.fill(0));
            (self.pending.tables[index].minted, self.pending.tables[index].high_water) = (0, 0);
            self.show(index, 0);
        }
        self.pending.release_unused();
    }

    /// With no kinds, the table of an ascending set of components.
    pub(crate) fn claim(
        &mut self,
        set: impl Iterator<Item = usize> + Clone,
    ) -> Result<usize, Full> {
        self.pending
            .claim(&self.registry, set)
            .ok_or_else(|| Full::new(Pool::Sets, self.pending.spare_tables()))
    }

    /// The table of each of a level's entities, in id order.
    pub(crate) fn tables_for(&mut self, level: Level<'_>) -> Result<Vec<usize>, Full> {
        let mut tables = vec![0; level.entity_count()];
        for (index, group) in level.blob().groups.iter().enumerate() {
            let table = if self.registry.model.kinds().is_empty() {
                self.claim(set_of(group))?
            } else {
                index
            };
            group.ordinals.iter().for_each(|ordinal| tables[ordinal.to_native() as usize] = table);
        }
        Ok(tables)
    }

    /// Whether the rolls fit their tables, and use each slot from 0 up once.
    pub(crate) fn can_hold(&self, rolls: &[Roll]) -> bool {
        let len = |roll: &Roll| roll.living.len() + roll.free.len();
        let mut is_used = vec![false; rolls.iter().map(len).sum()];
        let is_first_use = |entity: &Entity| {
            entity.generation != 0
                && is_used
                    .get_mut(entity.index())
                    .is_some_and(|used| !std::mem::replace(used, true))
        };
        rolls.len() == self.registry.tables.len()
            && rolls
                .iter()
                .zip(&self.registry.tables)
                .all(|(roll, table)| len(roll) <= table.capacity)
            && rolls.iter().flat_map(|roll| roll.living.iter().chain(&roll.free)).all(is_first_use)
    }

    /// Gives an empty store these entities, whose values are yet to be written.
    pub(crate) fn enrol(&mut self, rolls: &[Roll]) {
        assert!(self.pending.minted == 0 && self.can_hold(rolls));
        self.edition.renew();
        for (index, Roll { living, free }) in rolls.iter().enumerate() {
            let Registry { tables, slots, packing, .. } = &mut self.registry;
            for (row, entity) in living.iter().chain(free).enumerate() {
                tables[index].slots[row] = entity.slot;
                slots[entity.index()] =
                    Slot { generation: entity.generation, location: packing.pack(index, row) };
            }
            self.pending.tables[index].minted = living.len() + free.len();
            self.pending.minted += living.len() + free.len();
            self.show(index, living.len());
        }
        self.registry.minted = self.pending.minted;
        self.feed.iter_mut().for_each(|feed| feed.touch_first(self.registry.minted));
    }

    /// Enters a copy of a level in the binding table. Its entities are enrolled, or dead.
    pub(crate) fn bind(&mut self, instance: Instance, entities: &[Entity]) -> Result<(), Fault> {
        let registry = &mut self.registry;
        let staged = &mut self.pending.staged;
        let Registry { bindings, .. } = &*registry;
        for (usage, wanted) in bindings
            .usage
            .iter()
            .zip([bindings.placed.len() + 1, bindings.entities.len() + entities.len()])
        {
            if wanted > usage.capacity {
                return Err(Full::new(usage.pool, usage.capacity).into());
            }
        }
        if instance.id == crate::schema::identity::InstanceId::ROOT
            || bindings.find(instance.id).is_some()
        {
            return Err(Fault::InstanceInUse(instance.id));
        }
        staged.placed.push(Placement { instance, serial: 0, start: 0, len: entities.len() });
        staged.entities.extend_from_slice(entities);
        let is_alive =
            Vec::from_iter(entities.iter().map(|&entity| registry.locate(entity).is_ok()));
        registry.bindings.publish_some(staged, |ordinal| is_alive[ordinal]);
        Ok(())
    }

    /// A store of a level's entities as this one would have started with them, recipes included. It numbers
    /// them as the level does. For a copy, their links lead to `copy`, and they are moved by its offset. A roster has no values to give.
    pub(crate) fn as_authored(
        &self,
        level: Level<'_>,
        copy: Option<(&[Entity], Vec3)>,
    ) -> Result<Option<Self>, Unauthored> {
        if level.is_roster() {
            return Ok(None);
        }
        let recipes = Vec::from_iter(self.registry.tables.iter().filter_map(|table| table.recipe));
        let capacities = Capacities { recipes: &recipes, ..Capacities::EXACT };
        let mut store = finish(Self::load(level, &capacities, &mut Budget::unlimited()))
            .map_err(Unauthored::Store)?;
        for index in 0..store.registry.tables.len() {
            let model = &*self.registry.model;
            let table = &mut store.registry.tables[index];
            if let Some(mut settler) =
                copy.map(|(entities, offset)| Settler::new(model, entities, offset))
            {
                for column in table
                    .columns
                    .iter_mut()
                    .filter(|column| model.is_stored_column(column.component))
                {
                    settler.settle(column.component, &mut column.bytes);
                }
                for sparse in &mut table.sparse {
                    let rows =
                        sparse.present.iter().enumerate().flat_map(|(at, &word)| rows_in(at, word));
                    rows.for_each(|row| {
                        settler.settle(sparse.column.component, sparse.column.row_mut(row))
                    });
                }
            }
            let rows = 0..table.len;
            store.start(index, rows, level.catalog(), &Serial).map_err(|(entity, refusal)| {
                Unauthored::Recipe(entity, refusal.fault(model, index))
            })?;
        }
        Ok(Some(store))
    }
}
