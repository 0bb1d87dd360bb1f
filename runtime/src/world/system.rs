//! A game's system, with its type erased.
#![allow(unsafe_code)]

use std::any::Any;
use std::sync::Arc;

use precast_core::fault::Fault;

use super::tick::Tick;

/// As an `Arc<dyn Fn>`, but with the function's address at hand. A tick calls hundreds of different systems from one
/// place, so each call is mispredicted, and would otherwise wait for its vtable too.
#[derive(Clone)]
pub(crate) struct System {
    call: unsafe fn(*const (), &mut Tick<'_>) -> Result<(), Fault>,
    closure: *const (),
    _owner: Arc<dyn Any + Send + Sync>,
}

// SAFETY: the pointer is to what the `Arc` holds, which is `Send` and `Sync`.
unsafe impl Send for System {}
// SAFETY: as above.
unsafe impl Sync for System {}

impl System {
    pub fn new<F>(system: F) -> Self
    where
        F: Fn(&mut Tick<'_>) -> Result<(), Fault> + Send + Sync + 'static,
    {
        let owner = Arc::new(system);
        Self {
            // SAFETY: `run` passes the pointer below.
            call: |closure, tick| unsafe { (*closure.cast::<F>())(tick) },
            closure: Arc::as_ptr(&owner).cast(),
            _owner: owner,
        }
    }

    #[inline(always)]
    pub fn run(&self, tick: &mut Tick<'_>) -> Result<(), Fault> {
        // SAFETY: `call` was made for this closure, which the `Arc` keeps alive.
        unsafe { (self.call)(self.closure, tick) }
    }
}
