//! Replaces a random tenth of the entities in each step. Precast defers and commits; the peers are
//! also timed changing their worlds directly, which is faster than their command buffers.

use flecs_ecs::prelude::EntityViewGet;
use precast_benches::bodies::{self, Health, Position, Team, Velocity, parts};

use crate::race::{Race, Row, sum_in_order};
use crate::worlds;
use crate::worlds::gecs_bodies::GecsWorld;

/// A world, its living entities, and how many steps it has taken.
struct Churned<W, E> {
    world: W,
    handles: Vec<E>,
    steps: usize,
}

struct Entry<'a, 'r> {
    race: &'r mut Race<'a>,
    victims: &'a [Vec<u32>],
}

impl<'a> Entry<'a, '_> {
    /// Adds a contender. `replace` gets the indices of the handles to replace, and the first new body's serial number.
    fn add<W: 'a, E: Copy + 'a>(
        &mut self,
        name: &'static str,
        (world, handles): (W, Vec<E>),
        mut replace: impl FnMut(&mut W, &mut [E], &[u32], u32) + 'a,
        health: fn(&W, E) -> u32,
    ) {
        let all = self.victims;
        let step = move |state: &mut Churned<W, E>| {
            let victims = &all[state.steps % all.len()];
            replace(
                &mut state.world,
                &mut state.handles,
                victims,
                (state.steps * victims.len()) as u32,
            );
            state.steps += 1;
        };
        let digest = move |state: &mut Churned<W, E>| {
            sum_in_order(state.handles.iter().map(|&entity| health(&state.world, entity)))
        };
        self.race.add(name, Churned { world, handles, steps: 0 }, step, digest);
    }
}

fn record<E>(handles: &mut [E], victims: &[u32], spawned: impl Iterator<Item = E>) {
    spawned.zip(victims).for_each(|(entity, &victim)| handles[victim as usize] = entity);
}

fn fresh(
    victims: &[u32],
    serial: u32,
) -> impl ExactSizeIterator<Item = (Position, Velocity, Health, Team)> + Clone + use<> {
    (serial..serial + victims.len() as u32).map(parts)
}

pub fn run(n: usize) -> Row {
    let victims: Vec<_> =
        (0..31).map(|seed| bodies::shuffled(n, seed)[..n / 10].to_vec()).collect();
    let mut race = Race::default();
    let mut entry = Entry { race: &mut race, victims: &victims };
    entry.add(
        "precast",
        bodies::engine(&bodies::game(n), n, 1),
        bodies::churn,
        |engine, entity| engine.world().entities().get::<Health>(entity).unwrap().0,
    );

    let health = |world: &hecs::World, entity| world.get::<&Health>(entity).unwrap().0;
    let despawn = |world: &mut hecs::World, handles: &[hecs::Entity], victims: &[u32]| {
        victims.iter().for_each(|&victim| world.despawn(handles[victim as usize]).unwrap());
    };
    let by_rows = move |world: &mut hecs::World, handles: &mut [_], victims: &[u32], serial| {
        despawn(world, handles, victims);
        record(handles, victims, world.spawn_batch(fresh(victims, serial)));
    };
    entry.add("hecs", worlds::hecs(n), by_rows, health);
    let by_columns = move |world: &mut hecs::World, handles: &mut [_], victims: &[u32], serial| {
        despawn(world, handles, victims);
        record(
            handles,
            victims,
            world.spawn_column_batch(worlds::hecs_columns(fresh(victims, serial))),
        );
    };
    entry.add("hecs-columns", worlds::hecs(n), by_columns, health);
    let mut buffer = hecs::CommandBuffer::new();
    let deferred = move |world: &mut hecs::World, handles: &mut [_], victims: &[u32], serial| {
        for (&victim, body) in victims.iter().zip(fresh(victims, serial)) {
            buffer
                .despawn(std::mem::replace(&mut handles[victim as usize], world.reserve_entity()));
            buffer.insert(handles[victim as usize], body);
        }
        buffer.run_on(world);
    };
    entry.add("hecs-commands", worlds::hecs(n), deferred, health);

    let direct =
        |world: &mut bevy_ecs::world::World, handles: &mut [_], victims: &[u32], serial| {
            victims.iter().for_each(|&victim| assert!(world.despawn(handles[victim as usize])));
            record(handles, victims, world.spawn_batch(fresh(victims, serial)));
            world.clear_trackers();
        };
    entry.add("bevy", worlds::bevy(n), direct, |world, entity| {
        world.get::<Health>(entity).unwrap().0
    });
    let bulk = |flecs: &mut worlds::Flecs, handles: &mut [_], victims: &[u32], serial| {
        victims
            .iter()
            .for_each(|&victim| flecs.world.entity_from_id(handles[victim as usize]).destruct());
        record(handles, victims, flecs.spawn(fresh(victims, serial)).into_iter());
    };
    entry.add("flecs", worlds::flecs(n), bulk, |flecs, entity| {
        flecs.world.entity_from_id(entity).get::<&Health>(|health| health.0)
    });
    let bulk = |world: &mut shipyard::World, handles: &mut [_], victims: &[u32], serial| {
        victims.iter().for_each(|&victim| assert!(world.delete_entity(handles[victim as usize])));
        record(handles, victims, world.bulk_add_entity(fresh(victims, serial)));
    };
    entry.add("shipyard", worlds::shipyard(n), bulk, |world, entity| {
        world.get::<&Health>(entity).unwrap().0
    });
    let direct = |world: &mut GecsWorld, handles: &mut [_], victims: &[u32], serial| {
        victims
            .iter()
            .for_each(|&victim| assert!(world.bodies.destroy(handles[victim as usize]).is_some()));
        record(handles, victims, fresh(victims, serial).map(|body| world.bodies.create(body)));
    };
    entry.add("gecs", worlds::gecs(n), direct, |world, entity| {
        world.bodies.begin_borrow(entity).unwrap().borrow::<Health>().0
    });
    race.run("churn", n, n / 10, (400_000 / n).max(2), 21)
}
