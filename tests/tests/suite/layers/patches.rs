//! Patches that merge by member, and layers that outlive a rename.

use precast::prelude::*;
use precast::{Revision, Rng};
use precast_tests::{Content, dump, level};
use serde_json::{Value, json};

use crate::verbs::run;

/// An item has a record or a map in each way that one can be held.
fn schema() -> Value {
    let number = |id| json!({ "id": id, "type": "integer", "default": 1 });
    let stats = json!({ "type": "record", "of": "stats" });
    json!({
        "version": 1, "id": "test",
        "components": [{ "id": "pickup", "properties": [
            { "id": "item", "type": "definition", "of": "item" }, number("count"),
            { "id": "grade", "type": "enum", "choices": ["poor", "fine"], "default": "poor" }
        ] }],
        "kinds": [{ "id": "pickup", "components": ["pickup"] }],
        "types": [
            { "id": "stats", "properties": [
                number("damage"), number("range"),
                { "id": "note", "type": "string", "default": "" },
                { "id": "tags", "type": "list", "items": { "type": "string" }, "default": [] },
                { "id": "ammo", "type": "definition", "of": "item", "optional": true },
                { "id": "next", "type": "record", "of": "stats", "boxed": true, "optional": true }
            ] },
            { "id": "effect", "tag": "type", "variants": [
                { "id": "burn", "properties": [number("heat"), number("ticks")] },
                { "id": "freeze", "properties": [{ "id": "slow", "type": "integer" }, number("ticks")] }
            ] }
        ],
        "definitions": [{ "id": "item", "key": "id", "properties": [
            { "id": "id", "type": "string" }, number("price"),
            { "id": "stats", "type": "record", "of": "stats", "default": {} },
            { "id": "modes", "type": "map", "items": stats, "max_items": 4, "default": {} },
            { "id": "title", "type": "map", "items": { "type": "string" }, "default": {} },
            { "id": "effect", "type": "record", "of": "effect", "optional": true }
        ] }]
    })
}

fn items() -> Value {
    json!([
        { "id": "arrow" },
        { "id": "axe",
          "stats": { "damage": 50, "range": 7, "note": "old", "tags": ["a", "b"], "next": { "damage": 2, "range": 3 } },
          "modes": { "chop": { "damage": 4, "range": 5 }, "throw": { "damage": 6, "note": "far" } },
          "title": { "de": "Axt", "en": "Axe" },
          "effect": { "type": "burn", "heat": 8, "ticks": 9 } }
    ])
}

