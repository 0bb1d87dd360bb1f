//! The flow field that leads raiders to the keep.
//!
//! Each cell has its distance from the keep, in which a wall counts as a detour. A change to the map unsettles a chunk,
//! and each tick settles a few, which may unsettle those beside them. That is work in progress, so it is kept in buffers.

use precast::glam::UVec2;
use precast::prelude::*;
use precast::{BufferMut, Buffers, Edit, Level};

use crate::map::{Ground, Map};
use crate::parts::{Building, Place};

/// The side of a chunk, in cells.
const CHUNK: usize = 16;
const CHUNKS_A_TICK: usize = 12;
/// The distance across one open cell.
const CELL: u16 = 8;
/// What crossing a cell adds to the lower of its best neighbours along X and Y, by how far apart those two are. It
/// solves the eikonal equation, so that equal distances form circles and raiders do not fall into lines.
const STEPS: [u16; 8] = [6, 6, 7, 7, 7, 8, 8, CELL];

#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Distance(u16);

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Unsettled(bool);

/// The chunk from which the next tick looks for work.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct NextChunk(u32);

pub fn declare(game: Game) -> Game {
    let chunks = |level: Level| {
        let map = Map::of(level);
        map.width.div_ceil(CHUNK) * map.height.div_ceil(CHUNK)
    };
    game.buffer(Distance(u16::MAX), Map::cells)
        .buffer(Unsettled(false), chunks)
        .resource(NextChunk(0))
}

/// Whether any way leads from a cell to the keep.
pub fn is_reached(field: &[Distance], cell: usize) -> bool {
    field[cell].0 < u16::MAX
}

/// The way to the keep from a cell, and the neighbour that lies most nearly that way.
#[inline(always)]
pub fn downhill(field: &[Distance], map: Map, cell: usize) -> (Vec2, usize) {
    let along = |step: usize| {
        let is_back = field[cell - step].0 < field[cell + step].0;
        let next = if is_back { cell - step } else { cell + step };
        let drop = f32::from(field[cell].0.saturating_sub(field[next].0));
        (if is_back { -drop } else { drop }, next)
    };
    let [(x, beside), (y, above)] = [along(1), along(map.width)];
    (Vec2::new(x, y).normalize_or_zero(), if x.abs() > y.abs() { beside } else { above })
}

/// Notes that a cell's tile has changed.
pub fn disturb(buffers: &mut Buffers, cell: usize, width: usize) {
    let chunk = cell / width / CHUNK * width.div_ceil(CHUNK) + cell % width / CHUNK;
    buffers.get_mut::<Unsettled>()[chunk].0 = true;
}

/// Works out the whole field, for a new world.
pub fn solve(world: &mut Edit) -> Result<(), Fault> {
    let map = Map::of(world.level);
    for (place, building) in world.entities.read::<(&Place, &Building)>() {
        if world.catalog[building.design].is_keep {
            world.buffers.get_mut::<Distance>()[map.cell(place.position)].0 = 0;
        }
    }
    world.buffers.get_mut::<Unsettled>()[..].fill(Unsettled(true));
    while settle(world.buffers, map, 0, usize::MAX).is_some() {}
    Ok(())
}

pub fn repair(t: &mut Tick) -> Result<(), Fault> {
    let next = t.resources.get_mut::<NextChunk>();
    if let Some(last) = settle(t.buffers, Map::of(t.level), next.0 as usize, CHUNKS_A_TICK) {
        next.0 = last as u32 + 1;
    }
    Ok(())
}

/// Goes once round the chunks from the `first`, until it has worked on the `most`. Returns the last that it worked on.
fn settle(buffers: &mut Buffers, map: Map, first: usize, most: usize) -> Option<usize> {
    let (mut field, mut unsettled, ground) =
        buffers.fetch::<(&mut Distance, &mut Unsettled, &Ground)>();
    let (across, count) = (map.width.div_ceil(CHUNK), unsettled.len());
    let (mut last, mut left) = (None, most);
    for chunk in (first..count).chain(0..first) {
        if !unsettled[chunk].0 {
            continue;
        }
        unsettled[chunk].0 = false;
        let corner = UVec2::new((chunk % across) as u32, (chunk / across) as u32) * CHUNK as u32;
        if let Some([min, max]) = relax(&mut field, ground, map, corner) {
            // A cell that has changed bears on those beside it, which may lie in the next chunk.
            let [min, max] = [min - 1, max + 1].map(|cell| cell / CHUNK as u32);
            (min.x as usize..=max.x as usize)
                .for_each(|x| unsettled[chunk / across * across + x].0 = true);
            (min.y as usize..=max.y as usize)
                .for_each(|y| unsettled[y * across + chunk % across].0 = true);
        }
        last = Some(chunk);
        left -= 1;
        if left == 0 {
            break;
        }
    }
    last
}

/// Gives each cell of a chunk the distance that its neighbours call for, going up and then down so that a change can
/// travel either way. Returns the corners of the box around the cells that changed.
fn relax(
    field: &mut BufferMut<Distance>,
    ground: &[Ground],
    map: Map,
    corner: UVec2,
) -> Option<[UVec2; 2]> {
    let start = corner.max(UVec2::ONE);
    let end = (corner + CHUNK as u32).min(UVec2::new(map.width as u32, map.height as u32) - 1);
    let (mut min, mut max) = (UVec2::MAX, UVec2::ZERO);
    let mut update = |x: u32, y: u32| {
        let cell = y as usize * map.width + x as usize;
        let [a, b] = [1, map.width].map(|step| field[cell - step].0.min(field[cell + step].0));
        let step = STEPS[usize::from(a.abs_diff(b)).min(STEPS.len() - 1)];
        let distance = a.min(b).saturating_add(step + CELL * u16::from(ground[cell].detour));
        if distance != field[cell].0 && field[cell].0 != 0 && ground[cell].detour != Ground::NO_WAY
        {
            field[cell].0 = distance;
            (min, max) = (min.min(UVec2::new(x, y)), max.max(UVec2::new(x, y)));
        }
    };
    (start.y..end.y).for_each(|y| (start.x..end.x).for_each(|x| update(x, y)));
    (start.y..end.y).rev().for_each(|y| (start.x..end.x).rev().for_each(|x| update(x, y)));
    (max != UVec2::ZERO).then_some([min, max])
}
