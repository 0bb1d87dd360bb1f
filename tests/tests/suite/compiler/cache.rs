//! A build with the cache gives the pack and the report of one without.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use precast::Rng;
use precast_build::{Compiler, Limit};
use precast_tests::rooms::uuid;
use precast_tests::{Content, level};
use serde_json::{Value, json};

use crate::support::run_ok;

const CACHE: &str = ".precast-cache";

/// A file's name and text, and for each thing that can be changed in it, the text that is there and what it may become. The
/// last of several may be a fault.
type Input = (&'static str, String, Vec<Vec<&'static str>>);

fn inputs() -> Vec<Input> {
    let optional = |id, sort| json!({ "id": id, "type": sort, "optional": true });
    let home = json!({ "id": "home", "type": "far-entity", "requires": ["orc"], "optional": true });
    let hp = json!({ "id": "hp", "type": "integer", "default": 3 });
    let id = json!({ "id": "id", "type": "string" });
    let breed = json!({ "id": "breed", "type": "definition", "of": "breed", "optional": true });
    let loot =
        json!({ "id": "loot", "type": "list", "items": { "type": "string" }, "default": [] });
    let schema = json!({
        "version": 1, "id": "g",
        "components": [
            { "id": "orc", "properties": [hp, breed, home, loot, optional("next", "level"), optional("icon", "asset")] },
            { "id": "door", "properties": [] },
        ],
        "kinds": [{ "id": "orc", "components": ["orc"] }, { "id": "door", "components": ["door"] }],
        "definitions": [
            { "id": "breed", "key": "id", "properties": [id, hp, home] },
            { "id": "perk", "key": "id", "properties": [id, hp, breed] },
            { "id": "level", "key": "id", "properties": [id, hp] },
        ],
    });
    let project = json!({
        "version": 1, "id": "g", "schema": "schema.json", "assets": "assets.json", "pixels_per_unit": 16,
        "levels": ["levels/*.json", "maps/*.tmx", "land.world", "cave.ldtk"],
        "definitions": { "breed": ["breeds.json"], "perk": ["perks/*.csv"] },
    });
    let orc = |id, properties: Value| json!({ "id": id, "kind": "orc", "properties": properties });
    let keep = level(
        "keep",
        json!([
            orc("chief", json!({ "hp": 9, "home": "yard/scout", "loot": ["axe"] })),
            orc("cook", json!({}))
        ]),
    );
    let mut yard = level(
        "yard",
        json!([orc(
            "scout",
            json!({ "breed": "wolf", "home": "keep/cook", "next": "keep", "icon": "paw" })
        )]),
    );
    yard["grids"] = json!([{ "id": "walls", "origin": [0, 0], "cell_size": [1, 1], "map": "yard.txt", "legend": { ".": 0, "#": 1 } }]);
    let map = r#"<map width="2" height="1" orientation="orthogonal" tilewidth="16" tileheight="16">
        <properties><property name="hp" type="int" value="40"/></properties><tileset firstgid="1" source="stone.tsx"/>
        <layer name="floor" width="2" height="1"><data encoding="csv">1,2</data></layer>
        <objectgroup><object id="1" template="orc.tx" x="8" y="8"/><object id="2" type="orc"/></objectgroup></map>"#;
    let tileset = r#"<tileset name="stone" tilewidth="16" tileheight="16" tilecount="2" columns="2">
        <image source="stone.png" width="32" height="16"/><tile id="0" type="wall"/></tileset>"#;
    let template = r#"<template><object type="orc"><properties><property name="breed" value="pup"/></properties></object></template>"#;
    let class = json!({ "type": "class", "name": "orc", "useAs": ["object"], "members": [{ "name": "hp", "type": "int", "value": 6 }] });
    let cave = json!({ "identifier": "Cave", "iid": uuid(1), "pxWid": 16, "pxHei": 16 });
    let [mut listed, mut own] = [cave.clone(), cave];
    listed["externalRelPath"] = "cave.ldtkl".into();
    own["layerInstances"] = json!([{ "__identifier": "rock", "__type": "IntGrid", "__cWid": 2, "__cHei": 1, "__gridSize": 8, "intGridCsv": [2, 1] }]);
    let breeds = json!([{ "id": "wolf", "hp": 5, "home": "keep/cook" }, { "id": "pup", "$base": "wolf", "hp": { "$add": -1 } }]);
    vec![
        ("schema.json", schema.to_string(), vec![vec![r#""default":3"#, r#""default":4"#]]),
        ("precast.json", project.to_string(), vec![vec![r#"unit":16"#, r#"unit":8"#]]),
        ("assets.json", r#"{ "paw": { "file": "paw.bin", "kind": "image" } }"#.into(), vec![vec!["{ \"paw", r#"{ "ear": { "file": "paw.bin", "kind": "image" }, "paw"#]]),
        ("paw.bin", "claws".into(), vec![vec!["claws", "pads"]]),
        ("levels/keep.json", keep.to_string(), vec![vec![":9", ":8", ":true"], vec![r#""chief""#, r#""warden""#], vec![r#""cook","kind":"orc""#, r#""cook","kind":"door""#]]),
        ("levels/yard.json", yard.to_string(), vec![vec!["wolf", "pup"], vec!["[{\"id\":\"scout", r#"[{"id":"gate","kind":"door"},{"id":"scout"#]]),
        ("levels/attic.json", level("attic", json!([])).to_string(), vec![vec!["attic", "zoo", "keep"]]),
        ("yard.txt", "#.\n..".into(), vec![vec!["#.", "##", "#?"]]),
        ("breeds.json", breeds.to_string(), vec![vec![":5", ":7"], vec!["[{", r#"[{"id":"bat"},{"#]]),
        ("perks/a.csv", "id,hp,breed\nswift,1,wolf\n".into(), vec![vec![",1,", ",2,", ",x,"]]),
        ("perks/b.csv", "id,hp\nslow,2\n".into(), vec![vec!["slow", "idle"]]),
        ("maps/inn.tmx", map.into(), vec![vec!["1,2", "2,2", "1,3"], vec!["\"40", "\"41"]]),
        ("maps/barn.tmx", map.into(), vec![vec!["x=\"8", "x=\"9"]]),
        ("maps/stone.tsx", tileset.into(), vec![vec!["wall", "water"]]),
        ("maps/stone.png", String::new(), Vec::new()),
        ("maps/orc.tx", template.into(), vec![vec!["pup", "wolf"]]),
        ("maps/g.tiled-project", json!({ "propertyTypes": [class] }).to_string(), vec![vec![":6", ":7"]]),
        ("top.tiled-project", json!({ "propertyTypes": [] }).to_string(), Vec::new()),
        ("land.world", json!({ "type": "world", "maps": [{ "fileName": "maps/inn.tmx", "x": 32, "y": 0 }] }).to_string(), vec![vec![":32", ":64"]]),
        ("cave.ldtk", json!({ "jsonVersion": "1.5.3", "defaultGridSize": 8, "externalLevels": true, "defs": {}, "levels": [listed] }).to_string(), Vec::new()),
        ("cave.ldtkl", own.to_string(), vec![vec!["[2,1]", "[1,1]"]]),
    ]
}

/// Writes a file, with enough blank lines after it to be worth caching.
fn write(content: &Content, name: &str, text: &str) {
    content.write(name, format!("{text}{}", "\n".repeat(17 << 10)));
}

fn content() -> Content {
    let content = Content::empty();
    inputs().iter().for_each(|(name, text, _)| write(&content, name, text));
    content
}

/// The pack, the report and the inputs.
type Built = (Option<Vec<u8>>, Value, Vec<PathBuf>);

/// It also gives the number of steps, which has one for each level and each file of tables that is compiled.
fn build(compiler: Compiler) -> (Built, usize) {
    let steps = Arc::new(AtomicUsize::new(0));
    let total = steps.clone();
    let compiled =
        compiler.on_progress(move |_, all| total.store(all, Ordering::Relaxed)).compile().unwrap();
    (
        (compiled.pack, serde_json::to_value(compiled.report).unwrap(), compiled.inputs),
        steps.load(Ordering::Relaxed),
    )
}

/// Checks a build with the cache against one without, and returns how many steps the cache has saved.
#[track_caller]
fn saved_steps(content: &Content, after: &str) -> usize {
    let [(clean, all), (cached, done)] =
        [content.compiler(), content.compiler().cached()].map(build);
    assert_eq!((&cached.1, &cached.2), (&clean.1, &clean.2), "after {after}");
    assert!(cached.0 == clean.0, "the packs differ after {after}");
    all - done
}

fn entries(content: &Content) -> Vec<PathBuf> {
    let files = fs::read_dir(content.root().join(CACHE)).unwrap().map(|file| file.unwrap().path());
    files.filter(|path| path.file_name().unwrap().len() == 32).collect()
}

/// Six levels, and three files of tables.
const ALL: usize = 9;

#[test]
fn only_what_depends_on_an_edit_is_compiled_again() {
    let content = content();
    assert_eq!((content.faults(), saved_steps(&content, "nothing")), (Vec::<String>::new(), 0));
    assert_eq!(saved_steps(&content, "nothing"), ALL);
    let edits = [
        ("levels/keep.json", ":9", ":8", 1),
        ("breeds.json", ":5", ":7", 1),
        ("yard.txt", "#.", "##", 1),
        ("maps/stone.tsx", "wall", "water", 2),
        ("land.world", ":32", ":64", 1),
        // The cook's number changes, and a level and a table link to the cook.
        ("levels/keep.json", "chief", "warden", 3),
        ("breeds.json", "[{", r#"[{"id":"bat"},{"#, ALL),
    ];
    for (name, old, new, redone) in edits {
        assert_eq!(ALL - saved_steps(content.edit(name, old, new), new), redone, "{new}");
    }
    let before = entries(&content).len();
    fs::remove_file(content.root().join("levels/attic.json")).unwrap();
    saved_steps(&content, "a removal");
    assert_eq!(entries(&content).len(), before - 1);
}

#[test]
fn random_edits_of_every_input_give_what_a_clean_build_does() {
    let (content, inputs, rng) = (content(), inputs(), &mut Rng::new(24));
    let mut texts = Vec::from_iter(inputs.iter().map(|(_, text, _)| text.clone()));
    let mut saved = 0;
    for _ in 0..150 {
        let at = rng.below(inputs.len() as u32) as usize;
        let (name, clean, choices) = &inputs[at];
        let choices = rng.pick(choices).filter(|_| rng.chance(0.85));
        match choices {
            Some(choices) => {
                let now = choices.iter().rfind(|choice| texts[at].contains(**choice)).unwrap();
                texts[at] = texts[at].replacen(now, rng.pick(choices).unwrap(), 1);
                write(&content, name, &texts[at]);
            }
            None if *name == "precast.json" => continue,
            None => fs::remove_file(content.root().join(name)).unwrap(),
        }
        saved += saved_steps(&content, &format!("{name}: {}", texts[at]));
        if choices.is_none() || !content.report().ok {
            texts[at] = clean.clone();
            write(&content, name, clean);
            saved += saved_steps(&content, &format!("mending {name}"));
        }
    }
    assert!(saved > 500, "{saved}");
}

#[test]
fn a_damaged_swapped_or_copied_cache_changes_nothing() {
    let (content, rng) = (content(), &mut Rng::new(1));
    saved_steps(&content, "nothing");
    for round in 0..12 {
        let paths = entries(&content);
        let mut files = Vec::from_iter(paths.iter().map(|path| fs::read(path).unwrap()));
        for bytes in &mut files {
            let at = rng.below(bytes.len() as u32) as usize;
            match round % 3 {
                0 => bytes[at] ^= 1,
                1 => bytes.truncate(at),
                _ => {}
            }
        }
        files.rotate_left(usize::from(round % 3 == 2));
        paths.iter().zip(files).for_each(|(path, bytes)| fs::write(path, bytes).unwrap());
        assert_eq!(saved_steps(&content, "damage"), 0);
    }
    assert_eq!(saved_steps(&content, "mending"), ALL);
    assert_eq!(saved_steps(&Content::copy_of(content.root().to_str().unwrap(), None), "a copy"), 0);
}

#[test]
fn limits_on_the_whole_build_count_what_is_cached() {
    let content = content();
    let limited = |compiler: Compiler| build(compiler.limit(Limit::Cells, 7)).0;
    assert!(limited(content.compiler().cached()).0.is_some());
    content.edit("cave.ldtkl", "[2,1]", "[2,1,1,1]").edit(
        "cave.ldtkl",
        r#""__cHei":1"#,
        r#""__cHei":2"#,
    );
    let clean = limited(content.compiler());
    assert_eq!((limited(content.compiler().cached()), clean.0.is_none()), (clean, true));
}

#[test]
fn the_games_rules_still_see_cached_levels_and_tables() {
    let content = Content::workshop();
    ["levels/floor.json", "items.json"]
        .iter()
        .for_each(|name| write(&content, name, &content.read(name)));
    saved_steps(&content, "nothing");
    assert_eq!(saved_steps(&content, "nothing"), 2);
    content.edit("items.json", "18446744073709551615", "2");
    for _ in 0..2 {
        assert_eq!((saved_steps(&content, "a broken rule"), content.report().ok), (0, false));
    }
}

#[test]
fn only_build_writes_the_cache_and_never_through_a_link() {
    let content = content();
    let folder = content.root().join(CACHE);
    run_ok(&content, "tool check content");
    run_ok(&content, "tool build content -o a.pack --no-cache");
    assert!(!folder.exists());
    #[cfg(unix)]
    {
        fs::create_dir(content.outside("elsewhere")).unwrap();
        std::os::unix::fs::symlink(content.outside("elsewhere"), &folder).unwrap();
        run_ok(&content, "tool build content -o a.pack");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 0);
        fs::remove_file(&folder).unwrap();
    }
    run_ok(&content, "tool build content -o a.pack");
    assert_eq!(
        (entries(&content).len(), content.read(".precast-cache/.gitignore")),
        (8, "*\n".into())
    );
}
