//! Sizes a store's pools, and carves them from one reservation.

use std::sync::Mutex;
use std::sync::atomic::{AtomicU64, Ordering};

use super::bindings::{Bindings, PendingPlacements};
use super::capacities::{Capacities, CapacityError};
use super::column::Column;
use super::digests::Digests;
use super::feed::Feed;
use super::index::{ComponentIndex, IndexBuffers, column_masks};
use super::link_index::LinkIndex;
use super::link_upkeep::LinkUpkeep;
use super::list_pool::ListPool;
use super::nans::NanScreen;
use super::parents::OUTSIDE;
use super::pending::{Pending, PendingSparse, PendingTable, SpareTable};
use super::previous_values::PreviousValues;
use super::reaction_log::{ReactionLog, Subject};
use super::recipes::Recipe;
use super::registry::Registry;
use super::row_set::RowSet;
use super::sets::{group_components, tables_by_set};
use super::slots::Packing;
use super::sparse::SparseSet;
use super::staging::Staging;
use super::store::{Store, TableCounts};
use super::table::Table;
use super::tracking::Tracker;
use crate::catalog::{Level, StartingValues};
use crate::determinism::simd::Simd;
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{Carver, Reservation, Timeline, Tracked, Tracking, Zone, try_collect, try_vec};
use crate::model::{ComponentModel, Model};

/// What a store's buffers are sized by, which is worked out once for both passes of the carver.
struct Blueprint<'a> {
    level: Level<'a>,
    model: &'a Model,
    capacities: &'a Capacities<'a>,
    /// For each table, its capacity, its dense components and its recipe.
    rows: Vec<usize>,
    components: Vec<Vec<usize>>,
    recipes: Vec<Option<Recipe>>,
    /// For each component, the mask of its columns in the index.
    masks: Vec<u32>,
    /// The components that are sparse, and not lists.
    sparse: Vec<usize>,
}

/// An empty store with the level's tables. The caller must populate the pages of its region.
pub(super) async fn reserve(
    level: Level<'_>,
    capacities: &Capacities<'_>,
    budget: &mut Budget<'_>,
) -> Result<Store, CapacityError> {
    let blueprint = Blueprint::new(level, capacities)?;
    let Blueprint { model, .. } = blueprint;
    let carve = |carver: &mut Carver| {
        let registry = blueprint.registry(carver)?;
        let pending = blueprint.pending(registry.world_rows, carver)?;
        let (slots, spawn_epochs) = blueprint.slot_counts();
        let feed = capacities.feed.then(|| Feed::new(slots, spawn_epochs, carver));
        let records = model.components().iter().map(ComponentModel::value_record);
        let screens = carver.collect(records, NanScreen::new)?;
        let upkeep =
            (LinkUpkeep::new(&registry, slots, carver)?, Tracker::all(&registry, slots, carver)?);
        Ok((
            registry,
            pending,
            feed,
            screens,
            upkeep,
            Timeline::new(capacities.checkpoints, carver),
        ))
    };
    #[allow(unsafe_code)]
    // SAFETY: the buffers go into the store beside the reservation, which is only kept to be dropped.
    let carved = unsafe { Reservation::carve(budget, carve) };
    let (memory, (mut registry, mut pending, feed, nan_screens, (link_upkeep, trackers), timeline)) =
        carved.await?;
    registry.starting_values = StartingValues::of(level.catalog())?;
    if capacities.instances > 0 {
        let slots = registry.slots.len();
        let objects = capacities.bound_objects.unwrap_or(slots - level.entity_count());
        pending.placements =
            registry.bindings.reserve(capacities.instances, objects, slots, budget).await?;
        pending.placements.walks =
            budget.filled(capacities.parents.map_or(0, |_| slots), OUTSIDE).await?;
    }
    let tables = 0..registry.tables.len();
    let mut interpolated_tables = try_collect(tables.clone())?;
    interpolated_tables.retain(|&table| registry.tables[table].previous.is_some());
    let counted = if capacities.checkpoints > 0 { tables.len() } else { 0 };
    let mut store = Store {
        needs_upkeep: !(registry.lists.is_empty()
            && registry.links.is_empty()
            && registry.reactions.is_empty()),
        link_upkeep,
        trackers,
        registry,
        pending,
        feed,
        interpolated_tables,
        epoch: 0,
        timeline,
        table_counts: try_collect(std::iter::repeat_n(TableCounts::default(), counted))?,
        nan_screens,
        hash_lock: Mutex::new(None),
        memory,
    };
    store.prepare();
    Ok(store)
}

