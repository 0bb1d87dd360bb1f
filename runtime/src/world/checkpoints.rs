//! Captures a world's state for one of the engine's checkpoints, and restores it.

use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{Snapshot, try_vec};

use super::World;
use super::state::part::StatePart;

impl World {
    pub(super) async fn reserve_checkpoints(
        &mut self,
        budget: &mut Budget<'_>,
    ) -> Result<(), OutOfMemory> {
        let count = self.plan.limits.checkpoints;
        let bytes = Snapshot::measure(|copier| self.state.checkpoint(copier));
        self.snapshots = try_vec(count)?;
        for _ in 0..count {
            self.snapshots.push(Snapshot::new(bytes, budget).await?);
        }
        self.reserved = budget.reserved();
        Ok(())
    }

    pub(crate) fn capture(&mut self, index: usize) {
        // Every field is named, so that one added outside `state` does not compile until it is shown to be no state.
        let Self {
            state,
            snapshots,
            // No tick changes these.
            plan: _,
            content: _,
            level: _,
            mode: _,
            executor: _,
            reserved: _,
            loaded_save: _,
            // No tick reads what an earlier tick left in these.
            events: _,
            hierarchy: _,
            neighbours: _,
            scratch: _,
            scratch_high_water: _,
            timings: _,
        } = self;
        snapshots[index].capture(|copier| state.checkpoint(copier));
    }

    pub(crate) fn roll_back(&mut self, index: usize) {
        self.snapshots[index].restore(|copier| self.state.checkpoint(copier));
        self.neighbours.expire();
        self.follow_placements();
    }
}
