//! Lends a system the world, behind a handle that goes stale when the system returns.

use std::cell::Cell;
use std::ptr;

use precast::{Commands, Entities, Inputs, Level, Play};

use crate::ffi::handles::next_id;
use crate::ffi::status::{Failed, PRECAST_STALE, fail};
use crate::ffi::types::PrecastTick;

/// The parts of a tick or an edit that a C system can reach.
pub struct Scope<'s, 'w> {
    pub entities: &'s Entities<'w>,
    pub commands: &'s mut Commands<'w>,
    pub play: &'s mut Play,
    /// `None` between ticks.
    pub input: Option<&'s Inputs>,
    pub level: Level<'w>,
}

thread_local! {
    /// The id and the scope of the innermost system that this thread is running.
    static LENT: Cell<(u64, *mut ())> = const { Cell::new((0, ptr::null_mut())) };
}

impl Scope<'_, '_> {
    /// Gives `work` a handle to this scope, which is stale afterwards.
    pub fn lend<R>(mut self, work: impl FnOnce(PrecastTick) -> R) -> R {
        struct Outer((u64, *mut ()));

        impl Drop for Outer {
            fn drop(&mut self) {
                LENT.set(self.0);
            }
        }

        let id = next_id();
        let _outer = Outer(LENT.replace((id, (&raw mut self).cast())));
        work(PrecastTick { id })
    }
}

/// Runs `work` with the scope that a handle names, which must be the innermost one on this thread.
pub fn with_scope<R>(
    tick: PrecastTick,
    work: impl FnOnce(&mut Scope<'_, '_>) -> Result<R, Failed>,
) -> Result<R, Failed> {
    let (id, scope) = LENT.get();
    // SAFETY: `lend` keeps the scope alive and untouched while its id is here, and `work` never calls the host.
    let scope =
        (id == tick.id).then(|| unsafe { scope.cast::<Scope<'_, '_>>().as_mut() }).flatten();
    work(scope.ok_or_else(|| {
        fail(PRECAST_STALE, "this handle names no system that is running on this thread")
    })?)
}