impl Store {
    /// Fills in what could not be written while the buffers were only being measured.
    fn prepare(&mut self) {
        // On some systems a mutex allocates when it is first locked.
        drop(self.hash_lock.lock());
        (0..self.registry.tables.len()).for_each(|table| self.show_rows(table, 0));
        let Registry { model, slots, tables, sparse, .. } = &self.registry;
        for (screen, component) in self.nan_screens.iter_mut().zip(model.components()) {
            screen.fill(model, component.value_record());
        }
        // Until a reader clears these, commit need not mark single rows.
        slots.marks.mark_all();
        tables.iter().for_each(|table| table.slots.marks.mark_all());
        let columns = tables.iter().flat_map(|table| &table.columns);
        columns
            .chain(sparse.iter().map(|set| &set.values))
            .for_each(|it| it.bytes.marks.mark_all());
    }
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
        // World rows are numbered in 32 bits too, and each table starts at a multiple of 64.
        slots_left = slots_left.saturating_sub(capacity.saturating_add(63) / 64 * 64);
        rows.push(capacity);
    }
    Ok(rows)
}

/// A table's dense components.
fn components_of(level: Level<'_>, table: usize) -> Result<Vec<usize>, OutOfMemory> {
    let model = level.catalog().model();
    let all = model.components();
    let mut components = match (model.kinds().get(table), level.blob().group_of(table)) {
        (Some(kind), _) => try_collect(kind.components.iter().copied())?,
        (None, Some(group)) => try_collect(group_components(group))?,
        (None, None) => try_collect(0..all.iter().take_while(|it| !it.runtime).count())?,
    };
    components.retain(|&component| !all[component].sparse);
    Ok(components)
}

impl<'a> Blueprint<'a> {
    fn new(level: Level<'a>, capacities: &'a Capacities<'a>) -> Result<Self, CapacityError> {
        let model = level.catalog().model();
        let rows = table_capacities(level, capacities)?;
        let mut components = try_vec(rows.len())?;
        for table in 0..rows.len() {
            components.push(components_of(level, table)?);
        }
        let mut recipes = try_collect(rows.iter().map(|_| None))?;
        capacities.recipes.iter().for_each(|&recipe| recipes[(recipe.kind)(model)] = Some(recipe));
        let mut sparse = try_collect(0..model.components().len())?;
        sparse.retain(|&at| model.components()[at].sparse && !model.components()[at].is_list());
        let masks = column_masks(model, &components)?;
        Ok(Self { level, model, capacities, rows, components, recipes, masks, sparse })
    }

    fn is_spare(&self, table: usize) -> bool {
        self.model.kinds().is_empty() && self.level.blob().group_of(table).is_none()
    }

    fn tracking(&self) -> Tracking {
        Tracking { zone: Zone::Resident, checkpoints: self.capacities.checkpoints }
    }

    /// How many slots there are, and how many of them note the epoch of their spawn.
    fn slot_counts(&self) -> (usize, usize) {
        let slots = self.rows.iter().sum();
        (slots, if self.capacities.checkpoints > 0 { slots } else { 0 })
    }

    /// The positions of a table's interpolated columns.
    fn interpolated(&self, table: usize) -> impl Iterator<Item = usize> {
        let components = &self.components[table];
        (0..components.len()).filter(|&at| self.capacities.interpolated.contains(&components[at]))
    }

