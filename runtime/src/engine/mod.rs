//! Runs one world at a time, at a fixed step. The host owns the loop and the clock.

mod checkpoints;
mod clock;
mod frame;
mod game_instance;
#[cfg(feature = "inspector")]
pub(crate) mod inspection;
#[cfg(feature = "inspector")]
pub(crate) mod keyframes;
mod loads;
mod orders;
mod placing;
mod playback;
mod recording;
mod saves;
mod startup;

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::time::Duration;

pub use checkpoints::{Checkpoint, CheckpointError};
pub use clock::Frame;
pub(crate) use game_instance::Probe;
pub use orders::Packet;
pub use playback::{Playback, PlaybackError};
use precast_core::fault::{Fault, Full, Usage};
use precast_core::orders::PacketWriter;
use precast_core::save::replay::{Cut, ReplayEvent};
use precast_core::storage::{Change, Event, StateHasher};
pub use startup::Startup;

use crate::error::NamedFault;
use crate::game_instance::GameInstance;
use crate::loading::{Loader, Watch};
use crate::persistence::Recorder;
use crate::world::{DrawList, Edit, Inputs, Phase, StatePart, World};

/// Runs a game. [`frame`](Self::frame) ticks, and never allocates or frees; [`maintain`](Self::maintain)
/// does everything that allocates or frees.
///
/// ```
/// # use precast::*;
/// # fn example(game: &Game, pack: Pack) -> Result<(), Box<dyn std::error::Error>> {
/// let mut engine = Engine::new(game, pack, Limits::default())?;
/// while engine.ticks() < 600 {
///     engine.maintain(&mut ())?;
///     engine.frame(std::time::Duration::from_millis(17), &[Input::default().axis(0, 1.0)])?;
/// }
/// # Ok(()) }
/// ```
pub struct Engine {
    world: World,
    /// Whether the active world has run its begin-play systems.
    has_begun: bool,
    /// Worlds that have been replaced, until `maintain` drops them.
    outgoing: Vec<World>,
    loader: Loader,
    watch: Option<Watch>,
    game_instance: GameInstance,
    probes: Vec<Probe>,
    /// The pause and the phase that subscribers were last told of.
    last_notified: (bool, Phase),
    clock: clock::Clock,
    /// The last frame's weight for interpolation.
    alpha: f32,
    inputs: Inputs,
    /// `send` writes each order as a packet here, so that it is checked and recorded as a peer's is.
    own_packet: PacketWriter,
    frames: u64,
    ticks: u64,
    /// The highest count of ticks that this world has been rolled back from. A tick below it is a rerun.
    furthest_tick: u64,
    ring: checkpoints::CheckpointRing,
    recorder: Recorder,
    /// Whether the state is still as the first load left it, so that a recording need not start with a save.
    is_untouched: bool,
    /// Whether a `Playback` drives the engine, and so decides when it travels and when levels are prepared.
    is_played_back: bool,
    /// Whether a session of `net` has driven it, so that the inspector must leave it as its peer's is.
    #[cfg(feature = "inspector")]
    pub(crate) is_networked: bool,
    /// A tool that is shown the world after each step.
    #[cfg(feature = "inspector")]
    observer: Option<Box<dyn crate::world::observer::Observer>>,
}

/// An event, and whether it is a repeat.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Marked<E> {
    /// The event.
    pub event: E,
    /// Whether the event's tick had been run before, and then rolled back. If the input was different then, the
    /// earlier run may not have had this event.
    pub is_repeat: bool,
}

/// Between frames. None of these allocates.
impl Engine {
    /// The active world, to read.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// The worlds that have been replaced since the last `maintain`, then the active one. An entity in
    /// an event belongs to the world that has the event.
    pub fn worlds(&self) -> impl Iterator<Item = &World> {
        self.outgoing.iter().chain([&self.world])
    }

    /// The last frame's events, in order, those of a world that it replaced included.
    #[track_caller]
    pub fn events<E: Event>(&self) -> impl Iterator<Item = &E> {
        self.outgoing.iter().flat_map(World::events).chain(self.world.events())
    }

    /// As [`events`](Self::events), with those of rerun ticks marked.
    #[track_caller]
    pub fn marked_events<E: Event>(&self) -> impl Iterator<Item = Marked<E>> {
        self.worlds().flat_map(|world| {
            let repeats = world.repeats::<E>();
            let events = world.events().iter().enumerate();
            events.map(move |(index, &event)| Marked { event, is_repeat: index < repeats })
        })
    }

