//! The swarm game's whole tick on two threads, and the same rules for the peers, tuned in the same ways.
//!
//! The peers work on columns, with the kernels of swarm's `flock.rs`. They spawn the replacements first and despawn
//! in reverse, so that each lands in the row that it replaces and the runs of like particles last.

use std::sync::Mutex;

use bevy_ecs::component::Component;
use precast::glam::Vec2;
use precast::{Bounds, Engine, Limits, Pack, Rng};
use precast_benches::bodies::DT;
use rayon::prelude::*;
use swarm::{Breed, Orbit};

use crate::fairness::{THREADS, wide};
use crate::race::{Race, Row, step};
use crate::worlds::fill;

const CHUNK: usize = 8192;

#[derive(Clone, Copy, Component)]
struct Position(Vec2);

#[derive(Clone, Copy, Component)]
struct Velocity(Vec2);

#[derive(Clone, Copy, Component)]
struct Life(u32);

/// A particle's breed and its attractor, as indices.
#[derive(Clone, Copy, PartialEq, Component)]
struct Seeker(u32, u32);

type Particle = (Position, Velocity, Seeker, Life);
type Columns<'a> = (&'a mut [Position], &'a mut [Velocity], &'a [Seeker], &'a mut [Life]);

#[derive(Clone)]
struct Rules {
    breeds: Vec<Breed>,
    attractors: Vec<(Vec2, Orbit)>,
    bounds: Bounds,
    births: Rng,
    tick: u64,
}

impl Rules {
    /// Moves the attractors, and gives this tick's random numbers.
    fn begin(&mut self) -> Rng {
        for (at, orbit) in &mut self.attractors {
            *at = orbit.center + Vec2::from_angle(orbit.rate * DT).rotate(*at - orbit.center);
        }
        self.tick += 1;
        self.births.fork(self.tick - 1)
    }

    /// Moves and ages a chunk of particles. Calls `died` with the row of each one that ends, and its replacement.
    fn fly(&self, births: &Rng, columns: Columns<'_>, mut died: impl FnMut(usize, Particle)) {
        let (positions, velocities, seekers, lives) = columns;
        let bounds = self.bounds;
        wide(
            #[inline(always)]
            move || {
                let mut start = 0;
                while let Some(&seeker) = seekers.get(start) {
                    let rows = start..start + run_length(&seekers[start..]);
                    let breed = &self.breeds[seeker.0 as usize];
                    let goal = self.attractors[seeker.1 as usize].0;
                    steer(
                        &mut positions[rows.clone()],
                        &mut velocities[rows.clone()],
                        goal,
                        breed,
                        bounds,
                    );
                    age(
                        &mut lives[rows.clone()],
                        #[inline(always)]
                        |row| {
                            let key = swarm::key(positions[start + row].0);
                            let place = goal + births.fork(key).in_disc() * breed.spread;
                            let at = Position(place.clamp(bounds.min, bounds.max));
                            died(
                                start + row,
                                (at, Velocity(Vec2::ZERO), seeker, Life(breed.lifetime)),
                            );
                        },
                    );
                    start = rows.end;
                }
            },
        );
    }
}

#[inline(always)]
fn run_length(seekers: &[Seeker]) -> usize {
    let first = seekers[0];
    let same = |seeker: &Seeker| (seeker.0 == first.0) & (seeker.1 == first.1);
    // Loops, since `take_while` would stay a call to baseline code here.
    let mut whole = 0;
    for block in seekers.as_chunks::<32>().0 {
        if !block.iter().fold(true, |all, it| all & same(it)) {
            break;
        }
        whole += 32;
    }
    while seekers.get(whole).is_some_and(same) {
        whole += 1;
    }
    whole
}

#[inline(always)]
fn steer(
    positions: &mut [Position],
    velocities: &mut [Velocity],
    goal: Vec2,
    breed: &Breed,
    bounds: Bounds,
) {
    let speed = breed.speed;
    let turn = breed.agility * DT;
    for (Position(at), Velocity(by)) in positions.iter_mut().zip(velocities) {
        let way = goal - *at;
        let steered = *by + (way * (speed / (way.length_squared() + 0.01).sqrt()) - *by) * turn;
        let moved = *at + steered * DT;
        *at = moved.clamp(bounds.min, bounds.max);
        *by = Vec2::select(at.cmpeq(moved), steered, -steered);
    }
}

#[inline(always)]
fn age(lives: &mut [Life], mut died: impl FnMut(usize)) {
    for (index, block) in lives.chunks_mut(64).enumerate() {
        let mut ended = 0u64;
        for (row, life) in block.iter_mut().enumerate() {
            life.0 = life.0.saturating_sub(1);
            ended |= u64::from(life.0 == 0) << row;
        }
        while ended != 0 {
            died(64 * index + ended.trailing_zeros() as usize);
            ended &= ended - 1;
        }
    }
}

fn digest(particles: impl Iterator<Item = (Vec2, Vec2, u32)>) -> u64 {
    particles
        .map(|(at, by, life)| {
            Rng::new(swarm::key(at)).fork(swarm::key(by)).fork(life.into()).u64() >> 24
        })
        .sum()
}

