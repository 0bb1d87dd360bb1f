//! What systems see during a tick, and what the host sees between ticks.

use std::time::Duration;

use precast::prelude::*;
use precast::{Missing, Pool};
use precast_tests::things::{self, Curse, Number, numbers, stone};

use crate::support::TICK;

const DICE: Stream = Stream::new("dice");

const CARDS: Stream = Stream::new("cards");

#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Note(pub u64);

#[derive(Clone, Copy, Debug, PartialEq)]
struct Echo(u64);

#[test]
fn writes_are_seen_at_once_and_structure_changes_at_commit() {
    let game = things::game(4)
        .system(|t| {
            for (entity, number) in t.entities.query::<(Entity, &mut Number)>() {
                number.0 += 10;
                t.commands.despawn(entity);
            }
            let spawned = t.commands.spawn(stone(1))?;
            assert_eq!(t.entities.get::<Number>(spawned), Err(Missing::Stale(spawned)));
            t.commands.add(spawned, Curse(5))
        })
        .system(|t| {
            assert!(t.entities.query::<&Number>().into_iter().eq([&Number(10)]));
            Ok(())
        });
    let mut engine = things::engine(&game, Limits::default());
    things::fill(&mut engine, 1, 0);
    engine.step(&[]).unwrap();
    assert!(
        engine
            .world()
            .entities()
            .read::<(&Number, &Curse)>()
            .into_iter()
            .eq([(&Number(1), &Curse(5))])
    );
}

#[test]
fn systems_read_this_ticks_events_and_the_host_reads_the_frames() {
    let game = things::game(0)
        .event::<Note>(1)
        .event::<Echo>(1)
        .system(|t| Ok(t.events.emit(Note(t.number))?))
        .system(|t| {
            t.events.read::<Note>().iter().try_for_each(|note| Ok(t.events.emit(Echo(note.0))?))
        });
    let mut engine = things::engine(&game, Limits::default());
    assert_eq!(engine.frame(3 * TICK, &[]).unwrap().ticks, 3);
    assert_eq!(engine.world().events::<Echo>(), [Echo(0), Echo(1), Echo(2)]);
    engine.frame(TICK / 2, &[]).unwrap();
    assert_eq!(engine.world().events::<Echo>(), []);
}

#[test]
fn a_full_pool_faults_the_world_and_names_its_setting() {
    fn breed(t: &mut Tick) -> Result<(), Fault> {
        t.events.emit(Note(t.number))?;
        (0..2).try_for_each(|_| t.commands.spawn(stone(t.number as u32)).map(drop))
    }
    let mut engine =
        things::engine(&things::game(3).event::<Note>(1).system(breed), Limits::default());
    let error = engine.frame(3 * TICK, &[]).unwrap_err();
    let message = "system `suite::worlds::ticks::a_full_pool_faults_the_world_and_names_its_setting::breed` failed in tick 1: \
        the pool of `stone` entities is full at 3; raise it with `Limits::headroom`";
    assert_eq!(error.to_string(), message);
    assert_eq!(
        (numbers(&engine), engine.world().events::<Note>(), engine.world().ticks()),
        (vec![0, 0], &[Note(0)][..], 1)
    );
    assert_eq!(engine.step(&[]), Err(error));
    engine.restart();
    engine.activate(&mut ()).unwrap();
    assert_eq!((engine.step(&[]).unwrap().ticks, engine.world().living()), (1, 2));
}

#[test]
fn scratch_is_zeroed_and_fresh_for_each_system() {
    fn scribble(t: &mut Tick) -> Result<(), Fault> {
        let bytes = t.scratch.slice::<u8>(3)?;
        let words = t.scratch.slice::<u64>(7)?;
        assert_eq!((&*bytes, &*words), (&[0; 3][..], &[0; 7][..]));
        bytes.fill(9);
        words.fill(9);
        assert_eq!(
            [1, usize::MAX].map(|len| t.scratch.slice::<u16>(len).unwrap_err().pool),
            [Pool::Scratch; 2]
        );
        Ok(())
    }
    let mut engine = things::engine(
        &things::game(0).scratch(64).system(scribble).system(scribble),
        Limits::default(),
    );
    engine.step(&[]).unwrap();
    assert_eq!(
        engine.world().usage().find(|usage| usage.pool == Pool::Scratch).unwrap().high_water,
        64
    );
}

