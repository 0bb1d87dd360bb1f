//! The ways to an entity's list: two terms of a query, and lookup by handle.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::Access;
use super::commands::Commands;
use super::entities::Entities;
use super::fetch::Fetch;
use super::list_mut::ListMut;
use super::list_pool::ListPool;
use super::registry::Registry;
use crate::fault::{Fault, Missing};
use crate::schema::plain::{Entity, ListComponent};

/// In a query, the items of an entity's list `L`, as a slice. Every entity has the list, so it filters nothing.
pub struct Items<L>(PhantomData<L>);

/// In a query, an entity's list `L` as a [`ListMut`]. Every entity has the list, so it filters nothing.
pub struct ItemsMut<L>(PhantomData<L>);

/// A pool, and the slots of one table's rows.
#[derive(Clone, Copy, Default)]
pub struct ListCursor {
    pool: *const ListPool,
    slots: *const u32,
}

macro_rules! list_term {
    ($term:ident, $access:ident, $item:ty, $make:path) => {
        // SAFETY: it borrows the list of each row's own slot, and says how.
        unsafe impl<L: ListComponent> Fetch for $term<L> {
            type Item<'a> = $item;
            type Slices<'a> = ();
            type Ids = usize;
            type Cursor = ListCursor;
            const ACCESS: Access = Access::$access(L::ID);
            const SPARSE: bool = false;
            const LISTS: bool = true;

            #[inline(always)]
            fn ids(registry: &Registry) -> usize {
                registry.index.side_table_of::<L>()
            }
            #[inline(always)]
            unsafe fn cursor(list: usize, registry: &Registry, table: usize) -> ListCursor {
                let slots = registry.tables[table].slots.start();
                ListCursor { pool: &raw const registry.lists[list], slots }
            }
            #[inline(always)]
            unsafe fn item<'a, const IS_MARKED: bool>(
                cursor: ListCursor,
                row: usize,
            ) -> Self::Item<'a> {
                // SAFETY: the caller's promise. A committed row has a slot, and the model binds the pool to `L`.
                unsafe { $make(&*cursor.pool, *cursor.slots.add(row) as usize) }
            }
            unsafe fn slices<'a>(_: ListCursor, _: Range<usize>) -> Self::Slices<'a> {}
        }
    };
}

list_term!(Items, Read, &'a [L::Item], read);
list_term!(ItemsMut, Write, ListMut<'a, L::Item>, ListMut::new);

/// # Safety
/// The pool has this slot and holds `T`s, and nothing writes the list while the pool is borrowed.
#[inline(always)]
unsafe fn read<T>(pool: &ListPool, slot: usize) -> &[T] {
    // SAFETY: the caller's promise.
    unsafe {
        let header = pool.header(slot).read();
        std::slice::from_raw_parts(pool.first(header, size_of::<T>()), header.len as usize)
    }
}

impl<Held: Fetch> Entities<'_, Held> {
    /// The items of one entity's list.
    #[inline]
    pub fn items<L: ListComponent>(&self, entity: Entity) -> Result<&[L::Item], Missing> {
        let clashes = const { Held::ACCESS.conflict(Access::Read(L::ID)).is_some() };
        self.check_list(entity, clashes.then_some(L::ID))?;
        // SAFETY: the entity has a slot, `Held` does not write its list, and `self` is shared.
        Ok(unsafe {
            read(&self.registry.lists[self.registry.index.side_table_of::<L>()], entity.index())
        })
    }

    /// One entity's list, to change.
    #[inline]
    pub fn items_mut<L: ListComponent>(
        &mut self,
        entity: Entity,
    ) -> Result<ListMut<'_, L::Item>, Missing> {
        let clashes = const { Held::ACCESS.conflict(Access::Write(L::ID)).is_some() };
        self.check_list(entity, clashes.then_some(L::ID))?;
        // SAFETY: the entity has a slot, `Held` does not touch its list, and `self` is borrowed exclusively.
        Ok(unsafe {
            ListMut::new(
                &self.registry.lists[self.registry.index.side_table_of::<L>()],
                entity.index(),
            )
        })
    }
}

impl Commands<'_> {
    /// The list of an entity that has been spawned in this tick, which [`Entities`] cannot reach until the next.
    pub fn items_mut<L: ListComponent>(
        &mut self,
        spawned: Entity,
    ) -> Result<ListMut<'_, L::Item>, Fault> {
        let registry = self.registry;
        let (table, row) = self.pending.locate(registry, spawned).ok_or(Missing::Stale(spawned))?;
        if row < registry.tables[table].len {
            let why =
                "it was not spawned in this tick, so reach its list with `entities.items_mut`";
            return Err(Fault::About(spawned, why));
        }
        // SAFETY: the entity has a slot, no query can see it yet, and `self` is borrowed exclusively.
        Ok(unsafe {
            ListMut::new(&registry.lists[registry.index.side_table_of::<L>()], spawned.index())
        })
    }
}
