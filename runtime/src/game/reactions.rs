//! Declares what a tick is told of the one before it.

use std::any::TypeId;

use precast_core::catalog::kind::Kind;
use precast_core::model::Model;
use precast_core::schema::State;
use precast_core::schema::plain::{Component, Record};
use precast_core::storage::{EventSpec, Subject};
use precast_core::values::StateType;

use super::Game;
use crate::world::{Tracked, replace_or_push};

/// [Reactions](crate::Reactions). A type that is not tracked costs nothing.
impl Game {
    /// Tells each tick which entities have gained a `T`, lost one or had it changed.
    pub fn track<T: Component>(self) -> Self {
        const { assert!(!T::LIST, "a list cannot be tracked") };
        self.component::<T>()
            .add_subject::<T>(|model| Subject::Component(model.component_of::<T>()))
    }

    /// Tells each tick which entities of a kind have been spawned or despawned, or morphed to or from it.
    ///
    /// # Panics
    /// If the kind has not been declared.
    #[track_caller]
    pub fn track_kind<K: Kind>(self) -> Self {
        let is_declared = self.spec.kinds.iter().any(|kind| kind.ty == TypeId::of::<K>());
        assert!(is_declared, "`track_kind` follows `kind`");
        self.add_subject::<K>(|model| Subject::Kind(model.kind_of::<K>()))
    }

    /// As [`event`](Self::event), and the next tick can read them too, from its first system on.
    pub fn track_event<E: Record>(self, capacity: usize) -> Self {
        let game = self.add_tracked_event(StateType::of::<E>(), capacity);
        game.declare(|declarations| declarations.state::<E>(State::Event))
    }

    #[doc(hidden)]
    pub fn add_tracked_event(mut self, ty: StateType, capacity: usize) -> Self {
        replace_or_push(&mut self.spec.kept_events, ty, |known| known.item() == ty.item());
        self.queue(EventSpec::of(ty, capacity, false))
    }

    fn add_subject<T: 'static>(mut self, subject: fn(&Model) -> Subject) -> Self {
        let ty = TypeId::of::<T>();
        let is_same = |known: &Tracked| matches!(*known, Tracked::Type(known, _) if known == ty);
        replace_or_push(&mut self.spec.tracked, Tracked::Type(ty, subject), is_same);
        self
    }
}
