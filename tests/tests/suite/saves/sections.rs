//! A part of a world that the save format has no field for keeps its state in a section.

use precast::prelude::*;
use precast_core::memory::budget::{Budget, finish};
use precast_core::save::format::{SavedEngine, SavedItems, SavedValue};
use precast_core::save::{SaveLoader, Saved, Saver};
use precast_core::schema::plain::bytes_of;
use precast_core::storage::{Capacities, Store};
use precast_core::values::StateType;
use precast_tests::storm;
use precast_tests::voyage::Bells;
use serde_json::json;

/// A save of a fresh store and a section, after a trip through bytes.
fn with_section(
    engine: &Engine,
    fields: impl Fn(&mut Saver<'_>) -> Vec<(&'static str, SavedItems)>,
) -> Saved {
    let world = engine.world();
    let budget = &mut Budget::unlimited();
    let store = finish(Store::from_level(world.level(), &Capacities::EXACT, budget)).unwrap();
    let mut saver = Saver::new(&store, world.revision());
    saver.world.play.phase = "playing".into();
    let fields = fields(&mut saver);
    saver.add_section("weather", fields);
    Saved::open(&saver.finish(SavedEngine::default()).unwrap().to_bytes().unwrap()).unwrap()
}

fn weather(engine: &Engine, wind: f32) -> Saved {
    let world = engine.world();
    with_section(engine, |saver| {
        vec![
            ("days", SavedItems::Integers(vec![3])),
            ("wind", SavedItems::Floats(vec![0.5, wind])),
            ("sky", SavedItems::Texts(vec!["grey".into()])),
            ("struck", SavedItems::Entities(vec![saver.entity(world.find("ship-1").unwrap())])),
            ("over", SavedItems::Levels(vec![saver.level(world.level().id())])),
            (
                "peals",
                SavedItems::Values(vec![
                    saver.value(&StateType::of::<Bells>(), bytes_of(&Bells(4))),
                ]),
            ),
        ]
    })
}

#[test]
fn a_section_is_dumped_and_compared_without_the_code_that_wrote_it() {
    let engine = storm::engine(Limits::default());
    let mut dump = Vec::new();
    precast_build::dump_save(&weather(&engine, 2.0), &mut dump).unwrap();
    assert_eq!(
        serde_json::from_slice::<serde_json::Value>(&dump).unwrap()["sections"]["weather"],
        json!({
            "days": [3], "wind": [0.5, 2], "sky": ["grey"], "struck": ["cove/ship-1"], "over": ["cove"],
            "peals": [{ "bells": { "value": 4 } }],
        })
    );
    let difference = weather(&engine, 2.0).difference(&weather(&engine, 3.0)).unwrap();
    assert_eq!(difference.field, "sections.weather.wind[1]");
}

#[test]
fn a_section_is_reported_as_dropped_unless_a_part_reads_it() {
    let engine = storm::engine(Limits::default());
    let save = weather(&engine, 2.0);
    let loader = || SaveLoader::new(&save, engine.world().revision()).unwrap();
    assert_eq!(loader().finish(0)[0].change, "the section `weather` is gone, and is dropped");

    let mut loader = loader();
    assert!(loader.section("tides").unwrap().is_none());
    let section = loader.section("weather").unwrap().unwrap();
    let Some(SavedItems::Values(peals)) = section.get("peals") else { panic!("it has them") };
    let peal = loader.value(&StateType::of::<Bells>(), &peals[0], None).unwrap();
    assert_eq!(peal.unwrap().get::<Bells>(), Bells(4));
    assert_eq!(loader.finish(0), []);
}

#[test]
fn a_section_whose_value_has_the_wrong_size_is_refused_when_it_is_read() {
    let engine = storm::engine(Limits::default());
    let short = || SavedValue { id: "bells".into(), bytes: vec![1] };
    let save = with_section(&engine, |_| vec![("peals", SavedItems::Values(vec![short()]))]);
    precast_build::dump_save(&save, std::io::sink()).unwrap();
    let mut loader = SaveLoader::new(&save, engine.world().revision()).unwrap();
    let refusal = loader.section("weather").err().unwrap();
    assert_eq!(refusal.to_string(), "the save is damaged: one of its sections is broken");
}
