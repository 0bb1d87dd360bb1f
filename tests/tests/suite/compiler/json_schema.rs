//! The exported JSON Schemas, judged by an independent validator.

use precast_build::Code;
use precast_tests::{ARENA, Content};
use serde_json::{Value, json};

use super::pointers;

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
    let mut all = Vec::new();
    let mut variants = Vec::new();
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
        let mut schemas = boon::Schemas::new();
        let mut compiler = boon::Compiler::new();
        let (name, text) =
            exported.iter().find(|schema| schema.0 == format!("{name}.schema.json")).unwrap();
        compiler.add_resource(name, serde_json::from_str(text).unwrap()).unwrap();
        let schema = compiler.compile(name, &mut schemas).unwrap();

        let whole: Value = serde_json::from_str(&content.read(file)).unwrap();
        schemas.validate(&whole, schema).unwrap();
        let mut refused = 0;
        for variant in variants(&whole) {
            let valid = schemas.validate(&variant, schema).is_ok();
            let report = content.write(file, variant.to_string()).report();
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

fn schema_with_pattern(pattern: &str) -> Value {
    let properties = json!([
        { "id": "id", "type": "integer" },
        { "id": "code", "type": "string", "pattern": pattern },
    ]);
    let table = json!({ "id": "item", "key": "id", "properties": properties });
    let schema = json!({ "version": 1, "id": "test", "definitions": [table] });
    let content = Content::written(&schema.to_string(), json!([]));
    let model = content.compiler().model().unwrap().1.unwrap();
    let exported = precast_build::json_schemas(&model);
    let (_, text) = exported.iter().find(|(name, _)| name.starts_with("table.")).unwrap();
    serde_json::from_str::<Value>(text).unwrap()["else"]["else"]["properties"]["code"].take()
}

#[test]
fn a_pattern_is_exported_as_ecma_262() {
    for (written, exported) in [
        ("^[a-z]+$", "^[a-z]+$"),
        ("(?i)^ab[c-e]$", "^[Aa][Bb][C-Ec-e]$"),
        ("(?i:a)b|(?P<n>c(?i)d|e)f", "(?:[Aa])b|(?:c[Dd]|[Ee])f"),
        ("^[[:alpha:]]+[^[:digit:]]", "^[A-Za-z]+[^0-9]"),
        (r"\A\#\-\.\z", r"^#-\.$"),
        (r"a.(?s).\s", r"a[^\n][\s\S][\x09-\x0D ]"),
        ("(?x) a b # note", "ab"),
        (r"[]a-]}a**^?", r"[\-\]a]\}(?:a*)*(?:^)?"),
        (r"\x{1F600}\U000000e9", "\u{1f600}\u{e9}"),
        (r"(?m)^\<a\>$", r"(?:^|(?<=\n))\b(?=\w)a\b(?!\w)(?=\n|$)"),
    ] {
        assert_eq!(schema_with_pattern(written)["pattern"], exported, "{written}");
    }
}

/// The validator's regular expressions have no look-around, so patterns that would need it are not tried.
#[test]
fn the_validator_and_the_compiler_agree_on_random_patterns() {
    let parts = r"a B k é ^ $ \A \z . * +? {1,2} | ( ) (?i) (?-i) (?s) (?R) (?i: \d \S \s \W \- \x41 [a-c] [^a] [^\W_] [[:upper:]] [[:^lower:]] [\s\S]";
    let parts = Vec::from_iter(parts.split(' '));
    let letters =
        ['a', 'A', 'b', 'B', 'K', '\u{212a}', 'é', 'É', '7', '_', '-', '\n', '\r', '\u{a0}'];
    let mut rng = precast::Rng::new(1);
    let mut below = |count: usize| rng.between(0.0, count as f32) as usize % count;
    let mut outcomes = [0; 2];
    for _ in 0..400 {
        let pattern = String::from_iter((0..1 + below(5)).map(|_| parts[below(parts.len())]));
        let Ok(compiled) = regex_lite::Regex::new(&pattern) else { continue };
        let exported = schema_with_pattern(&pattern);
        let mut schemas = boon::Schemas::new();
        let mut compiler = boon::Compiler::new();
        compiler.add_resource("code.json", exported.clone()).unwrap();
        let schema = compiler.compile("code.json", &mut schemas).unwrap();
        for _ in 0..30 {
            let text = String::from_iter((0..below(4)).map(|_| letters[below(letters.len())]));
            let is_valid = schemas.validate(&json!(text), schema).is_ok();
            // A pattern that cannot be rewritten is left to the compiler.
            let expected = compiled.is_match(&text) || exported["pattern"].is_null();
            assert_eq!(is_valid, expected, "{pattern} as {exported} on {text:?}");
            outcomes[usize::from(is_valid)] += 1;
        }
    }
    assert!(outcomes.iter().all(|&count| count > 1000), "{outcomes:?}");
}
