//! Everything in a world that one tick leaves for the next.
//!
//! Each part implements [`StatePart`] and is listed once, below. Building, checkpoints, the hash, saving and
//! loading all follow that list, and a dump shows what was saved.

pub(super) mod buffers;
mod collision;
pub(super) mod controllers;
mod entities;
mod grids;
pub(super) mod kept_events;
pub(super) mod part;
pub(super) mod play;
pub(super) mod resources;
mod status;
pub(super) mod streams;
mod timer_heap;
pub(super) mod timers;

use part::{SaveContext, Setup, StatePart};
use precast_core::memory::budget::Budget;
use precast_core::memory::{SnapshotCopier, try_box};
use precast_core::save::{SaveError, SaveLoader, Saver};
use precast_core::storage::{StateHasher, Store};

use crate::collision::Scene;
use crate::error::LoadError;
use crate::grids::LiveGrids;

/// Declares `WorldState`, with a field for each part, and passes each call on to the parts in order.
macro_rules! world_state {
    (|$setup:ident, $budget:ident| $($name:ident: $part:ty = $new:expr,)*) => {
        pub(crate) struct WorldState {
            $(pub $name: $part,)*
        }

        impl WorldState {
            pub async fn new($setup: &Setup<'_>, $budget: &mut Budget<'_>) -> Result<Self, LoadError> {
                $(let $name = $new;)*
                Ok(Self { $($name),* })
            }
        }

        impl StatePart for WorldState {
            fn checkpoint(&mut self, copier: &mut SnapshotCopier<'_>) {
                $(StatePart::checkpoint(&mut self.$name, copier);)*
            }

            fn hash(&self, hasher: &mut StateHasher<'_>) {
                $(StatePart::hash(&self.$name, hasher);)*
            }

            fn save(&self, saver: &mut Saver<'_>, context: &SaveContext<'_>) {
                $(StatePart::save(&self.$name, saver, context);)*
            }

            fn load(&mut self, loader: &mut SaveLoader<'_>) -> Result<(), SaveError> {
                $(StatePart::load(&mut self.$name, loader)?;)*
                Ok(())
            }
        }
    };
}

// Hashes and the bytes of saves depend on this order, so a new part goes last. Loading `store` decides which
// entity each saved number means, so it comes before any part that holds one. The large parts are boxed, since
// a debug build copies a world to the stack dozens of times while it loads.
world_state! {
    |setup, budget|
    status: status::Status = status::Status::default(),
    store: Box<Store> = try_box(entities::new_store(setup, budget).await?)?,
    resources: resources::Resources = resources::Resources::of_world(setup, budget).await?,
    streams: streams::Streams = streams::Streams::new(setup)?,
    play: play::Play = play::Play::new(setup)?,
    controllers: controllers::Controllers = controllers::Controllers::new(setup, &store, budget).await?,
    timers: timers::Timers = timers::Timers::new(setup, budget).await?,
    scene: Option<Box<Scene>> = collision::new_scene(setup, &store, budget).await?,
    buffers: buffers::Buffers = buffers::Buffers::new(setup, budget).await?,
    grids: LiveGrids = LiveGrids::new(&setup.plan.spec.grids, setup.level, setup.plan.limits.checkpoints, budget).await?,
    kept_events: kept_events::KeptEvents = kept_events::KeptEvents::new(setup, budget).await?,
}
