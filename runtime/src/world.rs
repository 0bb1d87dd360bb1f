//! Live state, built from a level.

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::catalog::Level;
use precast_core::fault::{Fault, Missing, Pool, Usage};
use precast_core::memory::Region;
use precast_core::parallel::Executor;
use precast_core::plain::{Entity, LevelId};
use precast_core::storage::{
    Capacities, Change, EntitiesRef, Event, EventQueues, Memory, StateHasher, Store,
};

use crate::game::System;
use crate::{
    Edit, FrameError, Game, Inputs, Limits, LoadError, Resources, Revision, Scratch, Streams, Tick,
};

/// An entity and the world that it is in: what a host keeps. Unlike a bare [`Entity`], it cannot
/// name another entity once that world is replaced.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    world: u64,
    entity: Entity,
}

/// The live state of one level.
pub struct World {
    /// Never reused in this process, and never hashed.
    identity: u64,
    revision: Revision,
    level: LevelId,
    executor: Arc<dyn Executor>,
    store: Store,
    events: EventQueues,
    resources: Resources,
    streams: Streams,
    scratch: Region,
    scratch_high_water: usize,
    ticks: u64,
    fault: Option<FrameError>,
}

impl World {
    pub(crate) fn build(
        game: &Game,
        revision: &Revision,
        id: LevelId,
        limits: &Limits,
        executor: Arc<dyn Executor>,
    ) -> Result<Self, LoadError> {
        static NEXT_IDENTITY: AtomicU64 = AtomicU64::new(0);
        let level = revision.verify_level_on(id, &*executor)?;
        let mut world = Self {
            identity: NEXT_IDENTITY.fetch_add(1, Ordering::Relaxed),
            revision: revision.clone(),
            level: id,
            store: place(game, level, limits, &*executor)?,
            executor,
            events: EventQueues::new(
                game.events.iter().map(|&spec| limits.event(spec)),
                limits.ticks_per_frame as usize,
            )?,
            resources: Resources::new(&game.resources)?,
            streams: Streams::new(&game.streams, level.seed())?,
            scratch: Region::new(limits.scratch.unwrap_or(game.scratch))?,
            scratch_high_water: 0,
            ticks: 0,
            fault: None,
        };
        for step in &game.populate {
            world.edit(&**step).map_err(LoadError::Populate)?;
        }
        Ok(world)
    }

    pub(crate) fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        let Self { revision, resources, streams, store, events, .. } = self;
        let mut open = Transaction { store, events, succeeded: false };
        let (entities, commands) = open.store.split(revision, &*self.executor);
        let level = verified(revision, self.level);
        let result = edit(&mut Edit {
            entities,
            commands,
            resources,
            random: streams,
            catalog: revision,
            level,
        });
        open.succeeded = result.is_ok();
        result
    }

    /// Forgets the last frame's events. Fails if the world has faulted.
    pub(crate) fn begin_frame(&mut self) -> Result<(), FrameError> {
        self.events.clear();
        self.fault.map_or(Ok(()), Err)
    }

    pub(crate) fn tick(
        &mut self,
        systems: &[System],
        input: &Inputs,
        dt: f32,
    ) -> Result<(), FrameError> {
        let (level, number) = (verified(&self.revision, self.level), self.ticks);
        let mut open =
            Transaction { store: &mut self.store, events: &mut self.events, succeeded: false };
        let result = systems.iter().try_for_each(|system| {
            let faulted = |cause| FrameError::Faulted { system: system.name, tick: number, cause };
            // Left in place only if the system unwinds.
            self.fault = Some(faulted(Fault::Game("it panicked")));
            let (entities, commands) = open.store.split(&self.revision, &*self.executor);
            let mut tick = Tick {
                entities,
                commands,
                events: open.events.for_system(),
                resources: &mut self.resources,
                random: &mut self.streams,
                scratch: Scratch::new(&mut self.scratch, &mut self.scratch_high_water),
                input,
                catalog: &self.revision,
                level,
                dt,
                number,
            };
            (system.run)(&mut tick).map_err(faulted)
        });
        (self.fault, open.succeeded) = (result.err(), result.is_ok());
        self.ticks += u64::from(result.is_ok());
        result
    }

    pub(crate) fn drain_feed(&mut self, report: impl FnMut(Change)) -> bool {
        self.store.drain_feed(report)
    }

    /// The content that it was built from. Clone this to keep reading it after the world is gone.
    pub fn revision(&self) -> &Revision {
        &self.revision
    }

    /// The level that it was built from.
    pub fn level(&self) -> Level<'_> {
        verified(&self.revision, self.level)
    }

    /// Its entities, to read. [`Engine::edit`](crate::Engine::edit) can change them.
    pub fn entities(&self) -> EntitiesRef<'_> {
        self.store.entities(&*self.executor)
    }

    /// Its resources.
    pub fn resources(&self) -> &Resources {
        &self.resources
    }

    /// The events of every tick of the last frame, in order.
    #[track_caller]
    pub fn events<E: Event>(&self) -> &[E] {
        self.events.all()
    }

    /// How many entities are alive.
    pub fn living(&self) -> usize {
        self.store.living()
    }

    /// The most entities that can be alive at once. Every [`Entity::index`] is below it.
    pub fn slots(&self) -> usize {
        self.store.slots()
    }

    /// How many ticks it has completed.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// Why it has stopped, if it has.
    pub fn fault(&self) -> Option<FrameError> {
        self.fault
    }

    /// A handle for the host to keep.
    pub fn handle(&self, entity: Entity) -> Handle {
        Handle { world: self.identity, entity }
    }

    /// The entity that a handle names, if it is from this world and alive.
    pub fn resolve(&self, Handle { world, entity }: Handle) -> Result<Entity, Missing> {
        if world != self.identity {
            return Err(Missing::OtherWorld);
        }
        if self.entities().contains(entity) { Ok(entity) } else { Err(Missing::Stale(entity)) }
    }

    /// A hash of all simulation state: the tick count, entities in order, resources and random
    /// streams. It does not depend on capacities, threads or the platform, and does not allocate.
    pub fn hash(&self) -> u64 {
        let model = self.revision.model();
        let mut hasher = StateHasher::new(model);
        hasher.number(self.ticks);
        self.store.hash_into(&mut hasher);
        self.resources.hash(model, &mut hasher);
        self.streams.hash(&mut hasher);
        hasher.finish()
    }

    /// Each pool's capacity and high-water mark.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        let scratch = Usage::new(Pool::Scratch, self.scratch_high_water, self.scratch.len());
        self.store.usage().chain(self.events.usage()).chain([scratch])
    }

    /// The memory that it has reserved.
    pub fn memory(&self) -> Memory {
        let mut memory = self.store.memory();
        memory.queues += self.events.resident() + self.scratch.resident();
        memory
    }
}

