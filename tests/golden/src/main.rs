//! Plays each sample game, and compares its hash with the one that every target and build must give.
//!
//! wasm32 cannot print, so the exit status is the number of the last case that failed, from 1. After a change to a game, to
//! its content or to what is hashed, take the new hashes from `cargo run -p precast-golden --example golden`.

#[path = "../../src/colony.rs"]
mod colony;
mod host_mode;
mod three_d;
#[expect(dead_code, reason = "the test suite uses the rest")]
#[path = "../../src/town.rs"]
mod town;

use std::process::ExitCode;

use precast::prelude::*;
use precast::{Rng, Save, math};

const GOLDEN: [(&str, Play, u64); 10] = [
    ("arena", arena, 0xf75b_0a1f_bcd6_8d9c),
    ("letters", letters, 0x8bb8_9e99_a328_2fc6),
    ("maze", maze, 0xbbaf_c4db_e50f_d0d5),
    ("siege", siege, 0x3dcf_49f8_07d4_5b76),
    ("swarm", swarm, 0xf601_3137_4c0d_4b75),
    ("colony", colony, 0x7a9d_7216_de16_b914),
    ("town", town, 0xa800_fd32_19f7_eece),
    ("helpers", helpers, 0x0fa2_70b6_3db3_1a85),
    ("geometry", three_d::geometry, 0x56da_738e_279d_748b),
    ("tops", three_d::tops, 0xdb7c_5bc6_cb55_3c85),
];

type Play = fn(Limits) -> u64;

/// On Windows the packs are compiled there, once each, so that the hashes cover the compiler too.
#[cfg(windows)]
macro_rules! pack {
    ($game:literal) => {{
        static BYTES: std::sync::LazyLock<Vec<u8>> = std::sync::LazyLock::new(|| {
            let root = concat!(env!("CARGO_MANIFEST_DIR"), "/../../content/", $game);
            precast_build::Compiler::new(root).compile().unwrap().pack.unwrap()
        });
        Pack::from_bytes(&BYTES[..]).unwrap()
    }};
}

#[cfg(not(windows))]
macro_rules! pack {
    ($game:literal) => {
        precast::include_pack!(concat!(env!("OUT_DIR"), "/", $game, ".pack")).unwrap()
    };
}

fn mix(hash: u64, next: u64) -> u64 {
    Rng::new(hash).fork(next).u64()
}

/// Mixes the hash after every tick. Halfway, the game is rolled back, saved and loaded.
fn play(
    game: &Game,
    pack: Pack,
    level: &str,
    limits: Limits,
    ticks: u64,
    input: impl Fn(u64) -> Input,
) -> u64 {
    let mut engine = Engine::at_level(game, pack, level, limits.checkpoints(1)).unwrap();
    let mut hash = 0;
    for tick in 0..ticks {
        if tick == ticks / 2 {
            let checkpoint = engine.capture().unwrap();
            engine.step(&[Input::default().axis(0, -1.0)]).unwrap();
            engine.roll_back(checkpoint).unwrap();
            let bytes = engine.save().unwrap().to_bytes().unwrap();
            hash = bytes
                .iter()
                .step_by(bytes.len() / 997 + 1)
                .chain(&bytes[..40])
                .fold(hash, |hash, &byte| mix(hash, byte.into()));
            engine.load_save(&Save::from_bytes(&bytes).unwrap());
            engine.activate(&mut ()).unwrap();
        }
        engine.advance(&mut (), &[input(tick)]).unwrap();
        hash = mix(hash, engine.hash());
    }
    hash
}

fn arena(limits: Limits) -> u64 {
    let input = |tick: u64| {
        Input::default().axis(0, 0.8).axis(1, 0.3 * math::sin(tick as f32 / 9.0)).button(0, true)
    };
    play(&arena::game(), pack!("arena"), "first-room", limits, 600, input)
}

fn letters(limits: Limits) -> u64 {
    let input = |tick| {
        Input::default()
            .axis(letters::WALK, f32::from(!(300..310).contains(&tick)))
            .button(letters::JUMP, [110, 130, 312].contains(&tick))
    };
    play(&letters::game(), pack!("letters"), "1", limits, 600, input)
}

