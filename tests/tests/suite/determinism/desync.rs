//! Finding the first tick and field at which two runs differ.

use precast::prelude::*;
use precast_tests::things::{self, Number};
use precast_tests::voyage::{self, Hull};
use precast_tests::{Content, storm};
use serde_json::json;

use crate::support::{Ran, command};

#[test]
fn two_states_differ_first_at_an_entity_s_field() {
    let [mut ours, mut theirs] = [(); 2].map(|()| storm::engine(Limits::default()));
    let difference = |ours: &Engine, theirs: &Engine| {
        ours.save().unwrap().difference(&theirs.save().unwrap()).map(|it| it.to_string())
    };
    [&mut ours, &mut theirs].into_iter().for_each(|engine| _ = engine.step(&[]).unwrap());
    assert_eq!(difference(&ours, &theirs), None);
    theirs.instance_state_mut().get_mut::<voyage::Log>().arrivals = 5;
    assert_eq!(
        difference(&ours, &theirs).unwrap(),
        "after 1 ticks, `instance.log.arrivals` is 1 in one run and 5 in the other"
    );
    theirs.edit(|world| Ok(world.entities.get_mut::<Hull>(world.find("ship-2")?)?.0 = 7)).unwrap();
    let said = difference(&ours, &theirs).unwrap();
    assert!(
        said.starts_with("after 1 ticks, `hull.value` of entity `cove/ship-2` is ")
            && said.ends_with(" and 7 in the other"),
        "{said}"
    );
}

#[test]
fn rollback_and_desync_name_the_first_tick_entity_component_and_field() {
    let content = Content::copy_of(precast_tests::ARENA, None);
    let fickle = |line: &str, from_call: &str| {
        let mut command = command(&content, &format!("fickle {line} --format json"));
        let ran = Ran::of(command.env("FROM_CALL", from_call));
        (ran.status, ran.json())
    };
    let place =
        |it: &serde_json::Value| json!([it["tick"], it["entity"], it["component"], it["field"]]);
    // The fifth call is the second rerun of the second tick.
    let (status, said) = fickle("run content --ticks 9 --rollback 2", "4");
    assert_eq!((status, &said["diagnostics"][0]["code"]), (1, &json!("desync")));
    assert_eq!(place(&said["difference"]), json!([2, "first-room/hero", "transform", "scale[1]"]));

    assert_eq!(fickle("run content --ticks 9 --record a.replay --states here", "99").0, 0);
    assert_eq!(fickle("replay a.replay content --states there --states-from 3", "6").0, 1);
    let (status, said) = fickle("desync here there", "0");
    assert_eq!(
        (status, place(&said["difference"])),
        (1, json!([7, "first-room/hero", "transform", "scale[1]"]))
    );
    assert_eq!(said["difference"]["system"], "workshop::fickle_game::{{closure}}");
    assert_eq!(
        fickle("desync here here", "0"),
        (0, json!({ "ok": true, "compared": 9, "difference": null }))
    );

    // Some drives and transfers change the case of a name.
    for entry in content.outside("there").read_dir().unwrap() {
        let path = entry.unwrap().path();
        std::fs::rename(&path, path.with_extension("SAVE")).unwrap();
    }
    let (status, said) = fickle("desync here there", "0");
    assert_eq!((status, &said["difference"]["tick"]), (1, &json!(7)));
    let (status, said) = fickle("run content --ticks 1 --states there", "99");
    assert!(status == 2 && said["error"].as_str().unwrap().contains("has states in it"), "{said}");
}

#[test]
fn the_system_that_first_differs_is_named_even_if_it_only_gave_a_command() {
    fn age(t: &mut Tick) -> Result<(), Fault> {
        Ok(t.entities.query::<&mut Number>().for_each(|number| number.0 += 1))
    }
    let system = |deed: fn(&mut Tick, Entity, bool) -> Result<(), Fault>| {
        let [ours, theirs] = [false, true].map(|is_odd| {
            let culprit = move |t: &mut Tick| deed(t, Entity::authored(0), is_odd);
            let game = things::game(4).system(age).system(culprit).system(age);
            let mut engine = things::engine(&game, Limits::default());
            things::fill(&mut engine, 2, 0);
            engine.hash_each_step();
            engine.step(&[]).unwrap();
            engine.save().unwrap()
        });
        ours.difference(&theirs).unwrap().system.unwrap()
    };
    for found in [
        system(|t, _, is_odd| t.commands.spawn(things::stone(is_odd.into())).map(drop)),
        system(|t, entity, is_odd| t.commands.add(entity, things::Curse(is_odd.into()))),
        system(|t, entity, is_odd| Ok(_ = is_odd.then(|| t.commands.despawn(entity)))),
    ] {
        assert!(found.ends_with("{{closure}}"), "{found}");
    }
}
