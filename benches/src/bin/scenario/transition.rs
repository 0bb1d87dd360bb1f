//! What a player feels while a million entities load: the old world's worst frame, `maintain` included.

use std::fs::{self, File};
use std::io::BufWriter;
use std::path::Path;
use std::time::{Duration, Instant};

use precast::{Engine, Limits};
use precast_benches::SWARM;
use precast_benches::measure::median;

const FRAME: Duration = Duration::from_micros(16_667);
const RUNS: usize = 5;

/// Compiles swarm's content with two more levels: 10,000 entities to play in, and a million that are all authored.
fn write_pack(root: &Path) {
    fs::create_dir(root.join("levels")).unwrap();
    for name in ["precast.json", "schema.json", "breeds.json", "levels/million.json"] {
        fs::copy(Path::new(SWARM).join(name), root.join(name)).unwrap();
    }
    for (id, entities) in [("small", 10_000), ("authored", 1_000_000)] {
        let file = File::create(root.join(format!("levels/{id}.json"))).unwrap();
        swarm::generate::write_level(id, entities, 1, BufWriter::new(file)).unwrap();
    }
    fs::write(root.join("swarm.pack"), precast_benches::compile(root, &swarm::game())).unwrap();
}

/// Runs one frame at 60 Hz, and returns how long the host was busy, in milliseconds.
fn frame(engine: &mut Engine, waits: bool) -> f64 {
    let started = Instant::now();
    if waits {
        engine.activate(&mut ()).unwrap();
    } else {
        engine.maintain(&mut ()).unwrap();
        engine.step(&[]).unwrap();
    }
    let busy = started.elapsed();
    std::thread::sleep(FRAME.saturating_sub(busy));
    busy.as_secs_f64() * 1e3
}

/// Loads a level during play. Returns the usual frame's time, the worst frame's, the number of frames that the load
/// took, and the time to free the level afterwards.
fn cross(pack: &Path, level: &str, limits: Limits, waits: bool) -> [f64; 4] {
    let game = swarm::game().play_while_loading();
    let mut engine = Engine::at_level(&game, precast_benches::map(pack), "small", limits).unwrap();
    let usual = median((0..15).map(|_| frame(&mut engine, false)).collect());
    engine.load(level).unwrap();
    let frames =
        Vec::from_iter(std::iter::from_fn(|| engine.loading().map(|_| frame(&mut engine, waits))));
    assert!(engine.world().living() >= 1_000_000);
    engine.load("small").unwrap();
    engine.activate(&mut ()).unwrap();
    let started = Instant::now();
    engine.maintain(&mut ()).unwrap();
    [
        usual,
        frames.iter().copied().fold(0.0, f64::max),
        frames.len() as f64,
        started.elapsed().as_secs_f64() * 1e3,
    ]
}

pub fn run() {
    let root = tempfile::tempdir().unwrap();
    write_pack(root.path());
    println!(
        "| level | way | usual frame | worst frame | worst of all runs | frames | freeing it |\n|---|---|--:|--:|--:|--:|--:|"
    );
    for (level, headroom) in [("authored", 20_000), ("million", 1_050_000)] {
        let limits = Limits::default().headroom::<swarm::Particle>(headroom);
        for (way, limits, waits) in [
            ("waiting", limits.clone(), true),
            ("in slices", limits.clone(), false),
            ("in the background", limits.load_in_background(), false),
        ] {
            let runs = [(); RUNS]
                .map(|()| cross(&root.path().join("swarm.pack"), level, limits.clone(), waits));
            let [usual, worst, frames, freeing] =
                [0, 1, 2, 3].map(|figure| median(runs.map(|run| run[figure]).into()));
            let worst_of_all = runs.iter().map(|run| run[1]).fold(0.0, f64::max);
            println!(
                "| {level} | {way} | {usual:.2} ms | {worst:.1} ms | {worst_of_all:.1} ms | {frames} | {freeing:.1} ms |"
            );
        }
    }
}
