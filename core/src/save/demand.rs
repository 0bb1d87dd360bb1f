//! How large a world's pools must be for a save, besides what its level and its game ask for.

use super::format::SavedItems;
use super::{SaveError, Saved};
use crate::catalog::Catalog;
use crate::model::Model;

/// What a save needs of one kind's pool.
#[derive(Clone, Copy, Default)]
pub struct Demand {
    /// Rows for the save's entities, and for those that its levels have gained.
    needed: usize,
    /// The capacity that the saved world had.
    had: usize,
}

impl Demand {
    /// The capacity of a pool that would otherwise have `planned`. It keeps the spare capacity that the saved world had,
    /// up to as much again as is planned, so that no number in a file can ask for memory out of all proportion.
    pub fn capacity(self, planned: usize) -> usize {
        planned.max(self.needed).max(self.had.min(self.needed.saturating_add(planned)))
    }
}

impl Saved {
    /// What the save needs for each of the catalog's kinds.
    pub fn demands(&self, catalog: &Catalog) -> Result<Vec<Demand>, SaveError> {
        let blob = &self.blob;
        let model = catalog.model();
        let mut demands = vec![Demand::default(); model.kinds().len()];
        let mut is_placed = vec![false; self.living()];
        let is_spawned = self.spawned();
        // On other content, a level's entities are counted as it has them now.
        let is_current = self.content_hash() == catalog.content_hash();
        for instance in blob.instances.iter().filter(|_| !is_current) {
            let level = catalog.verified_level(self.find_level(instance.level, catalog)?)?;
            for (kind, group) in level.blob().groups_by_kind() {
                demands.get_mut(kind).into_iter().for_each(|it| it.needed += group.ordinals.len());
            }
            for &number in instance.entities.iter().filter(|_| !level.has_names_only()) {
                let index = (number as usize).wrapping_sub(1);
                is_placed
                    .get_mut(index)
                    .into_iter()
                    .for_each(|is_placed| *is_placed = !is_spawned[index]);
            }
        }
        let mut is_placed = is_placed.into_iter();
        for (table, &capacity) in blob.tables.iter().zip(&blob.capacities) {
            let rest = is_placed.by_ref().take(table.rows as usize).filter(|it| !it).count();
            if let Some(kind) = model.kind_successor(&table.kind) {
                demands[kind].needed += rest + if is_current { table.free.len() } else { 0 };
                demands[kind].had = demands[kind].had.saturating_add(capacity as usize);
            }
        }
        Ok(demands)
    }

    /// How many of a section's values are now of the type with this id.
    pub fn values_of(&self, section: &str, model: &Model, id: &str) -> usize {
        let Some(named) = model.named_type(id) else { return 0 };
        let values = self.fields_of(section).flat_map(|field| match &field.items {
            SavedItems::Values(values) => &values[..],
            _ => &[],
        });
        values.filter(|value| named.record.name.answers_to(&value.id)).count()
    }

    /// How many of its timers are now of the type with this id.
    pub fn timers_of(&self, model: &Model, id: &str) -> usize {
        let Some(named) = model.named_type(id) else { return 0 };
        let timers = self.blob.world.timers.all.iter();
        timers.filter(|timer| named.record.name.answers_to(&timer.value.id)).count()
    }
}
