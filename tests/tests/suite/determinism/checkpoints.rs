//! Rolling back.

use std::collections::BTreeSet;

use precast::prelude::*;
use precast::{Change, CheckpointError, InstanceId, Missing};
use precast_tests::storm::{self, SIGHT, WRECK, Wave, play};
use precast_tests::things::{self, Number, stone};
use precast_tests::voyage::{self, SAIL};
use proptest::prelude::*;

fn engine(checkpoints: usize) -> Engine {
    storm::engine(Limits::default().checkpoints(checkpoints))
}

fn press(button: usize) -> [Input; 1] {
    [Input::default().button(button, true)]
}

proptest! {
    #![proptest_config(crate::support::seeded(40))]

    #[test]
    fn a_run_after_any_abandoned_future_is_the_uninterrupted_one(seed: u64, before in 0..60u64, wasted in 0..40u64) {
        let mut straight = engine(0);
        let mut rolled = engine(1);
        let expected = play(&mut straight, seed, before + 40, false);
        play(&mut rolled, seed, before, false);
        let checkpoint = rolled.capture().unwrap();
        let hash = rolled.hash();
        play(&mut rolled, !seed, wasted, false);
        rolled.roll_back(checkpoint).unwrap();
        prop_assert_eq!((rolled.hash(), rolled.ticks()), (hash, before));
        prop_assert_eq!(&play(&mut rolled, seed, 40, false), &expected[before as usize..]);
        prop_assert_eq!(rolled.save().unwrap().to_bytes().unwrap(), straight.save().unwrap().to_bytes().unwrap());
    }

    #[test]
    fn any_checkpoint_brings_back_its_handles_whether_or_not_entities_came_and_went(seed: u64) {
        let mut rng = precast::Rng::new(seed);
        let mut kept = Vec::new();
        let mut engine = things::engine(&things::game(200), Limits::default().checkpoints(3));
        let handles = |engine: &Engine| {
            let world = engine.world();
            Vec::from_iter(world.entities().read::<Entity>().into_iter().map(|it| (it, world.handle(it))))
        };
        for number in 0..150 {
            let living = handles(&engine);
            match rng.below(8) {
                0 => _ = engine.edit(|world| world.commands.spawn(stone(number))).unwrap(),
                1 if !living.is_empty() => {
                    let (victim, _) = living[rng.below(living.len() as u32) as usize];
                    engine.edit(|world| Ok(world.commands.despawn(victim))).unwrap();
                }
                2 | 3 if !kept.is_empty() => {
                    let back = rng.below(kept.len().min(4) as u32) as usize;
                    let (checkpoint, hash, expected) = &kept[kept.len() - 1 - back];
                    if engine.roll_back(*checkpoint).is_ok() {
                        prop_assert_eq!((engine.hash(), &handles(&engine)), (*hash, expected));
                    }
                }
                4 => _ = engine.step(&[]).unwrap(),
                _ => kept.push((engine.capture().unwrap(), engine.hash(), living)),
            }
        }
    }

    #[test]
    fn the_feed_keeps_a_host_in_step_through_rollbacks(seed: u64) {
        let mut engine = storm::engine(Limits::default().checkpoints(1).with_feed());
        let mut known = std::collections::BTreeMap::new();
        for round in 0..12 {
            let checkpoint = engine.capture().unwrap();
            for future in [round, 99] {
                engine.roll_back(checkpoint).unwrap();
                play(&mut engine, seed ^ future, 4, false);
                let mut changes = Vec::new();
                engine.changes(|change| changes.push(change));
                for change in changes {
                    match change {
                        Change::Spawned(entity) => prop_assert!(known.insert(entity, engine.world().handle(entity)).is_none()),
                        Change::Despawned(entity) => prop_assert!(known.remove(&entity).is_some()),
                        _ => unreachable!(),
                    }
                }
                let resolved = BTreeSet::from_iter(known.values().map(|&handle| engine.world().resolve(handle).unwrap()));
                prop_assert_eq!(resolved, BTreeSet::from_iter(engine.world().entities().read::<Entity>()));
            }
        }
    }
}

#[test]
fn a_handle_from_an_abandoned_future_resolves_to_nothing() {
    let mut engine = things::engine(&things::game(4), Limits::default().checkpoints(2));
    let spawn = |engine: &mut Engine, number| {
        let entity = engine.edit(|world| world.commands.spawn(stone(number))).unwrap();
        (entity, engine.world().handle(entity))
    };
    let (old, kept) = spawn(&mut engine, 1);
    let checkpoint = engine.capture().unwrap();
    let (abandoned, lost) = spawn(&mut engine, 2);
    engine.edit(|world| Ok(world.commands.despawn(old))).unwrap();
    engine.roll_back(checkpoint).unwrap();

    let (successor, fresh) = spawn(&mut engine, 3);
    let again = engine.capture().unwrap();
    engine.roll_back(again).unwrap();
    let world = engine.world();
    assert_eq!((successor, world.entities().get::<Number>(abandoned)), (abandoned, Ok(&Number(3))));
    assert_eq!(
        [kept, lost, fresh].map(|handle| world.resolve(handle)),
        [Ok(old), Err(Missing::Stale(abandoned)), Ok(successor)]
    );
}

