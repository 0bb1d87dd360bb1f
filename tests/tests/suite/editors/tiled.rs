//! What Tiled's formats make easy to get wrong.

use precast::glam::Vec2;
use precast_build::{Code, Limit};
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::support::{game, hp, messages, objects, orc, orcs, tmx};
use super::{entity, tiles};

const SHEET: &str = r#"<tileset firstgid="1" name="sheet" tilewidth="8" tileheight="8" columns="4" margin="1" spacing="2">
 <image source="sheet.png" width="40" height="40"/>
</tileset>"#;

fn map(attributes: &str, body: &str) -> Content {
    let content = Content::empty();
    let usual = r#"orientation="orthogonal" tilewidth="8" tileheight="8""#;
    let attributes = if attributes.is_empty() { usual } else { attributes };
    content
        .write("m.tmx", format!(r#"<map width="2" height="2" {attributes}>{SHEET}{body}</map>"#))
        .write("sheet.png", "");
    content
}

fn layer(data: &str) -> String {
    format!(r#"<layer name="ground" width="2" height="2">{data}</layer>"#)
}

#[test]
fn every_encoding_gives_the_same_tiles_with_all_four_flags() {
    let encodings = [
        r#"<data encoding="csv">2147483649,1073741826, 536870915,268435460</data>"#,
        r#"<data><tile gid="2147483649"/><tile gid="1073741826"/><tile gid="536870915"/><tile gid="268435460"/></data>"#,
        r#"<data encoding="base64">  AQAAgAIAAEADAAAgBAAAEA== </data>"#,
        r#"<data encoding="base64" compression="zlib">eJxjZGBoYGJgcGBmYFBgYWAQAAAJ0AD7</data>"#,
        r#"<data encoding="base64" compression="gzip">H4sIAAAAAAACA2NkYGhgYmBwYGZgUGBhYBAAAJ/Niw0QAAAA</data>"#,
        r#"<data encoding="base64" compression="zstd">KLUv/SAQgQAAAQAAgAIAAEADAAAgBAAAEA==</data>"#,
    ];
    let corners = [[0.0, -1.0], [1.0, -1.0], [0.0, -2.0], [1.0, -2.0]];
    let drawn = [0, 1, 2, 3].map(|n| (corners[n], n as u32, [0, 1, 2, 3].map(|flag| flag == n)));
    for data in encodings {
        assert_eq!(
            tiles(&map("", &layer(data)).init(&["m.tmx"]).revision(), "m", "ground"),
            drawn,
            "{data}"
        );
    }
}

#[test]
fn unpacking_and_grids_are_bounded() {
    let codes = |content: Content, cells| {
        let compiler = content.compiler().limit(Limit::Cells, cells);
        Vec::from_iter(
            compiler.init(&["m.tmx".into()]).unwrap().0.diagnostics.iter().map(|found| found.code),
        )
    };
    // A megabyte of zeros.
    let bomb = layer(
        r#"<data encoding="base64" compression="zstd">KLUv/QBQAgAQAAIAEAACABAAAgAQAAIAEAACABAAAgAQAAMAEAA=</data>"#,
    );
    assert_eq!(codes(map("", &bomb), 4), [Code::EditorFile]);
    assert_eq!(codes(map("", &layer(r#"<data encoding="csv">0,0,0,0</data>"#)), 3), [Code::Limit]);
    assert_eq!(codes(map("", &"<group>".repeat(100_000)), 4), [Code::Limit]);
    assert_eq!(codes(map("", r#"<!DOCTYPE m [<!ENTITY a "b">]>"#), 4), [Code::EditorFile]);
}

#[test]
fn chunks_may_be_negative_and_groups_add_their_offsets() {
    let chunks = r#"<data encoding="csv"><chunk x="-4" y="-2" width="2" height="1">0,6</chunk><chunk x="2" y="0" width="2" height="1">1,2147483648</chunk></data>"#;
    let body = format!(
        r#"<group name="a" offsetx="8" opacity="0.5"><group name="b" offsety="4">{}</group></group>"#,
        layer(chunks)
    );
    let revision = map("", &body).init(&["m.tmx"]).revision();
    assert_eq!(
        tiles(&revision, "m", "a/b/ground"),
        [([-2.0, 0.5], 5, [false; 4]), ([3.0, -1.5], 0, [false; 4])]
    );
    let level = revision.level(revision.start().unwrap()).unwrap();
    assert_eq!(
        (level.bounds().min, level.bounds().max),
        (Vec2::new(-4.0, -2.0), Vec2::new(4.0, 2.0))
    );
    assert_eq!(level.grids().next().unwrap().tile_layer().unwrap().opacity(), 0.5);
    let picture = level.tilesets().next().unwrap().picture(5).unwrap();
    assert_eq!((picture.image, picture.corner, picture.size), ("sheet.png", [11, 11], [8, 8]));
}

#[test]
fn an_object_is_placed_by_its_anchor_and_turned_about_it() {
    let objects = r#"<tileset firstgid="50" name="mid" tilewidth="8" tileheight="8" objectalignment="center"/>
<objectgroup offsetx="8">
 <object id="1" x="8" y="16" width="16" height="8"/>
 <object id="2" x="8" y="16" width="16" height="8" gid="2684354562"/>
 <object id="3" x="8" y="16" width="16" height="8" rotation="90"/>
 <object id="4" x="8" y="16" gid="50"/>
 <object id="5" x="8" y="16"><polygon points="0,0 8,-16"/></object>
</objectgroup>"#;
    let content = map("", objects);
    let revision = content.init(&["m.tmx"]).revision();
    let positions = ["1", "2", "3", "4", "5"]
        .map(|id| entity(&revision, "m", id)["transform"]["position"].clone());
    assert_eq!(json!(positions), json!([[3, -2.5], [3, -1.5], [1.5, -3], [2, -2], [2, -2]]));
    assert_eq!(entity(&revision, "m", "3")["transform"]["rotation"], json!(-1.5707964));
    let flags = json!({ "tileset": "sheet", "id": 1, "flip_x": true, "flip_y": false, "flip_diagonal": true, "turn_120": false });
    assert_eq!(entity(&revision, "m", "2")["editor.tile"], flags);
    assert_eq!(entity(&revision, "m", "5")["editor.shape"]["points"], json!([[0, 0], [1, 2]]));

    content.edit("precast.json", r#""version": 1"#, r#""version": 1, "pixels_per_unit": 4"#);
    assert_eq!(
        entity(&content.revision(), "m", "1")["transform"],
        json!({ "position": [6, -5], "rotation": 0, "size": [4, 2] })
    );
}

#[test]
fn a_template_has_its_own_numbers_and_lies_between_the_tile_and_the_instance() {
    let content = map(
        "",
        r#"<objectgroup><object id="1" template="parts/chest.tj" x="0" y="8"><properties>
 <property name="gold" type="int" value="9"/>
 <property name="lock" type="class" propertytype="Lock"><properties><property name="pins" type="int" value="5"/></properties></property>
</properties></object></objectgroup>"#,
    );
    let property = |name, sort, value: Value| json!({ "name": name, "type": sort, "value": value });
    let own = [
        property("gold", "int", json!(2)),
        property("wood", "string", json!("oak")),
        property("lock", "class", json!({ "pins": 3, "rusty": true })),
    ];
    let template = json!({ "type": "template", "tileset": { "firstgid": 1, "source": "props.tsj" }, "object": { "gid": 8, "properties": own } });
    let inherited =
        [property("wood", "string", json!("pine")), property("heavy", "bool", json!(true))];
    let tile = json!({ "id": 7, "class": "Chest", "image": "chest.png", "imagewidth": 16, "imageheight": 8, "properties": inherited });
    let tileset = json!({ "type": "tileset", "name": "props", "tilewidth": 16, "tileheight": 16, "columns": 0, "tiles": [tile] });
    content
        .write("parts/chest.tj", template.to_string())
        .write("parts/props.tsj", tileset.to_string());

    let revision = content.init(&["m.tmx"]).revision();
    let chest = entity(&revision, "m", "1");
    assert_eq!(
        chest["Chest"],
        json!({ "gold": 9, "heavy": true, "wood": "oak", "lock": { "pins": 5 } })
    );
    assert_eq!(
        json!([
            chest["editor.tile"]["tileset"],
            chest["editor.tile"]["id"],
            chest["transform"]["position"]
        ]),
        json!(["props", 7, [1, -0.5]])
    );
    let props = revision.level(revision.start().unwrap()).unwrap().tilesets().last().unwrap();
    assert_eq!(
        (props.picture(7).map(|picture| picture.image), props.picture(0)),
        (Some("parts/chest.png"), None)
    );
    assert_eq!(content.faults(), ["missing-file tiles[0].image"], "a missing image is a warning");
}

#[test]
fn a_projects_classes_give_defaults_and_enums_and_a_maps_properties_are_a_record() {
    let content = map(
        "",
        r##"<properties><property name="boss" type="object" value="1"/><property name="sky" type="color" value="#ff102030"/></properties>
<objectgroup><object id="1" type="Orc"><properties><property name="rank" type="int" propertytype="Rank" value="1"/></properties></object></objectgroup>"##,
    );
    let members = json!([{ "name": "life", "type": "int", "value": 3 }, { "name": "rank", "type": "int", "propertyType": "Rank", "value": 0 }]);
    let types = json!([{ "type": "enum", "name": "Rank", "values": ["grunt", "chief"] }, { "type": "class", "name": "Orc", "members": members }]);
    let revision = content
        .write("game.tiled-project", json!({ "propertyTypes": types }).to_string())
        .init(&["m.tmx"])
        .revision();
    assert_eq!(entity(&revision, "m", "1")["Orc"], json!({ "life": 3, "rank": "chief" }));
    assert_eq!(
        dump(&revision)["definitions"]["level"]["m"],
        json!({ "id": "m", "boss": "m/1", "sky": "#ff102030" })
    );
}

#[test]
fn values_take_the_form_that_the_schema_wants() {
    let content = map(
        "",
        r##"<objectgroup><object id="1" class="Street Lamp"><properties>
 <property name="Glow" type="color" value="#00ff0033"/><property name="aim" value="1, -2"/><property name="wired.volts" type="int" value="12"/>
</properties></object><object id="2" class="precast.collision" width="16" height="8"/></objectgroup>"##,
    );
    let lamp = json!({ "id": "street-lamp", "properties": [{ "id": "glow", "type": "vec4" }, { "id": "aim", "type": "vec2" }] });
    let wired = json!({ "id": "wired", "sparse": true, "properties": [{ "id": "volts", "type": "number" }] });
    content.init(&["m.tmx"]).write(
        "schema.json",
        json!({ "version": 1, "id": "s", "components": [lamp, wired] }).to_string(),
    );
    let revision = content.revision();
    assert_eq!(
        entity(&revision, "m", "1"),
        json!({ "street-lamp": { "glow": [1, 0, 0.2, 0], "aim": [1, -2] }, "wired": { "volts": 12 } })
    );
    assert_eq!(
        dump(&revision)["levels"]["m"]["collision"],
        json!([{ "id": "2", "shape": "box", "center": [1, -0.5], "half_extent": [1, 0.5] }])
    );
}

#[test]
fn init_writes_a_valid_schema_for_nested_defaults_empty_classes_and_a_maps_class() {
    let content = map(
        r#"class="Room" orientation="isometric" tilewidth="64" tileheight="32""#,
        r#"<objectgroup><object id="1" type="Boss" x="128" y="128" width="64" height="64" rotation="90"><properties>
 <property name="mystery" type="class" propertytype="Unknown"/></properties></object><object id="2" type="precast.collision" width="8" height="8"/></objectgroup>"#,
    );
    let class = |name, used, member: Value| json!({ "type": "class", "name": name, "useAs": [used], "members": [member] });
    let types = [
        json!({ "type": "enum", "name": "Element", "values": ["fire", "ice"] }),
        class(
            "Boss",
            "object",
            json!({ "name": "stats", "type": "class", "propertyType": "Stats", "value": { "element": 1 } }),
        ),
        class(
            "Stats",
            "property",
            json!({ "name": "element", "type": "int", "propertyType": "Element", "value": 0 }),
        ),
        class("Room", "map", json!({ "name": "gravity", "type": "float", "value": 9.5 })),
    ];
    let revision = content
        .write("game.tiled-project", json!({ "propertyTypes": types }).to_string())
        .init(&["m.tmx"])
        .revision();
    let all = dump(&revision);
    let boss = entity(&revision, "m", "1");
    assert_eq!(
        json!([boss["Boss"]["stats"], boss["transform"]["position"]]),
        json!([{ "element": "ice" }, [3.5, -4.5]])
    );
    assert_eq!(
        json!([
            all["definitions"]["level"]["m"]["gravity"],
            all["levels"]["m"]["collision"][0]["id"]
        ]),
        json!([9.5, "2"])
    );
}

#[test]
fn text_with_no_type_fills_numbers_and_booleans() {
    let content = game(
        json!([{ "id": "hp", "type": "integer" }, { "id": "speed", "type": "number" }, { "id": "armed", "type": "boolean" }]),
        json!([]),
    );
    let properties = r#"<property name="hp" value=" 12"/><property name="speed" value=".5"/><property name="armed" value="True"/>"#;
    content.write("m.tmx", orcs(&[properties]));
    assert_eq!(orc(&content, "m", "1"), json!({ "hp": 12, "speed": 0.5, "armed": true }));
    assert_eq!(content.edit("m.tmx", ".5", "1,500").report().diagnostics[0].code, Code::WrongType);
}

#[test]
fn a_repeated_id_is_an_error_only_if_something_links_to_it() {
    let content = game(json!([{ "id": "foe", "type": "entity", "optional": true }]), json!([]));
    let map = |foe: &str| {
        objects(&format!(
            r#"<object id="4" type="orc"/><object id="4" type="orc"/><object id="5" type="orc"><properties><property name="foe" {foe}/></properties></object>"#
        ))
    };
    content.write("m.tmx", map(r#"type="object" value="5""#));
    let all = dump(&content.revision());
    let ids = Vec::from_iter(
        all["levels"]["m"]["entities"].as_array().unwrap().iter().map(|it| &it["id"]),
    );
    assert_eq!(json!(ids), json!(["4", "4-2", "5"]));
    for link in [r#"type="object" value="4""#, r#"type="int" value="4""#, r#"value="4""#] {
        assert!(
            messages(content.write("m.tmx", map(link))).contains("several objects have that id"),
            "{link}"
        );
    }
}

#[test]
fn the_limit_on_cells_is_for_all_maps_together() {
    let content = hp();
    for map in 0..10 {
        let chunk = |at: u32| format!(r#"<chunk x="{at}" y="{at}" width="1" height="1">0</chunk>"#);
        let data = chunk(0) + &chunk(if map == 6 { 19 } else { 9 });
        content.write(
            format!("m{map}.tmx"),
            tmx("", &format!(r#"<layer><data encoding="csv">{data}</data></layer>"#)),
        );
    }
    let report = |cells| content.compiler().limit(Limit::Cells, cells).compile().unwrap().report;
    assert!(report(1300).ok);
    let refused = report(500);
    let [fault] = &refused.diagnostics[..] else { panic!("{}", refused.render(false)) };
    assert_eq!((fault.code, &*fault.location.file), (Code::Limit, "m6.tmx"));
    assert!(fault.message.contains("1300 cells in all") && fault.help.contains("cells=N"));
}

#[test]
fn tile_layers_keep_their_order_visibility_and_layout() {
    let data = r#"<data encoding="csv">1,0,0,0</data>"#;
    let hidden = layer(data).replace(r#""ground""#, r#""canopy" visible="0""#);
    for (orientation, layout) in [
        (r#""orthogonal""#, "orthogonal"),
        (r#""hexagonal" staggeraxis="y" staggerindex="odd" hexsidelength="4""#, "hexagonal-y-odd"),
    ] {
        let attributes = format!(r#"orientation={orientation} tilewidth="8" tileheight="8""#);
        let revision = map(&attributes, &(layer(data) + &hidden)).init(&["m.tmx"]).revision();
        let level = revision.level(revision.start().unwrap()).unwrap();
        let mut grids = Vec::from_iter(level.grids().map(|it| (it.id(), it.tile_layer().unwrap())));
        grids.sort_by_key(|(id, tiles)| (tiles.depth(), *id));
        assert_eq!(
            Vec::from_iter(grids.iter().map(|(id, tiles)| (
                *id,
                tiles.is_visible(),
                tiles.layout()
            ))),
            [("ground", true, layout), ("canopy", false, layout)]
        );
        assert!(level.tilesets().map(|tileset| tileset.name()).eq(["sheet"]));
    }
}
