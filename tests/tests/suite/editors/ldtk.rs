//! What LDtk's format makes easy to get wrong.

use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::support::{level_ids, messages, orc};
use super::{entity, tiles};

/// An instance id as LDtk makes them, which is a UUID of version 1.
fn iid(number: u32) -> String {
    format!("{number:08x}-66b0-11ec-9cd7-3fe74f53b9c3")
}

fn layer(name: &str, sort: &str, mut rest: Value) -> Value {
    let usual = json!({ "__identifier": name, "__type": sort, "__cWid": 2, "__cHei": 2, "__gridSize": 8, "__tilesetDefUid": 5 });
    rest.as_object_mut().unwrap().extend(usual.as_object().unwrap().clone());
    rest
}

fn level(name: &str, number: u32, layers: Value) -> Value {
    json!({ "identifier": name, "iid": iid(number), "pxWid": 16, "pxHei": 16, "layerInstances": layers })
}

fn doors(number: u32, fields: &[(&str, &str, Value)]) -> Value {
    let fields = Vec::from_iter(fields.iter().map(
        |(name, sort, value)| json!({ "__identifier": name, "__type": sort, "__value": value }),
    ));
    let door = json!({ "__identifier": "Door", "iid": iid(number), "px": [8, 16], "__pivot": [0.5, 1], "width": 8, "height": 16, "__tags": ["locked"], "fieldInstances": fields });
    layer("things", "Entities", json!({ "__pxTotalOffsetX": 4, "entityInstances": [door] }))
}

/// Two worlds of one level each, of which the second is in a file of its own.
fn project() -> Content {
    let tile = |x, t: Value, f| json!({ "px": [x, 0], "t": t, "f": f });
    let stacked = [
        tile(0, json!(0), 1),
        tile(0, json!(3), 2),
        tile(8, json!(null), 0),
        tile(3, json!(1), 0),
        tile(8, json!(2), 3),
    ];
    let ground = layer(
        "ground",
        "IntGrid",
        json!({ "intGridCsv": [0, 7, 1, 0], "autoLayerTiles": stacked }),
    );
    let fields = [
        ("to", "EntityRef", json!({ "levelIid": iid(2), "entityIid": iid(20) })),
        ("path", "Array<Point>", json!([{ "cx": 1, "cy": 0 }])),
        ("key", "LocalEnum.Key", json!("Big key")),
        ("note", "FilePath", json!("../../../etc/passwd")),
    ];
    let field = |name, sort| json!({ "identifier": name, "__type": sort, "canBeNull": !str::starts_with(sort, "Array") });
    let defined = Vec::from_iter(fields.iter().map(|(name, sort, _)| field(name, *sort)));
    let defs = json!({
        "tilesets": [{ "identifier": "sheet", "uid": 5, "relPath": null, "tileGridSize": 8, "__cWid": 2 }],
        "enums": [{ "identifier": "Key", "values": [{ "id": "Big_key" }] }],
        "entities": [{ "identifier": "Door", "fieldDefs": defined }],
    });
    let mut apart = level("Hall", 2, json!(null));
    apart["externalRelPath"] = json!("game/hall.ldtkl");
    let worlds = json!([
        { "identifier": "Up", "levels": [level("Hall", 1, json!([doors(10, &fields), ground]))] },
        { "identifier": "Down", "levels": [apart] },
    ]);
    let content = Content::empty();
    content.write("game.ldtk", json!({ "jsonVersion": "1.5.3", "defaultGridSize": 8, "defs": defs, "levels": [], "worlds": worlds }).to_string());
    let unset = [("to", "EntityRef", json!(null)), ("path", "Array<Point>", json!([]))];
    content
        .write("game/hall.ldtkl", level("Hall", 2, json!([doors(20, &unset)])).to_string())
        .init(&["game.ldtk"]);
    content
}

