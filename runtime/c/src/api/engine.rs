//! Loading and ticking.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::time::Duration;

use precast::{Engine, Frame, FrameError, Handle, Input, LoadError, Missing, Usage};

use super::content::CONTENT;
use super::inspector::{is_paused_by_page, serve_page};
use crate::ffi::arguments::{c_str, guard_out, index_below, non_null};
use crate::ffi::errors::EXPLAINED;
use crate::ffi::status::{Failed, PRECAST_NOT_FOUND, PrecastStatus, clear_message, fail, guard};
use crate::ffi::types::{
    PrecastContent, PrecastEngine, PrecastEntity, PrecastFrame, PrecastGame, PrecastHandle,
    PrecastInput, PrecastSystem, PrecastUsage,
};
use crate::host::running::{Driver, ENGINES, PLAYERS, Running, read_engine, with_engine};
use crate::systems::System;

fn frame(
    engine: PrecastEngine,
    run: impl FnOnce(&mut Engine, &[Input], bool) -> Result<Frame, FrameError>,
) -> Result<PrecastFrame, Failed> {
    clear_message();
    ENGINES.with(engine.id, |running| {
        let is_paused = is_paused_by_page(running);
        let engine = running.driver.engine_mut()?;
        let inputs = &running.inputs[..running.players];
        let Frame { ticks, alpha, swapped, .. } = run(engine, inputs, is_paused)?;
        let loading = engine.loading().is_some();
        Ok(PrecastFrame { ticks, alpha, swapped, loading, reserved: [0; 22] })
    })
}

/// Loads a level, or with `""` the start level, and waits for that. The engine has the game's systems and settings as they are now.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_create(
    game: PrecastGame,
    content: PrecastContent,
    level: *const c_char,
    out: Option<&mut MaybeUninit<PrecastEngine>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let level = unsafe { c_str(level, "level") }?;
        let level = Some(level).filter(|id| !id.is_empty());
        Running::start(game, |game, limits| {
            let startup = Engine::start(game, &*CONTENT.get(content.id)?, level, limits)?;
            Ok(Driver::Host(startup.finish(&mut ())?))
        })
    })
}

/// Frees an engine and its world.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_destroy(engine: PrecastEngine) -> PrecastStatus {
    guard(|| ENGINES.remove_if_idle(engine.id))
}

/// Asks for a fresh world of a level, or with `""` of the start level, from this or other content. It is built by
/// `precast_engine_maintain`, and published by the next frame after that. A request takes the place of any that is pending.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_load(
    engine: PrecastEngine,
    content: PrecastContent,
    level: *const c_char,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let level = unsafe { c_str(level, "level") }?;
        let content = CONTENT.get(content.id)?;
        let level = match level {
            "" => content.level_name(content.start().ok_or(LoadError::NoStartLevel)?),
            named => named,
        };
        with_engine(engine, |engine| {
            engine.load_from(&*content, level);
            Ok(())
        })
    })
}

/// As `precast_engine_load`, for the level that is playing. With rebuilt content, this is a hot reload. See also
/// `PRECAST_KEEP_STATE_ON_RELOAD`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_reload(
    engine: PrecastEngine,
    content: PrecastContent,
) -> PrecastStatus {
    guard(|| {
        let content = CONTENT.get(content.id)?;
        clear_message();
        ENGINES.with(engine.id, |running| {
            if running.keeps_state && running.driver.engine().world().fault().is_none() {
                running.check_values()?;
            }
            running.driver.engine_mut()?.reload(&*content);
            Ok(())
        })
    })
}

/// Does all that allocates or frees: drops old worlds, takes a load one slice further, makes room for a recording and
/// answers the inspector. Call it once a frame. If the load fails, the old world plays on.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_maintain(engine: PrecastEngine) -> PrecastStatus {
    guard(|| {
        clear_message();
        ENGINES.with(engine.id, |running| {
            serve_page(running);
            match &mut running.driver {
                Driver::Host(engine) => Ok(engine.maintain(&mut ())?),
                Driver::Replay(_) => Ok(()),
            }
        })
    })
}

/// Sets what one of 8 players does, until it is set again.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_set_input(
    engine: PrecastEngine,
    player: u32,
    input: Option<&PrecastInput>,
) -> PrecastStatus {
    guard(|| {
        let input = non_null(input, "input")?.into();
        let player = index_below(player, PLAYERS, "player")?;
        ENGINES.with(engine.id, |running| {
            running.driver.engine_mut()?;
            running.set_input(player, input);
            Ok(())
        })
    })
}

