//! A simulation core for games whose content is compiled ahead of time.
//!
//! Its goals, in the order that settles a conflict:
//!
//! 1. Bad content, a full pool or a failed load gives a precise error and damages nothing.
//! 2. The same content and input give the same bits on every platform and thread count.
//! 3. A frame makes no allocation and no free, and runs at the speed of plain slices.
//! 4. A game is quick to start, and a designer never needs a compiler.
//!
//! Derive [`Component`], [`Definition`] and [`Kind`] on your types, list them and your systems in
//! a [`Game`], compile your JSON to a [`Pack`], and drive an [`Engine`] from your own loop.
//! There is an [example](#example) after the list of items.
//!
//! The manual has guides by task in `docs/guides`. The attributes of the derives are listed in
//! `docs/schema.md`, and what stays the same between releases in `docs/compatibility.md`.
//!
//! # Declaring a game
//!
//! - **The game and its rules:** [`Game`], [`Mode`], [`Model`], [`SchemaError`], [`prelude`]
//! - **Derives:** [`Component`](derive@Component), [`Definition`](derive@Definition),
//!   [`Kind`](derive@Kind), [`Record`](derive@Record)
//! - **Field types:** [`Asset`], [`Def`], [`Entity`], [`FarLink`], [`LevelId`], [`Link`], [`List`],
//!   [`Map`], [`Maybe`], [`Nested`], [`Pad`], [`SmallList`], [`SmallText`], [`Tagged`], [`Text`],
//!   [`Uuid`]
//! - **Traits that the derives implement:** [`Follows`], [`Indexed`], [`ListComponent`], [`Plain`],
//!   [`Sparse`], [`Union`]
//! - **Checking content in Rust:** [`Review`]
//!
//! # Writing a system
//!
//! - **What a system is given:** [`Tick`], [`Entities`], [`Commands`]
//! - **Queries:** [`Query`], [`Fetch`], [`With`], [`Without`], [`OfKind`], [`Iter`],
//!   [`EntitySlice`], [`Lookup`], [`Deferred`]
//! - **Resources and temporary memory:** [`Resources`], [`Borrows`], [`Scratch`]
//! - **Events and timers:** [`Event`], [`Events`], [`Cue`], [`Timers`], [`TimerId`]
//! - **Reacting to changes:** [`Reactions`], [`ComponentChange`]
//! - **Lists, links and parents:** [`Items`], [`ItemsMut`], [`ListMut`], [`Links`], [`Attachment`]
//! - **Maps that change:** [`Grids`], [`GridShape`], [`Buffers`], [`BufferMut`], [`StaleCache`]
//! - **Random numbers and arithmetic:** [`Stream`], [`Streams`], [`Rng`], [`math`], [`glam`]
//! - **Travel, pause and phase:** [`Play`], [`Phase`]
//! - **Errors:** [`Fault`], [`Full`], [`Missing`], [`TooLong`]
//! - **Input and orders:** [`Input`], [`Inputs`], [`Controls`], [`Action`], [`InputBindings`],
//!   [`BindError`], [`Order`], [`OrderError`]
//! - **Controllers:** [`Controllers`], [`Controller`], [`ControllerId`]
//! - **Collision:** [`Collision`], [`Collider`], [`Surface`], [`Space`], [`Contact`], [`Obstacle`],
//!   [`Hits`], [`RayHit`], [`Slide`]
//! - **Finding the nearest:** [`Near`], [`Neighbour`], [`Point`]
//! - **Placing levels:** [`InstanceId`], [`Instance`], [`Objects`], [`Binding`], [`Origin`],
//!   [`Placed`], [`PlaceError`], [`DocumentId`], [`SourceObjectId`]
//! - **Restoring a record:** [`Destination`], [`RestoreStatus`], [`RestoreError`]
//!
//! # Reading content
//!
//! - **Definitions and assets:** [`Catalog`], [`Table`], [`Key`], [`MapView`], [`AssetInfo`],
//!   [`Conflict`]
//! - **Levels:** [`Level`], [`Bounds`], [`Camera`], [`StaticBox`], [`Grid`], [`EntityNames`]
//! - **Levels from LDtk and Tiled:** [`EditorLevel`], [`EditorLayer`], [`LayerKind`],
//!   [`LayerImage`], [`EditorObject`], [`EditorProperties`], [`EditorValue`], [`WorldLocation`]
//! - **Tiles:** [`TileLayer`], [`Tile`], [`TileInfo`], [`TileShape`], [`Tileset`], [`Picture`]
//!
//! # Hosting a game
//!
//! - **Running ticks:** [`Engine`], [`Frame`], [`Limits`], [`Executor`], [`FrameError`],
//!   [`AdvanceError`], [`NamedFault`]
//! - **Reading and editing the world:** [`World`], [`EntitiesRef`], [`Edit`], [`Handle`],
//!   [`Change`]
//! - **Opening a pack:** [`Pack`], [`include_pack!`], [`Revision`], [`Source`], [`OpenError`],
//!   [`PackError`]
//! - **Making a pack in Rust:** [`PackBuilder`], [`LevelBuilder`], [`BuildError`]
//! - **Loading:** [`Startup`], [`Ticket`], [`Stage`], [`Progress`], [`Notice`], [`Subscription`],
//!   [`LoadError`], [`CapacityError`], [`OutOfMemory`]
//! - **Loading assets:** [`Assets`], [`AssetId`], [`Preparation`]
//! - **Drawing:** [`Draw`], [`DrawList`], [`Interpolate`]
//! - **Work on other threads:** [`Job`], [`Finished`]
//! - **Measuring:** [`Usage`], [`Pool`], [`Memory`], [`Timing`]
//! - **Saves:** [`Save`], [`SaveError`], [`Migration`], [`Difference`]
//! - **Rollback and your own netcode:** [`Checkpoint`], [`CheckpointError`], [`Marked`], [`Packet`]
//! - **Replays:** [`Replay`], [`ReplayError`], [`Cut`], [`Playback`], [`PlaybackError`]
//!
//! The feature `netplay` adds the module `net`, for rollback between peers. The feature `inspector`
//! adds the module `inspector`, a web page that shows a running game.
//!
//! # Example
//!
//! ```no_run
//! use precast::prelude::*;
//!
//! #[derive(Clone, Copy, Component)]
//! #[precast(transform)]
//! #[repr(C)]
//! struct Place {
//!     position: Vec2,
//! }
//!
//! #[derive(Clone, Copy, Component)]
//! #[precast(name = "rock")]
//! #[repr(C)]
//! struct Drift {
//!     #[precast(range = -8.0..=8.0, default = [0, 0])]
//!     velocity: Vec2,
//! }
//!
//! #[derive(Clone, Copy, Kind)]
//! struct Rock(Place, Drift);
//!
//! fn drift(t: &mut Tick) -> Result<(), Fault> {
//!     let dt = t.dt;
//!     let rocks = t.entities.query::<(&mut Place, &Drift)>();
//!     rocks.for_each(move |(place, drift)| place.position += drift.velocity * dt);
//!     Ok(())
//! }
//!
//! let game = Game::new("rocks").kind::<Rock>(100).system(drift);
//! let mut engine = Engine::new(&game, Pack::read("rocks.pack")?, Limits::default())?;
//! engine.frame(std::time::Duration::from_millis(17), &[])?;
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

