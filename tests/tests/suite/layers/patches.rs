//! Patches, which merge into a record member by member.

use precast::Revision;
use precast::prelude::*;
use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::support::{armoury, axe, base, content, forgeries, items, mount, patch, schema};
use crate::support::run_ok;

fn conflicts(revision: &Revision) -> Vec<String> {
    let conflicts = revision.conflicts().into_iter();
    conflicts.map(|it| format!("{} {}>{}", it.subject, it.winner, it.loser)).collect()
}

/// The dump of the axe if these edits are made in the base's own source. A patch must give the same.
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
    let explained = run_ok(&content, "tool explain item/axe content one two --format json").json();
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
    forgeries(&base, &armoury(&base));
}
