//! A world's part in each of the engine's checkpoints.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{Snapshot, Tape, try_vec};

use super::World;

impl World {
    pub(super) async fn reserve_checkpoints(
        &mut self,
        budget: &mut Budget<'_>,
    ) -> Result<(), OutOfMemory> {
        let count = self.plan.limits.checkpoints;
        let room = Snapshot::measure(|tape| self.keep(tape));
        self.snapshots = try_vec(count)?;
        for _ in 0..count {
            self.snapshots.push(Snapshot::new(room, budget).await?);
        }
        self.reserved = budget.reserved();
        Ok(())
    }

    pub(crate) fn capture(&mut self, index: usize) {
        let mut snapshots = std::mem::take(&mut self.snapshots);
        snapshots[index].capture(|tape| self.keep(tape));
        self.snapshots = snapshots;
    }

    pub(crate) fn roll_back(&mut self, index: usize) {
        let snapshots = std::mem::take(&mut self.snapshots);
        snapshots[index].restore(|tape| self.keep(tape));
        self.snapshots = snapshots;
    }

    /// Every field is named, so that a new one cannot be forgotten.
    fn keep(&mut self, tape: &mut Tape<'_>) {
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
            stay: _,
            level: _,
            mode: _,
            executor: _,
            reserved: _,
            snapshots: _,
            arrival: _,
            // No tick reads what an earlier one left in these.
            events: _,
            hierarchy: _,
            scratch: _,
            scratch_high_water: _,
            timings: _,
        } = self;
        store.keep(tape);
        resources.keep(tape);
        play.keep(tape);
        controllers.keep(tape);
        timers.keep(tape);
        scene.iter_mut().for_each(|scene| scene.keep(tape));
        streams.keep(tape);
        tape.value(ticks);
        tape.value(running);
        tape.value(fault);
    }
}
