//! The entities of one kind: a column for each dense component, and the slot of each row.

use std::ops::Range;

use super::column::Column;
use super::digests::Digests;
use super::previous_values::PreviousValues;
use super::recipes::Recipe;
use crate::memory::Tracked;

pub(super) struct Table {
    /// The number of committed rows.
    pub len: usize,
    /// The world row of its first row, which is a multiple of 64. `sparse.rs` explains world rows.
    pub first_row: usize,
    pub capacity: usize,
    /// The slot of each row, then the table's free slots.
    pub slots: Tracked<u32>,
    /// The digests of its rows' handles.
    pub handle_digests: Digests,
    /// The dense components, in the order of the kind's fields.
    pub columns: Vec<Column>,
    /// `None` if none of its components is interpolated.
    pub previous: Option<PreviousValues>,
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

    /// The words of a sparse component's bits that cover some of its rows, which start at a multiple of 64.
    #[inline(always)]
    pub fn world_words(&self, rows: Range<usize>) -> Range<usize> {
        (self.first_row + rows.start) / 64..(self.first_row + rows.end).div_ceil(64)
    }

    /// Marks rows that have come into use or gone out of it.
    pub fn mark_rows(&mut self, rows: Range<usize>) {
        self.slots.marks.mark_range(rows.clone());
        self.columns.iter_mut().for_each(|column| column.bytes.marks.mark_range(rows.clone()));
        self.previous.iter_mut().for_each(|previous| previous.is_complete = false);
    }
}
