//! A system's input, its way to another level, and its own failures.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use precast::Controls;

use crate::ffi::arguments::{c_str, guard_out};
use crate::ffi::status::{PrecastStatus, fail, guard};
use crate::ffi::types::{PrecastControls, PrecastTick};
use crate::systems::with_scope;

/// A player's controls. Between ticks, and for a player with no input, they are zeros.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_controls(
    tick: PrecastTick,
    player: u32,
    out: Option<&mut MaybeUninit<PrecastControls>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let controls =
                scope.view().input.map(|input| input.player(player as usize)).unwrap_or_default();
            let bits = |is_set: fn(&Controls, usize) -> bool| {
                (0..64).map(|button| u64::from(is_set(&controls, button)) << button).sum()
            };
            Ok(PrecastControls {
                axes: std::array::from_fn(|axis| controls.axis(axis)),
                held: bits(Controls::held),
                pressed: bits(Controls::pressed),
                released: bits(Controls::released),
            })
        })
    })
}

/// Asks for another level, by its number in the content. The rest of the tick still runs.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_travel(tick: PrecastTick, level: u32) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let level = scope.view().level_at(level)?;
            scope.writer()?.play.travel(level);
            Ok(())
        })
    })
}

/// Sets the thread's message, and gives back the status. A system can return this, to say why it has failed.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_fail(status: PrecastStatus, why: *const c_char) -> PrecastStatus {
    // SAFETY: the caller's promise. The text is copied before the message is written, so it may be that message.
    let why = unsafe { c_str(why, "why") }.unwrap_or_default();
    fail(status, why).0
}
