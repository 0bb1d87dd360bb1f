//! Entities in dense columns of fixed capacity.
//!
//! A [`Store`] has one table for each kind. During a tick its committed rows keep their places,
//! and are reached through [`Entities`]. Structural changes go through [`Commands`], which
//! writes new rows past the committed ones and marks rows to remove; [`Store::commit`] then
//! closes the gaps. The two never touch the same bytes, so a system can hold both.
//!
//! **Order.** Queries visit kinds in the order declared, and rows first to last. A level's
//! entities start in authored-id order. At commit, spawns are appended in order; then each gap,
//! lowest first, takes the lowest of the surviving rows that lie past the table's new length.
//!
//! **Files.** Each uses only those in earlier rows, or earlier in its own row.
//!
//! | Layer | Files |
//! |---|---|
//! | Building blocks | `row_set`, `clash`, `slots`, `digests`, `column`, `rows`, `recipes`, `parents`, `nans`, `hash`, `paged`, `placements`, `bindings`, `events`, `staging`, `relocate`, `list_pool`, `level_lists`, `link_index`, `reaction_log` |
//! | What is committed, and what waits | `sparse`, `previous_values`, `table`, `index`, `registry`, `feed`, `pending`, `sets`, `compaction`, `morphs`, `mirror`, `link_upkeep`, `tracking` |
//! | What a system is handed | `access`, `cursor`, `fetch`, `previous`, `objects`, `links`, `reactions`, `commands`, `place`, `deferred`, `deferred_calls`, `join`, `runs`, `iter`, `query`, `entities`, `list_mut`, `lists`, `show`, `watch`, `untyped`, `child_order`, `hierarchy` |
//! | The store | `store`, `capacities`, `reserve`, `load`, `commit`, `checkpoint`, `version1`, `store_hash`, `usage`, `contents`, `authored` |

mod access;
mod authored;
mod bindings;
mod capacities;
mod checkpoint;
mod child_order;
mod clash;
mod column;
mod commands;
mod commit;
mod compaction;
mod contents;
mod cursor;
mod deferred;
mod deferred_calls;
mod digests;
mod entities;
mod events;
mod feed;
mod fetch;
mod hash;
mod hierarchy;
mod index;
mod inspect;
mod iter;
mod join;
mod level_lists;
mod link_index;
mod link_upkeep;
mod links;
mod list_mut;
mod list_pool;
mod lists;
mod load;
mod mirror;
mod morphs;
mod nans;
mod objects;
mod paged;
mod parents;
mod pending;
mod place;
mod placements;
mod previous;
mod previous_values;
mod query;
mod reaction_log;
mod reactions;
mod recipes;
mod registry;
mod relocate;
mod reserve;
mod row_set;
mod rows;
mod runs;
mod sets;
mod show;
mod slots;
mod sparse;
mod staging;
mod store;
mod store_hash;
mod table;
#[cfg(test)]
mod tests;
mod tracking;
mod untyped;
mod usage;
mod version1;
mod watch;

pub(crate) use authored::{Authored, AuthoredLevels, AuthoringError};
pub use capacities::{Capacities, CapacityError};
pub use child_order::PARENT_LOOP;
pub use commands::Commands;
pub(crate) use contents::TableHandles;
pub use deferred::{BLOCK as STAGING_BLOCK, Deferred};
pub use deferred_calls::DeferredCall;
pub use entities::{Entities, EntitiesRef, Lookup};
pub use events::{Event, EventQueues, EventSpec, Events};
pub use feed::Change;
pub use fetch::{EntitySlice, Fetch, OfKind, With, Without};
pub use hash::StateHasher;
pub use hierarchy::{Hierarchy, HierarchyType};
pub use inspect::Awaited;
pub use iter::Iter;
pub use links::Links;
pub use list_mut::ListMut;
pub(crate) use list_pool::room_for;
pub use lists::{Items, ItemsMut};
pub use objects::{Binding, Objects, Origin};
pub use paged::{BufferMut, CellReader, CellWriter, Paged};
pub use parents::{Attachment, Parents};
pub use placements::{Instance, PlacementLog};
pub use previous::Previous;
pub use query::Query;
pub(crate) use reaction_log::ReactionLog;
pub use reaction_log::{Outcome, Subject};
pub use reactions::{ComponentChange, EntityReactions};
pub use recipes::{Recipe, Refusal};
pub(crate) use relocate::Relocator;
pub use store::Store;
pub use untyped::{MOST_COLUMNS, UntypedRows};
pub use usage::Memory;
pub use watch::{FindReads, Reads, TableRows, Watch, WatchedTable, Watcher};
