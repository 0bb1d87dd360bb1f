//! What a game declares for each of its worlds.

use std::any::TypeId;
use std::sync::Arc;

use precast_core::catalog::Level;
use precast_core::schema::plain::random::Stream;
use precast_core::storage::{EventSpec, Recipe};

use super::{DrawSpec, HierarchySpec, ResourceSpec, TimerSpec};

/// In the order of the model's kinds.
#[derive(Clone, Copy)]
pub(crate) struct KindSpec {
    pub ty: TypeId,
    pub size: usize,
    pub headroom: usize,
    pub room: Option<fn(Level<'_>) -> usize>,
    pub recipe: Option<Recipe>,
}

/// What a world has. Each is empty until a game asks for it.
#[derive(Clone, Default)]
pub(crate) struct WorldSpec {
    pub kinds: Vec<KindSpec>,
    pub events: Vec<EventSpec>,
    pub timers: Vec<TimerSpec>,
    pub resources: Vec<ResourceSpec>,
    pub player_states: Vec<ResourceSpec>,
    /// Of the instance, whose state a save holds too.
    pub instance_state: Vec<ResourceSpec>,
    pub streams: Vec<Stream>,
    pub scratch: usize,
    /// The kinds that tick while the world is paused.
    pub unpaused: Vec<TypeId>,
    /// The kinds whose every entity may have an AI controller.
    pub controlled: Vec<TypeId>,
    /// The ids of the components whose previous values are kept.
    pub interpolated: Vec<&'static str>,
    pub draw: Option<DrawSpec>,
    pub hierarchy: Option<HierarchySpec>,
    pub instances: usize,
    /// The ids of the levels that every world can place from the start.
    pub prefabs: Vec<Arc<str>>,
    pub relinks: bool,
    pub plays_while_loading: bool,
}
