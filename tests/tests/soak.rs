//! Plays for a long time, with travel, reloads and rollback, and requires that memory stays flat.
//!
//! The environment variables `SOAK_FRAMES` and `SOAK_SIEGE_SECONDS` say how long.

use precast::prelude::*;
use precast_tests::allocator::{Counting, live_bytes, run_alone};
use precast_tests::{Content, storm, voyage};

#[global_allocator]
static ALLOCATOR: Counting = Counting;

const ROUND: u64 = 1000;

fn confirm(engine: &mut Engine) {
    let now = engine.capture().unwrap();
    engine.confirm(now).unwrap();
}

/// Plays one round of frames, and returns how many times the game changed level.
fn play_round(engine: &mut Engine, seed: u64) -> usize {
    let mut travels = 0;
    for frame in 0..ROUND {
        let inputs = storm::inputs(seed, frame, frame % 8 == 0);
        if frame % 16 == 1 && engine.loading().is_none() && !engine.awaits_confirmation() {
            let before = engine.capture().unwrap();
            engine.step(&inputs).unwrap();
            let hash = engine.hash();
            engine.roll_back(before).unwrap();
            engine.step(&inputs).unwrap();
            assert_eq!(engine.hash(), hash);
        } else {
            travels += usize::from(engine.advance(&mut (), &inputs).unwrap().swapped);
        }
        if engine.awaits_confirmation() {
            confirm(engine);
        }
    }
    travels
}

fn memory_stays_flat() {
    let frames = std::env::var("SOAK_FRAMES").map_or(8 * ROUND, |frames| frames.parse().unwrap());
    let game = storm::game();
    let mut travels = 0;
    let mut settled = None;
    let limits = Limits::default().threads(2).checkpoints(2);
    let mut engine = Engine::new(&game, voyage::pack(&game, 100), limits).unwrap();
    for round in 0..frames / ROUND {
        travels += play_round(&mut engine, round);
        // Each round ends in the same level of a new pack, so the bytes in use can be compared.
        engine.load_from(voyage::pack(&game, 1 + round as u32 % 90), voyage::LEVELS[0]);
        engine.activate(&mut ()).unwrap();
        engine.maintain(&mut ()).unwrap();
        if round >= 3 {
            assert_eq!(live_bytes(), *settled.get_or_insert(live_bytes()), "after round {round}");
        }
    }
    assert!(travels as u64 > frames / ROUND, "{travels} travels");
    println!("{frames} frames and {travels} travels, with {} bytes in use", settled.unwrap());
}

/// Siege's small battle, with a rollback of 8 ticks in each second.
fn a_siege_goes_on() {
    let seconds = std::env::var("SOAK_SIEGE_SECONDS").map_or(20, |it| it.parse().unwrap());
    let limits = Limits::default().threads(2).checkpoints(2);
    let mut engine =
        Engine::at_level(&siege::game(), Content::siege().pack(), "skirmish", limits).unwrap();
    let (bytes, mut halfway) = (live_bytes(), 0);
    let run = |engine: &mut Engine, ticks| (0..ticks).for_each(|_| _ = engine.step(&[]).unwrap());
    for second in 0..seconds {
        run(&mut engine, 52);
        let before = engine.capture().unwrap();
        run(&mut engine, 8);
        let hash = engine.hash();
        engine.roll_back(before).unwrap();
        run(&mut engine, 8);
        assert_eq!((engine.hash(), live_bytes()), (hash, bytes), "after {second} s");
        let units = engine.world().entities().read::<&siege::parts::Unit>().count();
        assert!(units > 300, "{units} units after {second} s");
        if second == seconds / 2 {
            halfway = engine.world().memory().total();
        }
    }
    // Pools take their pages as they are first needed, which has all but ended by halfway.
    let held = engine.world().memory().total();
    assert!(held < halfway + halfway / 20, "{halfway} bytes grew to {held}");
    println!("{seconds} s of siege, with {halfway} bytes held halfway and {held} at the end");
}

fn main() {
    run_alone("soak", &[("memory_stays_flat", memory_stays_flat), ("siege", a_siege_goes_on)]);
}
