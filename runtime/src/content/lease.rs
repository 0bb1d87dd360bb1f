//! Shared ownership in which the engine chooses when the value is freed.
//!
//! Whoever drops the last `Arc` frees the value, and that must never be a frame or a render thread. So the engine
//! keeps a lease of its own on all that it lends, and drops that in `maintain` once it is the only one.

use std::ops::Deref;

use precast_core::fault::OutOfMemory;

use super::sync::{Shared, try_share};

/// An `Arc` whose allocation can fail.
pub struct Lease<T>(Shared<T>);

impl<T> Lease<T> {
    pub fn new(value: T) -> Result<Self, OutOfMemory> {
        try_share(value).map(Self).ok_or(OutOfMemory::of::<T>(1))
    }

    /// Whether every other lease has been dropped. If so, a new one can be made only from this one, and all that
    /// the other holders did is visible to this thread.
    pub fn is_last(&mut self) -> bool {
        self.get_mut().is_some()
    }

    /// The value, if this is the last lease.
    pub fn get_mut(&mut self) -> Option<&mut T> {
        Shared::get_mut(&mut self.0)
    }

    pub fn is_same_as(&self, other: &Self) -> bool {
        Shared::ptr_eq(&self.0, &other.0)
    }
}

impl<T> Clone for Lease<T> {
    fn clone(&self) -> Self {
        Self(self.0.clone())
    }
}

impl<T> Deref for Lease<T> {
    type Target = T;
    #[inline]
    fn deref(&self) -> &T {
        &self.0
    }
}
