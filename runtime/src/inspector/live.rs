//! The inspector's part of a live game. It runs on the game's thread, and the server sends it small jobs.

use std::panic::{AssertUnwindSafe, catch_unwind};
use std::sync::Arc;
use std::sync::atomic::{AtomicU32, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, Sender};
use std::time::{Duration, Instant};

use super::json::Answer;
use super::profile::Profile;
use super::recent::Recent;
use crate::engine::Engine;
use crate::world::Pass;
use crate::world::observer::{Observer, State};

/// The chart then covers ten minutes at 60 Hz.
const TICKS_PER_BUCKET: u64 = 30;
/// How long the server waits for a game that has stopped calling `serve`, as in a debugger.
const PATIENCE: Duration = Duration::from_secs(10);

/// An open page asks several times a second.
const WATCHED_FOR: Duration = Duration::from_secs(5);

type Job = Box<dyn FnOnce(&mut Live, &mut Engine) + Send>;

/// How many ticks the game may run, if it is paused. The engine and the inspector share it, on the game's thread.
#[derive(Clone)]
pub(super) struct Steps(Arc<AtomicU32>);

impl Steps {
    const RUNNING: u32 = u32::MAX;

    pub fn get(&self) -> Option<u32> {
        Some(self.0.load(Relaxed)).filter(|&steps| steps != Self::RUNNING)
    }

    pub fn set(&self, steps: Option<u32>) {
        self.0.store(steps.unwrap_or(Self::RUNNING), Relaxed);
    }
}

/// Times a live game's ticks, and stops them while it is paused.
struct Monitor {
    profile: Profile,
    steps: Steps,
}

impl Observer for Monitor {
    fn begin_pass(&mut self, state: State<'_>, pass: Pass, ticks: u64) {
        if pass.is_tick() {
            self.steps.set(self.steps.get().map(|steps| steps.saturating_sub(1)));
        }
        self.profile.begin_pass(state, pass, ticks);
    }

    fn after_step(&mut self, state: State<'_>, step: &'static str) {
        self.profile.after_step(state, step);
    }

    fn end_pass(&mut self) {
        self.profile.end_pass();
    }

    fn steps_allowed(&self) -> Option<u32> {
        self.steps.get()
    }
}

pub(super) struct Live {
    jobs: Receiver<Job>,
    pub steps: Steps,
    pub recent: Recent,
    last_job: Option<Instant>,
    /// Counts the edits and the changes of engine, by which the page knows that what it shows of a tick is stale.
    pub edits: u64,
}

impl Live {
    pub fn new(engine: &mut Engine) -> (Self, Remote) {
        let (sender, jobs) = mpsc::channel();
        let steps = Steps(Arc::new(AtomicU32::new(Steps::RUNNING)));
        (
            Self { jobs, steps, recent: Recent::new(engine), last_job: None, edits: 0 },
            Remote(sender),
        )
    }

    /// Keeps the recent past, and attaches to the engine if it is a new one.
    pub fn follow(&mut self, engine: &mut Engine) {
        if engine.observer::<Monitor>().is_none_or(|it| !Arc::ptr_eq(&it.steps.0, &self.steps.0)) {
            let profile = Profile::new(engine, TICKS_PER_BUCKET);
            engine.observe(Monitor { profile, steps: self.steps.clone() });
            self.recent = Recent::new(engine);
            self.edits += 1;
        }
        let busy = Self::profile(engine).map(|profile| profile.busy).unwrap_or_default();
        self.recent.keep(engine, busy, self.last_job.is_some_and(|it| it.elapsed() < WATCHED_FOR));
    }

    /// Does jobs until the deadline. Unless it `waits`, it returns as soon as there are none.
    pub fn serve(&mut self, engine: &mut Engine, deadline: Instant, waits: bool) {
        self.follow(engine);
        loop {
            let job = match waits {
                true => {
                    self.jobs.recv_timeout(deadline.saturating_duration_since(Instant::now())).ok()
                }
                false => self.jobs.try_recv().ok(),
            };
            let Some(job) = job else { return };
            self.last_job = Some(Instant::now());
            // Whatever goes wrong with a request must not unwind through the host's loop.
            _ = catch_unwind(AssertUnwindSafe(|| job(self, engine)));
            if Instant::now() >= deadline {
                return;
            }
        }
    }

    pub fn profile(engine: &Engine) -> Option<&Profile> {
        engine.observer::<Monitor>().map(|monitor| &monitor.profile)
    }
}

impl Drop for Live {
    /// The engine outlives its inspector, and must not stay paused.
    fn drop(&mut self) {
        self.steps.set(None);
    }
}

/// The server's way to the game's thread.
pub(super) struct Remote(Sender<Job>);

impl Remote {
    /// Has the game's thread do something between two frames, and waits for the result.
    pub fn run<R: Send + 'static>(
        &self,
        work: impl FnOnce(&mut Live, &mut Engine) -> R + Send + 'static,
    ) -> Answer<R> {
        let (reply, result) = mpsc::sync_channel(1);
        let expires = Instant::now() + PATIENCE;
        // The page has been told that a job which waited too long has failed, so it must not happen later.
        let job = move |live: &mut Live, engine: &mut Engine| {
            if Instant::now() < expires {
                _ = reply.send(work(live, engine));
            }
        };
        self.0.send(Box::new(job)).map_err(|_| "the game has ended")?;
        result
            .recv_timeout(PATIENCE + Duration::from_secs(1))
            .map_err(|_| "the game has not answered".into())
    }
}