fn maze(limits: Limits) -> u64 {
    play(&maze::game(), pack!("maze"), "7", limits, 30, |_| Input::default())
}

fn siege(limits: Limits) -> u64 {
    play(&siege::game(), pack!("siege"), "skirmish", limits, 120, |_| Input::default())
}

/// Plays swarm with enough particles for three chunks, so that threads share the work.
fn swarm(limits: Limits) -> u64 {
    let limits = limits.headroom::<swarm::Particle>(21_000).headroom::<swarm::Block>(1000);
    let level = |level| {
        play(&swarm::game(), pack!("swarm"), level, limits.clone(), 12, |_| Input::default())
    };
    ["few", "few-boxes"].map(level).into_iter().fold(0, mix)
}

/// Mixes each packet too, since peers of any platform read each other's.
fn colony(limits: Limits) -> u64 {
    let mut engine = colony::engine(limits.checkpoints(1));
    let mut packet = engine.packet().unwrap();
    (0..200).fold(0, |hash, tick| {
        if tick % 50 == 49 {
            let checkpoint = engine.capture().unwrap();
            colony::random_tick(&mut engine, &mut packet, 1000 + tick);
            engine.roll_back(checkpoint).unwrap();
            engine
                .load_save(&Save::from_bytes(&engine.save().unwrap().to_bytes().unwrap()).unwrap());
            engine.activate(&mut ()).unwrap();
        }
        colony::random_tick(&mut engine, &mut packet, tick);
        let bytes = colony::random_packet(&mut packet, engine.world().revision(), tick);
        bytes.iter().fold(mix(hash, engine.hash()), |hash, &byte| mix(hash, byte.into()))
    })
}

fn town(limits: Limits) -> u64 {
    play(&town::game(), town::pack_of(&town::game(), 4), "main", limits, 200, |_| Input::default())
}

fn helpers(_: Limits) -> u64 {
    let mut rng = Rng::new(1);
    let mut hash = 0;
    let mut deck = [1, 2, 3, 4, 5, 6, 7];
    for _ in 0..2000 {
        let x = rng.between(-50.0, 50.0);
        let unit = rng.between(-1.0, 1.0);
        let positive = rng.between(0.01, 9.0);
        let of_any =
            [math::sin, math::cos, math::tan, math::atan, math::tanh, math::exp, math::cbrt]
                .map(|f| f(x));
        let of_unit = [math::asin, math::acos].map(|f| f(unit));
        let of_positive = [math::ln, math::log2, math::log10].map(|f| f(positive));
        let of_two =
            [math::atan2, math::powf, math::hypot, math::min, math::max].map(|f| f(positive, unit));
        let turned = (precast::glam::Quat::from_rotation_y(x) * rng.direction().extend(unit))
            .normalize()
            .to_array();
        rng.shuffle(&mut deck);
        let drawn = [
            rng.range(-9, 9) as u32,
            *rng.pick(&deck).unwrap(),
            *rng.pick_weighted(&deck, |&card| card).unwrap(),
        ];
        let floats = [&of_any[..], &of_unit, &of_positive, &of_two, &turned].concat();
        hash = floats.into_iter().map(f32::to_bits).chain(drawn).map(u64::from).fold(hash, mix);
    }
    hash
}

fn main() -> ExitCode {
    let threads: &[usize] = if cfg!(target_family = "wasm") { &[1] } else { &[1, 2, 3, 8] };
    let mut failed = 0;
    for (number, (name, play, golden)) in (1..).zip(GOLDEN) {
        for &threads in threads {
            let limits = Limits::default().threads(threads);
            for (loops, hash) in
                [("widest", play(limits.clone())), ("baseline", play(limits.without_simd()))]
            {
                if hash != golden {
                    println!(
                        "{name} gives {hash:#018x} on {threads} threads with the {loops} loops, and should give {golden:#018x}"
                    );
                    failed = number;
                }
            }
        }
    }
    ExitCode::from(failed)
}

#[test]
fn every_hash_is_golden() {
    assert_eq!(main(), ExitCode::SUCCESS);
}
