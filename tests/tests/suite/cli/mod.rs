//! The command's verbs, each run as a real process.

mod interruptions;
mod migrate;
mod plain_text;
mod verbs;
mod watch;

use std::process::{Command, Output};

use precast_tests::Content;

/// Runs a command line of the workshop's, after shell commands that set its limits.
#[cfg(unix)]
fn run_limited(content: &Content, limits: &str, line: &str) -> Output {
    let script = format!("{limits} && exec \"$0\" {line}");
    Command::new("sh")
        .args(["-c", &script, env!("CARGO_BIN_EXE_workshop")])
        .current_dir(content.outside(""))
        .output()
        .unwrap()
}
