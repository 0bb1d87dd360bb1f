//! The schema language, from derives and as written.

use std::sync::Arc;

use precast::glam::Quat;
use precast::prelude::*;
use precast::{Revision, StaticBox};
use precast_tests::workshop::{
    self, Action, Charge, Chassis, Interval, Item, Label, Papers, Place, Rarity, Shelf,
};
use precast_tests::{Content, WORKSHOP, dump, things};
use serde_json::json;

#[test]
fn derives_and_their_schema_json_give_the_same_pack() {
    assert_eq!(Content::workshop().bytes(), Content::copy_of(WORKSHOP, None).bytes());
}

#[test]
fn every_type_reads_back_as_its_rust_value() {
    let engine =
        Engine::new(&workshop::game(), Content::workshop().pack(), Limits::default()).unwrap();
    let catalog = engine.world().revision();
    let level = engine.world().level();
    let entities = engine.world().entities();
    let [ada, box_1, zed] =
        ["ada", "box-1", "zed"].map(|id| level.names().unwrap().find(id).unwrap());

    let place = entities.get::<Place>(ada).unwrap();
    let chassis = entities.get::<Chassis>(ada).unwrap();
    let papers = entities.get::<Papers>(ada).unwrap();
    assert_eq!(
        (place.position, place.rotation, chassis.friend.get()),
        (Vec3::new(1.0, 2.0, 3.0), Quat::IDENTITY, Some(Link::to(zed)))
    );
    assert_eq!(
        (papers.home.get(), papers.pin, &*papers.stamps),
        (catalog.find_level("yard"), [[1, 2], [3, 4]], &[7, 65535][..])
    );
    assert_eq!(papers.serial.get().unwrap().to_string(), "0859160a-82e5-4ecd-a582-c200cc4fce36");
    let label = entities.get::<Label>(ada).unwrap();
    assert_eq!(
        (&catalog[label.text], label.see.get(), entities.get::<Label>(zed).is_err()),
        ("Foreman", Some(Link::to(box_1)), true)
    );

    let actions = |list: List<_>| {
        catalog[list].iter().map(precast::Tagged::<Action>::get).collect::<Vec<_>>()
    };
    let [Action::Say(words), Action::Repeat { count: 2, body }, Action::Stop] =
        actions(chassis.program)[..]
    else {
        panic!()
    };
    let [Action::Wait { ticks }, Action::Undo { action }] = actions(body)[..] else { panic!() };
    assert_eq!(
        (&catalog[words], ticks, catalog[action].get()),
        ("héllo", Interval { low: 1, high: 4 }, Action::Turn { quickly: true, degrees: 0.1 })
    );

    let walker = catalog[chassis.model.get().unwrap()];
    assert_eq!(
        (walker.price, walker.rarity, walker.code.get().as_deref()),
        (u64::MAX, Rarity::VeryRare, Some("WLK"))
    );
    assert_eq!(
        catalog[walker.parts].iter().map(|&part| catalog[part].fragile).collect::<Vec<_>>(),
        [false, true]
    );
    assert!(catalog.table::<Shelf>().iter().map(|(_, shelf)| shelf.shelf_number).eq([-2, 9, 10]));
    assert_eq!(
        (catalog.table::<Shelf>().find(9).map(Def::index), catalog.table::<Item>().find("gear")),
        (Some(1), None)
    );

    assert_eq!(
        (level.seed(), level.mode(), level.camera().center),
        (5, Some("night-shift"), Vec2::Y)
    );
    assert_eq!(
        level.boxes(),
        [StaticBox { center: Vec2::new(0.0, -4.0), half_extent: Vec2::new(3.0, 0.5) }]
    );
    assert!(level.tagged("crew").eq([ada, zed]) && level.preload().eq(catalog.find_asset("hum")));
    assert_eq!(engine.world().living(), 3);
}

#[test]
fn inherited_fields_come_from_the_definition_at_load() {
    let robots = |content: &Content| {
        let engine = Engine::new(&workshop::game(), content.pack(), Limits::default()).unwrap();
        let catalog = engine.world().revision();
        let entities = engine.world().entities();
        let robot = |(chassis, charge): (&Chassis, &Charge)| {
            (
                chassis.weight,
                charge.0,
                catalog[*catalog.map(chassis.title).get("ja").unwrap()].to_owned(),
            )
        };
        let index = catalog.archive().index();
        (
            entities.read::<(&Chassis, &Charge)>().into_iter().map(robot).collect::<Vec<_>>(),
            index.blobs[index.levels[0].blob.to_native() as usize].checksum,
        )
    };
    let content = Content::workshop();
    let (before, level) = robots(&content);
    assert_eq!(before, [(40.5, 81.0, "歩行機".into()), (12.0, 24.0, "歩行機".into())]);
    let (after, same_level) =
        robots(content.edit("items.json", "40.5", "30").edit("items.json", "歩行機", "機"));
    assert_eq!(
        (after, same_level),
        (vec![(30.0, 60.0, "機".into()), (12.0, 24.0, "機".into())], level)
    );
}

