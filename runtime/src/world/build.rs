//! Builds a world from a level, a slice at a time. Nothing here can reach another world.

use std::sync::Arc;

use precast_core::catalog::Level;
use precast_core::determinism::parallel::Serial;
use precast_core::fault::OutOfMemory;
use precast_core::memory::budget::Budget;
use precast_core::memory::{Region, try_collect};
use precast_core::save::Saved;
use precast_core::schema::plain::LevelId;
use precast_core::storage::{EventQueues, Hierarchy};

use super::World;
use super::content::WorldContent;
use super::plan::{ENTITY_COST, Plan};
use super::rules::Rules;
use super::state::WorldState;
use super::state::part::Setup;
use super::timing::Timing;
use crate::content::Lease;
use crate::error::{LoadError, NamedFault};
use crate::neighbours::Neighbours;

impl World {
    /// Builds the world of a verified level, with pools that are large enough for `save`. With `in_background`, it uses
    /// only the calling thread, since the active world has the others.
    pub(crate) async fn build(
        plan: Arc<Plan>,
        content: Lease<WorldContent>,
        (id, save): (LevelId, Option<&Saved>),
        in_background: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Self, LoadError> {
        let Plan { spec, limits, .. } = &*plan;
        let level = content.verified_level(id);
        let mode = plan.mode_of(level);
        let rules = &plan.rules[mode];
        let setup = &Setup { plan: &plan, content: &content, level, rules, save };
        let state = WorldState::new(setup, budget).await?;
        let timed = if limits.clock.is_some() { &rules.tick[..] } else { &[] };
        let mut world = Self {
            events: event_queues(setup, budget).await?,
            hierarchy: match spec.hierarchy {
                Some(hierarchy) => Some(
                    Hierarchy::new(hierarchy.ty, &state.store.entities(&Serial), budget).await?,
                ),
                None => None,
            },
            neighbours: Neighbours::new(&spec.neighbours, &state.store.entities(&Serial), budget)
                .await?,
            scratch: Region::within(limits.scratch.unwrap_or(spec.scratch), budget).await?,
            scratch_high_water: 0,
            timings: try_collect(timed.iter().map(|step| Timing::new(step.name)))?,
            reserved: budget.reserved(),
            state,
            executor: if in_background { plan.serial.clone() } else { plan.executor.clone() },
            plan: plan.clone(),
            content: content.clone(),
            level: id,
            mode,
            snapshots: Vec::new(),
            loaded_save: None,
        };
        world.populate(rules, budget).await?;
        world.rebuild_caches();
        for (name, check) in &rules.invariants {
            budget.spend(world.living()).await;
            check(&world).map_err(|fault| LoadError::Invariant {
                name,
                cause: NamedFault::new(fault, world.objects()),
            })?;
        }
        world.reserve_checkpoints(budget).await?;
        world.executor = plan.executor.clone();
        Ok(world)
    }

    /// Calls each of the game's `populate` steps until it says that it is done.
    async fn populate(&mut self, rules: &Rules, budget: &mut Budget<'_>) -> Result<(), LoadError> {
        let mut result = Ok(());
        for step in &rules.populate {
            let mut calls = 0;
            // Each call is expected to spawn or despawn as many entities as the call before it.
            let mut expected = 0;
            let mut has_more = true;
            while has_more && result.is_ok() {
                budget.spend(ENTITY_COST * (expected + 64)).await;
                let before = self.living();
                let flow = self.edit_and_commit(|world| step(world, calls));
                result = flow.map(|flow| has_more = flow.is_continue());
                calls += 1;
                expected = self.living().abs_diff(before);
            }
        }
        budget.spend(self.hierarchy.as_ref().map_or(0, |_| ENTITY_COST * self.living())).await;
        let result = result.and_then(|()| self.after_commit());
        result.map_err(|fault| LoadError::Populate(NamedFault::new(fault, self.objects())))?;
        self.state.play.destination = None;
        self.index_bodies(budget).await;
        Ok(())
    }

    /// Lets collision queries meet the entities before the first collision pass.
    pub(super) async fn index_bodies(&mut self, budget: &mut Budget<'_>) {
        if let Some(scene) = &mut self.state.scene {
            scene.index(&self.state.store.entities(&Serial), budget).await;
        }
    }
}

/// Queues that can hold the events of a whole frame.
async fn event_queues(
    setup: &Setup<'_>,
    budget: &mut Budget<'_>,
) -> Result<EventQueues, OutOfMemory> {
    let Plan { spec, limits, .. } = setup.plan;
    // A frame may also run begin-play and end-play.
    let passes = limits.ticks_per_frame as usize
        + usize::from(!setup.rules.begin_play.is_empty())
        + usize::from(!setup.rules.end_play.is_empty());
    let events = spec.events.iter().map(|&event| setup.event(event));
    EventQueues::new(events, passes, budget).await
}

/// A guess at the work of building a level's world, for showing progress.
pub(crate) fn expected_work(plan: &Plan, level: Level<'_>) -> usize {
    let rules = &plan.rules[plan.mode_of(level)];
    let kinds = plan.spec.kinds.iter().zip(level.entities_by_kind()).map(|(kind, placed)| {
        let rows = plan.rows(kind, rules, level, placed);
        let completed = if rules.populate.is_empty() { placed } else { rows };
        rows.saturating_mul(kind.size + 12).saturating_add(completed.saturating_mul(ENTITY_COST))
    });
    kinds.fold(2 * level.catalog().level_bytes(level.id()), usize::saturating_add)
}
