//! Entities and placed levels as a part of a world's state: how the store is sized, filled and kept.

use precast_core::catalog::Level;
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_collect, try_vec};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::storage::{Capacities, Refusal, StateHasher, Store};

use super::part::{SaveContext, Setup, StatePart};
use crate::error::LoadError;
use crate::world::names;
use crate::world::plan::{ENTITY_COST, Plan};

impl StatePart for Box<Store> {
    fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
        Store::checkpoint(self, copier);
    }

    fn hash(&self, hasher: &mut StateHasher<'_>) {
        Store::hash_into(self, hasher);
    }

    /// Does nothing, since `Saver::finish` writes the entities.
    fn save(&self, _: &mut Saver<'_>, _: &SaveContext<'_>) {}

    fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
        loader.load_entities(self)
    }
}

/// Sizes the store's pools, copies the level's columns into them, and completes each entity.
pub(super) async fn new_store(
    setup: &Setup<'_>,
    budget: &mut Budget<'_>,
) -> Result<Store, LoadError> {
    let &Setup { plan, content, level, rules, save } = setup;
    let Plan { spec, limits, .. } = plan;
    let mut interpolated = try_vec(spec.interpolated.len())?;
    let drawn = spec.interpolated.iter().filter(|_| limits.draw_lists > 0);
    interpolated.extend(drawn.filter_map(|id| plan.model.component(id)));
    let mut recipes = try_vec(spec.kinds.len())?;
    recipes.extend(spec.kinds.iter().filter_map(|kind| kind.recipe));
    let tracked = try_collect(spec.tracked.iter().map(|it| it.subject(&plan.model)))?;
    let demands = save.map(|save| save.demands(level.catalog())).transpose()?.unwrap_or_default();
    let saved_copies = save.map_or(0, |save| save.blob().instances.len() - 1);
    let needs_spare_tables = plan.model.kinds().is_empty() && plan.instances() > 0;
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
        morphs: limits.morphs,
        list_room: &|component, authored| {
            let declared =
                spec.lists.iter().find(|list| plan.model.component(list.id) == Some(component));
            let headroom =
                declared.map_or(0, |list| limits.list_headroom(list.ty).unwrap_or(list.headroom));
            let saved = save.map_or(0, |save| save.list_room(level, component));
            authored.saturating_add(headroom).max(saved)
        },
        tracked: &tracked,
        saved_reactions: save.map_or(0, |save| save.most_reactions()),
        staging: limits.staging.unwrap_or_else(|| default_staging(setup)),
        cosmetic: spec.events.iter().any(|event| event.cosmetic),
        interpolated: &interpolated,
        obeys_pause: &|kind| {
            spec.kinds.get(kind).is_none_or(|kind| !spec.unpaused.contains(&kind.ty))
        },
        recipes: &recipes,
        instances: plan.instances().max(saved_copies),
        bound_objects: limits.bound_objects,
        spare_tables: if needs_spare_tables { limits.kindless_sets } else { 0 },
        parents: spec.hierarchy.map(|hierarchy| hierarchy.parents),
        relinks: spec.relinks,
        checkpoints: limits.checkpoints,
        feed: limits.feed,
        simd: limits.simd,
    };
    let mut store = Store::from_level(level, &capacities, budget).await?;
    if let Some((component, field, cause)) = store.unusable_default() {
        let record = &plan.model.components()[component].record;
        let field = format!("{}.{}", record.name.id, record.fields[field].name.id);
        return Err(LoadError::NoDefault { field, cause });
    }
    complete_entities(&mut store, plan, level, budget).await?;
    store.finish_loading(budget).await;
    store.set_prepared(content.levels()?);
    Ok(store)
}

/// Gives the level's entities the defaults of their runtime components, and runs each kind's recipe.
async fn complete_entities(
    store: &mut Store,
    plan: &Plan,
    level: Level<'_>,
    budget: &mut Budget<'_>,
) -> Result<(), LoadError> {
    let executor = budget.executor;
    for (table, count) in level.entities_by_kind().enumerate() {
        if !store.needs_completing(table) {
            continue;
        }
        let cost = ENTITY_COST.max(plan.spec.kinds.get(table).map_or(0, |kind| kind.size));
        let complete = |rows| store.complete(table, rows, level.catalog(), executor);
        let Err((entity, refusal)) = budget.try_rows(count, cost, complete).await else { continue };
        let entity =
            names::id_of(store.objects(level.catalog()), entity).unwrap_or_default().to_owned();
        return Err(match refusal {
            Refusal::Recipe(cause) => {
                LoadError::Recipe { kind: plan.model.native_kind_id(table), entity, cause }
            }
            Refusal::Unset { component, field, cause } => {
                let record = &plan.model.components()[component].record;
                let field = format!("{}.{}", record.name.id, record.fields[field].name.id);
                LoadError::Unset { entity, field, cause }
            }
        });
    }
    Ok(())
}

/// The bytes that one parallel loop needs to fill every kind's headroom and every event queue, within reason.
fn default_staging(&Setup { plan, rules, level, .. }: &Setup<'_>) -> usize {
    const LEAST: usize = 8 << 10;
    const MOST: usize = 1 << 20;
    const RECORD_HEADER: usize = 16;
    let Plan { spec, limits, .. } = plan;
    let kinds = spec.kinds.iter().zip(level.entities_by_kind());
    let kinds = kinds.map(|(kind, placed)| {
        (plan.rows(kind, rules, level, placed).saturating_sub(placed), kind.size)
    });
    let events = spec.events.iter().map(|&event| (limits.event(event).capacity, event.ty.size()));
    // Blocks are at least half full, except for each chunk's last.
    let records =
        kinds.chain(events).map(|(count, size)| count.saturating_mul(2 * (size + RECORD_HEADER)));
    records
        .fold(LEAST + level.entity_count() / 8, usize::saturating_add)
        .min(MOST + level.entity_count())
}
