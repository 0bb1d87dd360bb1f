//! Tiled's custom classes and enums, and the defaults that they give.

use precast_tests::{Content, dump};
use serde_json::json;

use super::support::{
    class, custom, game, hp, member, messages, objects, orc, orc_in_json, orcs, project,
};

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

    content.init(&["a.tmx", "b.tmj"]);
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
fn a_member_with_no_value_is_the_zero_of_its_type() {
    let content = Content::empty();
    let sorts = ["int", "float", "bool", "string", "list", "object"];
    let members = sorts.map(|sort| json!({ "name": sort, "type": sort }));
    content.write("g.tiled-project", project(json!([class("orc", "object", json!(members))])));
    content
        .write("m.tmx", orcs(&[r#"<property name="own" type="int" value=""/>"#]))
        .init(&["m.tmx"]);
    let found = orc(&content, "m", "1");
    assert_eq!(
        json!(["int", "float", "bool", "string", "list", "object", "own"].map(|key| &found[key])),
        json!([0, 0, false, "", [], null, 0])
    );
}
