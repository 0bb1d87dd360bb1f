//! Which system changed a field, and what differs between two ticks.

use precast::prelude::*;
use precast_tests::things::{self, Curse, Ember, Number, Stone, stone};
use precast_tests::{storm, voyage};
use serde_json::{Value, json};

use super::{Served, each};

fn only(t: &Tick) -> Option<Entity> {
    t.entities.read::<(Entity, &Number)>().into_iter().map(|it| it.0).next()
}

fn create(t: &mut Tick) -> Result<(), Fault> {
    if t.number == 1 { Ok(t.commands.spawn(stone(1)).map(drop)?) } else { Ok(()) }
}

fn double(t: &mut Tick) -> Result<(), Fault> {
    let factor = if t.number == 2 { 2 } else { 1 };
    Ok(t.entities.query::<&mut Number>().for_each(|number| number.0 *= factor))
}

fn halve(t: &mut Tick) -> Result<(), Fault> {
    Ok(t.entities.query::<&mut Number>().for_each(|number| number.0 = number.0.div_ceil(2)))
}

fn curse(t: &mut Tick) -> Result<(), Fault> {
    only(t).filter(|_| t.number == 3).map_or(Ok(()), |it| t.commands.add(it, Curse(9)))
}

fn bless(t: &mut Tick) -> Result<(), Fault> {
    Ok(only(t)
        .filter(|_| t.number == 4)
        .into_iter()
        .for_each(|it| _ = t.commands.remove::<Curse>(it)))
}

fn destroy(t: &mut Tick) -> Result<(), Fault> {
    Ok(only(t).filter(|_| t.number == 5).into_iter().for_each(|it| _ = t.commands.despawn(it)))
}

/// Each change as its tick, the last word of its system, and its two values.
fn changes(served: &mut Served, owner: &str, path: Value, ticks: [u64; 2]) -> Value {
    let field = served.field(owner, path);
    let found =
        served.ask(json!({ "ask": "changes", "field": field, "from": ticks[0], "to": ticks[1] }));
    let brief = |it: &Value| {
        json!([
            it["tick"],
            it["system"].as_str().unwrap().rsplit("::").next(),
            it["from"],
            it["to"]
        ])
    };
    found["changes"].as_array().unwrap().iter().map(brief).collect()
}

fn life_of_a_stone() -> Served {
    let game = Game::new("things").kind::<Stone>(2).kind::<Ember>(2).component::<Curse>();
    let game = game
        .system(create)
        .system(double)
        .system(halve)
        .system(curse)
        .system(bless)
        .system(destroy);
    let mut served = Served::new(things::engine(&game, Limits::default()));
    served.step(8);
    served
}

#[test]
fn each_write_is_blamed_on_its_system_and_each_command_on_the_system_that_gave_it() {
    let mut served = life_of_a_stone();
    assert_eq!(
        changes(&mut served, "0v1", json!(["number", "value"]), [0, 8]),
        json!([
            [2, "create", null, 1],
            [3, "double", 1, 2],
            [3, "halve", 2, 1],
            [6, "destroy", 1, null]
        ])
    );
    assert_eq!(
        changes(&mut served, "0v1", json!(["curse", "value"]), [0, 8]),
        json!([[4, "curse", null, 9], [5, "bless", 9, null]])
    );
    assert_eq!(
        changes(&mut served, "0v1", json!(["curse", "value"]), [4, 8]),
        json!([[5, "bless", 9, null]])
    );
}

#[test]
fn the_engines_steps_an_edit_and_a_new_world_are_blamed_too() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.step(1);
    served.set("dinghy", json!(["tow", "offset", 0]), "-5").unwrap();
    served.step(1);
    assert_eq!(
        changes(&mut served, "dinghy", json!(["spot", "value", 0]), [0, 2]),
        json!([[1, "hierarchy", -3, -2], [1, "edit", -2, -4], [2, "hierarchy", -4, -3]])
    );
    assert_eq!(
        changes(&mut served, "world", json!(["instance", "log", "arrivals"]), [0, 2]),
        json!([[0, "{{closure}}", 0, 1]])
    );

    served.engine.load("reef").unwrap();
    served.step(1);
    assert_eq!(
        changes(&mut served, "world", json!(["camera", "center", 0]), [0, 3])[2],
        json!([2, "load", 6, 2])
    );
    // The handle was another ship's in the last world.
    assert_eq!(
        changes(&mut served, "ship-0", json!(["spot", "value", 0]), [0, 3]),
        json!([[3, "sail", 0, 1]])
    );
}

#[test]
fn two_ticks_are_compared_field_by_field() {
    let mut served = life_of_a_stone();
    let mut compare = |from, to| {
        let found = served.ask(json!({ "ask": "compare", "from": from, "to": to, "offset": 0 }));
        json!([
            found["spawned"],
            found["despawned"],
            found["changed"],
            each(&found["rows"], "fields")
        ])
    };
    assert_eq!(compare(2, 3), json!([0, 0, 0, []]));
    assert_eq!(compare(0, 2), json!([1, 0, 0, [[{ "path": [], "from": null, "to": "stone" }]]]));
    assert_eq!(compare(5, 6), json!([0, 1, 0, [[{ "path": [], "from": "stone", "to": null }]]]));
    assert_eq!(
        compare(3, 4),
        json!([0, 0, 1, [[{ "path": ["curse"], "from": null, "to": { "value": 9 } }]]])
    );

    let mut served = Served::new(
        Engine::new(&voyage::game(), voyage::pack(&voyage::game(), 9), Limits::default()).unwrap(),
    );
    served.step(2);
    let found = served.ask(json!({ "ask": "compare", "from": 1, "to": 2, "offset": 0 }));
    assert_eq!(each(&found["rows"][0]["fields"], "path"), json!([["streams", "wind"]]));
    assert_eq!(
        found["rows"][1]["fields"][0],
        json!({ "path": ["spot", "value"], "from": [1, 0], "to": [2, 0] })
    );
}

#[test]
fn nobody_is_blamed_for_ticks_that_were_not_kept_or_for_another_worlds_entity() {
    let mut served = Served::new(storm::engine(Limits::default()));
    served.step(1);
    served.frame(|engine| {
        engine.edit(|world| Ok(world.resources.get_mut::<voyage::Bells>().0 = 50)).unwrap();
        (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
    });
    let x = json!(["spot", "value", 0]);
    assert_eq!(
        changes(&mut served, "ship-0", x.clone(), [0, 3]),
        json!([[1, "sail", 0, 1], [3, "ticks that are not kept", 1, 3]])
    );
    served.engine.reload(voyage::pack(&storm::game(), 7));
    served.frame(|engine| engine.activate(&mut ()).unwrap());
    served.step(1);
    assert_eq!(changes(&mut served, "ship-0", x, [0, 4]), json!([[4, "sail", 0, 1]]));
}
