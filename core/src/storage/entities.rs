//! Access to committed rows: the way into queries, and lookup by handle.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;

use super::access::Access;
use super::fetch::{Fetch, matches};
use super::mask::bit;
use super::query::Query;
use super::registry::Registry;
use super::slots::{Packing, Slot};
use super::table::ColumnPtr;
use crate::determinism::parallel::Executor;
use crate::fault::Missing;
use crate::schema::plain::{Component, Entity};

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
pub struct EntitiesRef<'a>(pub(super) Entities<'a>);

impl<'a> Deref for EntitiesRef<'a> {
    type Target = Entities<'a>;
    fn deref(&self) -> &Entities<'a> {
        &self.0
    }
}

impl<'a> Entities<'a> {
    /// The caller must have the store borrowed exclusively, or wrap the result in an [`EntitiesRef`].
    #[inline(always)]
    pub(super) fn new(registry: &'a Registry, executor: &'a dyn Executor) -> Self {
        Self { registry, executor, held: PhantomData }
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
        let column_ptrs = registry.columns_of(component);
        let only = registry.only_table[component]
            .and_then(|table| Some((table, *column_ptrs.get(table as usize)?)));
        Lookup {
            registry,
            slots: registry.committed_slots(),
            column_ptrs,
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
    column_ptrs: &'a [ColumnPtr],
    /// The table and its column, when just one kind has the component.
    only: Option<(u32, ColumnPtr)>,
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
        if let Some((table, ptr)) = self.only.filter(|_| !T::SPARSE && !clashes) {
            let row = self.packing.row_in(table, location);
            // SAFETY: the row is within the column, which the model binds to `T`.
            let value =
                (row < ptr.len as u64).then(|| unsafe { ptr.data.cast::<T>().add(row as usize) });
            return value.ok_or_else(|| self.absent(entity, location));
        }
        let (table, row) = self.packing.unpack(location);
        // SAFETY: a used slot names a table, and `column_ptrs` has an entry for each table.
        let ptr = unsafe { self.column_ptrs.get_unchecked(table) };
        let (word, bit) = bit(row);
        // SAFETY: a sparse column has a bit for every committed row.
        if row >= ptr.len || (T::SPARSE && unsafe { *ptr.present.add(word) } & bit == 0) {
            return Err(self.absent(entity, location));
        }
        if clashes && Held::cursor(Held::ids(&self.registry.model), self.registry, table).is_some()
        {
            return Err(Missing::Borrowed(entity, T::ID));
        }
        // SAFETY: the row is within the column, which the model binds to `T`.
        Ok(unsafe { ptr.data.cast::<T>().add(row) })
    }

    /// Why a handle whose generation is current leads to no `T`.
    #[inline(always)]
    fn absent(&self, entity: Entity, location: u32) -> Missing {
        let (table, row) = self.packing.unpack(location);
        let alive = row < self.registry.tables.get(table).map_or(0, |table| table.len);
        if alive { Missing::Component(entity, T::ID) } else { Missing::Stale(entity) }
    }
}
