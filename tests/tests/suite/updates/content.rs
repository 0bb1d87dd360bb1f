//! Saves and live reloads across changes to content and to the game's types.

use precast::prelude::*;
use precast::{InstanceId, LoadError, Save, SmallList, SmallText};
use precast_tests::{Content, LETTERS};
use serde_json::{Value, json};

use crate::support::through_bytes;

/// Two releases of one game, whose types have the same ids.
macro_rules! release {
    ($module:ident { mood: [$($mood:ident),*], beast: { $($beast:tt)* }, vigour: { $($vigour:tt)* }, purse: { $($purse:tt)* } }) => {
        mod $module {
            use super::*;

            #[derive(Clone, Copy, Definition)]
            #[repr(C)]
            pub struct Breed {
                pub id: Text,
                pub pace: u32,
                pub cry: Text,
            }

            #[derive(Clone, Copy, Debug, PartialEq, Record)]
            #[repr(u8)]
            pub enum Mood { $($mood),* }

            #[derive(Clone, Copy, Component)]
            #[precast(inherits = breed)]
            #[repr(C)]
            pub struct Beast { $($beast)* }

            #[derive(Clone, Copy, Component)]
            #[precast(runtime)]
            #[repr(C)]
            pub struct Vigour { $($vigour)* }

            #[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
            #[repr(C)]
            pub struct Purse { $($purse)* }

            #[derive(Clone, Copy, Kind)]
            #[precast(name = "beast", recipe = Self::wake)]
            pub struct Animal(pub Beast, pub Vigour);

            pub fn game() -> Game {
                Game::new("zoo").kind::<Animal>(4).instance_state(Purse::default()).instances(1)
            }
        }
    };
}

release!(old {
    mood: [Calm, Wild],
    beast: { pub breed: Def<Breed>, pub pace: u32, pub spots: u32, pub friend: Maybe<Entity>, },
    vigour: { pub stamina: u32, pub cry: Text, pub moods: SmallList<Mood, 3>, },
    purse: { pub coins: u16, pub keys: u16, }
});

