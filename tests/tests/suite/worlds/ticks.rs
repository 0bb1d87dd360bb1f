//! The tick, and what the host does between ticks.

use std::time::Duration;

use precast::prelude::*;
use precast::{FrameError, LoadError, Missing, Pool, SmallList, Tagged};
use precast_tests::things::{self, Curse, Ember, Heat, Number, Stone, ember, numbers, stone};
use precast_tests::{Content, workshop};

const TICK: Duration = Duration::from_nanos(16_666_667);
const DICE: Stream = Stream::new("dice");
const CARDS: Stream = Stream::new("cards");

#[derive(Clone, Copy, Debug, PartialEq)]
struct Note(u64);
#[derive(Clone, Copy, Debug, PartialEq)]
struct Echo(u64);

#[derive(Clone, Copy, Record)]
enum Reading {
    Nothing,
    Precise(f64),
}

#[derive(Clone, Copy, Default, Record)]
#[repr(C)]
struct Log(SmallList<Tagged<Reading>, 2>);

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
            let _: () = assert!(t.entities.query::<&Number>().into_iter().eq([&Number(10)]));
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
    let message = "system `suite::engine::a_full_pool_faults_the_world_and_names_its_setting::breed` failed in tick 1: \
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
fn a_press_waits_for_a_tick_and_is_seen_once() {
    let game = things::game(0).event::<Note>(1).system(|t| {
        let idle = t.input.player(0);
        let controls = t.input.player(1);
        assert!(!idle.pressed(3) && controls.axis(0) == 0.0);
        let bits = [controls.pressed(3), controls.held(3), controls.released(3)];
        Ok(t.events.emit(Note(bits.iter().fold(0, |note, &bit| 10 * note + u64::from(bit))))?)
    });
    let mut engine = things::engine(&game, Limits::default().players(2));
    let [up, down] = [false, true]
        .map(|down| [Input::default(), Input::default().button(3, down).axis(0, f32::NAN)]);
    let mut notes = |time, input: &[Input]| {
        engine.frame(time, input).map(|_| engine.world().events::<Note>().to_vec())
    };
    assert_eq!(notes(Duration::ZERO, &down), Ok(vec![]));
    assert_eq!(notes(2 * TICK, &up), Ok(vec![Note(101), Note(0)]));
    assert_eq!(notes(2 * TICK, &down), Ok(vec![Note(110), Note(10)]));
    assert_eq!(
        notes(TICK, &[Input::default(); 3]),
        Err(FrameError::TooManyPlayers { given: 3, capacity: 2 })
    );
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
fn the_hash_sees_every_part_of_the_state() {
    type Change = fn(&mut precast::Edit, Entity) -> Result<(), Fault>;
    let game = things::game(9).resource(Log::default()).stream(DICE);
    let hash_after = |change: Change| {
        let mut engine = things::engine(&game, Limits::default());
        let first = things::fill(&mut engine, 1, 1)[0];
        engine.edit(|world| change(world, first)).unwrap();
        engine.world().hash()
    };
    let changes: [Change; 8] = [
        |_, _| Ok(()),
        |world, first| {
            world.entities.get_mut::<Number>(first).map(|number| number.0 += 1).map_err(Fault::from)
        },
        |world, first| world.commands.add(first, Curse(0)),
        |world, first| world.commands.add(first, Curse(1)),
        |world, first| world.commands.spawn(stone(0)).map(|_| _ = world.commands.despawn(first)),
        |world, _| Ok(_ = world.random.stream(DICE).u64()),
        |world, _| Ok(world.resources.get_mut::<Log>().0.push(Reading::Nothing.into())?),
        |world, _| Ok(world.resources.get_mut::<Log>().0.push(Reading::Precise(0.0).into())?),
    ];
    assert_eq!(std::collections::BTreeSet::from(changes.map(hash_after)).len(), changes.len());
}

#[test]
fn the_hash_ignores_capacities_and_the_bits_of_a_nan() {
    let game = things::game(9).resource(Log::default());
    let hash = |limits, nan: u32| {
        let mut engine = things::engine(&game, limits);
        things::fill(&mut engine, 2, 2);
        let spoil = |world: &mut precast::Edit| {
            world.resources.get_mut::<Log>().0.push(
                Reading::Precise(f64::from_bits(u64::from(nan) << 32 | 0x7ff << 52)).into(),
            )?;
            world.commands.spawn(Ember(Heat(f32::from_bits(nan)), ember(0).1, Number(0)))
        };
        engine.edit(spoil).unwrap();
        engine.world().hash()
    };
    assert_eq!(
        hash(Limits::default(), 0x7fc0_0001),
        hash(Limits::default().capacity::<Stone>(70_000).additions(1), 0xffc0_1234)
    );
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
fn a_failed_load_names_its_cause_and_the_old_world_plays_on() {
    let content = Content::workshop();
    let game = workshop::game();
    content.edit("levels/yard.json", r#""weight": 7"#, r#""weight": 100"#);
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    let before = engine.world().hash();
    engine.load("yard").unwrap();
    assert_eq!(
        engine.maintain(&mut ()).unwrap_err().to_string(),
        "the recipe of `robot` refused entity `solo`: it is too heavy to charge"
    );
    assert!(matches!(engine.load("attic"), Err(LoadError::UnknownLevel(_))));
    assert_eq!((engine.world().hash(), engine.step(&[]).unwrap().ticks), (before, 1));

    let refusal =
        |game: &Game, limits| Engine::new(game, content.pack(), limits).err().unwrap().to_string();
    let small = refusal(&game, Limits::default().capacity::<workshop::Robot>(1));
    assert_eq!(
        small,
        "the level places 2 `robot` entities, and their pool holds 1; raise it with `Limits::capacity`"
    );
    assert!(
        refusal(&game, Limits::default().headroom::<workshop::Crate>(usize::MAX))
            .contains("handles reach")
    );
    assert!(
        refusal(&game, Limits::default().scratch(usize::MAX / 4)).starts_with("could not reserve")
    );
    assert_eq!(
        refusal(&game.populate(|_| Err(Fault::Game("no"))), Limits::default()),
        "could not populate the level: no"
    );
}

#[test]
fn a_recipe_runs_at_spawn_and_a_batch_that_it_refuses_spawns_nothing() {
    use workshop::{Charge, Chassis, Papers, Place, Robot};
    let mut engine =
        Engine::new(&workshop::game(), Content::workshop().pack(), Limits::default()).unwrap();
    let spawn = |world: &mut precast::Edit| {
        let (&place, &chassis, &papers) =
            world.entities.query::<(&Place, &Chassis, &Papers)>().into_iter().next().unwrap();
        let robot = |weight| Robot(place, Chassis { weight, ..chassis }, papers, Charge(0.0));
        assert!(world.commands.spawn_batch([robot(1.0), robot(100.0)]).is_err());
        world.commands.spawn(robot(4.0))
    };
    let spawned = engine.edit(spawn).unwrap();
    assert_eq!(
        (engine.world().living(), engine.world().entities().get::<Charge>(spawned).unwrap().0),
        (4, 8.0)
    );
}

#[test]
fn a_level_loaded_on_several_threads_names_the_first_entity_that_a_recipe_refuses() {
    let robot = |n| {
        serde_json::json!({ "id": format!("r{n:05}"), "kind": "robot", "transform": { "position": [0, 0, 0] },
        "properties": { "model": "cog", "weight": if n >= 8191 { 100 } else { 1 } } })
    };
    let content = Content::workshop();
    content.write(
        "levels/floor.json",
        precast_tests::level("floor", (0..10_000).map(robot).collect()).to_string(),
    );
    let error = Engine::new(&workshop::game(), content.pack(), Limits::default().threads(3)).err();
    assert!(
        matches!(&error, Some(LoadError::Recipe { entity, .. }) if entity == "r08191"),
        "{error:?}"
    );
}
