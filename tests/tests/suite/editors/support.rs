//! Builds small Tiled maps and projects, whose objects are of the class `orc`.

use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::entity;

pub fn tmx(attributes: &str, body: &str) -> String {
    let usual = r#"orientation="orthogonal" tilewidth="16" tileheight="16""#;
    let layout = if attributes.contains("orientation") { "" } else { usual };
    format!(r#"<map width="2" height="2" {layout} {attributes}>{body}</map>"#)
}

pub fn objects(body: &str) -> String {
    tmx("", &format!("<objectgroup>{body}</objectgroup>"))
}

/// A map of one `orc` for each of these sets of properties.
pub fn orcs(properties: &[&str]) -> String {
    let orc = |(id, own)| {
        format!(r#"<object id="{id}" type="orc"><properties>{own}</properties></object>"#)
    };
    objects(&(1..).zip(properties).map(orc).collect::<String>())
}

/// A map in Tiled's JSON format, with one `orc` that has these properties.
pub fn orc_in_json(properties: Value) -> String {
    let layer = json!({ "type": "objectgroup", "objects": [{ "id": 1, "type": "orc", "properties": properties }] });
    json!({ "type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16, "layers": [layer] }).to_string()
}

/// Content whose kind `orc` has these properties, and whose levels are all its maps.
pub fn game(properties: Value, types: Value) -> Content {
    let content = Content::empty();
    let schema = json!({
        "version": 1, "id": "g", "types": types,
        "components": [{ "id": "orc", "properties": properties }],
        "kinds": [{ "id": "orc", "components": ["orc"] }],
    });
    let project =
        json!({ "version": 1, "id": "g", "schema": "schema.json", "levels": ["**/*.{tmx,tmj}"] });
    content.write("schema.json", schema.to_string()).write("precast.json", project.to_string());
    content
}

pub fn project(types: Value) -> String {
    json!({ "propertyTypes": types }).to_string()
}

pub fn class(name: &str, used: &str, members: Value) -> Value {
    json!({ "type": "class", "name": name, "useAs": [used], "members": members })
}

pub fn member(name: &str, sort: &str, value: Value) -> Value {
    json!({ "name": name, "type": sort, "value": value })
}

pub fn custom(name: &str, sort: &str, of: &str, value: Value) -> Value {
    json!({ "name": name, "type": sort, "propertyType": of, "value": value })
}

pub fn hp() -> Content {
    game(json!([{ "id": "hp", "type": "integer", "default": 3 }]), json!([]))
}

#[track_caller]
pub fn orc(content: &Content, level: &str, id: &str) -> Value {
    entity(&content.revision(), level, id)["orc"].clone()
}

pub fn messages(content: &Content) -> String {
    content.report().render(false)
}

pub fn level_ids(content: &Content) -> Vec<String> {
    dump(&content.revision())["levels"].as_object().unwrap().keys().cloned().collect()
}
