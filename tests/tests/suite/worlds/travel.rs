//! Travel from one level to the next.

use precast::Missing;
use precast::prelude::*;
use precast_tests::voyage::{self, Hail, Hull, Mark, SAIL, log};

use super::Journal;
use crate::support::TICK;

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
fn an_edit_can_ask_for_travel_to_a_level_that_exists() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    let mut travel_to = |level| engine.edit(|world| Ok(world.travel_to(level))).unwrap();
    assert_eq!([travel_to("reef"), travel_to("atlantis")], [Ok(()), Err(Missing::Level)]);
    engine.advance(&mut dock, &[]).unwrap();
    assert_eq!(engine.world().level().name(), "reef");
}
