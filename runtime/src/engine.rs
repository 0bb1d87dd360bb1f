//! Runs one world at a fixed step. The host owns the loop and the clock.

use std::sync::Arc;
use std::time::Duration;

use precast_core::fault::Fault;
use precast_core::parallel::Executor;
use precast_core::plain::LevelId;
use precast_core::storage::Change;

use crate::clock::Clock;
use crate::{
    Edit, Frame, FrameError, Game, Input, Inputs, Limits, LoadError, Pack, Revision, World, workers,
};

/// Runs a game's systems over one world. Loading allocates; a frame never allocates or frees.
pub struct Engine {
    game: Game,
    limits: Limits,
    executor: Arc<dyn Executor>,
    world: World,
    clock: Clock,
    inputs: Inputs,
}

impl Engine {
    /// Loads the pack's start level.
    pub fn new(game: &Game, pack: Pack, limits: Limits) -> Result<Self, LoadError> {
        let revision = Revision::new(game, pack)?;
        let start = revision.start().ok_or(LoadError::NoStartLevel)?;
        Self::start(game, &revision, start, limits)
    }

    /// Loads a level of a revision, which any number of engines can share.
    pub fn at_level(
        game: &Game,
        revision: &Revision,
        level: &str,
        limits: Limits,
    ) -> Result<Self, LoadError> {
        if !Arc::ptr_eq(&game.model()?, revision.model()) {
            return Err(LoadError::OtherGame);
        }
        Self::start(game, revision, find_level(revision, level)?, limits)
    }

    fn start(
        game: &Game,
        revision: &Revision,
        level: LevelId,
        limits: Limits,
    ) -> Result<Self, LoadError> {
        let build = |executor: Arc<dyn Executor>| {
            (World::build(game, revision, level, &limits, executor.clone()), executor)
        };
        let (world, executor) = workers::start(&limits, build).map_err(LoadError::Threads)?;
        let inputs = Inputs::new(limits.players)?;
        Ok(Self {
            game: game.clone(),
            limits,
            executor,
            world: world?,
            clock: Clock::default(),
            inputs,
        })
    }

    /// Replaces the world with a fresh one of this level. If that fails, the old one plays on.
    pub fn load(&mut self, level: &str) -> Result<(), LoadError> {
        self.replace(find_level(self.world.revision(), level)?)
    }

    /// Replaces the world with a fresh one of the same level.
    pub fn restart(&mut self) -> Result<(), LoadError> {
        self.replace(self.world.level().id())
    }

    fn replace(&mut self, level: LevelId) -> Result<(), LoadError> {
        self.world = World::build(
            &self.game,
            self.world.revision(),
            level,
            &self.limits,
            self.executor.clone(),
        )?;
        self.clock = Clock::default();
        self.inputs.consume_edges();
        Ok(())
    }

    /// Runs the ticks that are due after `elapsed` more time. `inputs` has an entry for each player.
    pub fn frame(&mut self, elapsed: Duration, inputs: &[Input]) -> Result<Frame, FrameError> {
        self.begin(inputs)?;
        let frame = self.clock.advance(elapsed, &self.limits);
        (0..frame.ticks).try_for_each(|_| self.tick())?;
        Ok(frame)
    }

    /// Runs a frame of exactly one tick, whatever the clock says.
    pub fn step(&mut self, inputs: &[Input]) -> Result<(), FrameError> {
        self.begin(inputs)?;
        self.tick()
    }

    fn begin(&mut self, inputs: &[Input]) -> Result<(), FrameError> {
        self.world.begin_frame()?;
        self.inputs.latch(inputs)
    }

    fn tick(&mut self) -> Result<(), FrameError> {
        self.world.tick(&self.game.systems, &self.inputs, 1.0 / self.limits.tick_rate as f32)?;
        self.inputs.consume_edges();
        Ok(())
    }

    /// The world, to read.
    pub fn world(&self) -> &World {
        &self.world
    }

    /// Changes the world between ticks, without allocating. Spawns and despawns land if `edit`
    /// succeeds, and are dropped if it fails.
    pub fn edit<R>(
        &mut self,
        edit: impl FnOnce(&mut Edit<'_>) -> Result<R, Fault>,
    ) -> Result<R, Fault> {
        self.world.edit(edit)
    }

    /// Reports the entities that have come and gone since the last call, so that the host can keep
    /// data of its own for each, by [`Entity::index`](crate::Entity::index).
    ///
    /// Nothing is lost however rarely it is called; an entity that came and went in between is not
    /// reported. A new world starts afresh by reporting all its entities, so drop the old world's
    /// data after a load.
    ///
    /// # Panics
    /// Unless the engine was made with [`Limits::with_feed`].
    #[track_caller]
    pub fn changes(&mut self, report: impl FnMut(Change)) {
        assert!(
            self.world.drain_feed(report),
            "there is no feed: make the engine with `Limits::with_feed`"
        );
    }
}

fn find_level(revision: &Revision, id: &str) -> Result<LevelId, LoadError> {
    revision.find_level(id).ok_or_else(|| LoadError::UnknownLevel(id.to_owned()))
}
