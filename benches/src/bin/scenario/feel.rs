//! What a player feels of swarm: the wait for the first tick, the spread of tick times, their serial share, page faults, and the
//! processor's use between frames. It reads Linux's counters.

use std::path::Path;
use std::process::Command;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::sync::atomic::Ordering::Relaxed;
use std::time::{Duration, Instant};

use precast::{Engine, Executor, Limits};
use precast_benches::measure::median;
use precast_benches::{SWARM, compile, map};

const TICKS: usize = 10_000;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn start(pack: &Path, level: &str) -> Engine {
    Engine::at_level(&swarm::game(), map(pack), level, Limits::default()).unwrap()
}

/// The process's minor and major page faults.
fn page_faults() -> u64 {
    let stat = std::fs::read_to_string("/proc/self/stat").unwrap();
    let fields = Vec::from_iter(stat.rsplit(')').next().unwrap().split_whitespace());
    [7, 9].map(|at| fields[at].parse::<u64>().unwrap()).iter().sum()
}

/// How long all of this process's threads have run.
fn processor_time() -> Duration {
    let threads = std::fs::read_dir("/proc/self/task")
        .unwrap()
        .map(|thread| std::fs::read_to_string(thread.unwrap().path().join("schedstat")).unwrap());
    threads.map(|stat| Duration::from_nanos(stat.split(' ').next().unwrap().parse().unwrap())).sum()
}

/// The percentage of one core that the process uses between 300 frames at 60 Hz, the cost of measuring included.
fn idle_share(mut frame: impl FnMut()) -> f64 {
    let mut used = Duration::ZERO;
    let mut idle = Duration::ZERO;
    for _ in 0..300 {
        let started = Instant::now();
        frame();
        // The counter of a running thread lags until the system next looks at it.
        std::thread::yield_now();
        let before = processor_time();
        let resting = Instant::now();
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
        used += processor_time() - before;
        idle += resting.elapsed();
    }
    100.0 * used.div_duration_f64(idle)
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
fn serial_share(pack: &Path, level: &str) -> f64 {
    let meter = Arc::new(Meter::default());
    let limits = Limits::default().executor(meter.clone());
    let mut engine = Engine::at_level(&swarm::game(), map(pack), level, limits).unwrap();
    let tick = |_| {
        meter.0.store(0, Relaxed);
        let started = Instant::now();
        engine.step(&[]).unwrap();
        100.0
            * (1.0
                - Duration::from_nanos(meter.0.load(Relaxed)).div_duration_f64(started.elapsed()))
    };
    median((0..1000).map(tick).collect())
}

/// The child process whose whole life is timed. It exits without freeing anything, as a game may.
pub fn first_tick(pack: &Path, level: &str) {
    let mut engine = start(pack, level);
    engine.step(&[]).unwrap();
    std::process::exit(0);
}

pub fn run() {
    let pack = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&pack, compile(SWARM.as_ref(), &swarm::game())).unwrap();
    println!(
        "| level | entities | start to first tick | median tick | 99th percentile | worst | serial | page faults | idle use | with no engine |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for level in ["few", "million"] {
        let whole_process = |_| {
            let started = Instant::now();
            assert!(
                Command::new(std::env::current_exe().unwrap())
                    .arg("feel")
                    .arg(pack.path())
                    .arg(level)
                    .status()
                    .unwrap()
                    .success()
            );
            started.elapsed().as_secs_f64() * 1e3
        };
        let first = median((0..11).map(whole_process).collect());
        let mut engine = start(pack.path(), level);
        let mut times = vec![Duration::MAX; TICKS];
        let before = page_faults();
        for time in &mut times {
            let started = Instant::now();
            engine.step(&[]).unwrap();
            *time = started.elapsed();
        }
        let faults = page_faults() - before;
        times.sort_unstable();
        let [usual, rare, worst] =
            [TICKS / 2, TICKS * 99 / 100, TICKS - 1].map(|at| times[at].as_secs_f64() * 1e3);
        let idle = idle_share(|| _ = engine.step(&[]).unwrap());
        let serial = serial_share(pack.path(), level);
        let floor = idle_share(|| {});
        println!(
            "| {level} | {} | {first:.1} ms | {usual:.3} ms | {rare:.3} ms | {worst:.2} ms | {serial:.1}% | {faults} | {idle:.2}% | {floor:.2}% |",
            engine.world().living()
        );
    }
}
