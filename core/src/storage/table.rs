//! The entities of one kind: a column for each component, and the slot of each row.
#![allow(unsafe_code)]

use super::column::{Column, SparseColumn};
use super::mask::bit;
use super::recipes::Recipe;
use crate::fault::OutOfMemory;
use crate::memory::{Buffer, try_collect};

pub(super) struct Table {
    /// The number of committed rows.
    pub len: usize,
    pub capacity: usize,
    /// The slot of each row, then the table's free slots.
    pub slots: Buffer<u32>,
    /// The dense components, in the order of the kind's fields.
    pub columns: Vec<Column>,
    /// A column for each sparse component of the game.
    pub sparse: Vec<SparseColumn>,
    /// Interpolated components as they were before the last tick. A row that is new has none.
    pub previous: Vec<SparseColumn>,
    /// Whether queries that write pass over it while the world is paused.
    pub obeys_pause: bool,
    pub recipe: Option<Recipe>,
    /// Whether it is for a set of components that a placed level may bring.
    pub is_spare: bool,
}

impl Table {
    /// The column of a dense component.
    #[inline]
    pub fn column(&self, component: usize) -> Option<&Column> {
        self.columns.iter().find(|column| column.component == component)
    }

    /// The column that holds a row's component, dense or sparse, if the row has it.
    pub fn column_of_row(&self, row: usize, component: usize) -> Option<&Column> {
        self.column(component).or_else(|| {
            let sparse = self.sparse.iter().find(|sparse| sparse.column.component == component)?;
            sparse.has(row).then_some(&sparse.column)
        })
    }

    /// Copies each interpolated component to its previous values.
    #[inline]
    pub fn record_previous(&mut self) {
        for SparseColumn { column: previous, present } in &mut self.previous {
            let current = self.columns.iter().find(|own| own.component == previous.component);
            let Some(current) = current else { continue };
            let bytes = ..self.len * current.size;
            previous.bytes[bytes].copy_from_slice(&current.bytes[bytes]);
            let (words, last) = bit(self.len);
            present[..words].fill(u64::MAX);
            present.get_mut(words).into_iter().for_each(|word| *word = last - 1);
        }
    }
}

/// Where one component lies in one table: all that a lookup or a query needs, in one place.
#[derive(Clone, Copy)]
pub(super) struct ColumnPtr {
    /// Null if the table lacks the component.
    pub data: *mut u8,
    pub present: *const u64,
    /// The table's length, or 0 if it lacks the component.
    pub len: usize,
}

// SAFETY: it points into its own store, and only `entities.rs` and `fetch.rs` follow it, while they hold the borrow
// that an `Entities` or a `Query` stands for.
unsafe impl Send for ColumnPtr {}
// SAFETY: as above.
unsafe impl Sync for ColumnPtr {}

impl ColumnPtr {
    pub fn of_tables(tables: &[Table], components: usize) -> Result<Vec<Self>, OutOfMemory> {
        let absent = Self { data: std::ptr::null_mut(), present: std::ptr::null(), len: 0 };
        let mut column_ptrs =
            try_collect(std::iter::repeat_n(absent, components.saturating_mul(tables.len())))?;
        for (index, table) in tables.iter().enumerate() {
            let mut set = |column: &Column, present| {
                column_ptrs[column.component * tables.len() + index] =
                    Self { data: column.bytes.start(), present, len: 0 };
            };
            table.columns.iter().for_each(|column| set(column, absent.present));
            table.sparse.iter().for_each(|sparse| set(&sparse.column, sparse.present.start()));
        }
        Ok(column_ptrs)
    }
}
