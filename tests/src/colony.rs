//! A game that is played by orders, on a map that changes: live grids, a buffer and a cache.
#![allow(missing_docs)]

use precast::glam::UVec2;
use precast::prelude::*;
use precast::{
    Collider, Collision, GridShape, LevelBuilder, Packet, Rng, SmallList, Surface, World,
};

pub const SIDE: usize = 40;
pub const SETTLERS: usize = 50;
pub const GROUND: &str = "ground";
/// No level has it.
pub const TRAILS: &str = "trails";

#[derive(Clone, Copy, Definition)]
#[repr(C)]
pub struct Tool {
    pub id: Text,
    /// What a cell becomes.
    pub leaves: u32,
}

#[derive(Clone, Copy, Debug, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Place(pub Vec2);

#[derive(Clone, Copy, Debug, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Errand {
    pub goal: Vec2,
    pub escort: Entity,
}

#[derive(Clone, Copy, Kind)]
pub struct Settler(pub Place, pub Errand);

#[derive(Clone, Copy, Debug, PartialEq, Record)]
#[repr(C)]
pub struct March {
    #[precast(range = -100.0..=100.0)]
    pub to: Vec2,
    pub escort: Entity,
}

#[derive(Clone, Copy, Debug, Record)]
#[repr(C)]
pub struct Dig {
    pub tool: Def<Tool>,
    pub cells: SmallList<UVec2, 4>,
}

#[derive(Clone, Copy, Debug, Record)]
#[repr(C)]
pub struct Dismiss;

/// An order that is read even in a pause.
#[derive(Clone, Copy, Debug, Record)]
#[repr(C)]
pub struct Pause(pub bool);

/// A buffer, with an item for each cell.
#[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
#[repr(C)]
pub struct Visit {
    pub by: Entity,
    pub count: u32,
    pub warmth: f32,
}

/// A cache: how many cells of each row are solid.
pub type Rocks = u16;

fn obey(t: &mut Tick) -> Result<(), Fault> {
    for order in t.input.orders::<March>() {
        for &settler in order.entities {
            *t.entities.get_mut(settler)? =
                Errand { goal: order.value.to, escort: order.value.escort };
        }
    }
    for order in t.input.orders::<Dismiss>() {
        for &settler in order.entities {
            if !t.commands.is_despawning(settler) && t.commands.room::<Settler>() > 0 {
                t.commands.despawn(settler);
                t.commands.spawn(settler_at(settler.index() + order.player))?;
            }
        }
    }
    let mut rocks = t.buffers.get_mut::<Rocks>();
    for Dig { tool, cells } in t.input.orders::<Dig>().map(|order| order.value) {
        let new = t.catalog[tool].leaves;
        for cell in cells.iter() {
            let y = cell.y as usize;
            let Ok(old) = t.grids.set(GROUND, cell.x as usize, y, new) else { continue };
            rocks[y] = rocks[y] + u16::from(new != 0) - u16::from(old != 0);
        }
    }
    Ok(())
}

fn walk(t: &mut Tick) -> Result<(), Fault> {
    let (mut visits, rocks) = t.buffers.fetch::<(&mut Visit, &Rocks)>();
    for (settler, place, errand) in t.entities.query::<(Entity, &mut Place, &Errand)>() {
        let step = (errand.goal - place.0).clamp_length_max(0.7);
        place.0 = t.space.slide(Collider::circle(place.0, 0.25), step, settler).center;
        let Some((x, y)) = t.grids.get(TRAILS).and_then(|grid| grid.cell_at(place.0)) else {
            continue;
        };
        let visit = &mut visits[y * SIDE + x];
        *visit = Visit {
            by: settler,
            count: visit.count.wrapping_add(1),
            warmth: visit.warmth * 0.5 + f32::from(rocks[y]),
        };
        t.grids.set(TRAILS, x, y, visit.count % 5)?;
    }
    Ok(())
}

fn count_rocks(world: &World, rocks: &mut [Rocks]) {
    let rows = world.grid(GROUND).into_iter().flat_map(|grid| grid.cells().chunks(grid.width()));
    for (count, row) in rocks.iter_mut().zip(rows) {
        *count = row.iter().filter(|&&cell| cell != 0).count() as u16;
    }
}

