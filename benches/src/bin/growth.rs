//! How compiling and loading grow with a level's size, in time and in memory.

use std::ffi::OsStr;
use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;

use precast::{Engine, Limits};
use precast_benches::measure::{Sample, in_child, median, report};
use precast_benches::{compile, map, write_content};

const SIZES: [usize; 3] = [100_000, 1_000_000, 4_000_000];
const RUNS: usize = 3;

fn main() {
    let arguments: Vec<_> = std::env::args_os().skip(1).collect();
    if let [step, root] = &arguments[..] {
        return child(step, root.as_ref());
    }
    println!(
        "| entities | source | compile | per entity | peak ÷ source | all links broken, per entity | load | per entity | overhead per entity |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|--:|--:|");
    for count in SIZES {
        let folder = tempfile::tempdir().unwrap();
        let (root, level) = (folder.path(), folder.path().join("main.json"));
        write_content(
            root,
            &swarm::game(),
            "",
            Some(include_str!("../../../content/swarm/breeds.json")),
        );
        swarm::generate::write_level(
            "main",
            count,
            1,
            BufWriter::new(File::create(&level).unwrap()),
        )
        .unwrap();
        let source = level.metadata().unwrap().len() as f64;
        let [compiled, loaded] = ["compile", "load"].map(|step| sample(step, root));
        fs::write(
            &level,
            fs::read_to_string(&level)
                .unwrap()
                .replace(r#""target": "attractor"#, r#""target": "atractor"#),
        )
        .unwrap();
        let broken = sample("refuse", root);

        let each = |sample: Sample| format!("{:.0} ns", sample.ms * 1e6 / count as f64);
        let peak =
            compiled.peak_bytes.map_or("?".into(), |peak| format!("{:.2}", peak as f64 / source));
        let (mib, overhead) = (source / f64::from(1 << 20), loaded.digest as f64 / count as f64);
        let (compile_ms, load_ms) = (compiled.ms, loaded.ms);
        println!(
            "| {count} | {mib:.0} MiB | {compile_ms:.0} ms | {} | {peak} | {} | {load_ms:.1} ms | {} | {overhead:.1} B |",
            each(compiled),
            each(broken),
            each(loaded)
        );
    }
}

fn sample(step: &str, root: &Path) -> Sample {
    let samples: Vec<_> =
        (0..RUNS).map(|_| in_child(&[step.as_ref(), root.as_os_str()], 2)).collect();
    Sample { ms: median(samples.iter().map(|sample| sample.ms).collect()), ..samples[0] }
}

fn child(step: &OsStr, root: &Path) {
    let (game, pack) = (swarm::game(), root.join("main.pack"));
    if step == "compile" {
        report(|| compile(root, &game), |bytes| fs::write(&pack, bytes).map(|()| 0).unwrap());
    } else if step == "refuse" {
        report(
            || precast_build::Compiler::new(root).compile().unwrap().report,
            |found| found.errors.checked_sub(1).unwrap() as u64,
        );
    } else {
        let limits = Limits::default().headroom::<swarm::Particle>(0).threads(2);
        report(
            || Engine::new(&game, map(&pack), limits).unwrap(),
            |engine| engine.world().memory().overhead as u64,
        );
    }
}
