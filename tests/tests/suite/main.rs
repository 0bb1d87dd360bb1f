//! The tests that can share a process, as one program so that it links once.

mod diagnostics;
mod engine;
mod faults;
mod files;
mod json_schema;
mod packs;
mod parallel;
mod queries;
mod round_trip;
mod samples;
mod schema;
mod storage;
mod verbs;

use proptest::test_runner::{Config, RngSeed};

/// The same few cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
