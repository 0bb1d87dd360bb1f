//! Remembers a lookup that clashed with a running query, so that game code cannot take it for a dead target.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, PoisonError};

use crate::fault::Missing;
use crate::schema::plain::Entity;

#[derive(Default)]
pub(super) struct Clash {
    /// Spares each system a look inside the lock.
    has_happened: AtomicBool,
    /// The least of them, which does not depend on the threads.
    least: Mutex<Option<(Entity, &'static str)>>,
}

impl Clash {
    #[cold]
    pub fn note(&self, entity: Entity, component: &'static str) -> Missing {
        let new = (entity, component);
        let mut least = self.least.lock().unwrap_or_else(PoisonError::into_inner);
        *least = Some(least.map_or(new, |old| old.min(new)));
        self.has_happened.store(true, Relaxed);
        Missing::Borrowed(entity, component)
    }

    /// Fails if there has been one since the last call.
    #[inline(always)]
    pub fn take(&self) -> Result<(), Missing> {
        if self.has_happened.load(Relaxed) { self.take_least() } else { Ok(()) }
    }

    #[cold]
    fn take_least(&self) -> Result<(), Missing> {
        self.has_happened.store(false, Relaxed);
        let least = self.least.lock().unwrap_or_else(PoisonError::into_inner).take();
        least.map_or(Ok(()), |(entity, component)| Err(Missing::Borrowed(entity, component)))
    }
}
