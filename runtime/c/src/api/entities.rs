//! Finding, reading, making and despawning entities.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use precast::{Entity, Missing};
use precast_core::model::ComponentModel;

use crate::ffi::arguments::{Visit, c_slice, c_str, guard_out, non_null};
use crate::ffi::layouts::Layouts;
use crate::ffi::status::{
    Failed, PRECAST_FULL, PRECAST_NOT_ALLOWED, PRECAST_NOT_FOUND, PrecastStatus, fail, guard,
    invalid,
};
use crate::ffi::types::{PrecastEntity, PrecastEntityVisitor, PrecastTick, PrecastValue};
use crate::systems::{Access, Blueprint, Scope, View, spawn, with_scope};

fn sparse(layouts: &Layouts, component: u32) -> Result<usize, Failed> {
    let component = layouts.value(component)?;
    let is_sparse = layouts.model.components()[component].sparse;
    let refuse = || invalid(format_args!("`{}` is not sparse", layouts.component_id(component)));
    is_sparse.then_some(component).ok_or_else(refuse)
}

#[inline]
fn check_alive(is_alive: bool, entity: Entity) -> Result<(), Failed> {
    Ok(is_alive.then_some(()).ok_or(Missing::Stale(entity))?)
}

#[cold]
fn lacks(scope: &Scope<'_, '_>, entity: Entity, component: usize) -> Failed {
    let id = scope.layouts.component_id(component);
    let absent = |_| fail(PRECAST_NOT_FOUND, format_args!("entity {entity:?} has no `{id}`"));
    scope.table_of(entity).map_or_else(|stale| stale, absent)
}

/// Gives none in a parallel system, where the handle depends on what earlier chunks spawn.
#[inline]
fn make(scope: &mut Scope<'_, '_>, blueprint: &Blueprint<'_>) -> Result<Entity, Failed> {
    if let Access::Chunk(.., deferred) = &mut scope.access {
        blueprint.stage(deferred);
        return Ok(Entity::NONE);
    }
    blueprint.make(scope.writer()?.commands)
}

/// The entity in a row of a kind. That of a batch's value `i` is in the row `first + i`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_entity(
    tick: PrecastTick,
    kind: u32,
    row: usize,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let entity = scope.view().entities.in_row(kind as usize, row);
            entity
                .map(Into::into)
                .ok_or_else(|| invalid(format_args!("kind {kind} has no row {row}")))
        })
    })
}

/// The kind of an entity that is alive or has just been spawned.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_kind(
    tick: PrecastTick,
    entity: PrecastEntity,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || with_scope(tick, |scope| Ok(scope.table_of(entity.into())? as u32)))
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
            let View { level, entities, .. } = scope.view();
            let names = level.sound_names().map_err(|_| Missing::DamagedIds)?;
            let entity = names.find(id).ok_or(Missing::Id)?;
            check_alive(entities.contains(entity), entity).map(|()| entity.into())
        })
    })
}

/// A component of an entity that is alive or has just been spawned, to write. The pointer lasts until the system returns.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_get(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
    out: Option<&mut MaybeUninit<*mut c_void>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let (entity, layouts) = (entity.into(), scope.layouts);
            let component = layouts.value(component)?;
            let writer = scope.writer()?;
            let Some(value) = writer.commands.value(entity, component, true) else {
                return Err(lacks(scope, entity, component));
            };
            let padding = &layouts.components[component];
            // SAFETY: a value moves only at commit.
            Ok(unsafe {
                writer.lent.lend(
                    component,
                    NonNull::slice_from_raw_parts(value, padding.size()),
                    padding,
                )
            })
        })
    })
}

/// The same, to read. A parallel system cannot read a column that it writes, since other threads are writing it.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_read(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
    out: Option<&mut MaybeUninit<*const c_void>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let (entity, layouts) = (entity.into(), scope.layouts);
            let component = layouts.value(component)?;
            let value = match &scope.access {
                Access::Tick(tick) => tick.commands.value(entity, component, false),
                Access::Edit(edit) => edit.commands.value(entity, component, false),
                Access::Chunk(view, columns, _)
                    if columns.writes(view.entities, entity, component) =>
                {
                    let id = layouts.component_id(component);
                    let why = format_args!(
                        "this parallel system writes `{id}`, so it can reach that only through its batch's column"
                    );
                    return Err(fail(PRECAST_NOT_ALLOWED, why));
                }
                Access::Chunk(view, ..) | Access::Read(view) => {
                    view.entities.value(entity, component)
                }
            };
            value
                .map(|it| it.as_ptr().cast_const().cast())
                .ok_or_else(|| lacks(scope, entity, component))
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
            let kind = scope.layouts.kind(kind)?;
            spawn(scope.writer()?.commands, kind).map(Into::into)
        })
    })
}

