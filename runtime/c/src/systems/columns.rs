//! The components that a function of the host's asks for.

use std::ffi::c_void;
use std::ops::Range;
use std::ptr::null_mut;

use precast::{Entities, Entity};
use precast_core::storage::MOST_COLUMNS;

use crate::ffi::arguments::c_slice;
use crate::ffi::layouts::Layouts;
use crate::ffi::status::{Failed, invalid};

/// Added to a component with `|`, it promises that a system only reads the column. Checkpoints and hashes then pass it over.
pub const PRECAST_READ_ONLY: u32 = 0x8000_0000;

#[derive(Clone, Copy)]
pub struct Columns {
    components: [usize; MOST_COLUMNS],
    count: usize,
    /// A bit for each that may be written.
    written: u16,
}

impl Columns {
    /// # Safety
    /// As for `c_slice`.
    pub unsafe fn new(layouts: &Layouts, asked: *const u32, count: usize) -> Result<Self, Failed> {
        if count > MOST_COLUMNS {
            return Err(invalid(format_args!("a system has at most {MOST_COLUMNS} components")));
        }
        let mut columns = Self { components: [0; _], count, written: 0 };
        // SAFETY: the caller's promise.
        for (at, &number) in unsafe { c_slice(asked, count, "components") }?.iter().enumerate() {
            let component = layouts.component(number & !PRECAST_READ_ONLY)?;
            let model = &layouts.model.components()[component];
            if model.sparse {
                let why = match model.is_list() {
                    true => "is a list, and has no column; use `precast_tick_list`",
                    false => "is sparse, and has no column; use `precast_tick_get`",
                };
                return Err(invalid(format_args!("`{}` {why}", model.record.name.id)));
            }
            columns.components[at] = component;
            columns.written |= u16::from(number & PRECAST_READ_ONLY == 0) << at;
        }
        Ok(columns)
    }

    /// For a function that is given one entity's values.
    ///
    /// # Safety
    /// As for `new`.
    pub unsafe fn of_rows(
        layouts: &Layouts,
        asked: *const u32,
        count: usize,
    ) -> Result<Self, Failed> {
        if count == 0 {
            return Err(invalid("a body or a point needs a component to be made from"));
        }
        // SAFETY: the caller's promise.
        unsafe { Self::new(layouts, asked, count) }
    }

    pub fn read_only(self) -> Self {
        Self { written: 0, ..self }
    }

    #[inline]
    pub fn components(&self) -> &[usize] {
        &self.components[..self.count]
    }

    /// Each that may be written, with its position.
    #[inline]
    fn written(&self) -> impl Iterator<Item = (usize, usize)> {
        self.components().iter().copied().enumerate().filter(|(at, _)| self.written >> at & 1 == 1)
    }

    /// Whether a loop over these may write a component of this entity.
    #[inline]
    pub fn writes(&self, entities: &Entities<'_>, entity: Entity, component: usize) -> bool {
        self.written().any(|(_, it)| it == component)
            && self.components().iter().all(|&it| entities.value(entity, it).is_some())
    }

    /// Gives `work` a pointer into each column of a table that has them all, and then clears the padding of what it
    /// may have written.
    ///
    /// # Safety
    /// The rows are in use, and nothing else is reading or writing those of the columns that may be written.
    #[inline]
    pub unsafe fn lend<R>(
        &self,
        (entities, layouts): (&Entities<'_>, &Layouts),
        (table, rows): (usize, Range<usize>),
        work: impl FnOnce(&[*mut c_void; MOST_COLUMNS]) -> R,
    ) -> R {
        let mut starts = [null_mut::<c_void>(); MOST_COLUMNS];
        for (at, &component) in self.components().iter().enumerate() {
            let column = entities.column(table, component, self.written >> at & 1 == 1);
            let column = column.expect("the table has each component").as_ptr();
            starts[at] =
                column.wrapping_add(rows.start * layouts.components[component].size()).cast();
        }
        let result = work(&starts);
        for (at, component) in self.written() {
            let padding = &layouts.components[component];
            let len = rows.len() * padding.size();
            // SAFETY: the caller's promise.
            padding.clear(unsafe { std::slice::from_raw_parts_mut(starts[at].cast(), len) });
        }
        result
    }
}
