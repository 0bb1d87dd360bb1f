//! Keys of any text, from outside the record, of several fields, or none.

use precast::prelude::*;
use precast_tests::Content;
use serde_json::{Value, json};

use super::{clean, clean_pack, dumped, in_file, project, said, units};

fn without_keys() -> Vec<(String, Value)> {
    let take = |mut record: Value| {
        (record.as_object_mut().unwrap().remove("id").unwrap().as_str().unwrap().into(), record)
    };
    clean().as_array().unwrap().iter().cloned().map(take).collect()
}

#[test]
fn a_key_can_be_a_member_or_a_file() {
    let by_member = units(json!({ "files": "u.json", "at": "/all", "key": "member" }));
    by_member.write("u.json", json!({ "all": Value::from_iter(without_keys()) }).to_string());
    assert!(by_member.bytes() == clean_pack());

    let by_file = units(json!({ "files": "u/*.json", "key": "file" }));
    for (key, record) in without_keys() {
        by_file.write(format!("u/{}.json", key.replace('É', "E\u{301}")), record.to_string());
    }
    for content in [by_member, by_file] {
        content
            .compiler()
            .format()
            .unwrap()
            .1
            .iter()
            .for_each(|it| _ = content.write(&it.name, &it.text));
        assert!(content.bytes() == clean_pack());
    }
}

