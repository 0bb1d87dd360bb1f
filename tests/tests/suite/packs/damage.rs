//! Opening packs, reading them in place, and refusing damaged ones.

use std::sync::Arc;

use precast::prelude::*;
use precast::{LoadError, PackError, Revision, Rng};
use precast_core::pack::blobs::{Index, NONE};
use precast_core::pack::{IfUnknown, Sealed, Writer};
use precast_core::schema::{Name, State};
use precast_tests::forge::reseal_pack;
use precast_tests::workshop::{self, Chassis, Item};
use precast_tests::{ARENA, Content, dump};
use serde_json::json;

/// Bytes at an offset from an aligned address, whose owner can see when they are let go.
struct Lent(Arc<Vec<u8>>, std::ops::Range<usize>);

impl AsRef<[u8]> for Lent {
    fn as_ref(&self) -> &[u8] {
        &self.0[self.1.clone()]
    }
}

fn lend(bytes: &[u8], misalign: usize) -> Lent {
    let mut buffer = vec![0; bytes.len() + 32];
    let start = buffer.as_ptr().align_offset(16) + misalign;
    buffer[start..][..bytes.len()].copy_from_slice(bytes);
    Lent(Arc::new(buffer), start..start + bytes.len())
}

#[test]
#[allow(unsafe_code)]
fn every_way_of_opening_gives_the_same_world() {
    let content = Content::copy_of(ARENA, Some(arena::game()));
    let game = arena::game();
    let bytes = content.bytes();
    let path = content.outside("arena.pack");
    std::fs::write(&path, &bytes).unwrap();
    // SAFETY: nothing writes to the file again.
    let mapped = unsafe { Pack::map(&path) }.unwrap();
    let embedded = precast::include_pack!(concat!(env!("OUT_DIR"), "/arena.pack")).unwrap();
    let packs = [
        mapped,
        embedded,
        Pack::read(&path).unwrap(),
        Pack::from_bytes(lend(&bytes, 0)).unwrap(),
        Pack::from_bytes(lend(&bytes, 3)).unwrap(),
    ];
    let hashes = packs.map(|pack| {
        (pack.content_hash(), Engine::new(&game, pack, Limits::default()).unwrap().world().hash())
    });
    assert_eq!(hashes, [hashes[0]; 5]);
    assert!(
        Pack::read(content.outside("absent.pack")).unwrap_err().to_string().contains("absent.pack")
    );
}

