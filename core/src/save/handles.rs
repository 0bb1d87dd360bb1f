//! Gives each entity of a loaded save its handle and its row.
//!
//! Game code can see handles, as in the order of contacts, so the old ones are given again if they can be. They
//! cannot once the world's own level has other entities, since each of those must have the slot of its place
//! in id order.

use std::collections::VecDeque;

use super::format::SaveBlob;
use crate::schema::plain::Entity;
use crate::storage::{Store, TableHandles};

/// What has become of one of the objects that a level has now.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum ObjectState {
    /// The level has gained it since the save.
    New,
    /// It was alive, at this position among the save's entities.
    Alive(usize),
    /// It had died. This is its number in the save, or 0.
    Dead(u32),
}

/// How a save's entities correspond to the tables and the levels that there are now.
pub(super) struct Matching {
    /// For each of the save's living entities, its table, unless it is dropped.
    pub tables: Vec<Option<usize>>,
    /// For each of the save's tables, the table that takes its place.
    pub successors: Vec<Option<usize>>,
    /// For each instance, the root first, each of its objects and its table.
    pub objects: Vec<Vec<(ObjectState, usize)>>,
    /// For each of the save's living entities, whether its values come from a spawn or a morph, and not from a level.
    pub is_spawned: Vec<bool>,
}

pub(super) struct Handles {
    pub by_table: Vec<TableHandles>,
    /// The handle for each of the save's entity numbers.
    pub entities: Vec<Entity>,
    /// The handle for each object of each instance.
    pub objects: Vec<Vec<Entity>>,
}

struct HandleAllocator {
    living: Vec<Vec<Entity>>,
    free: Vec<VecDeque<Entity>>,
    slots_used: u32,
}

impl HandleAllocator {
    fn new(tables: usize, slots_used: usize) -> Self {
        Self {
            living: vec![Vec::new(); tables],
            free: vec![VecDeque::new(); tables],
            slots_used: slots_used as u32,
        }
    }

    /// Appends a row with this handle, or else with a free one, or else with a new slot.
    fn push_row(&mut self, table: usize, handle: Option<Entity>) -> Entity {
        let entity = handle.or_else(|| self.free[table].pop_front()).unwrap_or_else(|| {
            self.slots_used += 1;
            Entity::authored(self.slots_used - 1)
        });
        self.living[table].push(entity);
        entity
    }

    /// Gives a row to each object that is new.
    fn finish(mut self, matching: &Matching, entities: Vec<Entity>) -> Handles {
        let mut objects = Vec::new();
        for (instance, states) in matching.objects.iter().enumerate() {
            let handle = |(ordinal, &(state, table))| match state {
                ObjectState::New => {
                    self.push_row(table, (instance == 0).then(|| Entity::authored(ordinal)))
                }
                ObjectState::Alive(index) => entities[index],
                ObjectState::Dead(number) => {
                    super::format::numbered(&entities, number).copied().unwrap_or(Entity::NONE)
                }
            };
            objects.push((0..).zip(states).map(handle).collect());
        }
        let tables = self.living.into_iter().zip(self.free);
        let by_table = tables.map(|(living, free)| TableHandles { living, free: free.into() });
        Handles { by_table: by_table.collect(), entities, objects }
    }
}

impl Matching {
    /// Chooses every handle. A table may still have more of them than the store can hold.
    pub fn handles(&self, blob: &SaveBlob, store: &Store) -> Handles {
        let old =
            self.old_handles(blob, store.table_count()).filter(|old| store.can_hold(&old.by_table));
        old.unwrap_or_else(|| self.new_handles(blob, store.table_count()))
    }

    /// The handles that the saved world had, if they can still be used.
    fn old_handles(&self, blob: &SaveBlob, tables: usize) -> Option<Handles> {
        let entity = |&parts: &[u32; 2]| Entity::from_parts(parts);
        let free = blob.tables.iter().flat_map(|table| &table.free);
        let mut entities = Vec::from_iter(blob.handles.iter().map(entity));
        let slots = self.tables.len() + free.clone().count();

        let root = &self.objects[0];
        let is_roots =
            |entity: &Entity| entity.ordinal().is_some_and(|ordinal| ordinal < root.len());
        let living = entities[..self.tables.len()].iter().copied();
        let in_roots_slots = living.chain(free.map(entity)).filter(is_roots).count();
        let mut alive = 0;
        for (ordinal, (state, _)) in (0..).zip(root) {
            match *state {
                ObjectState::Alive(index) if entities[index] == Entity::authored(ordinal) => {
                    alive += 1
                }
                ObjectState::Dead(_) => {}
                _ => return None,
            }
        }
        (alive == in_roots_slots && root.len() <= slots).then_some(())?;

        let mut allocator = HandleAllocator::new(tables, slots);
        let mut first = 0;
        for (saved, &successor) in blob.tables.iter().zip(&self.successors) {
            let successor = successor?;
            let own = first..first + saved.rows as usize;
            allocator.free[successor].extend(saved.free.iter().map(entity));
            for (entity, table) in entities[own.clone()].iter_mut().zip(&self.tables[own.clone()]) {
                if table.is_some() {
                    // Each table must keep its number of slots.
                    (*table == Some(successor)).then_some(())?;
                    allocator.push_row(successor, Some(*entity));
                } else {
                    let Entity { slot, generation } = std::mem::take(entity);
                    allocator.free[successor]
                        .push_back(Entity { slot, generation: generation.checked_add(1)? });
                }
            }
            first = own.end;
        }
        for dead in entities.iter_mut().skip(first).filter(|dead| dead.index() >= slots) {
            *dead = Entity::NONE;
        }
        Some(allocator.finish(self, entities))
    }

    fn new_handles(&self, blob: &SaveBlob, tables: usize) -> Handles {
        let mut allocator = HandleAllocator::new(tables, self.objects[0].len());
        let mut entities = vec![Entity::NONE; blob.handles.len()];
        for (slot, &(state, table)) in (0..).zip(&self.objects[0]) {
            match state {
                ObjectState::Alive(index) => entities[index] = Entity::authored(slot),
                ObjectState::Dead(_) => allocator.free[table]
                    .push_back(Entity { slot, generation: Entity::FIRST_GENERATION + 1 }),
                ObjectState::New => {}
            }
        }
        for (entity, table) in entities.iter_mut().zip(&self.tables) {
            *entity = table.map_or(Entity::NONE, |table| {
                allocator.push_row(table, Some(*entity).filter(|&own| own != Entity::NONE))
            });
        }
        allocator.finish(self, entities)
    }
}
