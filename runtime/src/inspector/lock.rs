//! Locks that outlast a panic.

use std::sync::{Mutex, MutexGuard, PoisonError};

/// A game's code may panic while a lock is held. What the lock guards is whole between any two statements, so it stays usable.
pub(super) fn lock<T>(shared: &Mutex<T>) -> MutexGuard<'_, T> {
    shared.lock().unwrap_or_else(PoisonError::into_inner)
}
