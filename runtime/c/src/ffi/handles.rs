//! The objects that C holds by number.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError, RwLock, TryLockError};

use crate::status::{Failed, PRECAST_BUSY, PRECAST_STALE, fail};

/// One count for every sort of handle, so that one of the wrong sort is stale too. 0 is none.
pub fn next_id() -> u64 {
    static NEXT: AtomicU64 = AtomicU64::new(1);
    NEXT.fetch_add(1, Ordering::Relaxed)
}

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

    /// An object that is in use lasts until that call returns.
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

    /// It never waits, since a system that calls its own engine would wait for ever.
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
