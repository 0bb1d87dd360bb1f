//! Shares work between whatever threads turn up.

use std::sync::Mutex;
use std::sync::atomic::{AtomicUsize, Ordering};

/// The bytes that repay waking another thread to read or write them.
const WORTH_A_THREAD: usize = 1 << 20;

/// Threads that parallel loops can run on. Implement it to use a host's own job system.
pub trait Executor: Send + Sync {
    /// Calls `job` on any number of threads at once, the caller's among them if it likes, and
    /// returns when those calls have. Each call takes chunks until none is left, so no number of
    /// calls, zero included, changes a result.
    fn run(&self, job: &(dyn Fn() + Sync));
}

/// Leaves all the work to the calling thread.
pub struct Serial;

impl Executor for Serial {
    fn run(&self, _: &(dyn Fn() + Sync)) {}
}

/// The chunks that one thread wins, in ascending order.
pub(crate) struct Claims<'a> {
    next: &'a AtomicUsize,
    count: usize,
}

impl Iterator for Claims<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        // Relaxed is enough to hand each number out once; the executor's join publishes the work.
        let advance = |next| (next < self.count).then_some(next + 1);
        self.next.fetch_update(Ordering::Relaxed, Ordering::Relaxed, advance).ok()
    }
}

/// Has each of `count` chunks claimed exactly once, whatever the executor does.
pub(crate) fn share(executor: &dyn Executor, count: usize, work: &(dyn Fn(Claims<'_>) + Sync)) {
    let next = AtomicUsize::new(0);
    let job = || work(Claims { next: &next, count });
    if count > 1 {
        executor.run(&job);
    }
    job();
}

/// Does each task once, on several threads if they cover enough `bytes`.
pub(crate) fn each<T>(
    executor: &dyn Executor,
    bytes: usize,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let tasks = Mutex::new(tasks);
    let job = || std::iter::from_fn(|| tasks.lock().ok()?.next()).for_each(&work);
    if bytes >= WORTH_A_THREAD {
        executor.run(&job);
    }
    job();
}
