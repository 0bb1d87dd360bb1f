//! Plays a recording from its middle, in a second engine.

use std::sync::Arc;

use precast_core::save::SaveError;

use super::playback::{Playback, PlaybackError};
use super::startup::Startup;
use super::{Engine, Probe};
use crate::content::Revision;
use crate::error::LoadError;
use crate::game_instance::GameInstanceSpec;
use crate::loading::Target;
use crate::persistence::recording::Recording;
use crate::persistence::{Replay, Save};
use crate::workers::Workers;
use crate::world::{Controls, Plan};

/// A state from which a recording can be played on.
pub(crate) struct Keyframe {
    pub tick: u64,
    /// `None` for a fresh world of the recording's level.
    save: Option<Save>,
    /// The index of the next entry.
    next: usize,
    /// The controls that the entries so far have given, where the save may have later ones.
    controls: Vec<(usize, Controls)>,
    ignores_pause: bool,
}

impl Keyframe {
    /// About how much memory it holds.
    pub fn size(&self) -> usize {
        self.save.as_ref().map_or(0, |save| save.0.size())
    }
}

/// Makes engines that run the same game as another, on the caller's thread alone.
#[derive(Clone)]
pub(crate) struct Blueprint {
    plan: Plan,
    probes: Vec<Probe>,
}

impl Blueprint {
    /// A playback that stands at a keyframe of its replay.
    pub fn play_from(
        &self,
        keyframe: &Keyframe,
        replay: &Replay,
        revision: &Revision,
    ) -> Result<Playback, PlaybackError> {
        let Keyframe { save, next, controls, ignores_pause, .. } = keyframe;
        let target = match save {
            Some(save) => Target::Saved { save: save.0.clone(), is_reload: false },
            None => Target::Named((*replay.0.level).into()),
        };
        let workers = Workers::start(None, Some(1)).map_err(LoadError::Threads)?;
        let (plan, probes) = (self.plan.clone(), self.probes.clone());
        let startup = Startup::new(
            plan,
            workers,
            GameInstanceSpec::default(),
            probes,
            revision.into(),
            target,
        )?;
        let mut engine = Engine { is_played_back: true, ..startup.finish(&mut ())? };
        for &(player, controls) in controls {
            engine.inputs.play_back(player, controls)?;
        }
        let (replay, agreed) = (replay.clone(), Some(keyframe.tick));
        Ok(Playback { engine, replay, next: *next, agreed, ignores_pause: *ignores_pause })
    }
}

impl Playback {
    /// The present, unless the world has faulted.
    pub(crate) fn keyframe(&self) -> Result<Keyframe, SaveError> {
        let keyframe = self.engine.keyframe(self.next)?;
        Ok(Keyframe { ignores_pause: self.ignores_pause, ..keyframe })
    }
}

impl Engine {
    pub(crate) fn blueprint(&self) -> Arc<Blueprint> {
        let mut plan = Plan::clone(&self.world.plan);
        plan.executor = plan.serial.clone();
        let limits = &mut plan.limits;
        (limits.checkpoints, limits.background, limits.memory) = (0, false, usize::MAX);
        Arc::new(Blueprint { plan, probes: self.probes.clone() })
    }

    /// The present, unless the world has faulted. `next` is how many entries the recording has so far.
    pub(crate) fn keyframe(&self, next: usize) -> Result<Keyframe, SaveError> {
        let save = if self.is_fresh() { None } else { Some(self.save()?) };
        let controls = self.inputs.recorded().collect();
        Ok(Keyframe { tick: self.ticks, save, next, controls, ignores_pause: false })
    }

    /// The inspector's recording.
    pub(crate) fn history(&self) -> Option<&Recording> {
        self.recorder.history.as_ref()
    }

    pub(crate) fn end_history(&mut self) {
        self.recorder.history = None;
    }

    /// Starts the inspector's recording, which holds no save, and leaves the host's as it is.
    pub(crate) fn start_history(&mut self, hash_every: u32, most_bytes: usize) -> &Recording {
        let recording = self.new_recording(None, hash_every);
        let recording = self.recorder.history.insert(recording);
        recording.most_bytes = most_bytes;
        recording
    }
}
