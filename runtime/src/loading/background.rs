//! A thread that does one piece of work at a time. Work that has been replaced never gives its result.

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::PoisonError;

use super::sync::{Arc, Condvar, Mutex, MutexGuard, thread};

/// Work that can stop between slices.
pub trait Sliced: Send + 'static {
    type Output: Send;

    /// Does one slice, and gives the result after the last.
    fn slice(&mut self) -> Option<Self::Output>;
}

struct State<W: Sliced> {
    /// Rises with each request. Work that was taken under another number is no longer wanted.
    serial: u64,
    /// Work that the thread has not taken yet.
    posted: Option<W>,
    /// How many slices of the present work are done.
    slices: usize,
    /// The work's result, or its panic.
    done: Option<Result<W::Output, Box<dyn Any + Send>>>,
    started: bool,
    quit: bool,
}

struct Shared<W: Sliced> {
    state: Mutex<State<W>>,
    changed: Condvar,
}

pub struct Background<W: Sliced> {
    shared: Arc<Shared<W>>,
    thread: Option<thread::JoinHandle<()>>,
}

impl<W: Sliced> Background<W> {
    pub fn new() -> io::Result<Self> {
        let state =
            State { serial: 0, posted: None, slices: 0, done: None, started: false, quit: false };
        let shared = Arc::new(Shared { state: Mutex::new(state), changed: Condvar::new() });
        let for_thread = shared.clone();
        let thread =
            thread::Builder::new().name("precast-load".into()).spawn(move || for_thread.serve())?;
        // Starting a thread allocates, which must be over before the first frame.
        drop(shared.wait_until(|state| state.started));
        Ok(Self { shared, thread: Some(thread) })
    }

    /// Replaces the work that was posted before, whose result is then never given. `None` only cancels.
    pub fn post(&self, work: Option<W>) {
        let mut state = self.shared.lock();
        state.serial += 1;
        state.slices = 0;
        let superseded = (std::mem::replace(&mut state.posted, work), state.done.take());
        drop(state);
        self.shared.changed.notify_all();
        drop(superseded);
    }

    /// Gives the result of the last work posted, or else how many of its slices are done. `wait` blocks until there
    /// is a result, so work must have been posted. A panic in the work is resumed here.
    pub fn take(&self, wait: bool) -> Result<W::Output, usize> {
        let mut state = self.shared.wait_until(|state| state.done.is_some() || !wait);
        let done = state.done.take();
        let slices = state.slices;
        drop(state);
        Ok(done.ok_or(slices)?.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl<W: Sliced> Drop for Background<W> {
    fn drop(&mut self) {
        self.shared.lock().quit = true;
        self.post(None);
        // The thread catches its work's panics, so there is nothing to report.
        let _ = self.thread.take().map(thread::JoinHandle::join);
    }
}

impl<W: Sliced> Shared<W> {
    fn lock(&self) -> MutexGuard<'_, State<W>> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_until(&self, ready: impl Fn(&State<W>) -> bool) -> MutexGuard<'_, State<W>> {
        let mut state = self.lock();
        while !ready(&state) {
            state = self.changed.wait(state).unwrap_or_else(PoisonError::into_inner);
        }
        state
    }

    fn serve(&self) {
        self.lock().started = true;
        self.changed.notify_all();
        loop {
            let mut state = self.wait_until(|state| state.quit || state.posted.is_some());
            let Some(work) = state.posted.take() else { return };
            let serial = state.serial;
            drop(state);
            self.work(work, serial);
        }
    }

    fn work(&self, mut work: W, serial: u64) {
        loop {
            // Declared before the guard, so that a result that is not wanted is dropped outside the lock.
            let result = catch_unwind(AssertUnwindSafe(|| work.slice())).transpose();
            let mut state = self.lock();
            if state.serial != serial {
                return;
            }
            state.slices += 1;
            if result.is_some() {
                state.done = result;
                return self.changed.notify_all();
            }
        }
    }
}