#[test]
fn entities_keep_their_iids_and_link_across_worlds() {
    let content = project();
    let revision = content.revision();
    let door = entity(&revision, "Up.Hall", "Door");
    assert_eq!(door["transform"], json!({ "position": [1.5, -1], "rotation": 0, "size": [1, 2] }));
    let to = format!("Down.Hall/Door-{}", iid(20));
    assert_eq!(
        door["Door"],
        json!({ "to": to, "path": [[2, -0.5]], "key": "Big_key", "note": "../../../etc/passwd" })
    );
    let hall = &dump(&revision)["levels"]["Up.Hall"];
    assert_eq!(
        json!([hall["document"], hall["entities"][0]["uuid"], hall["entities"][0]["tags"]]),
        json!([iid(1), iid(10), ["locked"]])
    );
    assert_eq!(
        (content.report().errors, content.report().warnings),
        (0, 1),
        "the space in a choice is a warning"
    );

    content.edit("game/hall.ldtkl", &iid(20), &iid(21));
    assert!(
        content.faults().iter().any(|fault| fault.starts_with("unknown-reference worlds[0]")),
        "{:?}",
        content.faults()
    );
}

#[test]
fn a_repeated_iid_is_refused_with_advice_to_fix_it_in_the_editor() {
    let content = project();
    let unset = [("path", "Array<Point>", json!([]))];
    let mut things = doors(20, &unset);
    let door = things["entityInstances"][0].clone();
    things["entityInstances"] = json!([door, door]);
    let report =
        content.write("game/hall.ldtkl", level("Hall", 2, json!([things])).to_string()).report();
    let mut helps = report.diagnostics.iter().map(|fault| &fault.help);
    assert!(helps.any(|help| help.contains("in its editor")), "{}", report.render(false));
}

#[test]
fn stacked_and_offset_tiles_keep_their_order() {
    let revision = project().revision();
    let flips = |x, y| [x, y, false, false];
    let drawn = [
        ([0.0, -1.0], 0, flips(true, false)),
        ([0.0, -1.0], 3, flips(false, true)),
        ([0.375, -1.0], 1, flips(false, false)),
        ([1.0, -1.0], 2, flips(true, true)),
    ];
    assert_eq!(tiles(&revision, "Up.Hall", "ground.tiles"), drawn);
    let level = revision.level(revision.find_level("Up.Hall").unwrap()).unwrap();
    assert_eq!(level.grid("ground").unwrap().cells(), [1, 0, 0, 7]);
}

#[test]
fn a_pattern_passes_over_the_parts_of_a_project_and_fmt_leaves_it_alone() {
    let content = project();
    let pack = content.bytes();
    let before = content.read("game.ldtk");
    assert_eq!(content.edit("precast.json", "game.ldtk", "**/*.ldtk*").bytes(), pack);
    content.format();
    assert_eq!(content.read("game.ldtk"), before);
    assert_eq!(
        content.edit("game.ldtk", "1.5.3", "0.9.3").faults(),
        ["unsupported-version jsonVersion"]
    );
}

/// An LDtk project of one level, whose iid starts with `number`.
fn ldtk(number: u32, definitions: Value, layers: Value) -> String {
    let level = level("Level_0", number, layers);
    json!({ "jsonVersion": "1.5.3", "defaultGridSize": 8, "defs": definitions, "levels": [level] })
        .to_string()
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
        let layers = json!([layer("things", "Entities", json!({ "entityInstances": [one] }))]);
        ldtk(number, json!({ "entities": [{ "identifier": "orc", "fieldDefs": defined }] }), layers)
    };
    let content = Content::empty();
    content.write("a.ldtk", project(1)).write("b.ldtk", project(2)).init(&["a.ldtk", "b.ldtk"]);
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
        let mut layer = layer(name, "Tiles", json!({ "gridTiles": [{ "px": [0, 0], "t": 1 }] }));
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
    let revision = content.init(&["a.ldtk"]).revision();
    let level = revision.level(revision.start().unwrap()).unwrap();
    let drawn = ["hanging", "standing"].map(|name| {
        let tile = level.grid(name).unwrap().tile_layer().unwrap().tile(0, 1).unwrap();
        (tile.id, (tile.bounds.min + tile.tileset.offset()).to_array())
    });
    assert_eq!(drawn, [(1, [0.0, -3.0]), (1, [-1.0, -1.0])]);
}
