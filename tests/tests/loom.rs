//! Model checks of the real worker pool, built on loom's primitives in place of the standard ones.
#![allow(unsafe_code)]

#[path = "../../runtime/src/workers/pool.rs"]
mod pool;

mod sync {
    pub use loom::hint::spin_loop;
    pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
    pub use loom::sync::{Arc, Mutex};
    pub use loom::thread;

    /// One spin reaches both the spinning and the parking path.
    pub const SPINS: u32 = 1;

    pub fn move_away(_: &thread::JoinHandle<()>) {}
}

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

use loom::cell::UnsafeCell;
use loom::sync::atomic::AtomicUsize;
use pool::Pool;

/// Chunks with no synchronisation of their own, so loom reports any access that the pool fails to order.
#[derive(Default)]
struct Chunks {
    next: AtomicUsize,
    values: [UnsafeCell<u32>; 2],
}

// SAFETY: that each access is exclusive is what loom checks.
unsafe impl Sync for Chunks {}

impl Chunks {
    fn work(&self) {
        while let Some(value) = self.values.get(self.next.fetch_add(1, Relaxed)) {
            // SAFETY: loom checks it.
            value.with_mut(|value| unsafe { *value += 1 });
        }
    }

    fn finish(&self) -> [u32; 2] {
        self.next.store(0, Relaxed);
        // SAFETY: loom checks it.
        self.values.each_ref().map(|value| value.with_mut(|value| unsafe { *value }))
    }
}

fn check(preemptions: usize, scenario: impl Fn() + Send + Sync + 'static) {
    let mut model = loom::model::Builder::new();
    model.preemption_bound = Some(preemptions);
    model.check(scenario);
}

#[test]
fn work_is_ordered_with_the_caller_across_loops() {
    check(3, || {
        let (pool, chunks) = (Pool::new(1).unwrap(), Chunks::default());
        for round in 1..=2 {
            pool.share(&|| chunks.work());
            assert_eq!(chunks.finish(), [round; 2]);
            pool.finish_starting();
        }
    });
}

#[test]
fn two_workers_are_both_waited_for() {
    check(2, || {
        let (pool, chunks) = (Pool::new(2).unwrap(), Chunks::default());
        pool.share(&|| chunks.work());
        assert_eq!(chunks.finish(), [1; 2]);
    });
}

#[test]
fn a_panic_waits_for_the_workers_and_reaches_the_caller() {
    check(3, || {
        let (pool, chunks, calls) = (Pool::new(1).unwrap(), Chunks::default(), AtomicUsize::new(0));
        let first_call_panics = || {
            if calls.fetch_add(1, Relaxed) == 0 {
                resume_unwind(Box::new(()))
            } else {
                chunks.work()
            }
        };
        assert!(catch_unwind(AssertUnwindSafe(|| pool.share(&first_call_panics))).is_err());
        let [before, _] = chunks.finish();
        pool.share(&|| chunks.work());
        assert_eq!(chunks.finish(), [before + 1; 2]);
    });
}

#[test]
fn a_loop_inside_a_loop_runs_on_its_own_thread() {
    check(3, || {
        let (pool, chunks) = (Pool::new(1).unwrap(), Chunks::default());
        pool.share(&|| pool.share(&|| chunks.work()));
        assert_eq!(chunks.finish(), [1; 2]);
    });
}
