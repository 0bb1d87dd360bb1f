//! What designers put in the editors besides entities and cells, as a game reads it.

use std::time::Duration;

use precast::prelude::*;
use precast::{Collision, EditorValue, LayerKind, Level, Revision, Surface};
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::support::{class, game, member, messages, orcs, project, tmx};

const TILESET: &str = r##"<tileset name="stone" class="rocks" tilewidth="16" tileheight="32" tilecount="4" columns="2">
  <properties><property name="sound" type="file" value="../sounds/step.ogg"/></properties>
  <image source="stone.png" trans="ff00ff" width="32" height="64"/>
  <tile id="0" type="wall"><properties><property name="glow" type="color" value="#80ff0000"/></properties>
    <objectgroup><object id="1" name="foot" x="0" y="24" width="16" height="8"/>
      <object id="2" x="4" y="8"><polygon points="0,0 8,0 8,16"/></object></objectgroup></tile>
  <tile id="1"><animation><frame tileid="1" duration="100"/><frame tileid="2" duration="250"/></animation></tile>
</tileset>"##;

const LAYERS: &str = r##"<tileset firstgid="1" source="sets/stone.tsx"/>
  <imagelayer name="sky" offsetx="8" repeatx="1" parallaxx="0"><image source="sets/stone.png" width="32" height="64"/></imagelayer>
  <group name="near" parallaxx="0.5" tintcolor="#ff8000" opacity="0.5"><properties><property name="floor" type="int" value="2"/></properties>
    <layer name="ground" class="terrain" parallaxx="0.5" tintcolor="#80ffffff" width="2" height="2"><data encoding="csv">1,2,3,0</data></layer>
    <objectgroup name="foes"><object id="7" name="Вход / Old Mill" type="orc"/><object id="3" type="orc" visible="0"/></objectgroup>
  </group>"##;

fn content() -> Content {
    let content = game(json!([]), json!([]));
    let classes = json!([
        class("wall", "tile", json!([member("solid", "bool", true.into())])),
        class("terrain", "layer", json!([member("friction", "float", 0.25.into())])),
    ]);
    content
        .write("g.tiled-project", project(classes))
        .write("sets/stone.tsx", TILESET)
        .write("sets/stone.png", "");
    content.write("a.tmx", tmx(r##"backgroundcolor="#102030""##, LAYERS));
    content
}

fn level<'a>(revision: &'a Revision, id: &str) -> Level<'a> {
    revision.level(revision.find_level(id).unwrap()).unwrap()
}

#[test]
fn a_tile_keeps_its_class_properties_animation_and_shapes() {
    let content = content();
    assert_eq!(messages(&content), "");
    let revision = content.revision();
    let ground = level(&revision, "a").grid("near/ground").unwrap();
    let tile = ground.tile_layer().unwrap().tile(0, 1).unwrap();
    let wall = tile.info();
    assert!(wall.is("wall") && wall.properties().is_true("solid"));
    assert_eq!(wall.properties().get("glow"), Some(EditorValue::Color(0xff000080)));
    let shapes =
        wall.shapes().map(|it| (it.name(), it.form(), it.center(), it.size(), it.points().last()));
    let foot = ("foot", "rectangle", Vec2::new(0.5, 0.25), Vec2::new(1.0, 0.5), None);
    let wedge = ("", "polygon", Vec2::new(0.25, 1.5), Vec2::ZERO, Some(Vec2::new(0.5, -1.0)));
    assert_eq!(Vec::from_iter(shapes), [foot, wedge]);

    let frames =
        [0, 99, 100, 349, 350].map(|millis| ground.info(2).frame_at(Duration::from_millis(millis)));
    assert_eq!(frames, [1, 1, 2, 2, 1]);
    assert_eq!((ground.info(3).frame_at(Duration::from_secs(1)), ground.info(3).class()), (2, ""));
    assert_eq!(tile.tileset.properties().get("sound"), Some(EditorValue::File("sounds/step.ogg")));
    assert_eq!(tile.tileset.picture(0).unwrap().transparent, Some(0xff00ffff));
}

