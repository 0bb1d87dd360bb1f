//! How costs grow with the schema: each is measured at one size and at ten times that size.

use std::fs;
use std::path::Path;

use precast::{Engine, Game, InstanceId, Limits, Revision, Save};
use precast_benches::map;
use precast_benches::measure::{in_child, median, report};
use precast_build::Compiler;
use serde_json::{Value, json};

const RUNS: usize = 3;
const COPIES: usize = 1000;

/// What a row reads from a sample.
#[derive(Clone, Copy)]
enum Unit {
    Time,
    PeakMemory,
    /// The digest, which is a size.
    Bytes,
}

/// Writes content of a size into a folder.
type Write = fn(&Path, usize);

pub fn run() {
    use Unit::{Bytes, PeakMemory, Time};
    let rows: [(&str, Write, usize, &str, Unit); 13] = [
        ("kinds: compile", used_kinds, 200, "compile", Time),
        ("kinds: load", used_kinds, 200, "load", Time),
        ("kinds: save", used_kinds, 200, "save", Time),
        ("unused kinds: memory", unused_kinds, 200, "load", PeakMemory),
        ("unused kinds: a level's size", unused_kinds, 200, "load", Bytes),
        ("unused kinds: save copies", unused_kinds, 20, "save-copies", Time),
        ("unused kinds: load copies", unused_kinds, 20, "load-copies", Time),
        ("fields: compile", fields, 200, "compile", Time),
        ("fields: load a save", fields, 200, "load-save", Time),
        ("sets: save", sets, 2000, "save", Time),
        ("sets: load a save", sets, 2000, "load-save", Time),
        ("layers: mount", layers, 10, "mount", Time),
        ("unused sparse components: memory", unused_sparse, 5, "load", PeakMemory),
    ];
    println!("| cost | size | at that size | at ten times | ratio |\n|---|--:|--:|--:|--:|");
    for (name, write, size, step, unit) in rows {
        let [small, large] = [size, 10 * size].map(|size| measure(write, size, step, unit));
        let symbol = match unit {
            Time => "ms",
            PeakMemory => "MiB",
            Bytes => "B",
        };
        let ratio = large / small;
        println!("| {name} | {size} | {small:.1} {symbol} | {large:.1} {symbol} | {ratio:.1} |");
    }
}

fn measure(write: Write, size: usize, step: &str, unit: Unit) -> f64 {
    let folder = tempfile::tempdir().unwrap();
    let root = folder.path();
    write(root, size);
    let arguments = ["growth".as_ref(), "schema".as_ref(), step.as_ref(), root.as_os_str()];
    let figures = [(); RUNS].map(|()| in_child(&arguments, 2)).map(|sample| match unit {
        Unit::Time => sample.ms,
        Unit::PeakMemory => sample.peak_bytes.map_or(f64::NAN, |peak| peak as f64 / 1_048_576.0),
        Unit::Bytes => sample.digest as f64,
    });
    median(figures.into())
}

fn number(id: &str) -> Value {
    json!({ "id": id, "type": "integer", "default": 0 })
}

/// Components named `k0` and up, and a kind for each.
fn kinds(count: usize) -> Value {
    let component = |n| json!({ "id": format!("k{n}"), "properties": [number("v")] });
    let kind = |n| json!({ "id": format!("k{n}"), "components": [format!("k{n}")] });
    let components = Value::from_iter((0..count).map(component));
    json!({ "components": components, "kinds": Value::from_iter((0..count).map(kind)) })
}

fn entity(number: usize, kind: usize) -> Value {
    json!({ "id": format!("e{number}"), "kind": format!("k{kind}") })
}

fn used_kinds(root: &Path, count: usize) {
    build(root, kinds(count), (0..count).map(|n| entity(n, n)), json!({}));
}

fn unused_kinds(root: &Path, count: usize) {
    build(root, kinds(count), [entity(0, 0)], json!({}));
}

fn fields(root: &Path, count: usize) {
    let mut schema = kinds(1);
    // An object's keys are written in order, so these are the reverse of the schema's.
    let ids = (0..count).rev().map(|n| format!("f{n:04}"));
    schema["components"][0]["properties"] = ids.clone().map(|id| number(&id)).collect();
    let values = Value::from_iter(ids.map(|id| (id, 1)));
    let entity = |n| json!({ "id": format!("e{n}"), "kind": "k0", "properties": values });
    build(root, schema, (0..100).map(entity), json!({}));
}

fn sets(root: &Path, count: usize) {
    let mut state = 1u64;
    let mut component = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        (format!("k{}", 1 + (state >> 33) % 39), json!({}))
    };
    let entities = (0..count).map(|n| {
        let mut entity = entity(n, 0);
        entity["components"] = std::iter::repeat_with(&mut component).take(4).collect();
        entity
    });
    build(root, json!({ "components": kinds(40)["components"] }), entities, json!({}));
}

