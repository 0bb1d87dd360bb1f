//! What a world is lent, and what outlives it while draw lists and jobs still read it.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::catalog::Level;
use precast_core::fault::OutOfMemory;
use precast_core::memory::try_collect;
use precast_core::schema::plain::{Asset, LevelId};

use super::PreparedLevel;
use crate::collision::{StaticBoxes, StaticGeometry};
use crate::content::{Lease, Revision};

/// Names one thing that the host was asked to prepare. It is never reused, so a callback that comes
/// after its [`release`](crate::Assets::release) can be mistaken for nothing else.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct AssetId(pub(crate) u64);

/// One world's revision, levels and assets.
pub(crate) struct WorldContent {
    /// Never reused in this process, and never hashed.
    pub world: u64,
    /// Tells it from the same world's other stays.
    pub serial: u64,
    pub revision: Revision,
    /// Its own level and those that it may place, in order.
    pub prepared_levels: Vec<Lease<PreparedLevel>>,
    /// In key order, with placeholders put in.
    assets: Vec<(Asset, Option<AssetId>)>,
}

impl WorldContent {
    /// For a new world, or for the one with this identity.
    pub fn new(
        world: Option<u64>,
        revision: Revision,
        prepared_levels: Vec<Lease<PreparedLevel>>,
        assets: Vec<(Asset, Option<AssetId>)>,
    ) -> Result<Lease<Self>, OutOfMemory> {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        let serial = NEXT.fetch_add(1, Ordering::Relaxed);
        Lease::new(Self {
            world: world.unwrap_or(serial),
            serial,
            revision,
            prepared_levels,
            assets,
        })
    }

    #[inline]
    pub fn prepared_level(&self, level: LevelId) -> Option<&Lease<PreparedLevel>> {
        self.prepared_levels.get(
            self.prepared_levels.binary_search_by_key(&level, |prepared| prepared.level).ok()?,
        )
    }

    /// As `room`, if the level is the same in a revision that has other annexes.
    pub fn reusable_level(
        &self,
        revision: &Revision,
        level: LevelId,
    ) -> Option<&Lease<PreparedLevel>> {
        let pack = |revision: &Revision| revision.annex(level).map(std::ptr::from_ref);
        self.prepared_level(level).filter(|_| pack(&self.revision) == pack(revision))
    }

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

/// A stay, and the levels of its rooms in order.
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
