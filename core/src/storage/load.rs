//! Builds a store from a verified level: one reservation, then a copy of each column.

use super::entities::Cell;
use super::feed::Feed;
use super::staging::Staging;
use super::store::{
    Additions, Column, Packing, Pending, PendingTable, Registry, Slot, SparseColumn, Store, Table,
    bit,
};
use crate::catalog::Level;
use crate::fault::OutOfMemory;
use crate::memory::{Carver, Region, try_collect, try_vec};
use crate::model::Model;
use crate::pack::blobs::ArchivedGroup;
use crate::parallel::{self, Executor};
use crate::plain::Entity;
use crate::simd::Simd;

/// The sizes of a store's pools.
pub struct Capacities<'a> {
    /// The rows for a kind, given its index and how many the level places.
    pub rows: &'a dyn Fn(usize, usize) -> usize,
    /// How many of each sparse component one tick may add.
    pub additions: usize,
    /// Bytes for one parallel loop's spawns and events.
    pub staging: usize,
    /// Whether any event is cosmetic, which takes as many bytes again.
    pub cosmetic: bool,
    /// Whether to track spawns and despawns for the host.
    pub feed: bool,
    /// Whether loops may use more than the baseline instruction set.
    pub simd: bool,
}

/// Why a level's entities could not be stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum StoreError {
    /// The level places more of a kind than its capacity.
    #[error(
        "the level places {placed} `{kind}` entities, and their pool holds {capacity}; raise it with `Limits::capacity`"
    )]
    #[allow(missing_docs)]
    TooSmall { kind: String, placed: usize, capacity: usize },
    /// A capacity is more than handles can address.
    #[error(
        "the pool of `{kind}` entities is set to {capacity}, and handles reach {most}; lower it with `Limits::capacity`"
    )]
    #[allow(missing_docs)]
    TooLarge { kind: String, capacity: usize, most: usize },
    /// The system would not give the memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}

impl Store {
    /// The level's entities, each with the slot of its place in authored-id order, which is what
    /// the pack's links already hold.
    pub fn load(
        level: Level<'_>,
        capacities: &Capacities<'_>,
        executor: &dyn Executor,
    ) -> Result<Self, StoreError> {
        let rows = table_capacities(level, capacities)?;
        #[allow(unsafe_code)]
        // SAFETY: the buffers go into the store beside the region, which is only kept to be dropped.
        let carved = unsafe { Region::carve(|carver| reserve(level, &rows, capacities, carver)) };
        let (region, (registry, pending, feed)) = carved?;
        let mut store = Self { registry, pending, feed, region };
        store.copy_in(level, executor)?;
        for (index, group) in level.blob().groups.iter().enumerate() {
            store.complete(level, index, group);
        }
        level.blob().sparse.iter().for_each(|group| store.place_sparse(level, group));
        (store.registry.minted, store.pending.minted) =
            (level.entity_count(), level.entity_count());
        if let Some(feed) = &mut store.feed {
            (0..level.entity_count()).for_each(|slot| feed.touch(slot));
        }
        Ok(store)
    }

    /// Populates the memory, numbers the rows and copies the columns. As one list of tasks, no
    /// thread waits for another in between.
    fn copy_in(&mut self, level: Level<'_>, executor: &dyn Executor) -> Result<(), OutOfMemory> {
        enum Task<P, N, C> {
            Populate(P),
            Number(N),
            Copy(C),
        }
        const PIECE: usize = 256 << 10;
        let (Registry { tables, slots, packing, .. }, groups) =
            (&mut self.registry, &level.blob().groups);
        let (mut rows, mut columns) = (
            try_vec(tables.len())?,
            try_vec(tables.iter().map(|table| table.columns.len()).sum())?,
        );
        for (table, group) in tables.iter_mut().zip(groups.iter()) {
            rows.push(&mut *table.slots);
            columns.extend(table.columns.iter_mut().filter_map(|column| {
                Some((&group.column(column.component)?.rows, &mut *column.bytes))
            }));
        }
        let number_rows = || {
            let (slots, packing) = (&mut **slots, *packing);
            for (index, (rows, group)) in rows.iter_mut().zip(groups.iter()).enumerate() {
                for (row, (slot, ordinal)) in rows.iter_mut().zip(group.ordinals.iter()).enumerate()
                {
                    *slot = ordinal.to_native();
                    slots[*slot as usize] = Slot {
                        generation: Entity::FIRST_GENERATION,
                        location: packing.pack(index, row),
                    };
                }
            }
        };
        // Numbering comes before the copies because it cannot be split.
        let pages = self.region.pages().map(Task::Populate).chain([Task::Number(number_rows)]);
        let pieces = columns
            .into_iter()
            .flat_map(|(stored, column)| stored.chunks(PIECE).zip(column.chunks_mut(PIECE)));
        parallel::each(
            executor,
            self.region.resident(),
            pages.chain(pieces.map(Task::Copy)),
            |task| match task {
                Task::Populate(pages) => pages.populate(),
                Task::Copy((stored, column)) => column[..stored.len()].copy_from_slice(stored),
                Task::Number(mut number_rows) => number_rows(),
            },
        );
        Ok(())
    }

