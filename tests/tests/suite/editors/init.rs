//! `init`, which writes a project and a schema for existing level files.

use precast_tests::{ARENA_MOD, Content};
use serde_json::{Value, json};

use super::support::{class, custom, level_ids, member, objects, orc, orc_in_json, orcs, project};
use crate::support::{run, run_ok};

#[test]
fn init_writes_a_project_once_and_a_level_is_drawn_as_text() {
    let content = Content::copy_of(ARENA_MOD, None);
    content.edit("levels/crypt.tmx", r#"name="walls""#, r#"name="&lt;script>&amp;""#);
    let init = "tool init content --from content/levels/crypt.tmx content/levels/cellar.ldtk";
    assert_eq!(
        (run(&content, init).status, content.root().join("schema.json").exists()),
        (2, false)
    );
    run_ok(&content, &format!("{init} --force"));
    let levels = run_ok(&content, "tool inspect content --format json").json()["levels"].clone();
    let counts =
        |level: &Value| json!(["entities", "links", "tiles", "grid_cells"].map(|key| &level[key]));
    assert_eq!(
        [counts(&levels[0]), counts(&levels[1])],
        [json!([4, 2, 0, 54]), json!([4, 2, 56, 0])]
    );

    let svg = run_ok(&content, "tool inspect content --svg --level crypt").stdout;
    assert_eq!(
        ["class=\"entity\"", "<line ", "<script", "&lt;script&gt;&amp;"]
            .map(|part| svg.matches(part).count()),
        [4, 2, 0, 1]
    );
}

#[test]
fn init_keeps_levels_apart_and_keeps_the_ids_that_work() {
    let content = Content::empty();
    let files = ["maps/a/room.tmx", "maps/b/room.tmx", "maps/stage.1.tmx", "maps/stage.2.tmx"];
    files.iter().for_each(|file| _ = content.write(file, objects("")));
    content.write("maps/stage.1.tmj", orc_in_json(json!([])));
    content.init(&[&files[..], &["maps/stage.1.tmj"]].concat());
    assert_eq!(
        level_ids(&content),
        ["a.room", "b.room", "maps.stage.1.tmj.stage.1", "stage.1", "stage.2"]
    );

    let project = json!({ "version": 1, "id": "g", "schema": "schema.json", "levels": [files[1]] });
    content.write("precast.json", project.to_string()).init(&files[..2]);
    assert_eq!(level_ids(&content), ["maps.a.room.tmx.room", "room"]);
}

#[test]
fn init_holds_values_that_their_definitions_no_longer_allow() {
    let content = Content::empty();
    let members = json!([
        member("next", "int", json!(-1)),
        custom("rank", "string", "Rank", json!("grunt")),
        member("far", "float", json!(1))
    ]);
    let types = json!([{ "type": "enum", "name": "Rank", "values": ["grunt"] }, class("orc", "object", members)]);
    let own = r#"<property name="next" type="object" value="2"/><property name="rank" propertytype="Rank" value="chief"/>
<property name="far" type="float" value="16777217"/><property name="mixed" type="list"><item type="int" value="1"/><item value="two"/></property>"#;
    content
        .write("g.tiled-project", project(types))
        .write("m.tmx", orcs(&[own, ""]))
        .init(&["m.tmx"]);
    let values = |id| {
        let found = orc(&content, "m", id);
        json!(["next:entity", "next:number", "rank", "far", "mixed"].map(|key| &found[key]))
    };
    assert_eq!(values("1"), json!(["2", null, "chief", 16777217, [1, "two"]]));
    assert_eq!(values("2"), json!([null, -1, "grunt", 1, null]));

    content.edit("m.tmx", r#"<item value="two"/>"#, r#"<item type="object" value="2"/>"#);
    content.init(&["m.tmx"]);
    assert_eq!(orc(&content, "m", "1")["mixed"], json!([1, { "object": "m/2" }]));
}
