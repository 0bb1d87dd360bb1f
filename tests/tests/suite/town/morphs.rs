use precast::prelude::*;
use precast::{Change, Missing, OfKind, Pool};
use precast_tests::town::{
    self, Burning, Heading, Home, House, PLANS, PORTERS, Place, Plan, Porter, Route, plan_at,
    porter_at,
};
use serde_json::json;

use super::{content, engine_of, hut, plan, reload, resume, still};

fn is_porter(engine: &Engine, id: &str) -> bool {
    engine.world().entities().get::<Home>(engine.world().find(id).unwrap()).is_ok()
}

#[test]
fn a_morph_keeps_the_entity() {
    let mut engine = still(Limits::default().checkpoints(2).with_feed());
    let site = engine.world().find("plan-00").unwrap();
    let first = engine.capture().unwrap();
    engine.roll_back(first).unwrap();
    let handle = engine.world().handle(site);
    engine.changes(|_| {});
    let edit = engine.edit(|world| {
        world.entities.items_mut::<Route>(site)?.push(Vec2::X)?;
        world.commands.morph(site, porter_at(Vec2::ONE))?;
        world.commands.add(site, Burning(2))?;
        Ok(world.entities.get::<Home>(site).is_ok())
    });
    assert_eq!(edit, Ok(false));

    let mut changes = Vec::<Change>::new();
    engine.changes(|change| changes.push(change));
    assert_eq!(changes, []);
    assert_eq!(engine.world().resolve(handle), Ok(site));
    let morphed = engine.capture().unwrap();
    engine.roll_back(first).unwrap();
    assert!(!is_porter(&engine, "plan-00"));
    engine.roll_back(morphed).unwrap();
    reload(&mut engine);
    let world = engine.world();
    assert!(is_porter(&engine, "plan-00"));
    assert_eq!(world.id_of(site), Some("plan-00"));
    assert_eq!(world.entities().get::<Burning>(site), Ok(&Burning(2)));
    assert_eq!(world.entities().items::<Route>(site).unwrap(), [Vec2::X]);
    assert_eq!(world.links().to::<Heading>(site).len(), PORTERS);
    assert_eq!(world.entities().read::<OfKind<Plan>>().count(), PLANS - 1);
}

#[test]
fn a_morph_that_fails_changes_nothing() {
    let mut engine = still(Limits::default().headroom::<Porter>(3).morphs(2));
    let plans = [0, 1, 2].map(|at| engine.world().find(&format!("plan-0{at}")).unwrap());
    let edit = engine.edit(|world| {
        let results = plans
            .map(|it| world.commands.morph(it, porter_at(Vec2::ZERO)).map_err(|it| it.to_string()));
        assert_eq!(
            world.commands.morph(Entity::NONE, plan_at(Vec2::ZERO)),
            Err(Missing::Stale(Entity::NONE).into())
        );
        Ok(results)
    });
    let full = "the pool of changes of kind is full at 2; raise it with `Limits::morphs`";
    assert_eq!(edit.unwrap(), [Ok(()), Ok(()), Err(full.into())]);
    assert_eq!(engine.world().usage().find(|it| it.pool == Pool::Morphs).unwrap().high_water, 2);

    let edit = engine.edit(|world| {
        world.commands.morph(plans[2], porter_at(Vec2::ZERO))?;
        world.commands.morph(plans[0], porter_at(Vec2::ZERO))
    });
    assert!(edit.unwrap_err().to_string().contains("`porter` entities is full"));
    assert_eq!(
        ["plan-00", "plan-01", "plan-02"].map(|id| is_porter(&engine, id)),
        [true, true, false]
    );
}

#[test]
fn a_parallel_loop_morphs_all_or_none() {
    const CROWD: usize = 3000;
    let game = town::types().system(|t| {
        let porters = t.entities.query::<(Entity, &Place, With<Home>)>().chunk_rows(64);
        _ = porters.par_for_each_with(
            &mut t.commands,
            &mut t.events,
            |(porter, place, ()), out| out.morph(porter, plan_at(place.0)),
        );
        Ok(())
    });
    let run = |threads, plans| {
        let mut engine = engine_of(
            &game,
            Limits::default().threads(threads).headroom::<Porter>(CROWD).headroom::<Plan>(plans),
        );
        engine
            .edit(|world| {
                world
                    .commands
                    .spawn_batch((0..CROWD).map(|at| porter_at(Vec2::splat(at as f32))))
                    .map(drop)
            })
            .unwrap();
        engine.step(&[]).unwrap();
        (engine.world().entities().read::<&Home>().count(), engine.hash())
    };
    assert_eq!(run(1, CROWD + PORTERS).0, 0);
    assert_eq!(run(3, CROWD + PORTERS), run(1, CROWD + PORTERS));
    assert_eq!(run(3, CROWD).0, CROWD + PORTERS);
}

#[test]
fn a_saved_entity_keeps_the_kind_that_play_gave_it() {
    let game = town::types();
    let level = |ids: &[&str], x: u32| {
        let plans = ids.iter().map(|id| plan(id, json!({})));
        let content = content(&game, plans.collect(), hut(1));
        let moved = content
            .read("levels/main.json")
            .replace(r#""value":[0,0]"#, &format!(r#""value":[{x},0]"#));
        content.write("levels/main.json", moved).pack()
    };
    let mut engine = Engine::new(&game, level(&["b", "c", "d"], 0), Limits::default()).unwrap();
    let edit = engine.edit(|world| {
        world.entities.get_mut::<Heading>(world.find("d")?)?.to = Maybe::some(world.find("c")?);
        ["b", "c"]
            .into_iter()
            .try_for_each(|id| world.commands.morph(world.find(id)?, porter_at(Vec2::ZERO)))
    });
    edit.unwrap();
    let save = engine.save().unwrap();

    // The level gains an entity, which gives all the others new handles, and loses one that play has built on.
    let engine = resume(&game, level(&["a", "b", "d"], 5), &save).unwrap();
    let world = engine.world();
    let place = |id| world.entities().get::<Place>(world.find(id).unwrap()).unwrap().0.x;
    assert_eq!((is_porter(&engine, "b"), place("b"), place("d")), (true, 0.0, 5.0));
    let target =
        world.entities().get::<Heading>(world.find("d").unwrap()).unwrap().to.get().unwrap();
    assert!(world.entities().get::<Home>(target).is_ok());
    assert_eq!(world.living(), 4);

    let without = Game::new("town")
        .kind::<Plan>(0)
        .kind::<House>(0)
        .retired("porter")
        .retired("home")
        .retired("census");
    let pack =
        content(&without, ["b", "c", "d"].map(|id| plan(id, json!({}))).into(), hut(1)).pack();
    assert_eq!(resume(&without, pack, &save).unwrap().world().living(), 1);
}
