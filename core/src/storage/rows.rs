//! Reads and writes whole rows, as a kind's struct.
#![allow(unsafe_code)]

use std::ops::Range;

use super::column::Column;
use crate::catalog::Catalog;
use crate::catalog::kind::{FieldVisitor, Kind};
use crate::fault::Fault;
use crate::schema::plain::{Component, bytes_of, read_valid};

/// A table's columns. The addresses of the first few are read once, since the compiler cannot tell that writing a row
/// leaves them alone.
#[derive(Clone, Copy)]
pub(super) struct Columns<'a> {
    starts: [*mut u8; 8],
    all: &'a [Column],
}

impl<'a> Columns<'a> {
    #[inline(always)]
    pub fn new(all: &'a [Column]) -> Self {
        let start =
            |at: usize| all.get(at).map_or(std::ptr::null_mut(), |column| column.bytes.start());
        let starts =
            [start(0), start(1), start(2), start(3), start(4), start(5), start(6), start(7)];
        Self { starts, all }
    }

    /// Copies a kind's fields to a row if `WRITE`, and otherwise from it.
    ///
    /// # Safety
    /// These are the columns of `K`'s table, the row is within its capacity, and nothing borrows it.
    #[inline(always)]
    pub unsafe fn copy_row<K: Kind, const WRITE: bool>(self, components: &mut K, row: usize) {
        struct RowCopier<'a, const WRITE: bool>(Columns<'a>, usize);

        impl<const WRITE: bool> FieldVisitor for RowCopier<'_, WRITE> {
            #[inline(always)]
            fn field<T: Component>(&mut self, position: usize, value: &mut T) {
                let Self(Columns { starts, all }, row) = *self;
                let start =
                    starts.get(position).copied().unwrap_or_else(|| all[position].bytes.start());
                // SAFETY: `Kind` visits its fields in the order of its table's columns.
                let stored = unsafe { &mut *start.cast::<T>().add(row) };
                if WRITE { *stored = *value } else { *value = *stored }
            }
        }
        components.visit(&mut RowCopier::<WRITE>(self, row));
    }
}

/// A kind whose components lie end to end in `bytes`.
///
/// # Safety
/// Each is a value of its component.
pub(super) unsafe fn read_kind<K: Kind>(bytes: &[u8]) -> K {
    struct FieldReader<'a>(&'a [u8]);

    impl FieldVisitor for FieldReader<'_> {
        #[inline(always)]
        fn field<T: Component>(&mut self, _: usize, value: &mut T) {
            // SAFETY: the promise made to `read_kind`.
            *value = unsafe { read_valid(self.0) };
            self.0 = &self.0[size_of::<T>()..];
        }
    }
    // SAFETY: a kind is made of plain data, for which zeros are valid.
    let mut components: K = unsafe { std::mem::zeroed() };
    components.visit(&mut FieldReader(bytes));
    components
}

/// The reverse of `read_kind`.
pub(super) fn write_kind<K: Kind>(mut components: K, bytes: &mut [u8]) {
    struct FieldWriter<'a>(&'a mut [u8]);

    impl FieldVisitor for FieldWriter<'_> {
        fn field<T: Component>(&mut self, _: usize, value: &mut T) {
            self.0
                .split_off_mut(..size_of::<T>())
                .into_iter()
                .for_each(|it| it.copy_from_slice(bytes_of(value)));
        }
    }
    components.visit(&mut FieldWriter(bytes));
}

/// Completes each of `batch` by its recipe and writes it to the next of `rows`. Returns the row after the last.
///
/// # Safety
/// As for `copy_row`, for each of the rows.
#[inline(always)]
pub(super) unsafe fn write_rows<K: Kind>(
    columns: &[Column],
    rows: Range<usize>,
    batch: impl Iterator<Item = K>,
    catalog: &Catalog,
) -> Result<usize, Fault> {
    let columns = Columns::new(columns);
    let mut end = rows.start;
    for (row, mut components) in rows.zip(batch) {
        if let Some(recipe) = K::RECIPE {
            recipe(&mut components, catalog)?;
        }
        // SAFETY: the caller's promise.
        unsafe { columns.copy_row::<K, true>(&mut components, row) };
        end = row + 1;
    }
    Ok(end)
}
