//! The sizes of a store's pools, which are fixed when it is built.

use super::parents::Parents;
use super::reaction_log::Subject;
use super::recipes::Recipe;
use crate::fault::OutOfMemory;

/// What a store is to be able to hold and do.
pub struct Capacities<'a> {
    /// The rows for a kind, given its index and how many the level places.
    pub rows: &'a (dyn Fn(usize, usize) -> usize + Sync),
    /// How many of each sparse component one tick may add.
    pub additions: usize,
    /// How many changes of kind one tick may make.
    pub morphs: usize,
    /// The room in a list's pool, given its component and the room that the level's lists take.
    pub list_room: &'a (dyn Fn(usize, usize) -> usize + Sync),
    /// The components and kinds whose reactions are logged.
    pub tracked: &'a [Subject],
    /// How many reactions a save brings to any one log.
    pub saved_reactions: usize,
    /// Bytes for one parallel loop's spawns and events.
    pub staging: usize,
    /// Whether any event is cosmetic, which takes as many bytes again.
    pub cosmetic: bool,
    /// The components whose previous values are kept.
    pub interpolated: &'a [usize],
    /// Whether the kind with this index stands still while the world is paused.
    pub obeys_pause: &'a (dyn Fn(usize) -> bool + Sync),
    /// The recipes of the kinds that have one.
    pub recipes: &'a [Recipe],
    /// How many copies of levels can be placed at once.
    pub instances: usize,
    /// How many objects those copies can have in all. The default is all the headroom.
    pub bound_objects: Option<usize>,
    /// With no kinds, how many sets of components placing can add to those of the level.
    pub spare_tables: usize,
    /// How entities name their parents, if they have any.
    pub parents: Option<Parents>,
    /// Whether levels that have links in the catalog may be placed.
    pub relinks: bool,
    /// How many checkpoints can be kept.
    pub checkpoints: usize,
    /// Whether to track spawns and despawns for the host.
    pub feed: bool,
    /// Whether loops may use more than the baseline instruction set.
    pub simd: bool,
}

impl Capacities<'_> {
    /// A store that holds what its level places, and nothing more.
    pub const EXACT: Self = Self {
        rows: &|_, placed| placed,
        additions: 0,
        morphs: 0,
        list_room: &|_, authored| authored,
        tracked: &[],
        saved_reactions: 0,
        staging: 0,
        cosmetic: false,
        interpolated: &[],
        obeys_pause: &|_| true,
        recipes: &[],
        instances: 0,
        bound_objects: None,
        spare_tables: 0,
        parents: None,
        relinks: false,
        checkpoints: 0,
        feed: false,
        simd: true,
    };
}

/// Why a level's entities could not be stored.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum CapacityError {
    /// The level places more of a kind than its capacity.
    #[error(
        "the level places {placed} `{kind}` entities, and their pool holds {capacity}; raise it with `Limits::capacity`"
    )]
    #[non_exhaustive]
    TooSmall {
        /// The kind's id.
        kind: String,
        /// How many the level has.
        placed: usize,
        /// The pool's size.
        capacity: usize,
    },
    /// A capacity is more than handles can address.
    #[error(
        "the pool of `{kind}` entities is set to {capacity}, and handles reach {most}; lower it with `Limits::capacity`"
    )]
    #[non_exhaustive]
    TooLarge {
        /// The kind's id.
        kind: String,
        /// The pool's size.
        capacity: usize,
        /// The largest that it may be.
        most: usize,
    },
    /// The system would not give the memory.
    #[error(transparent)]
    OutOfMemory(#[from] OutOfMemory),
}
