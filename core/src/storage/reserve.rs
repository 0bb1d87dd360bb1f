//! Sizes a store's pools, and carves them from one reservation.

use std::sync::atomic::{AtomicU64, Ordering};

use super::bindings::{Bindings, Staged};
use super::checkpoint::Edition;
use super::entities::Cell;
use super::feed::Feed;
use super::parents::OUTSIDE;
use super::sets::Spare;
use super::staging::Staging;
use super::store::{
    Additions, Column, Packing, Pending, PendingTable, Registry, SparseColumn, Store, Table,
};
use super::{Parents, Recipe};
use crate::catalog::{Level, StartingValues};
use crate::determinism::simd::Simd;
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{Carver, Region, try_collect, try_vec};
use crate::model::Model;

/// The sizes of a store's pools.
pub struct Capacities<'a> {
    /// The rows for a kind, given its index and how many the level places.
    pub rows: &'a (dyn Fn(usize, usize) -> usize + Sync),
    /// How many of each sparse component one tick may add.
    pub additions: usize,
    /// Bytes for one parallel loop's spawns and events.
    pub staging: usize,
    /// Whether any event is cosmetic, which takes as many bytes again.
    pub cosmetic: bool,
    /// The components whose previous values are kept.
    pub interpolated: &'a [usize],
    /// Whether the kind with this index stands still while the world is paused.
    pub sleeps: &'a (dyn Fn(usize) -> bool + Sync),
    /// Those of the kinds that have one.
    pub recipes: &'a [Recipe],
    /// How many copies of levels can be placed at once.
    pub instances: usize,
    /// How many objects they can have between them. The default is all the headroom.
    pub bound_objects: Option<usize>,
    /// With no kinds, how many sets of components placing can add to those of the level.
    pub spare_tables: usize,
    /// How entities name their parents, if they have any.
    pub parents: Option<Parents>,
    /// Whether levels that have links in the catalog may be placed.
    pub relinks: bool,
    /// Whether there can be checkpoints.
    pub checkpoints: bool,
    /// Whether to track spawns and despawns for the host.
    pub feed: bool,
    /// Whether loops may use more than the baseline instruction set.
    pub simd: bool,
}

impl Capacities<'_> {
    /// Room for what a level places, and for nothing else.
    pub const EXACT: Self = Self {
        rows: &|_, placed| placed,
        additions: 0,
        staging: 0,
        cosmetic: false,
        interpolated: &[],
        sleeps: &|_| true,
        recipes: &[],
        instances: 0,
        bound_objects: None,
        spare_tables: 0,
        parents: None,
        relinks: false,
        checkpoints: false,
        feed: false,
        simd: true,
    };
}

/// Why a level's entities could not be stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CapacityError {
    /// The level places more of a kind than its capacity.
    #[error(
        "the level places {placed} `{kind}` entities, and their pool holds {capacity}; raise it with `Limits::capacity`"
    )]
    #[non_exhaustive]
    TooSmall {
        /// The kind's id.
        kind: String,
        /// How many the level has.
        placed: usize,
        /// The pool's size.
        capacity: usize,
    },
    /// A capacity is more than handles can address.
    #[error(
        "the pool of `{kind}` entities is set to {capacity}, and handles reach {most}; lower it with `Limits::capacity`"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The kind's id.
        kind: String,
        /// The pool's size.
        capacity: usize,
        /// The largest that it may be.
        most: usize,
    },
    /// The system would not give the memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl Store {
    /// An empty store with the level's tables. The caller must populate its pages.
    pub(super) async fn reserve(
        level: Level<'_>,
        capacities: &Capacities<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Self, CapacityError> {
        let rows = table_capacities(level, capacities)?;
        #[allow(unsafe_code)]
        // SAFETY: the buffers go into the store beside the region, which is only kept to be dropped.
        let carved =
            unsafe { Region::carve(budget, |carver| carve(level, &rows, capacities, carver)) };
        let (region, (mut registry, mut pending, feed)) = carved.await?;
        registry.starting_values = StartingValues::of(level.catalog())?;
        if capacities.instances > 0 {
            let slots = registry.slots.len();
            let room = [
                capacities.instances,
                capacities.bound_objects.unwrap_or(slots - level.entity_count()),
            ];
            pending.staged = registry.bindings.reserve(room, slots, budget).await?;
            pending.staged.walks =
                budget.filled(capacities.parents.map_or(0, |_| slots), OUTSIDE).await?;
        }
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Ok(Self {
            registry,
            pending,
            feed,
            future: 0,
            edition: Edition::default(),
            identity: NEXT.fetch_add(1, Ordering::Relaxed),
            region,
        })
    }
}

fn table_capacities(
    level: Level<'_>,
    capacities: &Capacities<'_>,
) -> Result<Vec<usize>, CapacityError> {
    let groups = &level.blob().groups;
    let tables = groups.len().saturating_add(capacities.spare_tables);
    let mut rows = try_vec(tables)?;
    let mut slots_left = u32::MAX as usize;
    for index in 0..tables {
        let placed = groups.get(index).map_or(0, |group| group.ordinals.len());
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
    let births = if capacities.checkpoints { slot_count } else { 0 };
    let mut tables = try_vec(rows.len())?;
    let mut pending_tables = try_vec(rows.len())?;
    for (index, &capacity) in rows.iter().enumerate() {
        let words = capacity.div_ceil(64);
        let group = level.blob().groups.get(index);
        let mut components = match (model.kinds().get(index), group) {
            (Some(kind), _) => try_collect(kind.components.iter().copied())?,
            (None, Some(group)) => {
                try_collect(group.columns.iter().map(|column| column.component()))?
            }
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
            sleeps: (capacities.sleeps)(index),
            recipe: capacities.recipes.iter().copied().find(|recipe| (recipe.kind)(model) == index),
            is_spare: group.is_none(),
            len: 0,
            capacity,
            slots: carver.take(capacity),
            columns: try_collect(
                components.iter().map(|&component| column(model, component, capacity, carver)),
            )?,
        });
        pending_tables.push(PendingTable {
            end: 0,
            minted: 0,
            mark: 0,
            high_water: 0,
            dying: carver.take(words),
            any_dying: false.into(),
            removing: try_collect(sparse.iter().map(|_| carver.take(words)))?,
            snapping: carver.take(if interpolated.is_empty() { 0 } else { words }),
            placing: try_collect(
                sparse
                    .iter()
                    .take(if capacities.instances > 0 { usize::MAX } else { 0 })
                    .map(|_| carver.take(words)),
            )?,
            any_masks: false,
            spare: match group {
                Some(_) => None,
                None => Some(Spare {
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

    let cells = Cell::of_tables(&tables, model.components().len())?;
    let only_table = |component: usize| {
        let mut having =
            (0..rows.len()).filter(|table| !cells[component * rows.len() + table].data.is_null());
        having.next().filter(|_| having.next().is_none()).map(|table| table as u32)
    };
    let registry = Registry {
        model: model.clone(),
        slots,
        births: carver.take(births),
        minted: 0,
        packing: Packing::new(rows.len()),
        only_table: try_collect((0..model.components().len()).map(only_table))?,
        cells,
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
        minted: 0,
        additions,
        staging: Staging::new(capacities.staging, capacities.cosmetic, carver),
        staged: Staged::default(),
        doomed: [0; _],
        doomed_len: 0,
        touches_tables: false,
    };
    Ok((registry, pending, capacities.feed.then(|| Feed::new(slot_count, births, carver))))
}
