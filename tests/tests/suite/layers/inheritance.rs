//! Records that start from a base, and the operations that they share with patches.

use precast::prelude::*;
use precast::{Revision, Rng};
use precast_build::Limit;
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::refusal;
use super::support::{content, forgeries, schema};
use crate::support::run_ok;

fn game(items: Value) -> Content {
    content(&schema(), "item", &items)
}

/// A game whose items have these properties besides their key.
fn game_with(properties: Value, items: Value) -> Content {
    let mut schema = schema();
    let all = schema["definitions"][0]["properties"].as_array_mut().unwrap();
    all.truncate(1);
    all.extend(properties.as_array().unwrap().clone());
    content(&schema, "item", &items)
}

fn table(revision: &Revision) -> Value {
    revision.verify_all().unwrap();
    dump(revision)["definitions"]["item"].take()
}

fn weapons() -> Value {
    json!([
        { "id": "great-axe", "$base": "axe", "price": { "$times": 3, "$add": -1 }, "effect": { "heat": { "$add": 2 } },
          "stats": { "tags": { "$append": ["heavy"], "$drop": ["light"] } }, "title": { "$drop": ["de"], "fr": "Hache" } },
        { "id": "weapon", "$abstract": true, "price": 10, "stats": { "damage": 4, "tags": ["light", "sharp"] }, "title": { "de": "Waffe" } },
        { "id": "axe", "$base": "weapon", "stats": { "range": 2 }, "effect": { "type": "burn", "heat": 5 } },
    ])
}

#[test]
fn a_record_is_as_if_all_that_it_inherits_were_written_out() {
    let written = json!([
        { "id": "axe", "price": 10, "stats": { "damage": 4, "range": 2, "tags": ["light", "sharp"] }, "title": { "de": "Waffe" }, "effect": { "type": "burn", "heat": 5 } },
        { "id": "great-axe", "price": 29, "stats": { "damage": 4, "range": 2, "tags": ["sharp", "heavy"] }, "title": { "fr": "Hache" }, "effect": { "type": "burn", "heat": 7 } },
    ]);
    let content = game(weapons());
    assert_eq!(content.faults(), [""; 0]);
    assert_eq!(table(&content.revision()), table(&game(written).revision()));

    let before = content.bytes();
    content.format();
    assert!(content.read("items.json").contains("$times"));
    assert_eq!(content.bytes(), before);
}

#[test]
fn a_patch_of_a_base_reaches_its_family_and_a_layer_can_join_one() {
    let base = game(weapons()).revision();
    let dear = Content::layer(
        "dear",
        &base,
        json!([{ "id": "weapon", "$patch": true, "price": { "$add": 5 }, "stats": { "note": "rare" } }]),
    );
    let swords = json!([
        { "id": "blade", "$abstract": true, "$base": "weapon", "price": { "$times": 2 } },
        { "id": "sword", "$base": "blade" },
        { "id": "hatchet", "$base": "axe", "effect": { "ticks": 7 } },
    ]);
    let swords = Content::layer("swords", &base, swords);
    for layers in [[&dear, &swords], [&swords, &dear]] {
        let mounted = base.mount(layers.map(Content::pack)).unwrap();
        let all = table(&mounted);
        let prices = ["axe", "great-axe", "sword", "hatchet"].map(|id| all[id]["price"].clone());
        assert_eq!(json!(prices), json!([15, 44, 30, 15]));
        assert_eq!(all["sword"]["stats"]["note"], "rare");
        assert_eq!(all["hatchet"]["effect"], json!({ "type": "burn", "heat": 5, "ticks": 7 }));
        assert_eq!(all.as_object().unwrap().len(), 4);
        assert_eq!(mounted.conflicts(), []);
    }
}

