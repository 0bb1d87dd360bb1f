use std::sync::{Arc, Mutex};

use precast::prelude::*;
use precast_tests::town::{self, Census, Health, Home, Knock, PLANS, Place, Plan, Porter};
use serde_json::json;

use super::{content, engine_of, hut, plan, reload, resume, still};

#[test]
fn what_is_gone_is_told_with_its_last_values() {
    let game = town::types().system(|t| {
        let Ok(porter) = t.find("porter-03") else { return Ok(()) };
        if t.number == 1 {
            t.commands.despawn(porter);
            t.entities.get_mut::<Place>(porter)?.0 = Vec2::splat(8.5);
            t.entities.get_mut::<Health>(porter)?.0 = 99;
        }
        Ok(())
    });
    let mut engine = engine_of(&game, Limits::default());
    let porter = engine.world().find("porter-03").unwrap();
    assert_eq!(engine.world().reactions().spawned::<Plan>().count(), PLANS);
    (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
    reload(&mut engine);
    let seen = engine.world().reactions();
    let dead =
        Vec::from_iter(seen.despawned::<Porter>().map(|(entity, it)| (entity, it.0.0, it.3)));
    assert_eq!(dead, [(porter, Vec2::splat(8.5), Health(99))]);
    assert_eq!(
        Vec::from_iter(seen.removed::<Health>().map(|it| (it.entity, it.before.0, it.after.0))),
        [(porter, 0, 99)]
    );
    assert_eq!(seen.changed::<Health>().count(), 0);
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().reactions().despawned::<Porter>().count(), 0);
}

#[test]
fn a_write_of_the_same_bytes_or_of_another_nan_is_no_change() {
    let mut engine = engine_of(&town::types().track::<Place>(), Limits::default());
    let mut changes = |x: f32| {
        engine.step(&[]).unwrap();
        engine
            .edit(|world| {
                Ok(world
                    .entities
                    .query::<(&mut Place, With<Home>)>()
                    .for_each(|(it, ())| it.0.x = x))
            })
            .unwrap();
        engine.world().reactions().changed::<Place>().count()
    };
    assert_eq!(
        [-1.0, -1.0, f32::NAN, -f32::NAN, 0.0, -0.0].map(&mut changes),
        [70, 0, 70, 0, 70, 70]
    );
}

#[test]
fn an_event_is_read_by_exactly_one_later_tick_across_pauses_rollbacks_and_saves() {
    let heard = Arc::new(Mutex::new(Vec::new()));
    let own = heard.clone();
    let game = town::types()
        .unpaused_system(move |t| Ok(own.lock().unwrap().push(t.reactions.events::<Knock>().len())))
        .unpaused_system(|t| Ok(t.events.emit(Knock(t.find("plan-00")?))?));
    let mut engine = engine_of(&game, Limits::default().checkpoints(1));
    for paused in [false, false, true, true] {
        engine.set_paused(paused);
        engine.step(&[]).unwrap();
    }
    reload(&mut engine);
    let checkpoint = engine.capture().unwrap();
    for _ in 0..2 {
        engine.roll_back(checkpoint).unwrap();
        engine.set_paused(false);
        (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
    }
    assert_eq!(*heard.lock().unwrap(), [0, 1, 0, 0, 3, 1, 3, 1]);

    engine.set_paused(true);
    let fault = (0..100).find_map(|_| engine.step(&[]).err()).unwrap();
    assert!(fault.to_string().contains("the pool of `knock` events is full at 24"), "{fault}");
}

#[test]
fn desync_names_a_reaction_or_an_event() {
    let saves = [3, 4].map(|health| {
        let mut engine = still(Limits::default());
        let porter = engine.world().find("porter-00").unwrap();
        let set = |engine: &mut Engine, health| {
            engine.edit(|world| Ok(world.entities.get_mut::<Health>(porter)?.0 = health)).unwrap()
        };
        set(&mut engine, health);
        engine.step(&[]).unwrap();
        set(&mut engine, 9);
        engine.save().unwrap()
    });
    assert_ne!(saves[0].hash(), saves[1].hash());
    assert_eq!(
        saves[0].difference(&saves[1]).unwrap().field,
        "sections.reactions.component/health[0].had[0].health.value"
    );

    let saves = ["plan-00", "plan-01"].map(|id| {
        let game = town::types().system(move |t| Ok(t.events.emit(Knock(t.find(id)?))?));
        let mut engine = engine_of(&game, Limits::default());
        engine.step(&[]).unwrap();
        engine.save().unwrap()
    });
    assert_ne!(saves[0].hash(), saves[1].hash());
    assert_eq!(
        saves[0].difference(&saves[1]).unwrap().field,
        "sections.events.values[0].knock.value"
    );
}

#[test]
fn what_a_level_has_gained_since_a_save_is_told_as_spawned() {
    let game = town::types();
    let level = |ids: &[&str]| {
        content(&game, ids.iter().map(|id| plan(id, json!({}))).collect(), hut(1)).pack()
    };
    let mut engine = Engine::new(&game, level(&["b", "c"]), Limits::default()).unwrap();
    engine.step(&[]).unwrap();
    engine.edit(|world| Ok(world.commands.despawn(world.find("c")?))).unwrap();
    let engine = resume(&game, level(&["a", "b", "c"]), &engine.save().unwrap()).unwrap();
    let seen = engine.world().reactions();
    assert_eq!(Vec::from_iter(seen.spawned::<Plan>()), [engine.world().find("a").unwrap()]);
    assert_eq!(seen.despawned::<Plan>().count(), 1);
}

#[test]
#[should_panic = "add `.track::<T>()` to its `Game`"]
fn a_type_that_is_not_tracked_names_the_call_to_add() {
    still(Limits::default()).world().reactions().added::<Place>().count();
}

#[test]
fn what_comes_and_goes_through_other_kinds_is_never_told() {
    let game = Game::new("huts").kind::<Plan>(2).kind::<Porter>(2).track_kind::<Porter>();
    let mut engine = Engine::empty(&game, Limits::default()).unwrap();
    for _ in 0..50 {
        let entity = engine.edit(|it| it.commands.spawn(town::plan_at(Vec2::ZERO))).unwrap();
        engine.edit(|it| it.commands.morph(entity, town::porter_at(Vec2::ZERO))).unwrap();
        assert!(engine.world().reactions().spawned::<Porter>().eq([entity]));
        engine.edit(|it| Ok(it.commands.despawn(entity))).unwrap();
        assert_eq!(engine.world().reactions().despawned::<Porter>().count(), 0);
    }
}

#[test]
fn a_load_gives_each_type_of_event_the_room_that_it_had() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Chatter(u32);
    let game = town::types()
        .track_event::<Chatter>(100)
        .system(|t| Ok((0..100).try_for_each(|it| t.events.emit(Chatter(it)))?))
        .unpaused_system(|t| Ok(t.events.emit(Knock(Entity::NONE))?));
    let ticks_until_full = [false, true].map(|is_loaded| {
        let mut engine = engine_of(&game, Limits::default());
        engine.step(&[]).unwrap();
        engine.set_paused(true);
        is_loaded.then(|| reload(&mut engine));
        (0..200).position(|_| engine.step(&[]).is_err())
    });
    assert_eq!(ticks_until_full, [Some(23); 2]);
}

