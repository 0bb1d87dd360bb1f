//! What collision and neighbours cost: the usual tick and the worst, memory, rollback, and many placed rooms.

use precast::prelude::*;
use precast::{Collider, Collision, Edit, InstanceId, LevelBuilder};
use precast_benches::boxes::{self, Crate, Drifting};
use precast_benches::measure::{median, milliseconds};
use precast_benches::{armies, crowds, empty_engine};

use crate::ticks::{Spread, spread};

const BODIES: usize = 100_000;

fn crates(boxes: Vec<Drifting>) -> Game {
    Game::new("crates").kind::<Crate>(boxes.len()).populate(move |world| {
        world.commands.spawn_batch(boxes.iter().copied().map(Crate)).map(drop)
    })
}

fn rect(it: &Drifting) -> Collider {
    Collider::rect(it.center, it.half_extent)
}

/// In each tick a few hundred crates start to move and as many stop. Every 200 ticks, all move for three.
fn waves(limits: Limits) -> Engine {
    let game = crates(boxes::even(BODIES)).system(|t| {
        let tick = t.number;
        if tick % 200 >= 197 {
            t.entities.query::<&mut Drifting>().par_for_each(move |it| it.advance(tick));
            return Ok(());
        }
        for at in (0..2000).map(|n| (tick as usize * 200 + n) * 7919 % BODIES) {
            let entity = t.entities.by_index()(at);
            t.entities.get_mut::<Drifting>(entity)?.advance(tick);
        }
        Ok(())
    });
    empty_engine(&game.collision(Collision::default().bodies::<&Drifting>(rect)), limits)
}

/// Moving crates on one spot, none of which can meet another.
fn stack(limits: Limits) -> Engine {
    let it = Drifting { center: Vec2::ZERO, half_extent: Vec2::ONE, step: Vec2::X };
    let game = crates(vec![it; 10_000]).system(|t| {
        let tick = t.number;
        t.entities.query::<&mut Drifting>().for_each(move |it| it.advance(tick));
        Ok(())
    });
    let collision = Collision::default().bodies::<&Drifting>(|it| rect(it).on(2).meets(1));
    empty_engine(&game.collision(collision), limits)
}

fn print_ticks(name: &str, start: impl Fn(Limits) -> Engine) {
    let Spread { median: usual, worst, repeatable } = spread(600, |limits| {
        let mut engine = start(limits);
        // The first ticks sort every body and plant the tree. They have a column of their own.
        (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
        engine
    });
    let first = |_| {
        let mut engine = start(Limits::default());
        [(); 2]
            .map(|()| milliseconds(|| _ = engine.step(&[]).unwrap()).0)
            .into_iter()
            .fold(0.0, f64::max)
    };
    let first = median((0..5).map(first).collect());
    let mut engine = start(Limits::default().checkpoints(8));
    let rollback = |_| {
        let checkpoint = engine.capture().unwrap();
        (0..4).for_each(|_| _ = engine.step(&[]).unwrap());
        let (time, ()) = milliseconds(|| engine.roll_back(checkpoint).unwrap());
        (0..4).for_each(|_| _ = engine.step(&[]).unwrap());
        time
    };
    let rollback = median((0..41).map(rollback).collect());
    println!(
        "| {name} | {first:.2} ms | {usual:.3} ms | {repeatable:.2} ms | {worst:.2} ms | {rollback:.3} ms |"
    );
}

fn print_memory() {
    let game = || crates(boxes::even(BODIES));
    let bytes = |game: Game| {
        let mut engine = empty_engine(&game, Limits::default());
        (0..3).for_each(|_| _ = engine.step(&[]).unwrap());
        engine.memory()
    };
    let none = bytes(game());
    let bodies = bytes(game().collision(Collision::default().bodies::<&Drifting>(rect)));
    let points = bytes(game().neighbours::<&Drifting, _>(|it| it.center));
    println!("\n| a body, with one contact | a neighbour |\n|--:|--:|");
    println!("| {} B | {} B |", (bodies - none) / BODIES, (points - none) / BODIES);
}

/// A level can be placed at an offset only in a game that has a transform.
#[derive(Clone, Copy, Component)]
#[precast(transform)]
#[repr(C)]
struct Place(Vec2);

/// Each room has a wall, and a crate that slides beside it.
fn print_rooms(count: usize) {
    let corner = |n: usize| Vec2::new((n % 100) as f32, (n / 100) as f32) * 10.0;
    let inside = |n| Drifting { center: corner(n), half_extent: Vec2::splat(0.4), step: Vec2::X };
    let game = crates((0..count).map(inside).collect())
        .component::<Place>()
        .instances(count)
        .prefab("room")
        .system(|t| {
            for (own, it) in t.entities.query::<(Entity, &mut Drifting)>() {
                it.center = t.space.slide(rect(it), it.step * t.dt, own).center;
            }
            Ok(())
        })
        .collision(Collision::default().bodies::<&Drifting>(rect));
    let mut pack = game.pack_builder("rooms").unwrap();
    let mut room = LevelBuilder::new("room");
    room.static_box("wall", Vec2::X * 2.0, Vec2::splat(0.5));
    pack.add_level(LevelBuilder::new("main"));
    pack.add_level(room);
    let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
    let mut engine = Engine::at_level(&game, pack, "main", Limits::default().threads(1)).unwrap();
    let room = engine.world().revision().find_level("room").unwrap();
    let id = |n: usize| InstanceId::numbered(n as u64 + 1);
    let mut times = [const { Vec::new() }; 3];
    for _ in 0..5 {
        let place =
            |world: &mut Edit, n| Ok(_ = world.commands.place(room, id(n), corner(n).extend(0.0))?);
        let (placing, ()) =
            milliseconds(|| (0..count).for_each(|n| engine.edit(|world| place(world, n)).unwrap()));
        let (tick, _) = milliseconds(|| engine.step(&[]).unwrap());
        let (removing, ()) =
            milliseconds(|| (0..count).for_each(|n| assert!(engine.remove_instance(id(n)))));
        times.iter_mut().zip([placing, tick, removing]).for_each(|(times, time)| times.push(time));
    }
    let [place, tick, remove] = times.map(|times| median(times) * 1e6 / count as f64);
    println!("| {count} | {place:.0} ns | {tick:.0} ns | {remove:.0} ns |");
}

pub fn run() {
    println!("| world | first two ticks | median tick | worst in every run | worst | rollback |");
    println!("|---|--:|--:|--:|--:|--:|");
    print_ticks("`broad-phase`", |limits| boxes::engine(boxes::even(BODIES), limits));
    print_ticks("`still-bodies`", |limits| {
        crowds::engine(crowds::among_still(BODIES, 2000), limits)
    });
    print_ticks("`bullets`", |limits| crowds::engine(crowds::bullets(20_000), limits));
    print_ticks("`nearest`", |limits| armies::engine(armies::units(20_000), limits));
    print_ticks("waves", waves);
    print_ticks("stack", stack);
    print_memory();
    println!("\n| rooms | placing one | a tick, for each | removing one |\n|--:|--:|--:|--:|");
    [200, 2000, 20_000].into_iter().for_each(print_rooms);
}
