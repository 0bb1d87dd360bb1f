//! Marks the systems that skip ticks, so that they can be refused what only one tick sees.

use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use precast_core::fault::refuse_when_skipping;

use super::system::System;

/// Whether the running system skips ticks.
#[derive(Default)]
pub(super) struct Skipping(AtomicBool);

impl Skipping {
    #[inline]
    #[track_caller]
    pub fn refuse(&self, what: &str) {
        if self.0.load(Relaxed) {
            refuse_when_skipping(what);
        }
    }

    /// The same system, which is known to skip ticks while it runs.
    pub fn mark(system: System) -> System {
        System::new(move |tick| {
            let skipping = &tick.input.skipping;
            skipping.0.store(true, Relaxed);
            let _until_it_ends = Unmark(skipping);
            tick.events.set_skipping(true);
            let outcome = system.run(tick);
            tick.events.set_skipping(false);
            outcome
        })
    }
}

/// A host may catch a system's panic and roll back, so the mark is cleared on that path too.
struct Unmark<'a>(&'a Skipping);

impl Drop for Unmark<'_> {
    fn drop(&mut self) {
        self.0.0.store(false, Relaxed);
    }
}
