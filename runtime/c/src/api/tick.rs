//! What a system can do besides its columns.

use std::cell::Cell;
use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr;

use precast::{Commands, Entities, Entity, Inputs, Level, Missing, Play};
use precast_core::model::RecordShape;
use precast_core::storage::Refusal;

use crate::arguments::{answer, below, items, text};
use crate::handles::next_id;
use crate::status::{
    Failed, PRECAST_FULL, PRECAST_INVALID_ARGUMENT, PRECAST_NOT_FOUND, PRECAST_STALE,
    PrecastStatus, fail, guard,
};
use crate::types::{PrecastControls, PrecastEntity, PrecastTick};

pub struct Scope<'s, 'w> {
    pub entities: &'s Entities<'w>,
    pub commands: &'s mut Commands<'w>,
    pub play: &'s mut Play,
    /// `None` between ticks.
    pub input: Option<&'s Inputs>,
    pub level: Level<'w>,
}

thread_local! {
    /// The id and the scope of the innermost system that this thread is running.
    static LENT: Cell<(u64, *mut ())> = const { Cell::new((0, ptr::null_mut())) };
}

impl<'w> Scope<'_, 'w> {
    /// Gives `work` a handle to this scope, which is stale afterwards.
    pub fn lend<R>(mut self, work: impl FnOnce(PrecastTick) -> R) -> R {
        struct Outer((u64, *mut ()));

        impl Drop for Outer {
            fn drop(&mut self) {
                LENT.set(self.0);
            }
        }

        let id = next_id();
        let _outer = Outer(LENT.replace((id, (&raw mut self).cast())));
        work(PrecastTick { id })
    }

    fn sparse(&self, component: u32) -> Result<&'w RecordShape, Failed> {
        let components = self.level.catalog().model().components();
        let component = &components[below(component, components.len(), "component")?];
        let dense = || {
            fail(
                PRECAST_INVALID_ARGUMENT,
                format_args!("`{}` is not sparse", component.record.name.id),
            )
        };
        component.sparse.then_some(&component.record).ok_or_else(dense)
    }
}

fn within<R>(
    tick: PrecastTick,
    work: impl FnOnce(&mut Scope<'_, '_>) -> Result<R, Failed>,
) -> Result<R, Failed> {
    let (id, scope) = LENT.get();
    // SAFETY: `lend` keeps the scope alive and untouched while its id is here, and `work` never calls the host.
    let scope =
        (id == tick.id).then(|| unsafe { scope.cast::<Scope<'_, '_>>().as_mut() }).flatten();
    work(scope.ok_or_else(|| {
        fail(PRECAST_STALE, "this handle names no system that is running on this thread")
    })?)
}

fn alive(is_alive: bool, entity: Entity) -> Result<(), Failed> {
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
    guard(|| {
        answer(out, || {
            within(tick, |scope| {
                let entity = scope.entities.in_row(kind as usize, row);
                entity.map(Into::into).ok_or_else(|| {
                    fail(PRECAST_INVALID_ARGUMENT, format_args!("kind {kind} has no row {row}"))
                })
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
    guard(|| {
        answer(out, || {
            // SAFETY: the caller's promise.
            let id = unsafe { text(id, "id") }?;
            within(tick, |scope| {
                let entity = scope
                    .level
                    .sound_names()
                    .map_err(|_| Missing::DamagedIds)?
                    .find(id)
                    .ok_or(Missing::Id)?;
                alive(scope.entities.contains(entity), entity).map(|()| entity.into())
            })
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
    guard(|| {
        answer(out, || {
            within(tick, |scope| {
                let entity = entity.into();
                let components = scope.level.catalog().model().components();
                let component = below(component, components.len(), "component")?;
                alive(scope.commands.knows(entity), entity)?;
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
    guard(|| {
        answer(out, || {
            within(tick, |scope| {
                let model = scope.level.catalog().model();
                let kinds = model.kinds();
                let kind = below(kind, kinds.len(), "kind")?;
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
    })
}

/// Despawns an entity when the tick ends.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_despawn(tick: PrecastTick, entity: PrecastEntity) -> PrecastStatus {
    guard(|| within(tick, |scope| alive(scope.commands.despawn(entity.into()), entity.into())))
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
        within(tick, |scope| {
            // SAFETY: the caller promises a value of this component.
            let bytes = unsafe { items(value.cast(), scope.sparse(component)?.size, "value") }?;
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
        within(tick, |scope| {
            scope.sparse(component)?;
            alive(scope.commands.remove_untyped(entity.into(), component as usize), entity.into())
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
    guard(|| {
        answer(out, || {
            within(tick, |scope| {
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
    })
}

/// Asks for another level, by its number in the content. The rest of the tick still runs.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_travel(tick: PrecastTick, level: u32) -> PrecastStatus {
    guard(|| {
        within(tick, |scope| {
            scope
                .play
                .travel(scope.level.catalog().level_at(level as usize).ok_or(Missing::Level)?);
            Ok(())
        })
    })
}
