//! Mounting a layer after the base game has renamed or removed part of its schema.

use precast_tests::{Content, dump};
use serde_json::{Value, json};

use super::support::{armoury, axe, base, content, items, patch, schema};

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