#[test]
fn layers_and_objects_are_as_the_editor_shows_them() {
    let revision = content().revision();
    let editor = level(&revision, "a").editor().unwrap();
    let listed = editor.layers().map(|layer| (layer.name(), layer.kind()));
    use LayerKind::*;
    assert_eq!(
        Vec::from_iter(listed),
        [("sky", Image), ("near", Group), ("near/ground", Tiles), ("near/foes", Objects)]
    );
    let ground = editor.layer("near/ground").unwrap();
    assert_eq!(
        (ground.parallax(), ground.tint(), ground.opacity()),
        (Vec2::new(0.25, 1.0), 0xff800080, 0.5)
    );
    assert_eq!(
        [
            ground.properties().number("friction"),
            ground.group().unwrap().properties().number("floor")
        ],
        [Some(0.25), Some(2.0)]
    );
    let sky = editor.layer("sky").unwrap().image().unwrap();
    assert_eq!(
        (sky.picture.image, sky.corners[2], sky.repeats),
        ("sets/stone.png", Vec2::new(2.5, -4.0), [true, false])
    );
    assert_eq!(editor.background(), Some(0x102030ff));

    let objects = ["7", "3"]
        .map(|id| editor.object(id).unwrap())
        .map(|it| (it.name, it.layer.name(), it.is_visible, it.order));
    assert_eq!(objects, [("Вход / Old Mill", "near/foes", true, 0), ("", "near/foes", false, 1)]);
    insta::assert_snapshot!(
        "kept",
        serde_json::to_string_pretty(&dump(&revision)["levels"]["a"]).unwrap()
    );
}

#[test]
fn a_fault_in_what_a_level_can_do_without_is_only_a_warning() {
    let content = content();
    content.edit("a.tmx", "#ff8000", "orange").edit(
        "sets/stone.tsx",
        r#"duration="100""#,
        r#"duration="soon""#,
    );
    let report = content.report();
    assert_eq!((report.errors, report.warnings), (0, 2), "{}", report.render(false));
}

