//! The binding table: which entity each object of each placed level has become.
//!
//! It changes only at commit, where a tick's placements and removals are published all at once. It
//! keeps the handle of an entity that has died, and a lookup finds that to be stale.

use glam::Vec3;

use super::hash::StateHasher;
use crate::fault::{OutOfMemory, Pool, Usage};
use crate::memory::SnapshotCopier;
use crate::memory::budget::Budget;
use crate::schema::identity::InstanceId;
use crate::schema::plain::{Entity, LevelId};

/// One copy of a level in a world.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Instance {
    /// The id that it was placed with.
    pub id: InstanceId,
    /// The level that it is a copy of.
    pub level: LevelId,
    /// How far it was moved.
    pub offset: Vec3,
}

/// A placed copy of a level, and which of the bound entities are its own.
#[derive(Clone, Copy)]
pub(super) struct Placement {
    pub instance: Instance,
    /// Counts placements in the order published, so `placed` is sorted by it.
    pub serial: u64,
    /// Where its entities start in the list of all bound entities. They are in id order.
    pub start: usize,
    pub len: usize,
}

impl Placement {
    const BLANK: Self = Self {
        instance: Instance { id: InstanceId::ROOT, level: LevelId(0), offset: Vec3::ZERO },
        serial: 0,
        start: 0,
        len: 0,
    };
}

pub(super) struct Bindings {
    /// The world's own level, whose entities need no table.
    pub root: LevelId,
    /// The levels that may be placed, ascending.
    pub prepared: Vec<LevelId>,
    /// In the order placed.
    pub placed: Vec<Placement>,
    /// The id and serial of each placement, sorted by id.
    by_id: Vec<(InstanceId, u64)>,
    /// The entities of every placement, one placement after another.
    pub entities: Vec<Entity>,
    /// For each slot, where in `entities` its last bound entity lies.
    origins: Vec<u32>,
    last_serial: u64,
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
    pub placed: Vec<Placement>,
    pub entities: Vec<Entity>,
    pub removed: Vec<InstanceId>,
    /// A mark for each slot, with which placing looks for loops of parents. It is empty without a hierarchy.
    pub walks: Vec<u32>,
}

impl Bindings {
    /// A table that can hold no placement until `reserve` is called.
    pub fn new(root: LevelId) -> Self {
        let (prepared, placed, by_id, entities, origins, last_serial) = Default::default();
        let usage = [Pool::Instances, Pool::BoundObjects].map(|pool| Usage::new(pool, 0, 0));
        Self {
            root,
            prepared,
            placed,
            by_id,
            entities,
            origins,
            last_serial,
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
        let objects = objects.min(u32::MAX as usize);
        self.usage[0].capacity = instances;
        self.usage[1].capacity = objects;
        self.placed = budget.empty_vec(instances, Placement::BLANK).await?;
        self.by_id = budget.empty_vec(instances, (InstanceId::ROOT, 0)).await?;
        self.entities = budget.empty_vec(objects, Entity::NONE).await?;
        self.origins = budget.filled(slots.max(1), 0).await?;
        Ok(PendingPlacements {
            placed: budget.empty_vec(instances, Placement::BLANK).await?,
            entities: budget.empty_vec(objects, Entity::NONE).await?,
            removed: budget.empty_vec(instances, InstanceId::ROOT).await?,
            walks: Vec::new(),
        })
    }

    pub fn find(&self, id: InstanceId) -> Option<&Placement> {
        let (_, serial) = self.by_id[self.by_id.binary_search_by_key(&id, |known| known.0).ok()?];
        self.placed.get(self.placed.partition_point(|placement| placement.serial < serial))
    }

    pub fn entities_of(&self, placement: &Placement) -> &[Entity] {
        &self.entities[placement.start..][..placement.len]
    }

    /// The placement that made an entity, and the entity's place in that level's id order.
    pub fn origin(&self, entity: Entity) -> Option<(&Placement, usize)> {
        let at = Some(*self.origins.get(entity.index())? as usize)
            .filter(|&at| self.entities.get(at) == Some(&entity))?;
        let placement = self
            .placed
            .get(self.placed.partition_point(|placement| placement.start + placement.len <= at))?;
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
        for mut placement in placements.placed.drain(..) {
            let id = placement.instance.id;
            let entities = &placements.entities[placement.start..][..placement.len];
            self.last_serial += 1;
            placement.serial = self.last_serial;
            placement.start = self.entities.len();
            for (ordinal, entity) in
                entities.iter().enumerate().filter(|&(ordinal, _)| is_alive(ordinal))
            {
                self.origins[entity.index()] = (placement.start + ordinal) as u32;
            }
            self.entities.extend_from_slice(entities);
            self.by_id
                .insert(self.by_id.partition_point(|known| known.0 < id), (id, placement.serial));
            self.placed.push(placement);
        }
        for (usage, used) in self.usage.iter_mut().zip([self.placed.len(), self.entities.len()]) {
            usage.high_water = usage.high_water.max(used);
        }
        if !placements.removed.is_empty() {
            placements.removed.sort_unstable();
            self.remove(|id| placements.removed.binary_search(&id).is_ok());
        }
        placements.clear();
    }

    /// Removes placements, and closes the gaps that they leave in `entities` in one pass.
    fn remove(&mut self, leaves: impl Fn(InstanceId) -> bool) {
        self.by_id.retain(|known| !leaves(known.0));
        self.placed.retain(|placement| !leaves(placement.instance.id));
        let mut end = 0;
        for placement in &mut self.placed {
            let moved = (placement.start..placement.start + placement.len)
                .take_while(|_| placement.start != end);
            for (to, from) in (end..).zip(moved) {
                self.entities[to] = self.entities[from];
                // A dead entity's slot may have been bound again since.
                let origin = &mut self.origins[self.entities[to].index()];
                *origin = if *origin == from as u32 { to as u32 } else { *origin };
            }
            placement.start = end;
            end += placement.len;
        }
        self.entities.truncate(end);
    }

    pub fn clear(&mut self) {
        self.advance_version();
        self.remove(|_| true);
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
            by_id,
            entities,
            origins,
            last_serial,
            version,
            last_version: _,
            usage: _,
        } = self;
        copier.stamped([store, *version], |copier| {
            copier.vec(placed);
            copier.vec(by_id);
            copier.vec(entities);
            copier.first(origins, if entities.is_empty() { 0 } else { slots });
            copier.value(last_serial);
        });
        copier.value(version);
    }

    pub fn hash(&self, hasher: &mut StateHasher<'_>) {
        for placement @ Placement { instance, .. } in &self.placed {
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
