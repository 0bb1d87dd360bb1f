//! Runs the named fuzz targets on their seeds, with each 32-bit word set to each edge value in turn.

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::{env, panic};

use precast_tests::fuzz::{Target, target};

/// The values to try for a word: the extremes of `u32`, `i32` and `f32`, and the word's own neighbours.
fn edges(word: u32) -> BTreeSet<u32> {
    let integers = [0, 1, i32::MAX as u32, i32::MIN as u32, u32::MAX - 1, u32::MAX];
    let floats = [f32::MIN, f32::MAX, f32::INFINITY].map(f32::to_bits);
    let neighbours = [word.wrapping_sub(1), word.wrapping_add(1)];
    integers.into_iter().chain(floats).chain(neighbours).filter(|&edge| edge != word).collect()
}

fn count_panics(target: &Target) -> usize {
    let mut runs = 0;
    let mut accepted = 0;
    let mut panics = 0;
    for (number, seed) in (target.seeds)().iter().enumerate() {
        for (at, word) in (0..).step_by(4).zip(seed.as_chunks().0) {
            for edge in edges(u32::from_le_bytes(*word)) {
                let mut input = seed.clone();
                input[at..][..4].copy_from_slice(&edge.to_le_bytes());
                runs += 1;
                match panic::catch_unwind(|| (target.run)(&input)) {
                    Ok(is_accepted) => accepted += usize::from(is_accepted),
                    Err(_) => {
                        println!("{}: seed {number} with {edge:#x} at byte {at}", target.name);
                        panics += 1;
                    }
                }
            }
        }
    }
    println!("{}: {runs} runs, {accepted} accepted, {panics} panics", target.name);
    panics
}

fn main() -> ExitCode {
    let targets = Vec::from_iter(env::args().skip(1).map(|name| target(&name)));
    if targets.is_empty() {
        eprintln!("name a target or more: pack, layer, save or replay");
        return ExitCode::FAILURE;
    }
    let panics: usize = targets.into_iter().map(count_panics).sum();
    if panics == 0 { ExitCode::SUCCESS } else { ExitCode::FAILURE }
}
