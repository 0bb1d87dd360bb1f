//! A world's beginning and end, what it owns, and what outlives it.

use std::ops::ControlFlow::{Break, Continue};
use std::time::Duration;

use precast::prelude::*;
use precast::{Missing, Mode, Phase, Revision};
use precast_tests::things;
use precast_tests::voyage::{self, Bell, Bells, Dinghy, HORN, Spot, Tow, log};

use super::Journal;

#[test]
fn begin_play_ticks_and_end_play_run_in_the_documented_order() {
    let journal = Journal::default();
    let mode = Mode::new("duel")
        .begin_play(journal.says("mode-begins"))
        .system(journal.says("mode"))
        .end_play(journal.says("mode-ends"));
    let game = Game::new("order")
        .mode(mode)
        .begin_play(journal.says("begin-1"))
        .begin_play(journal.says("begin-2"))
        .system(journal.says("system"))
        .end_play(journal.says("end-1"))
        .end_play(journal.says("end-2"));
    let mut pack = game.pack_builder("order").unwrap();
    for id in ["a", "b"] {
        pack.add_level(precast::LevelBuilder::new(id));
    }
    let mut engine =
        Engine::new(&game, Pack::from_bytes(pack.finish().unwrap()).unwrap(), Limits::default())
            .unwrap();
    journal.listen(&mut engine);
    engine.step(&[]).unwrap();
    assert_eq!(journal.take(), "opened a, mode-begins a, begin-1 a, begin-2 a, system a, mode a");
    engine.load("b").unwrap();
    engine.activate(&mut ()).unwrap();
    assert_eq!(
        journal.take(),
        "end-2 a, end-1 a, mode-ends a, closed a, opened b, mode-begins b, begin-1 b, begin-2 b"
    );
    engine.close(&mut ()).unwrap();
    assert_eq!(journal.take(), "end-2 b, end-1 b, mode-ends b, closed b");
}

#[test]
fn the_game_instance_survives_travel_and_all_that_the_world_owns_is_rebuilt() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    let journal = Journal::default();
    let subscription = journal.listen(&mut engine);
    engine.bindings().bind("KeyQ", 0, "sail", 1.0).unwrap();
    engine.hold("cove-sail").unwrap();
    engine.define_cue(HORN, "anchor").unwrap();
    engine.probe("arrivals", |engine| log(engine).0.into());
    let meddle = |world: &mut precast::Edit| {
        world.play.camera.vertical_extent = 99.0;
        world.play.probe("living", |world| world.living() as f64)?;
        world.play.set_phase(Phase::Ended)?;
        world.controllers.state_mut::<Bells>(0).unwrap().0 = 1;
        world.controllers.add_ai()?;
        world.controllers.join(1)?;
        world.commands.despawn(world.find("ship-2")?);
        Ok(world.timers.after(100, Bell(1))?)
    };
    let timer = engine.edit(meddle).unwrap();
    (0..5).for_each(|_| _ = engine.step(&[]).unwrap());
    assert!(engine.probes().eq([("arrivals", 1.0), ("living", 3.0)]));
    assert_eq!(*engine.world().resources().get::<Bells>(), Bells(2));

    engine.bindings().set("KeyQ", 1.0);
    assert!(engine.advance(&mut dock, &[]).unwrap().swapped);
    assert!(engine.cues().map(|(_, id)| dock.key_of(id.unwrap())).eq([Some("anchor")]));
    engine.maintain(&mut dock).unwrap();
    let world = engine.world();
    assert_eq!(
        (world.level().name(), world.living(), world.ticks(), world.time()),
        ("harbour", 4, 0, Duration::ZERO)
    );
    assert_eq!((engine.frames(), engine.ticks(), engine.time().as_millis()), (7, 7, 116));
    assert_eq!(
        (world.play().camera, world.play().phase()),
        (world.level().camera(), Phase::Playing)
    );
    assert_eq!(
        (*world.resources().get::<Bells>(), world.timers().remaining::<Bell>(timer)),
        (Bells(0), None)
    );
    assert_eq!(
        (world.controllers().all().len(), world.controllers().state::<Bells>(0)),
        (1, Some(&Bells(7)))
    );
    assert!(
        world.space().contacts().is_empty() && world.tagged("flagship").eq(world.find("ship-0"))
    );
    assert!(engine.probes().eq([("arrivals", 2.0)]) && dock.keys().contains(&"cove-sail".into()));
    assert_eq!(journal.take(), "Phase(Ended), closed cove, opened harbour, Phase(Playing)");

    engine.unsubscribe(subscription);
    engine.let_go("cove-sail");
    for down in [0.0, 1.0] {
        engine.bindings().set("KeyQ", down);
        engine.advance(&mut dock, &[]).unwrap();
    }
    engine.maintain(&mut dock).unwrap();
    assert_eq!((engine.world().level().name(), journal.take()), ("reef", String::new()));
    assert!(!dock.keys().contains(&"cove-sail".into()));
}

