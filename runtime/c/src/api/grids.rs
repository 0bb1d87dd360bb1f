//! The grids of the level, which systems can change if they are live.

use std::ffi::c_char;
use std::mem::MaybeUninit;
use std::ptr::null;

use precast::{Grid, GridShape};

use crate::ffi::arguments::{c_str, guard_out};
use crate::ffi::space_types::PrecastGrid;
use crate::ffi::status::{Failed, PRECAST_NOT_FOUND, PrecastStatus, fail, guard, invalid};
use crate::ffi::types::{PrecastGame, PrecastTick};
use crate::host::declared::GAMES;
use crate::systems::{View, with_scope};

#[inline]
fn grid<'s>(view: &View<'s, '_>, id: &str) -> Result<Grid<'s>, Failed> {
    view.grid(id)
        .ok_or_else(|| fail(PRECAST_NOT_FOUND, format_args!("the world has no grid `{id}`")))
}

fn check_cell(grid: Grid<'_>, x: u32, y: u32) -> Result<(usize, usize), Failed> {
    let (id, width, height) = (grid.id(), grid.width(), grid.height());
    let refuse = || {
        fail(
            PRECAST_NOT_FOUND,
            format_args!("`{id}` is {width} by {height}, and has no cell {x}, {y}"),
        )
    };
    Some((x as usize, y as usize)).filter(|&(x, y)| x < width && y < height).ok_or_else(refuse)
}

/// Lets systems change the cells of the level's grid with this id. Unless `shape` is null, a level that has no such grid
/// gets an empty one of that shape, whose `cells` are not read.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_game_add_live_grid(
    game: PrecastGame,
    id: *const c_char,
    shape: Option<&PrecastGrid>,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        let shape = shape.map(|it| GridShape {
            origin: it.origin.into(),
            cell_size: it.cell_size.into(),
            width: it.width as usize,
            height: it.height as usize,
        });
        GAMES.with(game.id, |declared| {
            let id = declared.keep(id);
            declared.generated.insert(id, shape.map_or(0, |it| it.width.saturating_mul(it.height)));
            declared.change(|game| match shape {
                Some(shape) => game.add_generated_grid(id, move |_| shape),
                None => game.live_grid(id),
            });
            Ok(())
        })
    })
}

/// A grid as it is now. Its `cells` last until the system returns, and show each change.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_grid(
    tick: PrecastTick,
    id: *const c_char,
    out: Option<&mut MaybeUninit<PrecastGrid>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        with_scope(tick, |scope| {
            let grid = grid(&scope.view(), id)?;
            Ok(PrecastGrid {
                origin: grid.origin().into(),
                cell_size: grid.cell_size().into(),
                width: grid.width() as u32,
                height: grid.height() as u32,
                cells: grid.dense_cells().map_or(null(), <[u32]>::as_ptr),
            })
        })
    })
}

/// One cell of any grid.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_cell(
    tick: PrecastTick,
    id: *const c_char,
    x: u32,
    y: u32,
    out: Option<&mut MaybeUninit<u32>>,
) -> PrecastStatus {
    guard_out(out, || {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        with_scope(tick, |scope| {
            let grid = grid(&scope.view(), id)?;
            check_cell(grid, x, y).map(|(x, y)| grid.cell(x, y))
        })
    })
}

/// Sets a cell of a live grid. Collision follows at once.
#[unsafe(no_mangle)]
pub unsafe extern "C" fn precast_tick_set_cell(
    tick: PrecastTick,
    id: *const c_char,
    x: u32,
    y: u32,
    value: u32,
) -> PrecastStatus {
    guard(|| {
        // SAFETY: the caller's promise.
        let id = unsafe { c_str(id, "id") }?;
        with_scope(tick, |scope| {
            let (x, y) = check_cell(grid(&scope.view(), id)?, x, y)?;
            let grids = scope.writer()?.grids;
            if !grids.is_live(id) {
                return Err(invalid(format_args!(
                    "`{id}` is not live; add it with `precast_game_add_live_grid`"
                )));
            }
            Ok(grids.set(id, x, y, value).map(drop)?)
        })
    })
}
