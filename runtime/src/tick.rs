//! What game code is handed. The fields are separate so that they can be borrowed together.

use precast_core::catalog::{Catalog, Level};
use precast_core::storage::{Commands, Entities, Events};

use crate::{Inputs, Resources, Scratch, Streams};

/// What a system works with.
#[non_exhaustive]
pub struct Tick<'a> {
    /// Queries and lookups.
    pub entities: Entities<'a>,
    /// Spawns, despawns and sparse components, which land when the tick ends.
    pub commands: Commands<'a>,
    /// This tick's events.
    pub events: Events<'a>,
    /// The world's resources.
    pub resources: &'a mut Resources,
    /// The world's random streams.
    pub random: &'a mut Streams,
    /// Memory for this system's own use.
    pub scratch: Scratch<'a>,
    /// Each player's controls.
    pub input: &'a Inputs,
    /// Definitions, text, lists and assets.
    pub catalog: &'a Catalog,
    /// The level that the world was built from.
    pub level: Level<'a>,
    /// The length of a tick, in seconds.
    pub dt: f32,
    /// How many ticks of this world came before this one.
    pub number: u64,
}

/// What the host works with between ticks, and a `populate` step before the first.
#[non_exhaustive]
pub struct Edit<'a> {
    /// Queries and lookups.
    pub entities: Entities<'a>,
    /// Spawns, despawns and sparse components, which land when the edit ends.
    pub commands: Commands<'a>,
    /// The world's resources.
    pub resources: &'a mut Resources,
    /// The world's random streams.
    pub random: &'a mut Streams,
    /// Definitions, text, lists and assets.
    pub catalog: &'a Catalog,
    /// The level that the world was built from.
    pub level: Level<'a>,
}
