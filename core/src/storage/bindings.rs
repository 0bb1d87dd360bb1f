//! The binding table: which entity each object of each placed level has become.
//!
//! It changes only at commit, where a tick's placements and removals are published all at once. It
//! keeps the handle of an entity that has died, and a lookup finds that to be stale.

use super::hash::StateHasher;
use super::placements::{Placement, Placements};
use crate::fault::{Full, OutOfMemory, Pool, Usage};
use crate::memory::SnapshotCopier;
use crate::memory::budget::Budget;
use crate::schema::plain::{Entity, LevelId};

pub(super) struct Bindings {
    /// The world's own level, whose entities need no table.
    pub root: LevelId,
    /// The levels that may be placed, ascending.
    pub prepared: Vec<LevelId>,
    pub placed: Placements,
    /// The entities of every placement, one placement after another, with a gap for each that has been removed.
    entities: Vec<Entity>,
    /// How many of those are not in a gap.
    bound: usize,
    /// For each slot, where in `entities` its last bound entity lies.
    origins: Vec<u32>,
    /// Numbers each state of the table, so that a checkpoint or the hash can tell that it has not changed. No number is
    /// given twice, even after a restore.
    pub version: u64,
    last_version: u64,
    /// The pools of placements and of bound entities.
    pub usage: [Usage<'static>; 2],
}

/// The placements and removals that wait for commit.
#[derive(Default)]
pub(super) struct PendingPlacements {
    pub placed: Placements,
    pub entities: Vec<Entity>,
    pub removed: Placements,
    /// A mark for each slot, with which placing looks for loops of parents. It is empty without a hierarchy.
    pub walks: Vec<u32>,
}

impl Bindings {
    /// A table that can hold no placement until `reserve` is called.
    pub fn new(root: LevelId) -> Self {
        let (prepared, placed, entities, origins) = Default::default();
        let usage = [Pool::Instances, Pool::BoundObjects].map(|pool| Usage::new(pool, 0, 0));
        Self {
            root,
            prepared,
            placed,
            entities,
            bound: 0,
            origins,
            version: 0,
            last_version: 0,
            usage,
        }
    }

    pub async fn reserve(
        &mut self,
        instances: usize,
        objects: usize,
        slots: usize,
        budget: &mut Budget<'_>,
    ) -> Result<PendingPlacements, OutOfMemory> {
        let objects = objects.min(u32::MAX as usize / 2);
        self.usage[0].capacity = instances;
        self.usage[1].capacity = objects;
        // With twice the room, gaps are closed only after as much has been removed as closing them moves.
        self.placed = Placements::new(instances.saturating_mul(2), budget).await?;
        self.entities = budget.empty_vec(2 * objects, Entity::NONE).await?;
        self.origins = budget.filled(slots.max(1), 0).await?;
        Ok(PendingPlacements {
            placed: Placements::new(instances, budget).await?,
            entities: budget.empty_vec(objects, Entity::NONE).await?,
            removed: Placements::new(instances, budget).await?,
            walks: Vec::new(),
        })
    }

    /// Checks that the table can hold this many more placements and entities.
    pub fn check_room(&self, placements: usize, entities: usize) -> Result<(), Full> {
        let wanted = [self.placed.len() + placements, self.bound + entities];
        let full = self.usage.iter().zip(wanted).find(|(usage, wanted)| *wanted > usage.capacity);
        full.map_or(Ok(()), |(usage, _)| Err(Full::new(usage.pool, usage.capacity)))
    }

    pub fn entities_of(&self, placement: &Placement) -> &[Entity] {
        &self.entities[placement.start..][..placement.len]
    }

    /// The placement that made an entity, and the entity's place in that level's id order.
    pub fn origin(&self, entity: Entity) -> Option<(&Placement, usize)> {
        let at = Some(*self.origins.get(entity.index())? as usize)
            .filter(|&at| self.entities.get(at) == Some(&entity))?;
        let placement = self.placed.holding(at)?;
        Some((placement, at - placement.start))
    }

    #[inline]
    pub fn publish(&mut self, placements: &mut PendingPlacements) {
        if !placements.is_empty() {
            self.publish_some(placements, |_| true);
        }
    }

    /// Applies what waits. Only a loaded save has dead entities: `is_alive` is given each one's place in id order.
    pub fn publish_some(
        &mut self,
        placements: &mut PendingPlacements,
        is_alive: impl Fn(usize) -> bool,
    ) {
        self.advance_version();
        if self.placed.room() < placements.placed.len()
            || self.entities.capacity() - self.entities.len() < placements.entities.len()
        {
            self.close_gaps();
        }
        for placement in placements.placed.iter() {
            let entities = &placements.entities[placement.start..][..placement.len];
            let start = self.entities.len();
            for (ordinal, entity) in
                entities.iter().enumerate().filter(|&(ordinal, _)| is_alive(ordinal))
            {
                self.origins[entity.index()] = (start + ordinal) as u32;
            }
            self.entities.extend_from_slice(entities);
            self.bound += entities.len();
            self.placed.push(Placement { start, ..*placement });
        }
        for (usage, used) in self.usage.iter_mut().zip([self.placed.len(), self.bound]) {
            usage.high_water = usage.high_water.max(used);
        }
        for placement in placements.removed.iter() {
            self.bound -= self.placed.remove(placement.instance.id).map_or(0, |it| it.len);
        }
        if self.placed.holes() > self.placed.len() {
            self.close_gaps();
        }
        placements.clear();
    }

    fn close_gaps(&mut self) {
        let Self { placed, entities, origins, .. } = self;
        let mut end = 0;
        placed.retain(|placement| {
            let moved = (placement.start..placement.start + placement.len)
                .take_while(|_| placement.start != end);
            for (to, from) in (end..).zip(moved) {
                entities[to] = entities[from];
                // A dead entity's slot may have been bound again since.
                let origin = &mut origins[entities[to].index()];
                *origin = if *origin == from as u32 { to as u32 } else { *origin };
            }
            placement.start = end;
            end += placement.len;
            true
        });
        entities.truncate(end);
    }

    pub fn clear(&mut self) {
        self.advance_version();
        self.placed.clear();
        self.entities.clear();
        self.bound = 0;
    }

    fn advance_version(&mut self) {
        self.last_version += 1;
        self.version = self.last_version;
    }

    /// `prepared` is left out: it changes only with the world's content, and no checkpoint outlasts that.
    pub fn checkpoint(&mut self, store: u64, slots: usize, copier: &mut SnapshotCopier<'_>) {
        let Self {
            root: _,
            prepared: _,
            placed,
            entities,
            bound,
            origins,
            version,
            last_version: _,
            usage: _,
        } = self;
        copier.stamped([store, *version], |copier| {
            placed.checkpoint(copier);
            copier.vec(entities);
            copier.first(origins, if entities.is_empty() { 0 } else { slots });
            copier.value(bound);
        });
        copier.value(version);
    }

    pub fn hash(&self, hasher: &mut StateHasher<'_>) {
        for placement @ Placement { instance, .. } in self.placed.iter() {
            let (high, low) = instance.id.uuid().as_u64_pair();
            [high, low, instance.level.0.into()]
                .into_iter()
                .for_each(|number| hasher.number(number));
            instance.offset.to_array().into_iter().for_each(|lane| hasher.float(lane));
            self.entities_of(placement).iter().for_each(|&entity| hasher.entity(entity));
        }
    }
}

impl PendingPlacements {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.placed.is_empty() && self.removed.is_empty()
    }

    pub fn clear(&mut self) {
        self.placed.clear();
        self.entities.clear();
        self.removed.clear();
    }
}
