//! Lists, reverse links, changes of kind, reactions, and spawning from a definition.

mod following;
mod links;
mod lists;
mod model;
mod morphs;
mod reactions;

use precast::prelude::*;
use precast::{LoadError, Save};
use precast_tests::{Content, town};
use serde_json::{Value, json};

use crate::support::through_bytes;

/// The town with these systems added to its types.
fn engine_of(game: &Game, limits: Limits) -> Engine {
    Engine::at_level(game, town::pack_of(game, 4), "main", limits).unwrap()
}

/// The town with no systems.
fn still(limits: Limits) -> Engine {
    engine_of(&town::types(), limits)
}

fn reload(engine: &mut Engine) {
    let hash = engine.hash();
    engine.load_save(&through_bytes(engine));
    engine.activate(&mut ()).unwrap();
    assert_eq!(engine.hash(), hash);
    assert_eq!(engine.world().migrations(), []);
}

fn resume(game: &Game, pack: Pack, save: &Save) -> Result<Engine, LoadError> {
    Engine::resume(game, pack, save, Limits::default())?.finish(&mut ())
}

/// JSON content for a game of the town's types, with these designs.
fn content(game: &Game, entities: Value, designs: Value) -> Content {
    let content = Content::of(game, entities);
    content.edit("precast.json", "{", r#"{ "definitions": { "design": ["designs.json"] }, "#);
    content.write("designs.json", designs.to_string());
    content
}

fn plan(id: &str, mut components: Value) -> Value {
    components["heading"] = json!({});
    json!({ "id": id, "kind": "plan", "transform": { "value": [0, 0] }, "components": components })
}

fn hut(walls: u32) -> Value {
    json!([{ "id": "hut", "walls": walls }])
}
