//! Plays siege's `outpost` as player 0, by orders alone and with no heap call.

use precast::prelude::*;
use siege::balance::{Breed, Design};
use siege::buildings::{Stock, has_room};
use siege::map::Map;
use siege::orders::{Plan, Task, Tasks, Train, Verb};
use siege::parts::*;

/// How many of each thing a player aims for.
#[derive(Clone, Copy)]
#[expect(missing_docs, reason = "the names say it all")]
pub struct Ambition {
    pub workers: usize,
    pub towers: usize,
    pub soldiers: usize,
}

/// One who does all that the hints say, and keeps at it.
pub const KEEN: Ambition = Ambition { workers: 12, towers: 24, soldiers: 40 };

/// Gives this tick's orders. It acts twice a second.
pub fn play(engine: &mut Engine, ambition: Ambition) {
    let world = engine.world();
    let Some((keep, _)) = siege::waves::keep(&world.entities(), world.revision()) else { return };
    match engine.ticks() % 30 {
        0 => employ(engine, keep),
        1 => spend(engine, keep, ambition),
        _ => {}
    }
}

/// Sends an idle worker to what is in shorter supply.
fn employ(engine: &mut Engine, keep: Vec2) {
    let order = (|| {
        let entities = engine.world().entities();
        let workers = || entities.read::<(Entity, Items<Tasks>, With<Load>)>().into_iter();
        let (idle, ..) = workers().find(|(_, tasks, ())| tasks.is_empty())?;
        let count = |verb| workers().filter(|it| it.1.iter().any(|task| task.verb == verb)).count();
        let is_wood = 2 * count(Verb::Chop) <= 3 * count(Verb::Dig);
        let deposits =
            entities.read::<(&Place, &Deposit)>().into_iter().filter(|it| it.1.is_wood == is_wood);
        let (place, _) = deposits.min_by_key(|it| it.0.position.distance_squared(keep) as u32)?;
        Some((Task::new(if is_wood { Verb::Chop } else { Verb::Dig }, place.position), idle))
    })();
    order.into_iter().for_each(|(task, worker)| engine.send(0, task, &[worker]).unwrap());
}

fn spend(engine: &mut Engine, keep: Vec2, ambition: Ambition) {
    let [workers, towers, soldiers, halls, sites] = {
        let entities = engine.world().entities();
        [
            entities.read::<OfKind<Worker>>().count(),
            entities.read::<OfKind<Tower>>().count(),
            entities.read::<OfKind<Soldier>>().count(),
            entities.read::<OfKind<Hall>>().count(),
            entities.read::<OfKind<Blueprint>>().count(),
        ]
    };
    let is_time_to_train = engine.ticks() % 180 == 1;
    if is_time_to_train && workers < ambition.workers && towers + sites > 0 {
        train(engine, "worker");
    } else if halls < 2 && towers >= 3 && sites == 0 && soldiers < ambition.soldiers {
        build(engine, keep, "barracks");
    } else if is_time_to_train && halls >= 2 && soldiers < ambition.soldiers {
        train(engine, if soldiers % 3 == 0 { "pikeman" } else { "archer" });
    } else if towers + sites < ambition.towers && sites < 2 {
        build(engine, keep, "tower");
    }
}

fn train(engine: &mut Engine, breed: &str) {
    let breed = engine.world().revision().table::<Breed>().find(breed).unwrap();
    engine.send(0, Train { breed }, &[]).unwrap();
}

/// Plans a building in the first free place of a spiral round the keep, and calls a worker to it.
fn build(engine: &mut Engine, keep: Vec2, design: &str) {
    let orders = (|| {
        let (world, catalog) = (engine.world(), engine.world().revision());
        let (map, design) = (Map::of(world.level()), catalog.table::<Design>().find(design)?);
        let size = catalog[design].size;
        world.resources().get::<Stock>().0.less(catalog[design].cost.get()?)?;
        let spiral =
            (0..500).map(|it| it as f32).map(|it| Vec2::from_angle(2.4 * it) * (3.0 + it / 50.0));
        let mut places = spiral.map(|offset| map.snap(keep + offset, size));
        let at = places.find(|&at| has_room(world.buffers(), map, at, size))?;
        let entities = world.entities();
        let workers = entities.read::<(Entity, &Place, Items<Tasks>, With<Load>)>().into_iter();
        let free = workers.filter(|it| it.2.iter().all(|task| task.verb != Verb::Build));
        let (worker, ..) = free.min_by_key(|it| it.1.position.distance(at) as u32)?;
        Some((Plan { design, from: at, to: at }, worker))
    })();
    if let Some((plan, worker)) = orders {
        engine.send(0, plan, &[]).unwrap();
        engine.send(0, Task::new(Verb::Build, plan.from), &[worker]).unwrap();
    }
}
