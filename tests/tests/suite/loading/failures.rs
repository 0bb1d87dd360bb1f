//! Loads and spawns that a recipe or a capacity refuses.

use precast::LoadError;
use precast::prelude::*;
use precast_tests::{Content, workshop};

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