#[test]
fn a_level_chooses_its_mode_and_only_the_mode_sets_the_phase() {
    let game = voyage::game()
        .system(|t| if t.number == 1 { t.play.set_phase(Phase::Ended) } else { Ok(()) });
    let revision = Revision::new(&game, voyage::pack(&game, 9)).unwrap();
    for (level, mode, phase) in
        [("cove", "convoy", Phase::Playing), ("reef", "regatta", Phase::Waiting)]
    {
        let mut engine = Engine::at_level(&game, &revision, level, Limits::default()).unwrap();
        engine.step(&[]).unwrap();
        assert_eq!((engine.world().mode(), engine.world().play().phase()), (Some(mode), phase));
        assert!(
            engine.step(&[]).unwrap_err().to_string().contains("only the game mode sets the phase")
        );
    }
}

#[test]
fn entities_and_ids_find_each_other() {
    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
    let ship = engine.world().find("ship-0").unwrap();
    assert_eq!(
        (engine.world().id_of(ship), engine.world().find("ship-9")),
        (Some("ship-0"), Err(Missing::Id))
    );
    engine.edit(|world| Ok(world.commands.despawn(ship))).unwrap();
    let heir = engine
        .edit(|world| {
            world
                .commands
                .spawn(Dinghy(Spot(Vec2::ZERO), Tow { by: Maybe::NONE, offset: Vec2::ZERO }))
        })
        .unwrap();
    assert_eq!(
        (engine.world().find("ship-0"), engine.world().id_of(heir)),
        (Err(Missing::Stale(ship)), None)
    );
    assert_eq!(engine.world().tagged("flagship").count(), 0);
}

#[test]
fn systems_and_edits_see_the_ids_and_tags_of_living_entities() {
    let game = voyage::game().event::<Entity>(1).system(|t| {
        for flagship in Vec::from_iter(t.tagged("flagship")) {
            assert_eq!(t.id_of(flagship), Some("ship-0"));
            t.events.emit(flagship)?;
        }
        Ok(())
    });
    let (mut engine, _) = voyage::engine(&game, Limits::default());
    let ship = engine.world().find("ship-0").unwrap();
    assert_eq!(engine.world().events::<Entity>(), [ship]);
    let sink = |world: &mut precast::Edit| {
        assert!(world.tagged("flagship").eq([ship]));
        assert_eq!(world.id_of(ship), Some("ship-0"));
        Ok(world.commands.despawn(ship))
    };
    engine.edit(sink).unwrap();
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().events::<Entity>(), []);
    assert_eq!(engine.edit(|world| Ok(world.tagged("flagship").count())), Ok(0));
}

#[test]
fn a_fault_about_an_entity_gives_the_entity_and_its_id() {
    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
    let ship = engine.world().find("ship-1").unwrap();
    for (fault, entity, id) in [
        (Fault::About(ship, "it leaks"), Some(ship), Some("ship-1")),
        (Missing::Component(ship, "tow").into(), Some(ship), Some("ship-1")),
        (Fault::Game("no wind"), None, None),
    ] {
        let named = engine.edit(|_| Err::<(), _>(fault)).unwrap_err();
        assert_eq!((named.fault().entity(), named.id()), (entity, id));
    }
}

#[test]
fn a_modes_own_steps_run_only_in_the_levels_that_choose_it() {
    let start = |level, stones: usize| {
        let quarry = Mode::new("quarry")
            .populate_in_parts(move |world, part| {
                assert_eq!(world.entities.read::<Entity>().count(), part, "each part is committed");
                world.commands.spawn(things::stone(0))?;
                Ok(if part + 1 < stones { Continue(()) } else { Break(()) })
            })
            .invariant(|world| (world.living() > 1).then_some(()).ok_or(Fault::Game("too few")))
            .unpaused_system(|t| Ok(t.resources.get_mut::<Bells>().0 += 1));
        let game = things::game(9).resource(Bells(0)).mode("idle").mode(quarry);
        let mut pack = game.pack_builder("modes").unwrap();
        for mode in ["idle", "quarry"] {
            let mut level = precast::LevelBuilder::new(mode);
            level.mode(mode);
            pack.add_level(level);
        }
        let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
        let mut engine = Engine::at_level(&game, pack, level, Limits::default())
            .map_err(|error| error.to_string())?;
        engine.set_paused(true);
        engine.step(&[]).unwrap();
        Ok::<_, String>((engine.world().living(), engine.world().resources().get::<Bells>().0))
    };
    assert_eq!(start("quarry", 3), Ok((3, 1)));
    assert_eq!(start("idle", 3), Ok((0, 0)));
    assert!(start("quarry", 1).unwrap_err().ends_with("too few"));
}
