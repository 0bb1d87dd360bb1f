//! Has the host prepare assets, and tells it when nothing needs them any more.

use std::sync::atomic::{AtomicU64, Ordering};

use precast_core::catalog::{AssetInfo, Catalog};
use precast_core::fault::OutOfMemory;
use precast_core::memory::{try_collect, try_push};
use precast_core::schema::plain::Asset;

use crate::error::LoadError;
use crate::game_instance::{Notice, Subscribers};
use crate::world::{AssetId, World};

/// How far the host has got with an asset.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Preparation {
    /// Ask again in the next `maintain`.
    Pending,
    /// It can be used, and takes this many bytes of the memory budget.
    Ready(usize),
    /// This host has no use for it. It is asked again for each world.
    NotNeeded,
    /// It cannot be prepared, for this reason.
    Failed(String),
}

/// The host's side of loading: it turns assets into textures, sounds or whatever it needs. `()` is a
/// host that needs nothing. Only [`maintain`](crate::Engine::maintain) and the calls that wait for a load
/// use it, so it is never called in a frame.
pub trait Assets {
    /// Starts or goes on preparing an asset. It is called again in later `maintain`s until the answer is
    /// not `Pending`. An asset that two worlds share, or that a reload leaves unchanged, is prepared once.
    fn prepare(&mut self, id: AssetId, asset: AssetInfo<'_>) -> Preparation;

    /// No world, draw list or job needs this any more. Every id is released once, ready or not.
    fn release(&mut self, id: AssetId);

    /// The last word on a world that is built and not yet published: the place to check shared limits.
    fn admit(&mut self, _world: &World) -> Result<(), String> {
        Ok(())
    }
}

impl Assets for () {
    fn prepare(&mut self, _: AssetId, _: AssetInfo<'_>) -> Preparation {
        Preparation::NotNeeded
    }

    fn release(&mut self, _: AssetId) {}
}

struct Entry {
    fingerprint: u128,
    id: AssetId,
    claims: usize,
    state: Preparation,
    /// The last round in which the host was asked.
    asked: u64,
}

/// All that the host has been asked for and not told to release, in order of fingerprint.
#[derive(Default)]
pub(super) struct Shelf {
    entries: Vec<Entry>,
    round: u64,
    pub bytes: usize,
}

/// The fingerprints of the entries that one world needs.
#[derive(Default)]
pub(super) struct Claims(Vec<u128>);

impl Shelf {
    fn find(&self, fingerprint: u128) -> Result<usize, usize> {
        self.entries.binary_search_by_key(&fingerprint, |entry| entry.fingerprint)
    }

    fn claim(&mut self, fingerprint: u128, claims: &mut Claims) -> Result<(), OutOfMemory> {
        static NEXT_ID: AtomicU64 = AtomicU64::new(0);
        self.entries.try_reserve(1).map_err(|_| OutOfMemory::of::<Entry>(self.entries.len()))?;
        try_push(&mut claims.0, fingerprint)?;
        match self.find(fingerprint) {
            Ok(at) => self.entries[at].claims += 1,
            Err(at) => {
                let id = AssetId(NEXT_ID.fetch_add(1, Ordering::Relaxed));
                self.entries.insert(
                    at,
                    Entry { fingerprint, id, claims: 1, state: Preparation::Pending, asked: 0 },
                );
            }
        }
        Ok(())
    }

    pub fn release(&mut self, claims: Claims, host: &mut dyn Assets) {
        for fingerprint in claims.0 {
            self.find(fingerprint).into_iter().for_each(|at| self.entries[at].claims -= 1);
        }
        for entry in self.entries.extract_if(.., |entry| entry.claims == 0) {
            if let Preparation::Ready(bytes) = entry.state {
                self.bytes = self.bytes.saturating_sub(bytes);
            }
            host.release(entry.id);
        }
    }

