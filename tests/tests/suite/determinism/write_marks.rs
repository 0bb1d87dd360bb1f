//! All that is derived from write marks agrees with full copies, over seeded random play.

use std::collections::{BTreeMap, VecDeque};
use std::sync::LazyLock;

use precast::prelude::*;
use precast::{Checkpoint, Revision, Rng};
use precast_core::storage::Previous;
use precast_tests::scribble::{self, Cargo, Chosen, Crest, Ledger, Tally};
use precast_tests::things::{Bytes, Curse, Heat, Number};
use precast_tests::voyage::{Spot, Tow};

static CONTENT: LazyLock<(Game, Revision)> = LazyLock::new(|| {
    let game = scribble::game();
    let revision = Revision::new(&game, scribble::content().pack()).unwrap();
    (game, revision)
});

/// Every entity in order, then each component's bytes by entity.
fn full_copy(engine: &Engine) -> (Vec<Entity>, Vec<u8>) {
    fn add<T: Component>(engine: &Engine, copy: &mut Vec<u8>) {
        for (entity, value) in engine.world().entities().read::<(Entity, &T)>() {
            copy.extend(entity.index().to_le_bytes());
            copy.extend(precast_core::schema::plain::bytes_of(value));
        }
    }
    let mut copy = Vec::new();
    let dense = [add::<Spot>, add::<Tow>, add::<Number>, add::<Bytes>, add::<Heat>, add::<Ledger>];
    let sparse = [add::<Curse>, add::<Crest>, add::<Chosen>, add::<Cargo>];
    dense.iter().chain(&sparse).for_each(|add| add(engine, &mut copy));
    (Vec::from_iter(engine.world().entities().read::<Entity>()), copy)
}

/// The hash of a new world with the same state, which has no digest from before.
fn full_hash(engine: &Engine) -> u64 {
    let limits = Limits::default().threads(1);
    let resumed = Engine::resume(&CONTENT.0, &CONTENT.1, &engine.save().unwrap(), limits);
    resumed.unwrap().finish(&mut ()).unwrap().hash()
}

fn spots(engine: &Engine) -> BTreeMap<Entity, Spot> {
    let entities = engine.world().entities();
    entities.read::<(Entity, &Spot)>().into_iter().map(|(entity, spot)| (entity, *spot)).collect()
}

/// Runs a tick, and checks the previous values and the children's places.
fn tick(engine: &mut Engine, input: Input) {
    let before = spots(engine);
    engine.step(&[input]).unwrap();
    let entities = engine.world().entities();
    let mut snapped = 0;
    for (entity, previous) in entities.read::<(Entity, Previous<Spot>)>() {
        assert!(previous.is_none_or(|it| before.get(&entity) == Some(it)), "{entity:?}");
        snapped += usize::from(previous.is_none() && before.contains_key(&entity));
    }
    // A tick snaps at most 240, and their children.
    assert!(snapped <= 240 + 300, "{snapped}");
    for (spot, tow) in entities.read::<(&Spot, &Tow)>() {
        let parent = tow.by.get().map(|parent| entities.get::<Spot>(parent).unwrap());
        assert!(parent.is_none_or(|parent| parent.0 + tow.offset == spot.0));
    }
}

struct Kept {
    checkpoint: Checkpoint,
    copy: (Vec<Entity>, Vec<u8>),
    /// The input of the tick that followed, and the copy after it, which shows the handles that spawns get.
    next: (Input, (Vec<Entity>, Vec<u8>)),
}

/// Plays at random, with captures, rollbacks both ways, faults and hashes. Returns the hashes and the ways that it wrote.
fn play(seed: u64, checkpoints: usize, threads: usize) -> (Vec<u64>, Tally) {
    let limits = Limits::default().checkpoints(checkpoints).threads(threads).with_feed();
    let mut engine = Engine::at_level(&CONTENT.0, &CONTENT.1, "main", limits).unwrap();
    let mut rng = Rng::new(seed);
    let mut kept = VecDeque::<Kept>::new();
    let mut past = 0;
    let mut hashes = Vec::new();
    let mut ways = Tally([0; _]);
    let mut mirror = BTreeMap::new();
    for _ in 0..70 {
        let input = Input::default().axis(0, rng.f32());
        match rng.below(10) {
            0..4 if checkpoints > 0 => {
                kept.truncate(past);
                kept.drain(..kept.len().saturating_sub(checkpoints - 1));
                let checkpoint = engine.capture().unwrap();
                let copy = full_copy(&engine);
                tick(&mut engine, input);
                kept.push_back(Kept { checkpoint, copy, next: (input, full_copy(&engine)) });
                past = kept.len();
            }
            4..6 if !kept.is_empty() => {
                if rng.chance(0.3) {
                    engine.step(&[input.button(0, true)]).unwrap_err();
                }
                past = 1 + rng.below(kept.len() as u32) as usize;
                let Kept { checkpoint, copy, next } = &kept[past - 1];
                engine.roll_back(*checkpoint).unwrap();
                assert!(full_copy(&engine) == *copy, "seed {seed}: the rollback differs");
                if rng.chance(0.5) {
                    let (input, copy) = next;
                    tick(&mut engine, *input);
                    assert!(full_copy(&engine) == *copy, "seed {seed}: the rerun differs");
                }
            }
            _ => tick(&mut engine, input),
        }
        if rng.chance(0.5) {
            hashes.push(engine.hash());
        }
        if rng.chance(0.08) {
            assert_eq!(engine.hash(), full_hash(&engine), "seed {seed}");
        }
        if rng.chance(0.3) {
            engine.changes(|change| match change {
                precast::Change::Spawned(it) => assert_eq!(mirror.insert(it.index(), it), None),
                precast::Change::Despawned(it) => assert_eq!(mirror.remove(&it.index()), Some(it)),
                _ => unreachable!(),
            });
            let world = engine.world();
            assert!(
                mirror.len() == world.living()
                    && mirror.values().all(|&it| world.entities().contains(it))
            );
        }
        let now = engine.world().resources().get::<Tally>().0;
        ways.0 = std::array::from_fn(|way| ways.0[way].max(now[way]));
    }
    assert_eq!(engine.hash(), full_hash(&engine), "seed {seed}");
    (hashes, ways)
}

#[test]
fn checkpoints_hashes_previous_values_and_children_agree_with_full_copies() {
    let seeds = std::env::var("MARK_SEEDS").map_or(5, |seeds| seeds.parse().unwrap());
    let mut ways = Tally([0; _]);
    for seed in 0..seeds {
        let (_, met) = play(seed, [1, 2, 3, 8, 0][seed as usize % 5], 3);
        ways.0 = std::array::from_fn(|way| ways.0[way] + met.0[way]);
    }
    assert!(ways.0.iter().all(|&count| count >= 5), "{:?}", ways.0);
}

#[test]
fn random_writes_give_the_same_hashes_on_any_threads() {
    assert_eq!(play(99, 4, 1).0, play(99, 4, 4).0);
}