fn settler_at(number: usize) -> Settler {
    let at = Vec2::new((number % 10) as f32, (number / 10 % 10) as f32) * 4.0 + 0.5;
    Settler(Place(at), Errand { goal: at, escort: Entity::NONE })
}

pub fn game() -> Game {
    let trails = |_: precast::Level| GridShape {
        origin: Vec2::ZERO,
        cell_size: Vec2::ONE,
        width: SIDE,
        height: SIDE,
    };
    Game::new("colony")
        .kind::<Settler>(SETTLERS)
        .order::<March>(8)
        .order::<Dig>(4)
        .order::<Dismiss>(2)
        .order::<Pause>(2)
        .order_entities(300)
        .live_grid(GROUND)
        .generated_grid(TRAILS, trails)
        .buffer(Visit::default(), |_| SIDE * SIDE)
        .cache::<Rocks>(0, |level| level.grid(GROUND).map_or(0, |grid| grid.height()), count_rocks)
        .unpaused_system(|t| {
            t.input.orders::<Pause>().for_each(|order| t.play.set_paused(order.value.0));
            Ok(())
        })
        .system(obey)
        .system(walk)
        .collision(Collision::default().tiles(GROUND, |_| Surface::SOLID))
}

/// Rock, in rows from the top, with no settler in it.
pub fn ground() -> Vec<[u32; SIDE]> {
    let row = |y: usize| std::array::from_fn(|x| u32::from(x % 4 == 2 && (x + y) % 7 < 5));
    (0..SIDE).rev().map(row).collect()
}

/// The levels `main` and `beyond`, whose ground is this and has its corner at `origin`, and these tools.
pub fn pack_of(
    game: &Game,
    origin: Vec2,
    rows: &[impl AsRef<[u32]>],
    tools: &[(&str, u32)],
) -> Pack {
    let mut pack = game.pack_builder("colony").unwrap();
    for &(id, leaves) in tools {
        let id = pack.text(id);
        pack.define(Tool { id, leaves });
    }
    for id in ["main", "beyond"] {
        let mut level = LevelBuilder::new(id);
        level.grid(GROUND, origin, Vec2::ONE, rows);
        (0..SETTLERS).for_each(|at| _ = level.place(&format!("settler-{at:02}"), settler_at(at)));
        pack.add_level(level);
    }
    Pack::from_bytes(pack.finish().unwrap()).unwrap()
}

pub fn pack(game: &Game) -> Pack {
    pack_of(game, Vec2::ZERO, &ground(), &[("pick", 0), ("trowel", 3)])
}

pub fn engine(limits: Limits) -> Engine {
    Engine::at_level(&game(), pack(&game()), "main", limits).unwrap()
}

/// A player's packet of a few random orders. Its entities are made up, and some are alive.
pub fn random_packet<'a>(packet: &'a mut Packet, catalog: &Catalog, seed: u64) -> &'a [u8] {
    let rng = &mut Rng::new(seed);
    let mut entities = [Entity::NONE; 20];
    for _ in 0..rng.below(3) {
        entities.fill_with(|| {
            Entity::from_parts([rng.below(2 * SETTLERS as u32), 1 + rng.below(5) / 3])
        });
        let listed = &entities[..rng.below(21) as usize];
        // A pause may have filled a pool.
        _ = match rng.below(12) {
            0..5 => {
                packet.push(March { to: rng.in_disc() * 20.0 + 20.0, escort: entities[19] }, listed)
            }
            5..9 => {
                let mut cells = SmallList::default();
                (0..rng.below(5))
                    .for_each(|_| _ = cells.push(UVec2::new(rng.below(42), rng.below(42))));
                let tool = catalog.table::<Tool>().iter().nth(rng.below(2) as usize).unwrap().0;
                packet.push(Dig { tool, cells }, &[])
            }
            9 => packet.push(Dismiss, &listed[..listed.len() / 4]),
            _ => packet.push(Pause(rng.below(4) == 0), &[]),
        };
    }
    packet.finish(Input::default().axis(3, rng.below(2) as f32).button(9, rng.below(2) == 0))
}

/// Runs a tick on random packets from two players.
pub fn random_tick(engine: &mut Engine, packet: &mut Packet, seed: u64) {
    let inputs = [0, 1].map(|player| {
        let bytes = random_packet(packet, engine.world().revision(), 2 * seed + player as u64);
        engine.receive(player, bytes).unwrap_or_default()
    });
    engine.step(&inputs).unwrap();
}
