//! The things that a query can ask for.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::Access;
use super::mask::bit;
use super::registry::Registry;
use super::slots::Slot;
use crate::catalog::kind::Kind;
use crate::determinism::simd::prefetch;
use crate::model::Model;
use crate::schema::plain::{Component, Entity};

/// What a query asks for: `&T`, `&mut T`, [`Entity`], `Option<_>`, the filters [`With`],
/// [`Without`] and [`OfKind`], or a tuple of these.
///
/// # Safety
/// `ACCESS` lists all that is borrowed. Only this crate can name the types to implement it.
#[diagnostic::on_unimplemented(
    message = "a query cannot ask for `{Self}`",
    note = "ask for `&T` or `&mut T` of a component, `Entity`, `Option<_>`, `With<T>`, `Without<T>`, `OfKind<K>`, or a tuple"
)]
pub unsafe trait Fetch {
    /// What it gives for one entity.
    type Item<'a>;
    /// What it gives for a run of rows.
    type Slices<'a>;
    /// The indices of its components, found once for each query.
    #[doc(hidden)]
    type Ids: Copy + Sync;
    /// Pointers into one table.
    #[doc(hidden)]
    type Cursor: Copy;
    #[doc(hidden)]
    const ACCESS: Access;
    /// Whether it involves a sparse component, so that rows of one table differ.
    #[doc(hidden)]
    const SPARSE: bool;

    #[doc(hidden)]
    fn ids(model: &Model) -> Self::Ids;

    /// `None` if no row of the table can match.
    #[doc(hidden)]
    fn cursor(ids: Self::Ids, registry: &Registry, table: usize) -> Option<Self::Cursor>;

    /// Which of 64 rows match. `word` must cover a committed row.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mask(_: Self::Cursor, _word: usize) -> u64 {
        u64::MAX
    }

    /// Asks for the cache lines of `BLOCK` rows, which need not exist.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_: Self::Cursor, _row: usize) {}

    /// The row must be committed and match, and the caller must hold `ACCESS` to it for `'a`.
    #[doc(hidden)]
    unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a>;

    /// As `item`, for each of the rows.
    #[doc(hidden)]
    unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a>;
}

/// The rows that a loop visits between prefetches.
pub(super) const BLOCK: usize = 128;

/// Whether a committed row matches.
#[inline(always)]
pub(super) unsafe fn matches<Q: Fetch>(cursor: Q::Cursor, row: usize) -> bool {
    let (word, bit) = bit(row);
    // SAFETY: the caller says that the row is committed.
    !Q::SPARSE || unsafe { Q::mask(cursor, word) } & bit != 0
}

/// One component's column in one table.
#[derive(Clone, Copy)]
pub struct ColumnCursor {
    data: *mut u8,
    present: *const u64,
}

impl ColumnCursor {
    #[inline(always)]
    fn find(component: usize, registry: &Registry, table: usize) -> Option<Self> {
        let ptr = &registry.columns_of(component)[table];
        (!ptr.data.is_null()).then_some(Self { data: ptr.data, present: ptr.present })
    }

    /// A loop may use only part of a wide component, so those are left to the hardware.
    #[inline(always)]
    fn prefetch<T>(self, row: usize) {
        if size_of::<T>() <= 32 {
            let start = self.data.wrapping_add(row * size_of::<T>());
            (0..BLOCK * size_of::<T>() / 64)
                .for_each(|line| prefetch(start.wrapping_add(64 * line)));
        }
    }

    #[inline(always)]
    unsafe fn mask<T: Component>(self, word: usize) -> u64 {
        // SAFETY: a sparse column has a bit for every row, and they change only at commit.
        if T::SPARSE { unsafe { *self.present.add(word) } } else { u64::MAX }
    }
}

/// The items that every term over one column shares.
macro_rules! over_column {
    ($access:expr) => {
        type Ids = usize;
        type Cursor = ColumnCursor;
        const ACCESS: Access = $access;
        const SPARSE: bool = T::SPARSE;

        #[inline(always)]
        fn ids(model: &Model) -> usize {
            model.component_of::<T>()
        }
        #[inline(always)]
        fn cursor(component: usize, registry: &Registry, table: usize) -> Option<ColumnCursor> {
            ColumnCursor::find(component, registry, table)
        }
        #[inline(always)]
        unsafe fn mask(cursor: ColumnCursor, word: usize) -> u64 {
            // SAFETY: the caller's promise.
            unsafe { cursor.mask::<T>(word) }
        }
    };
}

/// The items of a term that gives nothing.
macro_rules! filter {
    () => {
        type Item<'a> = ();
        type Slices<'a> = ();

        #[inline(always)]
        unsafe fn item<'a>(_: Self::Cursor, _: usize) -> Self::Item<'a> {}
        #[inline(always)]
        unsafe fn slices<'a>(_: Self::Cursor, _: Range<usize>) -> Self::Slices<'a> {}
    };
}

