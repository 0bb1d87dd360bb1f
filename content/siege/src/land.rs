//! Changes the map. The live grid says what each cell is, and two caches follow from it and from the entities.

use std::collections::BTreeMap;

use precast::prelude::*;
use precast::{Buffers, Edit, Grids, Level, Review, World};

use crate::flow;
use crate::map::{FOUNDATION, GROUND, Ground, Map, Occupant};
use crate::parts::{Building, Deposit, Health, Place, Scenery, Site};

/// The classes of tile that are left where something stood.
const STUMP: &str = "stump";
const RUBBLE: &str = "rubble";

pub fn declare(game: Game) -> Game {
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
fn tile_of(grid: precast::Grid, class: &str) -> Option<u32> {
    (1..256).find(|&tile| grid.info(tile).is(class))
}

/// Lays a class of tile on some cells, and keeps the ground's cache and the flow field in step.
pub fn lay(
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
pub fn clear(t: &mut Tick, entity: Entity) -> Result<(), Fault> {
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

/// Reads the level's tiles, and lays the foundations of its buildings.
pub fn prepare(world: &mut Edit) -> Result<(), Fault> {
    let map = Map::of(world.level);
    survey(world.grids.get(GROUND), &mut world.buffers.get_mut::<Ground>()[..]);
    for (place, building) in world.entities.read::<(&Place, &Building)>() {
        let cells = map.square(place.position, world.catalog[building.design].size);
        lay(FOUNDATION, cells, &mut world.grids, world.buffers)?;
    }
    Ok(())
}

/// Makes an entity of each tile that yields something.
pub fn populate(world: &mut Edit) -> Result<(), Fault> {
    let (map, Some(grid)) = (Map::of(world.level), world.grids.get(GROUND)) else { return Ok(()) };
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
pub fn scenery_in(level: Level) -> usize {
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
    if let Some((x, y, _)) = grid.filled().find(|&(.., tile)| grid.info(tile).is(FOUNDATION)) {
        review.refuse(
            "grids",
            format_args!("cell {x}, {y} is a foundation; place a building instead"),
        );
    }
    let places = BTreeMap::from_iter(level.each::<Place>());
    let mut is_taken = vec![false; Map::cells(level)];
    let mut keeps = 0;
    for (entity, building) in level.each::<Building>() {
        let design = &level.catalog()[building.design];
        keeps += usize::from(design.is_keep);
        let place = places.get(&entity).into_iter();
        let mut cells = place.flat_map(|place| map.square(place.position, design.size));
        if cells.any(|cell| std::mem::replace(&mut is_taken[cell], true)) {
            review.refuse_entity(entity, "transform", "this building overlaps another");
        }
    }
    if keeps != 1 {
        review
            .refuse("entities", format_args!("a level has exactly one keep, and this has {keeps}"));
    }
}
