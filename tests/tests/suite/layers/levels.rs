//! Patches of levels, which must give what editing the level itself would.

use precast::Revision;
use precast_tests::{Content, dump, level};
use serde_json::{Value, json};

use super::refusal;
use super::support::forgeries;
use crate::support::run_ok;

fn schema() -> Value {
    let number = |id| json!({ "id": id, "type": "integer", "default": 1 });
    let loot =
        json!({ "id": "loot", "type": "list", "items": { "type": "string" }, "default": [] });
    json!({
        "version": 1, "id": "test",
        "components": [
            { "id": "orc", "inherits": "breed", "properties": [
                { "id": "breed", "type": "definition", "of": "item", "optional": true }, number("hp"), loot,
                { "id": "guards", "type": "entity", "optional": true }, { "id": "home", "type": "far-entity", "optional": true },
            ] },
            { "id": "door", "properties": [number("locks")] },
            { "id": "burning", "sparse": true, "properties": [number("heat"), number("ticks")] },
        ],
        "kinds": [{ "id": "orc", "components": ["orc"] }, { "id": "door", "components": ["door"] }],
        "definitions": [{ "id": "item", "key": "id", "properties": [
            { "id": "id", "type": "string" }, number("hp"), loot, { "id": "lair", "type": "far-entity", "optional": true },
        ] }]
    })
}

fn entities() -> Value {
    json!([
        { "id": "door", "kind": "door", "components": { "burning": { "heat": 4 } }, "tags": ["exit"] },
        { "id": "grunt", "kind": "orc", "properties": { "breed": "big", "guards": "door" }, "tags": ["foe"] },
        { "id": "rat", "kind": "orc", "properties": { "hp": 2, "loot": ["tail"] }, "tags": ["foe"] },
    ])
}

