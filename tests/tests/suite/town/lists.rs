use precast::prelude::*;
use precast::{InstanceId, Missing, Pool};
use precast_tests::town::{self, Friends, Home, PORTERS, Route};
use serde_json::json;

use super::{content, engine_of, hut, plan, reload, resume, still};

fn route(engine: &Engine, id: &str) -> Vec<Vec2> {
    let world = engine.world();
    world.entities().items::<Route>(world.find(id).unwrap()).unwrap().to_vec()
}

fn route_usage(engine: &Engine) -> precast::Usage<'_> {
    engine.world().usage().find(|it| it.pool == Pool::List("route")).unwrap()
}

#[test]
fn a_list_does_what_a_vec_does() {
    let rng = &mut precast::Rng::new(1);
    let mut engine = still(Limits::default().checkpoints(1));
    let mut expected = Vec::new();
    for round in 0..300 {
        let (checkpoint, then) = (engine.capture().unwrap(), expected.clone());
        let edit = engine.edit(|world| {
            let mut list = world.entities.items_mut::<Route>(world.find("plan-03")?)?;
            for _ in 0..rng.below(40) {
                let item = Vec2::splat(rng.below(50) as f32);
                let at = rng.below(expected.len() as u32 + 1) as usize;
                match rng.below(40) {
                    0..12 => (list.push(item)?, expected.push(item)).0,
                    12..20 => (list.insert(at, item)?, expected.insert(at, item)).0,
                    20..24 => assert_eq!(list.pop(), expected.pop()),
                    24..28 if at < expected.len() => {
                        assert_eq!(list.remove(at), expected.remove(at))
                    }
                    28..32 if at < expected.len() => (list[at], expected[at]) = (item, item),
                    32..34 => (list.retain(|it| *it != item), expected.retain(|it| *it != item)).0,
                    34 => (list.reverse(), expected.reverse()).0,
                    35 if round % 100 == 99 => (list.clear(), expected.clear()).0,
                    _ => (list.extend_from_slice(&[item; 3])?, expected.extend([item; 3])).0,
                }
            }
            Ok(())
        });
        edit.unwrap();
        if round % 5 == 0 {
            engine.roll_back(checkpoint).unwrap();
            expected = then;
        }
        assert_eq!(route(&engine, "plan-03"), expected);
    }
    assert!(route_usage(&engine).high_water > 1024);
}

#[test]
fn a_full_pool_names_its_setting_and_changes_nothing() {
    let mut engine = still(Limits::default().list::<Route>(8));
    let capacity = route_usage(&engine).capacity;
    let edit = engine.edit(|world| {
        let mut list = world.entities.items_mut::<Route>(world.find("plan-00")?)?;
        list.extend_from_slice(&[Vec2::X; 8])?;
        Ok((list.push(Vec2::Y).unwrap_err(), list.insert(0, Vec2::Y).is_err()))
    });
    let (full, is_refused) = edit.unwrap();
    assert_eq!(
        full.to_string(),
        format!("the pool of `route` items is full at {capacity}; raise it with `Limits::list`")
    );
    assert!(is_refused);
    assert_eq!(route(&engine, "plan-00"), [Vec2::X; 8]);

    // A loaded game is just as full, although its list would now fit in less.
    engine
        .edit(|world| Ok(world.entities.items_mut::<Route>(world.find("plan-00")?)?.truncate(3)))
        .unwrap();
    reload(&mut engine);
    let push = |engine: &mut Engine| {
        engine.edit(|world| {
            Ok(world.entities.items_mut::<Route>(world.find("plan-01")?)?.push(Vec2::X)?)
        })
    };
    assert!(push(&mut engine).is_err());
    engine.edit(|world| Ok(world.commands.despawn(world.find("plan-00")?))).unwrap();
    push(&mut engine).unwrap();
}