#[test]
fn an_abstract_record_may_leave_out_what_its_descendants_must_give() {
    let properties = json!([{ "id": "weight", "type": "integer" }, { "id": "effect", "type": "record", "of": "effect" }]);
    let cold =
        json!({ "id": "cold", "$abstract": true, "effect": { "type": "freeze", "ticks": 3 } });
    let ice = json!({ "id": "ice", "$base": "cold", "weight": 2, "effect": { "slow": 9 } });
    let base = game_with(properties.clone(), json!([cold, ice])).revision();
    assert_eq!(table(&base)["ice"]["effect"], json!({ "type": "freeze", "slow": 9, "ticks": 3 }));

    let snow = json!({ "id": "snow", "$base": "cold" });
    let said = game_with(properties.clone(), json!([cold, snow])).report().diagnostics;
    assert_eq!(
        Vec::from_iter(said.iter().map(|it| &*it.message)),
        ["missing field `effect.slow`", "missing field `weight`"]
    );
    assert_eq!(Content::layer("snow", &base, json!([snow])).faults(), ["incompatible-layer [0]"]);

    // An update that takes a value out of a base must not leave a zero in a mod's record.
    let full = json!([{ "id": "cold", "$abstract": true, "weight": 1, "effect": { "type": "freeze", "slow": 1 } }]);
    let layer = Content::layer("snow", &game_with(properties, full).revision(), json!([snow]));
    let message = refusal(&base, &[&layer]);
    assert!(message.contains("`item/snow.effect.slow`") && message.contains("`snow`"), "{message}");
}

#[test]
fn each_fault_is_reported_once_where_it_is_written() {
    let root = json!({ "id": "root", "price": 5, "stats": { "tags": ["a"] } });
    let cases = [
        (json!({ "$base": "rot" }), "unknown-reference [1][\"$base\"]", "did you mean `root`?"),
        (json!({ "$base": "kid" }), "inheritance-loop", "`kid` is its own base"),
        (json!({ "$base": "heir" }), "inheritance-loop", "`heir` to `kid`, and back to `heir`"),
        (json!({ "$base": ["root"] }), "wrong-type", "the key of one record"),
        (json!({ "$base": "root", "price": "much" }), "wrong-type [1].price", "an integer"),
        (
            json!({ "$base": "root", "price": { "$times": 1.5 } }),
            "out-of-range [1].price",
            "turns 5 into 7.5",
        ),
        (
            json!({ "$base": "root", "price": { "$add": 3_000_000_000u32 } }),
            "out-of-range [1].price",
            "must be from",
        ),
        (
            json!({ "$base": "root", "price": { "$append": [1] } }),
            "wrong-type",
            "`$append` changes a list",
        ),
        (
            json!({ "$base": "root", "price": { "$add": 1, "$tims": 2 } }),
            "unknown-field",
            "did you mean `$times`?",
        ),
        (
            json!({ "$base": "root", "stats": { "next": { "range": { "$add": 1 } } } }),
            "missing-field",
            "there is none",
        ),
        (
            json!({ "$base": "root", "stats": { "tags": { "$drop": ["b"] } } }),
            "unknown-reference",
            "has no `b` to drop",
        ),
        (
            json!({ "$abstract": true, "stats": { "ammo": "kid" } }),
            "unknown-reference [1].stats.ammo",
            "can only be a base",
        ),
    ];
    for (mut kid, fault, words) in cases {
        kid["id"] = "kid".into();
        let content = game(json!([root, kid, { "id": "heir", "$base": "kid" }]));
        let (faults, text) = (content.faults(), content.report().render(false));
        let (code, path) = fault.split_once(' ').unwrap_or((fault, ""));
        assert!(
            faults.len() == 1 && faults[0].starts_with(code) && text.contains(words),
            "{kid}: {text}"
        );
        assert!(path.contains('$') || faults[0].ends_with(path), "{kid}: {faults:?}");
    }
}

