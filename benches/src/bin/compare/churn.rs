//! Replaces a random tenth of the entities in each step. Precast defers and commits; the peers are
//! also timed changing their worlds directly, which is faster than their command buffers.

use precast_benches::bodies::{self, Health, Position, Team, Velocity, parts};

use crate::race::{Race, Row};

/// A world, the handle in each place, and how many steps it has taken.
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
    /// `replace` is given the places to replace, and the serial number of the first new body.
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
            state.handles.iter().fold(0u64, |digest, &entity| {
                digest.wrapping_mul(31).wrapping_add(health(&state.world, entity).into())
            })
        };
        self.race.add(name, Churned { world, handles, steps: 0 }, step, digest);
    }
}

pub fn hecs_world(n: usize) -> (hecs::World, Vec<hecs::Entity>) {
    let mut world = hecs::World::new();
    let handles = world.spawn_batch((0..n as u32).map(parts)).collect();
    (world, handles)
}

pub fn bevy_world(n: usize) -> (bevy_ecs::world::World, Vec<bevy_ecs::entity::Entity>) {
    let mut world = bevy_ecs::world::World::new();
    let handles = world.spawn_batch((0..n as u32).map(parts)).collect();
    (world, handles)
}

fn record<E>(handles: &mut [E], victims: &[u32], spawned: impl Iterator<Item = E>) {
    spawned.zip(victims).for_each(|(entity, &victim)| handles[victim as usize] = entity);
}

fn fresh(
    victims: &[u32],
    serial: u32,
) -> impl ExactSizeIterator<Item = (Position, Velocity, Health, Team)> + use<> {
    (serial..serial + victims.len() as u32).map(parts)
}

fn column_batch(victims: &[u32], serial: u32) -> hecs::ColumnBatch {
    let mut types = hecs::ColumnBatchType::new();
    types.add::<Position>().add::<Velocity>().add::<Health>().add::<Team>();
    let batch = types.into_batch(victims.len() as u32);
    crate::load::fill(&batch, fresh(victims, serial).map(|body| body.0));
    crate::load::fill(&batch, fresh(victims, serial).map(|body| body.1));
    crate::load::fill(&batch, fresh(victims, serial).map(|body| body.2));
    crate::load::fill(&batch, fresh(victims, serial).map(|body| body.3));
    batch.build().unwrap()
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
    entry.add("hecs", hecs_world(n), by_rows, health);
    let by_columns = move |world: &mut hecs::World, handles: &mut [_], victims: &[u32], serial| {
        despawn(world, handles, victims);
        record(handles, victims, world.spawn_column_batch(column_batch(victims, serial)));
    };
    entry.add("hecs-columns", hecs_world(n), by_columns, health);
    let mut buffer = hecs::CommandBuffer::new();
    let deferred = move |world: &mut hecs::World, handles: &mut [_], victims: &[u32], serial| {
        for (&victim, body) in victims.iter().zip(fresh(victims, serial)) {
            buffer
                .despawn(std::mem::replace(&mut handles[victim as usize], world.reserve_entity()));
            buffer.insert(handles[victim as usize], body);
        }
        buffer.run_on(world);
    };
    entry.add("hecs-commands", hecs_world(n), deferred, health);

    let direct =
        |world: &mut bevy_ecs::world::World, handles: &mut [_], victims: &[u32], serial| {
            victims.iter().for_each(|&victim| assert!(world.despawn(handles[victim as usize])));
            record(handles, victims, world.spawn_batch(fresh(victims, serial)));
            world.clear_trackers();
        };
    entry
        .add("bevy", bevy_world(n), direct, |world, entity| world.get::<Health>(entity).unwrap().0);
    race.run("churn", n, n / 10, (400_000 / n).max(2), 21)
}
