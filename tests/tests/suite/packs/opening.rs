//! Opening a pack, reading it in place, and checking it against the game.

use std::sync::Arc;

use precast::Revision;
use precast::prelude::*;
use precast_tests::workshop::{self, Chassis, Item};
use precast_tests::{ARENA, Content};

/// A pack's bytes at a chosen alignment, in a shared buffer whose count shows when the pack is dropped.
struct SharedBytes(Arc<Vec<u8>>, std::ops::Range<usize>);

impl AsRef<[u8]> for SharedBytes {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

fn share(bytes: &[u8], misalign: usize) -> SharedBytes {
    let mut buffer = vec![0; bytes.len() + 32];
    let start = buffer.as_ptr().align_offset(16) + misalign;
    buffer[start..][..bytes.len()].copy_from_slice(bytes);
    SharedBytes(Arc::new(buffer), start..start + bytes.len())
}

#[test]
#[allow(unsafe_code)]
fn every_way_of_opening_gives_the_same_world() {
    let game = workshop::game();
    let path = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/2/workshop.pack");
    let bytes = std::fs::read(path).unwrap();
    // SAFETY: nothing writes to a fixture.
    let mapped = unsafe { Pack::map(path) }.unwrap();
    let embedded = precast::include_pack!(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/fixtures/formats/2/workshop.pack"
    ))
    .unwrap();
    let packs = [
        mapped,
        embedded,
        Pack::read(path).unwrap(),
        Pack::from_bytes(share(&bytes, 0)).unwrap(),
        Pack::from_bytes(share(&bytes, 3)).unwrap(),
    ];
    let hashes = packs.map(|pack| {
        (pack.content_hash(), Engine::new(&game, pack, Limits::default()).unwrap().world().hash())
    });
    assert_eq!(hashes, [hashes[0]; 5]);
    assert!(Pack::read("absent.pack").unwrap_err().to_string().contains("absent.pack"));
}

#[test]
fn content_is_read_in_place_until_the_last_lease_ends() {
    let shared = share(&Content::workshop().bytes(), 0);
    let owner = shared.0.clone();
    let engine =
        Engine::new(&workshop::game(), Pack::from_bytes(shared).unwrap(), Limits::default())
            .unwrap();
    let program = engine.world().entities().read::<&Chassis>().into_iter().next().unwrap().program;
    let lease = engine.world().revision().clone();
    drop(engine);

    let walker = &lease[lease.table::<Item>().find("walker").unwrap()];
    let icon = lease.asset(lease.find_asset("cog").unwrap()).bytes().unwrap().unwrap();
    let places = [
        std::ptr::from_ref(walker).cast(),
        lease[walker.id].as_ptr(),
        lease[program].as_ptr().cast(),
        icon.as_ptr(),
    ];
    assert!(places.iter().all(|place| owner.as_ptr_range().contains(place)));
    assert_eq!((icon, Arc::strong_count(&owner)), (&b"cog pixels"[..], 2));
    drop(lease);
    assert_eq!(Arc::strong_count(&owner), 1);
}

#[test]
fn a_pack_for_another_schema_names_what_differs() {
    let differences = [
        (
            r#""max": 32"#,
            r#""max": 64"#,
            "`components.enemy.speed.max` is 64 in the pack and 32 in the game",
        ),
        (
            r#""unit": "rad","#,
            r#""bits": 64,"#,
            "`components.transform.rotation.bits` is 64 in the pack and not set in the game",
        ),
        (
            r#""properties": ["#,
            r#""properties": [{ "id": "luck", "type": "boolean", "default": true },"#,
            "`components.enemy.luck` is in the pack but not in the game",
        ),
    ];
    for (old, new, expected) in differences {
        let content = Content::copy_of(ARENA, None);
        content.write(
            "schema.json",
            content.read("schema.json").replacen(old, new, if old.contains("max") { 9 } else { 1 }),
        );
        let error = Revision::new(&arena::game(), content.pack()).unwrap_err();
        assert_eq!(error.to_string(), format!("the pack was built for another schema: {expected}"));
    }
}

#[test]
fn rules_that_the_plain_tool_could_not_run_are_run_at_load() {
    let content = Content::copy_of(precast_tests::WORKSHOP, None);
    content.edit("levels/floor.json", r#""high": 4"#, r#""high": 0"#);
    let error = Engine::new(&workshop::game(), content.pack(), Limits::default()).err().unwrap();
    let expected = "entity `ada` of level `floor` breaks a rule of the game: program[1].body[0].ticks.high: `high` must be at least `low`, which is 1";
    assert_eq!(error.to_string(), expected);
}
