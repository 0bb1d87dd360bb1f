//! Mounting a layer after the base game's content has changed.

use precast_tests::garage::{garage, item};
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::refusal;
use crate::support::run_ok;

#[test]
fn a_layer_outlives_an_update_that_keeps_what_it_uses() {
    let old = Content::copy_of(precast_tests::WORKSHOP, None);
    let layer = garage(&old.revision());
    let wanted = dump(&layer.revision());

    // The update renumbers every item, asset and level, renames a key, and adds a field before all others.
    old.edit("items.json", "[", &format!("[{},", item("anvil", &[]))).edit(
        "assets.json",
        "{",
        r#"{ "aaa": "art/cog.bin","#,
    );
    old.write("levels/attic.json", old.read("levels/yard.json").replace("\"yard\"", "\"attic\""));
    old.write("items.json", old.read("items.json").replace("\"spring\"", "\"coil\"")).edit(
        "precast.json",
        r#""gear""#,
        r#""spring": "coil", "gear""#,
    );
    let mut schema: Value = serde_json::from_str(&old.read("schema.json")).unwrap();
    schema["definitions"][0]["properties"]
        .as_array_mut()
        .unwrap()
        .insert(0, json!({ "id": "lore", "type": "string", "default": "old" }));
    let updated =
        old.write("schema.json", schema.to_string()).revision().mount([layer.pack()]).unwrap();
    updated.verify_all().unwrap();
    let found = dump(&updated);
    assert_eq!(found["levels"]["bay"], wanted["levels"]["bay"]);
    let axle = &found["definitions"]["item"]["axle"];
    assert_eq!(
        json!([
            axle["parts"],
            axle["icon"],
            axle["lore"],
            found["definitions"]["item"]["walker"]["weight"]
        ]),
        json!([["coil", "cog"], "axle", "old", 7])
    );

    let message =
        refusal(&old.edit("precast.json", r#""spring": "coil","#, "").revision(), &[&layer]);
    assert!(
        ["`garage`", "`workshop`", "`spring`"].iter().all(|word| message.contains(word)),
        "{message}"
    );
}

#[test]
fn a_marker_in_a_layers_level_outlives_an_update() {
    let schema =
        json!({ "version": 1, "id": "test", "components": [{ "id": "mark", "properties": [] }] });
    let marked = json!([{ "id": "a", "kind": "mark" }]);
    let base = Content::written(&schema.to_string(), marked.clone());
    let layer = Content::empty().over(&base.revision());
    let project = json!({ "version": 1, "id": "mod", "extends": "test", "levels": ["own.json"] });
    layer.write("precast.json", project.to_string());
    layer.write("own.json", precast_tests::level("own", marked.clone()).to_string());
    let wanted = dump(&layer.revision());

    base.write("levels/attic.json", precast_tests::level("attic", marked).to_string());
    let updated = base.revision().mount([layer.pack()]).unwrap();
    updated.verify_all().unwrap();
    assert_eq!(dump(&updated)["levels"]["own"], wanted["levels"]["own"]);
}

#[test]
fn a_level_that_no_longer_fits_or_has_anothers_uuid_refuses_the_mount() {
    let old = Content::copy_of(precast_tests::WORKSHOP, None);
    let layer = garage(&old.revision());
    layer.edit("bay.json", r#""words":"a""#, r#""words":"twelve words""#);
    let message = refusal(
        &old.edit("schema.json", r#""max_length": 12"#, r#""max_length": 6"#).revision(),
        &[&layer],
    );
    assert!(
        ["`garage`", "`workshop`", "level `bay`"].iter().all(|word| message.contains(word)),
        "{message}"
    );

    run_ok(&old, "tool migrate content --manifest ids.json");
    let layer = layer.over(&old.revision());
    layer.write("bay.json", old.read("levels/yard.json").replace("\"yard\"", "\"bay\""));
    assert!(
        layer
            .report()
            .render(false)
            .contains("its level `bay` has the UUID of `yard` in `workshop`")
    );
}
