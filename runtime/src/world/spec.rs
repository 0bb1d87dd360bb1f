//! What a game declares for each of its worlds.

use std::any::TypeId;
use std::sync::Arc;

use precast_core::catalog::Level;
use precast_core::model::Model;
use precast_core::orders::OrderSpec;
use precast_core::schema::plain::random::Stream;
use precast_core::storage::{EventSpec, Recipe, Subject};
use precast_core::values::StateType;

use super::caches::CacheSpec;
use super::draw::DrawSpec;
use super::hierarchy::HierarchySpec;
use super::state::buffers::BufferSpec;
use super::state::resources::ResourceSpec;
use super::state::timers::TimerSpec;
use crate::grids::GridSpec;
use crate::neighbours::NeighbourSpec;

/// A component or a kind whose reactions are logged.
#[derive(Clone, Copy)]
pub(crate) enum Tracked {
    /// A Rust type, whose number is known once the model is.
    Type(TypeId, fn(&Model) -> Subject),
    Numbered(Subject),
}

impl Tracked {
    pub fn subject(self, model: &Model) -> Subject {
        match self {
            Self::Type(_, subject) => subject(model),
            Self::Numbered(subject) => subject,
        }
    }
}

/// What a game declares about one kind.
#[derive(Clone, Copy)]
pub(crate) struct KindSpec {
    pub ty: TypeId,
    #[cfg(feature = "inspector")]
    pub name: &'static str,
    pub size: usize,
    pub headroom: usize,
    /// How many more rows a level needs than it places, as `Game::room_for` says.
    pub extra_rows: Option<fn(Level<'_>) -> usize>,
    pub recipe: Option<Recipe>,
}

impl KindSpec {
    /// The rows that a level needs before any headroom, when it places `placed` of the kind.
    pub fn needed(&self, level: Level<'_>, placed: usize) -> usize {
        placed.saturating_add(self.extra_rows.map_or(0, |count| count(level)))
    }
}

/// What a game declares about one list.
#[derive(Clone, Copy)]
pub(crate) struct ListSpec {
    pub ty: TypeId,
    #[cfg(feature = "inspector")]
    pub name: &'static str,
    pub id: &'static str,
    pub headroom: usize,
}

/// What each of a game's worlds has. Every list is empty until the game adds to it.
#[derive(Clone, Default)]
pub(crate) struct WorldSpec {
    /// In the order of the model's kinds.
    pub kinds: Vec<KindSpec>,
    pub events: Vec<EventSpec>,
    pub kept_events: Vec<StateType>,
    pub tracked: Vec<Tracked>,
    pub lists: Vec<ListSpec>,
    pub timers: Vec<TimerSpec>,
    pub resources: Vec<ResourceSpec>,
    pub player_states: Vec<ResourceSpec>,
    /// The values of the game instance. A world needs their types to load a save.
    pub instance_state: Vec<ResourceSpec>,
    pub orders: Vec<OrderSpec>,
    /// How many entities one player's waiting orders can list, if the game says.
    pub order_entities: Option<usize>,
    /// Buffers and caches.
    pub buffers: Vec<BufferSpec>,
    pub caches: Vec<CacheSpec>,
    pub grids: Vec<GridSpec>,
    pub streams: Vec<Stream>,
    /// The bytes of scratch memory.
    pub scratch: usize,
    /// The kinds that tick while the world is paused.
    pub unpaused: Vec<TypeId>,
    /// The kinds whose every entity may have an AI controller.
    pub controlled: Vec<TypeId>,
    /// The ids of the components whose previous values are kept.
    pub interpolated: Vec<&'static str>,
    pub draw: Option<DrawSpec>,
    pub hierarchy: Option<HierarchySpec>,
    pub neighbours: Vec<NeighbourSpec>,
    /// How many copies of levels can be placed at once.
    pub instances: usize,
    /// The ids of the levels that every world can place from the start.
    pub prefabs: Vec<Arc<str>>,
    /// The ids of the tables whose assets every level needs.
    pub preloaded: Vec<&'static str>,
    pub relinks: bool,
    pub plays_while_loading: bool,
}