/// The rules and the particles of a world that has not ticked.
fn copy_of(engine: &mut Engine) -> (Rules, Vec<Particle>) {
    let births = engine.edit(|world| Ok(world.random.stream(swarm::BIRTHS).clone())).unwrap();
    let world = engine.world();
    let entities = engine.world().entities();
    let (handles, attractors): (Vec<_>, _) = entities
        .read::<(precast::Entity, &swarm::Position, &Orbit)>()
        .into_iter()
        .map(|(entity, at, &orbit)| (entity, (at.0, orbit)))
        .unzip();
    let particles = entities
        .read::<(&swarm::Position, &swarm::Velocity, &swarm::Seeker, &swarm::Life)>()
        .into_iter()
        .map(|(at, by, seeker, life)| {
            let target =
                handles.iter().position(|&handle| handle == seeker.target.entity()).unwrap();
            (
                Position(at.0),
                Velocity(by.0),
                Seeker(seeker.breed.index() as u32, target as u32),
                Life(life.0),
            )
        });
    let breeds = world.revision().table::<Breed>().iter().map(|(_, &breed)| breed).collect();
    (
        Rules { breeds, attractors, bounds: world.level().bounds(), births, tick: 0 },
        particles.collect(),
    )
}

fn add_hecs(race: &mut Race<'_>, (mut rules, particles): (Rules, Vec<Particle>)) {
    let mut world = hecs::World::new();
    let mut deaths = vec![Vec::new(); particles.len().div_ceil(CHUNK)];
    let mut dead = Vec::new();
    world.spawn_batch(particles);
    let step = move |world: &mut hecs::World| {
        let births = rules.begin();
        let table = world.archetypes().find(|table| table.has::<Life>()).unwrap();
        {
            let mut at = table.get::<&mut Position>().unwrap();
            let mut by = table.get::<&mut Velocity>().unwrap();
            let seekers = table.get::<&Seeker>().unwrap();
            let mut lives = table.get::<&mut Life>().unwrap();
            let chunks = (
                at.par_chunks_mut(CHUNK),
                by.par_chunks_mut(CHUNK),
                seekers.par_chunks(CHUNK),
                lives.par_chunks_mut(CHUNK),
            );
            chunks.into_par_iter().zip(table.ids().par_chunks(CHUNK)).zip(&mut deaths).for_each(
                |((columns, ids), deaths)| {
                    deaths.clear();
                    rules.fly(&births, columns, |row, particle| deaths.push((ids[row], particle)));
                },
            );
        }
        #[allow(unsafe_code)]
        // SAFETY: each id is that of a living entity.
        dead.extend(
            deaths.iter().flatten().map(|&(id, _)| unsafe { world.find_entity_from_id(id) }),
        );
        let mut types = hecs::ColumnBatchType::new();
        types.add_bundle::<Particle>();
        let batch = types.into_batch(dead.len() as u32);
        let born = deaths.iter().flatten().map(|death| death.1);
        fill(&batch, born.clone().map(|it| it.0));
        fill(&batch, born.clone().map(|it| it.1));
        fill(&batch, born.clone().map(|it| it.2));
        fill(&batch, born.map(|it| it.3));
        world.spawn_column_batch(batch.build().unwrap());
        dead.drain(..).rev().for_each(|entity| world.despawn(entity).unwrap());
    };
    race.add("hecs", world, step, |world| {
        digest(
            world
                .query_mut::<(&Position, &Velocity, &Life)>()
                .into_iter()
                .map(|(at, by, life)| (at.0, by.0, life.0)),
        )
    });
}

fn add_bevy(race: &mut Race<'_>, (mut rules, particles): (Rules, Vec<Particle>)) {
    use bevy_ecs::prelude::{Entity, World};

    let mut world = World::new();
    let mut deaths = Mutex::new(Vec::new());
    world.spawn_batch(particles);
    let mut query = world.query::<(Entity, &mut Position, &mut Velocity, &Seeker, &mut Life)>();
    let mut all = world.query::<(&Position, &Velocity, &Life)>();
    let step = move |world: &mut World| {
        let births = rules.begin();
        let mut particles = query.query_mut(&mut *world);
        let chunks = particles
            .contiguous_par_iter_mut()
            .unwrap()
            .batching_strategy(bevy_ecs::batching::BatchingStrategy::fixed(8 * CHUNK));
        chunks.for_each(|(entities, mut at, mut by, seekers, mut lives)| {
            let mut own = Vec::with_capacity(entities.len() / 32);
            let columns = (
                at.bypass_change_detection(),
                by.bypass_change_detection(),
                seekers,
                lives.bypass_change_detection(),
            );
            rules.fly(&births, columns, |row, particle| own.push((entities[row], particle)));
            deaths.lock().unwrap().extend(own);
        });
        let deaths = deaths.get_mut().unwrap();
        world.spawn_batch(deaths.iter().map(|death| death.1));
        deaths.drain(..).rev().for_each(|(entity, _)| assert!(world.despawn(entity)));
        world.clear_trackers();
    };
    race.add("bevy", world, step, move |world| {
        digest(all.iter(world).map(|(at, by, life)| (at.0, by.0, life.0)))
    });
}

pub fn run(n: usize) -> Row {
    let pack = precast_benches::compile(precast_benches::SWARM.as_ref(), &swarm::game());
    let mut engine = Engine::new(
        &swarm::game(),
        Pack::from_bytes(pack).unwrap(),
        Limits::default().threads(THREADS),
    )
    .unwrap();
    let mut race = Race::default();
    let start = copy_of(&mut engine);
    assert_eq!(start.1.len(), n);
    race.add("precast", engine, step, |engine| {
        let entities = engine.world().entities();
        digest(
            entities
                .read::<(&swarm::Position, &swarm::Velocity, &swarm::Life)>()
                .into_iter()
                .map(|(at, by, life)| (at.0, by.0, life.0)),
        )
    });
    add_hecs(&mut race, start.clone());
    add_bevy(&mut race, start);
    race.run("swarm", n, 1, 6, 41).in_milliseconds()
}
