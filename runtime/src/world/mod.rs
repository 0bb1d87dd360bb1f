//! A running level: its state, the code that builds and ticks it, and what a host reads from it.

mod borrows;
mod build;
mod caches;
mod checkpoints;
mod content;
mod draw;
mod hierarchy;
mod input;
mod limits;
mod names;
#[cfg(feature = "inspector")]
pub(crate) mod observer;
mod overrides;
mod plan;
mod prepared_level;
mod reactions;
mod rules;
mod run;
mod saves;
mod schedule;
mod scratch;
mod skipping;
mod spec;
mod state;
mod system;
mod tick;
mod timing;

use std::sync::Arc;
use std::time::Duration;

pub use borrows::Borrows;
pub(crate) use build::expected_work;
pub(crate) use caches::CacheSpec;
pub use caches::StaleCache;
pub use content::{AssetId, Finished, Job};
pub(crate) use content::{Extension, WorldContent};
pub use draw::{Draw, DrawList, Interpolate};
pub(crate) use draw::{DrawBuffers, DrawSpec};
pub(crate) use hierarchy::HierarchySpec;
pub use input::{Action, Controls, Input, Inputs};
pub use limits::Limits;
pub(crate) use overrides::replace_or_push;
pub(crate) use plan::Plan;
use precast_core::catalog::{Grid, Level};
use precast_core::determinism::parallel::{Executor, Serial};
use precast_core::fault::{Fault, Missing, Pool, Usage};
use precast_core::memory::{Region, Snapshot};
use precast_core::schema::plain::{Asset, Entity, LevelId};
use precast_core::storage::{
    Change, EntitiesRef, Event, EventQueues, Fetch, Hierarchy, Links, Memory, Objects, StateHasher,
};
pub(crate) use prepared_level::PreparedLevel;
pub use reactions::Reactions;
pub(crate) use rules::{Rules, Step, Work};
pub(crate) use run::Pass;
pub use scratch::Scratch;
pub(crate) use spec::{KindSpec, ListSpec, Tracked, WorldSpec};
use state::WorldState;
pub(crate) use state::buffers::BufferSpec;
pub use state::buffers::Buffers;
pub use state::controllers::{Controller, ControllerId, Controllers};
pub(crate) use state::part::StatePart;
pub use state::play::{Phase, Play};
pub(crate) use state::resources::ResourceSpec;
pub use state::resources::Resources;
pub use state::streams::Streams;
pub(crate) use state::timers::TimerSpec;
pub use state::timers::{TimerId, Timers};
pub use tick::{Edit, Tick};
pub use timing::Timing;

use crate::collision::{Scene, Space};
use crate::content::{Lease, Revision};
use crate::error::{FrameError, NamedFault};
use crate::neighbours::{Indexes, Near, Neighbours};

/// An entity and the world that it is in: what a host keeps. Unlike a bare [`Entity`], it cannot
/// name another entity once that world is replaced or rolled back.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Handle {
    world: u64,
    entity: Entity,
    /// How many rollbacks came before the entity's spawn, or `None` if it was not alive.
    epoch: Option<u32>,
}

#[doc(hidden)]
impl Handle {
    pub fn to_words(self) -> [u64; 4] {
        let [slot, generation] = self.entity.parts().map(u64::from);
        [self.world, slot, generation, self.epoch.map_or(u64::MAX, u64::from)]
    }

    pub fn from_words([world, slot, generation, epoch]: [u64; 4]) -> Self {
        let entity = Entity::from_parts([slot as u32, generation as u32]);
        Self { world, entity, epoch: epoch.try_into().ok() }
    }
}

/// The live state of one level.
///
/// ```
/// # use precast::*;
/// # #[derive(Clone, Copy, Component)] #[repr(C)] struct Fuel { litres: f32 }
/// # #[derive(Clone, Copy, Kind)] struct Lamp(Fuel);
/// # fn example(engine: &Engine) -> Result<(), Box<dyn std::error::Error>> {
/// let world = engine.world();
/// let litres = world.entities().get::<Fuel>(world.find("porch-lamp")?)?.litres;
/// # Ok(()) }
/// ```
pub struct World {
    pub(crate) plan: Arc<Plan>,
    pub(crate) content: Lease<WorldContent>,
    level: LevelId,
    /// Its game mode, as an index into the plan's rules.
    pub(crate) mode: usize,
    executor: Arc<dyn Executor>,
    pub(crate) state: WorldState,
    events: EventQueues,
    hierarchy: Option<Hierarchy>,
    neighbours: Neighbours,
    scratch: Region,
    scratch_high_water: usize,
    timings: Vec<Timing>,
    /// The bytes of all its pools, were every one full.
    pub(crate) reserved: usize,
    /// A copy of `state` for each of the engine's checkpoints. The store keeps the copies of its rows itself.
    snapshots: Vec<Snapshot>,
    pub(crate) loaded_save: Option<saves::LoadedSave>,
}

impl World {
    pub(crate) fn clear_events(&mut self) {
        self.events.clear();
        self.cancel_travel_after_panic();
    }

