//! Declaring a game.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::{Arc, Mutex};

use precast::{Game, Limits};
use precast_core::model::Model;
use precast_core::schema::Schema;

use crate::ffi::arguments::{c_slice, c_str, guard_out, index_below};
use crate::ffi::handles::Registry;
use crate::ffi::status::{PRECAST_INVALID_ARGUMENT, PrecastStatus, fail, guard};
use crate::ffi::types::{PrecastGame, PrecastSystem};
use crate::systems::System;

/// Ticks a second. The default is 60.
pub const PRECAST_TICK_RATE: u32 = 0;
/// How many checkpoints are kept. The default is none.
pub const PRECAST_CHECKPOINTS: u32 = 1;
/// How many of each sparse component one tick may add. The default is 4096.
pub const PRECAST_ADDITIONS: u32 = 2;
/// How much of a load one `precast_engine_maintain` does, as the bytes that could be copied. The default is 2 MiB.
pub const PRECAST_LOAD_SLICE: u32 = 3;

pub static GAMES: Registry<Mutex<Declared>> = Registry::new("game");

#[derive(Clone)]
pub struct Declared {
    pub game: Game,
    pub model: Arc<Model>,
    pub limits: Limits,
}

/// Makes a game with no systems. `schema` and `size` are from the header that `precast c-header` writes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_create(
    schema: *const c_char,
    size: usize,
    out: Option<&mut MaybeUninit<PrecastGame>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let schema = unsafe { c_slice(schema.cast::<u8>(), size, "schema") }?;
        let model = str::from_utf8(schema)
            .ok()
            .and_then(Schema::from_compact)
            .and_then(|schema| Model::new(schema).ok());
        let model = Arc::new(model.ok_or_else(|| {
            fail(PRECAST_INVALID_ARGUMENT, "`schema` is not what `precast c-header` wrote")
        })?);
        let game = Game::untyped(model.clone());
        let limits = Limits::default().threads(1).draw_lists(0);
        Ok(PrecastGame { id: GAMES.add(Mutex::new(Declared { game, model, limits })) })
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
    guard(|| {
        // SAFETY: the caller's promise.
        let name = unsafe { c_str(name, "name") }?;
        // SAFETY: the caller's promise.
        let components = unsafe { c_slice(components, count, "components") }?;
        GAMES.with(game.id, |declared| {
            let system = System::new(&declared.model, components, system, user)?;
            let name = name.to_owned();
            declared.game = declared.game.clone().system(move |tick| system.tick(&name, tick));
            Ok(())
        })
    })
}

/// Reserves space for this many entities of a kind beyond those that a level places. The default is none.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_set_headroom(
    game: PrecastGame,
    kind: u32,
    entities: usize,
) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            declared.limits = declared.limits.clone().untyped_headroom(
                index_below(kind, declared.model.kinds().len(), "kind")?,
                entities,
            );
            Ok(())
        })
    })
}

/// Changes a setting, such as `PRECAST_TICK_RATE`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_set(game: PrecastGame, setting: u32, value: u32) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            let limits = declared.limits.clone();
            declared.limits = match setting {
                PRECAST_TICK_RATE => limits.tick_rate(value),
                PRECAST_CHECKPOINTS => limits.checkpoints(value as usize),
                PRECAST_ADDITIONS => limits.additions(value as usize),
                PRECAST_LOAD_SLICE => limits.load_slice(value as usize),
                _ => {
                    return Err(fail(
                        PRECAST_INVALID_ARGUMENT,
                        format_args!("there is no setting {setting}"),
                    ));
                }
            };
            Ok(())
        })
    })
}

/// Frees a game. Content and engines that were made from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_destroy(game: PrecastGame) -> PrecastStatus {
    guard(|| GAMES.remove_if_idle(game.id))
}
