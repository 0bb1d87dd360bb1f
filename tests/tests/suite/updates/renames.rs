//! Loading a save after fields, types or kinds were renamed, retired or resized.

use precast::prelude::*;
use precast::{LevelId, Revision};
use precast_tests::Content;
use serde_json::{Value, json};

use super::{Pole, Post, game, load_on, notes};
use crate::support::through_bytes;

fn revision(game: &Game) -> Revision {
    Content::of(game, json!([])).revision()
}

fn start(game: &Game) -> Engine {
    Engine::new(game, revision(game), Limits::default()).unwrap()
}

/// Loads a save of `old` in `new`, and checks that `diff` foretells whether that works.
#[track_caller]
fn update(old: &Engine, new: &Game) -> Result<Engine, String> {
    let content = revision(new);
    let diff = precast_build::diff(old.world().revision(), &content).unwrap();
    let loaded = load_on(new, content, &through_bytes(old)).map_err(|why| why.to_string());
    assert_eq!(
        diff.breaks_saves,
        loaded.is_err(),
        "{:?}, {:?}",
        diff.reasons,
        loaded.as_ref().err()
    );
    loaded
}

macro_rules! records {
    ($($(#[$($option:tt)*])* $name:ident { $($fields:tt)* })*) => {$(
        #[derive(Clone, Copy, Debug, Default, PartialEq, Record)]
        $(#[$($option)*])*
        #[repr(C)]
        struct $name { $($fields)* }
    )*};
}

records! {
    Purse { gold: u32 }
    #[precast(name = "purse")]
    Undeclared { coins: u64 }
    #[precast(name = "purse")]
    Declared { #[precast(was = "gold")] coins: u64 }
    #[precast(name = "purse", retired = "gold")]
    Retired { coins: u32 }
    #[precast(name = "purse")]
    Unrelated { home: Vec2 }
    #[precast(name = "purse")]
    Nesting { inner: Wallet }
    Wallet { gold: u32 }
    #[precast(was = "purse")]
    Pouch { gold: u32 }
    Weather { wind: Vec2 }
}

fn rich() -> Engine {
    let mut engine = start(&game().resource(Purse::default()));
    engine.edit(|world| Ok(world.resources.get_mut::<Purse>().gold = 9999)).unwrap();
    engine
}

#[test]
fn a_field_that_may_have_been_renamed_is_refused_until_the_game_says_which() {
    let mut said = String::new();
    for game in [game().resource(Undeclared::default()), game().resource(Nesting::default())] {
        said += &format!("{}\n", update(&rich(), &game).err().unwrap());
    }
    insta::assert_snapshot!("doubtful_fields", said);

    let declared = update(&rich(), &game().resource(Declared::default())).unwrap();
    assert_eq!(declared.world().resources().get::<Declared>().coins, 9999);
    let retired = update(&rich(), &game().resource(Retired { coins: 5 })).unwrap();
    assert_eq!(retired.world().resources().get::<Retired>().coins, 5);
    let unrelated = update(&rich(), &game().resource(Unrelated::default())).unwrap();
    assert!(notes(&unrelated).contains(&"`purse.gold` is gone, and its value is dropped".into()));
}

#[test]
fn a_resource_that_may_have_been_renamed_is_refused_and_one_can_move_to_the_game_instance() {
    let why = update(&rich(), &game().resource(Wallet::default())).err().unwrap();
    assert!(why.contains("the resource `purse`") && why.contains("the resource `wallet`"), "{why}");
    assert!(update(&rich(), &game().player_state(Purse::default())).is_err());

    let renamed = update(&rich(), &game().resource(Pouch::default())).unwrap();
    assert_eq!(renamed.world().resources().get::<Pouch>().gold, 9999);
    let moved = update(&rich(), &game().instance_state(Purse::default())).unwrap();
    assert_eq!(moved.instance_state().get::<Purse>().gold, 9999);
    for game in [
        game().resource(Wallet::default()).retired("purse"),
        game().resource(Weather::default()),
        game(),
    ] {
        let notes = notes(&update(&rich(), &game).unwrap());
        assert!(
            notes.contains(&"the resource `purse` is gone, and is dropped".into()),
            "{notes:?}"
        );
    }
}

#[test]
fn timers_follow_their_type_and_outgrow_a_smaller_pool() {
    let mut engine = start(&game().timer::<Purse>(3));
    let set = |world: &mut precast::Edit| {
        Ok([1, 2, 3].map(|gold| world.timers.after(9, Purse { gold }).unwrap()))
    };
    let ids = engine.edit(set).unwrap();
    assert!(update(&engine, &game().timer::<Wallet>(3)).is_err());
    let mut renamed = update(&engine, &game().timer::<Pouch>(1)).unwrap();
    assert!((0..9).all(|_| renamed.step(&[]).is_ok()), "all three can go off at once");
    let mut renamed = update(&engine, &game().timer::<Pouch>(1)).unwrap();
    let left =
        renamed.edit(|world| Ok(ids.map(|id| world.timers.cancel::<Pouch>(id).unwrap().gold)));
    assert_eq!(left.unwrap(), [1, 2, 3]);
}

records! {
    Seen { cells: [[u8; 2]; 2], count: u32 }
    #[precast(name = "seen")]
    Wider { cells: [[u8; 4]; 3], count: u32 }
    #[precast(name = "seen")]
    Rounded { cells: [[u8; 2]; 2], count: f32 }
}

#[test]
fn an_array_grows_and_a_number_is_never_rounded() {
    let seen = Seen { cells: [[1, 2], [3, 4]], count: (1 << 24) + 1 };
    let mut engine = start(&game().resource(seen).timer::<Seen>(1));
    let timer = engine.edit(|world| Ok(world.timers.after(9, seen)?)).unwrap();

    let initial = Wider { cells: [[9; 4]; 3], count: 0 };
    let mut wider = update(&engine, &game().resource(initial).timer::<Wider>(1)).unwrap();
    assert_eq!(
        wider.world().resources().get::<Wider>().cells,
        [[1, 2, 9, 9], [3, 4, 9, 9], [9; 4]]
    );
    let timed = wider.edit(|world| Ok(world.timers.cancel::<Wider>(timer))).unwrap();
    assert_eq!(timed.unwrap().cells, [[1, 2, 0, 0], [3, 4, 0, 0], [0; 4]]);

    let why = update(&engine, &game().resource(Rounded::default())).err().unwrap();
    assert_eq!(why, "cannot carry over `seen.count`: 16777217 no longer fits its type");
    let whole = start(&game().resource(Rounded { count: 100.0, ..Rounded::default() }));
    let game_of_integers = game().resource(seen);
    let counted =
        load_on(&game_of_integers, revision(&game_of_integers), &through_bytes(&whole)).unwrap();
    assert_eq!(counted.world().resources().get::<Seen>().count, 100);
    assert!(update(&wider, &game().resource(seen)).err().unwrap().contains("no longer fit"));
}

macro_rules! kinds {
    ($($(#[$($option:tt)*])* $kind:ident($(#[$($part_option:tt)*])* $part:ident))*) => {$(
        #[derive(Clone, Copy, Component)]
        #[precast(runtime)]
        $(#[$($part_option)*])*
        #[repr(C)]
        struct $part { points: u32 }

        #[derive(Clone, Copy, Kind)]
        $(#[$($option)*])*
        struct $kind(Post, $part);
    )*};
}

kinds! {
    Orc(Health)
    #[precast(name = "orc")] SameKind(Vigour)
    #[precast(was = "orc")] Ogre(#[precast(was = "health")] Life)
}

#[test]
fn runtime_components_and_kinds_are_renamed_replaced_or_retired_only_as_declared() {
    let mut engine = start(&game().kind::<Orc>(1));
    engine
        .edit(|world| world.commands.spawn(Orc(Post { height: 2 }, Health { points: 7 })))
        .unwrap();
    let mut said = String::new();
    for game in [game().kind::<SameKind>(1), game()] {
        said += &format!("{}\n", update(&engine, &game).err().unwrap());
    }
    let ogres = update(&engine, &game().kind::<Ogre>(0)).unwrap();
    let lives =
        Vec::from_iter(ogres.world().entities().read::<&Life>().into_iter().map(|it| it.points));
    assert_eq!(lives, [7]);
    let retired = update(&engine, &game().retired("orc")).unwrap();
    assert_eq!(retired.world().living(), 0);
    insta::assert_snapshot!(
        "doubtful_kinds",
        [said, notes(&ogres).join("\n"), notes(&retired).join("\n")].join("\n")
    );
}

#[test]
fn an_entity_that_its_level_gives_another_kind_keeps_what_was_played() {
    let game = game().kind::<Orc>(0);
    let content = |kind| {
        Content::of(
            &game,
            json!([{ "id": "it", "kind": kind, "components": { "post": { "height": 1 } } }]),
        )
        .revision()
    };
    let mut engine = Engine::new(&game, content("pole"), Limits::default()).unwrap();
    engine.edit(|world| Ok(world.entities.get_mut::<Post>(world.find("it")?)?.height = 5)).unwrap();
    let loaded = load_on(&game, content("orc"), &through_bytes(&engine)).unwrap();
    let entities = loaded.world().entities();
    let it = loaded.world().find("it").unwrap();
    assert_eq!(
        (entities.get::<Post>(it).unwrap().height, entities.get::<Health>(it).unwrap().points),
        (5, 0)
    );
}

#[test]
fn every_untouched_field_follows_an_update_however_many_there_are() {
    let version = |value: u32| {
        let ids = || (0..130).map(|at| format!("f{at}"));
        let properties = Vec::from_iter(ids().map(|id| json!({ "id": id, "type": "integer" })));
        let schema = json!({ "version": 1, "id": "g", "components": [{ "id": "c", "properties": properties }], "kinds": [{ "id": "c", "components": ["c"] }] });
        let entity = |id| json!({ "id": id, "kind": "c", "properties": Value::from_iter(ids().map(|id| (id, value))) });
        let revision =
            Content::written(&schema.to_string(), json!([entity("a"), entity("b")])).revision();
        (Game::untyped(revision.model().clone()), revision)
    };
    let (old_game, old) = version(1);
    let (game, new) = version(2);
    let save = through_bytes(&Engine::new(&old_game, old, Limits::default()).unwrap());
    let fresh = Engine::new(&game, &new, Limits::default()).unwrap();
    assert_eq!(load_on(&game, new, &save).unwrap().hash(), fresh.hash());
}

#[test]
fn a_pool_that_the_game_sizes_from_content_has_capacity_for_the_save() {
    let game = game().room_for::<Pole>(|level| level.seed() as usize);
    let content = |blocks: u64| {
        let content = Content::of(&game, json!([]));
        content.edit("levels/main.json", r#""seed":1"#, &format!(r#""seed":{blocks}"#)).revision()
    };
    let spawn = |engine: &mut Engine| {
        engine.edit(|world| world.commands.spawn(Pole(Post { height: 1 }))).is_ok()
    };
    let mut engine = Engine::new(&game, content(5), Limits::default()).unwrap();
    assert!((0..4).all(|_| spawn(&mut engine)));
    let loaded = load_on(&game, content(2), &through_bytes(&engine)).unwrap();
    let mut again = load_on(&game, content(2), &through_bytes(&loaded)).unwrap();
    assert_eq!(
        [spawn(&mut again), spawn(&mut again)],
        [true, false],
        "it keeps the capacity that it had"
    );
}

#[test]
fn a_save_loader_refuses_a_store_of_another_model() {
    use precast_core::memory::budget::{Budget, finish};
    use precast_core::storage::{Capacities, Store};

    let engine = start(&game());
    let other = revision(&game().kind::<Orc>(0));
    let level = other.level(other.start().unwrap()).unwrap();
    let mut store =
        finish(Store::from_level(level, &Capacities::EXACT, &mut Budget::unlimited())).unwrap();
    let save = engine.save().unwrap();
    let loader = precast_core::save::SaveLoader::new(save.contents(), engine.world().revision());
    let refused = loader.unwrap().load_entities(&mut store);
    assert!(refused.err().unwrap().to_string().contains("another game's model"));
}

records! {
    Both { gold: u32, coins: u32 }
    #[precast(name = "both")]
    Merged { #[precast(was = "gold")] coins: u32 }
    #[precast(name = "purse")]
    Wrapped { savings: Both }
    #[precast(was = ["purse", "wallet"])]
    Vault { gold: u32 }
}

#[test]
fn two_values_cannot_become_one_and_a_wrapped_value_is_not_taken_for_a_new_one() {
    let fields =
        update(&start(&game().resource(Both::default())), &game().resource(Merged::default()));
    assert!(
        fields.err().unwrap().contains("`both.gold`: it shares `coins` with another old value")
    );
    let two = start(&game().resource(Purse::default()).resource(Wallet::default()));
    assert!(
        update(&two, &game().resource(Vault::default())).err().unwrap().contains("shares `vault`")
    );

    #[derive(Clone, Copy, Default, Record)]
    #[repr(C)]
    struct Coins(u32);

    #[derive(Clone, Copy, Default, Record)]
    #[precast(name = "purse")]
    #[repr(C)]
    struct Newtype {
        coins: Coins,
    }

    for game in [game().resource(Newtype::default()), game().resource(Wrapped::default())] {
        assert!(update(&rich(), &game).err().unwrap().contains("`purse.gold`"));
    }
}

#[test]
fn a_kind_that_trades_a_component_for_a_like_one_must_say_so() {
    #[derive(Clone, Copy, Kind)]
    struct Troll(Post, Health, Vigour);

    let mut engine = start(&game().kind::<Orc>(1).kind::<Troll>(0));
    engine
        .edit(|world| world.commands.spawn(Orc(Post { height: 2 }, Health { points: 7 })))
        .unwrap();
    let traded = || game().kind::<SameKind>(1).kind::<Troll>(0);
    let why = update(&engine, &traded()).err().unwrap();
    assert!(why.contains("the kind `orc` has lost `health` and gained `vigour`"), "{why}");
    assert_eq!(update(&engine, &traded().retired("orc/health")).unwrap().world().living(), 1);
}

/// A later release adds a reference to a runtime component. Zero would silently mean the first level.
#[test]
fn a_new_reference_never_defaults_to_index_zero() {
    macro_rules! release {
        ($stack:ident { $($more:tt)* }, $bag:ident, $levels:literal, $kind:ident) => {
            #[derive(Clone, Copy, Record)]
            #[precast(name = "stack")]
            #[repr(C)]
            struct $stack { count: u32, $($more)* }

            #[derive(Clone, Copy, Component)]
            #[precast(runtime, name = "bag")]
            #[repr(C)]
            struct $bag { stack: Maybe<$stack>, visited: [LevelId; $levels] }

            #[derive(Clone, Copy, Kind)]
            #[precast(name = "porter")]
            struct $kind(Post, $bag);
        };
    }
    release!(Stack {}, Bag, 1, Porter);
    release!(Marked { from: LevelId }, MarkedBag, 1, MarkedPorter);
    release!(Same {}, LongBag, 2, LongPorter);

    let mut engine = start(&game().kind::<Porter>(1));
    let bag =
        Bag { stack: Some(Stack { count: 3 }).into(), visited: [engine.world().level().id()] };
    engine.edit(|world| world.commands.spawn(Porter(Post { height: 1 }, bag))).unwrap();
    for (game, path) in [
        (game().kind::<MarkedPorter>(1), "`bag.stack.from`"),
        (game().kind::<LongPorter>(1), "`bag.visited[1]`"),
    ] {
        let why = update(&engine, &game).err().unwrap();
        assert!(why.contains(path) && why.contains("must name something"), "{why}");
    }
}
