//! Packs that arrive, change and break.

use bevy_asset::Assets;
use precast::{Game, LevelBuilder, Pack};
use precast_bevy::{Precast, PrecastPack};
use precast_build::Compiler;

use crate::game::{self, Doomed};
use crate::harness::{Bar, Harness, LOG, limits, plugin};

/// Whether the asset server has given the app these bytes as its pack.
fn has_arrived(test: &Harness, pack: &[u8]) -> bool {
    let hash = Pack::from_bytes(pack.to_vec()).unwrap().content_hash();
    let packs = test.app.world().resource::<Assets<PrecastPack>>();
    packs.iter().any(|(_, pack)| pack.0.content_hash() == hash)
}

#[test]
fn the_first_world_can_be_of_any_level() {
    let mut test = Harness::started(plugin().with_level("second"), 2);
    assert_eq!(test.get(test.find("boulder")), Some(Bar(99)));
    test.assert_in_step();
}

#[test]
fn a_changed_pack_replaces_the_world_and_its_entities() {
    let mut test = Harness::new();
    let old_ship = test.mirror_of(test.find("ship")).unwrap();
    test.replace_pack(&game::pack(5));
    test.wait(1.0, |test| test.heard().worlds == 2);
    assert!(test.app.world().get_entity(old_ship).is_err());
    assert_eq!(test.mirrors(), 6);
    test.assert_in_step();
    assert_eq!(test.heard().errors, [""; 0]);
}

#[test]
fn a_reload_can_keep_the_live_state() {
    let mut test = Harness::started(plugin().with_limits(limits().keep_state_on_reload()), 2);
    test.frame(10.0);
    test.replace_pack(&game::pack(3));
    test.wait(1.0, |test| test.heard().worlds == 2);
    assert!(test.x_of(test.find("ship")) >= 10.0);
    test.assert_in_step();
}

#[test]
fn a_changed_pack_keeps_the_layers_or_is_refused() {
    let mut test = Harness::new();
    let folder = tempfile::tempdir().unwrap();
    let project = r#"{ "version": 1, "id": "mod", "extends": "test" }"#;
    std::fs::write(folder.path().join("precast.json"), project).unwrap();
    let base = test.world().revision().clone();
    let layer = Compiler::new(folder.path()).base(base.clone()).compile().unwrap().pack.unwrap();
    test.precast().reload(base.mount([Pack::from_bytes(layer).unwrap()]).unwrap());
    test.wait(1.0, |test| test.heard().worlds == 2);

    test.replace_pack(&game::pack(5));
    test.wait(1.0, |test| test.heard().worlds == 3);
    assert_eq!(test.mirrors(), 6);
    assert!(test.world().revision().layers().eq(["mod"]));

    let mut renamed = game::game().pack_builder("renamed").unwrap();
    renamed.add_level(LevelBuilder::new("first"));
    test.replace_pack(&renamed.finish().unwrap());
    test.wait(1.0, |test| test.heard().errors.len() == 1);
    assert!(test.heard().errors[0].contains("`mod`"), "{:?}", test.heard().errors);
    assert_eq!((test.heard().worlds, test.mirrors()), (3, 6));
}

#[test]
fn a_bad_pack_is_reported_and_logged_and_the_old_world_plays_on() {
    let good = game::pack(3);
    let other_game = game::pack_of(&Game::new("other"), [LevelBuilder::new("first")]);
    let other_level = game::pack_of(&game::game(), [LevelBuilder::new("elsewhere")]);
    let mut bad_level = good.clone();
    let boulder = bad_level.windows(7).position(|bytes| bytes == b"boulder").unwrap();
    bad_level[boulder] ^= 1;
    let cases = [
        (&[][..], "cannot use the pack `test.pack`: this is not a Precast pack"),
        (&good[..good.len() / 2], "the pack is damaged"),
        (&bad_level, "checksum"),
        (&other_game, "the pack was built for another schema"),
        (&other_level, "cannot load the world: the pack has no level `first`"),
    ];
    let mut test = Harness::new();
    let ship = test.find("ship");
    let mirror = test.mirror_of(ship);
    for (before, (bytes, expected)) in cases.into_iter().enumerate() {
        test.replace_pack(bytes);
        test.wait(1.0, |test| test.heard().errors.len() > before);
        let x = test.x_of(ship);
        test.frame(3.0);
        assert!(test.x_of(ship) >= x + 2.0);
        assert_eq!(test.mirror_of(ship), mirror);
        let [error] = &test.heard().errors[before..] else { panic!("{:?}", test.heard().errors) };
        assert!(error.contains(expected), "{error}");
        assert!(LOG.0.lock().unwrap().contains(error));
    }
    test.replace_pack(&good);
    test.wait(1.0, |test| test.heard().worlds == 2);
    assert_eq!(test.mirrors(), 4);
    assert_eq!(test.heard().errors.len(), cases.len());
    test.replace_pack(&other_game);
    test.wait(1.0, |test| test.heard().errors.len() > cases.len());
}

#[test]
fn the_game_starts_once_a_missing_or_wrong_first_pack_is_mended() {
    let mut test = Harness::bare(plugin().with_level("second"), None);
    test.wait(1.0, |test| test.heard().errors.len() == 1);
    assert!(test.heard().errors[0].starts_with("cannot use the pack `test.pack`"));
    test.replace_pack(&game::pack_of(&game::game(), [LevelBuilder::new("first")]));
    test.wait(1.0, |test| test.heard().errors.len() == 2);
    assert!(test.heard().errors[1].ends_with("the pack has no level `second`"));
    assert!(!test.app.world().contains_resource::<Precast>());
    test.replace_pack(&game::pack(0));
    test.wait(1.0, |test| !test.heard().ticks.is_empty());
    assert_eq!(test.heard().errors.len(), 2);
}

#[test]
fn the_same_content_again_restarts_only_a_world_that_has_faulted() {
    let mut test = Harness::new();
    let touch = |test: &mut Harness| {
        let mut packs = test.app.world_mut().resource_mut::<Assets<PrecastPack>>();
        let (id, pack) = packs.iter().map(|(id, pack)| (id, pack.clone())).next().unwrap();
        packs.insert(id, pack).unwrap();
        (0..10).for_each(|_| test.frame(1.0));
    };
    touch(&mut test);
    assert_eq!(test.heard().worlds, 1);
    test.edit(|world| Ok(std::mem::replace(world.resources.get_mut(), Doomed(true))));
    touch(&mut test);
    assert_eq!(test.heard().worlds, 2);
}

#[test]
fn a_reload_and_a_travel_both_happen_whichever_comes_first() {
    for travels_first in [true, false] {
        let mut test = Harness::new();
        if travels_first {
            test.precast().load("second").unwrap();
        }
        let pack = game::pack(7);
        test.replace_pack(&pack);
        // With no fixed step, no world is published.
        test.wait(0.0, |test| has_arrived(test, &pack));
        (0..3).for_each(|_| test.frame(0.0));
        assert!(test.precast().loading().is_some());
        if !travels_first {
            test.precast().load("second").unwrap();
        }
        test.wait(1.0, |test| test.heard().worlds == 3);
        let hash = Pack::from_bytes(pack).unwrap().content_hash();
        assert_eq!(test.world().revision().content_hash(), hash);
        assert_eq!(test.world().level().name(), "second");
    }
}
