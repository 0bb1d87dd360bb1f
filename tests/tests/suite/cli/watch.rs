//! `build --watch` and `run --watch`.

use std::fs;
use std::io::{BufRead, BufReader, Read};
use std::process::{Child, Command, Stdio};
use std::sync::mpsc;
use std::time::Duration;

use precast_tests::Content;
use serde_json::Value;

use crate::support::{Running, command, run_ok};

/// Reads a child's output on another thread, so that a test can wait for a line with a timeout.
fn lines_of(output: impl Read + Send + 'static) -> mpsc::Receiver<String> {
    let (sender, lines) = mpsc::channel();
    std::thread::spawn(move || {
        BufReader::new(output).lines().map_while(Result::ok).try_for_each(|line| sender.send(line))
    });
    lines
}

#[test]
fn watch_follows_edits_new_folders_and_a_file_that_is_deleted_and_written_again() {
    let content = Content::workshop();
    content.edit("precast.json", "levels/*.json", "levels/**/*.json");
    let mut child = Running(
        command(&content, "build content -o content/game.pack --watch --format json")
            .stdout(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let reports = lines_of(child.0.stdout.take().unwrap());
    // A slow machine may build between two steps of one change, so this waits for the outcome.
    let settles = |ok: bool| loop {
        let report: Value =
            serde_json::from_str(&reports.recv_timeout(Duration::from_secs(60)).unwrap()).unwrap();
        if report["ok"] == ok
            && (!ok || fs::read(content.root().join("game.pack")).unwrap() == content.bytes())
        {
            break;
        }
    };
    settles(true);
    let items = content.read("items.json");
    fs::remove_file(content.root().join("items.json")).unwrap();
    settles(false);
    content.write("items.json", items.replace("40.5", "20"));
    settles(true);
    let attic = content.read("levels/yard.json").replace("yard", "attic");
    content.write("levels/upstairs/attic.json", &attic);
    settles(true);
    content.write("levels/upstairs/attic.json", attic.replace(r#""seed": 6"#, r#""seed": 7"#));
    settles(true);
    content.write("art/cog.bin", "new pixels");
    settles(true);

    // A write through a link in another folder raises no event in this one, as on a network drive.
    fs::hard_link(content.root().join("items.json"), content.outside("items.json")).unwrap();
    fs::write(content.outside("items.json"), items.replace("40.5", "21")).unwrap();
    settles(true);

    // A burst of saves gives far fewer builds than saves, and a build does not set off another.
    (0..30).for_each(|weight| {
        _ = content.write("items.json", items.replace("40.5", &weight.to_string()))
    });
    let builds =
        std::iter::from_fn(|| reports.recv_timeout(Duration::from_secs(1)).ok()).take(10).count();
    assert!(builds < 10);
}

#[test]
fn a_watched_run_reloads_an_edit_and_plays_on_through_a_broken_one() {
    let content = Content::workshop();
    let mut child = Running(
        command(&content, "run content --level yard --watch --format json")
            .stderr(Stdio::piped())
            .spawn()
            .unwrap(),
    );
    let lines = lines_of(child.0.stderr.take().unwrap());
    let says = |words: &str| {
        while !lines.recv_timeout(Duration::from_secs(60)).unwrap().contains(words) {}
    };
    says("the content has no errors");
    content.edit("levels/yard.json", r#""weight": 7"#, r#""weight": 700"#);
    says("error[out-of-range]");
    says("play goes on");
    content.edit("levels/yard.json", "700", "100");
    says("it is too heavy to charge");
    content.edit("levels/yard.json", "100", "8");
    says("loaded `yard`");
}

#[test]
fn a_watched_run_ends_at_its_last_tick_and_has_timed_them() {
    let line = "run content --level yard --watch --ticks 5 --format json";
    let ran = run_ok(&Content::workshop(), line).json();
    assert_eq!(ran["ticks"], 5, "{ran}");
    assert!(ran["tick_ms"]["worst"].as_f64() > Some(0.0), "{ran}");
}

#[test]
#[cfg(unix)]
fn a_watched_run_that_falls_behind_does_not_pass_its_last_tick() {
    let content = Content::workshop();
    let signal = |child: &Child, name: &str| {
        let kill = format!("kill -{name} {}", child.id());
        assert!(Command::new("sh").args(["-c", &kill]).status().unwrap().success(), "{kill}");
    };
    // Three ticks are short, so on a busy machine a run may end before it is stopped. It is then tried again.
    let is_stalled = |_| {
        let mut child =
            command(&content, "run content --level yard --watch --ticks 3 --format json")
                .stdout(Stdio::piped())
                .stderr(Stdio::piped())
                .spawn()
                .unwrap();
        let mut stderr = BufReader::new(child.stderr.take().unwrap());
        stderr.read_line(&mut String::new()).unwrap();
        signal(&child, "STOP");
        std::thread::sleep(Duration::from_millis(300));
        let is_stalled = child.try_wait().unwrap().is_none();
        if is_stalled {
            signal(&child, "CONT");
        }
        let output = child.wait_with_output().unwrap();
        let ran: Value = serde_json::from_slice(&output.stdout).unwrap();
        assert!(output.status.success() && ran["ticks"] == 3, "{ran}");
        is_stalled
    };
    assert!((0..50).any(is_stalled), "every run ended before it could be stopped");
}
