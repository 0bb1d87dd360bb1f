//! `init`, on files of data.

#[rustfmt::skip]
#[allow(dead_code)]
#[path = "../../../fixtures/sheets/inferred.rs"]
mod inferred;

use precast::Rng;
use precast_tests::Content;
use serde_json::{Value, json};

use crate::support::{run, run_ok};

fn tables(content: &Content) -> Value {
    run_ok(content, "tool dump content").json()["definitions"].take()
}

fn inferred(file: &str, text: impl AsRef<[u8]>) -> Value {
    let content = Content::empty();
    content.write(file, text);
    run_ok(&content, &format!("tool init content --from {file}"));
    tables(&content)
}

/// What a value says, where `null` and a member that is left out are the same, and so are `1` and `1.0`.
fn meaning(value: &Value) -> Value {
    match value {
        Value::Object(members) => members
            .iter()
            .filter(|it| !it.1.is_null())
            .map(|(key, it)| (key, meaning(it)))
            .collect(),
        Value::Array(items) => items.iter().map(meaning).collect(),
        Value::Number(number) if number.as_f64().is_some_and(|it| it.abs() < 1e15) => {
            number.as_f64().into()
        }
        other => other.clone(),
    }
}

fn random(rng: &mut Rng, depth: u32) -> Value {
    let plain = json!([
        null,
        true,
        1,
        -7,
        0.5,
        0.1234567890123,
        16_777_217,
        u64::MAX,
        i64::MIN,
        1e300,
        "",
        "wolf"
    ]);
    let key = |rng: &mut Rng| {
        *rng.pick(
            &["a", "b", "c", "type", "Max HP", "7", "$ref", ""]
                [..4 + 4 * usize::from(rng.clone().chance(0.1))],
        )
        .unwrap()
    };
    match rng.below(if depth == 0 { 1 } else { 4 }) {
        0 => rng.pick(plain.as_array().unwrap()).unwrap().clone(),
        1 => (0..rng.below(3)).map(|_| random(rng, depth - 1)).collect(),
        _ => (0..rng.below(3)).map(|_| (key(rng), random(rng, depth - 1))).collect(),
    }
}

#[test]
fn no_value_is_lost_or_rounded() {
    let rng = &mut Rng::new(9);
    for round in 0..60 {
        let records = Value::from_iter(
            (0..1 + round % 12).map(|_| json!({ "no": 1.5, "it": random(rng, 1 + round % 4) })),
        );
        let content = Content::empty();
        content.write("unit.json", records.to_string()).init(&["unit.json"]);
        let rows = super::dumped(&content.revision());
        let rows = Value::from_iter((0..=round % 12).map(|row| rows[row.to_string()].clone()));
        assert_eq!(meaning(&rows), meaning(&records));
    }
    let deep = (0..45).fold(json!(1), |inner, _| json!({ "in": inner }));
    assert_eq!(inferred("deep.json", json!([deep]).to_string())["deep"]["0"], deep);
}

#[test]
fn the_tables_of_a_file_are_found_however_it_holds_them() {
    let (wolf, bat) = (json!({ "hp": 3, "name": "Wolf" }), json!({ "hp": 3, "name": "Bat" }));
    let by_name = json!({ "Bat": bat, "Wolf": wolf });
    for (file, wanted) in [
        (json!([wolf, bat]), json!({ "u": by_name })),
        (
            json!({ "$schema": "x", "all": [wolf, bat], "version": 2 }),
            json!({ "u": by_name, "u-version": { "u": { "id": "u", "value": 2 } } }),
        ),
        (
            json!({ "units": [wolf], "maps": [{ "id": 4 }] }),
            json!({ "u-units": { "Wolf": wolf }, "u-maps": { "4": { "id": 4 } } }),
        ),
        (
            json!({ "w": { "id": 1 }, "b": { "id": 1 } }),
            json!({ "u": { "w": { "key": "w", "id": 1 }, "b": { "key": "b", "id": 1 } } }),
        ),
        (json!({ "w": { "id": "w" } }), json!({ "u": { "w": { "id": "w" } } })),
        (
            json!({ "pike": 12, "axe": 3 }),
            json!({ "u": { "pike": { "id": "pike", "value": 12 }, "axe": { "id": "axe", "value": 3 } } }),
        ),
        (json!({ "$schema": "x", "name": "Wolf", "hp": 3 }), json!({ "u": { "0": wolf } })),
        (json!([1, "a"]), json!({ "u": { "u": { "id": "u", "value": [1, "a"] } } })),
        (json!([wolf, wolf]), json!({ "u": { "0": wolf, "1": wolf } })),
        (json!([]), json!({ "u": {} })),
    ] {
        assert_eq!(inferred("u.json", format!("// units\n{file}")), wanted, "{file}");
    }
}

