//! Changing a value in a live game.

use precast::net;
use precast::prelude::*;
use precast_tests::colony::{self, GROUND, Visit};
use precast_tests::town::{self, Heading, Route};
use precast_tests::voyage::{Bells, Log, Spot};
use precast_tests::{Content, storm, workshop};
use serde_json::json;

use super::Served;

/// The hash is right only if the edit has marked what it wrote.
fn assert_hash_holds(served: &mut Served) {
    assert_eq!(served.hash_at(served.engine.ticks()), served.engine.hash());
    served.step(2);
    assert_eq!(served.hash_at(served.engine.ticks()), served.engine.hash());
}

#[test]
fn components_resources_and_the_states_of_players_and_the_instance_can_be_set() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.step(1);
    served.set("ship-0", json!(["spot", "value", 1]), "2.5").unwrap();
    served.set("world", json!(["resources", "bells", "value"]), "11").unwrap();
    served.set("world", json!(["players", 0, "bells"]), r#"{"value": 12}"#).unwrap();
    served.set("world", json!(["instance", "log", "departures"]), "13").unwrap();
    let world = served.engine.world();
    let spot = |id| world.entities().get::<Spot>(world.find(id).unwrap()).unwrap().0;
    assert_eq!([spot("ship-0"), spot("dinghy")], [Vec2::new(1.0, 2.5), Vec2::new(-2.0, 2.5)]);
    assert_eq!(
        [world.resources().get::<Bells>(), world.controllers().state(0).unwrap()],
        [&Bells(11), &Bells(12)]
    );
    assert_eq!(served.engine.instance_state().get::<Log>().departures, 13);
    assert_hash_holds(&mut served);
}

#[test]
fn an_edited_link_is_indexed_and_an_item_of_a_list_can_be_set() {
    let mut served = Served::new(town::engine(Limits::default()));
    served.engine.hash();
    served.set("porter-03", json!(["heading", "to"]), "plan-05").unwrap();
    served.set("porter-03", json!(["route", "stops", 2]), "[4, 5]").unwrap();
    let world = served.engine.world();
    let [porter, plan] = ["porter-03", "plan-05"].map(|id| world.find(id).unwrap());
    assert_eq!(Vec::from_iter(world.links().to::<Heading>(plan)), [porter]);
    assert_eq!(
        world.entities().items::<Route>(porter).unwrap(),
        [Vec2::Y, Vec2::Y, Vec2::new(4.0, 5.0)]
    );
    assert_hash_holds(&mut served);
}

#[test]
fn a_cell_and_an_item_of_a_buffer_can_be_set_and_caches_follow() {
    let mut served = Served::new(colony::engine(Limits::default()));
    served.step(1);
    let cell = served.engine.world().grid(GROUND).unwrap().cell(3, 4) ^ 1;
    served.set("world", json!(["grids", GROUND, 3, 4]), &cell.to_string()).unwrap();
    served.set("world", json!(["buffers", "visit", 77, "count"]), "900").unwrap();
    let world = served.engine.world();
    assert_eq!(
        (world.grid(GROUND).unwrap().cell(3, 4), world.buffers().get::<Visit>()[77].count),
        (cell, 900)
    );
    assert_eq!(world.check_caches(), Ok(()));
    assert_hash_holds(&mut served);
}

#[test]
fn a_value_that_its_type_does_not_allow_is_refused_and_changes_nothing() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.step(1);
    let before = served.engine.hash();
    for (owner, path, text, words) in [
        (
            "ship-0",
            json!(["hull", "value"]),
            "-1",
            "`hull.value` cannot be -1; it takes an integer from 0 to 4294967295",
        ),
        ("ship-0", json!(["hull", "value"]), "1.5", "cannot be 1.5"),
        ("ship-0", json!(["hull", "value"]), "", "cannot be"),
        ("ship-0", json!(["spot", "value"]), "[1, 2, 3]", "it takes 2 numbers"),
        ("ship-0", json!(["spot", "value", 0]), "1e60", "out of range"),
        ("ship-0", json!(["spot", "value", 2]), "1", "is not a field"),
        ("ship-0", json!(["spot"]), "1", "one part at a time"),
        ("ship-0", json!(["rig", "class"]), "galleon", "which the content does not have"),
        ("ship-0", json!(["tow", "by"]), "null", "the entity has no `tow.by` now"),
        ("dinghy", json!(["tow", "by"]), "dinghy", "its own ancestor"),
        ("dinghy", json!(["tow", "by"]), "99v1", "is not alive"),
        ("dinghy", json!(["tow", "by"]), "kraken", "neither an id"),
        ("world", json!(["phase"]), "ended", "not a field that can be changed"),
        ("world", json!(["players", 99, "bells", "value"]), "1", "not a field that can be changed"),
    ] {
        let refusal = served.set(owner, path, text).unwrap_err();
        assert!(refusal.contains(words), "{refusal}");
    }
    served.engine.start_recording(60).unwrap();
    assert!(
        served.set("ship-0", json!(["hull", "value"]), "1").unwrap_err().contains("being recorded")
    );
    assert_eq!(served.engine.hash(), before);
    assert_eq!(served.engine.finish_recording().unwrap().cut_short(), None);
}

#[test]
fn every_field_takes_back_what_it_shows_or_says_why_not() {
    let engine =
        Engine::at_level(&workshop::game(), Content::workshop().pack(), "floor", Limits::default());
    let mut served = Served::new(engine.unwrap());
    let before = served.engine.hash();
    let rows = served.ask(json!({ "ask": "entities", "filter": { "kind": "robot" }, "offset": 0 }));
    let handle = rows["rows"][0]["entity"]["$entity"].as_str().unwrap();
    let entity = served.ask(json!({ "ask": "entity", "entity": handle }));
    let mut accepted = 0;
    for (component, fields) in entity["components"].as_object().unwrap() {
        for (field, value) in fields.as_object().unwrap() {
            let typed = value.get("$entity").or(value.get("$definition")).unwrap_or(value);
            match served.set(handle, json!([component, field]), &typed.to_string()) {
                Ok(()) => accepted += 1,
                Err(why) => assert!(why.contains("lies in the content"), "{why}"),
            }
        }
    }
    assert!(accepted > 5, "{accepted}");
    assert_eq!(served.engine.hash(), before);
}

#[test]
fn a_game_that_is_shared_with_a_peer_can_only_be_looked_at() {
    let mut engine = storm::engine(Limits::default().checkpoints(net::MAX_ROLLBACK + 1));
    let [socket, _] = net::LossyLink::pair(0, 0..=0, 0.0);
    let _session = net::Session::new(&mut engine, &[net::PlayerType::Local], socket).unwrap();
    let mut served = Served::new(engine);
    let refusal = served.try_ask(json!({ "ask": "pause", "is_paused": true })).unwrap_err();
    assert_eq!(refusal, "this game is shared with a peer, so it can only be looked at");
    assert_eq!(served.set("ship-0", json!(["hull", "value"]), "1").unwrap_err(), refusal);
}