/// The same, with copies of these components, and `out` may be null. A parallel system gets no entity, and a full pool
/// fails it when it ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_spawn_with(
    tick: PrecastTick,
    kind: u32,
    values: *const PrecastValue,
    count: usize,
    out: Option<&mut MaybeUninit<PrecastEntity>>,
) -> PrecastStatus {
    guard_out(out.or(Some(&mut MaybeUninit::uninit())), || {
        with_scope(tick, |scope| {
            // SAFETY: the caller's promise.
            let blueprint = unsafe {
                Blueprint::new((scope.layouts, scope.catalog()), (kind, None), (values, count))
            }?;
            make(scope, &blueprint).map(Into::into)
        })
    })
}

/// Fills a component's struct with its defaults. A value that is given to a spawn is taken whole, so start it from this.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_defaults(
    tick: PrecastTick,
    component: u32,
    out: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        let out = non_null(NonNull::new(out.cast::<u8>()), "out")?;
        with_scope(tick, |scope| {
            let component = scope.layouts.value(component)?;
            let ComponentModel { record, kinds, .. } = &scope.layouts.model.components()[component];
            let id = &record.name.id;
            if kinds.is_empty() {
                return Err(invalid(format_args!(
                    "no kind has `{id}`, so no spawn gives it defaults"
                )));
            }
            // SAFETY: the caller's promise. The bytes are set before a slice is made of them.
            let to = unsafe {
                out.write_bytes(0, record.size);
                NonNull::slice_from_raw_parts(out, record.size).as_mut()
            };
            scope.view().entities.write_defaults(component, to).map_err(|(field, cause)| {
                let field = &record.fields[field].name.id;
                fail(PRECAST_NOT_FOUND, format_args!("`{id}.{field}` has no value: {cause}"))
            })
        })
    })
}

/// Gives an entity another kind when the tick ends. It keeps its handle, links, lists and sparse components. The components that
/// both kinds have carry on, and the others start with their defaults. `values` are set at once, or in parallel when the system ends.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_morph(
    tick: PrecastTick,
    entity: PrecastEntity,
    kind: u32,
    values: *const PrecastValue,
    count: usize,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let target = (kind, Some(entity.into()));
            // SAFETY: the caller's promise.
            let blueprint = unsafe {
                Blueprint::new((scope.layouts, scope.catalog()), target, (values, count))
            }?;
            scope.table_of(entity.into())?;
            make(scope, &blueprint).map(drop)
        })
    })
}

/// Despawns an entity when the tick ends.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_despawn(tick: PrecastTick, entity: PrecastEntity) -> PrecastStatus {
    guard(|| {
        let entity = entity.into();
        with_scope(tick, |scope| {
            let was_alive = match &mut scope.access {
                Access::Chunk(.., deferred) => deferred.despawn(entity),
                _ => scope.writer()?.commands.despawn(entity),
            };
            check_alive(was_alive, entity)
        })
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
            let layouts = scope.layouts;
            let component = sparse(layouts, component)?;
            let padding = &layouts.components[component];
            // SAFETY: the caller promises a value of this component.
            let bytes = unsafe { c_slice(value.cast(), padding.size(), "value") }?;
            layouts.check_component(component, bytes, Some(scope.catalog()))?;
            let write = |place: &mut [u8]| {
                place.copy_from_slice(bytes);
                padding.clear(place);
            };
            let commands = scope.writer()?.commands;
            // SAFETY: as above.
            unsafe { commands.add_untyped(entity.into(), component, write) }.map_err(|fault| {
                let precast::Fault::Full(full) = fault else { return fault.into() };
                let (count, id) = (full.capacity, layouts.component_id(component));
                fail(
                    PRECAST_FULL,
                    format_args!("this tick has added {count} of `{id}`; raise PRECAST_ADDITIONS"),
                )
            })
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
        let entity = entity.into();
        with_scope(tick, |scope| {
            let component = sparse(scope.layouts, component)?;
            check_alive(scope.writer()?.commands.remove_untyped(entity, component), entity)
        })
    })
}

/// Visits the entities whose `indexed` link in a component led to `target` when the tick began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_link_to(
    tick: PrecastTick,
    component: u32,
    target: PrecastEntity,
    visitor: PrecastEntityVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let visit = unsafe { Visit::new(visitor, user) }?;
        let (links, layouts) = with_scope(tick, |scope| Ok((scope.view().links, scope.layouts)))?;
        let component = layouts.component(component)?;
        let id = layouts.component_id(component);
        let refuse = || invalid(format_args!("`{id}` has no link that is `indexed` in the schema"));
        visit.all(links.to_untyped(component, target.into()).ok_or_else(refuse)?.map(Into::into))
    })
}
