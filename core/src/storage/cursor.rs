//! Typed access to one component in one table. Every `&mut` of a committed value comes from here, with its mark.
#![allow(unsafe_code)]

use std::ops::Range;
use std::ptr::{NonNull, null};

use super::index::{ColumnPtr, ComponentPtr};
use super::registry::Registry;
use super::slots::{Packing, Slot};
use super::sparse::place_in_pool;
use crate::determinism::simd::prefetch;
use crate::memory::bits::bit;
use crate::memory::marks::{Marker, Reader, piece_shift};
use crate::schema::plain::{Component, bytes_of};

/// The rows that a loop visits between prefetches.
pub(super) const BLOCK: usize = 128;

/// One component in one table. Each method must be given the type that it was made for.
#[derive(Clone, Copy, Default)]
pub struct ColumnCursor {
    data: *mut u8,
    marker: Marker,
    /// For a sparse component, its set's bits and directory from the table's first row on.
    present: *const u64,
    directory: *const u32,
    /// For a dense component, the table's length.
    pub(super) len: u32,
}

impl ColumnCursor {
    /// # Safety
    /// `component` is `T`'s in this registry, and the table exists. If `T` is dense, the table has it.
    #[inline(always)]
    pub(super) unsafe fn new<T: Component>(
        component: ComponentPtr,
        registry: &Registry,
        table: usize,
    ) -> Self {
        // SAFETY: the caller's promise. A set has bits and a directory for every row of every table.
        unsafe {
            if !T::SPARSE {
                return Self::dense(component.column(table as u32));
            }
            let set = registry.sparse.get_unchecked(component.set());
            let first_row = registry.tables.get_unchecked(table).first_row;
            Self {
                data: set.values.bytes.start(),
                marker: set.values.bytes.marks.marker(),
                present: set.present.start().add(first_row / 64),
                directory: set.directory.start().add(first_row >> shift::<T>()),
                len: 0,
            }
        }
    }

    #[inline(always)]
    fn dense(ColumnPtr { data, marker, len, .. }: ColumnPtr) -> Self {
        Self { data, marker, present: null(), directory: null(), len }
    }

    /// The cursor and the row of a location, if that is a committed row which has a `T`.
    ///
    /// # Safety
    /// `component` is `T`'s in this registry, and the location is in one of its tables.
    #[inline(always)]
    pub(super) unsafe fn at<T: Component>(
        component: ComponentPtr,
        registry: &Registry,
        packing: Packing,
        location: u32,
    ) -> Option<(Self, usize)> {
        // SAFETY: the caller's promise, and the bit is read only for a committed row.
        unsafe {
            if !T::SPARSE {
                return Self::in_column(component.column(location), packing, location);
            }
            let (table, row) = packing.unpack(location);
            let cursor = Self::new::<T>(component, registry, table);
            let (word, bit) = bit(row);
            let has =
                row < registry.tables.get_unchecked(table).len && cursor.mask::<T>(word) & bit != 0;
            has.then_some((cursor, row))
        }
    }

    /// As `at`, given the entry of a dense component for the location's table.
    #[inline(always)]
    fn in_column(column: ColumnPtr, packing: Packing, location: u32) -> Option<(Self, usize)> {
        // The row does not wait for the entry, so the two are worked out side by side.
        let (table, row) = packing.unpack(location);
        (table as u32 == column.table && row < column.len as usize)
            .then_some((Self::dense(column), row))
    }

    /// As `in_column`, for the slot of a handle with this generation. It takes fewer steps, but each waits for the entry.
    #[inline(always)]
    pub(super) fn in_only_column(
        column: ColumnPtr,
        packing: Packing,
        generation: u32,
        slot: Slot,
    ) -> Option<(Self, usize)> {
        let row = packing.row_of(column.table, generation, slot);
        (row < column.len.into()).then_some((Self::dense(column), row as usize))
    }

    /// Which of 64 rows have the component. `word` must cover a committed row.
    #[inline(always)]
    pub(super) unsafe fn mask<T: Component>(self, word: usize) -> u64 {
        // SAFETY: a set has a bit for every row, and they change only at commit.
        if T::SPARSE { unsafe { *self.present.add(word) } } else { u64::MAX }
    }

    /// A loop may use only part of a wide component, so those are left to the hardware.
    #[inline(always)]
    pub(super) fn prefetch<T>(self, row: usize) {
        if size_of::<T>() <= 32 {
            let start = self.data.wrapping_add(row * size_of::<T>());
            (0..BLOCK * size_of::<T>() / 64)
                .for_each(|line| prefetch(start.wrapping_add(64 * line)));
        }
    }