// SAFETY: it reads `T`, and says so.
unsafe impl<T: Component> Fetch for &T {
    type Item<'a> = &'a T;
    type Slices<'a> = &'a [T];
    over_column!(Access::Read(T::ID));

    #[inline(always)]
    fn prefetch(cursor: ColumnCursor, row: usize) {
        cursor.prefetch::<T>(row);
    }

    #[inline(always)]
    unsafe fn item<'a>(cursor: ColumnCursor, row: usize) -> &'a T {
        // SAFETY: the model binds this column to `T`; the rest is the caller's promise.
        unsafe { &*cursor.data.cast::<T>().add(row) }
    }
    #[inline(always)]
    unsafe fn slices<'a>(cursor: ColumnCursor, rows: Range<usize>) -> &'a [T] {
        // SAFETY: as for `item`.
        unsafe {
            std::slice::from_raw_parts(
                cursor.data.cast::<T>().add(rows.start),
                rows.end - rows.start,
            )
        }
    }
}

// SAFETY: it writes `T`, and says so.
unsafe impl<T: Component> Fetch for &mut T {
    type Item<'a> = &'a mut T;
    type Slices<'a> = &'a mut [T];
    over_column!(Access::Write(T::ID));

    #[inline(always)]
    fn prefetch(cursor: ColumnCursor, row: usize) {
        cursor.prefetch::<T>(row);
    }

    #[inline(always)]
    unsafe fn item<'a>(cursor: ColumnCursor, row: usize) -> &'a mut T {
        // SAFETY: the model binds this column to `T`; the rest is the caller's promise.
        unsafe { &mut *cursor.data.cast::<T>().add(row) }
    }
    #[inline(always)]
    unsafe fn slices<'a>(cursor: ColumnCursor, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: as for `item`.
        unsafe {
            std::slice::from_raw_parts_mut(
                cursor.data.cast::<T>().add(rows.start),
                rows.end - rows.start,
            )
        }
    }
}

/// In a query, keeps the entities that have a `T`, without borrowing it.
pub struct With<T>(PhantomData<T>);

// SAFETY: it borrows nothing.
unsafe impl<T: Component> Fetch for With<T> {
    filter!();
    over_column!(Access::NONE);
}

/// In a query, keeps the entities that have no `T`.
pub struct Without<T>(PhantomData<T>);

// SAFETY: it borrows nothing.
unsafe impl<T: Component> Fetch for Without<T> {
    filter!();
    type Ids = usize;
    type Cursor = Option<ColumnCursor>;
    const ACCESS: Access = Access::NONE;
    const SPARSE: bool = T::SPARSE;

    #[inline(always)]
    fn ids(model: &Model) -> usize {
        model.component_of::<T>()
    }
    #[inline(always)]
    fn cursor(component: usize, registry: &Registry, table: usize) -> Option<Self::Cursor> {
        Some(ColumnCursor::find(component, registry, table))
            .filter(|column| T::SPARSE || column.is_none())
    }
    #[inline(always)]
    unsafe fn mask(cursor: Self::Cursor, word: usize) -> u64 {
        // SAFETY: the caller's promise.
        !cursor.map_or(0, |column| unsafe { column.mask::<T>(word) })
    }
}

/// In a query, keeps the entities of kind `K`.
pub struct OfKind<K>(PhantomData<K>);

// SAFETY: it borrows nothing.
unsafe impl<K: Kind> Fetch for OfKind<K> {
    filter!();
    type Ids = usize;
    type Cursor = ();
    const ACCESS: Access = Access::NONE;
    const SPARSE: bool = false;

    #[inline(always)]
    fn ids(model: &Model) -> usize {
        model.kind_of::<K>()
    }
    #[inline(always)]
    fn cursor(kind: usize, _: &Registry, table: usize) -> Option<()> {
        (kind == table).then_some(())
    }
}

/// The handles of a run of rows: what [`Entity`] gives in a loop over slices, and what a batch spawns.
#[derive(Clone, Copy)]
pub struct EntitySlice<'a> {
    pub(super) rows: &'a [u32],
    pub(super) slots: &'a [Slot],
}

impl<'a> EntitySlice<'a> {
    /// The entity in this row of the run.
    ///
    /// # Panics
    /// If the run is shorter, as indexing the other slices would.
    #[inline(always)]
    pub fn at(self, row: usize) -> Entity {
        let slot = self.rows[row];
        Entity { slot, generation: self.slots[slot as usize].generation }
    }