#[test]
fn a_parallel_loop_that_fills_the_pool_fails_its_system() {
    let game = town::types().system(|t| {
        let porters = t.entities.query::<(ItemsMut<Route>, With<Home>)>().chunk_rows(64);
        Ok(porters.par_for_each(|(mut route, ())| _ = route.extend_from_slice(&[Vec2::X; 60])))
    });
    for threads in [1, 3] {
        let run = |room| {
            engine_of(&game, Limits::default().threads(threads).list::<Route>(room))
                .step(&[])
                .map(drop)
        };
        run(128 * PORTERS).unwrap();
        assert!(
            run(32 * PORTERS)
                .unwrap_err()
                .to_string()
                .contains("the pool of `route` items is full")
        );
    }
}

#[test]
fn a_list_cannot_be_reached_twice() {
    let mut engine = still(Limits::default());
    let clash = engine.edit(|world| {
        let [porter, plan] = [world.find("porter-01")?, world.find("plan-01")?];
        let (_porters, others) = world.entities.split::<(ItemsMut<Route>, With<Home>)>();
        others.items::<Route>(plan)?;
        others.items::<Friends>(porter)?;
        assert_eq!(others.items::<Route>(porter), Err(Missing::Borrowed(porter, "route")));
        Ok(())
    });
    assert!(clash.unwrap_err().to_string().contains("borrowed"));
    let living =
        engine.edit(|world| world.commands.items_mut::<Route>(world.find("plan-01")?).map(drop));
    assert!(living.unwrap_err().to_string().contains("`entities.items_mut`"));
}

#[test]
fn the_hash_sees_items_and_not_where_they_lie() {
    let fill = |order: [&str; 2], detour: usize| {
        let mut engine = still(Limits::default());
        for id in order {
            let edit = engine.edit(|world| {
                let mut list = world.entities.items_mut::<Route>(world.find(id)?)?;
                list.extend_from_slice(&vec![
                    Vec2::splat(f32::from_bits(
                        0x7fc0_0000 + detour as u32
                    ));
                    3 + detour
                ])?;
                Ok(list.truncate(3))
            });
            edit.unwrap();
        }
        engine
    };
    let mut engine = fill(["plan-00", "plan-01"], 0);
    assert_eq!(engine.hash(), fill(["plan-01", "plan-00"], 100).hash());
    assert_ne!(engine.hash(), fill(["plan-00", "plan-02"], 0).hash());

    let before = engine.save().unwrap();
    engine
        .edit(|world| Ok(world.entities.items_mut::<Route>(world.find("porter-05")?)?[4].y = 2.0))
        .unwrap();
    let difference = before.difference(&engine.save().unwrap()).unwrap();
    assert_eq!(
        difference.to_string(),
        "after 0 ticks, `route.stops[4][1]` of entity `main/porter-05` is 1 in one run and 2 in the other"
    );
    assert!(
        engine
            .world()
            .show(engine.world().find("porter-01").unwrap())
            .contains("route: {stops: [[0, 1]]}")
    );
}

#[test]
fn each_placed_copy_has_lists_that_lead_to_its_own_entities() {
    let game = town::types().prefab("main");
    let entities =
        json!([plan("a", json!({ "friends": { "value": ["b", "a"] } })), plan("b", json!({}))]);
    let pack = || content(&game, entities.clone(), hut(1)).pack();
    let place = |engine: &mut Engine| {
        engine
            .edit(|world| world.commands.place(world.level.id(), InstanceId::numbered(1), Vec3::X))
    };
    let mut engine = Engine::new(&game, pack(), Limits::default()).unwrap();
    assert_eq!(place(&mut engine).unwrap().resolved, 2);
    reload(&mut engine);
    let world = engine.world();
    for instance in [InstanceId::ROOT, InstanceId::numbered(1)] {
        let [a, b] = ["a", "b"].map(|id| world.objects().find_id(instance, id).entity().unwrap());
        assert_eq!(world.entities().items::<Friends>(a).unwrap(), [b, a]);
    }

    let mut tight = Engine::new(&game, pack(), Limits::default().list::<Friends>(3)).unwrap();
    let hash = tight.hash();
    assert!(place(&mut tight).unwrap_err().to_string().contains("`friends` items is full"));
    assert_eq!(tight.hash(), hash);
}

