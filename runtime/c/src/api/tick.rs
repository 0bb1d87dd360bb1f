//! What a system can do besides its columns.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use precast::{Entity, Missing};
use precast_core::model::RecordShape;
use precast_core::storage::Refusal;

use crate::ffi::arguments::{c_slice, c_str, guard_out, index_below};
use crate::ffi::status::{
    Failed, PRECAST_FULL, PRECAST_INVALID_ARGUMENT, PRECAST_NOT_FOUND, PrecastStatus, fail, guard,
};
use crate::ffi::types::{PrecastControls, PrecastEntity, PrecastTick};
use crate::systems::{Scope, with_scope};

fn sparse_record<'w>(scope: &Scope<'_, 'w>, component: u32) -> Result<&'w RecordShape, Failed> {
    let components = scope.level.catalog().model().components();
    let component = &components[index_below(component, components.len(), "component")?];
    let id = &component.record.name.id;
    if component.is_list() {
        return Err(fail(PRECAST_INVALID_ARGUMENT, format_args!("`{id}` is a list")));
    } else if !component.sparse {
        return Err(fail(PRECAST_INVALID_ARGUMENT, format_args!("`{id}` is not sparse")));
    }
    Ok(&component.record)
}

fn check_alive(is_alive: bool, entity: Entity) -> Result<(), Failed> {
    Ok(is_alive.then_some(()).ok_or(Missing::Stale(entity))?)
}

/// The entity in a row of a batch.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_entity(
    tick: PrecastTick,
    kind: u32,
    row: usize,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let entity = scope.entities.in_row(kind as usize, row);
            entity.map(Into::into).ok_or_else(|| {
                fail(PRECAST_INVALID_ARGUMENT, format_args!("kind {kind} has no row {row}"))
            })
        })
    })
}

/// The living entity that the level placed with this id.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_find(
    tick: PrecastTick,
    id: *const c_char,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        with_scope(tick, |scope| {
            let entity = scope
                .level
                .sound_names()
                .map_err(|_| Missing::DamagedIds)?
                .find(id)
                .ok_or(Missing::Id)?;
            check_alive(scope.entities.contains(entity), entity).map(|()| entity.into())
        })
    })
}

/// A component of an entity that is alive or has just been spawned. The pointer lasts until the system returns.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_get(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
    out: Option<&mut MaybeUninit<*mut c_void>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let entity = entity.into();
            let components = scope.level.catalog().model().components();
            let component = index_below(component, components.len(), "component")?;
            check_alive(scope.commands.knows(entity), entity)?;
            let lacks = || {
                fail(
                    PRECAST_NOT_FOUND,
                    format_args!(
                        "entity {entity:?} has no `{}`",
                        components[component].record.name.id
                    ),
                )
            };
            Ok(scope.commands.component(entity, component).ok_or_else(lacks)?.as_ptr().cast())
        })
    })
}

/// Spawns an entity with the schema's defaults. A field that has none is zeros, to be filled through `precast_tick_get`.
/// Batches have the entity from the next tick.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_spawn(
    tick: PrecastTick,
    kind: u32,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let model = scope.level.catalog().model();
            let kinds = model.kinds();
            let kind = index_below(kind, kinds.len(), "kind")?;
            let full = || {
                fail(
                    PRECAST_FULL,
                    format_args!(
                        "the pool of `{}` is full; raise it with `precast_game_set_headroom`",
                        kinds[kind].id
                    ),
                )
            };
            match scope.commands.spawn_untyped(kind) {
                Ok(entity) => entity.map(Into::into).ok_or_else(full),
                Err(Refusal::Recipe(fault)) => Err(fault.into()),
                Err(Refusal::Unset { component, field, cause }) => {
                    let record = &model.components()[component].record;
                    let field = &record.fields[field].name.id;
                    Err(fail(
                        PRECAST_NOT_FOUND,
                        format_args!("`{}.{field}` has no value: {cause}", record.name.id),
                    ))
                }
            }
        })
    })
}

/// Despawns an entity when the tick ends.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_despawn(tick: PrecastTick, entity: PrecastEntity) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| check_alive(scope.commands.despawn(entity.into()), entity.into()))
    })
}

/// Gives an entity a copy of a sparse component's value when the tick ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_add(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
    value: *const c_void,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            // SAFETY: the caller promises a value of this component.
            let bytes =
                unsafe { c_slice(value.cast(), sparse_record(scope, component)?.size, "value") }?;
            // SAFETY: as above.
            Ok(unsafe { scope.commands.add_untyped(entity.into(), component as usize, bytes) }?)
        })
    })
}

/// Takes a sparse component from an entity when the tick ends.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_remove(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            sparse_record(scope, component)?;
            check_alive(
                scope.commands.remove_untyped(entity.into(), component as usize),
                entity.into(),
            )
        })
    })
}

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
                scope.input.map(|input| input.player(player as usize)).unwrap_or_default();
            let bits = |is_set: fn(&precast::Controls, usize) -> bool| {
                (0..64).map(|button| u64::from(is_set(&controls, button)) << button).sum()
            };
            Ok(PrecastControls {
                axes: std::array::from_fn(|axis| controls.axis(axis)),
                held: bits(precast::Controls::held),
                pressed: bits(precast::Controls::pressed),
                released: bits(precast::Controls::released),
            })
        })
    })
}

/// Asks for another level, by its number in the content. The rest of the tick still runs.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_travel(tick: PrecastTick, level: u32) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            scope
                .play
                .travel(scope.level.catalog().level_at(level as usize).ok_or(Missing::Level)?);
            Ok(())
        })
    })
}
