//! Remembers the errors that fail a system even if game code passes over them.
//!
//! A lookup that clashes with a running query could be taken for a dead target. A list that cannot grow in a parallel
//! loop could be any of them, depending on the threads.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::{Mutex, MutexGuard, PoisonError};

use crate::fault::{Fault, Full, Missing};
use crate::schema::plain::Entity;

#[derive(Default)]
struct Errors {
    /// The least of the lookups, which does not depend on the threads.
    lookup: Option<(Entity, &'static str)>,
    full: Option<Full>,
}

#[derive(Default)]
pub(super) struct Clash {
    /// Spares each system a look inside the lock.
    has_happened: AtomicBool,
    errors: Mutex<Errors>,
}

impl Clash {
    fn errors(&self, has_any: bool) -> MutexGuard<'_, Errors> {
        self.has_happened.store(has_any, Relaxed);
        self.errors.lock().unwrap_or_else(PoisonError::into_inner)
    }

    #[cold]
    pub fn note(&self, entity: Entity, component: &'static str) -> Missing {
        let new = (entity, component);
        let least = &mut self.errors(true).lookup;
        *least = Some(least.map_or(new, |old| old.min(new)));
        Missing::Borrowed(entity, component)
    }

    #[cold]
    pub fn note_full(&self, full: Full) {
        self.errors(true).full.get_or_insert(full);
    }

    /// Fails if there has been one since the last call.
    #[inline(always)]
    pub fn take(&self) -> Result<(), Fault> {
        if self.has_happened.load(Relaxed) { self.take_first() } else { Ok(()) }
    }

    #[cold]
    fn take_first(&self) -> Result<(), Fault> {
        let Errors { lookup, full } = std::mem::take(&mut *self.errors(false));
        let lookup = lookup.map(|(entity, component)| Missing::Borrowed(entity, component).into());
        full.map(Fault::Full).or(lookup).map_or(Ok(()), Err)
    }
}