    /// Fills in a table's inherited fields, and commits its rows.
    fn complete(&mut self, level: Level<'_>, index: usize, group: &ArchivedGroup) {
        let len = group.ordinals.len();
        for column in &mut self.registry.tables[index].columns {
            let Some(stored) = group.column(column.component) else { continue };
            for (row, fields) in stored.inherited.iter().enumerate() {
                level.inherit(column.component, fields.to_native(), column.row_mut(row));
            }
        }
        let pending = &mut self.pending.tables[index];
        (pending.end, pending.minted, pending.high_water) = (len, len, len);
        self.registry.set_len(index, len);
    }

    fn place_sparse(&mut self, level: Level<'_>, group: &ArchivedGroup) {
        let Registry { tables, slots, packing, sparse_index, .. } = &mut self.registry;
        let stored = &group.columns[0];
        for (stored_row, ordinal) in group.ordinals.iter().enumerate() {
            let (table, row) = packing.unpack(slots[ordinal.to_native() as usize].location);
            let sparse = &mut tables[table].sparse[sparse_index[stored.component()]];
            level.read_row(stored, stored_row, sparse.column.row_mut(row));
            let (word, bit) = bit(row);
            sparse.present[word] |= bit;
        }
    }
}

fn table_capacities(
    level: Level<'_>,
    capacities: &Capacities<'_>,
) -> Result<Vec<usize>, StoreError> {
    let groups = &level.blob().groups;
    let (mut rows, mut slots_left) = (try_vec(groups.len())?, u32::MAX as usize);
    for (index, placed) in groups.iter().map(|group| group.ordinals.len()).enumerate() {
        let (capacity, most) = (
            (capacities.rows)(index, placed),
            Packing::new(groups.len()).retired_row().min(slots_left),
        );
        let kind = || level.catalog().model().kind_id(index).to_owned();
        if capacity < placed {
            return Err(StoreError::TooSmall { kind: kind(), placed, capacity });
        }
        if capacity > most {
            return Err(StoreError::TooLarge { kind: kind(), capacity, most });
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

fn reserve(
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

    let slots = carver.take(rows.iter().sum());
    let (mut tables, mut pending_tables) = (try_vec(rows.len())?, try_vec(rows.len())?);
    for (index, (group, &capacity)) in level.blob().groups.iter().zip(rows).enumerate() {
        let words = capacity.div_ceil(64);
        let mut components = match model.kinds().get(index) {
            Some(kind) => try_collect(kind.components.iter().copied())?,
            None => try_collect(group.columns.iter().map(|column| column.component()))?,
        };
        components.retain(|component| !sparse.contains(component));
        tables.push(Table {
            len: 0,
            capacity,
            slots: carver.take(capacity),
            columns: try_collect(
                components.iter().map(|&component| column(model, component, capacity, carver)),
            )?,
            sparse: try_collect(sparse.iter().map(|&component| SparseColumn {
                column: column(model, component, capacity, carver),
                present: carver.take(words),
            }))?,
        });
        pending_tables.push(PendingTable {
            end: 0,
            minted: 0,
            mark: 0,
            high_water: 0,
            dying: carver.take(words),
            any_dying: false.into(),
            removing: try_collect(sparse.iter().map(|_| carver.take(words)))?,
            any_removing: false,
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
        minted: 0,
        packing: Packing::new(rows.len()),
        only_table: try_collect((0..model.components().len()).map(only_table))?,
        cells,
        tables,
        sparse_index,
        simd: Simd::detect(capacities.simd),
    };
    let pending = Pending {
        tables: pending_tables,
        minted: 0,
        additions,
        staging: Staging::new(capacities.staging, capacities.cosmetic, carver),
        doomed: [0; _],
        doomed_len: 0,
    };
    Ok((registry, pending, capacities.feed.then(|| Feed::new(rows.iter().sum(), carver))))
}

impl Column {
    pub(super) fn row_mut(&mut self, row: usize) -> &mut [u8] {
        &mut self.bytes[row * self.size..][..self.size]
    }
}