    fn table(
        &self,
        number: usize,
        first_row: usize,
        carver: &mut Carver,
    ) -> Result<Table, OutOfMemory> {
        let capacity = self.rows[number];
        let columns = carver.collect(self.components[number].iter(), |&component, carver| {
            Column::new(self.model, component, capacity, self.tracking(), carver)
        })?;
        let mut previous = carver.vector(self.interpolated(number).count())?;
        for position in self.interpolated(number) {
            previous.push((position, carver.take(capacity.saturating_mul(columns[position].size))));
        }
        let slots = Tracked::new(capacity, 1, self.tracking(), carver);
        Ok(Table {
            len: 0,
            first_row,
            capacity,
            handle_digests: Digests::new(&slots.marks, Zone::Resident, carver),
            slots,
            columns,
            previous: (!previous.is_empty())
                .then(|| PreviousValues::new(previous, capacity, carver)),
            obeys_pause: (self.capacities.obeys_pause)(number),
            recipe: self.recipes[number],
            is_spare: self.is_spare(number),
        })
    }

    fn registry(&self, carver: &mut Carver) -> Result<Registry, OutOfMemory> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        let &Self { level, model, capacities, .. } = self;
        let count = self.rows.len();
        let (slots, spawn_epochs) = self.slot_counts();
        let slots = Tracked::new(slots, 1, self.tracking(), carver);
        let mut tables = carver.vector(count)?;
        let mut world_rows = 0usize;
        for number in 0..count {
            tables.push(self.table(number, world_rows, carver)?);
            world_rows =
                world_rows.saturating_add(self.rows[number].div_ceil(64).saturating_mul(64));
        }
        let sparse = carver.collect(self.sparse.iter(), |&component, carver| {
            SparseSet::new(model, component, world_rows, capacities.checkpoints, carver)
        })?;
        let buffers =
            try_collect(self.masks.iter().map(|&mask| IndexBuffers::new(mask, count, carver)))?;
        let index = ComponentIndex::new(model, &buffers, &sparse)?;
        carver.count(index.bytes());
        Ok(Registry {
            identity: NEXT_ID.fetch_add(1, Ordering::Relaxed),
            model: level.catalog().model().clone(),
            slots,
            spawn_epochs: Tracked::new(spawn_epochs, 1, self.tracking(), carver),
            used_slots: 0,
            packing: Packing::new(count),
            tables,
            tables_by_set: tables_by_set(level)?,
            occupied: carver.take_from(Zone::Packed, count.div_ceil(64)),
            awake: carver.take_from(Zone::Packed, count.div_ceil(64)),
            occupied_words: 0,
            sparse,
            lists: self.lists(carver)?,
            links: self.links(carver)?,
            reactions: self.reactions(carver)?,
            world_rows,
            index,
            starting_values: StartingValues::default(),
            simd: Simd::detect(capacities.simd),
            paused: false,
            clash: Default::default(),
            bindings: Bindings::new(level.id()),
            parents: capacities.parents,
            relinks: capacities.relinks,
        })
    }

    /// The most entities that can have a component at once.
    fn most_with(&self, component: usize) -> usize {
        let is_sparse = self.model.components()[component].sparse;
        let tables = self.rows.iter().zip(&self.components);
        tables.filter(|(_, own)| is_sparse || own.contains(&component)).map(|(rows, _)| rows).sum()
    }

    fn lists(&self, carver: &mut Carver) -> Result<Vec<ListPool>, OutOfMemory> {
        let mut pools = carver.vector(self.model.list_components().len())?;
        for &number in self.model.list_components() {
            let component = &self.model.components()[number];
            let authored = self.level.list_room(number);
            let room = (self.capacities.list_room)(number, authored).max(authored);
            let sizes = [self.slot_counts().0, room, component.value_record().size];
            pools.push(ListPool::new(
                component.native_id,
                sizes,
                self.capacities.checkpoints,
                carver,
            )?);
        }
        Ok(pools)
    }

    fn links(&self, carver: &mut Carver) -> Result<Vec<LinkIndex>, OutOfMemory> {
        let components = self.model.components().iter().enumerate();
        let indexed = components.filter_map(|(number, it)| Some((number, it.indexed?.1)));
        let mut indexes = carver.vector(indexed.clone().count())?;
        for link in indexed {
            indexes.push(LinkIndex::new(
                link,
                self.most_with(link.0),
                self.slot_counts().0,
                carver,
            )?);
        }
        Ok(indexes)
    }

    fn reactions(&self, carver: &mut Carver) -> Result<Vec<ReactionLog>, OutOfMemory> {
        let Capacities { tracked, saved_reactions, checkpoints, .. } = *self.capacities;
        let mut logs = carver.vector(tracked.len())?;
        for &subject in tracked {
            let (components, rows) = match subject {
                Subject::Component(component) => {
                    (try_collect([component; 2].into_iter())?, self.most_with(component))
                }
                Subject::Kind(kind) => {
                    (try_collect(self.components[kind].iter().copied())?, self.rows[kind])
                }
            };
            // Those from before, those that are new, and as many that one commit may cancel. A morph can leave two more.
            let times = if let Subject::Kind(_) = subject { 5 } else { 3 };
            let entries = rows.saturating_mul(times).saturating_add(saved_reactions);
            let size = components.iter().map(|&it| self.model.components()[it].record.size).sum();
            let sizes = [entries, size, self.slot_counts().0];
            logs.push(ReactionLog::new((subject, components), sizes, checkpoints, carver));
        }
        Ok(logs)
    }

    fn pending(&self, world_rows: usize, carver: &mut Carver) -> Result<Pending, OutOfMemory> {
        let &Self { model, capacities, .. } = self;
        let mut tables = carver.vector(self.rows.len())?;
        for (number, &capacity) in self.rows.iter().enumerate() {
            let snappable = self.interpolated(number).next().map_or(0, |_| capacity);
            let spare = self
                .is_spare(number)
                .then(|| carver.collect(model.components().iter(), |_, _| false));
            tables.push(PendingTable {
                end: 0,
                used_slots: 0,
                committed_slots: 0,
                mark: 0,
                high_water: 0,
                despawning: RowSet::new(capacity, Zone::Packed, carver),
                snapping: RowSet::new(snappable, Zone::Packed, carver),
                spare: spare.transpose()?.map(|has| SpareTable { is_claimed: false, has }),
            });
        }
        let sparse = carver.collect(self.sparse.iter(), |&component, carver| {
            let size = model.components()[component].record.size;
            PendingSparse {
                len: 0,
                high_water: 0,
                rows: carver.take_from(Zone::Lazy, capacities.additions),
                values: carver.take_from(Zone::Lazy, capacities.additions.saturating_mul(size)),
                removing: RowSet::new(world_rows, Zone::Lazy, carver),
                has_removed: false,
                is_removing: false,
                placing: RowSet::new(
                    if capacities.instances > 0 { world_rows } else { 0 },
                    Zone::Lazy,
                    carver,
                ),
                is_placing: false,
            }
        })?;
        Ok(Pending {
            touched_tables: RowSet::new(tables.len(), Zone::Packed, carver),
            touched_sparse: RowSet::new(sparse.len(), Zone::Packed, carver),
            tables,
            used_slots: 0,
            sparse,
            staging: Staging::new(capacities.staging, capacities.cosmetic, carver),
            placements: PendingPlacements::default(),
            despawn_queue: [0; _],
            despawn_count: 0,
            // Each takes a row.
            morphs: carver.take_from(Zone::Lazy, capacities.morphs.min(self.slot_counts().0)),
            morph_count: 0,
            morph_high_water: 0,
        })
    }
}