fn unused_sparse(root: &Path, count: usize) {
    let mut schema = kinds(1);
    let wide = json!({ "id": "v", "type": "array", "length": 16, "items": { "type": "number" } });
    let sparse = |n| json!({ "id": format!("s{n}"), "sparse": true, "properties": [wide] });
    schema["components"].as_array_mut().unwrap().extend((0..count).map(sparse));
    build(root, schema, (0..100_000).map(|n| entity(n, 0)), json!({}));
}

fn layers(root: &Path, count: usize) {
    let key = json!({ "id": "id", "type": "string" });
    let schema = json!({ "definitions": [{ "id": "item", "key": "id", "properties": [key] }] });
    let definitions = json!({ "item": ["items.json"] });
    let items = (0..100_000).map(|n| json!({ "id": format!("item-{n}") }));
    write(root, "items.json", items.collect());
    build(root, schema, [], definitions.clone());
    let (_, base) = open(root);
    fs::create_dir(root.join("mods")).unwrap();
    for id in (0..count).map(|n| format!("mod-{n}")) {
        write(root, "items.json", json!([{ "id": id }]));
        let project =
            json!({ "version": 1, "id": id, "extends": "bench", "definitions": definitions });
        write(root, "precast.json", project);
        fs::write(root.join("mods").join(id), compile(Compiler::new(root).base(base.clone())))
            .unwrap();
    }
}

fn write(root: &Path, name: &str, json: Value) {
    fs::write(root.join(name), json.to_string()).unwrap();
}

/// Writes a content root whose level `main` has these entities, and compiles it to `main.pack`.
fn build(
    root: &Path,
    mut schema: Value,
    entities: impl IntoIterator<Item = Value>,
    definitions: Value,
) {
    schema["version"] = json!(1);
    schema["id"] = json!("bench");
    write(root, "schema.json", schema);
    let settings = json!({ "bounds": { "min": [-9, -9], "max": [9, 9] }, "camera": { "center": [0, 0], "vertical_extent": 18 } });
    let level = json!({ "version": 1, "id": "main", "seed": 1, "settings": settings, "collision": [], "entities": Value::from_iter(entities) });
    write(root, "main.json", level);
    let project = json!({ "version": 1, "id": "bench", "schema": "schema.json", "start": "main", "levels": ["main.json"], "definitions": definitions });
    write(root, "precast.json", project);
    fs::write(root.join("main.pack"), compile(Compiler::new(root))).unwrap();
}

fn compile(compiler: Compiler) -> Vec<u8> {
    let compiled = compiler.compile().unwrap();
    compiled.pack.unwrap_or_else(|| panic!("{}", compiled.report.render(false)))
}

fn open(root: &Path) -> (Game, Revision) {
    let pack = map(&root.join("main.pack"));
    let game = Game::untyped(pack.archive().model().unwrap().into());
    let revision = Revision::new(&game, pack).unwrap();
    (game, revision)
}

/// An engine on the level, with this many more copies of it placed.
fn start(root: &Path, copies: usize) -> Engine {
    let (game, revision) = open(root);
    let limits = Limits::default().threads(2).instances(copies).untyped_headroom(0, copies);
    let mut engine = Engine::new(&game, revision, limits).unwrap();
    for copy in 1..=copies as u64 {
        engine.place("main", InstanceId::numbered(copy), Default::default(), &mut ()).unwrap();
    }
    engine
}

/// Times one step on the content at `root`, in the child process.
pub fn child(step: &str, root: &Path) {
    let copies = if step.ends_with("copies") { COPIES } else { 0 };
    let save = |engine: &Engine| engine.save().unwrap().to_bytes().unwrap();
    match step {
        "compile" => report(|| compile(Compiler::new(root)), |pack| pack.len() as u64),
        "load" => report(
            || start(root, 0),
            |engine| {
                let level = engine.world().level();
                level.catalog().level_bytes(level.id()) as u64
            },
        ),
        "mount" => {
            let (_, base) = open(root);
            let files = fs::read_dir(root.join("mods")).unwrap();
            let mods = Vec::from_iter(files.map(|file| map(&file.unwrap().path())));
            report(|| base.mount(mods).unwrap(), |mounted| mounted.layers().count() as u64);
        }
        "save" | "save-copies" => {
            let engine = start(root, copies);
            report(|| save(&engine), |bytes| bytes.len() as u64);
        }
        _ => {
            let mut engine = start(root, copies);
            let bytes = save(&engine);
            let load = || {
                engine.load_save(&Save::from_bytes(&bytes).unwrap());
                engine.activate(&mut ()).unwrap();
                engine.world().living()
            };
            report(load, |living| living as u64);
        }
    }
}
