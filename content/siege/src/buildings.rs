//! Spends the players' goods on buildings and units.

use precast::Commands;
use precast::prelude::*;

use crate::balance::{Breed, Design, Goods};
use crate::land;
use crate::map::{FOUNDATION, Ground, Map, Occupant};
use crate::orders::{Plan, Train};
use crate::parts::*;

/// The most buildings that one order plans.
const LONGEST_ROW: u32 = 64;

/// The goods that the players share. Any hall gives access to them.
#[derive(Clone, Copy, Record)]
#[repr(C)]
pub struct Stock(pub Goods);

/// The timer of a unit in training.
#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Recruit {
    breed: Def<Breed>,
    hall: Entity,
    player: u32,
}

pub(crate) fn declare(game: Game) -> Game {
    game.resource(Stock(Goods { wood: 60, stone: 60 })).timer::<Recruit>(256).track::<Building>()
}

impl Plan {
    /// The places of its buildings. They touch along their sides, so that a row has no gap.
    pub fn places(self, map: Map, size: u8) -> impl Iterator<Item = Vec2> {
        let (from, to, size) =
            (map.snap(self.from, size), map.snap(self.to, size), f32::from(size));
        let (way, length) = ((to - from).signum() * size, (to - from).abs());
        let next = move |&at: &Vec2| {
            let left = (to - at).abs();
            let is_across =
                left.x >= size && (left.y < size || left.x * length.y >= left.y * length.x);
            (left.max_element() >= size)
                .then(|| at + way * if is_across { Vec2::X } else { Vec2::Y })
        };
        std::iter::successors(Some(from), next).take(LONGEST_ROW as usize)
    }
}

/// Whether a building of this size could stand at a place.
pub fn has_room(buffers: &precast::Buffers, map: Map, at: Vec2, size: u8) -> bool {
    let (ground, occupants) = (buffers.get::<Ground>(), buffers.get::<Occupant>());
    map.square(at, size).all(|cell| ground[cell].is_open() && occupants[cell].0 == Entity::NONE)
}

pub(crate) fn plan(t: &mut Tick) -> Result<(), Fault> {
    for order in t.input.orders::<Plan>().filter(|order| order.player < PLAYERS) {
        place_blueprints(t, order.value);
    }
    Ok(())
}

/// Places as many of a plan's blueprints as there are goods and room for.
pub(crate) fn place_blueprints(t: &mut Tick, plan: Plan) {
    let (map, design) = (Map::of(t.level), &t.catalog[plan.design]);
    let Some(cost) = design.cost.get() else { return };
    for position in plan.places(map, design.size) {
        let stock = t.resources.get_mut::<Stock>();
        let site = Site { design: plan.design, missing: cost.total() };
        if let Some(left) = stock.0.less(cost)
            && has_room(t.buffers, map, position, design.size)
            && let Ok(blueprint) = t.commands.spawn(Blueprint(Place { position }, site))
        {
            stock.0 = left;
            let mut occupants = t.buffers.get_mut::<Occupant>();
            map.square(position, design.size).for_each(|cell| occupants[cell].0 = blueprint);
        }
    }
}

/// Puts up a building. If it had a `blueprint` it keeps that handle, so whoever was heading for it still is.
pub(crate) fn raise(
    commands: &mut Commands,
    catalog: &Catalog,
    blueprint: Option<Entity>,
    position: Vec2,
    design: Def<Design>,
) -> Result<(), Fault> {
    fn make(commands: &mut Commands, from: Option<Entity>, kind: impl Kind) -> Result<(), Fault> {
        match from {
            Some(blueprint) => commands.morph(blueprint, kind),
            None => commands.spawn(kind).map(drop),
        }
    }
    let (place, building) = (Place { position }, Building { design });
    let (health, mind, target) = Default::default();
    if catalog[design].weapon.is_some() {
        make(commands, blueprint, Tower(place, building, health, mind, target))
    } else if catalog[design].is_hall {
        make(commands, blueprint, Hall(place, building, health, mind))
    } else {
        make(commands, blueprint, Wall(place, building, health))
    }
}

/// Has each new building block the ground, however it came to be.
pub(crate) fn settle(t: &mut Tick) -> Result<(), Fault> {
    let map = Map::of(t.level);
    for (entity, building) in t.reactions.added::<Building>() {
        let cells =
            map.square(t.entities.get::<Place>(entity)?.position, t.catalog[building.design].size);
        land::lay(FOUNDATION, cells, &mut t.grids, t.buffers)?;
    }
    Ok(())
}

pub(crate) fn train(t: &mut Tick) -> Result<(), Fault> {
    let (now, stock) = (t.number as u32, t.resources.get_mut::<Stock>());
    for order in t.input.orders::<Train>().filter(|order| order.player < PLAYERS) {
        let breed = &t.catalog[order.value.breed];
        let halls = t.entities.query::<(Entity, &Building, &mut Mind, OfKind<Hall>)>().into_iter();
        let halls =
            halls.filter(|(_, building, ..)| Some(building.design) == breed.trained_at.get());
        let Some((hall, _, mind, ())) = halls.min_by_key(|(_, _, mind, ())| mind.ready_at) else {
            continue;
        };
        let done_at = mind.ready_at.max(now) + ticks(breed.training, t.dt);
        let recruit = Recruit { breed: order.value.breed, hall, player: order.player as u32 };
        if let Some(left) = stock.0.less(breed.cost)
            && t.timers.after(done_at - now, recruit).is_ok()
        {
            (stock.0, mind.ready_at) = (left, done_at);
        }
    }
    for &Recruit { breed, hall, player } in t.events.read::<Recruit>() {
        let door = |place: &Place| {
            place.position + Vec2::new(0.0, -1.3) + 0.2 * t.random.stream(LUCK).in_disc()
        };
        let spawned = t
            .entities
            .get::<Place>(hall)
            .map(door)
            .map(|at| spawn_unit(&mut t.commands, t.catalog, breed, at, player as u8));
        // The hall may have fallen, or the army may be at its limit.
        if !matches!(spawned, Ok(Ok(_))) {
            stock.0.add(t.catalog[breed].cost);
        }
    }
    Ok(())
}
