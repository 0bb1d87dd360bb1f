//! Finds the tables that have a component, and its column in each, with no search.
//!
//! A component has a bit for each table, which queries intersect. Its columns are in a list of their own, at the low
//! bits of their tables' numbers, with as few bits as keep them apart. So a lookup is one mask and one load. A
//! component in k scattered tables has about k² / 2 entries, and never more than there are tables.
#![allow(unsafe_code)]

use bytemuck::Zeroable;

use super::sparse::SparseSet;
use super::table::Table;
use crate::fault::OutOfMemory;
use crate::memory::bits::bit;
use crate::memory::marks::Marker;
use crate::memory::type_map::{TypeMap, TypeTable};
use crate::memory::{Buffer, Carver, Zone, try_collect, try_push};
use crate::model::{ComponentModel, Model, undeclared};
use crate::schema::plain::Component;
use crate::schema::plain::layout::Message;

/// Where one dense component lies in one table: all that a lookup or a query needs, in half a cache line.
#[derive(Clone, Copy, Zeroable)]
pub(super) struct ColumnPtr {
    pub data: *mut u8,
    pub marker: Marker,
    pub table: u32,
    /// The table's length, or 0 in an entry that no table uses.
    pub len: u32,
}

/// Where one component lies in the whole store.
#[derive(Clone, Copy, Zeroable)]
pub struct ComponentPtr {
    /// For a dense component, a bit for each table that has it. For a sparse one, its set's summary.
    bits: *mut u64,
    columns: *mut ColumnPtr,
    /// The bits of a table's number that index `columns`.
    mask: u32,
    /// For a sparse component, the index of its set.
    set: u32,
}

// SAFETY: both point into their own store, and are followed only while it is borrowed.
unsafe impl Send for ColumnPtr {}
// SAFETY: as above.
unsafe impl Sync for ColumnPtr {}
// SAFETY: as above.
unsafe impl Send for ComponentPtr {}
// SAFETY: as above.
unsafe impl Sync for ComponentPtr {}

impl Default for ComponentPtr {
    fn default() -> Self {
        Self::zeroed()
    }
}

impl ComponentPtr {
    /// # Panics
    /// If the game did not declare `T`.
    #[inline(always)]
    #[track_caller]
    pub(super) fn of<T: Component>(types: TypeTable<'_, Self>) -> Self {
        const {
            if T::LIST {
                Message::new(T::ID)
                    .text("is a list: reach it with `Items`, `ItemsMut`, `items` or `items_mut`")
                    .fail();
            }
        };
        let Some(component) = types.get::<T>() else { undeclared::<T>("component::<T>()") };
        component
    }

    #[inline(always)]
    pub(super) fn set(self) -> usize {
        self.set as usize
    }

    /// Whether a dense component has at most one table.
    #[inline(always)]
    pub(super) fn has_one_column(self) -> bool {
        self.mask == 0
    }

    /// A word of a dense component's tables, or of a sparse one's summary.
    ///
    /// # Safety
    /// The store is borrowed, and has this word.
    #[inline(always)]
    pub(super) unsafe fn word(self, index: usize) -> u64 {
        // SAFETY: the caller's promise. The bits change only at commit.
        unsafe { self.bits.add(index).read() }
    }

    /// The entry that a table would have. Unless its `table` agrees, the table lacks the component.
    ///
    /// # Safety
    /// The store is borrowed, the component is dense, and `table` is one of its tables or a location in one.
    #[inline(always)]
    pub(super) unsafe fn column(self, table: u32) -> ColumnPtr {
        // SAFETY: the caller's promise. There is an entry for each masked number that a table has.
        unsafe { self.columns.add((table & self.mask) as usize).read() }
    }
}

/// Every component's [`ComponentPtr`].
pub(super) struct ComponentIndex {
    by_number: Vec<ComponentPtr>,
    by_type: TypeMap<ComponentPtr>,
    /// Which list pool, or which reverse-link index, each component uses. It is empty in a game that has neither.
    side_tables: TypeMap,
}

/// The memory that a dense component's pointer leads to.
pub(super) struct IndexBuffers {
    tables: Buffer<u64>,
    columns: Buffer<ColumnPtr>,
    mask: u32,
}

