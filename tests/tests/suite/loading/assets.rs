//! When the host is asked to prepare and release assets, and the memory that they count for.

use std::sync::Arc;

use precast::prelude::*;
use precast::{LoadError, Notice, Revision, Stage};
use precast_tests::Content;
use precast_tests::voyage::{self, Dock, Mark, reach};

const COVE: [&str; 5] = ["cove-chart", "cove-sail", "gull", "horn", "pennant"];

#[test]
fn a_level_prepares_what_it_reaches_once_and_releases_it_after() {
    let (mut engine, mut dock) = voyage::engine(&voyage::game(), Limits::default());
    assert_eq!(dock.keys(), COVE);
    let ticket = engine.load("reef").unwrap();
    reach(&mut engine, &mut dock, ticket, Stage::ReadyToActivate);
    assert_eq!((dock.keys().len(), dock.begun), (7, 7));
    engine.step(&[]).unwrap();
    assert_eq!(dock.keys().len(), 7);
    engine.maintain(&mut dock).unwrap();
    assert_eq!(dock.keys(), ["gull", "horn", "pennant", "reef-chart", "reef-sail"]);
    let prepared =
        |key| engine.world().prepared(engine.world().revision().find_asset(key).unwrap());
    assert_eq!(
        (dock.key_of(prepared("reef-sail").unwrap()), prepared("anchor")),
        (Some("reef-sail"), None)
    );
    engine.close(&mut dock).unwrap();
    assert_eq!(dock.keys(), [""; 0]);
}

#[test]
fn assets_are_reached_through_an_inherited_definition_and_not_through_its_zeros() {
    let game = arena::game();
    let mut dock = Dock::default();
    let content = Content::copy_of(precast_tests::ARENA, Some(game.clone()));
    let mut level: serde_json::Value =
        serde_json::from_str(&content.read("levels/first-room.json")).unwrap();
    level["entities"][0]["properties"] = serde_json::json!({ "breed": "sentry", "target": "hero" });
    content.write("levels/first-room.json", level.to_string());
    Engine::start(&game, content.pack(), None, Limits::default())
        .unwrap()
        .finish(&mut dock)
        .unwrap();
    assert_eq!(dock.keys(), ["guard", "player", "thud"]);
}

#[test]
fn an_optional_asset_takes_its_placeholder_and_a_required_one_fails_the_load() {
    let game = voyage::game();
    let mut dock = Dock::default();
    dock.broken = "gull";
    let mut startup =
        Engine::start(&game, voyage::pack(&game, 9), None, Limits::default()).unwrap();
    let (sender, skipped) = std::sync::mpsc::channel();
    startup.subscribe(move |notice| {
        if let Notice::AssetSkipped { key, cause, .. } = notice {
            sender.send(format!("{key}: {cause}")).unwrap();
        }
    });
    let mut engine = startup.finish(&mut dock).unwrap();
    assert_eq!(Vec::from_iter(skipped.try_iter()), ["gull: no such luck"]);
    let gull = engine.world().revision().find_asset("gull").unwrap();
    assert_eq!(dock.key_of(engine.world().prepared(gull).unwrap()), Some("blob"));
    assert!(!dock.keys().contains(&"gull".into()));

    dock.broken = "reef-sail";
    engine.load("reef").unwrap();
    let error = engine.activate(&mut dock).unwrap_err();
    assert_eq!(error.to_string(), "could not prepare the asset `reef-sail`: no such luck");
    dock.broken = "";
    dock.is_full = true;
    engine.load("reef").unwrap();
    assert_eq!(
        engine.activate(&mut dock).unwrap_err().to_string(),
        "the host has no room for the world: the atlas is full"
    );

    dock.is_full = false;
    engine.restart();
    engine.activate(&mut dock).unwrap();
    assert_eq!(dock.key_of(engine.world().prepared(gull).unwrap()), Some("gull"));
}

#[test]
fn the_memory_budget_covers_both_worlds_and_their_assets() {
    let game = voyage::game();
    // The budget covers pools that are not yet touched, and so are not yet held.
    let limits = || Limits::default().morphs(0);
    let one = voyage::engine(&game, limits()).0.memory();
    let travel = |budget, asset_bytes| {
        let (mut engine, mut dock) = voyage::engine(&game, limits().memory(budget));
        dock.bytes = asset_bytes;
        let before = engine.hash();
        let _ = engine.load("reef").unwrap();
        let result = engine.maintain(&mut dock);
        assert!(engine.hash() == before && engine.memory() <= budget);
        result
    };
    travel(2 * one, 0).unwrap();
    travel(2 * one + 2000, 1000).unwrap();
    for (budget, asset_bytes) in [(2 * one - 1, 0), (2 * one + 1999, 1000), (2 * one, one)] {
        let error = travel(budget, asset_bytes).unwrap_err();
        assert!(
            matches!(error, LoadError::OverBudget { needed, .. } if needed > budget),
            "{error}"
        );
        assert!(error.to_string().ends_with("raise it with `Limits::memory`"));
    }
}

#[test]
fn draw_lists_and_jobs_keep_their_revision_and_assets_until_maintain_after_they_let_go() {
    struct Tracked(Vec<u8>, #[expect(dead_code)] Arc<()>);
    impl AsRef<[u8]> for Tracked {
        fn as_ref(&self) -> &[u8] {
            &self.0
        }
    }
    let game = voyage::game();
    let open = Arc::new(());
    let mut dock = Dock::default();
    let pack = Pack::from_bytes(Tracked(voyage::bytes(&game, 3, 100), open.clone())).unwrap();
    let mut engine =
        Engine::start(&game, pack, None, Limits::default()).unwrap().finish(&mut dock).unwrap();
    let list = engine.draw::<Mark>().unwrap();
    let job = engine.world().job();
    let in_time = engine.world().job();
    assert_eq!(engine.world().accept(in_time.finish(3)), Some(3));
    engine.load_from(voyage::pack(&game, 1), "reef");
    engine.activate(&mut dock).unwrap();
    let mut kept = |engine: &mut Engine| {
        engine.maintain(&mut dock).unwrap();
        (Arc::strong_count(&open) == 2, dock.keys().contains(&"cove-sail".into()))
    };
    assert_eq!(kept(&mut engine), (true, true));

    let old_hull =
        |revision: &Revision| revision.table::<voyage::Class>().iter().next().unwrap().1.hull;
    let late = std::thread::spawn(move || (old_hull(job.revision()), job.finish("a path")))
        .join()
        .unwrap();
    assert_eq!((late.0, engine.world().accept(late.1)), (100, None));
    assert_eq!((kept(&mut engine), list.len(), old_hull(list.revision())), ((true, true), 4, 100));
    drop(list);
    engine.step(&[]).unwrap();
    assert_eq!(Arc::strong_count(&open), 2);
    assert_eq!(kept(&mut engine), (false, false));
}
