//! What a world is lent, and what outlives it while draw lists and jobs still read it.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::fault::OutOfMemory;
use precast_core::memory::try_collect;
use precast_core::plain::{Asset, LevelId};

use super::assets::Claims;
use super::{Lease, Revision, Room};
use crate::AssetId;
use crate::draw::Canvases;

/// One world's revision, levels and assets.
pub(crate) struct Stay {
    /// Never reused in this process, and never hashed.
    pub world: u64,
    /// Tells it from the same world's other stays.
    pub serial: u64,
    pub revision: Revision,
    /// Its own level and those that it may place, in order.
    pub rooms: Vec<Lease<Room>>,
    /// In key order, with placeholders put in.
    assets: Vec<(Asset, Option<AssetId>)>,
}

impl Stay {
    /// For a new world, or for the one with this identity.
    pub fn new(
        world: Option<u64>,
        revision: Revision,
        rooms: Vec<Lease<Room>>,
        assets: Vec<(Asset, Option<AssetId>)>,
    ) -> Result<Lease<Self>, OutOfMemory> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        Lease::new(Self { world: world.unwrap_or(serial), serial, revision, rooms, assets })
    }

    #[inline]
    pub fn room(&self, level: LevelId) -> Option<&Lease<Room>> {
        self.rooms.get(self.rooms.binary_search_by_key(&level, |room| room.level).ok()?)
    }

    pub fn levels(&self) -> Result<Vec<LevelId>, OutOfMemory> {
        try_collect(self.rooms.iter().map(|room| room.level))
    }

    pub fn prepared(&self, asset: Asset) -> Option<AssetId> {
        self.assets[self.assets.binary_search_by_key(&asset, |entry| entry.0).ok()?].1
    }
}

/// The engine's own lease on a stay, and all that must be kept until that is the last one.
pub(super) struct Tenancy {
    pub stay: Lease<Stay>,
    pub claims: Claims,
    pub canvases: Canvases,
}

/// A lease on a world's content for work on another thread, from [`World::job`](crate::World::job).
/// Dropping it frees nothing while the engine lives: `maintain` does that.
#[derive(Clone)]
pub struct Job(pub(crate) Lease<Stay>);

impl Job {
    /// The content, which stays as it is though the world be replaced.
    pub fn revision(&self) -> &Revision {
        &self.0.revision
    }

    /// Lets go of the content, and marks a result as being for its world.
    pub fn finish<T>(self, result: T) -> Finished<T> {
        Finished { world: self.0.world, result }
    }
}

/// A job's result, which only its own world will [`accept`](crate::World::accept).
pub struct Finished<T> {
    pub(crate) world: u64,
    pub(crate) result: T,
}