/// For each component, the fewest low bits that tell its tables apart, as a mask.
pub(super) fn column_masks(model: &Model, tables: &[Vec<usize>]) -> Result<Vec<u32>, OutOfMemory> {
    let mut having = try_collect(model.components().iter().map(|_| Vec::new()))?;
    for (table, components) in tables.iter().enumerate() {
        components.iter().try_for_each(|&component| try_push(&mut having[component], table))?;
    }
    // For each entry, the last trial that used it.
    let mut used_by = try_collect(std::iter::repeat_n(0, tables.len()))?;
    let mut trial = 0usize;
    try_collect(having.iter().map(|having| {
        let mut size = having.len().next_power_of_two();
        loop {
            trial += 1;
            let is_free =
                |table: &usize| std::mem::replace(&mut used_by[table % size], trial) != trial;
            if having.iter().all(is_free) {
                break (size - 1) as u32;
            }
            size *= 2;
        }
    }))
}

impl IndexBuffers {
    pub fn new(mask: u32, tables: usize, carver: &mut Carver) -> Self {
        Self {
            tables: carver.take_from(Zone::Packed, tables.div_ceil(64)),
            columns: carver.take((mask as usize + 1).min(tables.max(1))),
            mask,
        }
    }
}

impl ComponentIndex {
    /// An index in which no table has anything yet. `buffers` has an item for each component.
    pub fn new(
        model: &Model,
        buffers: &[IndexBuffers],
        sets: &[SparseSet],
    ) -> Result<Self, OutOfMemory> {
        let mut by_number = try_collect(buffers.iter().map(|it| ComponentPtr {
            bits: it.tables.start(),
            columns: it.columns.start(),
            mask: it.mask,
            set: u32::MAX,
        }))?;
        for (index, set) in sets.iter().enumerate() {
            let component = &mut by_number[set.values.component];
            component.bits = set.summary.start();
            component.set = index as u32;
        }
        let by_type = model.component_types.map(|component| by_number[component as usize])?;
        let components = model.components();
        let position = |component: u32| {
            let (earlier, rest) = components.split_at(component as usize);
            let is_alike = |it: &&ComponentModel| {
                if rest[0].is_list() { it.is_list() } else { it.indexed.is_some() }
            };
            let is_pooled = rest[0].is_list() || rest[0].indexed.is_some();
            if is_pooled { earlier.iter().filter(is_alike).count() as u32 } else { 0 }
        };
        let has_any = components.iter().any(|it| it.is_list() || it.indexed.is_some());
        let side_tables =
            if has_any { model.component_types.map(position)? } else { TypeMap::default() };
        Ok(Self { by_number, by_type, side_tables })
    }

    pub fn bytes(&self) -> usize {
        size_of_val(&*self.by_number) + self.by_type.bytes() + self.side_tables.bytes()
    }

    #[inline(always)]
    pub fn types(&self) -> TypeTable<'_, ComponentPtr> {
        self.by_type.table()
    }

    #[inline]
    pub fn numbered(&self, component: usize) -> ComponentPtr {
        self.by_number[component]
    }

    /// The index of a sparse component's set.
    #[inline]
    pub fn set_of(&self, component: usize) -> Option<usize> {
        Some(self.by_number[component].set).filter(|&set| set != u32::MAX).map(|set| set as usize)
    }

    /// Which list pool, or which reverse-link index, a component uses.
    #[inline(always)]
    #[track_caller]
    pub fn side_table_of<T: Component>(&self) -> usize {
        let call = if T::LIST { "list::<T>(headroom)" } else { "component::<T>()" };
        let Some(position) = self.side_tables.get::<T>() else { undeclared::<T>(call) };
        position as usize
    }

    /// Whether a table has a dense component that is not hidden.
    #[inline]
    pub fn is_shown(&self, component: usize, table: &Table, number: usize) -> bool {
        let (word, bit) = bit(number);
        // SAFETY: the index is borrowed, and has a bit for each table.
        !table.is_spare || unsafe { self.by_number[component].word(word) } & bit != 0
    }

    /// Makes a table's columns known, with its present length. One that `has` denies is hidden.
    ///
    /// # Safety
    /// The table and its number are those that the masks were worked out for.
    pub unsafe fn show(&mut self, number: usize, table: &Table, has: impl Fn(usize) -> bool) {
        let (word, bit) = bit(number);
        for column in &table.columns {
            let component = self.by_number[column.component];
            let is_shown = has(column.component);
            // SAFETY: the caller's promise, and the index is borrowed exclusively.
            unsafe {
                let tables = &mut *component.bits.add(word);
                *tables = if is_shown { *tables | bit } else { *tables & !bit };
                component.columns.add(number & component.mask as usize).write(ColumnPtr {
                    data: column.bytes.start(),
                    marker: column.bytes.marks.marker(),
                    table: number as u32,
                    len: if is_shown { table.len as u32 } else { 0 },
                });
            }
        }
    }
}
