//! The map: its tiles, and what stands on each cell.
//!
//! The live grid says what each cell is. Two caches answer what the systems ask of it most often.

use precast::prelude::*;
use precast::{Buffers, Edit, Grids, Level, Review, TileInfo, World};

use crate::flow;
use crate::parts::{Building, Deposit, Health, Place, Scenery, Site};

/// The layer of the Tiled map that play changes.
pub const GROUND: &str = "ground";
/// The classes of tile that play puts down.
pub(crate) const FOUNDATION: &str = "foundation";
const STUMP: &str = "stump";
const RUBBLE: &str = "rubble";

/// Goes between places and the numbers of cells. Nothing enters the outermost cells, so all others have four neighbours.
#[derive(Clone, Copy)]
pub struct Map {
    origin: Vec2,
    /// In cells.
    pub width: usize,
    /// In cells.
    pub height: usize,
    /// The corners of the part that can be entered.
    inner: [Vec2; 2],
}

impl Map {
    /// The map of a level.
    pub fn of(level: Level) -> Self {
        let bounds = level.bounds();
        let size = bounds.max - bounds.min;
        let inner = [bounds.min + 1.01, bounds.max - 1.01];
        Self { origin: bounds.min, width: size.x as usize, height: size.y as usize, inner }
    }

    pub(crate) fn cells(level: Level) -> usize {
        let map = Self::of(level);
        map.width * map.height
    }

    /// The nearest place that can be entered.
    #[inline(always)]
    pub fn clamp(self, at: Vec2) -> Vec2 {
        at.max(self.inner[0]).min(self.inner[1])
    }

    /// The cell at a place, or else the nearest that can be entered.
    #[inline(always)]
    pub fn cell(self, at: Vec2) -> usize {
        let cell = (self.clamp(at) - self.origin).as_ivec2();
        cell.y as usize * self.width + cell.x as usize
    }

    /// The middle of a cell.
    #[inline]
    pub fn center(self, cell: usize) -> Vec2 {
        self.origin + Vec2::new((cell % self.width) as f32, (cell / self.width) as f32) + 0.5
    }

    /// The cells of the square with this middle and side, less those that cannot be entered.
    #[inline]
    pub fn square(self, center: Vec2, side: u8) -> impl Iterator<Item = usize> + Clone {
        let reach = f32::from(side - 1) / 2.0;
        let [first, last] = [center - reach, center + reach].map(|corner| self.cell(corner));
        let across = (last - first) % self.width;
        (first..=last).step_by(self.width).flat_map(move |start| start..=start + across)
    }

    /// The nearest place at which a building of this size covers whole cells of the map.
    pub fn snap(self, at: Vec2, size: u8) -> Vec2 {
        let reach = f32::from(size - 1) / 2.0;
        let at = at.max(self.inner[0] + reach).min(self.inner[1] - reach);
        self.center(self.cell(at - reach)) + reach
    }
}

/// What a cell's tile means to those who walk.
#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
pub struct Ground {
    /// Whether it stops the players' units. They have gates in their own walls.
    pub is_solid: bool,
    /// How many cells a raider would go out of its way rather than break through. It is 0 for open ground.
    pub detour: u8,
}

impl Ground {
    fn of(tile: TileInfo) -> Self {
        let properties = tile.properties();
        let is_solid = properties.is_true("solid");
        let detour = properties.number("detour").unwrap_or(0.0) as u8;
        Self { is_solid, detour: detour.max(is_solid.into()) }
    }

    /// Whether raiders can walk on it.
    #[inline(always)]
    pub fn is_open(self) -> bool {
        self.detour == 0
    }
}

/// The tree, rock, building or blueprint on a cell.
#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
pub struct Occupant(pub Entity);

pub(crate) fn declare(game: Game) -> Game {
    game.live_grid(GROUND)
        .cache(Ground::default(), Map::cells, |world, cells| survey(world.grid(GROUND), cells))
        .cache(Occupant::default(), Map::cells, find_occupants)
        .level_rule(check_map)
}

fn survey(grid: Option<precast::Grid>, cells: &mut [Ground]) {
    let Some(grid) = grid else { return };
    for (x, y, tile) in grid.filled() {
        cells[y * grid.width() + x] = Ground::of(grid.info(tile));
    }
}

fn find_occupants(world: &World, cells: &mut [Occupant]) {
    let (map, catalog, entities) = (Map::of(world.level()), world.revision(), world.entities());
    for (entity, place, ()) in entities.read::<(Entity, &Place, With<Deposit>)>() {
        cells[map.cell(place.position)] = Occupant(entity);
    }
    let sites = entities.read::<(Entity, &Place, &Site)>().into_iter();
    let buildings = entities.read::<(Entity, &Place, &Building)>().into_iter();
    let designs = (sites.map(|(entity, place, site)| (entity, place, site.design)))
        .chain(buildings.map(|(entity, place, building)| (entity, place, building.design)));
    for (entity, place, design) in designs {
        map.square(place.position, catalog[design].size)
            .for_each(|cell| cells[cell] = Occupant(entity));
    }
}

