//! The load of an engine's first world.

use std::sync::Arc;

use precast_core::fault::OutOfMemory;
use precast_core::memory::try_vec;

use super::checkpoints::{Lasting, Ring};
use super::clock::Clock;
use super::recorder::Recorder;
use super::{Engine, Probe};
use crate::error::LoadError;
use crate::game_instance::{Instance, InstanceSpec, Progress, Stage};
use crate::loading::{Assets, Host, Loader, Request, Source, Target};
use crate::workers::Workers;
use crate::world::{Inputs, Plan, World};

/// An engine whose first world is still loading, for a host that must not wait, such as a browser.
pub struct Startup {
    plan: Arc<Plan>,
    workers: Workers,
    loader: Loader,
    instance: Instance,
    probes: Vec<Probe>,
}

impl Startup {
    pub(crate) fn new(
        plan: Plan,
        workers: Workers,
        instance: InstanceSpec,
        probes: Vec<Probe>,
        source: Source,
        target: Target,
    ) -> Result<Self, LoadError> {
        let plan = Arc::new(plan);
        let mut loader = Loader::new(plan.clone())?;
        let mut instance = Instance::new(instance, &plan)?;
        loader.request(Request::new(source, target), &mut instance.subscribers);
        Ok(Self { plan, workers, loader, instance, probes })
    }

    /// As [`Engine::subscribe`], so as to hear of the first load too. The listener stays with the engine.
    pub fn subscribe(
        &mut self,
        listener: impl FnMut(crate::game_instance::Notice<'_>) + Send + Sync + 'static,
    ) -> crate::game_instance::Subscription {
        self.instance.subscribers.add(Box::new(listener))
    }

    /// Does a slice of the load, as [`Engine::maintain`] does. Once the stage is
    /// [`ReadyToActivate`](Stage::ReadyToActivate), [`finish`](Self::finish) does not wait.
    pub fn maintain(&mut self, assets: &mut impl Assets) -> Result<Progress, LoadError> {
        self.loader.maintain(&mut Host::new(assets, &mut self.instance))?;
        self.loader.progress().ok_or(LoadError::Abandoned)
    }

    /// Waits for the rest of the load. The world begins play in the engine's first frame.
    pub fn finish(mut self, assets: &mut impl Assets) -> Result<Engine, LoadError> {
        let room = self.reserve();
        let host = &mut Host { assets, instance: &mut self.instance, world_bytes: 0, waits: true };
        let loaded = room.map_err(LoadError::from).and_then(|room| {
            self.loader.maintain(host)?;
            Ok((room, self.loader.take_world().ok_or(LoadError::Abandoned)?))
        });
        let ((inputs, ring, outgoing), world) = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                self.loader.close(host);
                return Err(error);
            }
        };
        self.loader.end(Stage::Active, &mut self.instance.subscribers);
        self.workers.finish_starting();
        let mut engine = Engine {
            told: (world.play().is_paused(), world.play().phase()),
            world,
            has_begun: false,
            outgoing,
            loader: self.loader,
            watch: None,
            instance: self.instance,
            probes: self.probes,
            clock: Clock::default(),
            alpha: 1.0,
            inputs,
            frames: 0,
            ticks: 0,
            furthest_tick: 0,
            ring,
            recorder: Recorder::default(),
            is_untouched: true,
            is_played_back: false,
        };
        engine.arrive();
        engine.take_travel();
        Ok(engine)
    }

    /// The engine's own pools. One frame can replace two worlds.
    fn reserve(&mut self) -> Result<(Inputs, Ring, Vec<World>), OutOfMemory> {
        let mut inputs = Inputs::new(self.plan.limits.players)?;
        let lasting = Lasting {
            instance: &mut self.instance.state,
            inputs: &mut inputs,
            has_begun: &mut false,
        };
        let ring = Ring::new(self.plan.limits.checkpoints, lasting)?;
        Ok((inputs, ring, try_vec(2)?))
    }

    /// Gives up, and has the host release what it has prepared.
    pub fn cancel(mut self, assets: &mut impl Assets) {
        self.loader.close(&mut Host::new(assets, &mut self.instance));
    }
}
