//! Has the host prepare assets, and tells it when nothing needs them any more.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::catalog::{AssetInfo, Catalog};
use precast_core::fault::OutOfMemory;
use precast_core::memory::{try_collect, try_push};
use precast_core::schema::plain::Asset;

use super::host::{Assets, Preparation};
use crate::error::LoadError;
use crate::game_instance::{Notice, Subscribers};
use crate::world::AssetId;

/// One asset that the host has been asked to prepare.
struct Entry {
    /// Identifies the asset by its contents, so that a reload which leaves it unchanged does not prepare it again.
    fingerprint: u128,
    id: AssetId,
    ref_count: usize,
    state: Preparation,
    /// The last round in which the host was asked about the asset.
    asked_in_round: u64,
}

/// The assets that the host has been asked for and not yet told to release, in order of fingerprint.
#[derive(Default)]
pub(super) struct AssetCache {
    entries: Vec<Entry>,
    /// Counts the calls of `AssetLoad::poll`, so that each asks the host about an asset only once.
    round: u64,
    /// The memory that the host has reported for the assets that are ready.
    pub bytes: usize,
}

/// Counted references to entries of the cache, by fingerprint. They must be given back to `AssetCache::release`.
#[derive(Default)]
pub(super) struct AssetRefs(Vec<u128>);

impl AssetCache {
    fn find(&self, fingerprint: u128) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&fingerprint, |entry| entry.fingerprint)
    }

    /// Adds a reference to an asset to `refs`, and an entry to the cache if the asset is new.
    fn acquire(&mut self, fingerprint: u128, refs: &mut AssetRefs) -> Result<(), OutOfMemory> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        self.entries.try_reserve(1).map_err(|_| OutOfMemory::of::<Entry>(self.entries.len()))?;
        try_push(&mut refs.0, fingerprint)?;
        match self.find(fingerprint) {
            Ok(at) => self.entries[at].ref_count += 1,
            Err(at) => {
                let id = AssetId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
                let state = Preparation::Pending;
                let entry = Entry { fingerprint, id, ref_count: 1, state, asked_in_round: 0 };
                self.entries.insert(at, entry);
            }
        }
        Ok(())
    }

    /// Drops references, and has the host release each asset that has none left.
    pub fn release(&mut self, refs: AssetRefs, host: &mut dyn Assets) {
        for fingerprint in refs.0 {
            if let Ok(at) = self.find(fingerprint) {
                self.entries[at].ref_count -= 1;
            }
        }
        for entry in self.entries.extract_if(.., |entry| entry.ref_count == 0) {
            if let Preparation::Ready(bytes) = entry.state {
                self.bytes = self.bytes.saturating_sub(bytes);
            }
            host.release(entry.id);
        }
    }

    /// Asks the host about an entry that is pending, at most once in a round.
    fn poll(&mut self, at: usize, asset: AssetInfo<'_>, host: &mut dyn Assets) -> &Entry {
        let entry = &mut self.entries[at];
        if entry.state == Preparation::Pending
            && std::mem::replace(&mut entry.asked_in_round, self.round) != self.round
        {
            entry.state = host.prepare(entry.id, asset);
            if let Preparation::Ready(bytes) = entry.state {
                self.bytes = self.bytes.saturating_add(bytes);
            }
        }
        entry
    }
}

/// One asset that a load is waiting for.
struct PendingAsset {
    /// The asset itself or, once that has failed, the placeholder that is being tried.
    current: Asset,
    is_acquired: bool,
    /// How many more placeholders may be tried. A forged pack could have a loop of them.
    tries_left: usize,
    is_done: bool,
}

impl PendingAsset {
    fn new(current: Asset, tries_left: usize) -> Self {
        Self { current, is_acquired: false, tries_left, is_done: false }
    }
}

/// The preparation of a candidate's assets.
pub(super) struct AssetLoad {
    pending: Vec<PendingAsset>,
    /// Each asset, and what the host has prepared for it or for its placeholder.
    pub prepared: Vec<(Asset, Option<AssetId>)>,
    pub refs: AssetRefs,
}

impl AssetLoad {
    pub fn new(assets: &[Asset], catalog: &Catalog) -> Result<Self, OutOfMemory> {
        let slot = |&asset| PendingAsset::new(asset, catalog.assets().len());
        let prepared = try_collect(assets.iter().map(|&asset| (asset, None)))?;
        let pending = try_collect(assets.iter().map(slot))?;
        Ok(Self { pending, prepared, refs: AssetRefs::default() })
    }

    /// How many assets are done, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.pending.iter().filter(|slot| slot.is_done).count(), self.pending.len())
    }

    /// Asks the host about each asset that is not done, and stops early once the cache holds more than `most`
    /// bytes.
    pub fn poll(
        &mut self,
        catalog: &Catalog,
        cache: &mut AssetCache,
        host: &mut dyn Assets,
        subscribers: &mut Subscribers,
        most: usize,
    ) -> Result<(), LoadError> {
        cache.round += 1;
        for (slot, (_, prepared)) in self.pending.iter_mut().zip(&mut self.prepared) {
            while !slot.is_done && cache.bytes <= most {
                let asset = catalog.asset(slot.current);
                let fingerprint = asset.fingerprint();
                let cause = if asset.is_optional() && !asset.has_file() {
                    "the pack has no file for it"
                } else {
                    if !std::mem::replace(&mut slot.is_acquired, true) {
                        cache.acquire(fingerprint, &mut self.refs)?;
                    }
                    let Ok(at) = cache.find(fingerprint) else { break };
                    match cache.poll(at, asset, host) {
                        Entry { state: Preparation::Pending, .. } => break,
                        Entry { state: Preparation::Failed(cause), .. } => cause,
                        Entry { id, state, .. } => {
                            *prepared = (*state != Preparation::NotNeeded).then_some(*id);
                            slot.is_done = true;
                            break;
                        }
                    }
                };
                if !asset.is_optional() {
                    return Err(LoadError::Asset { key: asset.key().into(), cause: cause.into() });
                }
                subscribers.notify(Notice::AssetSkipped { key: asset.key(), cause });
                match asset.placeholder().filter(|_| slot.tries_left > 0) {
                    Some(placeholder) => {
                        *slot = PendingAsset::new(placeholder, slot.tries_left - 1)
                    }
                    None => slot.is_done = true,
                }
            }
        }
        Ok(())
    }

    /// Takes out the references to assets that failed or were not needed, so that the next load asks about them
    /// again.
    pub fn take_unprepared(&mut self, cache: &AssetCache) -> Result<AssetRefs, OutOfMemory> {
        let unprepared = |fingerprint: &u128| {
            let found = cache.find(*fingerprint);
            found.is_ok_and(|at| !matches!(cache.entries[at].state, Preparation::Ready(_)))
        };
        let mut taken = AssetRefs::default();
        for &fingerprint in self.refs.0.iter().filter(|fingerprint| unprepared(fingerprint)) {
            try_push(&mut taken.0, fingerprint)?;
        }
        self.refs.0.retain(|fingerprint| !unprepared(fingerprint));
        Ok(taken)
    }
}
