//! Access to committed rows: the way into queries, and lookup by handle.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;

use super::access::Access;
use super::fetch::{Fetch, matches};
use super::store::{Column, Packing, Registry, Slot, Store, Table, bit};
use super::{Commands, Query};
use crate::catalog::Catalog;
use crate::determinism::parallel::Executor;
use crate::fault::{Missing, OutOfMemory};
use crate::memory::try_collect;
use crate::schema::plain::{Component, Entity};

/// Where one component lies in one table: all that a lookup or a query needs, in one place.
#[derive(Clone, Copy)]
pub(super) struct Cell {
    /// Null if the table lacks the component.
    pub data: *mut u8,
    pub present: *const u64,
    /// The table's length, or 0 if it lacks the component.
    pub len: usize,
}

// SAFETY: a cell points into its own store, and is followed only under the rules of this module.
unsafe impl Send for Cell {}
// SAFETY: as above.
unsafe impl Sync for Cell {}

impl Cell {
    pub fn of_tables(tables: &[Table], components: usize) -> Result<Vec<Self>, OutOfMemory> {
        let absent = Self { data: std::ptr::null_mut(), present: std::ptr::null(), len: 0 };
        let mut cells =
            try_collect(std::iter::repeat_n(absent, components.saturating_mul(tables.len())))?;
        for (index, table) in tables.iter().enumerate() {
            let mut set = |column: &Column, present| {
                cells[column.component * tables.len() + index] =
                    Self { data: column.bytes.start(), present, len: 0 };
            };
            table.columns.iter().for_each(|column| set(column, absent.present));
            table.sparse.iter().for_each(|sparse| set(&sparse.column, sparse.present.start()));
        }
        Ok(cells)
    }
}

impl Registry {
    /// Never the whole buffer: commands may be writing the slots after these.
    #[inline(always)]
    pub(super) fn committed_slots(&self) -> &[Slot] {
        // SAFETY: `minted` is within the buffer, and these slots change only at commit.
        unsafe { std::slice::from_raw_parts(self.slots.start(), self.minted) }
    }

    pub(super) fn entity_in(&self, table: usize, row: usize) -> Option<Entity> {
        let table = self.tables.get(table).filter(|table| row < table.len)?;
        // SAFETY: the row is committed, so its slot number changes only at commit.
        let slot = unsafe { table.slots.start().add(row).read() };
        Some(Entity { slot, generation: self.committed_slots()[slot as usize].generation })
    }

    /// The table and row of a living entity.
    #[inline]
    pub(super) fn locate(&self, entity: Entity) -> Result<(usize, usize), Missing> {
        let slot = self
            .committed_slots()
            .get(entity.index())
            .filter(|slot| slot.generation == entity.generation);
        let place = slot.map(|slot| self.packing.unpack(slot.location));
        place.filter(|&(table, row)| row < self.tables[table].len).ok_or(Missing::Stale(entity))
    }
}

impl Store {
    /// The two halves that a system works with.
    #[inline]
    pub fn split<'a>(
        &'a mut self,
        catalog: &'a Catalog,
        executor: &'a dyn Executor,
    ) -> (Entities<'a>, Commands<'a>) {
        let registry = &self.registry;
        (
            Entities { registry, executor, held: PhantomData },
            Commands { registry, pending: &mut self.pending, catalog },
        )
    }

    /// Read-only access.
    pub fn entities<'a>(&'a self, executor: &'a dyn Executor) -> EntitiesRef<'a> {
        EntitiesRef(Entities { registry: &self.registry, executor, held: PhantomData })
    }
}

/// The living entities of a world. Writes to components take effect at once.
///
/// `Held` is the query that runs beside it, after [`split`](Self::split).
pub struct Entities<'a, Held = ()> {
    pub(super) registry: &'a Registry,
    executor: &'a dyn Executor,
    /// Borrowing `self` stands for borrowing every column that `Held` leaves free.
    held: PhantomData<fn(Held) -> Held>,
}

/// [`Entities`] that can only be read.
pub struct EntitiesRef<'a>(Entities<'a>);

impl<'a> Deref for EntitiesRef<'a> {
    type Target = Entities<'a>;
    fn deref(&self) -> &Entities<'a> {
        &self.0
    }
}

