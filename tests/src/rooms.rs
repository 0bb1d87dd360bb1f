//! A game of linked levers, for the tests of placing and restoring.
#![allow(missing_docs)]

use std::sync::atomic::AtomicUsize;
use std::sync::atomic::Ordering::SeqCst;

use precast::prelude::*;
use precast::{FarLink, InstanceId, Placed, RestoreError, SourceObjectId};
use serde_json::{Value, json};

use crate::Content;

/// How many more recipes succeed. Only a test that has its process to itself may change it.
pub static RECIPES_LEFT: AtomicUsize = AtomicUsize::new(usize::MAX);
/// The recipe refuses a lever with this many pulls.
pub const JAMMED: u32 = 13;
/// How many levers a world can hold beyond those of its level.
pub const HEADROOM: usize = 12;

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(transform)]
#[repr(C)]
pub struct Place {
    pub position: Vec2,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
pub struct Lever {
    #[precast(range = 0..=99)]
    pub pulls: u32,
    pub next: Maybe<Entity>,
    pub beyond: Maybe<FarLink<Place>>,
}

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(runtime)]
#[repr(C)]
pub struct Wear(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Component)]
#[precast(sparse)]
#[repr(C)]
pub struct Chain {
    pub to: Entity,
}

#[derive(Clone, Copy, Kind)]
#[precast(recipe = oil)]
pub struct Switch(pub Place, pub Lever, pub Wear);

fn oil(Switch(_, lever, wear): &mut Switch, _: &Catalog) -> Result<(), Fault> {
    let allowed = RECIPES_LEFT.fetch_update(SeqCst, SeqCst, |left| left.checked_sub(1)).is_ok();
    if !allowed || lever.pulls == JAMMED {
        return Err(Fault::Game("it is jammed"));
    }
    wear.0 = lever.pulls * 2;
    Ok(())
}

pub fn game() -> Game {
    Game::new("rooms").kind::<Switch>(HEADROOM).component::<Chain>().instances(4)
}

pub fn uuid(number: usize) -> String {
    format!("00000000-0000-4000-8000-{number:012}")
}

pub fn object(number: usize) -> SourceObjectId {
    uuid(number).parse().unwrap()
}

/// A World record 2 of a ring of levers. Lever `n` stands at `(n, 0)`, has `n` pulls and the UUID
/// `first + n`. The first is chained to the last.
pub fn ring(levers: usize, first: usize) -> Value {
    let lever = |n: usize| {
        let lever = json!({ "pulls": n, "next": uuid(first + (n + 1) % levers), "beyond": null });
        let mut components = json!({ "place": { "position": [n, 0] }, "lever": lever });
        if n == 0 {
            components["chain"] = json!({ "to": uuid(first + levers - 1) });
        }
        json!({ "uuid": uuid(first + n), "label": format!("lever-{n}"), "name": "Lever", "components": components })
    };
    let entities = Vec::from_iter((0..levers).map(lever));
    json!({ "version": 2, "schema": "rooms", "document": uuid(first + 9000), "entities": entities })
}

/// `main` is a ring of 2 from UUID 100, whose first lever refers to `vault/lever-1`. `vault` is a ring
/// of 3 from 200, and `jammed` a ring of 2 whose last recipe fails.
pub fn content(game: &Game) -> Content {
    let content = Content::of(game, json!([]));
    let mut main = ring(2, 100);
    let mut jammed = ring(2, 300);
    main["entities"][0]["components"]["lever"]["beyond"] = json!("vault/lever-1");
    jammed["entities"][1]["components"]["lever"]["pulls"] = json!(JAMMED);
    for (id, record) in [("main", main), ("vault", ring(3, 200)), ("jammed", jammed)] {
        content.write(format!("levels/{id}.json"), record.to_string());
    }
    content
}

/// An engine that has begun play in `main`.
pub fn engine(game: &Game, limits: Limits) -> Engine {
    let mut engine = Engine::new(game, content(game).pack(), limits.threads(1)).unwrap();
    engine.step(&[]).unwrap();
    engine
}

pub fn schema() -> String {
    precast_build::schema_json(&game().model().unwrap())
}

pub fn restore(
    engine: &mut Engine,
    record: &str,
    schema: &str,
    instance: u64,
) -> Result<Placed, RestoreError> {
    let instance = InstanceId::numbered(instance);
    let assets = &mut ();
    precast_build::restore(
        record.as_bytes(),
        schema.as_bytes(),
        instance,
        &mut engine.destination(assets),
    )
}

/// The state that a failed placement must not change: the hash, the instances, and each entity's handle and origin.
pub fn state(engine: &Engine) -> impl PartialEq + std::fmt::Debug + use<> {
    let world = engine.world();
    let handles = Vec::from_iter(world.entities().read::<Entity>().into_iter().map(|entity| {
        (entity, world.objects().origin(entity).map(|origin| (origin.instance.id, origin.object)))
    }));
    (engine.hash(), Vec::from_iter(world.objects().instances()), handles)
}
