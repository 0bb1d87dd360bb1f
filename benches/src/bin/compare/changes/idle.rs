//! A tick in which little changes, and then a checkpoint or a hash of the whole world. The peer is bare columns,
//! which it copies or hashes in full. It has no handles to keep.

use std::collections::VecDeque;
use std::sync::{Arc, OnceLock};

use bytemuck::cast_slice;
use precast::Rng;
use precast::prelude::*;
use precast_benches::bodies::{self, DT, Health, Position, Team, parts};
use twox_hash::XxHash3_64;

use crate::fairness::wide;
use crate::race::{Race, Row, step, sum_in_order};

const MOVERS: usize = 1000;
const RING: usize = 8;
/// Each round's warm-up is half as long, and so goes once round the ring.
const STEPS: usize = 2 * RING;
const ROUNDS: usize = 31;

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Look([f32; 12]);

/// An entity of 64 bytes that rests.
#[derive(Clone, Copy, Kind)]
struct Prop(Position, Health, Team, Look);

/// What a tick spawns.
#[derive(Clone, Copy, Kind)]
struct Footprint(Position);

fn prop(n: u32) -> Prop {
    let (at, _, health, team) = parts(n);
    Prop(at, health, team, Look(std::array::from_fn(|lane| (n as usize + lane) as f32)))
}

/// The props that a tick nudges: a random one in a hundred.
fn nudged(tick: u64, props: usize) -> impl Iterator<Item = usize> {
    let mut rng = Rng::new(tick);
    (0..props / 100).map(move |_| rng.below(props as u32) as usize)
}

/// Spawns `n` props and `movers` bodies. It returns the handles of the props.
fn engine(game: &Game, n: usize, movers: usize, checkpoints: usize) -> (Engine, Vec<Entity>) {
    let limits = Limits::default().threads(1).checkpoints(checkpoints);
    let (mut engine, _) = bodies::engine_within(game, movers, limits);
    let props = engine.edit(|world| (0..n as u32).map(|n| world.commands.spawn(prop(n))).collect());
    (engine, props.unwrap())
}

fn idle_engine(n: usize, checkpoints: usize) -> Engine {
    let game = bodies::game(MOVERS).kind::<Prop>(n).kind::<Footprint>(2 * STEPS * ROUNDS);
    let game = game
        .system(bodies::integrate)
        .system(|t| t.commands.spawn(Footprint(Position(Vec2::splat(t.number as f32)))).map(drop));
    engine(&game, n, MOVERS, checkpoints).0
}

fn digest(positions: impl Iterator<Item = Vec2>) -> u64 {
    sum_in_order(positions.flat_map(|at| at.to_array()).map(f32::to_bits))
}

fn engine_digest(engine: &Engine) -> u64 {
    digest(engine.world().entities().read::<&Position>().into_iter().map(|at| at.0))
}

/// The peer's world. A field holds a column for each kind that has the component, in the order of Precast's kinds.
#[derive(Clone)]
struct Columns {
    positions: [Vec<Vec2>; 3],
    velocities: Vec<Vec2>,
    healths: [Vec<u32>; 2],
    teams: [Vec<u32>; 2],
    looks: Vec<[f32; 12]>,
    ticks: u64,
}

impl Columns {
    fn new(n: usize, movers: usize) -> Self {
        let movers = (0..movers as u32).map(parts);
        let props = (0..n as u32).map(prop);
        Self {
            positions: [
                movers.clone().map(|it| it.0.0).collect(),
                props.clone().map(|it| it.0.0).collect(),
                Vec::new(),
            ],
            velocities: movers.clone().map(|it| it.1.0).collect(),
            healths: [
                movers.clone().map(|it| it.2.0).collect(),
                props.clone().map(|it| it.1.0).collect(),
            ],
            teams: [movers.map(|it| it.3.0).collect(), props.clone().map(|it| it.2.0).collect()],
            looks: props.map(|it| it.3.0).collect(),
            ticks: 0,
        }
    }

    fn idle_tick(&mut self) {
        let [movers, _, footprints] = &mut self.positions;
        wide(
            #[inline(always)]
            || {
                for (at, by) in movers.iter_mut().zip(&self.velocities) {
                    *at += *by * DT;
                }
            },
        );
        footprints.push(Vec2::splat(self.ticks as f32));
        self.ticks += 1;
    }