#[test]
fn words_order_and_runtime_components_leave_the_content_as_it_is() {
    let content = Content::copy_of(WORKSHOP, None);
    let before = content.bytes();
    content.edit("schema.json", "How heavy it is.", "Mass.");
    let mut schema: serde_json::Value = serde_json::from_str(&content.read("schema.json")).unwrap();
    schema["components"].as_array_mut().unwrap().reverse();
    assert!(content.write("schema.json", schema.to_string()).bytes() == before);

    // Only the pack's metadata knows of runtime components.
    let before = content.pack().content_hash();
    let components = schema["components"].as_array_mut().unwrap();
    components.push(json!({ "id": "aaa", "runtime": true, "properties": [{ "id": "log", "type": "list", "items": { "type": "string" } }] }));
    schema["kinds"][0]["components"].as_array_mut().unwrap().insert(0, "aaa".into());
    assert_eq!(content.write("schema.json", schema.to_string()).pack().content_hash(), before);
}

fn untyped(content: &Content) -> (Game, Revision) {
    let game = Game::untyped(Arc::clone(&content.compiler().model().unwrap().1.unwrap()));
    let revision = Revision::new(&game, content.pack()).unwrap();
    (game, revision)
}

#[test]
fn a_written_schema_needs_no_kinds_padding_or_boxes() {
    let schema = json!({ "version": 1, "id": "loose", "scene_transform": { "any": ["thing"] },
        "types": [{ "id": "chain", "properties": [
            { "id": "on", "type": "boolean" }, { "id": "big", "type": "integer", "bits": 64 }, { "id": "next", "type": "record", "of": "chain", "optional": true }] }],
        "components": [
            { "id": "age", "required": true, "properties": [{ "id": "years", "type": "integer", "default": 1, "max": 1e30 }] },
            { "id": "rope", "properties": [{ "id": "chain", "type": "record", "of": "chain" }] },
            { "id": "aim", "properties": [{ "id": "at", "type": "entity", "requires": ["rope"], "default": "" }] }] });
    let chain =
        json!({ "on": true, "big": i64::MIN, "next": { "on": false, "big": 2, "next": null } });
    let entities = json!([
        { "id": "a", "kind": "aim", "properties": { "at": "c" } },
        { "id": "b", "kind": "aim", "properties": { "at": "" } },
        { "id": "c", "kind": "rope", "properties": { "chain": chain }, "components": { "aim": {}, "age": { "years": 3 } } }]);
    let content = Content::written(&schema.to_string(), entities);
    let (game, revision) = untyped(&content);
    let dumped = dump(&revision);
    let components: Vec<_> = dumped["levels"]["main"]["entities"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entity| entity["components"].clone())
        .collect();
    let expected = [
        json!({ "age": { "years": 1 }, "aim": { "at": "c" } }),
        json!({ "age": { "years": 1 }, "aim": { "at": null } }),
        json!({ "age": { "years": 3 }, "aim": { "at": null }, "rope": { "chain": chain } }),
    ];
    assert_eq!(components, expected);
    assert_eq!(
        Engine::at_level(&game, &revision, "main", Limits::default()).unwrap().world().living(),
        3
    );
    content.format();
    assert_eq!(content.pack().content_hash(), revision.content_hash());
    assert!(content.read("levels/main.json").contains(r#""kind": "rope""#));
}

#[test]
fn a_schema_that_contradicts_itself_is_refused_at_the_cause() {
    let cases = [
        (json!({ "type": "integr", "min": 0 }), "invalid-schema components[0].properties[0].type"),
        (json!({ "type": "integer", "mni": 0 }), "unknown-field components[0].properties[0].mni"),
        (
            json!({ "type": "enum", "choises": ["a"] }),
            "unknown-field components[0].properties[0].choises",
        ),
        (json!({ "type": "integer", "bits": 12 }), "out-of-range components[0].properties[0].bits"),
        (
            json!({ "type": "number", "min": 2, "below": 2 }),
            "out-of-range components[0].properties[0]",
        ),
        (
            json!({ "type": "integer", "max": 3, "default": 4 }),
            "out-of-range components[0].properties[0].default",
        ),
        (
            json!({ "type": "level", "default": "attic" }),
            "unknown-reference components[0].properties[0].default",
        ),
        (
            json!({ "type": "enum", "choices": ["a", "a"] }),
            "duplicate-id components[0].properties[0].choices[1]",
        ),
        (
            json!({ "type": "record", "of": "nothing" }),
            "unknown-reference components[0].properties[0].of",
        ),
        (
            json!({ "type": "string", "pattern": "(" }),
            "invalid-schema components[0].properties[0].pattern",
        ),
        (
            json!({ "type": "array", "length": 4_000_000_000u32, "items": { "type": "uuid" } }),
            "invalid-schema",
        ),
    ];
    for (mut property, expected) in cases {
        property["id"] = "p".into();
        let schema = json!({ "version": 1, "id": "s", "components": [{ "id": "c", "properties": [property] }] });
        assert_eq!(Content::written(&schema.to_string(), json!([])).faults(), [expected]);
    }
}

#[test]
fn a_default_that_holds_itself_is_refused_quickly() {
    let twins = json!({ "id": "twins", "type": "list", "items": { "type": "record", "of": "tree" }, "default": [{}, {}] });
    let schema =
        json!({ "version": 1, "id": "s", "types": [{ "id": "tree", "properties": [twins] }] });
    assert_eq!(
        Content::written(&schema.to_string(), json!([])).faults(),
        ["limit types[0].properties[0].default"]
    );
}

#[test]
fn two_types_with_one_id_are_refused() {
    #[derive(Clone, Copy, Component)]
    #[repr(C)]
    struct Number(bool);
    let error = things::game(0).component::<Number>().model().unwrap_err();
    assert_eq!(
        error.to_string(),
        "the game's types do not make a valid schema: component `number` appears twice"
    );
}

#[test]
fn a_component_that_is_left_out_still_inherits_and_fmt_spares_what_two_tables_share() {
    let table = |id, default| json!({ "id": id, "key": "id", "properties": [{ "id": "id", "type": "integer" }, { "id": "x", "type": "integer", "default": default }] });
    let properties = json!([{ "id": "from", "type": "definition", "of": "a", "default": 1 }, { "id": "x", "type": "integer" }]);
    let schema = json!({ "version": 1, "id": "s", "definitions": [table("a", 7), table("b", 8)],
        "components": [{ "id": "m", "inherits": "from", "properties": properties }] });
    let content = Content::written(&schema.to_string(), json!([{ "id": "e", "kind": "m" }]));
    let tables = r#"{ "definitions": { "a": ["both.json"], "b": ["both.json"] }, "renames": { "a": { "2": 1 } },"#;
    let (_, revision) =
        untyped(content.edit("precast.json", "{", tables).write("both.json", r#"[{ "id": 1 }]"#));
    assert_eq!(
        dump(&revision)["levels"]["main"]["entities"][0]["components"],
        json!({ "m": { "from": 1, "x": 7 } })
    );
    content.format();
    assert_eq!(content.pack().content_hash(), revision.content_hash());
}

#[test]
fn types_that_a_save_could_not_describe_are_mended_or_refused() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Aim {
        #[precast(range = 0.0..f32::INFINITY)]
        reach: f32,
        #[precast(default = "")]
        at: Maybe<Entity>,
    }
    let game = precast_tests::rooms::game().resource(Aim { reach: 1.0, at: Maybe::NONE });
    let save = precast_tests::rooms::engine(&game, Limits::default()).save().unwrap();
    assert_eq!(
        precast::Save::from_bytes(&save.to_bytes().unwrap()).unwrap().difference(&save),
        None
    );

    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Grudge {
        #[precast(default = "")]
        against: Entity,
    }
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Odd {
        #[precast(range = f32::NAN..)]
        size: f32,
    }
    let refusal = |game: Game| game.model().unwrap_err().to_string();
    let grudge = refusal(Game::new("g").resource(Grudge { against: Entity::NONE }));
    assert!(grudge.contains("`grudge.against`") && grudge.contains("`Maybe`"), "{grudge}");
    assert!(refusal(Game::new("g").resource(Odd { size: 0.0 })).contains("finite"));
}

#[test]
fn a_c_constant_for_a_choice_in_a_list_is_named_after_the_list() {
    let list = |id, choices| json!({ "id": id, "type": "list", "items": { "type": "enum", "choices": choices } });
    let properties = [list("weak", ["fire", "ice"]), list("immune", ["ice", "fire"])];
    let schema = json!({ "version": 1, "id": "zoo", "components": [{ "id": "hide", "properties": properties }] });
    let header = precast_build::c_header(
        Content::written(&schema.to_string(), json!([])).revision().model(),
    );
    assert!(
        header.contains("ZOO_HIDE_WEAK_FIRE = 0,") && header.contains("ZOO_HIDE_IMMUNE_FIRE = 1,"),
        "{header}"
    );
}
