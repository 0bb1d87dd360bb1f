//! A pack holds what LDtk and Tiled show.

use std::path::PathBuf;

use precast_build::{Code, Limit};
use precast_tests::{Content, dump, level};
use serde_json::{Value, json};

use crate::editors::entity;

fn tmx(attributes: &str, body: &str) -> String {
    let usual = r#"orientation="orthogonal" tilewidth="16" tileheight="16""#;
    let layout = if attributes.contains("orientation") { "" } else { usual };
    format!(r#"<map width="2" height="2" {layout} {attributes}>{body}</map>"#)
}

fn objects(body: &str) -> String {
    tmx("", &format!("<objectgroup>{body}</objectgroup>"))
}

/// A map of one `orc` for each of these sets of properties.
fn orcs(properties: &[&str]) -> String {
    let orc = |(id, own)| {
        format!(r#"<object id="{id}" type="orc"><properties>{own}</properties></object>"#)
    };
    objects(&(1..).zip(properties).map(orc).collect::<String>())
}

/// The same in JSON, for one.
fn orc_in_json(properties: Value) -> String {
    let layer = json!({ "type": "objectgroup", "objects": [{ "id": 1, "type": "orc", "properties": properties }] });
    json!({ "type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16, "layers": [layer] }).to_string()
}

/// Content whose kind `orc` has these properties, and whose levels are all its maps.
fn game(properties: Value, types: Value) -> Content {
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

fn project(types: Value) -> String {
    json!({ "propertyTypes": types }).to_string()
}

fn class(name: &str, used: &str, members: Value) -> Value {
    json!({ "type": "class", "name": name, "useAs": [used], "members": members })
}

fn member(name: &str, sort: &str, value: Value) -> Value {
    json!({ "name": name, "type": sort, "value": value })
}

fn custom(name: &str, sort: &str, of: &str, value: Value) -> Value {
    json!({ "name": name, "type": sort, "propertyType": of, "value": value })
}

fn orc_with_hp(hp: i32) -> String {
    project(json!([class("orc", "object", json!([member("hp", "int", json!(hp))]))]))
}

fn hp() -> Content {
    game(json!([{ "id": "hp", "type": "integer", "default": 3 }]), json!([]))
}

#[track_caller]
fn orc(content: &Content, level: &str, id: &str) -> Value {
    entity(&content.revision(), level, id)["orc"].clone()
}

fn messages(content: &Content) -> String {
    content.report().render(false)
}

fn level_ids(content: &Content) -> Vec<String> {
    dump(&content.revision())["levels"].as_object().unwrap().keys().cloned().collect()
}

#[track_caller]
fn init(content: &Content, files: &[&str]) {
    let files = Vec::from_iter(files.iter().map(PathBuf::from));
    let (report, rewrites) = content.compiler().init(&files).unwrap();
    assert!(report.ok, "{}", report.render(false));
    rewrites.iter().for_each(|rewrite| _ = content.write(&rewrite.name, &rewrite.text));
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
fn a_map_has_the_nearest_project_and_a_doubt_is_refused() {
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

#[test]
fn defaults_reach_vectors_lists_and_members_and_both_formats_agree() {
    let content = game(
        json!([
            { "id": "aim", "type": "vec2" },
            { "id": "loot", "type": "record", "of": "Loot" },
            { "id": "path", "type": "list", "items": { "type": "vec2" } },
            { "id": "rolls", "type": "list", "items": { "type": "integer" } },
        ]),
        json!([{ "id": "Loot", "properties": [
            { "id": "coins", "type": "list", "items": { "type": "integer" } },
            { "id": "at", "type": "vec2" },
            { "id": "owner", "type": "entity", "optional": true },
        ] }]),
    );
    let item = |value: i32| json!({ "type": "int", "value": value });
    let types = json!([
        class(
            "Vec",
            "property",
            json!([member("x", "float", json!(1)), member("y", "float", json!(2))])
        ),
        class(
            "Loot",
            "property",
            json!([
                member("coins", "list", json!([])),
                custom("at", "class", "Vec", json!({ "x": 9 })),
                member("owner", "object", json!(0)),
            ])
        ),
        class(
            "orc",
            "object",
            json!([
                custom("aim", "class", "Vec", json!({ "y": 5 })),
                member("rolls", "list", json!([item(6), item(1)])),
            ])
        ),
    ]);
    let in_xml = r#"<property name="loot" type="class" propertytype="Loot"><properties>
 <property name="coins" type="list"><item type="int" value="3"/><item type="int" value="4"/></property>
 <property name="at" type="class" propertytype="Vec"><properties><property name="y" type="float" value="7"/></properties></property>
 <property name="owner" type="object" value="1"/>
</properties></property>
<property name="path" type="list"><item type="class" propertytype="Vec"/></property>"#;
    let in_json = json!([
        custom(
            "loot",
            "class",
            "Loot",
            json!({ "coins": [item(3), item(4)], "at": { "y": 7 }, "owner": 1 })
        ),
        member("path", "list", json!([{ "type": "class", "propertytype": "Vec", "value": {} }])),
    ]);
    content
        .write("g.tiled-project", project(types))
        .write("a.tmx", orcs(&[in_xml]))
        .write("b.tmj", orc_in_json(in_json));
    let shown = json!({ "aim": [1, 5], "loot": { "coins": [3, 4], "at": [1, 7], "owner": "1" }, "path": [[1, 2]], "rolls": [6, 1] });
    assert_eq!([orc(&content, "a", "1"), orc(&content, "b", "1")], [shown.clone(), shown]);
    assert_eq!(content.faults(), [""; 0]);

    init(&content, &["a.tmx", "b.tmj"]);
    assert_eq!(
        orc(&content, "b", "1")["loot"],
        json!({ "coins": [3, 4], "at": { "x": 1, "y": 7 }, "owner": "b/1" })
    );
}

#[test]
fn a_maps_class_gives_defaults_and_one_that_the_schema_lacks_is_a_warning() {
    let content = hp();
    let types = json!([
        class("Cave", "map", json!([member("seed", "int", json!(12))])),
        class("orc", "object", json!([member("note", "string", json!("for designers"))])),
    ]);
    let map = orcs(&["", ""]).replace("<map ", r#"<map class="Cave" "#);
    content.write("g.tiled-project", project(types)).write("m.tmx", map);
    assert_eq!(
        dump(&content.revision())["levels"]["m"]["seed"].to_string().trim_matches('"'),
        "12"
    );
    assert_eq!(content.faults(), ["unknown-field propertyTypes[1].members[0].name"]);
}

#[test]
fn a_class_value_replaces_its_templates_whole_and_a_path_starts_from_the_map() {
    let stats = json!([{ "id": "armor", "type": "integer" }, { "id": "hp", "type": "integer" }]);
    let content = game(
        json!([{ "id": "stats", "type": "record", "of": "Stats" }, { "id": "cry", "type": "string" }]),
        json!([{ "id": "Stats", "properties": stats }]),
    );
    let stats = |name: &str, value: i32| {
        format!(
            r#"<property name="stats" type="class" propertytype="Stats"><properties><property name="{name}" type="int" value="{value}"/></properties></property>"#
        )
    };
    let members = json!([member("armor", "int", json!(0)), member("hp", "int", json!(1))]);
    let cry = r#"<property name="cry" type="file" value="../sounds/cry.ogg"/>"#;
    let template = format!(
        r#"<template><object type="orc"><properties>{}{cry}</properties></object></template>"#,
        stats("armor", 9)
    );
    let instances = format!(
        r#"<object id="1" template="../parts/orcs/orc.tx"><properties>{}</properties></object><object id="2" template="../parts/orcs/orc.tx"/>"#,
        stats("hp", 5)
    );
    content
        .write("g.tiled-project", project(json!([class("Stats", "property", members)])))
        .write("parts/orcs/orc.tx", template)
        .write("maps/m.tmx", objects(&instances));
    assert_eq!(
        orc(&content, "m", "1"),
        json!({ "stats": { "armor": 0, "hp": 5 }, "cry": "../parts/sounds/cry.ogg" })
    );
    assert_eq!(orc(&content, "m", "2")["stats"], json!({ "armor": 9, "hp": 1 }));
}

#[test]
fn enums_follow_tileds_order_however_they_are_stored() {
    let choice = json!({ "type": "enum", "choices": ["acid", "fire", "ice-cold"] });
    let content = game(
        json!([
            { "id": "one", "type": "enum", "choices": choice["choices"] },
            { "id": "some", "type": "list", "items": choice },
            { "id": "mask", "type": "integer" },
            { "id": "inner", "type": "record", "of": "Inner" },
        ]),
        json!([{ "id": "Inner", "properties": [{ "id": "one", "type": "enum", "choices": choice["choices"] }] }]),
    );
    let names = json!(["Fire", "Ice cold", "Acid"]);
    let types = json!([
        { "type": "enum", "name": "Element", "storageType": "int", "values": names },
        { "type": "enum", "name": "Elements", "values": names, "valuesAsFlags": true },
        class("Inner", "property", json!([custom("one", "int", "Element", json!(0))])),
    ]);
    let properties = json!([
        custom("one", "int", "Element", json!(1)),
        custom("some", "int", "Elements", json!(5)),
        custom("mask", "string", "Elements", json!("Ice cold,Acid")),
        custom("inner", "class", "Inner", json!({ "one": 2 })),
    ]);
    content.write("g.tiled-project", project(types)).write("m.tmj", orc_in_json(properties));
    let shown = json!({ "one": "ice-cold", "some": ["fire", "acid"], "mask": 6, "inner": { "one": "acid" } });
    assert_eq!((orc(&content, "m", "1"), content.faults()), (shown, vec![]));

    content.edit("g.tiled-project", r#","Acid"]"#, "]");
    assert!(messages(&content).contains("the enum `Element` has no name for this number"));
    content.write("g.tiled-project", "{}");
    assert!(messages(&content).contains("no Tiled project in the content root defines `Element`"));
}

#[test]
fn a_union_takes_only_its_variants_defaults() {
    let variant =
        |id, property| json!({ "id": id, "properties": [{ "id": property, "type": "integer" }] });
    let content = game(
        json!([{ "id": "act", "type": "record", "of": "Act" }]),
        json!([{ "id": "Act", "tag": "does", "variants": [variant("heal", "amount"), variant("wait", "ticks")] }]),
    );
    let members = json!([
        custom("does", "int", "Does", json!(0)),
        member("amount", "int", json!(2)),
        member("ticks", "int", json!(30))
    ]);
    let types = json!([{ "type": "enum", "name": "Does", "values": ["Wait", "Heal"] }, class("Act", "property", members)]);
    content
        .write("g.tiled-project", project(types))
        .write("m.tmx", orcs(&[r#"<property name="act" type="class" propertytype="Act"/>"#]));
    assert_eq!(
        (orc(&content, "m", "1"), content.faults()),
        (json!({ "act": { "does": "wait", "ticks": 30 } }), vec![])
    );
}

#[test]
fn classes_that_hold_themselves_or_multiply_are_refused() {
    let content = hp();
    let holding = |name: &str, inner: &str, count: usize| {
        let members = (0..count).map(|at| custom(&format!("m{at}"), "class", inner, json!({})));
        json!({ "type": "class", "name": name, "members": Vec::from_iter(members) })
    };
    let chain = |length: usize, count| {
        let links =
            (0..length).map(|at| holding(&format!("c{at}"), &format!("c{}", at + 1), count));
        project(links.chain([holding("orc", "c0", 1)]).collect())
    };
    content.write("m.tmx", orcs(&[""]));
    for (types, cause) in [
        (project(json!([holding("orc", "orc", 1)])), "the class `orc` holds itself"),
        (chain(30, 10), "take over 16 MiB"),
        (chain(1000, 1), "is nested 101 deep"),
    ] {
        assert!(messages(content.write("g.tiled-project", types)).contains(cause), "{cause}");
    }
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
fn a_member_with_no_value_is_the_zero_of_its_type() {
    let content = Content::empty();
    let sorts = ["int", "float", "bool", "string", "list", "object"];
    let members = sorts.map(|sort| json!({ "name": sort, "type": sort }));
    content.write("g.tiled-project", project(json!([class("orc", "object", json!(members))])));
    content.write("m.tmx", orcs(&[r#"<property name="own" type="int" value=""/>"#])).init("m.tmx");
    let found = orc(&content, "m", "1");
    assert_eq!(
        json!(["int", "float", "bool", "string", "list", "object", "own"].map(|key| &found[key])),
        json!([0, 0, false, "", [], null, 0])
    );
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
fn a_static_box_lies_as_drawn_or_is_refused() {
    let content = hp();
    let draw = |attributes: &str, shape: &str| {
        content.write("m.tmx", objects(&format!(r#"<object id="1" type="precast.collision" x="16" y="0" {attributes}>{shape}</object>"#)))
    };
    let turned = |degrees: i32| format!(r#"width="64" height="16" rotation="{degrees}""#);
    let square = r#"<polygon points="0,0 0,32 -16,32 -16,0"/>"#;
    for (attributes, shape, expected) in [
        (turned(90), "", json!([[0.5, -2], [0.5, 2]])),
        (turned(-90), "", json!([[1.5, 2], [0.5, 2]])),
        (turned(540), "", json!([[-1, 0.5], [2, 0.5]])),
        (String::new(), square, json!([[0.5, -1], [0.5, 1]])),
    ] {
        let all = dump(&draw(&attributes, shape).revision());
        let found = &all["levels"]["m"]["collision"][0];
        assert_eq!(json!([found["center"], found["half_extent"]]), expected, "{attributes}");
    }
    for (attributes, shape, cause) in [
        (turned(30), "", "is turned by 30 degrees"),
        (turned(0), "<ellipse/>", "has the shape `ellipse`"),
        (turned(0), r#"<polygon points="0,0 16,0 0,16"/>"#, "has the shape `polygon`"),
        (String::new(), "", "has no area"),
    ] {
        assert!(messages(draw(&attributes, shape)).contains(cause), "{cause}");
        assert!(content.compiler().init(&["m.tmx".into()]).unwrap().1.is_empty(), "{cause}");
    }
}

#[test]
fn a_half_extent_lies_as_drawn_where_no_rotation_is_kept() {
    let content = game(json!([{ "id": "half_extent", "type": "vec2" }]), json!([]));
    content.write(
        "m.tmx",
        objects(r#"<object id="1" type="orc" width="64" height="16" rotation="270"/>"#),
    );
    assert_eq!(orc(&content, "m", "1")["half_extent"], json!([0.5, 2]));
}

#[test]
fn staggered_and_hexagonal_maps_halve_in_whole_pixels() {
    let body = r#"<tileset firstgid="1" name="t" tilewidth="32" tileheight="32"/>
<layer name="g" width="2" height="2"><data encoding="csv">1,1,1,1</data></layer>"#;
    let content = hp();
    content.edit("precast.json", "{", r#"{"pixels_per_unit":1,"#);
    for (attributes, cell, size, drop) in [
        (
            r#""hexagonal" staggeraxis="y" hexsidelength="15" tilewidth="32" tileheight="32""#,
            [32, 23],
            [80, 54],
            -8,
        ),
        (
            r#""hexagonal" staggeraxis="x" hexsidelength="15" tilewidth="32" tileheight="31""#,
            [23, 30],
            [54, 75],
            0,
        ),
        (r#""staggered" staggeraxis="y" tilewidth="33" tileheight="17""#, [32, 8], [80, 24], -8),
    ] {
        let revision =
            content.write("m.tmx", tmx(&format!("orientation={attributes}"), body)).revision();
        let level = revision.level(revision.find_level("m").unwrap()).unwrap();
        let found = (
            level.grid("g").unwrap().cell_size().to_array(),
            (level.bounds().max - level.bounds().min).to_array(),
            level.tilesets().next().unwrap().offset().y,
        );
        assert_eq!(
            found,
            (cell.map(|it| it as f32), size.map(|it| it as f32), drop as f32),
            "{attributes}"
        );
    }
}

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
fn init_keeps_levels_apart_and_keeps_the_ids_that_work() {
    let content = Content::empty();
    let files = ["maps/a/room.tmx", "maps/b/room.tmx", "maps/stage.1.tmx", "maps/stage.2.tmx"];
    files.iter().for_each(|file| _ = content.write(file, objects("")));
    content.write("maps/stage.1.tmj", orc_in_json(json!([])));
    init(&content, &[&files[..], &["maps/stage.1.tmj"]].concat());
    assert_eq!(
        level_ids(&content),
        ["a.room", "b.room", "maps.stage.1.tmj.stage.1", "stage.1", "stage.2"]
    );

    let project = json!({ "version": 1, "id": "g", "schema": "schema.json", "levels": [files[1]] });
    init(content.write("precast.json", project.to_string()), &files[..2]);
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
    content.write("g.tiled-project", project(types)).write("m.tmx", orcs(&[own, ""])).init("m.tmx");
    let values = |id| {
        let found = orc(&content, "m", id);
        json!(["next:entity", "next:number", "rank", "far", "mixed"].map(|key| &found[key]))
    };
    assert_eq!(values("1"), json!(["2", null, "chief", 16777217, ["1", "two"]]));
    assert_eq!(values("2"), json!([null, -1, "grunt", 1, null]));

    content.edit("m.tmx", r#"<item value="two"/>"#, r#"<item type="object" value="2"/>"#);
    let (report, written) = content.compiler().init(&["m.tmx".into()]).unwrap();
    assert_eq!((report.diagnostics[0].code, written.len()), (Code::WrongType, 0));
}

/// A project of one level, whose iids start with `number`.
fn ldtk(number: u32, definitions: Value, layers: Value) -> String {
    let iid = format!("{number:08x}-66b0-11ec-9cd7-3fe74f53b9c3");
    let level = json!({ "identifier": "Level_0", "iid": iid, "pxWid": 16, "pxHei": 16, "layerInstances": layers });
    json!({ "jsonVersion": "1.5.3", "defaultGridSize": 8, "defs": definitions, "levels": [level] })
        .to_string()
}

fn ldtk_layer(name: &str, sort: &str, key: &str, items: Value) -> Value {
    json!({ "__identifier": name, "__type": sort, "__cWid": 2, "__cHei": 2, "__gridSize": 8, "__tilesetDefUid": 5, key: items })
}

#[test]
fn ldtk_keeps_empty_slots_and_values_past_their_bounds() {
    let fields = [
        ("keys", "Array<String>", json!(["red", null, "blue"])),
        ("hp", "Int", json!(50)),
        ("name", "String", json!(null)),
    ];
    let defined = fields.each_ref().map(|(name, sort, _)| json!({ "identifier": name, "__type": sort, "max": 10, "arrayMaxLength": 2 }));
    let given = fields.map(
        |(name, sort, value)| json!({ "__identifier": name, "__type": sort, "__value": value }),
    );
    let project = |number: u32| {
        let iid = format!("{number:08x}-0000-11ec-9cd7-3fe74f53b9c3");
        let one = json!({ "__identifier": "orc", "iid": iid, "px": [0, 0], "__pivot": [0, 0], "width": 8, "height": 8, "fieldInstances": given });
        let layers = json!([ldtk_layer("things", "Entities", "entityInstances", json!([one]))]);
        ldtk(number, json!({ "entities": [{ "identifier": "orc", "fieldDefs": defined }] }), layers)
    };
    let content = Content::empty();
    init(content.write("a.ldtk", project(1)).write("b.ldtk", project(2)), &["a.ldtk", "b.ldtk"]);
    assert_eq!(level_ids(&content), ["Level_0", "b.ldtk.Level_0"]);
    let found = orc(&content, "Level_0", "orc");
    assert_eq!(
        json!([found["keys"], found["hp"], found["name"]]),
        json!([["red", null, "blue"], 50, null])
    );

    let strict = content.read("schema.json").replace(r#""optional": true"#, r#""optional": false"#);
    assert!(
        messages(content.write("schema.json", strict)).contains("this slot of the list is empty")
    );
}

#[test]
fn an_ldtk_tile_of_another_size_is_drawn_at_its_layers_pivot() {
    let layer = |name: &str, uid: u32| {
        let mut layer = ldtk_layer(name, "Tiles", "gridTiles", json!([{ "px": [0, 0], "t": 1 }]));
        layer["layerDefUid"] = uid.into();
        layer
    };
    let definitions = json!({
        "tilesets": [{ "identifier": "trees", "uid": 5, "tileGridSize": 24, "__cWid": 2 }],
        "layers": [{ "uid": 1 }, { "uid": 2, "tilePivotX": 0.5, "tilePivotY": 1 }],
    });
    let content = Content::empty();
    content
        .write("a.ldtk", ldtk(1, definitions, json!([layer("hanging", 1), layer("standing", 2)])));
    let revision = content.init("a.ldtk").revision();
    let level = revision.level(revision.start().unwrap()).unwrap();
    let drawn = ["hanging", "standing"].map(|name| {
        let tile = level.grid(name).unwrap().tile_layer().unwrap().tile(0, 1).unwrap();
        (tile.id, (tile.bounds.min + tile.tileset.offset()).to_array())
    });
    assert_eq!(drawn, [(1, [0.0, -3.0]), (1, [-1.0, -1.0])]);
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
