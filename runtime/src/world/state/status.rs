//! How many ticks a world has run, and whether it has stopped.

use precast_core::memory::SnapshotCopier;
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::storage::StateHasher;

use super::part::{SaveContext, StatePart};
use crate::error::FrameError;

#[derive(Default)]
pub(crate) struct Status {
    /// The ticks completed, paused ones aside.
    pub ticks: u64,
    /// The system that is running. If this is set between passes, that system has panicked.
    pub running: Option<&'static str>,
    pub fault: Option<FrameError>,
}

/// A world that has stopped cannot be saved, so only checkpoints hold the fault.
impl StatePart for Status {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self { ticks, running, fault } = self;
        copier.value(ticks);
        copier.value(running);
        copier.value(fault);
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        hasher.number(self.ticks);
    }

    fn save(&self, saver: &mut Saver<'_>, _: &SaveContext<'_>) {
        saver.world.ticks = self.ticks;
    }

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        self.ticks = loader.world().ticks;
        Ok(())
    }
}
