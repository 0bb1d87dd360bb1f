//! The load of an engine's first world.

use std::sync::Arc;

use precast_core::memory::try_vec;

use super::clock::Clock;
use super::{Engine, Instance};
use crate::game::Plan;
use crate::loading::{Host, Loader, Target};
use crate::workers::Workers;
use crate::{Assets, Game, Inputs, Limits, LoadError, Pack, Progress, Source, Stage};

/// An engine whose first world is still loading, for a host that must not wait, such as a browser.
pub struct Startup {
    plan: Arc<Plan>,
    workers: Workers,
    loader: Loader,
    instance: Instance,
}

impl Engine {
    /// Loads the pack's start level, and waits for that. No assets are prepared; a host that draws uses
    /// [`start`](Self::start).
    pub fn new(game: &Game, pack: Pack, limits: Limits) -> Result<Self, LoadError> {
        Self::start(game, pack, None, limits)?.finish(&mut ())
    }

    /// As [`new`](Self::new), for a level of any source. Any number of engines can share a revision.
    pub fn at_level(
        game: &Game,
        source: impl Into<Source>,
        level: &str,
        limits: Limits,
    ) -> Result<Self, LoadError> {
        Self::start(game, source, Some(level), limits)?.finish(&mut ())
    }

    /// Asks for a level, or with none for the start level, and returns at once.
    pub fn start(
        game: &Game,
        source: impl Into<Source>,
        level: Option<&str>,
        limits: Limits,
    ) -> Result<Startup, LoadError> {
        let workers = Workers::start(&limits).map_err(LoadError::Threads)?;
        let plan = Arc::new(Plan::new(game, limits, workers.executor())?);
        let (mut loader, mut instance) =
            (Loader::new(plan.clone())?, Instance::new(&game.instance, plan.limits.players)?);
        let target = level.map_or(Target::Start, |level| Target::Named(level.into()));
        loader.request(source.into(), target, &mut instance.subscribers);
        Ok(Startup { plan, workers, loader, instance })
    }
}

impl Startup {
    /// Does a slice of the load, as [`Engine::maintain`] does. Once the stage is
    /// [`ReadyToActivate`](Stage::ReadyToActivate), [`finish`](Self::finish) does not wait.
    pub fn maintain(&mut self, assets: &mut impl Assets) -> Result<Progress, LoadError> {
        self.loader.maintain(&mut Host {
            assets,
            instance: &mut self.instance,
            world_bytes: 0,
            waits: false,
        })?;
        self.loader.progress().ok_or(LoadError::Abandoned)
    }

    /// Waits for the rest of the load. The world begins play in the engine's first frame.
    pub fn finish(mut self, assets: &mut impl Assets) -> Result<Engine, LoadError> {
        let limits = &self.plan.limits;
        // One frame can replace two worlds.
        let (inputs, outgoing) = (Inputs::new(limits.players), try_vec(2));
        let host = &mut Host { assets, instance: &mut self.instance, world_bytes: 0, waits: true };
        let loaded = inputs
            .and_then(|inputs| Ok((inputs, outgoing?)))
            .map_err(LoadError::from)
            .and_then(|room| {
                self.loader.maintain(host)?;
                Ok((room, self.loader.take_world().ok_or(LoadError::Abandoned)?))
            });
        let ((inputs, outgoing), world) = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                self.loader.close(host);
                return Err(error);
            }
        };
        self.loader.end(Stage::Active, &mut self.instance.subscribers);
        self.workers.finish_starting();
        Ok(Engine {
            told: (world.play().is_paused(), world.play().phase()),
            world,
            has_begun: false,
            outgoing,
            loader: self.loader,
            watch: None,
            instance: self.instance,
            clock: Clock::default(),
            alpha: 1.0,
            inputs,
            frames: 0,
            ticks: 0,
        })
    }

    /// Gives up, and has the host release what it has prepared.
    pub fn cancel(mut self, assets: &mut impl Assets) {
        self.loader.close(&mut Host {
            assets,
            instance: &mut self.instance,
            world_bytes: 0,
            waits: false,
        });
    }
}