#[test]
fn a_tileset_that_many_maps_share_is_stored_once_and_its_faults_are_told_once() {
    let content = content();
    let note = format!(r#"<properties><property name="lore" value="{}"/>"#, "x".repeat(50_000));
    content.edit("sets/stone.tsx", "<properties>", &note);
    let one = content.bytes().len();
    (0..20).for_each(|copy| _ = content.write(format!("copy-{copy}.tmx"), content.read("a.tmx")));
    assert!(
        content.bytes().len() < 2 * one,
        "{one} bytes for one map, and {}",
        content.bytes().len()
    );

    content.edit("sets/stone.tsx", r#"tilewidth="16""#, r#"tilewidth="wide""#);
    let said = content.report().diagnostics;
    assert_eq!(Vec::from_iter(said.iter().map(|it| &it.related.as_ref().unwrap().file)), ["a.tmx"]);
}

fn chunks(corners: &[[i64; 2]]) -> String {
    let chunk = |[x, y]: &[i64; 2]| {
        format!(r#"<chunk x="{x}" y="{y}" width="2" height="2">1,0,2,1</chunk>"#)
    };
    let data = String::from_iter(corners.iter().map(chunk));
    let layer = format!(r#"<layer name="ground"><data encoding="csv">{data}</data></layer>"#);
    tmx(r#"infinite="1""#, &format!(r#"<tileset firstgid="1" source="sets/stone.tsx"/>{layer}"#))
}

/// The same files, for a game whose tiles are solid if they say so.
fn playing(map: &str, live: bool) -> Engine {
    let solid = |tile: precast::TileInfo<'_>| {
        if tile.properties().is_true("solid") { Surface::SOLID } else { Surface::on(0) }
    };
    let game = Game::new("g").collision(Collision::default().tiles_by("ground", solid));
    let game = if live { game.live_grid("ground") } else { game };
    let (files, content) = (content(), Content::of(&game, json!([])));
    ["g.tiled-project", "sets/stone.tsx", "sets/stone.png"]
        .iter()
        .for_each(|name| _ = content.write(name, files.read(name)));
    content.write("main.tmx", map).edit("precast.json", "levels/*.json", "main.tmx");
    assert!(content.bytes().len() < 20_000);
    Engine::new(&game, content.pack(), Limits::default()).unwrap()
}

#[test]
fn an_infinite_map_costs_what_is_drawn_and_collides_by_its_tiles_properties() {
    for (far, live) in [(6, false), (400, false), (400, true), (1_000_000, false)] {
        let engine = playing(&chunks(&[[far, far], [-far, 0]]), live);
        let world = engine.world();
        let is_solid = |x: i64, y: i64| {
            world
                .space()
                .at_point::<1>(Vec2::new(x as f32 + 0.5, -0.5 - y as f32), u32::MAX)
                .total()
                == 1
        };
        for [x, y] in [[far, far], [-far, 0]] {
            assert_eq!(
                [(0, 0), (1, 0), (0, 1), (1, 1), (2, 1)]
                    .map(|(right, down)| is_solid(x + right, y + down)),
                [true, false, false, true, false]
            );
        }
        let grid = world.grid("ground").unwrap();
        let [width, height] = [2 * far as usize + 2, far as usize + 2];
        assert_eq!([grid.width(), grid.height()], [width, height]);
        let drawn = grid.tile_layer().unwrap().tiles().map(|tile| tile.id);
        assert_eq!(Vec::from_iter(drawn), [0, 1, 0, 0, 1, 0]);
        assert!(
            grid.filled().count() == 6 && grid.filled().all(|(x, y, cell)| grid.cell(x, y) == cell)
        );
        if far < 1000 {
            assert!(grid.filled().all(|(x, y, cell)| grid.cells()[y * width + x] == cell));
            assert_eq!(grid.cells().iter().sum::<u32>(), 8);
        }
    }
}

/// A layer that stamps `rows` on a grid of a level.
pub(super) fn stamp(
    base: &Revision,
    (level, grid): (&str, &str),
    at: [u32; 2],
    rows: Value,
) -> Content {
    let layer = Content::layer("mod", base, json!([]));
    let patch = json!({ "version": 1, "id": level, "$patch": true, "grids": [{ "id": grid, "at": at, "rows": rows }] });
    let project = json!({ "version": 1, "id": "mod", "extends": base.id(), "levels": ["a.json"] });
    layer.write("precast.json", project.to_string()).write("a.json", patch.to_string());
    layer
}

#[test]
fn a_stamped_tile_keeps_its_place_and_its_picture_through_an_update() {
    let content = content();
    let layer = stamp(
        &content.write("a.tmx", chunks(&[[0, 0]])).revision(),
        ("a", "ground"),
        [1, 1],
        json!([[3]]),
    );
    let first = r#"<tileset firstgid="1" name="new" tilewidth="16" tileheight="16"/><tileset firstgid="11""#;
    let grown = chunks(&[[0, 0], [-4, 6]])
        .replace("1,0,2,1", "0,0,0,11")
        .replace(r#"<tileset firstgid="1""#, first);
    let revision = content.write("a.tmx", grown).revision().mount([layer.pack()]).unwrap();
    let tile =
        level(&revision, "a").grid("ground").unwrap().tile_layer().unwrap().tiles().next().unwrap();
    assert_eq!((tile.tileset.name(), tile.id, tile.bounds.min), ("stone", 2, Vec2::new(1.0, -1.0)));
    let renamed = content.edit("sets/stone.tsx", r#""stone""#, r#""rock""#).revision();
    assert!(renamed.mount([layer.pack()]).unwrap_err().to_string().contains("the tileset `stone`"));
}

#[test]
fn an_image_layer_with_no_size_has_that_of_its_file() {
    let content = game(json!([]), json!([]));
    let sky = json!({ "type": "imagelayer", "name": "sky", "image": "sky.png" });
    let map = json!({ "type": "map", "orientation": "orthogonal", "tilewidth": 16, "tileheight": 16, "layers": [sky] });
    content
        .write("a.tmj", map.to_string())
        .write("sky.png", b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\x01\0\0\0\0\x20");
    let revision = content.revision();
    let image = level(&revision, "a").editor().unwrap().layer("sky").unwrap().image().unwrap();
    assert_eq!(image.corners[2], Vec2::new(16.0, -2.0));
    assert!(messages(content.write("sky.png", "GIF89a")).contains("is not drawn"));
}

#[test]
fn a_layer_can_set_the_cells_of_an_infinite_map() {
    let content = content();
    content.write("a.tmx", chunks(&[[0, 0], [4000, 4000]]));
    let revision =
        stamp(&content.revision(), ("a", "ground"), [3999, 0], json!([[3, 0]])).revision();
    let runs = &dump(&revision)["levels"]["a"]["grids"][0]["runs"];
    assert_eq!(
        [&runs[0], &runs[1]],
        [&json!({ "at": [3999, 0], "cells": [3] }), &json!({ "at": [4001, 0], "cells": [1] })]
    );
    assert!(level(&revision, "a").grid("ground").unwrap().info(1).is("wall"));
}

#[test]
fn init_holds_a_list_whose_items_differ_in_type() {
    let class = |name: &str| {
        format!(
            r#"<item type="class" propertytype="{name}"><properties><property name="hp" type="int" value="4"/></properties></item>"#
        )
    };
    let items = [
        r#"<item type="int" value="1"/><item value="1"/><item type="object" value="1"/><item type="float" value="0.5"/>"#.into(),
        r#"<item type="bool" value="true"/><item type="object" value="0"/><item type="list"><item type="int" value="2"/><item value="b"/></item>"#.into(),
        class("Imp"),
        class("Elf"),
    ];
    let content = Content::empty();
    content.write(
        "a.tmx",
        orcs(&[&format!(r#"<property name="bag" type="list">{}</property>"#, items.concat())]),
    );
    let all = dump(&content.init(&["a.tmx"]).revision());
    let wanted = json!([1, "1", { "object": "a/1" }, 0.5, true, null, [2, "b"], { "Imp": { "hp": 4 } }, { "Elf": { "hp": 4 } }]);
    assert_eq!(all["levels"]["a"]["entities"][0]["components"]["orc"]["bag"], wanted);
}

#[test]
fn a_class_or_a_list_fills_a_tuple_and_any_value_fills_an_either() {
    let pair = json!([{ "id": "pair", "tuple": true, "properties": [{ "id": "name", "type": "string" }, { "id": "power", "type": "integer", "default": 7 }] }]);
    let either = json!({ "id": "hits", "type": "either", "of": [{ "type": "integer" }, { "type": "string" }] });
    let content = game(json!([{ "id": "aura", "type": "record", "of": "pair" }, either]), pair);
    let of_class = r#"<property name="aura" type="class"><properties><property name="name" value="chill"/></properties></property><property name="hits" value="3"/>"#;
    let of_list = r#"<property name="aura" type="list"><item value="burn"/><item type="int" value="2"/></property><property name="hits" type="int" value="3"/>"#;
    let all = dump(&content.write("a.tmx", orcs(&[of_class, of_list])).revision());
    let orcs = all["levels"]["a"]["entities"]
        .as_array()
        .unwrap()
        .iter()
        .map(|it| it["components"]["orc"].clone());
    assert_eq!(
        Value::from_iter(orcs),
        json!([{ "aura": ["chill", 7], "hits": "3" }, { "aura": ["burn", 2], "hits": 3 }])
    );
}
