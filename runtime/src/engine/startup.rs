//! The load of an engine's first world.

use std::sync::Arc;

use precast_core::fault::OutOfMemory;
use precast_core::memory::try_vec;
use precast_core::orders::PacketWriter;

use super::checkpoints::{CheckpointRing, EngineState};
use super::clock::Clock;
use super::{Engine, Probe};
use crate::error::LoadError;
use crate::game_instance::{GameInstance, GameInstanceSpec, Notice, Progress, Stage, Subscription};
use crate::loading::{Assets, Host, Loader, Request, Source, Target};
use crate::persistence::Recorder;
use crate::workers::Workers;
use crate::world::{Inputs, Plan, World};

/// An engine whose first world is still loading, for a host that must not wait, such as a browser.
pub struct Startup {
    plan: Arc<Plan>,
    workers: Workers,
    loader: Loader,
    game_instance: GameInstance,
    probes: Vec<Probe>,
}

impl Startup {
    pub(crate) fn new(
        plan: Plan,
        workers: Workers,
        game_instance: GameInstanceSpec,
        probes: Vec<Probe>,
        source: Source,
        target: Target,
    ) -> Result<Self, LoadError> {
        let plan = Arc::new(plan);
        let mut loader = Loader::new(plan.clone())?;
        let mut game_instance = GameInstance::new(game_instance, &plan)?;
        loader.request(Request::new(source, target), &mut game_instance.subscribers);
        Ok(Self { plan, workers, loader, game_instance, probes })
    }

    /// As [`Engine::subscribe`], so as to hear of the first load too. The listener stays with the engine.
    pub fn subscribe(
        &mut self,
        listener: impl FnMut(Notice<'_>) + Send + Sync + 'static,
    ) -> Subscription {
        self.game_instance.subscribers.add(Box::new(listener))
    }

    /// Does a slice of the load, as [`Engine::maintain`] does. Once the stage is
    /// [`ReadyToActivate`](Stage::ReadyToActivate), [`finish`](Self::finish) does not wait.
    pub fn maintain(&mut self, assets: &mut impl Assets) -> Result<Progress, LoadError> {
        self.loader.maintain(&mut Host::new(assets, &mut self.game_instance))?;
        self.loader.progress().ok_or(LoadError::Abandoned)
    }

    /// Waits for the rest of the load. The world begins play in the engine's first frame.
    pub fn finish(mut self, assets: &mut impl Assets) -> Result<Engine, LoadError> {
        let pools = self.reserve_pools();
        let host = &mut Host::waiting(assets, &mut self.game_instance, 0);
        let loaded = pools.map_err(LoadError::from).and_then(|pools| {
            self.loader.maintain(host)?;
            Ok((pools, self.loader.take_world().ok_or(LoadError::Abandoned)?))
        });
        let ((inputs, own_packet, ring, outgoing), world) = match loaded {
            Ok(loaded) => loaded,
            Err(error) => {
                self.loader.close(host);
                return Err(error);
            }
        };
        self.loader.end(Stage::Active, &mut self.game_instance.subscribers);
        self.workers.finish_starting();
        let mut engine = Engine {
            last_notified: (world.play().is_paused(), world.play().phase()),
            world,
            has_begun: false,
            outgoing,
            loader: self.loader,
            watch: None,
            game_instance: self.game_instance,
            probes: self.probes,
            clock: Clock::default(),
            alpha: 1.0,
            inputs,
            own_packet,
            frames: 0,
            ticks: 0,
            furthest_tick: 0,
            ring,
            recorder: Recorder::default(),
            is_untouched: true,
            is_played_back: false,
            #[cfg(feature = "inspector")]
            observer: None,
            #[cfg(feature = "inspector")]
            is_networked: false,
        };
        engine.adopt_loaded_save();
        engine.start_travel();
        Ok(engine)
    }

    /// Reserves the players' input, the checkpoints, and space for the two worlds that one frame can replace.
    fn reserve_pools(
        &mut self,
    ) -> Result<(Inputs, PacketWriter, CheckpointRing, Vec<World>), OutOfMemory> {
        let mut inputs = Inputs::new(self.plan.limits.players, self.plan.orders.clone())?;
        let state = EngineState {
            game_instance: &mut self.game_instance.state,
            inputs: &mut inputs,
            has_begun: &mut false,
        };
        let ring = CheckpointRing::new(self.plan.limits.checkpoints, state)?;
        Ok((
            inputs,
            PacketWriter::new(self.plan.orders.clone(), self.plan.model.clone())?,
            ring,
            try_vec(2)?,
        ))
    }

    /// Gives up, and has the host release what it has prepared.
    pub fn cancel(mut self, assets: &mut impl Assets) {
        self.loader.close(&mut Host::new(assets, &mut self.game_instance));
    }
}
