//! Arena's rules.

use arena::controls::{ATTACK, CONFIRM, MOVE_X, MOVE_Y, PAUSE};
use arena::{Choice, Fighter, Figure, Look, Score, Transform};
use precast::Phase;
use precast::prelude::*;
use precast_tests::{ARENA, Content};
use serde_json::{Value, json};

fn entity(id: &str, kind: &str, at: [f32; 2], properties: Value) -> Value {
    json!({ "id": id, "kind": kind, "transform": { "position": at, "rotation": 0, "scale": [1, 1] }, "properties": properties })
}

fn enemy(id: &str, at: [f32; 2], health: u32) -> Value {
    entity(
        id,
        "enemy",
        at,
        json!({ "speed": 2, "health": health, "sprite": "guard", "target": "hero" }),
    )
}

/// A room from -9 to 9 with a wall above the middle, and a player of speed 6 and health 3 at the origin.
fn room(others: &[Value]) -> Engine {
    let game = arena::game();
    let hero =
        entity("hero", "player", [0.0; 2], json!({ "speed": 6, "health": 3, "sprite": "player" }));
    let mut level = precast_tests::level("first-room", [&[hero], others].concat().into());
    level["collision"] =
        json!([{ "id": "wall", "shape": "box", "center": [0, 3], "half_extent": [4, 0.5] }]);
    let content = Content::copy_of(ARENA, Some(game.clone()));
    Engine::new(
        &game,
        content.write("levels/first-room.json", level.to_string()).pack(),
        Limits::default(),
    )
    .unwrap()
}

fn play(engine: &mut Engine, ticks: u32, input: Input) {
    (0..ticks).for_each(|_| _ = engine.advance(&mut (), &[input]).unwrap());
}

fn health(engine: &Engine, id: &str) -> u32 {
    engine
        .world()
        .find(id)
        .map_or(0, |entity| engine.world().entities().get::<Fighter>(entity).unwrap().health)
}

fn place(engine: &Engine, id: &str) -> [f32; 2] {
    let position = engine
        .world()
        .entities()
        .get::<Transform>(engine.world().find(id).unwrap())
        .unwrap()
        .position;
    ((position * 1000.0).round() / 1000.0).into()
}

#[test]
fn the_player_slides_along_a_wall_and_stays_in_bounds() {
    let mut engine = room(&[]);
    let diagonal = Input::default().axis(MOVE_X, 0.5).axis(MOVE_Y, 7.0);
    play(&mut engine, 60, diagonal);
    assert_eq!(place(&engine, "hero"), [3.0, 2.1]);
    play(&mut engine, 300, diagonal);
    assert_eq!(place(&engine, "hero"), [8.6, 8.6]);
}

#[test]
fn an_enemy_closes_in_strikes_every_31_ticks_and_idles_once_its_target_is_gone() {
    let mut engine = room(&[enemy("guard", [3.01, 0.0], 2)]);
    let mut blows = Vec::new();
    for tick in 1..=200 {
        play(&mut engine, 1, Input::default());
        blows.extend(engine.cues().map(|_| (tick, health(&engine, "hero"))));
    }
    assert_eq!((blows, place(&engine, "guard")), (vec![(65, 2), (96, 1), (127, 0)], [0.877, 0.0]));
    assert_eq!(
        (engine.world().play().phase(), engine.world().ticks(), engine.loading()),
        (Phase::Ended, 200, None)
    );
}

#[test]
fn an_attack_hits_all_in_reach_then_waits_and_the_killed_do_not_strike() {
    let far = entity(
        "far",
        "enemy",
        [-2.01, 0.0],
        json!({ "breed": "brute", "speed": 0.001, "target": "hero" }),
    );
    let mut engine = room(&[enemy("near", [0.5, 0.0], 1), enemy("tough", [0.0, -1.99], 2), far]);
    let attack = Input::default().button(ATTACK, true);
    play(&mut engine, 1, attack);
    assert_eq!(["hero", "near", "tough", "far"].map(|id| health(&engine, id)), [3, 0, 1, 5]);
    play(&mut engine, 30, attack);
    assert_eq!(health(&engine, "tough"), 1);
    play(&mut engine, 1, attack);
    assert_eq!((health(&engine, "tough"), *engine.instance_state().get::<Score>()), (0, Score(2)));
}

#[test]
fn an_exit_travels_once_and_the_score_comes_along() {
    let exit = entity(
        "door",
        "exit",
        [3.0, 0.0],
        json!({ "half_extent": [0.55, 1], "next_level": "second-room" }),
    );
    let mut engine = room(&[enemy("guard", [1.0, 0.0], 1), exit]);
    let charge = Input::default().axis(MOVE_X, 1.0).button(ATTACK, true);
    play(&mut engine, 20, charge);
    assert_eq!(engine.world().level().name(), "first-room");
    play(&mut engine, 6, charge);
    assert_eq!(
        (
            engine.world().level().name(),
            engine.world().ticks(),
            *engine.instance_state().get::<Score>()
        ),
        ("second-room", 5, Score(1))
    );
}

#[test]
fn the_menu_runs_while_nothing_else_does_and_can_restart() {
    let mut engine = room(&[enemy("guard", [5.0, 0.0], 2)]);
    let button = |button| Input::default().button(button, true);
    let menu = |engine: &mut Engine| engine.draw::<Figure>().unwrap().last().unwrap().look;
    play(&mut engine, 30, Input::default());
    play(&mut engine, 1, button(PAUSE));
    let stopped = place(&engine, "guard");
    play(&mut engine, 50, Input::default().axis(MOVE_Y, -1.0));
    assert_eq!(
        (place(&engine, "guard"), place(&engine, "hero"), menu(&mut engine)),
        (stopped, [0.0; 2], Look::Menu(Choice::Restart))
    );
    play(&mut engine, 1, button(CONFIRM));
    assert_eq!((place(&engine, "guard"), engine.world().play().is_paused()), ([5.0, 0.0], false));
    assert!(matches!(menu(&mut engine), Look::Sprite(_)));
}
