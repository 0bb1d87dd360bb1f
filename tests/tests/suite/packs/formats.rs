//! Files that one release has written open in every later release.
//!
//! The files under `fixtures/formats` never change once their version is released. A new version of a format adds a
//! folder, which `cargo run -p precast-tests --example write_formats` fills.

use std::collections::BTreeSet;

use precast::prelude::*;
use precast::{Playback, Replay, Revision, Save};
use precast_tests::garage::{garage, workshop_with_bolt};
use precast_tests::{colony, dump, storm, town, workshop};
use serde_json::Value;

const VERSIONS: [&str; 2] = ["1", "2"];

fn file(version: &str, name: &str) -> String {
    format!("{}/fixtures/formats/{version}/{name}", env!("CARGO_MANIFEST_DIR"))
}

fn json(version: &str, name: &str) -> Value {
    serde_json::from_slice(&std::fs::read(file(version, name)).unwrap()).unwrap()
}

#[test]
fn a_stored_pack_and_layer_have_every_value_and_play() {
    for version in VERSIONS {
        let game = workshop::game();
        let pack = |name| Pack::read(file(version, name)).unwrap();
        let revision = Revision::new(&game, pack("workshop.pack"))
            .unwrap()
            .mount([pack("garage.pack")])
            .unwrap();
        revision.verify_all().unwrap();
        assert_eq!(dump(&revision), json(version, "content.json"));
        let mut engine = Engine::at_level(&game, revision, "bay", Limits::default()).unwrap();
        assert_eq!((engine.step(&[]).err(), engine.world().living()), (None, 2));
    }
}

/// Replays name their content by its pack's hash, and are often played against a fresh build of it.
#[test]
fn content_that_needs_no_section_keeps_the_hash_of_version_1() {
    let stored = |name| Pack::read(file("1", name)).unwrap();
    let base = workshop_with_bolt().revision();
    assert_eq!(base.content_hash(), stored("workshop.pack").content_hash());
    assert_eq!(garage(&base).pack().content_hash(), stored("garage.pack").content_hash());
    assert_eq!(stored("workshop.pack").archive().version(), 1);
    assert_eq!(base.archive().version(), 2);
}

#[test]
fn a_stored_save_resumes_where_its_stored_replay_ends() {
    let runs = [
        ("1", "storm", storm::game()),
        ("2", "storm", storm::game()),
        ("2", "town", town::game()),
        ("2", "colony", colony::game()),
    ];
    for (version, name, game) in runs {
        let file = |extension| file(version, &format!("{name}.{extension}"));
        let hash = if version == "1" { Engine::hash_as_version1 } else { Engine::hash };
        let revision = Revision::new(&game, Pack::read(file("pack")).unwrap()).unwrap();
        let save = Save::read(file("save")).unwrap();
        let resumed = Engine::resume(&game, &revision, &save, Limits::default())
            .unwrap()
            .finish(&mut ())
            .unwrap();
        assert_eq!((hash(&resumed), resumed.world().migrations()), (save.hash(), &[][..]));

        let replay = Replay::read(file("replay")).unwrap();
        // Writing it again gives the newest version, which must keep the old hashes checkable.
        let replay = Replay::from_bytes(&replay.to_bytes().unwrap()).unwrap();
        let mut playback =
            Playback::new(&game, &revision, &replay, Limits::default(), &mut ()).unwrap();
        while playback.advance(&mut ()).unwrap() {}
        assert_eq!(playback.engine().save().unwrap().difference(&save), None);
        assert_eq!((playback.engine().ticks(), hash(playback.engine())), (70, save.hash()));
    }
}

#[test]
fn stored_layers_with_bases_patched_levels_and_editor_data_have_every_value() {
    let pack = |name| Pack::read(file("2", &format!("{name}.pack"))).unwrap();
    for (base, layer) in [("workshop", "heirs"), ("arena", "editors")] {
        let game = Game::untyped(pack(base).archive().model().unwrap().into());
        let revision = Revision::new(&game, pack(base)).unwrap().mount([pack(layer)]).unwrap();
        revision.verify_all().unwrap();
        assert_eq!(dump(&revision), json("2", &format!("{layer}.json")));
    }
}

#[test]
fn the_stored_files_of_version_2_have_every_section_that_holds_content_or_state() {
    let saved = ["town.save", "colony.save"].map(|name| Save::read(file("2", name)).unwrap());
    let saved = saved.iter().flat_map(|save| &save.contents().blob().sections);
    assert_eq!(
        BTreeSet::from_iter(saved.map(|section| &*section.name)),
        ["buffers", "events", "grids", "lists", "morphed", "orders", "reactions"].into()
    );
    let packs = ["heirs.pack", "editors.pack"].map(|name| std::fs::read(file("2", name)).unwrap());
    for section in ["editors", "families", "level-patches", "merges"] {
        // A section's name is padded with zeros.
        let name = [section.as_bytes(), &[0]].concat();
        assert!(
            packs.iter().any(|pack| pack.windows(name.len()).any(|it| it == name)),
            "{section}"
        );
    }
}
