//! Shared ownership whose end the engine chooses.
//!
//! Whoever drops the last `Arc` frees, which must never be a frame or a render thread. So the engine
//! keeps a lease of its own on all that it lends, and lets that go in `maintain` once it is the only one.

use std::ops::Deref;

use precast_core::fault::OutOfMemory;

use super::sync::{Shared, try_share};

pub struct Lease<T>(Shared<T>);

impl<T> Lease<T> {
    pub fn new(value: T) -> Result<Self, OutOfMemory> {
        try_share(value).map(Self).ok_or(OutOfMemory::of::<T>(1))
    }

    /// Whether every other lease has been let go. If so, none can be made but from this one, and all
    /// that their holders did is visible.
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
