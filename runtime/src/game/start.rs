//! The constructors that take a `Game`. They are here because the modules of their types come before this one.

use precast_core::catalog::builder::LevelBuilder;
use precast_core::memory::budget::{Budget, finish};
use precast_core::orders::PacketWriter;

use super::Game;
use crate::content::{Pack, Revision};
use crate::engine::{Engine, Packet, Playback, PlaybackError, Startup};
use crate::error::LoadError;
use crate::loading::{Assets, Source, Target};
use crate::persistence::{Replay, Save};
use crate::workers::Workers;
use crate::world::{Limits, Plan};

impl Revision {
    /// Checks that the pack was built for this game, and verifies its definitions.
    pub fn new(game: &Game, pack: Pack) -> Result<Self, LoadError> {
        finish(Self::within(game.model()?, pack, &mut Budget::unlimited()))
    }
}

impl Engine {
    /// Loads the pack's start level, and waits for that. No assets are prepared; a host that draws uses
    /// [`start`](Self::start).
    pub fn new(game: &Game, source: impl Into<Source>, limits: Limits) -> Result<Self, LoadError> {
        Self::start(game, source, None, limits)?.finish(&mut ())
    }

    /// As [`new`](Self::new), for the level with this id. Any number of engines can share a revision.
    pub fn at_level(
        game: &Game,
        source: impl Into<Source>,
        level: &str,
        limits: Limits,
    ) -> Result<Self, LoadError> {
        Self::start(game, source, Some(level), limits)?.finish(&mut ())
    }

    /// Loads an empty level, with no pack and no definitions, as for a test of one system.
    pub fn empty(game: &Game, limits: Limits) -> Result<Self, LoadError> {
        let mut pack = game.pack_builder("empty")?;
        pack.add_level(LevelBuilder::new("main"));
        let bytes = pack.finish().map_err(|_| LoadError::NeedsContent)?;
        Self::at_level(game, Pack::from_bytes(bytes)?, "main", limits)
    }

    /// Asks for a level, or with none for the start level, and returns at once.
    pub fn start(
        game: &Game,
        source: impl Into<Source>,
        level: Option<&str>,
        limits: Limits,
    ) -> Result<Startup, LoadError> {
        let target = level.map_or(Target::Start, |level| Target::Named(level.into()));
        game.start(source.into(), target, limits)
    }

    /// As [`start`](Self::start), for a saved world.
    pub fn resume(
        game: &Game,
        source: impl Into<Source>,
        save: &Save,
        limits: Limits,
    ) -> Result<Startup, LoadError> {
        game.start(source.into(), Target::Saved { save: save.0.clone(), is_reload: false }, limits)
    }
}

impl Playback {
    /// Loads the replay's first world, and waits for that. The tick rate is the replay's.
    pub fn new(
        game: &Game,
        revision: &Revision,
        replay: &Replay,
        limits: Limits,
        assets: &mut impl Assets,
    ) -> Result<Self, PlaybackError> {
        if revision.content_hash() != replay.content_hash() {
            return Err(PlaybackError::OtherContent {
                recorded: replay.content_hash(),
                given: revision.content_hash(),
                layers: replay.0.layers.clone(),
            });
        }
        let limits = limits.tick_rate(replay.0.tick_rate);
        let startup = match &replay.0.save {
            Some(bytes) => {
                let save = Save::from_bytes(bytes).map_err(LoadError::from)?;
                Engine::resume(game, revision, &save, limits)?
            }
            None => Engine::start(game, revision, Some(&replay.0.level), limits)?,
        };
        Self::of(startup.finish(assets)?, replay)
    }
}

impl Game {
    /// A writer of packets before there is an engine, with which to check a script's orders.
    #[doc(hidden)]
    pub fn packet(&self) -> Result<Packet, LoadError> {
        let types = Limits::default().order_types(&self.spec.orders, self.spec.order_entities);
        Ok(Packet(PacketWriter::new(types.into(), self.model()?)?))
    }

    fn start(&self, source: Source, target: Target, limits: Limits) -> Result<Startup, LoadError> {
        let model = self.model()?;
        let workers =
            Workers::start(limits.executor.clone(), limits.threads).map_err(LoadError::Threads)?;
        let modes = Vec::from_iter(self.modes.iter().map(|mode| (&*mode.id, &mode.rules)));
        let plan =
            Plan::new(model, self.spec.clone(), &self.rules, &modes, limits, workers.executor());
        Startup::new(plan, workers, self.game_instance.clone(), self.probes.clone(), source, target)
    }
}