    fn cancel_travel_after_panic(&mut self) {
        self.state.play.destination.take_if(|_| self.state.status.running.is_some());
    }

    /// Whether the levels that are prepared are exactly those that it has asked for or has copies of.
    #[inline]
    pub(crate) fn has_wanted_levels(&self) -> bool {
        let wanted = &self.state.play.wanted;
        let prepared_levels = &self.content.prepared_levels;
        let is_used = |level| {
            wanted.contains(&level)
                || self.objects().instances().any(|placed| placed.level == level)
        };
        wanted.iter().all(|&level| self.objects().is_prepared(level))
            && (prepared_levels.len() == 1
                || prepared_levels.iter().all(|prepared| is_used(prepared.level)))
    }

    /// Whether one of its systems has panicked.
    pub(crate) fn has_unwound(&self) -> bool {
        self.state.status.running.is_some()
    }

    /// Stops asking for the levels that are not prepared.
    pub(crate) fn forget_unprepared(&mut self) {
        self.state.play.wanted.retain(|&level| self.content.prepared_level(level).is_some());
    }

    pub(crate) fn mark_repeats(&mut self) {
        self.events.mark_repeats();
    }

    #[track_caller]
    pub(crate) fn repeats<E: Event>(&self) -> usize {
        self.events.repeats::<E>()
    }

    /// Swaps the world's content with the extension's, with no heap call.
    pub(crate) fn exchange_content(&mut self, other: &mut Extension) {
        std::mem::swap(&mut self.content, &mut other.content);
        other.prepared = self.state.store.set_prepared(std::mem::take(&mut other.prepared));
    }

    pub(crate) fn drain_feed(&mut self, report: impl FnMut(Change)) -> bool {
        self.state.store.drain_feed(report)
    }

    pub(crate) fn has_events<E: Event>(&self) -> bool {
        self.events.has::<E>()
    }

    pub(crate) fn probes(&self) -> impl Iterator<Item = (&'static str, f64)> {
        self.state.play.probes.iter().map(|&(name, read)| (name, read(self)))
    }

    /// The content that it was built from. Clone this to keep reading it after the world is gone.
    pub fn revision(&self) -> &Revision {
        &self.content.revision
    }

