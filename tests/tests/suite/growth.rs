//! What content does not use costs nothing in a pack or a save, and large schemas read as small ones do.

use precast::{Engine, Game, InstanceId, Limits, Pack, Revision};
use precast_tests::forge::reseal_pack;
use precast_tests::{Content, dump, level};
use serde_json::{Value, json};

use crate::support::through_bytes;

/// A schema of `count` kinds. Each has a component of its own, with a list and a link to an entity of kind `k5`.
fn kinds(count: usize) -> Value {
    let list = json!({ "id": "v", "type": "list", "items": { "type": "string" }, "default": [] });
    let link = json!({ "id": "to", "type": "entity", "requires": ["k5"], "optional": true });
    let component = |n| json!({ "id": format!("k{n}"), "properties": [list, link] });
    let kind = |n| json!({ "id": format!("k{n}"), "components": [format!("k{n}")] });
    let components = Vec::from_iter((0..count).map(component));
    let kinds = Vec::from_iter((0..count).map(kind));
    json!({ "version": 1, "id": "test", "components": components, "kinds": kinds })
}

fn three_entities() -> Value {
    json!([
        { "id": "a", "kind": "k7", "properties": { "v": ["one"], "to": "b" } },
        { "id": "b", "kind": "k5", "properties": { "v": ["two", "three"] } },
        { "id": "c", "kind": "k7" },
    ])
}

fn revision(schema: &Value) -> Revision {
    Content::written(&schema.to_string(), three_entities()).revision()
}

#[test]
fn a_level_does_not_grow_with_kinds_that_it_does_not_use() {
    let [few, some, many] = [8, 80, 300].map(|count| revision(&kinds(count)));
    let bytes = [&few, &some, &many].map(|it| it.level_bytes(it.start().unwrap()));
    assert!(bytes[1] == bytes[2] && bytes[2] <= bytes[0], "{bytes:?}");
    assert_eq!(dump(&many)["levels"], dump(&few)["levels"]);
    assert!(dump(&many)["levels"].to_string().contains("three"));
}

#[test]
fn a_layers_level_follows_a_schema_that_has_gained_or_lost_many_kinds() {
    let [few, many] = [8, 80].map(|count| revision(&kinds(count)));
    let layer_for = |base: &Revision| {
        let layer = Content::empty().over(base);
        let project =
            json!({ "version": 1, "id": "mod", "extends": "test", "levels": ["more.json"] });
        layer.write("precast.json", project.to_string());
        layer.write("more.json", level("more", three_entities()).to_string()).pack()
    };
    let levels = |base: &Revision, built_for| {
        dump(&base.mount([layer_for(built_for)]).unwrap())["levels"].take()
    };
    assert_eq!(levels(&many, &few), levels(&few, &few));
    assert_eq!(levels(&few, &many), levels(&few, &few));
}

#[test]
fn a_placed_copy_adds_the_same_to_a_save_however_many_kinds_there_are() {
    let size_with = |count: usize, copies: u64| {
        let revision = revision(&kinds(count));
        let game = Game::untyped(revision.model().clone());
        let limits = Limits::default().instances(8).kindless_headroom(16);
        let mut engine = Engine::new(&game, revision, limits).unwrap();
        for copy in (1..=copies).map(InstanceId::numbered) {
            engine.place("main", copy, Default::default(), &mut ()).unwrap();
        }
        let save = through_bytes(&engine);
        engine.load_save(&save);
        engine.activate(&mut ()).unwrap();
        assert_eq!(engine.world().living() as u64, 3 + 3 * copies);
        assert_eq!(engine.hash(), save.hash());
        save.to_bytes().unwrap().len()
    };
    let [few, many] = [8, 80].map(|count| size_with(count, 8) - size_with(count, 0));
    assert!(few > 0 && many.abs_diff(few) <= 16, "{few} and {many}");
}

#[test]
fn json_schemas_grow_in_proportion_to_the_schema() {
    let size = |count: usize, has_kinds: bool| {
        let mut schema = kinds(count);
        let each = |entry: &dyn Fn(usize) -> Value| Vec::from_iter((0..count).map(entry));
        let sparse = each(&|n| json!({ "id": format!("s{n}"), "sparse": true, "properties": [] }));
        schema["components"].as_array_mut().unwrap().extend(sparse);
        let key = json!({ "id": "id", "type": "string" });
        schema["types"] = each(&|n| json!({ "id": format!("r{n}"), "properties": [key] })).into();
        let table = |n| {
            let own = json!({ "id": "own", "type": "record", "of": format!("r{n}") });
            json!({ "id": format!("t{n}"), "key": "id", "properties": [key, own] })
        };
        schema["definitions"] = each(&table).into();
        if !has_kinds {
            schema["kinds"] = json!([]);
        }
        let files = precast_build::json_schemas(revision(&schema).model());
        files.iter().map(|(_, text)| text.len()).sum::<usize>()
    };
    for has_kinds in [true, false] {
        let [small, large] = [8, 80].map(|count| size(count, has_kinds));
        assert!(large < 10 * small, "{small} bytes became {large}");
    }
}

#[test]
fn forged_lists_of_kinds_and_pools_are_refused_or_harmless() {
    let sound = revision(&kinds(80));
    let game = Game::untyped(sound.model().clone());
    let index = sound.archive().index();
    let blob = &index.blobs[index.levels[0].blob.to_native() as usize];
    let start = blob.offset.to_native() as usize;
    let mut refusals = String::new();
    for at in (start..start + blob.len.to_native() as usize).step_by(4) {
        for number in [0, 6, 80, 81, u32::MAX] {
            let mut bytes = sound.archive().bytes().to_vec();
            bytes[at..at + 4].copy_from_slice(&number.to_le_bytes());
            let forged =
                Revision::new(&game, Pack::from_bytes(reseal_pack(bytes)).unwrap()).unwrap();
            match forged.verify_all() {
                Ok(()) => assert!(dump(&forged)["levels"].to_string().contains("entities")),
                Err(error) => refusals += &error.to_string(),
            }
        }
    }
    assert!(refusals.contains("its kinds are not the schema's"));
    assert!(refusals.contains("its lists have the wrong size"));
}
