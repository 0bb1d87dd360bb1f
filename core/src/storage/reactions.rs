//! Reads the logs of reactions, as Rust values.
#![allow(unsafe_code)]

use super::reaction_log::{Outcome, Subject};
use super::registry::Registry;
use super::rows::read_kind;
use crate::catalog::kind::Kind;
use crate::model::undeclared;
use crate::schema::plain::{Component, Entity, read_valid};

/// A component that has changed, or that an entity has lost.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct ComponentChange<T> {
    /// The entity that has it, or had it.
    pub entity: Entity,
    /// The value when the last tick began.
    pub before: T,
    /// The value when this tick began, or when the component went.
    pub after: T,
}

/// What has become of the entities since the last tick began. The `precast` crate documents each list.
#[derive(Clone, Copy)]
pub struct EntityReactions<'a> {
    pub(super) registry: &'a Registry,
    /// Unless it is set, each list reads as empty.
    pub(super) is_shown: bool,
}

#[allow(missing_docs)]
impl<'a> EntityReactions<'a> {
    #[inline]
    pub fn is_shown(self) -> bool {
        self.is_shown
    }

    /// Each entity with its entry's bytes, unless the subject is not tracked.
    #[inline]
    pub fn untyped(
        self,
        subject: Subject,
        outcome: Outcome,
    ) -> Option<impl Iterator<Item = (Entity, &'a [u8])> + Clone + use<'a>> {
        let log = self.registry.reactions.iter().find(|log| log.subject == subject)?;
        Some(log.with(Some(outcome).filter(|_| self.is_shown)))
    }

    #[inline]
    #[track_caller]
    fn entries<T>(
        self,
        subject: Subject,
        outcome: Outcome,
    ) -> impl Iterator<Item = (Entity, &'a [u8])> + Clone + use<'a, T> {
        let Some(entries) = self.untyped(subject, outcome) else {
            match subject {
                Subject::Component(_) => undeclared::<T>("track::<T>()"),
                Subject::Kind(_) => undeclared::<T>("track_kind::<T>()"),
            }
        };
        entries
    }

    #[inline]
    #[track_caller]
    fn of_component<T: Component>(
        self,
        outcome: Outcome,
    ) -> impl Iterator<Item = ComponentChange<T>> + Clone + use<'a, T> {
        let component = Subject::Component(self.registry.model.component_of::<T>());
        self.entries::<T>(component, outcome).map(|(entity, bytes)| {
            // SAFETY: each entry of a component's log holds two values of it.
            let [before, after] = unsafe { read_valid(bytes) };
            ComponentChange { entity, before, after }
        })
    }

    #[inline]
    #[track_caller]
    pub fn added<T: Component>(self) -> impl Iterator<Item = (Entity, T)> + Clone + use<'a, T> {
        self.of_component::<T>(Outcome::Added).map(|it| (it.entity, it.after))
    }

    #[inline]
    #[track_caller]
    pub fn removed<T: Component>(
        self,
    ) -> impl Iterator<Item = ComponentChange<T>> + Clone + use<'a, T> {
        self.of_component(Outcome::Removed)
    }

    #[inline]
    #[track_caller]
    pub fn changed<T: Component>(
        self,
    ) -> impl Iterator<Item = ComponentChange<T>> + Clone + use<'a, T> {
        self.of_component(Outcome::Changed)
    }

    #[inline]
    #[track_caller]
    pub fn spawned<K: Kind>(self) -> impl Iterator<Item = Entity> + Clone + use<'a, K> {
        let kind = Subject::Kind(self.registry.model.kind_of::<K>());
        self.entries::<K>(kind, Outcome::Added).map(|(entity, _)| entity)
    }

    /// The entities that are no longer of a kind: those that morphed if `is_alive`, or else those that were despawned.
    #[inline]
    #[track_caller]
    pub fn left<K: Kind>(
        self,
        is_alive: bool,
    ) -> impl Iterator<Item = (Entity, K)> + Clone + use<'a, K> {
        let entries =
            self.entries::<K>(Subject::Kind(self.registry.model.kind_of::<K>()), Outcome::Removed);
        let entries =
            entries.filter(move |&(entity, _)| self.registry.locate(entity).is_ok() == is_alive);
        // SAFETY: such an entry holds a value of each of the kind's components.
        entries.map(|(entity, bytes)| (entity, unsafe { read_kind(bytes) }))
    }
}
