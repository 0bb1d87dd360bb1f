//! Random content keeps its values through a pack, and through the canonical writer.

use precast::Revision;
use precast_tests::{Content, dump, level, workshop};
use proptest::prelude::*;
use proptest::{collection, num, option};
use serde_json::{Value, json};

const ROBOTS: usize = 4;

fn finite() -> impl Strategy<Value = f32> {
    num::f32::NORMAL
        | num::f32::SUBNORMAL
        | num::f32::ZERO
        | num::f32::POSITIVE
        | num::f32::NEGATIVE
}

fn title() -> impl Strategy<Value = Value> {
    collection::btree_map("(?s).{0,4}", "(?s).{0,20}", 1..3).prop_map(|title| json!(title))
}

fn program() -> impl Strategy<Value = Value> {
    let leaf = prop_oneof![
        Just(json!({ "do": "stop" })),
        (any::<i16>(), any::<i16>()).prop_map(
            |(a, b)| json!({ "do": "wait", "ticks": { "low": a.min(b), "high": a.max(b) } })
        ),
        (any::<bool>(), num::f64::NORMAL | num::f64::NEGATIVE | num::f64::POSITIVE).prop_map(
            |(quickly, degrees)| json!({ "do": "turn", "quickly": quickly, "degrees": degrees })
        ),
        "(?s).{1,12}".prop_map(|words| json!({ "do": "say", "words": words })),
    ];
    let action = leaf.prop_recursive(4, 12, 3, |action| {
        prop_oneof![
            (1..10, collection::vec(action.clone(), 0..3))
                .prop_map(|(count, body)| json!({ "do": "repeat", "count": count, "body": body })),
            action.prop_map(|action| json!({ "do": "undo", "action": action })),
        ]
    });
    collection::vec(action, 0..3).prop_map(Value::from)
}

/// A robot's components, with every field written out.
fn robot() -> impl Strategy<Value = Value> {
    let chassis = (title(), 0.0..100f32, program(), option::of(0..ROBOTS));
    let papers =
        (collection::vec(any::<u16>(), 0..=3), option::of(any::<u128>()), option::of(Just("yard")));
    ([finite(), finite(), finite()], chassis, papers).prop_map(|(position, (title, weight, program, friend), (stamps, serial, home))| {
        let friend = friend.map(|n| format!("r{n}"));
        let serial = serial.map(|bits| precast::Uuid::from_u128(bits).to_string());
        json!({
            "place": { "rotation": [0, 0, 0, 1], "position": position },
            "robot": { "model": null, "title": title, "weight": weight, "program": program, "friend": friend },
            "papers": { "home": home, "pin": [[0, 9], [3, 4]], "stamps": stamps, "serial": serial },
        })
    })
}

fn item() -> impl Strategy<Value = Value> {
    (title(), any::<u64>(), any::<bool>(), option::of("[A-Z]{1,7}")).prop_map(|(title, price, fragile, code)| {
        json!({ "id": "cog", "title": title, "price": price, "weight": 1, "rarity": "common", "fragile": fragile, "code": code, "parts": [], "icon": "shine" })
    })
}

/// Whether a value came back: a float to the bit, in the width of its field.
fn same(wrote: &Value, read: &Value, key: &str) -> bool {
    match (wrote, read) {
        (Value::Number(a), Value::Number(b)) if a.is_f64() && key == "degrees" => {
            a.as_f64() == b.as_f64()
        }
        (Value::Number(a), Value::Number(b)) if a.is_f64() => [a, b]
            .map(|n| (n.as_f64().unwrap() as f32).to_bits())
            .windows(2)
            .all(|bits| bits[0] == bits[1]),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b, key))
        }
        (Value::Object(a), Value::Object(b)) => {
            a.len() == b.len()
                && a.iter().all(|(key, a)| b.get(key).is_some_and(|b| same(a, b, key)))
        }
        _ => wrote == read,
    }
}

proptest! {
    #![proptest_config(crate::support::seeded(48))]

    #[test]
    fn values_survive_the_pack_and_the_writer(robots in collection::vec(robot(), ROBOTS), item in item(), seed: u64) {
        let entities = robots.iter().enumerate().rev().map(|(n, robot)| {
            json!({ "id": format!("r{n}"), "kind": "robot", "transform": robot["place"], "properties": robot["robot"], "components": { "papers": robot["papers"] } })
        });
        let content = Content::workshop();
        let mut floor = level("floor", entities.collect());
        floor["seed"] = seed.to_string().into();
        let pack = content.write("levels/floor.json", floor.to_string()).write("items.json", item.to_string()).bytes();

        let revision = Revision::new(&workshop::game(), precast::Pack::from_bytes(pack.clone()).unwrap()).unwrap();
        let dumped = dump(&revision);
        prop_assert_eq!(&dumped["levels"]["floor"]["seed"], &json!(seed));
        prop_assert!(same(&item, &dumped["definitions"]["item"]["cog"], ""));
        for (n, robot) in robots.iter().enumerate() {
            let read = &dumped["levels"]["floor"]["entities"][n]["components"];
            prop_assert!(same(robot, read, ""), "{robot} came back as {read}");
        }
        prop_assert_eq!(content.format(), ["items.json", "levels/floor.json"]);
        prop_assert!(content.bytes() == pack && content.format().is_empty());
    }
}

#[test]
fn changing_one_value_changes_one_line() {
    let content = Content::workshop();
    let before = content.read("levels/floor.json");
    let mut floor: Value = serde_json::from_str(&before).unwrap();
    floor["entities"][2]["transform"]["position"][1] = json!(1.1);
    content.write("levels/floor.json", floor.to_string()).format();
    let after = content.read("levels/floor.json");
    let changed: Vec<_> = before
        .lines()
        .zip(after.lines())
        .filter(|(old, new)| old != new)
        .map(|(_, new)| new.trim())
        .collect();
    assert_eq!(
        (changed, after.lines().count()),
        (vec![r#""position": [-1, 1.1, 0]"#], before.lines().count())
    );
}
