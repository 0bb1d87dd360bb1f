//! Definition tables.

use std::ops::Index;

use super::keys::Key;
use super::{Catalog, search};
use crate::model::{RecordView, TableModel};
use crate::schema::plain::{Def, Definition};

/// A table as bytes, for code that has no Rust type for it.
#[derive(Clone, Copy)]
pub struct RawTable<'a> {
    catalog: &'a Catalog,
    /// Its shape.
    pub model: &'a TableModel,
    pub(super) bytes: &'a [u8],
    /// The rows that are left, in key order, if layers have changed the table.
    order: Option<&'a [u32]>,
}

impl<'a> RawTable<'a> {
    /// The number of rows, removed ones included.
    #[inline]
    pub fn len(self) -> usize {
        self.bytes.len() / self.model.record.size
    }

    /// Whether there are no rows.
    pub fn is_empty(self) -> bool {
        self.bytes.is_empty()
    }

    /// All its rows.
    pub fn bytes(self) -> &'a [u8] {
        self.bytes
    }

    /// A row's bytes.
    pub fn row(self, row: usize) -> Option<&'a [u8]> {
        self.bytes.chunks_exact(self.model.record.size).nth(row)
    }

    /// A row's fields.
    pub fn record(self, row: usize) -> Option<RecordView<'a, 'a>> {
        Some(RecordView::new(&self.catalog.model, &self.model.record, self.row(row)?))
    }

    /// A row's key.
    pub fn key(self, row: usize) -> Option<Key<'a>> {
        let named = |table, row| self.catalog.raw_table(table).key(row);
        Key::read(
            (self.model, row),
            self.record(row)?,
            |text| Some(self.catalog.text(text)),
            &named,
        )
    }

    /// The row with this key.
    pub fn find(self, key: Key<'_>) -> Option<usize> {
        search(self.len(), self.order, |row| self.key(row).cmp(&Some(key)))
    }

    /// The row of a key as it is printed.
    pub fn find_printed(self, key: &str) -> Option<usize> {
        self.find(Key::parse(self.model, key)?)
    }

    /// The row that has taken the place of a printed key. `renamed` gives the row of a table's old key.
    #[doc(hidden)]
    pub fn find_renamed(
        self,
        (table, key): (usize, &str),
        renamed: impl Fn(usize, &str) -> Option<usize>,
    ) -> Option<usize> {
        let part = |table, key: &str| self.catalog.raw_table(table).key(renamed(table, key)?);
        let by_parts = || self.find(Key::parse(self.model, key)?.with_renames(self.model, part));
        renamed(table, key).or_else(by_parts)
    }

    /// The rows that no layer has removed, in key order.
    pub fn rows(self) -> impl ExactSizeIterator<Item = usize> + Clone + use<'a> {
        (0..self.order.map_or(self.len(), <[u32]>::len)).map(move |at| self.nth(at))
    }

    /// The row at this place in key order.
    #[inline]
    pub(super) fn nth(self, at: usize) -> usize {
        self.order.map_or(at, |order| order[at] as usize)
    }
}

/// All the definitions of one type. In a hot loop, take it once and index it.
#[derive(Clone, Copy)]
pub struct Table<'a, T> {
    raw: RawTable<'a>,
    rows: &'a [T],
}

impl<'a, T> Table<'a, T> {
    /// The definition with this key.
    pub fn find<'k>(&self, key: impl Into<Key<'k>>) -> Option<Def<T>> {
        self.raw.find(key.into()).map(Def::new)
    }

    /// Every definition, in the order of their keys, or with no key, as they are written.
    pub fn iter(&self) -> impl ExactSizeIterator<Item = (Def<T>, &'a T)> + use<'a, T> {
        let values = self.rows;
        self.raw.rows().map(move |row| (Def::new(row), &values[row]))
    }
}

impl<T> Index<Def<T>> for Table<'_, T> {
    type Output = T;
    #[inline(always)]
    fn index(&self, def: Def<T>) -> &T {
        &self.rows[def.index()]
    }
}

impl<T: Definition> Index<Def<T>> for Catalog {
    type Output = T;
    #[inline(always)]
    #[track_caller]
    fn index(&self, def: Def<T>) -> &T {
        self.rows().get(def.index()).expect("this `Def` does not come from this catalog")
    }
}

impl Catalog {
    /// The table of `T`s.
    #[track_caller]
    pub fn table<T: Definition>(&self) -> Table<'_, T> {
        Table { raw: self.raw_table(self.model.table_of::<T>()), rows: self.rows() }
    }

    /// A record as a message names it, such as "item `twig`".
    #[doc(hidden)]
    pub fn describe(&self, table: usize, row: usize) -> String {
        let table = self.raw_table(table);
        let key = table.key(row).map(|key| key.to_string());
        format!("{} `{}`", table.model.record.name.id, key.unwrap_or_default())
    }

    #[doc(hidden)]
    #[inline]
    pub fn raw_table(&self, table: usize) -> RawTable<'_> {
        let order = self.overlay.as_ref().and_then(|overlay| overlay.tables[table].as_deref());
        let bytes = self.table_pack(table).table(table).map_or(&[][..], |blob| &blob.rows);
        RawTable { catalog: self, model: &self.model.tables()[table], bytes, order }
    }
}
