//! Measuring in a process of its own, where all memory is fresh.

use std::ffi::OsStr;
use std::process::Command;
use std::time::Instant;

use serde::{Deserialize, Serialize};

/// What a child process measured.
#[derive(Clone, Copy, Serialize, Deserialize)]
pub struct Sample {
    /// How long the work took.
    pub ms: f64,
    /// The process's peak resident memory. Only Linux reports it.
    pub peak_bytes: Option<u64>,
    /// A summary of the result, to compare between contenders.
    pub digest: u64,
}

/// Times `work` in the child process, and prints the sample for `in_child` to read.
pub fn report<T>(work: impl FnOnce() -> T, digest: impl FnOnce(T) -> u64) {
    let started = Instant::now();
    let result = work();
    let ms = started.elapsed().as_secs_f64() * 1e3;
    println!(
        "{}",
        serde_json::to_string(&Sample { ms, peak_bytes: memory("VmHWM"), digest: digest(result) })
            .unwrap()
    );
}

/// One of the process's sizes, in bytes, such as `VmRSS`. Only Linux reports them.
pub fn memory(name: &str) -> Option<u64> {
    let status = std::fs::read_to_string("/proc/self/status").ok()?;
    let kib = status.lines().find_map(|line| {
        line.strip_prefix(name)?.strip_prefix(':')?.trim().strip_suffix(" kB")?.parse::<u64>().ok()
    });
    Some(kib? * 1024)
}

/// Runs this program again, on this many `threads`, and reads the sample that it prints.
pub fn in_child(arguments: &[&OsStr], threads: usize) -> Sample {
    let child = Command::new(std::env::current_exe().unwrap())
        .args(arguments)
        .env("RAYON_NUM_THREADS", threads.to_string())
        .output()
        .unwrap();
    assert!(child.status.success(), "{}", String::from_utf8_lossy(&child.stderr));
    serde_json::from_slice(&child.stdout).unwrap()
}

/// How long some work takes in this process, and its result.
pub fn milliseconds<R>(work: impl FnOnce() -> R) -> (f64, R) {
    let started = Instant::now();
    let result = std::hint::black_box(work());
    (started.elapsed().as_secs_f64() * 1e3, result)
}

/// The middle value.
pub fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}
