//! Mounting layers over a large table, beside opening the base and compiling it.

use std::path::Path;
use std::time::Instant;

use precast::Revision;
use precast::prelude::*;
use precast_benches::measure::median;
use precast_build::Compiler;
use serde_json::{Value, json};

const RUNS: usize = 9;
const LAYERS: usize = 10;
/// How many records each layer adds, how many it patches, and how many it removes.
const CHANGES: usize = 300;

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Item {
    id: Text,
    title: Text,
    price: u32,
    parts: List<Def<Item>>,
}

/// An item's JSON. Its parts are among the first hundred items, which no layer removes.
fn item(id: String, number: usize) -> Value {
    json!({ "title": format!("The {id}"), "id": id, "price": number, "parts": [format!("item-{}", number % 100)] })
}

fn compile(
    root: &Path,
    mut project: Value,
    items: Value,
    compiler: impl Fn(Compiler) -> Compiler,
) -> (Vec<u8>, f64) {
    project["version"] = json!(1);
    project["definitions"] = json!({ "item": ["items.json"] });
    std::fs::write(root.join("precast.json"), project.to_string()).unwrap();
    std::fs::write(root.join("items.json"), items.to_string()).unwrap();
    let (compiled, ms) = timed(|| compiler(Compiler::new(root)).compile().unwrap());
    (compiled.pack.unwrap_or_else(|| panic!("{}", compiled.report.render(false))), ms)
}

fn timed<T>(work: impl FnOnce() -> T) -> (T, f64) {
    let started = Instant::now();
    (work(), started.elapsed().as_secs_f64() * 1e3)
}

pub fn run() {
    let game = Game::new("shop").definition::<Item>();
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    let open = |bytes: &Vec<u8>| Pack::from_bytes(bytes.clone()).unwrap();
    std::fs::write(root.join("schema.json"), precast_build::schema_json(&game.model().unwrap()))
        .unwrap();
    println!(
        "| records | compile | open | mount 1 layer | mount {LAYERS} layers | each record |\n|--:|--:|--:|--:|--:|--:|"
    );
    for records in [100_000, 1_000_000] {
        let items = (0..records).map(|n| item(format!("item-{n}"), n)).collect();
        let (pack, compiling) =
            compile(root, json!({ "id": "shop", "schema": "schema.json" }), items, |compiler| {
                compiler
            });
        let base = Revision::new(&game, open(&pack)).unwrap();
        let layers = Vec::from_iter((0..LAYERS).map(|layer| {
            let changes = (0..CHANGES).flat_map(|n| {
                let key = |offset| format!("item-{}", 100 + (layer * CHANGES + n) * 30 + offset);
                [
                    item(format!("mod-{layer}-{n}"), n),
                    json!({ "id": key(0), "$patch": true, "price": 0 }),
                    json!({ "id": key(1), "$remove": true }),
                ]
            });
            let project = json!({ "id": format!("mod-{layer}"), "extends": "shop" });
            compile(root, project, changes.collect(), |compiler| compiler.base(base.clone())).0
        }));
        let runs = [(); RUNS].map(|()| {
            let pack = open(&pack);
            let one = open(&layers[0]);
            let all = Vec::from_iter(layers.iter().map(open));
            let (base, opening) = timed(|| Revision::new(&game, pack).unwrap());
            let (_, one) = timed(|| base.mount([one]).unwrap());
            let (mounted, all) = timed(|| base.mount(all).unwrap());
            let items = mounted.table::<Item>();
            assert_eq!(
                (items.iter().len(), items[items.find("item-130").unwrap()].price),
                (records, 0)
            );
            [opening, one, all]
        });
        let [opening, one, all] =
            [0, 1, 2].map(|figure| median(runs.map(|run| run[figure]).into()));
        println!(
            "| {records} | {compiling:.0} ms | {opening:.1} ms | {one:.1} ms | {all:.1} ms | {:.0} ns |",
            all * 1e6 / records as f64
        );
    }
}
