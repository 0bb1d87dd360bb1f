//! Resources, instance state and buffers.

use std::ffi::c_void;
use std::mem::MaybeUninit;

use precast_core::schema::State;

use crate::ffi::arguments::guard_out;
use crate::ffi::layouts::NamedType;
use crate::ffi::status::{Failed, PRECAST_NOT_ALLOWED, PrecastStatus, fail, invalid};
use crate::ffi::types::{PrecastItems, PrecastTick};
use crate::systems::with_scope;

#[cold]
fn absent(named: &NamedType) -> Failed {
    if !named.state.contains(&State::Instance) {
        return named.is_not(State::Resource);
    }
    fail(PRECAST_NOT_ALLOWED, "an edit reaches nothing outside its world, and so no instance state")
}

/// A resource, or a value of the instance state, to write. The pointer lasts until the system returns.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_resource(
    tick: PrecastTick,
    r#type: u32,
    out: Option<&mut MaybeUninit<*mut c_void>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let named = scope.layouts.named(r#type)?;
            let writer = scope.writer()?;
            let outer = writer.instance_state.and_then(|values| values.untyped_mut(&named.ty));
            let value =
                writer.resources.untyped_mut(&named.ty).or(outer).ok_or_else(|| absent(named))?;
            // SAFETY: a resource never moves.
            Ok(unsafe { writer.lent.lend(r#type as usize, value.into(), &named.padding) })
        })
    })
}

/// The same, to read.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_read_resource(
    tick: PrecastTick,
    r#type: u32,
    out: Option<&mut MaybeUninit<*const c_void>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let (named, view) = (scope.layouts.named(r#type)?, scope.view());
            let outer = || view.instance_state?.untyped(&named.ty);
            let value =
                view.resources.untyped(&named.ty).or_else(outer).ok_or_else(|| absent(named))?;
            Ok(value.as_ptr().cast())
        })
    })
}

/// `count` items of a buffer from the index `first`, to write. A checkpoint and a hash then take in just those. The
/// pointer lasts until the system returns.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_buffer(
    tick: PrecastTick,
    r#type: u32,
    first: usize,
    count: usize,
    out: Option<&mut MaybeUninit<*mut c_void>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let named = scope.layouts.named(r#type)?;
            let writer = scope.writer()?;
            let (ty, paged) =
                writer.buffers.named_mut(named.ty.id).ok_or_else(|| named.is_not(State::Buffer))?;
            let (id, len) = (ty.id, paged.values().count());
            let end = first.checked_add(count).filter(|&end| end <= len).ok_or_else(|| {
invalid(format_args!("`{id}` has {len} items, as `precast_game_set_buffer` says, and not {count} from index {first}"))
})?;
            // SAFETY: a buffer never moves.
            Ok(unsafe {
                writer.lent.lend(
                    r#type as usize,
                    paged.untyped_mut(first..end).into(),
                    &named.padding,
                )
            })
        })
    })
}

/// All the items of a buffer, to read.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_read_buffer(
    tick: PrecastTick,
    r#type: u32,
    out: Option<&mut MaybeUninit<PrecastItems>>,
) -> PrecastStatus {
    guard_out(out, || {
        with_scope(tick, |scope| {
            let named = scope.layouts.named(r#type)?;
            let found = scope.view().buffers.each().find(|(ty, _)| ty.item() == named.ty.item());
            found.map(|(_, items)| items.into()).ok_or_else(|| named.is_not(State::Buffer))
        })
    })
}