#[test]
fn a_saved_list_follows_its_level_until_play_changes_it() {
    let game = town::types();
    let level = |stop: u32, late: bool| {
        let route = json!({ "route": { "stops": [[stop, 0]] } });
        let mut plans =
            Vec::from_iter(["kept", "emptied", "grown"].map(|id| plan(id, route.clone())));
        plans.push(plan("late", if late { route.clone() } else { json!({}) }));
        plans.extend(late.then(|| plan("added", route)));
        content(&game, plans.into(), hut(1)).pack()
    };
    let mut engine = Engine::new(&game, level(1, false), Limits::default()).unwrap();
    let edit = engine.edit(|world| {
        world.entities.items_mut::<Route>(world.find("emptied")?)?.clear();
        Ok(world.entities.items_mut::<Route>(world.find("grown")?)?.push(Vec2::Y)?)
    });
    edit.unwrap();
    let engine = resume(&game, level(2, true), &engine.save().unwrap()).unwrap();
    for id in ["kept", "late", "added"] {
        assert_eq!(route(&engine, id), [Vec2::new(2.0, 0.0)], "{id}");
    }
    assert_eq!(route(&engine, "emptied"), []);
    assert_eq!(route(&engine, "grown"), [Vec2::X, Vec2::Y]);
}

mod updates {
    use super::*;

    #[derive(Clone, Copy, Component)]
    #[repr(C)]
    struct Name(u32);

    #[derive(Clone, Copy, Kind)]
    struct Thing(Name);

    macro_rules! bag {
        ($name:ident, $field:ty $(, $($options:tt)*)?) => {
            #[derive(Clone, Copy, Component)]
            #[precast($($($options)*,)? runtime)]
            #[repr(C)]
            struct $name($field);
        };
    }
    bag!(Bag, List<u8>, list);
    bag!(Sack, List<u32>, list, was = "bag");
    bag!(Crate, List<u32>, list);
    bag!(Signed, List<i8>, list, name = "bag");
    bag!(Small, precast::SmallList<u8, 4>, sparse, name = "bag");

    fn load(old: &precast::Save, game: Game) -> Result<Engine, String> {
        let mut pack = game.pack_builder("empty").unwrap();
        pack.add_level(precast::LevelBuilder::new("main"));
        resume(&game, Pack::from_bytes(pack.finish().unwrap()).unwrap(), old)
            .map_err(|it| it.to_string())
    }

    #[test]
    fn a_list_is_carried_over_dropped_or_refused_by_name() {
        let base = || Game::new("bags").kind::<Thing>(1);
        let mut engine = Engine::empty(&base().list::<Bag>(512), Limits::default()).unwrap();
        let items = Vec::from_iter((0..300).map(|it| it as u8));
        let edit = engine.edit(|world| {
            let thing = world.commands.spawn(Thing(Name(1)))?;
            world.commands.items_mut::<Bag>(thing)?.extend_from_slice(&items)?;
            Ok(thing)
        });
        let thing = edit.unwrap();
        let save = crate::support::through_bytes(&engine);

        let renamed = load(&save, base().list::<Sack>(0)).unwrap();
        let wider = Vec::from_iter(items.iter().map(|&it| u32::from(it)));
        assert_eq!(renamed.world().entities().items::<Sack>(thing).unwrap(), wider);
        let dropped = load(&save, base()).unwrap();
        assert_eq!(
            dropped.world().migrations()[0].change,
            "the component `bag` is gone, and its value is dropped"
        );
        let refusal = |game| load(&save, game).err().unwrap();
        assert!(refusal(base().list::<Crate>(9)).contains("`crate` is new and could be it"));
        assert!(refusal(base().list::<Signed>(9)).contains("`bag.value[128]` of entity `#1`"));
        assert!(refusal(base().component::<Small>()).contains("is no longer a `list`"));

        let mut engine = Engine::empty(&base().component::<Small>(), Limits::default()).unwrap();
        let edit = engine.edit(|world| {
            let thing = world.commands.spawn(Thing(Name(1)))?;
            world.commands.add(thing, Small(Default::default()))
        });
        edit.unwrap();
        assert!(
            load(&engine.save().unwrap(), base().list::<Bag>(9))
                .err()
                .unwrap()
                .contains("has become a `list`")
        );
    }
}

