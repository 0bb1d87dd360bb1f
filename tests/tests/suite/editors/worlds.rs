//! Where levels lie in an LDtk project or a Tiled world, and what LDtk says of tiles.

use precast::prelude::*;
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::support::{game, level_ids, messages, tmx};

fn places(content: &Content) -> Value {
    let all = dump(&content.revision());
    let place = |(id, level): (&String, &Value)| {
        let place = &level["editor"]["place"];
        json!([id, place["world"], place["position"], place["order"]])
    };
    all["levels"].as_object().unwrap().iter().map(place).collect()
}

fn tiled_world() -> Content {
    let content = game(json!([]), json!([]));
    let world = json!({
        "type": "world", "maps": [{ "fileName": "../inn.tmx", "x": -32, "y": 16 }],
        "patterns": [{ "regexp": "p(\\d+)-(\\d+)", "multiplierX": 32, "multiplierY": 64, "offsetX": 16 }],
    });
    content.write("maps/land.world", world.to_string()).write("maps/p0-0.png", "");
    ["inn", "maps/p0-0", "maps/p2-1", "maps/other"]
        .iter()
        .for_each(|name| _ = content.write(format!("{name}.tmx"), tmx("", "")));
    content
}

#[test]
fn a_tiled_world_lists_its_maps_and_says_where_each_lies() {
    let content = tiled_world();
    content.edit("precast.json", r#""**/*.{tmx,tmj}""#, r#""maps/land.world""#);
    let wanted = json!([
        ["inn", "land", [-2, -1], 0],
        ["p0-0", "land", [1, 0], 1],
        ["p2-1", "land", [5, -4], 2]
    ]);
    assert_eq!(places(&content), wanted);

    content.edit("precast.json", r#""maps/land.world""#, r#""**/*.tmx", "**/*.world""#);
    assert_eq!(places(&content)[1], json!(["other", null, null, null]));
    content.edit("maps/land.world", "inn.tmx", "in.tmx");
    assert_eq!(content.faults(), ["missing-file maps[0].fileName"]);
    content.edit("maps/land.world", "(\\\\d+)-", "");
    assert!(messages(&content).contains("two groups"));
}

#[test]
fn init_takes_a_world_for_all_its_maps() {
    let content = tiled_world();
    std::fs::remove_file(content.root().join("precast.json")).unwrap();
    assert_eq!(level_ids(content.init(&["maps/land.world"])), ["inn", "maps.p0-0", "maps.p2-1"]);
    assert_eq!(places(&content)[2], json!(["maps.p2-1", "land", [5, -4], 2]));
    let project: Value = serde_json::from_str(&content.read("precast.json")).unwrap();
    assert_eq!(project["levels"], json!(["maps/land.world"]));
}

fn ldtk(layout: &str) -> Content {
    let iid = |number: u32| format!("{number:08x}-66b0-11ec-9cd7-3fe74f53b9c3");
    let walls = json!({
        "__identifier": "walls", "__type": "IntGrid", "__cWid": 2, "__cHei": 1, "__gridSize": 8, "__tilesetDefUid": 5, "layerDefUid": 6,
        "intGridCsv": [2, 1], "autoLayerTiles": [{ "px": [0, 0], "t": 1 }],
    });
    let yard = json!({
        "identifier": "Yard", "iid": iid(1), "pxWid": 16, "pxHei": 8, "worldX": 80, "worldY": -8, "worldDepth": -1, "layerInstances": [walls],
        "__neighbours": [{ "levelIid": iid(2), "dir": "e" }], "__bgColor": "#40465B", "bgRelPath": "sky.png",
        "__bgPos": { "topLeftPx": [0, 4], "scale": [0.5, 0.5], "cropRect": [2, 0, 32, 8] },
    });
    let barn = json!({ "identifier": "Barn", "iid": iid(2), "pxWid": 8, "pxHei": 8, "worldX": 96, "worldY": 0, "layerInstances": [] });
    let defs = json!({
        "tilesets": [{ "identifier": "sheet", "uid": 5, "tileGridSize": 8, "__cWid": 2, "customData": [{ "tileId": 1, "data": "slope=2" }],
                       "enumTags": [{ "enumValueId": "Solid", "tileIds": [1] }, { "enumValueId": "Icy", "tileIds": [0, 1] }] }],
        "layers": [{ "uid": 6, "parallaxFactorX": 0.25, "intGridValuesGroups": [{ "uid": 3, "identifier": "hazards" }],
                     "intGridValues": [{ "value": 2, "identifier": "lava", "color": "#FF0000", "groupUid": 3 }, { "value": 1, "identifier": null }] }],
    });
    let content = Content::empty();
    let project = json!({ "jsonVersion": "1.5.3", "defaultGridSize": 8, "worldLayout": layout, "defs": defs, "levels": [yard, barn] });
    content.write("game.ldtk", project.to_string()).write("sky.png", "").init(&["game.ldtk"]);
    content
}

#[test]
fn an_ldtk_level_keeps_its_place_neighbours_background_and_names() {
    assert_eq!(places(&ldtk("Free")), json!([["Barn", "", [12, 0], 1], ["Yard", "", [10, 1], 0]]));
    assert_eq!(
        places(&ldtk("LinearHorizontal")),
        json!([["Barn", "", [2, 0], 1], ["Yard", "", [0, 0], 0]])
    );

    let revision = ldtk("Free").revision();
    let yard = revision.level(revision.find_level("Yard").unwrap()).unwrap();
    let editor = yard.editor().unwrap();
    let place = editor.location().unwrap();
    assert_eq!(
        (place.depth(), Vec::from_iter(place.neighbours())),
        (-1, vec![(revision.find_level("Barn").unwrap(), "e")])
    );
    let sky = editor.layers().next().unwrap().image().unwrap();
    assert_eq!(
        (editor.background(), sky.picture.corner, sky.corners[2]),
        (Some(0x40465bff), [2, 0], Vec2::new(2.0, -1.0))
    );
    assert_eq!(editor.layer("walls").unwrap().parallax(), Vec2::new(0.75, 1.0));

    let [values, tiles] = ["walls", "walls.tiles"].map(|id| yard.grid(id).unwrap());
    let lava = values.info(values.cell(0, 0));
    assert!(lava.is("lava") && lava.is("hazards") && !values.info(1).is("lava"));
    let tile = tiles.info(tiles.cell(0, 0));
    assert_eq!((Vec::from_iter(tile.tags()), tile.data()), (vec!["Solid", "Icy"], "slope=2"));
}

#[test]
fn a_stamp_clears_the_tiles_that_are_stacked_on_its_cells() {
    let content = ldtk("Free");
    let stacks = r#"[{"px":[0,0],"t":0},{"px":[8,0],"t":0},{"px":[8,0],"t":1},{"#;
    let base = content
        .edit("game.ldtk", r#""autoLayerTiles":[{"#, &format!(r#""autoLayerTiles":{stacks}"#))
        .revision();
    let revision =
        super::kept::stamp(&base, ("Yard", "walls.tiles"), [0, 0], json!([[0]])).revision();
    let grid =
        revision.level(revision.find_level("Yard").unwrap()).unwrap().grid("walls.tiles").unwrap();
    assert_eq!(
        Vec::from_iter(grid.tile_layer().unwrap().tiles().map(|tile| tile.bounds.min.x)),
        [1.0, 1.0]
    );
}
