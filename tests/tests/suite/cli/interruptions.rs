//! Verbs that are killed, that cannot write, or that race, lose nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::Stdio;
use std::time::Instant;

use precast::Rng;
use precast::prelude::*;
use precast_tests::{Content, workshop};

use crate::support::{command, run, run_ok};

const BUILD: &str = "build content -o game.pack";
const MIGRATE: &str = "migrate content --manifest content/ids.json";
const WRITERS: [&str; 4] =
    [BUILD, "fmt content", MIGRATE, "run content --ticks 2 --save game.save --record game.replay"];

/// Content that each of `WRITERS` would rewrite, with an outdated pack and save beside it.
fn stale() -> Content {
    let content = Content::workshop();
    for line in [BUILD, "run content --ticks 1 --save game.save"] {
        run_ok(&content, line);
    }
    content
        .edit("levels/floor.json", r#""high": 4"#, r#""high":5"#)
        .edit("levels/yard.json", "{", "{ ")
        .edit("items.json", "[", "[ ");
    content
}

/// Every file but the hidden temporary ones.
fn files(content: &Content) -> BTreeMap<PathBuf, Vec<u8>> {
    let entries = walkdir::WalkDir::new(content.outside("")).into_iter().map(Result::unwrap);
    let shown = entries.filter(|entry| {
        entry.path().is_file() && !entry.file_name().to_string_lossy().starts_with('.')
    });
    shown.map(|entry| (entry.path().into(), fs::read(entry.path()).unwrap())).collect()
}

fn put_back(content: &Content, old: &BTreeMap<PathBuf, Vec<u8>>) {
    files(content).keys().for_each(|path| fs::remove_file(path).unwrap());
    old.iter().for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
}

#[test]
fn a_verb_that_is_killed_leaves_each_file_old_or_new_and_can_be_run_again() {
    let content = stale();
    let mut rng = Rng::new(1);
    let old = files(&content);
    for line in WRITERS {
        put_back(&content, &old);
        let started = Instant::now();
        run_ok(&content, line);
        let takes = started.elapsed();
        for _ in 0..12 {
            put_back(&content, &old);
            let mut child = command(&content, line).stdout(Stdio::null()).spawn().unwrap();
            // Writing is the last thing that a verb does.
            std::thread::sleep(takes.mul_f32(rng.between(0.6, 1.05)));
            child.kill().and_then(|()| child.wait()).unwrap();
            let left = files(&content);
            assert!(
                old.keys().all(|path| left.contains_key(path)) && content.report().ok,
                "{line}"
            );
            run_ok(&content, line);
            let new = files(&content);
            for (path, bytes) in &left {
                assert!(
                    [old.get(path), new.get(path)].contains(&Some(bytes)),
                    "{line}: {}",
                    path.display()
                );
            }
        }
    }
}

#[test]
#[cfg(unix)]
fn a_write_that_fails_midway_is_reported_and_leaves_no_trace() {
    let content = stale();
    let old = files(&content);
    for line in [BUILD, "fmt content", MIGRATE, "run game.pack --ticks 2 --save game.save"] {
        // No file may pass 512 bytes.
        let output = super::run_limited(&content, "trap '' XFSZ && ulimit -f 1", line);
        let said = String::from_utf8_lossy(&output.stderr);
        assert!(output.status.code() == Some(2) && said.contains("too large"), "{line}: {said}");
        let names = walkdir::WalkDir::new(content.outside(""))
            .into_iter()
            .map(|entry| entry.unwrap().file_name().to_owned());
        assert_eq!(names.filter(|name| name.to_string_lossy().starts_with(".precast")).count(), 0);
        assert!(
            content.report().ok
                && files(&content)
                    .iter()
                    .all(|(path, bytes)| bytes.len() <= 512 || old[path] == *bytes)
        );
    }
}

#[test]
fn builds_that_race_leave_one_whole_pack_and_a_reader_never_sees_less() {
    let content = stale();
    let other = Content::workshop();
    let lines = [BUILD.to_owned(), format!("build {} -o game.pack", other.root().display())];
    let whole = [content.bytes(), other.bytes()];
    let path = content.outside("game.pack");
    for _ in 0..4 {
        let mut children = lines
            .each_ref()
            .map(|line| command(&content, line).stdout(Stdio::null()).spawn().unwrap());
        while children.iter_mut().any(|child| child.try_wait().unwrap().is_none()) {
            assert!(whole.contains(&fs::read(&path).unwrap()));
        }
        assert!(children.iter_mut().all(|child| child.wait().unwrap().success()));
        assert!(whole.contains(&fs::read(&path).unwrap()));
    }
}

#[test]
#[cfg(unix)]
#[allow(unsafe_code)]
fn a_mapped_pack_stays_as_it_was_when_a_build_replaces_it() {
    let content = stale();
    let game = workshop::game();
    let path = content.outside("game.pack");
    // SAFETY: a build replaces the file by renaming another.
    let mut engine =
        Engine::new(&game, unsafe { Pack::map(&path) }.unwrap(), Limits::default()).unwrap();
    let hash = engine.world().hash();
    run_ok(&content, BUILD);
    engine.world().revision().verify_all().unwrap();
    engine.restart();
    engine.activate(&mut ()).unwrap();
    let fresh = Engine::new(&game, path.as_path(), Limits::default()).unwrap();
    assert_ne!(engine.world().revision().content_hash(), fresh.world().revision().content_hash());
    assert_eq!(engine.world().hash(), hash);
}

#[test]
fn no_verb_writes_over_what_it_reads() {
    let content = stale();
    let old = files(&content);
    let lines = [
        "build content -o content/items.json",
        "c-header content -o content/schema.json",
        "run content --save content/items.json",
        "run game.pack --record game.pack",
        "inspect game.pack --svg -o game.pack",
    ];
    for line in lines {
        let ran = run(&content, line);
        assert!(
            ran.status == 2 && ran.stderr.contains("is part of the content"),
            "{line}: {}",
            ran.stderr
        );
    }
    assert!(files(&content) == old);
}

#[test]
#[cfg(unix)]
fn the_next_write_removes_what_killed_ones_have_left() {
    let content = stale();
    let count = || fs::read_dir(content.outside("")).unwrap().count();
    let before = count();
    let line = "run game.pack --ticks 2 --save game.save";
    for _ in 0..3 {
        // The system kills the process when it writes a file's 513th byte.
        let killed = super::run_limited(&content, "ulimit -c 0 && ulimit -f 1", line);
        assert_eq!((killed.status.code(), count()), (None, before + 1));
    }
    assert_eq!((run(&content, line).status, count()), (0, before));
}

#[test]
fn no_verb_replaces_a_read_only_file() {
    let content = stale();
    let old = files(&content);
    for path in old.keys() {
        let mut permissions = path.metadata().unwrap().permissions();
        permissions.set_readonly(true);
        fs::set_permissions(path, permissions).unwrap();
    }
    for line in [BUILD, "fmt content", "run game.pack --ticks 2 --save game.save"] {
        let ran = run(&content, line);
        assert!(ran.status == 2 && ran.stderr.contains("read-only"), "{line}: {}", ran.stderr);
    }
    assert!(files(&content) == old);
}

/// Runs `game.pack`, and calls `change` once the run has mapped the file. Returns the exit status and the JSON output.
#[cfg(target_os = "linux")]
fn run_through(content: &Content, ticks: u64, change: impl FnOnce()) -> (i32, serde_json::Value) {
    use std::io::Write;
    // The script is read after the pack is opened, so the run waits for it there.
    let line = format!("run game.pack --input /dev/stdin --ticks {ticks} --save out --format json");
    let mut command = command(content, &line);
    let piped = command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::null());
    let mut child = piped.spawn().unwrap();
    let mut script = child.stdin.take().unwrap();
    // This is more than a pipe holds, so it returns only once the run is reading.
    script.write_all(&vec![b' '; 2 << 20]).unwrap();
    let mapped = fs::read_to_string(format!("/proc/{}/maps", child.id())).unwrap();
    assert!(mapped.contains("game.pack"));
    change();
    script.write_all(br#"{ "version": 1, "steps": [] }"#).unwrap();
    drop(script);
    let output = child.wait_with_output().unwrap();
    (output.status.code().unwrap(), serde_json::from_slice(&output.stdout).unwrap())
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_whose_pack_is_overwritten_stops_with_a_message_and_saves_nothing() {
    let content = stale();
    let path = content.outside("game.pack");
    let old = fs::read(&path).unwrap();
    let new = content.bytes();
    let mut longer = old.clone();
    longer.push(0);
    for bytes in [Vec::new(), new, vec![0xff; old.len()], longer] {
        for ticks in [1, u64::MAX] {
            fs::write(&path, &old).unwrap();
            let (status, result) =
                run_through(&content, ticks, || fs::write(&path, &bytes).unwrap());
            let why = result["error"].as_str().unwrap_or_default();
            assert!(status == 2 && why.contains("game.pack was overwritten"), "{result}");
            assert!(!content.outside("out").exists());
        }
    }
}

#[test]
#[cfg(target_os = "linux")]
fn a_run_carries_on_when_its_pack_is_rebuilt_or_deleted() {
    let content = stale();
    let rebuild = || _ = run_ok(&content, BUILD);
    let delete = || fs::remove_file(content.outside("game.pack")).unwrap();
    for change in [&rebuild as &dyn Fn(), &delete] {
        let (status, undisturbed) = run_through(&content, 300, || {});
        assert_eq!(status, 0, "{undisturbed}");
        let (status, result) = run_through(&content, 300, change);
        assert_eq!((status, &result["hash"]), (0, &undisturbed["hash"]));
    }
}
