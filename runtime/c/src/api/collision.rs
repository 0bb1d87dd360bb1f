//! Bodies, tiles, contacts and queries.

use std::ffi::{c_char, c_void};
use std::mem::MaybeUninit;

use precast::glam::Vec2;
use precast::{Collision, Space, Surface};

use crate::ffi::arguments::{Callback, Visit, c_slice, c_str, guard_out, non_null};
use crate::ffi::space_types::{
    PrecastBodyOf, PrecastCollider, PrecastContacts, PrecastHit, PrecastObstacleVisitor,
    PrecastSlide, PrecastSurface, PrecastVec2,
};
use crate::ffi::status::{Failed, PrecastStatus, guard, invalid};
use crate::ffi::types::{PrecastEntity, PrecastGame, PrecastTick};
use crate::host::declared::Declared;
use crate::host::declared::{GAMES, Step};
use crate::systems::{Columns, with_scope};

#[inline]
fn space<'w>(tick: PrecastTick) -> Result<Space<'w>, Failed> {
    let space = with_scope(tick, |scope| Ok(scope.view().space))?;
    let refuse = || invalid("the game has no collision; add it with `precast_game_add_collision`");
    space.exists().then_some(space).ok_or_else(refuse)
}

fn change(declared: &mut Declared, change: impl FnOnce(Collision) -> Collision) {
    declared.collision = Some(change(declared.collision.take().unwrap_or_default()));
}

/// A box whose sides follow the axes. It is on channel 1, and meets every channel.
#[unsafe(no_mangle)]
pub extern "C" fn precast_box(center: PrecastVec2, half_extent: PrecastVec2) -> PrecastCollider {
    PrecastCollider { center, half_extent, radius: 0.0, channels: 1, mask: u32::MAX, flags: 0 }
}

/// The same for a circle.
#[unsafe(no_mangle)]
pub extern "C" fn precast_circle(center: PrecastVec2, radius: f32) -> PrecastCollider {
    PrecastCollider { radius, ..precast_box(center, Vec2::ZERO.into()) }
}

/// Puts the collision pass here in the order of systems, in place of any other. A level's static boxes are on channel 1.
#[unsafe(no_mangle)]
pub extern "C" fn precast_game_add_collision(game: PrecastGame) -> PrecastStatus {
    guard(|| {
        GAMES.with(game.id, |declared| {
            declared.steps.push(Step::Collision);
            Ok(())
        })
    })
}

/// Makes a body of each entity that has all of these components, none of which is sparse.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_bodies(
    game: PrecastGame,
    components: *const u32,
    count: usize,
    body: PrecastBodyOf,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        let body = Callback::new(body, "body", user)?;
        GAMES.with(game.id, |declared| {
            // SAFETY: the caller's promise.
            let columns = unsafe { Columns::of_rows(&declared.layouts, components, count) }?;
            let collider = move |values: &[*const u8; _]| {
                let (body, user) = body.parts();
                // SAFETY: the host gave this function for this.
                unsafe { body(values.as_ptr().cast(), user) }.into()
            };
            change(declared, |collision| collision.untyped_bodies(columns.components(), collider));
            Ok(())
        })
    })
}

/// Makes obstacles of a grid's cells that are not 0. A cell's value indexes `surfaces`, and a higher one has the last. With
/// no surfaces, each is on channel 1.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_tiles(
    game: PrecastGame,
    grid: *const c_char,
    surfaces: *const PrecastSurface,
    count: usize,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let grid = unsafe { c_str(grid, "grid") }?;
        // SAFETY: the caller's promise.
        let surfaces = unsafe { c_slice(surfaces, count, "surfaces") }?;
        let surfaces = Vec::from_iter(surfaces.iter().copied().map(Surface::from));
        GAMES.with(game.id, |declared| {
            let grid = declared.keep(grid);
            // SAFETY: the game and its engines hold the layouts, and let go of them last.
            let surfaces = unsafe { declared.layouts.kept.items(&surfaces) };
            change(declared, |collision| collision.listed_tiles(grid, surfaces));
            Ok(())
        })
    })
}

/// The contacts, in order. They last until the system returns. Shapes that only touch do not overlap.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_contacts(
    tick: PrecastTick,
    out: Option<&mut MaybeUninit<PrecastContacts>>,
) -> PrecastStatus {
    guard_out(out, || {
        let space = space(tick)?;
        let [(all, count), (began, began_count), (ended, ended_count)] =
            [space.contacts(), space.began(), space.ended()]
                .map(|it| (it.as_ptr().cast(), it.len()));
        Ok(PrecastContacts { all, count, began, began_count, ended, ended_count })
    })
}

/// Visits all that a collider overlaps, on the channels that it meets. Bodies are as of the last pass.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_each_overlapping(
    tick: PrecastTick,
    collider: Option<&PrecastCollider>,
    visitor: PrecastObstacleVisitor,
    user: *mut c_void,
) -> PrecastStatus {
    guard(|| {
        let collider = (*non_null(collider, "collider")?).into();
        // SAFETY: the caller's promise.
        let mut visit = unsafe { Visit::new(visitor, user) }?;
        space(tick)?.each_overlapping(collider, |obstacle| _ = visit.item(Some(obstacle).into()));
        visit.finish()
    })
}

/// The first obstacle between two points, on the channels of `mask`.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_ray(
    tick: PrecastTick,
    from: PrecastVec2,
    to: PrecastVec2,
    mask: u32,
    out: Option<&mut MaybeUninit<PrecastHit>>,
) -> PrecastStatus {
    guard_out(out, || Ok(space(tick)?.ray(from.into(), to.into(), mask).into()))
}

/// The first obstacle that a moving collider meets. The body of `own` is passed over.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_cast(
    tick: PrecastTick,
    collider: Option<&PrecastCollider>,
    motion: PrecastVec2,
    own: PrecastEntity,
    out: Option<&mut MaybeUninit<PrecastHit>>,
) -> PrecastStatus {
    guard_out(out, || {
        let collider = (*non_null(collider, "collider")?).into();
        Ok(space(tick)?.cast(collider, motion.into(), own.into()).into())
    })
}

/// Moves a collider along X and then along Y, each time as far as the first obstacle. The body of `own` is passed over,
/// and so is anything that it starts inside.
#[unsafe(no_mangle)]
pub extern "C" fn precast_tick_slide(
    tick: PrecastTick,
    collider: Option<&PrecastCollider>,
    motion: PrecastVec2,
    own: PrecastEntity,
    out: Option<&mut MaybeUninit<PrecastSlide>>,
) -> PrecastStatus {
    guard_out(out, || {
        let collider = (*non_null(collider, "collider")?).into();
        let slide = space(tick)?.slide(collider, motion.into(), own.into());
        Ok(PrecastSlide {
            center: slide.center.into(),
            blocked_x: slide.blocked_x.into(),
            blocked_y: slide.blocked_y.into(),
        })
    })
}
