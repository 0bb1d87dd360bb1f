//! Access to committed rows: the way into queries, and lookup by handle.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Deref;

use super::access::Access;
use super::cursor::ColumnCursor;
use super::fetch::{Fetch, can_match, matches};
use super::index::{ColumnPtr, ComponentPtr};
use super::query::Query;
use super::registry::Registry;
use super::slots::{Packing, Slot};
use crate::determinism::parallel::Executor;
use crate::fault::Missing;
use crate::memory::type_map::TypeTable;
use crate::schema::plain::{Component, Entity};

/// The living entities of a world. Writes to components take effect at once.
///
/// `Held` is the query that runs beside it, after [`split`](Self::split).
pub struct Entities<'a, Held: Fetch = ()> {
    pub(super) registry: &'a Registry,
    pub(super) executor: &'a dyn Executor,
    // Copies of what each lookup needs from the registry. The compiler cannot tell that writing a component leaves the
    // registry alone, and would read them again for each entity.
    slots: &'a [Slot],
    types: TypeTable<'a, ComponentPtr>,
    packing: Packing,
    /// Borrowing `self` stands for borrowing every column that `Held` leaves free.
    held: Held::Ids,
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
        let slots = registry.committed_slots();
        Self {
            registry,
            executor,
            slots,
            types: registry.index.types(),
            packing: registry.packing,
            held: (),
        }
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
    /// component, written by either, of a kind that the query visits. The system then fails too, even if it goes on.
    #[inline(always)]
    pub fn split<Q: Fetch>(&mut self) -> (Query<'_, Q>, Entities<'_, Q>) {
        const { Q::ACCESS.assert_no_aliasing() };
        let Self { registry, executor, slots, types, packing, held: () } = *self;
        // SAFETY: `self` is borrowed exclusively, `Q` does not alias itself, and the other half
        // refuses what `Q` holds.
        (
            unsafe { Query::new(registry, executor) },
            Entities { registry, executor, slots, types, packing, held: Q::ids(registry) },
        )
    }

    /// Several components of one entity.
    #[inline]
    pub fn fetch<Q: Fetch>(&mut self, entity: Entity) -> Result<Q::Item<'_>, Missing> {
        const { Q::ACCESS.assert_no_aliasing() };
        let (table, row) = self.registry.locate(entity)?;
        let ids = Q::ids(self.registry);
        // SAFETY: the row is committed, each step checks what the next needs, and `self` is borrowed exclusively.
        let item = unsafe {
            let cursor = can_match::<Q>(ids, table).then(|| Q::cursor(ids, self.registry, table));
            cursor.filter(|&it| matches::<Q>(it, row)).map(|it| Q::item::<false>(it, row))
        };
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
    #[inline(always)]
    pub fn get<T: Component>(&self, entity: Entity) -> Result<&T, Missing> {
        self.lookup_once().get(entity)
    }

    /// One component of one entity, to change.
    #[inline(always)]
    pub fn get_mut<T: Component>(&mut self, entity: Entity) -> Result<&mut T, Missing> {
        let clashes = const { Held::ACCESS.conflict(Access::Write(T::ID)).is_some() };
        let (cursor, row) = self.lookup_once::<T>().find(entity, clashes)?;
        // SAFETY: the row has a `T`, which `Held` does not touch, and `self` is borrowed exclusively.
        Ok(unsafe { cursor.get_mut::<T, false>(row) })
    }

    /// Checks that an entity is alive, and that `Held` does not hold its list with this id.
    #[inline(always)]
    pub(super) fn check_list(
        &self,
        entity: Entity,
        clashing: Option<&'static str>,
    ) -> Result<(), Missing> {
        let (table, _) = self.registry.locate(entity)?;
        // SAFETY: the table exists.
        let clashing = clashing.filter(|_| unsafe { can_match::<Held>(self.held, table) });
        clashing.map_or(Ok(()), |id| Err(self.registry.clash.note(entity, id)))
    }

    /// Prepares to read `T` from many entities: the fastest way to follow links.
    #[inline(always)]
    pub fn lookup<T: Component>(&self) -> Lookup<'_, T, Held> {
        let lookup = self.lookup_once::<T>();
        let is_only = !T::SPARSE && lookup.component.has_one_column();
        // SAFETY: the component is dense, and a store always has an entry for table 0.
        Lookup { only: is_only.then(|| unsafe { lookup.component.column(0) }), ..lookup }
    }

    #[inline(always)]
    fn lookup_once<T: Component>(&self) -> Lookup<'_, T, Held> {
        let Self { registry, slots, types, packing, held, .. } = *self;
        let component = ComponentPtr::of::<T>(types);
        Lookup { registry, slots, component, only: None, packing, held, marker: PhantomData }
    }
}

/// Reads one component by handle.
pub struct Lookup<'a, T, Held: Fetch = ()> {
    registry: &'a Registry,
    slots: &'a [Slot],
    component: ComponentPtr,
    /// The component's column, when just one kind has it.
    only: Option<ColumnPtr>,
    packing: Packing,
    held: Held::Ids,
    marker: PhantomData<&'a T>,
}

impl<'a, T: Component, Held: Fetch> Lookup<'a, T, Held> {
    /// The entity's `T`.
    #[inline(always)]
    pub fn get(&self, entity: Entity) -> Result<&'a T, Missing> {
        let clashes = const { Held::ACCESS.conflict(Access::Read(T::ID)).is_some() };
        let (cursor, row) = self.find(entity, clashes)?;
        // SAFETY: the row has a `T`, which `Held` does not write, and the `Entities` is shared for `'a`.
        Ok(unsafe { cursor.get(row) })
    }

    #[inline(always)]
    fn find(&self, entity: Entity, clashes: bool) -> Result<(ColumnCursor, usize), Missing> {
        let slot = *self.slots.get(entity.index()).ok_or(Missing::Stale(entity))?;
        let Slot { generation, location } = slot;
        let found = match self.only {
            Some(column) => {
                ColumnCursor::in_only_column(column, self.packing, entity.generation, slot)
            }
            None if generation != entity.generation => None,
            // SAFETY: a used slot's location is in a table.
            None => unsafe {
                ColumnCursor::at::<T>(self.component, self.registry, self.packing, location)
            },
        };
        let found = found.ok_or_else(|| self.absent(entity, slot))?;
        // SAFETY: as above.
        if clashes && unsafe { can_match::<Held>(self.held, self.packing.unpack(location).0) } {
            return Err(self.registry.clash.note(entity, T::ID));
        }
        Ok(found)
    }

    /// Why a handle leads to no `T`.
    #[inline(always)]
    fn absent(&self, entity: Entity, slot: Slot) -> Missing {
        let (table, row) = self.packing.unpack(slot.location);
        let has_row = row < self.registry.tables.get(table).map_or(0, |table| table.len);
        let is_alive = has_row && slot.generation == entity.generation;
        if is_alive { Missing::Component(entity, T::ID) } else { Missing::Stale(entity) }
    }
}