/// Ends a tick or an edit when dropped, so that one that unwinds leaves nothing half made either.
struct Transaction<'a> {
    store: &'a mut Store,
    events: &'a mut EventQueues,
    succeeded: bool,
}

impl Drop for Transaction<'_> {
    fn drop(&mut self) {
        self.events.end_tick(self.succeeded);
        if self.succeeded { self.store.commit() } else { self.store.discard() }
    }
}

#[inline]
fn verified(revision: &Revision, level: LevelId) -> Level<'_> {
    revision.level(level).expect("a world's level was verified when the world was built")
}

/// Copies the level's columns, and completes them with each kind's recipe.
fn place(
    game: &Game,
    level: Level<'_>,
    limits: &Limits,
    executor: &dyn Executor,
) -> Result<Store, LoadError> {
    let rows = |kind, placed| limits.rows(game.kinds.get(kind), placed);
    let staging = limits.staging.unwrap_or_else(|| default_staging(game, level, limits));
    let capacities = Capacities {
        rows: &rows,
        additions: limits.additions,
        staging,
        cosmetic: game.events.iter().any(|spec| spec.cosmetic),
        feed: limits.feed,
        simd: limits.simd,
    };
    let mut store = Store::load(level, &capacities, executor)?;
    for kind in &game.kinds {
        if let Err((entity, cause)) = (kind.apply_recipe)(&mut store, level.catalog(), executor) {
            let entity = level.names()?.of(entity).unwrap_or_default().to_owned();
            return Err(LoadError::Recipe { kind: kind.id, entity, cause });
        }
    }
    Ok(store)
}

/// Enough for one loop to fill every kind's headroom and every event queue, within reason.
fn default_staging(game: &Game, level: Level<'_>, limits: &Limits) -> usize {
    const LEAST: usize = 8 << 10;
    const MOST: usize = 1 << 20;
    const RECORD_HEADER: usize = 16;
    let placed = level.blob().groups.iter().map(|group| group.ordinals.len());
    let kinds =
        game.kinds.iter().zip(placed).map(|(kind, placed)| {
            (limits.rows(Some(kind), placed).saturating_sub(placed), kind.size)
        });
    let events = game.events.iter().map(|&spec| (limits.event(spec).capacity, spec.size));
    // Blocks are at least half full, except for each chunk's last.
    let records =
        kinds.chain(events).map(|(count, size)| count.saturating_mul(2 * (size + RECORD_HEADER)));
    records.fold(LEAST + level.entity_count() / 8, usize::saturating_add).min(MOST)
}
