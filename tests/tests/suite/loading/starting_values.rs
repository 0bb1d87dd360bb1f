//! The starting values of components that no level authors: defaults, and what a recipe must fill in.

use precast::prelude::*;
use precast::{InstanceId, LevelId, LoadError, Revision};
use precast_tests::{Content, level};
use serde_json::{Value, json};

#[derive(Clone, Copy, Definition)]
#[repr(C)]
struct Tool {
    id: Text,
}

#[derive(Clone, Copy, Component)]
#[repr(C)]
struct Worker {
    #[precast(default = 0)]
    wage: u32,
}

#[derive(Clone, Copy, Component)]
#[precast(runtime, name = "hands")]
#[repr(C)]
struct Hands {
    tool: Def<Tool>,
}

/// Declares a variant of the kind `worker`, as another build of the game might have it.
macro_rules! worker {
    ($name:ident($($runtime:ty),*) $(, $recipe:ident)?) => {
        #[derive(Clone, Copy, Kind)]
        #[precast(name = "worker" $(, recipe = $recipe)?)]
        struct $name(Worker, $($runtime),*);
    };
}

worker!(Bare(Hands));
worker!(Forgetful(Hands), forget);
worker!(Curious(Hands), look);
worker!(Armed(Hands), arm);

fn forget(worker: &mut Forgetful, _: &Catalog) -> Result<(), Fault> {
    Ok(worker.0.wage += 1)
}

fn look(worker: &mut Curious, catalog: &Catalog) -> Result<(), Fault> {
    Ok(worker.0.wage = catalog[catalog[worker.1.tool].id].len() as u32)
}

fn arm(worker: &mut Armed, catalog: &Catalog) -> Result<(), Fault> {
    Ok(worker.1.tool = catalog.table::<Tool>().find("axe").ok_or(Fault::Game("no axe"))?)
}

fn game<K: Kind>() -> Game {
    Game::new("works").definition::<Tool>().kind::<K>(4).instances(1)
}

fn workers() -> Value {
    json!([{ "id": "ann", "kind": "worker" }])
}

