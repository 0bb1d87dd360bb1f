//! How each step grows with a level's size, in time and in memory, and that opening a pack does not.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use precast::{Engine, Limits, Revision};
use precast_benches::measure::{Sample, in_child, median, report};
use precast_benches::{compile, map, write_content};

const SIZES: [usize; 4] = [10_000, 100_000, 1_000_000, 4_000_000];
const RUNS: usize = 3;
/// How many ticks one sample times.
const REPEATS: usize = 20;

pub fn run() {
    println!(
        "| entities | compile | all links broken | load | tick | open | compiler's peak ÷ source | load's peak | overhead |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    SIZES.into_iter().for_each(grow);
    println!("\n| pack | open and load a level of 1000 | peak resident |\n|--:|--:|--:|");
    [0, 16].into_iter().for_each(beside_assets);
    println!();
    crate::large_schemas::run();
}

fn content(count: usize) -> tempfile::TempDir {
    let folder = tempfile::tempdir().unwrap();
    write_content(
        folder.path(),
        &swarm::game(),
        "",
        Some(include_str!("../../../../content/swarm/breeds.json")),
    );
    swarm::generate::write_level(
        "main",
        count,
        1,
        BufWriter::new(File::create(folder.path().join("main.json")).unwrap()),
    )
    .unwrap();
    folder
}

fn grow(count: usize) {
    let folder = content(count);
    let root = folder.path();
    let level = folder.path().join("main.json");
    let source = level.metadata().unwrap().len() as f64;
    let [compiled, opened, loaded, ticked] =
        ["compile", "open", "load", "tick"].map(|step| sample(step, root));
    fs::write(
        &level,
        fs::read_to_string(&level)
            .unwrap()
            .replace(r#""target": "attractor"#, r#""target": "atractor"#),
    )
    .unwrap();
    let each = |total: f64| total / count as f64;
    let [compile, refuse, load, tick] =
        [compiled, sample("refuse", root), loaded, ticked].map(|sample| each(sample.ms * 1e6));
    println!(
        "| {count} | {compile:.0} ns | {refuse:.0} ns | {load:.1} ns | {:.2} ns | {:.0} µs | {:.2} | {:.0} B | {:.1} B |",
        tick / REPEATS as f64,
        opened.ms * 1e3,
        peak(compiled) / source,
        each(peak(loaded)),
        each(loaded.digest as f64)
    );
}

/// Measures loading a small level from a pack that also has this many assets of 64 MiB.
fn beside_assets(assets: u8) {
    let folder = content(1000);
    let root = folder.path();
    let project = folder.path().join("precast.json");
    let manifest = (0..assets).map(|n| {
        fs::write(root.join(n.to_string()), vec![n; 64 << 20]).unwrap();
        (format!("film-{n}"), n.to_string().into())
    });
    fs::write(root.join("assets.json"), serde_json::Value::Object(manifest.collect()).to_string())
        .unwrap();
    fs::write(
        &project,
        fs::read_to_string(&project).unwrap().replacen('{', r#"{ "assets": "assets.json","#, 1),
    )
    .unwrap();
    in_child(&["growth".as_ref(), "compile".as_ref(), root.as_os_str()], 2);
    let loaded = sample("load", root);
    let mib = f64::from(1 << 20);
    println!(
        "| {:.2} MiB | {:.2} ms | {:.1} MiB |",
        root.join("main.pack").metadata().unwrap().len() as f64 / mib,
        loaded.ms,
        peak(loaded) / mib
    );
}

fn peak(sample: Sample) -> f64 {
    sample.peak_bytes.map_or(f64::NAN, |peak| peak as f64)
}

fn sample(step: &str, root: &Path) -> Sample {
    let samples =
        [(); RUNS].map(|()| in_child(&["growth".as_ref(), step.as_ref(), root.as_os_str()], 2));
    Sample { ms: median(samples.map(|sample| sample.ms).into()), ..samples[0] }
}

/// Times one step on the content at `root`, in the child process.
pub fn child(step: &str, root: &Path) {
    let game = swarm::game();
    let pack = root.join("main.pack");
    let load = |headroom| {
        Engine::new(
            &game,
            map(&pack),
            Limits::default().headroom::<swarm::Particle>(headroom).threads(2),
        )
        .unwrap()
    };
    match step {
        "compile" => {
            report(|| compile(root, &game), |bytes| fs::write(&pack, bytes).map(|()| 0).unwrap())
        }
        "refuse" => report(
            || precast_build::Compiler::new(root).compile().unwrap().report,
            |found| found.errors.checked_sub(1).unwrap() as u64,
        ),
        "open" => report(
            || Revision::new(&game, map(&pack)).unwrap(),
            |revision| revision.levels().len() as u64,
        ),
        "load" => report(|| load(0), |engine| engine.world().memory().overhead as u64),
        _ => {
            let mut engine = load(load(0).world().living() / 20);
            engine.step(&[]).unwrap();
            report(|| (0..REPEATS).for_each(|_| _ = engine.step(&[]).unwrap()), |()| 0);
        }
    }
}
