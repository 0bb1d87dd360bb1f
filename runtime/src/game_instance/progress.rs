//! The tickets and stages by which the host and its subscribers follow a load.

use std::sync::atomic::{AtomicU64, Ordering};

/// Names one request for a world. It is never reused, so an old one can cancel nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Ticket(u64);

impl Ticket {
    pub(crate) fn new() -> Self {
        static NEXT: AtomicU64 = AtomicU64::new(0);
        Self(NEXT.fetch_add(1, Ordering::Relaxed))
    }
}

/// Where a load has got to. The first five are pending, and come in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
#[non_exhaustive]
pub enum Stage {
    /// The pack is being read, if it is a new one.
    Reading,
    /// Checksums, values, references and the game's rules are being checked.
    Validating,
    /// The host is preparing the level's assets.
    PreparingAssets,
    /// Memory is being reserved and filled, and recipes and `populate` steps run.
    BuildingWorld,
    /// The next frame will publish the world.
    ReadyToActivate,
    /// The world was published.
    Active,
    /// The load failed, and `maintain` said why.
    Failed,
    /// The load was cancelled, or a newer request took its place.
    Cancelled,
}

/// What a loading screen shows.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub struct Progress {
    /// The request.
    pub ticket: Ticket,
    /// The request's stage, which is a pending one.
    pub stage: Stage,
    /// An estimate of how much of that stage is done, from 0 to 1.
    pub of_stage: f32,
}

impl Progress {
    /// An estimate of how much of the whole load is done, from 0 to 1. It never falls.
    pub fn fraction(self) -> f32 {
        let (start, end) = match self.stage {
            Stage::Reading => (0.0, 0.1),
            Stage::Validating => (0.1, 0.3),
            Stage::PreparingAssets => (0.3, 0.5),
            Stage::BuildingWorld => (0.5, 1.0),
            _ => (1.0, 1.0),
        };
        start + (end - start) * self.of_stage
    }
}
