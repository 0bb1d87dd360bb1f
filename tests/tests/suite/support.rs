//! Helpers that tests of several subjects use: running the command, and writing a save out and back.

use std::process::Command;
use std::time::Duration;

use precast::{Engine, Save};
use precast_tests::Content;
use proptest::test_runner::{Config, RngSeed};
use serde_json::Value;

/// One tick at the default rate, rounded up.
pub const TICK: Duration = Duration::from_nanos(16_666_667);

/// What a finished process left behind.
pub struct Ran {
    pub status: i32,
    pub stdout: String,
    pub stderr: String,
}

impl Ran {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

/// The workshop's binary, or after `tool` the plain one, run beside the content root.
pub fn command(content: &Content, line: &str) -> Command {
    let (program, line) = line
        .strip_prefix("tool")
        .map_or((env!("CARGO_BIN_EXE_workshop"), line), |rest| (env!("CARGO_BIN_EXE_tool"), rest));
    let mut command = Command::new(program);
    command.args(line.split_whitespace()).current_dir(content.outside("")).env("NO_COLOR", "1");
    command
}

pub fn run(content: &Content, line: &str) -> Ran {
    let output = command(content, line).output().unwrap();
    let [stdout, stderr] =
        [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
    Ran { status: output.status.code().unwrap(), stdout, stderr }
}

pub fn through_bytes(engine: &Engine) -> Save {
    Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap()
}

/// Makes a property test try the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