release!(new {
    mood: [Sleepy, Wild, Calm],
    beast: { pub friend: Maybe<Entity>, #[precast(default = [1, 2.5])] pub size: Vec2, pub pace: u32, pub breed: Def<Breed>, },
    vigour: { pub moods: SmallList<Mood, 7>, pub cry: Text, pub thirst: u32, pub stamina: u32, },
    purse: { #[precast(default = "nobody")] pub owner: SmallText<7>, pub coins: u32, }
});

release!(broken {
    mood: [Calm],
    beast: { pub breed: Def<Breed>, pub pace: u32, pub spots: u32, pub friend: Maybe<Entity>, },
    vigour: { pub stamina: u32, pub cry: Text, pub moods: SmallList<Mood, 3>, },
    purse: { pub coins: u16, pub keys: u16, }
});

release!(demanding {
    mood: [Calm, Wild],
    beast: { pub breed: Def<Breed>, pub pace: u32, pub spots: u32, pub friend: Maybe<Entity>, pub horns: Text, },
    vigour: { pub stamina: u32, pub cry: Text, pub moods: SmallList<Mood, 3>, },
    purse: { pub coins: u16, pub keys: u16, }
});

macro_rules! recipes {
    ($($module:ident $(+ $thirst:ident)?),*) => {$(
        impl $module::Animal {
            fn wake(&mut self, catalog: &Catalog) -> Result<(), Fault> {
                self.1.stamina = 10 * self.0.pace;
                self.1.cry = catalog[self.0.breed].cry;
                $(self.1.$thirst = self.0.pace + 100;)?
                Ok(())
            }
        }
    )*};
}
recipes!(old, new + thirst, broken, demanding);

fn breeds(breeds: &[(&str, u32)]) -> Value {
    breeds
        .iter()
        .map(|(id, pace)| json!({ "id": id, "pace": pace, "cry": format!("{id}!") }))
        .collect()
}

/// A pack whose levels `main` and `pen` both have these beasts, each given as its id and properties.
fn zoo(game: &Game, beasts: &[(&str, Value)], breeds: Value, renames: Value) -> Pack {
    let beasts: Value = beasts
        .iter()
        .map(|(id, properties)| json!({ "id": id, "kind": "beast", "properties": properties }))
        .collect();
    let content = Content::of(game, beasts.clone());
    let mut project: Value = serde_json::from_str(&content.read("precast.json")).unwrap();
    project["definitions"] = json!({ "breed": ["breeds.json"] });
    project["renames"] = json!({ "breed": renames });
    content.write("levels/pen.json", precast_tests::level("pen", beasts).to_string());
    content
        .write("precast.json", project.to_string())
        .write("breeds.json", breeds.to_string())
        .pack()
}

fn old_beasts() -> [(&'static str, Value); 4] {
    ["bo", "dee", "fay", "gus"]
        .map(|id| (id, json!({ "breed": "ox", "spots": 2, "friend": "dee" })))
}

const PEN: InstanceId = InstanceId::numbered(1);

/// A save of the old release, in which `bo` is tired and wild, `fay` is dead, and a new yak's friend is the pen's `dee`.
fn played() -> Save {
    let pack = zoo(&old::game(), &old_beasts(), breeds(&[("ox", 1), ("yak", 2)]), json!({}));
    let mut engine =
        Engine::new(&old::game(), pack, Limits::default().headroom::<old::Animal>(5)).unwrap();
    engine.place("pen", PEN, Vec3::ZERO, &mut ()).unwrap();
    engine.instance_state_mut().get_mut::<old::Purse>().coins = 40_000;
    let play = |world: &mut precast::Edit| {
        let bo = world.find("bo")?;
        let fay = world.find("fay")?;
        let friend = world.objects.find_id(PEN, "dee").entity().into();
        let vigour = world.entities.get_mut::<old::Vigour>(bo)?;
        vigour.stamina = 3;
        vigour.moods.extend_from_slice(&[old::Mood::Wild, old::Mood::Calm])?;
        let vigour = *vigour;
        let breed = world.catalog.table::<old::Breed>().find("yak").unwrap();
        world.commands.despawn(fay);
        world.commands.spawn(old::Animal(old::Beast { breed, pace: 7, spots: 0, friend }, vigour))
    };
    engine.edit(play).unwrap();
    through_bytes(&engine)
}

fn load(game: &Game, pack: Pack, save: &Save) -> Result<Engine, LoadError> {
    let limits = Limits::default().headroom::<new::Animal>(5).headroom::<old::Animal>(5);
    Engine::resume(
        game,
        pack,
        save,
        limits.headroom::<broken::Animal>(5).headroom::<demanding::Animal>(5),
    )?
    .finish(&mut ())
}

#[test]
fn a_save_opens_after_definitions_fields_and_entities_have_changed() {
    let beasts =
        ["al", "bo", "dee", "fay"].map(|id| (id, json!({ "breed": "ox", "friend": "dee" })));
    let pack = zoo(
        &new::game(),
        &beasts,
        breeds(&[("ox", 4), ("ant", 9), ("bison", 2)]),
        json!({ "yak": "bison" }),
    );
    let engine = load(&new::game(), pack, &played()).unwrap();
    let world = engine.world();
    let catalog = engine.world().revision();
    let name = |entity| {
        world.objects().origin(entity).map_or("born".into(), |it| {
            format!("{}/{}", catalog.level_name(it.instance.level), it.id)
        })
    };

    let mut said = String::new();
    for (entity, beast, vigour) in world.entities().read::<(Entity, &new::Beast, &new::Vigour)>() {
        let breed = &catalog[catalog[beast.breed].id];
        let friend = name(beast.friend.get().unwrap());
        let new::Beast { pace, size, .. } = beast;
        let new::Vigour { moods, cry, thirst, stamina } = vigour;
        said += &format!(
            "{}: {breed} {} pace {pace} size {size} friend {friend} stamina {stamina} thirst {thirst} {moods:?}\n",
            name(entity),
            &catalog[*cry]
        );
    }
    said += &format!("{:?}\n\n", engine.instance_state().get::<new::Purse>());
    world.migrations().iter().for_each(|change| said += &format!("{change}\n"));
    insta::assert_snapshot!("carried_over", said);
    assert!(world.find("fay").is_err() && world.find("al").is_ok());
}

#[test]
fn what_cannot_be_carried_over_is_named_and_the_active_world_is_untouched() {
    let save = played();
    let both = || breeds(&[("ox", 1), ("yak", 2)]);
    let mut said = String::new();
    let horned =
        old_beasts().map(|(id, _)| (id, json!({ "breed": "ox", "spots": 2, "horns": "long" })));
    for (game, beasts, breeds) in [
        (old::game(), old_beasts(), breeds(&[("ox", 1)])),
        (broken::game(), old_beasts(), both()),
        (demanding::game(), horned, both()),
    ] {
        said += &format!(
            "{}\n",
            load(&game, zoo(&game, &beasts, breeds, json!({})), &save).err().unwrap()
        );
    }
    let mut engine = Engine::new(
        &old::game(),
        zoo(&old::game(), &old_beasts(), both(), json!({})),
        Limits::default().capacity::<old::Animal>(5),
    )
    .unwrap();
    let before = engine.hash();
    engine.load_save(&save);
    said += &format!("{}\n", engine.activate(&mut ()).unwrap_err());
    assert!(engine.hash() == before && engine.step(&[]).is_ok());
    insta::assert_snapshot!("not_carried_over", said);
}

#[test]
fn a_save_follows_uuids_through_a_migration_new_labels_and_a_moved_file() {
    let game = arena::game();
    let content = Content::arena();
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    (0..30).for_each(|_| _ = engine.step(&[]).unwrap());
    let place = |engine: &Engine, id| {
        engine
            .world()
            .entities()
            .get::<arena::Transform>(engine.world().find(id).unwrap())
            .unwrap()
            .position
    };
    let walked = place(&engine, "doorman");

    let (_, rewrites) = content.compiler().migrate(&content.outside("ids.json")).unwrap();
    rewrites.iter().for_each(|rewrite| std::fs::write(&rewrite.path, &rewrite.text).unwrap());
    let migrated = load(&game, content.pack(), &through_bytes(&engine)).unwrap();
    assert_eq!((migrated.hash(), migrated.world().migrations()), (engine.hash(), &[][..]));

    content.edit("levels/first-room.json", r#""label": "doorman""#, r#""label": "porter""#);
    for file in ["precast.json", "levels/first-room.json", "levels/second-room.json"] {
        content.write(file, content.read(file).replace(r#""first-room""#, r#""hall""#));
    }
    let renamed = load(&game, content.pack(), &through_bytes(&migrated)).unwrap();
    assert_eq!(place(&renamed, "porter"), walked);
    assert_eq!(
        Vec::from_iter(renamed.world().migrations().iter().map(ToString::to_string)),
        ["the level `first-room` is now `hall`"]
    );
}

#[test]
fn an_enemy_that_a_level_gains_hunts_and_one_that_it_loses_is_gone() {
    let game = arena::game();
    let content = Content::arena();
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    engine.step(&[]).unwrap();
    let mut engine = load(
        &game,
        content.edit("levels/first-room.json", "doorman", "bouncer").pack(),
        &through_bytes(&engine),
    )
    .unwrap();
    let bouncer = engine.world().find("bouncer").unwrap();
    let place = |engine: &Engine| {
        engine.world().entities().get::<arena::Transform>(bouncer).unwrap().position
    };
    let before = place(&engine);
    engine.step(&[]).unwrap();
    assert!(place(&engine) != before && engine.world().living() == 4);
}

#[test]
fn saved_text_follows_an_edit_to_the_content() {
    let game = letters::game();
    let content = Content::copy_of(LETTERS, Some(letters::game()));
    let mut engine = Engine::new(&game, content.pack(), Limits::default()).unwrap();
    let reading = |engine: &Engine| {
        Some(
            engine.world().revision()
                [engine.world().resources().get::<letters::Reading>().0.get()?.content]
                .to_owned(),
        )
    };
    while reading(&engine).is_none() {
        engine.advance(&mut (), &[precast_tests::letters_input(engine.ticks())]).unwrap();
    }
    let pack = content
        .edit(
            "letters.json",
            &json!(reading(&engine)).to_string(),
            r#""A longer letter, with no typos.""#,
        )
        .pack();
    assert_eq!(
        reading(&load(&game, pack, &through_bytes(&engine)).unwrap()).unwrap(),
        "A longer letter, with no typos."
    );
}

#[test]
fn a_reload_that_keeps_state_tunes_a_running_game() {
    let game = arena::game().play_while_loading();
    let content = Content::arena();
    let limits = Limits::default().keep_state_on_reload().load_slice(512);
    let mut engine = Engine::at_level(&game, content.pack(), "second-room", limits).unwrap();
    (0..30).for_each(|_| _ = engine.step(&[]).unwrap());
    let enemies = |engine: &Engine| {
        let entities = engine.world().entities();
        let state =
            |(at, hunter, fighter): (&arena::Transform, &arena::Hunter, &arena::Fighter)| {
                (at.position, hunter.breed.is_some(), fighter.speed)
            };
        Vec::from_iter(
            entities
                .read::<(&arena::Transform, &arena::Hunter, &arena::Fighter)>()
                .into_iter()
                .map(state),
        )
    };
    let before = enemies(&engine);
    let mut breeds = serde_json::from_str::<Value>(&content.read("breeds.json")).unwrap();
    breeds.as_array_mut().unwrap().iter_mut().for_each(|breed| breed["speed"] = json!(31));
    engine.reload(content.write("breeds.json", breeds.to_string()).pack());
    while !engine.step(&[]).unwrap().swapped {
        engine.maintain(&mut ()).unwrap();
    }
    let after = enemies(&engine);
    assert_eq!((engine.ticks(), engine.world().ticks()), (30, 30));
    assert!(
        before
            .iter()
            .zip(&after)
            .all(|(old, new)| old.0 == new.0 && (new.2 == old.2 || (new.1 && new.2 == 31.0)))
    );
    assert!(after.iter().any(|enemy| enemy.2 == 31.0), "{after:?}");
}

#[test]
fn a_camera_that_play_has_not_moved_follows_its_level() {
    let content = Content::arena();
    let mut engine = Engine::new(&arena::game(), content.pack(), Limits::default()).unwrap();
    let still = engine.save().unwrap();
    engine.edit(|world| Ok(world.play.camera.vertical_extent = 5.0)).unwrap();
    let moved = engine.save().unwrap();
    content.edit("levels/first-room.json", r#""vertical_extent": "#, r#""vertical_extent": 9"#);
    let extents = [still, moved].map(|save| {
        let resumed = Engine::resume(&arena::game(), content.pack(), &save, Limits::default())
            .unwrap()
            .finish(&mut ())
            .unwrap();
        resumed.world().play().camera.vertical_extent
    });
    assert!(extents[0] > 90.0 && extents[1] == 5.0, "{extents:?}");
}

#[test]
fn a_sparse_component_follows_its_level_unless_play_has_changed_it() {
    #[derive(Clone, Copy, Component)]
    #[repr(C)]
    struct Post {
        height: u32,
    }

    #[derive(Clone, Copy, Component)]
    #[precast(sparse)]
    #[repr(C)]
    struct Flag {
        colour: u32,
    }

    #[derive(Clone, Copy, Kind)]
    struct Pole(Post);

    const IDS: [&str; 6] = ["gains", "given", "loses", "painted", "robbed", "same"];
    let game = Game::new("poles").kind::<Pole>(0).component::<Flag>();
    let pack = |colours: [Option<u32>; 6]| {
        let pole = |(id, colour): (&str, Option<u32>)| {
            let mut components = json!({ "post": { "height": 1 } });
            colour.inspect(|colour| components["flag"] = json!({ "colour": colour }));
            json!({ "id": id, "kind": "pole", "components": components })
        };
        Content::of(&game, IDS.into_iter().zip(colours).map(pole).collect()).pack()
    };
    let find = |engine: &Engine, id| engine.world().level().names().unwrap().find(id).unwrap();
    let old = pack([None, None, Some(1), Some(1), Some(1), Some(1)]);
    let mut engine = Engine::new(&game, old, Limits::default()).unwrap();
    let [given, painted, robbed] = ["given", "painted", "robbed"].map(|id| find(&engine, id));
    engine
        .edit(|world| {
            world.commands.remove::<Flag>(robbed);
            world.entities.get_mut::<Flag>(painted)?.colour = 8;
            world.commands.add(given, Flag { colour: 9 })
        })
        .unwrap();
    let save = through_bytes(&engine);

    let new = pack([Some(2), None, None, None, Some(2), Some(1)]);
    let resumed =
        Engine::resume(&game, new, &save, Limits::default()).unwrap().finish(&mut ()).unwrap();
    let colour = |id| Some(resumed.world().entities().get::<Flag>(find(&resumed, id)).ok()?.colour);
    assert_eq!(IDS.map(colour), [Some(2), Some(9), None, Some(8), None, Some(1)]);
    assert_eq!(resumed.world().migrations().len(), 2, "{:?}", resumed.world().migrations());
}
