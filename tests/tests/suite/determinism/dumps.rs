//! Whatever changes the hash also shows in a dump, and is named by `desync`.

use precast::prelude::*;
use precast::{Edit, InstanceId, Phase, Save, SmallList};
use precast_tests::storm::{self, Freight, Hold};
use precast_tests::voyage::{self, Bell, Bells, Dinghy, Hull, Log, Spot, Tow, WIND};
use precast_tests::{Content, rooms};
use proptest::prelude::*;
use serde_json::{Value, json};

use crate::support::seeded;

/// A dump without the hash, which would differ anyway.
fn dump(save: &Save) -> Value {
    let mut text = Vec::new();
    precast_build::dump_save(save.contents(), &mut text).unwrap();
    let mut dump: Value = serde_json::from_slice(&text).unwrap();
    dump.as_object_mut().unwrap().remove("hash").unwrap();
    dump
}

/// The field that `desync` names for two engines whose hashes differ.
#[track_caller]
fn differing_field(engines: &[Engine; 2]) -> String {
    let [ours, theirs] = engines.each_ref().map(|engine| engine.save().unwrap());
    assert_ne!(ours.hash(), theirs.hash());
    assert_ne!(dump(&ours), dump(&theirs));
    ours.difference(&theirs).unwrap().field
}

type Change = fn(&mut Edit<'_>, bool) -> Result<(), Fault>;

fn dinghy() -> Dinghy {
    Dinghy(Spot(Vec2::ZERO), Tow { by: None.into(), offset: Vec2::ZERO })
}

/// Spawns and despawns two entities, and returns one or the other.
fn one_of_two_dead(world: &mut Edit<'_>, second: bool) -> Result<Entity, Fault> {
    let both = [world.commands.spawn(dinghy())?, world.commands.spawn(dinghy())?];
    world.commands.despawn_batch(both);
    Ok(both[usize::from(second)])
}

fn place_reef(world: &mut Edit<'_>, x: f32) -> Result<(), Fault> {
    let reef = world.catalog.find_level("reef").unwrap();
    world.commands.place(reef, InstanceId::numbered(1), Vec3::X * x).map(drop)
}

/// For each thing that a world's hash covers, the field that names it, and a change that is made one way in one
/// world and another way in the other. A new part of a world adds a row.
const CHANGES: &[(&str, Change)] = &[
    ("value", |w, way| Ok(w.entities.get_mut::<Hull>(w.find("ship-1")?)?.0 = way.into())),
    ("value[0]", |w, way| {
        Ok(w.entities.get_mut::<Spot>(w.find("ship-1")?)?.0.x = if way { 0.0 } else { -0.0 })
    }),
    ("alive", |w, way| if way { w.commands.spawn(dinghy()).map(drop) } else { Ok(()) }),
    ("handle", |w, way| {
        let both = [w.commands.spawn(dinghy())?, w.commands.spawn(dinghy())?];
        Ok(_ = w.commands.despawn(both[usize::from(way)]))
    }),
    ("value[0].from", |w, way| {
        let mut hold = SmallList::default();
        hold.push(Freight::Stolen { from: one_of_two_dead(w, way)? }.into())?;
        w.commands.add(w.find("ship-1")?, Hold(hold))
    }),
    ("resources.bells.value", |w, way| Ok(w.resources.get_mut::<Bells>().0 = way.into())),
    ("streams.wind", |w, way| Ok(_ = way.then(|| w.random.stream(WIND).u64()))),
    ("phase", |w, way| w.play.set_phase(if way { Phase::Ended } else { Phase::Playing })),
    ("paused", |w, way| Ok(w.play.set_paused(way))),
    ("camera.center[1]", |w, way| Ok(w.play.camera.center.y = way.into())),
    ("wanted[0]", |w, way| if way { w.play.prepare(w.level.id()) } else { Ok(()) }),
    ("controllers[0].pawn", |w, way| {
        let pawn = w.find(if way { "ship-1" } else { "ship-2" })?;
        Ok(w.controllers.possess(w.controllers.all()[0].id, pawn)?)
    }),
    ("controllers[0].states.bells.value", |w, way| {
        Ok(w.controllers.state_mut::<Bells>(0).unwrap().0 = way.into())
    }),
    ("controllers[1].controls.held[0]", |w, way| {
        let ai = w.controllers.add_ai()?;
        w.controllers.possess(ai, w.find("ship-1")?)?;
        Ok(w.controllers.steer(|_| Input::default().button(3, way)))
    }),
    ("last_controller_id", |w, way| {
        Ok(_ = way.then(|| w.controllers.add_ai().map(|ai| w.controllers.remove(ai))))
    }),
    ("timers[1].in_ticks", |w, way| Ok(_ = w.timers.after(8 + u32::from(way), Bell(0))?)),
    ("timers[1].value.bell.value", |w, way| Ok(_ = w.timers.after(8, Bell(way.into()))?)),
    ("last_timer_id", |w, way| {
        Ok(_ = way.then(|| w.timers.after(8, Bell(0)).map(|id| w.timers.cancel::<Bell>(id))))
    }),
];

fn two_engines() -> [Engine; 2] {
    [(); 2].map(|()| storm::engine(Limits::default()))
}

#[test]
fn each_part_of_a_world_s_state_is_named() {
    for &(field, change) in CHANGES {
        let mut engines = two_engines();
        for (engine, way) in engines.iter_mut().zip([false, true]) {
            engine.edit(|world| change(world, way)).unwrap();
        }
        assert_eq!(differing_field(&engines), field);
    }
}

#[test]
fn state_that_no_edit_reaches_is_named() {
    let mut engines = two_engines();
    engines[1].instance_state_mut().get_mut::<Log>().departures = 1;
    assert_eq!(differing_field(&engines), "instance.log.departures");
    engines[1].step(&[]).unwrap();
    assert_eq!(differing_field(&engines), "ticks");

    // Two ships touch in one world only, and are then put in the same places in both.
    let game = voyage::game();
    let mut engines = [(); 2].map(|()| voyage::engine(&game, Limits::default()).0);
    let put = |engine: &mut Engine, y: f32| {
        let put = |w: &mut Edit<'_>| Ok(w.entities.get_mut::<Spot>(w.find("ship-2")?)?.0.y = y);
        engine.edit(put).unwrap();
    };
    for (engine, y) in engines.iter_mut().zip([2.0, 9.0]) {
        put(engine, y);
        engine.step(&[]).unwrap();
        put(engine, 9.0);
    }
    assert_eq!(differing_field(&engines), "contacts[1]");
}

#[test]
fn a_placed_copy_is_named_after_its_entities_have_died() {
    let emptied = |spawns_first: bool, x: f32| {
        let mut engine = storm::engine(Limits::default());
        engine
            .edit(|w| if spawns_first { one_of_two_dead(w, true).map(drop) } else { Ok(()) })
            .unwrap();
        engine.edit(|w| place_reef(w, x)).unwrap();
        let despawn_copy = |w: &mut Edit<'_>| {
            for id in ["dinghy", "ship-0", "ship-1", "ship-2"] {
                w.commands.despawn_batch(w.objects.find_id(InstanceId::numbered(1), id).entity());
            }
            Ok(())
        };
        engine.edit(despawn_copy).unwrap();
        engine
    };
    assert_eq!(differing_field(&[emptied(false, 1.0), emptied(false, 2.0)]), "placed[0].offset[0]");
    let field = differing_field(&[emptied(false, 1.0), emptied(true, 1.0)]);
    assert_eq!(field, "placed[0].dead.reef/dinghy");
}

