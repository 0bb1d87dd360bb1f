//! World records, the level formats that list every object with its components.

use precast::prelude::*;
use precast_tests::rooms::{self, ring, uuid};
use precast_tests::{Content, workshop};
use serde_json::{Value, json};

use crate::support::run_ok;

/// Rewrites each World record 2 as a World record 1.
fn demote(content: &Content) {
    for file in std::fs::read_dir(content.root().join("levels")).unwrap() {
        let path = file.unwrap().path();
        let mut text = std::fs::read_to_string(&path).unwrap();
        for object in serde_json::from_str::<Value>(&text).unwrap()["entities"].as_array().unwrap()
        {
            text = text.replace(&object["uuid"].to_string(), &object["label"].to_string());
        }
        let mut record: Value =
            serde_json::from_str(&text.replace("\"uuid\":", "\"id\":")).unwrap();
        record.as_object_mut().unwrap().remove("document");
        record["version"] = json!(1);
        for object in record["entities"].as_array_mut().unwrap() {
            object.as_object_mut().unwrap().remove("label");
        }
        content.write(path, record.to_string());
    }
}

#[test]
fn one_level_in_each_of_the_three_forms_plays_identically() {
    for (content, game) in
        [(Content::workshop(), workshop::game()), (Content::arena(), arena::game())]
    {
        let play = || {
            let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
            Vec::from_iter((0..30).map(|_| engine.step(&[]).map(|_| engine.hash()).unwrap()))
        };
        let as_level = play();
        run_ok(&content, "tool migrate content --manifest ids.json");
        assert_eq!(play(), as_level);
        demote(&content);
        assert_eq!(play(), as_level);
        // Formatting a record keeps its meaning, and is done after one pass.
        assert!(!content.format().is_empty());
        assert_eq!((content.format(), play()), (vec![], as_level));
    }
}

#[test]
fn a_faulty_record_is_refused_at_the_place_of_its_fault() {
    let content = rooms::content(&rooms::game());
    for (pointer, value, fault) in [
        ("/schema", json!("other"), "other-schema schema"),
        ("/document", json!("0"), "invalid-id document"),
        ("/document", json!(uuid(9100)), "duplicate-id document"),
        ("/entities/2/label", json!("lever-0"), "duplicate-id entities[2].label"),
        (
            "/entities/2/components/lever/pulls",
            json!(100),
            "out-of-range entities[2].components.lever.pulls",
        ),
        (
            "/entities/2/components/lever/next",
            json!(uuid(100)),
            "unknown-reference entities[2].components.lever.next",
        ),
        (
            "/entities/0/components/chain/to",
            json!(""),
            "unknown-reference entities[0].components.chain.to",
        ),
    ] {
        let mut record = ring(3, 200);
        *record.pointer_mut(pointer).unwrap() = value;
        assert_eq!(content.write("levels/vault.json", record.to_string()).faults(), [fault]);
    }
}

#[test]
fn the_case_of_a_uuid_and_the_order_of_objects_do_not_change_the_pack() {
    let content = rooms::content(&rooms::game());
    let mut record: Value =
        serde_json::from_str(&ring(3, 200).to_string().replace("00000000-", "abcdef00-")).unwrap();
    let bytes = content.write("levels/vault.json", record.to_string()).bytes();
    record["entities"].as_array_mut().unwrap().reverse();
    let shouted = record.to_string().replacen("abcdef00-", "ABCDEF00-", 4);
    assert_eq!(content.write("levels/vault.json", shouted).bytes(), bytes);
}

#[test]
fn settings_and_collision_objects_are_no_entities() {
    let schema = json!({ "version": 1, "id": "stage", "components": [
        { "id": "stage", "role": "settings", "properties": [{ "id": "id", "type": "string" }, { "id": "seed", "type": "integer" }] },
        { "id": "wall", "role": "collision", "properties": [{ "id": "center", "type": "vec2" }, { "id": "half_extent", "type": "vec2" }] },
        { "id": "coin", "properties": [] },
    ] });
    let object = |id, components| json!({ "id": id, "name": id, "components": components });
    let record = json!({ "version": 1, "schema": "stage", "entities": [
        object("setup", json!({ "stage": { "id": "main", "seed": 7 } })),
        object("floor", json!({ "wall": { "center": [1, 2], "half_extent": [3, 4] } })),
        object("gold", json!({ "coin": {} })),
    ] });
    let content = Content::written(&schema.to_string(), json!([]));
    std::fs::remove_file(content.root().join("levels/main.json")).unwrap();
    content.write("levels/first.json", record.to_string());
    assert_eq!(content.faults(), [""; 0]);
    run_ok(&content, "tool build content -o game.pack");
    let level = &run_ok(&content, "tool dump game.pack --format json").json()["levels"]["main"];
    assert_eq!((&level["seed"], &level["collision"][0]["center"]), (&json!(7), &json!([1, 2])));
    assert_eq!(level["entities"].as_array().unwrap().len(), 1);
}
