//! The spread of a game's tick times, and the share of a tick that only one thread can do.

use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::Instant;

use precast::{Engine, Executor, Limits};
use precast_benches::measure::median;

/// How many times a game is played from its start.
const RUNS: usize = 3;

/// Times in milliseconds.
pub struct Spread {
    pub median: f64,
    pub worst: f64,
    /// The worst of each tick's best time. Every run does the same work, so this leaves out the machine's stalls.
    pub repeatable: f64,
}

pub fn spread(ticks: usize, start: impl Fn(Limits) -> Engine) -> Spread {
    let mut all = Vec::with_capacity(RUNS * ticks);
    for _ in 0..RUNS {
        let mut engine = start(Limits::default());
        all.extend((0..ticks).map(|_| timed_tick(&mut engine) * 1e3));
    }
    let best = |tick| all.iter().skip(tick).step_by(ticks).copied().fold(f64::MAX, f64::min);
    let repeatable = (0..ticks).map(best).fold(0.0, f64::max);
    Spread { worst: all.iter().copied().fold(0.0, f64::max), repeatable, median: median(all) }
}

fn timed_tick(engine: &mut Engine) -> f64 {
    let started = Instant::now();
    engine.step(&[]).unwrap();
    started.elapsed().as_secs_f64()
}

/// Runs each job on the calling thread, and adds up the nanoseconds that jobs take.
#[derive(Default)]
struct Meter(AtomicU64);

impl Executor for Meter {
    fn run(&self, job: &(dyn Fn() + Sync)) {
        let started = Instant::now();
        job();
        self.0.fetch_add(started.elapsed().as_nanos() as u64, Relaxed);
    }
}

/// The median percentage of a tick that no other thread could take, which bounds what more cores can give.
pub fn serial_share(start: impl Fn(Limits) -> Engine) -> f64 {
    let meter = Arc::new(Meter::default());
    let mut engine = start(Limits::default().executor(meter.clone()));
    let tick = |_| {
        let whole = timed_tick(&mut engine);
        100.0 * (1.0 - meter.0.swap(0, Relaxed) as f64 / 1e9 / whole)
    };
    median((0..500).map(tick).collect())
}
