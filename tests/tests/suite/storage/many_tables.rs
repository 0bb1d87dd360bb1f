//! Queries and lookups among more tables than one word of bits covers.

use precast::prelude::*;
use precast::{Fetch, Missing};
use precast_tests::Content;
use serde_json::{Map, Value, json};

macro_rules! components {
    ($($name:ident)*) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Component)]
            #[repr(C)]
            struct $name {
                set: u32,
            }
        )*

        fn game() -> Game {
            Game::new("sets")$(.component::<$name>())*.component::<Rare>()
        }
    };
}

components!(A B C D E F G H);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(sparse)]
#[repr(C)]
struct Rare {
    set: u32,
}

/// The sets of components in the level, with a bit for each. Few have `H`, so their tables share entries of its index.
fn sets() -> impl Iterator<Item = u32> {
    (1..128).chain([129, 160, 255])
}

fn is_rare(set: u32) -> bool {
    set % 37 == 3
}

/// A schema with no kinds, so each set has a table.
fn engine() -> Engine {
    let entity = |set: u32| {
        let dense = "abcdefgh".chars().enumerate().filter(|(bit, _)| set >> bit & 1 != 0);
        let ids = dense.map(|(_, id)| id.to_string()).chain(is_rare(set).then(|| "rare".into()));
        let mut components = Map::from_iter(ids.map(|id| (id, json!({ "set": set }))));
        let kind = components.keys().find(|id| *id != "rare").unwrap().clone();
        let properties = components.remove(&kind);
        json!({ "id": format!("e{set:03}"), "kind": kind, "properties": properties, "components": components })
    };
    let pack = Content::of(&game(), Value::from_iter(sets().map(entity))).pack();
    Engine::new(&game(), pack, Limits::default()).unwrap()
}

fn assert_matches<Q: Fetch>(engine: &Engine, has: impl Fn(u32) -> bool) {
    let world = engine.world();
    let entities = world.entities();
    let set = |(entity, _)| world.id_of(entity).unwrap()[1..].parse::<u32>().unwrap();
    let by_row = Vec::from_iter(entities.read::<(Entity, Q)>().into_iter().map(set));
    let mut folded = Vec::new();
    entities.read::<(Entity, Q)>().for_each(|item| folded.push(set(item)));
    assert_eq!((&folded, entities.read::<Q>().count()), (&by_row, by_row.len()));
    folded.sort_unstable();
    assert_eq!(folded, Vec::from_iter(sets().filter(|&set| has(set))));
}

#[test]
fn a_query_finds_exactly_its_tables() {
    let engine = engine();
    assert_matches::<&A>(&engine, |set| set & 1 != 0);
    assert_matches::<(&H, Option<&A>)>(&engine, |set| set & 128 != 0);
    assert_matches::<(&G, With<B>, Without<C>)>(&engine, |set| set & 70 == 66);
    assert_matches::<(Without<H>, Without<Rare>)>(&engine, |set| set < 128 && !is_rare(set));
    assert_matches::<&Rare>(&engine, is_rare);
    assert_matches::<(With<Rare>, &D)>(&engine, |set| is_rare(set) && set & 8 != 0);
}

#[test]
fn a_lookup_tells_apart_tables_that_share_an_entry() {
    let engine = engine();
    let entities = engine.world().entities();
    for set in sets() {
        let entity = engine.world().find(&format!("e{set:03}")).unwrap();
        let expected =
            |has: bool, id| if has { Ok(set) } else { Err(Missing::Component(entity, id)) };
        assert_eq!(entities.get::<H>(entity).map(|it| it.set), expected(set & 128 != 0, "h"));
        assert_eq!(
            entities.lookup::<E>().get(entity).map(|it| it.set),
            expected(set & 16 != 0, "e")
        );
        assert_eq!(entities.get::<Rare>(entity).map(|it| it.set), expected(is_rare(set), "rare"));
    }
}

#[test]
fn an_iterator_can_be_stepped_and_then_folded() {
    let engine = engine();
    let entities = engine.world().entities();
    let all = Vec::from_iter(entities.read::<(&A, Without<Rare>)>().into_iter().map(|it| it.0.set));
    for stepped in [0, 1, 30, all.len()] {
        let mut rest = entities.read::<(&A, Without<Rare>)>().into_iter();
        (0..stepped).for_each(|_| _ = rest.next());
        assert_eq!(rest.map(|it| it.0.set).sum::<u32>(), all[stepped..].iter().sum::<u32>());
    }
}