// The derives name `precast`, which here is this crate.
extern crate self as precast;

/// Opens a profiler's zone, until the end of the block.
macro_rules! zone {
    ($($name_and_detail:tt)*) => {
        #[cfg(feature = "profiling")]
        profiling::scope!($($name_and_detail)*);
    };
}

mod collision;
mod content;
mod engine;
mod error;
mod game;
mod game_instance;
mod grids;
#[cfg(feature = "inspector")]
pub mod inspector;
mod loading;
mod neighbours;
#[cfg(feature = "netplay")]
pub mod net;
mod persistence;
mod workers;
mod world;

/// Vectors, quaternions and matrices. With the default feature `exact-glam`, they give the same bits everywhere.
pub use glam;
#[doc(hidden)]
pub use precast_core::__private;
/// Immutable content, which a handle indexes.
///
/// ```
/// # use precast::*;
/// # #[derive(Clone, Copy, Definition)] #[repr(C)] struct Oil { id: Text, heat: f32 }
/// # fn example(t: &mut Tick) -> Result<(), Box<dyn std::error::Error>> {
/// let hot = t.catalog.table::<Oil>().find("paraffin").map(|oil| t.catalog[oil].heat > 40.0);
/// # Ok(()) }
/// ```
///
pub use precast_core::catalog::Catalog;
pub use precast_core::catalog::builder::{BuildError, LevelBuilder, PackBuilder};
pub use precast_core::catalog::kind::Kind;
pub use precast_core::catalog::restore::{Destination, Placed, RestoreError, RestoreStatus};
pub use precast_core::catalog::{
    AssetInfo, Bounds, Camera, EditorLayer, EditorLevel, EditorObject, EditorProperties,
    EditorValue, EntityNames, Grid, GridShape, Key, LayerImage, Level, MapView, Picture, Review,
    StaticBox, Table, Tile, TileInfo, TileLayer, TileShape, Tileset, WorldLocation,
};
pub use precast_core::determinism::math;
pub use precast_core::determinism::parallel::Executor;
pub use precast_core::fault::{Fault, Full, Missing, OutOfMemory, Pool, Usage};
pub use precast_core::layers::Conflict;
pub use precast_core::model::Model;
pub use precast_core::orders::{Order, OrderError};
pub use precast_core::pack::PackError;
pub use precast_core::pack::editors::LayerKind;
pub use precast_core::save::replay::{Cut, ReplayError};
pub use precast_core::save::{Difference, Migration, SaveError};
pub use precast_core::schema::identity::{DocumentId, InstanceId, SourceObjectId};
pub use precast_core::schema::plain::random::{Rng, Stream};
pub use precast_core::schema::plain::{
    Asset, Component, Def, Definition, Entity, FarLink, Follows, Indexed, LevelId, Link, List,
    ListComponent, Map, Maybe, Nested, Pad, Plain, Record, SmallList, SmallText, Sparse, Tagged,
    Text, TooLong, Union, Uuid,
};
/// Changes which entities there are.
///
/// ```
/// # use precast::*;
/// # #[derive(Clone, Copy, Component)] #[repr(C)] struct Fuel { litres: f32 }
/// # #[derive(Clone, Copy, Kind)] struct Lamp(Fuel);
/// # fn example(t: &mut Tick) -> Result<(), Box<dyn std::error::Error>> {
/// let lamp = t.commands.spawn(Lamp(Fuel { litres: 1.0 }))?;
/// t.commands.despawn(lamp);
/// # Ok(()) }
/// ```
///
pub use precast_core::storage::Commands;
/// A loop over entities.
///
/// ```
/// # use precast::*;
/// # #[derive(Clone, Copy, Component)] #[repr(C)] struct Fuel { litres: f32 }
/// # #[derive(Clone, Copy, Kind)] struct Lamp(Fuel);
/// # fn example(t: &mut Tick) -> Result<(), Box<dyn std::error::Error>> {
/// let dt = t.dt;
/// t.entities.query::<&mut Fuel>().par_for_each(move |fuel| fuel.litres -= dt);
/// # Ok(()) }
/// ```
///
pub use precast_core::storage::Query;
pub use precast_core::storage::{
    Attachment, Binding, BufferMut, CapacityError, Change, ComponentChange, Deferred, Entities,
    EntitiesRef, EntitySlice, Event, Events, Fetch, Instance, Items, ItemsMut, Iter, Links,
    ListMut, Lookup, Memory, Objects, OfKind, Origin, With, Without,
};
pub use precast_derive::{Component, Definition, Kind, Record};

