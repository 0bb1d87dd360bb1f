//! The objects that C holds by number.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, PoisonError, RwLock};

use super::status::{Failed, PRECAST_STALE, fail};

/// How many of a handle's low bits are left for the number of a slot.
pub(super) const SLOT_BITS: u32 = 20;

/// A number that no handle has had. All types of handle share the count, so a handle of the wrong type is stale
/// too. 0 is never given.
pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed) << SLOT_BITS
}

pub fn stale(noun: &str) -> Failed {
    fail(PRECAST_STALE, format_args!("this handle names no {noun}"))
}

/// Objects of one type that threads can share, by handle. Messages call one a `noun`.
pub struct Registry<T> {
    noun: &'static str,
    objects: RwLock<BTreeMap<u64, Arc<T>>>,
}

impl<T> Registry<T> {
    pub const fn new(noun: &'static str) -> Self {
        Self { noun, objects: RwLock::new(BTreeMap::new()) }
    }

    pub fn add(&self, object: T) -> u64 {
        let id = next_id();
        self.objects.write().unwrap_or_else(PoisonError::into_inner).insert(id, Arc::new(object));
        id
    }

    pub fn get(&self, id: u64) -> Result<Arc<T>, Failed> {
        self.objects
            .read()
            .unwrap_or_else(PoisonError::into_inner)
            .get(&id)
            .cloned()
            .ok_or_else(|| stale(self.noun))
    }

    /// Makes a handle stale. If another call is using the object, it is freed when that call returns.
    pub fn remove(&self, id: u64) -> Result<(), Failed> {
        let mut objects = self.objects.write().unwrap_or_else(PoisonError::into_inner);
        let removed = objects.remove(&id);
        // An empty map keeps a node, which a leak check would list.
        if objects.is_empty() {
            objects.clear();
        }
        drop(objects);
        removed.map(drop).ok_or_else(|| stale(self.noun))
    }
}