    /// The level that it was built from.
    pub fn level(&self) -> Level<'_> {
        self.content.verified_level(self.level)
    }

    /// The id of its game mode, if the game has any.
    pub fn mode(&self) -> Option<&str> {
        self.plan.modes.get(self.mode).map(String::as_str)
    }

    /// What the host has prepared for an asset, or for its placeholder. `None` if the level does not
    /// reach the asset, or does without it.
    pub fn prepared(&self, asset: Asset) -> Option<AssetId> {
        self.content.prepared(asset)
    }

    /// Its entities, to read. [`Engine::edit`](crate::Engine::edit) can change them.
    pub fn entities(&self) -> EntitiesRef<'_> {
        self.state.store.entities(&*self.executor)
    }

    /// Follows its links backwards.
    pub fn links(&self) -> Links<'_> {
        self.state.store.links()
    }

    /// The reactions that its next tick will see.
    pub fn reactions(&self) -> Reactions<'_> {
        Reactions {
            entities: self.state.store.reactions(),
            events: &self.state.kept_events,
            skipping: None,
        }
    }

    /// Its binding table: entities by instance and UUID, and back.
    pub fn objects(&self) -> Objects<'_> {
        self.state.store.objects(self.revision())
    }

    /// The living entity that the level placed with this id. The first lookup in a level checks all
    /// its ids, which takes time and allocates nothing.
    pub fn find(&self, id: &str) -> Result<Entity, Missing> {
        names::find(self.level(), &self.entities(), id)
    }

    /// The id of an entity that the level, or a copy of any level, placed.
    pub fn id_of(&self, entity: Entity) -> Option<&str> {
        names::id_of(self.objects(), entity)
    }

    /// The living entities that the level placed with this tag, in id order.
    pub fn tagged(&self, tag: &str) -> impl Iterator<Item = Entity> {
        self.level().tagged(tag).filter(|&entity| self.entities().contains(entity))
    }

    /// Its resources.
    pub fn resources(&self) -> &Resources {
        &self.state.resources
    }

    /// Its buffers and caches.
    pub fn buffers(&self) -> &Buffers {
        &self.state.buffers
    }

    /// Its level's grids as they are now, in id order, and then those that the game has generated.
    pub fn grids(&self) -> impl Iterator<Item = Grid<'_>> {
        self.state.grids.all(self.level())
    }

    /// The one of those that has this id.
    pub fn grid(&self, id: &str) -> Option<Grid<'_>> {
        self.grids().find(|grid| grid.id() == id)
    }

    /// An entity's kind, id and components, as text to print. It allocates.
    pub fn show(&self, entity: Entity) -> String {
        self.entities().show(entity, self.objects())
    }

    /// Its phase, pause and camera.
    pub fn play(&self) -> &Play {
        &self.state.play
    }

    /// Its controllers and player states.
    pub fn controllers(&self) -> &Controllers {
        &self.state.controllers
    }

    /// Its timers.
    pub fn timers(&self) -> &Timers {
        &self.state.timers
    }

    /// Collision queries.
    pub fn space(&self) -> Space<'_> {
        Space::new(
            self.state.scene.as_deref(),
            &*self.content,
            self.state.grids.view(),
            self.objects(),
        )
    }

    /// The index of [`neighbours`](crate::Game::neighbours) that was declared with the query `Q`, as the entities are
    /// now. The first call after a change builds it, which the next tick then need not do.
    #[track_caller]
    pub fn near<Q: Fetch + 'static>(&self) -> Near<'_> {
        self.indexes().near::<Q>()
    }

    /// The events of every tick that it ran in the last frame, in order.
    #[track_caller]
    pub fn events<E: Event>(&self) -> &[E] {
        self.events.all()
    }

    /// Each entity that has a transform, with the number of its kind and its X and Y.
    #[doc(hidden)]
    pub fn positions(&self) -> impl Iterator<Item = (Entity, usize, glam::Vec2)> {
        self.state.store.positions()
    }

    #[doc(hidden)]
    pub fn indexes(&self) -> &Indexes {
        self.neighbours.get(&self.state.store.entities(&Serial))
    }

    #[doc(hidden)]
    pub fn event_queues(&self) -> &EventQueues {
        &self.events
    }

    #[doc(hidden)]
    pub fn streams(&self) -> &Streams {
        &self.state.streams
    }

    /// How many entities are alive.
    pub fn living(&self) -> usize {
        self.state.store.living()
    }

    /// The most entities that can be alive at once. Every [`Entity::index`] is below it.
    pub fn slots(&self) -> usize {
        self.state.store.slots()
    }

    /// How many ticks it has completed, paused ones aside.
    pub fn ticks(&self) -> u64 {
        self.state.status.ticks
    }

    /// How long those ticks last.
    pub fn time(&self) -> Duration {
        self.plan.time_of(self.state.status.ticks)
    }

    /// Why it has stopped, if it has.
    #[inline]
    pub fn fault(&self) -> Option<FrameError> {
        let Some(system) = self.state.status.running else { return self.state.status.fault };
        let cause = NamedFault::new(Fault::Game("it panicked"), self.objects());
        Some(FrameError::Faulted { system, tick: self.state.status.ticks, cause })
    }

    /// A handle for the host to keep.
    pub fn handle(&self, entity: Entity) -> Handle {
        Handle { world: self.content.world, entity, epoch: self.state.store.spawn_epoch(entity) }
    }

    /// The entity that a handle names, if it is from this world and alive. One that was spawned in a tick that
    /// has been rolled back is not, even if that tick has been run again.
    pub fn resolve(&self, Handle { world, entity, epoch }: Handle) -> Result<Entity, Missing> {
        if world != self.content.world {
            return Err(Missing::OtherWorld);
        }
        let is_alive = epoch.is_some() && self.state.store.spawn_epoch(entity) == epoch;
        if is_alive { Ok(entity) } else { Err(Missing::Stale(entity)) }
    }

    /// A lease on its content, for work on another thread. It allocates nothing.
    pub fn job(&self) -> Job {
        Job(self.content.clone())
    }

    /// A job's result, if the job came from this world. One for a world that has been replaced is dropped.
    pub fn accept<T>(&self, finished: Finished<T>) -> Option<T> {
        (finished.world == self.content.world).then_some(finished.result)
    }

    /// A hash of all its state: the tick count, entities in order, resources, random streams, phase,
    /// pause, camera, controllers, timers, contacts, placed levels, lists, reactions, buffers and live grids. It does not depend on capacities, threads or the
    /// platform. It does not allocate, and reads only the entities that have been written since it was last asked for.
    pub fn hash(&self) -> u64 {
        self.hash_with(StateHasher::new(&self.plan.model))
    }

    pub(crate) fn hash_with(&self, mut hasher: StateHasher<'_>) -> u64 {
        self.state.hash(&mut hasher);
        hasher.finish()
    }

    /// How long each system has taken, in the order of a tick. There are none unless the engine was
    /// given a clock, as by [`Limits::with_timings`](crate::Limits::with_timings).
    pub fn timings(&self) -> &[Timing] {
        &self.timings
    }

    /// Each pool's capacity and high-water mark.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        let scratch = Usage::new(Pool::Scratch, self.scratch_high_water, self.scratch.len());
        let pools =
            self.state.store.usage().chain(self.events.usage()).chain(self.state.timers.usage());
        pools
            .chain([scratch, self.state.controllers.usage()])
            .chain(self.state.scene.as_deref().map(Scene::usage))
    }

    /// The memory that it holds. That changes only as sparse components, lists, links, reactions, contacts or checkpoints are first needed in such numbers.
    pub fn memory(&self) -> Memory {
        let mut memory = self.state.store.memory();
        memory.queues += self.reserved - self.state.store.most_memory();
        memory.queues -= self.state.scene.as_deref().map_or(0, Scene::untouched_bytes)
            + self.state.buffers.untouched_bytes()
            + self.state.grids.untouched_bytes()
            + self.snapshots.iter().map(Snapshot::untouched_bytes).sum::<usize>();
        memory
    }
}
