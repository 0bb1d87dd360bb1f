//! Declares what a tick is told of the one before it.

use std::any::TypeId;

use precast_core::catalog::kind::Kind;
use precast_core::model::Model;
use precast_core::schema::State;
use precast_core::schema::plain::{Component, Record};
use precast_core::storage::Subject;

use super::Game;
use crate::world::{KeptEventSpec, replace_or_push};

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
    pub fn track_event<E: Record>(mut self, capacity: usize) -> Self {
        let spec = KeptEventSpec::new::<E>();
        replace_or_push(&mut self.spec.kept_events, spec, |known| known.ty == spec.ty);
        self.event::<E>(capacity).declare(|declarations| declarations.state::<E>(State::Event))
    }

    fn add_subject<T: 'static>(mut self, subject: fn(&Model) -> Subject) -> Self {
        let ty = TypeId::of::<T>();
        replace_or_push(&mut self.spec.tracked, (ty, subject), |known| known.0 == ty);
        self
    }
}
