//! Hashes a store, reading only the rows that have been written since it was last hashed.
//!
//! The result depends on the rows alone: never on capacities, on what was hashed before, or on where a sparse value lies.

use std::ops::Range;
use std::sync::PoisonError;

use super::column::Column;
use super::digests::at_place;
use super::hash::{StateHasher, digest_of, digest_of_values};
use super::reaction_log::ReactionLog;
use super::registry::Registry;
use super::sparse::SparseSet;
use super::store::Store;
use super::table::Table;

/// The most rows in a block of a table's slots.
const HANDLES_IN_BLOCK: usize = 512;

impl Store {
    /// Writes the binding table, then every living entity's handle, components and lists, and then the reactions.
    pub fn hash_into(&self, hasher: &mut StateHasher<'_>) {
        if hasher.is_version1() {
            return self.hash_as_version1(hasher);
        }
        let registry = &self.registry;
        let mut bindings = self.hash_lock.lock().unwrap_or_else(PoisonError::into_inner);
        let version = registry.bindings.version;
        let (_, digest) = *bindings.take_if(|kept| kept.0 == version).get_or_insert_with(|| {
            let mut hasher = StateHasher::new(&registry.model);
            registry.bindings.hash(&mut hasher);
            (version, hasher.finish())
        });
        *bindings = Some((version, digest));
        hasher.number(digest);
        self.each_hashed_table(hasher, |table, hasher| {
            // An empty table keeps its marks until it has rows again.
            if table.len > 0 {
                hasher.number(registry.digest_of_handles(table));
                table
                    .columns
                    .iter()
                    .for_each(|column| hasher.number(self.digest_of_column(column, table.len)));
            }
        });
        registry.sparse.iter().for_each(|set| hasher.number(self.digest_of_set(set)));
        for (component, pool) in registry.list_pools() {
            hasher.number(pool.digest(|items| self.digest_of_rows(component, items)));
        }
        registry.reactions.iter().for_each(|log| self.hash_log(log, hasher));
    }

    #[inline(always)]
    fn digest_of_rows(&self, component: usize, rows: &[u8]) -> u64 {
        let model = &self.registry.model;
        let record = model.components()[component].value_record();
        digest_of_values(model, record, &self.nan_screens[component], rows)
    }

    fn hash_log(&self, log: &ReactionLog, hasher: &mut StateHasher<'_>) {
        let components = self.registry.model.components();
        hasher.number(log.all().count() as u64);
        for (entity, outcome, mut values) in log.all() {
            hasher.entity(entity);
            hasher.number(outcome as u64);
            for &component in log.components(outcome) {
                let record = &components[component].record;
                let value = values.split_off(..record.size).unwrap_or_default();
                hasher.rows(record, &self.nan_screens[component], value);
            }
        }
    }

    fn digest_of_column(&self, column: &Column, len: usize) -> u64 {
        column.digests.sum(&column.bytes.marks, len, |rows| {
            let bytes = column.bytes.rows(rows.clone());
            let digest = self.registry.simd.run(
                bytes,
                #[inline(always)]
                |bytes| self.digest_of_rows(column.component, bytes),
            );
            at_place(rows.start, digest)
        })
    }

    /// Each value counts with its entity's slot, since its place in the pool depends on history.
    fn digest_of_set(&self, set: &SparseSet) -> u64 {
        if set.is_empty() {
            return 0;
        }
        let registry = &self.registry;
        set.values.digests.sum(&set.values.bytes.marks, set.pool_rows(), |places| {
            set.values_in(places).fold(0u64, |sum, (world_row, value)| {
                let table = &registry.tables[registry.table_at(world_row)];
                let slot = table.slots[world_row - table.first_row];
                sum.wrapping_add(at_place(
                    slot as usize,
                    self.digest_of_rows(set.values.component, value),
                ))
            })
        })
    }
}

impl Registry {
    /// A living entity's generation never changes, so the marks of the table's slots cover the whole handle.
    fn digest_of_handles(&self, table: &Table) -> u64 {
        table.handle_digests.sum(&table.slots.marks, table.len, |rows: Range<usize>| {
            let mut handles = [[0; 2]; HANDLES_IN_BLOCK];
            let handles = self.handles_of(table, rows.clone(), &mut handles);
            at_place(rows.start, digest_of(handles))
        })
    }
}
