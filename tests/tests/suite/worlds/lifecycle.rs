//! What a world owns, what outlives it, travel and pause.

use std::sync::{Arc, Mutex};
use std::time::Duration;

use precast::prelude::*;
use precast::{Action, Missing, Mode, Notice, Phase, Pool, Revision, TimerId};
use precast_tests::voyage::{
    self, Bell, Bells, Dinghy, HORN, Hail, Hull, Mark, SAIL, Spot, Tow, log,
};
use proptest::prelude::*;

const TICK: Duration = Duration::from_nanos(16_666_667);

/// What systems and listeners have said, in order.
#[derive(Clone, Default)]
struct Journal(Arc<Mutex<Vec<String>>>);

impl Journal {
    fn says(&self, word: &'static str) -> impl Fn(&mut Tick) -> Result<(), Fault> + use<> {
        let journal = self.clone();
        move |t| Ok(journal.0.lock().unwrap().push(format!("{word} {}", t.level.name())))
    }

    fn listen(&self, engine: &mut Engine) -> precast::Subscription {
        let journal = self.clone();
        engine.subscribe(move |notice| {
            let said = match notice {
                Notice::Stage { .. } => return,
                Notice::Opened { level, .. } => format!("opened {level}"),
                Notice::Closed { level, .. } => format!("closed {level}"),
                Notice::Faulted(_) => "faulted".into(),
                other => format!("{other:?}"),
            };
            journal.0.lock().unwrap().push(said);
        })
    }

    fn take(&self) -> String {
        std::mem::take(&mut *self.0.lock().unwrap()).join(", ")
    }
}

fn spot(engine: &Engine, id: &str) -> Vec2 {
    engine.world().entities().get::<Spot>(engine.world().find(id).unwrap()).unwrap().0
}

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
fn the_instance_survives_travel_and_all_that_the_world_owns_is_rebuilt() {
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
fn the_instance_is_hashed_and_cannot_hold_a_reference() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Souvenir(Maybe<Entity>);
    let refusal =
        voyage::game().instance_state(Souvenir(Maybe::NONE)).model().unwrap_err().to_string();
    assert!(refusal.contains("`souvenir` cannot hold an entity"), "{refusal}");

    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
    let before = (engine.hash(), engine.world().hash());
    engine.instance_state_mut().get_mut::<voyage::Log>().arrivals += 1;
    assert!(engine.hash() != before.0 && engine.world().hash() == before.1);
}

