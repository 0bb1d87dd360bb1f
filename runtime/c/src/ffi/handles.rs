//! The objects that C holds by number.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, TryLockError};

use super::status::{Failed, PRECAST_BUSY, PRECAST_STALE, fail};

/// A number that no handle has had. All types of handle share the count, so a handle of the wrong type is stale
/// too. 0 is never given.
pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

/// The objects of one type, by handle. Messages call one a `noun`.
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
            .ok_or_else(|| self.stale())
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
        removed.map(drop).ok_or_else(|| self.stale())
    }

    fn stale(&self) -> Failed {
        fail(PRECAST_STALE, format_args!("this handle names no {}", self.noun))
    }
}

impl<T> Registry<Mutex<T>> {
    pub fn remove_if_idle(&self, id: u64) -> Result<(), Failed> {
        self.with(id, |_| self.remove(id))
    }

    /// Locks an object, or fails if it is in use. It never waits, since a system that calls its own engine would
    /// wait for ever.
    pub fn with<R>(
        &self,
        id: u64,
        work: impl FnOnce(&mut T) -> Result<R, Failed>,
    ) -> Result<R, Failed> {
        match self.get(id)?.try_lock() {
            Ok(mut object) => work(&mut object),
            Err(TryLockError::Poisoned(object)) => work(&mut object.into_inner()),
            Err(TryLockError::WouldBlock) => {
                Err(fail(PRECAST_BUSY, format_args!("this {} is in use", self.noun)))
            }
        }
    }
}
