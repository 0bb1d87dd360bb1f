//! Input, its bindings, and the controllers that pass it to entities.

use std::time::Duration;

use precast::prelude::*;
use precast::{Action, FrameError, Missing, Pool};
use precast_tests::things;
use precast_tests::voyage::{self, Bells};

use super::ticks::Note;
use crate::support::TICK;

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
fn a_game_lists_its_actions_in_the_order_that_it_declares_them() {
    let game = Game::new("g").action("turn", Action::Axis(1)).action("ring", Action::Button(5));
    assert_eq!(game.actions(), [("turn", Action::Axis(1)), ("ring", Action::Button(5))]);
}
