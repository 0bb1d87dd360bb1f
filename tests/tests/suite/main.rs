//! The tests that can share a process, as one program so that it links once.
#![expect(clippy::unit_arg, reason = "`Ok(call())` keeps a test's one-line systems on one line")]

mod arena;
mod builder;
mod checkpoints;
mod collision;
mod diagnostics;
mod diffs;
mod drawing;
mod editor_values;
mod editors;
mod engine;
mod exact;
mod expansion;
mod faults;
mod files;
mod formats;
mod fuzzed;
mod interruptions;
mod json_schema;
mod large_values;
mod layers;
mod ldtk;
mod loading;
mod mazes;
mod migrate;
mod modules;
mod packs;
mod parallel;
mod patches;
mod placing;
mod plain_text;
mod platformer;
mod queries;
mod records;
mod renames;
mod replays;
mod restore;
mod round_trip;
mod samples;
mod saved_text;
mod saves;
mod schema;
mod simulator;
mod starting_values;
mod storage;
mod tiled;
mod updates;
mod verbs;
mod verdicts;
mod worlds;

use proptest::test_runner::{Config, RngSeed};

/// The same few cases on every run.
fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
