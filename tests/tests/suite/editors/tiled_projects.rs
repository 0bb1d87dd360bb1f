//! Finding the Tiled project or object types file that a map belongs to.

use serde_json::json;

use super::support::{class, hp, member, messages, orc, orcs, project};

fn orc_with_hp(hp: i32) -> String {
    project(json!([class("orc", "object", json!([member("hp", "int", json!(hp))]))]))
}

#[test]
fn a_changed_default_arrives_and_its_file_is_watched() {
    let content = hp();
    content.write("maps/m.tmx", orcs(&["", r#"<property name="HP" type="int" value="1"/>"#]));
    for default in [7, 8] {
        content.write("Game.Tiled-Project", orc_with_hp(default));
        assert_eq!(
            json!([orc(&content, "m", "1"), orc(&content, "m", "2")]),
            json!([{ "hp": default }, { "hp": 1 }])
        );
    }
    let inputs = content.compiler().compile().unwrap().inputs;
    assert!(inputs.iter().any(|input| input.ends_with("Game.Tiled-Project")));
}

#[test]
fn a_map_has_the_nearest_project_and_projects_that_disagree_are_refused() {
    let content = hp();
    content.write("a/m.tmx", orcs(&[""])).write("tools/one.tiled-project", orc_with_hp(1));
    assert_eq!(orc(&content, "m", "1")["hp"], 1);
    content.write("top.tiled-project", orc_with_hp(2)).write("tools/broken.tiled-project", "{");
    assert_eq!(orc(&content, "m", "1")["hp"], 2);
    content
        .write("a/near.tiled-project", orc_with_hp(4))
        .write("a/copy.tiled-project", orc_with_hp(4));
    assert_eq!(orc(&content, "m", "1")["hp"], 4);
    content.write("a/copy.tiled-project", orc_with_hp(5));
    assert!(messages(&content).contains("two Tiled projects define `orc` differently"));
    content.edit("a/copy.tiled-project", "{", r#"{"folders":["."],"#);
    assert_eq!(orc(&content, "m", "1")["hp"], 5);
    content.edit("precast.json", "{", r#"{"tiled_project":"tools/one.tiled-project","#);
    assert_eq!(orc(&content, "m", "1")["hp"], 1);
    content.write("b.tmx", orcs(&[""])).edit("precast.json", "one.", "broken.");
    assert_eq!(content.report().errors, 1, "two maps share the fault");
}

#[test]
fn object_types_give_defaults_with_or_without_a_project() {
    let content = hp();
    let types = r#"<objecttypes><objecttype name="orc"><property name="hp" type="int" default="7"/></objecttype></objecttypes>"#;
    content.write("m.tmx", orcs(&[""])).write("objecttypes.xml", types);
    assert_eq!(orc(&content, "m", "1")["hp"], 7);
    content.write(
        "p/g.tiled-project",
        orc_with_hp(1).replacen('{', r#"{"objectTypesFile":"kinds.json","#, 1),
    );
    assert_eq!(orc(&content, "m", "1")["hp"], 1);
    assert_eq!(content.faults(), ["missing-file objectTypesFile"]);
    let types = json!([{ "name": "orc", "properties": [member("hp", "int", json!(9))] }]);
    assert_eq!(orc(content.write("p/kinds.json", types.to_string()), "m", "1")["hp"], 9);
}