/// Runs the ticks that are due after this much more time. It makes no heap call.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_frame(
    engine: PrecastEngine,
    nanoseconds: u64,
    out: Option<&mut MaybeUninit<PrecastFrame>>,
) -> PrecastStatus {
    guard_out(out, || {
        frame(engine, |engine, inputs, _| engine.frame(Duration::from_nanos(nanoseconds), inputs))
    })
}

/// Runs a frame in which exactly one tick is due, or none while the inspector has paused the game.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_step(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<PrecastFrame>>,
) -> PrecastStatus {
    guard_out(out, || {
        frame(engine, |engine, inputs, is_paused| {
            if is_paused { engine.frame(Duration::ZERO, inputs) } else { engine.step(inputs) }
        })
    })
}

/// Stops or resumes the systems and timers. The next world starts unpaused.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_set_paused(
    engine: PrecastEngine,
    is_paused: bool,
) -> PrecastStatus {
    guard(|| {
        with_engine(engine, |engine| {
            engine.set_paused(is_paused);
            Ok(())
        })
    })
}

/// Calls a system now, between ticks, to change the world. Its spawns and despawns land if it returns `PRECAST_OK`. Any
/// other status is passed on, and the world plays on. A change ends a recording.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_each(
    engine: PrecastEngine,
    components: *const u32,
    count: usize,
    system: PrecastSystem,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        ENGINES.with(engine.id, |running| {
            // SAFETY: the caller's promise.
            let system =
                unsafe { System::new(&running.layouts, (components, count), (system, user)) }?;
            let engine = running.driver.engine_mut()?;
            let number = engine.world().ticks();
            let mut outcome = Ok(());
            let edited = engine.edit(|world| {
                outcome = system.edit(world, number);
                outcome.as_ref().copied().map_err(|_| EXPLAINED)
            });
            outcome.and_then(|()| edited.map_err(|cause| cause.fault().into()))
        })
    })
}

/// As `precast_engine_each`, for a system that writes nothing, such as one that draws. It marks nothing as written, so it
/// is the cheaper of the two, and it can read a replay.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_read(
    engine: PrecastEngine,
    components: *const u32,
    count: usize,
    system: PrecastSystem,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        ENGINES.with(engine.id, |running| {
            // SAFETY: the caller's promise.
            let system =
                unsafe { System::new(&running.layouts, (components, count), (system, user)) }?;
            let engine = running.driver.engine();
            system.read(engine.world(), engine.instance_state())
        })
    })
}

/// The number of the level that is playing.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_level(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || read_engine(engine, |engine| Ok(engine.world().level().id().index() as u32)))
}

/// How many ticks the engine has run, in all its worlds.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_ticks(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<u64>>,
) -> PrecastStatus {
    guard_out(out, || read_engine(engine, |engine| Ok(engine.ticks())))
}

/// How full one of the engine's pools has been, counting from 0. Past the last, it returns `PRECAST_NOT_FOUND`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_usage(
    engine: PrecastEngine,
    pool: u32,
    out: Option<&mut MaybeUninit<PrecastUsage>>,
) -> PrecastStatus {
    guard_out(out, || {
        ENGINES.with(engine.id, |running| {
            let usage =
                running.driver.engine().usage().filter(|it| it.capacity > 0).nth(pool as usize);
            let Usage { pool, high_water, capacity, .. } =
                usage.ok_or_else(|| fail(PRECAST_NOT_FOUND, "there are no more pools"))?;
            let name = pool.to_string();
            Ok(PrecastUsage { name: running.give_text(&name), high_water, capacity })
        })
    })
}

/// A handle to a living entity.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_keep(
    engine: PrecastEngine,
    entity: PrecastEntity,
    out: Option<&mut MaybeUninit<PrecastHandle>>,
) -> PrecastStatus {
    guard_out(out, || {
        read_engine(engine, |engine| {
            let world = engine.world();
            let entity = entity.into();
            let handle = world
                .entities()
                .contains(entity)
                .then(|| world.handle(entity))
                .ok_or(Missing::Stale(entity))?;
            Ok(PrecastHandle { opaque: handle.to_words() })
        })
    })
}

/// The entity that a handle names.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_resolve(
    engine: PrecastEngine,
    handle: PrecastHandle,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        read_engine(engine, |engine| {
            Ok(engine.world().resolve(Handle::from_words(handle.opaque))?.into())
        })
    })
}