    fn scattered_tick(&mut self) {
        let [_, props, _] = &mut self.positions;
        nudged(self.ticks, props.len()).for_each(|prop| props[prop] += Vec2::ONE);
        self.ticks += 1;
    }

    /// Copies into the memory that `self` has, which a derived `clone_from` would not.
    fn copy_from(&mut self, other: &Self) {
        self.positions.clone_from(&other.positions);
        self.velocities.clone_from(&other.velocities);
        self.healths.clone_from(&other.healths);
        self.teams.clone_from(&other.teams);
        self.looks.clone_from(&other.looks);
        self.ticks = other.ticks;
    }

    fn hash(&self) -> u64 {
        let vectors = self.positions.iter().chain([&self.velocities]).map(|it| cast_slice(it));
        let numbers = self.healths.iter().chain(&self.teams).map(|it| cast_slice(it));
        let columns = vectors.chain(numbers).chain([cast_slice(&self.looks)]);
        columns.fold(self.ticks, |hash, bytes| hash.rotate_left(7) ^ XxHash3_64::oneshot(bytes))
    }

    fn digest(&self) -> u64 {
        digest(self.positions.iter().flatten().copied())
    }
}

/// Races a tick and a capture. Afterwards, every checkpoint in the ring must agree with the peer's copy.
fn race_checkpoints(
    case: &'static str,
    n: usize,
    engine: Engine,
    columns: Columns,
    tick: fn(&mut Columns),
) -> Row {
    let mut race = Race::default();
    race.add(
        "precast",
        (engine, VecDeque::new()),
        |(engine, ring)| {
            step(engine);
            ring.truncate(RING - 1);
            ring.push_front(engine.capture().unwrap());
        },
        |(engine, ring)| {
            sum_in_order(ring.iter().map(|&checkpoint| {
                engine.roll_back(checkpoint).unwrap();
                engine_digest(engine)
            }))
        },
    );
    race.add(
        "copy",
        (VecDeque::from(vec![columns.clone(); RING]), columns),
        |(ring, columns)| {
            tick(columns);
            ring.rotate_right(1);
            ring[0].copy_from(columns);
        },
        |(ring, _)| sum_in_order(ring.iter().map(Columns::digest)),
    );
    race.run(case, n, 1, STEPS, ROUNDS).in_microseconds()
}

pub fn checkpoint(n: usize) -> Row {
    let columns = Columns::new(n, MOVERS);
    race_checkpoints("checkpoint-idle", n, idle_engine(n, RING), columns, Columns::idle_tick)
}

pub fn checkpoint_scattered(n: usize) -> Row {
    let props = Arc::new(OnceLock::<Vec<Entity>>::new());
    let known = Arc::clone(&props);
    let game = bodies::game(0).kind::<Prop>(n).system(move |t| {
        let props = known.wait();
        for prop in nudged(t.number, n) {
            t.entities.get_mut::<Position>(props[prop])?.0 += Vec2::ONE;
        }
        Ok(())
    });
    let (engine, handles) = engine(&game, n, 0, RING);
    props.set(handles).unwrap();
    race_checkpoints("checkpoint-scattered", n, engine, Columns::new(n, 0), Columns::scattered_tick)
}

/// Adds a contender whose `tick` returns a hash. The two hashes differ, so what must agree is the state, and how
/// many ticks changed the hash.
fn add_hasher<W: 'static>(
    race: &mut Race<'_>,
    name: &'static str,
    world: W,
    tick: fn(&mut W) -> u64,
    digest: fn(&W) -> u64,
) {
    let mut last = 0;
    let count_changes = move |(world, changes): &mut (W, u64)| {
        let hash = tick(world);
        *changes += u64::from(hash != last);
        last = hash;
    };
    race.add(name, (world, 0), count_changes, move |(world, changes)| digest(world) ^ *changes);
}

pub fn hash(n: usize) -> Row {
    let mut race = Race::default();
    let tick = |engine: &mut Engine| {
        step(engine);
        engine.world().hash()
    };
    add_hasher(&mut race, "precast", idle_engine(n, 0), tick, engine_digest);
    let tick = |columns: &mut Columns| {
        columns.idle_tick();
        columns.hash()
    };
    add_hasher(&mut race, "xxh3", Columns::new(n, MOVERS), tick, Columns::digest);
    race.run("hash-idle", n, 1, STEPS, ROUNDS).in_microseconds()
}
