//! Rebuilding a pack while a game runs on it, and writing saves and replays.

use std::fs;

use precast::Save;

use crate::support::{Folder, WORKSHOP};

const YARD: &str = "content/levels/yard.json";

/// Starts a run that has `game.pack` mapped, does `meanwhile`, and checks that the run then goes on as it began.
fn while_a_run_has_the_pack_mapped(folder: &Folder, meanwhile: impl FnOnce()) {
    fs::write(folder.path("first.pack"), folder.build()).unwrap();
    let mut run = folder.start("run game.pack --level yard --ticks 1000000000 --states states");
    let state = |tick: usize| folder.path(&format!("states/{tick:010}.save"));
    run.until(|| state(1).exists());
    meanwhile();
    let tick = folder.list("states").len() + 3;
    run.until(|| state(tick).exists());
    drop(run);
    let undisturbed = folder.run(&format!("run first.pack --level yard --ticks {tick}"));
    assert_eq!(undisturbed["hash"], format!("{:016x}", Save::read(state(tick)).unwrap().hash()));
}

#[test]
fn a_pack_is_rebuilt_while_one_run_has_it_mapped_and_another_reloads_it() {
    let folder = Folder::with(WORKSHOP);
    while_a_run_has_the_pack_mapped(&folder, || {
        let watching = folder.start("run game.pack --level yard --watch");
        watching.says("the content has no errors");
        for (old, new) in [(7, 8), (8, 9)] {
            let before = folder.read("game.pack");
            folder.edit(YARD, &format!(r#""weight": {old}"#), &format!(r#""weight": {new}"#));
            assert!(folder.build() != before);
            watching.says("loaded `yard`");
        }
    });
    // The old pack may have been set aside, until this write.
    folder.edit(YARD, r#""weight": 9"#, r#""weight": 7"#);
    assert!(folder.build() == folder.read("first.pack"));
    assert_eq!(folder.list(""), ["content", "first.pack", "game.pack", "states"]);
}

#[test]
fn a_watched_build_follows_edits_while_a_run_has_its_pack_mapped() {
    let folder = Folder::with(WORKSHOP);
    while_a_run_has_the_pack_mapped(&folder, || {
        let mut building = folder.start("build content -o game.pack --watch");
        for (old, new) in [(7, 8), (8, 9)] {
            folder.edit(YARD, &format!(r#""weight": {old}"#), &format!(r#""weight": {new}"#));
            folder.run("build content -o expected.pack");
            let expected = folder.read("expected.pack");
            building.until(|| fs::read(folder.path("game.pack")).is_ok_and(|it| it == expected));
        }
    });
}

#[test]
fn a_save_is_resumed_and_written_over_and_a_replay_holds() {
    let folder = Folder::with(WORKSHOP);
    let whole = folder.run("run content --ticks 90 --record new/whole.replay --hash-every 10");
    folder.run("run content --ticks 40 --save new/slot.save");
    let resumed = folder.run("run content --ticks 50 --load new/slot.save --save new/slot.save");
    let replayed = folder.run("replay new/whole.replay content");
    assert_eq!([&resumed["hash"], &replayed["hash"]], [&whole["hash"]; 2]);
    assert_eq!(Save::read(folder.path("new/slot.save")).unwrap().ticks(), 90);
    assert_eq!(folder.list("new"), ["slot.save", "whole.replay"]);
}
