//! What a tick is told of the one before it.

use precast_core::catalog::kind::Kind;
use precast_core::schema::plain::{Component, Entity, Record};
use precast_core::storage::{ComponentChange, EntityReactions};
use precast_core::values::{AnySlice, StateType};

use super::skipping::Skipping;
use super::state::kept_events::KeptEvents;

/// What has happened since the last tick began, to the types that the game [tracks](crate::Game::track).
///
/// Every system of a tick sees the same lists, in the same order on every machine, and no other tick sees them. Each gives
/// the net result: an entity that came and went in between is in none. A paused tick sees them empty.
#[derive(Clone, Copy)]
pub struct Reactions<'a> {
    pub(super) entities: EntityReactions<'a>,
    pub(super) events: &'a KeptEvents,
    /// `None` between ticks.
    pub(super) skipping: Option<&'a Skipping>,
}

impl<'a> Reactions<'a> {
    /// The entities that are new to kind `K`: spawned, placed, loaded with the level, or morphed from another kind.
    #[inline]
    #[track_caller]
    pub fn spawned<K: Kind>(self) -> impl Iterator<Item = Entity> + Clone + use<'a, K> {
        self.checked().entities.spawned::<K>()
    }

    /// The entities of kind `K` that have been despawned, each with its last values.
    #[inline]
    #[track_caller]
    pub fn despawned<K: Kind>(self) -> impl Iterator<Item = (Entity, K)> + Clone + use<'a, K> {
        self.checked().entities.left::<K>(false)
    }

    /// The entities that were of kind `K` and live on as another, each with its last values as a `K`.
    #[inline]
    #[track_caller]
    pub fn morphed<K: Kind>(self) -> impl Iterator<Item = (Entity, K)> + Clone + use<'a, K> {
        self.checked().entities.left::<K>(true)
    }

    /// The entities that have gained a `T`, as by a spawn, a morph or [`add`](crate::Commands::add), each with its value
    /// when this tick began.
    #[inline]
    #[track_caller]
    pub fn added<T: Component>(self) -> impl Iterator<Item = (Entity, T)> + Clone + use<'a, T> {
        self.checked().entities.added::<T>()
    }

    /// The entities that have lost their `T`, as by a despawn, a morph or [`remove`](crate::Commands::remove).
    #[inline]
    #[track_caller]
    pub fn removed<T: Component>(
        self,
    ) -> impl Iterator<Item = ComponentChange<T>> + Clone + use<'a, T> {
        self.checked().entities.removed::<T>()
    }

    /// The entities whose `T` has other bytes than when the last tick began.
    #[inline]
    #[track_caller]
    pub fn changed<T: Component>(
        self,
    ) -> impl Iterator<Item = ComponentChange<T>> + Clone + use<'a, T> {
        self.checked().entities.changed::<T>()
    }

    /// The entities' reactions, for a host that has no Rust types.
    #[doc(hidden)]
    pub fn untyped(self) -> EntityReactions<'a> {
        self.entities
    }

    /// As `events`, whether or not the pass is one that sees them.
    #[doc(hidden)]
    pub fn untyped_events(self, ty: &StateType) -> Option<AnySlice<'a>> {
        self.events.values(ty)
    }

    /// The events of a type that was declared with [`track_event`](crate::Game::track_event), in the order emitted.
    #[inline]
    #[track_caller]
    pub fn events<E: Record>(self) -> &'a [E] {
        let events = self.checked().events.get::<E>();
        if self.entities.is_shown() { events } else { &[] }
    }

    #[inline]
    #[track_caller]
    fn checked(self) -> Self {
        if let Some(skipping) = self.skipping {
            skipping.refuse("reactions");
        }
        self
    }
}
