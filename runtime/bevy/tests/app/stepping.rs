//! Input, orders, events and faults, in frames that have no tick, one, or several.

use bevy_ecs::prelude::*;
use bevy_input::ButtonState::{self, Pressed, Released};
use bevy_input::keyboard::{Key, KeyCode, KeyboardInput};
use bevy_input::mouse::{MouseButton, MouseButtonInput};
use precast::{Engine, Input, LevelBuilder, Pack};
use precast_bevy::{PrecastAppExt, PrecastInput, PrecastOrder};

use crate::game::{self, Curtain, Doomed, FIRE, Heal, Ticked};
use crate::harness::{Bar, Harness, limits, plugin};

fn input(test: &mut Harness) -> Mut<'_, PrecastInput> {
    test.app.world_mut().resource_mut()
}

fn key(test: &mut Harness, key_code: KeyCode, state: ButtonState) {
    let window = Entity::PLACEHOLDER;
    let logical_key = Key::Dead(None);
    let message = KeyboardInput { key_code, logical_key, state, text: None, repeat: false, window };
    test.app.world_mut().write_message(message);
}

fn heal(test: &mut Harness, by: u32, entities: &[Entity]) {
    let order = PrecastOrder { player: 0, value: Heal(by), entities: entities.to_vec() };
    test.app.world_mut().write_message(order);
}

fn doom(test: &mut Harness) {
    test.edit(|world| Ok(std::mem::replace(world.resources.get_mut(), Doomed(true))));
}

/// For each tick, `P` if it saw the button pressed, `h` if only held, and otherwise a dot.
fn fire(test: &Harness) -> String {
    let letter = |tick: &Ticked| match (tick.fired, tick.holds_fire) {
        (true, _) => 'P',
        (false, true) => 'h',
        (false, false) => '.',
    };
    test.heard().ticks.iter().map(letter).collect()
}

#[test]
fn each_event_is_heard_once_at_any_frame_rate() {
    let mut test = Harness::new();
    test.app.add_precast_event::<Ticked>();
    for ticks in [0.0, 1.0, 0.25, 0.25, 0.25, 0.25, 7.0, 0.0, 0.0, 0.0, 2.5, 0.5, 0.0, 0.0] {
        test.frame(ticks);
    }
    let numbers = test.heard().ticks.iter().map(|tick| tick.number);
    assert_eq!(Vec::from_iter(numbers), Vec::from_iter(0..12));
}

#[test]
fn the_events_of_both_worlds_are_heard_in_a_travel() {
    let mut test = Harness::new();
    test.frame(1.0);
    test.precast().load("second").unwrap();
    test.wait(3.0, |test| test.heard().worlds == 2);
    test.frame(3.0);
    assert_eq!(test.heard().curtains, [Curtain::Up, Curtain::Down, Curtain::Up]);
}

#[test]
fn the_events_of_a_rerun_tick_are_marked() {
    let mut test = Harness::new();
    let start = test.precast().capture().unwrap();
    test.frame(2.0);
    test.precast().roll_back(start).unwrap();
    test.frame(3.0);
    assert_eq!((test.heard().ticks.len(), test.heard().repeats), (5, 2));
}

#[test]
fn a_button_tapped_between_two_ticks_is_seen_once() {
    let mut test = Harness::new();
    input(&mut test).set_button(0, FIRE, true);
    test.frame(0.25);
    input(&mut test).set_button(0, FIRE, false);
    test.frame(0.25);
    test.frame(2.5);
    input(&mut test).set_button(0, FIRE, true);
    input(&mut test).set_axis(0, 1, 0.5);
    test.frame(3.0);
    assert_eq!(fire(&test), "P..Phh");
    assert_eq!(test.heard().ticks[3].axis, 0.5);
}

#[test]
fn only_two_taps_wait_and_the_button_ends_as_it_was_left() {
    let mut test = Harness::new();
    (0..600).for_each(|count| input(&mut test).set_button(0, FIRE, count % 2 == 0));
    test.frame(6.0);
    assert_eq!(fire(&test), "P.P...");
}

#[test]
fn keys_and_mouse_buttons_reach_the_bindings_even_if_tapped_within_a_frame() {
    let mut test = Harness::new();
    key(&mut test, KeyCode::KeyF, Pressed);
    key(&mut test, KeyCode::KeyF, Released);
    test.frame(0.0);
    test.frame(3.0);
    assert_eq!(fire(&test), "P..");

    key(&mut test, KeyCode::SuperLeft, Pressed);
    test.frame(2.0);
    key(&mut test, KeyCode::SuperLeft, Released);
    key(&mut test, KeyCode::SuperLeft, Pressed);
    test.frame(2.0);
    key(&mut test, KeyCode::SuperLeft, Released);
    test.frame(1.0);
    assert_eq!(fire(&test), "P..Ph.P.");

    let click =
        MouseButtonInput { button: MouseButton::Left, state: Pressed, window: Entity::PLACEHOLDER };
    test.app.world_mut().write_message(click);
    test.frame(2.0);
    assert_eq!(fire(&test), "P..Ph.P.Ph");
}

