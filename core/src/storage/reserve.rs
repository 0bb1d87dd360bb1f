//! Sizes a store's pools, and carves them from one reservation.

use std::sync::atomic::{AtomicU64, Ordering};

use super::bindings::{Bindings, PendingPlacements};
use super::capacities::{Capacities, CapacityError};
use super::column::{Column, SparseColumn};
use super::feed::Feed;
use super::parents::OUTSIDE;
use super::pending::{Additions, Pending, PendingTable, SpareTable};
use super::registry::Registry;
use super::sets::{group_components, tables_by_set};
use super::slots::Packing;
use super::staging::Staging;
use super::store::{HandleVersion, Store};
use super::table::{ColumnPtr, Table};
use crate::catalog::{Level, StartingValues};
use crate::determinism::simd::Simd;
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{Carver, Region, try_collect, try_vec};
use crate::model::Model;

/// An empty store with the level's tables. The caller must populate the pages of its region.
pub(super) async fn reserve(
    level: Level<'_>,
    capacities: &Capacities<'_>,
    budget: &mut Budget<'_>,
) -> Result<Store, CapacityError> {
    static NEXT_ID: AtomicU64 = AtomicU64::new(0);
    let rows = table_capacities(level, capacities)?;
    #[allow(unsafe_code)]
    // SAFETY: the buffers go into the store beside the region, which is only kept to be dropped.
    let carved = unsafe { Region::carve(budget, |carver| carve(level, &rows, capacities, carver)) };
    let (region, (mut registry, mut pending, feed)) = carved.await?;
    registry.starting_values = StartingValues::of(level.catalog())?;
    if capacities.instances > 0 {
        let slots = registry.slots.len();
        let objects = capacities.bound_objects.unwrap_or(slots - level.entity_count());
        pending.placements =
            registry.bindings.reserve(capacities.instances, objects, slots, budget).await?;
        pending.placements.walks =
            budget.filled(capacities.parents.map_or(0, |_| slots), OUTSIDE).await?;
    }
    Ok(Store {
        registry,
        pending,
        feed,
        epoch: 0,
        handle_version: HandleVersion::default(),
        identity: NEXT_ID.fetch_add(1, Ordering::Relaxed),
        region,
    })
}

fn table_capacities(
    level: Level<'_>,
    capacities: &Capacities<'_>,
) -> Result<Vec<usize>, CapacityError> {
    let mut placed = level.entities_by_kind();
    let tables = placed.len().saturating_add(capacities.spare_tables);
    let mut rows = try_vec(tables)?;
    let mut slots_left = u32::MAX as usize;
    for index in 0..tables {
        let placed = placed.next().unwrap_or(0);
        let capacity = (capacities.rows)(index, placed);
        let most = Packing::new(tables).retired_row().min(slots_left);
        let kind = || level.catalog().model().kind_id(index).to_owned();
        if capacity < placed {
            return Err(CapacityError::TooSmall { kind: kind(), placed, capacity });
        }
        if capacity > most {
            return Err(CapacityError::TooLarge { kind: kind(), capacity, most });
        }
        slots_left -= capacity;
        rows.push(capacity);
    }
    Ok(rows)
}

fn column(model: &Model, component: usize, rows: usize, carver: &mut Carver) -> Column {
    let size = model.components()[component].record.size;
    Column { component, size, bytes: carver.take(rows.saturating_mul(size)) }
}

