//! Indexes of points, which tell which entities are near a place.

use std::ffi::c_void;
use std::mem::MaybeUninit;
use std::ptr::NonNull;

use precast::glam::{Vec2, Vec3};
use precast::{Entity, Near, Neighbour, Point};

use crate::ffi::arguments::{Callback, Visit, guard_out, non_null};
use crate::ffi::space_types::{
    PrecastFilter, PrecastNeighbour, PrecastNeighbourVisitor, PrecastPointOf, PrecastVec3,
};
use crate::ffi::status::{Failed, PRECAST_NOT_ALLOWED, PrecastStatus, fail, guard, invalid};
use crate::ffi::types::{PrecastEntityVisitor, PrecastGame, PrecastTick};
use crate::host::declared::GAMES;
use crate::systems::{Columns, with_scope};

/// The most that `precast_tick_nearest` finds at once.
pub const PRECAST_MOST_NEAREST: usize = 64;

/// The index, and whether it is in 2D.
#[inline]
fn near<'w>(tick: PrecastTick, index: u32) -> Result<(Near<'w>, bool), Failed> {
    let all = with_scope(tick, |scope| Ok(scope.view().neighbours()))?;
    let all = all.ok_or_else(|| {
        fail(PRECAST_NOT_ALLOWED, "an edit has no neighbours; use `precast_engine_read`")
    })?;
    let refuse = || invalid(format_args!("there is no index {index} of neighbours"));
    all.numbered(index as usize).map(|(near, axes)| (near, axes == 2)).ok_or_else(refuse)
}

#[inline]
fn neighbour<P: Point>(found: Neighbour<P>, in_3d: fn(P) -> Vec3) -> PrecastNeighbour {
    PrecastNeighbour {
        entity: found.entity.into(),
        offset: in_3d(found.offset).into(),
        distance: found.distance(),
    }
}

fn on_plane(point: Vec2) -> Vec3 {
    point.extend(0.0)
}

#[inline]
fn nearest<P: Point>(
    (near, at, range): (Near<'_>, P, f32),
    (accepts, in_3d): (impl FnMut(Entity) -> bool, fn(P) -> Vec3),
    room: &mut [MaybeUninit<PrecastNeighbour>],
) -> usize {
    if let [only] = room {
        return near
            .nearest(at, range, accepts)
            .map(|it| only.write(neighbour(it, in_3d)))
            .into_iter()
            .count();
    }
    let mut found = [Neighbour::default(); PRECAST_MOST_NEAREST];
    let found = near.k_nearest(at, range, &mut found[..room.len()], accepts);
    room.iter_mut().zip(found).for_each(|(place, &it)| _ = place.write(neighbour(it, in_3d)));
    found.len()
}

/// Keeps an index of the entities that have all of these components, each at a point with 2 or 3 `axes`, and gives the
/// index's number. In 2D, every `z` is ignored. Queries see the entities as they were when the tick began.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_neighbours(
    game: PrecastGame,
    components: *const u32,
    count: usize,
    axes: u32,
    point: PrecastPointOf,
    user: *mut c_void,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || {
        let point = Callback::new(point, "point", user)?;
        if !(2..=3).contains(&axes) {
            return Err(invalid(format_args!("a point has 2 or 3 axes, and not {axes}")));
        }
        GAMES.with(game.id, |declared| {
            // SAFETY: the caller's promise.
            let columns = unsafe { Columns::of_rows(&declared.layouts, components, count) }?;
            let point = move |values: &[*const u8; _]| {
                let (point, user) = point.parts();
                // SAFETY: the host gave this function for this.
                let PrecastVec3 { x, y, z } = unsafe { point(values.as_ptr().cast(), user) };
                [x, y, if axes == 2 { 0.0 } else { z }]
            };
            declared.change(|game| game.add_neighbours(columns.components(), point, axes as usize));
            declared.neighbours += 1;
            Ok(declared.neighbours - 1)
        })
    })
}

/// Writes to `room` up to `capacity` of the nearest entities within `range`, nearest first, and gives how many. Unless
/// `filter` is null, only those that it accepts count.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_nearest(
    tick: PrecastTick,
    index: u32,
    at: PrecastVec3,
    range: f32,
    filter: PrecastFilter,
    user: *mut c_void,
    room: *mut PrecastNeighbour,
    capacity: usize,
    out: Option<&mut MaybeUninit<usize>>,
) -> PrecastStatus {
    guard_out(out, || {
        if capacity > PRECAST_MOST_NEAREST {
            return Err(invalid(format_args!("`capacity` is at most {PRECAST_MOST_NEAREST}")));
        }
        let room = non_null(NonNull::new(room), "room")?;
        // SAFETY: the caller promises room for that many.
        let room = unsafe { NonNull::slice_from_raw_parts(room.cast(), capacity).as_mut() };
        // SAFETY: the host gave this function for this.
        let accepts = |entity: Entity| filter.is_none_or(|it| unsafe { it(entity.into(), user) });
        let at = Vec3::from(at);
        Ok(match near(tick, index)? {
            (near, true) => nearest((near, at.truncate(), range), (accepts, on_plane), room),
            (near, false) => nearest((near, at, range), (accepts, |it| it), room),
        })
    })
}

/// Visits every entity within `radius`. The order is the same in every run, but is not by distance.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_within(
    tick: PrecastTick,
    index: u32,
    at: PrecastVec3,
    radius: f32,
    visitor: PrecastNeighbourVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let mut visit = unsafe { Visit::new(visitor, user) }?;
        let at = Vec3::from(at);
        match near(tick, index)? {
            (near, true) => near
                .each_within(at.truncate(), radius, |it| _ = visit.item(neighbour(it, on_plane))),
            (near, false) => {
                near.each_within(at, radius, |it| _ = visit.item(neighbour(it, |it| it)))
            }
        }
        visit.finish()
    })
}

/// Visits every entity in the box between two opposite corners.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_in_box(
    tick: PrecastTick,
    index: u32,
    corner: PrecastVec3,
    opposite: PrecastVec3,
    visitor: PrecastEntityVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let mut visit = unsafe { Visit::new(visitor, user) }?;
        let [a, b] = [corner, opposite].map(Vec3::from);
        let mut found = |entity: Entity| _ = visit.item(entity.into());
        match near(tick, index)? {
            (near, true) => near.each_in_box(a.truncate(), b.truncate(), |entity, _| found(entity)),
            (near, false) => near.each_in_box(a, b, |entity, _| found(entity)),
        }
        visit.finish()
    })
}
