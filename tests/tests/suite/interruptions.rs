//! Verbs that are killed, that cannot write, or that race, lose nothing.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::process::{Command, Stdio};
use std::time::Instant;

use precast::Rng;
use precast::prelude::*;
use precast_tests::{Content, workshop};

use crate::verbs::{command, run};

const BUILD: &str = "build content -o game.pack";
const MIGRATE: &str = "migrate content --manifest content/ids.json";
const WRITERS: [&str; 4] =
    [BUILD, "fmt content", MIGRATE, "run content --ticks 2 --save game.save --record game.replay"];

/// Content that each of `WRITERS` would change, beside an older pack and save.
fn stale() -> Content {
    let content = Content::workshop();
    for line in [BUILD, "run content --ticks 1 --save game.save"] {
        assert_eq!(run(&content, line).status, 0);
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
    let (content, mut rng) = (stale(), Rng::new(1));
    let old = files(&content);
    for line in WRITERS {
        put_back(&content, &old);
        let started = Instant::now();
        assert_eq!(run(&content, line).status, 0);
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
            assert_eq!(run(&content, line).status, 0);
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
        let script = format!("trap '' XFSZ; ulimit -f 1; exec \"$0\" {line}");
        let output = Command::new("sh")
            .args(["-c", &script, env!("CARGO_BIN_EXE_workshop")])
            .current_dir(content.outside(""))
            .output()
            .unwrap();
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
    let (content, other) = (stale(), Content::workshop());
    let lines = [BUILD.to_owned(), format!("build {} -o game.pack", other.root().display())];
    let (whole, path) = ([content.bytes(), other.bytes()], content.outside("game.pack"));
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
    let (content, game) = (stale(), workshop::game());
    let path = content.outside("game.pack");
    // SAFETY: a build replaces the file by renaming another.
    let mut engine =
        Engine::new(&game, unsafe { Pack::map(&path) }.unwrap(), Limits::default()).unwrap();
    let hash = engine.world().hash();
    assert_eq!(run(&content, BUILD).status, 0);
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
