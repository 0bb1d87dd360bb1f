//! Shares work between whatever threads turn up.

use std::ops::Range;
use std::sync::Mutex;
use std::sync::atomic::Ordering::Relaxed;
use std::sync::atomic::{AtomicPtr, AtomicUsize};

use crate::determinism::float_mode::StandardFloats;

/// Work on fewer bytes than this is not worth waking another thread for.
const WORTH_A_THREAD: usize = 1 << 20;

/// Threads that parallel loops can run on. Implement it to use a host's own job system.
pub trait Executor: Send + Sync {
    /// Calls `job` on any number of threads at once, the caller's among them if it likes, and
    /// returns when those calls have. Each call takes chunks until none is left, so no number of
    /// calls, zero included, changes a result. Each sets its thread's floating-point mode, and puts it back.
    fn run(&self, job: &(dyn Fn() + Sync));
}

/// Leaves all the work to the calling thread.
pub struct Serial;

impl Executor for Serial {
    fn run(&self, _: &(dyn Fn() + Sync)) {}
}

/// The chunks are divided into this many lanes, a power of two.
const LANES: usize = 16;

/// How many of a lane's chunks are taken. Each has a cache line of its own.
#[derive(Default)]
#[repr(align(64))]
struct Lane(AtomicUsize);

/// The chunks that one thread wins. They ascend from its first lane, and wrap round once.
pub(crate) struct Claims<'a> {
    lanes: &'a [Lane; LANES],
    turns: Range<usize>,
    count: usize,
}

impl Iterator for Claims<'_> {
    type Item = usize;

    #[inline]
    fn next(&mut self) -> Option<usize> {
        while !self.turns.is_empty() {
            let lane = self.turns.start % LANES;
            let length = self.count.div_ceil(LANES);
            let chunks = lane * length..self.count.min((lane + 1) * length);
            // Relaxed is enough to hand each number out once; the executor's join publishes the work.
            let advance = |taken| (taken < chunks.len()).then_some(taken + 1);
            match self.lanes[lane].0.fetch_update(Relaxed, Relaxed, advance) {
                Ok(taken) => return Some(chunks.start + taken),
                Err(_) => self.turns.start += 1,
            }
        }
        None
    }
}

/// Has each of `count` chunks claimed exactly once, whatever the executor does.
///
/// Threads start far apart, in the order that they arrive, so each tends to meet the rows that it had in the last
/// loop, and has in its cache.
pub(crate) fn share(executor: &dyn Executor, count: usize, work: &(dyn Fn(Claims<'_>) + Sync)) {
    let lanes = Default::default();
    let arrivals = AtomicUsize::new(0);
    let job = || {
        let _mode = StandardFloats::enter();
        let first = arrivals.fetch_add(1, Relaxed).reverse_bits() >> (usize::BITS - LANES.ilog2());
        work(Claims { lanes: &lanes, turns: first..first + LANES, count });
    };
    if count > 1 {
        executor.run(&job);
    }
    job();
}

/// Does `work` on each item once, with its index, on any thread.
#[allow(unsafe_code)]
pub(crate) fn each_mut<T: Send>(
    executor: &dyn Executor,
    items: &mut [T],
    work: &(dyn Fn(usize, &mut T) + Sync),
) {
    let start = AtomicPtr::new(items.as_mut_ptr());
    share(executor, items.len(), &|claims| {
        // SAFETY: the items are borrowed exclusively, and each index is claimed once.
        claims.for_each(|index| work(index, unsafe { &mut *start.load(Relaxed).add(index) }));
    });
}

/// The threads for a job that is done in several steps, or none if the job is too small to gain from them.
#[derive(Clone, Copy)]
pub struct Threads<'a>(Option<&'a dyn Executor>);

impl<'a> Threads<'a> {
    /// The calling thread alone.
    pub const NONE: Self = Self(None);

    /// For this many items, each of which takes some nanoseconds.
    #[inline]
    pub fn for_items(executor: &'a dyn Executor, items: usize) -> Self {
        Self((items >= 4096).then_some(executor))
    }

    /// Does each task once.
    #[inline]
    pub fn each<T: Send>(self, mut tasks: impl Iterator<Item = T>, work: impl Fn(T) + Sync) {
        let work: &(dyn Fn(T) + Sync) = &work;
        let Some(executor) = self.0 else { return tasks.for_each(work) };
        let mut batch = [const { None }; 64];
        loop {
            let slots = batch.iter_mut().zip(&mut tasks);
            let len = slots.map(|(slot, task)| *slot = Some(task)).count();
            each_mut(executor, &mut batch[..len], &|_, task| {
                task.take().into_iter().for_each(work)
            });
            if len < batch.len() {
                return;
            }
        }
    }

    /// Calls `work` on any number of the threads, or on none, so no result may depend on it.
    #[inline]
    pub fn on_all(self, work: &(dyn Fn() + Sync)) {
        self.0.inspect(|executor| executor.run(work));
    }
}

/// Does each task once, on several threads if they cover enough `bytes`.
pub(crate) fn each<T>(
    executor: &dyn Executor,
    bytes: usize,
    tasks: impl Iterator<Item = T> + Send,
    work: impl Fn(T) + Sync,
) {
    let tasks = Mutex::new(tasks);
    let job = || {
        let _mode = StandardFloats::enter();
        std::iter::from_fn(|| tasks.lock().ok()?.next()).for_each(&work);
    };
    if bytes >= WORTH_A_THREAD {
        executor.run(&job);
    }
    job();
}
