//! Structural changes, which wait for commit.
#![allow(unsafe_code)]

use std::slice::from_raw_parts;

use super::rows::write_rows;
use super::store::{Packing, Pending, PendingTable, Registry, Slot, bit, mark_dying};
use super::{EntitySlice, Refusal};
use crate::catalog::Catalog;
use crate::catalog::kind::Kind;
use crate::fault::{Fault, Full, Missing, Pool};
use crate::schema::plain::{Entity, Sparse, bytes_of};

/// Spawns, despawns, and changes of sparse components. They all land when the tick commits.
///
/// Room is reserved at once, so a full pool is reported here and commit cannot fail.
pub struct Commands<'a> {
    pub(super) registry: &'a Registry,
    pub(super) pending: &'a mut Pending,
    pub(super) catalog: &'a Catalog,
}

/// Finds entities that are alive, or spawned in this tick.
#[derive(Clone, Copy)]
struct Locator<'a> {
    slots: &'a [Slot],
    packing: Packing,
}

impl Locator<'_> {
    #[inline(always)]
    fn location(self, entity: Entity) -> Option<u32> {
        let slot = self.slots.get(entity.index())?;
        (slot.generation == entity.generation).then_some(slot.location)
    }

    /// An entity's table and row.
    #[inline(always)]
    fn locate(self, tables: &[PendingTable], entity: Entity) -> Option<(usize, usize)> {
        let (table, row) = self.packing.unpack(self.location(entity)?);
        (row < tables[table].end).then_some((table, row))
    }

    /// An entity's location and row, if it is in this table. A batch's neighbours mostly share one.
    #[inline(always)]
    fn locate_in(self, table: usize, end: usize, entity: Entity) -> Option<(u32, usize)> {
        let location = self.location(entity)?;
        let row = self.packing.row_in(table as u32, location);
        (row < end as u64).then_some((location, row as usize))
    }
}

impl Pending {
    #[inline(always)]
    fn locator<'a>(&self, registry: &'a Registry) -> Locator<'a> {
        // SAFETY: `minted` is within the buffer, and in a tick a slot is written only before it is minted.
        let slots = unsafe { from_raw_parts(registry.slots.start(), self.minted) };
        Locator { slots, packing: registry.packing }
    }

    /// The table and row of an entity that is alive, or spawned in this tick.
    #[inline(always)]
    pub(super) fn locate(&self, registry: &Registry, entity: Entity) -> Option<(usize, usize)> {
        self.locator(registry).locate(&self.tables, entity)
    }
}