#[test]
fn a_parallel_loop_that_fills_the_pool_faults_the_world_from_an_edit_too() {
    let mut engine = still(Limits::default().list::<Route>(32 * PORTERS));
    let edit = engine.edit(|world| -> Result<(), Fault> {
        let porters = world.entities.query::<(ItemsMut<Route>, With<Home>)>().chunk_rows(64);
        porters.par_for_each(|(mut route, ())| _ = route.extend_from_slice(&[Vec2::X; 60]));
        Err(Fault::Game("its own error"))
    });
    edit.unwrap_err();
    assert!(engine.step(&[]).unwrap_err().to_string().contains("`route` items is full"));
}

#[test]
fn every_way_of_writing_items_is_rolled_back() {
    let mut engine = still(Limits::default().checkpoints(2));
    let edit = |engine: &mut Engine, write: fn(&mut precast::ListMut<'_, Vec2>)| {
        let edit =
            engine.edit(|it| Ok(write(&mut it.entities.items_mut::<Route>(it.find("plan-00")?)?)));
        edit.unwrap();
        route(engine, "plan-00")
    };
    let before =
        edit(&mut engine, |list| (0..200).for_each(|x| list.push(Vec2::X * x as f32).unwrap()));
    let checkpoint = engine.capture().unwrap();
    let writes: [fn(&mut precast::ListMut<'_, Vec2>); 4] = [
        |list| list[150] = Vec2::Y,
        |list| list[40..90].fill(Vec2::Y),
        |list| [(0, 100), (50, 199)].into_iter().for_each(|(a, b)| list.swap(a, b)),
        |list| list.insert(70, Vec2::Y).unwrap(),
    ];
    for write in writes {
        let hash = engine.hash();
        assert_ne!(edit(&mut engine, write), before);
        assert_ne!(engine.hash(), hash);
        engine.roll_back(checkpoint).unwrap();
        assert_eq!(route(&engine, "plan-00"), before);
    }
}

#[test]
fn two_lists_that_an_update_makes_one_are_refused_if_an_entity_has_both() {
    #[derive(Clone, Copy, Component)]
    #[precast(runtime, list)]
    #[repr(C)]
    struct Bag(List<u32>);
    #[derive(Clone, Copy, Component)]
    #[precast(runtime, list)]
    #[repr(C)]
    struct Sack(List<u32>);
    #[derive(Clone, Copy, Component)]
    #[precast(runtime, list, was = ["bag", "sack"])]
    #[repr(C)]
    struct Trunk(List<u32>);

    let game = Game::new("luggage").kind::<town::Plan>(2);
    let limits = Limits::default;
    let mut engine = Engine::empty(&game.clone().list::<Bag>(8).list::<Sack>(8), limits()).unwrap();
    let mut updated = Engine::empty(&game.list::<Trunk>(8), limits()).unwrap();
    let owner = engine.edit(|world| world.commands.spawn(town::plan_at(Vec2::ZERO))).unwrap();
    engine.edit(|world| Ok(world.entities.items_mut::<Bag>(owner)?.push(1)?)).unwrap();
    updated.load_save(&engine.save().unwrap());
    updated.activate(&mut ()).unwrap();
    assert_eq!(updated.world().entities().items::<Trunk>(owner).unwrap(), [1]);

    engine.edit(|world| Ok(world.entities.items_mut::<Sack>(owner)?.push(2)?)).unwrap();
    updated.load_save(&engine.save().unwrap());
    let refusal = updated.activate(&mut ()).unwrap_err().to_string();
    assert!(refusal.contains("`sack`") || refusal.contains("`bag`"), "{refusal}");
}
