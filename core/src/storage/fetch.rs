//! The things that a query can ask for.
#![allow(unsafe_code)]

use std::marker::PhantomData;
use std::ops::Range;

use super::access::Access;
use super::cursor::ColumnCursor;
use super::index::ComponentPtr;
use super::registry::Registry;
use super::slots::Slot;
use crate::catalog::kind::Kind;
use crate::memory::bits::bit;
use crate::schema::plain::{Component, Entity};

/// What a query asks for: `&T`, `&mut T`, [`Entity`], `Option<_>`, the filters [`With`],
/// [`Without`] and [`OfKind`], a list's [`Items`](super::Items) or [`ItemsMut`](super::ItemsMut), or a tuple of these.
///
/// # Safety
/// `ACCESS` lists all that is borrowed. Only this crate can name the types to implement it.
#[diagnostic::on_unimplemented(
    message = "a query cannot ask for `{Self}`",
    note = "ask for `&T` or `&mut T` of a component, `Entity`, `Option<_>`, `With<T>`, `Without<T>`, `OfKind<K>`, `Items<L>`, `ItemsMut<L>`, or a tuple"
)]
pub unsafe trait Fetch {
    /// What it gives for one entity.
    type Item<'a>;
    /// What it gives for a run of rows.
    type Slices<'a>;
    /// Where its components lie, found once for each query. Each method must be given those of its own registry.
    #[doc(hidden)]
    type Ids: Copy + Send + Sync;
    /// Pointers into one table.
    #[doc(hidden)]
    type Cursor: Copy + Default;
    #[doc(hidden)]
    const ACCESS: Access;
    /// Whether it involves a sparse component, so that rows of one table differ.
    #[doc(hidden)]
    const SPARSE: bool;
    /// Whether it matches only rows that have some sparse component, which may be few.
    #[doc(hidden)]
    const RARE: bool = false;
    /// Whether it reads or writes a list, which lies in no column.
    #[doc(hidden)]
    const LISTS: bool = false;

    #[doc(hidden)]
    fn ids(registry: &Registry) -> Self::Ids;

    /// Visits each component whose marks tell that a row's item, or whether it matches, may have changed.
    #[doc(hidden)]
    fn components(_: &Registry, _visit: &mut dyn FnMut(usize)) {}

    /// Which of 64 tables can have a row that matches. `word` must cover a table.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn tables(_: Self::Ids, _word: usize) -> u64 {
        u64::MAX
    }

    /// Which of 64 words of world rows can have a row that matches. `index` must cover a world row.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn summary(_: Self::Ids, _index: usize) -> u64 {
        u64::MAX
    }

    /// The table must exist, and be among `tables`.
    #[doc(hidden)]
    unsafe fn cursor(ids: Self::Ids, registry: &Registry, table: usize) -> Self::Cursor;

    /// The table's length, if the cursor has it at hand.
    #[doc(hidden)]
    #[inline(always)]
    fn len(_: Self::Cursor) -> Option<usize> {
        None
    }

    /// Which of 64 rows match. `word` must cover a committed row.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mask(_: Self::Cursor, _word: usize) -> u64 {
        u64::MAX
    }

    /// Asks for the cache lines of a block of rows, which need not exist.
    #[doc(hidden)]
    #[inline(always)]
    fn prefetch(_: Self::Cursor, _row: usize) {}

    /// Marks each dense column that it writes, whole.
    #[doc(hidden)]
    #[inline(always)]
    unsafe fn mark_columns(_: Self::Cursor) {}

    /// The row must be committed and match, and the caller must hold `ACCESS` to it for `'a`. `IS_MARKED` says that
    /// `mark_columns` has been called.
    #[doc(hidden)]
    unsafe fn item<'a, const IS_MARKED: bool>(cursor: Self::Cursor, row: usize) -> Self::Item<'a>;

    /// As `item`, for each of the rows.
    #[doc(hidden)]
    unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a>;
}

/// Whether a table, which must exist, can have a row that matches.
#[inline(always)]
pub(super) unsafe fn can_match<Q: Fetch>(ids: Q::Ids, table: usize) -> bool {
    let (word, bit) = bit(table);
    // SAFETY: the caller's promise.
    unsafe { Q::tables(ids, word) & bit != 0 }
}

