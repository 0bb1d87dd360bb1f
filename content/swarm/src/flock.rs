//! The rules of particles and attractors.

use std::ops::ControlFlow;

use precast::prelude::*;
use precast::{Bounds, Edit};

use crate::data::{Breed, Burst, Life, Orbit, Particle, Position, Seeker, Velocity, key};

/// The random stream that places new particles and boxes.
pub const BIRTHS: Stream = Stream::new("births");

/// Fills the level from its emitters, in parts, so that the last world can play on meanwhile.
pub fn emit(world: &mut Edit, part: usize) -> Result<ControlFlow<()>, Fault> {
    const PART: usize = 16_384;
    let rng = world.random.stream(BIRTHS);
    let bounds = world.level.bounds();
    let wanted = part * PART..(part + 1) * PART;
    let mut first = 0;
    for (center, burst) in world.entities.read::<(&Position, &Burst)>() {
        let seeker = Seeker { breed: burst.breed, target: burst.target };
        let end = first + burst.count as usize;
        world.commands.spawn_batch((first.max(wanted.start)..end.min(wanted.end)).map(|_| {
            Particle {
                position: Position(
                    (center.0 + rng.in_disc() * burst.radius).clamp(bounds.min, bounds.max),
                ),
                velocity: Velocity(Vec2::ZERO),
                seeker,
                life: Life(0),
            }
        }))?;
        first = end;
    }
    Ok(if first > wanted.end { ControlFlow::Continue(()) } else { ControlFlow::Break(()) })
}

/// Moves each attractor round its circle.
pub fn orbit(t: &mut Tick) -> Result<(), Fault> {
    for (position, orbit) in t.entities.query::<(&mut Position, &Orbit)>() {
        position.0 =
            orbit.center + Vec2::from_angle(orbit.rate * t.dt).rotate(position.0 - orbit.center);
    }
    Ok(())
}

/// Steers, moves and ages every particle in one pass, and replaces those that die.
pub fn fly(t: &mut Tick) -> Result<(), Fault> {
    let dt = t.dt;
    let bounds = t.level.bounds();
    let breeds = t.catalog.table::<Breed>();
    let births = t.random.stream(BIRTHS).fork(t.number);
    let (particles, others) =
        t.entities.split::<(Entity, &mut Position, &mut Velocity, &Seeker, &mut Life)>();
    let attractors = others.lookup::<Position>();
    particles.par_slices_with(
        &mut t.commands,
        &mut t.events,
        #[inline(always)]
        move |(handles, positions, velocities, seekers, lives), out| {
            // Neighbours mostly share a breed and a target, so those are looked up once for each run.
            let mut start = 0;
            while let Some(&seeker) = seekers.get(start) {
                let rows = start..start + run_length(&seekers[start..]);
                let breed = &breeds[seeker.breed];
                let goal = attractors.get(seeker.target.entity()).map_or(Vec2::ZERO, |at| at.0);
                steer(
                    &mut positions[rows.clone()],
                    &mut velocities[rows.clone()],
                    goal,
                    breed,
                    bounds,
                    dt,
                );
                age(&mut lives[rows.clone()], |row| {
                    let Position(last) = positions[start + row];
                    let place = goal + births.fork(key(last)).in_disc() * breed.spread;
                    let position = Position(place.clamp(bounds.min, bounds.max));
                    out.despawn_at(handles, start + row);
                    out.spawn(Particle {
                        position,
                        velocity: Velocity(Vec2::ZERO),
                        seeker,
                        life: Life(breed.lifetime),
                    });
                });
                start = rows.end;
            }
        },
    )
}

/// How many seekers in a row equal the first. Whole blocks are compared without branches, which the compiler
/// vectorises.
#[inline(always)]
fn run_length(seekers: &[Seeker]) -> usize {
    let first = seekers[0];
    let same = |seeker: &Seeker| (seeker.breed == first.breed) & (seeker.target == first.target);
    let blocks = seekers
        .as_chunks::<32>()
        .0
        .iter()
        .take_while(|block| block.iter().fold(true, |all, seeker| all & same(seeker)));
    let whole = 32 * blocks.count();
    whole + seekers[whole..].iter().take_while(|seeker| same(seeker)).count()
}

/// Turns a run of particles toward their goal, moves them, and bounces them off the bounds.
#[inline(always)]
fn steer(
    positions: &mut [Position],
    velocities: &mut [Velocity],
    goal: Vec2,
    breed: &Breed,
    bounds: Bounds,
    dt: f32,
) {
    let speed = breed.speed;
    let turn = breed.agility * dt;
    for (Position(position), Velocity(velocity)) in positions.iter_mut().zip(velocities) {
        let to_goal = goal - *position;
        // The constant keeps a particle that sits on its goal from dividing by zero. Std's square
        // root is exact on every platform, and unlike glam's portable one it vectorises.
        let wanted = to_goal * (speed / (to_goal.length_squared() + 0.01).sqrt());
        let steered = *velocity + (wanted - *velocity) * turn;
        let moved = *position + steered * dt;
        *position = moved.clamp(bounds.min, bounds.max);
        *velocity = Vec2::select(position.cmpeq(moved), steered, -steered);
    }
}

/// Takes a tick from each life, and calls `died` with the row of each that ends.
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
