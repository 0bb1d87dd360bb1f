//! What a capture, a rollback and a hash cost as more of a world is written, and what sparse components take.

use precast::prelude::*;
use precast_benches::bodies::{self, Body, Health, Position, Team, Velocity, shuffled};
use precast_benches::empty_engine;
use precast_benches::measure::{in_child, median, memory, milliseconds, report};

const ENTITIES: usize = 1_000_000;
const ROUNDS: usize = 21;

/// A float beside an integer, which the hash must not take for a NaN.
#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Aim {
    angle: f32,
    target: i32,
}

#[derive(Clone, Copy, Kind)]
struct Turret(Position, Aim, Health, Team);

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Cell(u32);

macro_rules! effects {
    ($($name:ident)*) => {
        $(
            #[derive(Clone, Copy, Component)]
            #[precast(runtime, sparse)]
            #[repr(C)]
            struct $name([u32; 4]);
        )*

        fn with_effects(game: Game) -> Game {
            game$(.component::<$name>())*
        }
    };
}

effects!(E0 E1 E2 E3 E4 E5 E6 E7 E8 E9 E10 E11 E12 E13 E14 E15 E16 E17 E18 E19 E20 E21 E22 E23 E24 E25 E26 E27 E28 E29);

/// Prints a row of times, for an engine in which `write` runs before each. It is given a random 1% of a million numbers.
fn time_readers(name: &str, engine: &mut Engine, write: impl Fn(&mut precast::Edit, &[u32])) {
    let mut times = [const { Vec::new() }; 3];
    for round in 0..ROUNDS {
        let order = shuffled(ENTITIES, round as u64);
        let write = |engine: &mut Engine| {
            let edit = |world: &mut precast::Edit| {
                write(world, &order[..ENTITIES / 100]);
                Ok(())
            };
            engine.edit(edit).unwrap();
        };
        write(engine);
        let (capture, checkpoint) = milliseconds(|| engine.capture().unwrap());
        let (hash, before) = milliseconds(|| engine.hash());
        write(engine);
        let (rollback, ()) = milliseconds(|| engine.roll_back(checkpoint).unwrap());
        assert_eq!(engine.hash(), before);
        times.iter_mut().zip([capture, rollback, hash]).for_each(|(times, time)| times.push(time));
    }
    let [capture, rollback, hash] = times.map(median);
    println!("| {name} | {capture:.3} ms | {rollback:.3} ms | {hash:.3} ms |");
}

fn turrets(target: i32) -> Engine {
    let game = Game::new("turrets").kind::<Turret>(ENTITIES);
    let mut engine = empty_engine(&game, Limits::default().threads(1).checkpoints(8));
    let turret = |n: u32| {
        let (at, _, health, team) = bodies::parts(n);
        Turret(at, Aim { angle: 0.0, target }, health, team)
    };
    let turrets = (0..ENTITIES as u32).map(turret);
    engine.edit(|world| world.commands.spawn_batch(turrets).map(drop)).unwrap();
    engine
}

fn time_buffer() {
    let game = Game::new("map").buffer(Cell(0), |_| 64 * ENTITIES);
    let engine = &mut empty_engine(&game, Limits::default().threads(1).checkpoints(2));
    time_readers("nothing of the buffer", engine, |_, _| {});
    time_readers("10,000 random items of it", engine, |world, chosen| {
        let mut cells = world.buffers.get_mut::<Cell>();
        chosen.iter().for_each(|&at| cells[64 * at as usize].0 += 1);
    });
    time_readers("all of it", engine, |world, _| {
        world.buffers.get_mut::<Cell>()[..].iter_mut().for_each(|cell| cell.0 += 1);
    });
}

fn write_all(world: &mut precast::Edit, _: &[u32]) {
    world.entities.query::<(&mut Position, &mut Aim, &mut Health, &mut Team)>().for_each(
        |(at, aim, health, team)| {
            at.0 += Vec2::ONE;
            aim.angle += 0.1;
            health.0 += 1;
            team.0 += 1;
        },
    );
}

/// The child process. It builds a world in which this many entities have one of the effects, if any is declared.
pub fn child(affected: Option<usize>) {
    let game = Game::new("effects").kind::<Body>(ENTITIES);
    let game = if affected.is_some() { with_effects(game) } else { game };
    let chosen = &shuffled(ENTITIES, 1)[..affected.unwrap_or(0)];
    let before = memory("VmRSS").unwrap_or(0);
    let mut engine = empty_engine(&game, Limits::default().threads(1));
    bodies::spawn(&mut engine, ENTITIES as u32);
    for batch in chosen.chunks(4096) {
        let add = |world: &mut precast::Edit| {
            let by_index = world.entities.by_index();
            world.commands.add_batch(batch.iter().map(|&at| (by_index(at as usize), E0([at; 4]))))
        };
        engine.edit(add).unwrap();
    }
    assert_eq!(engine.world().entities().read::<&Velocity>().count(), ENTITIES);
    let grown = memory("VmRSS").unwrap_or(0) - before;
    // Both figures fit in the digest, in KiB.
    report(|| (), |()| (engine.memory() as u64 >> 10) << 32 | grown >> 10);
}

pub fn run() {
    println!("| written | capture | rollback | hash |\n|---|--:|--:|--:|");
    time_readers("nothing", &mut turrets(0), |_, _| {});
    let mut engine = turrets(0);
    let all = Vec::from_iter(engine.world().entities().read::<Entity>());
    time_readers("a random 1% of one component", &mut engine, |world, chosen| {
        let chosen = chosen.iter().map(|&at| all[at as usize]);
        chosen.for_each(|it| world.entities.get_mut::<Aim>(it).unwrap().angle += 0.1);
    });
    time_readers("everything", &mut turrets(0), write_all);
    time_readers("everything, and each `target` is -1", &mut turrets(-1), write_all);
    time_buffer();
    println!("\n| sparse components | `Engine::memory` | the process grows by |\n|---|--:|--:|");
    for (name, affected) in [
        ("none", "none"),
        ("30, unused", "0"),
        ("30, and a random 1% have one", "10000"),
        ("30, and all have one", "1000000"),
    ] {
        let digest = in_child(&["writes".as_ref(), affected.as_ref()], 1).digest;
        let [reported, grown] = [digest >> 32, digest & 0xffff_ffff].map(|kib| kib as f64 / 1024.0);
        println!("| {name} | {reported:.1} MiB | {grown:.1} MiB |");
    }
}
