//! A sparse component takes memory where it is used.

use precast::Rng;
use precast::prelude::*;
use precast_tests::things::{self, Curse, Stone};

const STONES: usize = 200_000;

fn engine(game: &Game) -> (Engine, Vec<Entity>) {
    let mut engine = things::engine(game, Limits::default().threads(1).additions(STONES));
    let stones = things::fill(&mut engine, STONES as u32, 0);
    (engine, stones)
}

fn cursing() -> Game {
    Game::new("things").kind::<Stone>(STONES).kind::<things::Ember>(0).component::<Curse>()
}

fn curse(engine: &mut Engine, stones: &[Entity]) {
    let curses = stones.iter().map(|&stone| (stone, Curse(stone.index() as u64)));
    engine.edit(|world| world.commands.add_batch(curses)).unwrap();
}

#[test]
fn one_that_is_unused_takes_next_to_nothing() {
    let without =
        engine(&Game::new("things").kind::<Stone>(STONES).kind::<things::Ember>(0)).0.memory();
    assert!(engine(&cursing()).0.memory() - without < STONES / 50);
}

#[test]
fn one_that_wanders_from_entity_to_entity_reuses_its_memory() {
    const CURSED: usize = 200;
    let (mut engine, stones) = engine(&cursing());
    let before = engine.world().memory().components;
    let mut rng = Rng::new(1);
    for _ in 0..100 {
        let mut chosen = Vec::from_iter((0..CURSED).filter_map(|_| rng.pick(&stones).copied()));
        chosen.sort();
        chosen.dedup();
        curse(&mut engine, &chosen);
        let entities = engine.world().entities();
        let found =
            entities.read::<(Entity, &Curse)>().into_iter().map(|(it, curse)| (it, curse.0));
        assert!(found.eq(chosen.iter().map(|&it| (it, it.index() as u64))));
        engine.edit(|world| Ok(world.commands.remove_batch::<Curse>(chosen))).unwrap();
    }
    // Twice the blocks that were ever needed, of 128 bytes each, and rounding.
    let taken = engine.world().memory().components - before;
    assert!((CURSED * 8..=2 * CURSED * 128 + 8192).contains(&taken), "{taken}");
}

#[test]
fn every_entity_can_have_one_for_what_a_column_would_take() {
    let (mut engine, stones) = engine(&cursing());
    let before = engine.world().memory().components;
    curse(&mut engine, &stones);
    let entities = engine.world().entities();
    assert!(stones.iter().all(|&it| entities.get(it) == Ok(&Curse(it.index() as u64))));
    assert!((engine.world().memory().components - before).abs_diff(STONES * 8) < 4096);
}

#[test]
fn a_memory_limit_leaves_room_for_every_entity_to_have_one() {
    let (mut full, stones) = engine(&cursing());
    let unused = full.memory();
    curse(&mut full, &stones);
    let limits = |bytes| Limits::default().threads(1).additions(STONES).memory(bytes);
    let pack = || precast_tests::Content::of(&cursing(), serde_json::json!([])).pack();
    assert!(Engine::new(&cursing(), pack(), limits(full.memory() - 1)).is_err());
    assert!(
        unused < full.memory()
            && Engine::new(&cursing(), pack(), limits(full.memory() * 11 / 10)).is_ok()
    );
}
