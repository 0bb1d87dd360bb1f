//! A system's input, and its way to another level.

use std::mem::MaybeUninit;

use precast::Controls;

use crate::ffi::arguments::guard_out;
use crate::ffi::status::{PrecastStatus, guard};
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
