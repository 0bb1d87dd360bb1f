use precast::prelude::*;
use precast::{Attachment, Game};
use precast_tests::Content;
use precast_tests::town::{
    self, Heading, Home, Owner, PORTERS, Place, Plan, Porter, plan_at, porter_at,
};
use serde_json::json;

use super::{content, engine_of, hut, plan, resume, still};

#[test]
fn a_tick_sees_the_links_as_they_were_when_it_began() {
    let game = town::types().system(|t| {
        let [old, new] = [t.find("plan-00")?, t.find("plan-01")?];
        let first = if t.number == 0 { old } else { new };
        for (heading, ()) in t.entities.query::<(&mut Heading, With<Home>)>() {
            heading.to = Maybe::some(new);
            assert_eq!(t.links.to::<Heading>(first).len(), PORTERS);
        }
        Ok(())
    });
    let mut engine = engine_of(&game, Limits::default());
    (0..2).for_each(|_| _ = engine.step(&[]).unwrap());
    assert_eq!(
        engine.world().links().to::<Heading>(engine.world().find("plan-00").unwrap()).len(),
        0
    );
    assert_eq!(engine.world().links().to::<Heading>(Entity::NONE).len(), 0);
}

#[test]
fn a_long_chain_and_a_cycle_despawn_in_one_commit() {
    const CHAIN: usize = 50_000;
    let mut engine = still(Limits::default().headroom::<Plan>(CHAIN).additions(CHAIN));
    let before = engine.world().living();
    let edit = engine.edit(|world| {
        let chain = Vec::from_iter(
            world.commands.spawn_batch((0..CHAIN).map(|_| plan_at(Vec2::ZERO)))?.iter(),
        );
        world
            .commands
            .add_batch((0..CHAIN).map(|at| (chain[at], Owner(chain[(at + 1) % CHAIN]))))?;
        world.entities.get_mut::<Home>(world.find("porter-00")?)?.house = chain[7];
        Ok(chain[0])
    });
    let first = edit.unwrap();
    assert_eq!(engine.world().living(), before + CHAIN);
    engine.edit(|world| Ok(world.commands.despawn(first))).unwrap();
    let world = engine.world();
    assert_eq!(world.living(), before);
    assert_eq!(
        world.entities().get::<Home>(world.find("porter-00").unwrap()).unwrap().house,
        Entity::NONE
    );
}

#[test]
fn a_crowd_can_change_targets_in_any_order() {
    const CROWD: usize = 20_000;
    let mut engine = still(Limits::default().headroom::<Porter>(CROWD));
    engine
        .edit(|world| {
            world.commands.spawn_batch((0..CROWD).map(|_| porter_at(Vec2::ZERO))).map(drop)
        })
        .unwrap();
    let targets = ["plan-00", "plan-01", "plan-02"].map(|id| engine.world().find(id).unwrap());
    let rng = &mut precast::Rng::new(2);
    for share in [1, 2, 50, 1, 1000] {
        let edit = engine.edit(|world| {
            for (porter, heading, ()) in
                world.entities.query::<(Entity, &mut Heading, With<Home>)>()
            {
                match rng.below(4 * share) {
                    3 if share > 1 => _ = world.commands.despawn(porter),
                    pick @ 0..3 => heading.to = Maybe::some(targets[pick as usize]),
                    _ => {}
                }
            }
            Ok(())
        });
        edit.unwrap();
        let all = engine.world().entities();
        for target in targets {
            let heading = all
                .read::<(Entity, &Heading)>()
                .into_iter()
                .filter(|it| it.1.to.get() == Some(target));
            let mut expected = Vec::from_iter(heading.map(|it| it.0));
            expected.sort();
            assert_eq!(Vec::from_iter(engine.world().links().to::<Heading>(target)), expected);
        }
    }
}

#[test]
fn a_handle_that_names_nothing_counts_as_a_dead_target() {
    let mut engine = still(Limits::default());
    for slot in [200, 1 << 30] {
        let porter = engine.world().find("porter-00").unwrap();
        engine
            .edit(|world| {
                Ok(world.entities.get_mut::<Home>(porter)?.house = Entity::from_parts([slot, 1]))
            })
            .unwrap();
        assert_eq!(engine.world().entities().get::<Home>(porter).unwrap().house, Entity::NONE);
    }
}

#[derive(Clone, Copy, Component)]
#[precast(sparse)]
#[repr(C)]
struct Riding(Entity);

