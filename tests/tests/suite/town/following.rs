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

    #[derive(Clone, Copy, Component)]
    #[precast(sparse, inherits = design, follows)]
    #[repr(C)]
    pub struct Upgrade {
        design: Def<Design>,
        next: Def<Design>,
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
fn a_field_that_a_spawn_cannot_fill_is_refused_at_load() {
    let game = Game::new("signs");
    let games = [
        (game.clone().component::<later::Sign>(), "sign.text"),
        (game.component::<later::Upgrade>(), "upgrade.next"),
    ];
    for (game, field) in games {
        let refusal = Engine::empty(&game, Limits::default()).err().unwrap().to_string();
        let start = format!("`{field}` cannot be spawned from a definition");
        assert!(refusal.starts_with(&start), "{refusal}");
    }
}

/// A game of towers, whose `Stats` have these fields.
macro_rules! towers {
    ($module:ident { $($stats:tt)* }) => {
        mod $module {
            use super::*;

            #[derive(Clone, Copy, Definition)]
            #[precast(if_gone = drop)]
            #[repr(C)]
            pub struct Weapon {
                id: Text,
            }

            #[derive(Clone, Copy, Definition)]
            #[repr(C)]
            pub struct Design {
                id: Text,
                walls: u32,
                weapon: Def<Weapon>,
            }

            #[derive(Clone, Copy, Record)]
            #[repr(C)]
            pub struct Stats { $($stats)* }

            #[derive(Clone, Copy, Component)]
            #[precast(inherits = design, follows)]
            #[repr(C)]
            pub struct Build {
                design: Def<Design>,
                pub walls: u32,
                pub weapon: Def<Weapon>,
                pub stats: Stats,
            }

            #[derive(Clone, Copy, Default, Component)]
            #[precast(runtime)]
            #[repr(C)]
            pub struct Power {
                pub bonus: u32,
                pub attack: u32,
            }

            #[derive(Clone, Copy, Kind)]
            #[precast(recipe = arm)]
            pub struct Tower(pub Build, pub Power);

            fn arm(Tower(build, power): &mut Tower, _: &Catalog) -> Result<(), Fault> {
                power.attack = build.walls + power.bonus;
                if build.walls == 0 { Err(Fault::Game("a ruin")) } else { Ok(()) }
            }

            pub fn game(weapon: &str) -> (Game, Pack) {
                let game = Game::new("towers").kind::<Tower>(5);
                let mut pack = game.pack_builder("towers").unwrap();
                let (id, weapon) = (pack.text("keep"), pack.text(weapon));
                let weapon = pack.define(Weapon { id: weapon });
                pack.define(Design { id, walls: 4, weapon });
                pack.add_level(precast::LevelBuilder::new("main"));
                let pack = Pack::from_bytes(pack.finish().unwrap()).unwrap();
                (game, pack)
            }
        }
    };
}

towers!(shipped { pub range: u32 });
towers!(patched { pub range: u32, #[precast(default = 5)] pub armour: u32 });

/// Builds a tower, plays it, and loads it in a patch that has this weapon and a new field.
fn after_the_patch(weapon: &str, play: fn(&mut shipped::Build, &mut shipped::Power)) -> [u32; 4] {
    let (game, pack) = shipped::game("bow");
    let mut engine = Engine::new(&game, pack, Limits::default()).unwrap();
    let spawn = engine.edit(|world| {
        let keep = world.catalog.table::<shipped::Design>().find("keep").unwrap();
        world.commands.spawn(shipped::Tower(world.commands.inherit(keep), Default::default()))
    });
    let tower = spawn.unwrap();
    let edit = engine.edit(|world| {
        let (build, power) = world.entities.fetch::<(&mut _, &mut _)>(tower)?;
        Ok(play(build, power))
    });
    edit.unwrap();
    let (game, pack) = patched::game(weapon);
    let engine = resume(&game, pack, &engine.save().unwrap()).unwrap();
    let all = engine.world().entities();
    let build = all.get::<patched::Build>(tower).unwrap();
    let power = all.get::<patched::Power>(tower).unwrap();
    [build.walls, build.stats.armour, power.bonus, power.attack]
}

#[test]
fn a_follower_outlives_a_definition_that_it_only_inherited_and_takes_nested_defaults() {
    assert_eq!(after_the_patch("crossbow", |_, _| {}), [4, 5, 0, 4]);
}

#[test]
fn an_update_does_not_give_played_values_to_the_recipe_afresh() {
    assert_eq!(after_the_patch("bow", |_, power| power.bonus = 5), [4, 5, 5, 4]);
    assert_eq!(after_the_patch("bow", |build, _| build.walls = 0), [0, 5, 0, 4]);
}