#[test]
#[should_panic = "an event that is tracked cannot be cosmetic"]
fn a_tracked_event_cannot_be_lost() {
    _ = town::types().cosmetic_event::<Knock>(4);
}

#[test]
fn a_total_that_is_kept_by_reactions_stays_right_across_an_update() {
    let game = town::types().system(|t| {
        let census = t.resources.get_mut::<Census>();
        census.health = census.health_after(t.reactions);
        let gone = t.reactions.despawned::<Plan>().count();
        Ok(census.houses =
            census.houses + t.reactions.spawned::<Plan>().count() as u32 - gone as u32)
    });
    let pack = |ids: &[&str], walls| {
        let house = |id| json!({ "id": id, "kind": "house", "transform": { "value": [0, 0] }, "components": { "build": { "design": "hut" } } });
        let plans = ids.iter().map(|id| plan(&format!("{id}-plan"), json!({})));
        content(&game, ids.iter().map(house).chain(plans).collect(), hut(walls)).pack()
    };
    for ticks in [0, 1, 2] {
        let mut engine = Engine::new(&game, pack(&["a", "b", "c"], 4), Limits::default()).unwrap();
        (0..ticks).for_each(|_| _ = engine.step(&[]).unwrap());
        engine.edit(|it| Ok(it.entities.get_mut::<Health>(it.find("b")?)?.0 = 7)).unwrap();
        (1..ticks).for_each(|_| _ = engine.step(&[]).unwrap());
        let save = engine.save().unwrap();
        for (ids, health) in [(&["a", "b", "c"][..], 127), (&["a", "d"], 120), (&[], 0)] {
            let mut engine = resume(&game, pack(ids, 6), &save).unwrap();
            engine.step(&[]).unwrap();
            let census = engine.world().resources().get::<Census>();
            assert_eq!(
                [census.health, census.houses],
                [health, ids.len() as u32],
                "{ticks} {ids:?}"
            );
        }
    }
}

#[test]
fn a_game_that_begins_to_track_a_type_is_told_of_all_of_it() {
    let save = still(Limits::default()).save().unwrap();
    let game = town::types().track::<Place>();
    let engine = resume(&game, town::pack_of(&game, 4), &save).unwrap();
    assert_eq!(engine.world().reactions().added::<Place>().count(), engine.world().living());
}