#[test]
fn a_set_of_components_that_has_no_entity_left_is_named() {
    let mut schema: Value = serde_json::from_str(&rooms::schema()).unwrap();
    schema.as_object_mut().unwrap().remove("kinds");
    let mut attic = rooms::ring(3, 700);
    attic["entities"][1]["components"].as_object_mut().unwrap().remove("lever");
    let content = Content::written(&schema.to_string(), json!([]));
    content.write("levels/main.json", rooms::ring(2, 100).to_string());
    content.write("levels/attic.json", attic.to_string());
    let mut engines = [(); 2].map(|()| {
        let pack = content.pack();
        let model = precast_core::model::Model::new(pack.archive().schema().unwrap()).unwrap();
        let limits = Limits::default().instances(1).kindless_headroom(4);
        Engine::new(&Game::untyped(model.into()).prefab("attic"), pack, limits).unwrap()
    });
    engines[1].place("attic", InstanceId::numbered(1), Vec3::ZERO, &mut ()).unwrap();
    assert!(engines[1].remove_instance(InstanceId::numbered(1)));
    assert_eq!(differing_field(&engines), "empty_sets");
}

proptest! {
    #![proptest_config(seeded(24))]

    #[test]
    fn runs_that_part_in_random_play_differ_in_more_than_their_hash(seed: u64, ticks in 0u64..40) {
        let mut engines = two_engines();
        for (engine, last_seed) in engines.iter_mut().zip([seed, !seed]) {
            storm::play(engine, seed, ticks, false);
            storm::play(engine, last_seed, 1, false);
        }
        prop_assume!(engines[0].hash() != engines[1].hash());
        prop_assert_ne!(differing_field(&engines), "hash");
    }
}
