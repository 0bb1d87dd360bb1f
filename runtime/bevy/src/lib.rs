//! Runs a [Precast](precast) game inside a Bevy app.
//!
//! [`PrecastPlugin`] loads a pack through the asset server, and runs one tick in each `FixedUpdate`. The methods of
//! [`PrecastAppExt`] choose the entities, events and orders that cross over, and the resource [`Precast`] is the
//! engine itself. The manual is `docs/bevy.md`.

mod app;
mod engine;
mod error;
mod events;
mod input;
mod keys;
mod loading;
mod mirror;
mod orders;
mod pack;
mod plugin;
mod sets;
mod step;

pub use crate::app::PrecastAppExt;
pub use crate::engine::Precast;
pub use crate::error::PrecastError;
pub use crate::events::PrecastEvent;
pub use crate::input::PrecastInput;
pub use crate::mirror::{PrecastEntities, PrecastEntity, PrecastWorldOpened};
pub use crate::orders::PrecastOrder;
pub use crate::pack::PrecastPack;
pub use crate::plugin::PrecastPlugin;
pub use crate::sets::PrecastSystems;

/// Compiles the example in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../../docs/bevy.md")]
struct Manual;
