//! Model checks of the real worker pool, loader thread and leases, built on loom's primitives instead of std's.
#![allow(unsafe_code)]

#[path = "../../runtime/src/workers/pool.rs"]
mod pool;

#[path = "../../runtime/src/loading/background.rs"]
mod background;

#[path = "../../runtime/src/content/lease.rs"]
mod lease;

mod sync {
    pub use loom::hint::spin_loop;
    pub use loom::sync::atomic::{AtomicBool, AtomicPtr, AtomicU8};
    pub use loom::sync::{Arc, Arc as Shared, Condvar, Mutex, MutexGuard};
    pub use loom::thread;

    /// One spin reaches both the spinning and the parking path.
    pub const SPINS: u32 = 1;

    pub fn move_away(_: &thread::JoinHandle<()>) {}

    pub fn try_share<T>(value: T) -> Option<Shared<T>> {
        Some(Shared::new(value))
    }
}

use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::atomic::Ordering::Relaxed;

use background::{Background, Sliced};
use lease::Lease;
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
            // SAFETY: loom fails the test if this access races with another.
            value.with_mut(|value| unsafe { *value += 1 });
        }
    }

    fn finish(&self) -> [u32; 2] {
        self.next.store(0, Relaxed);
        // SAFETY: loom fails the test if this access races with another.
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
        let pool = Pool::new(1).unwrap();
        let chunks = Chunks::default();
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
        let pool = Pool::new(2).unwrap();
        let chunks = Chunks::default();
        pool.share(&|| chunks.work());
        assert_eq!(chunks.finish(), [1; 2]);
    });
}

#[test]
fn a_panic_waits_for_the_workers_and_reaches_the_caller() {
    check(3, || {
        let pool = Pool::new(1).unwrap();
        let chunks = Chunks::default();
        let calls = AtomicUsize::new(0);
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
        let pool = Pool::new(1).unwrap();
        let chunks = Chunks::default();
        pool.share(&|| pool.share(&|| chunks.work()));
        assert_eq!(chunks.finish(), [1; 2]);
    });
}

/// Content that loom sees every access to, and that may be freed only by the engine's thread.
struct Content(UnsafeCell<u32>, loom::thread::ThreadId);

// SAFETY: that no write races with a read is what loom checks.
unsafe impl Sync for Content {}

impl Content {
    fn lease(value: u32) -> Lease<Self> {
        Lease::new(Self(UnsafeCell::new(value), loom::thread::current().id())).unwrap()
    }

    fn read(&self) -> u32 {
        // SAFETY: loom fails the test if this access races with another.
        self.0.with(|value| unsafe { *value })
    }
}

impl Drop for Content {
    fn drop(&mut self) {
        assert_eq!(loom::thread::current().id(), self.1);
        // SAFETY: loom fails the test if this access races with another.
        self.0.with_mut(|value| unsafe { *value = 0 });
    }
}

/// A world's build that takes two slices. It reads its content, and its result holds a lease on that content.
struct Build(Lease<Content>, Option<Chunks>);

impl Sliced for Build {
    type Output = (u32, Chunks, Lease<Content>);

    fn slice(&mut self) -> Option<Self::Output> {
        let Some(world) = self.1.take() else {
            self.1 = Some(Chunks::default());
            return None;
        };
        world.work();
        Some((self.0.read(), world, self.0.clone()))
    }
}

#[test]
fn a_published_world_is_whole_and_is_that_of_the_last_request() {
    check(3, || {
        let [mut old, new] = [1, 2].map(Content::lease);
        let loader = Background::new().unwrap();
        loader.post(Some(Build(old.clone(), None)));
        loader.post(Some(Build(new.clone(), None)));
        let (content, world, kept) = loader.take(false).or_else(|_| loader.take(true)).unwrap();
        assert!(content == 2 && world.finish() == [1; 2] && kept.is_same_as(&new));
        assert!(old.is_last());
    });
}

#[test]
fn a_cancelled_build_gives_nothing_however_late_it_ends() {
    check(3, || {
        let mut content = Content::lease(1);
        let loader = Background::new().unwrap();
        loader.post(Some(Build(content.clone(), None)));
        loader.post(None);
        assert_eq!(loader.take(false).err(), Some(0));
        drop(loader);
        assert!(content.is_last());
    });
}

#[test]
fn content_is_freed_by_its_keeper_and_only_after_its_readers_let_go() {
    check(3, || {
        let mut kept = Some(Content::lease(7));
        let readers = [(); 2].map(|()| {
            let lease = kept.clone().unwrap();
            loom::thread::spawn(move || lease.clone().read())
        });
        kept.take_if(Lease::is_last);
        assert_eq!(readers.map(|reader| reader.join().unwrap()), [7; 2]);
        assert!(kept.as_mut().is_none_or(Lease::is_last));
    });
}
