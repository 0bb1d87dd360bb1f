//! Helpers that tests of several subjects use: running the command, and writing a save out and back.

use std::process::{Child, Command};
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
    pub fn of(command: &mut Command) -> Self {
        let output = command.output().unwrap();
        let [stdout, stderr] =
            [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Self { status: output.status.code().unwrap(), stdout, stderr }
    }

    pub fn json(&self) -> Value {
        serde_json::from_str(&self.stdout)
            .unwrap_or_else(|_| panic!("{}{}", self.stdout, self.stderr))
    }
}

/// A child process that is killed when the test ends, however it ends.
pub struct Running(pub Child);

impl Drop for Running {
    fn drop(&mut self) {
        let _ = self.0.kill().and_then(|()| self.0.wait());
    }
}

/// A command line, to run in the folder above the content root.
///
/// The program is the workshop's own. A first word of `tool` picks the plain `precast` command instead, and one of
/// `fickle` picks a game that is not deterministic. `colony` picks that game, `careless` one whose cache strays, and
/// `hoard` one that fills a pool.
pub fn command(content: &Content, line: &str) -> Command {
    let mut words = line.split_whitespace().peekable();
    let program = words
        .next_if(|word| ["tool", "fickle", "colony", "careless", "hoard"].contains(word))
        .unwrap_or("workshop");
    let mut command = Command::new(env!("CARGO_BIN_EXE_workshop"));
    command.args(words).current_dir(content.outside(""));
    command.env("TEST_PROGRAM", program).env("NO_COLOR", "1");
    command
}

/// Runs a [`command`] line to its end. The caller checks the exit status.
pub fn run(content: &Content, line: &str) -> Ran {
    Ran::of(&mut command(content, line))
}

/// Runs a [`command`] line that must succeed.
#[track_caller]
pub fn run_ok(content: &Content, line: &str) -> Ran {
    let ran = run(content, line);
    assert_eq!(ran.status, 0, "{line}: {}{}", ran.stdout, ran.stderr);
    ran
}

/// Saves a game, and reads the save back from its bytes as a later run would.
pub fn through_bytes(engine: &Engine) -> Save {
    Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap()
}

/// Makes a property test try the same cases on every run.
pub fn seeded(cases: u32) -> Config {
    Config { cases, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() }
}