/// Whether a committed row matches.
#[inline(always)]
pub(super) unsafe fn matches<Q: Fetch>(cursor: Q::Cursor, row: usize) -> bool {
    let (word, bit) = bit(row);
    // SAFETY: the caller says that the row is committed.
    !Q::SPARSE || unsafe { Q::mask(cursor, word) } & bit != 0
}

/// The items that every term which needs a component shares.
macro_rules! needs_component {
    ($access:expr, reads: $reads:literal) => {
        type Ids = ComponentPtr;
        type Cursor = ColumnCursor;
        const ACCESS: Access = $access;
        const SPARSE: bool = T::SPARSE;
        const RARE: bool = T::SPARSE;

        #[inline(always)]
        fn ids(registry: &Registry) -> ComponentPtr {
            ComponentPtr::of::<T>(registry.index.types())
        }
        fn components(registry: &Registry, visit: &mut dyn FnMut(usize)) {
            if $reads | T::SPARSE {
                visit(registry.model.component_of::<T>());
            }
        }
        #[inline(always)]
        unsafe fn tables(component: ComponentPtr, word: usize) -> u64 {
            // SAFETY: the caller's promise.
            if T::SPARSE { u64::MAX } else { unsafe { component.word(word) } }
        }
        #[inline(always)]
        unsafe fn summary(component: ComponentPtr, index: usize) -> u64 {
            // SAFETY: the caller's promise.
            if T::SPARSE { unsafe { component.word(index) } } else { u64::MAX }
        }
        #[inline(always)]
        unsafe fn cursor(
            component: ComponentPtr,
            registry: &Registry,
            table: usize,
        ) -> ColumnCursor {
            // SAFETY: the caller's promise.
            unsafe { ColumnCursor::new::<T>(component, registry, table) }
        }
        #[inline(always)]
        fn len(cursor: ColumnCursor) -> Option<usize> {
            (!T::SPARSE).then_some(cursor.len as usize)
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
        unsafe fn item<'a, const IS_MARKED: bool>(_: Self::Cursor, _: usize) -> Self::Item<'a> {}
        #[inline(always)]
        unsafe fn slices<'a>(_: Self::Cursor, _: Range<usize>) -> Self::Slices<'a> {}
    };
}

// SAFETY: it reads `T`, and says so.
unsafe impl<T: Component> Fetch for &T {
    type Item<'a> = &'a T;
    type Slices<'a> = &'a [T];
    needs_component!(Access::Read(T::ID), reads: true);

    #[inline(always)]
    fn prefetch(cursor: ColumnCursor, row: usize) {
        cursor.prefetch::<T>(row);
    }
    #[inline(always)]
    unsafe fn item<'a, const IS_MARKED: bool>(cursor: ColumnCursor, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe { cursor.get(row) }
    }
    #[inline(always)]
    unsafe fn slices<'a>(cursor: ColumnCursor, rows: Range<usize>) -> &'a [T] {
        // SAFETY: the caller's promise.
        unsafe { cursor.slice(rows) }
    }
}

// SAFETY: it writes `T`, and says so.
unsafe impl<T: Component> Fetch for &mut T {
    type Item<'a> = &'a mut T;
    type Slices<'a> = &'a mut [T];
    needs_component!(Access::Write(T::ID), reads: true);

    #[inline(always)]
    fn prefetch(cursor: ColumnCursor, row: usize) {
        cursor.prefetch::<T>(row);
    }
    #[inline(always)]
    unsafe fn mark_columns(cursor: ColumnCursor) {
        // SAFETY: the caller's promise.
        unsafe { cursor.mark_column::<T>() };
    }
    #[inline(always)]
    unsafe fn item<'a, const IS_MARKED: bool>(cursor: ColumnCursor, row: usize) -> Self::Item<'a> {
        // SAFETY: the caller's promise.
        unsafe { cursor.get_mut::<T, IS_MARKED>(row) }
    }
    #[inline(always)]
    unsafe fn slices<'a>(cursor: ColumnCursor, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: the caller's promise.
        unsafe { cursor.slice_mut(rows) }
    }
}