#[test]
fn the_ring_keeps_the_latest_and_a_future_until_it_is_replaced() {
    assert_eq!(engine(0).capture(), Err(CheckpointError::NoRoom));
    let mut engine = engine(3);
    let [first, second, third, fourth] =
        [(); 4].map(|()| (play(&mut engine, 1, 2, false)[1], engine.capture().unwrap()));
    assert_eq!(engine.roll_back(first.1), Err(CheckpointError::Expired));
    for (hash, checkpoint) in [second, fourth, third] {
        engine.roll_back(checkpoint).unwrap();
        assert_eq!(engine.hash(), hash);
    }
    engine.capture().unwrap();
    engine.confirm(third.1).unwrap();
    assert_eq!(
        [fourth, second].map(|old| engine.roll_back(old.1)),
        [Err(CheckpointError::Expired); 2]
    );
    assert_eq!(engine.hash(), third.0);
}

#[test]
fn a_checkpoint_of_another_world_or_revision_is_refused() {
    let mut other = engine(2);
    let mut engine = engine(2);
    let checkpoint = engine.capture().unwrap();
    assert_eq!(other.roll_back(checkpoint), Err(CheckpointError::OtherWorld));

    let placed = InstanceId::numbered(7);
    engine.place(voyage::LEVELS[2], placed, Vec3::NAN, &mut ()).unwrap_err();
    engine.place("reef", placed, Vec3::ZERO, &mut ()).unwrap();
    engine.roll_back(checkpoint).unwrap();
    assert_eq!(engine.world().objects().instance(placed), None);
    let unprepared =
        voyage::LEVELS.into_iter().find(|level| !["cove", "reef"].contains(level)).unwrap();
    engine.place(unprepared, placed, Vec3::ZERO, &mut ()).unwrap();
    assert_eq!(engine.roll_back(checkpoint), Err(CheckpointError::OtherRevision));

    let checkpoint = engine.capture().unwrap();
    engine.reload(voyage::pack(&storm::game(), 5));
    engine.activate(&mut ()).unwrap();
    assert_eq!(engine.roll_back(checkpoint), Err(CheckpointError::OtherWorld));
}

#[test]
fn travel_starts_only_from_a_confirmed_tick() {
    let mut engine = engine(8);
    let before = engine.capture().unwrap();
    let waits = |engine: &mut Engine| {
        engine.advance(&mut (), &press(SAIL)).unwrap();
        engine.maintain(&mut ()).unwrap();
        assert!(
            engine.awaits_confirmation()
                && engine.loading().is_none()
                && engine.step(&[]).unwrap().held
        );
    };
    waits(&mut engine);
    engine.roll_back(before).unwrap();
    assert!(!engine.awaits_confirmation() && !engine.step(&[]).unwrap().held);

    waits(&mut engine);
    let after = engine.capture().unwrap();
    engine.confirm(before).unwrap();
    assert!(engine.awaits_confirmation());
    engine.confirm(after).unwrap();
    assert!(
        engine.activate(&mut ()).unwrap().swapped
            && engine.world().level().name() == voyage::LEVELS[1]
    );
}

#[test]
fn levels_are_prepared_only_while_the_present_is_confirmed() {
    let game = storm::game();
    let mut engine =
        Engine::at_level(&game, voyage::pack(&game, 9), "reef", Limits::default().checkpoints(4))
            .unwrap();
    let before = engine.capture().unwrap();
    let cove = engine.world().revision().find_level("cove").unwrap();
    (0..3).for_each(|_| _ = engine.advance(&mut (), &press(SIGHT)).unwrap());
    assert!(engine.awaits_confirmation() && !engine.world().objects().is_prepared(cove));
    engine.confirm(before).unwrap();
    let now = engine.capture().unwrap();
    engine.confirm(now).unwrap();
    engine.activate(&mut ()).unwrap();
    assert!(!engine.awaits_confirmation() && engine.world().objects().is_prepared(cove));
}

#[test]
fn events_of_rerun_ticks_are_marked_and_their_cues_are_not_played() {
    let mut engine = engine(1);
    let start = engine.capture().unwrap();
    let frame = |engine: &mut Engine, ms| {
        engine.frame(std::time::Duration::from_millis(ms), &[]).unwrap();
        let waves = engine.marked_events::<Wave>().map(|marked| (marked.event.0, marked.is_repeat));
        (Vec::from_iter(waves), engine.cues().count())
    };
    assert_eq!(frame(&mut engine, 34), (vec![(0, false), (1, false)], 1));
    engine.roll_back(start).unwrap();
    assert_eq!(engine.events::<Wave>().count(), 0);
    assert_eq!(frame(&mut engine, 51), (vec![(0, true), (1, true), (2, false)], 0));
}

#[test]
fn a_faulted_world_can_be_rolled_back() {
    let mut twin = engine(0);
    let mut engine = engine(1);
    let start = engine.capture().unwrap();
    engine.step(&press(WRECK)).unwrap_err();
    engine.roll_back(start).unwrap();
    assert_eq!(play(&mut engine, 3, 9, false), play(&mut twin, 3, 9, false));
}

#[test]
fn a_checkpoint_knows_the_tick_count_that_it_goes_back_to() {
    let mut engine = engine(1);
    play(&mut engine, 1, 5, false);
    let checkpoint = engine.capture().unwrap();
    play(&mut engine, 1, 2, false);
    assert_eq!((checkpoint.ticks(), engine.ticks()), (5, 7));
}
