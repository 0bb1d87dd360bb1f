//! Building a million entities again after a one-line edit, beside a clean build.

use std::fs;

use precast_benches::measure::{median, milliseconds};
use precast_build::Compiler;
use serde_json::{Value, json};

const RUNS: usize = 7;
const LEVELS: usize = 200;
const ENTITIES: usize = 5_000;

fn level(number: usize, first_health: usize) -> String {
    let entity = |at: usize| {
        let health = if at == 0 { first_health } else { at };
        json!({ "id": format!("e{at}"), "kind": "unit", "properties": { "health": health, "at": [at as f64 / 7.0, number] } })
    };
    let settings = json!({"bounds": {"min": [-9, -9], "max": [9, 9]}, "camera": {"center": [0, 1], "vertical_extent": 18}});
    let entities = Value::from_iter((0..ENTITIES).map(entity));
    json!({ "version": 1, "id": format!("l{number}"), "seed": 1, "settings": settings, "collision": [], "entities": entities })
        .to_string()
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| fs::write(folder.path().join(name), text).unwrap();
    let properties = json!([{ "id": "health", "type": "integer" }, { "id": "at", "type": "vec2" }]);
    let schema = json!({ "version": 1, "id": "world", "components": [{ "id": "unit", "properties": properties }] });
    let project =
        json!({ "version": 1, "id": "world", "schema": "schema.json", "levels": ["l*.json"] });
    write("schema.json", schema.to_string());
    write("precast.json", project.to_string());
    (0..LEVELS).for_each(|number| write(&format!("l{number}.json"), level(number, 0)));

    let mut times = [const { Vec::new() }; 3];
    for run in 0..RUNS {
        let mut build = |column: usize, compiler: Compiler| {
            let (time, compiled) = milliseconds(|| compiler.compile().unwrap());
            times[column].push(time);
            compiled.pack.unwrap_or_else(|| panic!("{}", compiled.report.render(false)))
        };
        let compiler = || Compiler::new(folder.path());
        _ = fs::remove_dir_all(folder.path().join(".precast-cache"));
        build(1, compiler().cached());
        write("l7.json", level(7, run + 1));
        assert!(build(2, compiler().cached()) == build(0, compiler()));
    }
    let [clean, first, again] = times.map(median);
    println!(
        "| no cache | filling the cache | after an edit | share of a clean build |\n|--:|--:|--:|--:|"
    );
    println!("| {clean:.0} ms | {first:.0} ms | {again:.0} ms | {:.2} |", again / clean);
}
