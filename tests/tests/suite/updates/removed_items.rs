//! Loading a save that refers to a definition which is gone, as when a mod is removed.

use precast::prelude::*;
use precast::{LevelId, SmallList};
use precast_tests::Content;
use serde_json::json;

use super::{game, load_on, notes};
use crate::support::through_bytes;

/// A game whose table `item` has this `if_gone`, and a save that has a mod's item wherever one can be.
macro_rules! modded {
    ($module:ident, $($if_gone:tt)*) => {
        mod $module {
            use super::*;

            #[derive(Clone, Copy, Definition)]
            #[precast(if_gone = $($if_gone)*)]
            #[repr(C)]
            struct Item {
                id: Text,
                blurb: Text,
            }

            #[derive(Clone, Copy, Component)]
            #[precast(inherits = item)]
            #[repr(C)]
            struct Holds {
                item: Def<Item>,
                blurb: Text,
                #[precast(default = 1)]
                count: u32,
            }

            #[derive(Clone, Copy, Component)]
            #[precast(sparse, runtime)]
            #[repr(C)]
            struct Wants(Def<Item>);

            #[derive(Clone, Copy, Kind)]
            struct Holder(Holds);

            #[derive(Clone, Copy, Default, Record)]
            #[repr(C)]
            struct Bag {
                items: SmallList<Def<Item>, 3>,
                best: Maybe<Def<Item>>,
            }

            #[derive(Clone, Copy, Record)]
            #[repr(C)]
            struct Gift(Def<Item>);

            /// Loads the save without the mod, and describes what is left, or why the load was refused.
            pub fn without_the_mod() -> String {
                let game = Game::new("g").kind::<Holder>(1).component::<Wants>().resource(Bag::default()).timer::<Gift>(1);
                let content = Content::of(&game, json!([{ "id": "hero", "kind": "holder", "components": { "holds": { "item": "axe" } } }]));
                content.edit("precast.json", "{", r#"{ "definitions": { "item": ["items.json"] },"#);
                let items = json!([{ "id": "axe", "blurb": "Sharp." }, { "id": "junk", "blurb": "Dull." }]);
                let base = content.write("items.json", items.to_string()).revision();
                let with_mod = Content::layer("magic", &base, json!([{ "id": "magic:wand", "blurb": "Odd." }])).revision();

                let mut engine = Engine::new(&game, &with_mod, Limits::default()).unwrap();
                let play = |world: &mut precast::Edit| {
                    let [axe, wand] = ["axe", "magic:wand"].map(|key| world.catalog.table::<Item>().find(key).unwrap());
                    let hero = world.find("hero")?;
                    let holds = Holds { item: wand, blurb: world.catalog[wand].blurb, count: 9 };
                    let held = world.entities.get_mut::<Holds>(hero)?;
                    held.item = wand;
                    held.count = 4;
                    world.commands.add(hero, Wants(wand))?;
                    world.commands.spawn(Holder(holds))?;
                    let bag = world.resources.get_mut::<Bag>();
                    bag.items.extend_from_slice(&[wand, axe, wand])?;
                    bag.best = Some(wand).into();
                    Ok(world.timers.after(5, Gift(wand))?)
                };
                let timer = engine.edit(play).unwrap();
                let save = through_bytes(&engine);
                assert_eq!(Vec::from_iter(save.layers()), ["magic"]);

                let breaks_saves = precast_build::diff(&with_mod, &base).unwrap().breaks_saves;
                let loaded = load_on(&game, base, &save);
                assert_eq!(breaks_saves, loaded.is_err());
                let mut engine = match loaded {
                    Ok(engine) => engine,
                    Err(why) => return format!("{why}\n"),
                };
                let gift = engine.edit(|world| Ok(world.timers.cancel::<Gift>(timer))).unwrap();
                let world = engine.world();
                let catalog = engine.world().revision();
                let key = |item: Def<Item>| &catalog[catalog[item].id];
                let bag = world.resources().get::<Bag>();
                let mut said = notes(&engine);
                for (entity, holds) in world.entities().read::<(Entity, &Holds)>() {
                    let wants = world.entities().get::<Wants>(entity).ok().map(|it| key(it.0));
                    said.push(format!("holds {} {} ({}), wants {wants:?}", holds.count, key(holds.item), &catalog[holds.blurb]));
                }
                let items = Vec::from_iter(bag.items.iter().map(|&item| key(item)));
                said.push(format!("bag {items:?}, best {:?}, gift {:?}\n", bag.best.get().map(key), gift.map(|it| key(it.0))));
                said.join("\n")
            }
        }
    };
}

modded!(refusing, refuse);
modded!(dropping, drop);
modded!(replacing, replace("junk"));

#[test]
fn a_game_says_what_becomes_of_an_item_from_a_mod_that_is_gone() {
    let said =
        [refusing::without_the_mod(), dropping::without_the_mod(), replacing::without_the_mod()];
    insta::assert_snapshot!("mod_removed", said.join("\n"));
}

#[test]
fn an_item_that_is_dropped_takes_its_mod_s_other_things_with_it() {
    #[derive(Clone, Copy, Definition)]
    #[precast(if_gone = drop)]
    #[repr(C)]
    struct Item {
        id: Text,
    }

    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Find {
        level: LevelId,
        item: Def<Item>,
    }

    #[derive(Clone, Copy, Default, Record)]
    #[repr(C)]
    struct Finds(SmallList<Find, 2>);

    let game = game().resource(Finds::default());
    let content = Content::of(&game, json!([]));
    content.edit("precast.json", "{", r#"{ "definitions": { "item": ["items.json"] },"#);
    let base = content.write("items.json", r#"[{ "id": "axe" }]"#).revision();
    content.write("levels/cave.json", precast_tests::level("cave", json!([])).to_string());
    let more = content.write("items.json", r#"[{ "id": "axe" }, { "id": "orb" }]"#).revision();

    let mut engine = Engine::new(&game, more, Limits::default()).unwrap();
    let find = |world: &mut precast::Edit| {
        let finds = [("cave", "orb"), ("main", "axe")].map(|(level, item)| Find {
            level: world.catalog.find_level(level).unwrap(),
            item: world.catalog.table::<Item>().find(item).unwrap(),
        });
        Ok(world.resources.get_mut::<Finds>().0.extend_from_slice(&finds)?)
    };
    engine.edit(find).unwrap();
    let loaded = load_on(&game, base, &through_bytes(&engine)).unwrap();
    assert_eq!(loaded.world().resources().get::<Finds>().0.len(), 1);
}