/// The number of the tile that has this class.
pub(crate) fn tile_of(grid: precast::Grid, class: &str) -> Option<u32> {
    (1..256).find(|&tile| grid.info(tile).is(class))
}

/// Lays a class of tile on some cells, and tells all that follows from the tiles.
pub(crate) fn lay(
    class: &str,
    cells: impl Iterator<Item = usize>,
    grids: &mut Grids,
    buffers: &mut Buffers,
) -> Result<(), Fault> {
    let grid = grids.get(GROUND).ok_or(Fault::Game("the level has no ground"))?;
    let tile = tile_of(grid, class).ok_or(Fault::Game("the tileset lacks a class of tile"))?;
    let (ground, width) = (Ground::of(grid.info(tile)), grid.width());
    for cell in cells {
        grids.set(GROUND, cell % width, cell / width, tile)?;
        buffers.get_mut::<Ground>()[cell] = ground;
        flow::disturb(buffers, cell, width);
    }
    Ok(())
}

/// Opens the ground where an entity stood, if it is one that stands.
pub(crate) fn clear(t: &mut Tick, entity: Entity) -> Result<(), Fault> {
    let (size, class) =
        match (t.entities.get::<Building>(entity), t.entities.get::<Deposit>(entity)) {
            (Ok(building), _) => (t.catalog[building.design].size, RUBBLE),
            (_, Ok(deposit)) => (1, if deposit.is_wood { STUMP } else { RUBBLE }),
            _ => return Ok(()),
        };
    let cells = Map::of(t.level).square(t.entities.get::<Place>(entity)?.position, size);
    cells.clone().for_each(|cell| t.buffers.get_mut::<Occupant>()[cell] = Occupant::default());
    lay(class, cells, &mut t.grids, t.buffers)
}

/// Lays the foundations of the level's buildings, and makes an entity of each tile that yields something.
pub(crate) fn populate(world: &mut Edit) -> Result<(), Fault> {
    let map = Map::of(world.level);
    for (place, building) in world.entities.read::<(&Place, &Building)>() {
        let cells = map.square(place.position, world.catalog[building.design].size);
        lay(FOUNDATION, cells, &mut world.grids, world.buffers)?;
    }
    let Some(grid) = world.grids.get(GROUND) else { return Ok(()) };
    survey(Some(grid), &mut world.buffers.get_mut::<Ground>()[..]);
    for (x, y, tile) in grid.filled() {
        let position = map.center(y * map.width + x);
        let properties = grid.info(tile).properties();
        let Some(yields) = properties.text("yields").filter(|_| map.clamp(position) == position)
        else {
            continue;
        };
        let health = Health(properties.number("health").unwrap_or(1.0) as i32);
        world.commands.spawn(Scenery(
            Place { position },
            health,
            Deposit { is_wood: yields == "wood" },
        ))?;
    }
    Ok(())
}

/// How many entities [`populate`] can make of a level's own tiles.
pub(crate) fn scenery_in(level: Level) -> usize {
    level.grid(GROUND).map_or(0, |grid| grid.filled().count())
}

fn check_map(level: Level, review: &mut Review) {
    let map = Map::of(level);
    let fits = |grid: &precast::Grid| {
        [grid.width(), grid.height()] == [map.width, map.height] && map.width.min(map.height) >= 16
    };
    let Some(grid) = level.grid(GROUND).filter(fits) else {
        return review.refuse(
            "grids",
            "a level needs a layer `ground` of 16 by 16 cells or more, that covers it",
        );
    };
    for class in [FOUNDATION, STUMP, RUBBLE].into_iter().filter(|it| tile_of(grid, it).is_none()) {
        review.refuse("grids", format_args!("the tileset has no tile of the class `{class}`"));
    }
    let places = Vec::from_iter(level.each::<Place>());
    let mut is_taken = vec![false; Map::cells(level)];
    let mut keeps = 0;
    for (entity, building) in level.each::<Building>() {
        let design = &level.catalog()[building.design];
        keeps += usize::from(design.is_keep);
        let place = places.iter().filter(|(other, _)| *other == entity);
        let mut cells = place.flat_map(|(_, place)| map.square(place.position, design.size));
        if cells.any(|cell| std::mem::replace(&mut is_taken[cell], true)) {
            review.refuse_entity(entity, "transform", "this building overlaps another");
        }
    }
    if keeps != 1 {
        review
            .refuse("entities", format_args!("a level has exactly one keep, and this has {keeps}"));
    }
}