    /// Where among the column's or the pool's values a row's lies. The row must have the component.
    #[inline(always)]
    unsafe fn place<T: Component>(self, row: usize) -> usize {
        if !T::SPARSE {
            return row;
        }
        // SAFETY: the caller's promise, and such a row has a block.
        place_in_pool(unsafe { *self.directory.add(row >> shift::<T>()) }, row, shift::<T>())
    }

    /// The place must be within the column or the pool.
    #[inline(always)]
    unsafe fn address<T>(self, place: usize) -> NonNull<T> {
        // SAFETY: the caller's promise. Saying that it is not null spares a loop a test of each `Option<&T>`.
        unsafe {
            let address = self.data.cast::<T>().add(place);
            std::hint::assert_unchecked(!address.is_null());
            NonNull::new_unchecked(address)
        }
    }

    /// The row must be committed and have the component, and nothing may write it for `'a`.
    #[inline(always)]
    pub(super) unsafe fn get<'a, T: Component>(self, row: usize) -> &'a T {
        // SAFETY: the caller's promise, and the model binds these bytes to `T`.
        unsafe { self.address::<T>(self.place::<T>(row)).as_ref() }
    }

    /// Marks a dense column as written whole. A sparse component's values are always marked one by one.
    #[inline(always)]
    pub(super) unsafe fn mark_column<T: Component>(self) {
        if !T::SPARSE {
            // SAFETY: the caller has the store borrowed.
            unsafe { self.marker.mark_all() };
        }
    }

    /// As `get`, and nothing else may borrow it. `IS_MARKED` says that `mark_column` has been called.
    #[inline(always)]
    pub(super) unsafe fn get_mut<'a, T: Component, const IS_MARKED: bool>(
        self,
        row: usize,
    ) -> &'a mut T {
        // SAFETY: the caller's promise, and the model binds these bytes to `T`.
        unsafe {
            let place = self.place::<T>(row);
            if T::SPARSE || !IS_MARKED {
                self.marker.mark_piece(place >> shift::<T>());
            }
            self.address::<T>(place).as_mut()
        }
    }

    /// Whether any reader but `own` would miss a write that is not marked.
    #[inline(always)]
    pub(super) unsafe fn needs_marks<T: Component>(self, own: Reader) -> bool {
        // SAFETY: the caller has the store borrowed.
        T::SPARSE || !unsafe { self.marker.are_all_marked_except(own) }
    }

    /// As `get_mut`, to replace the value. It is marked only if it `needs_marks` and its bytes change.
    #[inline(always)]
    pub(super) unsafe fn set<T: Component>(self, row: usize, value: T, needs_marks: bool) {
        // SAFETY: as for `get_mut`.
        unsafe {
            let place = self.place::<T>(row);
            let old = self.address::<T>(place).replace(value);
            // Comparing wider words would wait for the value's own stores to reach the cache.
            let (old_words, old_rest) = bytes_of(&old).as_chunks::<4>();
            let (new_words, new_rest) = bytes_of(&value).as_chunks::<4>();
            let differs = || {
                old_words.iter().zip(new_words).any(|(old, new)| old != new) || old_rest != new_rest
            };
            if needs_marks && differs() {
                self.marker.mark_piece(place >> shift::<T>());
            }
        }
    }

    /// As `get`, for each of some rows of a dense component.
    #[inline(always)]
    pub(super) unsafe fn slice<'a, T: Component>(self, rows: Range<usize>) -> &'a [T] {
        // SAFETY: as for `get`.
        unsafe {
            std::slice::from_raw_parts(self.data.cast::<T>().add(rows.start), rows.end - rows.start)
        }
    }

    /// As `get_mut`, for each of some rows of a dense component.
    #[inline(always)]
    pub(super) unsafe fn slice_mut<'a, T: Component>(self, rows: Range<usize>) -> &'a mut [T] {
        // SAFETY: as for `get_mut`.
        unsafe {
            self.mark_column::<T>();
            std::slice::from_raw_parts_mut(
                self.data.cast::<T>().add(rows.start),
                rows.end - rows.start,
            )
        }
    }
}

#[inline(always)]
const fn shift<T>() -> u32 {
    const { piece_shift(size_of::<T>()) }
}
