//! Finding entities, and reading them, the world, definitions and times.

use precast::prelude::*;
use precast_tests::things::{self, fill};
use precast_tests::{colony, storm, town};
use serde_json::{Value, json};

use super::{Served, each};

fn names(served: &mut Served, filter: Value) -> String {
    let found = served.ask(json!({ "ask": "entities", "filter": filter, "offset": 0 }));
    let names =
        found["rows"].as_array().unwrap().iter().map(|row| row["entity"]["name"].as_str().unwrap());
    Vec::from_iter(names.map(|name| name.split_once('/').unwrap().1)).join(" ")
}

#[test]
fn entities_are_found_by_kind_id_tag_value_and_what_they_refer_to() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.set("ship-1", json!(["spot", "value", 0]), "0.1").unwrap();
    let flagship = served.field("ship-0", json!([]))["entity"].clone();
    let y = "spot.value[1]";
    for (filter, wanted) in [
        (json!({}), "ship-0 ship-1 ship-2 dinghy"),
        (json!({ "kind": "dinghy" }), "dinghy"),
        (json!({ "id": "p-2" }), "ship-2"),
        (json!({ "id": "cove/din" }), "dinghy"),
        (json!({ "id": flagship }), "ship-0"),
        (json!({ "id": "3" }), "ship-2"),
        (json!({ "field": "hull", "value": "100" }), "ship-0 ship-1 ship-2"),
        (json!({ "tag": "flagship" }), "ship-0"),
        (json!({ "tag": "flag" }), ""),
        (json!({ "field": "tow" }), "dinghy"),
        (json!({ "field": y, "relation": "above", "value": "0.5" }), "ship-1 ship-2"),
        (
            json!({ "field": y, "relation": "at_most", "value": "1", "kind": "ship" }),
            "ship-0 ship-1",
        ),
        (json!({ "field": y, "relation": "is_not", "value": "0" }), "ship-1 ship-2"),
        (json!({ "field": "spot.value[0]", "value": "0.1" }), "ship-1"),
        (json!({ "field": "spot.value", "value": "[0,2]" }), "ship-2"),
        (json!({ "field": "hull.value", "relation": "below", "value": "99.5" }), ""),
        (json!({ "field": "rig.class", "value": "sloop" }), "ship-0 ship-1 ship-2"),
        (
            json!({ "field": "rig.sail", "relation": "contains", "value": "ove-s" }),
            "ship-0 ship-1 ship-2",
        ),
        (json!({ "field": "tow.by", "value": "ship-0" }), "dinghy"),
        (json!({ "links_to": flagship }), "dinghy"),
        (json!({ "uses": ["class", "sloop"] }), "ship-0 ship-1 ship-2"),
    ] {
        assert_eq!(names(&mut served, filter.clone()), wanted, "{filter}");
    }
    let unknown = served
        .try_ask(json!({ "ask": "entities", "filter": { "field": "hul.value" }, "offset": 0 }));
    assert_eq!(unknown.unwrap_err(), "`hul.value` does not start with a component");
}

#[test]
fn a_large_world_is_searched_whole_though_in_slices() {
    let mut engine = things::engine(&things::game(40_000), Limits::default());
    fill(&mut engine, 40_000, 5000);
    let count = engine
        .world()
        .entities()
        .read::<&things::Number>()
        .into_iter()
        .filter(|it| it.0 >= 3000)
        .count();
    let mut served = Served::new(engine);
    let filter = json!({ "field": "number.value", "relation": "at_least", "value": "3000" });
    let found = served.ask(json!({ "ask": "entities", "filter": filter, "offset": 30_000 }));
    assert_eq!(found["total"], count);
    assert_eq!(each(&found["rows"], "detail"), json!(Vec::from_iter(33_000..33_050)));
}

#[test]
fn an_entity_shows_its_components_lists_and_links() {
    let mut served = Served::new(town::engine(Limits::default()));
    let [porter, plan] =
        ["porter-02", "plan-00"].map(|id| served.field(id, json!([]))["entity"].clone());
    let shown = served.ask(json!({ "ask": "entity", "entity": porter }));
    assert_eq!(
        shown["components"]["heading"]["to"],
        json!({ "$entity": plan, "name": "main/plan-00" })
    );
    assert_eq!(shown["components"]["route"]["stops"], json!([[0, 1], [0, 1]]));
    assert_eq!(
        json!([shown["kind"], shown["position"], shown["components"]["burning"]]),
        json!(["porter", [2, 0, 0], null])
    );
    assert_eq!(served.ask(json!({ "ask": "entity", "entity": "9999v7" })), Value::Null);
    let routed =
        served.ask(json!({ "ask": "entities", "filter": { "field": "route" }, "offset": 0 }));
    assert_eq!(routed["total"], 60);
}

