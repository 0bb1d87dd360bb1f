//! In a schema with no kinds, a table is known by its set of components.
//!
//! A world has a table for each set in its own level, and spare ones for the sets that placing brings. A
//! spare table has a column for every component, and shows only those of the set that claims it.

use super::store::{Pending, Registry, Store};

#[derive(Clone)]
pub(super) struct Spare {
    pub is_claimed: bool,
    /// For each component, whether it is in the set.
    pub has: Vec<bool>,
}

impl Pending {
    /// A table's dense components.
    pub(super) fn set_of<'a>(
        &'a self,
        registry: &'a Registry,
        table: usize,
    ) -> impl Iterator<Item = usize> + 'a {
        let spare = self.tables[table].spare.as_ref();
        let components = registry.tables[table].columns.iter().map(|column| column.component);
        components.filter(move |&component| spare.is_none_or(|spare| spare.has[component]))
    }

    /// The table of an ascending set.
    pub(super) fn table_of(
        &self,
        registry: &Registry,
        set: impl Iterator<Item = usize> + Clone,
    ) -> Option<usize> {
        (0..self.tables.len()).find(|&table| {
            self.tables[table].spare.as_ref().is_none_or(|spare| spare.is_claimed)
                && self.set_of(registry, table).eq(set.clone())
        })
    }

    /// As `table_of`, and claims a spare table if need be.
    pub(super) fn claim(
        &mut self,
        registry: &Registry,
        set: impl Iterator<Item = usize> + Clone,
    ) -> Option<usize> {
        self.table_of(registry, set.clone()).or_else(|| {
            let mut spares = self
                .tables
                .iter_mut()
                .enumerate()
                .filter_map(|(at, table)| Some((at, table.spare.as_mut()?)));
            let (table, spare) = spares.find(|(_, spare)| !spare.is_claimed)?;
            spare.is_claimed = true;
            spare.has.fill(false);
            set.for_each(|component| spare.has[component] = true);
            Some(table)
        })
    }

    /// Frees the spare tables that were claimed for a placement that then failed.
    pub(super) fn release_unused(&mut self) {
        let unused = self.tables.iter_mut().filter(|table| table.minted == 0);
        unused.filter_map(|table| table.spare.as_mut()).for_each(|spare| spare.is_claimed = false);
    }

    pub(super) fn spare_tables(&self) -> usize {
        self.tables.iter().filter(|table| table.spare.is_some()).count()
    }
}

impl Store {
    /// Makes a table's first `len` rows, and no others, those that queries and lookups see.
    pub(super) fn show(&mut self, index: usize, len: usize) {
        let Registry { tables, cells, .. } = &mut self.registry;
        let count = tables.len();
        let pending = &mut self.pending.tables[index];
        let table = &mut tables[index];
        (table.len, pending.end, pending.high_water) = (len, len, pending.high_water.max(len));
        for column in &table.columns {
            let cell = &mut cells[column.component * count + index];
            (cell.data, cell.len) = match &pending.spare {
                Some(spare) if !spare.has[column.component] => (std::ptr::null_mut(), 0),
                _ => (column.bytes.start(), len),
            };
        }
        for sparse in &table.sparse {
            cells[sparse.column.component * count + index].len = len;
        }
    }
}