pub use crate::collision::{
    Collider, Collision, Contact, Hits, Obstacle, RayHit, Slide, Space, Surface,
};
#[doc(hidden)]
pub use crate::content::Aligned;
pub use crate::content::{Pack, Revision};
pub use crate::engine::{
    Checkpoint, CheckpointError, Engine, Frame, Marked, Packet, Playback, PlaybackError, Startup,
};
pub use crate::error::{
    AdvanceError, FrameError, LoadError, NamedFault, OpenError, PlaceError, SchemaError,
};
pub use crate::game::{Game, Mode};
pub use crate::game_instance::{
    BindError, Cue, InputBindings, Notice, Progress, Stage, Subscription, Ticket,
};
pub use crate::grids::Grids;
pub use crate::loading::{Assets, Preparation, Source};
#[doc(hidden)]
pub use crate::neighbours::Indexes;
pub use crate::neighbours::{Near, Neighbour, Point};
pub use crate::persistence::{Replay, Save};
pub use crate::world::{
    Action, AssetId, Borrows, Buffers, Controller, ControllerId, Controllers, Controls, Draw,
    DrawList, Edit, Finished, Handle, Input, Inputs, Interpolate, Job, Limits, Phase, Play,
    Reactions, Resources, Scratch, StaleCache, Streams, Tick, TimerId, Timers, Timing, World,
};

/// The names that most games need.
pub mod prelude {
    pub use glam::{Vec2, Vec3};

    pub use crate::{
        Asset, Catalog, Component, Def, Definition, Engine, Entity, Fault, Game, Input, Items,
        ItemsMut, Kind, Limits, Link, List, Maybe, OfKind, Pack, Record, Stream, Text, Tick, With,
        Without,
    };
}

/// Compiles the examples in the manual.
#[cfg(doctest)]
#[doc = include_str!("../../docs/schema.md")]
#[doc = include_str!("../../docs/tables.md")]
#[doc = include_str!("../../docs/engine.md")]
#[doc = include_str!("../../docs/loading.md")]
#[doc = include_str!("../../docs/worlds.md")]
#[doc = include_str!("../../docs/orders.md")]
#[cfg_attr(feature = "netplay", doc = include_str!("../../docs/netplay.md"))]
#[cfg_attr(feature = "inspector", doc = include_str!("../../docs/inspector.md"))]
#[doc = include_str!("../../docs/maps.md")]
#[doc = include_str!("../../docs/lists.md")]
#[doc = include_str!("../../docs/links.md")]
#[doc = include_str!("../../docs/spawning.md")]
#[doc = include_str!("../../docs/reactions.md")]
#[doc = include_str!("../../docs/collision.md")]
#[doc = include_str!("../../docs/neighbours.md")]
#[doc = include_str!("../../docs/placing.md")]
#[doc = include_str!("../../docs/determinism.md")]
#[doc = include_str!("../../docs/saves.md")]
#[doc = include_str!("../../docs/editors.md")]
#[doc = include_str!("../../docs/layers.md")]
struct Manual;
