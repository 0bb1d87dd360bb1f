//! Placing copies of other levels in a world.

use std::ffi::c_char;
use std::mem::MaybeUninit;

use precast::{Binding, FarLink, InstanceId};

use crate::ffi::arguments::{c_str, guard_out};
use crate::ffi::space_types::{PrecastFarLink, PrecastVec3, number_of};
use crate::ffi::status::PRECAST_STALE;
use crate::ffi::status::{Failed, PRECAST_NOT_FOUND, PrecastStatus, fail, guard};
use crate::ffi::types::{PrecastEngine, PrecastEntity, PrecastGame, PrecastOrigin, PrecastTick};
use crate::host::declared::GAMES;
use crate::host::running::with_engine;
use crate::systems::with_scope;

fn resolved(binding: Binding) -> Result<PrecastEntity, Failed> {
    match binding {
        Binding::Resolved(entity) => Ok(entity.into()),
        Binding::NotResident => Err(fail(PRECAST_NOT_FOUND, "that copy of a level is not placed")),
        Binding::Missing => {
            Err(fail(PRECAST_STALE, "that copy of a level has no such entity, or it has died"))
        }
    }
}

fn check_placed(was_placed: bool, instance: u64) -> Result<(), Failed> {
    let refuse =
        || fail(PRECAST_NOT_FOUND, format_args!("no copy of a level was placed as {instance}"));
    was_placed.then_some(()).ok_or_else(refuse)
}

/// Has a level prepared with every world, so that a system can place it from the first tick.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_prefab(
    game: PrecastGame,
    level: *const c_char,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let level = unsafe { c_str(level, "level") }?;
        GAMES.with(game.id, |declared| {
            declared.change(|game| game.prefab(level));
            Ok(())
        })
    })
}

/// Prepares a level, waits for that, and places a copy of it, moved by `offset`. The host numbers its copies from 1, and
/// their entities come out of each kind's headroom. If it fails, the world is as it was.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_engine_place(
    engine: PrecastEngine,
    level: *const c_char,
    instance: u64,
    offset: PrecastVec3,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let level = unsafe { c_str(level, "level") }?;
        with_engine(engine, |engine| {
            Ok(engine
                .place(level, InstanceId::numbered(instance), offset.into(), &mut ())
                .map(drop)?)
        })
    })
}

/// Despawns what is left of a copy, at once.
#[unsafe(no_mangle)]
pub extern "C" fn precast_engine_remove_instance(
    engine: PrecastEngine,
    instance: u64,
) -> PrecastStatus {
    guard(|| {
        with_engine(engine, |engine| {
            check_placed(engine.remove_instance(InstanceId::numbered(instance)), instance)
        })
    })
}

/// Asks for a level to be made ready for placing, which `precast_engine_maintain` does, and gives whether it is.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_prepare(
    tick: PrecastTick,
    level: u32,
    out: Option<&mut MaybeUninit<bool>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let level = scope.view().level_at(level)?;
            scope.writer()?.play.prepare(level)?;
            Ok(scope.view().objects.is_prepared(level))
        })
    })
}

/// Undoes `precast_tick_prepare`, once no copy of the level is placed.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_release(tick: PrecastTick, level: u32) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let level = scope.view().level_at(level)?;
            scope.writer()?.play.release(level);
            Ok(())
        })
    })
}

/// Places a copy of a prepared level when the tick ends. If it fails, nothing has changed.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_place(
    tick: PrecastTick,
    level: u32,
    instance: u64,
    offset: PrecastVec3,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let level = scope.view().level_at(level)?;
            Ok(scope
                .writer()?
                .commands
                .place(level, InstanceId::numbered(instance), offset.into())
                .map(drop)?)
        })
    })
}

/// Despawns what is left of a copy when the tick ends.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_remove_instance(tick: PrecastTick, instance: u64) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            check_placed(
                scope.writer()?.commands.remove_instance(InstanceId::numbered(instance)),
                instance,
            )
        })
    })
}

/// As `precast_tick_find`, in one copy.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_find_in(
    tick: PrecastTick,
    instance: u64,
    id: *const c_char,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        with_scope(tick, |scope| {
            resolved(scope.view().objects.find_id(InstanceId::numbered(instance), id))
        })
    })
}

/// A far link's target, in the first copy of its level.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_follow(
    tick: PrecastTick,
    link: PrecastFarLink,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let view = scope.view();
            resolved(
                view.objects.follow(FarLink::<()>::new(view.level_at(link.level)?, link.ordinal)),
            )
        })
    })
}

/// What a link that lies in content, as in a span, names in one copy. Copies share those, so they are not renumbered.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_relink(
    tick: PrecastTick,
    instance: u64,
    link: PrecastEntity,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            resolved(scope.view().objects.relink(InstanceId::numbered(instance), link))
        })
    })
}

/// Where a living entity was placed from. One that was spawned has no origin.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_origin(
    tick: PrecastTick,
    entity: PrecastEntity,
    out: Option<&mut MaybeUninit<PrecastOrigin>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            scope.table_of(entity.into())?;
            let origin = scope.view().objects.origin(entity.into());
            let origin =
                origin.ok_or_else(|| fail(PRECAST_NOT_FOUND, "no level has placed this entity"))?;
            Ok(PrecastOrigin {
                instance: number_of(origin.instance.id),
                level: origin.instance.level.index() as u32,
                id: origin.id.as_bytes().into(),
            })
        })
    })
}
