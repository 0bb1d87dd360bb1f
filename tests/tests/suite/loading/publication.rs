//! The moment at which a loaded world replaces the active one.

use precast::prelude::*;
use precast_tests::voyage::{self, HORN, Hail, Hull, SAIL, log};

use crate::support::TICK;

#[test]
fn a_world_that_breaks_an_invariant_is_never_published() {
    fn afloat(world: &precast::World) -> Result<(), Fault> {
        let ship = world.find("ship-1")?;
        if world.level().name() == "reef" {
            Err(Fault::About(ship, "it is aground"))
        } else {
            Ok(())
        }
    }
    let (mut engine, mut dock) =
        voyage::engine(&voyage::game().invariant(afloat), Limits::default());
    engine.load("reef").unwrap();
    let error = engine.maintain(&mut dock).unwrap_err().to_string();
    assert!(error.ends_with("afloat`: entity 2v1: it is aground (2v1 is `ship-1`)"), "{error}");
    assert_eq!(
        (engine.step(&[]).unwrap().ticks, log(&engine), engine.cues().count()),
        (1, (1, 0), 0)
    );
}

#[test]
fn publication_fires_its_effects_once_and_resets_the_clock_and_held_controls() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    let [up, down] = [false, true].map(|down| [Input::default().button(SAIL, down)]);
    assert_eq!(engine.frame(TICK * 19 / 10, &down).unwrap().ticks, 1);
    engine.maintain(&mut dock).unwrap();
    assert_eq!(log(&engine), (1, 0));
    let frame = engine.frame(10 * TICK, &down).unwrap();
    assert_eq!((frame.swapped, frame.ticks, frame.alpha, log(&engine)), (true, 0, 0.0, (2, 1)));
    assert!(engine.events::<Hail>().eq(&[Hail::Leaving, Hail::Arrived]));
    assert_eq!(engine.world().events::<Hail>(), [Hail::Arrived]);
    assert!(
        engine.cues().map(|(cue, id)| (cue, dock.key_of(id.unwrap()))).eq([(HORN, Some("horn"))])
    );

    assert_eq!(engine.frame(TICK / 2, &down).unwrap().ticks, 0);
    assert_eq!((engine.events::<Hail>().count(), engine.cues().count()), (0, 0));
    for (input, travels) in [(down, false), (down, false), (up, false), (down, true)] {
        engine.step(&input).unwrap();
        assert_eq!(engine.loading().is_some(), travels);
    }
}

#[test]
fn a_held_axis_does_nothing_after_a_swap_until_it_has_come_back() {
    let game =
        voyage::game().event::<f32>(1).system(|t| Ok(t.events.emit(t.input.player(0).axis(0))?));
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    for (values, seen) in [
        ([0.9, 0.3, 0.1, 0.9], [0.0, 0.0, 0.1, 0.9]),
        ([1.0, -1.0, 1.0, 1.0], [0.0, -1.0, 1.0, 1.0]),
    ] {
        engine.step(&[Input::default().axis(0, 1.0)]).unwrap();
        engine.restart();
        engine.activate(&mut dock).unwrap();
        let step = |value| {
            engine
                .step(&[Input::default().axis(0, value)])
                .map(|_| engine.world().events::<f32>()[0])
        };
        assert_eq!(values.map(step), seen.map(Ok));
    }
}

#[test]
fn a_restart_is_the_level_as_it_first_was_and_instances_share_no_state() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    let play = |engine: &mut Engine| {
        (0..20).map(|_| engine.step(&[]).map(|_| engine.world().hash()).unwrap()).last()
    };
    let first = play(&mut engine);
    let hulls =
        Vec::from_iter(engine.world().entities().read::<&Hull>().into_iter().map(|hull| hull.0));
    assert!(
        hulls.iter().any(|&hull| hull != hulls[0]) && hulls.iter().all(|&hull| hull < 100),
        "{hulls:?}"
    );
    assert_eq!(
        engine.world().revision().table::<voyage::Class>().iter().next().unwrap().1.hull,
        100
    );
    engine.restart();
    engine.advance(&mut dock, &[]).unwrap();
    assert_eq!(play(&mut engine), first);
}
