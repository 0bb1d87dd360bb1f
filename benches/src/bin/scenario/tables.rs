//! Compiling one large table from CSV, beside the same from JSON.

use precast_benches::bodies::shuffled;
use precast_benches::measure::{median, milliseconds};
use precast_build::Compiler;
use serde_json::json;

const RUNS: usize = 7;

/// The same records as JSON with no spaces, and as CSV.
fn sources(rows: usize) -> [String; 2] {
    let mut json = Vec::new();
    let mut csv = String::from("id,title,stats.hp,stats.speed,flies,drops,fears\n");
    for &number in &shuffled(rows, 1) {
        let (id, title) = (format!("unit-{number}"), format!("Guard of the {number}th gate"));
        let (hp, speed, flies) = (number % 900, f64::from(number % 64) / 4.0, number % 3 == 0);
        let fears = format!("unit-{}", number / 2);
        csv += &format!("{id},{title},{hp},{speed},{flies},pike|boots,{fears}\n");
        json.push(format!(
            r#"{{"id":"{id}","title":"{title}","stats":{{"hp":{hp},"speed":{speed}}},"flies":{flies},"drops":["pike","boots"],"fears":"{fears}"}}"#
        ));
    }
    [format!("[{}]", json.join(",")), csv]
}

pub fn run() {
    let folder = tempfile::tempdir().unwrap();
    let write = |name: &str, text: String| std::fs::write(folder.path().join(name), text).unwrap();
    let stats = json!([{ "id": "hp", "type": "integer" }, { "id": "speed", "type": "number" }]);
    let unit = json!([
        { "id": "id", "type": "string" },
        { "id": "title", "type": "string" },
        { "id": "stats", "type": "record", "of": "stats" },
        { "id": "flies", "type": "boolean" },
        { "id": "drops", "type": "list", "items": { "type": "string" } },
        { "id": "fears", "type": "definition", "of": "unit" },
    ]);
    let schema = json!({
        "version": 1, "id": "army",
        "types": [{ "id": "stats", "properties": stats }],
        "definitions": [{ "id": "unit", "key": "id", "properties": unit }],
    });
    write("schema.json", schema.to_string());
    println!(
        "| rows | CSV | JSON as `fmt` writes it | times faster | JSON with no spaces | times faster |"
    );
    println!("|--:|--:|--:|--:|--:|--:|");
    let list = |name: &str| {
        let project = json!({ "version": 1, "id": "army", "schema": "schema.json", "definitions": { "unit": [name] } });
        write("precast.json", project.to_string());
        Compiler::new(folder.path())
    };
    for rows in [100_000, 1_000_000] {
        let [json, csv] = sources(rows);
        write("units.csv", csv);
        write("dense.json", json.clone());
        write("units.json", json);
        for rewrite in list("units.json").format().unwrap().1 {
            std::fs::write(rewrite.path, rewrite.text).unwrap();
        }
        let mut times = [const { Vec::new() }; 3];
        for _ in 0..RUNS {
            let packs = [0, 1, 2].map(|at| {
                let compiler = list(["units.csv", "units.json", "dense.json"][at]);
                let (time, compiled) = milliseconds(|| compiler.compile().unwrap());
                times[at].push(time);
                compiled.pack.unwrap()
            });
            assert!(packs[0] == packs[1] && packs[0] == packs[2]);
        }
        let [csv, json, dense] = times.map(median);
        println!(
            "| {rows} | {csv:.0} ms | {json:.0} ms | {:.2} | {dense:.0} ms | {:.2} |",
            json / csv,
            dense / csv
        );
    }
}
