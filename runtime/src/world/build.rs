//! Builds a world from a level, a slice at a time. Nothing here can reach another world.

use std::sync::Arc;

use precast_core::catalog::Level;
use precast_core::determinism::parallel::{Executor, Serial};
use precast_core::memory::budget::Budget;
use precast_core::memory::{Region, try_collect, try_vec};
use precast_core::save::Saved;
use precast_core::schema::plain::LevelId;
use precast_core::storage::{Capacities, EventQueues, Refusal, Store};

use super::hierarchy::Hierarchy;
use super::timers::TimerSpec;
use super::{NamedFault, Plan, Rules, Timing, World, WorldContent, names, verified};
use crate::collision::Scene;
use crate::content::Lease;
use crate::error::LoadError;
use crate::world::{Controllers, Play, Resources, Streams, Timers};

/// Game code that completes or spawns an entity costs about as much as copying this many bytes.
const ENTITY_COST: usize = 64;

impl World {
    /// The level has been verified. With `alone`, the engine's threads are left to the old world. Pools have
    /// room for the save, if one is to be loaded into it.
    pub(crate) async fn build(
        plan: Arc<Plan>,
        content: Lease<WorldContent>,
        (id, save): (LevelId, Option<&Saved>),
        alone: bool,
        budget: &mut Budget<'_>,
    ) -> Result<Self, LoadError> {
        let level = verified(&content.revision, id);
        let limits = &plan.limits;
        let spec = &plan.spec;
        let mode = plan.mode_of(level);
        let rules = &plan.rules[mode];
        let mut store = place(&plan, rules, (level, save), budget).await?;
        store.set_prepared(content.levels()?);
        let entities = store.entities(&Serial);
        let controlled =
            spec.kinds.iter().enumerate().filter(|(_, kind)| spec.controlled.contains(&kind.ty));
        let controlled: usize = controlled.map(|(kind, _)| store.capacity(kind)).sum();
        let timed = rules.tick.iter().take(if limits.clock.is_some() { usize::MAX } else { 0 });
        // A frame may also run begin-play and end-play.
        let passes = limits.ticks_per_frame as usize
            + usize::from(!rules.begin_play.is_empty())
            + usize::from(!rules.end_play.is_empty());
        let saved = |it: &TimerSpec| save.map_or(0, |save| save.timers_of(&plan.model, it.id));
        let timers = |it: &TimerSpec| it.within(limits, saved(it));
        // Every saved timer of a type may be due in the same tick.
        let events = spec.events.iter().map(|&it| {
            let mut event = limits.event(it);
            let timer = spec.timers.iter().find(|timer| timer.ty == event.ty);
            event.capacity = event.capacity.max(timer.map_or(0, saved));
            event
        });
        let mut world = Self {
            events: EventQueues::new(events, passes, budget).await?,
            resources: Resources::new(&spec.resources, 1, "resource(value)", budget).await?,
            play: Play::new(level, &plan)?,
            controllers: Controllers::new(
                limits.players,
                limits.controllers.unwrap_or(controlled),
                &spec.player_states,
                budget,
            )
            .await?,
            timers: Timers::new(spec.timers.iter().map(timers), budget).await?,
            scene: match &rules.collision {
                Some(collision) => {
                    Some(Scene::new(collision, limits.contacts, &entities, budget).await?)
                }
                None => None,
            },
            hierarchy: match spec.hierarchy {
                Some(it) => Some(Hierarchy::new(it, &entities, store.slots(), budget).await?),
                None => None,
            },
            streams: Streams::new(&spec.streams, level.seed())?,
            scratch: Region::within(limits.scratch.unwrap_or(spec.scratch), budget).await?,
            scratch_high_water: 0,
            timings: try_collect(
                timed.map(|step| Timing { name: step.name, ..Timing::default() }),
            )?,
            reserved: budget.reserved(),
            store,
            executor: if alone { plan.serial.clone() } else { plan.executor.clone() },
            plan: plan.clone(),
            content: content.clone(),
            level: id,
            mode,
            ticks: 0,
            running: None,
            fault: None,
            snapshots: Vec::new(),
            loaded_save: None,
        };
        world.populate(rules, budget).await?;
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

    async fn populate(&mut self, rules: &Rules, budget: &mut Budget<'_>) -> Result<(), LoadError> {
        let mut result = Ok(());
        for step in &rules.populate {
            // A part is taken to cost what the one before did.
            let mut part = 0;
            let mut cost = 0;
            let mut more = true;
            while more && result.is_ok() {
                budget.spend(ENTITY_COST * (cost + 64)).await;
                let before = self.living();
                result = self
                    .edit_unsettled(|world| step(world, part))
                    .map(|flow| more = flow.is_continue());
                (part, cost) = (part + 1, self.living().abs_diff(before));
            }
        }
        budget.spend(self.hierarchy.as_ref().map_or(0, |_| ENTITY_COST * self.living())).await;
        let settled = result.and_then(|()| self.settle());
        settled.map_err(|fault| LoadError::Populate(NamedFault::new(fault, self.objects())))?;
        self.play.destination = None;
        if let Some(scene) = &mut self.scene {
            scene.index(&self.store.entities(&Serial), budget).await;
        }
        Ok(())
    }
}

/// A guess at the work of building a level's world, for showing progress.
pub(crate) fn expected_work(plan: &Plan, level: Level<'_>) -> usize {
    let rules = &plan.rules[plan.mode_of(level)];
    let kinds = plan.spec.kinds.iter().zip(placed(level)).map(|(kind, placed)| {
        let rows = plan.rows(kind, rules, level, placed);
        let completed = if rules.populate.is_empty() { placed } else { rows };
        rows.saturating_mul(kind.size + 12).saturating_add(completed.saturating_mul(ENTITY_COST))
    });
    kinds.fold(2 * level.catalog().level_bytes(level.id()), usize::saturating_add)
}

fn placed(level: Level<'_>) -> impl Iterator<Item = usize> {
    level.blob().groups.iter().map(|group| group.ordinals.len())
}

/// Copies the level's columns, and completes them with runtime defaults and each kind's recipe.
async fn place(
    plan: &Plan,
    rules: &Rules,
    (level, save): (Level<'_>, Option<&Saved>),
    budget: &mut Budget<'_>,
) -> Result<Store, LoadError> {
    let spec = &plan.spec;
    let limits = &plan.limits;
    let mut interpolated = try_vec(spec.interpolated.len())?;
    let drawn = spec.interpolated.iter().filter(|_| limits.draw_lists > 0);
    interpolated.extend(drawn.filter_map(|id| plan.model.component(id)));
    let mut recipes = try_vec(spec.kinds.len())?;
    recipes.extend(spec.kinds.iter().filter_map(|kind| kind.recipe));
    let demands = save.map(|save| save.demands(level.catalog())).transpose()?.unwrap_or_default();
    let copies = save.map_or(&[][..], |save| &save.blob().instances[1..]);
    let capacities = Capacities {
        rows: &|index, placed| {
            let demand = demands.get(index).copied().unwrap_or_default();
            match spec.kinds.get(index) {
                Some(kind) if limits.is_fixed(kind.ty) => plan.rows(kind, rules, level, placed),
                Some(kind) => demand.capacity(plan.rows(kind, rules, level, placed)),
                None => demand.capacity(limits.untyped_rows(index, placed)),
            }
        },
        additions: limits.additions,
        staging: limits.staging.unwrap_or_else(|| default_staging(plan, rules, level)),
        cosmetic: spec.events.iter().any(|it| it.cosmetic),
        interpolated: &interpolated,
        sleeps: &|kind| spec.kinds.get(kind).is_none_or(|kind| !spec.unpaused.contains(&kind.ty)),
        recipes: &recipes,
        instances: plan.instances().max(copies.len()),
        bound_objects: limits.bound_objects,
        spare_tables: if plan.model.kinds().is_empty() && plan.instances() > 0 {
            limits.kindless_sets
        } else {
            0
        },
        parents: spec.hierarchy.map(|it| it.parents),
        relinks: spec.relinks,
        checkpoints: limits.checkpoints > 0,
        feed: limits.feed,
        simd: limits.simd,
    };
    let (mut store, executor): (_, &dyn Executor) =
        (Store::load(level, &capacities, budget).await?, budget.executor);
    for (index, placed) in placed(level).enumerate() {
        if !store.needs_starting(index) {
            continue;
        }
        let cost = ENTITY_COST.max(spec.kinds.get(index).map_or(0, |kind| kind.size));
        let start = |rows| store.start(index, rows, level.catalog(), executor);
        if let Err((entity, refusal)) = budget.try_rows(placed, cost, start).await {
            let entity =
                names::id_of(store.objects(level.catalog()), entity).unwrap_or_default().to_owned();
            return Err(match refusal {
                Refusal::Recipe(cause) => {
                    LoadError::Recipe { kind: plan.model.native_kind_id(index), entity, cause }
                }
                Refusal::Unset { component, field, cause } => {
                    let record = &plan.model.components()[component].record;
                    let field = format!("{}.{}", record.name.id, record.fields[field].name.id);
                    LoadError::Unset { entity, field, cause }
                }
            });
        }
    }
    Ok(store)
}

/// Enough for one loop to fill every kind's headroom and every event queue, within reason.
fn default_staging(plan: &Plan, rules: &Rules, level: Level<'_>) -> usize {
    const LEAST: usize = 8 << 10;
    const MOST: usize = 1 << 20;
    const RECORD_HEADER: usize = 16;
    let Plan { spec, limits, .. } = plan;
    let kinds = spec.kinds.iter().zip(placed(level));
    let kinds = kinds.map(|(kind, placed)| {
        (plan.rows(kind, rules, level, placed).saturating_sub(placed), kind.size)
    });
    let events = spec.events.iter().map(|&it| (limits.event(it).capacity, it.size));
    // Blocks are at least half full, except for each chunk's last.
    let records =
        kinds.chain(events).map(|(count, size)| count.saturating_mul(2 * (size + RECORD_HEADER)));
    records
        .fold(LEAST + level.entity_count() / 8, usize::saturating_add)
        .min(MOST + level.entity_count())
}
