//! What a player feels: the wait for the first tick, the spread of tick times, their serial share, page faults, and the
//! processor's use between frames. It reads Linux's counters.

use std::path::Path;
use std::process::Command;
use std::time::{Duration, Instant};

use precast::{Engine, Limits};
use precast_benches::measure::median;
use precast_benches::{SWARM, compile, map};

use crate::riders;
use crate::ticks::{Spread, serial_share, spread};

const TICKS: usize = 3000;
const FRAME: Duration = Duration::from_nanos(1_000_000_000 / 60);

fn start(pack: &Path, level: &str, limits: Limits) -> Engine {
    Engine::at_level(&swarm::game(), map(pack), level, limits).unwrap()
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
        // A thread's counter lags until it stops running, so the workers must have parked.
        std::thread::sleep(Duration::from_micros(300));
        let before = processor_time();
        let resting = Instant::now();
        std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
        used += processor_time() - before;
        idle += resting.elapsed();
    }
    100.0 * used.div_duration_f64(idle)
}

/// The child process whose whole life is timed. It exits without freeing anything, as a game may.
pub fn first_tick(pack: &Path, level: &str) {
    let mut engine = start(pack, level, Limits::default());
    engine.step(&[]).unwrap();
    std::process::exit(0);
}

pub fn run() {
    let pack = tempfile::NamedTempFile::new().unwrap();
    std::fs::write(&pack, compile(SWARM.as_ref(), &swarm::game())).unwrap();
    println!(
        "| level | entities | start to first tick | median tick | worst in every run | worst | serial | page faults | idle use | with no engine |"
    );
    println!("|---|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for level in ["few", "million", "boxes"] {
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
        let start = |limits| start(pack.path(), level, limits);
        print_row(level, &format!("{first:.1} ms"), start);
    }
    print_row("riders", "", |limits| riders::engine(100_000, limits));
}

fn print_row(name: &str, first: &str, start: impl Fn(Limits) -> Engine) {
    let Spread { median, worst, repeatable } = spread(TICKS, &start);
    let serial = serial_share(&start);
    let mut engine = start(Limits::default());
    let before = page_faults();
    (0..TICKS).for_each(|_| _ = engine.step(&[]).unwrap());
    let faults = page_faults() - before;
    let idle = idle_share(|| _ = engine.step(&[]).unwrap());
    let floor = idle_share(|| {});
    println!(
        "| {name} | {} | {first} | {median:.3} ms | {repeatable:.2} ms | {worst:.2} ms | {serial:.1}% | {faults} | {idle:.2}% | {floor:.2}% |",
        engine.world().living()
    );
}