#[test]
fn content_is_read_in_place_until_the_last_lease_ends() {
    let lent = lend(&Content::workshop().bytes(), 0);
    let owner = lent.0.clone();
    let engine =
        Engine::new(&workshop::game(), Pack::from_bytes(lent).unwrap(), Limits::default()).unwrap();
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
fn damage_is_found_when_its_blob_is_first_needed() {
    let mut bytes = Content::workshop().bytes();
    let mut spoil = |marker: &[u8]| {
        let at = bytes.windows(marker.len()).position(|window| window == marker).unwrap();
        bytes[at] ^= 1;
        Engine::new(&workshop::game(), Pack::from_bytes(bytes.clone()).unwrap(), Limits::default())
    };
    let mut engine = spoil(b"Solo").unwrap();
    engine.load("yard").unwrap();
    assert_eq!(
        engine.maintain(&mut ()).unwrap_err().to_string(),
        "the pack is damaged: level `yard`: its checksum is wrong"
    );
    assert_eq!(engine.step(&[]).err(), None);
    assert_eq!(
        spoil(b"cog pixels").err().unwrap().to_string(),
        "the pack is damaged: asset `cog`: its checksum is wrong"
    );
}

fn verify(game: &Game, bytes: Vec<u8>) -> Result<Revision, LoadError> {
    let revision = Revision::new(game, Pack::from_bytes(bytes)?)?;
    revision.verify_all()?;
    Ok(revision)
}

#[test]
fn any_changed_byte_or_cut_is_refused() {
    let game = workshop::game();
    let whole = Content::workshop().bytes();
    assert!(verify(&game, whole.clone()).is_ok());
    for at in (0..64).chain((64..whole.len()).step_by(37)) {
        let mut flipped = whole.clone();
        flipped[at] ^= 1 << (at % 8);
        assert!(
            verify(&game, flipped).is_err() && verify(&game, whole[..at].to_vec()).is_err(),
            "at {at}"
        );
    }
}

#[test]
fn whatever_is_accepted_after_forgery_can_be_read_and_ticked() {
    let game = workshop::game();
    let content = Content::workshop();
    let whole = content.bytes();
    let original = content.pack();
    let mut rng = Rng::new(1);
    let index = original.archive().index();
    let schema = &index.blobs[index.schema.to_native() as usize];
    let schema = schema.offset.to_native() as usize..(schema.offset + schema.len) as usize;
    let mut accepted = 0;
    let mut bad_values = 0;
    for at in (64..schema.start).chain(schema.end..whole.len()) {
        let mut forged = whole.clone();
        forged[at] = [forged[at] ^ 1, forged[at].wrapping_add(2), 0xff, rng.u64() as u8]
            [rng.below(4) as usize];
        match verify(&game, reseal_pack(forged)) {
            Err(error) => bad_values += usize::from(error.to_string().contains(" in row ")),
            Ok(revision) => {
                accepted += 1;
                assert!(dump(&revision).is_object());
                for mut engine in revision.levels().filter_map(|(_, id)| {
                    Engine::at_level(&game, &revision, id, Limits::default().threads(1)).ok()
                }) {
                    assert_eq!(engine.step(&[]).err(), None, "at {at}");
                    engine.world().hash();
                }
            }
        }
    }
    assert!(accepted > 200 && bad_values > 200, "{accepted} accepted, {bad_values} bad values");
}

#[test]
fn no_byte_of_a_row_changes_without_a_value_or_a_refusal() {
    let small = json!({ "id": "small", "type": "integer", "bits": 8 });
    let wide = json!({ "id": "wide", "type": "integer" });
    let properties = json!([
        { "id": "mark", "type": "integer" },
        small,
        { "id": "pair", "type": "record", "of": "pair" },
        { "id": "maybe", "type": "record", "of": "pair", "optional": true },
        { "id": "few", "type": "list", "items": { "type": "integer" }, "capacity": 2 },
        { "id": "either", "type": "record", "of": "either" },
        { "id": "word", "type": "string", "capacity": 4 },
    ]);
    let variants =
        json!([{ "id": "short", "properties": [small] }, { "id": "long", "properties": [wide] }]);
    let types = json!([{ "id": "pair", "properties": [wide, small] }, { "id": "either", "tag": "is", "variants": variants }]);
    let schema = json!({ "version": 1, "id": "test", "components": [{ "id": "gappy", "properties": properties }], "types": types });
    let pair = json!({ "wide": 1, "small": 2 });
    let values = json!({ "mark": 0x7654_3210, "small": 1, "pair": pair, "maybe": pair, "few": [3], "either": { "is": "short", "small": 4 }, "word": "a" });
    let content = Content::written(
        &schema.to_string(),
        json!([{ "id": "one", "kind": "gappy", "properties": values }]),
    );
    let whole = content.bytes();
    let original = content.revision();
    let game = Game::untyped(original.model().clone());
    let values = dump(&original);
    let row = whole.windows(4).position(|word| word == 0x7654_3210_u32.to_le_bytes()).unwrap();
    let mut refused_as_padding = 0;
    for at in row..row + original.model().components()[0].record.size {
        let mut forged = whole.clone();
        forged[at] ^= 0x40;
        match verify(&game, reseal_pack(forged)) {
            Ok(revision) => assert_ne!(dump(&revision), values, "byte {}", at - row),
            Err(error) => refused_as_padding += usize::from(error.to_string().contains("padding")),
        }
    }
    assert_eq!(refused_as_padding, 3 + 3 + 6 + 7 + 6 + 6);
}

#[test]
fn an_empty_text_list_or_map_has_one_form() {
    let properties = json!([
        { "id": "mark", "type": "integer" },
        { "id": "text", "type": "string" },
        { "id": "list", "type": "list", "items": { "type": "integer" } },
        { "id": "map", "type": "map", "items": { "type": "integer" } },
        { "id": "filler", "type": "string" },
    ]);
    let components = json!([{ "id": "bare", "properties": properties }]);
    let values = json!({ "mark": 0x7654_3210, "text": "", "list": [], "map": {}, "filler": "abc" });
    let content = Content::written(
        &json!({ "version": 1, "id": "test", "components": components }).to_string(),
        json!([{ "id": "one", "kind": "bare", "properties": values }]),
    );
    let whole = content.bytes();
    let game = Game::untyped(content.revision().model().clone());
    let row = whole.windows(4).position(|word| word == 0x7654_3210_u32.to_le_bytes()).unwrap();
    for source_or_start in [4, 8, 16, 20, 28, 32] {
        for value in 1..4 {
            let mut forged = whole.clone();
            forged[row + source_or_start] = value;
            let error = verify(&game, reseal_pack(forged)).unwrap_err().to_string();
            assert!(error.contains("it is empty, and not all zeros"), "{error}");
        }
    }
}

#[test]
fn a_newer_format_is_not_called_damaged() {
    let mut bytes = Content::workshop().bytes();
    bytes[8] = 3;
    assert_eq!(Pack::from_bytes(reseal_pack(bytes)).unwrap_err(), PackError::UnsupportedVersion(3));
    assert_eq!(Pack::from_bytes(b"{}").unwrap_err(), PackError::NotAPack);
}

#[test]
fn an_unknown_section_is_passed_over_unless_it_is_required() {
    let game = Game::new("bare");
    let with_section = |if_unknown| {
        let mut writer = Writer::default();
        writer.add_section("weather", Sealed::raw(b"drizzle".to_vec()), if_unknown);
        let index = Index { id: "bare".into(), start: NONE, ..Index::default() };
        writer.finish(&game.model().unwrap(), index).unwrap()
    };
    let optional = with_section(IfUnknown::Skip);
    assert_eq!(verify(&game, optional.clone()).unwrap().id(), "bare");

    let error = Pack::from_bytes(with_section(IfUnknown::Refuse)).unwrap_err();
    assert_eq!(error, PackError::UnknownSection("weather".into()));
    assert!(error.to_string().contains("from a newer release"));

    // The checksums cover a section and its entry, so damage is not taken for a newer pack.
    for (marker, offset) in [(b"drizzle", 0), (b"weather", 20)] {
        let mut damaged = optional.clone();
        let at = damaged.windows(7).position(|window| window == marker).unwrap();
        damaged[at + offset] ^= 1;
        assert!(verify(&game, damaged).unwrap_err().to_string().contains("damaged"));
    }
    let mut overlong = optional;
    overlong[12..16].fill(0xff);
    assert!(verify(&game, reseal_pack(overlong)).unwrap_err().to_string().contains("cut short"));
}

#[test]
fn the_whole_schema_travels_outside_the_content_hash() {
    #[derive(Clone, Copy, Record)]
    #[repr(C)]
    struct Purse {
        /// Help is left out.
        gold: u32,
    }
    let richer = workshop::game().resource(Purse { gold: 0 });
    let content = Content::copy_of(precast_tests::WORKSHOP, Some(richer.clone()));
    let pack = content.pack();
    assert_eq!(pack.content_hash(), Content::workshop().pack().content_hash());

    let whole = pack.archive().whole_schema().unwrap().unwrap();
    let purse = whole.named_type("purse").unwrap();
    assert_eq!(purse.state, [State::Resource]);
    assert_eq!(purse.record.properties[0].name, Name::new("gold", ""));
    assert_eq!(whole.component("charge").unwrap().record.properties.len(), 1);
    assert_eq!(whole.kinds[0].components, ["charge", "papers", "place", "robot"]);
    assert!(pack.archive().schema().unwrap().named_type("purse").is_none());

    // The plain command knows as much from schema.json.
    let plain = Content::copy_of(precast_tests::WORKSHOP, None);
    plain.write("schema.json", precast_build::schema_json(&richer.model().unwrap()));
    assert!(plain.bytes() == content.bytes());

    let mut damaged = content.bytes();
    let at = damaged.windows(5).position(|window| window == b"purse").unwrap();
    damaged[at] ^= 1;
    let error = Pack::from_bytes(damaged.clone()).unwrap().archive().whole_schema().unwrap_err();
    assert_eq!(error.to_string(), "the pack is damaged: metadata: its checksum is wrong");
    assert!(verify(&richer, damaged).is_err());

    let old = concat!(env!("CARGO_MANIFEST_DIR"), "/fixtures/formats/1/workshop.pack");
    assert_eq!(Pack::read(old).unwrap().archive().whole_schema(), Ok(None));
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