#[test]
fn the_hash_sees_each_part_of_a_world() {
    type Change = fn(&mut precast::Edit) -> Result<(), Fault>;
    let changes: [Change; 9] = [
        |_| Ok(()),
        |world| Ok(world.play.set_paused(true)),
        |world| world.play.set_phase(Phase::Ended),
        |world| Ok(world.play.camera.center.y = 1.0),
        |world| Ok(_ = world.timers.after(5, Bell(1))?),
        |world| Ok(_ = world.timers.after(6, Bell(1))?),
        |world| Ok(_ = world.controllers.add_ai()?),
        |world| Ok(world.controllers.release(world.controllers.all()[0].id)?),
        |world| Ok(world.controllers.state_mut::<Bells>(0).unwrap().0 = 0),
    ];
    let hash_after = |change: Change| {
        let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
        engine.edit(change).map(|()| engine.hash()).unwrap()
    };
    assert_eq!(std::collections::BTreeSet::from(changes.map(hash_after)).len(), changes.len());
    let roomy =
        Limits::default().players(2).controllers(99).timers::<Bell>(2).contacts(77).draw_lists(0);
    assert_eq!(voyage::engine(&voyage::game(), roomy).0.hash(), hash_after(changes[0]));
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
fn travel_waits_for_the_end_of_the_frame_and_the_last_request_wins() {
    let journal = Journal::default();
    let game = voyage::game()
        .system(|t| {
            Ok(if t.number == 2 {
                t.travel_to("harbour")?
            })
        })
        .system(|t| {
            Ok(if t.number == 2 {
                t.travel_to("reef")?
            })
        })
        .system(journal.says("ticked"));
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    journal.take();
    let frame = engine.frame(4 * TICK, &[]).unwrap();
    assert_eq!(
        (frame.ticks, frame.discarded.as_millis(), journal.take()),
        (2, 33, "ticked cove, ticked cove".into())
    );
    let picture = engine.draw::<Mark>().unwrap().to_vec();
    assert!(engine.frame(4 * TICK, &[]).unwrap().held);
    assert_eq!(*engine.draw::<Mark>().unwrap(), picture);

    engine.maintain(&mut dock).unwrap();
    assert!(engine.frame(TICK, &[]).unwrap().swapped);
    assert_eq!(
        (engine.world().level().name(), log(&engine), journal.take()),
        ("reef", (2, 1), String::new())
    );
    let places =
        Vec::from_iter(engine.draw::<Mark>().unwrap().iter().map(|mark| mark.1.to_array()));
    assert_eq!(places, [[0.0, 0.0], [0.0, 1.0], [0.0, 2.0], [-3.0, 0.0]]);
}

#[test]
fn a_game_that_plays_while_loading_takes_the_last_request_of_all_a_frames_ticks() {
    let game = voyage::game().play_while_loading().system(|t| match t.number {
        1 => Ok(t.travel_to("reef")?),
        2 => Ok(t.travel_to("harbour")?),
        _ => Ok(()),
    });
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    assert_eq!(engine.frame(4 * TICK, &[]).unwrap().ticks, 4);
    engine.maintain(&mut dock).unwrap();
    let frame = engine.frame(2 * TICK, &[]).unwrap();
    assert_eq!(
        (frame.ticks, frame.held, frame.swapped, engine.world().level().name()),
        (2, false, true, "harbour")
    );
    assert!(engine.worlds().map(|world| world.ticks()).eq([7, 0]));
}

#[test]
fn advance_crosses_levels_by_itself_however_slow_the_assets_are() {
    let play = |delay, limits| {
        let (mut engine, mut dock) = voyage::engine(&voyage::game(), limits);
        dock.delay = delay;
        engine.load("harbour").unwrap();
        let advance = |tick: u32| {
            let frame =
                engine.advance(&mut dock, &[Input::default().button(SAIL, tick % 4 == 1)]).unwrap();
            assert_eq!((frame.ticks, engine.loading()), (1, None));
            (engine.world().level().name().to_owned(), engine.hash())
        };
        Vec::from_iter((0..8).map(advance))
    };
    let quick = play(0, Limits::default());
    assert!(
        quick
            .iter()
            .map(|step| &step.0)
            .eq(["harbour", "reef", "reef", "reef", "reef", "cove", "cove", "cove"])
    );
    assert_eq!(play(50, Limits::default().load_in_background().load_slice(10)), quick);
}

#[test]
fn a_fault_drops_that_ticks_travel_names_the_entity_and_a_restart_mends_it() {
    let game = voyage::game().system(|t| {
        if t.number == 1 {
            t.travel_to("reef")?;
            t.entities.get::<Hull>(t.find("dinghy")?)?;
        }
        Ok(())
    });
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    let journal = Journal::default();
    journal.listen(&mut engine);
    let error = engine.step(&[]).unwrap_err();
    assert!(
        error.to_string().ends_with("failed in tick 1: entity 0v1 has no `hull` (0v1 is `dinghy`)"),
        "{error}"
    );
    assert_eq!((engine.loading(), engine.step(&[])), (None, Err(error)));
    engine.restart();
    assert!(engine.step(&[]).unwrap().held);
    engine.maintain(&mut dock).unwrap();
    assert!(engine.step(&[]).unwrap().swapped && engine.world().fault().is_none());
    assert_eq!(
        (log(&engine), journal.take()),
        ((2, 0), "faulted, closed cove, opened cove, Phase(Playing)".into())
    );
}

#[test]
fn a_fault_in_end_play_does_not_stop_the_next_world() {
    let (mut engine, mut dock) =
        voyage::engine(&voyage::game().end_play(|_| Err(Fault::Game("no"))), Limits::default());
    engine.load("reef").unwrap();
    engine.maintain(&mut dock).unwrap();
    let frame = engine.step(&[]).unwrap();
    assert!(frame.swapped && frame.parting_fault.is_some());
    assert!(engine.events::<Hail>().eq(&[Hail::Arrived]));
    assert_eq!((engine.step(&[]).unwrap().ticks, engine.world().level().name()), (1, "reef"));
}

#[test]
fn a_paused_world_stands_still_but_for_chosen_systems_and_kinds() {
    let game = voyage::game().unpaused::<Dinghy>().event::<usize>(1).unpaused_system(|t| {
        if t.play.is_paused() {
            t.entities
                .query::<(&mut Spot, Option<&mut Tow>)>()
                .for_each(|(_, tow)| tow.unwrap().offset.y += 1.0);
        }
        Ok(t.events.emit(t.entities.read::<&Spot>().count())?)
    });
    let ((mut engine, _), (mut twin, _)) =
        (voyage::engine(&game, Limits::default()), voyage::engine(&game, Limits::default()));
    engine.set_paused(true);
    (0..10).for_each(|_| _ = engine.frame(TICK, &[Input::default().button(SAIL, true)]).unwrap());
    assert_eq!(
        (spot(&engine, "ship-0"), spot(&engine, "dinghy")),
        (Vec2::new(1.0, 0.0), Vec2::new(-2.0, 10.0))
    );
    assert_eq!(
        (engine.world().ticks(), engine.ticks(), engine.world().events::<usize>()),
        (1, 11, &[4][..])
    );
    assert_eq!(
        (engine.world().play().phase(), engine.loading(), engine.draw::<Mark>().unwrap().len()),
        (Phase::Playing, None, 4)
    );

    let dinghy = engine.world().find("dinghy").unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Tow>(dinghy)?.offset.y = 0.0)).unwrap();
    engine.set_paused(false);
    for engine in [&mut engine, &mut twin] {
        (0..5).for_each(|_| _ = engine.step(&[]).unwrap());
    }
    assert_eq!(engine.hash(), twin.hash());
}

