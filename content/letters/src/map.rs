//! What the cells of a map mean, and what collides with what.

use precast::prelude::*;
use precast::{Collider, Collision, Edit, Level, Review, Surface};

use crate::place::Place;

pub const GRID: &str = "map";

/// The values of a map's cells. 0 is empty, and any other value is a wall.
pub mod cell {
    pub const PLATFORM: u32 = 2;
    pub const BLOCK: u32 = 3;
    pub const VEIL: u32 = 4;
}

pub mod channel {
    pub const WALLS: u32 = 1;
    /// Walls that a sad player passes.
    pub const VEILS: u32 = 2;
    /// Whatever is touched, and stops nothing.
    pub const THINGS: u32 = 4;
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Brittle;

/// The map is immutable, so a cell that can break is an entity.
#[derive(Clone, Copy, Kind)]
pub struct Block(Place, Brittle);

/// The shape of everything but a block.
pub fn body(position: Vec2) -> Collider {
    Collider::rect(position, Vec2::splat(0.4)).on(channel::THINGS)
}

pub fn collision() -> Collision {
    Collision::default()
        .bodies::<(&Place, Option<&Brittle>)>(|(place, brittle)| match brittle {
            Some(_) => Collider::rect(place.position, Vec2::splat(0.5)).on(channel::WALLS).meets(0),
            None => body(place.position).meets(0),
        })
        .tiles(GRID, |cell| match cell {
            cell::PLATFORM => Surface::SOLID.one_way(),
            cell::BLOCK => Surface::on(0),
            cell::VEIL => Surface::on(channel::VEILS),
            _ => Surface::SOLID,
        })
}

/// The middle of each breakable cell.
pub fn blocks(level: Level<'_>) -> impl Iterator<Item = Vec2> {
    level.grid(GRID).into_iter().flat_map(|grid| {
        let cells = (0..grid.height()).flat_map(move |y| (0..grid.width()).map(move |x| (x, y)));
        let brittle = cells.filter(move |&(x, y)| grid.cell(x, y) == cell::BLOCK);
        brittle.map(move |(x, y)| grid.cell_bounds(x, y).min + grid.cell_size() / 2.0)
    })
}

pub fn spawn_blocks(world: &mut Edit) -> Result<(), Fault> {
    for position in blocks(world.level) {
        world.commands.spawn(Block(Place { position }, Brittle))?;
    }
    Ok(())
}

pub fn check_grid(level: Level, review: &mut Review) {
    if level.grid(GRID).is_none_or(|grid| grid.cell_size() != Vec2::ONE) {
        review.refuse("grids", format_args!("a level needs a grid `{GRID}`, with cells of size 1"));
    }
}