    /// Asks the host about a claimed asset, unless that is settled or it has been asked in this round.
    fn poll(&mut self, at: usize, asset: AssetInfo<'_>, host: &mut dyn Assets) -> &Entry {
        let entry = &mut self.entries[at];
        if entry.state == Preparation::Pending
            && std::mem::replace(&mut entry.asked, self.round) != self.round
        {
            entry.state = host.prepare(entry.id, asset);
            if let Preparation::Ready(bytes) = entry.state {
                self.bytes = self.bytes.saturating_add(bytes);
            }
        }
        entry
    }
}

/// One asset that a level needs.
struct Need {
    /// Itself, or the placeholder that it has come down to.
    trying: Asset,
    claimed: bool,
    /// How many more placeholders may be tried. A forged pack could have a loop of them.
    tries_left: usize,
    settled: bool,
}

/// A candidate's assets, while they are prepared.
pub(super) struct Preparing {
    needs: Vec<Need>,
    /// What each has come to.
    pub prepared: Vec<(Asset, Option<AssetId>)>,
    pub claims: Claims,
}

impl Preparing {
    pub fn new(assets: &[Asset], catalog: &Catalog) -> Result<Self, OutOfMemory> {
        let need = |&trying| Need {
            trying,
            claimed: false,
            tries_left: catalog.assets().len(),
            settled: false,
        };
        let prepared = try_collect(assets.iter().map(|&asset| (asset, None)))?;
        Ok(Self {
            needs: try_collect(assets.iter().map(need))?,
            prepared,
            claims: Claims::default(),
        })
    }

    /// How many are settled, and how many there are.
    pub fn progress(&self) -> (usize, usize) {
        (self.needs.iter().filter(|need| need.settled).count(), self.needs.len())
    }

    /// Asks about each that is not settled, and stops early once the shelf holds more than `most` bytes.
    pub fn poll(
        &mut self,
        catalog: &Catalog,
        shelf: &mut Shelf,
        host: &mut dyn Assets,
        subscribers: &mut Subscribers,
        most: usize,
    ) -> Result<(), LoadError> {
        shelf.round += 1;
        for (need, (_, prepared)) in self.needs.iter_mut().zip(&mut self.prepared) {
            while !need.settled && shelf.bytes <= most {
                let asset = catalog.asset(need.trying);
                let fingerprint = catalog.asset(need.trying).fingerprint();
                let cause = if asset.is_optional() && !asset.has_file() {
                    "the pack has no file for it"
                } else {
                    if !std::mem::replace(&mut need.claimed, true) {
                        shelf.claim(fingerprint, &mut self.claims)?;
                    }
                    let Ok(at) = shelf.find(fingerprint) else { break };
                    match shelf.poll(at, asset, host) {
                        Entry { state: Preparation::Pending, .. } => break,
                        Entry { state: Preparation::Failed(cause), .. } => cause,
                        Entry { id, state, .. } => {
                            (*prepared, need.settled) =
                                ((*state != Preparation::NotNeeded).then_some(*id), true);
                            break;
                        }
                    }
                };
                if !asset.is_optional() {
                    return Err(LoadError::Asset { key: asset.key().into(), cause: cause.into() });
                }
                subscribers.tell(Notice::AssetSkipped { key: asset.key(), cause });
                match asset.placeholder().filter(|_| need.tries_left > 0) {
                    Some(trying) => {
                        *need = Need {
                            trying,
                            claimed: false,
                            tries_left: need.tries_left - 1,
                            settled: false,
                        }
                    }
                    None => need.settled = true,
                }
            }
        }
        Ok(())
    }

    /// Takes the claims on assets that failed or were not needed, so that the next load tries them again.
    pub fn take_unprepared(&mut self, shelf: &Shelf) -> Result<Claims, OutOfMemory> {
        let unprepared = |claim: &u128| {
            shelf
                .find(*claim)
                .is_ok_and(|at| !matches!(shelf.entries[at].state, Preparation::Ready(_)))
        };
        let mut taken = Claims::default();
        self.claims
            .0
            .iter()
            .filter(|claim| unprepared(claim))
            .try_for_each(|&claim| try_push(&mut taken.0, claim))?;
        self.claims.0.retain(|claim| !unprepared(claim));
        Ok(taken)
    }
}