    /// Changes the world. Spawns, despawns and travel take effect if `edit` succeeds, and are dropped if it fails.
    /// If the result has a loop of parents, that is an error too, and faults the world.
    ///
    /// An edit that changes anything ends a recording.
    pub fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, NamedFault> {
        self.is_untouched = false;
        let before = self.recorder.is_on().then(|| self.hash());
        // A spawn that is dropped, or despawned at once, changes the handles to come and not the hash.
        let mut has_commands = false;
        let watched = |world: &mut Edit<'_>| {
            let result = edit(world);
            has_commands = world.commands.has_changes();
            result
        };
        let result = catch_unwind(AssertUnwindSafe(|| self.world.edit(watched)));
        if let Some(before) =
            before.filter(|&it| result.is_err() || has_commands || it != self.hash())
        {
            self.record(ReplayEvent::Hash(before));
            self.record(ReplayEvent::CutShort(Cut::Edited));
        }
        let result = result.unwrap_or_else(|panic| resume_unwind(panic));
        self.notify_changes();
        self.start_travel();
        result
    }

    /// Pauses or resumes the world. The next world starts unpaused.
    pub fn set_paused(&mut self, paused: bool) {
        self.record(ReplayEvent::Paused(paused));
        self.world.state.play.set_paused(paused);
        self.notify_changes();
    }

    /// Extracts a picture of the world, interpolated as the last frame says. It fails if the host still
    /// holds all the lists that there are.
    ///
    /// # Panics
    /// Unless the game declares how to [`draw`](crate::Game::draw) `I`s.
    #[track_caller]
    pub fn draw<I: 'static>(&mut self) -> Result<DrawList<I>, Full> {
        zone!("draw");
        self.loader.draw_buffers(&self.world).extract(&self.world, self.alpha)
    }

    /// Reports the entities that have come and gone since the last call, so that the host can keep
    /// data of its own for each, by [`Entity::index`](crate::Entity::index).
    ///
    /// Nothing is lost however rarely it is called; an entity that came and went in between is not
    /// reported. A new world starts afresh by reporting all its entities, so drop the old world's
    /// data after a swap.
    ///
    /// # Panics
    /// Unless the engine was made with [`Limits::with_feed`](crate::Limits::with_feed).
    #[track_caller]
    pub fn changes(&mut self, report: impl FnMut(Change)) {
        let has_feed = self.world.drain_feed(report);
        assert!(has_feed, "there is no feed: make the engine with `Limits::with_feed`");
    }

    /// How many frames the engine has run.
    pub fn frames(&self) -> u64 {
        self.frames
    }

    /// How many ticks the engine has run, in all its worlds, paused or not.
    pub fn ticks(&self) -> u64 {
        self.ticks
    }

    /// How long the engine's [`ticks`](Self::ticks) last.
    pub fn time(&self) -> Duration {
        self.world.plan.time_of(self.ticks)
    }

    /// How many ticks make a second, as [`Limits::tick_rate`](crate::Limits::tick_rate) has set.
    pub fn tick_rate(&self) -> u32 {
        self.world.plan.limits.tick_rate
    }

    /// A hash of all simulation state: [the world's](World::hash), the game instance's values, and orders that
    /// a pause holds.
    pub fn hash(&self) -> u64 {
        zone!("hash");
        self.hash_with(StateHasher::new(&self.world.plan.model))
    }

    /// The hash as saves and replays of format version 1 hold it. It reads all state.
    #[doc(hidden)]
    pub fn hash_as_version1(&self) -> u64 {
        self.hash_with(StateHasher::version1(&self.world.plan.model))
    }

    fn hash_with(&self, for_world: StateHasher<'_>) -> u64 {
        let mut hasher = StateHasher::new(&self.world.plan.model);
        hasher.number(self.world.hash_with(for_world));
        self.game_instance.state.hash(&mut hasher);
        self.inputs.orders.hash(&self.world.plan.model, &mut hasher);
        hasher.finish()
    }

    /// How full [the world's pools](World::usage), the draw list and the pools of orders have been.
    pub fn usage(&self) -> impl Iterator<Item = Usage<'_>> {
        self.world
            .usage()
            .chain([self.loader.draw_usage(&self.world)])
            .chain(self.inputs.orders.usage())
    }

    /// The bytes that it holds, which [`Limits::memory`](crate::Limits::memory) bounds: worlds that are built, draw
    /// lists, prepared assets, and packs that were read and not mapped.
    pub fn memory(&self) -> usize {
        let worlds: usize = self.worlds().map(|world| world.memory().total()).sum();
        worlds.saturating_add(self.loader.bytes())
    }

    /// The most that the built worlds can come to hold, which a load must leave to them.
    fn world_bytes(&self) -> usize {
        self.worlds().map(|world| world.reserved).sum()
    }
}
