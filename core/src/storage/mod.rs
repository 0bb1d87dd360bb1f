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
//! | Building blocks | `mask`, `slots`, `column`, `rows`, `recipes`, `parents`, `hash`, `bindings`, `events`, `staging`, `relocate` |
//! | What is committed, and what waits | `table`, `registry`, `feed`, `pending`, `sets` |
//! | What a system is handed | `access`, `fetch`, `previous`, `objects`, `commands`, `place`, `deferred`, `query`, `entities`, `untyped` |
//! | The store | `store`, `capacities`, `reserve`, `load`, `commit`, `state`, `contents`, `authored` |

mod access;
mod authored;
mod bindings;
mod capacities;
mod column;
mod commands;
mod commit;
mod contents;
mod deferred;
mod entities;
mod events;
mod feed;
mod fetch;
mod hash;
mod load;
mod mask;
mod objects;
mod parents;
mod pending;
mod place;
mod previous;
mod query;
mod recipes;
mod registry;
mod relocate;
mod reserve;
mod rows;
mod sets;
mod slots;
mod staging;
mod state;
mod store;
mod table;
#[cfg(test)]
mod tests;
mod untyped;

pub(crate) use authored::{Authored, AuthoredLevels, AuthoringError};
pub use bindings::Instance;
pub use capacities::{Capacities, CapacityError};
pub use commands::Commands;
pub(crate) use contents::TableHandles;
pub use deferred::Deferred;
pub use entities::{Entities, EntitiesRef, Lookup};
pub use events::{Event, EventQueues, EventSpec, Events};
pub use feed::Change;
pub use fetch::{EntitySlice, Fetch, OfKind, With, Without};
pub use hash::StateHasher;
pub use objects::{Binding, Objects, Origin};
pub use parents::{Attachment, Parents};
pub use previous::Previous;
pub use query::{Iter, Query};
pub use recipes::{Recipe, Refusal};
pub use store::{Memory, Store};
