//! The exported JSON Schemas, judged by an independent validator.

use precast_build::Code;
use precast_tests::{ARENA, Content};
use serde_json::{Value, json};

use crate::faults::pointers;

/// The faults that a JSON Schema cannot see, since they need other files, other values or the game's code.
fn needs_the_compiler(found: &precast_build::Diagnostic) -> bool {
    use Code::{
        DuplicateId, GameRule, IncompatibleReference, MissingAsset, MissingFile, UnknownReference,
    };
    matches!(
        found.code,
        UnknownReference
            | IncompatibleReference
            | MissingAsset
            | MissingFile
            | DuplicateId
            | GameRule
    ) || ["the bounds have no", "`high` must be", "precast.json leads"]
        .iter()
        .any(|words| found.message.contains(words))
}

/// Each value replaced in turn, each member removed, and each object given a stray key.
fn variants(whole: &Value) -> Vec<Value> {
    let (mut all, mut variants) = (Vec::new(), Vec::new());
    pointers(whole, "", &mut all);
    for pointer in all {
        let old = whole.pointer(&pointer).unwrap();
        let mut replacements = vec![Value::Null];
        match old {
            Value::Number(_) => {
                replacements.extend([json!(-1), json!(0.5), json!(1e39), json!("7")])
            }
            Value::String(_) => replacements.extend([json!(""), json!("Not An Id"), json!(7)]),
            Value::Array(items) => {
                replacements.extend([json!([]), json!([&items[..], &items[..]].concat())])
            }
            Value::Object(members) => {
                let without = |key: &String| {
                    members
                        .iter()
                        .filter(|member| member.0 != key)
                        .map(|(key, value)| (key.clone(), value.clone()))
                        .collect()
                };
                replacements.extend(members.keys().map(|key| Value::Object(without(key))));
                replacements.push(
                    members.clone().into_iter().chain([("a stray".into(), json!(7))]).collect(),
                );
            }
            _ => {}
        }
        variants.extend(replacements.into_iter().map(|replacement| {
            let mut variant = whole.clone();
            *variant.pointer_mut(&pointer).unwrap() = replacement;
            variant
        }));
    }
    variants
}

fn agrees(content: &Content, files: &[(&str, &str)]) {
    let exported = precast_build::json_schemas(&content.compiler().model().unwrap().1.unwrap());
    for &(file, name) in files {
        let (mut schemas, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
        let (name, text) =
            exported.iter().find(|schema| schema.0 == format!("{name}.schema.json")).unwrap();
        compiler.add_resource(name, serde_json::from_str(text).unwrap()).unwrap();
        let schema = compiler.compile(name, &mut schemas).unwrap();

        let whole: Value = serde_json::from_str(&content.read(file)).unwrap();
        schemas.validate(&whole, schema).unwrap();
        let mut refused = 0;
        for variant in variants(&whole) {
            let (valid, report) = (
                schemas.validate(&variant, schema).is_ok(),
                content.write(file, variant.to_string()).report(),
            );
            assert!(valid || !report.ok, "the schema alone refuses {variant}");
            assert!(
                !valid || report.diagnostics.iter().all(needs_the_compiler),
                "the schema accepts what gives\n{}",
                report.render(false)
            );
            refused += usize::from(!valid);
        }
        assert!(refused > 10, "{file}");
        content.write(file, whole.to_string());
    }
}

#[test]
fn the_validator_and_the_compiler_agree_on_a_level_of_every_type() {
    agrees(&Content::workshop(), &[("levels/floor.json", "level")]);
}

#[test]
fn the_validator_and_the_compiler_agree_on_the_other_files() {
    agrees(&Content::workshop(), &[("items.json", "table.item"), ("assets.json", "assets")]);
    agrees(
        &Content::copy_of(ARENA, None),
        &[("levels/first-room.json", "level"), ("precast.json", "precast")],
    );
}

#[test]
fn the_validator_and_the_compiler_agree_on_a_far_link() {
    let lever = json!({ "pulls": 1, "beyond": "main/one" });
    let one = json!({ "id": "one", "kind": "switch", "transform": { "position": [0, 0] }, "components": { "lever": lever } });
    agrees(
        &Content::of(&precast_tests::rooms::game(), json!([one])),
        &[("levels/main.json", "level")],
    );
}