/// In a query, keeps the entities that have a `T`, without borrowing it.
pub struct With<T>(PhantomData<T>);

// SAFETY: it borrows nothing.
unsafe impl<T: Component> Fetch for With<T> {
    filter!();
    needs_component!(Access::NONE, reads: false);
}

/// In a query, keeps the entities that have no `T`.
pub struct Without<T>(PhantomData<T>);

// SAFETY: it borrows nothing.
unsafe impl<T: Component> Fetch for Without<T> {
    filter!();
    type Ids = ComponentPtr;
    type Cursor = Option<ColumnCursor>;
    const ACCESS: Access = Access::NONE;
    const SPARSE: bool = T::SPARSE;

    #[inline(always)]
    fn ids(registry: &Registry) -> ComponentPtr {
        <&T>::ids(registry)
    }
    fn components(registry: &Registry, visit: &mut dyn FnMut(usize)) {
        With::<T>::components(registry, visit);
    }
    #[inline(always)]
    unsafe fn tables(component: ComponentPtr, word: usize) -> u64 {
        // SAFETY: the caller's promise.
        if T::SPARSE { u64::MAX } else { !unsafe { component.word(word) } }
    }
    #[inline(always)]
    unsafe fn cursor(component: ComponentPtr, registry: &Registry, table: usize) -> Self::Cursor {
        // SAFETY: the caller's promise, and any table can have a sparse component.
        T::SPARSE.then(|| unsafe { <&T>::cursor(component, registry, table) })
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
    fn ids(registry: &Registry) -> usize {
        registry.model.kind_of::<K>()
    }
    #[inline(always)]
    unsafe fn tables(kind: usize, word: usize) -> u64 {
        u64::from(kind / 64 == word) << (kind % 64)
    }
    #[inline(always)]
    unsafe fn cursor(_: usize, _: &Registry, _: usize) {}
}

/// The handles of a run of rows: what [`Entity`] gives in a loop over slices, and what a batch spawns.
#[derive(Clone, Copy)]
pub struct EntitySlice<'a> {
    pub(super) table: usize,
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

/// One table's slot numbers, and the committed slots.
#[derive(Clone, Copy, Default)]
pub struct HandleCursor {
    table: usize,
    rows: *const u32,
    slots: *const Slot,
    used_slots: usize,
}

// SAFETY: it reads only what changes at commit.
unsafe impl Fetch for Entity {
    type Item<'a> = Entity;
    type Slices<'a> = EntitySlice<'a>;
    type Ids = ();
    type Cursor = HandleCursor;
    const ACCESS: Access = Access::NONE;
    const SPARSE: bool = false;

    #[inline(always)]
    fn ids(_: &Registry) {}
    #[inline(always)]
    unsafe fn cursor((): (), registry: &Registry, table: usize) -> Self::Cursor {
        // SAFETY: the caller says that the table exists.
        let rows = unsafe { registry.tables.get_unchecked(table) }.slots.start();
        HandleCursor { table, rows, slots: registry.slots.start(), used_slots: registry.used_slots }
    }
    #[inline(always)]
    unsafe fn item<'a, const IS_MARKED: bool>(
        HandleCursor { rows, slots, .. }: Self::Cursor,
        row: usize,
    ) -> Self::Item<'a> {
        // SAFETY: a committed row has a committed slot.
        unsafe {
            let slot = *rows.add(row);
            Entity { slot, generation: (*slots.add(slot as usize)).generation }
        }
    }
    #[inline(always)]
    unsafe fn slices<'a>(
        HandleCursor { table, rows: start, slots, used_slots }: Self::Cursor,
        rows: Range<usize>,
    ) -> EntitySlice<'a> {
        // SAFETY: the rows are committed, and commands write only past those and past these slots.
        unsafe {
            let rows = std::slice::from_raw_parts(start.add(rows.start), rows.end - rows.start);
            EntitySlice { table, rows, slots: std::slice::from_raw_parts(slots, used_slots) }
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
    const LISTS: bool = Q::LISTS;

    #[inline(always)]
    fn ids(registry: &Registry) -> Q::Ids {
        Q::ids(registry)
    }
    fn components(registry: &Registry, visit: &mut dyn FnMut(usize)) {
        Q::components(registry, visit);
    }
    #[inline(always)]
    unsafe fn cursor(ids: Q::Ids, registry: &Registry, table: usize) -> Self::Cursor {
        // SAFETY: the caller's promise, and the table is among `Q`'s.
        unsafe { can_match::<Q>(ids, table).then(|| Q::cursor(ids, registry, table)) }
    }
    #[inline(always)]
    unsafe fn mark_columns(cursor: Self::Cursor) {
        if let Some(cursor) = cursor {
            // SAFETY: the caller's promise.
            unsafe { Q::mark_columns(cursor) };
        }
    }
    #[inline(always)]
    unsafe fn item<'a, const IS_MARKED: bool>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
        let cursor = cursor?;
        // SAFETY: the caller's promise, and the row matches `Q`.
        unsafe { matches::<Q>(cursor, row).then(|| Q::item::<IS_MARKED>(cursor, row)) }
    }
    #[inline(always)]
    unsafe fn slices<'a>(cursor: Self::Cursor, rows: Range<usize>) -> Self::Slices<'a> {
        // SAFETY: the caller's promise. Slices are never sparse, so every row matches.
        cursor.map(|cursor| unsafe { Q::slices(cursor, rows) })
    }
}

