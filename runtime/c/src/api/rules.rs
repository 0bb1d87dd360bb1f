//! Adding systems, and saying what they are told of.

use std::ffi::{c_char, c_void};

use precast_core::storage::Subject;

use crate::ffi::arguments::c_str;
use crate::ffi::layouts::Layouts;
use crate::ffi::status::{Failed, PrecastStatus, guard, invalid};
use crate::ffi::types::{PrecastGame, PrecastSystem};
use crate::host::declared::{GAMES, Step};
use crate::systems::System;

const DEFAULT_CHUNK_ROWS: usize = 4096;

/// # Safety
/// As for `c_str` and `System::new`.
unsafe fn add_step(
    (game, name): (PrecastGame, *const c_char),
    components: (*const u32, usize),
    call: (PrecastSystem, *mut c_void),
    step: impl FnOnce(&'static str, System) -> Result<Step, Failed>,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let name = unsafe { c_str(name, "name") }?;
        GAMES.with(game.id, |declared| {
            // SAFETY: the caller's promise.
            let system = unsafe { System::new(&declared.layouts, components, call) }?;
            let step = step(declared.keep(name), system)?;
            declared.steps.push(step);
            Ok(())
        })
    })
}

fn track(
    game: PrecastGame,
    subject: impl FnOnce(&Layouts) -> Result<Subject, Failed>,
) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            let subject = subject(&declared.layouts)?;
            declared.tracked.retain(|&known| known != subject);
            declared.tracked.push(subject);
            Ok(())
        })
    })
}

/// Adds a system, after those so far. Each tick calls it for each kind that has entities and all of these components,
/// of which there are at most 16 and none is sparse. With no components, it is called once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_system(
    game: PrecastGame,
    name: *const c_char,
    components: *const u32,
    count: usize,
    system: PrecastSystem,
    user: *mut c_void,
) -> PrecastStatus {
    let step = |name, system| Ok(Step::System(name, system));
    // SAFETY: the caller's promise.
    unsafe { add_step((game, name), (components, count), (system, user), step) }
}

/// As `precast_game_add_system`, but each kind is cut into chunks of `rows`, or with 0 of 4096, and several threads
/// call it at once. It may write only its own rows. Its spawns, morphs and events land as one thread would have made them.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_parallel_system(
    game: PrecastGame,
    name: *const c_char,
    components: *const u32,
    count: usize,
    rows: usize,
    system: PrecastSystem,
    user: *mut c_void,
) -> PrecastStatus {
    let step = |name, system| match (count, rows) {
        (0, _) => Err(invalid("a parallel system needs a component, whose rows it shares out")),
        (_, 0) => Ok(Step::Parallel(name, system, DEFAULT_CHUNK_ROWS)),
        _ => Ok(Step::Parallel(name, system, rows.min(u32::MAX as usize / 2))),
    };
    // SAFETY: the caller's promise.
    unsafe { add_step((game, name), (components, count), (system, user), step) }
}

/// Adds a system that runs once for each new world, before its first tick: to spawn, or to fill buffers and grids. If it
/// fails, so does the load.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_populate(
    game: PrecastGame,
    name: *const c_char,
    components: *const u32,
    count: usize,
    system: PrecastSystem,
    user: *mut c_void,
) -> PrecastStatus {
    let step = |name, system| Ok(Step::Populate(name, system));
    // SAFETY: the caller's promise.
    unsafe { add_step((game, name), (components, count), (system, user), step) }
}

/// Tells each tick which entities have gained a component, lost it or had it changed.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_track(game: PrecastGame, component: u32) -> PrecastStatus {
    track(game, |layouts| layouts.value(component).map(Subject::Component))
}

/// Tells each tick which entities have become a kind, or ceased to be it.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_track_kind(game: PrecastGame, kind: u32) -> PrecastStatus {
    track(game, |layouts| layouts.kind(kind).map(Subject::Kind))
}
