//! Making a game, and sizing its pools.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::sync::Arc;

use precast_core::model::Model;
use precast_core::schema::{Schema, State};

use crate::ffi::arguments::{Callback, c_slice, c_str, guard_out};
use crate::ffi::status::{PrecastStatus, guard, invalid};
use crate::ffi::types::{PrecastExecutor, PrecastGame};
use crate::host::declared::{Declared, GAMES};
use crate::systems::HostExecutor;

/// Ticks a second. The default is 60.
pub const PRECAST_TICK_RATE: u32 = 0;
/// How many checkpoints are kept. The default is none.
pub const PRECAST_CHECKPOINTS: u32 = 1;
/// How many of each sparse component one tick may add. The default is 4096.
pub const PRECAST_ADDITIONS: u32 = 2;
/// How much of a load one `precast_engine_maintain` does, as the bytes that could be copied. The default is 2 MiB.
pub const PRECAST_LOAD_SLICE: u32 = 3;
/// How many threads an engine uses, the caller's included, up to 256. The default is one, or if the game has a parallel
/// system, one for each core.
pub const PRECAST_THREADS: u32 = 4;
/// How many copies of levels can be placed at once. The default is none.
pub const PRECAST_INSTANCES: u32 = 5;
/// How many pairs of bodies can overlap at once. The default is 4 for each body, and enough for 256 on one spot.
pub const PRECAST_CONTACTS: u32 = 6;
/// How many entities one tick may give another kind. The default is 4096.
pub const PRECAST_MORPHS: u32 = 7;
/// The bytes in which one parallel system's spawns and events wait. The default is 1 MiB.
pub const PRECAST_STAGING: u32 = 8;
/// How many entities one player's waiting orders can list between them. The default is 4096.
pub const PRECAST_ORDER_ENTITIES: u32 = 9;
/// With 1, `precast_engine_reload` carries the game's state over to the new content. The default is to start the level again.
pub const PRECAST_KEEP_STATE_ON_RELOAD: u32 = 10;

const MOST_THREADS: usize = 256;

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
        let model =
            model.ok_or_else(|| invalid("`schema` is not what `precast c-header` wrote"))?;
        Ok(PrecastGame { id: GAMES.add(Declared::new(Arc::new(model))?)? })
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
            let kind = declared.layouts.kind(kind)?;
            declared.change_limits(|limits| limits.untyped_headroom(kind, entities));
            Ok(())
        })
    })
}

/// Reserves space for this many items of a `list` component beyond those that a level gives. The default is none.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_set_list_headroom(
    game: PrecastGame,
    component: u32,
    items: usize,
) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            let id = declared.layouts.component_id(declared.layouts.list(component)?);
            declared.list_headroom.insert(declared.keep(id), items);
            Ok(())
        })
    })
}

/// Sets how many events of a type one tick may emit, how many timers can wait, or how many orders each player can have
/// waiting. The defaults are 256, 256 and 16.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_set_capacity(
    game: PrecastGame,
    r#type: u32,
    capacity: usize,
) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            let named = declared.layouts.named(r#type)?;
            if !named
                .state
                .iter()
                .any(|it| matches!(it, State::Event | State::Timer | State::Order))
            {
                return Err(invalid(format_args!("`{}` is no event, timer or order", named.ty.id)));
            }
            declared.capacities.insert(r#type as usize, capacity);
            Ok(())
        })
    })
}

/// Gives a buffer `count` items, or unless `grid` is `""`, that many for each cell of the level's grid with that id. The
/// default is none.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_set_buffer(
    game: PrecastGame,
    r#type: u32,
    count: usize,
    grid: *const c_char,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let grid = unsafe { c_str(grid, "grid") }?;
        GAMES.with(game.id, |declared| {
            declared.layouts.state(r#type, State::Buffer)?;
            let grid = (!grid.is_empty()).then(|| declared.keep(grid));
            declared.buffers.insert(r#type as usize, (count, grid));
            Ok(())
        })
    })
}

/// Changes a setting, such as `PRECAST_TICK_RATE`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_set(game: PrecastGame, setting: u32, value: u32) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            let (limits, count) = (declared.limits.clone(), value as usize);
            declared.limits = match setting {
                PRECAST_TICK_RATE => limits.tick_rate(value),
                PRECAST_CHECKPOINTS => limits.checkpoints(count),
                PRECAST_ADDITIONS => limits.additions(count),
                PRECAST_LOAD_SLICE => limits.load_slice(count),
                PRECAST_THREADS if count > MOST_THREADS => {
                    return Err(invalid(format_args!(
                        "an engine has at most {MOST_THREADS} threads"
                    )));
                }
                PRECAST_THREADS => limits.threads(count),
                PRECAST_INSTANCES => limits.instances(count),
                PRECAST_CONTACTS => limits.contacts(count),
                PRECAST_MORPHS => limits.morphs(count),
                PRECAST_STAGING => limits.staging(count),
                PRECAST_ORDER_ENTITIES => limits.order_entities(count),
                PRECAST_KEEP_STATE_ON_RELOAD => {
                    declared.keeps_state = value != 0;
                    limits
                }
                _ => return Err(invalid(format_args!("there is no setting {setting}"))),
            };
            declared.has_threads |= setting == PRECAST_THREADS;
            declared.has_staging |= setting == PRECAST_STAGING;
            Ok(())
        })
    })
}

/// Has parallel work run on the host's job system, so that an engine starts no thread. It replaces `PRECAST_THREADS`.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_set_executor(
    game: PrecastGame,
    executor: PrecastExecutor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        let executor = Arc::new(HostExecutor(Callback::new(executor, "executor", user)?));
        GAMES.with(game.id, |declared| {
            declared.change_limits(|limits| limits.executor(executor));
            declared.has_threads = true;
            Ok(())
        })
    })
}

/// Frees a game. Content and engines that were made from it stay valid.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_destroy(game: PrecastGame) -> PrecastStatus {
    guard(|| GAMES.remove_if_idle(game.id))
}
