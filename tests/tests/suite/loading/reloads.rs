//! Hot reload, and loading from another pack.

use precast::prelude::*;
use precast::{LoadError, PackError, Revision};
use precast_tests::Content;
use precast_tests::voyage::{self, Dock};

use super::hull;

#[test]
fn a_changed_pack_is_reloaded_and_a_broken_one_is_reported_once() {
    let game = voyage::game();
    let folder = tempfile::tempdir().unwrap();
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    let path = folder.path().join("a.pack");
    let save = |bytes: &[u8]| precast_build::replace_file(&path, bytes).unwrap();
    let frame = |engine: &mut Engine, dock: &mut Dock| {
        engine.maintain(dock).map(|()| engine.step(&[]).unwrap().swapped)
    };
    save(&voyage::bytes(&game, 3, 100));
    engine.watch(&path);
    assert!(!frame(&mut engine, &mut dock).unwrap());

    save(&voyage::bytes(&game, 3, 70));
    assert!(frame(&mut engine, &mut dock).unwrap());
    assert_eq!((hull(&engine), dock.begun), (70, 7));

    save(b"half a file");
    assert!(matches!(frame(&mut engine, &mut dock), Err(LoadError::Pack(PackError::NotAPack))));
    save(&Content::workshop().bytes());
    assert!(matches!(
        frame(&mut engine, &mut dock),
        Err(LoadError::Pack(PackError::OtherSchema(_)))
    ));
    std::fs::remove_file(&path).unwrap();
    assert!(!frame(&mut engine, &mut dock).unwrap() && engine.world().ticks() == 1);

    // Travel takes the place of the reload, which is tried again after it.
    save(&voyage::bytes(&game, 3, 30));
    engine.maintain(&mut dock).unwrap();
    engine.load("reef").unwrap();
    assert_eq!([(); 3].map(|()| frame(&mut engine, &mut dock).unwrap()), [true, true, false]);
    assert!(engine.world().level().name() == "reef" && hull(&engine) <= 30);
}

#[test]
fn other_content_is_refused_with_its_cause() {
    let game = voyage::game();
    let (mut engine, mut dock) = voyage::engine(&game, Limits::default());
    let mut refusal = |request: &dyn Fn(&mut Engine) -> precast::Ticket| {
        request(&mut engine);
        engine.activate(&mut dock).unwrap_err().to_string()
    };
    assert!(
        refusal(&|engine| engine.reload(std::path::Path::new("no/such.pack")))
            .starts_with("cannot read no/such.pack")
    );
    assert_eq!(
        refusal(&|engine| engine.load_from(voyage::pack(&game, 1), "atlantis")),
        "the pack has no level `atlantis`"
    );
    let foreign = Revision::new(&voyage::game(), voyage::pack(&game, 1)).unwrap();
    assert_eq!(
        refusal(&|engine| engine.reload(&foreign)),
        "the revision was made for another `Game`; build the game once, and clone it"
    );
    let holds =
        Engine::new(&game.clone().hold("kraken"), voyage::pack(&game, 1), Limits::default());
    assert_eq!(holds.err().unwrap().to_string(), "the pack has no asset `kraken`");
}