fn content(game: &Game, tools: &[&str], entities: Value) -> Content {
    let content = Content::of(game, entities);
    let tools = Value::from_iter(tools.iter().map(|id| json!({ "id": id })));
    content.edit("precast.json", "{", r#"{ "definitions": { "tool": ["tools.json"] },"#);
    content.write("tools.json", tools.to_string());
    content.write("levels/shed.json", level("shed", workers()).to_string());
    content
}

fn start<K: Kind>(tools: &[&str]) -> Result<Engine, LoadError> {
    let game = game::<K>();
    Engine::new(&game, content(&game, tools, workers()).pack(), Limits::default())
}

fn only<T: Component>(engine: &Engine) -> T {
    let values: Vec<T> = engine.world().entities().read::<&T>().into_iter().copied().collect();
    assert_eq!(values.len(), 1);
    values[0]
}

fn key(engine: &Engine, tool: Def<Tool>) -> &str {
    let catalog: &Catalog = engine.world().revision();
    &catalog[catalog[tool].id]
}

#[test]
fn a_definition_that_nothing_chooses_is_refused_by_name_whatever_the_table_holds() {
    for tools in [&[][..], &["axe"], &["axe", "saw"]] {
        for started in [start::<Bare>(tools), start::<Forgetful>(tools), start::<Curious>(tools)] {
            let why = started.err().unwrap().to_string();
            assert!(why.contains("`hands.tool` of entity `ann` has no value"), "{tools:?}: {why}");
        }
    }
}

#[test]
fn a_recipe_may_choose_any_row_and_the_first_too() {
    for tools in [&["axe"][..], &["axe", "saw"], &["adze", "axe"]] {
        let engine = start::<Armed>(tools).unwrap();
        assert_eq!(key(&engine, only::<Hands>(&engine).tool), "axe");
    }
}

#[test]
fn a_placed_level_is_refused_in_the_same_way_and_nothing_of_it_lands() {
    let game = game::<Bare>();
    let pack = content(&game, &["axe"], json!([])).pack();
    let mut engine = Engine::new(&game, pack, Limits::default()).unwrap();
    let why = engine.place("shed", InstanceId::numbered(1), Vec3::ZERO, &mut ()).unwrap_err();
    assert!(why.to_string().contains("runtime component of `worker`"), "{why}");
    assert_eq!(engine.world().living(), 0);
}

#[derive(Clone, Copy, Record)]
#[repr(C)]
struct Belt {
    #[precast(default = "saw")]
    tool: Def<Tool>,
    #[precast(default = 9)]
    loops: u32,
}

#[derive(Clone, Copy, Component)]
#[precast(runtime)]
#[repr(C)]
struct Kit {
    #[precast(default = "saw")]
    tool: Def<Tool>,
    #[precast(default = 30)]
    stamina: u32,
    #[precast(default = "shed")]
    home: LevelId,
    spare: Maybe<Def<Tool>>,
    plain: Belt,
    #[precast(default = {})]
    filled: Belt,
}

worker!(Equipped(Kit));
worker!(Unequipped());

#[track_caller]
fn assert_has_defaults(engine: &Engine) {
    let kit = only::<Kit>(engine);
    let tools = [kit.tool, kit.plain.tool, kit.filled.tool].map(|tool| key(engine, tool));
    assert_eq!(tools, ["saw"; 3]);
    assert_eq!([kit.stamina, kit.plain.loops, kit.filled.loops], [30, 0, 9]);
    assert_eq!(Some(kit.home), engine.world().revision().find_level("shed"));
    assert!(kit.spare.get().is_none());
}

#[test]
fn a_runtime_component_starts_with_its_defaults_when_loaded_or_placed() {
    assert_has_defaults(&start::<Equipped>(&["axe", "saw"]).unwrap());

    let game = game::<Equipped>();
    let pack = content(&game, &["axe", "saw"], json!([])).pack();
    let mut engine = Engine::new(&game, pack, Limits::default()).unwrap();
    engine.place("shed", InstanceId::numbered(1), Vec3::ZERO, &mut ()).unwrap();
    assert_has_defaults(&engine);
}

#[test]
fn a_runtime_default_that_names_nothing_is_a_fault_of_the_content() {
    let report = content(&game::<Equipped>(), &["axe"], workers()).report();
    assert!(!report.ok && report.render(false).contains("`saw`"), "{}", report.render(false));
}

#[test]
fn a_saved_entity_that_gains_a_definition_needs_it_chosen_too() {
    fn resume<K: Kind>(save: &precast::Save) -> Result<Engine, LoadError> {
        let game = game::<K>();
        let pack = content(&game, &["adze", "axe"], json!([])).pack();
        Engine::resume(&game, pack, save, Limits::default())?.finish(&mut ())
    }
    let old = game::<Unequipped>();
    let pack = content(&old, &["adze", "axe"], json!([])).pack();
    let mut engine = Engine::new(&old, pack, Limits::default()).unwrap();
    engine.edit(|world| world.commands.spawn(Unequipped(Worker { wage: 3 }))).unwrap();
    let save = engine.save().unwrap();

    let armed = resume::<Armed>(&save).unwrap();
    assert_eq!((key(&armed, only::<Hands>(&armed).tool), only::<Worker>(&armed).wage), ("axe", 3));
    for refused in [resume::<Bare>(&save), resume::<Forgetful>(&save)] {
        assert!(refused.err().unwrap().to_string().contains("has a field with no value"));
    }
}

/// The C API spawns without Rust types. `tests/hosts/defaults.c` tries each type of default through that API.
#[test]
fn a_spawn_with_no_rust_types_is_the_entity_that_a_level_would_have() {
    let properties = json!([
        { "id": "wage", "type": "integer", "min": 1, "default": 30 },
        { "id": "facing", "type": "vec2", "default": [0, -1] },
        { "id": "mood", "type": "enum", "choices": ["calm", "cross"], "default": "cross" },
        { "id": "home", "type": "level", "default": "main" },
    ]);
    let schema = json!({
        "version": 1, "id": "works",
        "components": [{ "id": "worker", "properties": properties }],
        "kinds": [{ "id": "worker", "components": ["worker"] }],
    });
    let pack = Content::written(&schema.to_string(), workers()).pack();
    let game = Game::untyped(pack.archive().model().unwrap().into());
    let revision = Revision::new(&game, pack).unwrap();
    let limits = Limits::default().untyped_headroom(0, 1);
    let mut engine = Engine::new(&game, revision, limits).unwrap();
    engine.edit(|world| Ok(world.commands.spawn_untyped(0).unwrap().unwrap())).unwrap();

    let saved = precast_core::save::Saved::open(&engine.save().unwrap().to_bytes().unwrap());
    let mut text = Vec::new();
    precast_build::dump_save(&saved.unwrap(), &mut text).unwrap();
    let entities = &serde_json::from_slice::<Value>(&text).unwrap()["entities"];
    assert_eq!(entities[1]["components"]["worker"]["wage"], 30);
    assert_eq!(entities[1]["components"], entities[0]["components"]);
}