#[test]
fn a_layer_that_takes_a_descendant_out_of_range_is_refused_at_its_patch() {
    let properties = json!([{ "id": "weight", "type": "integer", "max": 100 }]);
    let items = json!([{ "id": "a", "weight": 10 }, { "id": "b", "$base": "a", "weight": { "$times": 5 } }]);
    let base = game_with(properties, items).revision();
    let heavier = |id, by: u32| {
        Content::layer(id, &base, json!([{ "id": "a", "$patch": true, "weight": { "$add": by } }]))
    };
    assert_eq!(heavier("lead", 11).faults(), ["incompatible-layer [0].weight"]);
    let message = refusal(&base, &[&heavier("one", 6), &heavier("two", 6)]);
    assert!(
        ["`two`", "`item/b.weight`", "22 into 110"].iter().all(|it| message.contains(it)),
        "{message}"
    );
}

#[test]
fn numbers_come_out_as_a_designer_would_work_them_out() {
    let properties = json!([
        { "id": "speed", "type": "number" }, { "id": "hits", "type": "integer", "bits": 8, "signed": false },
        { "id": "seed", "type": "integer", "bits": 64, "signed": false }, { "id": "bonus", "type": "integer", "optional": true },
    ]);
    let items = json!([
        { "id": "a", "speed": 1.1, "hits": 10, "seed": u64::MAX, "bonus": 1 },
        { "id": "b", "$base": "a", "speed": { "$times": 3 }, "hits": { "$times": 1.1, "$add": -4 }, "seed": { "$add": -1 }, "bonus": { "$add": 1 } },
        { "id": "c", "speed": 3.3, "hits": 7, "seed": u64::MAX - 1, "bonus": 2 },
    ]);
    let mut all = table(&game_with(properties, items).revision());
    all["b"]["id"] = "c".into();
    assert_eq!(all["b"], all["c"]);
}

#[test]
fn mods_that_adjust_one_value_both_count_and_do_not_conflict() {
    let properties = json!([
        { "id": "price", "type": "integer" },
        { "id": "tags", "type": "list", "items": { "type": "string" }, "unique": true },
        { "id": "slots", "type": "list", "items": { "type": "record", "of": "stats" }, "capacity": 2 },
    ]);
    let base = game_with(properties, json!([{ "id": "a", "price": 10, "tags": ["x"], "slots": [{ "note": "n" }, { "tags": ["t"] }] }])).revision();
    let patch = |id, mut change: Value| {
        (change["id"], change["$patch"]) = ("a".into(), true.into());
        Content::layer(id, &base, json!([change]))
    };
    let slots = json!({ "$drop": [{ "note": "n", "damage": 1 }], "$append": [{ "range": 4 }] });
    let one = patch(
        "one",
        json!({ "price": { "$add": 5 }, "tags": { "$append": ["y"] }, "slots": slots }),
    );
    let two = patch("two", json!({ "price": { "$times": 2 }, "tags": { "$append": ["y", "z"] } }));
    let both = base.mount([one.pack(), two.pack()]).unwrap();
    let a = &table(&both)["a"];
    assert_eq!(
        json!([a["price"], a["tags"], a["slots"][0]["tags"], a["slots"][1]["range"]]),
        json!([30, ["x", "y", "z"], ["t"], 4])
    );
    assert_eq!(both.conflicts(), []);

    let fixed = both.mount([patch("fixed", json!({ "price": 1 })).pack()]).unwrap();
    assert_eq!(Vec::from_iter(fixed.conflicts().iter().map(|it| it.loser)), ["one", "two"]);
    assert_eq!(
        patch("full", json!({ "slots": { "$append": [{}] } })).faults(),
        ["incompatible-layer [0].slots"]
    );
}

#[derive(Clone, Copy, Definition)]
#[precast(base = "copy-from")]
#[repr(C)]
struct Item {
    id: u32,
    price: u32,
}

