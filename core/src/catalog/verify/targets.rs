//! The entities that a level's links may name.

use crate::catalog::Level;
use crate::fault::OutOfMemory;
use crate::memory::{try_collect, try_vec};
use crate::pack::blobs::ArchivedGroup;

pub(super) struct Targets {
    pub count: usize,
    /// For each component that a link can require and some entity lacks, a bit for each that has it.
    holders: Vec<Option<Vec<u64>>>,
}

impl Targets {
    /// `None` if an entity is placed twice. The groups' ordinals must ascend, be in range, and be
    /// as many as the entities.
    pub fn of(level: Level<'_>) -> Result<Option<Self>, OutOfMemory> {
        let (model, blob, count) = (&level.catalog.model, level.blob, level.entity_count());
        if blob.groups.iter().all(|group| group.ordinals.len() < count) {
            let placed = members(blob.groups.iter(), count)?;
            if placed.iter().map(|word| word.count_ones() as usize).sum::<usize>() != count {
                return Ok(None);
            }
        }
        let mut holders = try_vec(model.components().len())?;
        for (index, component) in model.components().iter().enumerate() {
            let of_kind = |group: usize| {
                !component.sparse
                    && model.kinds().get(group).is_some_and(|kind| kind.components.contains(&index))
            };
            let groups = blob.groups.iter().chain(blob.sparse.iter()).enumerate();
            let having = groups
                .filter(|&(at, group)| of_kind(at) || group.column(index).is_some())
                .map(|(_, group)| group);
            let lacking = component.link_target
                && having.clone().map(|group| group.ordinals.len()).sum::<usize>() < count;
            holders.push(lacking.then(|| members(having, count)).transpose()?);
        }
        Ok(Some(Self { count, holders }))
    }

    /// Whether each of these entities, known to be in range, has a component that a link requires.
    pub fn all_have(&self, ordinals: impl Iterator<Item = usize>, component: usize) -> bool {
        let all_set = |bits: &Vec<u64>| {
            ordinals.fold(1, |all, ordinal| all & bits[ordinal / 64] >> (ordinal % 64)) == 1
        };
        self.holders[component].as_ref().is_none_or(all_set)
    }
}

fn members<'a>(
    groups: impl Iterator<Item = &'a ArchivedGroup>,
    count: usize,
) -> Result<Vec<u64>, OutOfMemory> {
    let mut bits = try_collect(std::iter::repeat_n(0, count.div_ceil(64)))?;
    for group in groups {
        group
            .ordinals
            .iter()
            .map(|ordinal| ordinal.to_native() as usize)
            .for_each(|ordinal| bits[ordinal / 64] |= 1 << (ordinal % 64));
    }
    Ok(bits)
}
