//! `migrate` gives each UUID once, and loses nothing.

use precast_tests::Content;
use serde_json::{Value, json};

use crate::support::{run, run_ok};

const MIGRATE: &str = "migrate content --manifest content/ids.json";
const FILES: [&str; 3] = ["ids.json", "levels/floor.json", "levels/yard.json"];

fn migrate(content: &Content) -> [String; 3] {
    run_ok(content, MIGRATE);
    FILES.map(|name| content.read(name))
}

fn parse(text: &str) -> Value {
    serde_json::from_str(text).unwrap()
}

#[test]
fn a_second_run_changes_nothing_and_an_interrupted_one_is_finished() {
    let done = migrate(&Content::workshop());
    for written in 1..=FILES.len() {
        let content = Content::workshop();
        FILES
            .iter()
            .zip(&done)
            .take(written)
            .for_each(|(name, text)| _ = content.write(name, text));
        assert!(content.report().ok);
        assert_eq!(migrate(&content), done);
        assert_eq!(content.format(), [""; 0]);
    }
    let (_, plan) = Content::workshop().compiler().migrate("nowhere.json".as_ref()).unwrap();
    assert_eq!(plan[0].path.to_str(), Some("nowhere.json"), "the manifest is written first");
}

#[test]
fn a_new_object_extends_the_manifest_and_a_removed_one_keeps_its_uuid() {
    let content = Content::workshop();
    let [manifest, floor, yard] = migrate(&content);
    let mut record = parse(&yard);
    let objects = record["entities"].as_array_mut().unwrap();
    let solo = objects.iter_mut().find(|object| object["label"] == "solo").unwrap();
    solo["label"] = json!("twin");
    let given = solo.as_object_mut().unwrap().remove("uuid").unwrap();
    let [extended, same_floor, yard] = migrate(content.write(FILES[2], record.to_string()));

    let mut before = parse(&manifest);
    let after = parse(&extended);
    let twin = after["documents"][1]["objects"].as_array().unwrap().last().unwrap();
    assert!(twin["legacy_id"] == "twin" && twin["object"] != given);
    assert!(yard.contains(twin["object"].as_str().unwrap()));
    before["documents"][1]["objects"].as_array_mut().unwrap().push(twin.clone());
    assert_eq!((before, floor), (after, same_floor));
}

#[test]
fn a_record_without_a_document_is_given_one_and_its_objects_keep_theirs() {
    let content = Content::workshop();
    let done = migrate(&content);
    let mut record = parse(&done[2]);
    record.as_object_mut().unwrap().remove("document");
    let again = migrate(content.write(FILES[2], record.to_string()));
    assert_eq!((&again[0], parse(&again[2])), (&done[0], parse(&done[2])));

    std::fs::remove_file(content.root().join(FILES[0])).unwrap();
    let [manifest, _, yard] = migrate(content.write(FILES[2], record.to_string()));
    let entry = &parse(&manifest)["documents"][1];
    let yard = parse(&yard);
    assert_eq!(entry["objects"], parse(&done[0])["documents"][1]["objects"]);
    assert_eq!((&entry["document"], &yard["entities"]), (&yard["document"], &record["entities"]));
}

#[test]
fn a_moved_level_and_a_stray_key_are_each_one_fault() {
    let content = Content::workshop();
    let [manifest, ..] = migrate(&content);
    content.write(FILES[0], manifest.replace("yard.json", "yurt.json"));
    let ran = run(&content, &format!("{MIGRATE} --format json"));
    assert_eq!((ran.status, &ran.json()["errors"]), (1, &json!(1)));
    assert_eq!(content.edit(FILES[2], "{", r#"{ "seed": 1,"#).faults(), ["unknown-field seed"]);
}

#[test]
fn a_faulty_manifest_is_refused_and_no_file_is_touched() {
    let content = Content::workshop();
    let [manifest, ..] = migrate(&content);
    let sound = parse(&manifest);
    let other = json!(precast_tests::rooms::uuid(1));
    let at = |pointer| sound.pointer(pointer).unwrap().clone();
    for (pointer, value, code) in [
        ("/format", json!("other"), "unsupported-version"),
        ("/documents/0/path", json!("z.json"), "unsorted-manifest"),
        ("/documents/0/objects/0/legacy_id", json!("zz"), "unsorted-manifest"),
        ("/documents/1/document", at("/documents/0/objects/0/object"), "duplicate-id"),
        ("/documents/1/document", json!("1"), "invalid-id"),
        ("/documents/1/document", other.clone(), "manifest-mismatch"),
        ("/documents/0/objects/1/object", other.clone(), "manifest-mismatch"),
    ] {
        let mut manifest = sound.clone();
        *manifest.pointer_mut(pointer).unwrap() = value;
        content.write(FILES[0], manifest.to_string());
        let before = FILES.map(|name| content.read(name));
        let ran = run(&content, &format!("{MIGRATE} --format json"));
        assert_eq!(
            (ran.status, &ran.json()["diagnostics"][0]["code"]),
            (1, &json!(code)),
            "{pointer}"
        );
        assert_eq!(FILES.map(|name| content.read(name)), before);
    }
}

#[test]
fn a_manifest_that_would_be_read_as_a_level_is_refused() {
    let content = Content::workshop();
    let ran = run(&content, "migrate content --manifest content/levels/ids.json");
    assert!(ran.status == 1 && ran.stderr.contains("would read the manifest"), "{}", ran.stderr);
    assert!(content.report().ok);
}

#[test]
fn content_with_an_error_is_not_migrated() {
    let content = Content::workshop();
    let floor = content.edit(FILES[2], r#""weight": 7"#, r#""weight": 700"#).read(FILES[1]);
    assert_eq!(run(&content, MIGRATE).status, 1);
    assert!(content.read(FILES[1]) == floor && !content.root().join(FILES[0]).exists());
}