#[test]
fn a_sheet_names_bases_by_the_key_that_the_schema_gives() {
    let content = Content::of(&Game::new("test").definition::<Item>(), json!([]));
    content.edit("precast.json", "{", r#"{ "definitions": { "item": ["i.csv"] },"#);
    content.write(
        "i.csv",
        "id,Copy from,$abstract,price\n1,,yes,10\n2,1,no,\n3,2,,\"{\"\"$add\"\": 1}\"\n4,,no,7\n",
    );
    let revision = content.revision();
    let items = revision.table::<Item>().iter().map(|(_, it)| (it.id, it.price));
    assert_eq!(Vec::from_iter(items), [(2, 10), (3, 11), (4, 7)]);

    let sheet = content.bytes();
    let records = json!([{ "id": 4, "price": 7 }, { "id": 3, "$base": 2, "price": { "$add": 1 } }, { "id": 2, "copy-from": 1 }, { "id": 1, "$abstract": true, "price": 10 }]);
    content.edit("precast.json", "i.csv", "i.json").write("i.json", records.to_string());
    assert_eq!(content.bytes(), sheet);
}

#[test]
fn records_of_several_shapes_inherit_their_variant() {
    let mut schema = schema();
    let variants = json!([{ "id": "gun", "properties": [{ "id": "clip", "type": "integer" }] }, { "id": "food" }]);
    (schema["definitions"][0]["tag"], schema["definitions"][0]["variants"]) =
        ("sort".into(), variants);
    let items = json!([
        { "id": "thing", "$abstract": true, "price": 3 },
        { "id": "pistol", "$base": "thing", "sort": "gun", "clip": 6 },
        { "id": "rifle", "$base": "pistol", "clip": { "$times": 5 } },
        { "id": "toy", "$base": "rifle", "sort": "food" },
    ]);
    let base = content(&schema, "item", &items).revision();
    let all = table(
        &Content::layer("mod", &base, json!([{ "id": "pistol", "$patch": true, "clip": 7 }]))
            .revision(),
    );
    assert_eq!(
        json!([
            all["rifle"]["sort"],
            all["rifle"]["clip"],
            all["toy"]["sort"],
            all["toy"]["price"]
        ]),
        json!(["gun", 35, "food", 3])
    );
    assert_eq!(
        Content::layer("mod", &base, json!([{ "id": "x", "$base": "thing" }])).faults(),
        ["missing-field [0]"]
    );
}

#[test]
fn explain_says_which_record_file_and_layer_gave_each_value() {
    let content = game(json!([]));
    let lines = Vec::from_iter(weapons().as_array().unwrap().iter().map(Value::to_string));
    content.write("items.json", format!("[\n{}\n]", lines.join(",\n")));
    let dear = json!([{ "id": "weapon", "$patch": true, "price": 20 }]);
    std::fs::write(
        content.outside("dear"),
        Content::layer("dear", &content.revision(), dear).bytes(),
    )
    .unwrap();
    let text = run_ok(&content, "tool explain item/great-axe content dear").stdout;
    let said = |start: &str| {
        let line = text.lines().find(|line| line.trim_start().starts_with(start)).expect(&text);
        line.rsplit("  ").next().unwrap()
    };
    assert_eq!(said("id = "), "test (items.json:2)");
    assert_eq!(
        said("price = 59"),
        "test (items.json:2), from weapon in dear, over weapon in test (items.json:3)"
    );
    assert_eq!(said("stats.damage = 4"), "weapon in test (items.json:3)");
    assert_eq!(said("effect.ticks = 1"), "axe in test (items.json:4)");
    let of_abstract = run_ok(&content, "tool explain item/weapon content --format json").json();
    assert_eq!(of_abstract["fields"][1]["history"][0]["line"], 3);
}

#[test]
fn a_long_line_of_bases_compiles_and_a_vast_inheritance_is_refused() {
    let heir = |n: u32, base: u32| json!({ "id": format!("r{n}"), "$base": format!("r{base}"), "price": { "$add": 1 } });
    let line = (1..3000).map(|n| heir(n, n - 1)).chain([json!({ "id": "r0" })]);
    assert_eq!(table(&game(line.collect()).revision())["r2999"]["price"], 3000);

    let vast = (1..3000)
        .map(|n| heir(n, 0))
        .chain([json!({ "id": "r0", "stats": { "note": "x".repeat(60_000) } })]);
    let report =
        game(vast.collect()).compiler().limit(Limit::Expansion, 1 << 20).compile().unwrap().report;
    assert!(
        report.errors == 1 && report.render(false).contains("with inheritance"),
        "{}",
        report.render(false)
    );
}

/// Merges JSON as the manual says that a patch does.
fn merged(beneath: &Value, given: &Value) -> Value {
    let Some(members) = given.as_object() else { return given.clone() };
    if let Some(number) = beneath.as_i64() {
        return json!(number * given["$times"].as_i64().unwrap() + given["$add"].as_i64().unwrap());
    } else if let Some(items) = beneath.as_array() {
        let kept = items.iter().filter(|item| **item != given["$drop"][0]);
        return kept.chain([&given["$append"][0]]).cloned().collect();
    }
    let mut result = beneath.as_object().cloned().unwrap_or_default();
    result.retain(|key, _| given["$drop"][0] != **key);
    for (key, value) in members.iter().filter(|(key, _)| !key.starts_with('$')) {
        result.insert(key.clone(), merged(result.get(key).unwrap_or(&Value::Null), value));
    }
    result.into()
}

fn random_change(rng: &mut Rng, id: u32) -> Value {
    let mut word = || ["a", "b", "c"][rng.below(3) as usize];
    let words = [word(), word(), word(), word()];
    let mut number = || match rng.below(2) {
        0 => json!(rng.below(9)),
        _ => json!({ "$times": rng.below(3), "$add": rng.below(5) }),
    };
    let (price, damage) = (number(), number());
    let mut change = json!({
        "price": price, "stats": { "damage": damage, "tags": { "$drop": [words[0]], "$append": [words[1]] } },
        "title": { "$drop": [words[2]], words[3]: id.to_string() },
    });
    change.as_object_mut().unwrap().retain(|_, _| rng.below(3) > 0);
    change["id"] = format!("r{id}").into();
    change
}

#[test]
fn random_families_and_mods_give_what_merging_the_json_does() {
    let mut rng = Rng::new(7);
    for _ in 0..12 {
        let root = json!({ "id": "r0", "price": 2, "stats": { "damage": 3, "tags": ["a", "b"] }, "title": { "a": "x" } });
        let bases = Vec::from_iter((0..8).map(|id: u32| rng.below(id.max(1)) as usize));
        let mut records = vec![root];
        for id in 1..8 {
            let mut record = random_change(&mut rng, id);
            (record["$base"], record["$abstract"]) =
                (format!("r{}", bases[id as usize]).into(), (id % 3 == 1).into());
            records.push(record);
        }
        let base = game(json!(records[..6])).revision();
        let mut patches = |ids: std::ops::Range<u32>| {
            let ids = Vec::from_iter(ids.filter(|_| rng.below(2) == 0));
            Vec::from_iter(ids.into_iter().map(|id| {
                let mut patch = random_change(&mut rng, id);
                patch["$patch"] = true.into();
                patch
            }))
        };
        let (first, second) = (patches(0..6), patches(0..8));
        let lower =
            Content::layer("lower", &base, json!([&first, &records[6..]].concat())).revision();
        let mounted = Content::layer("upper", &lower, json!(second)).revision();

        let mut whole: Vec<Value> = Vec::new();
        for (record, &base) in records.iter().zip(&bases) {
            let own = first.iter().chain(&second).filter(|patch| patch["id"] == record["id"]);
            whole.push(
                own.fold(merged(whole.get(base).unwrap_or(&Value::Null), record), |it, patch| {
                    merged(&it, patch)
                }),
            );
        }
        let concrete = whole.into_iter().enumerate().filter(|(id, _)| id % 3 != 1).map(|it| it.1);
        assert_eq!(table(&mounted), table(&game(concrete.collect()).revision()));
    }
}

#[test]
fn a_forged_family_is_refused_or_can_be_read() {
    let base = game(weapons()).revision();
    let records = json!([
        { "id": "weapon", "$patch": true, "stats": { "tags": { "$append": ["old"] } } },
        { "id": "blade", "$abstract": true, "$base": "axe", "price": { "$times": 2 }, "title": { "$drop": ["de"] } },
        { "id": "sword", "$base": "blade", "modes": { "cut": { "tags": ["x"] } } },
    ]);
    forgeries(&base, &Content::layer("swords", &base, records));
}

#[test]
fn a_mod_may_replace_what_a_descendant_can_no_longer_make_of_its_base() {
    let base = game(weapons()).revision();
    let changes = |own: Value| {
        let axe = json!({ "id": "axe", "$patch": true, "effect": null, "price": 0 });
        Content::layer("mod", &base, json!([axe, own]))
    };
    let mended = changes(
        json!({ "id": "great-axe", "$patch": true, "effect": { "$replace": { "type": "burn" } }, "price": 5 }),
    );
    let axe = &table(&mended.revision())["great-axe"];
    assert_eq!([&axe["price"], &axe["effect"]["heat"]], [5, 1]);
    assert!(!changes(json!({ "id": "great-axe", "$patch": true, "price": 5 })).report().ok);
}

#[test]
fn a_layer_follows_an_abstract_record_that_is_renamed() {
    let items = json!([{ "id": "weapon", "$patch": true, "price": 20 }, { "id": "pike", "$base": "weapon" }]);
    let layer = Content::layer("mod", &game(weapons()).revision(), items);
    let update = game(weapons());
    update.write("items.json", update.read("items.json").replace("weapon", "arms"));
    update.edit("precast.json", "{", r#"{ "renames": { "item": { "weapon": "arms" } },"#);
    let all = table(&update.revision().mount([layer.pack()]).unwrap());
    assert_eq!([&all["pike"]["price"], &all["axe"]["price"]], [20, 20]);
}

#[test]
fn a_layer_that_drops_a_reference_does_not_need_its_record() {
    let parts = json!([{ "id": "parts", "type": "list", "items": { "type": "definition", "of": "item" }, "default": [] }]);
    let kit = |names: &[&str]| {
        let items = names
            .iter()
            .map(|id| json!({ "id": id }))
            .chain([json!({ "id": "kit", "parts": names })]);
        game_with(parts.clone(), items.collect()).revision()
    };
    let base = kit(&["axe", "bow"]);
    let drop = json!({ "id": "kit", "$patch": true, "parts": { "$drop": ["axe"] } });
    let removes = Content::layer("removes", &base, json!([drop, { "id": "axe", "$remove": true }]));
    let drops = Content::layer("drops", &base, json!([drop]));
    let left = |base: &Revision, layers: &[&Content]| {
        table(&base.mount(layers.iter().map(|it| it.pack())).unwrap())["kit"]["parts"].take()
    };
    assert_eq!(left(&base, &[&removes, &drops]), json!(["bow"]));
    assert_eq!(left(&kit(&["bow"]), &[&drops]), json!(["bow"]));
    assert_eq!(left(&kit(&["awl", "axe"]), &[&drops]), json!(["awl"]));
}

#[test]
fn a_header_in_any_case_tells_a_base_from_a_property_of_that_name() {
    let number = |id| json!({ "id": id, "type": "integer" });
    let content = game_with(json!([number("base"), number("patch")]), json!([]));
    content
        .edit("precast.json", "items.json", "items.csv")
        .write("items.csv", "ID,Base,Patch,$BASE\naxe,4,1,\npick,,2,axe\n");
    assert_eq!(table(&content.revision())["pick"], json!({ "id": "pick", "base": 4, "patch": 2 }));
}