/// Takes every buffer of a store from the carver.
fn carve(
    level: Level<'_>,
    rows: &[usize],
    capacities: &Capacities<'_>,
    carver: &mut Carver,
) -> Result<(Registry, Pending, Option<Feed>), OutOfMemory> {
    let model = level.catalog().model();
    let mut sparse = try_vec(model.components().len())?;
    let sparse_index =
        try_collect(model.components().iter().enumerate().map(|(index, component)| {
            sparse.extend(component.sparse.then_some(index));
            sparse.len().saturating_sub(1)
        }))?;

    let slot_count = rows.iter().sum();
    let slots = carver.take(slot_count);
    let spawn_epochs = if capacities.checkpoints { slot_count } else { 0 };
    let mut tables = try_vec(rows.len())?;
    let mut pending_tables = try_vec(rows.len())?;
    for (index, &capacity) in rows.iter().enumerate() {
        let words = capacity.div_ceil(64);
        let group = level.blob().group_of(index);
        let is_spare = model.kinds().is_empty() && group.is_none();
        let mut components = match (model.kinds().get(index), group) {
            (Some(kind), _) => try_collect(kind.components.iter().copied())?,
            (None, Some(group)) => try_collect(group_components(group))?,
            (None, None) => try_collect(
                0..model.components().iter().take_while(|component| !component.runtime).count(),
            )?,
        };
        components.retain(|component| !sparse.contains(component));
        let mut interpolated = try_collect(capacities.interpolated.iter().copied())?;
        interpolated.retain(|component| components.contains(component));
        let mut masked = |&component: &usize| SparseColumn {
            column: column(model, component, capacity, carver),
            present: carver.take(words),
        };
        tables.push(Table {
            sparse: try_collect(sparse.iter().map(&mut masked))?,
            previous: try_collect(interpolated.iter().map(&mut masked))?,
            obeys_pause: (capacities.obeys_pause)(index),
            recipe: capacities.recipes.iter().copied().find(|recipe| (recipe.kind)(model) == index),
            is_spare,
            len: 0,
            capacity,
            slots: carver.take(capacity),
            columns: try_collect(
                components.iter().map(|&component| column(model, component, capacity, carver)),
            )?,
        });
        pending_tables.push(PendingTable {
            end: 0,
            used_slots: 0,
            mark: 0,
            high_water: 0,
            despawning: carver.take(words),
            any_despawning: false.into(),
            removing: try_collect(sparse.iter().map(|_| carver.take(words)))?,
            snapping: carver.take(if interpolated.is_empty() { 0 } else { words }),
            placing: try_collect(
                sparse
                    .iter()
                    .take(if capacities.instances > 0 { usize::MAX } else { 0 })
                    .map(|_| carver.take(words)),
            )?,
            any_masks: false,
            spare: match is_spare {
                false => None,
                true => Some(SpareTable {
                    is_claimed: false,
                    has: try_collect(model.components().iter().map(|_| false))?,
                }),
            },
        });
    }
    let additions = try_collect(sparse.iter().map(|&component| Additions {
        component,
        len: 0,
        high_water: 0,
        locations: carver.take(capacities.additions),
        values: column(model, component, capacities.additions, carver).bytes,
    }))?;

    let column_ptrs = ColumnPtr::of_tables(&tables, model.components().len())?;
    let only_table = |component: usize| {
        let mut having = (0..rows.len())
            .filter(|table| !column_ptrs[component * rows.len() + table].data.is_null());
        having.next().filter(|_| having.next().is_none()).map(|table| table as u32)
    };
    let registry = Registry {
        model: model.clone(),
        slots,
        spawn_epochs: carver.take(spawn_epochs),
        used_slots: 0,
        packing: Packing::new(rows.len()),
        only_table: try_collect((0..model.components().len()).map(only_table))?,
        column_ptrs,
        tables_by_set: tables_by_set(level)?,
        tables,
        sparse_index,
        starting_values: StartingValues::default(),
        simd: Simd::detect(capacities.simd),
        paused: false,
        bindings: Bindings::new(level.id()),
        parents: capacities.parents,
        relinks: capacities.relinks,
    };
    let pending = Pending {
        tables: pending_tables,
        used_slots: 0,
        additions,
        staging: Staging::new(capacities.staging, capacities.cosmetic, carver),
        placements: PendingPlacements::default(),
        despawn_queue: [0; _],
        despawn_count: 0,
        touches_tables: false,
    };
    Ok((registry, pending, capacities.feed.then(|| Feed::new(slot_count, spawn_epochs, carver))))
}
