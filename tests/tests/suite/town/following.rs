//! A rebalance reaches what was spawned from a definition.

use precast::prelude::*;
use precast_tests::town::{self, Build, Design, Health, House, Place};
use serde_json::json;

use super::{content, hut, reload, resume};

/// Builds houses, and changes each as play might.
fn build<const N: usize>(engine: &mut Engine, played: [fn(&mut House); N]) -> [Entity; N] {
    played.map(|play| {
        let spawn = engine.edit(|world| {
            let hut = world.catalog.table::<Design>().find("hut").unwrap();
            world.commands.spawn(House(Place(Vec2::ONE), world.commands.inherit(hut), Health(0)))
        });
        let entity = spawn.unwrap();
        let edit = engine.edit(|world| {
            let (place, build, health) =
                world.entities.fetch::<(&mut Place, &mut Build, &mut Health)>(entity)?;
            let mut house = House(*place, *build, *health);
            play(&mut house);
            Ok(House(*place, *build, *health) = house)
        });
        edit.map(|()| entity).unwrap()
    })
}

fn values(engine: &Engine, house: Entity) -> [u32; 3] {
    let all = engine.world().entities();
    let build = all.get::<Build>(house).unwrap();
    [build.walls, build.doors, all.get::<Health>(house).unwrap().0]
}

#[test]
fn only_what_play_has_left_alone_follows() {
    let game = town::types();
    let pack = |walls| content(&game, json!([]), hut(walls)).pack();
    let mut engine = Engine::new(&game, pack(4), Limits::default()).unwrap();
    let houses =
        build(&mut engine, [|_| {}, |it| it.2.0 = 7, |it| it.1.walls = 9, |it| it.1.doors = 5]);
    reload(&mut engine);
    assert_eq!(
        houses.map(|it| values(&engine, it)),
        [[4, 2, 40], [4, 2, 7], [9, 2, 40], [4, 5, 40]]
    );

    let engine = resume(&game, pack(6), &engine.save().unwrap()).unwrap();
    assert_eq!(
        houses.map(|it| values(&engine, it)),
        [[6, 2, 60], [6, 2, 7], [9, 2, 40], [6, 5, 60]]
    );
    let notes = Vec::from_iter(engine.world().migrations().iter().map(ToString::to_string));
    let followed = |field| format!("`{field}` came from content, and has the new content's value");
    assert_eq!(
        notes,
        [followed("build.walls") + " (3 times)", followed("health.value") + " (2 times)"]
    );

    let engine = resume(&game, pack(1), &engine.save().unwrap()).unwrap();
    assert_eq!(values(&engine, houses[0]), [1, 2, 10]);
}

mod later {
    use super::*;

    #[derive(Clone, Copy, Definition)]
    #[repr(C)]
    pub struct Design {
        id: Text,
        roofs: u32,
    }

    #[derive(Clone, Copy, Component)]
    #[precast(inherits = design, follows)]
    #[repr(C)]
    pub struct Build {
        design: Def<Design>,
        pub walls: u32,
        pub doors: u32,
        pub roofs: u32,
    }

    #[derive(Clone, Copy, Kind)]
    #[precast(recipe = raise)]
    pub struct House(Place, Build, Health);

    fn raise(house: &mut House, _: &Catalog) -> Result<(), Fault> {
        Ok(house.2.0 = 100 * house.1.roofs)
    }

    #[derive(Clone, Copy, Component)]
    #[precast(sparse, inherits = design, follows)]
    #[repr(C)]
    pub struct Sign {
        design: Maybe<Def<Design>>,
        #[precast(default = "For sale")]
        text: Text,
    }
}

#[test]
fn a_new_field_comes_from_the_definition_and_one_that_it_has_lost_stays() {
    let game = town::types();
    let mut engine =
        Engine::new(&game, content(&game, json!([]), hut(4)).pack(), Limits::default()).unwrap();
    let [house] = build(&mut engine, [|_| {}]);
    let game = Game::new("town").kind::<later::House>(0).retired("census");
    let pack = content(&game, json!([]), json!([{ "id": "hut", "roofs": 3 }])).pack();
    let engine = resume(&game, pack, &engine.save().unwrap()).unwrap();
    let all = engine.world().entities();
    let build = all.get::<later::Build>(house).unwrap();
    assert_eq!([build.walls, build.doors, build.roofs], [4, 2, 3]);
    assert_eq!(all.get::<Health>(house), Ok(&Health(300)));
}

#[test]
fn a_default_that_a_spawn_cannot_have_is_refused_at_load() {
    let refusal = Engine::empty(&Game::new("signs").component::<later::Sign>(), Limits::default())
        .err()
        .unwrap();
    assert!(
        refusal.to_string().starts_with("`sign.text` cannot be spawned from a definition"),
        "{refusal}"
    );
}
