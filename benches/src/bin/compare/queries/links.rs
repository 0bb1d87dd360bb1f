//! A plain `for` in which each hunter turns toward the entity that it links to, which is of one of two other kinds.

use bevy_ecs::change_detection::DetectChangesMut;
use bevy_ecs::system::{Query, SystemState};
use precast::prelude::*;
use precast_benches::bodies::{self, DT, Health, Position, Velocity, parts};
use shipyard::{Get, IntoIter, View, ViewMut};

use crate::race::{Race, Row, step, sum_in_order};
use crate::worlds::choose;

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Target(Link<Position>);

#[derive(bevy_ecs::component::Component, shipyard::Component)]
struct PeerTarget<E: Send + Sync + 'static>(E);

#[derive(Clone, Copy, Kind)]
struct Hunter(Position, Velocity, Target);

#[derive(Clone, Copy, Kind)]
struct Tower(Position, Health);

#[inline(always)]
fn turn(by: &mut Velocity, at: &Position, goal: &Position) {
    by.0 += (goal.0 - at.0) * DT;
}

fn hunt(t: &mut Tick) -> Result<(), Fault> {
    let (hunters, others) = t.entities.split::<(&mut Velocity, &Position, &Target)>();
    for (by, at, target) in hunters {
        if let Ok(goal) = others.get::<Position>(target.0.entity()) {
            turn(by, at, goal);
        }
    }
    Ok(())
}

/// What to spawn: a hunter has a handle to its target.
enum Spawn<E> {
    Body(u32),
    Tower(Position, Health),
    Hunter(Position, Velocity, E),
}

/// Spawns `n` targets, and then a hunter for each in random order. It returns the hunters.
fn populate<E: Copy>(n: usize, mut spawn: impl FnMut(Spawn<E>) -> E) -> Vec<E> {
    let half = n as u32 / 2;
    let towers = (half..n as u32).map(parts).map(|(at, _, health, _)| Spawn::Tower(at, health));
    let targets = Vec::from_iter((0..half).map(Spawn::Body).chain(towers).map(&mut spawn));
    let hunters = choose(&targets, n).into_iter().zip((0..).map(parts));
    hunters.map(|(target, (at, by, ..))| spawn(Spawn::Hunter(at, by, target))).collect()
}

fn digest<E: Copy>(hunters: &[E], velocity: impl Fn(E) -> Vec2) -> u64 {
    sum_in_order(hunters.iter().flat_map(|&hunter| velocity(hunter).to_array()).map(f32::to_bits))
}

fn add_precast(race: &mut Race<'_>, n: usize) {
    let game = bodies::game(n / 2).kind::<Tower>(n / 2).kind::<Hunter>(n).system(hunt);
    let mut engine = precast_benches::empty_engine(&game, Limits::default().threads(1));
    let hunters = engine.edit(|world| {
        Ok(populate(n, |spawn| {
            let spawned = match spawn {
                Spawn::Body(n) => world.commands.spawn(bodies::body(n)),
                Spawn::Tower(at, health) => world.commands.spawn(Tower(at, health)),
                Spawn::Hunter(at, by, target) => {
                    world.commands.spawn(Hunter(at, by, Target(Link::to(target))))
                }
            };
            spawned.unwrap()
        }))
    });
    let hunters = hunters.unwrap();
    race.add("precast", engine, step, move |engine| {
        digest(&hunters, |hunter| engine.world().entities().get::<Velocity>(hunter).unwrap().0)
    });
}

fn add_hecs(race: &mut Race<'_>, n: usize) {
    let mut world = hecs::World::new();
    let hunters = populate(n, |spawn| match spawn {
        Spawn::Body(n) => world.spawn(parts(n)),
        Spawn::Tower(at, health) => world.spawn((at, health)),
        Spawn::Hunter(at, by, target) => world.spawn((at, by, PeerTarget(target))),
    });
    let mut query =
        hecs::PreparedQuery::<(&mut Velocity, &Position, &PeerTarget<hecs::Entity>)>::new();
    let mut positions = hecs::PreparedQuery::<&Position>::new();
    let hunt = move |world: &mut hecs::World| {
        let mut positions = positions.query(world);
        let positions = positions.view();
        for (by, at, target) in query.query(world).iter() {
            if let Some(goal) = positions.get(target.0) {
                turn(by, at, goal);
            }
        }
    };
    race.add("hecs", world, hunt, move |world| {
        digest(&hunters, |hunter| world.get::<&Velocity>(hunter).unwrap().0)
    });
}

fn add_bevy(race: &mut Race<'_>, n: usize) {
    type Target = PeerTarget<bevy_ecs::entity::Entity>;

    let mut world = bevy_ecs::world::World::new();
    let hunters = populate(n, |spawn| match spawn {
        Spawn::Body(n) => world.spawn(parts(n)).id(),
        Spawn::Tower(at, health) => world.spawn((at, health)).id(),
        Spawn::Hunter(at, by, target) => world.spawn((at, by, PeerTarget(target))).id(),
    });
    let mut queries =
        SystemState::<(Query<(&mut Velocity, &Position, &Target)>, Query<&Position>)>::new(
            &mut world,
        );
    let hunt = move |world: &mut _| {
        let (mut hunters, positions) = queries.get_mut(world).unwrap();
        for (mut by, at, target) in &mut hunters {
            if let Ok(goal) = positions.get(target.0) {
                turn(by.bypass_change_detection(), at, goal);
            }
        }
    };
    race.add("bevy", world, hunt, move |world| {
        digest(&hunters, |hunter| world.get::<Velocity>(hunter).unwrap().0)
    });
}

fn add_shipyard(race: &mut Race<'_>, n: usize) {
    type Target = PeerTarget<shipyard::EntityId>;

    let mut world = shipyard::World::new();
    let hunters = populate(n, |spawn| match spawn {
        Spawn::Body(n) => world.add_entity(parts(n)),
        Spawn::Tower(at, health) => world.add_entity((at, health)),
        Spawn::Hunter(at, by, target) => world.add_entity((at, by, PeerTarget(target))),
    });
    let hunt = |world: &mut shipyard::World| {
        let (mut velocities, positions, targets) =
            world.borrow::<(ViewMut<Velocity>, View<Position>, View<Target>)>().unwrap();
        for (by, at, target) in (&mut velocities, &positions, &targets).iter() {
            if let Ok(goal) = positions.get(target.0) {
                turn(by, at, goal);
            }
        }
    };
    race.add("shipyard", world, hunt, move |world| {
        digest(&hunters, |hunter| world.get::<&Velocity>(hunter).unwrap().0)
    });
}

pub fn run(n: usize) -> Row {
    let mut race = Race::default();
    add_precast(&mut race, n);
    add_hecs(&mut race, n);
    add_bevy(&mut race, n);
    add_shipyard(&mut race, n);
    race.run("links", n, n, 40, 51)
}