#[test]
fn what_a_system_sets_in_its_tick_is_its_own() {
    let slow_motion = |t: &mut Tick| {
        t.dt /= 2.0;
        t.number += 7;
        Ok(())
    };
    let game = things::game(0).system(slow_motion).system(|t| {
        (t.dt == 1.0 / 60.0 && t.number == 0)
            .then_some(())
            .ok_or(Fault::Game("the tick was changed"))
    });
    assert_eq!(things::engine(&game, Limits::default()).step(&[]).err(), None);
}

#[test]
fn streams_are_independent_and_restart_with_the_world() {
    let mut engine = things::engine(&things::game(0).stream(DICE).stream(CARDS), Limits::default());
    let draw = |engine: &mut Engine, stream| {
        engine.edit(|world| Ok(world.random.stream(stream).u64())).unwrap()
    };
    let first = draw(&mut engine, DICE);
    engine.restart();
    engine.activate(&mut ()).unwrap();
    assert_ne!(draw(&mut engine, CARDS), first);
    assert_eq!(draw(&mut engine, DICE), first);
}

#[test]
fn a_handle_does_not_outlive_its_entity_or_its_world() {
    let mut engine = things::engine(&things::game(1), Limits::default());
    let entity = things::fill(&mut engine, 1, 0)[0];
    let old = engine.world().handle(entity);
    engine.restart();
    engine.activate(&mut ()).unwrap();
    assert_eq!(things::fill(&mut engine, 1, 0), [entity]);
    let new = engine.world().handle(entity);
    assert_eq!(
        [old, new].map(|handle| engine.world().resolve(handle)),
        [Err(Missing::OtherWorld), Ok(entity)]
    );
    engine.edit(|world| Ok(world.commands.despawn(entity))).unwrap();
    assert_eq!(engine.world().resolve(new), Err(Missing::Stale(entity)));
}

#[test]
fn a_frame_catches_up_no_further_than_its_limits_and_counts_the_rest() {
    let after_a_second = |ticks, milliseconds| {
        let limits = Limits::default().tick_rate(100);
        let limits = limits.catch_up(ticks, Duration::from_millis(milliseconds));
        let mut engine = things::engine(&things::game(0), limits);
        let frame = engine.frame(Duration::from_secs(1), &[]).unwrap();
        assert_eq!(engine.frame(Duration::ZERO, &[]).unwrap().ticks, 0, "no time is owed");
        (frame.ticks, frame.discarded.as_millis())
    };
    assert_eq!(after_a_second(7, 5000), (7, 930));
    assert_eq!(after_a_second(99, 30), (3, 970));
    assert_eq!(after_a_second(0, 5000), (1, 990), "a frame may always run one tick");
    assert_eq!(after_a_second(100, 1000), (100, 0));
}

#[test]
fn a_spawn_takes_capacity_at_once_and_lives_from_the_commit() {
    let mut engine = things::engine(&things::game(3), Limits::default());
    let spawn = |world: &mut precast::Edit| {
        assert_eq!(world.commands.room::<things::Stone>(), 3);
        let entity = world.commands.spawn(stone(0))?;
        assert_eq!(world.commands.room::<things::Stone>(), 2);
        assert!(!world.entities.contains(entity));
        Ok(entity)
    };
    let entity = engine.edit(spawn).unwrap();
    assert!(engine.world().entities().contains(entity));
    engine.edit(|world| Ok(world.commands.despawn(entity))).unwrap();
    assert!(!engine.world().entities().contains(entity));
}

#[test]
fn a_stream_can_be_reproduced_from_the_levels_seed_or_from_its_state() {
    let mut engine = things::engine(&things::game(0).stream(DICE), Limits::default());
    let mut outside = DICE.seeded(engine.world().level().seed());
    let mut draw = || engine.edit(|world| Ok(world.random.stream(DICE).u64())).unwrap();
    assert_eq!(outside.u64(), draw());
    assert_eq!(precast::Rng::new(outside.state()).u64(), draw());
    assert_eq!(DICE.name(), "dice");
}
