//! What game code is handed. The fields are separate so that they can be borrowed together.

use precast_core::catalog::{Catalog, Level};
use precast_core::fault::Missing;
use precast_core::schema::plain::Entity;
use precast_core::storage::{Commands, Entities, Events, Fetch, Links, Objects};

use super::input::Inputs;
use super::names;
use super::reactions::Reactions;
use super::scratch::Scratch;
use super::state::buffers::Buffers;
use super::state::controllers::Controllers;
use super::state::play::Play;
use super::state::resources::Resources;
use super::state::streams::Streams;
use super::state::timers::Timers;
use crate::collision::Space;
use crate::grids::Grids;
use crate::neighbours::{Indexes, Near};

/// What a system works with.
///
/// ```
/// # use precast::*;
/// # #[derive(Clone, Copy, Component)] #[repr(C)] struct Fuel { litres: f32 }
/// # #[derive(Clone, Copy, Kind)] struct Lamp(Fuel);
/// fn burn(t: &mut Tick) -> Result<(), Fault> {
///     for (lamp, fuel) in t.entities.query::<(Entity, &mut Fuel)>() {
///         fuel.litres -= t.dt;
///         if fuel.litres <= 0.0 {
///             t.commands.despawn(lamp);
///         }
///     }
///     Ok(())
/// }
/// ```
#[non_exhaustive]
pub struct Tick<'a> {
    /// Queries and lookups.
    pub entities: Entities<'a>,
    /// Spawns, despawns, morphs, sparse components and placed levels, which land when the tick ends.
    pub commands: Commands<'a>,
    /// This tick's events.
    pub events: Events<'a>,
    /// What has happened since the last tick began.
    pub reactions: Reactions<'a>,
    /// Entities by their durable names.
    pub objects: Objects<'a>,
    /// Entities by what they link to.
    pub links: Links<'a>,
    /// The world's resources.
    pub resources: &'a mut Resources,
    /// The world's buffers and caches.
    pub buffers: &'a mut Buffers,
    /// The level's grids, as they are now.
    pub grids: Grids<'a>,
    /// The game instance's values, which survive travel.
    pub instance_state: &'a mut Resources,
    /// The phase, pause, camera and travel.
    pub play: &'a mut Play,
    /// Players and AI, and the entities that they possess.
    pub controllers: &'a mut Controllers,
    /// Events for later ticks.
    pub timers: &'a mut Timers,
    /// Collision queries, and the overlaps of the last pass.
    pub space: Space<'a>,
    /// The world's random streams.
    pub random: &'a mut Streams,
    /// Memory for this system's own use.
    pub scratch: Scratch<'a>,
    /// Each player's controls and orders.
    pub input: &'a Inputs,
    /// Definitions, text, lists and assets.
    pub catalog: &'a Catalog,
    /// The level that the world was built from.
    pub level: Level<'a>,
    /// The length of a tick, in seconds.
    pub dt: f32,
    /// How many ticks of this world came before this one, paused ones aside.
    pub number: u64,
    #[doc(hidden)]
    pub neighbours: &'a Indexes,
}

impl<'a> Tick<'a> {
    /// The index of [`neighbours`](crate::Game::neighbours) that was declared with the query `Q`. It has the entities
    /// as they were when the tick began, and does not borrow the `Tick`.
    #[inline]
    #[track_caller]
    pub fn near<Q: Fetch + 'static>(&self) -> Near<'a> {
        self.neighbours.near::<Q>()
    }
}

/// What the host works with between ticks, and a `populate` step before the first. It reaches
/// nothing outside its world.
#[non_exhaustive]
pub struct Edit<'a> {
    /// Queries and lookups.
    pub entities: Entities<'a>,
    /// Spawns, despawns, morphs, sparse components and placed levels, which land when the edit ends.
    pub commands: Commands<'a>,
    /// Entities by their durable names.
    pub objects: Objects<'a>,
    /// Entities by what they link to.
    pub links: Links<'a>,
    /// The world's resources.
    pub resources: &'a mut Resources,
    /// The world's buffers and caches.
    pub buffers: &'a mut Buffers,
    /// The level's grids, as they are now.
    pub grids: Grids<'a>,
    /// The phase, pause, camera and travel.
    pub play: &'a mut Play,
    /// Players and AI, and the entities that they possess.
    pub controllers: &'a mut Controllers,
    /// Events for later ticks.
    pub timers: &'a mut Timers,
    /// Collision queries. While a world is populated, they meet static geometry alone.
    pub space: Space<'a>,
    /// The world's random streams.
    pub random: &'a mut Streams,
    /// Definitions, text, lists and assets.
    pub catalog: &'a Catalog,
    /// The level that the world was built from.
    pub level: Level<'a>,
}

macro_rules! by_name {
    ($($context:ident),*) => {$(
        impl<'a> $context<'a> {
            /// As [`World::find`](crate::World::find).
            pub fn find(&self, id: &str) -> Result<Entity, Missing> {
                names::find(self.level, &self.entities, id)
            }

            /// As [`World::id_of`](crate::World::id_of).
            pub fn id_of(&self, entity: Entity) -> Option<&'a str> {
                names::id_of(self.objects, entity)
            }

            /// As [`World::tagged`](crate::World::tagged).
            pub fn tagged(&self, tag: &str) -> impl Iterator<Item = Entity> {
                self.level.tagged(tag).filter(|&entity| self.entities.contains(entity))
            }

            /// As [`World::show`](crate::World::show).
            pub fn show(&self, entity: Entity) -> String {
                self.entities.show(entity, self.objects)
            }

            /// As [`Play::travel`], to the level with this id.
            pub fn travel_to(&mut self, level: &str) -> Result<(), Missing> {
                self.catalog.find_level(level).map(|level| self.play.travel(level)).ok_or(Missing::Level)
            }
        }
    )*};
}

by_name!(Tick, Edit);
