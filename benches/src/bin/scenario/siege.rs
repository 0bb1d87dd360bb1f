//! Siege's `horde`: its frames with and without rollback, its memory, and the largest battle that holds 60 Hz.

use std::collections::VecDeque;
use std::path::Path;
use std::process::Command;

use precast::prelude::*;
use precast_benches::measure::{memory, milliseconds};
use precast_build::Compiler;
use siege::parts::Unit;

const CONTENT: &str = concat!(env!("CARGO_MANIFEST_DIR"), "/../content/siege");
const ROLLBACK: usize = 8;
/// The armies have met by the first of these ticks, and only the frames between them count.
const TICKS: std::ops::Range<u64> = 300..3000;
const FRAME_MS: f64 = 1000.0 / 60.0;
/// The units of `horde` as it is written, and the step by which the search changes that.
const UNITS: usize = 20_000;
const STEP: usize = 2000;

pub fn run() {
    println!(
        "| units | rolled back | median | 99th percentile | worst | fewest alive | resident |"
    );
    println!("|--:|--:|--:|--:|--:|--:|--:|");
    let holds = |units: usize, rollback: usize| {
        let mut child = Command::new(std::env::current_exe().unwrap());
        child.args(["siege", &units.to_string(), &rollback.to_string()]).status().unwrap().success()
    };
    holds(UNITS, 0);
    let most = match holds(UNITS, ROLLBACK) {
        true => (UNITS + STEP..)
            .step_by(STEP)
            .find(|&units| !holds(units, ROLLBACK))
            .map(|it| it - STEP),
        false => {
            (1..UNITS / STEP).rev().map(|steps| steps * STEP).find(|&units| holds(units, ROLLBACK))
        }
    };
    println!("\n99 frames in 100 take under {FRAME_MS:.1} ms with {} units.", most.unwrap_or(0));
}

/// The content, with armies of another size.
fn pack(units: usize) -> Pack {
    let copy = tempfile::tempdir().unwrap();
    for folder in ["", "levels", "assets"] {
        std::fs::create_dir_all(copy.path().join(folder)).unwrap();
        for file in Path::new(CONTENT).join(folder).read_dir().unwrap().map(Result::unwrap) {
            if file.path().is_file() {
                std::fs::copy(file.path(), copy.path().join(folder).join(file.file_name()))
                    .unwrap();
            }
        }
    }
    let path = copy.path().join("battles.json");
    let mut battles: serde_json::Value =
        serde_json::from_slice(&std::fs::read(&path).unwrap()).unwrap();
    for army in ["raiders", "soldiers"] {
        let strength = &mut battles[0][army]["strength"];
        *strength = (strength.as_u64().unwrap() * units as u64 / UNITS as u64).into();
    }
    std::fs::write(path, battles.to_string()).unwrap();
    Pack::from_bytes(Compiler::new(copy.path()).compile().unwrap().pack.unwrap()).unwrap()
}

/// Prints one row, and returns whether the 99th percentile fits in a frame. Each frame rolls back, runs those ticks and
/// one more, and captures after each, as a peer does whose every prediction is wrong.
pub fn child(units: usize, rollback: usize) -> bool {
    let (game, pack) = (siege::game(), pack(units));
    let before = memory("VmRSS").unwrap_or(0);
    let limits =
        Limits::default().threads(2).checkpoints(if rollback > 0 { rollback + 1 } else { 0 });
    let mut engine = Engine::at_level(&game, pack, "horde", limits).unwrap();
    let mut kept = VecDeque::with_capacity(rollback + 1);
    let mut times = Vec::with_capacity(TICKS.end as usize);
    let mut fewest = usize::MAX;
    while engine.ticks() < TICKS.end {
        let (time, ()) = milliseconds(|| {
            let mut ticks = 1;
            if kept.len() > rollback {
                engine.roll_back(kept[0]).unwrap();
                kept.clear();
                ticks += rollback;
            }
            for _ in 0..ticks {
                engine.step(&[]).unwrap();
                kept.extend((rollback > 0).then(|| engine.capture().unwrap()));
            }
        });
        if TICKS.contains(&engine.ticks()) {
            times.push(time);
            fewest = fewest.min(engine.world().entities().read::<&Unit>().count());
        }
    }
    times.sort_by(f64::total_cmp);
    let [median, usual, worst] = [50, 99, 100].map(|share| times[(times.len() - 1) * share / 100]);
    let resident =
        memory("VmRSS").map_or(f64::NAN, |now| (now - before) as f64 / f64::from(1 << 20));
    println!(
        "| {units} | {rollback} | {median:.2} ms | {usual:.2} ms | {worst:.2} ms | {fewest} | {resident:.0} MiB |"
    );
    usual < FRAME_MS
}
