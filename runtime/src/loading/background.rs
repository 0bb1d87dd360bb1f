//! A thread that does one piece of work at a time, and whose results cannot outlive their request.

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

struct Desk<W: Sliced> {
    /// Rises with each request. Work that was taken under another number is no longer wanted.
    serial: u64,
    posted: Option<W>,
    slices: usize,
    done: Option<Result<W::Output, Box<dyn Any + Send>>>,
    started: bool,
    quit: bool,
}

struct Office<W: Sliced> {
    desk: Mutex<Desk<W>>,
    changed: Condvar,
}

pub struct Background<W: Sliced> {
    office: Arc<Office<W>>,
    thread: Option<thread::JoinHandle<()>>,
}

impl<W: Sliced> Background<W> {
    pub fn new() -> io::Result<Self> {
        let desk =
            Desk { serial: 0, posted: None, slices: 0, done: None, started: false, quit: false };
        let office = Arc::new(Office { desk: Mutex::new(desk), changed: Condvar::new() });
        let theirs = office.clone();
        let thread =
            thread::Builder::new().name("precast-load".into()).spawn(move || theirs.serve())?;
        // Starting a thread allocates, which must be over before the first frame.
        drop(office.wait_until(|desk| desk.started));
        Ok(Self { office, thread: Some(thread) })
    }

    /// Replaces whatever was asked for before. Its result, however late, is never given.
    pub fn post(&self, work: Option<W>) {
        let mut desk = self.office.lock();
        (desk.serial, desk.slices) = (desk.serial + 1, 0);
        let superseded = (std::mem::replace(&mut desk.posted, work), desk.done.take());
        drop(desk);
        self.office.changed.notify_all();
        drop(superseded);
    }

    /// The result of the last work posted, or how many of its slices are done. With `wait`, there must
    /// be such work. A panic in it goes on from here.
    pub fn take(&self, wait: bool) -> Result<W::Output, usize> {
        let mut desk = self.office.wait_until(|desk| desk.done.is_some() || !wait);
        let done = desk.done.take();
        let slices = desk.slices;
        drop(desk);
        Ok(done.ok_or(slices)?.unwrap_or_else(|panic| resume_unwind(panic)))
    }
}

impl<W: Sliced> Drop for Background<W> {
    fn drop(&mut self) {
        self.office.lock().quit = true;
        self.post(None);
        // The thread catches its work's panics, so there is nothing to report.
        let _ = self.thread.take().map(thread::JoinHandle::join);
    }
}

impl<W: Sliced> Office<W> {
    fn lock(&self) -> MutexGuard<'_, Desk<W>> {
        self.desk.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait_until(&self, ready: impl Fn(&Desk<W>) -> bool) -> MutexGuard<'_, Desk<W>> {
        let mut desk = self.lock();
        while !ready(&desk) {
            desk = self.changed.wait(desk).unwrap_or_else(PoisonError::into_inner);
        }
        desk
    }

    fn serve(&self) {
        self.lock().started = true;
        self.changed.notify_all();
        loop {
            let mut desk = self.wait_until(|desk| desk.quit || desk.posted.is_some());
            let (Some(work), serial) = (desk.posted.take(), desk.serial) else { return };
            drop(desk);
            self.work(work, serial);
        }
    }

    fn work(&self, mut work: W, serial: u64) {
        loop {
            // Declared before the guard, so that a result that is not wanted is dropped outside the lock.
            let result = catch_unwind(AssertUnwindSafe(|| work.slice())).transpose();
            let mut desk = self.lock();
            if desk.serial != serial {
                return;
            }
            desk.slices += 1;
            if result.is_some() {
                desk.done = result;
                return self.changed.notify_all();
            }
        }
    }
}
