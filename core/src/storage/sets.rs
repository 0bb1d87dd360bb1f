//! Finds the table for a set of components, in a schema that has no kinds.
//!
//! With kinds, a store has a table for each kind, and each of a level's groups names its kind. Without, a
//! store has a table for each set of components in its own level, and spare tables for the sets that placed
//! levels bring, since a tick cannot allocate a table. A spare table has a column for every component, and shows
//! only those of the set that claims it.

use super::pending::Pending;
use super::registry::Registry;
use crate::catalog::Level;
use crate::fault::{Full, OutOfMemory, Pool};
use crate::memory::try_collect;
use crate::pack::blobs::ArchivedGroup;

pub(super) fn group_components(
    group: &ArchivedGroup,
) -> impl ExactSizeIterator<Item = usize> + Clone {
    group.columns.iter().map(|column| column.component())
}

/// The tables of a level's own sets, in order of their components. A schema with kinds has none.
pub(super) fn tables_by_set(level: Level<'_>) -> Result<Vec<usize>, OutOfMemory> {
    let groups = &level.blob().groups;
    let has_kinds = !level.catalog().model().kinds().is_empty();
    let mut tables = try_collect(0..if has_kinds { 0 } else { groups.len() })?;
    let components = |table: usize| group_components(&groups[table]);
    tables.sort_unstable_by(|&a, &b| components(a).cmp(components(b)).then(a.cmp(&b)));
    Ok(tables)
}

impl Pending {
    /// A table's dense components.
    pub fn components<'a>(
        &'a self,
        registry: &'a Registry,
        table: usize,
    ) -> impl Iterator<Item = usize> + 'a {
        let spare = self.tables[table].spare.as_ref();
        let components = registry.tables[table].columns.iter().map(|column| column.component);
        components.filter(move |&component| spare.is_none_or(|spare| spare.has[component]))
    }

    /// The table for a level's group, if it has one yet. `index` is what `groups_by_kind` gives with it.
    pub fn table_of_group(
        &self,
        registry: &Registry,
        index: usize,
        group: &ArchivedGroup,
    ) -> Option<usize> {
        match registry.model.kinds() {
            [] => self.table_of_set(registry, group_components(group)),
            _ => Some(index),
        }
    }

    /// As `table_of_group`, and claims a spare table if need be.
    pub fn claim_for_group(
        &mut self,
        registry: &Registry,
        index: usize,
        group: &ArchivedGroup,
    ) -> Result<usize, Full> {
        match self.table_of_group(registry, index, group) {
            Some(table) => Ok(table),
            None => self.claim_spare(registry, group_components(group)),
        }
    }

    /// The table of an ascending set of components. It claims a spare table if need be.
    pub fn claim_for_set(
        &mut self,
        registry: &Registry,
        set: impl Iterator<Item = usize> + Clone,
    ) -> Result<usize, Full> {
        self.table_of_set(registry, set.clone()).map_or_else(|| self.claim_spare(registry, set), Ok)
    }

    fn table_of_set(
        &self,
        registry: &Registry,
        set: impl Iterator<Item = usize> + Clone,
    ) -> Option<usize> {
        let sorted = &registry.tables_by_set;
        let components = |table| self.components(registry, table);
        let own = sorted.get(sorted.partition_point(|&table| components(table).lt(set.clone())));
        let is_claimed =
            |&table: &usize| self.tables[table].spare.as_ref().is_some_and(|it| it.is_claimed);
        let spares = (sorted.len()..self.tables.len()).filter(is_claimed);
        own.copied().into_iter().chain(spares).find(|&table| components(table).eq(set.clone()))
    }

    fn claim_spare(
        &mut self,
        registry: &Registry,
        set: impl Iterator<Item = usize>,
    ) -> Result<usize, Full> {
        let mut claimed = 0;
        for (index, table) in self.tables.iter_mut().enumerate().skip(registry.tables_by_set.len())
        {
            let Some(spare) = &mut table.spare else { continue };
            if !std::mem::replace(&mut spare.is_claimed, true) {
                spare.has.fill(false);
                set.for_each(|component| spare.has[component] = true);
                return Ok(index);
            }
            claimed += 1;
        }
        Err(Full::new(Pool::Sets, claimed))
    }

    /// Frees the spare tables that were claimed for a placement that then failed.
    pub fn release_unused(&mut self) {
        let spares = self.tables.iter_mut().rev().take_while(|table| table.spare.is_some());
        let unused = spares.filter(|table| table.used_slots == 0);
        unused.filter_map(|table| table.spare.as_mut()).for_each(|spare| spare.is_claimed = false);
    }
}
