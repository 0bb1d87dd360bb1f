//! The inspector: seeking in ten minutes of siege, and searching a million live entities.

use std::time::{Duration, Instant};

use precast::inspector::Inspector;
use precast::prelude::*;
use precast::{Playback, Revision, Rng};
use precast_benches::measure::{median, milliseconds};
use precast_tests::page::Page;
use precast_tests::{Content, SWARM, commander};
use serde_json::{Value, json};

const TICKS: u32 = 10 * 60 * 60;
const FRAME: Duration = Duration::from_micros(16_667);

pub fn run() {
    println!("| what | median | worst |");
    println!("|---|--:|--:|");
    seek();
    search();
}

fn row(what: &str, times: Vec<f64>) {
    let worst = times.iter().copied().fold(0.0, f64::max);
    println!("| {what} | {:.1} ms | {worst:.1} ms |", median(times));
}

fn seeks(page: &Page) -> Vec<f64> {
    let mut rng = Rng::new(1);
    let mut seek =
        |_| milliseconds(|| page.ask(json!({ "ask": "scene", "tick": rng.below(TICKS) }))).0;
    (0..200).map(&mut seek).collect()
}

/// Runs frames at 60 Hz while `ask` runs on another thread. Returns its result, and how long each `serve` took.
fn while_playing<R: Send>(
    engine: &mut Engine,
    inspector: &mut Inspector,
    ask: impl FnOnce() -> R + Send,
) -> (R, Vec<f64>) {
    std::thread::scope(|scope| {
        let (asking, mut times) = (scope.spawn(ask), Vec::new());
        while !asking.is_finished() {
            let started = Instant::now();
            engine.advance(&mut (), &[]).unwrap();
            times.push(milliseconds(|| inspector.serve(engine)).0);
            std::thread::sleep(FRAME.saturating_sub(started.elapsed()));
        }
        (asking.join().unwrap(), times)
    })
}

fn seek() {
    let game = siege::game();
    let revision = Revision::new(&game, Content::siege().pack()).unwrap();
    let mut engine = Engine::at_level(&game, &revision, "outpost", Limits::default()).unwrap();
    engine.start_recording(60).unwrap();
    let mut live = Inspector::start(&mut engine, 0).unwrap();
    for _ in 0..TICKS {
        commander::play(&mut engine, commander::KEEN);
        engine.advance(&mut (), &[]).unwrap();
        live.serve(&mut engine);
    }
    let replay = engine.finish_recording().unwrap();
    let page = Page::at(live.url());
    row("A seek in the live game", while_playing(&mut engine, &mut live, || seeks(&page)).0);

    let open = || {
        let playback = Playback::new(&game, &revision, &replay, Limits::default(), &mut ());
        Inspector::of_replay(playback.unwrap(), 0).unwrap()
    };
    let read = |_| {
        milliseconds(|| {
            let inspector = open();
            Page::at(inspector.url()).indexed()
        })
        .0
    };
    row("Reading its replay through", (0..3).map(read).collect());
    let inspector = open();
    let page = Page::at(inspector.url());
    page.indexed();
    row("A seek in the replay", seeks(&page));
}

fn search() {
    let pack = Content::copy_of(SWARM, Some(swarm::game())).pack();
    let mut engine = Engine::new(&swarm::game(), pack, Limits::default()).unwrap();
    let mut inspector = Inspector::start(&mut engine, 0).unwrap();
    let page = Page::at(inspector.url());
    let list = |filter: Value| json!({ "ask": "entities", "filter": filter, "offset": 1000 });
    let mut serving = Vec::new();
    for (what, question) in [
        ("A page of a million entities", list(json!({}))),
        (
            "Those with a field below a value",
            list(json!({ "field": "transform.position[0]", "relation": "below", "value": "0" })),
        ),
        ("Their map", json!({ "ask": "map", "grid": "", "shows_z": false })),
    ] {
        let ask = || Vec::from_iter((0..20).map(|_| milliseconds(|| page.ask(question.clone())).0));
        let (times, served) = while_playing(&mut engine, &mut inspector, ask);
        row(what, times);
        serving.extend(served);
    }
    row("`serve` meanwhile, keyframes included", serving);
}