#[test]
fn one_tick_sees_an_order_with_the_entities_that_still_live() {
    let mut test = Harness::new();
    let [kept, lost] = ["rock-0", "rock-1"].map(|id| test.find(id));
    let stranger = test.app.world_mut().spawn_empty().id();
    let listed = [test.mirror_of(lost).unwrap(), stranger, test.mirror_of(kept).unwrap()];
    heal(&mut test, 3, &listed);
    test.edit(|world| Ok(world.commands.despawn(lost)));
    (0..5).for_each(|_| test.frame(0.0));
    test.frame(3.0);
    assert_eq!(Vec::from_iter(test.heard().ticks.iter().map(|tick| tick.orders)), [1, 0, 0]);
    assert_eq!(test.get(kept), Some(Bar(8)));
}

#[test]
fn an_order_waits_for_the_first_world() {
    let mut test = Harness::bare(plugin(), Some(&game::pack(0)));
    heal(&mut test, 1, &[]);
    test.wait(1.0, |test| !test.heard().ticks.is_empty());
    assert_eq!(test.heard().ticks[0].orders, 1);
}

#[test]
fn an_order_outlasts_a_cancelled_load_and_is_refused_after_one_that_succeeds() {
    let mut test = Harness::started(plugin().with_limits(limits().load_slice(16 << 10)), 2);
    let ship = test.find("ship");
    let listed = [test.mirror_of(ship).unwrap()];
    let ticket = test.precast().restart();
    heal(&mut test, 1, &listed);
    test.frame(1.0);
    assert!(test.precast().cancel(ticket));
    test.frame(1.0);
    assert_eq!(test.get(ship), Some(Bar(11)));

    test.precast().restart();
    heal(&mut test, 1, &listed);
    test.wait(1.0, |test| !test.heard().errors.is_empty());
    assert!(test.heard().errors[0].contains("refused: the world is being replaced"));
    assert_eq!(test.get(test.find("ship")), Some(Bar(10)));
}

#[test]
fn an_order_that_is_out_of_range_is_reported() {
    let mut test = Harness::new();
    heal(&mut test, 101, &[]);
    test.frame(2.0);
    assert_eq!(test.heard().errors.len(), 1);
    assert!(test.heard().errors[0].starts_with("an order of player 0 was refused"));
}

#[test]
fn each_fault_is_reported_once() {
    let mut test = Harness::new();
    let faults = |test: &mut Harness| {
        (0..4).for_each(|_| test.frame(2.0));
        test.heard().errors.iter().filter(|error| error.ends_with("doomed")).count()
    };
    doom(&mut test);
    let doomed = test.precast().capture().unwrap();
    assert_eq!(faults(&mut test), 1);
    test.precast().roll_back(doomed).unwrap();
    assert_eq!(faults(&mut test), 2);

    test.replace_pack(&game::pack_of(&game::game(), [LevelBuilder::new("elsewhere")]));
    test.wait(1.0, |test| test.heard().errors.len() == 3);
    assert_eq!(faults(&mut test), 2);
    test.replace_pack(&game::pack(1));
    test.wait(1.0, |test| !test.heard().ticks.is_empty());
    assert_eq!(faults(&mut test), 2);
    doom(&mut test);
    assert_eq!(faults(&mut test), 3);
}

#[test]
fn input_for_too_many_players_is_reported_once_and_the_game_plays_on() {
    let mut test = Harness::started(plugin().with_limits(limits().players(1)), 0);
    input(&mut test).set_axis(1, 0, 1.0);
    test.frame(5.0);
    assert_eq!(test.heard().errors.len(), 1);
    assert!(test.heard().errors[0].contains("`Limits::players`"));
    assert!(test.precast().ticks() >= 5);
}

#[test]
fn the_game_has_the_same_hash_and_save_as_without_the_plugin() {
    let mut test = Harness::new();
    let pack = Pack::from_bytes(game::pack(2)).unwrap();
    let mut alone = Engine::new(&game::game(), pack, limits()).unwrap();
    input(&mut test).set_axis(0, 1, 0.5);
    for _ in 0..10 {
        let ship = test.find("ship");
        let listed = [test.mirror_of(ship).unwrap()];
        heal(&mut test, 2, &listed);
        test.frame(1.0);
        alone.send(0, Heal(2), &[ship]).unwrap();
        alone.step(&[Input::default().axis(1, 0.5)]).unwrap();
        assert_eq!(test.precast().hash(), alone.hash());
    }
    let [with, without] =
        [&**test.precast(), &alone].map(|it| it.save().unwrap().to_bytes().unwrap());
    assert!(*with == *without);
}