impl Entities<'_> {
    /// Every entity that matches `Q`. Naming a component twice, once as `&mut`, does not compile.
    #[inline(always)]
    pub fn query<Q: Fetch>(&mut self) -> Query<'_, Q> {
        // Asserted here, and not only in `split`, so that the error points at the caller.
        const { Q::ACCESS.assert_no_aliasing() };
        // SAFETY: `self` is borrowed exclusively, and `Q` does not alias itself.
        unsafe { Query::new(self.registry, self.executor) }
    }

    /// A query that writes nothing, so that several can run at once.
    #[inline(always)]
    pub fn read<Q: Fetch>(&self) -> Query<'_, Q> {
        const { Q::ACCESS.assert_read_only() };
        // SAFETY: `Q` only reads, and while `self` is shared nothing writes.
        unsafe { Query::new(self.registry, self.executor) }
    }

    /// A query, and a way to look up other entities while it runs.
    ///
    /// A lookup fails with [`Missing::Borrowed`] if it clashes with the query: the same
    /// component, written by either, of a kind that the query visits.
    #[inline(always)]
    pub fn split<Q: Fetch>(&mut self) -> (Query<'_, Q>, Entities<'_, Q>) {
        const { Q::ACCESS.assert_no_aliasing() };
        let Self { registry, executor, .. } = *self;
        // SAFETY: `self` is borrowed exclusively, `Q` does not alias itself, and the other half
        // refuses what `Q` holds.
        (
            unsafe { Query::new(registry, executor) },
            Entities { registry, executor, held: PhantomData },
        )
    }

    /// Several components of one entity.
    #[inline]
    pub fn fetch<Q: Fetch>(&mut self, entity: Entity) -> Result<Q::Item<'_>, Missing> {
        const { Q::ACCESS.assert_no_aliasing() };
        let (table, row) = self.registry.locate(entity)?;
        let cursor = Q::cursor(Q::ids(&self.registry.model), self.registry, table);
        // SAFETY: the row is committed, and `self` is borrowed exclusively.
        let item = cursor
            .and_then(|cursor| unsafe { matches::<Q>(cursor, row).then(|| Q::item(cursor, row)) });
        item.ok_or(Missing::Component(entity, std::any::type_name::<Q>()))
    }
}

impl<Held: Fetch> Entities<'_, Held> {
    /// Whether the entity is alive. One spawned in this tick is not, yet.
    #[inline]
    pub fn contains(&self, entity: Entity) -> bool {
        self.registry.locate(entity).is_ok()
    }

    /// One component of one entity.
    #[inline]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T, Missing> {
        self.lookup().get(entity)
    }

    /// One component of one entity, to change.
    #[inline]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T, Missing> {
        let clashes = const { Held::ACCESS.conflict(Access::Write(T::ID)).is_some() };
        // SAFETY: `Held` does not touch this value, and `self` is borrowed exclusively.
        self.lookup::<T>().find(entity, clashes).map(|value| unsafe { &mut *value })
    }

    /// Prepares to read `T` from many entities: the fastest way to follow links.
    #[inline(always)]
    pub fn lookup<T: Component>(&self) -> Lookup<'_, T, Held> {
        let registry = self.registry;
        let component = registry.model.component_of::<T>();
        let cells = registry.cells_of(component);
        let only = registry.only_table[component]
            .and_then(|table| Some((table, *cells.get(table as usize)?)));
        Lookup {
            registry,
            slots: registry.committed_slots(),
            cells,
            only,
            packing: registry.packing,
            marker: PhantomData,
        }
    }
}

/// Reads one component by handle.
pub struct Lookup<'a, T, Held = ()> {
    registry: &'a Registry,
    slots: &'a [Slot],
    cells: &'a [Cell],
    /// The table and cell, when just one kind has the component.
    only: Option<(u32, Cell)>,
    packing: Packing,
    marker: PhantomData<(&'a T, Entities<'a, Held>)>,
}

impl<'a, T: Component, Held: Fetch> Lookup<'a, T, Held> {
    /// The entity's `T`.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<&'a T, Missing> {
        let clashes = const { Held::ACCESS.conflict(Access::Read(T::ID)).is_some() };
        // SAFETY: `Held` does not write this value, and the `Entities` is shared for `'a`.
        self.find(entity, clashes).map(|value| unsafe { &*value })
    }

    #[inline(always)]
    fn find(&self, entity: Entity, clashes: bool) -> Result<*mut T, Missing> {
        let slot =
            self.slots.get(entity.index()).filter(|slot| slot.generation == entity.generation);
        let location = slot.ok_or(Missing::Stale(entity))?.location;
        if let Some((table, cell)) = self.only.filter(|_| !T::SPARSE && !clashes) {
            let row = self.packing.row_in(table, location);
            // SAFETY: the row is within the column, which the model binds to `T`.
            let value =
                (row < cell.len as u64).then(|| unsafe { cell.data.cast::<T>().add(row as usize) });
            return value.ok_or_else(|| self.absent(entity, location));
        }
        let (table, row) = self.packing.unpack(location);
        // SAFETY: a minted slot names a table, and there is a cell for each table.
        let cell = unsafe { self.cells.get_unchecked(table) };
        let (word, bit) = bit(row);
        // SAFETY: a sparse column has a bit for every committed row.
        if row >= cell.len || (T::SPARSE && unsafe { *cell.present.add(word) } & bit == 0) {
            return Err(self.absent(entity, location));
        }
        if clashes && Held::cursor(Held::ids(&self.registry.model), self.registry, table).is_some()
        {
            return Err(Missing::Borrowed(entity, T::ID));
        }
        // SAFETY: the row is within the column, which the model binds to `T`.
        Ok(unsafe { cell.data.cast::<T>().add(row) })
    }

    /// Why a handle whose generation is current leads to no `T`.
    #[inline(always)]
    fn absent(&self, entity: Entity, location: u32) -> Missing {
        let (table, row) = self.packing.unpack(location);
        let alive = row < self.registry.tables.get(table).map_or(0, |table| table.len);
        if alive { Missing::Component(entity, T::ID) } else { Missing::Stale(entity) }
    }
}
