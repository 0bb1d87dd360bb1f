//! Gives each entity of a loaded save its handle and its row.
//!
//! Game code can see handles, as in the order of contacts, so the old ones are given again if they can be. They
//! cannot once the world's own level has other entities, since each of those must have the slot of its place
//! in id order.

use std::collections::VecDeque;

use super::format::SaveBlob;
use crate::schema::plain::Entity;
use crate::storage::{Roll, Store};

/// What has become of one of the objects that a level has now.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Life {
    /// The save does not know it.
    New,
    /// The index of its entity among the save's.
    Alive(usize),
    /// Its number.
    Dead(u32),
}

/// Which entities there are to be.
pub(super) struct Census {
    /// For each of the save's living entities, its table, unless it is dropped.
    pub tables: Vec<Option<usize>>,
    /// For each of the save's tables, today's.
    pub successors: Vec<Option<usize>>,
    /// For each instance, the root first, each of its objects and its table.
    pub objects: Vec<Vec<(Life, usize)>>,
}

pub(super) struct Handles {
    pub rolls: Vec<Roll>,
    /// For each of the save's numbers.
    pub entities: Vec<Entity>,
    /// For each object of each instance.
    pub objects: Vec<Vec<Entity>>,
}

struct Mint {
    living: Vec<Vec<Entity>>,
    free: Vec<VecDeque<Entity>>,
    minted: u32,
}

impl Mint {
    fn new(tables: usize, minted: usize) -> Self {
        Self {
            living: vec![Vec::new(); tables],
            free: vec![VecDeque::new(); tables],
            minted: minted as u32,
        }
    }

    /// Appends a row, with this handle or the next.
    fn enrol(&mut self, table: usize, handle: Option<Entity>) -> Entity {
        let entity = handle.or_else(|| self.free[table].pop_front()).unwrap_or_else(|| {
            self.minted += 1;
            Entity::authored(self.minted - 1)
        });
        self.living[table].push(entity);
        entity
    }

    /// Enrols the new objects.
    fn finish(mut self, census: &Census, entities: Vec<Entity>) -> Handles {
        let mut objects = Vec::new();
        for (instance, lives) in census.objects.iter().enumerate() {
            let handle = |(ordinal, &(life, table))| match life {
                Life::New => self.enrol(table, (instance == 0).then(|| Entity::authored(ordinal))),
                Life::Alive(index) => entities[index],
                Life::Dead(number) => {
                    super::format::numbered(&entities, number).copied().unwrap_or(Entity::NONE)
                }
            };
            objects.push((0..).zip(lives).map(handle).collect());
        }
        let rolls = self
            .living
            .into_iter()
            .zip(self.free)
            .map(|(living, free)| Roll { living, free: free.into() });
        Handles { rolls: rolls.collect(), entities, objects }
    }
}

impl Census {
    /// The rolls may still be too long for the store.
    pub fn handles(&self, blob: &SaveBlob, store: &Store) -> Handles {
        let old =
            self.old_handles(blob, store.table_count()).filter(|old| store.can_hold(&old.rolls));
        old.unwrap_or_else(|| self.new_handles(blob, store.table_count()))
    }

    fn old_handles(&self, blob: &SaveBlob, tables: usize) -> Option<Handles> {
        let entity = |&[slot, generation]: &[u32; 2]| Entity { slot, generation };
        let free = blob.tables.iter().flat_map(|table| &table.free);
        let mut entities = Vec::from_iter(blob.handles.iter().map(entity));
        let slots = self.tables.len() + free.clone().count();

        let root = &self.objects[0];
        let is_roots =
            |entity: &Entity| entity.ordinal().is_some_and(|ordinal| ordinal < root.len());
        let in_roots_slots = entities[..self.tables.len()]
            .iter()
            .copied()
            .chain(free.map(entity))
            .filter(is_roots)
            .count();
        let mut alive = 0;
        for (ordinal, (life, _)) in (0..).zip(root) {
            match *life {
                Life::Alive(index) if entities[index] == Entity::authored(ordinal) => alive += 1,
                Life::Dead(_) => {}
                _ => return None,
            }
        }
        (alive == in_roots_slots && root.len() <= slots).then_some(())?;

        let mut mint = Mint::new(tables, slots);
        let mut first = 0;
        for (saved, &successor) in blob.tables.iter().zip(&self.successors) {
            let successor = successor?;
            let own = first..first + saved.rows as usize;
            mint.free[successor].extend(saved.free.iter().map(entity));
            for (entity, table) in entities[own.clone()].iter_mut().zip(&self.tables[own.clone()]) {
                if table.is_some() {
                    // A slot belongs to one table.
                    (*table == Some(successor)).then_some(())?;
                    mint.enrol(successor, Some(*entity));
                } else {
                    let Entity { slot, generation } = std::mem::take(entity);
                    mint.free[successor]
                        .push_back(Entity { slot, generation: generation.checked_add(1)? });
                }
            }
            first = own.end;
        }
        entities
            .iter_mut()
            .skip(first)
            .filter(|dead| dead.index() >= slots)
            .for_each(|dead| *dead = Entity::NONE);
        Some(mint.finish(self, entities))
    }

    fn new_handles(&self, blob: &SaveBlob, tables: usize) -> Handles {
        let mut mint = Mint::new(tables, self.objects[0].len());
        let mut entities = vec![Entity::NONE; blob.handles.len()];
        for (slot, &(life, table)) in (0..).zip(&self.objects[0]) {
            match life {
                Life::Alive(index) => entities[index] = Entity::authored(slot),
                Life::Dead(_) => mint.free[table]
                    .push_back(Entity { slot, generation: Entity::FIRST_GENERATION + 1 }),
                Life::New => {}
            }
        }
        for (entity, table) in entities.iter_mut().zip(&self.tables) {
            *entity = table.map_or(Entity::NONE, |table| {
                mint.enrol(table, Some(*entity).filter(|&own| own != Entity::NONE))
            });
        }
        mint.finish(self, entities)
    }
}
