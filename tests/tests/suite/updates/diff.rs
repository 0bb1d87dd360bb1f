//! The changes that `diff` lists, and whether it is right about which updates break saves.

use precast_tests::garage::workshop_with_bolt;
use precast_tests::{Content, rooms, workshop};
use serde_json::json;

use crate::support::{run, run_ok};

const SCHEMA: &str = r#"{ "version": 1, "id": "zoo",
  "components": [{ "id": "beast", "properties": [
    { "id": "breed", "type": "definition", "of": "breed" },
    { "id": "mood", "type": "enum", "choices": ["calm", "wild"], "default": "calm" },
    { "id": "age", "type": "integer", "default": 1 }] }],
  "kinds": [{ "id": "beast", "components": ["beast"] }],
  "definitions": [{ "id": "breed", "key": "id", "properties": [{ "id": "id", "type": "string" }, { "id": "pace", "type": "number" }] }] }"#;

fn zoo() -> Content {
    let content = Content::written(
        SCHEMA,
        json!([{ "id": "rex", "kind": "beast", "properties": { "breed": "elk" } }]),
    );
    content.edit(
        "precast.json",
        "{",
        r#"{ "definitions": { "breed": ["breeds.json"] }, "renames": {},"#,
    );
    content.write("breeds.json", r#"[{ "id": "elk", "pace": 2 }, { "id": "yak", "pace": 1 }]"#);
    content
}

/// A save in which play has changed every field of the beast, so that none can follow the new level.
fn played(content: &Content) -> precast::Save {
    use precast::prelude::*;

    #[derive(Clone, Copy, Definition)]
    #[repr(C)]
    struct Breed {
        id: Text,
        pace: f32,
    }

    #[derive(Clone, Copy, Record)]
    #[repr(u8)]
    enum Mood {
        Calm,
        Wild,
    }

    #[derive(Clone, Copy, Component)]
    #[repr(C)]
    struct Beast {
        breed: Def<Breed>,
        #[precast(default = Mood::Calm)]
        mood: Mood,
        _pad: precast::Pad<3>,
        #[precast(default = 1)]
        age: i32,
    }

    #[derive(Clone, Copy, Kind)]
    #[precast(name = "beast")]
    struct Animal(Beast);

    let mut engine =
        Engine::new(&Game::new("zoo").kind::<Animal>(0), content.pack(), Limits::default())
            .unwrap();
    let age = |world: &mut precast::Edit| {
        let yak = world.catalog.table::<Breed>().find("yak").unwrap();
        world
            .entities
            .query::<&mut Beast>()
            .for_each(|beast| (beast.breed, beast.mood, beast.age) = (yak, Mood::Wild, 1000));
        Ok(())
    };
    engine.edit(age).unwrap();
    engine.save().unwrap()
}

#[test]
fn the_verdict_is_what_loading_a_save_finds() {
    let rename = ("breeds.json", "yak", "ox");
    let updates: [(&[_], bool); 9] = [
        (&[("breeds.json", r#""pace": 1"#, r#""pace": 5"#)], false),
        (&[("breeds.json", "[", r#"[{ "id": "ant", "pace": 9 },"#)], false),
        (&[rename], true),
        (&[rename, ("precast.json", "{}", r#"{ "breed": { "yak": "ox" } }"#)], false),
        (&[("levels/main.json", "main", "park"), ("precast.json", "main", "park")], true),
        (&[("schema.json", r#""wild""#, r#""shy", "wild""#)], false),
        (&[("schema.json", r#""wild""#, r#""shy""#)], true),
        (&[("schema.json", r#""integer""#, r#""number", "bits": 64"#)], false),
        (&[("schema.json", r#""integer""#, r#""integer", "bits": 8"#)], true),
    ];
    for (edits, breaks) in updates {
        let content = zoo();
        played(&content).write(content.outside("old.save")).unwrap();
        std::fs::write(content.outside("old.pack"), content.bytes()).unwrap();
        edits.iter().for_each(|(file, old, new)| _ = content.edit(file, old, new));
        let diff = run(&content, "tool diff old.pack content --format json");
        let loaded = run(&content, "tool run content --load old.save --ticks 1");
        assert_eq!(
            (diff.status, &diff.json()["breaks_saves"], loaded.status),
            (0, &json!(breaks), i32::from(breaks)),
            "{edits:?}: {}",
            loaded.stderr
        );
    }
}

#[test]
fn changes_are_listed_down_to_the_field() {
    let content = Content::workshop();
    std::fs::write(content.outside("old.pack"), content.bytes()).unwrap();
    assert_eq!(
        run_ok(&content, "diff old.pack old.pack").stdout,
        "no record, level or asset differs\nold saves will open\n"
    );
    content.write(
        "items.json",
        content.read("items.json").replace("\"spring\"", "\"coil\"").replace("歩行機", "歩行者"),
    );
    content.edit("levels/floor.json", r#""high": 4"#, r#""high": 5"#).edit(
        "assets.json",
        "32",
        "64",
    );
    let diff = run_ok(&content, "diff old.pack content --format json").json();
    assert_eq!(
        json!([diff["added"], diff["removed"], diff["changed"]]),
        json!([["item/coil"], ["item/spring"], ["item/walker"]])
    );
    insta::assert_snapshot!("diff", run_ok(&content, "diff old.pack content").stdout);
    let checked = |new| run(&content, &format!("diff old.pack {new} --check")).status;
    assert_eq!([checked("old.pack"), checked("content")], [0, 1]);
}

#[test]
fn a_layer_s_content_root_is_compared_as_mounted() {
    let arena = Content::copy_of(precast_tests::ARENA, None);
    let layer = Content::copy_of(precast_tests::ARENA_MOD, None);
    let diff =
        run_ok(&arena, &format!("diff content {} --format json", layer.root().display())).json();
    assert_eq!(diff["levels"]["added"], json!(["cellar", "crypt", "vault"]), "{diff}");
}

fn reasons(old: &precast::Revision, new: &Content) -> Vec<String> {
    precast_build::diff(old, &new.revision()).unwrap().reasons
}

#[test]
fn an_entity_counts_if_it_seems_renamed_or_a_far_link_leads_to_it() {
    let content = zoo();
    let old = zoo().revision();
    let renamed = reasons(&old, content.edit("levels/main.json", "rex", "max"));
    assert!(renamed[0].starts_with("`main/rex` seems to have become `main/max`"), "{renamed:?}");

    let content = rooms::content(&rooms::game());
    let old = content.revision();
    let mut vault = rooms::ring(2, 200);
    assert_eq!(reasons(&old, content.write("levels/vault.json", vault.to_string())), [""; 0]);
    vault = rooms::ring(1, 200);
    content.write("levels/main.json", rooms::ring(2, 100).to_string());
    assert_eq!(
        reasons(&old, content.write("levels/vault.json", vault.to_string())),
        ["`vault/lever-1` was removed, and a far link may lead to it"]
    );
}

#[test]
fn a_pack_of_version_1_had_saves_that_know_an_item_only_by_its_position() {
    let content = workshop_with_bolt();
    let stored = format!("{}/fixtures/formats/1/workshop.pack", env!("CARGO_MANIFEST_DIR"));
    let first =
        precast::Revision::new(&workshop::game(), precast::Pack::read(stored).unwrap()).unwrap();
    let second = content.revision();
    let unchanged = precast_build::diff(&first, &second).unwrap();
    assert_eq!((unchanged.breaks_saves, unchanged.covers_runtime), (false, false));

    content.edit(
        "levels/floor.json",
        r#""program": ["#,
        r#""program": [{"do": "say", "words": "h\u00e9llo"},"#,
    );
    assert_eq!(reasons(&second, &content), [""; 0]);
    assert!(reasons(&first, &content)[0].contains("knows it only by its position"));
}

#[test]
fn a_game_s_own_binary_judges_by_its_runtime_components() {
    let content = Content::workshop();
    let mut schema: serde_json::Value = serde_json::from_str(&content.read("schema.json")).unwrap();
    let charge = schema["components"].as_array_mut().unwrap().last_mut().unwrap();
    charge["properties"][0]["id"] = json!("volts");
    content.write("schema.json", schema.to_string());
    run_ok(&content, "tool build content -o old.pack");
    let verdict = |program| {
        run_ok(&content, &format!("{program} diff old.pack old.pack --format json")).json()
    };
    assert_eq!(verdict("tool")["reasons"], json!([]));
    assert!(verdict("")["reasons"][0].as_str().unwrap().starts_with("`charge.volts` is gone"));
}
