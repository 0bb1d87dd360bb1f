//! Which files are levels, and the id that each level gets.

use precast_tests::{Content, level};
use serde_json::json;

use super::support::{hp, level_ids, messages, objects};

#[test]
fn a_levels_id_depends_on_its_own_path_alone() {
    let content = hp();
    content.write("maps/stage.1.tmx", objects(""));
    assert_eq!(level_ids(&content), ["stage"]);
    content.write("maps/stage.2.tmx", objects(""));
    assert!(messages(&content).contains("`level_root`"));
    content.edit(
        "precast.json",
        r#""levels":["#,
        r#""levels":[{"files":"maps/stage.2.tmx","prefix":"late-"},"#,
    );
    assert_eq!(level_ids(&content), ["late-stage", "stage"]);

    let record = json!({ "version": 1, "schema": "g", "entities": [] });
    content.write("maps/cave/stage.1.tmx", objects("")).write("other/x.1.json", record.to_string());
    content.edit(
        "precast.json",
        r#""levels":["#,
        r#""level_root":"maps","levels":["other/*.json","#,
    );
    assert_eq!(level_ids(&content), ["cave.stage.1", "late-stage.2", "other.x.1", "stage.1"]);
    let pack = content.bytes();
    content.format();
    assert_eq!(content.bytes(), pack);
    assert_eq!(
        content.edit("precast.json", r#""maps""#, r#""mpas""#).faults()[0],
        "missing-file level_root"
    );
}

#[test]
fn a_pattern_matches_an_extension_in_any_case() {
    let content = Content::written(r#"{ "version": 1, "id": "g" }"#, json!([]));
    content.write("levels/bonus.JSON", level("bonus", json!([])).to_string());
    content.write("levels/level.schema.JSON", "{}").write("maps/cave.Tmx", objects(""));
    content.edit("precast.json", r#""levels":["#, r#""levels":["maps/*.{TMJ,TMX}","#);
    assert_eq!(level_ids(&content), ["bonus", "cave", "main"]);
    assert_eq!(
        level_ids(content.edit("precast.json", "*.json", "*.Json")),
        ["bonus", "cave", "main"]
    );
}