fn content(schema: &Value, table: &str, items: &Value) -> Content {
    let content = Content::written(&schema.to_string(), json!([]));
    content.edit(
        "precast.json",
        "{",
        &format!(r#"{{ "definitions": {{ "{table}": ["items.json"] }},"#),
    );
    content.write("items.json", items.to_string());
    content
}

fn base() -> Revision {
    content(&schema(), "item", &items()).revision()
}

fn patch(id: &str, base: &Revision, mut change: Value) -> Content {
    change["id"] = "axe".into();
    change["$patch"] = true.into();
    Content::layer(id, base, json!([change]))
}

/// Layers named `a`, `b` and so on, which know nothing of each other.
fn mount(base: &Revision, changes: &[Value]) -> Result<Revision, String> {
    let layers =
        ('a'..).zip(changes).map(|(id, it)| patch(&id.to_string(), base, it.clone()).pack());
    base.mount(layers).map_err(|why| why.to_string())
}

fn axe(revision: &Revision) -> Value {
    revision.verify_all().unwrap();
    dump(revision)["definitions"]["item"]["axe"].take()
}

fn conflicts(revision: &Revision) -> Vec<String> {
    let conflicts = revision.conflicts().into_iter();
    conflicts.map(|it| format!("{} {}>{}", it.subject, it.winner, it.loser)).collect()
}

/// The axe as a base pack has it once its source has these edits.
fn axe_written_with(edits: &[(&str, Value)]) -> Value {
    let mut items = items();
    for (path, value) in edits {
        *path.split('.').fold(&mut items[1], |parent, key| &mut parent[key]) = value.clone();
    }
    axe(&content(&schema(), "item", &items).revision())
}

#[test]
fn a_patch_changes_only_the_members_that_it_gives() {
    let base = base();
    let cases = [
        (json!({ "stats": { "damage": 60 } }), "stats.damage", json!(60)),
        (json!({ "stats": {} }), "stats.damage", json!(50)),
        (json!({ "stats": { "tags": ["c"] } }), "stats.tags", json!(["c"])),
        (json!({ "stats": { "ammo": "arrow" } }), "stats.ammo", json!("arrow")),
        (json!({ "stats": { "next": { "range": 0 } } }), "stats.next.range", json!(0)),
        (json!({ "stats": { "next": null } }), "stats.next", Value::Null),
        (
            json!({ "stats": { "next": { "next": { "note": "x" } } } }),
            "stats.next.next.note",
            json!("x"),
        ),
        (json!({ "title": { "el": "Τσεκούρι" } }), "title.el", json!("Τσεκούρι")),
        (json!({ "modes": { "throw": { "range": 30 } } }), "modes.throw.range", json!(30)),
        (json!({ "modes": { "parry": { "range": 2 } } }), "modes.parry.range", json!(2)),
        (json!({ "effect": { "heat": 20 } }), "effect.heat", json!(20)),
        (json!({ "effect": { "type": "burn", "heat": 20 } }), "effect.heat", json!(20)),
        (
            json!({ "effect": { "type": "freeze", "slow": 2 } }),
            "effect",
            json!({ "type": "freeze", "slow": 2 }),
        ),
        (json!({ "stats": { "$replace": { "damage": 60 } } }), "stats", json!({ "damage": 60 })),
        (json!({ "title": { "$replace": { "$": "Axe" } } }), "title", json!({ "$": "Axe" })),
        (json!({ "modes": { "chop": { "$replace": {} } } }), "modes.chop", json!({})),
    ];
    let exported = precast_build::json_schemas(base.model());
    let (_, text) = exported.iter().find(|(name, _)| name == "table.item.schema.json").unwrap();
    let mut schemas = boon::Schemas::new();
    let mut compiler = boon::Compiler::new();
    compiler.add_resource("item.json", serde_json::from_str(text).unwrap()).unwrap();
    let table = compiler.compile("item.json", &mut schemas).unwrap();
    let editor_accepts = |layer: &Content| {
        schemas.validate(&serde_json::from_str(&layer.read("items.json")).unwrap(), table).is_ok()
    };
    for (change, path, value) in cases {
        let layer = patch("mod", &base, change.clone());
        assert_eq!(axe(&layer.revision()), axe_written_with(&[(path, value)]), "{change}");
        assert!(editor_accepts(&layer), "{change}");
    }
    assert!(!editor_accepts(&patch("mod", &base, json!({ "stats": { "damage": "much" } }))));
}

#[test]
fn layers_conflict_only_where_they_write_the_same_member() {
    let base = base();
    let damage = |damage: u32| json!({ "stats": { "damage": damage } });
    let range = json!({ "stats": { "range": 9 } });
    let whole = json!({ "stats": { "$replace": { "damage": 3 } } });
    let parry = |member: &str| json!({ "modes": { "parry": { member: 2 } } });
    let cases: [(&[Value], &[_], &[&str]); 9] = [
        (
            &[damage(60), range.clone()],
            &[("stats.damage", json!(60)), ("stats.range", json!(9))],
            &[],
        ),
        (&[damage(60), damage(70)], &[("stats.damage", json!(70))], &["item/axe.stats.damage b>a"]),
        (
            &[whole.clone(), damage(60), damage(70)],
            &[("stats", json!({ "damage": 70 }))],
            &["item/axe.stats.damage b>a", "item/axe.stats.damage c>b"],
        ),
        (
            &[damage(60), range, whole],
            &[("stats", json!({ "damage": 3 }))],
            &["item/axe.stats c>a", "item/axe.stats c>b"],
        ),
        (
            &[parry("damage"), parry("range")],
            &[("modes.parry", json!({ "damage": 2, "range": 2 }))],
            &[],
        ),
        (
            &[json!({ "title": { "$replace": {} } }), json!({ "title": { "fr": "Hache" } })],
            &[("title", json!({ "fr": "Hache" }))],
            &[],
        ),
        (
            &[json!({ "title": { "fr": "Hachette" } }), json!({ "title": { "fr": "Hache" } })],
            &[("title.fr", json!("Hache"))],
            &["item/axe.title.fr b>a"],
        ),
        (
            &[
                json!({ "effect": { "ticks": 2 } }),
                json!({ "effect": { "type": "freeze", "slow": 3 } }),
            ],
            &[("effect", json!({ "type": "freeze", "slow": 3 }))],
            &["item/axe.effect b>a"],
        ),
        (
            &[json!({ "effect": null }), json!({ "effect": { "heat": 2, "ticks": 3 } })],
            &[("effect.heat", json!(2)), ("effect.ticks", json!(3))],
            &["item/axe.effect b>a"],
        ),
    ];
    for (changes, edits, wanted) in cases {
        let mounted = mount(&base, changes).unwrap();
        assert_eq!(axe(&mounted), axe_written_with(edits), "{changes:?}");
        assert_eq!(conflicts(&mounted), wanted, "{changes:?}");
    }
}

#[test]
fn a_mount_never_makes_up_the_rest_of_a_value_that_another_layer_took_away() {
    let base = base();
    let heat = json!({ "effect": { "heat": 2 } });
    let cases = [
        ([json!({ "effect": null }), heat.clone()], "axe.effect"),
        ([json!({ "effect": { "type": "freeze", "slow": 3 } }), heat], "axe.effect"),
        (
            [
                json!({ "modes": { "$replace": {} } }),
                json!({ "modes": { "chop": { "range": 2 } } }),
            ],
            "axe.modes.chop",
        ),
        ([json!({ "modes": { "w": {}, "x": {} } }), json!({ "modes": { "y": {} } })], "5 keys"),
    ];
    for (changes, cause) in cases {
        let message = mount(&base, &changes).unwrap_err();
        assert!(["`a`", "`b`", cause].iter().all(|word| message.contains(word)), "{message}");
    }
}

#[test]
fn a_patch_reaches_into_a_record_that_a_layer_beneath_added() {
    let base = base();
    let bow = json!([{ "id": "bow", "stats": { "range": 30, "ammo": "arrow" } }]);
    let beneath = Content::layer("bows", &base, bow).revision();
    let sharp = json!([{ "id": "bow", "$patch": true, "stats": { "damage": 9 } }]);
    let both = Content::layer("sharp", &beneath, sharp).revision();
    let stats = &dump(&both)["definitions"]["item"]["bow"]["stats"];
    assert_eq!(json!([stats["damage"], stats["range"], stats["ammo"]]), json!([9, 30, "arrow"]));
    assert!(conflicts(&both).is_empty());
}

#[test]
fn a_patchs_faults_are_found_where_they_are_written() {
    let base = base();
    let cases = [
        (json!({ "stats": { "damge": 1 } }), "unknown-field [0].stats.damge"),
        (json!({ "stats": { "next": { "range": "far" } } }), "wrong-type [0].stats.next.range"),
        (json!({ "stats": { "$replace": {}, "range": 1 } }), "unknown-field [0].stats.range"),
        (json!({ "effect": { "type": "freeze" } }), "missing-field [0].effect"),
        (json!({ "modes": { "x": {}, "y": {}, "z": {} } }), "out-of-range [0].modes"),
    ];
    for (change, fault) in cases {
        assert_eq!(patch("mod", &base, change).faults(), [fault]);
    }
    let slip = patch("mod", &base, json!({ "modes": { "$replce": {} } })).report().render(false);
    assert!(slip.contains("put it inside `$replace`"), "{slip}");
}

#[test]
fn explain_says_which_pack_set_each_member() {
    let content = content(&schema(), "item", &items());
    let changes = [
        json!({ "stats": { "damage": 60 }, "title": { "fr": "Hache" } }),
        json!({ "stats": { "damage": 70, "next": { "range": 9 } }, "effect": null }),
    ];
    for (id, change) in ["one", "two"].into_iter().zip(changes) {
        std::fs::write(content.outside(id), patch(id, &content.revision(), change).bytes())
            .unwrap();
    }
    let explained = run(&content, "tool explain item/axe content one two --format json").json();
    let history = |path: &str| {
        let mut fields = explained["fields"].as_array().unwrap().iter();
        let field = fields.find(|field| field["field"] == path).unwrap();
        json!([field["value"], field["set_by"], field["overrides"]])
    };
    assert_eq!(history("stats.damage"), json!([70, "two", ["test", "one"]]));
    assert_eq!(history("stats.range"), json!([7, "test", []]));
    assert_eq!(history("stats.next.range"), json!([9, "two", ["test"]]));
    assert_eq!(history("title.fr"), json!(["Hache", "one", []]));
    assert_eq!(history("effect"), json!([null, "two", ["test"]]));
}

/// The fixture's source is the patch `{ "stats": { "damage": 60 }, "title": { "fr": "Hache" } }`.
#[test]
fn a_layer_of_version_1_still_replaces_whole_fields() {
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/1/whole-fields.pack");
    let base = base();
    let old = Pack::read(path).unwrap();
    assert_eq!(old.archive().version(), 1);
    let long = patch("long", &base, json!({ "stats": { "range": 9 } }));
    let both = base.mount([old, long.pack()]).unwrap();
    let wanted =
        [("stats", json!({ "damage": 60, "range": 9 })), ("title", json!({ "fr": "Hache" }))];
    assert_eq!(axe(&both), axe_written_with(&wanted));
    assert_eq!(conflicts(&both), ["item/axe.stats.range long>old"]);
}

/// A layer that adds a record and a level, and patches at two depths.
fn armoury(base: &Revision) -> Content {
    let records = json!([
        { "id": "axe", "$patch": true, "price": 5, "stats": { "damage": 60, "ammo": "bow" },
          "modes": { "parry": { "damage": 2, "next": { "tags": ["x"] } } }, "effect": { "heat": 3 } },
        { "id": "bow", "price": 6, "stats": { "damage": 7 }, "effect": { "type": "burn", "heat": 4 } }
    ]);
    let layer = Content::layer("armoury", base, records);
    let entity = json!({ "id": "p", "kind": "pickup", "properties": { "item": "bow", "count": 8, "grade": "fine" } });
    layer.edit("precast.json", "{", r#"{ "levels": ["rack.json"],"#);
    layer.write("rack.json", level("rack", json!([entity])).to_string());
    layer
}

#[test]
fn a_layer_follows_every_sort_of_rename() {
    let layer = armoury(&base());
    let renames = [
        ("item", "ware"),
        ("pickup", "loot"),
        ("price", "cost"),
        ("stats", "numbers"),
        ("damage", "harm"),
        ("count", "amount"),
        ("burn", "scorch"),
        ("fine", "good"),
    ];
    let renamed = |value: &Value| -> Value {
        let text = renames.iter().fold(value.to_string(), |text, (old, new)| {
            text.replace(&format!("\"{old}\""), &format!("\"{new}\""))
        });
        serde_json::from_str(&text).unwrap()
    };
    let mut schema = renamed(&schema()).to_string();
    schema = schema.replace(r#""good""#, r#"{"id":"good"}"#);
    for (old, new) in renames {
        schema = schema
            .replace(&format!(r#""id":"{new}""#), &format!(r#""id":"{new}","was":["{old}"]"#));
    }
    let updated = content(&serde_json::from_str(&schema).unwrap(), "ware", &renamed(&items()));
    let mounted = updated.revision().mount([layer.pack()]).unwrap();
    mounted.verify_all().unwrap();
    let found = dump(&mounted);
    let wanted = renamed(&dump(&layer.revision()));
    assert_eq!(found["definitions"], wanted["definitions"]);
    assert_eq!(found["levels"], wanted["levels"]);
}

#[test]
fn a_rename_that_is_not_declared_refuses_the_mount() {
    let bow = json!([{ "id": "bow", "price": 6, "modes": { "aim": { "damage": 7 } } }]);
    let layers = [Content::layer("bows", &base(), bow), armoury(&base())];
    let cases =
        [(0, "/definitions/0", "price"), (0, "/types/0", "damage"), (1, "/components/0", "count")];
    let items = json!([{ "id": "axe", "effect": { "type": "burn" } }]);
    let mount = |schema: &Value, layer: usize| {
        let mounted = content(schema, "item", &items).revision().mount([layers[layer].pack()]);
        mounted.map(drop).map_err(|why| why.to_string())
    };
    for (layer, record, id) in cases {
        let renamed = schema().to_string().replace(&format!("\"{id}\""), "\"other\"");
        let mut schema: Value = serde_json::from_str(&renamed).unwrap();
        let message = mount(&schema, layer).unwrap_err();
        assert!(message.contains(&format!("`{id}` is gone, and `other` is new")), "{message}");
        schema.pointer_mut(record).unwrap()["retired"] = json!([id]);
        assert_eq!(mount(&schema, layer), Ok(()));
    }

    let mut schema = schema();
    schema["components"][0]["id"] = "loot".into();
    schema["components"][0]["properties"][0]["default"] = "axe".into();
    schema["kinds"][0]["components"] = json!(["loot"]);
    assert!(mount(&schema, 1).unwrap_err().contains("`pickup` is gone, and `loot` is new"));
    schema["retired"] = json!(["component/pickup"]);
    assert_eq!(mount(&schema, 1), Ok(()));
}

#[test]
fn a_patched_member_that_is_gone_refuses_the_mount_unless_it_is_retired() {
    let layer = patch("mod", &base(), json!({ "price": 2, "effect": { "heat": 2, "ticks": 3 } }));
    let mut schema = schema();
    let mut items = items();
    schema["definitions"][0]["properties"].as_array_mut().unwrap().remove(1);
    schema["types"][1]["variants"][0]["properties"].as_array_mut().unwrap().remove(0);
    items[1]["effect"] = json!({ "type": "burn" });
    let mount = |schema: &Value| content(schema, "item", &items).revision().mount([layer.pack()]);
    assert!(mount(&schema).unwrap_err().to_string().contains("`item.price`"));
    schema["definitions"][0]["retired"] = json!(["price"]);
    assert!(mount(&schema).unwrap_err().to_string().contains("`heat`"));
    schema["types"][1]["variants"][0]["retired"] = json!(["heat"]);
    assert_eq!(axe(&mount(&schema).unwrap())["effect"], json!({ "type": "burn", "ticks": 3 }));
}

#[test]
fn the_record_that_if_gone_names_must_be_there_and_stay() {
    let with = |key: Value| {
        let mut schema = schema();
        schema["definitions"][0]["if_gone"] = json!({ "replace": key });
        content(&schema, "item", &items())
    };
    let misspelt = with(json!("arow"));
    assert_eq!(misspelt.faults(), ["unknown-reference definitions[0].if_gone.replace"]);
    assert!(misspelt.report().render(false).contains("did you mean `arrow`?"));
    assert_eq!(with(json!(7)).faults(), ["wrong-type definitions[0].if_gone.replace"]);

    let guarded = with(json!("arrow")).revision();
    let tidy = |base| Content::layer("tidy", base, json!([{ "id": "arrow", "$remove": true }]));
    assert_eq!(tidy(&guarded).faults(), ["incompatible-layer [0].id"]);
    let message = guarded.mount([tidy(&base()).pack()]).unwrap_err().to_string();
    assert!(message.contains("`if_gone`") && message.contains("`tidy`"), "{message}");
}

#[test]
fn a_forged_merge_is_refused_or_can_be_read() {
    let base = base();
    let layer = armoury(&base);
    let bytes = layer.bytes();
    let original = layer.pack();
    let index = original.archive().index();
    let end = index.blobs[index.schema.to_native() as usize].offset.to_native() as u32;
    let mut rng = Rng::new(3);
    let mut outcomes = [0; 2];
    for _ in 0..3000 {
        let mut changed = bytes.clone();
        let at = 64 + rng.below(end - 64) as usize;
        changed[at] = [0, 1, 2, 0xff, changed[at] ^ 4][rng.below(5) as usize];
        let pack = Pack::from_bytes(precast_tests::forge::reseal_pack(changed)).ok();
        let mounted = pack.and_then(|pack| base.mount([pack]).ok());
        let accepted = mounted.filter(|revision| revision.verify_all().is_ok());
        outcomes[usize::from(accepted.is_some())] += 1;
        if let Some(revision) = accepted {
            precast_build::dump(&revision, std::io::sink()).unwrap();
            revision.conflicts();
        }
    }
    assert!(outcomes.iter().all(|&count| count > 300), "{outcomes:?}");
}
