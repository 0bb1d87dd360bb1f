//! Values of several types, tuples, and tables of records of several shapes.

use precast::prelude::*;
use precast::{Save, Tagged};
use precast_tests::Content;
use serde_json::{Value, json};

use super::{dumped, project, said};
use crate::support::run_ok;

fn bestiary(file: &str) -> Content {
    let aura = json!({ "id": "aura", "tuple": true, "properties": [
        { "id": "name", "type": "string" },
        { "id": "power", "type": "integer", "default": 1 },
    ] });
    let hits = json!([
        { "type": "integer", "max": 9 },
        { "type": "number" },
        { "type": "string", "pattern": "^[0-9]+d[0-9]+$" },
        { "type": "definition", "of": "unit" },
        { "type": "list", "items": { "type": "string" }, "max_items": 1 },
        { "type": "record", "of": "aura" },
    ]);
    let table = json!({ "key": "id", "tag": "type",
        "properties": [{ "id": "id", "type": "string" }, { "id": "size", "type": "integer", "default": 1 }],
        "variants": [
            { "id": "beast", "properties": [
                { "id": "hits", "type": "either", "of": hits, "default": 1 },
                { "id": "aura", "type": "record", "of": "aura", "default": ["calm"] },
            ] },
            { "id": "plant", "properties": [{ "id": "hits", "type": "string", "optional": true }] },
        ],
    });
    project(json!([aura]), table, file.into())
}

fn beasts() -> Value {
    let beast = |id, hits: Value| json!({ "id": id, "size": 1, "type": "beast", "hits": hits, "aura": ["chill", 3] });
    json!([
        beast("a", json!(2)), beast("b", json!(10)), beast("c", json!(0.5)), beast("d", json!("2d6")), beast("e", json!("a")),
        beast("f", json!(["bite"])), beast("g", json!(["burn", 4])),
        { "id": "h", "size": 2, "type": "plant", "hits": "7" },
        { "id": "i", "size": 2, "type": "plant", "hits": null },
    ])
}

#[test]
fn each_value_is_dumped_as_it_was_written_and_survives_fmt_and_csv() {
    let content = bestiary("u.json");
    let pack = content.write("u.json", beasts().to_string()).bytes();
    assert_eq!(
        Value::from_iter(dumped(&content.revision()).as_object().unwrap().values().cloned()),
        beasts()
    );
    run_ok(&content, "tool fmt content");
    assert!(content.bytes() == pack);
    let csv = run_ok(&content, "tool dump content --format csv").stdout;
    assert!(csv.starts_with("id,size,type,hits,aura\na,1,beast,2,chill|3\n"), "{csv}");
    assert!(bestiary("u.csv").write("u.csv", csv).bytes() == pack);

    let schemas = precast_build::json_schemas(content.revision().model());
    let schema = &schemas.iter().find(|it| it.0 == "table.unit.schema.json").unwrap().1;
    let (mut all, mut compiler) = (boon::Schemas::new(), boon::Compiler::new());
    compiler.add_resource("unit.json", serde_json::from_str(schema).unwrap()).unwrap();
    let schema = compiler.compile("unit.json", &mut all).unwrap();
    all.validate(&beasts(), schema).unwrap();
    for wrong in [json!({ "hits": true }), json!({ "aura": [] }), json!({ "type": "plant" })] {
        let mut beast = beasts()[0].clone();
        beast.as_object_mut().unwrap().extend(wrong.as_object().unwrap().clone());
        assert!(all.validate(&beast, schema).is_err(), "{beast}");
    }
}

