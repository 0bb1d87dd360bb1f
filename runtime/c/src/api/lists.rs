//! The `list` components.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use precast::Entity;

use crate::ffi::arguments::{c_slice, guard_out};
use crate::ffi::status::{Failed, PRECAST_FULL, PrecastStatus, fail, guard, invalid};
use crate::ffi::types::{PrecastEntity, PrecastItems, PrecastTick};
use crate::systems::{Scope, with_scope};

#[inline]
fn list(
    scope: &Scope<'_, '_>,
    entity: Entity,
    component: usize,
) -> Result<(*const u8, usize), Failed> {
    scope.table_of(entity)?;
    Ok(scope.view().entities.list(entity, component).expect("the component is a list"))
}

/// The items of an entity's list. They last until the system returns, or changes that list.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_list(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
    out: Option<&mut MaybeUninit<PrecastItems>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let (data, count) = list(scope, entity.into(), scope.layouts.list(component)?)?;
            Ok(PrecastItems { data: data.cast(), count })
        })
    })
}

/// Replaces `removed` items of a list, from the index `at`, with copies of `count` others. That pushes, inserts, sets,
/// removes or clears, at once. If the pool is full, nothing changes.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_splice(
    tick: PrecastTick,
    entity: PrecastEntity,
    component: u32,
    at: usize,
    removed: usize,
    items: *const c_void,
    count: usize,
) -> PrecastStatus {
    guard(|| {
        with_scope(tick, |scope| {
            let (entity, layouts) = (entity.into(), scope.layouts);
            let component = layouts.list(component)?;
            let (id, padding) = (layouts.component_id(component), &layouts.components[component]);
            let (start, len) = list(scope, entity, component)?;
            let end = at.checked_add(removed).filter(|&end| end <= len);
            let end = end.ok_or_else(|| {
                invalid(format_args!(
                    "this `{id}` has {len} items, and not {removed} from index {at}"
                ))
            })?;
            // SAFETY: the caller promises that many items.
            let items = unsafe {
                c_slice(items.cast::<u8>(), count.saturating_mul(padding.size()), "items")
            }?;
            if !items.is_empty()
                && (start..start.wrapping_add(len * padding.size())).contains(&items.as_ptr())
            {
                return Err(invalid("`items` lie in the list that is changing; copy them first"));
            }
            layouts.check_component(component, items, Some(scope.catalog()))?;
            let commands = scope.writer()?.commands;
            // SAFETY: the new items lie elsewhere, and each is written.
            let place = unsafe { commands.splice((entity, component), at..end, count) }.map_err(|_| {
let why = format_args!("the pool of `{id}` items is full; raise it with `precast_game_set_list_headroom`");
fail(PRECAST_FULL, why)
})?;
            place.copy_from_slice(items);
            padding.clear(place);
            Ok(())
        })
    })
}
