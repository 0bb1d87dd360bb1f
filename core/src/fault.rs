//! What can go wrong in a tick. These are `Copy`, so reporting one never allocates.

use std::fmt;

use crate::schema::identity::InstanceId;
use crate::schema::plain::{Entity, TooLong};

/// Why a system or a recipe stopped.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Fault {
    /// A pool was full.
    #[error(transparent)]
    Full(#[from] Full),
    /// A lookup found nothing.
    #[error(transparent)]
    Missing(#[from] Missing),
    /// A small list or text was full.
    #[error(transparent)]
    TooLong(#[from] TooLong),
    /// The game's own reason.
    #[error("{0}")]
    Game(&'static str),
    /// The world has an instance with this id already.
    #[error("the instance id {0} is in use")]
    InstanceInUse(InstanceId),
    /// A level cannot be placed so, for this reason.
    #[error("the level cannot be placed: {0}")]
    Unplaceable(&'static str),
    /// A reason that concerns one entity.
    #[error("entity {0:?}: {1}")]
    About(Entity, &'static str),
    /// An entity of the kind with this id would start with a reference that nobody chose, or a default that cannot be used.
    #[error(
        "a runtime component of `{0}` has a field with no value; give each reference in it a valid default, make it optional, or set it in the recipe"
    )]
    Unset(&'static str),
}

impl Fault {
    /// The entity that it concerns.
    pub fn entity(self) -> Option<Entity> {
        match self {
            Self::About(entity, _)
            | Self::Missing(
                Missing::Stale(entity)
                | Missing::Component(entity, _)
                | Missing::Borrowed(entity, _),
            ) => Some(entity),
            _ => None,
        }
    }
}

/// A pool was full. Nothing was changed.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the pool of {pool} is full at {capacity}; raise it with `Limits::{}`", pool.setting())]
#[non_exhaustive]
pub struct Full {
    /// Which pool.
    pub pool: Pool<'static>,
    /// What it holds.
    pub capacity: usize,
}

impl Full {
    #[doc(hidden)]
    pub fn new(pool: Pool<'static>, capacity: usize) -> Self {
        Self { pool, capacity }
    }
}

/// Memory of fixed capacity in a world.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Pool<'a> {
    /// The entities of the kind with this id.
    Kind(&'a str),
    /// One tick's events of this type.
    Events(&'a str),
    /// One tick's additions of this sparse component.
    Additions(&'a str),
    /// The bytes in which one parallel loop keeps its spawns and events until it joins.
    Staging,
    /// The bytes that one system takes as scratch memory.
    Scratch,
    /// The timers of this type that are waiting.
    Timers(&'a str),
    /// The players that can join.
    Players,
    /// Controllers that no player drives.
    Controllers,
    /// The pairs of bodies that overlap.
    Contacts,
    /// The items of one draw list.
    DrawItems,
    /// The draw lists that the host can hold at once.
    DrawLists,
    /// A world's own diagnostic sources.
    Probes,
    /// The copies of levels that are placed.
    Instances,
    /// The objects of the placed copies, alive or not.
    BoundObjects,
    /// In a schema with no kinds, the sets of components that placing adds to those of the level.
    Sets,
    /// The orders of this type that one player has waiting.
    Orders(&'a str),
    /// The entities that one player's waiting orders list.
    OrderEntities,
    /// The items of every entity's list with this id.
    List(&'a str),
    /// One tick's changes of kind.
    Morphs,
}

impl Pool<'_> {
    /// The method of `Limits` that sizes it.
    pub fn setting(self) -> &'static str {
        match self {
            Self::Kind("any") => "kindless_headroom",
            Self::Kind(_) => "headroom",
            Self::Events(_) => "events",
            Self::Additions(_) => "additions",
            Self::Staging => "staging",
            Self::Scratch => "scratch",
            Self::Timers(_) => "timers",
            Self::Players => "players",
            Self::Controllers => "controllers",
            Self::Contacts => "contacts",
            Self::DrawItems => "draw_items",
            Self::DrawLists => "draw_lists",
            Self::Probes => "probes",
            Self::Instances => "instances",
            Self::BoundObjects => "bound_objects",
            Self::Sets => "kindless_sets",
            Self::Orders(_) => "orders",
            Self::OrderEntities => "order_entities",
            Self::List(_) => "list",
            Self::Morphs => "morphs",
        }
    }
}

impl fmt::Display for Pool<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Kind(id) => write!(f, "`{id}` entities"),
            Self::Events(name) => write!(f, "`{name}` events"),
            Self::Additions(id) => write!(f, "`{id}` additions"),
            Self::Staging => f.write_str("parallel staging bytes"),
            Self::Scratch => f.write_str("scratch bytes"),
            Self::Timers(id) => write!(f, "`{id}` timers"),
            Self::Players => f.write_str("players"),
            Self::Controllers => f.write_str("AI controllers"),
            Self::Contacts => f.write_str("contacts"),
            Self::DrawItems => f.write_str("draw items"),
            Self::DrawLists => f.write_str("draw lists"),
            Self::Probes => f.write_str("probes"),
            Self::Instances => f.write_str("placed levels"),
            Self::BoundObjects => f.write_str("placed objects"),
            Self::Sets => f.write_str("sets of components"),
            Self::Orders(id) => write!(f, "a player's `{id}` orders"),
            Self::OrderEntities => f.write_str("entities in a player's orders"),
            Self::List(id) => write!(f, "`{id}` items"),
            Self::Morphs => f.write_str("changes of kind"),
        }
    }
}

/// How full a pool has been.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Usage<'a> {
    /// Which pool.
    pub pool: Pool<'a>,
    /// The most that it has held.
    pub high_water: usize,
    /// The most that it can hold.
    pub capacity: usize,
    /// How many items a cosmetic queue or a draw list has dropped.
    pub dropped: u64,
}

impl<'a> Usage<'a> {
    #[doc(hidden)]
    pub fn new(pool: Pool<'a>, high_water: usize, capacity: usize) -> Self {
        Self { pool, high_water, capacity, dropped: 0 }
    }
}

/// Stops a system that skips ticks from reading what only one tick sees, since it would miss the rest and say nothing.
#[cold]
#[track_caller]
pub fn refuse_when_skipping(what: &str) -> ! {
    panic!(
        "a system with `every` would miss the {what} of the ticks that it skips; read them in a system that runs in every tick"
    )
}

/// Why a handle led to nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Missing {
    /// The entity was despawned, or its spawn is not yet committed.
    #[error("entity {0:?} is not alive: it has been despawned, or was spawned only in this tick")]
    Stale(Entity),
    /// The entity is alive, and lacks the component with this id.
    #[error("entity {0:?} has no `{1}`")]
    Component(Entity, &'static str),
    /// The query being iterated holds the component with this id for the entity's whole kind. That is a bug in the
    /// game, so the system fails with this even if it goes on.
    #[error(
        "the `{1}` of entity {0:?} is borrowed by the running query; copy it to scratch memory first"
    )]
    Borrowed(Entity, &'static str),
    /// The host's handle was made by another world.
    #[error("the handle belongs to another world")]
    OtherWorld,
    /// The level places no entity with that id.
    #[error("the level places no entity with that id")]
    Id,
    /// The part of the pack that holds the level's ids is damaged.
    #[error("the level's ids are damaged; build the pack again")]
    DamagedIds,
    /// The controller has been removed.
    #[error("the controller has been removed")]
    Controller,
    /// The pack has no level with that id.
    #[error("the pack has no level with that id")]
    Level,
    /// The level is not ready to be placed.
    #[error(
        "the level has not been prepared; declare it with `Game::prefab`, or ask with `Play::prepare` and wait"
    )]
    Unprepared,
    /// The world has no grid with this id, or the grid has no such cell.
    #[error("the grid `{0}` has no such cell")]
    Cell(&'static str),
}

/// The system would not give the memory that a world needs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("could not reserve {bytes} bytes")]
#[non_exhaustive]
pub struct OutOfMemory {
    /// What was asked for.
    pub bytes: usize,
}

impl OutOfMemory {
    #[doc(hidden)]
    pub fn of<T>(count: usize) -> Self {
        Self { bytes: count.saturating_mul(size_of::<T>()) }
    }
}