impl Attachment for Riding {
    type Transform = Place;
    fn parent(&self) -> Option<Entity> {
        Some(self.0)
    }
    fn transform(&self, parent: &Place) -> Place {
        *parent
    }
}

#[test]
fn orphans_and_owned_entities_take_each_other_with_them() {
    let mut engine = engine_of(&town::types().hierarchy::<Riding>(), Limits::default());
    let plans = [0, 1, 2, 3, 4].map(|at| engine.world().find(&format!("plan-0{at}")).unwrap());
    let edit = engine.edit(|world| {
        world.commands.add_batch([1, 3].map(|at| (plans[at], Riding(plans[at - 1]))))?;
        world.commands.add_batch([2, 4].map(|at| (plans[at], Owner(plans[at - 1]))))
    });
    edit.unwrap();
    engine.edit(|world| Ok(world.commands.despawn(plans[0]))).unwrap();
    assert_eq!(
        Vec::from_iter(
            engine.world().reactions().spawned::<Plan>().filter(|it| plans.contains(it))
        ),
        []
    );
    assert!(plans.iter().all(|&it| !engine.world().entities().contains(it)));
}

#[test]
fn an_entity_whose_owner_has_left_the_level_goes_when_a_save_is_loaded() {
    let game = town::types();
    let level = |ids: &[&str]| {
        content(&game, ids.iter().map(|id| plan(id, json!({}))).collect(), hut(1)).pack()
    };
    let mut engine = Engine::new(&game, level(&["a", "b"]), Limits::default()).unwrap();
    engine.edit(|world| world.commands.add(world.find("a")?, Owner(world.find("b")?))).unwrap();
    let save = engine.save().unwrap();
    assert_eq!(resume(&game, level(&["a", "b", "c"]), &save).unwrap().world().living(), 3);
    let engine = resume(&game, level(&["a"]), &save).unwrap();
    assert_eq!(engine.world().living(), 0);
    assert!(engine.world().migrations().iter().any(|it| it.change.contains("target of its link")));
}

#[test]
fn an_edit_that_fails_despawns_nothing_by_a_link() {
    let mut engine = still(Limits::default());
    let (plan, living) = (engine.world().find("plan-00").unwrap(), engine.world().living());
    engine.edit(|world| world.commands.add(plan, Owner(plan))).unwrap();
    let edit = engine.edit(|world| -> Result<(), Fault> {
        world.entities.get_mut::<Owner>(plan)?.0 = world.commands.spawn(porter_at(Vec2::ZERO))?;
        Err(Fault::Game("no"))
    });
    edit.unwrap_err();
    engine.step(&[]).unwrap();
    assert_eq!(engine.world().living(), living);
    assert_eq!(engine.world().entities().get::<Owner>(plan), Ok(&Owner(Entity::NONE)));
}

#[test]
fn a_written_schema_has_the_same_rules_and_indexing_keeps_packs_valid() {
    let schema = |options: &str| {
        format!(
            r#"{{ "version": 1, "id": "chests", "components": [{{ "id": "item", {options} "properties": [{{ "id": "chest", "type": "entity", "optional": true }}] }}] }}"#
        )
    };
    let entities = json!([
        { "id": "chest", "kind": "item", "properties": {} },
        { "id": "coin", "kind": "item", "properties": { "chest": "chest" } },
    ]);
    let indexed = schema(r#""indexed": "chest", "on_despawn": "despawn","#);
    let content = Content::written(&indexed, entities.clone());
    let model = content.compiler().model().unwrap().1.unwrap();
    for model in [model, content.pack().archive().model().unwrap().into()] {
        let older = Content::written(&schema(""), entities.clone()).pack();
        let mut engine = Engine::new(&Game::untyped(model), older, Limits::default()).unwrap();
        engine.edit(|world| Ok(world.commands.despawn(world.find("chest")?))).unwrap();
        assert_eq!(engine.world().living(), 0);
    }

    for (options, path) in [
        (r#""indexed": "lid","#, "indexed"),
        (r#""on_despawn": "clear","#, "on_despawn"),
        (r#""indexed": "chest", "on_despawn": "burn","#, "on_despawn"),
        (r#""list": true,"#, "list"),
        (r#""follows": true,"#, "follows"),
    ] {
        assert_eq!(
            Content::written(&schema(options), entities.clone()).faults(),
            [format!("invalid-schema components[0].{path}")]
        );
    }
}