macro_rules! tuples {
    ($(($($term:ident $at:tt),*))*) => {$(
        // The empty tuple uses none of its arguments.
        #[allow(unused_variables, unused_unsafe, clippy::unused_unit)]
        // SAFETY: it borrows what its terms do.
        unsafe impl<$($term: Fetch),*> Fetch for ($($term,)*) {
            type Item<'a> = ($($term::Item<'a>,)*);
            type Slices<'a> = ($($term::Slices<'a>,)*);
            type Ids = ($($term::Ids,)*);
            type Cursor = ($($term::Cursor,)*);
            const ACCESS: Access = Access::All(&[$($term::ACCESS),*]);
            const SPARSE: bool = false $(|| $term::SPARSE)*;
            const RARE: bool = false $(|| $term::RARE)*;
            const LISTS: bool = false $(|| $term::LISTS)*;

            #[inline(always)]
            fn ids(registry: &Registry) -> Self::Ids {
                ($($term::ids(registry),)*)
            }
            fn components(registry: &Registry, visit: &mut dyn FnMut(usize)) {
                $($term::components(registry, visit);)*
            }
            #[inline(always)]
            unsafe fn tables(ids: Self::Ids, word: usize) -> u64 {
                // SAFETY: the caller's promise covers each term.
                unsafe { u64::MAX $(& $term::tables(ids.$at, word))* }
            }
            #[inline(always)]
            unsafe fn summary(ids: Self::Ids, index: usize) -> u64 {
                // SAFETY: as above.
                unsafe { u64::MAX $(& $term::summary(ids.$at, index))* }
            }
            #[inline(always)]
            unsafe fn cursor(ids: Self::Ids, registry: &Registry, table: usize) -> Self::Cursor {
                // SAFETY: as above.
                unsafe { ($($term::cursor(ids.$at, registry, table),)*) }
            }
            #[inline(always)]
            unsafe fn mask(cursor: Self::Cursor, word: usize) -> u64 {
                // SAFETY: as above.
                unsafe { u64::MAX $(& $term::mask(cursor.$at, word))* }
            }
            #[inline(always)]
            fn len(cursor: Self::Cursor) -> Option<usize> {
                None $(.or($term::len(cursor.$at)))*
            }
            #[inline(always)]
            fn prefetch(cursor: Self::Cursor, row: usize) {
                $($term::prefetch(cursor.$at, row);)*
            }
            #[inline(always)]
            unsafe fn mark_columns(cursor: Self::Cursor) {
                // SAFETY: as above.
                unsafe { $($term::mark_columns(cursor.$at);)* }
            }
            #[inline(always)]
            unsafe fn item<'a, const IS_MARKED: bool>(cursor: Self::Cursor, row: usize) -> Self::Item<'a> {
                // SAFETY: as above.
                unsafe { ($($term::item::<IS_MARKED>(cursor.$at, row),)*) }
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
