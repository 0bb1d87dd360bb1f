//! Follows links backwards.

use super::link_index::{LinkIndex, source_of};
use super::registry::Registry;
use crate::schema::plain::{Entity, Indexed};

/// Finds the entities that link to another. It has the links as they were when the tick began, so it can be read inside
/// any loop.
#[derive(Clone, Copy)]
pub struct Links<'a> {
    pub(super) registry: &'a Registry,
}

impl<'a> Links<'a> {
    /// The entities whose `T` links to `target`, in the order of [`Entity::index`].
    #[inline]
    #[track_caller]
    pub fn to<T: Indexed>(
        self,
        target: Entity,
    ) -> impl ExactSizeIterator<Item = Entity> + DoubleEndedIterator + Clone + use<'a, T> {
        self.in_index(self.registry.index.side_table_of::<T>(), target)
    }

    /// The same for the component with this number, if its link is indexed.
    #[doc(hidden)]
    pub fn to_untyped(
        self,
        component: usize,
        target: Entity,
    ) -> Option<impl Iterator<Item = Entity> + use<'a>> {
        let (earlier, rest) = self.registry.model.components().split_at(component);
        rest[0].indexed?;
        Some(self.in_index(earlier.iter().filter(|it| it.indexed.is_some()).count(), target))
    }

    #[inline]
    fn in_index(
        self,
        index: usize,
        target: Entity,
    ) -> impl ExactSizeIterator<Item = Entity> + DoubleEndedIterator + Clone + use<'a> {
        let index = &self.registry.links[index];
        let slots = self.registry.committed_slots();
        let entries =
            if target.index() < slots.len() { index.entries(target.index()) } else { &[] };
        entries[LinkIndex::of_generation(entries, target.generation)].iter().map(move |&entry| {
            let slot = source_of(entry);
            Entity { slot: slot as u32, generation: slots[slot].generation }
        })
    }
}