#[test]
fn a_member_that_is_no_object_fills_the_other_property() {
    let table = json!({ "key": "level", "properties": [{ "id": "xp", "type": "number" }, { "id": "level", "type": "integer", "max": 99 }] });
    let content = project(json!([]), table, json!({ "files": "u.json", "key": "member" }));
    content.write("u.json", r#"{ "$schema": "x", "10": 2.5, "9": { "xp": 1 } }"#);
    assert_eq!(
        dumped(&content.revision()),
        json!({ "9": { "xp": 1, "level": 9 }, "10": { "xp": 2.5, "level": 10 } })
    );
    content.write(
        "u.json",
        "{ \"100\": 1,\n\"ten\": 1,\n\"1\": { \"xp\": 1, \"level\": 2 },\n\"01\": 1 }",
    );
    assert_eq!(
        said(&content),
        [
            "1 out-of-range `100` is out of range",
            "2 wrong-type expected an integer, found the string `\"ten\"`",
            "3 invalid-id this is not the key that the record is filed under, `1`",
            "4 duplicate-id the key `1` is used twice",
        ]
    );
}

#[test]
fn a_key_is_any_text_but_a_control_character() {
    let keys = |key: &str| said(&in_file("u.json", json!([{ "id": key }]).to_string())).len();
    assert_eq!(
        ["竜 / 王!", &"é".repeat(127), &"é".repeat(128), "", "a\tb"].map(keys),
        [0, 0, 1, 1, 1]
    );
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(u8)]
enum Element {
    Water,
    Fire,
}

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Armour {
    id: u32,
}

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Damage {
    factor: f32,
    #[precast(key)]
    armour: Def<Armour>,
    #[precast(key)]
    element: Element,
    pad: precast::Pad<3>,
}

#[derive(Clone, Copy, Definition)]
#[precast(no_key)]
#[repr(C)]
struct Wave {
    count: u32,
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Hurt(Maybe<Def<Damage>>);

#[derive(Clone, Copy, Kind)]
struct Target(Hurt);

fn game() -> Game {
    Game::new("duel").definition::<Damage>().definition::<Wave>().kind::<Target>(1)
}

const TABLES: &str = r#"{ "definitions": { "armour": ["armour.csv"], "damage": ["damage.csv"], "wave": ["wave.csv"] },"#;

fn duel(damage: &str) -> Content {
    let content = Content::of(&game(), json!([]));
    content
        .edit("precast.json", "{", TABLES)
        .write("armour.csv", "id\n10\n9\n")
        .write("wave.csv", "count\n7\n3\n7\n");
    content.write("damage.csv", format!("element,armour,factor\n{damage}"));
    content
}

fn rows(catalog: &Catalog) -> (Vec<f32>, Vec<u32>) {
    (
        catalog.table::<Damage>().iter().map(|it| it.1.factor).collect(),
        catalog.table::<Wave>().iter().map(|it| it.1.count).collect(),
    )
}

#[test]
fn a_key_can_be_several_fields_or_none() {
    let content = duel("water,10,4\nfire,10,3\nwater,9,2\n");
    let base = content.revision();
    assert_eq!(rows(&base), (vec![2.0, 3.0, 4.0], vec![7, 3, 7]));
    let find = |catalog: &Catalog, key: (u32, &str)| {
        catalog.table::<Damage>().find(key).map(|it| catalog[it].factor)
    };
    assert_eq!([(10, "fire"), (9, "fire")].map(|key| find(&base, key)), [Some(3.0), None]);

    let game = game();
    let mut built = game.pack_builder("test").unwrap();
    let [ten, nine] = [10, 9].map(|id| built.define(Armour { id }));
    for (element, armour, factor) in
        [(Element::Water, ten, 4.0), (Element::Fire, ten, 3.0), (Element::Water, nine, 2.0)]
    {
        built.define(Damage { factor, armour, element, pad: Default::default() });
    }
    [7, 3, 7].into_iter().for_each(|count| _ = built.define(Wave { count }));
    let built =
        precast::Revision::new(&game, Pack::from_bytes(built.finish().unwrap()).unwrap()).unwrap();
    assert_eq!(rows(&built), rows(&base));

    let layer = |id: &str, damage: &str, waves: &str| {
        let layer = Content::empty().over(&base);
        layer.write(
            "precast.json",
            format!(r#"{TABLES} "version": 1, "id": "{id}", "extends": "test" }}"#),
        );
        layer.write("armour.csv", "id").write("wave.csv", waves);
        layer.write("damage.csv", format!("element,armour,factor,$patch,$remove\n{damage}"));
        layer
    };
    let hard = layer("hard", "fire,9,1,no,no\nfire,10,5,yes\nwater,10,,,yes", "count\n20").pack();
    let modded = base.mount([hard, layer("long", "", "count\n30\n31").pack()]).unwrap();
    assert_eq!(rows(&modded), (vec![1.0, 2.0, 5.0], vec![7, 3, 7, 20, 30, 31]));
    assert_eq!(find(&modded, (9, "fire")), Some(1.0));
    assert_eq!(
        said(&layer("odd", "", "count,$patch\n1,yes")),
        ["2 unknown-field row 2: the table `wave` has no key, so a layer can only add to it"]
    );
    assert_eq!(
        said(&duel("fire,9,1\nfire,9.0,2")),
        ["3 duplicate-id cell B3: the key `9/fire` is used twice"]
    );
}

#[test]
fn a_save_finds_a_key_of_several_fields_again() {
    let mut engine = Engine::new(&game(), duel("water,10,4").pack(), Limits::default()).unwrap();
    let spawn = engine.edit(|world| {
        let damage = world.catalog.table::<Damage>().find((10, "water")).unwrap();
        world.commands.spawn(Target(Hurt(Maybe::some(damage))))
    });
    let updated = duel("fire,9,1\nwater,10,8").pack();
    let startup = Engine::resume(&game(), updated, &engine.save().unwrap(), Limits::default());
    let engine = startup.unwrap().finish(&mut ()).unwrap();
    let damage = engine.world().entities().get::<Hurt>(spawn.unwrap()).unwrap().0.get().unwrap();
    assert_eq!(engine.world().revision()[damage].factor, 8.0);
}

#[test]
fn a_key_of_several_fields_follows_the_renames_of_its_definitions() {
    let old = duel("water,10,4");
    let layer = Content::empty().over(&old.revision());
    layer.write(
        "precast.json",
        format!(r#"{TABLES} "version": 1, "id": "hard", "extends": "test" }}"#),
    );
    layer.write("armour.csv", "id").write("wave.csv", "count");
    layer.write("damage.csv", "element,armour,factor,$patch\nfire,10,1\nwater,10,5,yes");
    let mut engine = Engine::new(&game(), old.pack(), Limits::default()).unwrap();
    let target = engine.edit(|world| {
        let damage = world.catalog.table::<Damage>().find((10, "water")).unwrap();
        world.commands.spawn(Target(Hurt(Maybe::some(damage))))
    });

    let new = duel("water,2,4\nfire,9,7");
    new.edit("armour.csv", "10", "2");
    new.edit(
        "precast.json",
        "\"definitions\"",
        r#""renames": { "armour": { "10": 2 } }, "definitions""#,
    );
    assert_eq!(rows(&new.revision().mount([layer.pack()]).unwrap()).0, [1.0, 5.0, 7.0]);
    assert!(!precast_build::diff(&old.revision(), &new.revision()).unwrap().breaks_saves);
    let startup = Engine::resume(&game(), new.pack(), &engine.save().unwrap(), Limits::default());
    let engine = startup.unwrap().finish(&mut ()).unwrap();
    let damage = engine.world().entities().get::<Hurt>(target.unwrap()).unwrap().0.get().unwrap();
    assert_eq!(engine.world().revision()[damage].factor, 4.0);
}

#[test]
fn a_schema_refuses_a_key_that_could_not_name_a_row() {
    let properties = json!([
        { "id": "name", "type": "string" },
        { "id": "size", "type": "number" },
        { "id": "next", "type": "definition", "of": "unit" },
    ]);
    for (key, cause) in [
        (json!([]), "has no key, so nothing can name a row"),
        (json!(["name", "size"]), "the key `size` must be"),
        (json!(["name", "next"]), "the key `next` must be"),
        (json!(["name", "name"]), "in the key twice"),
        (json!("next"), "must be a string or integer"),
    ] {
        let content =
            project(json!([]), json!({ "key": key, "properties": properties }), "u.json".into());
        let said = said(content.write("u.json", "[]"));
        assert!(said.len() == 1 && said[0].contains(cause), "{said:?}");
    }
}
