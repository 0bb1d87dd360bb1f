//! Declares a game whose schema is written, and not derived. It names types and components by number.

use std::any::TypeId;
use std::sync::Arc;

use precast_core::model::Model;
use precast_core::storage::{EventSpec, MOST_COLUMNS, Subject};
use precast_core::values::{AnyValue, StateType};

use super::Game;
use crate::neighbours::NeighbourSpec;
use crate::world::{ListSpec, ResourceSpec, Tracked};

/// Each is called at most once for one type, component or kind.
#[doc(hidden)]
impl Game {
    /// A game with a written schema, and neither Rust types nor systems.
    pub fn untyped(model: Arc<Model>) -> Self {
        let game = Self::new(&model.schema().id).relinks();
        game.model.get_or_init(|| Ok(model));
        game
    }

    pub fn add_resource(mut self, ty: StateType, initial: AnyValue<&[u8]>) -> Self {
        self.spec.resources.push(ResourceSpec::new(ty, initial));
        self
    }

    pub fn add_instance_state(mut self, ty: StateType, initial: AnyValue<&[u8]>) -> Self {
        self.spec.instance_state.push(ResourceSpec::new(ty, initial));
        self
    }

    pub fn add_cosmetic_event(self, ty: StateType, capacity: usize) -> Self {
        self.queue(EventSpec::of(ty, capacity, true))
    }

    pub fn add_list(mut self, id: &'static str, headroom: usize) -> Self {
        self.spec.lists.push(ListSpec {
            ty: TypeId::of::<()>(),
            #[cfg(feature = "inspector")]
            name: id,
            id,
            headroom,
        });
        self
    }

    pub fn add_tracked(mut self, subject: Subject) -> Self {
        self.spec.tracked.push(Tracked::Numbered(subject));
        self
    }

    /// `point` is given where each of these dense components lies. Indexes are numbered in the order added.
    pub fn add_neighbours(
        mut self,
        components: &[usize],
        point: impl Fn(&[*const u8; MOST_COLUMNS]) -> [f32; 3] + Send + Sync + 'static,
        axes: usize,
    ) -> Self {
        self.spec.neighbours.push(NeighbourSpec::untyped(components.into(), point, axes));
        self
    }
}
