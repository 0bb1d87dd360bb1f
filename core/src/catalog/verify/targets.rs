//! The entities that a level's links may name.

use crate::catalog::Level;
use crate::fault::OutOfMemory;
use crate::memory::budget::Budget;
use crate::memory::{try_collect, try_vec};
use crate::pack::blobs::ArchivedGroup;

pub(super) struct LinkTargets {
    pub count: usize,
    /// For each component, a bit for each entity that has it. `None` if all do, or if no link can require it.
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
            let placed = members(level, |at, _| at < blob.groups.len(), budget).await?;
            if placed.iter().map(|word| word.count_ones() as usize).sum::<usize>() != count {
                return Ok(None);
            }
        }
        let mut has_component = try_vec(model.components().len())?;
        for (index, component) in model.components().iter().enumerate() {
            let of_kind = |group: usize| {
                !component.sparse
                    && model.kinds().get(group).is_some_and(|kind| kind.components.contains(&index))
            };
            let has = |at, group: &ArchivedGroup| of_kind(at) || group.column(index).is_some();
            let having = level.groups().enumerate().filter(|&(at, group)| has(at, group));
            let having: usize = having.map(|(_, group)| group.ordinals.len()).sum();
            let lacking = component.link_target && having < count;
            let bits = if lacking { Some(members(level, has, budget).await?) } else { None };
            has_component.push(bits);
        }
        Ok(Some(Self { count, has_component }))
    }

    /// Whether each of these entities, known to be in range, has a component that a link requires.
    pub fn all_have(&self, ordinals: impl Iterator<Item = usize>, component: usize) -> bool {
        let all_set = |bits: &Vec<u64>| {
            ordinals.fold(1, |all, ordinal| all & bits[ordinal / 64] >> (ordinal % 64)) == 1
        };
        self.has_component[component].as_ref().is_none_or(all_set)
    }
}

/// A bit for each entity of the groups that `chosen` accepts.
async fn members(
    level: Level<'_>,
    chosen: impl Fn(usize, &ArchivedGroup) -> bool,
    budget: &mut Budget<'_>,
) -> Result<Vec<u64>, OutOfMemory> {
    let mut bits = try_collect(std::iter::repeat_n(0, level.entity_count().div_ceil(64)))?;
    for (at, group) in level.groups().enumerate() {
        let set = |rows: std::ops::Range<usize>| {
            let ordinals = group.ordinals[rows].iter().map(|ordinal| ordinal.to_native() as usize);
            ordinals.for_each(|ordinal| bits[ordinal / 64] |= 1 << (ordinal % 64));
        };
        budget.rows(if chosen(at, group) { group.ordinals.len() } else { 0 }, 8, set).await;
    }
    Ok(bits)
}