#[test]
fn a_paused_world_steps_singly_and_an_ended_match_still_ticks() {
    let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default());
    engine.edit(|world| world.play.set_phase(Phase::Ended)).unwrap();
    engine.step(&[]).unwrap();
    engine.set_paused(true);
    engine.single_step(&[]).unwrap();
    engine.step(&[]).unwrap();
    let world = engine.world();
    assert_eq!(
        (world.ticks(), spot(&engine, "ship-0").x, *world.resources().get::<Bells>()),
        (3, 3.0, Bells(1))
    );
    assert!(world.play().is_paused() && world.play().phase() == Phase::Ended);
}

#[test]
fn a_pawn_has_one_controller_and_loses_it_when_it_despawns() {
    let game = voyage::game().event::<(Entity, bool, f32)>(4).system(|t| {
        t.controllers.steer(|_| Input::default().axis(0, 0.5).button(1, true));
        t.controllers.driven().try_for_each(|(pawn, controls)| {
            Ok(t.events.emit((pawn, controls.pressed(1), controls.axis(0)))?)
        })
    });
    let (mut engine, _) = voyage::engine(&game, Limits::default().controllers(1).players(2));
    let [first, second] = ["ship-0", "ship-1"].map(|id| engine.world().find(id).unwrap());
    let possess = |world: &mut precast::Edit| {
        let player = world.controllers.join(0)?;
        let ai = world.controllers.add_ai()?;
        assert_eq!(world.controllers.add_ai().unwrap_err().pool, Pool::Controllers);
        assert_eq!(world.controllers.join(2).unwrap_err().pool, Pool::Players);
        world.controllers.possess(ai, first)?;
        assert_eq!(world.controllers.get(player)?.pawn, None);
        world.controllers.possess(player, second)?;
        Ok((player, ai))
    };
    let (player, ai) = engine.edit(possess).unwrap();
    for pressed in [true, false] {
        engine.step(&[Input::default().axis(0, -1.0)]).unwrap();
        assert_eq!(
            engine.world().events::<(Entity, bool, f32)>(),
            [(second, false, -1.0), (first, pressed, 0.5)]
        );
    }
    engine.edit(|world| Ok(world.commands.despawn(first))).unwrap();
    let controllers = engine.world().controllers();
    assert_eq!(
        (
            controllers.of(first),
            controllers.get(ai).unwrap().pawn,
            controllers.of(second).unwrap().id
        ),
        (None, None, player)
    );

    let rejoin = |world: &mut precast::Edit| {
        world.controllers.state_mut::<Bells>(0).unwrap().0 = 1;
        assert!(world.controllers.remove(player) && !world.controllers.remove(player));
        assert_eq!(
            (world.controllers.state::<Bells>(0).copied(), world.controllers.release(player)),
            (None, Err(Missing::Controller))
        );
        Ok((world.controllers.join(0)? != player, world.controllers.state::<Bells>(0).copied()))
    };
    assert_eq!(engine.edit(rejoin), Ok((true, Some(Bells(7)))));
}