#[test]
fn the_world_shows_its_timers_buffers_and_grids_and_a_map() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.step(1);
    let outline = served.ask(json!({ "ask": "outline" }));
    assert_eq!(
        json!([outline["players"], outline["timers"], outline["phase"]]),
        json!([[{ "bells": { "value": 7 } }], { "bell": { "$items": 1 } }, "playing"])
    );
    let timers = served.ask(json!({ "ask": "items", "field": served.field("world", json!(["timers", "bell"])), "offset": 0 }));
    assert_eq!(timers, json!([{ "id": 1, "in_ticks": 2, "period": 3, "value": { "value": 0 } }]));
    assert_eq!(served.value("world", json!(["controllers", 0, "pawn", "name"])), "cove/ship-0");
    let map =
        served.ask(json!({ "ask": "map", "view": [0, 0.5, 9, 9], "grid": "", "shows_z": false }));
    assert_eq!(map["entities"]["points"], json!([[1, 1, 0, 2, 1], [1, 2, 0, 3, 1]]));

    let mut served = Served::new(colony::engine(Limits::default()));
    let visits = served.field("world", json!(["buffers", "visit"]));
    let last = served
        .ask(json!({ "ask": "items", "field": visits, "offset": colony::SIDE * colony::SIDE - 1 }));
    assert_eq!(last, json!([{ "by": null, "count": 0, "warmth": 0 }]));
    let map = served.ask(json!({ "ask": "map", "grid": colony::GROUND, "shows_z": false }));
    assert_eq!(
        map["grid"]["cells"],
        json!(served.engine.world().grid(colony::GROUND).unwrap().cells())
    );
}

#[test]
fn the_slowest_system_and_its_tick_are_found_and_pools_are_shown() {
    fn stall(t: &mut Tick) -> Result<(), Fault> {
        Ok(std::thread::sleep(std::time::Duration::from_millis(if t.number == 40 {
            1500
        } else {
            0
        })))
    }
    let mut engine = things::engine(&things::game(10).system(stall), Limits::default());
    fill(&mut engine, 9, 1);
    let mut served = Served::new(engine);
    served.step(70);
    let times = served.ask(json!({ "ask": "times" }));
    assert_eq!(times["worst"][0]["tick"], 41);
    assert_eq!(times["worst"][0]["system"], times["systems"][0]["name"]);
    assert!(times["systems"][0]["name"].as_str().unwrap().ends_with("::stall"));
    assert_eq!(each(&times["columns"], "tick"), json!([0, 30, 60]));
    let pools = served.ask(json!({ "ask": "pools" }));
    assert_eq!(
        json!([
            pools[0]["peak"],
            pools[0]["capacity"],
            pools[0]["line"],
            pools[0]["is_tight"],
            pools[1]["is_tight"]
        ]),
        json!([9, 10, ".headroom::<Stone>(12)", true, false])
    );
}

#[test]
fn a_game_plays_the_same_with_the_capacities_that_a_budget_suggests() {
    let play = |limits| {
        let (mut engine, mut budget) = (town::engine(limits), precast::inspector::Budget::new(0));
        for _ in 0..150 {
            engine.step(&[]).unwrap();
            budget.note(&engine);
        }
        (engine.hash(), Vec::from_iter(budget.pools()))
    };
    let roomy = Limits::default()
        .headroom::<town::House>(5000)
        .headroom::<town::Plan>(5000)
        .headroom::<town::Porter>(5000);
    let roomy = roomy.list::<town::Friends>(50_000);
    let (hash, pools) = play(roomy.clone());
    let argument = |method: &str| {
        let line = pools.iter().find_map(|pool| pool.line.as_ref()?.strip_prefix(method));
        line.unwrap().trim_matches(['(', ')']).parse().unwrap()
    };
    let tight = roomy
        .headroom::<town::Porter>(argument(".headroom::<Porter>"))
        .list::<town::Route>(argument(".list::<Route>"));
    let (again, resized) = play(tight);
    assert_eq!(again, hash);
    for name in ["`porter` entities", "`route` items"] {
        let [before, after] =
            [&pools, &resized].map(|pools| pools.iter().find(|it| it.name == name).unwrap());
        assert!(
            after.capacity == before.suggested
                && after.capacity < before.capacity
                && !after.is_tight,
            "{name}"
        );
    }
}

#[test]
fn a_crowded_map_is_thinned_and_keeps_the_rare_kind() {
    let game = town::types().kind::<town::Plan>(30_000);
    let mut engine = Engine::empty(&game, Limits::default()).unwrap();
    let crowd = |world: &mut precast::Edit| {
        (0..30_000).try_for_each(|at| {
            world.commands.spawn(town::plan_at(Vec2::new((at % 10) as f32, 0.0))).map(drop)
        })?;
        world.commands.spawn(town::porter_at(Vec2::new(3.0, 0.0)))
    };
    let porter = engine.edit(crowd).unwrap();
    let map =
        Served::new(engine).ask(json!({ "ask": "map", "grid": "", "shows_z": false }))["entities"]
            .take();
    assert_eq!(
        json!([map["total"], map["bounds"], map["points"].as_array().unwrap().len()]),
        json!([30_001, [0, 0, 9, 0], 10])
    );
    assert_eq!(map["points"][3], json!([3, 0, 2, porter.index(), 1]));
}