    /// Every entity of the run.
    pub fn iter(self) -> impl ExactSizeIterator<Item = Entity> + 'a {
        (0..self.rows.len()).map(move |row| self.at(row))
    }
}

// SAFETY: it reads only what changes at commit.
unsafe impl Fetch for Entity {
    type Item<'a> = Entity;
    type Slices<'a> = EntitySlice<'a>;
    type Ids = ();
    type Cursor = (*const u32, *const [Slot]);
    const ACCESS: Access = Access::NONE;
    const SPARSE: bool = false;

    #[inline(always)]
    fn ids(_: &Model) {}
    #[inline(always)]
    fn cursor((): (), registry: &Registry, table: usize) -> Option<Self::Cursor> {
        Some((registry.tables[table].slots.start(), registry.committed_slots()))
    }
    #[inline(always)]
    unsafe fn item<'a>((rows, slots): Self::Cursor, row: usize) -> Self::Item<'a> {
        // SAFETY: a committed row has a committed slot.
        unsafe {
            let slot = *rows.add(row);
            Entity { slot, generation: (*slots.cast::<Slot>().add(slot as usize)).generation }
        }
    }
    #[inline(always)]
    unsafe fn slices<'a>((start, slots): Self::Cursor, rows: Range<usize>) -> EntitySlice<'a> {
        // SAFETY: the rows are committed, and commands write only past those and past these slots.
        unsafe {
            EntitySlice {
                rows: std::slice::from_raw_parts(start.add(rows.start), rows.end - rows.start),
                slots: &*slots,
            }
        }
    }
}

// SAFETY: it borrows what `Q` does, and only for rows that match `Q`.
unsafe impl<Q: Fetch> Fetch for Option<Q> {
    type Item<'a> = Option<Q::Item<'a>>;
    type Slices<'a> = Option<Q::Slices<'a>>;
    type Ids = Q::Ids;
    type Cursor = Option<Q::Cursor>;
    const ACCESS: Access = Q::ACCESS;
    const SPARSE: bool = Q::SPARSE;

    #[inline(always)]
    fn ids(model: &Model) -> Q::Ids {
        Q::ids(model)
    }
    #[inline(always)]
    fn cursor(ids: Q::Ids, registry: &Registry, table: usize) -> Option<Self::Cursor> {
        Some(Q::cursor(ids, registry, table))
    }
    #[inline(always)]
    unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise, and the row matches `Q`.
        cursor.and_then(|cursor| unsafe { matches::<Q>(cursor, row).then(|| Q::item(cursor, row)) })
    }
    #[inline(always)]
    unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise. Slices are never sparse, so every row matches.
        cursor.map(|cursor| unsafe { Q::slices(cursor, rows) })
    }
}

macro_rules! tuples {
    ($(($($term:ident $at:tt),*))*) => {$(
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it borrows what its terms do.
        unsafe impl<$($term: Fetch),*> Fetch for ($($term,)*) {
            type Item<'a> = ($($term::Item<'a>,)*);
            type Slices<'a> = ($($term::Slices<'a>,)*);
            type Ids = ($($term::Ids,)*);
            type Cursor = ($($term::Cursor,)*);
            const ACCESS: Access = Access::All(&[$($term::ACCESS),*]);
            const SPARSE: bool = false $(|| $term::SPARSE)*;

            #[inline(always)]
            fn ids(model: &Model) -> Self::Ids {
                ($($term::ids(model),)*)
            }
            #[inline(always)]
            fn cursor(ids: Self::Ids, registry: &Registry, table: usize) -> Option<Self::Cursor> {
                Some(($($term::cursor(ids.$at, registry, table)?,)*))
            }
            #[inline(always)]
            fn prefetch(cursor: Self::Cursor, row: usize) {
                $($term::prefetch(cursor.$at, row);)*
            }
            #[inline(always)]
            unsafe fn mask(cursor: Self::Cursor, word: usize) -> u64 {
                // SAFETY: the caller's promise covers each term.
                unsafe { u64::MAX $(& $term::mask(cursor.$at, word))* }
            }
            #[inline(always)]
            unsafe fn item<'a>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
                // SAFETY: as above.
                unsafe { ($($term::item(cursor.$at, row),)*) }
            }
            #[inline(always)]
            unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a> {
                // SAFETY: as above.
                unsafe { ($($term::slices(cursor.$at, rows.clone()),)*) }
            }
        }
    )*};
}

tuples! {
    ()
    (A 0)
    (A 0, B 1)
    (A 0, B 1, C 2)
    (A 0, B 1, C 2, D 3)
    (A 0, B 1, C 2, D 3, E 4)
    (A 0, B 1, C 2, D 3, E 4, F 5)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8)
    (A 0, B 1, C 2, D 3, E 4, F 5, G 6, H 7, I 8, J 9)
}