#[test]
fn bindings_sum_axes_and_keep_a_tap_between_frames() {
    let game = voyage::game()
        .action("turn", Action::Axis(1))
        .action("ring", Action::Button(5))
        .bind("Left", "turn", -1.0)
        .bind("Right", "turn", 1.0)
        .bind("Stick", "turn", 1.0)
        .event::<(f32, bool, bool)>(1)
        .system(|t| {
            Ok(t.events.emit((
                t.input.player(0).axis(1),
                t.input.player(1).pressed(5),
                t.input.player(1).held(5),
            ))?)
        });
    let (mut engine, _) = voyage::engine(&game, Limits::default());
    engine.bindings().bind("Bell", 1, "ring", 1.0).unwrap();
    assert_eq!(
        engine.bindings().bind("Bell", 1, "rung", 1.0).unwrap_err().to_string(),
        "the game has no action `rung`"
    );
    let mut after = |changes: &[(&str, f32)]| {
        changes.iter().for_each(|&(control, value)| engine.bindings().set(control, value));
        engine.step(&[]).map(|_| engine.world().events::<(f32, bool, bool)>()[0]).unwrap()
    };
    assert_eq!(
        after(&[("Right", 1.0), ("Stick", 0.5), ("Bell", 1.0), ("Bell", 0.0)]),
        (1.0, true, true)
    );
    assert_eq!(after(&[("Left", 1.0), ("Unbound", 1.0)]), (0.5, false, false));
    assert_eq!(after(&[("Stick", f32::NAN), ("Right", 0.0)]), (-1.0, false, false));
    engine.bindings().unbind("Left");
    engine.bindings().set("Right", 1.0);
    engine.bindings().release_all();
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().events::<(f32, bool, bool)>(), [(0.0, false, false)]);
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
fn each_system_is_timed_by_the_hosts_clock_and_each_pool_reports_its_use() {
    thread_local!(static NOW: std::cell::Cell<u64> = const { std::cell::Cell::new(0) });
    fn slow(t: &mut Tick) -> Result<(), Fault> {
        Ok(NOW.set(NOW.get() + [5, 9, 2][t.number as usize]))
    }
    let limits = Limits::default().timings_by(|| Duration::from_millis(NOW.get()));
    let (mut engine, _) = voyage::engine(&voyage::game().system(slow), limits);
    engine.frame(2 * TICK, &[]).unwrap();
    let timings = engine.world().timings().iter().map(|timing| {
        (
            timing.name.rsplit("::").next().unwrap(),
            timing.calls,
            [timing.last, timing.worst, timing.total].map(|time| time.as_millis()),
        )
    });
    let idle = |name| (name, 3, [0; 3]);
    assert!(timings.eq([
        idle("timers"),
        idle("sail"),
        idle("hierarchy"),
        idle("collision"),
        ("slow", 3, [2, 9, 16])
    ]));

    engine.draw::<Mark>().unwrap();
    let used = |pool| {
        engine
            .usage()
            .find(|usage| usage.pool == pool)
            .map(|usage| (usage.high_water, usage.capacity))
    };
    let pools = [Pool::Timers("bell"), Pool::Contacts, Pool::DrawItems, Pool::Controllers];
    // There is room for 12 bodies, which can make 66 pairs.
    assert_eq!(pools.map(used), [(1, 64), (2, 66), (4, 13), (0, 7)].map(Some));
}

#[test]
fn a_game_pays_nothing_for_each_entity_for_parts_that_it_does_not_use() {
    use precast_tests::things::{self, Stone};
    let beyond_components = |stones| {
        let memory = things::engine(
            &things::game(0),
            Limits::default().capacity::<Stone>(stones).staging(0),
        )
        .world()
        .memory();
        memory.total() - memory.components
    };
    // A slot, a row's slot number, and three bits.
    assert_eq!(beyond_components(2 * 4096) - beyond_components(4096), 4096 * 12 + 3 * 4096 / 8);
}

proptest! {
    #![proptest_config(crate::seeded(48))]

    #[test]
    fn timers_fire_as_a_sorted_list_would(script in prop::collection::vec((0u8..4, 0u32..9), 1..120)) {
        let (mut engine, _) = voyage::engine(&voyage::game(), Limits::default().threads(1).timers::<Bell>(12));
        // Each is its due tick, its id, its period and its value. The game has set the first.
        let mut model = vec![(3, TimerId::default(), 3, 0)];
        for (value, (action, ticks)) in (1..).zip(script) {
            let now = engine.world().ticks() as u32;
            if action < 2 {
                let set = engine.edit(|world| Ok(if action == 0 { world.timers.after(ticks, Bell(value)) } else { world.timers.every(ticks, Bell(value)) }));
                prop_assert_eq!(set.unwrap().is_ok(), model.len() < 12);
                model.extend(set.unwrap().map(|id| (now + ticks.max(1), id, u32::from(action) * ticks.max(1), value)));
            } else if let Some(&(due, id, _, value)) = model.get(ticks as usize).filter(|timer| action == 2 && timer.3 != 0) {
                prop_assert_eq!(engine.world().timers().remaining::<Bell>(id), Some(due - now));
                prop_assert_eq!(engine.edit(|world| Ok([(); 2].map(|()| world.timers.cancel(id)))), Ok([Some(Bell(value)), None]));
                model.remove(ticks as usize);
            } else {
                engine.step(&[]).unwrap();
                model.sort();
                let due = Vec::from_iter(model.iter().filter(|timer| timer.0 == now + 1).map(|timer| Bell(timer.3)));
                prop_assert_eq!(engine.world().events::<Bell>(), due);
                model.iter_mut().filter(|timer| timer.0 == now + 1).for_each(|timer| timer.0 += timer.2);
                model.retain(|timer| timer.0 > now + 1);
            }
        }
    }
}
