//! The content that a world reads. It never changes, and outlives the world while a draw list or a job holds it.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::catalog::Level;
use precast_core::fault::OutOfMemory;
use precast_core::memory::try_collect;
use precast_core::schema::plain::{Asset, LevelId};

use super::prepared_level::PreparedLevel;
use crate::collision::{StaticBoxes, StaticGeometry};
use crate::content::{Lease, Revision};

/// Names one thing that the host was asked to prepare. It is never reused, so a callback that comes
/// after its [`release`](crate::Assets::release) can be mistaken for nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(pub(crate) u64);

/// One world's revision, levels and assets.
pub(crate) struct WorldContent {
    /// The id of its world. No other world of this process has it, and it is never hashed.
    pub world: u64,
    /// Its own id. A world that prepares a level gets new content, with the same `world` and a new serial.
    pub serial: u64,
    pub revision: Revision,
    /// The world's own level and those that it may place, in order of their ids.
    pub prepared_levels: Vec<Lease<PreparedLevel>>,
    /// What the host prepared for each asset, or for its placeholder, in key order.
    assets: Vec<(Asset, Option<AssetId>)>,
}

impl WorldContent {
    /// Content for the world with this id, or for a new world.
    pub fn new(
        world: Option<u64>,
        revision: Revision,
        prepared_levels: Vec<Lease<PreparedLevel>>,
        assets: Vec<(Asset, Option<AssetId>)>,
    ) -> Result<Lease<Self>, OutOfMemory> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        let world = world.unwrap_or(serial);
        Lease::new(Self { world, serial, revision, prepared_levels, assets })
    }

    #[inline]
    pub fn prepared_level(&self, level: LevelId) -> Option<&Lease<PreparedLevel>> {
        let found = self.prepared_levels.binary_search_by_key(&level, |prepared| prepared.level);
        self.prepared_levels.get(found.ok()?)
    }

    /// A prepared level, if `revision` means the same level by that id. Restored packs can reuse an id.
    pub fn reusable_level(
        &self,
        revision: &Revision,
        level: LevelId,
    ) -> Option<&Lease<PreparedLevel>> {
        self.prepared_level(level).filter(|_| self.revision.shares_level(revision, level))
    }

    /// A level that the loader has verified, as it has every prepared one.
    #[inline(always)]
    pub fn verified_level(&self, level: LevelId) -> Level<'_> {
        let verified = self.revision.approved_level(level);
        verified.expect("a world's level is verified before the world is built")
    }

    /// The ids of the prepared levels, in order.
    pub fn levels(&self) -> Result<Vec<LevelId>, OutOfMemory> {
        try_collect(self.prepared_levels.iter().map(|prepared| prepared.level))
    }

    pub fn prepared(&self, asset: Asset) -> Option<AssetId> {
        self.assets[self.assets.binary_search_by_key(&asset, |entry| entry.0).ok()?].1
    }
}

impl StaticGeometry for WorldContent {
    fn static_boxes(&self, level: LevelId) -> Option<&StaticBoxes> {
        self.prepared_level(level)?.static_boxes.as_ref()
    }

    fn level(&self, level: LevelId) -> Option<Level<'_>> {
        self.prepared_level(level).and_then(|_| self.revision.approved_level(level))
    }
}

/// New content for a running world, with the list of its prepared levels made ahead so that the exchange
/// allocates nothing.
pub(crate) struct Extension {
    pub content: Lease<WorldContent>,
    pub prepared: Vec<LevelId>,
}

impl Extension {
    pub fn new(content: Lease<WorldContent>) -> Result<Self, OutOfMemory> {
        Ok(Self { prepared: content.levels()?, content })
    }
}

/// A lease on a world's content for work on another thread, from [`World::job`](crate::World::job).
/// Dropping it frees nothing while the engine lives: `maintain` does that.
#[derive(Clone)]
pub struct Job(pub(crate) Lease<WorldContent>);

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