#[test]
fn a_column_is_text_unless_all_of_it_is_something_else() {
    let csv = "Units;;;;;;;;\n\nCode;Max HP;stats.speed;Gold;Flies;Ground;Drops;Unused;# why\n007;3;1,5;1,200;yes;sand;a|b;;x\n8;;;5;NO;sand;c;;\n";
    assert_eq!(
        inferred("u.csv", csv)["u"],
        json!({
            "007": { "code": "007", "max_hp": 3, "stats": { "speed": 1.5 }, "gold": "1,200", "flies": true, "ground": "sand", "drops": ["a", "b"], "unused": null },
            "8": { "code": "8", "max_hp": null, "stats": null, "gold": "5", "flies": false, "ground": "sand", "drops": ["c"], "unused": null },
        })
    );
    assert_eq!(
        inferred("u.csv", "HP,hp,%,a,a.b\n1,2,3,4,5")["u"]["1"],
        json!({ "HP": 1, "hp": 2, "%": 3, "a": 4, "a.b": 5 })
    );
}

#[test]
fn what_a_sheet_leaves_open_stays_text_or_is_pointed_out() {
    let csv = "id,Sp. Atk,$ cost,rgb,pair,hex,says\na,1,2,\"255,128,255\",\"1,2\",1e5,Hi | there";
    assert_eq!(
        inferred("u.csv", csv)["u"]["a"],
        json!({ "id": "a", "sp_atk": 1, "cost": 2, "rgb": "255,128,255", "pair": "1,2", "hex": "1e5", "says": "Hi | there" })
    );
    let tips = inferred("u.csv", "tip\nRest often\nFire hurts; water heals");
    assert_eq!(tips["u"].as_object().unwrap().len(), 2);

    let content = Content::empty();
    content.write("u.csv", "Units\nid,hp,#\na,1,2");
    let said = run_ok(&content, "tool init content --from u.csv").stderr;
    assert!(said.contains("taken for a title") && said.contains("taken for a note"), "{said}");
}

#[test]
fn a_doubtful_type_or_key_is_pointed_out() {
    for (csv, warning) in [
        ("id,cost\na,5\nb,\"1,200\"", "`cost` is taken for text, since `1,200`"),
        ("id,cost\na,$5.00", "`cost` is taken for text, since `$5.00`"),
        ("id,rate,cost\na,\"1,5\",1.200\nb,2,300", "`cost` is taken for text, since `1.200`"),
        ("enemy,count\norc,1\nbat,2", "`enemy` is taken for the key"),
        ("id,hp\na,1\na,1", "`id` is not taken for the key"),
    ] {
        let content = Content::empty();
        let said = run_ok(content.write("u.csv", csv), "tool init content --from u.csv").stderr;
        assert!(said.contains(warning), "{said}");
    }
}

#[test]
fn a_sheet_may_have_bases_and_notes_before_it_has_a_schema() {
    let csv =
        "id,$base,$abstract,hp\nbeast,,yes,10\n# Wild ones\nwolf,beast,,\"{\"\"$times\"\": 2}\"";
    assert_eq!(inferred("u.csv", csv)["u"], json!({ "wolf": { "id": "wolf", "hp": 20 } }));
}

#[test]
fn what_no_schema_can_hold_is_refused_before_anything_is_written() {
    let workbook = include_bytes!("../../../fixtures/sheets/units.xlsx");
    for (file, bytes, cause) in [
        ("u.json", &br#"[{ "$type": 1 }]"#[..], "`$type` cannot be the id of a property"),
        ("u.json", br#"[{ "a": 1, "a": 2 }]"#, "appears twice"),
        ("u.json", b"[123456789012345678901234]", "no type can hold"),
        ("u.csv", b"a,,b\n1,2,3", "cell B2: this column has no header"),
        ("u.csv", b"id,hp\na,1\nb,2\n,3", "row 4: this row holds the totals"),
        ("u.xlsx", workbook, "cell B2 of sheet `Broken`: its formula has failed"),
        ("u.yaml", b"a: 1", "YAML"),
    ] {
        let content = Content::empty();
        let ran = run(content.write(file, bytes), &format!("tool init content --from {file}"));
        assert!(ran.status == 1 && ran.stderr.contains(cause), "{}", ran.stderr);
        assert!(!content.root().join("schema.json").exists());
    }
}

#[test]
fn the_rust_types_give_the_same_pack() {
    let units = json!([
        { "name": "wolf", "type": true, "Max HP": 3_000_000_000u64, "hits": 2, "aura": ["chill", 3], "loot": [{ "odds": 0.5 }], "2nd": { "1": "a" } },
        { "name": "hydra", "type": false, "Max HP": 1, "hits": "per head", "aura": ["burn", 1], "loot": [] },
    ]);
    let content = Content::empty();
    content.write("unit.json", units.to_string()).write("list.csv", "count,boss\n3,no\n3,yes");
    run_ok(&content, "tool init content --from unit.json list.csv --rust tables.rs");
    let written = std::fs::read_to_string(content.outside("tables.rs")).unwrap();
    assert_eq!(written, include_str!("../../../fixtures/sheets/inferred.rs"));
    let typed = content.compiler().game(inferred::game().model().unwrap(), "").compile().unwrap();
    assert_eq!(typed.report.render(false), "");
    assert!(typed.pack == Some(content.bytes()));
}
