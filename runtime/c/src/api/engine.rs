//! Loading, ticking and rolling back.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Mutex;
use std::time::Duration;

use precast::{Checkpoint, Edit, Engine, Fault, Frame, FrameError, Handle, Input, Missing};

use super::content::CONTENT;
use super::game::GAMES;
use crate::ffi::arguments::{c_slice, c_str, guard_out, index_below, non_null};
use crate::ffi::handles::Registry;
use crate::ffi::status::{Failed, PrecastStatus, clear_message, guard};
use crate::ffi::types::{
    PrecastCheckpoint, PrecastContent, PrecastEngine, PrecastEntity, PrecastFrame, PrecastGame,
    PrecastHandle, PrecastInput, PrecastSystem,
};
use crate::systems::{Scope, System};

const PLAYERS: usize = 8;

static ENGINES: Registry<Mutex<Running>> = Registry::new("engine");

struct Running {
    engine: Engine,
    inputs: [Input; PLAYERS],
}

fn with_engine<R>(
    engine: PrecastEngine,
    work: impl FnOnce(&mut Engine) -> Result<R, Failed>,
) -> Result<R, Failed> {
    ENGINES.with(engine.id, |running| work(&mut running.engine))
}

fn frame(
    engine: PrecastEngine,
    run: impl FnOnce(&mut Engine, &[Input]) -> Result<Frame, FrameError>,
) -> Result<PrecastFrame, Failed> {
    clear_message();
    ENGINES.with(engine.id, |Running { engine, inputs }| {
        let Frame { ticks, alpha, swapped, .. } = run(engine, inputs)?;
        Ok(PrecastFrame {
            ticks,
            alpha,
            swapped,
            loading: engine.loading().is_some(),
            reserved: [0; 22],
        })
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
        let declared = GAMES.with(game.id, |declared| Ok(declared.clone()))?;
        let content = CONTENT.get(content.id)?;
        let startup = Engine::start(
            &declared.game,
            &content.revision,
            Some(level).filter(|id| !id.is_empty()),
            declared.limits,
        )?;
        let running = Running { engine: startup.finish(&mut ())?, inputs: Default::default() };
        Ok(PrecastEngine { id: ENGINES.add(Mutex::new(running)) })
    })
}

/// Frees an engine and its world.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_destroy(engine: PrecastEngine) -> PrecastStatus {
    guard(|| ENGINES.remove_if_idle(engine.id))
}

/// Asks for a fresh world of a level, from this or other content. It is built by `precast_engine_maintain`, and published
/// by the next frame after that.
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
        with_engine(engine, |engine| {
            engine.load_from(&content.revision, level);
            Ok(())
        })
    })
}

/// Does all that allocates or frees: drops old worlds, and takes a load one slice further. Call it once a frame. If the
/// load fails, the old world plays on.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_maintain(engine: PrecastEngine) -> PrecastStatus {
    guard(|| with_engine(engine, |engine| Ok(engine.maintain(&mut ())?)))
}

/// Sets what one of 8 players does, until it is set again.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_set_input(
    engine: PrecastEngine,
    player: u32,
    input: Option<&PrecastInput>,
) -> PrecastStatus {
    guard(|| {
        let PrecastInput { axes, buttons } = non_null(input, "input")?;
        let player = index_below(player, PLAYERS, "player")?;
        let input = axes
            .iter()
            .enumerate()
            .fold(Input::default(), |input, (axis, &value)| input.axis(axis, value));
        ENGINES.with(engine.id, |running| {
            running.inputs[player] = (0..Input::BUTTONS)
                .fold(input, |input, button| input.button(button, buttons >> button & 1 == 1));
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
        frame(engine, |engine, inputs| engine.frame(Duration::from_nanos(nanoseconds), inputs))
    })
}

/// Runs a frame in which exactly one tick is due.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_step(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<PrecastFrame>>,
) -> PrecastStatus {
    guard_out(out, || frame(engine, Engine::step))
}

/// Calls a system now, between ticks: to draw, or to change the world. Its spawns and despawns land if it returns
/// `PRECAST_OK`. Any other status is passed on, and the world plays on.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_each(
    engine: PrecastEngine,
    components: *const u32,
    count: usize,
    system: PrecastSystem,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let components = unsafe { c_slice(components, count, "components") }?;
        with_engine(engine, |engine| {
            let system = System::new(engine.world().revision().model(), components, system, user)?;
            let number = engine.world().ticks();
            let mut outcome = Ok(());
            let _ = engine.edit(|Edit { entities, commands, play, level, .. }| {
                outcome = system.run(
                    Scope { entities, commands, play, input: None, level: *level },
                    0.0,
                    number,
                );
                outcome.as_ref().copied().map_err(|_| Fault::Game("it stopped"))
            });
            outcome
        })
    })
}

/// The number of the level that is playing.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_level(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || with_engine(engine, |engine| Ok(engine.world().level().id().index() as u32)))
}

/// A hash of all simulation state.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_hash(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<u64>>,
) -> PrecastStatus {
    guard_out(out, || with_engine(engine, |engine| Ok(engine.hash())))
}

/// A handle to a living entity.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_keep(
    engine: PrecastEngine,
    entity: PrecastEntity,
    out: Option<&mut MaybeUninit<PrecastHandle>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_engine(engine, |engine| {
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
        with_engine(engine, |engine| {
            Ok(engine.world().resolve(Handle::from_words(handle.opaque))?.into())
        })
    })
}

/// Copies all state, in place of the oldest copy. It makes no heap call.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_capture(
    engine: PrecastEngine,
    out: Option<&mut MaybeUninit<PrecastCheckpoint>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_engine(engine, |engine| Ok(PrecastCheckpoint { opaque: engine.capture()?.to_words() }))
    })
}

/// Puts all state back as it was, even after a fault. It makes no heap call.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_roll_back(
    engine: PrecastEngine,
    checkpoint: PrecastCheckpoint,
) -> PrecastStatus {
    guard(|| {
        with_engine(engine, |engine| {
            Ok(engine.roll_back(Checkpoint::from_words(checkpoint.opaque))?)
        })
    })
}

/// Promises never to roll back to before a checkpoint. A system's travel waits until one from after it is confirmed.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_confirm(
    engine: PrecastEngine,
    checkpoint: PrecastCheckpoint,
) -> PrecastStatus {
    guard(|| {
        with_engine(engine, |engine| Ok(engine.confirm(Checkpoint::from_words(checkpoint.opaque))?))
    })
}
