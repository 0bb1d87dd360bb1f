//! The objects that C uses from one thread at a time. A call takes only its own object's lock, since a frame makes several.

use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};
use std::sync::{Mutex, MutexGuard, OnceLock, PoisonError, TryLockError};

use super::handles::{SLOT_BITS, next_id, stale};
use super::status::{Failed, PRECAST_BUSY, PRECAST_FULL, fail};

const PAGE: usize = 1 << (SLOT_BITS / 2);

struct Slot<T> {
    /// The handle of its object, or 0 while it is free.
    id: AtomicU64,
    object: Mutex<Option<Box<T>>>,
}

type Locked<'a, T> = MutexGuard<'a, Option<Box<T>>>;

impl<T> Slot<T> {
    const fn free() -> Self {
        Self { id: AtomicU64::new(0), object: Mutex::new(None) }
    }
}

/// Objects of one type, by handle. Messages call one a `noun`.
pub struct Slots<T> {
    noun: &'static str,
    /// Pages are never freed, so the first is not on the heap, where a leak check would list it.
    first: [Slot<T>; PAGE],
    later: [OnceLock<Box<[Slot<T>]>>; PAGE - 1],
}

impl<T> Slots<T> {
    pub const fn new(noun: &'static str) -> Self {
        Self { noun, first: [const { Slot::free() }; _], later: [const { OnceLock::new() }; _] }
    }

    pub fn add(&self, object: T) -> Result<u64, Failed> {
        let page = || (0..PAGE).map(|_| Slot::free()).collect();
        let slots = self.first.iter().chain(self.later.iter().flat_map(|it| it.get_or_init(page)));
        let mut slots = (next_id()..).zip(slots).filter(|(_, slot)| slot.id.load(Relaxed) == 0);
        let claimed =
            slots.find(|(id, slot)| slot.id.compare_exchange(0, *id, Acquire, Relaxed).is_ok());
        let full = || {
            fail(PRECAST_FULL, format_args!("a process has at most {} of each handle", PAGE * PAGE))
        };
        let (id, slot) = claimed.ok_or_else(full)?;
        *slot.object.lock().unwrap_or_else(PoisonError::into_inner) = Some(Box::new(object));
        Ok(id)
    }

    /// It never waits, since a system that calls its own engine would wait for ever.
    #[inline]
    fn lock(&self, id: u64) -> Result<(&Slot<T>, Locked<'_, T>), Failed> {
        let (page, at) = (id as usize / PAGE % PAGE, id as usize % PAGE);
        let page = page
            .checked_sub(1)
            .map_or(Some(&self.first[..]), |it| self.later[it].get().map(|it| &**it));
        let is_named = |slot: &&Slot<T>| id != 0 && slot.id.load(Relaxed) == id;
        let slot = page.map(|page| &page[at]).filter(is_named).ok_or_else(|| stale(self.noun))?;
        let object = match slot.object.try_lock() {
            Ok(object) => object,
            Err(TryLockError::Poisoned(object)) => object.into_inner(),
            Err(TryLockError::WouldBlock) => {
                return Err(fail(PRECAST_BUSY, format_args!("this {} is in use", self.noun)));
            }
        };
        // Another thread may have freed the slot meanwhile.
        is_named(&slot).then_some((slot, object)).ok_or_else(|| stale(self.noun))
    }

    /// Locks an object, or fails if it is in use.
    #[inline]
    pub fn with<R>(
        &self,
        id: u64,
        work: impl FnOnce(&mut T) -> Result<R, Failed>,
    ) -> Result<R, Failed> {
        let (_, mut object) = self.lock(id)?;
        work(object.as_mut().ok_or_else(|| stale(self.noun))?)
    }

    pub fn remove_if_idle(&self, id: u64) -> Result<(), Failed> {
        let (slot, mut object) = self.lock(id)?;
        let removed = object.take();
        slot.id.store(0, Release);
        drop((object, removed));
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::ffi::status::PRECAST_STALE;

    #[test]
    fn each_handle_finds_its_own_object_and_a_slot_is_reused_under_another() {
        static NUMBERS: Slots<usize> = Slots::new("number");
        let get = |id| NUMBERS.with(id, |number| Ok(*number)).map_err(|Failed(status)| status);
        let ids = Vec::from_iter((0..3 * PAGE).filter_map(|number| NUMBERS.add(number).ok()));
        assert!(ids.iter().map(|&id| get(id)).eq((0..3 * PAGE).map(Ok)));
        let old = ids[PAGE + 5];
        assert!(NUMBERS.remove_if_idle(old).is_ok());
        let new = NUMBERS.add(7).ok().unwrap();
        assert_eq!((new as usize % PAGE, get(new)), (5, Ok(7)));
        assert_eq!([old, 0, u64::MAX].map(get), [Err(PRECAST_STALE); 3]);
    }
}