#[test]
fn a_value_that_fits_nothing_is_told_what_would() {
    for (fields, fault) in [
        (
            r#""type": "beast", "hits": true"#,
            "expected an integer (from -2147483648 to 9), or a number, or a string, or the key of a record in `unit`, or an array, or an array of `name`, `power`, found `true`",
        ),
        (
            r#""type": "beast", "aura": { "name": "x" }"#,
            "expected an array of `name`, `power`, found an object",
        ),
        (r#""type": "beast", "aura": ["x", 1, 2]"#, "this array has 3 items"),
        (r#""type": "plant", "aura": ["x"]"#, "unknown field `aura`"),
        (r#""type": "plnat""#, "`plnat` is not one of the choices"),
        (r#""size": 1"#, "missing field `type`"),
    ] {
        let said =
            said(bestiary("u.json").write("u.json", format!(r#"{{ "id": "a", {fields} }}"#)));
        assert!(said.len() == 1 && said[0].ends_with(fault), "{said:?}");
    }
}

#[test]
fn a_fault_in_a_type_that_is_written_where_it_is_used_is_reported_there() {
    for (old, new, fault) in [
        (
            r#""of":"unit""#,
            r#""of":"unti""#,
            "unknown-reference definitions[0].variants[0].properties[0].of[3]",
        ),
        (
            "[0-9]+d",
            "[0-9+(d",
            "invalid-schema definitions[0].variants[0].properties[0].of[2].pattern",
        ),
        (
            r#""default":["calm"]"#,
            r#""default":[1]"#,
            "wrong-type definitions[0].variants[0].properties[1].default[0]",
        ),
        (r#""id":"size""#, r#""id":"hits""#, "invalid-schema definitions[0].properties"),
    ] {
        let content = bestiary("u.json");
        assert_eq!(content.write("u.json", "[]").edit("schema.json", old, new).faults(), [fault]);
    }
}

#[test]
fn alternatives_inside_alternatives_cannot_take_for_ever() {
    let nest = || json!({ "type": "list", "items": { "type": "record", "of": "nest" } });
    let types = json!([{ "id": "nest", "tuple": true, "properties": [{ "id": "in", "type": "either", "of": [nest(), nest()] }] }]);
    let content = project(
        types,
        json!({ "properties": [{ "id": "a", "type": "record", "of": "nest" }] }),
        "u.json".into(),
    );
    content.write("u.json", format!(r#"{{ "a": {}1{} }}"#, "[".repeat(90), "]".repeat(90)));
    let report = content
        .compiler()
        .limit(precast_build::Limit::Expansion, 100_000)
        .compile()
        .unwrap()
        .report;
    assert_eq!(report.diagnostics[0].code.name(), "limit");
}

#[test]
fn a_patch_merges_into_a_variant_or_gives_another() {
    let base = bestiary("u.json").write("u.json", beasts().to_string()).revision();
    let layer = |id: &str, patches: Value| {
        let layer = Content::layer(id, &base, patches);
        layer.edit("precast.json", "\"item\"", "\"unit\"").pack()
    };
    let first = layer(
        "first",
        json!([
            { "id": "a", "$patch": true, "hits": "1d4" },
            { "id": "b", "$patch": true, "size": 5 },
            { "id": "h", "$patch": true, "type": "beast" },
        ]),
    );
    let second =
        layer("second", json!([{ "id": "a", "$patch": true, "aura": ["fear"], "hits": 3 }]));
    let modded = base.mount([first, second]).unwrap();
    let all = dumped(&modded);
    assert_eq!(
        all["a"],
        json!({ "id": "a", "size": 1, "type": "beast", "hits": 3, "aura": ["fear", 1] })
    );
    assert_eq!([&all["b"]["size"], &all["b"]["hits"]], [5, 10]);
    assert_eq!(
        all["h"],
        json!({ "id": "h", "size": 2, "type": "beast", "hits": 1, "aura": ["calm", 1] })
    );
    assert_eq!(Vec::from_iter(modded.conflicts().iter().map(|it| &*it.subject)), ["unit/a.hits"]);
    let settings = modded.provenance(0, "h").unwrap().settings;
    let setters = Vec::from_iter(settings.iter().map(|it| &*it.authors[it.authors.len() - 1].pack));
    assert_eq!(setters, ["army", "army", "first", "first", "first"]);
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[precast(untagged)]
enum Hits {
    Count(u32),
    Rule(Text),
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[precast(tuple)]
#[repr(C)]
struct Range {
    least: u32,
    most: u32,
}

#[derive(Clone, Copy, Debug, PartialEq, Record)]
enum Shape {
    Beast { hits: Tagged<Hits> },
    Plant,
}

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Unit {
    id: Text,
    #[precast(flatten)]
    shape: Tagged<Shape>,
    reach: Range,
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Attack {
    #[precast(default = 4)]
    hits: Tagged<Hits>,
    #[precast(default = [1, 2])]
    reach: Range,
}

#[derive(Clone, Copy, Kind)]
struct Wolf(Attack);

#[test]
fn each_has_a_derive_and_is_saved() {
    let game = Game::new("den").definition::<Unit>().kind::<Wolf>(0);
    let content = Content::of(&game, json!([{ "id": "wolf", "kind": "wolf" }]));
    content.edit("precast.json", "{", r#"{ "definitions": { "unit": ["u.csv"] },"#);
    content.write("u.csv", "id,type,hits,reach\nhydra,beast,per head,1|3\nfern,plant,,0|0");
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    let wolf = engine.world().find("wolf").unwrap();
    let attack = |engine: &Engine| *engine.world().entities().get::<Attack>(wolf).unwrap();
    assert_eq!(
        (attack(&engine).hits.get(), attack(&engine).reach),
        (Hits::Count(4), Range { least: 1, most: 2 })
    );

    let edit = engine.edit(|world| {
        let hydra = &world.catalog[world.catalog.table::<Unit>().find("hydra").unwrap()];
        let Shape::Beast { hits } = hydra.shape.get() else { panic!("it is no beast") };
        Ok(*world.entities.get_mut(wolf)? = Attack { hits, reach: hydra.reach })
    });
    edit.unwrap();
    let save = Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap();
    content.edit("u.csv", "fern", "moss");
    let loaded = Engine::resume(&game, content.pack(), &save, Limits::default())
        .unwrap()
        .finish(&mut ())
        .unwrap();
    let shown = loaded.world().show(wolf).to_string();
    assert!(shown.contains("\"per head\"") && shown.contains("[1, 3]"), "{shown}");
    assert!(precast_build::c_header(&game.model().unwrap()).contains("union"));
}

#[test]
fn an_alternative_that_leads_back_to_itself_is_refused() {
    let again = json!({ "id": "value", "type": "record", "of": "loop", "boxed": true });
    let types = json!([{ "id": "loop", "untagged": true, "variants": [{ "id": "again", "properties": [again] }] }]);
    let table = json!({ "properties": [{ "id": "it", "type": "record", "of": "loop" }] });
    let said = said(project(types, table, "u.json".into()).write("u.json", r#"[{ "it": 1 }]"#));
    assert!(said.len() == 1 && said[0].contains("alternatives of its own"), "{said:?}");
}

#[test]
fn a_cell_is_read_as_its_own_variant_has_it() {
    let record =
        |id, field| json!({ "id": id, "properties": [{ "id": field, "type": "integer" }] });
    let variant = |id, by| json!({ "id": id, "properties": [{ "id": "by", "type": by }, { "id": "how", "type": "record", "of": id }] });
    let code = json!({ "id": "code", "type": "either", "of": [{ "type": "integer" }, { "type": "string" }] });
    let table = json!({ "properties": [code], "tag": "type", "variants": [variant("heal", "integer"), variant("say", "string")] });
    let content =
        project(json!([record("heal", "fast"), record("say", "loud")]), table, "u.csv".into());
    content.write("u.csv", "code,type,by,how.fast,how.loud\n7,heal,1,2,\n007,say,1,,3");
    assert_eq!(
        dumped(&content.revision()),
        json!({
            "0": { "code": 7, "type": "heal", "by": 1, "how": { "fast": 2 } },
            "1": { "code": "007", "type": "say", "by": "1", "how": { "loud": 3 } },
        })
    );
    assert_eq!(
        said(content.write("u.csv", "code,by\n7,1")),
        ["2 missing-field cell B2: its type depends on `type`, which this row leaves empty"]
    );
}
