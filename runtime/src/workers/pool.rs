//! Persistent threads that run a borrowed job beside its caller, with no allocation.
//!
//! The caller offers the job to each worker and runs it too. Then it takes back each offer that
//! was not accepted, so it never waits for a thread that the system has not scheduled.
#![allow(unsafe_code)]

use std::any::Any;
use std::io;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::PoisonError;
use std::sync::atomic::Ordering::{Acquire, Relaxed, Release};

use super::sync::{
    Arc, AtomicBool, AtomicPtr, AtomicU8, Mutex, SPINS, move_away, spin_loop, thread,
};

const IDLE: u8 = 1;
/// A job is on offer. The worker may accept it by moving to `RUNNING`, or the caller may take it back by moving to
/// `IDLE`.
const OFFERED: u8 = 2;
const RUNNING: u8 = 3;
const QUIT: u8 = 4;

/// A thin pointer's target for the borrowed job. It lives on the caller's stack for the length of one `share`.
struct Job<'a> {
    run: &'a (dyn Fn() + Sync),
}

/// What one worker shares with the caller. It has a cache line of its own, since the worker spins on it.
#[repr(align(128))]
struct Mailbox {
    state: AtomicU8,
    job: AtomicPtr<Job<'static>>,
    started: AtomicBool,
    panicked: AtomicBool,
    panic: Mutex<Option<Box<dyn Any + Send>>>,
}

struct Worker {
    mailbox: Arc<Mailbox>,
    thread: thread::JoinHandle<()>,
}

pub struct Pool {
    workers: Vec<Worker>,
    busy: AtomicBool,
}

impl Pool {
    pub fn new(workers: usize) -> io::Result<Self> {
        let mut pool = Self { workers: Vec::new(), busy: AtomicBool::new(false) };
        for _ in 0..workers {
            let state = AtomicU8::new(IDLE);
            let job = AtomicPtr::new(std::ptr::null_mut());
            let mailbox = Arc::new(Mailbox {
                state,
                job,
                started: AtomicBool::new(false),
                panicked: AtomicBool::new(false),
                panic: Mutex::new(None),
            });
            let for_thread = mailbox.clone();
            let thread =
                thread::Builder::new().name("precast".into()).spawn(move || for_thread.serve())?;
            move_away(&thread);
            pool.workers.push(Worker { mailbox, thread });
        }
        Ok(pool)
    }

    /// Waits until every worker is running, since starting a thread allocates, and a frame must not. Work can be
    /// shared sooner.
    pub fn finish_starting(&self) {
        self.workers.iter().for_each(|worker| wait_until(|| worker.mailbox.started.load(Acquire)));
    }

    /// Runs `run` here, and on each worker that is ready in time. Returns when all are done, and
    /// passes on a panic from any of them.
    pub fn share(&self, run: &(dyn Fn() + Sync)) {
        // The workers serve one caller at a time, so a nested loop, or one on another thread, runs alone.
        if self.busy.swap(true, Acquire) {
            return run();
        }
        let job = Job { run };
        for Worker { mailbox, thread } in &self.workers {
            mailbox.job.store(std::ptr::from_ref(&job).cast_mut().cast(), Relaxed);
            mailbox.state.store(OFFERED, Release);
            thread.thread().unpark();
        }
        // The workers borrow from this stack frame, so even a panic must wait here until they have finished.
        let mut panic = catch_unwind(AssertUnwindSafe(run)).err();
        for Worker { mailbox, .. } in &self.workers {
            if mailbox.state.compare_exchange(OFFERED, IDLE, Acquire, Acquire).is_err() {
                wait_until(|| mailbox.state.load(Acquire) != RUNNING);
            }
        }
        for Worker { mailbox, .. } in
            self.workers.iter().filter(|worker| worker.mailbox.panicked.load(Relaxed))
        {
            mailbox.panicked.store(false, Relaxed);
            panic = panic.or(mailbox.panic.lock().unwrap_or_else(PoisonError::into_inner).take());
        }
        self.busy.store(false, Release);
        if let Some(panic) = panic {
            resume_unwind(panic);
        }
    }
}

impl Drop for Pool {
    fn drop(&mut self) {
        for Worker { mailbox, thread } in self.workers.drain(..) {
            mailbox.state.store(QUIT, Release);
            thread.thread().unpark();
            // A worker catches its jobs' panics, so there is nothing to report.
            let _ = thread.join();
        }
    }
}

impl Mailbox {
    fn serve(&self) {
        // A thread's first park may set up its handle, so that is done now.
        drop(thread::current());
        self.started.store(true, Release);
        let mut spins = 0;
        loop {
            match self.state.load(Relaxed) {
                QUIT => return,
                OFFERED => {
                    if self.state.compare_exchange(OFFERED, RUNNING, Acquire, Relaxed).is_ok() {
                        self.work();
                    }
                    spins = 0;
                }
                _ if spins < SPINS => {
                    spins += 1;
                    spin_loop();
                }
                _ => {
                    thread::park();
                    spins = 0;
                }
            }
        }
    }

    fn work(&self) {
        // SAFETY: the job was stored before the offer that we accepted, and `share` neither
        // returns nor unwinds until we leave `RUNNING`.
        let run = unsafe { (*self.job.load(Relaxed)).run };
        if let Err(panic) = catch_unwind(AssertUnwindSafe(run)) {
            *self.panic.lock().unwrap_or_else(PoisonError::into_inner) = Some(panic);
            self.panicked.store(true, Relaxed);
        }
        self.state.store(IDLE, Release);
    }
}

fn wait_until(done: impl Fn() -> bool) {
    let mut spins = 0;
    while !done() {
        if spins < SPINS {
            spins += 1;
            spin_loop();
        } else {
            thread::yield_now();
        }
    }
}