/// A game whose level `main` has these entities and rows of cells. A record and another level link into it.
fn game(entities: Value, rows: Value) -> Content {
    let content = Content::written(&schema().to_string(), json!([]));
    let mut main = level("main", entities);
    main["grids"] = json!([{ "id": "walls", "origin": [0, 0], "cell_size": [1, 1], "rows": rows }]);
    let yard = level(
        "yard",
        json!([{ "id": "scout", "kind": "orc", "properties": { "home": "main/grunt" } }]),
    );
    content.edit("precast.json", "{", r#"{ "definitions": { "item": ["items.json"] },"#);
    content.write(
        "items.json",
        json!([{ "id": "big", "hp": 10, "loot": ["axe"], "lair": "main/door" }]).to_string(),
    );
    content.write("levels/main.json", main.to_string()).write("levels/yard.json", yard.to_string());
    content
}

fn base() -> Revision {
    game(entities(), json!([[1, 1, 1], [1, 0, 1]])).revision()
}

fn patch(id: &str, base: &Revision, mut patch: Value) -> Content {
    let content = Content::layer(id, base, json!([]));
    (patch["version"], patch["$patch"]) = (1.into(), true.into());
    patch["id"] = patch.get("id").cloned().unwrap_or("main".into());
    content
        .edit("precast.json", "{", r#"{ "levels": ["*.level"],"#)
        .write("main.level", patch.to_string());
    content
}

fn everything(base: &Revision) -> Content {
    let entities = json!([
        { "id": "rat", "$remove": true },
        { "id": "captain", "kind": "orc", "properties": { "loot": ["key"], "guards": "grunt" }, "components": { "burning": {} }, "tags": ["foe"] },
        { "id": "grunt", "$patch": true, "tags": ["friend"], "components": { "burning": { "ticks": 3 } },
          "properties": { "hp": { "$add": 5 }, "loot": { "$append": ["map"] }, "guards": "captain" } },
        { "id": "door", "$patch": true, "components": { "door": { "locks": 2 }, "burning": null } },
    ]);
    patch(
        "mod",
        base,
        json!({ "entities": entities, "grids": [{ "id": "walls", "at": [1, 0], "rows": [[0, null], [7, 8]] }] }),
    )
}

fn content_of(revision: &Revision) -> [Value; 2] {
    revision.verify_all().unwrap();
    ["levels", "definitions"].map(|key| dump(revision)[key].take())
}

#[test]
fn a_patch_gives_what_editing_the_level_would() {
    let edited = json!([
        { "id": "captain", "kind": "orc", "properties": { "loot": ["key"], "guards": "grunt" }, "components": { "burning": {} }, "tags": ["foe"] },
        { "id": "door", "kind": "door", "properties": { "locks": 2 }, "tags": ["exit"] },
        { "id": "grunt", "kind": "orc", "tags": ["friend"], "components": { "burning": { "ticks": 3 } },
          "properties": { "breed": "big", "hp": 15, "loot": ["axe", "map"], "guards": "captain" } },
    ]);
    let base = base();
    let layer = everything(&base);
    assert_eq!(
        content_of(&layer.revision()),
        content_of(&game(edited, json!([[1, 0, 1], [1, 7, 8]])).revision())
    );
    assert_eq!(content_of(&layer.revision().unmount("mod").unwrap()), content_of(&base));

    let exported = precast_build::json_schemas(base.model());
    let (_, text) = exported.iter().find(|(name, _)| name == "level.schema.json").unwrap();
    let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("level.json", serde_json::from_str(text).unwrap()).unwrap();
    let index = compiler.compile("level.json", &mut schemas).unwrap();
    schemas.validate(&serde_json::from_str(&layer.read("main.level")).unwrap(), index).unwrap();
}

#[test]
fn a_patch_follows_an_update_and_another_layer_by_id() {
    let base = base();
    let layer = everything(&base);
    let mut more = entities();
    more.as_array_mut()
        .unwrap()
        .push(json!({ "id": "ant", "kind": "orc", "properties": { "guards": "grunt" } }));
    let update = game(more, json!([[1, 1, 1, 1], [1, 0, 1, 1]]));
    let updated = update.edit("items.json", "10", "20").revision().mount([layer.pack()]).unwrap();
    let upper = patch(
        "upper",
        &layer.revision(),
        json!({ "entities": [{ "id": "captain", "$patch": true, "properties": { "hp": 9 } }] }),
    );
    upper.write("items.json", json!([{ "id": "guard", "lair": "main/captain" }]).to_string());
    let [levels, definitions] = content_of(&updated.mount([upper.pack()]).unwrap());
    let orcs =
        levels["main"]["entities"].as_array().unwrap().iter().filter(|it| it["kind"] == "orc");
    let orcs = orcs.map(|it| {
        json!([it["id"], it["components"]["orc"]["hp"], it["components"]["orc"]["guards"]])
    });
    assert_eq!(
        Value::from_iter(orcs),
        json!([["ant", 1, "grunt"], ["captain", 9, "grunt"], ["grunt", 25, "captain"]])
    );
    assert_eq!(levels["yard"]["entities"][0]["components"]["orc"]["home"], "main/grunt");
    assert_eq!(
        json!([definitions["item"]["big"]["lair"], definitions["item"]["guard"]["lair"]]),
        json!(["main/door", "main/captain"])
    );
}

#[test]
fn a_patchs_faults_are_found_where_they_are_written() {
    let base = base();
    let one = |entity: Value| json!({ "entities": [entity] });
    let cases = [
        (json!({ "id": "mian" }), "unknown-reference id", "did you mean `main`?"),
        (
            one(json!({ "id": "grnt", "$patch": true })),
            "unknown-reference entities[0].id",
            "did you mean `grunt`?",
        ),
        (one(json!({ "id": "rat", "kind": "orc" })), "duplicate-id entities[0].id", "to change it"),
        (
            one(json!({ "id": "rat", "$patch": true, "kind": "door" })),
            "unknown-field entities[0].kind",
            "kind",
        ),
        (
            one(json!({ "id": "rat", "$patch": true, "components": { "door": {} } })),
            "unknown-field entities[0].components.door",
            "no component",
        ),
        (
            one(json!({ "id": "rat", "$patch": true, "properties": { "hp": { "$times": 0.3 } } })),
            "incompatible-layer entities[0]",
            "`main/rat.orc.hp`",
        ),
        (
            one(json!({ "id": "grunt", "$patch": true, "properties": { "breed": null } })),
            "incompatible-layer entities[0]",
            "no longer names",
        ),
        (
            one(json!({ "id": "grunt", "$remove": true })),
            "incompatible-layer entities[0]",
            "links to `grunt`, which `mod` removes",
        ),
        (
            one(json!({ "id": "door", "$remove": true })),
            "incompatible-layer entities[0]",
            "links to `door`, which `mod` removes",
        ),
        (
            json!({ "grids": [{ "id": "walls", "at": [2, 1], "rows": [[1, 1]] }] }),
            "out-of-range grids[0].rows[0][1]",
            "cell 3,1",
        ),
    ];
    for (change, fault, words) in cases {
        let layer = patch("mod", &base, change.clone());
        let text = layer.report().render(false);
        assert!(
            layer.faults() == [fault] && text.contains(words),
            "{change}: {:?} {text}",
            layer.faults()
        );
    }
    let in_base = game(entities(), json!([[1]]));
    in_base
        .write("levels/p.json", json!({ "version": 1, "id": "main", "$patch": true }).to_string());
    assert!(in_base.report().render(false).contains("only a layer can patch a level"));
}

#[test]
fn two_patches_merge_conflict_or_are_refused_as_those_of_records_are() {
    let base = base();
    let rat = |id, fields: Value| {
        patch(
            id,
            &base,
            json!({ "entities": [{ "id": "rat", "$patch": true, "properties": fields }] }),
        )
    };
    let cell = |id, value: u32| {
        patch(
            id,
            &base,
            json!({ "grids": [{ "id": "walls", "at": [0, 0], "rows": [[value, value]] }] }),
        )
    };
    let no_rat = patch("no-rat", &base, json!({ "entities": [{ "id": "rat", "$remove": true }] }));
    let layers = [
        rat("a", json!({ "hp": 3 })),
        rat("b", json!({ "loot": [] })),
        rat("c", json!({ "hp": 4 })),
        cell("d", 5),
        cell("e", 6),
    ];
    let mounted = base.mount(layers.iter().chain([&no_rat]).map(Content::pack)).unwrap();
    let conflicts = mounted
        .conflicts()
        .into_iter()
        .map(|it| format!("{} {}>{}", it.subject, it.winner, it.loser));
    assert_eq!(
        Vec::from_iter(conflicts),
        ["main/rat.orc.hp c>a", "main/walls[0,0] e>d", "main/rat no-rat>b", "main/rat no-rat>c"]
    );

    assert!(
        refusal(&base, &[&no_rat, &layers[0]])
            .contains("the entity `main/rat`, which `no-rat` removes")
    );
    let bat = |id| patch(id, &base, json!({ "entities": [{ "id": "bat", "kind": "orc" }] }));
    assert!(
        refusal(&base, &[&bat("one"), &bat("two")]).contains("`main/bat`, which `one` has already")
    );
    let narrow = game(entities(), json!([[1]])).revision();
    assert!(refusal(&narrow, &[&layers[3]]).contains("no longer has the cell 1,0"));
}

#[test]
fn a_patched_level_plays_and_its_saves_open_with_and_without_the_patch() {
    let content = game(entities(), json!([[1, 1, 1], [1, 0, 1]]));
    std::fs::write(content.outside("mod"), everything(&content.revision()).bytes()).unwrap();
    run_ok(&content, "tool run content --ticks 2 --save plain.save");
    run_ok(&content, "tool run content --layer mod --load plain.save --ticks 2 --save modded.save");
    let text = run_ok(&content, "tool dump modded.save").stdout;
    assert!(text.contains("captain") && !text.contains("tail"), "{text}");
    assert!(run_ok(&content, "tool inspect mod").stdout.contains("patched level"));
}

#[test]
fn an_entity_that_is_added_to_a_level_with_uuids_gets_a_lasting_one() {
    let content = game(entities(), json!([[1, 1, 1], [1, 0, 1]]));
    let uuid = |n: u32| format!("00000000-0000-4000-8000-00000000000{n}");
    let door = json!({ "uuid": uuid(2), "label": "gate", "kind": "door", "components": {} });
    content.write(
        "levels/keep.json",
        json!({ "version": 2, "schema": "test", "document": uuid(1), "entities": [door] })
            .to_string(),
    );
    let entities = json!([{ "id": uuid(2), "$patch": true, "properties": { "locks": 5 } }, { "id": "ant", "kind": "orc", "properties": { "guards": "gate" } }]);
    let layer = patch("mod", &content.revision(), json!({ "id": "keep", "entities": entities }));
    let keep = |revision: &Revision| content_of(revision)[0]["keep"]["entities"].clone();
    let [first, second] = [layer.revision(), layer.revision()].each_ref().map(keep);
    assert!(first == second && first[0]["uuid"].is_string(), "{first}");
    assert_eq!(
        json!([first[1]["uuid"], first[1]["components"]["door"]["locks"]]),
        json!([uuid(2), 5])
    );
}

#[test]
fn a_forged_patch_is_refused_or_can_be_read() {
    let base = base();
    forgeries(&base, &everything(&base));
}

#[test]
fn an_added_entity_cannot_have_the_id_of_a_static_box() {
    let content = game(entities(), json!([[1]]));
    let wall = r#""collision":[{ "id": "wall", "shape": "box", "center": [0, 0], "half_extent": [1, 1] }]"#;
    let base = content.edit("levels/main.json", r#""collision":[]"#, wall).revision();
    let report =
        patch("mod", &base, json!({ "entities": [{ "id": "wall", "kind": "door" }] })).report();
    assert!(report.render(false).contains("a static box has that id"), "{}", report.render(false));
}

#[test]
fn a_patch_appends_to_a_list_that_the_level_has_left_empty() {
    let mut schema = schema();
    let stops = json!({ "id": "stops", "type": "list", "items": { "type": "integer" } });
    let route = json!({ "id": "route", "list": true, "properties": [stops] });
    schema["components"].as_array_mut().unwrap().push(route);
    let base =
        Content::written(&schema.to_string(), json!([{ "id": "door", "kind": "door" }])).revision();
    let layers = [1, 2].map(|stop| {
        let components = json!({ "route": { "stops": { "$append": [stop] } } });
        let entities = json!([{ "id": "door", "$patch": true, "components": components }]);
        patch(&format!("stop-{stop}"), &base, json!({ "entities": entities })).pack()
    });
    let dumped = dump(&base.mount(layers).unwrap()).to_string();
    assert!(dumped.contains(r#""stops":[1,2]"#), "{dumped}");
}
