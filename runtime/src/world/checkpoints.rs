//! A world's part in each of the engine's checkpoints.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{Snapshot, SnapshotCopier, try_vec};

use super::World;

impl World {
    pub(super) async fn reserve_checkpoints(
        &mut self,
        budget: &mut Budget<'_>,
    ) -> Result<(), OutOfMemory> {
        let count = self.plan.limits.checkpoints;
        let room = Snapshot::measure(|copier| self.checkpoint(copier));
        self.snapshots = try_vec(count)?;
        for _ in 0..count {
            self.snapshots.push(Snapshot::new(room, budget).await?);
        }
        self.reserved = budget.reserved();
        Ok(())
    }

    pub(crate) fn capture(&mut self, index: usize) {
        let mut snapshots = std::mem::take(&mut self.snapshots);
        snapshots[index].capture(|copier| self.checkpoint(copier));
        self.snapshots = snapshots;
    }

    pub(crate) fn roll_back(&mut self, index: usize) {
        let snapshots = std::mem::take(&mut self.snapshots);
        snapshots[index].restore(|copier| self.checkpoint(copier));
        self.snapshots = snapshots;
    }

    /// Every field is named, so that a new one cannot be forgotten.
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        let Self {
            store,
            resources,
            play,
            controllers,
            timers,
            scene,
            streams,
            ticks,
            running,
            fault,
            // These are fixed for a stay.
            plan: _,
            content: _,
            level: _,
            mode: _,
            executor: _,
            reserved: _,
            snapshots: _,
            loaded_save: _,
            // No tick reads what an earlier one left in these.
            events: _,
            hierarchy: _,
            scratch: _,
            scratch_high_water: _,
            timings: _,
        } = self;
        store.checkpoint(copier);
        resources.checkpoint(copier);
        play.checkpoint(copier);
        controllers.checkpoint(copier);
        timers.checkpoint(copier);
        scene.iter_mut().for_each(|scene| scene.checkpoint(copier));
        streams.checkpoint(copier);
        copier.value(ticks);
        copier.value(running);
        copier.value(fault);
    }
}
