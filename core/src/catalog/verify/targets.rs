//! The entities that a level's links may name.

use crate::catalog::Level;
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{try_collect, try_vec};
use crate::pack::blobs::ArchivedGroup;

pub(super) struct LinkTargets {
    pub count: usize,
    /// For each component, a bit for each entity that has it. `None` if all do, or if no link can require it,
    /// and empty if none does.
    has_component: Vec<Option<Vec<u64>>>,
}

impl LinkTargets {
    /// `None` if an entity is placed twice. The groups' ordinals must ascend, be in range, and be
    /// as many as the entities.
    pub async fn of(
        level: Level<'_>,
        budget: &mut Budget<'_>,
    ) -> Result<Option<Self>, OutOfMemory> {
        let model = &level.catalog.model;
        let blob = level.blob;
        let count = level.entity_count();
        if blob.groups.iter().all(|group| group.ordinals.len() < count) {
            let mut placed = no_entities(count)?;
            for group in blob.groups.iter() {
                insert(&mut placed, group, budget).await;
            }
            if placed.iter().map(|word| word.count_ones() as usize).sum::<usize>() != count {
                return Ok(None);
            }
        }
        let mut having = try_collect(model.components().iter().map(|_| 0))?;
        for (group, components) in level.memberships() {
            components.for_each(|component| having[component] += group.ordinals.len());
        }
        let mut has_component = try_vec(having.len())?;
        for (component, having) in model.components().iter().zip(having) {
            let is_lacking = component.link_target && having < count;
            let bits = is_lacking.then(|| no_entities(if having == 0 { 0 } else { count }));
            has_component.push(bits.transpose()?);
        }
        for (group, components) in level.memberships() {
            for component in components {
                if let Some(bits) = &mut has_component[component] {
                    insert(bits, group, budget).await;
                }
            }
        }
        Ok(Some(Self { count, has_component }))
    }

    /// Whether each of these entities, known to be in range, has a component that a link requires.
    pub fn all_have(&self, ordinals: impl Iterator<Item = usize>, component: usize) -> bool {
        let all_set = |bits: &Vec<u64>| {
            let word = |ordinal: usize| bits.get(ordinal / 64).copied().unwrap_or(0);
            ordinals.fold(1, |all, ordinal| all & word(ordinal) >> (ordinal % 64)) == 1
        };
        self.has_component[component].as_ref().is_none_or(all_set)
    }
}

fn no_entities(count: usize) -> Result<Vec<u64>, OutOfMemory> {
    try_collect(std::iter::repeat_n(0, count.div_ceil(64)))
}

/// Sets the bit of each of a group's entities.
async fn insert(bits: &mut [u64], group: &ArchivedGroup, budget: &mut Budget<'_>) {
    let set = |rows: std::ops::Range<usize>| {
        let ordinals = group.ordinals[rows].iter().map(|ordinal| ordinal.to_native() as usize);
        ordinals.for_each(|ordinal| bits[ordinal / 64] |= 1 << (ordinal % 64));
    };
    budget.rows(group.ordinals.len(), 8, set).await;
}
