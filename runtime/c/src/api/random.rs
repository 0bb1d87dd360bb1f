//! Random numbers that are the same on every platform.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use precast::{Rng, Stream};

use crate::ffi::arguments::{c_str, guard_out, non_null};
use crate::ffi::status::{Failed, PrecastStatus, guard, invalid};
use crate::ffi::types::{PrecastGame, PrecastRng, PrecastTick};
use crate::host::declared::GAMES;
use crate::systems::with_scope;

fn undeclared(name: &str) -> Failed {
    invalid(format_args!("the game has no stream `{name}`; add it with `precast_game_add_stream`"))
}

#[inline]
fn draw<T>(rng: Option<&mut PrecastRng>, draw: impl FnOnce(&mut Rng) -> T) -> Result<T, Failed> {
    let state = &mut non_null(rng, "rng")?.state;
    let mut rng = Rng::new(*state);
    let drawn = draw(&mut rng);
    *state = rng.state();
    Ok(drawn)
}

/// Declares a random stream, which each world seeds from its level. A draw from one never shifts another.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_stream(
    game: PrecastGame,
    name: *const c_char,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let name = unsafe { c_str(name, "name") }?;
        GAMES.with(game.id, |declared| {
            let stream = Stream::new(declared.keep(name));
            declared.change(|game| game.stream(stream));
            Ok(())
        })
    })
}

/// A stream's generator, which is part of the world. The pointer lasts until the system returns.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_stream(
    tick: PrecastTick,
    name: *const c_char,
    out: Option<&mut MaybeUninit<*mut PrecastRng>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let name = unsafe { c_str(name, "name") }?;
        with_scope(tick, |scope| {
            let rng = scope.writer()?.random.named_mut(name).ok_or_else(|| undeclared(name))?;
            Ok(std::ptr::from_mut(rng).cast())
        })
    })
}

/// A separate generator for each `key`, which leaves the stream as it is. A parallel system forks by an entity's `index`,
/// and another system draws from the stream, so that the next tick's forks differ.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_fork_stream(
    tick: PrecastTick,
    name: *const c_char,
    key: u64,
    out: Option<&mut MaybeUninit<PrecastRng>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let name = unsafe { c_str(name, "name") }?;
        with_scope(tick, |scope| {
            let rng = scope.view().random.named(name).ok_or_else(|| undeclared(name))?;
            Ok(PrecastRng { state: rng.fork(key).state() })
        })
    })
}

/// An integer from 0 up to `bound`, which is left out. If `bound` is 0, so is the result.
#[unsafe(no_mangle)]
pub extern "C" fn precast_random_below(
    rng: Option<&mut PrecastRng>,
    bound: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || draw(rng, |rng| rng.below(bound)))
}

/// A float from `least` to `most`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_random_between(
    rng: Option<&mut PrecastRng>,
    least: f32,
    most: f32,
    out: Option<&mut MaybeUninit<f32>>,
) -> PrecastStatus {
    guard_out(out, || draw(rng, |rng| rng.between(least, most)))
}