impl Commands<'_> {
    /// Spawns an entity, after running its kind's recipe on it. Commands accept the handle at
    /// once; queries and lookups find the entity after commit.
    ///
    /// Rows that this tick's despawns free can be spawned into from the next tick on.
    #[inline(always)]
    pub fn spawn<K: Kind>(&mut self, components: K) -> Result<Entity, Fault> {
        self.spawn_batch([components]).map(|spawned| spawned.at(0))
    }

    /// Spawns all of a batch, or if it does not fit or a recipe fails, none of it. It is faster
    /// than spawning one at a time.
    #[inline(always)]
    pub fn spawn_batch<K: Kind>(
        &mut self,
        batch: impl IntoIterator<Item = K, IntoIter: ExactSizeIterator>,
    ) -> Result<EntitySlice<'_>, Fault> {
        let registry = self.registry;
        let batch = batch.into_iter();
        let index = registry.model.kind_of::<K>();
        let table = &registry.tables[index];
        let pending = &mut self.pending.tables[index];
        let count = batch.len();
        if count > table.capacity - pending.end {
            return Err(Full { pool: Pool::Kind(K::ID), capacity: table.capacity }.into());
        }
        let start = pending.end;
        // SAFETY: these rows are within capacity and past the committed ones, so nothing borrows them.
        let end = unsafe { write_rows(&table.columns, start..start + count, batch, self.catalog)? };
        Ok(self.number(index, end))
    }

    /// Spawns an entity whose components have their defaults, and runs no recipe. `None` if there is no room.
    #[doc(hidden)]
    pub fn spawn_untyped(&mut self, kind: usize) -> Result<Option<Entity>, Refusal> {
        let Registry { tables, starting_values, .. } = self.registry;
        let table = &tables[kind];
        let row = self.pending.tables[kind].end;
        if row == table.capacity {
            return Ok(None);
        }
        for column in &table.columns {
            let value = starting_values.get(column.component);
            let hopeless = value.blanks.iter().find(|blank| blank.is_hopeless);
            let hopeless = hopeless.map(|blank| (blank.field, Refusal::NOTHING_TO_NAME));
            if let Some((field, cause)) = value.flaw.or(hopeless) {
                return Err(Refusal::Unset { component: column.component, field, cause });
            }
            // SAFETY: nothing borrows a row that is within capacity and past the committed ones, and a
            // starting value is a value of its component.
            value.fill(unsafe { column.spare_rows(row..row + 1) });
        }
        Ok(Some(self.number(kind, row + 1).at(0)))
    }

    /// Gives handles to the rows of a table that have been written, up to `end`, which is within its capacity.
    #[inline(always)]
    fn number(&mut self, index: usize, end: usize) -> EntitySlice<'_> {
        self.pending.touches_tables = true;
        let registry = self.registry;
        let pending = &mut self.pending.tables[index];
        let table = &registry.tables[index];
        let start = std::mem::replace(&mut pending.end, end);
        let rows = table.slots.start();
        let slots = registry.slots.start();
        while pending.minted < end {
            let location = registry.packing.pack(index, pending.minted);
            // SAFETY: there is a slot for every row of capacity, and nothing borrows an unminted one.
            unsafe {
                slots
                    .add(self.pending.minted)
                    .write(Slot { generation: Entity::FIRST_GENERATION, location });
                rows.add(pending.minted).write(self.pending.minted as u32);
            }
            pending.minted += 1;
            self.pending.minted += 1;
        }
        // SAFETY: both are filled in this far, and are not written while `self` is borrowed.
        unsafe {
            EntitySlice {
                rows: from_raw_parts(rows.add(start), end - start),
                slots: from_raw_parts(slots, self.pending.minted),
            }
        }
    }

    /// How many more of a kind can be spawned in this tick.
    pub fn room<K: Kind>(&self) -> usize {
        let index = self.registry.model.kind_of::<K>();
        self.registry.tables[index].capacity - self.pending.tables[index].end
    }

    /// Despawns an entity. It needs no room, and asking twice is harmless. Returns `false` if the
    /// handle was stale.
    #[inline(always)]
    pub fn despawn(&mut self, entity: Entity) -> bool {
        let Some((table, row)) = self.pending.locate(self.registry, entity) else { return false };
        let pending = &mut *self.pending;
        if pending.doomed_len == pending.doomed.len() {
            pending.mark_doomed(self.registry.packing);
        }
        pending.doomed[pending.doomed_len] = self.registry.packing.pack(table, row);
        pending.doomed_len += 1;
        pending.touches_tables = true;
        true
    }

    /// Despawns each of a batch, passing over stale handles. It is faster than despawning one at a time.
    #[inline]
    pub fn despawn_batch(&mut self, batch: impl IntoIterator<Item = Entity>) {
        self.pending.touches_tables = true;
        let locator = self.pending.locator(self.registry);
        let mut locations = [0; 256];
        let mut len = 0;
        for entity in batch {
            if len == locations.len() {
                mark_dying(
                    &mut self.pending.tables,
                    self.registry.packing,
                    &locations[..std::mem::take(&mut len)],
                );
            }
            if let Some(location) = locator.location(entity) {
                locations[len] = location;
                len += 1;
            }
        }
        mark_dying(&mut self.pending.tables, self.registry.packing, &locations[..len]);
    }

    /// Gives an entity a sparse component, or replaces the one that it has.
    #[inline]
    pub fn add<T: Sparse>(&mut self, entity: Entity, component: T) -> Result<(), Fault> {
        self.add_batch([(entity, component)])
    }

    /// As [`add`](Self::add) for each of a batch, up to the first that fails. It is faster than adding one at a time.
    #[inline]
    pub fn add_batch<T: Sparse>(
        &mut self,
        batch: impl IntoIterator<Item = (Entity, T)>,
    ) -> Result<(), Fault> {
        let write = |component: T, place: &mut [u8]| place.copy_from_slice(bytes_of(&component));
        self.enqueue(self.sparse_index::<T>(), (T::ID, size_of::<T>()), batch.into_iter(), write)
    }

    /// As `add`, for the sparse component with this number.
    ///
    /// # Safety
    /// The bytes are a value of that component.
    #[doc(hidden)]
    pub unsafe fn add_untyped(
        &mut self,
        entity: Entity,
        component: usize,
        bytes: &[u8],
    ) -> Result<(), Fault> {
        let sparse = self.sparse_numbered(component);
        let batch = std::iter::once((entity, bytes));
        self.enqueue(sparse, ("any", bytes.len()), batch, |bytes, place| {
            place.copy_from_slice(bytes)
        })
    }

    #[inline(always)]
    fn enqueue<T>(
        &mut self,
        sparse: usize,
        (id, size): (&'static str, usize),
        mut batch: impl Iterator<Item = (Entity, T)>,
        write: impl Fn(T, &mut [u8]),
    ) -> Result<(), Fault> {
        let locator = self.pending.locator(self.registry);
        let tables = &mut *self.pending.tables;
        let queue = &mut self.pending.additions[sparse];
        let locations = &mut *queue.locations;
        let values = &mut *queue.values;
        let mut len = queue.len;
        let mut next = batch.next();
        'batch: loop {
            let Some((first, _)) = next else { break Ok(()) };
            let Some((table, _)) = locator.locate(tables, first) else {
                break Err(Missing::Stale(first).into());
            };
            let PendingTable { end, any_masks, ref mut removing, .. } = tables[table];
            let removing = &mut *removing[sparse];
            while let Some((entity, value)) = next.take() {
                let Some((location, row)) = locator.locate_in(table, end, entity) else {
                    next = Some((entity, value));
                    break;
                };
                let Some(place) = locations.get_mut(len) else {
                    break 'batch Err(Full { pool: Pool::Additions(id), capacity: len }.into());
                };
                *place = location;
                write(value, &mut values[len * size..][..size]);
                // Of an addition and a removal in one tick, the later wins.
                if any_masks {
                    removing[bit(row).0] &= !bit(row).1;
                }
                len += 1;
                // The iterator may panic.
                queue.len = len;
                next = batch.next();
            }
        }
    }

    /// Takes a sparse component from an entity, if it has one. Returns `false` if the handle was stale.
    #[inline]
    pub fn remove<T: Sparse>(&mut self, entity: Entity) -> bool {
        self.withdraw(self.sparse_index::<T>(), [entity])
    }

    /// As [`remove`](Self::remove) for each of a batch, passing over stale handles. It is faster than removing one
    /// at a time.
    #[inline]
    pub fn remove_batch<T: Sparse>(&mut self, batch: impl IntoIterator<Item = Entity>) {
        self.withdraw(self.sparse_index::<T>(), batch);
    }

    /// As `remove`, for the sparse component with this number.
    #[doc(hidden)]
    pub fn remove_untyped(&mut self, entity: Entity, component: usize) -> bool {
        self.withdraw(self.sparse_numbered(component), [entity])
    }

    /// Returns whether any handle was not stale.
    #[inline(always)]
    fn withdraw(&mut self, sparse: usize, batch: impl IntoIterator<Item = Entity>) -> bool {
        self.pending.touches_tables = true;
        let locator = self.pending.locator(self.registry);
        let tables = &mut *self.pending.tables;
        let mut any = false;
        let mut batch = batch.into_iter().peekable();
        while let Some(&first) = batch.peek() {
            let Some((table, _)) = locator.locate(tables, first) else {
                batch.next();
                continue;
            };
            let PendingTable { end, any_masks, removing, .. } = &mut tables[table];
            let end = *end;
            let removing = &mut *removing[sparse];
            (*any_masks, any) = (true, true);
            while let Some((_, row)) =
                batch.peek().and_then(|&entity| locator.locate_in(table, end, entity))
            {
                removing[bit(row).0] |= bit(row).1;
                batch.next();
            }
        }
        any
    }

    /// Has an entity drawn where it is, with no interpolation from where it was: for a teleport.
    /// Returns `false` if the handle was stale.
    pub fn snap(&mut self, entity: Entity) -> bool {
        let Some((table, row)) = self.pending.locate(self.registry, entity) else { return false };
        let table = &mut self.pending.tables[table];
        let (word, bit) = bit(row);
        if let Some(word) = table.snapping.get_mut(word) {
            *word |= bit;
            (table.any_masks, self.pending.touches_tables) = (true, true);
        }
        true
    }

    fn sparse_numbered(&self, component: usize) -> usize {
        assert!(self.registry.model.components()[component].sparse, "the component is not sparse");
        self.registry.sparse_index[component]
    }

    #[inline(always)]
    fn sparse_index<T: Sparse>(&self) -> usize {
        const {
            assert!(
                T::SPARSE,
                "mark the component `#[precast(sparse)]` instead of implementing `Sparse`"
            )
        };
        self.registry.sparse_index[self.registry.model.component_of::<T>()]
    }
}
